//! Runs carts: Lua, hot reload, rewind and the debugger.
//!
//! A [`Console`] runs one [`Cart`], a frame at a time. A [`session::Session`] is one play on a console, and is what
//! every front end drives.
//!
//! This crate opens no file, starts no thread, reads no clock and names no command-line flag. Its host hands in the
//! files that a cart may require ([`cart::ModuleFiles`]), and the time ([`watchdog::Services`]).

mod abi;
pub mod cart;
pub mod compare;
pub mod console;
pub mod coverage;
pub mod debug;
pub mod error;
mod event;
pub mod inspect;
pub mod lua;
pub mod options;
mod reload;
pub mod session;
mod timeline;
pub mod watchdog;

pub use cart::Cart;
pub use console::{Assets, Console, Pointer, Shortcuts, Snapshot, Stats};
pub use coverage::{Coverage, FileCoverage, FunctionCoverage};
pub use error::{CartError, ErrorKind, Location};
pub use event::{Event, Recording};
pub use inspect::{Handle, Inspector, Value};
pub use lua::Checkpoint;
pub use options::{Advice, Compilation, Limits, Options, WallClock};
pub use reload::Reloaded;
pub use timeline::Timeline;
pub use watchdog::Interrupter;
