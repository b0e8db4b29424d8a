//! Comparisons, tests and jumps.

use super::super::context::{Turn, Typed};
use super::super::flow::starts_generic_loop;
use super::super::ir::{Address, Binary, Op, Relation::*, THREAD, Test, Value, Width::*, test};
use super::super::routines::{cw_no_metamethods, routine};
use super::slots::{Input, Item, address_of, is_number};
use super::{LAST_ATTEMPT, Next, Translator};
use crate::abi::compiled::*;
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{TValue, tag};

impl Translator<'_> {
    pub fn jump(&mut self, i: Instruction) -> Next {
        let target = i.target(self.pc);
        if let Some(first) = i.a().checked_sub(1) {
            self.close_from(first);
        }
        if target <= self.pc {
            self.prepare_turn()?;
            return self.take_turn(target);
        }
        if starts_generic_loop(self.function.proto.instructions(), self.pc) {
            self.context.turn = Turn::Before;
        }
        Some(target)
    }

    /// Where the current test leads if it takes the jump after it. A jump that closes upvalues or goes backwards must
    /// itself run, so it is not followed.
    fn taken(&self) -> usize {
        let jump = self.function.proto.instructions()[self.pc + 1];
        let target = jump.target(self.pc + 1);
        if jump.a() == 0 && target > self.pc + 1 { target } else { self.pc + 1 }
    }

    /// Where it leads if it comes out true, and where if false.
    fn outcomes(&self, jumps_if: bool) -> [usize; 2] {
        if jumps_if { [self.taken(), self.pc + 2] } else { [self.pc + 2, self.taken()] }
    }

    /// Ends a test. The block goes on with the next instruction if that has ever run.
    fn decide(&mut self, is_true: Test, [if_true, if_false]: [usize; 2]) -> Next {
        if let Some(outcome) = self.ir.outcome(is_true) {
            return Some(if outcome { if_true } else { if_false });
        }
        if (if_true == self.pc + 2) == self.function.proto.has_run(self.pc + 2) {
            self.branch_unless(is_true, if_false);
            return Some(if_true);
        }
        self.branch_unless(!is_true, if_true);
        Some(if_false)
    }

    /// Unless the test holds, goes to `pc` with a change to the context. That must make no code.
    pub fn branch_with(&mut self, test: Test, pc: usize, change: impl FnOnce(&mut Self)) {
        let (context, samples) = (self.context.clone(), self.samples.clone());
        change(self);
        self.branch_unless(test, pc);
        (self.context, self.samples) = (context, samples);
    }

    fn compare_in_general(&mut self, i: Instruction) -> Next {
        self.require_frame()?;
        let outcome = self.call_generally(routine!(cw_run_instruction), &[THREAD]);
        let jumps = self.ir.compare(outcome, Equal, i.a() as i64);
        self.leave_if_disturbed_when(jumps, self.pc + 1);
        self.leave_if_disturbed(self.pc + 2);
        self.decide(jumps, self.outcomes(true))
    }

    /// `left < right`, or `left <= right`.
    pub fn is_before(&mut self, left: Typed, right: Typed, is_strict: bool) -> Test {
        if (left.tag, right.tag) != (tag::INTEGER, tag::INTEGER) {
            let (a, b) = (self.as_exact_float(left), self.as_exact_float(right));
            test(a, if is_strict { FloatLess } else { FloatAtMost }, b)
        } else if is_strict {
            test(left.value, Less, right.value)
        } else {
            !test(left.value, Greater, right.value)
        }
    }

    pub fn order(&mut self, i: Instruction) -> Next {
        let Some([left, right]) = self.expect_numbers([self.input(i.b()), self.input(i.c())])
        else {
            return if self.is_first { self.compare_in_general(i) } else { self.wait_and_see() };
        };
        let is_true = self.is_before(left, right, i.opcode() == Opcode::Less);
        self.decide(is_true, self.outcomes(i.a() != 0))
    }

    pub fn equal(&mut self, i: Instruction) -> Next {
        let (b, c) = (self.input(i.b()), self.input(i.c()));
        let (b, c) = if b.constant().is_some() { (c, b) } else { (b, c) };
        let outcomes @ [if_true, if_false] = self.outcomes(i.a() != 0);
        // Only a value with the very same tag can equal one of these, so the other's need not be known.
        let is_plain = |it: &TValue| matches!(it.tag, tag::NIL | tag::BOOLEAN | tag::SHORT_STRING);
        if let (Some(constant), Item::InMemory(place, sample)) =
            (c.constant().filter(is_plain), self.item(b))
        {
            let has_tag = self.has_tag(place, constant.tag);
            if constant.tag == tag::NIL {
                return self.decide(has_tag, outcomes);
            }
            self.branch_unless(has_tag, if_false);
            let (left, right) =
                (self.load_as(place, constant.tag, sample), self.typed_constant(constant));
            return self.decide(test(left.value, Equal, right.value), outcomes);
        }
        let Some((left, right)) = self.likely_tag(b).zip(self.likely_tag(c)) else {
            return self.wait_and_see();
        };
        if self.attempt >= LAST_ATTEMPT
            || left == right && matches!(left, tag::LONG_STRING | tag::USERDATA)
        {
            return self.compare_in_general(i);
        }
        let (left, right) = (self.expect(b, left), self.expect(c, right));
        if is_number(left.tag)
            && is_number(right.tag)
            && (left.tag, right.tag) != (tag::INTEGER, tag::INTEGER)
        {
            let (a, b) = (self.as_exact_float(left), self.as_exact_float(right));
            return self.decide(test(a, FloatEqual, b), outcomes);
        }
        if left.tag != right.tag || left.is_nil() {
            return Some(if left.tag == right.tag { if_true } else { if_false });
        }
        let (a, b) = (self.real(left.value), self.real(right.value));
        if left.tag == tag::TABLE {
            self.expect_no_equality(a, b);
        }
        self.decide(test(a, Equal, b), outcomes)
    }

    /// Checks that two tables are one, or have no metatables, or have metatables that are known to lack `__eq`.
    fn expect_no_equality(&mut self, a: Value, b: Value) {
        let lacking = self.ir.pointer(&raw const cw_no_metamethods);
        let [first, second] = [a, b].map(|table| {
            let metatable = self.ir.load(table, METATABLE);
            let has_none = self.ir.compare(metatable, Equal, 0);
            let metatable = self.ir.select(has_none, lacking, metatable);
            self.ir.push(Op::Load(Address(metatable, ABSENT_METAMETHODS), Bits8))
        });
        let (both, all) = (self.ir.binary(Binary::And, first, second), self.ir.integer(-1));
        let absent = self.ir.select(test(a, Equal, b), all, both);
        let is_plain = self.ir.compare(absent, SharesBits, EQUALITY);
        self.insist(is_plain);
    }

    /// Holds unless the value is nil or false.
    pub fn is_true(&mut self, input: Input) -> Test {
        let truth = match (self.known_tag(input), input) {
            (Some(tag::BOOLEAN), _) => self.expect(input, tag::BOOLEAN).value,
            (Some(tag), _) => self.ir.integer(tag),
            (None, Input::Slot(slot)) => {
                let [payload, tag] =
                    [0, TAG].map(|it| self.ir.push(Op::Load(address_of(slot).plus(it), Bits32)));
                let is_boolean = self.ir.compare(tag, Equal, tag::BOOLEAN);
                self.ir.select(is_boolean, payload, tag)
            }
            (None, Input::Constant(_)) => unreachable!("a constant has a tag"),
        };
        !self.ir.compare(truth, Equal, 0)
    }

    pub fn test(&mut self, i: Instruction) -> Next {
        let (jumps_if, sets) = (i.c() != 0, i.opcode() == Opcode::TestSet);
        let input = self.input(if sets { i.b() } else { i.a() });
        let is_true = self.is_true(input);
        if !sets {
            return self.decide(is_true, self.outcomes(jumps_if));
        }
        let jumps = if jumps_if { is_true } else { !is_true };
        match self.ir.outcome(jumps) {
            Some(false) => return Some(self.pc + 2),
            Some(true) => {}
            None => self.branch_unless(jumps, self.pc + 2),
        }
        let item = self.item(input);
        self.put(self.slot(i.a()), item);
        Some(self.taken())
    }

    pub fn not(&mut self, i: Instruction) -> Next {
        let is_true = self.is_true(self.input(i.b()));
        let [no, yes] = [0, 1].map(|it| self.ir.integer(it));
        let result = match self.ir.outcome(is_true) {
            Some(outcome) => [yes, no][usize::from(outcome)],
            None => self.ir.select(is_true, no, yes),
        };
        self.finish(i, tag::BOOLEAN, result)
    }
}
