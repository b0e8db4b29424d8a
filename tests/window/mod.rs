//! The real window, driven from outside as a user drives it. `.ci/window` installs what these need
//! and runs them.
#![cfg(all(feature = "window", target_os = "linux"))]

mod built;
mod config;
mod controls;
mod desktop;
mod input;
mod mark;
mod menu;
mod picture;
mod prompt;
mod reload;
mod sound;
mod tapes;
mod viewer;
