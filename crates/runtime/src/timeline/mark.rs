//! The mark: a frame whose snapshot is never dropped, so that the past always reaches back to it.

use super::Timeline;
use crate::{Cart, CartError, Reloaded};

impl Timeline {
    /// It may be later than the current frame, after a rewind. Playing on from before it moves it back to there.
    pub(crate) fn mark(&self) -> Option<u64> {
        self.mark
    }

    /// Marks the current frame, in place of any other.
    pub(crate) fn set_mark(&mut self) {
        self.mark = Some(self.console.frame());
        self.keep(false);
    }

    pub(crate) fn clear_mark(&mut self) {
        self.mark = None;
    }

    /// Goes to the mark and [reloads](Self::reload) there, giving up all later frames. After an error nothing has changed.
    pub(crate) fn reload_at_mark(&mut self, cart: &Cart) -> Result<Reloaded, CartError> {
        let (present, edition) = (self.console.snapshot(), self.edition);
        self.restore_before(self.mark.unwrap_or(self.console.frame()));
        self.reload(cart).inspect_err(|_| {
            self.console.restore(&present);
            self.edition = edition;
        })
    }

    /// The frames after the current one are being given up, and the marked one may be among them.
    pub(super) fn pull_mark_back(&mut self) {
        match (self.mark, self.console.frame()) {
            // Before the first frame there is no game to apply an edit to.
            (_, 0) => self.clear_mark(),
            (Some(mark), frame) if mark > frame => self.set_mark(),
            _ => {}
        }
    }
}
