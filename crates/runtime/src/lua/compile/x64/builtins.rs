//! Calls of `math` and of the console that need no frame.
//!
//! Making a frame can allocate, which a cart that watches the collector could notice. So this code makes one just when
//! the interpreter would need a new one, and where it cannot tell, it leaves the call to the interpreter.

use super::super::Direct;
use super::super::unit::{Goal, Top};
use super::assembler::*;
use super::places::*;
use super::routines::{cw_shortcuts, routine};
use super::values::{bits, is_number};
use super::{Block, LAST_ATTEMPT, Next, frame};
use crate::abi::OpKind::{self, *};
use crate::abi::SAMPLE_BIT;
use crate::lua::instruction::Instruction;
use crate::lua::layout::{State, TValue, tag};

impl Block<'_> {
    pub fn expect_builtin(&mut self, register: usize, function: TValue) {
        self.expect(register, tag::BUILTIN);
        let held = self.in_register(register);
        self.asm.set(RAX, bits(&function));
        self.asm.op(COMPARE, RAX, In(held));
        self.retry(If::UNEQUAL);
    }

    /// `None` if the call is to be made in the general way.
    pub fn call_builtin(&mut self, i: Instruction) -> Option<Next> {
        let a = i.a();
        let kind = self.kind_at(self.pc);
        let shortcut = cw_shortcuts[kind as usize].map(|function| (kind, function as usize));
        let arity = |shortcut| if matches!(shortcut, Min | Max) { 2 } else { 1 };
        let fixed_end = self.end_of_row(a + 1, i.b());
        let shortcut =
            shortcut.filter(|(it, _)| fixed_end.is_none_or(|end| end == a + 1 + arity(*it)));
        if self.attempt >= LAST_ATTEMPT {
            return shortcut.map(|_| self.leave());
        }
        let Some(callee) = self.sample(a) else { return Some(self.wait_and_see()) };
        let is_callee =
            |function: usize| callee.tag == tag::BUILTIN && bits(&callee) as usize == function;
        if let Some((_, function)) = shortcut.filter(|(_, function)| !is_callee(*function)) {
            self.asm.set(RAX, function as i64);
            self.asm.op(COMPARE, RAX, value_of(a));
            self.retry(If::EQUAL);
            return None;
        }
        let mut directs = self.directs.iter().filter(|it| is_callee(it.function as usize));
        if shortcut.is_none() && directs.clone().next().is_none() {
            return None;
        }
        // SAFETY: at the start of a block the call is as it is compiled for.
        let true_end = || unsafe {
            (*self.lua.cast::<State>()).top.offset_from_unsigned(frame(self.lua).base)
        };
        let Some(end) = fixed_end.or_else(|| self.is_first.then(true_end)) else {
            return Some(self.wait_and_see());
        };
        let (count, fits) = (end - a - 1, end <= usize::from(self.proto.registers));
        let tags: Option<Vec<_>> =
            (a + 1..end).map(|it| self.likely_tag(it.min(self.samples.len() - 1))).collect();
        let Some(tags) = tags.or_else(|| self.is_first.then(Vec::new)) else {
            return Some(self.wait_and_see());
        };
        let direct = directs.find(|it| it.arity == count && i.c() <= 2).copied();
        let is_possible = shortcut.map_or(direct.is_some(), |(it, _)| arity(it) == count);
        if !(fits && is_possible && tags.iter().all(|tag| is_number(*tag))) {
            return if self.is_first {
                shortcut.map(|_| self.leave())
            } else {
                Some(self.wait_and_see())
            };
        }
        if fixed_end.is_none() {
            self.asm.op(ADDRESS, RAX, value_of(end));
            self.asm.op(COMPARE, RAX, At(STATE, L_TOP));
            self.retry(If::UNEQUAL);
        }
        self.expect_builtin(a, callee);
        (a + 1..).zip(tags).for_each(|(register, tag)| self.expect(register, tag));
        match (shortcut, direct) {
            (Some((shortcut, _)), _) => self.in_place(shortcut, a),
            (_, direct) => self.call_directly(direct?, i),
        }
        let results = usize::from(shortcut.is_some() || direct.is_some_and(|it| it.has_result));
        self.context.top = if i.c() == 0 { Top::At(a + results) } else { Top::Closed };
        if shortcut.is_none() {
            self.asm.with(TEST_BYTE, At(FLAG, 0), SAMPLE_BIT.into());
            let sample = Goal::Sample(bits(&callee) as usize);
            self.exit(If::UNEQUAL, self.pc + 1, self.context.clone(), sample);
        }
        Some(Some(self.pc + 1))
    }

    /// Gives up unless a real call, with arguments up to `end`, would neither allocate nor have the host to answer.
    pub fn expect_room_for_frame(&mut self, end: usize) {
        self.asm.with(COMPARE_NUMBER, At(FRAME, CI_NEXT), 0);
        self.give_up(If::EQUAL);
        self.asm.op(ADDRESS, RAX, At(BASE, (end as i32 + C_FUNCTION_ROOM) * VALUE));
        self.asm.op(COMPARE, RAX, At(STATE, L_STACK_LAST));
        self.give_up(If::BELOW.not());
        self.asm.with(COMPARE_BYTE, At(FLAG, 0), 0);
        self.give_up(If::UNEQUAL);
    }

    fn call_directly(&mut self, direct: Direct, i: Instruction) {
        let (a, end) = (i.a(), i.a() + 1 + direct.arity);
        self.expect_room_for_frame(end);
        // `rsi` comes last, as it may hold one of the others.
        for (register, argument) in (a + 1..end).zip([RSI, RDX, RCX]).rev() {
            if self.known_tag(register) == Some(tag::FLOAT) {
                let float = self.as_float(register);
                self.asm.op(TRUNCATE, argument, In(float));
            } else {
                self.load_bits(argument, register);
            }
        }
        self.call_routine(direct.body as *const ());
        if direct.has_result {
            // A real call would have left its result above the arguments too, over whatever object lay there.
            self.asm.op(STORE, RAX, value_of(end));
            self.put_tag(end, TValue::integer(1));
        }
        match (direct.has_result, i.c()) {
            (true, 0 | 2) => {
                let result = self.held.fresh(false);
                self.asm.op(LOAD, result, In(RAX));
                self.put_number(a, result, false);
            }
            (false, 2) => self.put_tag(a, TValue::NIL),
            _ => {}
        }
    }

    fn in_place(&mut self, shortcut: OpKind, to: usize) {
        let (first, is_float) = (to + 1, self.known_tag(to + 1) == Some(tag::FLOAT));
        match (shortcut, is_float) {
            (Plain | Noted, _) => unreachable!("such an op has no shortcut"),
            (Sin, _) => _ = self.by_routine(to, &[first], routine!(cw_sine)),
            (Cos, _) => _ = self.by_routine(to, &[first], routine!(cw_cosine)),
            (Min | Max, _) => self.pick(shortcut == Min, to),
            (Floor, false) => self.move_register(to, first),
            (Floor, true) => {
                let (float, result) = (self.working_copy(first, true), self.held.fresh(false));
                self.asm.floor(float);
                self.asm.op(TRUNCATE, result, In(float));
                self.compare_with_exact_range(result);
                self.restart(If::ABOVE, Goal::Leave);
                self.put_number(to, result, false);
            }
            (Abs, false) => {
                let (integer, result) = (self.in_register(first), self.working_copy(first, false));
                self.asm.unary(NEGATE, In(result));
                self.asm.load_if(If::LESS, result, In(integer));
                self.put_number(to, result, false);
            }
            (Abs, true) | (Sqrt, _) => {
                let result = self.working_copy(first, true);
                if shortcut == Abs {
                    self.set_float(0, f64::from_bits(u64::MAX >> 1));
                    self.asm.op(FLOAT_AND, result, In(0));
                } else {
                    self.asm.op(FLOAT_ROOT, result, In(result));
                }
                self.put_number(to, result, true);
            }
        }
    }

    /// The second argument is picked only if it is strictly better.
    fn pick(&mut self, wants_less: bool, to: usize) {
        let (first, second) = (to + 1, to + 2);
        let [a, b] = self.exact_floats([first, second], Goal::Leave);
        match [first, second].map(|register| self.known_tag(register) == Some(tag::FLOAT)) {
            [true, true] => {
                let result = self.working_copy(second, true);
                self.asm.op(if wants_less { FLOAT_MIN } else { FLOAT_MAX }, result, In(a));
                self.put_number(to, result, true);
            }
            [false, false] => {
                let (other, result) = (self.in_register(second), self.working_copy(first, false));
                self.asm.op(COMPARE, other, In(result));
                let is_better = if wants_less { If::LESS } else { If::GREATER };
                self.asm.load_if(is_better, result, In(other));
                self.put_number(to, result, false);
            }
            _ => {
                let (high, low) = if wants_less { (a, b) } else { (b, a) };
                self.asm.op(FLOAT_COMPARE, high, In(low));
                self.asm.op(ADDRESS, RAX, value_of(first));
                self.asm.op(ADDRESS, RCX, value_of(second));
                self.asm.load_if(If::ABOVE, RAX, In(RCX));
                self.fetch_any(to, At(RAX, 0), None);
            }
        }
    }
}
