//! What failures leave in the results folder, and the account of each that every report gives.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cartwheel_machine::text::printable;

use crate::host::files::write_whole;
use crate::outputs::overwrite::{OutputKind, Outputs, REPORT_OPENING};
use crate::project::TapeOnDisk;
use crate::terminal::Failure;
use crate::terminal::output::{self, RED, page_command, window_command};
use crate::testing::{Outcome, Problem, Replay};

/// How the files that a failure leaves end. A replay is a tape, but must not be taken for a test.
const ENDINGS: [&str; 4] = [".actual.png", ".diff.png", ".actual.txt", ".replay"];

#[derive(Default)]
pub struct Results<'a> {
    pub failures: Vec<Failed<'a>>,
    pub report: Option<PathBuf>,
}

pub struct Failed<'a> {
    pub outcome: &'a Outcome,
    /// For each problem, labels and the files or command that they stand before.
    pub leads: Vec<Vec<(&'static str, String)>>,
}

impl<'a> Results<'a> {
    /// Replaces what earlier runs of these tests left. With no failure and no page, it creates nothing.
    ///
    /// Files that cannot be written get a warning, since they must not hide why the tests failed.
    pub fn save(
        root: &Path,
        outcomes: &'a [Outcome],
        page: impl FnOnce(&[Failed]) -> Option<String>,
    ) -> Self {
        let mut writer = Evidence { root, first_failure: None };
        let mut results = Self::default();
        for outcome in outcomes {
            let folder = root.join(folder_name(&outcome.name()));
            clear(&folder);
            if !outcome.passed() {
                let leads = outcome.problems.iter().map(|it| writer.leads(&folder, outcome, it));
                results.failures.push(Failed { outcome, leads: leads.collect() });
            }
        }
        let report = root.join("report.html");
        if let Some(page) = page(&results.failures) {
            let allowed = || Outputs::sparing([]).create(&report, OutputKind::Report);
            match report.exists().then(allowed) {
                Some(Err(failure)) => output::warn(&failure.message),
                _ => results.report = writer.write(report, page.as_bytes()),
            }
        } else if fs::read(&report).is_ok_and(|page| page.starts_with(REPORT_OPENING.as_bytes())) {
            let _ = fs::remove_file(report);
        }
        writer.first_failure.iter().for_each(|failure| output::warn(&failure.message));
        results
    }
}

impl Failed<'_> {
    pub fn for_terminal(&self) -> String {
        let details = self.details().replace('\n', "\n  ");
        format!("\n{RED}{}{RED:#}\n  {}", self.outcome.name(), details.trim_end())
    }

    pub fn details(&self) -> String {
        let mut text = String::new();
        for (problem, leads) in self.outcome.problems.iter().zip(&self.leads) {
            let _ = writeln!(text, "{}", problem.message);
            for (label, lead) in leads {
                let _ = writeln!(text, "  {label:11} {lead}");
            }
        }
        if !self.outcome.log.is_empty() {
            text += "output:\n";
            self.outcome.log.lines().for_each(|line| text += &format!("  {line}\n"));
        }
        text
    }
}

struct Evidence<'a> {
    root: &'a Path,
    first_failure: Option<Failure>,
}

impl Evidence<'_> {
    fn leads(
        &mut self,
        folder: &Path,
        outcome: &Outcome,
        problem: &Problem,
    ) -> Vec<(&'static str, String)> {
        // A snap's name cannot hold a plus, so this is none of theirs.
        let golden = problem.golden.as_deref().unwrap_or("+error.png");
        let (stem, extension) = golden.rsplit_once('.').unwrap_or((golden, "png"));
        let mut leads = Vec::new();
        for (label, ending, bytes) in [
            (
                if problem.golden.is_some() { "actual:" } else { "screen:" },
                format!("actual.{extension}"),
                &problem.actual,
            ),
            ("difference:", "diff.png".into(), &problem.difference),
        ] {
            let path = folder.join(format!("{stem}.{ending}"));
            let written = bytes.as_ref().and_then(|bytes| self.write(path, bytes));
            leads.extend(written.map(|path| (label, printable(&path.to_string_lossy()))));
        }
        if let Some(replay) = &problem.replay {
            let is_tape =
                outcome.file.extension().is_some_and(|it| it.eq_ignore_ascii_case("tape"));
            let tape = match is_tape {
                true => Some(outcome.file.clone()),
                false => self.write_replay(folder.join(format!("{stem}.replay")), replay),
            };
            let files = tape.zip(replay.tape.files("cart").next());
            if let Some((tape, cart)) = files {
                leads.push(("see it:", window_command(&cart, &tape, replay.frame)));
                leads.push(("share it:", page_command(&cart, &tape, replay.frame)));
                if !replay.is_exact {
                    let caveat = "those replay input only, not what the test set, poked or called";
                    leads.push(("", caveat.into()));
                }
            }
        }
        leads
    }

    fn write_replay(&mut self, path: PathBuf, replay: &Replay) -> Option<PathBuf> {
        let tape = (*replay.tape).clone().moved_to(&path);
        self.write(path, tape.to_string().as_bytes())
    }

    fn write(&mut self, path: PathBuf, bytes: &[u8]) -> Option<PathBuf> {
        let written = || -> io::Result<()> {
            if !self.root.exists() {
                fs::create_dir_all(self.root)?;
                write_whole(&self.root.join(".gitignore"), b"*\n")?;
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            write_whole(&path, bytes)
        };
        match written() {
            Ok(()) => return Some(path),
            Err(cause) => self.first_failure.get_or_insert(Failure::cannot_write(&path, cause)),
        };
        None
    }
}

/// `text` without the characters that neither HTML nor XML may hold, even escaped.
pub fn for_markup(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// The readable end of a test's name, and a checksum that tells similar names apart.
fn folder_name(test: &str) -> String {
    let words: Vec<&str> =
        test.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let readable: Vec<char> = words.join("-").chars().collect();
    let readable: String = readable[readable.len().saturating_sub(48)..].iter().collect();
    format!("{}-{:08x}", readable.trim_start_matches('-'), crc32fast::hash(test.as_bytes()))
}

fn clear(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if ENDINGS.iter().any(|ending| entry.file_name().to_string_lossy().ends_with(ending)) {
            let _ = fs::remove_file(entry.path());
        }
    }
    // This fails, as it should, if anything else is there.
    let _ = fs::remove_dir(folder);
}
