//! Breakpoints, stepping in both directions, questions about the past, and profiles. A
//! [`Debugger`](crate::session::Debugger) puts them to work on a session.
//!
//! No frame is ever left hanging. To stop in one, the debugger copies the console there and undoes the
//! frame. To go on, or back, it plays the frame again, and counts instructions to find its place.

mod breakpoints;
mod halt;
pub(crate) mod history;
pub(crate) mod pass;
mod profile;
pub(crate) mod stepper;
pub(crate) mod watches;

pub use breakpoints::{Breakpoints, Trigger, follow_line};
pub use halt::{Cause, Halt, StackFrame};
pub use history::{ValueChange, ValueHistory};
pub(crate) use profile::Sampling;
pub use profile::{Function, Profile};
pub use stepper::Step;
