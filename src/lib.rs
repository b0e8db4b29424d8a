//! A fast, repeatable runtime for TIC-80 Lua carts.

mod cart;
mod error;
mod input;
mod options;
mod picture;
mod tape;

pub mod files;

pub use cart::{Cart, LoadError, LoadOptions};
pub use error::{CartError, ErrorKind, Location};
pub use input::{Button, Input, Key, MouseButton};
pub use options::{Font, Limits, Options, Setup, WallClock};
pub use picture::Picture;
pub use tape::{Tape, TapeError, TapeFile};
