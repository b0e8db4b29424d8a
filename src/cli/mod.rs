//! The commands that need no window.

pub mod build;
pub mod captures;
mod coverage;
pub mod diff;
mod evidence;
mod folder;
pub mod fuzz;
pub mod headless;
pub mod import;
pub mod new;
mod origin;
pub mod play;
mod progress;
pub mod runtime;
mod searching;
pub mod solve;
pub mod test;
pub mod unpack;
