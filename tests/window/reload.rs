//! Saves, errors and stuck frames under a real window.

use super::desktop::Desktop;

/// Counts ten frames, and from then on runs `rest`, which is line 5.
fn counter(rest: &str) -> String {
    format!(
        "n=0\nfunction TIC()\n  cls(12)\n  if n<10 then n=n+1 trace('n='..n) return end\n  {rest}\nend\n"
    )
}

fn is_white(shot: &image::RgbImage) -> bool {
    (8..280).all(|y| (16..496).all(|x| shot.get_pixel(x, y).0 == [0xF4; 3]))
}

fn has_error_panel(shot: &image::RgbImage) -> bool {
    shot.rows().any(|mut row| row.all(|pixel| pixel.0 == [0xFF, 0x6B, 0x78]))
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn an_error_is_shown_and_the_fix_resumes_from_before_the_failed_frame() {
    let desktop = Desktop::with(&counter("n=n+100 missing()"));
    let mut player = desktop.play("");
    player.says("game.lua:5:");
    player.shows("the error", has_error_panel);
    desktop.write("game.lua", &counter("trace('resumed at '..n)"));
    assert_eq!(player.traces("resumed"), "resumed at 10");
    player.shows("the bare game", is_white);
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_cart_that_is_broken_at_the_start_waits_for_its_missing_module() {
    let desktop = Desktop::with("require 'lib.later'\nfunction TIC() end");
    // The cart lies in the home folder, and so reaches no other without the flag.
    let mut player = desktop.play("--lib .");
    player.says("lib.later");
    player.shows("the error", has_error_panel);
    desktop.write("lib/later.lua", "trace('here')");
    player.traces("here");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn escape_a_save_and_closing_each_interrupt_a_stuck_frame() {
    let stuck = counter("key(66) while true do n=n+1 end");
    let desktop = Desktop::with(&stuck);
    let mut player = desktop.play("--timeout 0");
    player.traces("n=10");
    player
        .shows("that it is busy", |shot| shot.get_pixel(20, 20).0 == [0xF4; 3] && !is_white(shot));
    player.press("Escape");
    player.says("interrupted frame 11 at game.lua:5");
    player.press("Return");
    desktop.write("game.lua", &counter("trace('resumed at '..n)"));
    assert_eq!(player.traces("resumed"), "resumed at 10");
    desktop.write("game.lua", &stuck);
    player.says("reloaded");
    player.says("reloaded");
    player.process.signal("TERM");
    assert_eq!(player.exit_code(), Some(130));
    assert!(!desktop.read("stderr").contains("error"));
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_runaway_frame_is_reported_at_the_timeout_and_the_window_stays() {
    let desktop = Desktop::with(&counter("while true do end"));
    let mut player = desktop.play("--timeout 2");
    player.says("game.lua:5:");
    player.shows("the error", has_error_panel);
    player.quit();
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_newer_save_interrupts_a_top_level_that_never_ends() {
    for mode in ["keep", "replay", "restart"] {
        let desktop = Desktop::with(&counter(""));
        let mut player = desktop.play(&format!("--timeout 0 --reload {mode}"));
        player.shows("the game", is_white);
        desktop.write("game.lua", "while true do end");
        player.shows("that it is busy", |shot| !is_white(shot));
        desktop.write("game.lua", &counter("trace('mended')"));
        player.traces("mended");
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_cart_that_does_not_load_at_the_start_shows_why_and_waits_for_a_save() {
    let desktop = Desktop::with("function TIC() end\n-- <TILES>\n-- 001:xyz\n-- </TILES>\n");
    let mut player = desktop.play("");
    player.says("game.lua:3: row 001");
    player.shows("the error", has_error_panel);
    desktop.write("game.lua", "-- map: level.csv\nfunction TIC() cls(12) trace(mget(0,0)) end");
    player.says("level.csv");
    desktop.write("level.csv", "42");
    player.traces("42");
    player.shows("the bare game", is_white);
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn an_error_after_an_edit_offers_the_replay_that_mends_it() {
    // The bat's frame cannot be played again under the edit, which needs what an earlier frame would now have set.
    let cart = |first: &str, field: &str, sum: &str| {
        format!(
            "function Bat() return {{{field}}} end
             function TIC()
               cls(12) n = (n or 0) + 1
               if n == 1 then {first} return end
               bat = bat or Bat() trace('sum '..{sum})
             end"
        )
    };
    let desktop = Desktop::with(&cart("", "", "0"));
    let mut player = desktop.play("");
    player.traces("sum 0");
    desktop.write("game.lua", &cart("nest = n + 5", "home = nest + 1", "bat.home + 1"));
    assert!(player.says("warning: game.lua:1").contains("Shift+F5"));
    assert!(player.says("the edit may need a new game").contains("Shift+F5"));
    player.press("shift+F5");
    player.says("replayed");
    player.traces("sum 8");
    player.shows("the bare game", is_white);
}
