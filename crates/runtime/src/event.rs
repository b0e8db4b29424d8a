//! What a console or a session has to tell its front end. How any of it is shown or stored is up to the front end.

use cartwheel_machine::tape::Goal;
use cartwheel_machine::{Input, Setup};

/// Something that a frame has to say.
// A console gives only the first two. The hidden ones come from a session, and their text may hold a cart's own words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A `trace` message, byte for byte, without a newline.
    Trace(Vec<u8>),
    /// Advice for the cart's author, safe to print on a terminal. Each kind comes once.
    Warning(String),
    /// The report of an error that the session's view now shows.
    #[doc(hidden)]
    Error(String),
    /// What has happened, for the screen and a log.
    #[doc(hidden)]
    News(String),
    /// What the player may want to know just now, for the screen alone.
    #[doc(hidden)]
    Hint(String),
    /// A save has taken effect.
    #[doc(hidden)]
    Reloaded {
        /// What it did, in a line.
        summary: String,
        /// What it could not apply, and a replay would: a sentence each.
        unapplied: Vec<String>,
    },
    /// The `pmem` slots to store: after the first frame, and whenever they change.
    #[doc(hidden)]
    Saved(Box<[u32; 256]>),
    /// The recording so far: twice a second, and whenever the game stands still.
    #[doc(hidden)]
    Recorded(Box<Recording>),
    /// The last [`Recorded`](Self::Recorded) was final. If the play goes on, this says what a tape could
    /// not repeat, such as `an edit`.
    #[doc(hidden)]
    RecordingEnded(Option<&'static str>),
    /// The play so far, which the player has asked to keep. If the cart was edited in it, a later event says
    /// where the same input leads now.
    #[doc(hidden)]
    Kept(Box<Recording>),
}

/// A play from its first frame, to be written as a tape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recording {
    /// How the console started.
    pub setup: Setup,
    /// The input of each frame. If a frame has failed, it is the last, so that the tape shows the error.
    pub inputs: Vec<Input>,
    /// How many of those frames finished.
    pub finished: u64,
    /// The frames that the player has chosen for a test to compare, in rising order.
    pub snaps: Vec<u64>,
    /// The goals that have been added at the prompt, in order.
    pub goals: Vec<Goal>,
}

impl Recording {
    /// Whether it holds nothing that starting the cart would not show again.
    pub fn is_empty(&self) -> bool {
        let has_failed = self.finished < self.inputs.len() as u64;
        self.finished == 0 || has_failed && !self.inputs.iter().any(Input::is_pressing)
    }
}
