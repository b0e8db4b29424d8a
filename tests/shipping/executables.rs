//! `build --exe`, with this binary or another as the runtime.

use super::*;
use crate::host;

const CART: &str = "function TIC() cls(2) trace(time()) end";

/// What `build` looks for in a Windows runtime: its two headers, marked for a console, and the line of help.
fn windows_runtime() -> Vec<u8> {
    let mut file = vec![0; 512];
    file[..2].copy_from_slice(b"MZ");
    file[60] = 128;
    file[128..130].copy_from_slice(b"PE");
    file[128 + 92] = 3;
    [&file[..], b"A TIC-80 game, played by cartwheel"].concat()
}

/// Whether a game has the developer's keys, and the size of its icon.
fn settings_in(game: &[u8]) -> (bool, (u32, u32)) {
    let signature = memchr::memmem::rfind(game, b"\0cartwheel\x02\xCA").unwrap();
    let (before, size) = game[..signature].split_last_chunk().unwrap();
    let settings = &before[before.len() - u32::from_le_bytes(*size) as usize..];
    (settings[0] == 1, image::load_from_memory(&settings[1..]).unwrap().into_rgba8().dimensions())
}

#[test]
fn an_executable_plays_its_cart() {
    let desk = Desk::with(&[("a.lua", "require 'b'"), ("b.lua", CART)]);
    let expected = desk.play("a.lua", 2);
    fs::create_dir(desk.path("out")).unwrap();
    assert_eq!(desk.run(&format!("build a.lua {EXE} -o out/game.exe")).code, Some(0));
    let outcome =
        desk.run_program(&desk.path("out/game.exe"), "--headless --frames 2 --digest own");
    assert_eq!((outcome.code, outcome.out + &desk.read("own")), (Some(0), expected));
    let help = desk.run_program(&desk.path("out/game.exe"), "--help").out;
    assert!(help.contains("Usage: game.exe [OPTIONS]\n"), "{help}");
}

#[test]
fn a_windows_game_opens_no_console_and_carries_its_settings() {
    let desk = Desk::with(&[("a.lua", CART)]);
    desk.write("runtime.exe", windows_runtime());
    for (flag, has_dev_keys) in [("", false), (" --dev", true)] {
        desk.fails(
            &format!("build a.lua --exe --runtime runtime.exe -o a.exe{flag}"),
            0,
            "an older one",
        );
        assert_eq!(fs::read(desk.path("a.exe")).unwrap()[128 + 92], 2, "the graphical subsystem");
        assert_eq!(settings_in(&fs::read(desk.path("a.exe")).unwrap()), (has_dev_keys, (256, 256)));
    }
    desk.fails("build a.lua --exe --runtime runtime.exe -o a", 0, "once its name ends in .exe");
}

#[test]
fn a_game_as_the_runtime_gives_up_its_own_cart() {
    let desk = Desk::with(&[("a.lua", CART), ("b.lua", "function TIC() end")]);
    desk.write("runtime.exe", windows_runtime());
    for words in [
        "a.lua --runtime runtime.exe -o a.exe",
        "b.lua --runtime a.exe -o b.exe",
        "b.lua --runtime runtime.exe -o c.exe",
    ] {
        assert_eq!(desk.run(&format!("build --exe {words}")).code, Some(0));
    }
    assert_eq!(fs::read(desk.path("b.exe")).unwrap(), fs::read(desk.path("c.exe")).unwrap());
    assert!(host::load(desk.path("b.exe")).unwrap().code().starts_with(b"function TIC() end"));
}

/// Adds a table of certificates, as Authenticode does.
fn signed(mut program: Vec<u8>) -> Vec<u8> {
    program.resize(program.len().next_multiple_of(8), 0);
    let entry = [program.len() as u32, 64].map(u32::to_le_bytes);
    program[128 + 24 + 144..][..8].copy_from_slice(entry.as_flattened());
    [program, vec![0x30; 64]].concat()
}

#[test]
fn a_signed_game_finds_its_cart_and_a_signed_runtime_loses_its_signature() {
    let desk = Desk::with(&[]);
    desk.write("runtime.exe", signed(windows_runtime()));
    // Each length of padding.
    for spaces in 0..8 {
        desk.write("a.lua", format!("function TIC() trace 'alive' {} end", " ".repeat(spaces)));
        desk.fails("build a.lua --exe --dev --runtime runtime.exe -o a.exe", 0, "");
        let game = fs::read(desk.path("a.exe")).unwrap();
        assert_eq!(game[128 + 24 + 144..][..8], [0; 8]);
        desk.write("a.exe", signed(game.clone()));
        assert_eq!(desk.ok("a.exe --headless --frames 1"), "alive\n");
        assert_eq!(settings_in(&fs::read(desk.path("a.exe")).unwrap()), (true, (256, 256)));
        desk.fails("build a.lua --exe --dev --runtime a.exe -o b.exe", 0, "");
        assert_eq!(fs::read(desk.path("b.exe")).unwrap(), game);
    }
}

#[test]
fn a_runtime_with_no_window_makes_a_game_only_by_force() {
    let desk = Desk::with(&[("a.lua", CART)]);
    desk.write("runtime.exe", [&windows_runtime()[..], b"\0cartwheel runtime: H"].concat());
    desk.fails("build a.lua --exe --runtime runtime.exe -o a.exe", 2, "no `window` feature");
    desk.ok("build a.lua --exe --runtime runtime.exe -o a.exe --force");
}

#[test]
fn what_is_no_runtime_is_refused_with_the_cause() {
    let desk = Desk::with(&[("a.lua", CART), ("r.zip", "PK"), ("other.exe", "MZ")]);
    desk.write("runtime.exe", windows_runtime());
    for (runtime, cause) in [
        ("gone.exe", "there is no such file"),
        ("r.zip", "if it is an archive, unpack it"),
        ("other.exe", "some other program than cartwheel"),
    ] {
        desk.fails(&format!("build a.lua --exe --runtime {runtime} -o a.exe"), 2, cause);
    }
    desk.fails(
        "build a.lua --exe --runtime runtime.exe -o runtime.exe",
        2,
        "this command reads it",
    );
    desk.fails("build a.lua --runtime runtime.exe -o a.tic", 2, "--exe");
    assert!(!desk.path("a.exe").exists());
}
