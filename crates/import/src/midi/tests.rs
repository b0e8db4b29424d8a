//! Imports of files that are made here, checked in the notation and in the rows that it compiles to.

use std::collections::BTreeSet;

use cartwheel_machine::cart::Region;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Ticks to a quarter note.
const BEAT: u32 = 96;

/// A tick, and the bytes of an event.
type Event = (u32, Vec<u8>);

fn file(format: u8, tracks: Vec<Vec<Event>>) -> Vec<u8> {
    let mut bytes = b"MThd\0\0\0\x06".to_vec();
    bytes.extend([0, format, 0, tracks.len() as u8, 0, BEAT as u8]);
    for mut events in tracks {
        events.sort_by_key(|event| event.0);
        let (mut body, mut now) = (Vec::new(), 0);
        for (tick, event) in events {
            let delta = tick - std::mem::replace(&mut now, tick);
            body.extend([21, 14, 7].map(|bits| (delta >> bits) as u8 | 0x80));
            body.extend([delta as u8 & 0x7F].iter().chain(&event));
        }
        body.extend([0, 0xFF, 0x2F, 0]);
        bytes.extend([&b"MTrk"[..], &(body.len() as u32).to_be_bytes(), &body].concat());
    }
    bytes
}

/// Notes as their start, length and key.
fn notes(channel: u8, notes: impl IntoIterator<Item = (u32, u32, u8)>) -> Vec<Event> {
    let pair = |(start, length, key)| {
        [(start, vec![0x90 | channel, key, 90]), (start + length, vec![0x80 | channel, key, 0])]
    };
    notes.into_iter().flat_map(pair).collect()
}

/// Notes of one length, one after another.
fn run(channel: u8, length: u32, keys: &[u8]) -> Vec<Event> {
    notes(channel, (0..).zip(keys).map(|(index, &key)| (index * length, length, key)))
}

fn tempo(tick: u32, beats: u32) -> Event {
    (tick, [&[0xFF, 0x51, 3], &(60_000_000 / beats).to_be_bytes()[1..]].concat())
}

fn imported(tracks: Vec<Vec<Event>>) -> ImportedSong {
    ImportedSong::from_bytes("song.mid", &file(1, tracks)).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

/// The second and the MIDI key of every note that the compiled track strikes.
fn struck(text: &str) -> Vec<(f64, u8)> {
    let bank = notation::read(text.as_bytes(), &mut Vec::new()).unwrap().bank;
    let (track, patterns) = (bank.region(Region::Tracks), bank.region(Region::Patterns));
    let (tempo, speed) = (150.0 + f64::from(track[48] as i8), 6.0 + f64::from(track[50] as i8));
    let (rows, mut found) = (64 - usize::from(track[49]), Vec::new());
    for (block, channel) in (0..64).map(|at| (at / 4, at % 4)) {
        let orders = u32::from_le_bytes(track[3 * block..][..4].try_into().unwrap());
        let Some(pattern) = (orders as usize >> (6 * channel) & 63).checked_sub(1) else {
            continue;
        };
        for (row, bytes) in patterns[192 * pattern..].chunks(3).take(rows).enumerate() {
            let second = (block * rows + row) as f64 * 2.5 * speed / tempo;
            let note = (bytes[0] & 15).checked_sub(4);
            found.extend(note.map(|note| (second, 12 + note + 12 * (bytes[2] >> 5))));
        }
    }
    found
}

#[test]
fn a_band_gets_its_roles_whatever_the_order_of_its_tracks() {
    let flute = [vec![(0, vec![0xC2, 73])], run(2, BEAT, &[72, 74, 76, 78])].concat();
    let (drums, bass) = (run(9, BEAT, &[36, 42, 38, 42]), run(1, 2 * BEAT, &[36, 43]));
    let song = imported(vec![vec![tempo(0, 100)], drums, bass, flute]);
    let score = "track song: tempo 100\n\n-- bar 1\nvoice 0: @flute c5/4 d5 e5 f#5 |\n\
                 voice 1: @bass c2/2 g2 |\nvoice 2: kick/4 hat snare hat |\n";
    assert!(song.text.contains(&format!("{score}\n-- made by cartwheel")), "{}", song.text);
    assert_eq!(song.losses, [""; 0]);
}

#[test]
fn running_status_and_a_velocity_of_0_work_in_format_0() {
    let events = [
        (0, &[0x90, 60, 64][..]),
        (BEAT, &[60, 0]),
        (BEAT, &[0xFF, 1, 1, b'x']),
        (2 * BEAT, &[62, 64]),
        (5 * BEAT, &[62, 0]),
    ];
    let midi = file(0, vec![events.map(|(tick, bytes)| (tick, bytes.into())).into()]);
    let song = ImportedSong::from_bytes("song.mid", &midi).unwrap();
    assert_has(&song.text, &["tempo 120", "c4/4 r d4/2 | ~/4 r/2. |"]);
}

#[test]
fn triplets_and_waltzes_keep_their_rhythm() {
    let waltz = vec![(0, vec![0xFF, 0x58, 4, 3, 2, 24, 8])];
    let song = imported(vec![waltz, run(0, BEAT / 3, &[60, 62, 64].repeat(9))]);
    assert_has(&song.text, &["time 3/4, grid 12", "[c4/12 d4 e4 c4 d4 e4 c4 d4 e4 |]*2"]);
    assert_eq!(song.losses, [""; 0]);
}

fn time(tick: u32, beats: u8) -> Event {
    (tick, vec![0xFF, 0x58, 4, beats, 2, 24, 8])
}

#[test]
fn a_pickup_ends_a_bar_of_the_time_that_lasts_longest() {
    let tune = run(0, BEAT, &[67, 60, 62, 64, 65, 64, 62]);
    let song = imported(vec![vec![time(0, 1), time(BEAT, 3)], tune.clone()]);
    assert_has(&song.text, &["time 3/4", "r/2 @lead g4/4 | c4/4 d4 e4 | f4/4 e4 d4 |"]);
    assert_has(&song.losses.join("\n"), &["8 empty rows of 1/16 added at the start"]);
    // A signature that is a few ticks late moves no bar line.
    let song = imported(vec![vec![time(2, 3)], tune]);
    assert_has(&song.text, &["time 3/4", "g4/4 c4 d4 | e4/4 f4 e4 |"]);
}

#[test]
fn all_notes_off_ends_the_notes_of_its_channel_on_every_track() {
    for controller in [120, 123, 127] {
        let held =
            vec![(0, vec![0x90, 72, 90]), (0, vec![0x91, 36, 90]), (3 * BEAT, vec![0x90, 74, 90])];
        let off = |tick| (tick, vec![0xB0, controller, 0]);
        let song = imported(vec![held, vec![off(0), off(BEAT), off(4 * BEAT)]]);
        assert_has(&song.text, &["c5/4 r/2 d5/4 |", "c2/1 |"]);
        assert_eq!(song.losses, [""; 0]);
    }
}

#[test]
fn a_chord_spreads_over_the_spare_voices_and_keeps_its_top_and_bottom() {
    let song = imported(vec![notes(0, [40, 55, 60, 64, 67, 72].map(|key| (0, BEAT, key)))]);
    let keys: BTreeSet<_> = struck(&song.text).into_iter().map(|it| it.1).collect();
    assert_eq!(keys, [40, 64, 67, 72].into());
    assert_has(&song.losses[0], &["2 notes of 6 left out in track 1, channel 1"]);
}

#[test]
fn every_kind_of_loss_is_counted() {
    let odd = [(8 * BEAT, BEAT, 120), (9 * BEAT + 5, 9, 61)];
    let long = (10..2000).map(|at| (at * BEAT, BEAT / 4, 60 + (at % 2) as u8));
    let others = vec![
        tempo(0, 90),
        tempo(12 * BEAT, 150),
        (0, vec![0xFF, 3, 6, b'S', b'p', 0xE5, b'r', b'\n', 0x1B]),
        (9 * BEAT, vec![0xE0, 0, 0x50]),
        (9 * BEAT, vec![0xB0, 64, 127]),
        (9 * BEAT, vec![0xC0, 5]),
    ];
    let song = imported(vec![[others, notes(0, odd.into_iter().chain(long))].concat()]);
    assert_has(&song.summary, &["256 bars", "`Spår \\x1b`"]);
    assert_eq!(
        song.losses,
        [
            "968 notes left out in bars 259 to 500: a track holds no more",
            "1 note moved by octaves, to lie within c0 to b7",
            "1 note moved by up to 21 ms, onto rows of 1/4",
            "1 tempo change left out: all is at 150, which lasts longest",
            "1 pitch bend left out",
            "1 instrument change left out",
            "1 controller event left out, such as volume, pan and pedals",
            "2 empty bars left out at the start",
        ]
    );
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let good = file(1, vec![run(0, BEAT, &[60]), run(1, BEAT, &[60])]);
    let with = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    for (bytes, cause) in [
        (b"X:1\nK:C".to_vec(), "it is not a MIDI file"),
        (good[..10].to_vec(), "its header is damaged"),
        (with(12, 0x80), "its header is damaged"),
        (with(9, 2), "it is in MIDI format 2"),
        (with(13, 0), "its header gives a beat no ticks"),
        (with(26, 0xF4), "track 1 is damaged or cut off at byte 22"),
        (good[..40].to_vec(), "it is cut off: it has 1 of its 2 tracks"),
        (good[..good.len() - 5].to_vec(), "track 2 is damaged or cut off at byte 55"),
        (file(1, vec![vec![tempo(0, 120)]]), "it has no notes"),
        (file(1, vec![vec![(7, vec![0xFF, 0x51, 3, 0, 0, 0])]]), "the tempo at tick 7"),
        (vec![0; SIZE_LIMIT + 1], "it is over the size limit for a MIDI file, 4 MB"),
    ] {
        let error = ImportedSong::from_bytes("song.mid", &bytes).unwrap_err().to_string();
        assert_has(&error, &[&format!("song.mid: {cause}")]);
    }
}

/// Any parts, at any tempo and in any time.
fn band() -> impl Strategy<Value = Vec<u8>> {
    let part = (7..11_u8, vec((0..9000_u32, 0..900_u32, 0..128_u8), 1..40));
    (4..2000_u32, 0..20_u8, 0..7_u8, vec(part, 1..7)).prop_map(|(beats, top, unit, parts)| {
        let first =
            vec![tempo(0, beats), (beats % 3 * beats, vec![0xFF, 0x58, 4, top, unit, 24, 8])];
        file(1, [first].into_iter().chain(parts.into_iter().map(|it| notes(it.0, it.1))).collect())
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(80),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_tune_on_a_grid_keeps_every_pitch_and_time(
        beats in 10..277_u32,
        step in prop::sample::select(vec![BEAT / 8, BEAT / 6, BEAT / 4, BEAT / 3, BEAT]),
        tune in vec((1..5_u32, 12..108_u8), 1..60),
    ) {
        let starts = tune.iter().scan(0, |now, it| Some(std::mem::replace(now, *now + it.0 * step)));
        let tune: Vec<_> = starts.zip(&tune).map(|(start, it)| (start, step, it.1)).collect();
        let song = imported(vec![vec![tempo(0, beats)], notes(0, tune.clone())]);
        let found = struck(&song.text);
        for (start, _, key) in tune {
            let second = f64::from(start) / f64::from(BEAT) * 60.0 / f64::from(beats);
            let is_it = |it: &(f64, u8)| it.1 == key && (it.0 - second).abs() < 0.001;
            prop_assert!(found.iter().any(is_it), "{key} at {second} in {}", song.text);
        }
    }

    #[test]
    fn a_tune_that_is_played_by_hand_is_kept_whole_and_put_on_its_beats(
        step in prop::sample::select(vec![BEAT / 4, BEAT / 3, BEAT / 2, BEAT]),
        // A tick is 5 ms.
        slips in vec(0..=14_u32, 250),
    ) {
        let key = |index: u32| 60 + (index % 12) as u8;
        let start = |index: u32, slip: u32| 4 * BEAT + index * step + slip - 7;
        let tune = (0..).zip(&slips).map(|(index, &slip)| (start(index, slip), step / 2, key(index)));
        let song = imported(vec![notes(0, tune)]);
        let found = struck(&song.text);
        for index in 0..250 {
            let second = f64::from(index * step) / f64::from(2 * BEAT);
            let is_it = |it: &(f64, u8)| it.1 == key(index) && (it.0 - second).abs() < 0.001;
            prop_assert!(found.iter().any(is_it), "note {index} in {}", song.text);
        }
    }

    #[test]
    fn any_song_compiles(midi in band()) {
        let song = ImportedSong::from_bytes("song.mid", &midi).unwrap();
        prop_assert!(!struck(&song.text).is_empty(), "{}", song.text);
    }

    #[test]
    fn a_damaged_song_compiles_or_is_an_error_that_names_it(
        mut midi in band(),
        damage in vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut midi) = byte);
        match ImportedSong::from_bytes("song.mid", &midi) {
            Ok(song) => prop_assert!(notation::read(song.text.as_bytes(), &mut Vec::new()).is_ok()),
            Err(error) => prop_assert!(error.to_string().starts_with("song.mid: ")),
        }
    }
}
