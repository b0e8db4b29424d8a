//! Looking inside a running game: values, breakpoints and profiles. A
//! [`Debugger`](crate::session::Debugger) puts them to work on a session.
//!
//! No frame is ever left hanging. To stop in one, the debugger copies the console there and undoes the
//! frame. To go on, or back, it plays the frame again, and counts instructions to find its place.

mod breakpoints;
mod evaluate;
mod functions;
mod halt;
pub(crate) mod here;
pub(crate) mod pass;
mod profile;
pub(crate) mod variables;

pub use breakpoints::{Breakpoints, Trigger, follow_line};
pub use evaluate::check_expression;
pub(crate) use evaluate::names_after;
pub use halt::{Cause, Halt, StackFrame};
pub(crate) use profile::Profiler;
pub use profile::{Function, Profile};
pub use variables::{Holder, Shown, Variable};
