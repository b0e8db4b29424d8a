//! A cart under test: a session started as a tape says, and the log of what it printed.

use std::collections::VecDeque;
use std::error::Error;
use std::path::PathBuf;

use cartwheel_machine::Tape;
use cartwheel_machine::text::printable;
use cartwheel_runtime::session::{Session, SessionSettings};
use cartwheel_runtime::{Cart, Console, Event, Limits, Options};

use super::difference::png;
use super::{Outcome, Problem, Replay, Settings};
use crate::advice::FLAG_ADVICE;
use crate::host;
use crate::project::{self, FileReader, LoadOptions, TapeOnDisk};

/// Loads the cart that `tape` names, with the files that go with it.
pub(super) fn load(
    tape: &Tape,
    limits: Limits,
    reader: FileReader,
) -> Result<(Cart, Options), Box<dyn Error>> {
    let file = |kind| tape.files(kind).next();
    let (slots, libs) = (tape.slots().collect(), tape.files("lib").collect());
    let files = LoadOptions { slots, libs, reader: reader.clone() };
    let path = file("cart").ok_or("the tape names no cart; add a line `cart PATH`")?;
    let cart = project::load_with(path, &files)?;
    let font = file("font").map(|path| reader.read(&path, || host::load_font(&path)));
    let font = font.transpose()?.unwrap_or_default();
    let (setup, limits) = (tape.setup(), limits.with_tape(tape));
    Ok((cart, Options { setup, limits, font, advice: FLAG_ADVICE, ..Options::default() }))
}

/// A session that is ready for the tape's first frame.
pub(super) fn start(
    tape: &Tape,
    of_tests: &Settings,
    settings: SessionSettings,
    log: &mut Log,
) -> Result<Session, Box<dyn Error>> {
    let (cart, mut options) = load(tape, of_tests.limits, of_tests.reader.clone())?;
    options.coverage = super::coverage::covering(of_tests.coverage.as_ref(), &cart);
    cart.warnings.iter().for_each(|warning| log.warn(warning));
    if of_tests.measured.lock().insert(cart.name().into()) {
        project::code_size_warning(&cart).iter().for_each(|warning| log.warn(warning));
    }
    Ok(host::session(&cart, options, settings)?)
}

/// The files that a game has used, and the places where it has looked for one.
pub(super) fn files_of(tape: &Tape, console: &Console) -> Vec<PathBuf> {
    console.cart().files().into_iter().chain(tape.files("font")).collect()
}

/// An error that has ended a test, with the last frame that `console` finished.
pub(super) fn failure(message: &str, console: &Console, replay: Option<Replay>) -> Problem {
    let actual = (console.frame() > 0).then(|| png(&console.picture().screen()));
    Problem { actual, replay, ..Problem::new(message) }
}

/// The last lines that a test printed, to show if it fails; and its carts' warnings, to show in any case.
#[derive(Default)]
pub(super) struct Log {
    lines: VecDeque<Vec<u8>>,
    dropped: u64,
    warnings: Vec<String>,
}

impl Log {
    const LINES: usize = 40;
    const LINE_LENGTH: usize = 1000;

    pub fn add(&mut self, label: &str, text: &[u8]) {
        if self.lines.len() == Self::LINES {
            self.lines.pop_front();
            self.dropped += 1;
        }
        let (kept, cut) = text.split_at(text.len().min(Self::LINE_LENGTH));
        let more: &[u8] = if cut.is_empty() { b"" } else { b"..." };
        self.lines.push_back([label.as_bytes(), kept, more, b"\n"].concat());
    }

    fn warn(&mut self, warning: &str) {
        self.add("warning: ", warning.as_bytes());
        let warning = printable(warning);
        if self.warnings.len() < Self::LINES && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds what the session has to tell, and gives its traces.
    pub fn take_events(&mut self, session: &mut Session) -> Vec<Vec<u8>> {
        let mut traces = Vec::new();
        for event in session.take_events() {
            match event {
                Event::Warning(message) => self.warn(&message),
                Event::Trace(message) => {
                    self.add("trace: ", &message);
                    traces.push(message);
                }
                _ => {}
            }
        }
        traces
    }

    pub fn copy_to(&self, outcome: &mut Outcome) {
        let dropped = (self.dropped > 0).then(|| format!("({} earlier lines)\n", self.dropped));
        let lines = self.lines.iter().map(|line| printable(&String::from_utf8_lossy(line)));
        outcome.log = dropped.into_iter().chain(lines).collect();
        outcome.warnings.clone_from(&self.warnings);
    }
}
