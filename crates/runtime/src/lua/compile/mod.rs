//! Compiling hot Lua functions to machine code, a block at a time, for the types that they meet.
//!
//! A block is compiled when it is first reached, with the running call's values in view. `translate` turns it into the
//! intermediate form of `ir`, and `backend` turns that into machine code. A block checks each type once, and passes on
//! what it knows in a [`Context`]; so one instruction may get several versions. Whatever has not been reached yet, a
//! failed guard included, is a stub that calls the compiler.
//!
//! Before any other code runs, Lua's stack and frames are as the interpreter would have them. So errors, yields and
//! snapshots need nothing of the compiler. In between, a stub's context says what is missing (`deoptimise`). The code
//! lives outside the Lua heap, where a function keeps only the number of its [`Unit`].
//!
//! Reaching a place that has no code is a miss, and the interpreter takes over there. Only a place that keeps missing is
//! compiled, and only if the [`Budget`] allows. If it does not, the function goes cold: it is interpreted, and earns, until
//! it is hot again.

mod backend;
mod budget;
mod context;
mod deoptimise;
mod direct;
mod flow;
mod ir;
mod memory;
mod nodes;
mod routines;
#[cfg(test)]
mod tests;
mod translate;
mod unit;

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use mlua::ffi::lua_State;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Proto, Serial, cw_hosting};
use crate::Compilation;
use crate::abi::{BODY_ENTRY, HAS_NO_CODE, HOT};
use backend::{Lowered, Native, lower};
use budget::Budget;
use context::{Context, Home};
use deoptimise::{Stopped, cw_finish_metamethods};
pub use direct::{Body, Direct};
use ir::Target;
use memory::CodeMemory;
use routines::Routines;
use translate::{NeedsFrame, Translated, translate};
use unit::{Goal, Stub, Unit};

/// A place is compiled once it has missed so often. By then missing has cost a good part of what a block does.
const MISSES: u8 = 200;
/// A function of fewer instructions, such as a metamethod, is interpreted sooner than its code could be entered.
const SHORTEST_ENTERED: c_int = 8;
/// The most instructions of a function that is inlined.
const LONGEST_INLINED: c_int = 64;
/// The most bytes that the code and all the compiler's tables take, unless the cart's own limit is lower.
const MOST_MEMORY: usize = 32 << 20;

thread_local! {
    /// The compiler of the state that is running on this thread.
    static CURRENT: Cell<*mut Compiler> = const { Cell::new(null_mut()) };
}

unsafe extern "C" {
    fn cw_forget_code(lua: *mut lua_State);
}

/// What a function keeps for the compiler, whatever its heat. It lies in the spare word of its last op, a return.
#[repr(C)]
struct Notes {
    /// The heat that names its unit, or 0.
    unit: u16,
    /// Of the calls from compiled code.
    misses: u8,
}

/// # Safety
/// The function has started, and is alive for `'a`.
unsafe fn notes<'a>(proto: *const Proto) -> &'a mut Notes {
    // SAFETY: the caller says so.
    unsafe { &mut *(*proto).spare_word((*proto).code_size as usize - 1).cast() }
}

/// Counts a miss, and gives whether there have been enough.
fn has_missed_enough(misses: &mut u8) -> bool {
    *misses = (*misses + 1) % MISSES;
    *misses == 0
}

#[derive(Default)]
pub struct Compiler {
    /// `None` until something is hot, and for good if the system has no executable memory to give.
    code: Option<(CodeMemory, Arc<Routines>)>,
    is_denied: bool,
    /// Whether to compile all that is reached, whatever it costs.
    is_eager: bool,
    /// Whether ops outlast a restore, and so code can too.
    is_lasting: bool,
    /// Whether code must tell a profiler which function it is in, and whether the code so far does.
    is_profile_wanted: bool,
    is_profiled: bool,
    budget: Budget,
    /// About how many bytes the code and the tables take, and how many they may.
    size: usize,
    most_size: usize,
    /// Whether a limit has been met. Nothing more is compiled then, until all code has been thrown away.
    is_full: bool,
    /// By heat: the code of a call from other code, which makes the frame, as its distance from the routine `call`; and
    /// the code of a call that has a frame, or 0.
    entries: Vec<[usize; 2]>,
    units: Vec<Unit>,
    stubs: Vec<Stub>,
    /// The functions that have turned out to need a frame, and so are not inlined.
    framed: FxHashSet<Serial>,
    /// The built-in functions that need no frame.
    pub directs: Vec<Direct>,
    /// Goes up with every block.
    clock: u64,
    flushed_at: u64,
    /// For each function, how often it has been compiled, and how often it has got hot since.
    tries: FxHashMap<Serial, (u32, u32)>,
}

impl Compiler {
    /// `memory_limit` is the cart's. This comes before any code runs.
    pub fn configure(&mut self, compilation: Compilation, memory_limit: usize) {
        self.is_eager = compilation == Compilation::Always;
        self.most_size = memory_limit.min(MOST_MEMORY);
    }

    /// For a state with [lasting ops](super::lasting_ops). Its code is never thrown away.
    pub fn make_lasting(&mut self) {
        self.is_lasting = true;
    }

    /// The cart starts afresh. Its functions will have the old ones' serials, but have not been compiled yet.
    pub fn forget_tries(&mut self) {
        self.tries.clear();
    }

    /// From now on samples may be asked for. Code that would not hear of them is thrown away.
    pub fn expect_samples(&mut self) {
        self.is_profile_wanted = true;
    }

    /// Gives a function the unit that its lasting ops have had in another play.
    ///
    /// # Safety
    /// It has its ops.
    pub unsafe fn recall_unit(proto: *mut Proto) {
        // SAFETY: the caller says so.
        unsafe { (*proto).heat = (*proto).heat.max(notes(proto).unit) }
    }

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
            if (*compiler).is_due_to_flush() && outer != compiler {
                (*compiler).flush();
                (*compiler).go_back_to(0, lua);
            }
            if outer != compiler && !lua.is_null() {
                (*cw_hosting(lua)).is_disturbed = 0;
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
        if clock < self.clock && !self.is_lasting {
            for (unit, entries) in
                self.units.iter_mut().zip(self.entries.iter_mut().skip(HOT as usize + 1))
            {
                if unit.grown_at > clock {
                    (unit.is_stale, *entries) = (true, [0; 2]);
                }
            }
        }
    }

    /// Full memory may hold code that is no longer used. It may also hold just what is needed, so starting afresh must be
    /// earned too.
    fn is_due_to_flush(&self) -> bool {
        let is_earned = self.is_full && (self.is_eager || self.budget.can_pay_for_all_again());
        !self.is_lasting && (is_earned || self.is_profile_wanted != self.is_profiled)
    }

    fn flush(&mut self) {
        let clock = self.clock + 1;
        *self = Self {
            is_eager: self.is_eager,
            is_profile_wanted: self.is_profile_wanted,
            is_profiled: self.is_profile_wanted,
            most_size: self.most_size,
            directs: std::mem::take(&mut self.directs),
            clock,
            flushed_at: clock,
            ..Self::default()
        };
    }

    fn may_compile(&self) -> bool {
        !self.is_full && (self.is_eager || self.budget.has_credit())
    }

    fn add_size(&mut self, bytes: usize) {
        self.size += bytes;
        self.is_full |= self.size >= self.most_size;
    }

    fn routines(&self) -> &Arc<Routines> {
        &self.code.as_ref().expect("there is a unit, and so there is code").1
    }

    fn drop_unit(&mut self, index: usize) {
        self.units[index].is_stale = true;
        self.entries[usize::from(HOT) + 1 + index] = [0; 2];
    }

    fn unit_named(&self, heat: u16) -> Option<usize> {
        let index = usize::from(heat.checked_sub(HOT + 1)?);
        self.units.get(index).filter(|unit| !unit.is_stale).map(|_| index)
    }

    #[inline]
    fn start_of(&self, proto: &Proto) -> Option<usize> {
        self.entries.get(usize::from(proto.heat)).map(|it| it[BODY_ENTRY]).filter(|code| *code != 0)
    }

    /// Whether a function that has got hot in the interpreter, at `pc`, is worth a unit.
    fn repays_entering(&mut self, proto: &Proto, pc: usize) -> bool {
        if pc == 0 && proto.code_size < SHORTEST_ENTERED {
            return false;
        }
        // One that is compiled again and again, as rewinding makes it, must be ever hotter first.
        let Some((compiled, heated)) = self.tries.get_mut(&proto.serial) else { return true };
        *heated += 1;
        *heated >= 1 << (2 * *compiled).min(6)
    }

    /// Gives the function a unit, unless a limit is in the way.
    unsafe fn start_unit(&mut self, proto: &Proto) -> Option<usize> {
        let (length, size) = (proto.code_size as usize, Unit::first_size(proto));
        let is_paid = self.is_eager || self.budget.can_pay_for_flow(length);
        if self.is_full || !is_paid || size > self.most_size / 2 {
            return None;
        }
        if self.code.is_none() && !self.is_denied {
            self.entries = vec![[0; 2]; 1 << 16];
            self.code = CodeMemory::new().and_then(|mut memory| {
                let routines = Routines::write(&mut memory, self.entries.as_ptr().addr(), resolve)?;
                Some((memory, Arc::new(routines)))
            });
            self.is_denied = self.code.is_none();
        }
        self.code.as_ref()?;
        let heat = u16::try_from(usize::from(HOT) + 1 + self.units.len()).ok();
        self.is_full = heat.is_none();
        // SAFETY: the caller has the function running.
        unsafe { notes(proto) }.unit = heat?;
        self.units.push(Unit::new(proto));
        self.budget.pay_for_flow(length);
        self.add_size(size);
        let (compiled, heated) = self.tries.entry(proto.serial).or_default();
        (*compiled, *heated) = (*compiled + 1, 0);
        Some(self.units.len() - 1)
    }

    /// The unit of a function that is about to run `pc`. What the function has run in the interpreter goes to the budget.
    unsafe fn warm_up(&mut self, proto: *mut Proto, pc: usize, is_called: bool) -> Option<usize> {
        // SAFETY: the caller has the function running.
        unsafe {
            if let Some(index) = self.unit_named((*proto).heat) {
                return Some(index);
            }
            let turns = std::mem::take(&mut (*proto).heat);
            if turns <= HOT {
                self.budget.earn(usize::from(turns) * flow::least_work_of_turn(&*proto, pc));
            }
            let index = self.unit_named(notes(proto).unit).or_else(|| {
                let is_wanted = self.is_eager || is_called || self.repays_entering(&*proto, pc);
                is_wanted.then(|| self.start_unit(&*proto))?
            })?;
            (*proto).heat = notes(proto).unit;
            Some(index)
        }
    }

    /// Has a function earn in the interpreter. One that is inlined keeps its heat, by which its callers know it, unless
    /// it has a loop and so may be all that runs.
    unsafe fn cool(&self, proto: *mut Proto) {
        // SAFETY: the caller says that it is alive.
        let heat = unsafe { &mut (*proto).heat };
        let unit = self.unit_named(*heat).map(|index| &self.units[index]);
        if unit.is_none_or(|unit| !unit.is_inlined || unit.flow.has_loops()) {
            *heat = 0;
        }
    }

    /// The unit of a function that may be inlined, and the heat by which code can tell that function from all others.
    unsafe fn unit_to_inline(&mut self, proto: *mut Proto) -> Option<(usize, u16)> {
        // SAFETY: the caller has seen a closure of it.
        unsafe {
            let function = &*proto;
            let is_small = function.code_size <= LONGEST_INLINED && function.child_count == 0;
            let has_run = !function.ops.is_null() && function.has_run(0);
            if !is_small
                || !has_run
                || function.has_marks != 0
                || self.is_profiled
                || self.framed.contains(&function.serial)
            {
                return None;
            }
            let unit = self.warm_up(proto, 0, true)?;
            self.units[unit].is_inlined = true;
            Some((unit, (*proto).heat))
        }
    }

    /// The code with which the interpreter can go on from `pc` of the running call.
    #[inline(never)]
    unsafe fn entry(&mut self, lua: *mut lua_State, proto: *mut Proto, pc: usize) -> Option<usize> {
        // SAFETY: the caller has the function running.
        unsafe {
            let index = self.warm_up(proto, pc, false)?;
            let entry = self.units[index].entries.entry(pc).or_default();
            if entry.code.is_some() || !(self.is_eager || has_missed_enough(&mut entry.misses)) {
                return entry.code;
            }
            let code = self.may_compile().then(|| self.compile_entry(lua, index, pc)).flatten();
            if code.is_none() {
                self.cool(proto);
            }
            code
        }
    }

    /// The code of a call that has just begun in the compiled code of `caller`.
    #[inline(never)]
    unsafe fn entry_of_call(
        &mut self,
        lua: *mut lua_State,
        proto: *mut Proto,
        caller: *mut Proto,
    ) -> Option<usize> {
        // SAFETY: the caller has the function running, and nothing has been collected since `caller` ran.
        unsafe {
            if !(self.is_eager || has_missed_enough(&mut notes(proto).misses)) {
                return None;
            }
            // One that has gone cold must get hot again by itself.
            let is_cold = !self.is_lasting
                && (*proto).heat < HOT
                && self.unit_named(notes(proto).unit).is_some();
            let may_start = self.may_compile() && (self.is_eager || !is_cold);
            let unit = may_start.then(|| self.warm_up(proto, 0, true)).flatten();
            let code = unit.and_then(|index| {
                self.start_of(&*proto).or_else(|| self.compile_entry(lua, index, 0))
            });
            if code.is_none() {
                self.cool(caller);
            }
            code
        }
    }

    /// The code for a stub that the running call has reached.
    unsafe fn code_of_stub(&mut self, stopped: Stopped, number: usize) -> Option<usize> {
        let stub = &mut self.stubs[number];
        let is_due = self.is_eager || has_missed_enough(&mut stub.misses);
        // Only the interpreter can answer the host within an inlined call, or tell it of a new instruction there.
        let is_hidden = stub.context.calls.last().is_some_and(|call| {
            // SAFETY: the function is running.
            stub.goal == Goal::Poll || unsafe { !(*call.proto).has_run(stub.pc) }
        });
        let is_compiled = match stub.goal {
            _ if is_hidden => return None,
            // Only compiled code knows which function a sample has fallen in, and samples are few.
            Goal::Sample(_) => true,
            Goal::Leave => false,
            _ => is_due && self.may_compile(),
        };
        // SAFETY: the caller says so.
        unsafe {
            if is_compiled {
                let code = self.compile(stopped, &self.stubs[number].clone());
                if code.is_none() {
                    self.stubs[number].goal = Goal::Leave;
                }
                return code;
            }
            if is_due && !self.is_eager {
                self.cool((*stopped.closure()).code);
            }
        }
        None
    }

    unsafe fn compile_entry(
        &mut self,
        lua: *mut lua_State,
        unit: usize,
        pc: usize,
    ) -> Option<usize> {
        let stub = Stub::new(unit, pc, Context::default(), Goal::Entry);
        // SAFETY: the caller has the function running.
        unsafe { self.compile(Stopped::new(lua, null()), &stub) }
    }

    /// `None` if the code has reached its limit, or the stub is within a call that should not have been inlined.
    unsafe fn compile(&mut self, stopped: Stopped, stub: &Stub) -> Option<usize> {
        let block = loop {
            if self.is_full {
                return None;
            }
            // SAFETY: the stub's call is the one that is running.
            match unsafe { translate(self, stub, stopped) } {
                Ok(block) => break block,
                Err(NeedsFrame(unit)) => {
                    self.budget.pay_for_false_start();
                    self.framed.insert(self.units[unit].serial);
                    if stub.context.calls.first().is_some_and(|call| call.unit == unit) {
                        // The function gets another number, so the guards of all that have inlined it fail.
                        self.drop_unit(unit);
                        // SAFETY: it is running.
                        unsafe { (*stub.context.calls[0].proto.cast_mut()).heat = 0 };
                        return None;
                    }
                }
            }
        };
        self.clock += 1;
        self.units[stub.unit].grown_at = self.clock;
        let (memory, routines) = self.code.as_mut()?;
        let (origin, call) = (memory.end(), routines.call);
        let lowered = lower::<Native>(&block.ir, origin, routines.shared, self.stubs.len());
        let start = if block.makes_frame { lowered.labels[0].address } else { origin };
        self.budget.pay_for_block(lowered.bytes.len());
        if !memory.write(&lowered.bytes, &stub.sites, start) {
            self.is_full = true;
            self.drop_unit(stub.unit);
            return None;
        }
        if stub.goal == Goal::Entry {
            self.units[stub.unit].entries.entry(stub.pc).or_default().code = Some(start);
            if stub.pc == 0 {
                let with_frame = if block.makes_frame { origin - call } else { 0 };
                self.entries[usize::from(HOT) + 1 + stub.unit] = [with_frame, start];
            }
        }
        self.keep(stub.unit, block, lowered);
        Some(start)
    }

    /// Notes a new block's stubs and versions, with the places that the back end has given their values.
    fn keep(&mut self, unit: usize, block: Translated, lowered: Lowered) {
        let mut size = lowered.bytes.len();
        // The last use of each stub takes it, as cloning them all costs a short run 1%.
        let mut uses = vec![0; block.stubs.len()];
        lowered.stubs.iter().for_each(|placed| uses[placed.name] += 1);
        let mut named: Vec<_> = block.stubs.into_iter().map(Some).collect();
        for placed in lowered.stubs {
            uses[placed.name] -= 1;
            let stub = &mut named[placed.name];
            let stub = if uses[placed.name] == 0 { stub.take() } else { stub.clone() };
            let mut stub = Stub { sites: placed.sites, ..stub.expect("its last use takes it") };
            let mut locations = placed.arguments.into_iter();
            for (_, home) in &mut stub.homes {
                if let Home::At { location, .. } = home {
                    *location = locations.next().expect("each is an argument");
                }
            }
            size += stub.size();
            self.stubs.push(stub);
        }
        for (pc, mut version) in block.versions {
            if let Target::Label(label) = version.target {
                version.target = Target::Code(lowered.labels[label].clone());
            }
            size += version.size();
            self.units[unit].versions.entry(pc).or_default().push(version);
        }
        self.add_size(size);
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
        let code = known.or_else(|| compiler.entry(lua, proto, pc as usize));
        match code.zip(compiler.code.as_ref().map(|(_, routines)| routines.run)) {
            Some((code, run)) => run(lua, code),
            None => HAS_NO_CODE,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cw_code_of_call(
    lua: *mut lua_State,
    proto: *mut Proto,
    caller: *mut Proto,
) -> usize {
    // SAFETY: as above.
    unsafe {
        let Some(compiler) = CURRENT.get().as_mut() else { return 0 };
        let known = compiler.start_of(&*proto);
        known.or_else(|| compiler.entry_of_call(lua, proto, caller)).unwrap_or(0)
    }
}

/// What a stub calls. Gives the code to go on with.
unsafe extern "C-unwind" fn resolve(
    lua: *mut lua_State,
    number: usize,
    registers: *const u8,
) -> usize {
    // SAFETY: only compiled code calls this, and so its compiler is the current one. That is not borrowed while the
    // metamethods run.
    unsafe {
        let (compiler, stopped) = (&mut *CURRENT.get(), Stopped::new(lua, registers));
        if let Some(code) = compiler.code_of_stub(stopped, number) {
            return code;
        }
        let leave = compiler.routines().leave.address;
        cw_finish_metamethods(lua, stopped.deoptimise(&compiler.stubs[number]));
        leave
    }
}
