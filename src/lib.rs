//! A fast, repeatable runtime for TIC-80 Lua carts.
//!
//! Load a [`Cart`], put it in a [`Console`], and [`tick`](Console::tick) it with one [`Input`] a frame.
//! The same cart, [`Setup`] and input always give the same frames.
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
//! | to | use |
//! |---|---|
//! | apply an edit to the running game | [`Console::reload`] |
//! | rewind | [`Timeline`] |
//! | read or set the cart's variables | [`Console::inspect`] |
//! | play or record input | [`Tape`] |
//! | check frames from `cargo test` | [`testing`] |
//! | make a one-file cart | [`Bundle`] |

#![warn(missing_docs)]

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
