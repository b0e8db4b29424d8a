//! Running a tape as a test: its goals, rules, snaps and pins are checked, and the cart must not fail.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::session::SessionSettings;

use super::game::{self, Log};
use super::goals::Goals;
use super::golden::{self, Goldens};
use super::pins::Pin;
use super::pool::Stop;
use super::{Outcome, Problem, Replay};
use crate::project::TapeOnDisk;

/// Fails if the test cannot even start.
pub(super) fn run(
    file: &Path,
    of_tests: &super::Settings,
    stop: &Stop,
) -> Result<Outcome, Box<dyn Error>> {
    let tape = Arc::new(Tape::load(file)?);
    let last_frame = Some(tape.last_frame().max(1));
    let settings = SessionSettings { tape: Some(tape.clone()), last_frame, ..Default::default() };
    let (mut log, mut outcome) = (Log::default(), Outcome::default());
    let mut goals = Goals::of(&tape)?;
    let mut session = game::start(&tape, of_tests, settings, &mut log)?;

    let goldens = Goldens::beside(file);
    let mut trace = tape.pins_trace.then(|| Pin::new(goldens.get(golden::TRACE), "trace"));
    let mut sound = tape.pins_sound.then(|| Pin::new(goldens.get(golden::SOUND), "sound"));
    let mut snaps = tape.snaps.iter().peekable();
    let replay = |frame| Replay {
        tape: Arc::clone(&tape),
        frame,
        actions: Arc::default(),
        game: 0,
        is_runaway: false,
    };
    let mut is_runaway = false;

    // An error, with its frame, ends the test. A mismatch does not, so that one run shows them all.
    let error = loop {
        let (end, frame) = (session.console().frame(), session.console().frame() + 1);
        if session.has_ended() {
            let missed = snaps.next().map(|(at, name)| format!("`snap {at} {name}`"));
            let missed = missed.map(|it| format!("the cart exited in frame {end}, before {it}"));
            outcome.has_missed_goal = !goals.are_met();
            break goals.shortfall(session.console_mut()).or(missed).map(|message| (message, end));
        }
        if stop.is_set() {
            break Some(("interrupted".into(), frame));
        }
        let stepped = session.step(Input::default());
        for message in log.take_events(&mut session) {
            trace.iter_mut().for_each(|pin| pin.add_line(frame, &message));
        }
        if let Err(error) = stepped {
            is_runaway = error.kind.is_runaway();
            break Some((format!("{error:#}"), frame));
        }
        sound.iter_mut().for_each(|pin| pin.add_sound(frame, session.console().sound_digest()));
        let met = match goals.after_frame(session.console_mut()) {
            Ok(met) => met.iter().filter(|goal| goal.is_snapped).map(|goal| &goal.name),
            Err(message) => break Some((message, frame)),
        };
        let due =
            std::iter::from_fn(|| snaps.next_if(|(at, _)| *at == frame)).map(|(_, name)| name);
        for name in due.chain(met) {
            let (golden, mismatch) = goldens.snap(name, session.console());
            outcome.goldens.push(golden);
            outcome
                .problems
                .extend(mismatch.map(|it| Problem { replay: Some(replay(frame)), ..it }));
        }
    };

    if let Some((message, frame)) = error {
        outcome.problems.push(game::failure(
            &message,
            session.console(),
            Some(Replay { is_runaway, ..replay(frame) }),
        ));
    } else {
        for pin in trace.into_iter().chain(sound) {
            outcome.goldens.push(pin.golden.clone());
            if let Some((mismatch, frame)) = pin.check(session.console().frame()) {
                outcome.problems.push(Problem { replay: Some(replay(frame)), ..mismatch });
            }
        }
    }
    outcome.is_judged_by_functions = tape.goals.is_empty();
    outcome.files = game::files_of(&tape, session.console());
    outcome.files.push(file.into());
    log.copy_to(&mut outcome);
    Ok(outcome)
}
