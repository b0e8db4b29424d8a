//! What is typed at the prompt or changed in the debugger, when the play is replayed.

use cartwheel_runtime::debug::{Breakpoints, Step};
use cartwheel_runtime::inspect::Scope;

use super::*;

const LEVELS: &str = "level, score = 1, 0
function warp(to) level = to trace('warped') end
function TIC()
  local gain = level
  score = score + gain
  cls(level)
end";

/// Ten frames in level 1, and ten in level 3.
fn warped() -> Session {
    let mut game = start_with(LEVELS, Duration::from_micros(20), |_| {});
    game.beats(10, 0);
    typed(&mut game, "warp(3)");
    game.beats(10, 0);
    game.take_events();
    game
}

#[test]
fn each_replay_repeats_a_statement_at_its_frame_in_silence() {
    let mut game = warped();
    for (gain, score) in [("gain", "40"), ("2 * gain", "80")] {
        game.save(&LEVELS.replace("+ gain", &format!("+ {gain}")), Reload::Replay);
        assert_eq!(typed(&mut game, "score"), score);
        assert!(traced(&mut game).is_empty());
        assert_eq!(said(&mut game), "replayed 20 frames, all as they were played");
    }
}

#[test]
fn a_statement_that_fails_is_named_and_is_tried_again_in_the_next_replay() {
    let mut game = warped();
    game.save(&LEVELS.replace("warp(to)", "wrap(to)"), Reload::Replay);
    let notes = said(&mut game);
    assert!(notes.contains("without `warp(3)`, from frame 10: attempt to call"), "{notes}");
    assert_eq!((typed(&mut game, "score"), game.period()), ("20".into(), Some(FRAME)));
    game.save(LEVELS, Reload::Replay);
    assert_eq!(typed(&mut game, "score"), "40");
}

#[test]
fn playing_on_from_before_a_statement_forgets_it_and_so_does_a_restart() {
    for (back, level) in [(10, "3"), (11, "1")] {
        let mut game = warped();
        game.tap(Back, back);
        game.beats(5, 0);
        game.save(LEVELS, Reload::Replay);
        assert_eq!(typed(&mut game, "level"), level);
    }
    let mut game = warped();
    game.save(LEVELS, Reload::Restart);
    game.beats(19, 0);
    game.save(LEVELS, Reload::Replay);
    assert_eq!(typed(&mut game, "score"), "20");
}

#[test]
fn a_save_in_a_pause_keeps_what_was_typed_in_it_even_past_an_error() {
    let mut game = warped();
    game.press(Command::Pause);
    typed(&mut game, "score = score + 100");
    game.save(&LEVELS.replace("cls(level)", "cls(5)"), Reload::Keep);
    assert_eq!(typed(&mut game, "score"), "140");
    game.save(&LEVELS.replace("cls(level)", "missing()"), Reload::Keep);
    assert!(game.view().crash.is_some());
    game.save(LEVELS, Reload::Keep);
    assert_eq!(typed(&mut game, "score"), "140");
}

#[test]
fn a_replay_prints_only_the_traces_that_are_new() {
    let code = |more: &str| format!("trace('top') n=0 function TIC() n=n+1 trace(n) {more} end");
    let mut game = start(&code(""));
    game.beats(3, 0);
    assert_eq!(traced(&mut game), ["top", "1", "2", "3"]);
    game.save(&code("if n==2 then trace('new') end"), Reload::Replay);
    assert_eq!(traced(&mut game), ["new"]);
    game.save(&code(""), Reload::Restart);
    assert_eq!(traced(&mut game), ["top", "1"]);
}

#[test]
fn a_kept_tape_is_checked_without_the_statements() {
    let mut game = warped();
    for _ in 0..2 {
        game.take_events();
        game.press(Command::Snap);
        game.catch_up();
        assert_eq!(
            said(&mut game),
            "without the changes made by hand, the tape does not reach this picture, and first differs in frame 11"
        );
        game.save(LEVELS, Reload::Replay);
    }
}

#[test]
fn a_change_in_the_debugger_is_repeated_from_a_frames_start_and_else_named() {
    let mut game = warped();
    game.debugger().set_breakpoints(Breakpoints::default());
    game.debugger().pause();
    game.beats(1, 0);
    game.debugger().execute("level = 5", Scope::Call(0), None).unwrap();
    game.debugger().go(Step::Over).unwrap();
    game.beats(1, 0);
    game.debugger().execute("gain = 1000", Scope::Call(0), None).unwrap();
    game.debugger().go(Step::Continue).unwrap();
    game.beats(2, 0);
    assert_eq!(typed(&mut game, "score"), "1045");

    game.take_events();
    game.save(LEVELS, Reload::Replay);
    assert_eq!(typed(&mut game, "score"), "50");
    let notes = said(&mut game);
    assert!(
        notes.contains("leaves out what the debugger changed in frame 21: `gain = 1000`"),
        "{notes}"
    );
}
