//! One cart's Lua state: starting it, and running code in it under the limits.

mod callbacks;
mod snapshot;

use std::ffi::c_int;
use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;

use cartwheel_machine::machine::{Effect, Machine};
use mlua::ffi::{self, lua_State};

use super::compile::Compiler;
use super::heap::Heap;
use super::host::Host;
use super::job::{FIRST_HOST_COUNTS, Job, run_job};
use super::lasting_ops::lend_ops;
use super::layout::{self, Hosting, Serial, TString, cw_hosting};
use super::lineage::{Lineage, Site};
use super::probe::Traps;
use super::program::Program;
use super::{library, marks, report, require};
use crate::abi::{FIRST_SERIAL, SERIAL_STEP};
use crate::error::{CartError, ErrorKind};
use crate::watchdog::Reason;
pub use callbacks::{CALLBACK_NAMES, Callback};
pub use snapshot::{Checkpoint, MidFrameCopy, VmSnapshot};

/// The stack index at which an idle state has its message handler.
const HANDLER: c_int = 1;

/// What goes with the heap: pointers into it, which a copy of it keeps valid.
#[derive(Clone, Copy)]
struct Roots {
    /// Null until the cart starts.
    lua: *mut lua_State,
    callback_names: [*const TString; 7],
}

const NOT_STARTED: Roots = Roots { lua: null_mut(), callback_names: [null(); 7] };

pub struct Vm {
    // Lua holds pointers to both, so they are not boxes.
    host: NonNull<Host>,
    heap: NonNull<Heap>,
    roots: Roots,
}

// SAFETY: the VM owns all that it points to, and Lua keeps nothing per thread.
unsafe impl Send for Vm {}

impl Vm {
    pub fn new(mut host: Host) -> Self {
        let heap = Heap::new(host.options.limits.memory);
        let compiler = host.compiler.get_mut();
        compiler.configure(host.options.limits.compilation, host.options.limits.memory);
        #[cfg(compiles)]
        {
            compiler.directs = super::api::direct::all();
        }
        Self {
            host: Box::leak(Box::new(host)).into(),
            heap: Box::leak(Box::new(heap)).into(),
            roots: NOT_STARTED,
        }
    }

    #[inline]
    pub fn host(&self) -> &Host {
        // SAFETY: running Lua code needs `&mut self`.
        unsafe { self.host.as_ref() }
    }

    #[inline]
    pub fn host_mut(&mut self) -> &mut Host {
        // SAFETY: as above.
        unsafe { self.host.as_mut() }
    }

    /// Runs `work` under the limits of one frame.
    pub fn limited<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let host = self.host_mut();
        host.stopped = None;
        host.traced_bytes = 0;
        host.services.watchdog.begin();
        if host.probes.sampler.is_some() {
            host.compiler.get_mut().expect_samples();
        }
        // SAFETY: the state is idle, and nothing else here borrows the compiler.
        let result =
            unsafe { Compiler::serving(self.host().compiler.get(), self.roots.lua, || work(self)) };
        self.host().services.watchdog.end();
        #[cfg(feature = "checked-heap")]
        // SAFETY: the state is idle.
        unsafe {
            self.heap.as_mut().check_all()
        };
        result
    }

    /// Has decoded instructions and machine code outlast restores. The cart has not started.
    pub fn keep_code_across_restores(&mut self) {
        assert!(self.roots.lua.is_null(), "the cart has started");
        self.host_mut().lasting_ops.get_or_insert_default();
        self.host_mut().compiler.get_mut().make_lasting();
    }

    /// Chooses where the observer is called from now on.
    pub fn set_traps(&mut self, traps: Option<Arc<Traps>>) {
        // SAFETY: the state is idle, or there is none.
        unsafe { marks::set_traps(self.host.as_ptr(), self.roots.lua, traps) }
    }

    /// Notes that a frame begins: the tables made from here on are new ones.
    pub fn begin_frame(&mut self) {
        if let Some(lua) = NonNull::new(self.roots.lua) {
            // SAFETY: the state is idle.
            let hosting = unsafe { &mut *cw_hosting(lua.as_ptr()) };
            hosting.young = hosting.counts[layout::SERIAL_TABLE] * SERIAL_STEP + 1;
            hosting.account.frame = hosting.account.frame.wrapping_add(1);
        }
    }

    /// Has the cart's own collection if that is due. Short strings and growing tables add to it, but never start it.
    pub fn collect_if_due(&mut self) -> Result<(), CartError> {
        // SAFETY: the state is idle.
        if unsafe { layout::cw_is_collection_due(self.state()?) } == 0 {
            return Ok(());
        }
        // SAFETY: a job may run finalizers, and fail.
        self.job(Job::Play, |lua| unsafe { layout::cw_collect_if_due(lua) })
    }

    /// Runs the cart's top level, in a state that has just been opened.
    pub fn run_top_level(&mut self) -> Result<(), CartError> {
        let Program { cart, .. } = &self.host().program;
        if cart.code().is_empty() {
            return Err(CartError::new(
                ErrorKind::Runtime,
                format!("{}: the code is empty", cart.name()),
            ));
        }
        let (lua, cart, chunk) =
            (self.state()?, cart.clone(), self.host().program.main_chunk().to_owned());
        // SAFETY: the state is idle, with the message handler alone on its stack.
        unsafe {
            // A built cart first makes a searcher for its modules. That must not shift the numbers
            // of its own functions, which order `pairs`, from those that they had in its source.
            (*cw_hosting(lua)).counts[layout::SERIAL_FUNCTION] -= u64::from(cart.times_built());
            if require::compile(lua, &chunk, cart.code()) != ffi::LUA_OK {
                return Err(report::take_error(lua, ErrorKind::Syntax));
            }
            self.call_pushed(0)
        }
    }

    /// Prepares for the cart's top level, in a frame that has begun: a new state, and its data in RAM.
    pub fn open(&mut self) -> Result<(), CartError> {
        let host = self.host_mut();
        let wall_time = host.options.wall_clock.as_ref().map(|clock| clock());
        host.machine.start_cart(&host.options.font, wall_time.unwrap_or_default());
        host.program = Program::new(&host.program.cart);
        host.era += 1;
        host.own_counts = FIRST_HOST_COUNTS;
        host.probes.forget_heap();
        host.compiler.get_mut().forget_tries();
        // SAFETY: the old state is dropped with the heap's contents; it owns nothing outside.
        unsafe {
            self.heap.as_mut().clear();
            let lua = ffi::lua_newstate(Heap::reallocate, self.heap.as_ptr().cast());
            self.roots = Roots { lua, ..NOT_STARTED };
            if lua.is_null() {
                return Err(report::stop_error(self.host(), Reason::Heap));
            }
            *ffi::lua_getextraspace(lua).cast() = self.host.as_ptr();
            let hosting = cw_hosting(lua);
            *hosting = Hosting {
                stop: self.host().services.watchdog.flag(),
                on_stop: Some(report::on_stop),
                on_first_run: Some(marks::on_first_run),
                has_marks: self.host().probes.traps.is_some().into(),
                compiles: self.host().options.limits.compilation as u8,
                on_load: self.host().on_load,
                on_made: self.host().on_load.and(Some(on_made)),
                lend_ops: self.host().lasting_ops.as_ref().and(Some(lend_ops)),
                ledger: Heap::ledger(self.heap.as_ptr()),
                ..*hosting
            };
            layout::cw_open_account(lua);
            ffi::lua_pushcfunction(lua, report::on_error);
            let mut names = NOT_STARTED.callback_names;
            self.job(Job::Play, |lua| {
                library::open(lua);
                names = CALLBACK_NAMES.map(|name| {
                    ffi::lua_pushstring(lua, name.as_ptr());
                    let string = layout::peek(lua, 0).payload.object;
                    ffi::luaL_ref(lua, ffi::LUA_REGISTRYINDEX);
                    string.cast_const().cast()
                });
            })?;
            self.roots.callback_names = names;
            (*hosting).counts = [FIRST_SERIAL; _];
            layout::cw_open_account(lua);
        }
        Ok(())
    }

    /// Runs `work` in the idle state. See [`run_job`].
    pub fn job(&mut self, job: Job, mut work: impl FnMut(*mut lua_State)) -> Result<(), CartError> {
        // SAFETY: the state is idle.
        unsafe { run_job(self.state()?, job, &mut work) }
    }

    /// Tells the observer, if there is one, that the set-up has ended.
    pub fn tell_of_set_up(&mut self) {
        // SAFETY: the state is idle.
        unsafe {
            marks::with_observer(self.roots.lua, |observer, game| observer.after_set_up(game))
        };
    }

    /// Has the console itself draw, as if the cart had called it.
    pub fn draw(&mut self, mut work: impl FnMut(&mut Machine)) {
        // SAFETY: the state is idle.
        unsafe { marks::apply_instrumented(self.roots.lua, Effect::Draw, &[], &mut work) }
    }

    /// `None` until the cart starts.
    pub fn hosting(&self) -> Option<&Hosting> {
        // SAFETY: the state is idle, and stays so while this is borrowed.
        NonNull::new(self.roots.lua).map(|lua| unsafe { &*cw_hosting(lua.as_ptr()) })
    }

    pub fn state(&self) -> Result<*mut lua_State, CartError> {
        let not_started =
            || CartError::new(ErrorKind::Runtime, "the cart has not started: run a frame first");
        NonNull::new(self.roots.lua).map(NonNull::as_ptr).ok_or_else(not_started)
    }

    /// Calls the function that lies above the message handler.
    #[inline]
    unsafe fn call_pushed(&mut self, arguments: c_int) -> Result<(), CartError> {
        let lua = self.roots.lua;
        // SAFETY: the caller has pushed the function and its arguments.
        unsafe { report::outcome(lua, ffi::lua_pcall(lua, arguments, 0, HANDLER)) }
    }

    pub fn watches_collector(&self) -> bool {
        // SAFETY: the state is alive, and one field is read.
        self.state().is_ok_and(|lua| unsafe { (*cw_hosting(lua)).account.is_watched != 0 })
    }

    /// The bytes that Lua holds, garbage included.
    pub fn heap_size(&self) -> usize {
        if self.roots.lua.is_null() {
            return 0;
        }
        // SAFETY: the state is alive, and counting changes nothing.
        let count = |what| unsafe { ffi::lua_gc(self.roots.lua, what, 0) } as usize;
        count(ffi::LUA_GCCOUNT) * 1024 + count(ffi::LUA_GCCOUNTB)
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: both were leaked in `new`. The state is not closed, as that would run the cart's
        // finalizers; it owns nothing outside the heap.
        unsafe { drop((Box::from_raw(self.host.as_ptr()), Box::from_raw(self.heap.as_ptr()))) };
    }
}

unsafe extern "C" fn on_made(
    lua: *mut lua_State,
    lineage: Lineage,
    function: Serial,
    pc: c_int,
    is_first: c_int,
) -> Lineage {
    let site = Site { function, pc: pc as usize, is_first: is_first != 0 };
    // SAFETY: no Lua code runs here.
    unsafe { Host::of(lua) }.lineages.with(lineage, site)
}
