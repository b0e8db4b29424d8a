//! What a reload tells the author.

use std::fmt;

use cartwheel_machine::machine::EditCount;
use cartwheel_machine::text::printable;

use super::merge::Plan;

/// What a reload applied. `Display` gives a brief note, such as `2 functions, 1 value, 3 tiles`.
#[derive(Clone, Debug, Default)]
pub struct Reloaded {
    /// What could not be applied, a short sentence each, which begins with a file and a line.
    pub notes: Vec<String>,
    changes: Vec<EditCount>,
    pub rival: Option<String>,
}

impl Reloaded {
    pub(super) fn count(&mut self, (what, count): EditCount) {
        match self.changes.iter_mut().find(|(known, _)| *known == what) {
            Some((_, total)) => *total += count,
            None => self.changes.extend((count > 0).then_some((what, count))),
        }
    }

    pub(super) fn add(&mut self, plan: &Plan) {
        [("function", plan.functions), ("value", plan.values), ("name", plan.names)]
            .into_iter()
            .for_each(|it| self.count(it));
        self.notes.extend(plan.notes.iter().map(|note| printable(note)));
        self.rival = self.rival.take().or(plan.rival.as_deref().map(printable));
        self.notes.sort();
        self.notes.dedup();
    }
}

impl fmt::Display for Reloaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |(what, count): &EditCount| {
            format!("{count} {what}{}", if *count == 1 { "" } else { "s" })
        };
        let parts: Vec<String> = self.changes.iter().map(counted).collect();
        if parts.is_empty() {
            return f.write_str("no change to the game");
        }
        f.write_str(&parts.join(", "))?;
        self.rival.iter().try_for_each(|rival| write!(f, "; {rival}"))
    }
}
