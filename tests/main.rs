//! All tests from outside the library, as one program: each program would be compiled and linked apart.

mod cli;
mod console;
mod from_rust;
mod host;
mod layers;
mod project;
mod promises;
mod session;
mod shipping;
mod tutorials;
mod window;
