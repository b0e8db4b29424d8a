//! How a console starts: what its frames depend on, and what they may cost.

use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::{Font, Setup, Tape};

use crate::{CartError, Coverage, ErrorKind, abi};

/// Everything that [`Console::new`](crate::Console::new) needs beside the cart.
#[derive(Clone, Default)]
pub struct Options {
    /// What the frames depend on.
    pub setup: Setup,
    /// What a frame may cost.
    pub limits: Limits,
    /// The system font.
    pub font: Font,
    /// Whether to make samples. The sound registers are sequenced either way.
    pub sound: bool,
    /// Whether to note what the top level sets up, which reloading needs. It changes no frame.
    pub reloadable: bool,
    /// A clock for `time()` in place of the frame count. The run is then not repeatable.
    pub wall_clock: Option<WallClock>,
    /// Where to note which lines run. It changes no frame.
    pub coverage: Option<Coverage>,
    /// What the front end adds to messages.
    pub advice: Advice,
}

/// For each kind of trouble that a setting bears on, the words that end its message. Only the front end knows how
/// a person changes that setting.
#[derive(Clone, Copy, Default)]
pub struct Advice {
    /// For an error of [`ErrorKind::Timeout`].
    pub timeout: &'static str,
    /// For an error of [`ErrorKind::HeapLimit`].
    pub heap_limit: &'static str,
    /// For the warning that a cart draws tiles but has no art.
    pub no_art: &'static str,
}

impl Advice {
    pub fn add_to(self, mut error: CartError) -> CartError {
        error.message += match error.kind {
            ErrorKind::Timeout => self.timeout,
            ErrorKind::HeapLimit => self.heap_limit,
            _ => "",
        };
        error
    }
}

/// The time that the game has been running, pauses left out.
pub type WallClock = Arc<dyn Fn() -> Duration + Send + Sync>;

/// The limits past which a frame fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The longest that one frame may take, or `None` for no limit.
    pub timeout: Option<Duration>,
    /// The largest that the Lua heap may grow, in bytes, gaps included.
    pub memory: usize,
    /// When Lua is compiled to machine code. It changes nothing but the speed.
    pub compilation: Compilation,
}

/// When Lua is compiled to machine code, on the platforms where it can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compilation {
    /// Never: it is all interpreted.
    Off = abi::NEVER_COMPILE as isize,
    /// Once a function has run for a while.
    #[default]
    Hot = abi::COMPILE_WHEN_HOT as isize,
    /// At a function's first call. This is for testing the compiler.
    Always = abi::COMPILE_AT_ONCE as isize,
}

impl Default for Limits {
    fn default() -> Self {
        // The build that checks cartwheel itself has every test try the compiler.
        let compilation =
            if cfg!(feature = "checked-heap") { Compilation::Always } else { Compilation::Hot };
        Self { timeout: Some(Duration::from_secs(10)), memory: 512 << 20, compilation }
    }
}

impl Limits {
    /// These limits with the `timeout` and `memory` settings of `tape` applied.
    pub fn with_tape(self, tape: &Tape) -> Self {
        Self {
            timeout: tape.timeout.or(self.timeout).filter(|timeout| !timeout.is_zero()),
            memory: tape.memory.map_or(self.memory, |mb| mb.saturating_mul(1 << 20)),
            ..self
        }
    }
}
