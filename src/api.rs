//! The Rust API that is promised to programs. Its types wrap those of the other crates, so that those can change.

use std::fmt;
use std::path::Path;

use crate::{Event, Picture, host, project};

/// A program for the console, with its art and sound. Clones share their data.
#[derive(Clone, Debug)]
pub struct Cart(cartwheel_runtime::Cart);

impl Cart {
    /// Loads a `.lua`, `.tic` or `.png` cart, with the files that its tags name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        project::load(path).map(Self).map_err(Error::of)
    }

    /// Reads a cart from memory, in the format that the extension of `name` implies. It touches no file, so tags
    /// that name files are ignored, and only the bundled libraries can be required.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        cartwheel_runtime::Cart::from_bytes(name, bytes).map(Self).map_err(Error::of)
    }
}

/// For the tests and benchmarks of `cartwheel-runtime`, which cannot read a cart from disk.
#[doc(hidden)]
impl From<Cart> for cartwheel_runtime::Cart {
    fn from(cart: Cart) -> Self {
        cart.0
    }
}

/// How a console starts. The default has the seed and the limits of `cartwheel run --headless`.
#[derive(Clone, Default)]
pub struct Options(cartwheel_runtime::Options);

/// A console with one cart in it.
pub struct Console(cartwheel_runtime::Console);

impl Console {
    /// Powers a console on. None of the cart's code runs until the first [`tick`](Self::tick).
    pub fn new(cart: &Cart, options: Options) -> Result<Self, Error> {
        host::console(&cart.0, options.0).map(Self).map_err(Error::of)
    }

    /// Runs one frame. The first also runs the cart's top level and `BOOT`. Once the cart has called `exit()`, this
    /// does nothing. Once it has failed, this gives the same error until a [`restore`](Self::restore).
    pub fn tick(&mut self, input: &Input) -> Result<(), Error> {
        self.0.tick(&input.0).map_err(Error::of)
    }

    /// How many frames have finished.
    pub fn frame(&self) -> u64 {
        self.0.frame()
    }

    /// The last finished frame; black before the first.
    pub fn picture(&self) -> &Picture {
        self.0.picture()
    }

    /// The traces and warnings since the last call, those of a failed frame included.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.0.take_events()
    }

    /// Copies the whole console, Lua's heap included.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.0.snapshot())
    }

    /// Goes back, or forward, to a snapshot.
    ///
    /// # Panics
    /// If the snapshot is of another console.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.0.restore(&snapshot.0);
    }
}

/// A whole console between two frames.
pub struct Snapshot(cartwheel_runtime::Snapshot);

/// What the player holds down in one frame. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Input(cartwheel_machine::Input);

impl Input {
    /// This input with `button` down too.
    #[must_use]
    pub fn with(self, button: Button) -> Self {
        Self(self.0.with(button.0))
    }
}

/// A button of the first player's gamepad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Button(cartwheel_machine::Button);

#[allow(missing_docs)]
impl Button {
    pub const UP: Self = Self(cartwheel_machine::Button::UP);
    pub const DOWN: Self = Self(cartwheel_machine::Button::DOWN);
    pub const LEFT: Self = Self(cartwheel_machine::Button::LEFT);
    pub const RIGHT: Self = Self(cartwheel_machine::Button::RIGHT);
    pub const A: Self = Self(cartwheel_machine::Button::A);
    pub const B: Self = Self(cartwheel_machine::Button::B);
    pub const X: Self = Self(cartwheel_machine::Button::X);
    pub const Y: Self = Self(cartwheel_machine::Button::Y);
}

/// Why a cart could not be loaded, or a frame failed. Its text names the file, the line and the cause, and is safe
/// to print on a terminal.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn of(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

/// `cargo test` prints a returned error in this form, so it is the report itself.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
