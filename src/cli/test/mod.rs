//! `cartwheel test`: chooses and runs tests, and tells how they went.

mod html;
mod junit;
mod repair;
mod results;
mod watch;

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cartwheel_machine::text::printable;
use clap::Args;

use self::results::{Failed, Results, by_cause};
use super::coverage::CoverageFile;
use super::evidence::USUAL_FOLDER;
use super::progress::ProgressLine;
use crate::launch::{LimitArgs, seconds};
use crate::outputs::overwrite::{OutputKind, Outputs};
use crate::project::FileReader;
use crate::terminal::output::{self, GREEN, RED, YELLOW, counted};
use crate::terminal::{Failure, interrupt, interrupted};
use crate::testing::{Outcome, Progress, SearchSettings, Settings, Suite, check_revision};

const REPAIR_TIME: Duration = Duration::from_secs(120);

const EXAMPLES: &str = "\
Examples:
  cartwheel test
  cartwheel test tests/boss_test.lua --filter 'second phase'
  cartwheel test --watch
  cartwheel test --bless
  cartwheel test --repair
  cartwheel test --against HEAD~3
  cartwheel test --shard 1/4 --junit test-results/junit.xml";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct TestArgs {
    /// Tapes, *_test.lua scripts, or folders to search for them
    #[arg(value_name = "PATH", default_value = "tests")]
    paths: Vec<PathBuf>,
    /// Make the goldens match what the tests show, and remove those that no snap names
    #[arg(long)]
    bless: bool,
    /// With --bless, accept even a play that no longer gets as far as it did
    #[arg(long, requires = "bless")]
    force: bool,
    /// Find new input for each tape that misses a goal or has lost its way
    #[arg(long, conflicts_with_all = ["bless", "list", "watch", "junit", "coverage"])]
    repair: bool,
    /// With --repair, how long to search for each tape [default: 120]
    #[arg(long, value_name = "SECS", value_parser = seconds, requires = "repair")]
    time: Option<Duration>,
    /// Compare failing tests with this git revision, and not with the version that last passed
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// Run only tests whose name contains TEXT, in any case; may be repeated
    #[arg(long, short, value_name = "TEXT")]
    filter: Vec<String>,
    /// Run only the Kth of N equal parts
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Print the tests' names instead of running them
    #[arg(long, conflicts_with_all = ["bless", "junit"])]
    list: bool,
    /// Run the tests again whenever a file that they use is saved, until Ctrl-C
    #[arg(long, short, conflicts_with_all = ["bless", "list"])]
    watch: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the lines that the tests ran and missed, in LCOV's format
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    coverage: Option<PathBuf>,
    /// Where failures leave their pictures and report.html
    #[arg(long, short, value_name = "DIR", default_value = USUAL_FOLDER)]
    out: PathBuf,
    /// How many tests run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    limits: LimitArgs,
    /// The longest that a test in Lua may take, frames included; 0 for no limit [default: 60]
    #[arg(long, value_name = "SECS", value_parser = seconds, help_heading = "Limits")]
    script_timeout: Option<Duration>,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let parts = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
    parts
        .filter(|&(k, n)| (1..=n).contains(&k))
        .ok_or("give K/N with K from 1 to N, such as 2/4".into())
}

pub fn run(args: &TestArgs) -> Result<(), Failure> {
    if args.watch {
        watch::repeat(&args.paths, &args.out, |reader| run_once(args, reader))
    } else {
        run_once(args, FileReader::default())
    }
}

fn run_once(args: &TestArgs, reader: FileReader) -> Result<(), Failure> {
    let start = Instant::now();
    let mut outputs = Outputs::sparing([]);
    let coverage =
        args.coverage.as_ref().map(|path| CoverageFile::create(path, &mut outputs)).transpose()?;
    let settings = settings(args, coverage.as_ref(), reader);
    let suite = choose(args, settings.clone())?;
    let names: Vec<String> = suite.names().collect();
    if args.list {
        names.iter().for_each(output::print);
        return Ok(());
    }
    interrupt::catch();
    let create = |path| Ok((path, outputs.create_with_folder(path, OutputKind::Other)?));
    let junit = args.junit.as_deref().map(create).transpose()?;
    let (outcomes, swept) = run_aloud(suite)?;
    if args.repair && outcomes.len() == names.len() {
        let time = args.time.unwrap_or(REPAIR_TIME);
        let search = SearchSettings { time, jobs: settings.jobs, ..SearchSettings::default() };
        return repair::mend_all(&outcomes, &settings, search, &args.out);
    }

    let covered = coverage.as_ref().map(CoverageFile::files).unwrap_or_default();
    let page = |failures: &[Failed]| html::page(failures, outcomes.len(), &covered);
    let results = Results::save(&args.out, &outcomes, page);
    for group in by_cause(&results.failures) {
        output::print(group.for_terminal());
    }
    let unfinished = &names[outcomes.len()..];
    summarise(&outcomes, unfinished.len(), args.bless.then_some(swept), start.elapsed());
    coverage.map_or(Ok(()), CoverageFile::finish)?;
    if let Some(report) = &results.report {
        output::print(format!("report: {}", printable(&report.to_string_lossy())));
    }
    if let Some((path, mut file)) = junit {
        let report = junit::report(&outcomes, &results.failures, unfinished, start.elapsed());
        let written = report
            .to_string()
            .map_err(io::Error::other)
            .and_then(|xml| file.write_all(xml.as_bytes()))
            .and_then(|()| file.finish());
        written.map_err(|cause| Failure::cannot_write(path, cause))?;
    }
    output::flush()?;
    if !unfinished.is_empty() {
        return Err(Failure::interrupted("interrupted"));
    }
    if outcomes.iter().flat_map(|outcome| &outcome.problems).any(|it| it.is_disk_error) {
        return Err(Failure::command("the goldens could not be written"));
    }
    if results.failures.is_empty() { Ok(()) } else { Err(Failure::cart("")) }
}

fn settings(args: &TestArgs, coverage: Option<&CoverageFile>, reader: FileReader) -> Settings {
    let mut settings = Settings {
        bless: args.bless,
        force: args.force,
        against: args.against.clone(),
        coverage: coverage.map(|it| it.coverage.clone()),
        reader,
        ..Settings::default()
    };
    settings.limits = args.limits.over(settings.limits);
    settings.jobs = args.jobs.unwrap_or(settings.jobs);
    settings.script_timeout =
        args.script_timeout.or(settings.script_timeout).filter(|it| !it.is_zero());
    settings
}

/// The tests that the paths, the filter and the shard leave.
fn choose(args: &TestArgs, settings: Settings) -> Result<Suite, Failure> {
    if let Some(path) = args.paths.iter().find(|path| !path.exists()) {
        let hint = match path.to_string_lossy() {
            name if name == "tests" => {
                "`cartwheel CART --record tests/first.tape` makes one".into()
            }
            name if name.contains(['/', '.']) => "check the path".into(),
            name => format!("to choose tests by name, use --filter {name}"),
        };
        let message = format!("no test was found: {} does not exist; {hint}", path.display());
        return Err(Failure::of_loading(path, message));
    }
    if let Some(revision) = &args.against {
        check_revision(&args.paths[0], revision).map_err(Failure::command)?;
    }
    let mut suite = Suite::find(&args.paths, settings).map_err(Failure::command)?;
    suite.warnings.iter().for_each(|warning| output::warn(warning));

    let found = suite.names().len();
    if found == 0 {
        let paths: Vec<_> = args.paths.iter().map(|path| path.to_string_lossy()).collect();
        return Err(Failure::command(format!(
            "no test was found in {}: a test is a .tape with a line `cart PATH`, or a *_test.lua",
            paths.join(", ")
        )));
    }
    if !args.filter.is_empty() {
        let wanted: Vec<String> = args.filter.iter().map(|text| text.to_lowercase()).collect();
        suite.retain(|name| wanted.iter().any(|text| name.to_lowercase().contains(text)));
        if suite.names().len() == 0 {
            let found = counted(found, "test");
            return Err(Failure::command(format!(
                "the filter matches none of {found}; see --list"
            )));
        }
    }
    if let Some((part, parts)) = args.shard {
        let mut turns = (1..=parts).cycle();
        suite.retain(|_| turns.next() == Some(part));
    }
    Ok(suite)
}

/// Prints a line for each test. Gives the outcomes, and how many goldens of deleted tests went.
fn run_aloud(suite: Suite) -> Result<(Vec<Outcome>, usize), Failure> {
    let (total, mut done, mut swept) = (suite.names().len(), 0, 0);
    let (mut progress, mut outcomes) = (ProgressLine::new(), Vec::with_capacity(total));
    let mut warned = HashSet::new();
    let ran = suite.run(&mut |news| {
        match news {
            Progress::Finished(outcome) => {
                done += 1;
                progress.clear();
                let (style, verdict) = if outcome.passed() { (GREEN, "ok") } else { (RED, "FAIL") };
                let seconds = outcome.duration.as_secs_f64();
                let slow = if seconds < 1.0 { String::new() } else { format!(" ({seconds:.1} s)") };
                output::print(format!("{style}{verdict:4}{style:#} {}{slow}", outcome.name()));
                for change in &outcome.changes {
                    output::print(format!("     {YELLOW}{change}{YELLOW:#}"));
                }
                for warning in &outcome.warnings {
                    if warned.insert(warning.clone()) {
                        output::warn(warning);
                    }
                }
                outcomes.push(if outcome.passed() { outcome.brief() } else { outcome.clone() });
            }
            Progress::Waiting(name) => {
                progress.show(|| format!("{done}/{total} done; running {name}"))
            }
            Progress::Swept(change) => {
                swept += 1;
                output::print(format!("     {YELLOW}{change}{YELLOW:#} (its test is gone)"));
            }
            Progress::Stale(golden) => {
                progress.clear();
                output::warn(&format!("no test compares {}; --bless removes it", golden.display()));
            }
        }
        if interrupted() || output::flush().is_err() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    progress.clear();
    ran.map_err(Failure::command)?;
    Ok((outcomes, swept))
}

fn summarise(outcomes: &[Outcome], unfinished: usize, swept: Option<usize>, time: Duration) {
    let failed = outcomes.iter().filter(|outcome| !outcome.passed()).count();
    let style = if failed + unfinished == 0 { GREEN } else { RED };
    let mut line = format!("\n{style}{} passed, {failed} failed", outcomes.len() - failed);
    if unfinished > 0 {
        line += &format!(", {unfinished} not run");
    }
    line += &format!("{style:#} in {:.2} s", time.as_secs_f64());
    if let Some(swept) = swept {
        let changes = swept + outcomes.iter().map(|outcome| outcome.changes.len()).sum::<usize>();
        line += &format!("; {} changed", counted(changes, "golden"));
    }
    output::print(line);
    let failures = || outcomes.iter().filter(|outcome| !outcome.passed());
    for advice in BTreeSet::from_iter(failures().filter_map(|outcome| outcome.advice.as_ref())) {
        output::print(printable(advice));
    }
    if swept.is_none() && failures().any(Outcome::needs_repair) {
        output::print("If an edit has put a tape's input out of step, --repair finds new input.");
    }
    let mut problems = failures().flat_map(|outcome| &outcome.problems);
    if swept.is_none() && problems.any(|problem| problem.golden.is_some()) {
        output::print("If the new output is right, add --bless to accept it.");
    }
}
