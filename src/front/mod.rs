//! What the command line and the window share: flags, the terminal, exit codes, and the files that
//! both write.

pub mod args;
mod failure;
pub mod gif;
pub mod interrupt;
#[cfg(windows)]
pub mod no_console;
pub mod output;
pub mod overwrite;
pub mod profile;
pub mod prompt;
pub mod remote;
mod slot_args;
pub mod suggest;
pub mod watch;

pub use failure::Failure;
pub use interrupt::interrupted;
