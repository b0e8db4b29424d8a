//! Games that `build --exe` made, as their players get them: on Linux, and on Windows under Wine.

use std::fs;
use std::process::Command;

use super::desktop::{Desktop, eventually};

const CART: &str = "-- title: Tally
trace('loaded '..pmem(0))
local STEP = 1
function TIC()
  cls(2)
  if btnp(4) then pmem(0, pmem(0) + STEP) trace('scored '..pmem(0)) end
end";
const RED: [u8; 3] = [0xb1, 0x3e, 0x53];

fn build(desktop: &Desktop, flags: &str) {
    let built = desktop.cartwheel(&format!("build game.lua --exe {flags}")).output().unwrap();
    assert!(built.status.success() && built.stderr.is_empty(), "{built:?}");
}

/// The property's values, in words.
fn window_property(desktop: &Desktop, window: &str, name: &str) -> String {
    let arguments = format!("-id {window} -notype 32c =$0+ {name}");
    String::from_utf8(desktop.command("xprop", &arguments).output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_game_has_its_label_as_icon_and_developer_keys_only_if_asked() {
    let desktop = Desktop::with(&CART.replace("'loaded '", "'started '"));
    for (flags, starts) in [("-o game", 1), ("-o game --dev", 2)] {
        build(&desktop, flags);
        let mut player = desktop.open(desktop.command(desktop.path("game").to_str().unwrap(), ""));
        player.traces("started");
        assert!(window_property(&desktop, &player.window, "_NET_WM_ICON").contains("=256, 256,"));
        player.press("F5");
        eventually("a point", || {
            player.press("z");
            desktop.read("stdout").contains("scored").then_some(())
        });
        player.quit();
        assert_eq!(desktop.read("stdout").matches("started").count(), starts, "{flags}");
    }
}

/// A folder with a space and letters of three scripts.
const FOLDER: &str = "mon jeu é/игра 遊";

/// A Windows program in [`FOLDER`].
fn under_wine(desktop: &Desktop, program: &str, arguments: &[&str]) -> Command {
    let mut command = desktop.command(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/wine"), "");
    command.arg(program).args(arguments).current_dir(desktop.path(FOLDER));
    command.env("WINEPREFIX", std::env::var("WINEPREFIX").unwrap());
    command
}

/// One test, as a Wine prefix serves one display at a time.
#[test]
#[ignore = "needs Wine and a Windows build; run .ci/platforms windows"]
fn wine_plays_reloads_and_saves_and_runs_a_game_built_here() {
    let runtime = std::env::var("CARTWHEEL_FOR_WINDOWS").unwrap();
    // The prefix outlives the test, and with it the saves.
    let name = tempfile::tempdir().unwrap().path().display().to_string();
    let cart = format!("-- saveid: {name}\n{CART}");
    let desktop = Desktop::with(&cart);
    let _manager = desktop.manage_windows();
    let file = format!("{FOLDER}/le jeu.lua");
    desktop.write(&file, &cart);
    let is_red = |shot: &image::RgbImage| shot.get_pixel(100, 100).0 == RED;

    let mut player = desktop.open(under_wine(&desktop, &runtime, &["le jeu.lua", "--scale", "2"]));
    player.traces("loaded 0");
    player.shows("the cart", is_red);
    player.press("z");
    player.traces("scored 1");
    desktop.write(&file, &cart.replace("STEP = 1", "STEP = 10"));
    player.says("reloaded");
    player.press("z");
    player.traces("scored 11");
    desktop.write(&file, &cart.replace("cls(2)", "cls("));
    player.says("le jeu.lua:");
    player.quit();

    fs::remove_file(desktop.path(&file)).unwrap();
    fs::copy(runtime, desktop.path("runtime.exe")).unwrap();
    build(&desktop, "--runtime runtime.exe -o game.exe");
    fs::rename(desktop.path("game.exe"), desktop.path(FOLDER).join("game.exe")).unwrap();
    let mut player = desktop.open(under_wine(&desktop, "game.exe", &[]));
    player.traces("loaded 11");
    player.shows("the game", is_red);
    assert_eq!(desktop.xdotool(&format!("getwindowname {}", player.window)), "Tally");
    player.quit();
}
