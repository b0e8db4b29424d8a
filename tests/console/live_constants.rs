//! The tutorials and the starter are where people first edit, so their constants must work when saved in play.

use std::fs;
use std::path::Path;

use cartwheel_machine::Tape;
use cartwheel_runtime::{Console, Options};

use crate::host;

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Saves each edit after frame 20. Frame 60 must then be that of a cart that was always so, and no longer the old one.
fn check(cart: &str, input: &str, edits: &[(&str, &str, &str)]) {
    let copy = tempfile::tempdir().unwrap();
    for folder in ["carts", "sprites", "src/templates/game"] {
        copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &copy.path().join(folder));
    }
    let tape = Tape::parse("play.tape", input.as_bytes()).unwrap();
    let load = || host::load(copy.path().join(cart)).unwrap();
    let boot = || {
        let options = Options { reloadable: true, ..Options::default() };
        host::console(&load(), options).unwrap()
    };
    let play_to = |console: &mut Console, last| {
        (console.frame() + 1..=last).for_each(|frame| console.tick(&tape.input(frame)).unwrap());
        console.picture().clone()
    };
    let mut live = boot();
    play_to(&mut live, 20);
    let middle = live.snapshot();
    let unedited = play_to(&mut live, 60);

    for (file, old, new) in edits {
        let file = copy.path().join(file);
        let text = fs::read_to_string(&file).unwrap();
        assert!(text.contains(old), "no {old}");
        fs::write(&file, text.replacen(old, new, 1)).unwrap();
        live.restore(&middle);
        assert_eq!(live.reload(&load()).unwrap().notes, [""; 0], "{new}");
        let kept = play_to(&mut live, 60);
        assert!(kept != unedited, "{new} changes nothing");
        assert!(kept == play_to(&mut boot(), 60), "{new}");
        fs::write(&file, text).unwrap();
    }
}

#[test]
fn movement_and_its_captions_follow_their_constants() {
    let cart = "carts/movement.lua";
    check(cart, "30 right\n", &[(cart, "STEP = 3", "STEP = 5")]);
    check(cart, "2 a\n3\n", &[(cart, "SPEED = 150", "SPEED = 400")]);
}

#[test]
fn the_round_in_progress_takes_its_new_length() {
    let cart = "carts/collision.lua";
    let edits = [(cart, "30 * 60", "2 * 60"), (cart, "30 * 60", "40"), (cart, "= 5, 4", "= 25, 4")];
    check(cart, "2 left\n3\n", &edits);
}

#[test]
fn the_ball_falls_by_its_zones_gravity() {
    let cart = "carts/gravity.lua";
    let edits = [(cart, "zgravity = 0.5", "zgravity = 1.5"), (cart, "128, 16", "300, 16")];
    check(cart, "21 a\n", &edits);
}

#[test]
fn the_roguelikes_creatures_follow_their_kinds() {
    let cart = "carts/roguelike.lua";
    let edits = [(cart, "health = 10", "health = 13"), (cart, "4, 6.5, 2", "7, 6.5, 2")];
    check(cart, "2 key.return\n3\n", &edits);
}

#[test]
fn an_experiment_is_worked_out_again_under_new_constants() {
    let edits = [("carts/simulation/drop.lua", "G = 9.81", "G = 1.62")];
    check("carts/simulation.lua", "", &edits);
    let edits = [("carts/simulation/orbit.lua", "1e7, 7000", "2e7, 4000")];
    check("carts/simulation.lua", "2 right\n3\n", &edits);
}

#[test]
fn the_starter_takes_a_new_jump_and_a_new_star() {
    const NEW_STAR: &str = r#"name="stars"><object id="99" gid="33" x="0" y="40"/>"#;
    let cart = "src/templates/game/main.lua";
    let star = ("src/templates/game/level.tmx", r#"name="stars">"#, NEW_STAR);
    check(cart, "45 a\n", &[(cart, "JUMP = 3", "JUMP = 5"), star]);
}
