//! `--prompt` beside a window, and on a terminal.

use std::io::Write;
use std::process::Stdio;

use super::desktop::{Desktop, eventually};

const CART: &str = "local ship = { fuel = 0 }
function TIC() ship.fuel = ship.fuel + 1 cls(1) if ship.fuel % 30 == 0 then trace('tick') end end";

#[test]
#[ignore = "needs Xvfb: run .ci/window"]
fn a_watch_shows_a_break_pauses_and_only_a_change_ends_the_recording() {
    let desktop = Desktop::with(CART);
    let mut command = desktop.cartwheel("game.lua --prompt --record play.tape --scale 2");
    command.stdin(Stdio::piped());
    let mut player = desktop.open(command);
    let mut keys = player.process.0.stdin.take().unwrap();
    let mut say = |line: &str| writeln!(keys, "{line}").unwrap();
    say(":break ship.fuel % 50 == 0");
    player.says("0: ship.fuel % 50 == 0");
    let bare = player.shows("the game", |shot| shot[(490, 14)] == shot[(256, 100)]);
    say(":watch ship.fuel");
    player.shows("the watch", |shot| shot[(490, 14)] != bare[(490, 14)]);

    say("math.floor(ship.fuel % 50)\nship.fuel = ship.fuel\n'looked'");
    player.traces("looked");
    assert!(!desktop.read("stderr").contains("prompt"));
    say("ship.fuel = 998");
    player.says("a change at the prompt");
    say(":play");
    player.says("ship.fuel % 50 == 0");
    say("ship");
    player.traces("{fuel = 1000}");
    say(":quit");
    assert_eq!(player.exit_code(), Some(0));
}

/// `script` lends it a terminal.
#[test]
#[ignore = "needs Xvfb: run .ci/window"]
fn on_a_terminal_it_completes_recalls_survives_ctrl_c_and_leaves_the_terminal_as_it_was() {
    let desktop = Desktop::with(CART);
    let program = env!("CARGO_BIN_EXE_cartwheel");
    desktop.write(
        "run.sh",
        &format!(
            "trap : INT; stty -g >before; '{program}' game.lua --prompt --timeout 0; stty -g >after"
        ),
    );
    let mut command = desktop.command("script", "-q /dev/null -c");
    command.arg("exec sh run.sh").env("TERM", "xterm").stdin(Stdio::piped());
    let mut player = desktop.start(command);
    let mut keys = player.process.0.stdin.take().unwrap();
    let mut types = |text: &str, answer: &str| {
        // Keys that come while the terminal is not in the editor's hands would mean something else.
        eventually("the prompt", || {
            desktop.read("stdout").rsplit('\n').next()?.contains("> ").then_some(())
        });
        write!(keys, "{text}").unwrap();
        eventually(answer, || desktop.read("stdout").contains(answer).then_some(()));
    };
    types("shi\t.f\t * 0 + 41", "ship.fuel * 0 + 41");
    types("\r", "\n41\r");
    types("\x1b[A + 1\r", "\n42\r");
    types("while true do end\r", "do end");
    eventually("the loop to be stopped", || {
        let is_busy = !desktop.read("stdout").rsplit('\n').next()?.contains("> ");
        let has_ended = desktop.read("stdout").contains("error: interrupted");
        (is_busy && !has_ended).then(|| keys.write_all(b"\x03"));
        has_ended.then_some(())
    });
    eventually("the prompt", || {
        desktop.read("stdout").rsplit('\n').next()?.contains("> ").then_some(())
    });
    keys.write_all(b"exit()\r").unwrap();
    assert_eq!(player.exit_code(), Some(0));
    assert_eq!(desktop.read("before"), desktop.read("after"));
}

#[test]
#[ignore = "needs Xvfb: run .ci/window"]
fn a_goal_that_is_added_while_recording_becomes_part_of_the_test() {
    let desktop = Desktop::with(CART);
    let mut command = desktop.cartwheel("game.lua --prompt --record play.tape --scale 2");
    command.stdin(Stdio::piped());
    let mut player = desktop.open(command);
    let mut keys = player.process.0.stdin.take().unwrap();
    player.traces("tick");
    writeln!(keys, ":reach never ship.fuel < 0\n:reach full ship.fuel >= 20").unwrap();
    player.traces("the tape must now reach `full`");
    writeln!(keys, ":quit").unwrap();
    assert_eq!(player.exit_code(), Some(0));

    let tape = desktop.read("play.tape");
    assert!(tape.contains("ship.fuel >= 20") && !tape.contains("never"), "{tape}");
    assert!(desktop.cartwheel("test play.tape --bless").output().unwrap().status.success());
    assert!(desktop.path("play.golden/full.png").exists());
}

#[test]
#[ignore = "needs Xvfb: run .ci/window"]
fn a_click_in_a_pause_shows_who_drew_the_pixel() {
    let desktop = Desktop::with("function TIC() cls(1)\nrect(100, 20, 9, 9, 6) end");
    desktop.write("wait.tape", "frames 20");
    let mut player = desktop.play("--input wait.tape --stop-at 9");
    let bare = player.shows("the game", |shot| shot[(224, 56)] != shot[(300, 150)]);
    // The window has two pixels for each of the picture's, whose border is 8 wide and 4 high.
    player.point_at(2 * (104 + 8), 2 * (24 + 4));
    let label = |shot: &image::RgbImage| (226..280).any(|x| shot[(x, 44)] != bare[(x, 44)]);
    player.shows("the coordinates", label);
    desktop.xdotool("click 1");
    player.says("pixel 104,24 in frame 9 is colour 6");
    player.says("rect(100, 20, 9, 9, 6) at game.lua:2");
    player.shows("the calls", |shot| shot[(490, 260)] != bare[(490, 260)]);
}
