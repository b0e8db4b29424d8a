//! Running a tape as a test: its snaps and pins are checked, and the cart must not fail.

use std::path::Path;
use std::sync::Arc;

use super::difference::png;
use super::game::{self, Log};
use super::golden::{self, Goldens};
use super::pins::Pin;
use super::pool::Stop;
use super::{Outcome, Problem, Replay};
use crate::session::{Session, SessionSettings};
use crate::{Console, Input, Limits, Tape};

pub(super) fn run(file: &Path, tape: &Arc<Tape>, limits: Limits, stop: &Stop) -> Outcome {
    let goldens = Goldens::beside(file);
    let mut test = TapeTest { goldens, tape, log: Log::default(), outcome: Outcome::default() };
    let last_frame = Some(tape.last_frame().max(1));
    let settings =
        SessionSettings { tape: Some(Arc::clone(tape)), last_frame, ..Default::default() };
    match game::start(tape, limits, settings, &mut test.log) {
        Ok(mut session) => {
            if let Err((message, frame)) = test.play(&mut session, stop) {
                let console = session.console();
                let actual = (console.frame() > 0).then(|| png(&console.picture().screen()));
                test.fail(Problem { actual, ..Problem::new(message) }, frame);
            }
        }
        Err(cause) => test.outcome.problems.push(Problem::new(cause)),
    }
    Outcome { log: test.log.text(), ..test.outcome }
}

struct TapeTest<'a> {
    goldens: Goldens,
    tape: &'a Arc<Tape>,
    log: Log,
    outcome: Outcome,
}

impl TapeTest<'_> {
    /// An error, with its frame, ends the test. A mismatch does not, so that one run shows them all.
    fn play(&mut self, session: &mut Session, stop: &Stop) -> Result<(), (String, u64)> {
        let tape = self.tape;
        let mut trace = tape.pins.trace.then(|| Pin::new(&self.goldens, golden::TRACE));
        let mut sound = tape.pins.sound.then(|| Pin::new(&self.goldens, golden::SOUND));
        let mut snaps = tape.snaps.iter().peekable();

        while !session.has_ended() {
            let frame = session.console().frame() + 1;
            if stop.is_set() {
                return Err(("interrupted".into(), frame));
            }
            let ticked = session.step(Input::default());
            for message in self.log.take_notices(session) {
                trace.iter_mut().for_each(|pin| pin.add_line(frame, &message));
            }
            let console = session.console();
            ticked.map_err(|error| (error.to_string(), frame))?;
            sound.iter_mut().for_each(|pin| pin.add_sound(frame, console.sound_digest()));
            while let Some((_, name)) = snaps.next_if(|(at, _)| *at == frame) {
                self.snap(console, name);
            }
        }

        let end = session.console().frame();
        if let Some((at, name)) = snaps.next() {
            return Err((
                format!("the cart exited in frame {end}, before `snap {at} {name}`"),
                end,
            ));
        }
        for pin in trace.into_iter().chain(sound) {
            self.outcome.goldens.push(pin.golden.clone());
            if let Some((problem, frame)) = pin.check(end) {
                self.fail(problem, frame);
            }
        }
        Ok(())
    }

    fn snap(&mut self, console: &Console, name: &str) {
        let golden = self.goldens.get(&format!("{name}.png"));
        let subject = format!("snap `{name}` in frame {}", console.frame());
        if let Some(problem) = golden.check(&console.picture().screen(), &subject) {
            self.fail(problem, console.frame());
        }
        self.outcome.goldens.push(golden);
    }

    fn fail(&mut self, problem: Problem, frame: u64) {
        let replay = Replay { tape: Arc::clone(self.tape), frame, is_exact: true };
        self.outcome.problems.push(Problem { replay: Some(replay), ..problem });
    }
}
