//! The viewer, and `cartwheel play`, which shares its way to the sound device.

use image::RgbImage;

use super::desktop::{Desktop, eventually};
use super::sound::{heard, start_recording, start_server};

const WHITE: [u8; 3] = [0xF4; 3];
const RED: [u8; 3] = [0xB1, 0x3E, 0x53];
const GREEN: [u8; 3] = [0x38, 0xB7, 0x64];

/// A cart whose effect 0 goes on and on, at this note.
fn tone(note: u8) -> String {
    format!("function TIC() cls(12) end\n-- <SFX>\n-- 000:{:0120}40{note}000000000\n-- </SFX>", 0)
}

fn has_game(shot: &RgbImage) -> bool {
    shot.get_pixel(400, 30).0 == WHITE
}

/// Whether the page of the tiles shows this colour for tile 17.
fn has_tile(colour: [u8; 3]) -> impl Fn(&RgbImage) -> bool {
    move |shot| shot.get_pixel(28, 40).0 == colour
}

/// Waits for a tenth of a second that is loud, or silent.
fn hears(desktop: &Desktop, is_loud: bool) {
    let is_wanted = |tail: &[i16]| tail.iter().any(|sample| sample.abs() > 500) == is_loud;
    eventually("the sound to start or stop", || {
        heard(desktop).rchunks_exact(8820).next().is_some_and(is_wanted).then_some(())
    });
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn using_the_viewer_changes_no_frame_and_leaves_nothing_on_the_tape() {
    let desktop = Desktop::with(
        "n=0 function TIC() cls(12) memset(0x4000+17*32,0x22,32)
  local _,_,left,_,_,_,wheel=mouse()
  if key() or btn()>0 or left or wheel~=0 then trace('input') end
  n=n+1 trace(n)
end",
    );
    desktop.write(".config/cartwheel/config.toml", "[shortcuts]\nviewer = 'grave'");
    let mut player = desktop.play("--record play.tape");
    player.shows("the game", has_game);
    player.press("grave");
    player.shows("the tiles", has_tile(RED));
    let frames = desktop.read("stdout").lines().count();
    player.point_at(200, 100);
    player.press("Right 3 equals Down v 5 Return z");
    desktop.xdotool("click 1 click 4 mousemove 1279 799");
    player.press("v 1");
    player.shows("the tiles again", has_tile(RED));
    assert_eq!(desktop.read("stdout").lines().count(), frames);
    player.press("Escape");
    player.traces(&(frames + 30).to_string());
    player.quit();

    assert!(!desktop.read("stdout").contains("input"));
    let frames = desktop.read("stdout").lines().count();
    desktop.headless("--input play.tape --digest taped");
    desktop.headless(&format!("--frames {frames} --digest idle"));
    assert_eq!(desktop.read("taped").lines().count(), frames);
    assert_eq!(desktop.read("taped"), desktop.read("idle"));
    let tape = desktop.read("play.tape");
    assert!(!tape.contains("key.") && tape.matches("mouse").count() == 1, "{tape}");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_viewer_follows_saves_in_every_mode() {
    let cart = |colours| format!("function TIC() cls(12) memset(0x4000+17*32,{colours},32) end");
    for mode in ["keep", "replay", "restart"] {
        let desktop = Desktop::with(&cart("0x22"));
        let player = desktop.play(&format!("--reload {mode}"));
        player.shows("the game", has_game);
        player.press("shift+F3");
        player.shows("the tiles", has_tile(RED));
        desktop.write("game.lua", &cart("0x66"));
        player.shows("the edit", has_tile(GREEN));
        player.press("shift+F3");
        player.shows("the game again", has_game);
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_viewer_follows_steps_through_time() {
    let desktop = Desktop::with(
        "n=0 function TIC() n=n+1 cls(12) memset(0x4000+17*32,n<10 and 0x22 or 0x66,32) end",
    );
    let mut player = desktop.play("--stop-at 10");
    player.says("paused at frame 10");
    player.press("F1 Up Up Return");
    player.shows("frame 10", has_tile(GREEN));
    player.press("F7");
    player.shows("frame 9", has_tile(RED));
    desktop.xdotool("keydown F8");
    player.shows("frame 10 again", has_tile(GREEN));
}

#[test]
#[ignore = "needs Xvfb and PulseAudio; run .ci/window"]
fn a_click_in_the_viewer_plays_a_sound() {
    let desktop = Desktop::with(&tone(9));
    let (_server, _recorder) = (start_server(&desktop), start_recording(&desktop));
    let player = desktop.play("");
    player.shows("the game", has_game);
    player.press("shift+F3 5");
    player.shows("the viewer", |shot| !has_game(shot));
    hears(&desktop, false);
    player.point_at(40, 38);
    desktop.xdotool("click 1");
    hears(&desktop, true);
}

#[test]
#[ignore = "needs PulseAudio; run .ci/window"]
fn play_sounds_again_on_each_save_and_outlasts_a_bad_one() {
    let desktop = Desktop::without_display();
    desktop.write("game.lua", &tone(9));
    let (_server, _recorder) = (start_server(&desktop), start_recording(&desktop));
    let mut player = desktop.start(desktop.cartwheel("play game.lua --effect 0"));
    hears(&desktop, true);
    hears(&desktop, false);
    desktop.write("game.lua", &format!("-- map: gone.csv\n{}", tone(9)));
    player.says("gone.csv");
    desktop.write("game.lua", &tone(5));
    hears(&desktop, true);
    player.process.signal("INT");
    assert_eq!(player.exit_code(), Some(130));
}
