//! What a reload tells the author: counts of what it applied, and notes on what it could not. The front ends show it.

use std::collections::BTreeSet;
use std::fmt;

use cartwheel_machine::machine::EditCount;
use cartwheel_machine::text::printable;

use super::merge::Plan;

/// A brief note names no more places than this.
const MOST_NAMES: usize = 6;

/// What a reload applied. `Display` gives a brief note, such as `2 functions, 1 value, 3 tiles`.
#[derive(Clone, Debug, Default)]
pub struct Reloaded {
    /// What could not be applied, a short sentence each, which begins with a file and a line.
    pub notes: Vec<String>,
    changes: Vec<EditCount>,
    /// How the game competes with an edited value, if it does. The edit was applied all the same.
    pub conflict: Option<String>,
    /// The names of the places in which the edit has reached what play built.
    reached_in_play: BTreeSet<String>,
    /// The names of the places that keep what play gave them, though the author has changed their first value.
    pub left_to_play: BTreeSet<String>,
    /// How many objects play has built in frames that were not played again, and which the edit is unlikely to concern.
    pub unchecked: usize,
}

impl Reloaded {
    /// Whether the save has changed nothing in the game.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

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
        self.reached_in_play.extend(plan.reached_in_play.iter().map(|name| printable(name)));
        self.left_to_play.extend(plan.left_to_play.iter().map(|name| printable(name)));
        self.conflict = self.conflict.take().or(plan.conflict.as_deref().map(printable));
        self.add_notes(&plan.notes);
    }

    pub(super) fn add_notes(&mut self, notes: &[String]) {
        self.notes.extend(notes.iter().map(|note| printable(note)));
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
            f.write_str("no change to the game")?;
        }
        f.write_str(&parts.join(", "))?;
        if let Some(conflict) = &self.conflict {
            write!(f, "; {conflict}")?;
        }
        for (what, names) in [
            ("set in what play built", &self.reached_in_play),
            ("kept where play has changed it", &self.left_to_play),
        ] {
            let mut shown = Vec::from_iter(names.iter().take(MOST_NAMES).cloned());
            if let more @ 1.. = names.len() - shown.len() {
                shown.push(format!("{more} more"));
            }
            if !shown.is_empty() {
                write!(f, "; {what}: {}", shown.join(", "))?;
            }
        }
        if self.unchecked > 0 {
            write!(f, "; not checked: {} built in play", counted(&("object", self.unchecked)))?;
        }
        Ok(())
    }
}
