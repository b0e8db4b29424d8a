//! Going to any frame, and a play that is guarded against stray presses.

use super::*;

const A: u32 = 1 << 4;

fn watch(code: &str, tape: &str) -> Session {
    let tape = Arc::new(Tape::parse("bug.tape", tape.as_bytes()).unwrap());
    start_with(code, Duration::from_micros(20), |settings| {
        (settings.tape, settings.guards_play) = (Some(tape), true);
    })
}

fn go_to(session: &mut Session, frame: u64) -> (u64, u32) {
    session.press(Command::Seek(frame));
    session.catch_up();
    session.at()
}

fn jumping_in(frames: &[u64], length: u64) -> (u64, u32) {
    let input =
        |frame| Input { buttons: if frames.contains(&frame) { A } else { 0 }, ..Input::default() };
    (length, headless(JUMPER, (1..=length).map(input)))
}

#[test]
fn any_frame_of_a_tape_can_be_sought_in_any_order() {
    let mut session = watch(JUMPER, "20 a\n21\n70 a\n71\nframes 100");
    for frame in [90, 10, 75, 100, 1, 30] {
        assert_eq!(go_to(&mut session, frame), jumping_in(&[20, 70], frame));
        assert_eq!(session.view().motion, Motion::Paused);
    }
}

#[test]
fn the_start_of_a_long_tape_stays_in_reach() {
    let mut session = watch("function TIC() end", "frames 20000");
    go_to(&mut session, 20_000);
    assert_eq!(go_to(&mut session, 1).0, 1);
}

#[test]
fn only_taking_over_replaces_what_was_rewound() {
    let mut session = watch(JUMPER, "20 a\n21\nframes 30");
    session.beats(59, 0);
    session.beats(1, A);
    session.beats(20, 0);
    go_to(&mut session, 10);
    assert!(session.view().plays_tape);
    session.press(Command::Pause);
    session.beats(70, A);
    assert_eq!(session.at(), jumping_in(&[20, 60], 80));

    go_to(&mut session, 10);
    session.press(Command::TakeOver);
    session.beats(70, 0);
    assert_eq!(session.at(), jumping_in(&[], 80));
}

#[test]
fn seeking_stops_at_an_error_and_finds_it_again() {
    let mut session = watch("function TIC() assert(not btn(5)) end", "frames 5");
    session.beats(9, A);
    session.beats(1, 1 << 5);
    for _ in 0..2 {
        assert!(session.view().crash.is_some());
        assert_eq!(go_to(&mut session, 3).0, 3);
        assert!(session.view().crash.is_none());
        assert_eq!(go_to(&mut session, 50).0, 9);
    }
}

#[test]
fn a_play_that_was_sought_back_repeats_itself_until_a_press() {
    let mut session = start(JUMPER);
    session.jump();
    let end = session.at();
    go_to(&mut session, 5);
    assert_eq!(go_to(&mut session, 60), end);
    go_to(&mut session, 5);
    session.press(Command::Pause);
    session.beats(55, 0);
    assert_eq!(session.at(), end);
    go_to(&mut session, 5);
    session.press(Command::Pause);
    session.beats(1, A);
    session.beats(54, 0);
    assert_eq!(session.at(), jumping_in(&[6], 60));
}
