//! What a reload tells the author.

use std::fmt;

use super::patch::Patched;
use crate::machine::EditCount;

/// What a reload applied. `Display` gives a brief note, such as `2 functions, 1 value, 3 tiles`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reloaded {
    /// What could not be applied, a short sentence each.
    pub notes: Vec<String>,
    changes: Vec<EditCount>,
}

impl Reloaded {
    pub(super) fn count(&mut self, (what, count): EditCount) {
        match self.changes.iter_mut().find(|(known, _)| *known == what) {
            Some((_, total)) => *total += count,
            None => self.changes.extend((count > 0).then_some((what, count))),
        }
    }

    pub(super) fn add(&mut self, Patched { summary, old_calls, .. }: &Patched) {
        self.count(("function", summary.functions));
        self.count(("value", summary.values));
        let notes = [
            (summary.boot_edited, "BOOT was edited: restart or replay to run it"),
            (
                summary.stale_closures > 0,
                "closures made in play keep their old code: the new needs a local they lack",
            ),
            (*old_calls > 0, "a suspended coroutine finishes its call in the old code"),
            (summary.not_copied > 0, "a coroutine that the top level starts needs a restart"),
        ];
        for (_, note) in notes.into_iter().filter(|(applies, _)| *applies) {
            if !self.notes.iter().any(|known| known == note) {
                self.notes.push(note.into());
            }
        }
    }
}

impl fmt::Display for Reloaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |(what, count): &EditCount| {
            format!("{count} {what}{}", if *count == 1 { "" } else { "s" })
        };
        let parts: Vec<String> = self.changes.iter().map(counted).collect();
        f.write_str(&if parts.is_empty() {
            "no change to the game".into()
        } else {
            parts.join(", ")
        })
    }
}
