//! What a debugger or a profiler attaches to a state. `marks.rs` calls it. With nothing attached, Lua never
//! comes this way.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use mlua::ffi::lua_State;
use rustc_hash::FxHashMap;

use super::covering::CoveredChunk;
use super::graph::Text;
use super::layout::{Serial, TValue};
use super::outline::{Declaration, Outline};
use super::program::Source;
pub use crate::abi::Mark;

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
    pub(super) top_locals: Option<TopLocals>,
    /// Of the latest version of each chunk that has been asked about.
    outlines: Vec<(Source, Arc<Outline>)>,
    pub(super) covered: Vec<CoveredChunk>,
}

impl Probes {
    /// The heap has been replaced.
    pub fn forget_heap(&mut self) {
        self.is_marked = false;
        self.forget_found();
    }

    /// The objects that have been looked up may not be the newest with their serials.
    pub fn forget_found(&mut self) {
        self.found.clear();
    }

    pub fn outline_of(&mut self, source: &Source) -> Arc<Outline> {
        if let Some((_, outline)) = self.outlines.iter().find(|(known, _)| known.is(source)) {
            return outline.clone();
        }
        let outline = Arc::new(Outline::of(source.code()));
        self.outlines.retain(|(known, _)| known.origin(1).0 != source.origin(1).0);
        self.outlines.push((source.clone(), outline.clone()));
        outline
    }
}

/// What `top_locals.rs` has found, which holds until another such local is made or the cart is reloaded.
pub(super) struct TopLocals {
    pub cells_made: u64,
    pub cart: Source,
    pub by_name: BTreeMap<Text, Vec<TopLocal>>,
}

/// A local of a chunk's top level that some function uses.
#[derive(Clone)]
pub struct TopLocal {
    /// The chunk's name, as Lua has it.
    pub chunk: Text,
    /// Such a function.
    pub(super) user: Serial,
    /// `None` if the chunk's text is not known.
    pub declaration: Option<Declaration>,
    pub is_of_cart: bool,
    /// Whether it can be seen at the end of its chunk: it is in no block, and no later local hides it.
    pub is_visible_at_end: bool,
    /// Whether it is the one of its chunk that its name stands for from outside.
    pub is_chosen: bool,
}
