//! The Lua state: its heap, sandbox and limits, and the bindings of the console's functions.
//!
//! Lua errors unwind by `longjmp`, so no value with a destructor may be live in a frame that one
//! passes through. Owned data therefore lives in the `Host`, or outside the protected call.

mod api;
mod call;
#[cfg_attr(not(compiles), path = "no_compiler.rs")]
mod compile;
mod guard;
mod heap;
mod host;
mod inspector;
mod lasting_ops;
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
pub(crate) mod capture;
pub mod covering;
pub(crate) mod draws;
pub mod graph;
pub(crate) mod instruction;
pub(crate) mod job;
pub(crate) mod layout;
pub(crate) mod lineage;
pub(crate) mod lines;
pub(crate) mod names;
pub(crate) mod outline;
pub(crate) mod probe;
pub mod show;
pub(crate) mod stack;
pub(crate) mod top_locals;

pub(crate) use api::functions as console_functions;
pub use guard::{Guard, TimedOut, guard};
pub(crate) use host::Host;
pub use inspector::Inspector;
pub(crate) use library::HANDLES;
pub(crate) use numbers::{power, with_x86_nan};
pub(crate) use program::{LateModule, Program, Required};
pub use program::{Place, Source};
pub(crate) use require::compile;
pub use vm::Checkpoint;
pub(crate) use vm::{CALLBACK_NAMES, Callback, MidFrameCopy, Vm, VmSnapshot};
