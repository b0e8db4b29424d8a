//! Calls of small functions and of metamethods that are compiled in place, and the varargs that are then known.
//!
//! An inlined call has its slots just where a real one would, so deoptimising only has to add a `CallInfo`. It can do
//! nothing that needs one. If it turns out to, the function is noted and the block is translated again.

use std::ops::Range;

use super::super::context::{About, InlinedCall, Reach, Top, Typed};
use super::super::ir::{
    Address, BASE, Binary, FRAME, GLOBAL, Operand, Relation::*, THREAD, Width::*,
};
use super::super::routines::cw_global;
use super::slots::{Input, Item};
use super::{Goal, Next, Translator};
use crate::abi::compiled::*;
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{LuaClosure, Proto, tag};

const DEEPEST: usize = 4;
const MOST_TAIL_CALLS: u8 = 3;
/// The longest row of arguments or results that is kept track of.
pub const LONGEST_ROW: usize = 12;

impl<'a> Translator<'a> {
    /// Whether a row may end here, and still leave a C function the room that Lua would make sure of.
    fn has_room_up_to(&self, end: usize) -> bool {
        end + C_FUNCTION_ROOM as usize <= self.samples.len()
    }

    /// The call of a closure, if it can be inlined at this slot with arguments up to `end`. Its function is checked.
    fn plan_call(
        &mut self,
        closure: Typed,
        function: usize,
        end: usize,
        depth: usize,
    ) -> Option<InlinedCall> {
        // SAFETY: samples are alive.
        let proto: *mut Proto = unsafe { (*self.sample_of(closure)?.pointer::<LuaClosure>()).code };
        // SAFETY: as above.
        let (registers, is_vararg) =
            unsafe { (usize::from((*proto).registers), (*proto).is_vararg != 0) };
        let base = if is_vararg { end } else { function + 1 };
        let is_running = std::ptr::eq(proto, self.outermost.proto)
            || self.context.calls.iter().any(|it| it.proto == proto);
        let fits = self.has_room_up_to(end.max(base) + registers + LONGEST_ROW)
            && end - function <= LONGEST_ROW;
        if self.attempt > 1 || depth >= DEEPEST || is_running || !fits {
            return None;
        }
        // SAFETY: as above.
        let (unit, heat) = unsafe { self.compiler.unit_to_inline(proto) }?;
        let known = self.context.fact(closure.value, About::Unit);
        if known.is_none_or(|fact| fact.number != heat.into()) {
            let code = self.ir.load(closure.value, CODE);
            let is_it = self.ir.compare(Operand::Memory(Address(code, HEAT), Bits16), Equal, heat);
            self.guard(is_it);
            self.learn(closure.value, About::Unit, Typed::NIL, heat.into(), Reach::Loop);
        }
        Some(InlinedCall {
            unit,
            proto,
            function,
            base,
            caller_pc: self.pc,
            wanted: 1,
            is_metamethod: false,
            tail_calls: 0,
        })
    }

    /// The closure and its arguments, which end at `end`, are in their slots.
    fn enter(&mut self, call: InlinedCall, end: usize) -> Next {
        self.context.top = Top::Closed;
        self.context.calls.push(call);
        self.function = self.function_at(self.context.calls.len());
        for n in 0..usize::from(self.function.proto.parameters) {
            let (from, to) = (call.function + 1 + n, call.base + n);
            if from >= end {
                self.put(to, Item::Typed(Typed::NIL));
            } else if from != to {
                let item = self.item(Input::Slot(from));
                self.put(to, item);
                self.put(from, Item::Typed(Typed::NIL));
            }
        }
        // The instruction's other versions are joined after the call, if at all.
        self.attempt = 0;
        Some(0)
    }

    /// The closure that a call of this slot runs, and how many arguments that gains: a table's `__call` gets the table.
    fn expect_callee(&mut self, slot: usize) -> Option<(Typed, usize)> {
        let callee = self.expect_likely(Input::Slot(slot))?;
        let (closure, gained) = match callee.tag {
            tag::TABLE => (self.metamethod(callee.value, CALL_EVENT)?, 1),
            _ => (callee, 0),
        };
        (closure.tag == tag::CLOSURE).then_some((closure, gained))
    }

    /// Makes a table that is called the first argument of its `__call`.
    fn insert_callee(&mut self, closure: Typed, row: Range<usize>) {
        for slot in row.clone().rev() {
            let item = self.item(Input::Slot(slot));
            self.put(slot + 1, item);
        }
        self.put(row.start, Item::Typed(closure));
    }

    /// `None` if the call is to be a real one.
    pub fn inline_call(&mut self, i: Instruction, end: usize) -> Option<Next> {
        let function = self.slot(i.a());
        let (closure, gained) = self.expect_callee(function)?;
        let call = self.plan_call(closure, function, end + gained, self.context.calls.len())?;
        self.prune();
        if gained > 0 {
            self.insert_callee(closure, function..end);
        }
        Some(self.enter(InlinedCall { wanted: i.c() as i32 - 1, ..call }, end + gained))
    }

    /// The same where the callee takes the place of an inlined call.
    pub fn inline_tail_call(&mut self, i: Instruction, end: usize) -> Option<Next> {
        let (first, old) = (
            self.slot(i.a()),
            *self.context.calls.last().filter(|it| it.tail_calls < MOST_TAIL_CALLS)?,
        );
        let (closure, gained) = self.expect_callee(first)?;
        let new_end = old.function + end - first + gained;
        let new = self.plan_call(closure, old.function, new_end, self.context.calls.len() - 1)?;
        let mut items = vec![Item::Typed(closure)];
        items.extend(self.items(first + 1 - gained..end));
        (old.function..).zip(items).for_each(|(slot, item)| self.put(slot, item));
        self.forget(new_end..self.samples.len());
        self.context.calls.pop();
        let call = InlinedCall {
            unit: new.unit,
            proto: new.proto,
            base: new.base,
            tail_calls: old.tail_calls + 1,
            ..old
        };
        Some(self.enter(call, new_end))
    }

    /// For arithmetic on what is not a number.
    pub fn by_metamethod(&mut self, i: Instruction, inputs: [Input; 2]) -> Next {
        self.inline_metamethod(i, inputs).unwrap_or_else(|| self.fall_back(i))
    }

    fn inline_metamethod(&mut self, i: Instruction, inputs: [Input; 2]) -> Option<Next> {
        let tags = [self.likely_tag(inputs[0])?, self.likely_tag(inputs[1])?];
        // Only `debug` could give numbers a metatable, and one on the left would come first.
        let owner = match tags {
            _ if self.attempt > 1 => return None,
            [tag::TABLE, _] => 0,
            [tag::INTEGER | tag::FLOAT, tag::TABLE] => 1,
            _ => return None,
        };
        let operands = [0, 1].map(|n| self.expect(inputs[n], tags[n]));
        if owner == 1 {
            let metatable = Address(GLOBAL, cw_global.number_metatable);
            let has_none = self.ir.compare(Operand::Memory(metatable, Bits64), Equal, 0);
            self.insist(has_none);
        }
        let event = ADD_EVENT + (i.opcode() as i32 - Opcode::Add as i32);
        let closure =
            self.metamethod(operands[owner].value, event).filter(|it| it.tag == tag::CLOSURE)?;
        let function = self.slot(self.function.proto.registers.into());
        let call = self.plan_call(closure, function, function + 3, self.context.calls.len())?;
        if self.context.fact(THREAD, About::Depth).is_none() {
            let depth = Operand::Memory(Address(THREAD, L_NCCALLS), Bits16);
            let is_shallow = self.ir.compare(depth, Below, MOST_C_CALLS - 1 - DEEPEST as i32);
            self.guard_or(is_shallow, Goal::Leave);
            self.learn(THREAD, About::Depth, Typed::NIL, 0, Reach::Loop);
        }
        self.prune();
        for (slot, typed) in (function..).zip([closure, operands[0], operands[1]]) {
            self.put(slot, Item::Typed(typed));
        }
        Some(self.enter(InlinedCall { is_metamethod: true, ..call }, function + 3))
    }

    pub fn return_from_inlined(&mut self, i: Instruction) -> Next {
        let first = self.slot(i.a());
        let Some(end) = self.end_of_row(first, i.b()).filter(|end| end - first <= LONGEST_ROW)
        else {
            return self.require_frame().and(None);
        };
        let results = self.items(first..end);
        self.count_step();
        self.is_next_shared = self.function.flow.has_branches;
        let call = self.context.calls.pop().expect("a call is inlined");
        self.function = self.function_at(self.context.calls.len());
        self.pc = call.caller_pc;
        self.context.top = Top::Closed;
        let to = self.slot(self.function.proto.instructions()[self.pc].a());
        self.give_results(to, call.wanted, &results);
        let kept = if call.is_metamethod {
            0
        } else {
            usize::try_from(call.wanted).unwrap_or(results.len())
        };
        self.forget(call.function + kept..self.samples.len());
        Some(self.pc + 1)
    }

    /// The running call's varargs. Unless it is inlined, there must be as many as there are now.
    fn vararg_items(&mut self) -> Option<Vec<Item>> {
        let parameters = usize::from(self.function.proto.parameters);
        if let Some(&call) = self.context.calls.last() {
            return Some(self.items((call.function + 1 + parameters).min(call.base)..call.base));
        }
        let frame = self.stopped.frame();
        let distance = (frame.base.addr() - frame.function.addr()) as i64;
        let count = (distance as usize / VALUE as usize).saturating_sub(1 + parameters);
        if self.attempt > 2 || count > LONGEST_ROW {
            return None;
        }
        // SAFETY: they lie just below the call's registers.
        let samples = unsafe { std::slice::from_raw_parts(frame.base.sub(count), count) }.to_vec();
        let function = self.ir.load(FRAME, CI_FUNC);
        let actual = self.ir.binary(Binary::Subtract, BASE, function);
        let is_same = self.ir.compare(actual, Equal, distance);
        self.guard(is_same);
        let place = |n: usize| Address(BASE, (n as i32 - count as i32) * VALUE);
        Some(
            samples
                .into_iter()
                .enumerate()
                .map(|(n, sample)| Item::InMemory(place(n), Some(sample)))
                .collect(),
        )
    }

    pub fn varargs(&mut self, i: Instruction) -> Next {
        let a = self.slot(i.a());
        let Some(items) = self.vararg_items().filter(|it| self.has_room_up_to(a + it.len())) else {
            return self.in_general(i);
        };
        self.give_results(a, i.b() as i32 - 1, &items);
        Some(self.pc + 1)
    }
}
