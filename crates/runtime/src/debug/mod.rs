//! Breakpoints, stepping in both directions, questions about the past, and profiles. A
//! [`Debugger`](crate::session::Debugger) puts them to work on a session.
//!
//! No frame is ever left hanging. To stop in one, the debugger copies the console there and undoes the
//! frame. To go on, or back, it plays the frame again, and counts instructions to find its place.

mod breakpoints;
mod calls;
pub(crate) mod frame_cost;
mod halt;
pub(crate) mod history;
mod memory;
pub(crate) mod pass;
pub(crate) mod pixel;
mod profile;
pub(crate) mod stepper;
pub(crate) mod watches;

pub(crate) use breakpoints::line_map;
pub use breakpoints::{Breakpoints, Trigger, follow_line};
pub use calls::{ConsoleCall, Stack};
pub use halt::{Cause, Halt, StackFrame};
pub use history::{ValueChange, ValueHistory};
pub use pixel::{BankWrites, PixelHistory};
pub(crate) use profile::Sampling;
pub use profile::{Function, Profile};
pub use stepper::Step;
