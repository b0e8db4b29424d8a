//! What became of a test.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::Tape;
use cartwheel_machine::text::printable;
use cartwheel_runtime::compare::Action;

use super::Cause;
use super::golden::Golden;

/// The result of one test. Its text is safe to print on a terminal.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The tape or the script.
    pub file: PathBuf,
    /// The name that a script gave to `test`.
    pub case: Option<String>,
    /// How long it ran.
    pub duration: Duration,
    /// Why it failed; empty if it passed.
    pub problems: Vec<Problem>,
    /// The last of what the script printed, and of the cart's warnings and traces.
    pub log: String,
    /// Its carts' warnings, which matter even if it passed.
    pub warnings: Vec<String>,
    /// What blessing did to its goldens.
    pub changes: Vec<Change>,
    /// What a comparison with the version that passed has shown.
    pub cause: Option<Arc<Cause>>,
    /// Why it has no cause, and how to get one.
    pub advice: Option<String>,
    /// Whether it is a tape that has ended without meeting a `reach`.
    pub(super) has_missed_goal: bool,
    /// Whether it is a tape with no `reach`.
    pub(super) is_judged_by_functions: bool,
    /// The files of its game, and its tape.
    pub(super) files: Vec<PathBuf>,
    /// The goldens that it named.
    pub(super) goldens: Vec<Golden>,
}

impl Outcome {
    pub(super) fn failed(message: impl fmt::Display) -> Self {
        Self { problems: vec![Problem::new(message)], ..Self::default() }
    }

    /// Takes in what came of writing or removing a golden.
    pub(super) fn note_blessing(&mut self, result: Result<Change, String>) {
        match result {
            Ok(change) => self.changes.push(change),
            Err(cause) => {
                self.problems.push(Problem { is_disk_error: true, ..Problem::new(cause) })
            }
        }
    }

    /// The file, and for a script the case: `tests/game_test.lua: walls block`.
    pub fn name(&self) -> String {
        test_name(&self.file, self.case.as_deref())
    }

    /// A copy without the log, which is small enough to keep for every test of a large suite.
    #[must_use]
    pub fn brief(&self) -> Self {
        Self {
            log: String::new(),
            warnings: Vec::new(),
            goldens: Vec::new(),
            files: Vec::new(),
            cause: None,
            ..self.clone()
        }
    }

    /// Whether it is a tape that new input could mend: it misses a goal or has lost its way, and does not fail otherwise.
    pub fn needs_repair(&self) -> bool {
        let is_lost = self.cause.as_ref().is_some_and(|cause| cause.account.has_lost_its_way);
        let is_only_mismatches = self.problems.iter().all(|problem| problem.golden.is_some());
        self.has_missed_goal || is_lost && is_only_mismatches && self.is_judged_by_functions
    }

    /// Whether it had no problems.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }
}

/// With `/` on every system, so that filters and reports carry over.
pub(super) fn test_name(file: &std::path::Path, case: Option<&str>) -> String {
    let file = file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let name = case.map_or_else(|| file.clone(), |case| format!("{file}: {case}"));
    printable(&name).replace(['\n', '\t'], " ")
}

/// One reason why a test failed.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// What went wrong. The first line stands on its own.
    pub message: String,
    /// The file name of the golden that does not match, which blessing would mend; or `None` for an
    /// error.
    pub golden: Option<String>,
    /// The golden, as a PNG if it is a picture.
    pub expected: Option<Vec<u8>>,
    /// What the golden would be now; for an error, a PNG of the last finished frame.
    pub actual: Option<Vec<u8>>,
    /// A PNG that marks the pixels that differ.
    pub difference: Option<Vec<u8>>,
    /// The least rectangle around those pixels: x, y, width and height.
    pub region: Option<[u32; 4]>,
    /// How to get to the frame.
    pub replay: Option<Replay>,
    /// Whether blessing could not write or remove a golden, which is no fault of the cart's.
    pub is_disk_error: bool,
}

impl Problem {
    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self { message: printable(&message.to_string()), ..Self::default() }
    }
}

/// The way to the frame in which a problem showed.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The cart, its setup and its input.
    pub tape: Arc<Tape>,
    /// The frame.
    pub frame: u64,
    /// What a script did beside giving input, which no tape holds.
    pub actions: Arc<[Action]>,
    /// Which of a script's games it is of.
    pub game: usize,
    /// Whether the frame ran into a limit.
    pub is_runaway: bool,
}

impl Replay {
    /// Whether the tape alone leads to the frame.
    pub fn is_exact(&self) -> bool {
        !self.actions.iter().any(|action| action.operation.is_change())
    }
}

/// What blessing did to a golden.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Added(PathBuf),
    Updated(PathBuf),
    Removed(PathBuf),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, path) = match self {
            Self::Added(path) => ("added", path),
            Self::Updated(path) => ("updated", path),
            Self::Removed(path) => ("removed", path),
        };
        write!(f, "{verb} {}", test_name(path, None))
    }
}
