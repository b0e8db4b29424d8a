//! From Lua's instructions to the intermediate form. All of Lua's rules are here, and nothing of a processor.
//!
//! This file has a block under construction, and its ways out. The others add the instructions to it.

mod arithmetic;
mod branches;
mod builtins;
mod calls;
mod console;
mod constructors;
mod inlining;
mod loops;
mod mathematics;
mod slots;
mod strings;
mod tables;
mod upvalues;
mod versions;

use std::mem::offset_of;
use std::sync::Arc;

use mlua::ffi::lua_State;

use super::Compiler;
use super::context::{Context, Home, Reach, Slot, Top, Turn};
use super::deoptimise::Stopped;
use super::flow::{Flow, Registers};
use super::ir::{self, Address, BASE, Binary, FRAME, GLOBAL, Op, Operand, THREAD};
use super::ir::{Relation::*, Target, Test, Value, Width::*};
use super::routines::{Routines, cw_decode, cw_global, routine};
use super::unit::{Goal, Stub, Version};
use crate::abi::SPARE_SLOTS;
use crate::abi::compiled::*;
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{Hosting, LuaClosure, Proto, TValue, cw_hosting, items};
use tables::Holder;

/// A block ends after so many operations, so that no single stub takes long.
const LONGEST_BLOCK: usize = 2500;
/// The attempt that specialises nothing, and so cannot fail.
const LAST_ATTEMPT: u8 = 6;

pub struct Translated {
    pub ir: ir::Block,
    /// Their homes lack the locations, which follow the order of their exits' arguments.
    pub stubs: Vec<Stub>,
    /// Each with its instruction.
    pub versions: Vec<(usize, Version)>,
    /// Whether it starts by making a frame. A call that has one goes to its first label.
    pub makes_frame: bool,
}

/// The unit of an inlined function that has turned out to need a frame.
pub struct NeedsFrame(pub usize);

/// How an instruction goes on. `None` stands for code that has jumped away.
type Next = Option<usize>;

/// The function whose instructions are being translated: the unit's own, or one that is inlined in it.
#[derive(Clone)]
struct Function<'a> {
    proto: &'a Proto,
    flow: Arc<Flow>,
    /// Its first slot.
    base: usize,
}

struct Translator<'a> {
    ir: ir::Block,
    compiler: &'a mut Compiler,
    routines: Arc<Routines>,
    stopped: Stopped,
    unit: usize,
    outermost: Function<'a>,
    function: Function<'a>,
    context: Context,
    pc: usize,
    /// How many earlier versions of the current instruction have turned out not to fit.
    attempt: u8,
    /// For each slot, a value that it is likely to hold. In the block's first instruction they are the true ones.
    samples: Vec<Option<TValue>>,
    is_first: bool,
    /// Whether other paths may come to what follows the current instruction, though no jump leads there.
    is_next_shared: bool,
    needs_frame: bool,
    /// The exits that begin the current instruction again.
    restarts: Vec<(Goal, usize)>,
    /// Tables that were unmade, each with what it has become.
    made: Vec<(Value, Value)>,
    stubs: Vec<Stub>,
    versions: Vec<(usize, Version)>,
    labels: usize,
}

/// The block for a stub.
///
/// # Safety
/// The stub's call is running, and has stopped there.
pub unsafe fn translate(
    compiler: &mut Compiler,
    stub: &Stub,
    stopped: Stopped,
) -> Result<Translated, NeedsFrame> {
    // SAFETY: the caller says so, and compiled code has that much of the stack.
    let (proto, values) = unsafe {
        let proto = &*(*stopped.closure()).code;
        (proto, items(stopped.frame().base, usize::from(proto.registers) + SPARE_SLOTS))
    };
    let outermost = Function { proto, flow: compiler.units[stub.unit].flow.clone(), base: 0 };
    let mut block = Translator {
        ir: ir::Block::new(),
        routines: compiler.routines().clone(),
        compiler,
        stopped,
        unit: stub.unit,
        function: outermost.clone(),
        outermost,
        context: stub.context.clone(),
        pc: stub.pc,
        attempt: 0,
        samples: values.iter().copied().map(Some).collect(),
        is_first: true,
        is_next_shared: false,
        needs_frame: false,
        restarts: Vec::new(),
        made: Vec::new(),
        stubs: Vec::new(),
        versions: Vec::new(),
        labels: 0,
    };
    block.take_over(stub);
    let makes_frame = stub.goal == Goal::Entry && stub.pc == 0 && proto.is_vararg == 0;
    if makes_frame {
        block.make_frame();
    }
    let mut next = block.begin(stub.goal);
    while let Some(pc) = next {
        block.relieve_pressure();
        next = block.instruction(block.function.proto.instructions()[pc]);
        // After a second version of an instruction, the code that follows it is shared if it can be.
        let is_shared =
            std::mem::take(&mut block.is_next_shared) | (std::mem::take(&mut block.attempt) > 0);
        block.is_first = false;
        next = next.and_then(|pc| block.arrive(pc, is_shared || block.function.flow.is_target[pc]));
    }
    if block.needs_frame {
        return Err(NeedsFrame(block.context.calls[0].unit));
    }
    Ok(Translated { ir: block.ir, stubs: block.stubs, versions: block.versions, makes_frame })
}

/// Where a field of `Hosting` is.
fn in_hosting(offset: usize) -> Address {
    Address(GLOBAL, cw_global.hosting + offset as i32)
}

impl<'a> Translator<'a> {
    /// Makes the stub's values the block's parameters.
    fn take_over(&mut self, stub: &Stub) {
        let mut renamed = Vec::new();
        for &(old, home) in &stub.homes {
            let new = match home {
                Home::Constant { bits, is_float } => self.ir.constant(bits, is_float),
                Home::At { location, is_float } => self.ir.push_as(
                    Op::Parameter(location),
                    is_float,
                    Some(self.stopped.bits(home)),
                ),
                Home::Unmade => self.ir.push(Op::Unmade),
            };
            renamed.push((old, new));
        }
        self.context
            .replace_values(|old| renamed.iter().find(|it| it.0 == old).expect("it has a home").1);
        self.context.slots.resize(self.samples.len(), Slot::default());
        for slot in 0..self.samples.len() {
            if let Some(typed) = self.context.slots[slot].typed() {
                self.samples[slot] = self.sample_of(typed);
            }
        }
        self.function = self.function_at(self.context.calls.len());
    }

    /// The function of the call at this depth of inlining.
    fn function_at(&self, depth: usize) -> Function<'a> {
        let Some(call) = depth.checked_sub(1).map(|it| &self.context.calls[it]) else {
            return self.outermost.clone();
        };
        // SAFETY: its closure is in its slot, or among the samples.
        let proto = unsafe { &*call.proto };
        Function { proto, flow: self.compiler.units[call.unit].flow.clone(), base: call.base }
    }

    fn begin(&mut self, goal: Goal) -> Next {
        let pc = self.pc;
        match goal {
            Goal::Leave => unreachable!("such a stub is never compiled"),
            Goal::Poll => {
                // What lies above the slots in use is not kept alive.
                let top = self.context.top;
                if top == Top::Closed {
                    let last = (0..self.end_of_slots()).rfind(|slot| self.is_needed(*slot, pc));
                    self.context.top = Top::At(last.map_or(0, |last| last + 1));
                }
                self.call_generally(routine!(cw_answer_and_collect), &[THREAD]);
                self.context.top = top;
                self.context.has_allocated = false;
                self.leave_if_disturbed(pc);
            }
            Goal::Sample(function) => {
                let function = self.ir.integer(function as i64);
                self.settle(pc);
                self.ir.call(routine!(cw_sample_builtin), &[THREAD, function]);
            }
            Goal::Attempt(attempt) => self.attempt = attempt,
            Goal::Entry | Goal::Version => {}
        }
        if !self.is_inlined() {
            // SAFETY: the instruction is the next to run, and decoding it allocates nothing.
            unsafe { cw_decode(self.lua(), self.function.proto, pc as i32) };
        }
        if matches!(goal, Goal::Attempt(_)) { Some(pc) } else { self.arrive(pc, true) }
    }

    fn instruction(&mut self, i: Instruction) -> Next {
        use Opcode::*;
        match i.opcode() {
            Move | LoadConstant | LoadBoolean | LoadNil => self.copy(i),
            GetUpvalue => self.get_upvalue(i),
            SetUpvalue => self.set_upvalue(i),
            GetFromUpvalue => self.get(Holder::Upvalue(i.b()), i),
            Get | GetMethod => self.get(Holder::Input(self.input(i.b())), i),
            SetInUpvalue => self.set(Holder::Upvalue(i.a()), i),
            Set => self.set(Holder::Input(self.input(i.a())), i),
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
            Vararg => self.varargs(i),
            LoadWide | Concatenate | Closure | ExtraArgument => self.in_general(i),
        }
    }

    fn lua(&self) -> *mut lua_State {
        self.stopped.lua
    }

    fn is_inlined(&self) -> bool {
        !self.context.calls.is_empty()
    }

    /// Whether a reloadable console wants to know what makes and fills each table: see `c/lineage.c`.
    fn notes_lineage(&self) -> bool {
        // SAFETY: the state is alive.
        unsafe { (*cw_hosting(self.lua())).on_made }.is_some()
    }

    /// The instruction at which the unit's own function is.
    fn outermost_pc(&self, pc: usize) -> usize {
        self.context.calls.first().map_or(pc, |call| call.caller_pc)
    }

    fn running_closure(&self) -> *const LuaClosure {
        self.stopped.closure()
    }

    /// Whether the code at `pc` is part of a tight loop, so that what it has loaded is likely to be used again.
    fn is_in_loop(&self, pc: usize) -> bool {
        self.function.flow.tight_loop_at(pc).is_some()
            || self.outermost.flow.tight_loop_at(self.outermost_pc(pc)).is_some()
    }

    /// The slot past the last that can hold anything now.
    fn end_of_slots(&self) -> usize {
        match self.context.top {
            Top::At(end) => end,
            _ => self.function.base + usize::from(self.function.proto.registers),
        }
    }

    fn is_needed(&self, slot: usize, pc: usize) -> bool {
        let is_needed = |register| self.function.flow.needed[pc].has(register);
        slot < self.end_of_slots() && slot.checked_sub(self.function.base).is_none_or(is_needed)
    }

    /// Forgets all that the current instruction and those after it can do without.
    fn prune(&mut self) {
        for slot in self.function.base..self.context.slots.len() {
            if !self.is_needed(slot, self.pc) {
                self.context.slots[slot] = Slot::default();
            }
        }
        self.context.keep_reachable();
    }

    /// The context as code at `pc` should get it, and its values.
    fn context_for(&self, pc: usize) -> (Context, Vec<Value>) {
        let is_in_loop = self.is_in_loop(pc);
        let handed_on = |(index, slot): (usize, &Slot)| {
            let is_free = |value: &Value| self.ir.as_constant(*value).is_some();
            let value = slot.value.filter(|value| slot.is_dirty || is_in_loop || is_free(value));
            let stored_tag = slot.stored_tag.filter(|_| slot.stored_tag == slot.tag);
            if self.is_needed(index, pc) {
                Slot { value, stored_tag, ..*slot }
            } else {
                Slot::default()
            }
        };
        let slots = &self.context.slots[..self.end_of_slots()];
        let known = slots.iter().rposition(|slot| slot.tag.is_some()).map_or(0, |last| last + 1);
        let reach = if is_in_loop { Reach::Loop } else { Reach::Function };
        let mut context = Context {
            slots: slots[..known].iter().enumerate().map(handed_on).collect(),
            calls: self.context.calls.clone(),
            facts: self.context.facts.iter().filter(|fact| fact.reach >= reach).copied().collect(),
            unmade: self.context.unmade.clone(),
            ..self.context
        };
        if !is_in_loop && context.turn != Turn::Before {
            context.turn = Turn::First;
        }
        let values = context.keep_reachable();
        (context, values)
    }

    fn exit_to_stub(&mut self, pc: usize, goal: Goal) -> usize {
        let (context, values) = self.context_for(pc);
        let (mut stub, mut arguments) = (Stub::new(self.unit, pc, context, goal), Vec::new());
        stub.homes.reserve_exact(values.len());
        for value in values {
            let is_float = self.ir.is_float(value);
            let home = match self.ir.as_constant(value) {
                Some(bits) => Home::Constant { bits, is_float },
                None if self.ir.is_unmade(value) => Home::Unmade,
                None => {
                    arguments.push(value);
                    Home::At { location: ir::Location::default(), is_float }
                }
            };
            stub.homes.push((value, home));
        }
        self.stubs.push(stub);
        self.ir.exit(Target::Stub(self.stubs.len() - 1), &arguments)
    }

    /// The exit that begins the current instruction again, which must have changed nothing that Lua can see.
    fn restart(&mut self, goal: Goal) -> usize {
        if let Some((_, exit)) = self.restarts.iter().find(|(known, _)| *known == goal) {
            return *exit;
        }
        let exit = self.exit_to_stub(self.pc, goal);
        self.restarts.push((goal, exit));
        exit
    }

    fn guard_or(&mut self, test: Test, goal: Goal) {
        if self.ir.outcome(test) != Some(true) {
            let exit = self.restart(goal);
            self.ir.push(Op::Guard(test, exit));
        }
    }

    /// If it fails, the values are not what this version is for.
    fn guard(&mut self, test: Test) {
        self.guard_or(test, Goal::Attempt(self.attempt + 1));
    }

    /// If it fails, the values are what no version is for.
    fn insist(&mut self, test: Test) {
        self.guard_or(test, Goal::Attempt(LAST_ATTEMPT));
    }

    fn end_with(&mut self, goal: Goal) -> Next {
        let exit = self.restart(goal);
        self.ir.push(Op::Jump(exit));
        None
    }

    /// Ends the block, so that the instruction is compiled once its operands can be seen.
    fn wait_and_see(&mut self) -> Next {
        self.end_with(Goal::Attempt(0))
    }

    /// Has the interpreter run the current instruction, and all that follows.
    fn leave(&mut self) -> Next {
        self.end_with(Goal::Leave)
    }

    /// For operands that no special code fits. Only their true values may condemn the instruction to the slow way.
    fn fall_back(&mut self, i: Instruction) -> Next {
        if self.is_first { self.in_general(i) } else { self.wait_and_see() }
    }

    /// The flag with which the host stops or samples code.
    fn flag(&mut self) -> Operand {
        let flag = self.ir.push(Op::Load(in_hosting(offset_of!(Hosting, stop)), Bits64));
        Operand::Memory(Address(flag, 0), Bits8)
    }

    fn poll(&mut self) {
        let flag = self.flag();
        let is_clear = self.ir.compare(flag, Equal, 0);
        self.guard_or(is_clear, Goal::Poll);
    }

    /// Lets the collector take a step, if memory has been taken and one is due.
    fn offer_collection(&mut self) {
        if self.context.has_allocated {
            let is_due = self.ir.compare(
                Operand::Memory(Address(GLOBAL, cw_global.debt), Bits64),
                Greater,
                0,
            );
            self.restarts.clear();
            self.guard_or(!is_due, Goal::Poll);
            self.context.has_allocated = false;
        }
    }

    /// Counts a loop's turn or a return, just as the interpreter does. The instruction must not begin again after it.
    fn count_step(&mut self) {
        self.ir.push(Op::Increment(in_hosting(offset_of!(Hosting, steps)), Bits32));
    }

    fn save_pc(&mut self, pc: usize) {
        let pc = self.ir.pointer(self.outermost.proto.code.wrapping_add(pc));
        self.ir.store(FRAME, CI_SAVEDPC, pc);
    }

    fn slot_pointer(&mut self, slot: usize) -> Value {
        self.ir.with(Binary::Add, BASE, slot as i32 * VALUE)
    }

    /// Puts Lua's stack as the interpreter has it, with this as the instruction to go on at.
    fn settle(&mut self, next: usize) {
        self.flush_all();
        self.save_pc(next);
        if self.context.top != Top::Stored {
            let top = self.slot_pointer(self.end_of_slots());
            self.ir.store(THREAD, L_TOP, top);
        }
    }

    /// Gives up the block if an inlined function is running, as what comes now needs a real frame.
    fn require_frame(&mut self) -> Option<()> {
        self.needs_frame |= self.is_inlined();
        (!self.needs_frame).then_some(())
    }

    /// Calls a routine that may do anything at all.
    fn call_generally(&mut self, routine: *const (), arguments: &[Value]) -> Value {
        self.settle(self.pc + 1);
        let result = self.ir.call(routine, arguments);
        self.after_call();
        result
    }

    /// Other code has run. It may have moved the stack, and changed any table or captured variable. It has changed no
    /// other variable unless it has also [disturbed](Self::is_calm) compiled code.
    fn after_call(&mut self) {
        let base = self.ir.load(FRAME, CI_BASE);
        self.ir.push(Op::SetPinned(BASE, base));
        for (index, slot) in self.context.slots.iter_mut().enumerate() {
            slot.value = slot.value.filter(|value| self.ir.as_constant(*value).is_some());
            if index >= Registers::TRACKED || self.outermost.flow.captured.has(index) {
                *slot = Slot::default();
            }
        }
        self.context.facts.clear();
        self.restarts.clear();
        if self.context.turn != Turn::Before {
            self.context.turn = Turn::Disturbed;
        }
    }

    /// These hold unless a hook has been set, or something else has happened after which only the interpreter may run.
    fn is_calm(&mut self) -> [Test; 2] {
        let hooks = Operand::Memory(Address(THREAD, L_HOOKMASK), Bits32);
        let is_disturbed = Operand::Memory(in_hosting(offset_of!(Hosting, is_disturbed)), Bits8);
        [hooks, is_disturbed].map(|it| self.ir.compare(it, Equal, 0))
    }

    fn leave_if_disturbed(&mut self, pc: usize) {
        let exit = self.exit_to_stub(pc, Goal::Leave);
        for test in self.is_calm() {
            self.ir.push(Op::Guard(test, exit));
        }
    }

    fn leave_if_disturbed_when(&mut self, condition: Test, pc: usize) {
        let [no, yes] = [0, 1].map(|it| self.ir.integer(it));
        let is_calm =
            self.is_calm().into_iter().fold(yes, |all, test| self.ir.select(test, all, no));
        let (stays, exit) =
            (self.ir.select(condition, is_calm, yes), self.exit_to_stub(pc, Goal::Leave));
        self.ir.push(Op::Guard(ir::test(stays, Equal, yes), exit));
    }

    /// Has Lua's own code run an instruction that neither jumps nor calls.
    fn in_general(&mut self, i: Instruction) -> Next {
        self.require_frame()?;
        self.call_generally(routine!(cw_run_instruction), &[THREAD]);
        let (a, opcode) = (i.a(), i.opcode());
        self.context.top =
            if opcode == Opcode::Vararg && i.b() == 0 { Top::Stored } else { Top::Closed };
        match opcode {
            Opcode::Set | Opcode::SetInUpvalue | Opcode::SetUpvalue | Opcode::SetList => {}
            Opcode::Vararg => {
                self.forget(a..if i.b() == 0 { self.samples.len() } else { a + i.b() - 1 })
            }
            Opcode::GetMethod => self.forget(a..a + 2),
            Opcode::ForPrepare => self.forget(a..a + 3),
            _ => self.forget(a..a + 1),
        }
        if opcode == Opcode::Concatenate {
            self.forget(i.b()..i.c() + 1);
        }
        let has_extra = opcode == Opcode::LoadWide || opcode == Opcode::SetList && i.c() == 0;
        let next = if opcode == Opcode::ForPrepare {
            i.target(self.pc)
        } else {
            self.pc + 1 + usize::from(has_extra)
        };
        // The collector may have cleared the registers that are not in use.
        self.pc = next;
        self.prune();
        self.leave_if_disturbed(next);
        Some(next)
    }
}
