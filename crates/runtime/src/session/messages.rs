//! What a front end tells a session, and what it hears back.

use std::sync::Arc;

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
    /// Go to this frame and pause there. Frames that were rewound keep their input.
    Seek(u64),
    /// Stand still, or go on, because of a menu or a hidden window.
    Suspend(bool),
    /// An entry of the cart's own menu.
    Pick(u8),
    /// The pause menu's reset.
    Reset,
    /// Stop playing the tape, or the play that is guarded with it.
    TakeOver,
    /// Have a test compare this frame of the recording. With no recording, hand out the play so
    /// far as [`Event::Kept`](crate::Event::Kept).
    Snap,
    /// [Set the mark](super::Session::set_mark) at this frame, or clear it if there is one.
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

/// Why the game has stopped, or why a save did not take effect.
#[derive(Clone, Debug)]
pub enum Problem {
    /// The cart's code failed.
    Cart(Arc<CartError>),
    /// A file could not be loaded.
    File(String),
}
