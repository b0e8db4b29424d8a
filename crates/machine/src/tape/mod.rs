//! Tapes: a run's setup and input as text, with the frames that a test should check.
//! `project` reads them from disk, and follows their paths.

mod extend;
mod goals;
pub mod held;
mod mend;
mod parse;
pub mod words;
mod write;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::text::printable;
use crate::{Input, Setup, Slot};

pub use goals::Goal;

/// All that a run depends on beside the cart's own files. `Display` gives its text.
///
/// ```
/// use cartwheel_machine::{Button, Tape};
///
/// let tape = Tape::parse("jump.tape", b"seed 7\n10 right\n40 right a\n42")?;
/// assert_eq!(tape.setup().seed, 7);
/// assert!(tape.input(41).is_down(Button::A));
/// assert_eq!(tape.last_frame(), 42);
/// # Ok::<(), cartwheel_machine::TapeError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tape {
    /// The folder that the paths in `files` start from. A tape that is in no folder yet keeps its
    /// paths as they were given, so that errors spell them as the user did.
    pub folder: Option<PathBuf>,
    /// Each after one of the [`file_words`].
    pub files: Vec<(&'static str, PathBuf)>,
    pub setup: Setup,
    pub timeout: Option<Duration>,
    /// In megabytes.
    pub memory: Option<usize>,
    /// The `frames` setting.
    length: Option<u64>,
    /// Each line's frame, rising, with the input in that frame.
    lines: Vec<(u64, Input)>,
    /// Sorted by frame.
    pub snaps: Vec<(u64, String)>,
    /// The `reach` lines, in order.
    pub goals: Vec<Goal>,
    /// The expressions of the `always` lines.
    pub rules: Vec<String>,
    /// Whether a test compares the cart's traces, and its sound, beside the snaps.
    pub pins_trace: bool,
    pub pins_sound: bool,
}

/// The words with which a tape names a file. The first is `cart`, and the others stand for the flag of the same name.
pub fn file_words() -> impl Iterator<Item = &'static str> {
    ["cart", "font", "lib"].into_iter().chain(Slot::all().map(Slot::name))
}

impl Tape {
    /// A tape that names no file yet. Snaps that it cannot hold are left out.
    pub fn of_play(setup: &Setup, inputs: &[Input], snaps: &[(u64, String)]) -> Self {
        let length = inputs.len() as u64;
        let mut names = words::SnapNames::default();
        let mut snaps = snaps.to_vec();
        snaps.retain(|(frame, name)| (1..=length).contains(frame) && names.claim(name).is_ok());
        snaps.sort_by_key(|(frame, _)| *frame);

        let mut tape = Self { setup: setup.clone(), snaps, ..Self::default() };
        inputs.iter().for_each(|&input| tape.push(input));
        tape
    }

    /// The tape's files and settings, ready to record another run.
    pub fn without_input(&self) -> Self {
        let (folder, files, setup) = (self.folder.clone(), self.files.clone(), self.setup());
        Self { folder, files, setup, ..Self::default() }
    }

    /// Adds a frame to a tape that is being recorded.
    pub fn push(&mut self, input: Input) {
        let frame = self.length.unwrap_or(0) + 1;
        if input != self.lines.last().map(|&(_, line)| still_held(line)).unwrap_or_default() {
            self.lines.push((frame, input));
        }
        self.length = Some(frame);
    }

    /// How the console starts. What the tape does not set is as in a headless run.
    pub fn setup(&self) -> Setup {
        self.setup.clone()
    }

    /// The input of a frame, counted from 1. The last line holds for ever.
    pub fn input(&self, frame: u64) -> Input {
        match self.lines[..self.lines.partition_point(|(from, _)| *from <= frame)].last() {
            Some(&(from, input)) if from == frame => input,
            Some(&(_, input)) => still_held(input),
            None => Input::default(),
        }
    }

    /// How many lines of input it has.
    pub fn input_lines(&self) -> usize {
        self.lines.len()
    }

    /// Whether the two start alike, are as long, and have the same input.
    pub fn is_same_play(&self, other: &Self) -> bool {
        self.setup == other.setup
            && self.last_frame() == other.last_frame()
            && self.lines == other.lines
    }

    /// The run's length: the `frames` setting, or else the last frame that a line or snap names.
    pub fn last_frame(&self) -> u64 {
        let last_line = self.lines.last().map_or(0, |(frame, _)| *frame);
        let last_snap = self.snaps.last().map_or(0, |(frame, _)| *frame);
        self.length.unwrap_or(last_line.max(last_snap))
    }
}

/// What is left of a line after its first frame: a menu pick or a reset happens once.
fn still_held(input: Input) -> Input {
    Input { menu: None, reset: false, ..input }
}

/// Why a tape cannot be read. `Display` gives `file:line: message`, safe to print on a terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct TapeError {
    /// The tape, as the user named it.
    pub file: String,
    /// The line at fault, from 1; `None` if the file could not be read at all.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl fmt::Display for TapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        f.write_str(&printable(&format!("{}{line}: {}", self.file, self.message)))
    }
}
