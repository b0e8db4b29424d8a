//! TIC-80's hardware and its file formats: RAM, drawing, sound, controls, carts and tapes.
//!
//! It runs no Lua, and knows nothing of disks or clocks. A [`machine::Machine`] is one value that can be cloned.

pub mod bindings;
pub mod cart;
pub mod controls;
pub mod encoding;
mod font;
pub mod gfx;
pub mod input;
pub mod machine;
pub mod picture;
pub mod png_file;
pub mod ram;
pub mod rng;
mod setup;
pub mod slot;
pub mod sound;
pub mod tape;
pub mod text;

pub use controls::Asked;
pub use font::Font;
pub use input::{Button, Input, Key, MouseButton};
pub use picture::Picture;
pub use setup::Setup;
pub use slot::Slot;
pub use sound::{Audition, SoundKind, Sounds};
pub use tape::{Tape, TapeError};
