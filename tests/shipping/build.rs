//! What `build` writes, and what it refuses.

use super::*;

const CART: &str = "function TIC() cls(2) print('hello') end\n";

#[test]
fn the_starter_game_plays_the_same_in_every_format() {
    let desk = Desk::with(&[]);
    desk.ok("new game");
    assert_eq!(desk.assert_builds_play_the_same("game/main.lua", 30), "");
    let text = desk.read("out/built.lua");
    assert!(text.contains("-- <PALETTE>") && text.contains("-- <WAVES>"));
    let report = desk.ok("build game/main.lua -o out/built.tic");
    assert!(report.contains("limit of 512 KB") && report.contains("modules: body.lua"), "{report}");
}

#[test]
fn building_a_built_cart_changes_nothing() {
    let desk = Desk::with(&[]);
    desk.ok("new game");
    desk.ok("build game/main.lua -o a.lua");
    for step in ["a.lua -o b.png", "b.png -o c.tic", "c.tic -o d.lua"] {
        desk.ok(&format!("build {step}"));
    }
    assert_eq!(desk.read("a.lua"), desk.read("d.lua"));
}

#[test]
fn a_defold_script_is_built_with_its_adapter() {
    let script = "function update(self, dt) print(go.get_position()) end";
    let desk = Desk::with(&[("ship.script", script)]);
    assert_eq!(desk.assert_builds_play_the_same("ship.script", 3), "");
    assert!(desk.read("out/built.lua").contains("cartwheel/vmath.lua"));
}

#[test]
fn code_that_looks_like_a_section_keeps_its_meaning_and_its_lines() {
    let code = "-- <3\r\nlocal a = [[\n-- <TILES>\r\n  --<MAP>\n\"\\]] local b = 'x\\\n-- <SFX>'\n\
                --[[\n-- <PALETTE>\n]] trace(a .. b .. '-- <WAVES>') -- <MAP>\r\
                function TIC() trace(debug.getinfo(1).currentline) end";
    let desk = Desk::with(&[]);
    desk.write("odd.tic", [&[17, 0, 0, 0, 5, code.len() as u8, 0, 0], code.as_bytes()].concat());
    assert_eq!(desk.assert_builds_play_the_same("odd.tic", 1), "");
    let built = desk.read("out/built.lua");
    assert!(!built[..built.find("function TIC").unwrap()].contains("-- <"), "{built}");
}

#[test]
fn the_label_of_a_png_cart_shows_the_game() {
    let desk = Desk::with(&[("a.lua", CART)]);
    desk.ok("build a.lua -o a.png");
    let label = image::open(desk.path("a.png")).unwrap().to_rgb8();
    assert_eq!(label.dimensions(), (256, 256));
    // The lowest bits carry the cart.
    assert_eq!(
        label.get_pixel(128, 100).0.map(|level| level >> 2),
        [0xb1 >> 2, 0x3e >> 2, 0x53 >> 2]
    );
}

#[test]
fn no_source_is_ever_overwritten() {
    let desk = Desk::with(&[]);
    desk.ok("new game");
    let mut sources = vec!["game/main.lua", "game/../game/body.lua", "game/tiles.png"];
    #[cfg(unix)]
    std::os::unix::fs::symlink("game/main.lua", desk.path("link.lua")).unwrap();
    sources.extend(cfg!(unix).then_some("link.lua"));
    for source in sources {
        let before = desk.read(source);
        desk.fails(&format!("build game/main.lua -o {source}"), 2, "this command reads it");
        assert_eq!(desk.read(source), before);
    }
}

#[test]
fn a_character_pasted_from_a_page_is_named() {
    let desk =
        Desk::with(&[("space.lua", "local\u{a0}x"), ("quote.lua", "x = \u{201c}hi\u{201d}")]);
    desk.fails("build space.lua -o a.tic", 1, "no-break space");
    desk.fails("build quote.lua -o a.tic", 1, "curly quote");
}

#[test]
fn a_build_that_cannot_work_says_why_and_keeps_the_old_file() {
    let large = format!("return '{}'", "x".repeat(512 << 10));
    let desk = Desk::with(&[
        ("a.lua", CART),
        ("broken.lua", "\nx = = 1"),
        ("large.lua", "require 'data' function TIC() end"),
        ("data.lua", &large),
        ("old.tic", "old"),
    ]);
    desk.fails("build broken.lua -o old.tic", 1, "broken.lua:2:");
    desk.fails("build large.lua -o old.tic", 1, "over TIC-80's limit");
    desk.fails("build absent.lua -o old.tic", 2, "no such file");
    desk.fails("build a.lua -o a.rar", 2, ".lua, .tic or .png");
    desk.fails("build a.lua -o absent/a.tic", 2, "cannot write absent/a.tic");
    assert_eq!(desk.read("old.tic"), "old");
}

#[test]
fn button_tags_survive_building_and_unpacking() {
    let cart = format!("-- map: m.csv\n-- button.a: hop [space, pad.r1]\nrequire 'body'\n{CART}");
    let desk = Desk::with(&[("a.lua", &cart), ("body.lua", "x = 1\n"), ("m.csv", "7")]);
    let controls = |name| crate::host::load(desk.path(name)).unwrap().controls.clone();
    assert_eq!(controls("a.lua").action(cartwheel_machine::Button::A), Some("hop"));
    assert_eq!(desk.assert_builds_play_the_same("a.lua", 1), "");
    desk.ok("unpack out/built.png");
    for name in ["out/built.lua", "out/built.tic", "out/built.png", "built/main.lua"] {
        assert_eq!(controls(name), controls("a.lua"), "{name}");
    }
}
