//! Loops. Each kind of `for` has three hidden registers, which no other code can change, before its variables.

use super::super::context::{Turn, Typed};
use super::super::ir::{Address, Binary::*, Op, Relation::*, THREAD, Test, test};
use super::super::routines::{is_builtin, routine};
use super::slots::{Input, Item, address_of, bits};
use super::{Goal, LAST_ATTEMPT, Next, Translator};
use crate::abi::Builtin;
use crate::lua::instruction::Instruction;
use crate::lua::layout::{TValue, tag};

impl Translator<'_> {
    /// What comes before a turn, while its instruction can still begin again. No table stays unmade round a loop.
    pub fn prepare_turn(&mut self) -> Option<()> {
        self.prune();
        while let Some(unmade) = self.context.unmade.first() {
            self.real(unmade.table);
        }
        if self.context.turn != Turn::Before {
            // The collector cannot run within an inlined call, so a loop there must not allocate.
            if self.context.has_allocated {
                self.require_frame()?;
            }
            self.offer_collection();
            self.poll();
        }
        Some(())
    }

    pub fn take_turn(&mut self, body: usize) -> Next {
        self.count_step();
        let has_learnt = matches!(self.context.turn, Turn::First | Turn::Later);
        self.context.turn = if has_learnt { Turn::Later } else { Turn::First };
        Some(body)
    }

    /// Leaves the loop unless the test holds.
    fn end_loop_unless(&mut self, goes_on: Test, after: usize) {
        if self.ir.outcome(goes_on) != Some(true) {
            self.branch_with(goes_on, after, |it| it.context.turn = Turn::First);
        }
    }

    pub fn prepare_loop(&mut self, i: Instruction) -> Next {
        let a = self.slot(i.a());
        let numbers = (self.attempt < 3)
            .then(|| self.expect_numbers([a, a + 1, a + 2].map(Input::Slot)))
            .flatten();
        let values = match numbers.map(|it| (it, it.map(|it| it.tag))) {
            Some(([first, limit, step], [tag::INTEGER, limit_tag, tag::INTEGER])) => {
                let mut limit = limit.value;
                if limit_tag == tag::FLOAT {
                    let rises = self.ir.compare(step.value, Greater, 0);
                    self.insist(rises);
                    limit = self.floor_to_integer(limit);
                }
                let before = self.ir.binary(Subtract, first.value, step.value);
                [before, limit, step.value].map(|value| Typed { tag: tag::INTEGER, value })
            }
            Some((numbers, _)) => {
                let [first, limit, step] = numbers.map(|it| self.as_float(it));
                let before = self.ir.binary(FloatSubtract, first, step);
                [before, limit, step].map(|value| Typed { tag: tag::FLOAT, value })
            }
            None if !self.is_first => return self.wait_and_see(),
            None => {
                self.context.turn = Turn::Before;
                return self.in_general(i);
            }
        };
        (a..).zip(values).for_each(|(slot, typed)| self.put(slot, Item::Typed(typed)));
        self.context.turn = Turn::Before;
        Some(i.target(self.pc))
    }

    /// The step is read from its register, and never from the code: a reload may have changed one and not the other.
    pub fn count(&mut self, i: Instruction) -> Next {
        let a = self.slot(i.a());
        let Some(sample) = self.sample(Input::Slot(a + 2)) else { return self.wait_and_see() };
        // The three are all integers or all floats.
        let is_alike = |slot| self.known_tag(Input::Slot(slot)).is_none_or(|tag| tag == sample.tag);
        if self.attempt >= LAST_ATTEMPT || !(is_alike(a) && is_alike(a + 1)) {
            return if self.is_first { self.leave() } else { self.wait_and_see() };
        }
        self.prepare_turn()?;
        let [counter, limit, mut step] =
            [a, a + 1, a + 2].map(|it| self.expect(Input::Slot(it), sample.tag));
        let rises = sample.as_float() > 0.0;
        if self.attempt == 0 && sample.tag == tag::INTEGER && bits(&sample).unsigned_abs() == 1 {
            step.value = self.expect_constant(step.value, bits(&sample));
        }
        let zero = self.typed_constant(TValue { tag: sample.tag, ..TValue::NIL });
        let is_positive = match sample.tag {
            tag::FLOAT => test(zero.value, FloatLess, step.value),
            _ => test(step.value, Greater, zero.value),
        };
        self.guard(if rises { is_positive } else { !is_positive });
        let add = if sample.tag == tag::FLOAT { FloatAdd } else { Add };
        let next = Typed { tag: sample.tag, value: self.ir.binary(add, counter.value, step.value) };
        let goes_on = if rises {
            self.is_before(next, limit, false)
        } else {
            self.is_before(limit, next, false)
        };
        self.end_loop_unless(goes_on, self.pc + 1);
        self.put(a, Item::Typed(next));
        self.put(a + 3, Item::Typed(next));
        self.take_turn(i.target(self.pc))
    }

    /// As the interpreter does, it steps through `next` and `ipairs` in place, and calls any other iterator.
    pub fn iterate(&mut self, i: Instruction) -> Next {
        let a = self.slot(i.a());
        let body = self.function.proto.instructions()[self.pc + 1].target(self.pc + 1);
        // Even at the start of a block, an unmade table has no sample.
        let Some(iterator) = self.sample(Input::Slot(a)).or(self.is_first.then_some(TValue::NIL))
        else {
            return self.wait_and_see();
        };
        self.prepare_turn()?;
        let is_ipairs = is_builtin(iterator, Builtin::IpairsStep);
        let are_usual = [a + 1, a + 2].map(|it| self.likely_tag(Input::Slot(it)))
            == [Some(tag::TABLE), Some(tag::INTEGER)];
        let is_bare = self.sample(Input::Slot(a + 1)).is_none_or(|it| !self.has_metatable(it));
        if self.attempt < 2 && i.c() <= 2 && is_ipairs && are_usual && is_bare {
            self.step_through_list(a, iterator);
        } else if self.attempt < 3
            && i.c() <= 2
            && (is_ipairs || is_builtin(iterator, Builtin::Next))
        {
            (a..a + 3).for_each(|slot| self.flush(slot));
            let (first, op) = (
                self.slot_pointer(a),
                self.ir.pointer(self.function.proto.ops.wrapping_add(self.pc)),
            );
            // It is negative if the iterator must be called, and zero if the loop has ended.
            let outcome = self.ir.call(routine!(cw_step_in_place), &[THREAD, first, op]);
            let has_failed = self.ir.compare(outcome, Less, 0);
            self.insist(!has_failed);
            let has_ended = self.ir.compare(outcome, Equal, 0);
            self.end_loop_unless(!has_ended, self.pc + 2);
            self.forget(a + 2..a + 5);
        } else {
            return self.call_iterator(a, body);
        }
        self.take_turn(body)
    }

    fn step_through_list(&mut self, a: usize, iterator: TValue) {
        self.expect_builtin(a, iterator);
        let table = self.expect(Input::Slot(a + 1), tag::TABLE);
        let last = self.expect(Input::Slot(a + 2), tag::INTEGER);
        self.expect_no_metatable(table.value, Goal::Attempt(2));
        let index = Typed { value: self.ir.with(Add, last.value, 1), ..last };
        let place =
            Address(self.ir.push(Op::Element { table: table.value, index: index.value }), 0);
        let has_ended = self.has_tag(place, tag::NIL);
        self.end_loop_unless(!has_ended, self.pc + 2);
        let element = match self.element_sample(table.value, index) {
            Some(sample) if self.attempt == 0 => Item::Typed(self.load_like(place, sample)),
            sample => Item::InMemory(place, sample),
        };
        self.put(a + 2, Item::Typed(index));
        self.put(a + 3, Item::Typed(index));
        self.put(a + 4, element);
    }

    fn call_iterator(&mut self, a: usize, body: usize) -> Next {
        self.require_frame()?;
        self.call_generally(routine!(cw_call_iterator), &[THREAD]);
        self.forget(a + 3..self.samples.len());
        // The interpreter takes both instructions for one, so a hook must not see the second.
        let has_ended = self.has_tag(address_of(a + 3), tag::NIL);
        self.leave_if_disturbed_when(has_ended, self.pc + 2);
        self.end_loop_unless(!has_ended, self.pc + 2);
        self.put(a + 2, Item::InMemory(address_of(a + 3), None));
        self.take_turn(body);
        self.leave_if_disturbed(body);
        Some(body)
    }
}
