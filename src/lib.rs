//! A fast, repeatable runtime for TIC-80 Lua carts.

mod bundle;
mod cart;
mod console;
mod controls;
mod error;
mod gfx;
mod input;
mod lua;
mod machine;
mod merge;
mod options;
mod picture;
mod ram;
mod rng;
mod sound;
mod tape;
mod timeline;
mod watchdog;

pub mod files;
pub mod testing;

pub use bundle::{BuildError, Bundle};
pub use cart::{Cart, LoadError, LoadOptions};
pub use console::{Console, Pointer, Reloaded, Snapshot, Stats};
pub use controls::Asked;
pub use error::{CartError, ErrorKind, Location};
pub use input::{Button, Input, Key, MouseButton};
pub use lua::{Event, Handle, Inspector, Value};
pub use options::{Font, Limits, Options, Setup, WallClock};
pub use picture::Picture;
pub use tape::{Tape, TapeError, TapeFile};
pub use timeline::Timeline;
pub use watchdog::Interrupter;
