//! What a console plays of a text, frame by frame.

use std::sync::Arc;

use cartwheel_machine::Input;
use cartwheel_machine::cart::{Contents, tic};
use cartwheel_runtime::{Cart, Console, Event, Options};

use super::*;

/// A channel's frequency and its loudness on the left, as volume times stereo volume over 15.
pub(super) type Heard = (u32, u32);

fn console(text: &str, call: &str) -> Console {
    let code = format!(
        "function BOOT() {call} end function TIC() for c = 0, 3 do
            local register = peek(0xFF9C + 18 * c) | peek(0xFF9D + 18 * c) << 8
            trace((register & 4095) .. ' ' .. (register >> 12) * (peek(0x14000 + c) & 15) // 15)
        end end"
    );
    let mut contents = Contents { code: code.into(), ..Contents::default() };
    contents.banks[0] = Arc::new(sound(text).bank);
    let cart = Cart::from_bytes("a.tic", &tic::write(&contents)).unwrap();
    let mut console =
        Console::new(&cart, Options { sound: true, ..Options::default() }, Default::default());
    // A sound begins in the frame after its call.
    console.tick(&Input::default()).unwrap();
    console.take_events();
    console
}

pub(super) fn play(text: &str, call: &str, frames: usize) -> [Vec<Heard>; 4] {
    let (mut console, mut channels) = (console(text, call), <[Vec<Heard>; 4]>::default());
    for _ in 0..frames {
        console.tick(&Input::default()).unwrap();
        for (channel, event) in channels.iter_mut().zip(console.take_events()) {
            let Event::Trace(line) = event else { panic!("{event:?}") };
            let (hertz, volume) = str::from_utf8(&line).unwrap().split_once(' ').unwrap();
            channel.push((hertz.parse().unwrap(), volume.parse().unwrap()));
        }
    }
    channels
}

/// Each stretch of one sound, as its frequency, loudness and frames.
fn runs(frames: &[Heard]) -> Vec<(u32, u32, usize)> {
    frames.chunk_by(Heard::eq).map(|run| (run[0].0, run[0].1, run.len())).collect()
}

/// One voice of a plain tone. At tempo 150 a quarter note is 24 frames.
fn voice(settings: &str, notes: &str, frames: usize) -> Vec<(u32, u32, usize)> {
    let text = format!("effect tone: square\ntrack: {settings}\nvoice: @tone {notes}");
    runs(&play(&text, "music(0)", frames)[0])
}

#[test]
fn notes_have_their_pitches_and_lengths() {
    let heard = voice("", "a4/4 c#5/8 Eb r/4. A3/8 | c4/2 ~/16 r/4.. |", 200);
    let first_bar = [(440, 15, 24), (554, 15, 12), (622, 15, 12), (0, 0, 36), (220, 15, 12)];
    assert_eq!(heard, [&first_bar[..], &[(262, 15, 54), (0, 0, 42), (440, 15, 8)]].concat());
}

#[test]
fn tempo_counts_quarter_notes_whatever_the_rows() {
    assert_eq!(voice("tempo 60", "a4/4 a5", 120), [(440, 15, 60), (880, 15, 60)]);
    assert_eq!(voice("tempo 300", "a4/4 a5", 24), [(440, 15, 12), (880, 15, 12)]);
    let triplets = [(440, 15, 10), (494, 15, 10), (440, 15, 10), (880, 15, 30)];
    assert_eq!(voice("tempo 120", "a4/12 b a a5/4", 60), triplets);
    assert_eq!(voice("", "a4/32 a5/8..", 24), [(440, 15, 3), (880, 15, 21)]);
    // 128 bars fit only in rows of an eighth.
    assert_eq!(voice("", "[a4/8 a5 r/2. |]*128", 24), [(440, 15, 12), (880, 15, 12)]);
}

#[test]
fn phrases_repeat_and_transpose_but_drums_do_not() {
    let text = "effect tone: square\neffect drum: a2 square\nphrase riff: a4/8 drum\n\
        track:\nvoice: @tone c2/16 riff+12 [riff]-12*2 a";
    let heard = runs(&play(text, "music(0)", 84)[0]);
    let pitches: Vec<_> = heard.iter().map(|&(hertz, _, frames)| (hertz, frames)).collect();
    let expected = [(65, 6), (880, 12), (110, 12), (220, 12), (110, 12), (220, 12), (110, 18)];
    assert_eq!(pitches, expected);
}

#[test]
fn blocks_are_not_heard() {
    let text = |rows| {
        format!(
            "effect fade: square, volume 15..1*2, speed -3\ntrack: rows {rows}\n\
            voice: @fade r/8 a4/1 ~/2.. c5/1*2\n voice: @flute v7 r/4 e5/1 ~ r/2. c4/1\n\
            voice: @pluck pitch 5 r/8 c4/1 ~/2.. e/1*2\n voice: r/1*3 @organ volume 3 9 g3"
        )
    };
    let whole = play(&text(64), "music(0)", 400);
    assert!(runs(&whole[0]).len() > 15);
    for rows in [32, 16, 8] {
        assert_eq!(play(&text(rows), "music(0)", 400), whole, "in blocks of {rows}");
    }
}

#[test]
fn a_silent_block_does_not_end_the_track() {
    let heard = voice("rows 16", "a4/1 r a5", 288);
    assert_eq!(heard, [(440, 15, 96), (0, 0, 96), (880, 15, 96)]);
}

#[test]
fn a_loop_skips_the_intro_and_brings_nothing_along() {
    let turn = [(0, 0, 24), (440, 15, 24), (880, 4, 48)];
    for rows in ["", "rows 8"] {
        let heard = voice(rows, "a3/2 loop r/4 a4 v4 a5/2", 48 + 2 * 96);
        assert_eq!(heard, [&[(220, 15, 48)][..], &turn, &turn].concat());
    }
}

#[test]
fn commands_do_what_their_words_say() {
    let major = [(440, 15, 1), (554, 15, 1), (659, 15, 1), (440, 15, 1)];
    assert_eq!(voice("", "chord major a4", 4), major);
    assert_eq!(voice("", "pitch -5 a4 pitch off ~", 48), [(435, 15, 24), (440, 15, 24)]);
    let swing = [(440, 15, 1), (446, 15, 1), (440, 15, 1), (434, 15, 1)];
    assert_eq!(voice("", "vibrato 2 6 a4", 4), swing);
    // Two commands take two rows.
    assert_eq!(voice("", "pitch 1 volume 5 a4", 24), [(440, 5, 6), (441, 5, 18)]);
    // A note slides from the one before, but not from silence.
    let slide = [(440, 15, 25), (660, 15, 1), (880, 15, 22), (0, 0, 24), (220, 15, 24)];
    assert_eq!(voice("", "slide 2 a4 a5 r a3", 96), slide);
}

#[test]
fn an_effect_follows_its_envelopes() {
    let text = "effect: a4, volume 9..7 [3 5], arp 0 -12, sweep 0*2 1, speed -1";
    let expected = [(440, 9, 2), (220, 8, 2), (236, 7, 2), (236, 3, 2), (236, 5, 2), (236, 3, 2)];
    assert_eq!(runs(&play(text, "sfx(0)", 12)[0]), expected);
}

#[test]
fn the_ready_waves_sound_at_the_written_pitch() {
    for (wave, _) in ready::WAVES.iter().filter(|it| !["noise", "buzz"].contains(&it.0)) {
        let (mut console, mut left) =
            (console(&format!("effect: a3 {wave}"), "sfx(0)"), Vec::new());
        for _ in 0..16 {
            console.tick(&Input::default()).unwrap();
            left.extend(console.samples().iter().step_by(2).map(|sample| i64::from(*sample)));
        }
        // The first shift at which the samples all but repeat.
        let left = &left[left.len() - 2000..];
        let change = |lag| left.iter().zip(&left[lag..]).map(|(a, b)| (a - b).abs()).sum::<i64>();
        let most = (20..250).map(change).max().unwrap();
        let near = (20..250).find(|lag| change(*lag) < most / 25).unwrap();
        let period = (near..near + 10).min_by_key(|lag| change(*lag)).unwrap();
        let wanted = if wave.starts_with("high") { 100 } else { 200 };
        assert!(period.abs_diff(wanted) <= 1, "{wave} repeats after {period} samples");
    }
}

#[test]
fn ready_game_effects_and_drums_end_by_themselves() {
    let held = "lead bass pad flute organ brass";
    for (name, _) in ready::EFFECTS {
        let [heard, ..] = play(&format!("effect: {name}"), "sfx(0)", 125);
        assert!(heard[0].1 > 0, "{name}");
        assert_eq!(heard[124].1 > 0, words::is_among(name, held), "{name}");
    }
}
