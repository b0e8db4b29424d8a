//! A set of tests: finding, choosing and running them.

use std::collections::HashMap;
use std::error::Error;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use cartwheel_machine::Tape;

use super::find::{Found, Sharers, is_script};
use super::golden::{self, Golden, Goldens};
use super::outcome::test_name;
use super::passed::Keeper;
use super::pool::{self, Stop};
use super::script::Script;
use super::{Change, Outcome, Problem, Settings, bless, cause, tape_test};
use crate::project::TapeOnDisk;

/// The tests under some paths, in a fixed order.
pub struct Suite {
    settings: Settings,
    tests: Vec<Test>,
    /// For each folder of goldens, how many tests use it. One that is also used by a file that was not
    /// asked for has no entry.
    users: HashMap<PathBuf, usize>,
    /// Folders of goldens whose test is gone, to sweep if no test is left out.
    abandoned: Vec<PathBuf>,
    /// A line for each file that looks like a test but is none. Safe to print on a terminal.
    pub warnings: Vec<String>,
}

/// What [`Suite::run`] has to tell.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// A test has ended. Tests are told in the suite's order.
    Finished(&'a Outcome),
    /// The test of this name is next, and still running. Told at least ten times a second.
    Waiting(&'a str),
    /// Blessing removed a golden whose test is gone.
    Swept(&'a Change),
    /// No test compares this golden, and blessing would remove it.
    Stale(&'a Path),
}

#[derive(Clone)]
struct Test {
    file: PathBuf,
    case: Option<String>,
    kind: TestKind,
}

#[derive(Clone)]
enum TestKind {
    /// It is read again when its turn comes, so that a suite never holds all of its tapes.
    Tape,
    /// The script, and which of its tests this is.
    Script(Arc<Script>, usize),
    /// The file cannot be read, or its top level fails.
    Broken(Box<Outcome>),
}

impl Suite {
    /// Looks in each path, a test or a folder. A script's top level runs, to learn its tests' names.
    pub fn find(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        settings: Settings,
    ) -> Result<Self, Box<dyn Error>> {
        let mut found = Found::default();
        paths.into_iter().try_for_each(|path| found.search(path.as_ref()))?;
        let (mut tests, mut warnings) = (Vec::new(), found.warnings);
        let files: Arc<[PathBuf]> = found.files.into();
        files.iter().for_each(|file| settings.reader.note(file));
        let sharers = Arc::new(Sharers::count(&files));
        let list = {
            let (files, sharers, settings) = (files.clone(), sharers.clone(), settings.clone());
            move |index: usize, stop: &Arc<Stop>| tests_in(&files[index], &sharers, &settings, stop)
        };
        let listed = pool::run(files.len(), settings.jobs, list, |index, listed| {
            if listed.as_ref().is_some_and(Vec::is_empty) {
                let tape = test_name(&files[index], None);
                warnings.push(format!("{tape} is not run: it has no line `cart PATH`"));
            }
            tests.extend(listed.into_iter().flatten());
            ControlFlow::Continue(())
        });
        listed?;
        let found_in = tally(files.iter());
        let mut users = tally(tests.iter().map(|test| &test.file));
        for file in
            files.iter().filter(|file| found_in[&golden::folder_of(file)] < sharers.of(file))
        {
            users.remove(&golden::folder_of(file));
        }
        Ok(Self { settings, tests, users, abandoned: found.abandoned, warnings })
    }

    /// The tests' names, as [`Outcome::name`] gives them.
    pub fn names(&self) -> impl ExactSizeIterator<Item = String> {
        self.tests.iter().map(Test::name)
    }

    /// Keeps the tests whose names `keep` accepts. Blessing then touches no other's goldens.
    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.tests.retain(|test| keep(&test.name()));
        self.abandoned.clear();
    }

    /// Runs the tests until they end or `tell` breaks. It keeps no outcome, so memory does not grow with the suite.
    pub fn run(
        self,
        tell: &mut dyn FnMut(Progress<'_>) -> ControlFlow<()>,
    ) -> Result<(), Box<dyn Error>> {
        let Self { settings, tests, users, abandoned, .. } = self;
        let tests: Arc<[Test]> = tests.into();
        let shared = (Arc::clone(&tests), settings.clone());
        let job = move |index: usize, stop: &Arc<Stop>| shared.0[index].run(&shared.1, stop);

        let (mut finished, mut folders) = (0, HashMap::<PathBuf, FolderSoFar>::new());
        let mut keeper = Keeper::new();
        let ran = pool::run(tests.len(), settings.jobs, job, |index, outcome| {
            let test = &tests[index];
            let Some(mut outcome) = outcome else { return tell(Progress::Waiting(&test.name())) };
            outcome.goldens.iter().for_each(|golden| settings.reader.note(&golden.0));
            let folder = golden::folder_of(&test.file);
            let so_far = folders.entry(folder.clone()).or_default();
            so_far.take_in(&mut outcome, settings.bless);
            // Only when all have run to their end is it known which goldens no snap names.
            let is_complete = users.get(&folder) == Some(&so_far.completed);
            let stale = match is_complete.then(|| folders.remove(&folder)).flatten() {
                Some(whole) => whole.sweep(&mut outcome, settings.bless),
                None => Vec::new(),
            };
            keeper.note(&outcome);
            finished += 1;
            tell(Progress::Finished(&outcome))?;
            stale.iter().try_for_each(|golden| tell(Progress::Stale(&golden.0)))
        });
        ran?;
        keeper.finish();

        let abandoned = abandoned.iter().filter(|_| finished == tests.len());
        for golden in abandoned.flat_map(|folder| golden::in_folder(folder)) {
            let _ = match settings.bless {
                true => tell(Progress::Swept(&bless::remove(golden)?)),
                false => tell(Progress::Stale(&golden.0)),
            };
        }
        Ok(())
    }
}

/// How many of `files` have each folder of goldens.
fn tally<'a>(files: impl Iterator<Item = &'a PathBuf>) -> HashMap<PathBuf, usize> {
    let mut counts = HashMap::new();
    files.for_each(|file| *counts.entry(golden::folder_of(file)).or_default() += 1);
    counts
}

fn tests_in(file: &Path, sharers: &Sharers, settings: &Settings, stop: &Arc<Stop>) -> Vec<Test> {
    let test = |case, kind| Test { file: file.to_owned(), case, kind };
    if !is_script(file) {
        // A tape with nothing of a test about it is only input, for `run`.
        let is_only_input = |tape: Tape| {
            tape.files("cart").next().is_none()
                && tape.snaps.is_empty()
                && tape.goals.is_empty()
                && tape.rules.is_empty()
                && !(tape.pins_trace || tape.pins_sound)
                && (sharers.of(file) > 1
                    || golden::in_folder(&Goldens::beside(file).folder).is_empty())
        };
        let is_test = !Tape::load(file).is_ok_and(is_only_input);
        return Vec::from_iter(is_test.then(|| test(None, TestKind::Tape)));
    }
    let script = match Script::open(file, settings, stop) {
        Ok(script) => Arc::new(script),
        Err(outcome) => return vec![test(None, TestKind::Broken(outcome))],
    };
    let count = script.cases.len().max(1);
    let nth = |index: usize| {
        let name = script.cases.get(index).map(|name| String::from_utf8_lossy(name).into());
        test(name, TestKind::Script(Arc::clone(&script), index))
    };
    (0..count).map(nth).collect()
}

impl Test {
    fn name(&self) -> String {
        test_name(&self.file, self.case.as_deref())
    }

    fn run(&self, settings: &Settings, stop: &Arc<Stop>) -> Outcome {
        let start = Instant::now();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| match &self.kind {
            TestKind::Tape => {
                tape_test::run(&self.file, settings, stop).unwrap_or_else(Outcome::failed)
            }
            TestKind::Script(script, index) => script.run(*index, settings, stop),
            TestKind::Broken(outcome) => (**outcome).clone(),
        }));
        let outcome =
            outcome.unwrap_or_else(|_| Outcome::failed("cartwheel itself failed; this is a bug"));
        let duration = outcome.duration.max(start.elapsed());
        let mut outcome =
            Outcome { file: self.file.clone(), case: self.case.clone(), duration, ..outcome };
        if panic::catch_unwind(AssertUnwindSafe(|| cause::explain(&mut outcome, settings, stop)))
            .is_err()
        {
            outcome
                .problems
                .push(Problem::new("cartwheel itself failed in finding the cause; this is a bug"));
        }
        outcome
    }
}

/// The tests of one file share a folder of goldens, and so do a tape and a script of one name.
#[derive(Default)]
struct FolderSoFar {
    /// Each golden's key, and the test that named it.
    owners: HashMap<String, String>,
    /// How many have run to their end.
    completed: usize,
}

impl FolderSoFar {
    /// Takes in the next outcome, and blesses it if asked to.
    fn take_in(&mut self, outcome: &mut Outcome, bless: bool) {
        let test = outcome.name();
        for golden in &outcome.goldens {
            let owner = self.owners.entry(golden.key()).or_insert_with(|| test.clone());
            if *owner != test {
                let name = golden.name();
                outcome.problems.retain(|problem| problem.golden.as_ref() != Some(&name));
                let message = format!("{name} belongs to the test `{owner}`; rename this snap");
                outcome.problems.push(Problem::new(message));
            }
        }
        if bless {
            bless::accept(outcome);
        }
        self.completed += usize::from(outcome.problems.iter().all(|it| it.golden.is_some()));
    }

    /// Removes the goldens that no test names if asked to bless, and otherwise gives them.
    fn sweep(self, last: &mut Outcome, bless: bool) -> Vec<Golden> {
        let mut stale = golden::in_folder(&Goldens::beside(&last.file).folder);
        stale.retain(|golden| !self.owners.contains_key(&golden.key()));
        for golden in stale.extract_if(.., |_| bless) {
            last.note_blessing(bless::remove(golden));
        }
        stale
    }
}
