//! A module's name, as far as it is known.

use std::fmt;

use super::terms::Table;

/// No module has a longer name, and this keeps what is joined in a loop from growing.
const LENGTH_LIMIT: usize = 4096;

/// `start`, then what the gap stands for, then `end`. With no gap, `end` is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::project::bundle) struct Name {
    pub start: String,
    gap: Option<Gap>,
    end: String,
    /// The list that a part of it comes from, such as one of levels.
    pub list: Option<Table>,
    /// Whether the code has that part elsewhere too, and so may treat it apart from the other items.
    pub is_singled_out: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Number,
    Anything,
}

impl Name {
    pub(super) fn exactly(text: impl Into<String>) -> Self {
        Self { start: text.into(), ..Self::default() }
    }

    pub(super) fn number() -> Self {
        Self { gap: Some(Gap::Number), ..Self::default() }
    }

    pub(super) fn unknown() -> Self {
        Self { gap: Some(Gap::Anything), ..Self::default() }
    }

    pub fn exact(&self) -> Option<&str> {
        self.gap.is_none().then_some(&self.start)
    }

    /// Whether so little of it is known that it could mean any file.
    pub fn is_unknown(&self) -> bool {
        let mut known = self.start.chars().chain(self.end.chars());
        self.gap == Some(Gap::Anything) && !known.any(char::is_alphanumeric)
    }

    /// The parts that are known.
    pub fn parts(&self) -> [&str; 2] {
        [&self.start, &self.end]
    }

    pub(super) fn followed_by(&self, next: &Self) -> Self {
        let listed = if self.list.is_some() { self } else { next };
        let (start, gap, end) = match (self.gap, next.gap) {
            (None, gap) => (self.start.clone() + &next.start, gap, next.end.clone()),
            (gap, None) => (self.start.clone(), gap, self.end.clone() + &next.start),
            (Some(_), Some(_)) => (self.start.clone(), Some(Gap::Anything), next.end.clone()),
        };
        if start.len() + end.len() > LENGTH_LIMIT {
            return Self::unknown();
        }
        Self { start, gap, end, list: listed.list, is_singled_out: listed.is_singled_out }
    }

    /// The ways in which it can spell `path`, which has `/` where a name may have `.` or `/`.
    pub fn spellings_of(&self, path: &str) -> Vec<String> {
        let [start, end] = self.parts().map(|part| part.replace('.', "/"));
        let Some(middle) = path.strip_prefix(&start).and_then(|rest| rest.strip_suffix(&end))
        else {
            return Vec::new();
        };
        let fits = match self.gap {
            None => middle.is_empty(),
            Some(Gap::Number) => middle.trim().parse::<i64>().is_ok(),
            Some(Gap::Anything) => true,
        };
        let mut middles = vec![middle.replace('/', "."), middle.to_owned()];
        middles.dedup();
        middles.retain(|_| fits);
        middles.iter().map(|middle| format!("{}{middle}{}", self.start, self.end)).collect()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.start, if self.gap.is_some() { "*" } else { "" }, self.end)
    }
}
