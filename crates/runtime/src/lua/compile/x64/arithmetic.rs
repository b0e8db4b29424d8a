//! Arithmetic on numbers whose types have been checked. Anything else is left to Lua's own code.

use super::assembler::*;
use super::places::*;
use super::routines::routine;
use super::values::{bits, is_number};
use super::{Block, LAST_ATTEMPT, Next};
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{TValue, tag};

impl Block<'_> {
    /// Checks that both are numbers, and gives whether each is a float. `None` if they are not likely to be.
    pub fn expect_numbers(&mut self, left: usize, right: usize) -> Option<[bool; 2]> {
        let (a, b) = self.likely_tag(left).zip(self.likely_tag(right))?;
        if !is_number(a) || !is_number(b) || self.attempt >= LAST_ATTEMPT {
            return None;
        }
        self.expect(left, a);
        self.expect(right, b);
        Some([a == tag::FLOAT, b == tag::FLOAT])
    }

    pub fn arithmetic(&mut self, i: Instruction) -> Next {
        let (a, b, c, opcode) = (i.a(), i.b(), i.c(), i.opcode());
        let Some(are_floats) = self.expect_numbers(b, c) else { return self.fall_back(i) };
        if are_floats == [false, false] && !matches!(opcode, Opcode::Divide | Opcode::Power) {
            return self.on_integers(i);
        }
        let constant = self.constant(c).map(TValue::as_float);
        // Dividing by a power of two is multiplying by another, which is quicker.
        let inverse = constant
            .filter(|it| it.to_bits() << 12 == 0 && it.is_normal() && it.recip().is_normal())
            .map(f64::recip);
        let op = match (opcode, constant) {
            (Opcode::Add, _) => FLOAT_ADD,
            (Opcode::Subtract, _) => FLOAT_SUBTRACT,
            (Opcode::Multiply, _) | (Opcode::Power, Some(2.0)) => FLOAT_MULTIPLY,
            (Opcode::Divide | Opcode::FloorDivide, _) if inverse.is_some() => FLOAT_MULTIPLY,
            (Opcode::Divide | Opcode::FloorDivide, _) => FLOAT_DIVIDE,
            (Opcode::Modulo, Some(1.0..4e9)) if constant.is_some_and(|it| it.fract() == 0.0) => {
                return self.whole_modulo(i);
            }
            (Opcode::Modulo, _) => return self.by_routine(a, &[b, c], routine!(cw_modulo)),
            _ => return self.by_routine(a, &[b, c], routine!(cw_power)),
        };
        let right = match (opcode, inverse) {
            (Opcode::Power, _) => self.as_float(b),
            (Opcode::Divide | Opcode::FloorDivide, Some(inverse)) => {
                self.set_float(0, inverse);
                0
            }
            _ => self.as_float(c),
        };
        let result = self.working_copy(b, true);
        self.asm.op(op, result, In(right));
        if opcode == Opcode::FloorDivide {
            self.asm.floor(result);
        }
        self.put_number(a, result, true)
    }

    /// Calls a function of floats.
    pub fn by_routine(&mut self, to: usize, operands: &[usize], routine: *const ()) -> Next {
        for (operand, argument) in operands.iter().zip(0..) {
            let register = self.as_float(*operand);
            self.asm.op(FLOAT_COPY, argument, In(register));
        }
        self.call_routine(routine);
        let result = self.held.fresh(true);
        self.asm.op(FLOAT_COPY, result, In(0));
        self.put_number(to, result, true)
    }

    /// `a - floor(a / b) * b` has only the last rounding, so long as the quotient is small and was not rounded up. A
    /// zero takes the sign of `a`.
    fn whole_modulo(&mut self, i: Instruction) -> Next {
        if self.attempt > 4 {
            return self.by_routine(i.a(), &[i.b(), i.c()], routine!(cw_modulo));
        }
        let (left, right) = (self.as_float(i.b()), self.as_float(i.c()));
        let rare = super::Goal::Attempt(5);
        self.asm.op(TRUNCATE, RCX, In(left));
        self.compare_with_exact_range(RCX);
        self.restart(If::ABOVE, rare);
        self.asm.op(FLOAT_COPY, 0, In(left));
        self.asm.op(FLOAT_DIVIDE, 0, In(right));
        self.asm.floor(0);
        self.asm.op(FLOAT_MULTIPLY, 0, In(right));
        let result = self.working_copy(i.b(), true);
        self.asm.op(FLOAT_SUBTRACT, result, In(0));
        self.asm.op(FLOAT_XOR, 1, In(1));
        self.asm.op(FLOAT_COMPARE, result, In(1));
        let is_positive = self.asm.jump(If::ABOVE);
        self.restart(If::BELOW, rare);
        self.set_float(result, -0.0);
        self.asm.op(FLOAT_AND, result, In(left));
        self.asm.land(is_positive);
        self.put_number(i.a(), result, true)
    }

    /// "Above" unless the integer is within about 2^51 of 0, where floats are exact with room to spare. It uses `rax`.
    pub fn compare_with_exact_range(&mut self, integer: Register) {
        self.asm.op(LOAD, RAX, In(integer));
        self.asm.with(SHIFT_RIGHT_SIGNED, In(RAX), 51);
        self.asm.with(ADD_NUMBER, In(RAX), 1);
        self.asm.with(COMPARE_NUMBER, In(RAX), 1);
    }

    fn on_integers(&mut self, i: Instruction) -> Next {
        let (b, c, opcode) = (i.b(), i.c(), i.opcode());
        let op = match (opcode, self.small_constant(c)) {
            (Opcode::Add | Opcode::Subtract, Some(number @ -0x7FFF_FFFF..)) => {
                let (left, result) = (self.in_register(b), self.held.fresh(false));
                let addend = if opcode == Opcode::Add { number } else { -number };
                self.asm.op(ADDRESS, result, At(left, addend));
                return self.put_number(i.a(), result, false);
            }
            (Opcode::Add, _) => ADD,
            (Opcode::Subtract, _) => SUBTRACT,
            (Opcode::Multiply, _) => MULTIPLY,
            _ => return self.divide_integers(i),
        };
        let (right, result) = (self.in_register(c), self.working_copy(b, false));
        self.asm.op(op, result, In(right));
        self.put_number(i.a(), result, false)
    }

    fn divide_integers(&mut self, i: Instruction) -> Next {
        let (b, c, wants_rest) = (i.b(), i.c(), i.opcode() == Opcode::Modulo);
        let divisor = self.small_constant(c).filter(|divisor| *divisor > 0);
        let constant = self.constant(c).map(|it| bits(&it));
        if let Some(power) = constant.filter(|it| *it > 0 && it.count_ones() == 1) {
            let result = self.working_copy(b, false);
            match (wants_rest, i32::try_from(power - 1)) {
                (false, _) => self.asm.with(SHIFT_RIGHT_SIGNED, In(result), power.ilog2() as i32),
                (true, Ok(mask)) => self.asm.with(AND_NUMBER, In(result), mask),
                (true, Err(_)) => {
                    self.asm.set(RAX, power - 1);
                    self.asm.op(AND, result, In(RAX));
                }
            }
            return self.put_number(i.a(), result, false);
        }
        let (left, right, result) =
            (self.in_register(b), self.in_register(c), self.held.fresh(false));
        let mut done = None;
        if let Some(divisor) = divisor {
            // For 32 bits, the top half of the product with 2^64 / divisor, rounded up, is the quotient.
            self.asm.op(LOAD_32, RAX, In(left));
            self.asm.op(COMPARE, RAX, In(left));
            let is_large = self.asm.jump(If::UNEQUAL);
            self.asm.set(RDX, (u64::MAX / divisor as u64 + 1) as i64);
            self.asm.unary(MULTIPLY_WIDE, In(RDX));
            self.asm.op(LOAD, result, In(if wants_rest { left } else { RDX }));
            if wants_rest {
                self.asm.op(MULTIPLY, RDX, In(right));
                self.asm.op(SUBTRACT, result, In(RDX));
            }
            done = Some(self.asm.jump(If::ALWAYS));
            self.asm.land(is_large);
        } else {
            self.asm.op(TEST, right, In(right));
            self.give_up(If::GREATER.not());
        }
        self.asm.op(LOAD, RAX, In(left));
        self.asm.widen();
        self.asm.unary(DIVIDE, In(right));
        // The processor rounds towards 0, and Lua down: a negative rest calls for one more step.
        self.asm.op(LOAD, result, In(RDX));
        self.asm.with(SHIFT_RIGHT_SIGNED, In(result), 63);
        if wants_rest {
            self.asm.op(AND, result, In(right));
        }
        self.asm.op(ADD, result, In(if wants_rest { RDX } else { RAX }));
        done.into_iter().for_each(|jump| self.asm.land(jump));
        self.put_number(i.a(), result, false)
    }

    /// A number whose tag is known as an integer, in a register that must not be changed. With a fraction it gives up.
    pub fn as_integer(&mut self, operand: usize) -> Register {
        if self.known_tag(operand) == Some(tag::INTEGER) {
            return self.in_register(operand);
        }
        let (float, integer) = (self.as_float(operand), self.held.fresh(false));
        self.asm.op(TRUNCATE, integer, In(float));
        self.float_of_integer(0, In(integer));
        self.asm.op(FLOAT_COMPARE, 0, In(float));
        self.retry(If::UNEQUAL);
        self.retry(If::UNORDERED);
        integer
    }

    pub fn bitwise(&mut self, i: Instruction) -> Next {
        let (b, opcode) = (i.b(), i.opcode());
        let c = if opcode == Opcode::BitNot { b } else { i.c() };
        if self.expect_numbers(b, c).is_none() {
            return self.fall_back(i);
        }
        let (left, result) = (self.as_integer(b), self.held.fresh(false));
        self.asm.op(LOAD, result, In(left));
        match (opcode, self.small_constant(c)) {
            (Opcode::BitNot, _) => self.asm.unary(NOT, In(result)),
            (Opcode::BitAnd, Some(mask)) => self.asm.with(AND_NUMBER, In(result), mask),
            (Opcode::ShiftLeft, Some(count @ 0..64)) => {
                self.asm.with(SHIFT_LEFT, In(result), count)
            }
            (Opcode::ShiftRight, Some(count @ 0..64)) => {
                self.asm.with(SHIFT_RIGHT, In(result), count)
            }
            (Opcode::ShiftLeft | Opcode::ShiftRight, _) => {
                let count = self.as_integer(c);
                self.asm.op(LOAD, RCX, In(count));
                self.asm.with(COMPARE_NUMBER, In(RCX), 63);
                self.give_up(If::ABOVE);
                let shift =
                    if opcode == Opcode::ShiftLeft { SHIFT_LEFT_BY_CL } else { SHIFT_RIGHT_BY_CL };
                self.asm.unary(shift, In(result));
            }
            _ => {
                let right = self.as_integer(c);
                let op = [AND, OR, XOR][opcode as usize - Opcode::BitAnd as usize];
                self.asm.op(op, result, In(right));
            }
        }
        self.put_number(i.a(), result, false)
    }

    pub fn negate(&mut self, i: Instruction) -> Next {
        let Some([is_float, _]) = self.expect_numbers(i.b(), i.b()) else {
            return self.fall_back(i);
        };
        let result = self.working_copy(i.b(), is_float);
        if is_float {
            self.set_float(0, -0.0);
            self.asm.op(FLOAT_XOR, result, In(0));
        } else {
            self.asm.unary(NEGATE, In(result));
        }
        self.put_number(i.a(), result, is_float)
    }
}
