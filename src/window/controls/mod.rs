//! The window's keyboard and pads, and what their keys and controls are bound to.

pub mod bindings;
pub mod keyboard;
pub mod pads;
