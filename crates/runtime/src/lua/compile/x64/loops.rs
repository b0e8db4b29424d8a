//! The two kinds of `for`. Each has three hidden registers, which no other code can change, before its variables.

use super::assembler::*;
use super::places::*;
use super::routines::{cw_ipairs_iterator, routine};
use super::values::bits;
use super::{Block, LAST_ATTEMPT, Next};
use crate::lua::instruction::Instruction;
use crate::lua::layout::{TValue, tag};

impl Block<'_> {
    pub fn prepare_loop(&mut self, i: Instruction) -> Next {
        let a = i.a();
        if self.attempt == 0
            && (a..a + 3).all(|register| self.likely_tag(register) == Some(tag::INTEGER))
        {
            (a..a + 3).for_each(|register| self.expect(register, tag::INTEGER));
            let (step, counter) = (self.in_register(a + 2), self.working_copy(a, false));
            self.asm.op(SUBTRACT, counter, In(step));
            self.put_number(a, counter, false);
        } else {
            // It converts the three, or fails.
            self.tell_host(routine!(cw_run_instruction), 0);
            (a..a + 3).for_each(|register| self.note_written(register, None, None));
        }
        Some(i.target(self.pc))
    }

    /// The step is read from its register, and never from the code: a reload may have changed one and not the other.
    pub fn count(&mut self, i: Instruction) -> Next {
        let a = i.a();
        let Some(step) = self.sample(a + 2) else { return self.wait_and_see() };
        if self.attempt >= LAST_ATTEMPT {
            return self.leave();
        }
        let is_float = step.tag == tag::FLOAT;
        let rises = step.as_float() > 0.0;
        self.poll();
        // The three are all integers or all floats.
        self.expect(a, step.tag);
        let is_positive = if is_float {
            self.asm.op(FLOAT_LOAD, 0, value_of(a + 2));
            self.asm.op(FLOAT_XOR, 1, In(1));
            self.asm.op(FLOAT_COMPARE, 0, In(1));
            If::ABOVE
        } else {
            self.asm.with(COMPARE_NUMBER, value_of(a + 2), 0);
            If::GREATER
        };
        self.retry(if rises { is_positive.not() } else { is_positive });
        let (next, limit) = (self.working_copy(a, is_float), value_of(a + 1));
        self.asm.op(if is_float { FLOAT_ADD } else { ADD }, next, value_of(a + 2));
        let has_ended = if is_float {
            self.asm.op(FLOAT_LOAD, 0, limit);
            let (high, low) = if rises { (0, next) } else { (next, 0) };
            self.asm.op(FLOAT_COMPARE, high, In(low));
            If::BELOW
        } else {
            self.asm.op(COMPARE, next, limit);
            if rises { If::GREATER } else { If::LESS }
        };
        self.branch(has_ended, self.pc + 1);
        self.count_step();
        self.put_number(a, next, is_float);
        self.put_number(a + 3, next, is_float);
        Some(i.target(self.pc))
    }

    /// As the interpreter does, it steps through `next` and `ipairs` in place, and calls any other iterator.
    pub fn iterate(&mut self, i: Instruction) -> Next {
        let (a, body) = (i.a(), self.proto.instructions()[self.pc + 1].target(self.pc + 1));
        let Some(iterator) = self.sample(a) else { return self.wait_and_see() };
        self.poll();
        let is_ipairs =
            iterator.tag == tag::BUILTIN && bits(&iterator) as usize == cw_ipairs_iterator as usize;
        let are_usual = [self.likely_tag(a + 1), self.likely_tag(a + 2)]
            == [Some(tag::TABLE), Some(tag::INTEGER)];
        if self.attempt == 0 && i.c() <= 2 && is_ipairs && are_usual {
            self.expect_builtin(a, iterator);
            self.expect(a + 1, tag::TABLE);
            self.expect(a + 2, tag::INTEGER);
            let (table, index) = (self.in_register(a + 1), self.working_copy(a + 2, false));
            self.asm.op(LOAD, RAX, In(index));
            self.reach_element_after(table);
            self.asm.with(COMPARE_SMALL, At(RAX, TAG), tag::NIL);
            self.retry(If::EQUAL);
            self.asm.with(ADD_NUMBER, In(index), 1);
            self.put_number(a + 2, index, false);
            self.put_number(a + 3, index, false);
            let first =
                self.sample(a + 1).and_then(|table| self.raw_get(table, TValue::integer(1)));
            self.fetch_any(a + 4, At(RAX, 0), first.filter(|it| it.tag != tag::NIL));
            self.count_step();
            return Some(body);
        }
        if self.attempt < 2 {
            self.asm.op(ADDRESS, RSI, value_of(a));
            self.asm.set(RDX, self.proto.ops.wrapping_add(self.pc).addr() as i64);
            self.call_routine(routine!(cw_step_in_place));
            // Only its sign counts: negative if the iterator must be called, and zero if the loop has ended.
            self.asm.op(TEST_32, RAX, In(RAX));
            self.give_up(If::LESS);
            self.branch(If::EQUAL, self.pc + 2);
            (a + 2..a + 5).for_each(|register| self.note_written(register, None, None));
            self.count_step();
            return Some(body);
        }
        self.call_generally(routine!(cw_call_iterator));
        self.samples[a + 3..].fill(None);
        // The interpreter takes both instructions for one, so a hook must not see the second.
        self.pc += 1;
        self.asm.with(COMPARE_SMALL, tag_of(a + 3), tag::NIL);
        let goes_on = self.asm.jump(If::UNEQUAL);
        self.leave_if_hooked(self.pc + 1);
        self.branch(If::ALWAYS, self.pc + 1);
        self.asm.land(goes_on);
        self.move_register(a + 2, a + 3);
        self.count_step();
        self.leave_if_hooked(body);
        Some(body)
    }
}
