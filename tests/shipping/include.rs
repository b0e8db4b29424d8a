//! Projects that are laid out for TQ-Bundler.

use cartwheel_machine::Input;
use cartwheel_runtime::Options;

use super::*;
use crate::host;

const MAIN: &str = "-- title: Parts\ninclude \"src.first\"\n  include('src.second') -- a remark\nfunction TIC() act() end";

#[test]
fn included_files_share_their_locals_and_each_is_taken_once() {
    let desk = Desk::with(&[
        ("main.lua", MAIN),
        (
            "src/first.lua",
            "\u{feff}local n = 1\r\ninclude \"src.second\"\r\nn = n * 10 -- no newline",
        ),
        (
            "src/second.lua",
            "include \"src.first\"\ninclude \"main\"\nn = n + 1\nfunction act() trace(n) end",
        ),
    ]);
    assert_eq!(desk.ok("run main.lua --headless --frames 1"), "20\n");
    assert_eq!(desk.assert_builds_play_the_same("main.lua", 2), "");
}

#[test]
fn errors_and_warnings_name_the_real_file_and_line() {
    let desk = Desk::with(&[("main.lua", MAIN), ("src/first.lua", "\n\n\nlocal n\n")]);
    let run = "run main.lua --headless --frames 1";
    desk.write("src/second.lua", "function act()\n  n = n + 1\nend");
    for text in
        ["src/second.lua:2: attempt to perform", "n = n + 1", "main.lua:4: in function 'TIC'"]
    {
        desk.fails(run, 1, text);
    }
    desk.write("src/second.lua", "\nfunction act()");
    desk.fails(run, 1, "main.lua:4: 'end' expected (to close 'function' at src/second.lua:2)");
    desk.write("src/second.lua", "function act()\n  paint(0, 0, 1)\nend");
    desk.fails("build main.lua -o game.tic", 0, "src/second.lua:2: TIC-80 1.1 has no `paint`");
    fs::remove_file(desk.path("src/second.lua")).unwrap();
    desk.fails(run, 1, "main.lua:3: cannot include src/second.lua: there is no such file");
    desk.write("src/second.lua", "--".repeat(1 << 18));
    desk.fails(run, 2, "src/second.lua: with it, the code is over the limit of 512 KB");
}

#[test]
fn a_cart_with_an_include_of_its_own_keeps_it() {
    let desk = Desk::with(&[("part.lua", "trace('file')"), ("own.lua", "_G.include = trace")]);
    for own in ["local include = trace", "function include(x) trace(x) end", "require 'own'"] {
        desk.write("main.lua", format!("{own}\ninclude \"part\"\nfunction TIC() end"));
        assert_eq!(desk.ok("run main.lua --headless --frames 1"), "part\n", "{own}");
    }
    desk.write(
        "main.lua",
        "--[[\ninclude \"part\"\n]] trace [[\ninclude \"part\"]] function TIC() end",
    );
    assert_eq!(desk.ok("run main.lua --headless --frames 1"), "include \"part\"\n");
}

#[test]
fn an_included_file_is_watched_and_reloaded() {
    let second = |field: &str| {
        format!(
            "local function Bat(x)\nreturn {{{field}}} end\nfunction act() bat = bat or Bat(1) end"
        )
    };
    let desk = Desk::with(&[
        ("main.lua", MAIN),
        ("src/first.lua", "\n\n"),
        ("src/second.lua", &second("")),
    ]);
    let load = || host::load(desk.path("main.lua")).unwrap();
    assert!(load().files().iter().any(|file| file.ends_with("src/second.lua")));
    let options = Options { reloadable: true, ..Options::default() };
    let mut console = host::console(&load(), options).unwrap();
    console.tick(&Input::default()).unwrap();
    desk.write("src/second.lua", second("home = x"));
    let notes = console.reload(&load()).unwrap().notes;
    assert!(
        notes[0].contains("second.lua:2: objects made before this save lack `home`"),
        "{notes:?}"
    );
}
