//! One cart's Lua state: starting it, calling into it, and copying it.

use std::ffi::{CStr, c_int};
use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;

use mlua::ffi::{self, lua_State};

use super::heap::{Heap, HeapCopy};
use super::host::{Host, Job, Program};
use super::layout::{self, Counts, Hosting, Serial, TString, TValue, cw_hosting, cw_plain_global};
use super::{compiled, library, report, require};
use crate::cart::header::times_built;
use crate::error::{CartError, ErrorKind};
use crate::machine::Machine;
use crate::watchdog::{Reason, Watchdog};

/// Where a cart's objects start counting, so that a larger library does not move them.
const FIRST_SERIAL: u64 = 1 << 12;

/// The globals that the console calls.
#[derive(Clone, Copy)]
pub enum Callback {
    Boot,
    Tic,
    Menu,
    Overlay,
    Border,
    Scan,
    Scanline,
}

const CALLBACK_NAMES: [&CStr; 7] = [c"BOOT", c"TIC", c"MENU", c"OVR", c"BDR", c"SCN", c"scanline"];

/// What goes with the heap: pointers into it, which a copy of it keeps valid, and its spare serials.
#[derive(Clone, Copy)]
struct Roots {
    /// Null until the cart starts.
    lua: *mut lua_State,
    callback_names: [*const TString; 7],
    /// The counts for objects that the host makes.
    host_counts: Counts,
}

const NOT_STARTED: Roots =
    Roots { lua: null_mut(), callback_names: [null(); 7], host_counts: [1 << 40; _] };

pub struct Vm {
    // Lua holds pointers to both, so they are not boxes.
    host: NonNull<Host>,
    heap: NonNull<Heap>,
    roots: Roots,
}

// SAFETY: the VM owns all that it points to, and Lua keeps nothing per thread.
unsafe impl Send for Vm {}

pub struct VmSnapshot {
    /// Tells its VM from all others, even from one that later has the same address.
    owner: Arc<Watchdog>,
    heap: HeapCopy,
    roots: Roots,
    machine: Machine,
    program: Program,
}

// SAFETY: its pointers are only followed by the VM that it came from.
unsafe impl Send for VmSnapshot {}
// SAFETY: as above.
unsafe impl Sync for VmSnapshot {}

impl VmSnapshot {
    pub fn size(&self) -> usize {
        self.heap.size() + self.machine.size()
    }
}

impl Vm {
    pub fn new(host: Host) -> Result<Self, CartError> {
        let limit = host.options.limits.memory;
        let heap = Heap::reserve(limit).ok_or_else(|| {
            let message = format!(
                "cannot set aside {} MB for the Lua heap (--memory MB asks for less)",
                limit >> 20
            );
            CartError::new(ErrorKind::Memory, message)
        })?;
        Ok(Self {
            host: Box::leak(Box::new(host)).into(),
            heap: Box::leak(Box::new(heap)).into(),
            roots: NOT_STARTED,
        })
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
        (host.stopped, host.traced_bytes) = (None, 0);
        host.watchdog.begin();
        let result = work(self);
        self.host().watchdog.end();
        result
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
            (*cw_hosting(lua)).counts[layout::SERIAL_FUNCTION] -=
                u64::from(times_built(cart.code()));
            if require::compile(lua, &chunk, cart.code()) != ffi::LUA_OK {
                return Err(self.failure(ErrorKind::Syntax));
            }
            self.call_pushed(0)
        }
    }

    /// Replaces the state with a new one.
    pub fn open(&mut self) -> Result<(), CartError> {
        let host = self.host_mut();
        host.program.modules.clear();
        host.inspection.forget();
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
                stop: self.host().watchdog.flag(),
                on_stop: Some(report::on_stop),
                on_first_run: Some(on_first_run),
                on_load: self.host().options.reloadable.then_some(compiled::on_load),
                ..*hosting
            };
            ffi::lua_pushcfunction(lua, report::on_error);
            let mut names = NOT_STARTED.callback_names;
            self.protected(|lua| {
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
        }
        Ok(())
    }

    /// Whether looking `callback` up could find a function, or run any code.
    #[inline]
    pub fn may_define(&self, callback: Callback) -> bool {
        self.plain_global(callback).is_none_or(|value| value.basic_type() == ffi::LUA_TFUNCTION)
    }

    /// The global's value, unless finding it takes a metamethod.
    #[inline]
    fn plain_global(&self, callback: Callback) -> Option<TValue> {
        let name = self.roots.callback_names[callback as usize];
        if name.is_null() {
            return Some(TValue::NIL);
        }
        // SAFETY: the state is alive, and the registry keeps the name.
        unsafe { cw_plain_global(self.roots.lua, name).as_ref().copied() }
    }

    /// Calls `callback` if it is a function, just after `before`. Returns whether it was.
    #[inline]
    pub fn call(
        &mut self,
        callback: Callback,
        argument: Option<i64>,
        before: fn(&mut Machine),
    ) -> Result<bool, CartError> {
        let name = CALLBACK_NAMES[callback as usize];
        let mut function = TValue::NIL;
        match self.plain_global(callback) {
            Some(value) => function = value,
            // SAFETY: the value is pushed again below, before anything can collect it.
            None => self.protected(|lua| unsafe {
                ffi::lua_getglobal(lua, name.as_ptr());
                function = layout::peek(lua, 0);
            })?,
        }
        if function.basic_type() != ffi::LUA_TFUNCTION {
            return Ok(false);
        }
        before(&mut self.host_mut().machine);
        self.host_mut().entry = Some(name);
        // SAFETY: the state is idle, with spare slots.
        let outcome = unsafe {
            layout::push(self.roots.lua, function);
            argument.inspect(|&argument| layout::push(self.roots.lua, TValue::integer(argument)));
            self.call_pushed(argument.is_some().into())
        };
        self.host_mut().entry = None;
        outcome.map(|()| true)
    }

    /// Runs `job` as a C function, so that it may use all of Lua's API. A Lua error abandons it, so
    /// it must borrow whatever needs dropping.
    pub(super) fn protected(
        &mut self,
        mut job: impl FnMut(*mut lua_State),
    ) -> Result<(), CartError> {
        unsafe extern "C-unwind" fn run_job(lua: *mut lua_State) -> c_int {
            // SAFETY: a job is only there during `protected`. Taking it means that a cart that
            // finds this function through `debug` cannot run it again.
            unsafe { Host::of(lua).job.take().inspect(|&job| (*job)(lua)) };
            0
        }
        self.state()?;
        // SAFETY: the job outlives the call, after which the host forgets it.
        let outcome = unsafe {
            self.host_mut().job =
                Some(std::mem::transmute::<*mut Job, *mut Job<'static>>(&mut job));
            ffi::lua_pushcfunction(self.roots.lua, run_job);
            self.call_pushed(0)
        };
        self.host_mut().job = None;
        outcome
    }

    /// As [`protected`](Self::protected), but what `job` makes takes none of the cart's serials, so
    /// the order of the cart's tables is as if it had not run.
    pub(super) fn unnoticed(&mut self, job: impl FnMut(*mut lua_State)) -> Result<(), CartError> {
        // SAFETY: the state is alive, and idle at both swaps.
        unsafe {
            let counts = &raw mut (*cw_hosting(self.state()?)).counts;
            counts.swap(&mut self.roots.host_counts);
            let outcome = self.protected(job);
            counts.swap(&mut self.roots.host_counts);
            outcome
        }
    }

    pub(super) fn state(&self) -> Result<*mut lua_State, CartError> {
        let not_started =
            || CartError::new(ErrorKind::Runtime, "the cart has not started: run a frame first");
        NonNull::new(self.roots.lua).map(NonNull::as_ptr).ok_or_else(not_started)
    }

    /// Calls the function that lies above the message handler.
    #[inline]
    unsafe fn call_pushed(&mut self, arguments: c_int) -> Result<(), CartError> {
        // SAFETY: the caller has pushed the function and its arguments.
        let status = unsafe { ffi::lua_pcall(self.roots.lua, arguments, 0, 1) };
        if status == ffi::LUA_OK && self.host().stopped.is_none() {
            return Ok(());
        }
        if status != ffi::LUA_ERRRUN {
            self.host_mut().raised = None;
        }
        Err(self.failure(ErrorKind::Runtime))
    }

    /// Why the last call failed. This clears the stack.
    #[cold]
    fn failure(&mut self, kind: ErrorKind) -> CartError {
        let (lua, host) = (self.roots.lua, self.host_mut());
        let known = host.stopped.take().or(host.raised.take());
        // SAFETY: the state is idle, with the error on top.
        unsafe {
            let error = known.unwrap_or_else(|| CartError { kind, ..report::describe(lua) });
            ffi::lua_settop(lua, 1);
            error
        }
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

    pub fn snapshot(&self) -> VmSnapshot {
        let Host { machine, program, watchdog, .. } = self.host();
        // SAFETY: the state is idle.
        let heap = unsafe { self.heap.as_ref() }.copy();
        VmSnapshot {
            owner: watchdog.clone(),
            heap,
            roots: self.roots,
            machine: machine.clone(),
            program: program.clone(),
        }
    }

    /// # Panics
    /// If the snapshot is of another VM.
    pub fn restore(&mut self, snapshot: &VmSnapshot) {
        assert!(
            Arc::ptr_eq(&snapshot.owner, &self.host().watchdog),
            "the snapshot is of another console"
        );
        // SAFETY: the state is idle, and the copy is of this heap.
        unsafe { self.heap.as_mut().restore(&snapshot.heap) };
        self.roots = snapshot.roots;
        let host = self.host_mut();
        host.machine = snapshot.machine.clone();
        host.program = snapshot.program.clone();
        host.inspection.forget();
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: both were leaked in `new`. The state is not closed, as that would run the cart's
        // finalizers; it owns nothing outside the heap.
        unsafe { drop((Box::from_raw(self.host.as_ptr()), Box::from_raw(self.heap.as_ptr()))) };
    }
}

unsafe extern "C" fn on_first_run(lua: *mut lua_State, proto: Serial, pc: c_int) {
    // SAFETY: no Lua code runs here.
    if let Some(coverage) = &mut unsafe { Host::of(lua) }.coverage {
        coverage.push(proto << 24 ^ pc as u64);
    }
}
