//! What a front end tells a session, and what it hears back.

use std::sync::Arc;

use cartwheel_machine::{Input, Setup};

use crate::CartError;

/// What a player can ask for, beside input to the cart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Pause, or play on. After an error, try the frame again.
    Pause,
    /// Halve the speed, or go back to full speed from an eighth.
    Slow,
    /// Rewind or run fast until [`LetGo`](Self::LetGo). In a pause this steps, and repeats when held.
    Hold(Direction),
    /// The end of a [`Hold`](Self::Hold).
    LetGo(Direction),
    /// Stand still, or go on, because of a menu or a hidden window.
    Suspend(bool),
    /// An entry of the cart's own menu.
    Pick(u8),
    /// The pause menu's reset.
    Reset,
    /// Stop playing the tape.
    TakeOver,
    /// Mark this frame in the recording, for a test to compare. With no recording, hand out the play so
    /// far as [`Notice::Kept`].
    Mark,
    /// Turn [`View::stats`](super::View::stats) on or off.
    Stats,
}

/// A way for time to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Back,
    Forward,
}

/// Something that a session has to tell. Text may hold a cart's own words.
#[derive(Clone, Debug)]
pub enum Notice {
    /// A `trace` message, byte for byte.
    Trace(Vec<u8>),
    /// Advice for the cart's author.
    Warning(String),
    /// The report of an error that the [`View`](super::View) now shows.
    Error(String),
    /// What has happened, for the screen and a log.
    News(String),
    /// A save has taken effect.
    Reloaded {
        /// What it did, in a line.
        summary: String,
        /// What it could not apply, and a replay would: a sentence each.
        unapplied: Vec<String>,
    },
    /// What the player may want to know just now, for the screen alone.
    Hint(String),
    /// The `pmem` slots to store: after the first frame, and whenever they change.
    Saved(Box<[u32; 256]>),
    /// The recording so far: twice a second, and whenever the game stands still.
    Recorded(Box<Take>),
    /// The play so far, as asked for. If the cart was edited in it, a notice follows that says what the
    /// same input leads to now.
    Kept(Box<Take>),
    /// The last [`Recorded`](Self::Recorded) was final. If the play goes on, this says what a tape could
    /// not repeat, such as `an edit`.
    RecordingEnded(Option<&'static str>),
}

/// A play from its first frame, to be written as a tape.
#[derive(Clone, Debug)]
pub struct Take {
    /// How the console started.
    pub setup: Setup,
    /// The input of each frame. If a frame has failed, it is the last, so that the tape shows the error.
    pub inputs: Vec<Input>,
    /// How many of those frames finished.
    pub finished: u64,
    /// The frames that the player has marked, in rising order.
    pub marks: Vec<u64>,
}

impl Take {
    /// Whether it holds nothing that starting the cart would not show again.
    pub fn is_empty(&self) -> bool {
        let has_failed = self.finished < self.inputs.len() as u64;
        self.finished == 0 || has_failed && !self.inputs.iter().any(Input::is_pressing)
    }
}

/// Why the game has stopped, or why a save did not take effect.
#[derive(Clone, Debug)]
pub enum Setback {
    /// The cart's code failed.
    Cart(Arc<CartError>),
    /// A file could not be loaded.
    File(String),
}
