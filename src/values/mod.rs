//! Plain values that every other part uses. They know nothing of disks, clocks or threads.

pub mod coverage;
pub mod error;
pub mod input;
pub mod options;
pub mod picture;
pub mod png_file;
pub mod ram;
pub mod rng;
pub mod slot;
pub mod text;
pub mod watchdog;
