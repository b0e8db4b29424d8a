//! What a debugger or a profiler attaches to a state. `marks.rs` calls it. With nothing attached, Lua never
//! comes this way.

use std::any::Any;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use cartwheel_machine::machine::{Effect, Machine};
use cartwheel_machine::ram::Ram;
use mlua::ffi::lua_State;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::covering::CoveredChunk;
use super::graph::Text;
use super::inspector::Inspector;
use super::layout::{Serial, TValue};
use super::outline::{Declaration, Outline, Shape};
use super::program::Source;
pub use crate::abi::Mark;

pub type HasBreakpoint = dyn Fn(&Source, u32) -> bool + Send + Sync;

/// Before which instructions the observer is called.
pub struct Traps {
    /// Those with this mark or a later one.
    pub least: Mark,
    pub has_breakpoint: Arc<HasBreakpoint>,
}

impl Traps {
    pub fn on_every(least: Mark) -> Arc<Self> {
        Arc::new(Self { least, has_breakpoint: Arc::new(|_, _| false) })
    }

    /// The fewest traps under which no code is compiled. Compiled code calls `pix` and `poke` behind an observer's back.
    pub fn on_every_line() -> Arc<Self> {
        Self::on_every(Mark::Line)
    }
}

/// Follows one frame. The inspector is of the coroutine that is running.
#[allow(unused_variables)]
pub trait Observer: Any + Send {
    /// Gives true to abandon the frame.
    fn at_trap(&mut self, game: Inspector, mark: Mark) -> bool {
        false
    }

    /// The frame may be about to fail here.
    fn at_failure(&mut self, game: Inspector) {}

    /// The top level and `BOOT` have run, and `TIC` has not.
    fn after_set_up(&mut self, game: Inspector) {}

    /// False lets console functions take their usual, quicker way, without `at_effect`.
    fn wants_effects(&self) -> bool {
        true
    }

    /// A console function has been called with `arguments`. This must do its `work` to the machine, once.
    /// Compiled code does not tell of all its calls, so an observer that needs them must have a trap on every line.
    fn at_effect(
        &mut self,
        game: Inspector,
        effect: Effect,
        arguments: &[TValue],
        work: &mut dyn FnMut(&mut Machine),
    ) {
        work(&mut game.host().machine);
    }

    /// These rows of the picture are about to be composed.
    fn at_rows(&mut self, ram: &Ram, rows: Range<usize>) {}
}

/// A function, and the frame in which it first ran.
pub struct FirstCall {
    pub source: Source,
    pub shape: Shape,
    pub frame: u64,
}

/// Names a function alike on every console that runs its cart.
pub fn function_id(source: &Source, shape: Shape) -> u64 {
    FxBuildHasher.hash_one((source.origin(1).0, shape))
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
    /// While those are collected. A frame that is played again adds its own again.
    pub first_calls: Option<Vec<FirstCall>>,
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
