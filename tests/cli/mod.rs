//! The command line, run as a user runs it.

mod fuzz;
mod goldens;
mod hostile;
mod outputs;
mod play;
mod run;
mod scripts;
mod silence;
mod watch;
