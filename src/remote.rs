//! Someone beside the player who works the session: a person at the prompt, or an editor.

use std::ops::ControlFlow;

use cartwheel_runtime::session::Session;

/// Has the game's thread call [`Remote::serve`] soon.
pub type Wake = Box<dyn Fn() + Send + Sync>;

/// Both methods are called on the game's thread, between frames.
pub trait Remote: Send {
    /// Before anything else. No frame runs until it returns.
    fn attach(&mut self, session: &mut Session, wake: Wake);
    /// Answers whatever has come in, without waiting for more. It breaks to end the game.
    fn serve(&mut self, session: &mut Session) -> ControlFlow<()>;
}
