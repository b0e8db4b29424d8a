//! The process and its terminal: output, Ctrl-C and exit codes.

mod failure;
pub mod interrupt;
#[cfg(windows)]
pub mod no_console;
pub mod output;
pub mod suggest;

pub use failure::Failure;
pub use interrupt::interrupted;
