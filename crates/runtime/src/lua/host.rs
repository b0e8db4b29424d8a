//! What the bindings reach through a Lua state: the machine, the cart, and what goes back out.

use std::any::Any;
use std::cell::UnsafeCell;
use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::machine::Machine;
use cartwheel_machine::ram;
use cartwheel_machine::text::printable;
use mlua::ffi::{self, lua_State};

use super::compile::Compiler;
use super::draws::Dealer;
use super::job::FIRST_HOST_COUNTS;
use super::lasting_ops::LastingOps;
use super::layout::{Counts, OnLoad};
use super::lineage::Lineages;
use super::probe::Probes;
use super::program::Program;
use crate::options::{Options, WallClock};
use crate::watchdog::{Reason, Services};
use crate::{Cart, CartError, Event, Shortcuts};

/// How much a cart may trace in one frame, in bytes.
pub const TRACE_LIMIT: usize = 64 << 20;
/// What each message counts for beside its text.
const TRACE_OVERHEAD: usize = 64;

pub struct Host {
    pub machine: Machine,
    pub program: Program,
    pub options: Options,
    pub events: Vec<Event>,
    pub services: Services,
    /// The time spent in drawing calls, while that is measured.
    pub drawing: Option<Duration>,
    /// Whether console functions are timed or observed in this frame. One flag costs them less than two.
    pub is_instrumented: bool,
    /// The instructions that have run for the first time, while those are collected.
    pub coverage: Option<Vec<u64>>,
    /// Whether `spr` or `map` has drawn from the tiles and sprites.
    pub drew_tiles: bool,
    /// Only a console that searches has them.
    pub lasting_ops: Option<LastingOps>,
    pub shortcuts: Shortcuts,
    /// Whether the cart has read a pixel, or copied one out of the screen. No restore undoes this.
    pub has_read_screen: bool,
    /// Called for each chunk that is compiled.
    pub on_load: Option<OnLoad>,
    /// Where `on_load` keeps its notes, while a top level is being recorded.
    pub recording: Option<Box<dyn Any + Send>>,
    /// Where a hook keeps its notes, while a frame is being traced for a reload.
    pub tracing: Option<Box<dyn Any + Send>>,
    /// It has a say in each random draw, while code runs for a reload to compare.
    pub dealer: Option<Box<Dealer>>,
    /// The counts for the serials of objects that the host makes.
    pub(super) own_counts: Counts,
    pub lineages: Lineages,
    pub probes: Probes,
    /// Running code reaches it by a pointer of its own.
    pub(super) compiler: Box<UnsafeCell<Compiler>>,
    /// Tells this VM from all others, even from one that later has the same address.
    pub(super) identity: Arc<()>,
    /// Goes up whenever the heap is replaced, which ends all handles.
    pub era: u64,
    pub(super) traced_bytes: usize,
    pub(super) warned_of_remap: bool,
    /// The global that was called from outside, to name it in a traceback.
    pub entry: Option<&'static std::ffi::CStr>,
    /// The error that the message handler last saw.
    pub(super) raised: Option<CartError>,
    /// Where the code was when it was first stopped.
    pub stopped: Option<CartError>,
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
            is_instrumented: false,
            coverage: None,
            drew_tiles: false,
            lasting_ops: None,
            shortcuts: Shortcuts::None,
            has_read_screen: false,
            on_load: None,
            recording: None,
            tracing: None,
            dealer: None,
            own_counts: FIRST_HOST_COUNTS,
            lineages: Lineages::default(),
            probes: Probes::default(),
            compiler: Box::default(),
            identity: Arc::default(),
            era: 0,
            traced_bytes: 0,
            warned_of_remap: false,
            entry: None,
            raised: None,
            stopped: None,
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

    /// The cart's `pix(x, y)`.
    #[inline]
    pub(super) fn read_pixel(&mut self, x: i32, y: i32) -> u8 {
        self.has_read_screen = true;
        self.machine.canvas().pixel(x, y)
    }

    /// The cart's `peek`.
    #[inline]
    pub(super) fn peek(&mut self, cell: i32, bits: i32) -> u8 {
        if (cell as u32).wrapping_mul(bits as u32) < 8 * ram::SCREEN_SIZE as u32 {
            self.has_read_screen = true;
        }
        self.machine.ram.peek(cell, bits)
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
