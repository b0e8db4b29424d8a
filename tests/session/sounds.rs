//! A sound that is playing, when an edit gives it another number.

use std::fs;

use super::*;

const THEME: &str = "track theme: tempo 120\n voice: @reed [c4/1 | e/2 g/2 |]*4\n";
const CRYPT: &str = "track crypt: tempo 70\n voice: @bass [a3/4 a a a |]*8\n";
const REED: &str = "effect reed: wave thin, volume 12\n";
const HUM: &str = "effect hum: a3, wave saw, volume 9\n";
const ZAP: &str = "effect zap: a5, wave triangle, volume 4\n";

/// The sound of each of 60 frames, after `before` has been heard for `wait` frames and then been edited to `after`.
fn heard(bank: usize, start: &str, wait: usize, before: &str, after: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let tag = if bank == 0 { "sound".into() } else { format!("sound{bank}") };
    let code = format!(
        "-- {tag}: game.sound
         function TIC() if not started then started = true sync(24, {bank}) {start} end end"
    );
    fs::write(folder.path().join("main.lua"), code).unwrap();
    let load = |sounds: &str| {
        fs::write(folder.path().join("game.sound"), sounds).unwrap();
        host::load(folder.path().join("main.lua")).unwrap()
    };
    let options = Options { reloadable: true, ..Options::default() };
    let mut timeline = Timeline::new(host::console(&load(before), options).unwrap(), 16 << 20);
    (0..wait).for_each(|_| timeline.tick(&Input::default()).unwrap());
    timeline.reload(&load(after)).unwrap();
    let frame = |_| {
        timeline.tick(&Input::default()).unwrap();
        timeline.console().sound_digest()
    };
    (0..60).map(frame).collect()
}

#[track_caller]
fn assert_goes_on(bank: usize, start: &str, wait: usize, before: &str, after: &str) {
    let undisturbed = heard(bank, start, wait, before, before);
    assert_ne!(undisturbed, silence(), "nothing is playing");
    assert_eq!(heard(bank, start, wait, before, after), undisturbed);
}

fn silence() -> Vec<u32> {
    heard(0, "", 10, HUM, HUM)
}

#[test]
fn a_track_and_its_held_note_go_on_under_other_numbers_in_any_bank() {
    let (before, after) = ([REED, THEME].concat(), [ZAP, REED, CRYPT, THEME].concat());
    for bank in [0, 3] {
        assert_goes_on(bank, "music(0)", 10, &before, &after);
    }
}

#[test]
fn a_delayed_row_is_read_from_where_its_pattern_has_gone() {
    let tune = "pattern late: @reed delay 20 c4/1\ntrack theme: rows 16\n order 0: late\n";
    let after = [REED, "pattern other: @reed g6/1\n", tune].concat();
    assert_goes_on(0, "music(0)", 10, &[REED, tune].concat(), &after);
}

#[test]
fn an_effect_goes_on_under_another_number() {
    assert_goes_on(0, "sfx(0)", 10, HUM, &[ZAP, HUM].concat());
}

#[test]
fn a_sound_that_is_renamed_or_has_no_name_is_known_by_what_it_plays() {
    let (named, renamed) = ([REED, THEME].concat(), THEME.replace("theme", "title"));
    assert_goes_on(0, "music(0)", 10, &named, &[ZAP, REED, CRYPT, &renamed].concat());
    let nameless = |number: &str| HUM.replace("hum", number);
    assert_goes_on(0, "sfx(0)", 10, &nameless("0"), &[ZAP, &nameless("5")].concat());
}

#[test]
fn a_sound_that_is_moved_and_edited_plays_its_edit() {
    let louder = HUM.replace('9', "15");
    let moved = heard(0, "sfx(0)", 10, HUM, &[ZAP, &louder].concat());
    assert_eq!(moved, heard(0, "sfx(0)", 10, &louder, &louder));
}

#[test]
fn a_deleted_sound_stops_and_the_one_that_takes_its_number_does_not_start() {
    assert_eq!(heard(0, "sfx(0)", 10, &[HUM, ZAP].concat(), ZAP), silence());
    let (before, after) = ([REED, THEME, CRYPT].concat(), [REED, CRYPT].concat());
    assert_eq!(heard(0, "music(0)", 10, &before, &after), silence());
}
