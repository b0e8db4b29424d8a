//! Running a tape as a test: its snaps and pins are checked, and the cart must not fail.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::session::SessionSettings;

use super::game::{self, Log};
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
    let mut session = game::start(&tape, of_tests, settings, &mut log)?;

    let goldens = Goldens::beside(file);
    let mut trace = tape.pins_trace.then(|| Pin::new(goldens.get(golden::TRACE), "trace"));
    let mut sound = tape.pins_sound.then(|| Pin::new(goldens.get(golden::SOUND), "sound"));
    let mut snaps = tape.snaps.iter().peekable();
    let replay = |frame| Some(Replay { tape: Arc::clone(&tape), frame, is_exact: true });

    // An error, with its frame, ends the test. A mismatch does not, so that one run shows them all.
    let error = loop {
        let (end, frame) = (session.console().frame(), session.console().frame() + 1);
        if session.has_ended() {
            let missed = snaps.next().map(|(at, name)| format!("`snap {at} {name}`"));
            break missed.map(|it| (format!("the cart exited in frame {end}, before {it}"), end));
        }
        if stop.is_set() {
            break Some(("interrupted".into(), frame));
        }
        let stepped = session.step(Input::default());
        for message in log.take_events(&mut session) {
            trace.iter_mut().for_each(|pin| pin.add_line(frame, &message));
        }
        if let Err(error) = stepped {
            break Some((format!("{error:#}"), frame));
        }
        sound.iter_mut().for_each(|pin| pin.add_sound(frame, session.console().sound_digest()));
        while let Some((_, name)) = snaps.next_if(|(at, _)| *at == frame) {
            let (golden, mismatch) = goldens.snap(name, session.console());
            outcome.goldens.push(golden);
            outcome.problems.extend(mismatch.map(|it| Problem { replay: replay(frame), ..it }));
        }
    };

    if let Some((message, frame)) = error {
        outcome.problems.push(game::failure(&message, session.console(), replay(frame)));
    } else {
        for pin in trace.into_iter().chain(sound) {
            outcome.goldens.push(pin.golden.clone());
            if let Some((mismatch, frame)) = pin.check(session.console().frame()) {
                outcome.problems.push(Problem { replay: replay(frame), ..mismatch });
            }
        }
    }
    log.copy_to(&mut outcome);
    Ok(outcome)
}
