//! Assertions for `cargo test`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::{env, fs};

use cartwheel_machine::Picture;
use cartwheel_machine::text::{printable, without_log_commands};

use super::golden::Golden;
use super::outcome::test_name;
use super::{Progress, Settings, Suite, bless};

const HOW_TO_BLESS: &str = "If this is right, run again with CARTWHEEL_BLESS=1.";

fn blessing() -> bool {
    env::var_os("CARTWHEEL_BLESS").is_some_and(|value| value == "1")
}

/// Checks that the 240x136 screen of `picture` has exactly the pixels of the PNG at `golden`.
///
/// With `CARTWHEEL_BLESS=1` in the environment it writes the golden instead.
///
/// ```
/// use cartwheel::testing::assert_golden;
/// use cartwheel::{Button, Cart, Console, Input, Options};
///
/// let cart = Cart::load("tests/rust_example/ball.lua")?;
/// let mut console = Console::new(&cart, Options::default())?;
/// for _ in 0..30 {
///     console.tick(&Input::default().with(Button::RIGHT))?;
/// }
/// assert_golden(console.picture(), "tests/rust_example/rolled.png");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// If the pixels differ or the golden is missing. The message says where they differ, and names a
/// temporary folder with the actual picture and the difference.
#[track_caller]
pub fn assert_golden(picture: &Picture, golden: impl AsRef<Path>) {
    let path = golden.as_ref();
    let subject = path.display().to_string();
    let Some(problem) = Golden(path.to_owned()).check(&picture.screen(), &subject) else { return };
    if blessing() {
        match bless::write(path, &problem.actual.unwrap_or_default()) {
            Ok(change) => return eprintln!("{change}"),
            Err(message) => panic!("{message}"),
        }
    }
    let mut message = problem.message;
    if let Ok(folder) = tempfile::Builder::new().prefix("cartwheel-").tempdir() {
        let folder = folder.keep();
        for (name, png) in [("actual", problem.actual), ("difference", problem.difference)] {
            let file = folder.join(name).with_extension("png");
            if png.is_some_and(|png| fs::write(&file, png).is_ok()) {
                let _ = write!(message, "\n{name}: {}", file.display());
            }
        }
    }
    panic!("{message}\n{HOW_TO_BLESS}");
}

/// Runs the tapes and scripts at `path`, a test or a folder, as `cartwheel test` does.
///
/// With `CARTWHEEL_BLESS=1` in the environment it blesses them.
///
/// # Panics
///
/// If a test fails, or there is none.
#[track_caller]
pub fn assert_suite(path: impl AsRef<Path>) {
    let settings = Settings { bless: blessing(), ..Settings::default() };
    let suite = Suite::find([&path], settings)
        .unwrap_or_else(|error| panic!("{}", printable(&error.to_string())));
    let mut warnings = suite.warnings.clone();
    let mut outcomes = Vec::new();
    let ran = suite.run(&mut |news| {
        match news {
            Progress::Finished(outcome) => outcomes.push(outcome.clone()),
            Progress::Stale(golden) => {
                warnings.push(format!("no test compares {}", test_name(golden, None)))
            }
            _ => {}
        }
        ControlFlow::Continue(())
    });
    ran.unwrap_or_else(|error| panic!("{}", printable(&error.to_string())));
    assert!(!outcomes.is_empty(), "there is no test in {}", path.as_ref().display());
    let (mut report, mut told) = (String::new(), BTreeSet::new());
    warnings.extend(BTreeSet::from_iter(outcomes.iter().flat_map(|it| it.warnings.clone())));
    warnings.iter().for_each(|warning| eprintln!("warning: {}", without_log_commands(warning)));
    for outcome in &outcomes {
        outcome.changes.iter().for_each(|change| eprintln!("{change}"));
        if let Some(cause) = outcome
            .cause
            .as_ref()
            .filter(|cause| !outcome.passed() && told.insert(&cause.account.key))
        {
            report += &cause.account.to_string();
        }
        for problem in &outcome.problems {
            let _ = writeln!(report, "{}\n  {}", outcome.name(), problem.message);
        }
    }
    let (path, report) = (path.as_ref().display(), without_log_commands(&report));
    assert!(
        report.is_empty(),
        "{report}`cartwheel test {path}` shows more, and `--bless` accepts."
    );
}
