//! Saving the config file while a window is open.

use super::desktop::{Desktop, eventually};

const FILE: &str = ".config/cartwheel/config.toml";
const BUTTONS: &str = "trace('started')
function TIC() if btn() ~= last then last = btn() trace('buttons '..last..'.') end end";

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn bindings_apply_at_once_and_a_broken_file_leaves_them_alone() {
    let desktop = Desktop::with(BUTTONS);
    let mut player = desktop.play("--reload off");
    player.traces("buttons 0");
    desktop.write(FILE, "[keys]\na = 'space'\nb = 'z'\n[shortcuts]\nrestart = 'r'\n");
    player.says("reloaded the config file: bindings");
    for (key, buttons) in [("z", "buttons 32."), ("space", "buttons 16.")] {
        player.press(key);
        assert_eq!(player.traces("buttons"), buttons);
        player.traces("buttons 0");
    }
    desktop.write(FILE, "[keys]\na = 'spcae'\n");
    assert!(player.says("the settings stay as they were").contains("did you mean `space`?"));
    desktop.write(FILE, "volume =\n");
    assert!(player.says("the settings stay as they were").contains("line 1"));
    player.press("r");
    player.traces("started");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_flag_wins_until_its_own_setting_is_changed() {
    let desktop = Desktop::with(BUTTONS);
    desktop.write(FILE, "scale = 1\n");
    let mut player = desktop.play("--volume 10");
    desktop.write(FILE, "scale = 1\nvolume = 50\n");
    assert!(player.says("reloaded the config file").ends_with(": volume"));
    assert_eq!(player.shows("the window", |_| true).width(), 512);
    desktop.write(FILE, "scale = 3\nvolume = 50\n");
    player.shows("a larger window", |shot| shot.width() == 768);
    player.quit();
    assert_eq!(desktop.read(FILE), "scale = 3\nvolume = 50\n");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_scale_that_is_set_in_full_screen_waits_for_the_window() {
    let desktop = Desktop::with(BUTTONS);
    let _manager = desktop.manage_windows();
    let mut player = desktop.play("");
    desktop.write(FILE, "fullscreen = true\n");
    player.shows("the full screen", |shot| shot.width() == 1280);
    desktop.write(FILE, "fullscreen = true\nscale = 3\n");
    player.says("config file: scale");
    desktop.write(FILE, "scale = 3\n");
    player.shows("the window at its new scale", |shot| shot.width() == 768);
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_built_game_gets_no_developers_shortcut_from_it() {
    let desktop = Desktop::with(BUTTONS);
    assert!(desktop.cartwheel("build game.lua --exe -o game").output().unwrap().status.success());
    let mut player = desktop.open(desktop.command(desktop.path("game").to_str().unwrap(), ""));
    desktop.write(FILE, "[keys]\na = 'space'\n[shortcuts]\nrestart = 'r'\n");
    player.says("reloaded the config file");
    player.press("r space");
    eventually("the button", || desktop.read("stdout").contains("buttons 16").then_some(()));
    player.quit();
    assert_eq!(desktop.read("stdout").matches("started").count(), 1);
}
