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
//! | play as the `cartwheel` command does, under a front end of your own | [`session`] |
//! | apply an edit to the running game | [`Console::reload`] |
//! | rewind | [`Timeline`] |
//! | read or set the cart's variables | [`Console::inspect`] |
//! | set breakpoints, step, evaluate and profile | [`session::Debugger`] |
//! | play or record input | [`Tape`] |
//! | check frames from `cargo test` | [`testing`] |
//! | make a one-file cart, program or web page | [`Bundle`] |

#![warn(missing_docs)]
// With `--cfg core_only`, as for the web, the core stands without an operating system.
#![cfg_attr(core_only, allow(dead_code, unused_imports))]

// The core. Each part imports only from those before it, which tests/layers.rs checks.
mod values;

mod cart;
mod tape;

mod controls;
mod gfx;
mod sound;

mod machine;

mod lua;

mod reload;

pub mod debug;

mod console;

pub mod session;

// The front end that a web page runs. All of it is exports of the module.
#[cfg(target_family = "wasm")]
mod web;

use values::{coverage, error, input, options, picture, png_file, ram, rng, slot, text, watchdog};

pub use cart::midi::ImportedSong;
pub use cart::{Cart, Identity, LoadError};
pub use console::{Assets, Console, Pointer, Snapshot, Stats};
pub use controls::Asked;
pub use coverage::{Coverage, FileCoverage, FunctionCoverage};
pub use debug::inspect::{Inspector, Value};
pub use error::{CartError, ErrorKind, Location};
pub use input::{Button, Input, Key, MouseButton};
pub use lua::{Event, Handle};
pub use options::{Compilation, Font, Limits, Options, Setup, WallClock};
pub use picture::Picture;
pub use reload::Reloaded;
pub use session::timeline::Timeline;
pub use slot::Slot;
pub use sound::{Audition, SoundKind, Sounds};
pub use tape::{Tape, TapeError, TapeFile};
pub use watchdog::Interrupter;

// What needs an operating system.
#[cfg(not(core_only))]
mod system;

#[cfg(not(core_only))]
mod project;

#[cfg(not(core_only))]
pub mod testing;

#[cfg(not(core_only))]
pub use {
    project::{
        BuildError, BuildOptions, Bundle, Executable, LoadOptions, PageOptions, Patience, SoundFile,
    },
    system::files,
    system::flags::add_flag_advice,
};
