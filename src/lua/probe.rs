//! What a debugger or a profiler attaches to a state. `marks.rs` calls it. With nothing attached, Lua never
//! comes this way.

use std::any::Any;
use std::sync::Arc;

use mlua::ffi::lua_State;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Serial, TValue};
use super::program::Source;

/// What the debugger has noted of an instruction. Each says all that those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Instruction = 1,
    Line,
    Breakpoint,
}

pub type HasBreakpoint = dyn Fn(&Source, u32) -> bool + Send + Sync;

/// Before which instructions the observer is called.
pub struct Traps {
    /// Those with this mark or a later one.
    pub least: Mark,
    pub has_breakpoint: Arc<HasBreakpoint>,
}

/// Follows one frame. `lua` stands still in it, and is the coroutine that was running.
pub trait Observer: Any + Send {
    /// Gives true to abandon the frame.
    unsafe fn at_trap(&mut self, lua: *mut lua_State, mark: Mark) -> bool;
    /// The frame may be about to fail here.
    unsafe fn at_failure(&mut self, lua: *mut lua_State);
}

/// Is told that so many samples have fallen on a state, or with `None` outside Lua.
pub type Sampler = dyn Fn(Option<*mut lua_State>, u32) + Send + Sync;

#[derive(Default)]
pub struct Probes {
    pub observer: Option<Box<dyn Observer>>,
    pub sampler: Option<Arc<Sampler>>,
    pub(super) traps: Option<Arc<Traps>>,
    /// Whether the heap's marks are those of `traps`.
    pub(super) is_marked: bool,
    /// The objects that have been looked up by serial, and for one that was not there, the count of its kind then.
    pub(super) found: FxHashMap<Serial, Result<TValue, u64>>,
    pub(super) names: Option<Names>,
    /// The chunks and instructions that coverage has been told of.
    pub(super) covered: (Vec<Source>, FxHashSet<u64>),
}

impl Probes {
    /// The heap has been replaced.
    pub fn forget_heap(&mut self) {
        self.is_marked = false;
        self.found.clear();
    }
}

/// The top-level locals that some function uses.
pub struct Names {
    /// How many had been made when these were found, and the cart that was running.
    pub(super) as_of: (u64, Source),
    /// For each name, such a function, and whether the local is a module's.
    pub(super) users: FxHashMap<Vec<u8>, (Serial, bool)>,
}
