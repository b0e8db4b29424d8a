//! Comparisons, tests and jumps.

use super::assembler::*;
use super::places::*;
use super::routines::routine;
use super::values::{bits, is_number};
use super::{Block, LAST_ATTEMPT, Next};
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{TValue, tag};

impl Block<'_> {
    pub fn jump(&mut self, i: Instruction) -> Next {
        let target = i.target(self.pc);
        if let Some(first) = i.a().checked_sub(1) {
            self.close_from(first);
        }
        if target <= self.pc {
            self.poll();
            self.count_step();
        }
        Some(target)
    }

    /// Gives the variables from this register up a life of their own, if closures have captured any.
    pub fn close_from(&mut self, register: usize) {
        self.asm.op(ADDRESS, RSI, value_of(register));
        self.asm.op(LOAD, RAX, At(STATE, L_OPENUPVAL));
        self.asm.op(TEST, RAX, In(RAX));
        let has_none = self.asm.jump(If::EQUAL);
        self.asm.op(COMPARE, RSI, At(RAX, 0));
        let are_outside = self.asm.jump(If::ABOVE);
        self.call_routine(routine!(cw_close));
        [has_none, are_outside].into_iter().for_each(|jump| self.asm.land(jump));
    }

    /// Where the current test leads if it takes the jump after it. A jump that closes upvalues or goes backwards must
    /// itself run, so it is not followed.
    fn taken(&self) -> usize {
        let jump = self.proto.instructions()[self.pc + 1];
        let target = jump.target(self.pc + 1);
        if jump.a() == 0 && target > self.pc + 1 { target } else { self.pc + 1 }
    }

    /// Where it leads if it comes out true, and where if false.
    fn outcomes(&self, jumps_if: bool) -> [usize; 2] {
        if jumps_if { [self.taken(), self.pc + 2] } else { [self.pc + 2, self.taken()] }
    }

    /// Ends a test that is true on this condition. The block goes on with the next instruction if that has ever run.
    fn decide(&mut self, is_true: If, [if_true, if_false]: [usize; 2]) -> Next {
        let stays_if_true = (if_true == self.pc + 2) == self.proto.has_run(self.pc + 2);
        let (leaves, to, stays) = if stays_if_true {
            (is_true.not(), if_false, if_true)
        } else {
            (is_true, if_true, if_false)
        };
        self.branch(leaves, to);
        Some(stays)
    }

    fn compare_in_general(&mut self, i: Instruction) -> Next {
        self.call_generally(routine!(cw_run_instruction));
        self.asm.with(COMPARE_SMALL, In(RAX), i.a() as i32);
        let skips_jump = self.asm.jump(If::UNEQUAL);
        self.leave_if_hooked(self.pc + 1);
        self.branch(If::ALWAYS, self.taken());
        self.asm.land(skips_jump);
        self.leave_if_hooked(self.pc + 2);
        Some(self.pc + 2)
    }

    /// Two numbers as floats, if that loses nothing.
    pub fn exact_floats(&mut self, operands: [usize; 2], otherwise: super::Goal) -> [Register; 2] {
        for operand in operands {
            if self.known_tag(operand) == Some(tag::INTEGER)
                && self.small_constant(operand).is_none()
            {
                let integer = self.in_register(operand);
                self.compare_with_exact_range(integer);
                self.restart(If::ABOVE, otherwise);
            }
        }
        operands.map(|operand| self.as_float(operand))
    }

    fn compare_bits(&mut self, left: usize, right: usize) {
        let left = self.in_register(left);
        match self.small_constant(right) {
            Some(number) => self.asm.with(COMPARE_NUMBER, In(left), number),
            None => {
                let right = self.in_register(right);
                self.asm.op(COMPARE, left, In(right));
            }
        }
    }

    pub fn order(&mut self, i: Instruction) -> Next {
        let (b, c, is_strict) = (i.b(), i.c(), i.opcode() == Opcode::Less);
        let is_true = match self.expect_numbers(b, c) {
            None if self.is_first => return self.compare_in_general(i),
            None => return self.wait_and_see(),
            Some([false, false]) => {
                self.compare_bits(b, c);
                if is_strict { If::LESS } else { If::GREATER.not() }
            }
            Some(_) => {
                // This way round, a NaN comes out false.
                let [left, right] = self.exact_floats([b, c], super::Goal::Attempt(LAST_ATTEMPT));
                self.asm.op(FLOAT_COMPARE, right, In(left));
                if is_strict { If::ABOVE } else { If::BELOW.not() }
            }
        };
        self.decide(is_true, self.outcomes(i.a() != 0))
    }

    pub fn equal(&mut self, i: Instruction) -> Next {
        let (b, c) = if self.constant(i.b()).is_some() { (i.c(), i.b()) } else { (i.b(), i.c()) };
        let outcomes @ [_, if_false] = self.outcomes(i.a() != 0);
        // Only a value with the very same tag can equal one of these, so the other's need not be known.
        let is_plain = |it: &TValue| matches!(it.tag, tag::NIL | tag::BOOLEAN | tag::SHORT_STRING);
        if let Some(constant) =
            self.constant(c).filter(|it| is_plain(it) && self.constant(b).is_none())
        {
            self.asm.with(COMPARE_SMALL, tag_of(b), constant.tag);
            if constant.tag != tag::NIL {
                self.branch(If::UNEQUAL, if_false);
                match constant.tag {
                    tag::BOOLEAN => {
                        self.asm.with(COMPARE_SMALL, value_of(b), bits(&constant) as i32)
                    }
                    _ => self.compare_bits(b, c),
                }
            }
            return self.decide(If::EQUAL, outcomes);
        }
        let Some((left, right)) = self.likely_tag(b).zip(self.likely_tag(c)) else {
            return self.wait_and_see();
        };
        if self.attempt >= LAST_ATTEMPT
            || left == right && matches!(left, tag::LONG_STRING | tag::BOOLEAN | tag::USERDATA)
        {
            return self.compare_in_general(i);
        }
        self.expect(b, left);
        self.expect(c, right);
        if is_number(left) && is_number(right) && (left, right) != (tag::INTEGER, tag::INTEGER) {
            let [left, right] = self.exact_floats([b, c], super::Goal::Attempt(LAST_ATTEMPT));
            self.asm.op(FLOAT_COMPARE, left, In(right));
            self.branch(If::UNORDERED, if_false);
        } else if left != right || left == tag::NIL {
            return Some(outcomes[usize::from(left != right)]);
        } else if left == tag::TABLE {
            let tables = [b, c].map(|operand| self.in_register(operand));
            self.asm.op(COMPARE, tables[0], In(tables[1]));
            let are_one = self.asm.jump(If::EQUAL);
            self.asm.op(LOAD, RAX, At(tables[0], METATABLE));
            self.asm.op(OR, RAX, At(tables[1], METATABLE));
            self.give_up(If::UNEQUAL);
            self.asm.op(COMPARE, tables[0], In(tables[1]));
            self.asm.land(are_one);
        } else {
            self.compare_bits(b, c);
        }
        self.decide(If::EQUAL, outcomes)
    }

    /// Sets the flags to "equal" for nil and false. `Some` if the truth is known without asking.
    fn compare_with_false(&mut self, register: usize) -> Option<bool> {
        match self.known_tag(register) {
            Some(tag::BOOLEAN) => self.asm.with(COMPARE_SMALL, value_of(register), 0),
            Some(tag) => return Some(tag != tag::NIL),
            None => {
                self.asm.op(LOAD_32, RAX, tag_of(register));
                self.asm.with(COMPARE_SMALL, In(RAX), tag::BOOLEAN);
                self.asm.load_if(If::EQUAL, RAX, value_of(register));
                self.asm.op(TEST_32, RAX, In(RAX));
            }
        }
        None
    }

    pub fn test(&mut self, i: Instruction) -> Next {
        let (jumps_if, sets) = (i.c() != 0, i.opcode() == Opcode::TestSet);
        match (self.compare_with_false(if sets { i.b() } else { i.a() }), sets) {
            (Some(truth), _) if truth != jumps_if => return Some(self.pc + 2),
            (None, false) => return self.decide(If::UNEQUAL, self.outcomes(jumps_if)),
            (None, true) => {
                self.branch(if jumps_if { If::EQUAL } else { If::UNEQUAL }, self.pc + 2)
            }
            (Some(_), _) => {}
        }
        if sets {
            self.move_register(i.a(), i.b());
        }
        Some(self.taken())
    }

    pub fn not(&mut self, i: Instruction) -> Next {
        if let Some(truth) = self.compare_with_false(i.b()) {
            self.put_boolean(i.a(), !truth);
        } else {
            let result = self.held.fresh(false);
            self.asm.set(result, 0);
            self.asm.set(RAX, 1);
            self.asm.load_if(If::EQUAL, result, In(RAX));
            self.put(i.a(), result, TValue::boolean(true));
        }
        Some(self.pc + 1)
    }
}
