//! The tape format: what its lines mean, the forms it forgives, and its errors.

use std::path::{Path, PathBuf};

use cartwheel_machine::{Button, Input, Key, Setup, Tape};
use cartwheel_runtime::Limits;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::project::TapeOnDisk;

const CLEAN: &str = "cart ../game.lua\nseed 7\n10 right # walk\n40 right p2.a key.ctrl\n\
                     61 mouse=120,68 mouse.left scroll=0,-1\n62\nsnap 70 end\n";

fn parse(text: impl AsRef<[u8]>) -> Tape {
    Tape::parse("t.tape", text.as_ref()).unwrap()
}

fn error(text: &str) -> String {
    Tape::parse("t.tape", text.as_bytes()).unwrap_err().to_string()
}

fn cart(tape: &Tape) -> PathBuf {
    tape.files("cart").next().unwrap()
}

#[test]
fn a_line_holds_until_the_next_and_the_pointer_stays() {
    let tape = parse(CLEAN);
    assert_eq!(tape.input(9), Input::default());
    assert_eq!(tape.input(39), Input::default().with(Button::RIGHT));
    assert_eq!((tape.input(40).buttons, tape.input(40).keys), (1 << 3 | 1 << 12, [63, 0, 0, 0]));
    assert_eq!((tape.input(61).mouse_buttons, tape.input(61).scroll), (1, (0, -1)));
    let later = tape.input(1000);
    assert_eq!((later.pointer, later.mouse_buttons, later.scroll), ((120, 68), 0, (0, 0)));
    assert_eq!((tape.setup().seed, tape.last_frame()), (7, 70));
}

#[test]
fn keys_fill_four_slots_and_leave_the_buttons_to_the_key_map() {
    let input = parse("1 key.z key.up key.b key.a key.q").input(1);
    assert_eq!((input.keys, input.buttons), ([26, 58, 2, 1], 0));
}

#[test]
fn a_menu_pick_and_a_reset_happen_once() {
    let tape = parse("5 reset menu=2 a");
    assert_eq!((tape.input(5).reset, tape.input(5).menu), (true, Some(2)));
    assert_eq!(tape.input(6), Input::default().with(Button::A));
}

#[test]
fn settings_hold_the_whole_setup() {
    let setup = parse("epoch 5\nwindow\npmem 0=9 255=-1\nkeymap a=key.space up=none").setup();
    assert_eq!((setup.epoch, setup.interactive), (5, true));
    assert_eq!((setup.saved[0], setup.saved[255]), (9, u32::MAX));
    assert_eq!(setup.key_map[..6], [0, 59, 60, 61, 48, 24]);
}

#[test]
fn a_tape_may_set_its_own_limits() {
    let text = "timeout 0.5\nmemory 16\n";
    let limits = Limits::default().with_tape(&parse(text));
    assert_eq!((limits.timeout.unwrap().as_millis(), limits.memory), (500, 16 << 20));
    assert_eq!(parse(text).to_string(), text);
    assert_eq!(Limits::default().with_tape(&parse("timeout 0")).timeout, None);
    assert_eq!(limits.with_tape(&parse("")), limits);
}

#[test]
fn tapes_as_people_save_them_read_like_clean_ones() {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let shouted = CLEAN.to_uppercase().replace("GAME.LUA", "game.lua").replace("END", "end");
    let variants = [
        shouted.into_bytes(),
        CLEAN.replace(' ', "\t").into(),
        CLEAN.replace(' ', ",").into(),
        CLEAN.replace(' ', "; ").into(),
        CLEAN.replace(' ', "\u{a0}").into(),
        CLEAN.replace('=', " = ").replace(',', ", ").into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', ",,\n\n  ").into(),
        CLEAN.replace("../game.lua", "\"..\\game.lua\"").into(),
        format!("\u{feff}{CLEAN}").into(),
        [b"# caf\xe9\n", CLEAN.as_bytes()].concat(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for variant in variants {
        assert_eq!(parse(&variant), parse(CLEAN), "{:?}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn a_path_may_hold_spaces_accents_and_hashes() {
    assert_eq!(cart(&parse("cart mon jeu/été #2")), Path::new("mon jeu/été"));
    assert_eq!(cart(&parse("cart c#/a.lua # sharp")), Path::new("c#/a.lua"));
    assert_eq!(cart(&parse("cart \"take #2.lua\" # \"new\"")), Path::new("take #2.lua"));
}

#[test]
fn a_bad_line_is_reported_with_its_number_and_the_nearest_word() {
    for (text, message) in [
        ("\r\n1 a\r\n5 rihgt", "t.tape:3: unknown input `rihgt`; did you mean `right`?"),
        ("1 key.spcae", "t.tape:1: unknown input `key.spcae`; did you mean `key.space`?"),
        ("1 space", "t.tape:1: unknown input `space`; did you mean `key.space`?"),
        ("1 key.enter", "t.tape:1: unknown input `key.enter`; did you mean `key.return`?"),
        ("sanp 3 x", "t.tape:1: unknown setting `sanp`; did you mean `snap`?"),
        ("pin sond", "t.tape:1: unknown pin `sond`; did you mean `sound`?"),
        ("right 10", "t.tape:1: input needs its frame number first, as in `10 right`"),
        ("5\n5", "t.tape:2: frame 5 comes after frame 5, but frames must rise"),
        ("0 a", "t.tape:1: a frame must be a whole number from 1, not `0`"),
        ("seed 1\nseed 2", "t.tape:2: `seed` is already set on line 1"),
        ("seed 1 000", "t.tape:1: `000` is one word too many for `seed`"),
        ("snap 9 a\nframes 8", "t.tape:1: frame 9 is past the end that `frames 8` sets"),
        ("snap 1 a\nsnap 2 A", "t.tape:2: there is already a snap named `A`"),
    ] {
        assert_eq!(error(text), message);
    }
    assert!(error("1 mouse=3").contains("the Y of `mouse=X,Y`"));
    assert!(error("snap 1 ../outside").contains("cannot name a snap"));
    assert!(error("1 \x1b[2J").contains("`\\x1b[2J`"));
}

#[test]
fn a_tape_over_the_size_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(65 << 20).unwrap();
    assert!(Tape::load(file.path()).unwrap_err().to_string().ends_with("for a tape, 64 MB"));
}

#[test]
fn a_recording_reads_as_a_person_would_write_it() {
    let mut inputs = vec![Input::default(); 30];
    inputs[9..11].fill(Input::default().with(Button::RIGHT));
    let setup = Setup { seed: 7, ..Setup::default() };
    let snaps = [(30, "end".into()), (10, "step".into()), (31, "late".into())];
    let tape = Tape::of_play(&setup, &inputs, &snaps).moved_to("tests/new/walk.tape");
    let tape = tape.with_file("cart", "carts/new.lua".as_ref());
    let text =
        "cart ../../carts/new.lua\nseed 7\nframes 30\n10 right\nsnap 10 step\n12\nsnap 30 end\n";
    assert_eq!(tape.to_string(), text);
}

#[cfg(unix)]
#[test]
fn paths_in_a_symlinked_tape_start_from_its_target() {
    let root = tempfile::tempdir().unwrap();
    let root = std::fs::canonicalize(root.path()).unwrap();
    std::fs::create_dir_all(root.join("deep/tests")).unwrap();
    std::fs::write(root.join("deep/tests/a.tape"), "cart ../game.lua").unwrap();
    std::os::unix::fs::symlink("deep/tests/a.tape", root.join("link.tape")).unwrap();
    assert_eq!(cart(&Tape::load(root.join("link.tape")).unwrap()), root.join("deep/game.lua"));
}

prop_compose! {
    fn any_input()(
        buttons in prop_oneof![Just(0), any::<u32>()],
        keys in prop::collection::vec(1..=94u8, 0..5),
        pointer in prop_oneof![Just((0, 0)), any::<(i16, i16)>()],
        scroll in prop_oneof![Just((0, 0)), any::<(i8, i8)>()],
        (mouse_buttons, menu, reset) in (0..8u8, any::<Option<u8>>(), any::<bool>()),
    ) -> Input {
        let keys = keys.into_iter().filter_map(Key::from_code);
        let mut input = keys.fold(Input::default(), Input::with_key);
        (input.buttons, input.pointer, input.scroll) = (buttons, pointer, scroll);
        (input.mouse_buttons, input.menu, input.reset) = (mouse_buttons, menu, reset);
        input
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_recording_plays_back_what_was_recorded(
        runs in prop::collection::vec((any_input(), 1..4usize), 0..20),
        (seed, epoch, interactive) in (any::<u32>(), 0..1u64 << 62, any::<bool>()),
        saved in prop::collection::vec(any::<(u8, u32)>(), 0..20),
        key_map in prop::array::uniform32(0..=94u8),
        name in "[a-zé =#,;]{1,8}",
    ) {
        let inputs: Vec<Input> = runs.iter().flat_map(|&(input, n)| vec![input; n]).collect();
        let mut setup = Setup { seed, epoch, interactive, key_map, ..Setup::default() };
        saved.into_iter().for_each(|(slot, value)| setup.saved[usize::from(slot)] = value);

        let tape = Tape::of_play(&setup, &inputs, &[(1, "a".into())]).moved_to("t.tape");
        let text = tape.with_file("cart", name.as_ref()).to_string();
        let tape = parse(&text);
        prop_assert_eq!((1..=tape.last_frame()).map(|n| tape.input(n)).collect::<Vec<_>>(), inputs);
        prop_assert_eq!(tape.setup(), setup);
        prop_assert_eq!(cart(&tape), Path::new(&name));
        prop_assert_eq!(tape.to_string(), text);
    }

    #[test]
    fn any_text_is_a_tape_or_an_error_on_one_of_its_lines(
        text in "(cart|lib|snap|pmem|keymap|pin|mouse|key\\.|[0-9]{1,30}|[ =,\"#\né\u{feff}a-]){0,12}",
    ) {
        if let Err(error) = Tape::parse("t.tape", text.as_bytes()) {
            prop_assert!((1..=text.lines().count()).contains(&error.line.unwrap()));
        }
    }
}

#[test]
fn a_recording_laid_over_a_tape_keeps_all_that_it_has_not_changed() {
    let old = "# mine\r\ncart a.lua\r\npin sound\r\n2 up mouse=5,5 # go\r\nsnap 3 early\r\n6\r\nsnap 8 late\r\n";
    let over = |recorded: &str| {
        let recorded = Tape::parse("a", format!("cart a.lua\n{recorded}").as_bytes()).unwrap();
        recorded.laid_over(old.as_bytes()).map(|text| text.replace("\r\n", "|"))
    };
    assert_eq!(over("2 up mouse=5,5\nframes 4"), None);
    let longer = over("2 up mouse=5,5\n6\n9 a\nsnap 9 late\nsnap 10 new").unwrap();
    assert_eq!(longer, old.replace("\r\n", "|") + "frames 10|9 a|snap 10 new|");
    assert_eq!(
        over("seed 4\n2 up mouse=5,5\n5 mouse=0,0").unwrap(),
        "# mine|pin sound|2 up mouse=5,5 # go|snap 3 early|cart a.lua|seed 4|frames 5|5 mouse=0,0|"
    );
}
