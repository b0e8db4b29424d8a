//! Which lines and functions of a cart and its modules have run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

/// What has run, in every console that was given a clone of this as [`Options::coverage`](crate::Options).
/// A console adds a module once it is required. Tests and fuzzing add all that a build would take.
#[derive(Clone, Debug, Default)]
pub struct Coverage(pub Arc<Mutex<Record>>);

#[derive(Debug, Default)]
pub struct Record {
    pub files: BTreeMap<String, FileCoverage>,
    /// The names of the carts whose modules have all been added.
    pub listed_carts: BTreeSet<String>,
}

impl Coverage {
    /// Each file, as errors name it.
    pub fn files(&self) -> BTreeMap<String, FileCoverage> {
        self.0.lock().files.clone()
    }
}

/// What has run of one file.
#[derive(Clone, Debug, Default)]
pub struct FileCoverage {
    /// For each line that has code, whether any of that has run.
    pub lines: BTreeMap<u32, bool>,
    pub functions: BTreeMap<FunctionPlace, FunctionCoverage>,
}

/// The line on which a function begins, and how many others begin before it on that line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FunctionPlace {
    pub line: u32,
    pub nth: usize,
}

/// One function of a file.
#[derive(Clone, Debug)]
pub struct FunctionCoverage {
    /// The name that it is defined with, if it has one.
    pub name: Option<String>,
    /// The line on which it begins.
    pub line: u32,
    /// Whether it has been called.
    pub has_run: bool,
    /// The line of its first statement; or if it is empty, of its heading.
    pub body_line: u32,
}

impl FileCoverage {
    /// For each line that has code, whether it has run. Defining a function does not run its body, so a line
    /// that has both counts only once the function has been called.
    pub fn lines(&self) -> BTreeMap<u32, bool> {
        let mut lines = self.lines.clone();
        lines.extend(self.functions().filter(|it| !it.has_run).map(|it| (it.body_line, false)));
        lines
    }

    /// In the order in which they begin.
    pub fn functions(&self) -> impl Iterator<Item = &FunctionCoverage> {
        self.functions.values()
    }

    /// Adds what has run of the same file under another name.
    pub fn merge(&mut self, other: Self) {
        for (line, has_run) in other.lines {
            *self.lines.entry(line).or_default() |= has_run;
        }
        for (place, function) in other.functions {
            let has_run = function.has_run;
            self.functions.entry(place).or_insert(function).has_run |= has_run;
        }
    }
}
