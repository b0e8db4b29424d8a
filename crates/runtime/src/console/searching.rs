//! The console's side of a search for input, which plays millions of frames that nobody sees.

use super::Console;
use crate::Checkpoint;
use crate::lua::probe::function_id;

/// The work that a console leaves out. Each includes those before it. Under any, the picture stands still and the
/// screen's RAM is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortcuts {
    None,
    /// Drawing calls do nothing. That changes nothing in a game until it [reads the screen](Console::has_read_screen).
    Drawing,
    /// `map` does not call its remap callback. This and the next change a game whose callbacks do more than draw.
    Remapping,
    /// `BDR` and `SCN` are not called.
    Rows,
}

impl Console {
    /// Readies a console that has not started for many restores, and for [`answer`](crate::Inspector::answer)s after
    /// every frame. It cannot be reloaded or debugged then.
    pub fn prepare_for_search(&mut self) {
        self.vm.keep_code_across_restores();
    }

    /// The bytes that a search has left in it beside the game, which no restore takes back.
    pub fn lasting_size(&self) -> usize {
        self.vm.host().lasting_ops.as_ref().map_or(0, |ops| ops.size)
    }

    pub fn take_shortcuts(&mut self, shortcuts: Shortcuts) {
        self.vm.host_mut().shortcuts = shortcuts;
    }

    /// Whether the cart has looked at the screen's pixels in any frame that this console has played.
    pub fn has_read_screen(&self) -> bool {
        self.vm.host().has_read_screen
    }

    /// A lighter [`snapshot`](Self::snapshot), of a console that is not reloaded and whose last frame did not fail. It
    /// takes less memory the more the game is as it was in `like`.
    pub fn checkpoint(&self, like: Option<&Checkpoint>) -> Checkpoint {
        self.vm.checkpoint(like)
    }

    /// Goes back, or forward, to a checkpoint. The picture and the samples stay as they are.
    ///
    /// # Panics
    /// If the checkpoint is of another console.
    pub fn return_to(&mut self, checkpoint: &Checkpoint) {
        self.vm.return_to(checkpoint);
        self.failure = None;
    }

    /// An id for each function that has begun to run, for the first time in this play, since the last call. The first
    /// call turns collecting on.
    pub fn take_functions(&mut self) -> Vec<u64> {
        self.take_first_calls().iter().map(|call| function_id(&call.source, call.shape)).collect()
    }

    /// An id for each Lua instruction that has run for the first time since the last call. Ids agree between consoles of
    /// one cart. One may come again after a restore. The first call turns collecting on.
    pub fn take_coverage(&mut self) -> Vec<u64> {
        self.vm.host_mut().coverage.replace(Vec::new()).unwrap_or_default()
    }
}
