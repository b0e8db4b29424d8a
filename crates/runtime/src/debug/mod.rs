//! Looking inside a running game: values, breakpoints and profiles. A
//! [`Debugger`](crate::session::Debugger) puts them to work on a session.
//!
//! No frame is ever left hanging. To stop in one, the debugger copies the console there and undoes the
//! frame. To go on, or back, it plays the frame again, and counts instructions to find its place.

mod breakpoints;
pub mod evaluate;
mod functions;
mod halt;
pub mod here;
pub mod inspect;
mod line;
mod listing;
mod meaning;
pub mod pass;
mod profile;
mod variables;

pub use breakpoints::{Breakpoints, Trigger, follow_line};
pub use halt::{Cause, Halt, StackFrame};
pub use line::check_expression;
pub(crate) use line::names_after;
pub use listing::{Holder, Page, Part, Shown, Size};
pub use meaning::Scope;
pub use profile::Profiler;
pub use profile::{Function, Profile};
pub use variables::Variable;
