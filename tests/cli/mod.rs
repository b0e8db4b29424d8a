//! The command line, run as a user runs it.

mod fuzz;
mod goldens;
mod hostile;
mod measuring;
mod outputs;
mod play;
mod prompt;
mod run;
mod scripts;
mod silence;
mod watch;
