//! The mark: saves, replays and restarts that go back only as far as it.

use cartwheel_runtime::debug::{Breakpoints, Cause, Step};

use super::*;

const RIGHT: u32 = 1 << 3;

/// A walker that takes steps of `step`, and runs `more` in each frame.
fn walker(step: u32, more: &str) -> String {
    format!(
        "STEP = {step}
         x, n = 0, 0
         function TIC()
           n = n + 1
           if btn(3) then x = x + STEP end
           cls(0) pix(x, 0, 12) {more}
         end"
    )
}

/// Ten steps, the mark at frame 20, ten more steps, and the present at frame 40.
fn walk(game: &mut Session) {
    game.beats(10, RIGHT);
    game.beats(10, 0);
    game.press(Command::Mark);
    game.beats(10, RIGHT);
    game.beats(10, 0);
}

fn marked() -> Session {
    let mut game = start(&walker(1, ""));
    walk(&mut game);
    assert_eq!(said(&mut game), "the mark is at frame 20");
    game
}

#[test]
fn each_save_replays_only_the_stretch_since_the_mark_until_that_is_cleared() {
    for mode in [Reload::Keep, Reload::Replay] {
        let mut game = marked();
        game.save(&walker(5, ""), mode);
        assert_eq!(typed(&mut game, "n, x"), "40, 60");
        assert_eq!(
            said(&mut game),
            "reloaded at the mark: 1 value\nreplayed 20 frames from the mark; frame 21 is the first that differs from what was played"
        );
        game.save(&walker(2, ""), mode);
        assert_eq!(typed(&mut game, "n, x"), "40, 30");
        game.press(Command::Mark);
        game.save(&walker(3, ""), mode);
        assert_eq!(typed(&mut game, "x"), if mode == Reload::Keep { "30" } else { "60" });
    }
}

#[test]
fn statements_on_either_side_of_the_mark_count_once() {
    let mut game = start(&walker(1, ""));
    game.beats(5, 0);
    typed(&mut game, "x = x + 1000");
    game.press(Command::Mark);
    typed(&mut game, "x = x + 100");
    game.beats(5, 0);
    typed(&mut game, "x = x + STEP");
    for step in [2, 3] {
        game.save(&walker(step, ""), Reload::Keep);
        assert_eq!(typed(&mut game, "x"), (1100 + step).to_string());
    }
}

#[test]
fn a_restart_goes_to_the_mark_and_the_old_input_can_be_stepped_through() {
    let mut game = marked();
    game.press(Command::Pause);
    game.save(&walker(5, ""), Reload::Restart);
    assert_eq!((game.view().frame, game.view().history.1), (20, 40));
    game.tap(Forward, 20);
    assert_eq!(typed(&mut game, "n, x"), "40, 60");
    game.tap(Back, 30);
    game.save(&walker(5, ""), Reload::Restart);
    assert_eq!(typed(&mut game, "n, x"), "20, 10");
}

#[test]
fn a_save_that_does_not_start_leaves_the_game_and_its_past_alone() {
    let mut game = marked();
    let before = game.at();
    for broken in ["function TIC(", "error('no')"] {
        game.save(broken, Reload::Keep);
        assert!(game.view().refusal.is_some());
        assert_eq!(game.at(), before);
    }
    game.save(&walker(5, ""), Reload::Keep);
    assert_eq!(typed(&mut game, "n, x"), "40, 60");
}

#[test]
fn an_error_in_the_stretch_loses_neither_input_nor_statements() {
    let failing = || {
        let mut game = marked();
        typed(&mut game, "x = x + 100");
        game.save(&walker(5, "assert(n ~= 25 or mended)"), Reload::Keep);
        assert_eq!((game.view().frame, game.period()), (24, None));
        assert!(game.view().crash.is_some());
        game
    };
    let mut game = failing();
    game.press(Command::Pause);
    game.catch_up();
    assert!(game.view().crash.is_some());
    game.save(&walker(2, ""), Reload::Keep);
    assert_eq!(typed(&mut game, "n, x"), "40, 130");

    let mut game = failing();
    typed(&mut game, "mended = true");
    game.press(Command::Pause);
    game.catch_up();
    assert_eq!(typed(&mut game, "n, x"), "40, 160");

    let mut game = failing();
    game.tap(Back, 2);
    game.save(&walker(2, ""), Reload::Keep);
    game.tap(Forward, 18);
    assert_eq!(typed(&mut game, "n, x"), "40, 30");
}

#[test]
fn the_input_of_a_frame_that_failed_in_play_is_part_of_the_stretch() {
    let mut game = start(&walker(1, "assert(x == 0)"));
    game.beats(5, 0);
    game.press(Command::Mark);
    game.beats(5, 0);
    game.beats(1, RIGHT);
    game.save(&walker(1, ""), Reload::Keep);
    assert_eq!(typed(&mut game, "n, x"), "11, 1");
}

#[test]
fn a_long_replay_shows_progress_and_gives_way_to_a_newer_save() {
    let mut game = start_with(&walker(1, ""), Duration::from_millis(1), |_| {});
    walk(&mut game);
    game.reload(cart(&walker(9, "")), Reload::Keep, &mut idle);
    assert!(matches!(game.view().motion, Motion::CatchingUp(1..20, 20)));
    game.save(&walker(5, ""), Reload::Keep);
    assert_eq!(typed(&mut game, "n, x"), "40, 60");
}

#[test]
fn a_pause_stays_and_a_save_on_the_marked_frame_shows_it_anew() {
    let mut game = marked();
    game.press(Command::Pause);
    game.tap(Back, 15);
    game.save(&walker(5, ""), Reload::Keep);
    assert_eq!((typed(&mut game, "n, x"), game.view().motion), ("25, 35".into(), Motion::Paused));
    game.tap(Back, 5);
    let before = game.at();
    game.save(&walker(2, "cls(3)"), Reload::Keep);
    assert_eq!((game.view().frame, game.view().mark), (20, Some(20)));
    assert_ne!(game.at(), before);
    game.tap(Forward, 20);
    assert_eq!(typed(&mut game, "n, x"), "40, 30");
}

#[test]
fn playing_on_from_before_the_mark_takes_it_along() {
    let mut game = marked();
    game.tap(Back, 35);
    assert_eq!(game.view().mark, Some(20));
    game.beats(3, RIGHT);
    assert_eq!(said(&mut game), "the mark has moved back to frame 5");
    game.save(&walker(5, ""), Reload::Keep);
    assert_eq!(typed(&mut game, "n, x"), "8, 20");
}

#[test]
fn the_mark_outlasts_five_minutes_and_the_smallest_history() {
    for (history, frames) in [(256 << 20, 6 * 60 * 60), (0, 600)] {
        let code = |step: u32| format!("STEP={step} x=0 function TIC() x=x+STEP end");
        let mut game = start_with(&code(1), Duration::ZERO, |it| it.history = Some(history));
        (0..100).for_each(|_| game.step(Input::default()).unwrap());
        game.press(Command::Mark);
        (0..frames).for_each(|_| game.step(Input::default()).unwrap());
        assert_eq!(game.view().history.0, 100);
        game.save(&code(2), Reload::Restart);
        game.beats(1, 0);
        assert_eq!(typed(&mut game, "x"), "102");
    }
}

#[test]
fn going_back_to_the_mark_stores_no_saved_game() {
    for mode in [Reload::Keep, Reload::Restart] {
        let mut game = start(&walker(1, "pmem(0, x)"));
        walk(&mut game);
        game.take_events();
        game.save(&walker(5, "pmem(0, x)"), mode);
        game.beats(3, 0);
        let is_stored =
            |game: &mut Session| game.take_events().iter().any(|it| matches!(it, Event::Saved(_)));
        assert!(!is_stored(&mut game));
        game.beats(1, RIGHT);
        assert!(is_stored(&mut game));
    }
}

#[test]
fn a_recording_outlasts_a_return_to_the_mark_and_ends_whole_at_an_edit() {
    let mut game = marked();
    game.save(&walker(1, ""), Reload::Restart);
    game.beats(7, RIGHT);
    let last = game.at().1;
    game.save(&walker(5, ""), Reload::Keep);
    let (take, cause) = game.recorded();
    assert_eq!((take.inputs.len(), cause), (27, Some("an edit")));
    assert_eq!(headless(&walker(1, ""), take.inputs), last);
}

#[test]
fn the_debugger_halts_again_in_the_frame_that_it_had_begun() {
    let mut game = marked();
    game.debugger().set_breakpoints(Breakpoints::default());
    game.debugger().pause();
    game.beats(1, RIGHT);
    game.save(&walker(5, ""), Reload::Keep);
    assert_eq!(game.halt().map(|halt| halt.frame), Some(41));
    game.press(Command::Pause);
    game.beats(1, 0);
    assert_eq!(typed(&mut game, "n, x"), "41, 65");
}

#[test]
fn the_debugger_halts_at_an_error_in_the_stretch_and_goes_on_with_the_old_input() {
    let mut game = marked();
    game.debugger().set_breakpoints(Breakpoints::default());
    game.save(&walker(5, "assert(n ~= 25)"), Reload::Keep);
    assert!(game.halt().is_some_and(|it| it.frame == 25 && matches!(it.cause, Cause::Error(_))));
    game.save(&walker(2, ""), Reload::Keep);
    game.debugger().go(Step::Continue).unwrap();
    game.beats(16, 0);
    assert_eq!(typed(&mut game, "n, x"), "40, 30");
}

#[test]
fn there_is_no_mark_before_the_first_frame() {
    let mut game = start(&walker(1, ""));
    assert_eq!(game.set_mark(), Err("there is no frame to mark yet"));
}
