//! A module's name, as far as it is known.

use std::fmt;

/// Past either of these a name counts as unknown, which keeps what is joined in a loop from growing.
const LENGTH_LIMIT: usize = 4096;
const GAP_LIMIT: usize = 4;

/// Known text, with gaps in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::project::bundle) struct Name {
    /// What comes before the first gap.
    pub start: String,
    gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Gap {
    is_number: bool,
    /// The text after it.
    then: String,
}

impl Name {
    pub(super) fn exactly(text: impl Into<String>) -> Self {
        Self { start: text.into(), gaps: Vec::new() }
    }

    pub(super) fn number() -> Self {
        Self { start: String::new(), gaps: vec![Gap { is_number: true, then: String::new() }] }
    }

    pub(super) fn unknown() -> Self {
        Self { start: String::new(), gaps: vec![Gap { is_number: false, then: String::new() }] }
    }

    /// `text`, with anything in place of each `mark`.
    pub(super) fn with_gaps_at(mark: char, text: &str) -> Self {
        let parts = text.split(mark).map(Self::exactly);
        parts
            .reduce(|name, part| name.followed_by(&Self::unknown()).followed_by(&part))
            .unwrap_or_default()
    }

    pub fn exact(&self) -> Option<&str> {
        self.gaps.is_empty().then_some(&self.start)
    }

    /// Whether so little of it is known that it could mean any file.
    pub fn is_unknown(&self) -> bool {
        self.gaps.iter().any(|gap| !gap.is_number)
            && !self.parts().flat_map(str::chars).any(char::is_alphanumeric)
    }

    /// The parts that are known.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        [&*self.start].into_iter().chain(self.gaps.iter().map(|gap| &*gap.then))
    }

    pub(super) fn followed_by(&self, next: &Self) -> Self {
        let mut joined = self.clone();
        match joined.gaps.last_mut() {
            Some(last) => last.then += &next.start,
            None => joined.start += &next.start,
        }
        for gap in &next.gaps {
            let is_full = joined.gaps.len() == GAP_LIMIT;
            match joined.gaps.last_mut() {
                Some(last) if last.then.is_empty() || is_full => {
                    last.is_number &= gap.is_number && last.then.is_empty();
                    last.then.clone_from(&gap.then);
                }
                _ => joined.gaps.push(gap.clone()),
            }
        }
        if joined.parts().map(str::len).sum::<usize>() > LENGTH_LIMIT {
            Self::unknown()
        } else {
            joined
        }
    }

    /// The ways in which it can spell `path`, which has `/` where a name may have `.` or `/`.
    pub fn spellings_of(&self, path: &str) -> Vec<String> {
        let Some(fillings) = after(path, &self.start).and_then(|rest| fill(&self.gaps, rest))
        else {
            return Vec::new();
        };
        let spelling = |separator: &str| {
            let gaps = self.gaps.iter().zip(&fillings);
            let filled = gaps.map(|(gap, it)| it.replace('/', separator) + &gap.then);
            self.start.clone() + &filled.collect::<String>()
        };
        let mut spellings = vec![spelling("."), spelling("/")];
        spellings.dedup();
        spellings
    }
}

/// The rest of `path`, if it starts with this part of a name.
fn after<'a>(path: &'a str, part: &str) -> Option<&'a str> {
    path.strip_prefix(&part.replace('.', "/"))
}

/// What each of the gaps must hold for them to make `path`.
fn fill<'a>(gaps: &[Gap], path: &'a str) -> Option<Vec<&'a str>> {
    let Some((gap, later)) = gaps.split_first() else { return path.is_empty().then(Vec::new) };
    (0..=path.len()).filter_map(|at| path.split_at_checked(at)).find_map(|(filling, rest)| {
        if gap.is_number && filling.trim().parse::<i64>().is_err() {
            return None;
        }
        Some([vec![filling], fill(later, after(rest, &gap.then)?)?].concat())
    })
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts().collect::<Vec<_>>().join("*"))
    }
}
