//! A set of tests: finding, choosing and running them.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::find::{Found, is_script};
use super::golden::Golden;
use super::outcome::test_name;
use super::pool::{self, Stop};
use super::{Change, Outcome, Problem, Settings, SuiteError, bless, golden, script, tape_test};
use crate::{Tape, TapeFile};

/// The tests under some paths, in a fixed order.
pub struct Suite {
    settings: Settings,
    tests: Vec<Test>,
    /// Folders of goldens whose test is gone, to sweep if no test is left out.
    abandoned: Vec<PathBuf>,
}

/// What [`Suite::run`] has to tell.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// A test has ended. Tests are told in the suite's order.
    Finished(&'a Outcome),
    /// The test of this name is next, and still running. Told at least ten times a second.
    Waiting(&'a str),
    /// Blessing removed a golden whose test is gone.
    Swept(&'a Change),
}

#[derive(Clone)]
struct Test {
    file: PathBuf,
    case: Option<String>,
    /// How many tests its file holds.
    siblings: usize,
    body: Body,
}

#[derive(Clone)]
enum Body {
    Tape(Arc<Tape>),
    Script,
    /// The file cannot be read, or its top level fails.
    Broken(Box<Outcome>),
}

impl Suite {
    /// Looks in each path, a test or a folder. A script's top level runs, to learn its tests' names.
    pub fn find(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        settings: Settings,
    ) -> Result<Self, SuiteError> {
        let mut found = Found::default();
        paths.into_iter().try_for_each(|path| found.search(path.as_ref()))?;
        let (files, mut tests, shared) = (found.files, Vec::new(), settings.clone());
        let count = files.len();
        let list = move |index: usize, stop: &Arc<Stop>| tests_in(&files[index], &shared, stop);
        let listed = pool::run(count, settings.jobs, list, |_, listed| {
            tests.extend(listed.into_iter().flatten());
            ControlFlow::Continue(())
        });
        listed.map_err(SuiteError::new)?;
        Ok(Self { settings, tests, abandoned: found.abandoned })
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

    /// Runs the tests until they end or `tell` breaks, and gives the outcomes of those that ended.
    pub fn run(
        self,
        mut tell: impl FnMut(Progress<'_>) -> ControlFlow<()>,
    ) -> Result<Vec<Outcome>, SuiteError> {
        let Self { settings, tests, abandoned } = self;
        let tests: Arc<[Test]> = tests.into();
        let shared = (Arc::clone(&tests), settings.clone());
        let job = move |index: usize, stop: &Arc<Stop>| shared.0[index].run(&shared.1, stop);

        let (mut outcomes, mut file) = (Vec::new(), FileSoFar::default());
        let ran = pool::run(tests.len(), settings.jobs, job, |index, outcome| {
            let test = &tests[index];
            let Some(mut outcome) = outcome else { return tell(Progress::Waiting(&test.name())) };
            if index > 0 && tests[index - 1].file != test.file {
                file = FileSoFar::default();
            }
            file.settle(&mut outcome, test.siblings, settings.bless);
            let flow = tell(Progress::Finished(&outcome));
            outcomes.push(outcome);
            flow
        });
        ran.map_err(SuiteError::new)?;

        if settings.bless && outcomes.len() == tests.len() {
            let mut changes = Vec::new();
            let swept =
                abandoned.iter().try_for_each(|it| bless::sweep(it, |_| false, &mut changes));
            let _ = changes.iter().try_for_each(|change| tell(Progress::Swept(change)));
            swept.map_err(SuiteError::new)?;
        }
        Ok(outcomes)
    }
}

fn tests_in(file: &Path, settings: &Settings, stop: &Arc<Stop>) -> Vec<Test> {
    let only = |body| vec![Test { file: file.to_owned(), case: None, siblings: 1, body }];
    if !is_script(file) {
        return match Tape::load(file) {
            // A tape with nothing of a test about it is only input, for `run`.
            Ok(tape) if tape.files(TapeFile::Cart).next().is_none() && tape.snaps.is_empty() => {
                vec![]
            }
            Ok(tape) => only(Body::Tape(Arc::new(tape))),
            Err(error) => only(Body::Broken(Box::new(Outcome::failed(error)))),
        };
    }
    match script::list(file, settings, stop) {
        Ok(cases) if cases.is_empty() => only(Body::Script),
        Ok(cases) => {
            let siblings = cases.len();
            let test =
                |case| Test { file: file.into(), case: Some(case), siblings, body: Body::Script };
            cases.into_iter().map(test).collect()
        }
        Err(outcome) => only(Body::Broken(outcome)),
    }
}

impl Test {
    fn name(&self) -> String {
        test_name(&self.file, self.case.as_deref())
    }

    fn run(&self, settings: &Settings, stop: &Arc<Stop>) -> Outcome {
        let start = Instant::now();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| match &self.body {
            Body::Tape(tape) => tape_test::run(&self.file, tape, settings.limits, stop),
            Body::Script => script::run(&self.file, self.case.as_deref(), settings, stop),
            Body::Broken(outcome) => (**outcome).clone(),
        }));
        let outcome =
            outcome.unwrap_or_else(|_| Outcome::failed("cartwheel itself failed; this is a bug"));
        let duration = outcome.duration.max(start.elapsed());
        Outcome { file: self.file.clone(), case: self.case.clone(), duration, ..outcome }
    }
}

/// The tests of one file share a folder of goldens.
#[derive(Default)]
struct FileSoFar {
    /// Each golden's key, and the test that named it.
    owners: HashMap<String, String>,
    passed: usize,
}

impl FileSoFar {
    fn settle(&mut self, outcome: &mut Outcome, siblings: usize, bless: bool) {
        let case = outcome.case.clone().unwrap_or_default();
        for golden in &outcome.goldens {
            let owner = self.owners.entry(golden.key()).or_insert_with(|| case.clone());
            if *owner != case {
                let name = golden.name();
                outcome.problems.retain(|problem| problem.golden.as_ref() != Some(&name));
                let message = format!("{name} belongs to the test `{owner}`; rename this snap");
                outcome.problems.push(Problem::new(message));
            }
        }
        if !bless {
            return;
        }
        bless::accept(outcome);
        self.passed += usize::from(outcome.passed());
        // Only when all have run to their end is it known which goldens no snap names.
        if self.passed == siblings {
            let is_named = |golden: &Golden| self.owners.contains_key(&golden.key());
            let folder = golden::folder_of(&outcome.file);
            let swept = bless::sweep(&folder, is_named, &mut outcome.changes);
            outcome.problems.extend(swept.err().map(Problem::new));
        }
    }
}
