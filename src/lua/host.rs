//! What the bindings reach through a Lua state: the machine, the cart, and what goes back out.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use mlua::ffi::{self, lua_State};

use super::handles::Inspection;
use super::layout::{Counts, OnLoad};
use super::lineage::Lineages;
use crate::cart::{Cart, Module};
use crate::error::CartError;
use crate::machine::Machine;
use crate::options::{Options, WallClock};
use crate::rng::Rng;
use crate::text::printable;
use crate::watchdog::{Reason, Services};

/// How much a cart may trace in one frame, in bytes.
pub const TRACE_LIMIT: usize = 64 << 20;
/// What each message counts for beside its text.
const TRACE_OVERHEAD: usize = 64;

/// Something that a frame has to say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A `trace` message, byte for byte, without a newline.
    Trace(Vec<u8>),
    /// Advice for the cart's author, safe to print on a terminal. Each kind comes once.
    Warning(String),
}

/// The code that a state runs. It changes with a reload, and is part of a snapshot.
#[derive(Clone)]
pub struct Program {
    pub cart: Cart,
    /// The modules loaded so far, by the names that Lua knows their chunks by.
    pub modules: BTreeMap<String, Required>,
    /// Those of them that were first required in play, in that order.
    pub late: Vec<LateModule>,
}

/// A module that was first required after `BOOT`, and what it began with, so that it can be run again alike.
#[derive(Clone)]
pub struct LateModule {
    pub required: Required,
    pub counts: Counts,
    pub rng: Rng,
}

/// A module, and the name and `package.path` by which it was found.
#[derive(Clone)]
pub struct Required {
    pub module: Arc<Module>,
    pub name: String,
    pub path: String,
}

impl Program {
    pub fn new(cart: &Cart) -> Self {
        Self { cart: cart.clone(), modules: BTreeMap::new(), late: Vec::new() }
    }

    /// The cart's chunk is named without its folder, since a cart can catch an error and draw it.
    pub fn main_chunk(&self) -> &str {
        self.cart.file_name()
    }
}

pub(super) type Job<'a> = dyn FnMut(*mut lua_State) + 'a;

pub struct Host {
    pub machine: Machine,
    pub program: Program,
    pub options: Options,
    pub events: Vec<Event>,
    pub services: Services,
    /// The time spent in drawing calls, while that is measured.
    pub drawing: Option<Duration>,
    /// The instructions that have run for the first time, while those are collected.
    pub coverage: Option<Vec<u64>>,
    /// Whether `spr` or `map` has drawn from the tiles and sprites.
    pub drew_tiles: bool,
    /// Called for each chunk that is compiled.
    pub on_load: Option<OnLoad>,
    /// Where `on_load` keeps its notes, while a top level is being recorded.
    pub recording: Option<Box<dyn Any + Send>>,
    pub lineages: Lineages,
    pub(super) inspection: Inspection,
    pub(super) traced_bytes: usize,
    pub(super) warned_of_remap: bool,
    /// The global that was called from outside, to name it in a traceback.
    pub(super) entry: Option<&'static std::ffi::CStr>,
    /// The error that the message handler last saw.
    pub(super) raised: Option<CartError>,
    /// Where the code was when it was first stopped.
    pub(super) stopped: Option<CartError>,
    pub(super) job: Option<*mut Job<'static>>,
    /// Holds text while Lua copies it, which can fail.
    pub(super) text: Vec<u8>,
}

impl Host {
    pub fn new(cart: &Cart, options: Options, services: Services) -> Self {
        Self {
            machine: Machine::power_on(cart.banks(), &options.setup),
            program: Program::new(cart),
            options,
            events: Vec::new(),
            services,
            drawing: None,
            coverage: None,
            drew_tiles: false,
            on_load: None,
            recording: None,
            lineages: Lineages::default(),
            inspection: Inspection::default(),
            traced_bytes: 0,
            warned_of_remap: false,
            entry: None,
            raised: None,
            stopped: None,
            job: None,
            text: Vec::new(),
        }
    }

    /// # Safety
    /// `lua` belongs to a [`Vm`](super::Vm), and the reference is not kept while Lua code runs.
    #[inline]
    pub unsafe fn of<'a>(lua: *mut lua_State) -> &'a mut Self {
        // SAFETY: the VM stores this pointer, and new coroutines inherit it.
        unsafe { &mut **ffi::lua_getextraspace(lua).cast::<*mut Self>() }
    }

    /// The wall clock, if there is one. A top level being recorded does not see it, or the time would
    /// look like an edit.
    pub(super) fn wall_clock(&self) -> Option<&WallClock> {
        self.options.wall_clock.as_ref().filter(|_| self.recording.is_none())
    }

    pub(super) fn trace(&mut self, message: &[u8], is_warning: bool) {
        self.traced_bytes += message.len() + TRACE_OVERHEAD;
        if self.traced_bytes > TRACE_LIMIT {
            self.services.watchdog.stop(Reason::Trace);
        } else if is_warning {
            self.events.push(Event::Warning(printable(&String::from_utf8_lossy(message))));
        } else {
            self.events.push(Event::Trace(message.to_vec()));
        }
    }
}

/// Pushes a string that Rust has made, without holding it while Lua allocates.
///
/// # Safety
/// `lua` belongs to a [`Vm`](super::Vm), has room on its stack, and is in a protected call.
pub(super) unsafe fn push_text(lua: *mut lua_State, text: String) {
    // SAFETY: Lua copies the text before a finalizer can replace it.
    unsafe {
        let held = &mut Host::of(lua).text;
        *held = text.into_bytes();
        ffi::lua_pushlstring(lua, held.as_ptr().cast(), held.len());
    }
}
