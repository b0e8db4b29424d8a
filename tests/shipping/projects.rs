//! The folders that `new` and `unpack` make.

use super::*;
use crate::host;

#[test]
fn a_new_project_passes_its_tests_and_they_notice_a_change() {
    let desk = Desk::with(&[]);
    desk.ok("new games/é");
    desk.ok("test games/é/tests");
    let main = "games/é/main.lua";
    desk.write(main, desk.read(main).replace("SPEED = 1.25", "SPEED = 1.5"));
    assert_eq!(desk.run("test games/é/tests").code, Some(1));
}

#[test]
fn each_new_project_has_a_saveid_of_its_own() {
    let desk = Desk::with(&[]);
    let ids = ["a", "b"].map(|name| {
        desk.ok(&format!("new {name}"));
        host::load(desk.path(name).join("main.lua")).unwrap().tag("saveid").unwrap()
    });
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn only_an_empty_or_absent_folder_is_filled() {
    let desk = Desk::with(&[("used/.notes", "mine"), ("a.lua", "function TIC() end")]);
    desk.fails("new used", 2, "not empty");
    desk.fails("unpack a.lua -o used", 2, "not empty");
    desk.fails("new a.lua", 2, "a file has that name");
    assert_eq!(fs::read_dir(desk.path("used")).unwrap().count(), 1);
    fs::create_dir(desk.path("empty")).unwrap();
    desk.ok("new empty");
}

#[test]
fn an_unpacked_cart_plays_the_same_from_its_art_files() {
    let desk = Desk::with(&[]);
    desk.ok("new source");
    desk.ok("build source/main.lua -o game.png");
    desk.ok("unpack game.png");
    let expected = desk.play("source/main.lua", 20);
    assert_eq!(desk.play("game/main.lua", 20), expected);
    desk.write("game/map.csv", "1,1,1");
    assert_ne!(desk.play("game/main.lua", 20), expected);
}

#[test]
fn an_unpacked_cart_keeps_its_modules_and_can_gain_more() {
    let cart = "trace(require 'old') function TIC() trace(TIC) end";
    let desk = Desk::with(&[("a.lua", cart), ("old.lua", "return 1")]);
    desk.ok("build a.lua -o game.tic");
    desk.ok("unpack game.tic");
    desk.write(
        "game/main.lua",
        desk.read("game/main.lua").replace("'old'", "'old' + require 'new'"),
    );
    desk.write("game/new.lua", "return 2");
    assert!(desk.play("game/main.lua", 1).starts_with("3\n"));
    assert_eq!(desk.assert_builds_play_the_same("game/main.lua", 1), "");
}

#[test]
fn every_probe_of_the_formats_survives_building_and_unpacking() {
    let mut count = 0;
    for entry in fs::read_dir(in_repository("tests/conformance/formats")).unwrap() {
        let path = entry.unwrap().path();
        let extension = path.extension().unwrap().to_str().unwrap();
        if !["lua", "tic", "png"].contains(&extension) || path.with_extension("error").exists() {
            continue;
        }
        let (desk, cart) = (Desk::with(&[]), format!("cart.{extension}"));
        desk.write(&cart, fs::read(&path).unwrap());
        let digests = fs::read_to_string(path.with_extension("digest")).unwrap();
        let expected = fs::read_to_string(path.with_extension("trace")).unwrap() + &digests;
        assert_eq!(
            desk.run(&format!("build {cart} -o built.tic --force")).code,
            Some(0),
            "{path:?}"
        );
        assert_eq!(desk.run("unpack built.tic").code, Some(0), "{path:?}");
        assert_eq!(
            desk.play("built/main.lua", digests.lines().count() as u32),
            expected,
            "{path:?}"
        );
        count += 1;
    }
    assert!(count > 15);
}
