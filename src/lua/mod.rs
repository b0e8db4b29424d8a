//! The Lua state: its heap, sandbox and limits, and the bindings of the console's functions.
//!
//! Lua errors unwind by `longjmp`, so no value with a destructor may be live in a frame that one
//! passes through. Owned data therefore lives in the [`Host`], or outside the protected call.

mod api;
mod call;
mod capture;
mod compiled;
mod guard;
mod heap;
mod host;
mod inspect;
mod layout;
mod library;
mod names;
mod patch;
mod record;
mod report;
mod require;
mod vm;

pub use guard::{Guard, TimedOut, guard};
pub use host::{Event, Host, Program, Required};
pub use inspect::{Handle, Inspector, Value};
pub use patch::Patched;
pub use vm::{Callback, Vm, VmSnapshot};
