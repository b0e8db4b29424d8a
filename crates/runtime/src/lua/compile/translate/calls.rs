//! Calls and returns that have frames. `routines.rs` has the convention.

use super::super::context::{Top, Typed};
use super::super::ir::{
    Address, BASE, Binary::*, FRAME, Op, Operand, Relation::*, THREAD, Target, Value, Width::*,
    test,
};
use super::super::routines::{absent, has_stack_left, routine, take_arguments};
use super::inlining::LONGEST_ROW;
use super::slots::{Input, Item, bits};
use super::{Goal, Next, Translator};
use crate::abi::compiled::*;
use crate::abi::{HAS_RETURNED, SAMPLE_BIT, SPARE_SLOTS};
use crate::lua::instruction::Instruction;
use crate::lua::layout::{TValue, tag};

impl Translator<'_> {
    /// What a call from compiled code comes to first. It leaves the work to the routine `call` whenever the interpreter
    /// would leave it to Lua's own.
    pub fn make_frame(&mut self) {
        let proto = self.outermost.proto;
        let size = i32::from(proto.registers) * VALUE;
        let arguments @ [callee, end, wanted] = take_arguments(&mut self.ir);
        self.ir.push(Op::Enter);
        let slowly =
            self.ir.exit(Target::Code(self.routines.call_once_entered.clone()), &arguments);
        let next = self.ir.load(FRAME, CI_NEXT);
        let limit = self.ir.with(Add, end, size + SPARE_SLOTS as i32 * VALUE);
        let flag = self.flag();
        let flag_is_clear = self.ir.compare(flag, Equal, 0);
        let has_room = test(limit, Below, Operand::Memory(Address(THREAD, L_STACK_LAST), Bits64));
        for test in [!self.ir.compare(next, Equal, 0), has_room, flag_is_clear, has_stack_left()] {
            self.ir.push(Op::Guard(test, slowly));
        }
        self.ir.push(Op::SetPinned(FRAME, next));
        self.ir.store(THREAD, L_CI, FRAME);
        self.ir.store(FRAME, CI_FUNC, callee);
        self.ir.push(Op::Store(Address(FRAME, CI_NRESULTS), Bits32, wanted));
        let base = self.ir.with(Add, callee, VALUE);
        self.ir.push(Op::SetPinned(BASE, base));
        self.ir.store(FRAME, CI_BASE, BASE);
        let top = self.ir.with(Add, BASE, size);
        self.ir.store(FRAME, CI_TOP, top);
        if proto.parameters > 0 {
            let last = self.slot_pointer(proto.parameters.into());
            self.ir.call_if(test(end, Below, last), routine!(cw_fill_with_nil), &[end, last]);
        }
        self.ir.push(Op::Label(Vec::new()));
        self.labels += 1;
    }

    /// The slot after the last of a row that starts at `first`, if that is known. `count` is as `b` gives it.
    pub fn end_of_row(&self, first: usize, count: usize) -> Option<usize> {
        match (count, self.context.top) {
            (0, Top::At(end)) => Some(end),
            (0, _) => None,
            _ => Some(first + count - 1),
        }
    }

    fn end_pointer(&mut self, end: Option<usize>) -> Value {
        match end {
            Some(end) => self.slot_pointer(end),
            None => self.ir.load(THREAD, L_TOP),
        }
    }

    /// Puts `wanted` of these from `first` on, or all if that is -1.
    pub fn give_results(&mut self, first: usize, wanted: i32, results: &[Item]) {
        let count = usize::try_from(wanted).unwrap_or(results.len());
        for n in 0..count {
            self.put(first + n, results.get(n).copied().unwrap_or(Item::Typed(Typed::NIL)));
        }
        self.context.top = if wanted < 0 { Top::At(first + count) } else { Top::Closed };
    }

    /// The end of a call's arguments, if there are few enough to keep track of.
    fn end_of_arguments(&self, i: Instruction) -> Option<usize> {
        let a = self.slot(i.a());
        self.end_of_row(a + 1, i.b()).filter(|end| end - a <= 2 * LONGEST_ROW)
    }

    pub fn call(&mut self, i: Instruction) -> Next {
        let callee = Input::Slot(self.slot(i.a()));
        match (self.likely_tag(callee), self.sample(callee), self.end_of_arguments(i)) {
            (Some(tag::BUILTIN), Some(sample), Some(end)) if self.attempt < 4 => {
                self.call_builtin(i, sample, end)
            }
            (Some(tag::CLOSURE | tag::TABLE), Some(_), Some(end)) if self.attempt < 2 => {
                self.inline_call(i, end).unwrap_or_else(|| self.call_as_usual(i))
            }
            (_, None, _) if !self.is_first => self.wait_and_see(),
            _ => self.call_as_usual(i),
        }
    }

    fn call_builtin(&mut self, i: Instruction, callee: TValue, end: usize) -> Next {
        let (a, wanted) = (self.slot(i.a()), i.c() as i32 - 1);
        if let Some(next) =
            (self.attempt < 3).then(|| self.call_in_place(i, callee, a + 1..end)).flatten()
        {
            return next;
        }
        // Only the routine tells the profiler where a sample has fallen.
        if self.compiler.is_profiled || end + C_FUNCTION_ROOM as usize > self.samples.len() {
            return self.call_as_usual(i);
        }
        self.require_frame()?;
        self.expect_builtin(a, callee);
        let frame = self.ir.load(FRAME, CI_NEXT);
        let has_none = self.ir.compare(frame, Equal, 0);
        self.insist(!has_none);
        self.flush_all();
        self.save_pc(self.pc + 1);
        self.ir.store(THREAD, L_CI, frame);
        self.ir.store_number(Address(frame, CI_NRESULTS), Bits32, wanted & 0xFFFF);
        for (base, offset, slot) in [
            (frame, CI_FUNC, a),
            (THREAD, L_TOP, end),
            (frame, CI_TOP, end + C_FUNCTION_ROOM as usize),
        ] {
            let pointer = self.slot_pointer(slot);
            self.ir.store(base, offset, pointer);
        }
        let count =
            self.ir.call(std::ptr::with_exposed_provenance(bits(&callee) as usize), &[THREAD]);
        let count = self.ir.with(And, count, i32::MAX);
        let disturbed = self.ir.exit(Target::Code(self.routines.finish_builtin.clone()), &[count]);
        let flag = self.flag();
        let is_asked = self.ir.compare(flag, SharesBits, !SAMPLE_BIT);
        for test in self.is_calm().into_iter().chain([!is_asked]) {
            self.ir.push(Op::Guard(test, disturbed));
        }
        self.ir.store(THREAD, L_CI, FRAME);
        self.after_call();
        self.forget(a..self.samples.len());
        self.context.top = Top::Closed;
        if wanted == 1 {
            let (top, size) =
                (self.ir.load(THREAD, L_TOP), self.ir.with(ShiftLeft, count, VALUE.ilog2()));
            let (first, nil) =
                (self.ir.binary(Subtract, top, size), self.ir.integer(absent() as i64));
            let gave_none = self.ir.compare(count, Equal, 0);
            let result = self.ir.select(gave_none, nil, first);
            self.put(a, Item::InMemory(Address(result, 0), None));
        } else if wanted != 0 {
            let (to, wanted_value) = (self.slot_pointer(a), self.ir.integer(wanted));
            self.ir.call(routine!(cw_move_results), &[THREAD, to, count, wanted_value]);
            if wanted < 0 {
                self.take_all_results(a, count);
            }
        }
        Some(self.pc + 1)
    }

    fn call_as_usual(&mut self, i: Instruction) -> Next {
        self.require_frame()?;
        let (a, wanted) = (i.a(), i.c() as i32 - 1);
        let slowly = self.ir.integer(self.routines.call as i64);
        let is_closure = self.likely_tag(Input::Slot(a)) == Some(tag::CLOSURE) && self.attempt < 5;
        let closure = is_closure.then(|| self.expect(Input::Slot(a), tag::CLOSURE));
        self.flush_all();
        self.save_pc(self.pc + 1);
        let code = closure.map_or(slowly, |closure| {
            let proto = self.ir.load(closure.value, CODE);
            let heat = self.ir.push(Op::Load(Address(proto, HEAT), Bits16));
            let offset = self.ir.with(ShiftLeft, heat, 4);
            let entry = self.ir.with(Add, offset, self.routines.entries as i64);
            let distance = self.ir.load(entry, 0);
            self.ir.binary(Add, distance, slowly)
        });
        let arguments = [
            self.slot_pointer(a),
            self.end_pointer(self.end_of_row(a + 1, i.b())),
            self.ir.integer(wanted & 0xFFFF | IS_LUA),
        ];
        let count = self.ir.push(Op::CallCode(code, arguments));
        self.after_call();
        self.forget(a..self.samples.len());
        self.context.top = Top::Closed;
        if !matches!(wanted, 0 | 1) {
            let (first, size) =
                (self.slot_pointer(a), self.ir.with(ShiftLeft, count, VALUE.ilog2()));
            let end = self.ir.binary(Add, first, size);
            if wanted < 0 {
                self.ir.store(THREAD, L_TOP, end);
                self.take_all_results(a, count);
            } else {
                let last = self.slot_pointer(a + wanted as usize);
                self.ir.call_if(test(end, Below, last), routine!(cw_fill_with_nil), &[end, last]);
            }
        }
        Some(self.pc + 1)
    }

    /// Most functions give one result, and then what follows knows where the row ends.
    fn take_all_results(&mut self, first: usize, count: Value) {
        self.context.top = Top::Stored;
        let is_one = self.ir.compare(count, Equal, 1);
        self.branch_unless(is_one, self.pc + 1);
        self.context.top = Top::At(first + 1);
    }

    pub fn tail_call(&mut self, i: Instruction) -> Next {
        let a = self.slot(i.a());
        match (self.likely_tag(Input::Slot(a)), self.end_of_arguments(i)) {
            (None, _) => return self.wait_and_see(),
            _ if self.is_inlined() && !self.is_first && self.sample(Input::Slot(a)).is_none() => {
                return self.wait_and_see();
            }
            // A C function is called as usual, and the next instruction returns what it gives.
            (Some(tag::BUILTIN), _) if self.attempt < 5 => {
                self.expect(Input::Slot(a), tag::BUILTIN);
                return self.call(i);
            }
            (Some(tag::CLOSURE | tag::TABLE), Some(end))
                if self.is_inlined() && self.attempt < 2 =>
            {
                if let Some(next) = self.inline_tail_call(i, end) {
                    return next;
                }
            }
            _ => {}
        }
        self.require_frame()?;
        self.flush_all();
        self.offer_collection();
        self.save_pc(self.pc + 1);
        let (callee, end) = (self.slot_pointer(a), self.end_pointer(self.end_of_row(a + 1, i.b())));
        let entries = self.ir.integer(self.routines.entries as i64);
        let outcome = self.ir.call(routine!(cw_tail_call), &[THREAD, callee, end, entries]);
        self.after_call();
        self.forget(a..self.samples.len());
        self.context.top = Top::Stored;
        let (has_failed, has_returned) =
            (self.ir.compare(outcome, Equal, 0), self.ir.compare(outcome, Equal, HAS_RETURNED));
        let leave = self.ir.exit(Target::Code(self.routines.leave.clone()), &[]);
        self.ir.push(Op::Guard(!has_failed, leave));
        self.branch_unless(!has_returned, self.pc + 1);
        self.ir.push(Op::JumpToCode(outcome));
        None
    }

    pub fn give_back(&mut self, i: Instruction) -> Next {
        if self.is_inlined() {
            return self.return_from_inlined(i);
        }
        if self.compiler.is_profiled {
            let flag = self.flag();
            let is_asked = self.ir.compare(flag, SharesBits, SAMPLE_BIT);
            self.guard_or(!is_asked, Goal::Poll);
        }
        let (first, end) = (i.a(), self.end_of_row(i.a(), i.b()));
        let short_row = end.filter(|end| end - first <= LONGEST_ROW).map(|end| first..end);
        match short_row.clone() {
            Some(row) => row.for_each(|slot| _ = self.escaping(Input::Slot(slot))),
            None => self.flush_all(),
        }
        self.flush_captured();
        self.offer_collection();
        self.count_step();
        self.close_from(0);
        let count = match short_row {
            Some(row) => {
                let results = self.items(row);
                let to = match self.outermost.proto.is_vararg {
                    0 => Address(BASE, -VALUE),
                    _ => Address(self.ir.load(FRAME, CI_FUNC), 0),
                };
                let nothing = results.is_empty().then_some(Item::Typed(Typed::NIL));
                for (item, n) in results.iter().copied().chain(nothing).zip(0..) {
                    self.write(to.plus(n * VALUE), item, None);
                }
                self.ir.integer(results.len() as i64)
            }
            None => {
                let (first, end) = (self.slot_pointer(first), self.end_pointer(end));
                self.ir.call(routine!(cw_return_all), &[THREAD, first, end])
            }
        };
        let caller = self.ir.load(FRAME, CI_PREVIOUS);
        self.ir.push(Op::SetPinned(FRAME, caller));
        self.ir.store(THREAD, L_CI, FRAME);
        self.ir.push(Op::Return(count));
        None
    }
}
