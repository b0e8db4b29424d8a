//! Recording play, and playing tapes.

use super::desktop::{Desktop, eventually};

/// Draws all that a run can depend on, and traces a checksum of every frame.
const PAINTER: &str = "-- menu: CLEAR
x,n=100,0
function MENU() cls(3) end
function TIC()
  n=n+1
  if btn(3) then x=x+1 end
  if key(17) then error('planted') end
  pmem(0,pmem(0)+1)
  local mx,my,down=mouse()
  circ(x,math.random(0,135),3,n)
  if down then rect(mx,my,9,9,12) end
  print(tstamp()..' '..time()..' '..pmem(0)..' '..peek(0x3FFB)..' '..peek(0xFF88),0,n%130,n)
  poke(0x3FFB,129)
  local sum=0
  for at=0,16319 do sum=sum*31+peek(at) end
  trace('frame '..n..' x='..x..' down='..tostring(down)..' '..sum)
end";

fn replayed(desktop: &Desktop) -> (Option<i32>, String) {
    let output = desktop.headless("--input play.tape --screenshot last.png");
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn recorded_play_gives_the_same_frames_headless_and_is_a_test() {
    let desktop = Desktop::with(PAINTER);
    assert_eq!(desktop.start(desktop.cartwheel("game.lua --frames 3")).exit_code(), Some(0));
    let mut player = desktop.play("--record play.tape");
    desktop.xdotool("keydown Right");
    player.traces("x=110");
    desktop.xdotool("keyup Right");
    player.point_at(300, 200);
    desktop.xdotool("click 1");
    player.traces("down=true");
    player.press("F2 Escape Down Return");
    let marked = player.says("marked frame ").replace("marked frame ", "");
    player.press("Escape Down Down Return");
    player.traces("frame 1 ");
    player.press("F6 F12");
    player.says("saved game-1.png");
    player.quit();

    assert_eq!(replayed(&desktop), (Some(0), desktop.read("stdout")));
    assert!(desktop.image("last.png") == desktop.image("game-1.png"));
    assert!(desktop.cartwheel("test play.tape --bless").output().unwrap().status.success());
    assert!(desktop.path(&format!("play.golden/frame-{marked}.png")).exists());
    assert!(desktop.cartwheel("test play.tape").output().unwrap().status.success());
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_recording_survives_ctrl_c_and_termination_whole() {
    for signal in ["INT", "TERM"] {
        let desktop = Desktop::with(PAINTER);
        let mut player = desktop.play("--record play.tape");
        player.traces("frame 5 ");
        player.process.signal(signal);
        assert_eq!(player.exit_code(), Some(130));
        assert_eq!(replayed(&desktop), (Some(0), desktop.read("stdout")));
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_recording_survives_a_kill() {
    let desktop = Desktop::with(PAINTER);
    let mut player = desktop.play("--record play.tape");
    player.press("Right");
    eventually("the key on tape", || desktop.read("play.tape").contains("right").then_some(()));
    player.process.signal("KILL");
    player.exit_code();
    let (code, traced) = replayed(&desktop);
    assert!(
        code == Some(0) && traced.contains("x=101") && desktop.read("stdout").starts_with(&traced)
    );
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_recording_repeats_the_error_that_stopped_it() {
    let desktop = Desktop::with(PAINTER);
    let mut player = desktop.play("--record play.tape");
    player.traces("frame 2 ");
    player.press("q");
    player.says("game.lua:7: planted");
    eventually("the key on tape", || desktop.read("play.tape").contains("key.q").then_some(()));
    assert_eq!(replayed(&desktop), (Some(1), desktop.read("stdout")));
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn stop_at_pauses_on_the_headless_frame_and_the_time_keys_move_from_there() {
    let desktop = Desktop::with(PAINTER);
    desktop.write("play.tape", "seed 7\n10 right\n50\n");
    let mut player = desktop.play("--input play.tape --stop-at 40");
    player.says("paused at frame 40");
    for (shot, (keys, frame)) in (1..).zip([("", 40), ("F7 F7 F7", 37), ("F8", 38)]) {
        player.press(&format!("--delay 0 {keys} F12"));
        player.says(&format!("saved game-{shot}.png"));
        desktop.headless(&format!("--input play.tape --frames {frame} --screenshot last.png"));
        assert!(desktop.image(&format!("game-{shot}.png")) == desktop.image("last.png"), "{frame}");
    }
    player.press("F6");
    player.traces("frame 60 x=140");
    player.press("Right");
    player.traces("x=141");
}

#[test]
fn a_recording_that_cannot_work_is_refused_before_any_play() {
    let desktop = Desktop::without_display();
    desktop.write("game.lua", PAINTER);
    desktop.write("late.lua", "return 1");
    desktop.write("settings", "scale = 2");
    for (flags, cause) in [
        ("--record play.tape --clock wall", "cannot be recorded"),
        ("--record game.lua", "this command reads it"),
        ("--record late.lua", "would replace Lua code"),
        ("--config settings --record settings", "this command reads it"),
        ("--record game.lua/play.tape", "cannot write game.lua/play.tape"),
    ] {
        let mut player = desktop.start(desktop.cartwheel(&format!("game.lua {flags}")));
        assert_eq!(player.exit_code(), Some(2));
        player.says(cause);
    }
    assert_eq!(desktop.read("game.lua"), PAINTER);
}

const WRITTEN: &str = "# by hand\ncart game.lua\npin trace\n3 right # walk\nsnap 8 there\n20\n";

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_recording_that_fails_or_adds_nothing_leaves_the_old_tape_alone() {
    let fails_later = "function TIC() if time() > 50 then error('planted') end end";
    for (code, flags, sign) in [
        ("function TIC(", "--input play.tape", "game.lua:1:"),
        ("function TIC(", "", "game.lua:1:"),
        (fails_later, "--input play.tape", "planted"),
        (fails_later, "", "planted"),
        (PAINTER, "--input play.tape --stop-at 5", "paused at frame 5"),
    ] {
        let desktop = Desktop::with(code);
        desktop.write("play.tape", WRITTEN);
        let mut player = desktop.play(&format!("--record play.tape {flags}"));
        player.says(sign);
        player.quit();
        player.says("play.tape is as it was");
        assert_eq!(desktop.read("play.tape"), WRITTEN, "{code} {flags}");
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_tape_is_extended_in_place_and_keeps_what_was_written_on_it() {
    let desktop = Desktop::with(PAINTER);
    desktop.write("play.tape", WRITTEN);
    let mut player = desktop.play("--input play.tape --record play.tape");
    player.traces("frame 22 x=117");
    player.press("Right");
    player.traces("x=118");
    player.quit();
    assert!(desktop.read("play.tape").starts_with(WRITTEN));
    assert_eq!(replayed(&desktop), (Some(0), desktop.read("stdout")));
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_play_that_was_not_being_recorded_is_kept_and_checked_against_later_edits() {
    let desktop = Desktop::with(PAINTER);
    let mut player = desktop.play("");
    player.press("Right");
    player.traces("x=101");
    // A save in a pause draws the last frame again, so the step must lie before that one.
    player.traces("frame ");
    player.press("F6 F2");
    player.says("saved game-1.tape");
    player.press("F12");
    player.says("saved game-1.png");
    assert!(desktop.headless("--input game-1.tape --screenshot last.png").status.success());
    assert!(desktop.image("last.png") == desktop.image("game-1.png"));

    for (old, new, verdict) in
        [("planted", "sown", "still reaches"), ("x=x+1", "x=x+9", "does not reach")]
    {
        desktop.write("game.lua", &PAINTER.replace(old, new));
        player.says("reloaded");
        player.press("F2");
        assert!(player.says("with the edits").contains(verdict));
    }
}
