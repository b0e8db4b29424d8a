//! A game that is known to be broken is not built, and its faults are heard of before that.

use super::*;

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:5e\nsize 9120\n";

#[test]
fn a_broken_game_is_built_only_by_force() {
    for (main, cause) in [
        ("function TIC() if time() > 100 then boom() end end".into(), "global 'boom'"),
        ("x = 1".into(), "TIC"),
        ("x = = 1".into(), "main.lua:1:"),
        (late("require 'absent'"), "main.lua:3: there is no module 'absent'"),
        (late("local need = require need 'absent'"), "no module 'absent'"),
        (late("require('rooms.' .. frame)"), "no module 'rooms.*'"),
        (
            "function TIC() end function enter(n) require('levels.' .. ({ 'gate', 'roost' })[n]) end".into(),
            "no module 'levels.roost'",
        ),
        (late("local function go(to) require('levels.' .. to) end go 'gate' go 'gone'"), "no module 'levels.gone'"),
        (late("for _, it in pairs { { to = 'gate' }, { to = 'gone' } } do require('levels.' .. it.to) end"), "'levels.gone'"),
        (late("require 'zeros'"), "zero byte"),
        (late("pcall(require, 'broken')"), "broken.lua:2:"),
        (late("require 'pointer'"), "Git LFS"),
        (late("require 'cut'"), "the XML is damaged"),
        (late("include 'absent'"), "cannot include absent.lua"),
    ] {
        let desk = Desk::with(&[
            ("main.lua", &main),
            ("broken.lua", "\nx = = 1"),
            ("pointer.lua", LFS_POINTER),
            ("zeros.lua", "\0\0\0\0"),
            ("cut.tmx", "<map><layer"),
            ("levels/gate.lua", ""),
        ]);
        desk.fails("build main.lua -o game.zip", 1, cause);
        assert!(!desk.path("game.zip").exists(), "{main}");
        desk.fails("build main.lua -o game.zip --force", 0, cause);
        assert!(desk.path("game.zip").exists(), "{main}");
        desk.fails("unpack main.lua -o mend", 0, cause);
    }
}

#[test]
fn a_module_that_the_game_can_do_without_is_no_defect() {
    for code in [
        "pcall(require, 'absent')",
        "pcall(function() return require 'absent' end)",
        "if pcall(require, 'absent') then require 'absent' end",
        "local function try() return require 'absent' end pcall(try)",
        "local to = 'none' to = 'gate' require('levels.' .. to)",
        "local bits = math or require 'bit'",
        "if jit then require 'ffi' end",
        "package.preload['own.' .. 1] = print require 'own.1'",
        "for _, it in ipairs { 'gate', 'quit' } do if it == 'quit' then return end require('levels.' .. it) end",
    ] {
        let desk = Desk::with(&[("main.lua", &late(code)), ("levels/gate.lua", "")]);
        assert_eq!(desk.assert_builds_play_the_same("main.lua", 70), "", "{code}");
    }
}

#[test]
fn a_page_may_replay_the_very_failure_and_no_other() {
    let main = "function TIC() if btn(0) then require 'absent' end if btn(1) then boom() end end";
    let desk = Desk::with(&[("main.lua", main), ("up.tape", "90 up"), ("down.tape", "90 down")]);
    desk.ok("build main.lua -o bug.html --input up.tape");
    desk.fails("build main.lua -o bug.html --input down.tape", 1, "no module 'absent'");
    desk.write("main.lua", "function TIC() boom() end");
    desk.ok("build main.lua -o bug.html --input up.tape");
}

#[test]
fn a_missing_or_damaged_file_of_any_tag_stops_every_command() {
    let files = [
        "data: a.tic",
        "data: a.png",
        "palette: a.hex",
        "palette: a.lua",
        "tiles: a.aseprite",
        "sprites2: a.gif",
        "flags: a.flags",
        "flags: a.tsx",
        "map: a.map",
        "map: \"a.csv\"",
        "map: a.json",
        "sound: a.sound",
    ];
    for tag in files {
        let file = tag.split_once(' ').unwrap().1.trim_matches('"');
        let main = format!("-- {tag}\nfunction TIC() end");
        let desk =
            Desk::with(&[("main.lua", &main), ("tests/a.tape", "cart ../main.lua\nsnap 1 a")]);
        desk.fails("test --bless", 1, "");
        assert!(!desk.path("tests/a.golden").exists(), "{tag}");
        for command in [
            "build main.lua -o b.tic --force",
            "unpack main.lua -o b",
            "fuzz main.lua",
            "play main.lua",
        ] {
            desk.fails(command, 2, "no such file");
        }
        for (content, cause) in [
            (LFS_POINTER, "Git LFS"),
            ("", "is empty"),
            ("\0\0\0\0", file),
            ("<!doctype html><p>Not Found", file),
        ] {
            desk.write(file, content);
            // Lua with no section is a module, and the tag a remark about it.
            let code = if file == "a.lua" && content.starts_with('<') { 0 } else { 2 };
            desk.fails("main.lua --headless --frames 1", code, cause);
        }
    }
}

#[test]
fn a_cart_that_is_cut_short_gives_no_data() {
    let desk = Desk::with(&[
        ("art.lua", "function TIC() end"),
        ("main.lua", "-- data: art.tic\nfunction TIC() end"),
    ]);
    desk.ok("build art.lua -o art.tic");
    desk.ok("main.lua --headless --frames 1");
    let whole = fs::read(desk.path("art.tic")).unwrap();
    for length in [2, 30, 54] {
        desk.write("art.tic", &whole[..length]);
        desk.fails("main.lua --headless --frames 1", 2, "cut short");
    }
}

#[test]
fn tests_and_fuzzing_show_the_carts_warnings_once() {
    let main = "-- sfx: sounds.lua\nfunction TIC() map(0, 0, 1, 1, 0, 0, -1, 1, function() error 'lost' end) end";
    let desk = Desk::with(&[
        ("main.lua", main),
        ("sounds.lua", ""),
        ("tests/a.tape", "cart ../main.lua\nsnap 1 a"),
        ("tests/b_test.lua", "boot('../main.lua'):run(50)"),
    ]);
    for command in ["test --bless", "test", "test tests/b_test.lua", "fuzz main.lua --time 2 -j 1"]
    {
        let ran = desk.run(command);
        let counts =
            ["sounds.lua is not loaded", "lost"].map(|words| ran.err.matches(words).count());
        assert_eq!((ran.code, counts), (Some(0), [1, 1]), "{command}: {ran:?}");
    }
}

#[test]
fn code_over_the_limit_is_told_of_before_it_is_built() {
    let half = format!("return '{}'", "x".repeat(300 << 10));
    let desk = Desk::with(&[
        ("main.lua", &late("require('levels.' .. frame)")),
        ("levels/1.lua", &half),
        ("tests/a.tape", "cart ../main.lua\nframes 1"),
    ]);
    desk.ok("main.lua --headless --frames 1");
    desk.write("levels/2.lua", &half);
    desk.fails("main.lua --headless --frames 1", 0, "over TIC-80's limit");
    desk.fails("test", 0, "over TIC-80's limit");
}

#[test]
fn a_tape_and_a_script_of_one_name_keep_each_others_goldens() {
    let desk = Desk::with(&[
        ("main.lua", "function TIC() cls(time() // 16) end"),
        ("tests/jump_test.tape", "cart ../main.lua\nsnap 2 apex"),
        ("tests/jump_test.lua", "boot('../main.lua'):snap 'start'"),
        ("tests/jump_test.golden/stale.png", ""),
    ]);
    for bless in
        ["", " tests/jump_test.lua", " tests/jump_test.tape", " --filter tape", " --shard 1/2"]
    {
        desk.ok(&format!("test --bless{bless}"));
        desk.ok("test");
    }
    desk.write("tests/jump_test.tape", "cart ../main.lua\nsnap 2 start");
    assert!(
        desk.run("test --bless")
            .out
            .contains("start.png belongs to the test `tests/jump_test.lua`")
    );
}
