//! Seeded properties: any bytes are written and read back, any tune plays as it is written, and no
//! text makes the reader panic.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const SIZE: usize = 16_408;

/// Noise, or a few bytes among zeros, which is more like a real cart.
fn any_bytes() -> impl Strategy<Value = Vec<u8>> {
    let address = prop_oneof![0..400_usize, 4_480..4_700_usize, 16_000..SIZE, 0..SIZE];
    let sparse = vec((address, any::<u8>()), 0..300).prop_map(|pokes| {
        let mut bytes = vec![0; SIZE];
        pokes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        bytes
    });
    prop_oneof![1 => vec(any::<u8>(), SIZE), 5 => sparse]
}

/// The bytes without the values that only `poke` can give.
fn meaningful(mut bytes: Vec<u8>) -> Vec<u8> {
    for effect in bytes[256..4_480].chunks_mut(66) {
        effect[61] = effect[61] & 0x30 | (effect[61] & 15).min(11);
    }
    for row in bytes[4_480..16_000].chunks_mut(3).filter(|row| row[0] & 14 == 2) {
        row[0] &= !2;
    }
    // Old carts give every note a volume.
    for (at, row) in bytes[4_480..4_672].chunks_mut(3).enumerate().filter(|it| it.1[0] & 15 != 0) {
        row[1] = row[1] & 0x80 | 0x10 | if at % 5 == 0 { 3 } else { row[0] >> 4 };
    }
    for track in bytes[16_000..].chunks_mut(51) {
        track.iter_mut().for_each(|byte| *byte &= 0x3B);
        track[..48].iter_mut().for_each(|byte| *byte &= 0x1B);
    }
    bytes
}

fn statement() -> impl Strategy<Value = String> {
    let words = |list: &'static str| vec(select(list.split(' ').collect::<Vec<_>>()), 0..9);
    let notes = "c4 d/8 eb5/4. b7/1 cb0 r r/12 ~ ~/2 | [c d]*3 [e]+7 [ ]*2 riff riff-9*2 @bass @0 \
        kick/16 loop volume,3 v9 slide,4 chord,minor vibrato,3,3 pitch,-9 goto,1,1 c/1*40 é/é *";
    let parts = [
        ("voice:", notes),
        ("voice 1:", notes),
        ("pattern:", notes),
        ("phrase riff:", notes),
        ("track:", "tempo,97 tempo,900 time,7/8 grid,8 grid,0 rows,7 speed,3"),
        ("effect:", "coin c4 saw wave volume arp sweep 3 0..15 -3..2/9 4*30 [ ] speed pan left"),
        ("wave:", "sine 0 15*16 0..15 3..4/32"),
        ("order:", "1 - 2*9 61"),
        ("leftover 1:", "instrument,3,at value,9,at 0 63 64"),
        ("poke 0x13ffb:", "0 0xff 256"),
    ];
    let line =
        move |(head, list)| words(list).prop_map(move |it| format!("{head} {}\n", it.join(" ")));
    select(parts.to_vec()).prop_flat_map(line)
}

fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(80), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn any_bytes_are_written_and_read_back(bytes in any_bytes()) {
        let text = written(&bank_of(&bytes), &SoundNames::default());
        prop_assert!(bytes_of(&sound(&text).bank) == bytes && text.len() < SIZE_LIMIT / 2);
    }

    #[test]
    fn bytes_that_mean_something_need_no_poke_whatever_the_names(
        bytes in any_bytes().prop_map(meaningful),
        names in vec("kick|c4|v1|r|loop|wave|square|end|x y|[a-z]{0,2}", 72),
    ) {
        let mut names = names.into_iter();
        let [effects, tracks] = [64, 8].map(|count| (0..count).zip(&mut names).collect());
        let text = written(&bank_of(&bytes), &SoundNames { effects, tracks });
        prop_assert!(bytes_of(&sound(&text).bank) == bytes && !text.contains("poke"), "{text}");
    }
}

proptest! {
    #![proptest_config(cases(2000))]

    #[test]
    fn any_text_is_read_or_refused_with_its_place(lines in vec(statement(), 1..4), junk in "\\PC{0,3}") {
        for text in [format!("track:\n{}", lines.concat()), lines.concat() + &junk] {
            if let Err(fault) = read(text.as_bytes(), &mut Vec::new()) {
                let report = fault.describe("a");
                let mut place = report.split(':').skip(1).take(2);
                prop_assert!(place.all(|number| number.parse::<usize>().is_ok()), "{report}");
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(40))]

    /// Each note is its octave of a, or 0 for a rest; its volume; and its length in eighths.
    #[test]
    fn any_tune_plays_as_it_is_written(
        notes in vec((0..4_u32, select(vec![15, 15, 6]), select(vec![1, 2, 4, 8])), 2..20),
        loop_at in 0..30_usize,
    ) {
        let (mut text, mut rows, mut loop_row) = (String::new(), Vec::new(), 0);
        for (index, &(octave, volume, eighths)) in notes.iter().enumerate() {
            if index >= loop_at && loop_row == 0 && rows.len() % 4 == 0 && index > 0 {
                (text, loop_row) = (text + "loop ", rows.len());
            }
            let (name, heard) = match octave {
                0 => ("r".into(), (0, 0)),
                _ => (format!("a{octave}"), (55 << (octave - 1), volume)),
            };
            text += &format!("volume {volume} {name}/{} ", 8 / eighths);
            rows.extend(vec![heard; 2 * eighths]);
        }
        while rows.len() % 16 != 0 {
            text += "r/8 ";
            rows.extend([(0, 0); 2]);
        }
        rows.extend_from_within(loop_row..);
        // At this tempo a row is two frames.
        let text = format!("effect tone: saw\ntrack: tempo 450\nvoice 2: @tone {text}");
        let heard = &playing::play(&text, "music(0)", 2 * rows.len())[2];
        let expected: Vec<_> = rows.iter().flat_map(|row| [*row; 2]).collect();
        prop_assert_eq!(heard, &expected, "{}", text);
    }
}
