//! Which `pmem` slots the front end is to store.

use super::Session;
use crate::Event;

/// A replay can leave the console with other slots than were earned. Those are not stored: a slot is, only
/// when a frame that is played changes it.
pub struct SavedGame {
    /// What the console had when it was last looked at.
    pub seen: [u32; 256],
    /// What the front end has.
    pub stored: [u32; 256],
}

impl Session {
    /// Keeps what a replay has just done to the slots from being stored.
    pub(super) fn pass_over_saved_game(&mut self) {
        if let Some(saved) = &mut self.saved {
            saved.seen = self.timeline.console().saved();
        }
    }

    /// Only a person's own play is saved, and never a tape's.
    pub(super) fn flush_saved_game(&mut self) {
        if !self.options.setup.interactive || self.settings.tape.is_some() {
            return;
        }
        let seen = self.console().saved();
        let stored =
            match &self.saved {
                None => seen,
                Some(last) if last.seen == seen => return,
                Some(last) => std::array::from_fn(|n| {
                    if seen[n] == last.seen[n] { last.stored[n] } else { seen[n] }
                }),
            };
        self.saved = Some(SavedGame { seen, stored });
        self.events.push(Event::Saved(stored.into()));
    }
}
