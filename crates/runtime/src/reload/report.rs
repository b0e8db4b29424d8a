//! What a reload tells the author: counts of what it applied, and notes on what it could not. The front ends show it.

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
    /// How the game competes with an edited value, if it does. The edit was applied all the same.
    pub conflict: Option<String>,
}

impl Reloaded {
    pub(super) fn count(&mut self, (what, count): EditCount) {
        match self.changes.iter_mut().find(|(known, _)| *known == what) {
            Some((_, total)) => *total += count,
            None if count > 0 => self.changes.push((what, count)),
            None => {}
        }
    }

    pub(super) fn add(&mut self, plan: &Plan) {
        self.count(("function", plan.functions));
        self.count(("value", plan.values));
        self.count(("name", plan.names));
        self.notes.extend(plan.notes.iter().map(|note| printable(note)));
        self.conflict = self.conflict.take().or(plan.conflict.as_deref().map(printable));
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
        if let Some(conflict) = &self.conflict {
            write!(f, "; {conflict}")?;
        }
        Ok(())
    }
}
