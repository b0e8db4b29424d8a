//! The Lua state: its heap, sandbox and limits, and the bindings of the console's functions.
//!
//! Lua errors unwind by `longjmp`, so no value with a destructor may be live in a frame that one
//! passes through. Owned data therefore lives in the [`Host`], or outside the protected call.

mod api;
mod call;
#[cfg_attr(not(compiles), path = "no_compiler.rs")]
mod compile;
mod guard;
mod heap;
mod host;
mod library;
mod marks;
mod numbers;
#[cfg(test)]
mod oracle;
mod program;
mod report;
mod require;
mod vm;
mod waiting;

// For what works on the heap itself, as reloading and debugging do.
pub mod capture;
pub mod covering;
pub mod graph;
pub mod handles;
pub mod instruction;
pub mod job;
pub mod layout;
pub mod lineage;
pub mod lines;
pub mod names;
pub mod outline;
pub mod probe;
pub mod show;
pub mod stack;
pub mod top_locals;

pub use api::functions as console_functions;
pub use guard::{Guard, TimedOut, guard};
pub use handles::Handle;
pub use host::{Event, Host};
pub use numbers::{power, with_x86_nan};
pub use program::{LateModule, Program, Required, Source};
pub use report::OVER_MEMORY;
pub use require::compile;
pub use vm::{Callback, Still, Vm, VmSnapshot};
