//! A fast, repeatable runtime for TIC-80 Lua carts.
//!
//! Load a [`Cart`], put it in a [`Console`], and [`tick`](Console::tick) it with one [`Input`] a frame.
//! The same cart, [`Options`] and input always give the same frames.
//!
//! ```
//! use cartwheel::{Button, Cart, Console, Event, Input, Options};
//!
//! let code = b"x = 0 function TIC() if btn(3) then x = x + 1 end trace(x) end";
//! let mut console = Console::new(&Cart::from_bytes("walk.lua", code)?, Options::default())?;
//! console.tick(&Input::default().with(Button::RIGHT))?;
//! assert_eq!(console.take_events(), [Event::Trace(b"1".to_vec())]);
//!
//! let before = console.snapshot();
//! console.tick(&Input::default())?;
//! console.restore(&before);
//! assert_eq!(console.frame(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`testing`] checks frames from `cargo test`.

#![warn(missing_docs)]

// What a program can use.
mod api;
pub mod testing;

// What the `cartwheel` command is made of. docs/architecture.md says what each folder is for.
mod advice;
mod cli;
mod command;
mod debug_adapter;
mod file_watcher;
mod host;
mod launch;
mod outputs;
mod project;
mod prompt;
mod remote;
mod terminal;
#[cfg(feature = "window")]
mod window;

pub use api::{Button, Cart, Console, Error, Input, Options, Snapshot};
pub use cartwheel_machine::Picture;
pub use cartwheel_runtime::Event;
#[doc(hidden)]
pub use command::run_command;
// For the targets in tools/fuzz.
#[cfg(fuzzing)]
pub use project::{BuildOptions, Bundle, load};
