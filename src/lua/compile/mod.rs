//! Compiling hot Lua functions to machine code, a block at a time, for the types that they meet.
//!
//! A block is compiled when it is first reached, with the running call's values in view. It checks each type once,
//! and passes on what it knows in a [`Context`]; so one instruction may get several versions. Whatever has not been
//! reached yet, a failed check included, is a stub that calls the compiler.
//!
//! Every value is also written to Lua's stack, and every call has its `CallInfo`. So the interpreter can take over
//! at any instruction, and errors, yields and snapshots need nothing of the compiler. The code lives outside the
//! Lua heap, where a function keeps only the number of its [`Unit`].

mod flow;
mod memory;
mod unit;
mod x64;

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::null_mut;

use mlua::ffi::{lua_CFunction, lua_State};
use rustc_hash::FxHashMap;

use super::layout::{Proto, Serial, cw_hosting};
use memory::CodeMemory;
use unit::{Context, Goal, Stub, Unit};
use x64::{Routines, compile_block};

/// As in `c/compiled.c`: a function's heat up to here is a count, and above it the number of its unit.
const HOT: u16 = 4000;
const HAS_NO_CODE: c_int = -2;

thread_local! {
    /// The compiler of the state that is running on this thread.
    static CURRENT: Cell<*mut Compiler> = const { Cell::new(null_mut()) };
}

unsafe extern "C" {
    fn cw_forget_code(lua: *mut lua_State);
}

/// A built-in function that compiled code may call without a frame, when it has `arity` numbers for it. They come
/// truncated. It must not fail, run Lua or allocate in it.
#[derive(Clone, Copy)]
pub struct Direct {
    pub function: lua_CFunction,
    pub arity: usize,
    pub has_result: bool,
    pub body: unsafe extern "C" fn(*mut lua_State, i64, i64, i64) -> i64,
}

#[derive(Default)]
pub struct Compiler {
    /// `None` until something is hot, and for good if the system has no executable memory to give.
    code: Option<(CodeMemory, Routines)>,
    is_denied: bool,
    /// Whether a limit has been met, so that all code is thrown away when none is running.
    is_full: bool,
    /// By unit: the code of a call from other code, which makes the frame; and that of a call that has one.
    entries: Vec<[usize; 2]>,
    units: Vec<Unit>,
    stubs: Vec<Stub>,
    /// The built-in functions that need no frame.
    pub directs: Vec<Direct>,
    /// Goes up with every block.
    clock: u64,
    flushed_at: u64,
    /// For each function, how often it has been compiled, and how often it has got hot since.
    tries: FxHashMap<Serial, (u32, u32)>,
}

impl Compiler {
    /// Runs `work`, in which `lua` may use this compiler.
    ///
    /// # Safety
    /// `compiler` is the only one that the state ever has, and is not borrowed meanwhile. `lua` is that state, idle; or
    /// null if it is yet to be made.
    pub unsafe fn serving<T>(
        compiler: *mut Self,
        lua: *mut lua_State,
        work: impl FnOnce() -> T,
    ) -> T {
        let outer = CURRENT.replace(compiler);
        // SAFETY: the caller says so, and with no outer call none of its code is running.
        unsafe {
            if (*compiler).is_full && outer != compiler {
                (*compiler).flush();
                (*compiler).go_back_to(0, lua);
            }
        }
        let result = work();
        CURRENT.set(outer);
        result
    }

    /// What a snapshot keeps for [`go_back_to`](Self::go_back_to).
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// The heap has become what it was at `clock`. Code made since may be of functions that it does not have, or of
    /// instructions that it has not decoded.
    ///
    /// # Safety
    /// `lua` is null, or a state of that heap.
    pub unsafe fn go_back_to(&mut self, clock: u64, lua: *mut lua_State) {
        if clock < self.flushed_at && !lua.is_null() {
            // SAFETY: the caller says so.
            unsafe { cw_forget_code(lua) };
        }
        if clock < self.clock {
            for (unit, entries) in
                self.units.iter_mut().zip(self.entries.iter_mut().skip(HOT as usize + 1))
            {
                if unit.grown_at > clock {
                    (unit.is_stale, *entries) = (true, [0; 2]);
                }
            }
        }
    }

    fn flush(&mut self) {
        let (directs, clock) = (std::mem::take(&mut self.directs), self.clock + 1);
        *self = Self { directs, clock, flushed_at: clock, ..Self::default() };
    }

    fn unit_of(&mut self, proto: &Proto) -> Option<usize> {
        let index = usize::from(proto.heat.checked_sub(HOT + 1)?);
        self.units.get(index).filter(|unit| !unit.is_stale).map(|_| index)
    }

    #[inline]
    fn start_of(&self, proto: &Proto) -> Option<usize> {
        self.entries.get(usize::from(proto.heat)).map(|it| it[1]).filter(|code| *code != 0)
    }

    /// A function that is compiled again and again, as rewinding and fuzzing make it, must be ever hotter first.
    fn has_earned_code(&mut self, proto: &Proto) -> bool {
        let (compiled, heated) = self.tries.entry(proto.serial).or_default();
        *heated += 1;
        let has_earned = *heated >= 1 << (2 * *compiled).min(6);
        if has_earned {
            (*compiled, *heated) = (*compiled + 1, 0);
        }
        has_earned
    }

    /// Gives the function a unit, unless a limit is in the way.
    unsafe fn start_unit(&mut self, proto: *mut Proto) -> Option<usize> {
        if self.code.is_none() && !self.is_denied {
            self.entries = vec![[0; 2]; 1 << 16];
            self.code = CodeMemory::new().and_then(|mut memory| {
                let routines = Routines::write(&mut memory, self.entries.as_ptr().addr(), resolve)?;
                Some((memory, routines))
            });
            self.is_denied = self.code.is_none();
        }
        self.code.as_ref()?;
        let heat =
            u16::try_from(usize::from(HOT) + 1 + self.units.len()).ok().filter(|_| !self.is_full);
        self.is_full |= heat.is_none();
        // SAFETY: the caller has the function running.
        unsafe {
            (*proto).heat = heat?;
            self.units.push(Unit::new(&*proto));
        }
        Some(self.units.len() - 1)
    }

    /// The code that goes on from `pc` of the running call, knowing nothing of it.
    #[inline(never)]
    unsafe fn entry(
        &mut self,
        lua: *mut lua_State,
        proto: *mut Proto,
        pc: usize,
        is_called: bool,
    ) -> Option<usize> {
        // SAFETY: the caller has the function running.
        unsafe {
            let is_eager = is_called || (*cw_hosting(lua)).compiles > 1;
            let index = self.unit_of(&*proto).or_else(|| {
                (*proto).heat = 0;
                (is_eager || self.has_earned_code(&*proto)).then(|| self.start_unit(proto))?
            })?;
            let unit = &self.units[index];
            if let Some(code) = unit.entry_at(pc) {
                return Some(code);
            }
            let stub = Stub {
                unit: index,
                pc,
                context: unit.blank(),
                goal: Goal::Entry,
                sites: Vec::new(),
            };
            self.compile(lua, stub)
        }
    }

    /// `None` if the code has reached its limit.
    unsafe fn compile(&mut self, lua: *mut lua_State, stub: Stub) -> Option<usize> {
        let ((memory, routines), unit) =
            self.code.as_mut().zip(self.units.get_mut(stub.unit)).filter(|_| !self.is_full)?;
        self.clock += 1;
        unit.grown_at = self.clock;
        // SAFETY: the stub's call is the one that is running.
        let block = unsafe {
            compile_block(lua, &stub, unit, routines, &self.directs, memory.end(), self.stubs.len())
        };
        self.is_full = !memory.write(&block.bytes, &stub.sites, block.start);
        if self.is_full {
            (unit.is_stale, self.entries[usize::from(HOT) + 1 + stub.unit]) = (true, [0; 2]);
            return None;
        }
        self.stubs.extend(block.stubs);
        if stub.goal == Goal::Entry {
            unit.entries.push((stub.pc, block.start));
            if stub.pc == 0 {
                self.entries[usize::from(HOT) + 1 + stub.unit] = [block.with_frame, block.start];
            }
        }
        Some(block.start)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn cw_run_code(
    lua: *mut lua_State,
    proto: *mut Proto,
    pc: c_int,
) -> c_int {
    // SAFETY: the interpreter has the function running. The compiler is not borrowed while the code runs.
    unsafe {
        let Some(compiler) = CURRENT.get().as_mut() else { return HAS_NO_CODE };
        let known = compiler.start_of(&*proto).filter(|_| pc == 0);
        let code = known.or_else(|| compiler.entry(lua, proto, pc as usize, false));
        match code.zip(compiler.code.as_ref().map(|(_, routines)| routines.run)) {
            Some((code, run)) => run(lua, code, (*cw_hosting(lua)).stop),
            None => HAS_NO_CODE,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cw_code_of_call(lua: *mut lua_State, proto: *mut Proto) -> usize {
    // SAFETY: as above.
    unsafe {
        let Some(compiler) = CURRENT.get().as_mut() else { return 0 };
        compiler.start_of(&*proto).or_else(|| compiler.entry(lua, proto, 0, true)).unwrap_or(0)
    }
}

/// What a stub calls. Gives the code to go on with.
unsafe extern "C" fn resolve(lua: *mut lua_State, number: u32) -> usize {
    // SAFETY: only compiled code calls this, and so its compiler is the current one.
    unsafe {
        let compiler = &mut *CURRENT.get();
        let stub = compiler.stubs[number as usize].clone();
        let (pc, context): (usize, Context) = (stub.pc, stub.context.clone());
        let leave = compiler.code.as_ref().map_or(0, |(_, routines)| routines.leave);
        compiler.compile(lua, stub).unwrap_or_else(|| {
            x64::settle(lua, pc, &context);
            leave
        })
    }
}
