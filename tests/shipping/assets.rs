//! Each kind of file of art and sound, on every path that it takes: played, saved in play, named by a flag,
//! a tape or a test, built and unpacked.

use cartwheel_machine::{Input, SoundKind};
use cartwheel_runtime::{Cart, Console, Event, Options};

use super::*;
use crate::host;

/// A tag, its file, two versions of that, where in RAM they differ, and what each puts there.
type Kind = (&'static str, &'static str, [&'static str; 2], u32, [u8; 2]);

const KINDS: [Kind; 6] = [
    ("palette", "p.hex", ["110000", "220000"], 0x3FC0, [0x11, 0x22]),
    ("flags", "f.txt", ["0: 0", "1: 0"], 0x14404, [1, 2]),
    ("map", "m.csv", ["7", "8"], 0x8000, [7, 8]),
    ("sound", "s.sound", ["wave 0: 1", "wave 0: 2"], 0xFFE4, [0x11, 0x22]),
    ("tiles", "t.lua", [TILES[0], TILES[1]], 0x4000, [3, 4]),
    ("data", "d.lua", [TILES[0], TILES[1]], 0x4000, [3, 4]),
];
const TILES: [&str; 2] = [
    "x=1\n-- <TILES>\n-- 000:3000000000000000000000000000000000000000000000000000000000000000\n-- </TILES>",
    "x=1\n-- <TILES>\n-- 000:4000000000000000000000000000000000000000000000000000000000000000\n-- </TILES>",
];

/// A cart that traces that byte of a bank in each frame.
fn tracer(header: &str, bank: u8, address: u32) -> String {
    format!(
        "{header}\nfunction BOOT() sync(0, {bank}) end function TIC() trace(peek({address})) end\n"
    )
}

#[test]
fn each_kind_is_built_and_unpacked_in_any_bank() {
    for (tag, name, [text, _], address, [byte, _]) in KINDS {
        for (digit, bank) in [("", 0), ("5", 5)] {
            let cart = tracer(&format!("-- {tag}{digit}: {name}"), bank, address);
            let desk = Desk::with(&[("a.lua", &cart), (name, text)]);
            let expected = desk.play("a.lua", 1);
            assert!(expected.starts_with(&format!("{byte}\n")), "{tag}{digit}: {expected}");
            assert_eq!(desk.assert_builds_play_the_same("a.lua", 1), "");
            desk.ok("unpack out/built.png");
            assert_eq!(desk.play("built/main.lua", 1), expected);
            assert!(!desk.read("built/main.lua").contains("-- <"), "{tag}{digit} leaves hex");
        }
    }
}

#[test]
fn each_kind_is_watched_and_lands_in_the_running_game() {
    for (tag, name, [before, after], address, bytes) in KINDS {
        for (digit, bank) in [("", 0), ("5", 5)] {
            let cart = tracer(&format!("-- {tag}{digit}: {name}"), bank, address);
            let desk = Desk::with(&[("a.lua", &cart), (name, before)]);
            let load = || host::load(desk.path("a.lua")).unwrap();
            assert!(load().files().contains(&desk.path(name)));
            let mut console = reloadable(&load());
            assert_eq!(traced(&mut console), bytes[0].to_string());
            desk.write(name, after);
            console.reload(&load()).unwrap();
            assert_eq!(traced(&mut console), bytes[1].to_string(), "{tag}{digit}");
        }
    }
}

fn reloadable(cart: &Cart) -> Console {
    let options = Options { reloadable: true, ..Options::default() };
    host::console(cart, options).unwrap()
}

/// What the next frame traces.
fn traced(console: &mut Console) -> String {
    console.tick(&Input::default()).unwrap();
    match &console.take_events()[..] {
        [Event::Trace(text)] => String::from_utf8_lossy(text).into(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn each_kind_can_come_from_a_flag_a_tape_or_a_test() {
    for (tag, name, [text, _], address, [byte, _]) in KINDS {
        let script = format!(
            "test('it', function() assert_eq(boot('a.lua', {{ {tag}2 = '{name}' }}):peek({address}), {byte}) end)"
        );
        let tape = format!("{tag}2 {name}");
        let cart = tracer("", 2, address);
        let desk = Desk::with(&[
            ("a.lua", &cart),
            (name, text),
            ("in.tape", &tape),
            ("a_test.lua", &script),
        ]);
        for source in [format!("--{tag}2 {name}"), "--input in.tape".into()] {
            assert_eq!(
                desk.ok(&format!("run a.lua --headless --frames 1 {source}")),
                format!("{byte}\n")
            );
        }
        desk.ok("test a_test.lua");
    }
}

const CAVE: &str = r#"<map width="1" height="1" nextobjectid="7"><group name="all"><objectgroup name="foes">
    <object id="1" name="say &quot;hi&quot;]]" type="bat" x="8.5" y="16" width="4" height="2">
      <properties><property name="hp" type="int" value="3"/><property name="end" value="a&#10;b"/></properties>
    </object>
    <object template="rat.tx" x="1" y="2"/>
    </objectgroup></group></map>"#;
const RAT: &str = r#"<template><object type="rat" width="9"><point/></object></template>"#;

#[test]
fn maps_and_sounds_are_modules_that_building_writes_as_lua() {
    let cart = "-- sound: game.sound
        local foes, sound = require('levels.' .. 'cave').layers[1].layers[1].objects, require 'game'
        local bat, rat = foes[1], foes[2]
        trace(table.concat({ bat.name, bat.type, bat.x, bat.y, bat.properties.hp, bat.properties['end'] }, '|'))
        trace(table.concat({ rat.id, rat.type, rat.shape, rat.width, sound.gem, sound.theme }, '|'))
        function TIC() end";
    let desk = Desk::with(&[
        ("a.lua", cart),
        ("levels/cave.tmx", CAVE),
        ("levels/rat.tx", RAT),
        ("game.sound", "effect hop: jump\neffect gem: coin\ntrack 2 theme:\n voice: c4"),
    ]);
    assert!(
        desk.play("a.lua", 1).starts_with("say \"hi\"]]|bat|8.5|16|3|a\nb\n7|rat|point|9|1|2\n")
    );
    desk.assert_builds_play_the_same("a.lua", 1);
    desk.write("levels/cave.lua", "error 'a Lua file comes first'");
    desk.fails("run a.lua --headless --frames 1", 1, "a Lua file comes first");
}

#[test]
fn an_object_moved_in_the_map_moves_in_the_running_game() {
    let cart = "local foes = require('cave').layers[1].layers[1].objects
                function TIC() foes[1].y = foes[1].y + 1 trace(foes[1].x .. ' ' .. foes[1].y) end";
    let desk = Desk::with(&[("a.lua", cart), ("cave.tmx", CAVE), ("rat.tx", RAT)]);
    let load = || host::load(desk.path("a.lua")).unwrap();
    let mut console = reloadable(&load());
    assert_eq!(traced(&mut console), "8.5 17");
    desk.write("cave.tmx", CAVE.replace("8.5", "40"));
    console.reload(&load()).unwrap();
    assert_eq!(traced(&mut console), "40 18");
}

#[test]
fn a_module_of_data_is_refused_with_the_cause_and_reaches_no_other_folder() {
    let desk = Desk::with(&[
        ("game/a.lua", "require 'cave' function TIC() end"),
        ("game/cave.tmx", &CAVE.replace("rat.tx", "../rat.tx")),
        ("rat.tx", RAT),
    ]);
    let run = "run game/a.lua --headless --frames 1";
    desk.ok(run);
    desk.write("game/.git", "");
    desk.fails(run, 1, "rat.tx: it is outside the cart's project");
    desk.ok(&format!("{run} --lib ."));
    desk.write("game/cave.tmx", "<map>\n<layer></map>");
    desk.fails(run, 1, "cave.tmx:2: the XML is damaged");
    desk.write("game/cave.sound", "");
    desk.fails(run, 1, "both cave.tmx and cave.sound have that name");
}

#[test]
fn a_lib_tag_opens_another_folder_of_modules() {
    let cart = "-- lib: ../common\ntrace(require 'greeting') function TIC() end";
    let desk = Desk::with(&[("game/a.lua", cart), ("common/greeting.lua", "return 'hello'")]);
    assert!(desk.play("game/a.lua", 1).starts_with("hello\n"));
    assert_eq!(desk.assert_builds_play_the_same("game/a.lua", 1), "");
}

#[test]
fn a_build_never_overwrites_a_cart_that_gives_it_data() {
    let desk = Desk::with(&[("a.lua", "-- data: d.lua\nfunction TIC() end"), ("d.lua", TILES[0])]);
    desk.fails("build a.lua -o d.lua", 2, "this command reads it");
    assert_eq!(desk.read("d.lua"), TILES[0]);
}

#[test]
fn the_sounds_in_ram_have_the_names_of_the_bank_that_they_came_from() {
    let desk = Desk::with(&[
        ("a.lua", "-- sound: a.sound\n-- sound1: b.sound\nfunction TIC() sync(8, 1) end"),
        ("a.sound", "effect hop: jump\ntrack day:\n voice: c4"),
        ("b.sound", "effect gem: coin\ntrack night:\n voice: c4"),
    ]);
    let mut console = reloadable(&host::load(desk.path("a.lua")).unwrap());
    (0..2).for_each(|_| console.tick(&Input::default()).unwrap());
    let assets = console.assets();
    let names = [SoundKind::Effect, SoundKind::Track].map(|kind| assets.sounds().name(kind, 0));
    assert_eq!(names, [Some("gem"), Some("day")]);
}

#[test]
fn a_map_that_is_too_large_as_lua_is_refused_before_all_of_it_is_converted() {
    // Converting the last object would be an error of another kind.
    let objects = format!("{}{{\"template\":\"gone.tj\"}}", "{},".repeat(60_000));
    let map = format!(r#"{{"layers":[{{"type":"objectgroup","objects":[{objects}]}}]}}"#);
    let desk = Desk::with(&[("a.lua", "require 'cave'"), ("cave.tmj", &map)]);
    desk.fails("a.lua --headless --frames 1", 1, "over the size limit for a module");
}
