//! What failures leave in the results folder, and the account of each that every report gives.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use cartwheel_machine::text::printable;

use crate::cli::evidence::Evidence;
use crate::outputs::overwrite::{OutputKind, Outputs, REPORT_OPENING};
use crate::project::TapeOnDisk;
use crate::terminal::output::{self, RED, counted, page_command, window_command};
use crate::testing::{Cause, Outcome, Problem, Replay};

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
    pub fn save(
        root: &Path,
        outcomes: &'a [Outcome],
        page: impl FnOnce(&[Failed]) -> Option<String>,
    ) -> Self {
        let mut writer = Evidence::new(root);
        let mut results = Self::default();
        for outcome in outcomes {
            let folder = writer.folder_of(&outcome.name());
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

/// Failures that have one cause, or one failure whose cause is not known.
pub struct Group<'a> {
    /// As the first of them shows it.
    pub cause: Option<&'a Cause>,
    /// Each with its place among all failures.
    pub failures: Vec<(usize, &'a Failed<'a>)>,
}

pub fn by_cause<'a>(failures: &'a [Failed<'a>]) -> Vec<Group<'a>> {
    let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::new());
    for (index, failed) in failures.iter().enumerate() {
        let cause = failed.outcome.cause.as_deref();
        let place = cause.map_or(groups.len(), |cause| {
            *places.entry(&cause.account.key).or_insert(groups.len())
        });
        if place == groups.len() {
            groups.push(Group { cause, failures: Vec::new() });
        }
        groups[place].failures.push((index, failed));
    }
    groups
}

impl Group<'_> {
    pub fn title(&self) -> String {
        let first = self.failures[0].1.outcome.name();
        match self.failures.len() {
            1 => first,
            count => format!("{} fail for one reason, as {first} shows", counted(count, "test")),
        }
    }

    pub fn for_terminal(&self) -> String {
        let indented = |text: String| format!("  {}", text.trim_end().replace('\n', "\n  "));
        let mut text = format!("\n{RED}{}{RED:#}\n", self.title());
        let Some(cause) = self.cause else {
            return text + &indented(self.failures[0].1.details(false));
        };
        text += &indented(cause.account.to_string());
        for (_, failed) in &self.failures {
            let _ = write!(
                text,
                "\n\n  {}\n{}",
                failed.heading(),
                indented(indented(failed.details(true)))
            );
        }
        text
    }
}

impl Failed<'_> {
    /// Its name, and how its own play has fared beside the version that passed.
    pub fn heading(&self) -> String {
        let account = self.outcome.cause.as_ref().map(|cause| &cause.account);
        let first = account
            .and_then(|it| it.first_picture)
            .map(|frame| format!(", whose picture first differs in frame {frame}"));
        let lost = if account.is_some_and(|it| it.has_lost_its_way) {
            " (it has lost its way)"
        } else {
            ""
        };
        format!("{}{}{lost}", self.outcome.name(), first.unwrap_or_default())
    }

    /// If it `is_brief`, only the first problem has its files and commands, and only an error the output.
    pub fn details(&self, is_brief: bool) -> String {
        let (mut text, mut has_leads) = (String::new(), false);
        for (problem, leads) in self.outcome.problems.iter().zip(&self.leads) {
            let _ = writeln!(text, "{}", problem.message);
            if !(is_brief && has_leads) {
                has_leads |= !leads.is_empty();
                for (label, lead) in leads {
                    let _ = writeln!(text, "  {label:11} {lead}");
                }
            }
        }
        let has_error = self.outcome.problems.iter().any(|problem| problem.golden.is_none());
        if !self.outcome.log.is_empty() && (has_error || !is_brief) {
            text += "output:\n";
            self.outcome.log.lines().for_each(|line| text += &format!("  {line}\n"));
        }
        text
    }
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
                if !replay.is_exact() {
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
}

/// `text` without the characters that neither HTML nor XML may hold, even escaped.
pub fn for_markup(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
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
