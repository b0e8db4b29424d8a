//! Machine code for x86-64 with the System V calling convention. Another processor needs only a folder like this one.
//!
//! This file has a block under construction, and how one leads to the next. The others add the instructions to it.

mod arithmetic;
mod assembler;
mod branches;
mod builtins;
mod calls;
mod constructors;
mod loops;
mod places;
mod routines;
mod tables;
mod values;

use std::mem::offset_of;

use mlua::ffi::lua_State;

use super::Direct;
use super::unit::{Context, Goal, Stub, Top, Unit};
use crate::abi::OpKind;
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{Frame, Hosting, LuaClosure, Proto, State, TValue, cw_hosting, items};
use assembler::*;
use places::*;
pub use routines::Routines;
use routines::{cw_kind_at, routine};
use tables::Holder;
use values::Held;

/// A block ends after so many bytes, so that no single stub takes long.
const LONGEST_BLOCK: usize = 8 << 10;
/// The attempt that specialises nothing, and so cannot fail.
const LAST_ATTEMPT: u8 = 6;

pub struct Compiled {
    pub bytes: Vec<u8>,
    pub start: usize,
    /// For an entry at the first instruction: code that first makes the frame. Otherwise 0.
    pub with_frame: usize,
    pub stubs: Vec<Stub>,
    /// How many versions it has added to its unit.
    pub versions: usize,
}

/// How an instruction goes on. `None` stands for code that has jumped away.
type Next = Option<usize>;
/// Code for a rare case, which is put after the block.
type Aside = Box<dyn FnOnce(&mut Assembler)>;

struct Block<'a> {
    asm: Assembler,
    lua: *mut lua_State,
    closure: *const LuaClosure,
    proto: &'a Proto,
    unit: &'a mut Unit,
    unit_number: usize,
    routines: &'a Routines,
    directs: &'a [Direct],
    context: Context,
    /// The context in which the current instruction began, and in which it begins again if a check fails.
    before: Context,
    pc: usize,
    /// How many earlier versions of the current instruction have turned out not to fit.
    attempt: u8,
    /// For each register, a value that it is likely to hold. In the block's first instruction they are the true ones.
    samples: Vec<Option<TValue>>,
    is_first: bool,
    held: Held,
    stubs: Vec<Stub>,
    /// The first of `stubs` that belongs to the current instruction.
    own_stubs: usize,
    asides: Vec<Aside>,
    versions: usize,
}

unsafe fn frame<'a>(lua: *mut lua_State) -> &'a mut Frame {
    // SAFETY: the caller has a Lua function running.
    unsafe { &mut *(*lua.cast::<State>()).frame }
}

/// # Safety
/// A Lua function is running.
pub unsafe fn running_function(lua: *mut lua_State) -> *mut Proto {
    // SAFETY: the caller says so.
    unsafe { (*(*frame(lua).function).pointer::<LuaClosure>()).code }
}

/// Puts the running call as the interpreter would have it before the instruction `pc`.
///
/// # Safety
/// Compiled code has stopped there, in this context.
pub unsafe fn settle(lua: *mut lua_State, pc: usize, context: &Context) {
    // SAFETY: the caller says so.
    unsafe {
        let (frame, top) = (frame(lua), &mut (*lua.cast::<State>()).top);
        frame.pc = (*running_function(lua)).code.add(pc);
        match context.top {
            Top::Closed => *top = frame.top,
            Top::At(register) => *top = frame.base.add(register),
            Top::Stored => {}
        }
    }
}

/// The code for a stub, to be put at `origin`. Its own stubs are numbered from `first_stub`.
///
/// # Safety
/// The stub's call is running, and has reached it.
pub unsafe fn compile_block(
    lua: *mut lua_State,
    stub: &Stub,
    unit: &mut Unit,
    routines: &Routines,
    directs: &[Direct],
    origin: usize,
    first_stub: usize,
) -> Compiled {
    // SAFETY: the caller says so.
    let (closure, proto, values) = unsafe {
        let closure = (*frame(lua).function).pointer::<LuaClosure>();
        let proto = &*(*closure).code;
        (closure, proto, items(frame(lua).base, proto.registers))
    };
    let mut block = Block {
        asm: Assembler { bytes: Vec::new(), origin },
        lua,
        closure,
        proto,
        unit_number: stub.unit,
        unit,
        routines,
        directs,
        context: stub.context.clone(),
        before: stub.context.clone(),
        pc: stub.pc,
        attempt: 0,
        samples: values.iter().copied().map(Some).chain([None; 2]).collect(),
        is_first: true,
        held: Held::default(),
        stubs: Vec::new(),
        own_stubs: 0,
        asides: Vec::new(),
        versions: 0,
    };
    let makes_frame = stub.goal == Goal::Entry && stub.pc == 0 && proto.is_vararg == 0;
    if makes_frame {
        block.make_frame();
    }
    let start = block.asm.here();
    let mut next = block.begin(stub.goal);
    while let Some(pc) = next {
        (block.pc, block.own_stubs) = (pc, block.stubs.len());
        block.before.clone_from(&block.context);
        next = block.instruction(proto.instructions()[pc]);
        // After a second version of an instruction, the code that follows it is shared if it can be.
        let is_shared = std::mem::take(&mut block.attempt) > 0;
        block.is_first = false;
        next = next.and_then(|pc| block.arrive(pc, is_shared || block.unit.flow.is_target[pc]));
    }
    let Block { mut asm, mut stubs, asides, versions, .. } = block;
    asides.into_iter().for_each(|aside| aside(&mut asm));
    for (stub, number) in stubs.iter_mut().zip(first_stub..) {
        stub.sites.iter().for_each(|site| asm.land(*site));
        asm.with(STORE_NUMBER_32, In(RSI), number as i32);
        asm.jump_to(If::ALWAYS, routines.resolve);
    }
    let with_frame = if makes_frame { origin } else { 0 };
    Compiled { bytes: asm.bytes, start, with_frame, stubs, versions }
}

impl Block<'_> {
    fn begin(&mut self, goal: Goal) -> Next {
        let pc = self.pc;
        match goal {
            Goal::Leave => unreachable!("such a stub is never compiled"),
            Goal::Poll => self.tell_host(routine!(cw_poll), 0),
            Goal::Sample(0) => self.tell_host(routine!(cw_on_sample), 0),
            Goal::Sample(function) => {
                self.pc -= 1;
                self.tell_host(routine!(cw_sample_builtin), function);
            }
            Goal::Attempt(attempt) => self.attempt = attempt,
            Goal::Entry | Goal::Version => {}
        }
        // SAFETY: the instruction is the next to run, and decoding it allocates nothing.
        unsafe { cw_kind_at(self.lua, self.proto, pc as i32, true) };
        if matches!(goal, Goal::Attempt(_)) { Some(pc) } else { self.arrive(pc, true) }
    }

    fn instruction(&mut self, i: Instruction) -> Next {
        use Opcode::*;
        match i.opcode() {
            Move | LoadConstant | LoadBoolean | LoadNil | GetUpvalue | SetUpvalue => self.copy(i),
            GetFromUpvalue => self.get(Holder::Upvalue(i.b()), i),
            Get | GetMethod => self.get(Holder::Register(i.b()), i),
            SetInUpvalue => self.set(Holder::Upvalue(i.a()), i),
            Set => self.set(Holder::Register(i.a()), i),
            Add | Subtract | Multiply | Modulo | Power | Divide | FloorDivide => self.arithmetic(i),
            BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | BitNot => self.bitwise(i),
            Negate => self.negate(i),
            Length => self.length(i),
            Not => self.not(i),
            Jump => self.jump(i),
            Equal => self.equal(i),
            Less | LessOrEqual => self.order(i),
            Test | TestSet => self.test(i),
            Call => self.call(i),
            TailCall => self.tail_call(i),
            Return => self.give_back(i),
            ForPrepare => self.prepare_loop(i),
            ForLoop => self.count(i),
            Iterate => self.iterate(i),
            IterateLoop => self.leave(),
            NewTable => self.new_table(i),
            SetList => self.set_list(i),
            LoadWide | Concatenate | Closure | Vararg | ExtraArgument => self.in_general(i),
        }
    }

    fn kind_at(&self, pc: usize) -> OpKind {
        // SAFETY: the function has its ops.
        unsafe { cw_kind_at(self.lua, self.proto, pc as i32, false) }
    }

    fn hosting(&self) -> *const Hosting {
        // SAFETY: the state is alive.
        unsafe { cw_hosting(self.lua) }
    }

    /// Goes on at `pc`, in this block if it can. Where code `is_shared`, other paths may come to it too.
    fn arrive(&mut self, pc: usize, is_shared: bool) -> Next {
        if is_shared && let Some(code) = self.unit.version(pc, &mut self.context) {
            self.asm.jump_to(If::ALWAYS, code);
            return None;
        }
        if !self.proto.has_run(pc) || self.asm.bytes.len() > LONGEST_BLOCK {
            let goal = if is_shared { Goal::Version } else { Goal::Attempt(0) };
            self.exit(If::ALWAYS, pc, self.context.clone(), goal);
            return None;
        }
        if is_shared {
            self.unit.add_version(pc, &self.context, self.asm.here());
            self.versions += 1;
            self.held = Held::default();
        }
        Some(pc)
    }

    /// Jumps to another block, in the context as it is now.
    fn branch(&mut self, condition: If, pc: usize) {
        let mut context = self.context.clone();
        match self.unit.version(pc, &mut context) {
            Some(code) => self.asm.jump_to(condition, code),
            None => self.exit(condition, pc, context, Goal::Version),
        }
    }

    fn exit(&mut self, condition: If, pc: usize, context: Context, goal: Goal) {
        let site = self.asm.jump(condition);
        let is_same =
            |stub: &&mut Stub| (stub.pc, stub.goal, &stub.context) == (pc, goal, &context);
        match self.stubs[self.own_stubs..].iter_mut().find(is_same) {
            Some(stub) => stub.sites.push(site),
            None => self.stubs.push(Stub {
                unit: self.unit_number,
                pc,
                context,
                goal,
                sites: vec![site],
                misses: 0,
            }),
        }
    }

    /// Begins the current instruction again, which must have changed nothing yet.
    fn restart(&mut self, condition: If, goal: Goal) {
        self.exit(condition, self.pc, self.before.clone(), goal);
    }

    /// The values are not what this version is for.
    fn retry(&mut self, condition: If) {
        self.restart(condition, Goal::Attempt(self.attempt + 1));
    }

    /// The values are what no version is for.
    fn give_up(&mut self, condition: If) {
        self.restart(condition, Goal::Attempt(LAST_ATTEMPT));
    }

    /// Ends the block, so that the instruction is compiled once its operands can be seen.
    fn wait_and_see(&mut self) -> Next {
        self.restart(If::ALWAYS, Goal::Attempt(0));
        None
    }

    /// For operands that no special code fits. Only their true values may condemn the instruction to the slow way.
    fn fall_back(&mut self, i: Instruction) -> Next {
        if self.is_first { self.in_general(i) } else { self.wait_and_see() }
    }

    fn poll(&mut self) {
        self.asm.with(COMPARE_BYTE, At(FLAG, 0), 0);
        self.restart(If::UNEQUAL, Goal::Poll);
    }

    /// Counts a loop's turn or a return, just as the interpreter does. The instruction must not begin again after it.
    fn count_step(&mut self) {
        self.asm.set(RAX, (self.hosting().addr() + offset_of!(Hosting, steps)) as i64);
        self.asm.with(ADD_SMALL, At(RAX, 0), 1);
    }

    fn save_pc(&mut self, pc: usize) {
        self.asm.set(RAX, self.proto.code.wrapping_add(pc).addr() as i64);
        self.asm.op(STORE, RAX, At(FRAME, CI_SAVEDPC));
    }

    fn save_top(&mut self) {
        match self.context.top {
            Top::Closed => self.asm.op(LOAD, RAX, At(FRAME, CI_TOP)),
            Top::At(register) => self.asm.op(ADDRESS, RAX, value_of(register)),
            Top::Stored => return,
        }
        self.asm.op(STORE, RAX, At(STATE, L_TOP));
    }

    /// Has the interpreter run the current instruction, and all that follows.
    fn leave(&mut self) -> Next {
        self.restart(If::ALWAYS, Goal::Leave);
        None
    }

    /// Calls a routine that runs no Lua code and moves nothing. The state is its first argument.
    fn call_routine(&mut self, routine: *const ()) {
        self.asm.op(LOAD, RDI, In(STATE));
        self.asm.call(routine);
        self.held.lose_registers();
    }

    fn tell_host(&mut self, routine: *const (), argument: usize) {
        self.save_pc(self.pc + 1);
        self.save_top();
        self.asm.set(RSI, argument as i64);
        self.call_routine(routine);
    }

    /// Calls a routine that may do anything at all.
    fn call_generally(&mut self, routine: *const ()) {
        self.save_pc(self.pc + 1);
        self.save_top();
        self.call_routine(routine);
        self.after_call();
    }

    /// Other code has run. It may have moved the stack, and changed any variable through `debug` or a closure.
    fn after_call(&mut self) {
        self.asm.op(LOAD, BASE, At(FRAME, CI_BASE));
        self.context.forget();
        self.held = Held::default();
    }

    fn leave_if_hooked(&mut self, pc: usize) {
        self.asm.with(COMPARE_SMALL, At(STATE, L_HOOKMASK), 0);
        self.exit(If::UNEQUAL, pc, self.context.clone(), Goal::Leave);
    }

    /// Has Lua's own code run an instruction that neither jumps nor calls.
    fn in_general(&mut self, i: Instruction) -> Next {
        self.call_generally(routine!(cw_run_instruction));
        let (a, opcode) = (i.a(), i.opcode());
        self.context.top =
            if opcode == Opcode::Vararg && i.b() == 0 { Top::Stored } else { Top::Closed };
        match opcode {
            Opcode::Set | Opcode::SetInUpvalue | Opcode::SetUpvalue | Opcode::SetList => {}
            Opcode::Vararg | Opcode::GetMethod => self.samples[a..].fill(None),
            _ => self.samples[a] = None,
        }
        let has_extra = opcode == Opcode::LoadWide || opcode == Opcode::SetList && i.c() == 0;
        let next = self.pc + 1 + usize::from(has_extra);
        self.leave_if_hooked(next);
        Some(next)
    }
}
