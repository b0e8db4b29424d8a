//! The window's keyboard and pads, and what their keys and controls are bound to.

pub mod bindings;
pub mod choices;
pub mod file;
pub mod keyboard;
pub mod layout;
pub mod legend;
pub mod pads;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    #[default]
    Keys,
    Pad,
}

/// What was last played with, and by which player, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LastUsed {
    pub device: Device,
    pub player: u8,
}
