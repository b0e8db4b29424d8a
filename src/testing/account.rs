//! A comparison of two versions in words, with the cause first.

use std::fmt;

use cartwheel_machine::text::printable;
use cartwheel_runtime::compare::{Comparison, Finding, FindingKind, LostFunction, Verdict};

const MOST_LISTED: usize = 5;

/// Its text is safe to print on a terminal.
#[derive(Debug)]
pub struct Account {
    /// The same for failures that have one cause.
    pub key: String,
    /// Each with its label, which is empty where a line goes on from the one before.
    pub lines: Vec<(&'static str, String)>,
    /// The first frame in which the picture differs.
    pub first_picture: Option<u64>,
    pub has_lost_its_way: bool,
}

impl Account {
    /// `against` names the old version. `tidy` is applied to each line.
    pub fn of(
        comparison: &Comparison,
        against: Option<&str>,
        tidy: &dyn Fn(&str) -> String,
    ) -> Self {
        let mut lines = Vec::new();
        let mut add = |label, texts: Vec<String>| {
            for (index, text) in texts.iter().enumerate() {
                lines.push((
                    if index == 0 { label } else { "" },
                    printable(&tidy(text)).replace('\n', " "),
                ));
            }
        };
        // Once the play has gone another way, all that follows may only be a consequence.
        let Comparison { findings, edits, .. } = comparison;
        let leading = findings
            .iter()
            .position(|finding| finding.is_of_play)
            .map_or(findings.len(), |at| at + 1);
        let suspects = findings[..leading].iter().filter_map(|finding| finding.suspect.as_ref());
        let suspects = suspects.map(|suspect| {
            let edit = suspect.edit.as_ref().or(edits.first().filter(|_| edits.len() == 1));
            edit.map_or(suspect.account.clone(), ToString::to_string)
        });
        let edited_calls = findings.iter().flat_map(|finding| &finding.edited_calls);
        let mut causes = Vec::new();
        for cause in suspects.chain(edited_calls.map(ToString::to_string)) {
            if !causes.contains(&cause) {
                causes.push(cause);
            }
        }
        let mut other_edits: Vec<_> =
            edits.iter().map(ToString::to_string).filter(|edit| !causes.contains(edit)).collect();
        if causes.is_empty() && !findings.is_empty() {
            causes = listed(std::mem::take(&mut other_edits));
            if causes.len() > 1 {
                causes.insert(0, "one of these edits:".into());
            }
        }
        let key = tidy(&causes.join("\n"));
        add("cause:", causes);

        for (index, finding) in findings.iter().enumerate() {
            add(label_of(finding), lines_of(finding, index < leading));
        }
        if comparison.has_skipped_frames {
            add(
                "note:",
                vec!["the heap is large, so variables were compared only every few frames".into()],
            );
        }
        if !findings.is_empty() {
            add("play:", vec![verdict(comparison)]);
        }
        add("at start:", listed(comparison.edited_values.clone()));
        add(if findings.is_empty() { "edits:" } else { "also:" }, listed(other_edits));
        if findings.is_empty() {
            add("play:", vec![format!("the same in all {} frames", comparison.frames)]);
        }
        add("against:", Vec::from_iter(against.map(String::from)));
        Self {
            key,
            lines,
            first_picture: comparison.finding(FindingKind::Picture).map(|finding| finding.frame),
            has_lost_its_way: matches!(comparison.verdict, Verdict::Lost(_)),
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|(label, text)| writeln!(f, "{label:9} {text}"))
    }
}

fn label_of(finding: &Finding) -> &'static str {
    match finding.kind {
        FindingKind::Random => "random:",
        FindingKind::Variable => "variable:",
        FindingKind::Memory => "memory:",
        FindingKind::Picture => "picture:",
        FindingKind::Sound => "sound:",
        FindingKind::Trace => "trace:",
        FindingKind::Ending => "end:",
    }
}

fn lines_of(finding: &Finding, is_leading: bool) -> Vec<String> {
    let mut lines = vec![format!("frame {}: {}", finding.frame, finding.headline)];
    if is_leading
        || matches!(
            finding.kind,
            FindingKind::Variable | FindingKind::Picture | FindingKind::Random
        )
    {
        lines.extend(finding.details.iter().cloned());
    }
    lines.extend(
        finding.suspect.as_ref().filter(|_| is_leading).map(|suspect| suspect.account.clone()),
    );
    lines
}

fn verdict(comparison: &Comparison) -> String {
    match &comparison.verdict {
        Verdict::SamePlay if comparison.finding(FindingKind::Picture).is_some() => {
            "the same; only its looks differ".into()
        }
        Verdict::SamePlay => "the same: no variable goes another way".into(),
        Verdict::OtherPlay(Some(variable)) => {
            format!("differs only in {variable}, which starts with another value")
        }
        Verdict::OtherPlay(None) => "differs".into(),
        Verdict::Lost(lost) => {
            format!("has lost its way: it no longer reaches {}", lost_functions(lost))
        }
    }
}

/// The first that is missed, which is where the play strays, and the last, which is how far it used to get.
pub fn lost_functions(lost: &[LostFunction]) -> String {
    let name = |function: &LostFunction| {
        format!("{} ({}; frame {})", function.name, function.place, function.frame)
    };
    match lost {
        [first, second, between @ .., last] if between.len() > 1 => {
            format!(
                "{}, {}, {} others, or {}",
                name(first),
                name(second),
                between.len(),
                name(last)
            )
        }
        all => all.iter().map(name).collect::<Vec<_>>().join(", "),
    }
}

fn listed(mut items: Vec<String>) -> Vec<String> {
    if items.len() > MOST_LISTED + 1 {
        let more = items.split_off(MOST_LISTED).len();
        items.push(format!("and {more} more"));
    }
    items
}
