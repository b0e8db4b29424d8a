//! The command line, run as a user runs it.

mod causes;
mod diff;
mod fuzz;
mod goals;
mod goldens;
mod hostile;
mod measuring;
mod outputs;
mod pixels;
mod play;
mod prompt;
mod repair;
mod run;
mod scripts;
mod silence;
mod solve;
mod versions;
mod watch;
