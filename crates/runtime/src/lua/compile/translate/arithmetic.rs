//! Arithmetic on numbers whose types have been checked. Anything else is for a metamethod, or for Lua's own code.

use std::ops::Range;

use super::super::context::Typed;
use super::super::ir::{Binary, Binary::*, Relation::*, Test, Unary, Value, test};
use super::super::routines::routine;
use super::super::unit::Goal;
use super::slots::{Input, is_number};
use super::{LAST_ATTEMPT, Next, Translator};
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::tag;

/// Up to here floats are exact with room to spare.
const EXACT: i64 = 1 << 51;
const WHOLE_DIVISORS: Range<f64> = 1.0..4e9;

fn is_whole_divisor(sample: Option<i64>) -> bool {
    let divisor = sample.map(|bits| f64::from_bits(bits as u64));
    divisor.is_some_and(|it| WHOLE_DIVISORS.contains(&it) && it.fract() == 0.0)
}

impl Translator<'_> {
    /// Checks that all are numbers. `None` if they are not likely to be.
    pub fn expect_numbers<const N: usize>(&mut self, inputs: [Input; N]) -> Option<[Typed; N]> {
        let are_numbers = inputs.iter().all(|it| self.likely_tag(*it).is_some_and(is_number));
        (are_numbers && self.attempt < LAST_ATTEMPT)
            .then(|| inputs.map(|it| self.expect_likely(it).expect("it has a tag")))
    }

    pub fn as_float(&mut self, number: Typed) -> Value {
        if number.tag == tag::FLOAT {
            number.value
        } else {
            self.ir.unary(Unary::ToFloat, number.value)
        }
    }

    /// A float with a fraction fails the guard.
    pub fn as_integer(&mut self, number: Typed) -> Value {
        if number.tag == tag::INTEGER {
            return number.value;
        }
        let integer = self.ir.unary(Unary::Truncate, number.value);
        let back = self.ir.unary(Unary::ToFloat, integer);
        self.guard(test(back, FloatEqual, number.value));
        integer
    }

    pub fn is_exact(&mut self, integer: Value) -> Test {
        let high = self.ir.with(ShiftRightSigned, integer, EXACT.ilog2());
        let raised = self.ir.with(Add, high, 1);
        self.ir.compare(raised, Below, 2)
    }

    /// A number as a float, if that loses nothing.
    pub fn as_exact_float(&mut self, number: Typed) -> Value {
        if number.tag == tag::INTEGER {
            let is_exact = self.is_exact(number.value);
            self.insist(is_exact);
        }
        self.as_float(number)
    }

    /// The greatest integer that is no greater, if there is one.
    pub fn floor_to_integer(&mut self, float: Value) -> Value {
        let floor = self.ir.unary(Unary::Floor, float);
        let integer = self.ir.unary(Unary::Truncate, floor);
        let has_failed = self.ir.compare(integer, Equal, i64::MIN);
        self.insist(!has_failed);
        integer
    }

    pub fn arithmetic(&mut self, i: Instruction) -> Next {
        let (inputs, opcode) = ([self.input(i.b()), self.input(i.c())], i.opcode());
        let Some([left, right]) = self.expect_numbers(inputs) else {
            return self.by_metamethod(i, inputs);
        };
        if (left.tag, right.tag) == (tag::INTEGER, tag::INTEGER)
            && !matches!(opcode, Opcode::Divide | Opcode::Power)
        {
            let (a, b) = (left.value, right.value);
            let result = match opcode {
                Opcode::Add => self.commutative(Add, a, b),
                Opcode::Subtract => self.ir.binary(Subtract, a, b),
                Opcode::Multiply => self.commutative(Multiply, a, b),
                _ => self.divide_integers(a, b, opcode == Opcode::Modulo),
            };
            return self.finish(i, tag::INTEGER, result);
        }
        let (a, b) = (self.as_float(left), self.as_float(right));
        let constant = self.ir.as_constant(b).map(|bits| f64::from_bits(bits as u64));
        let result = match (opcode, constant) {
            (Opcode::Add, _) => self.ir.binary(FloatAdd, a, b),
            (Opcode::Subtract, _) => self.ir.binary(FloatSubtract, a, b),
            (Opcode::Multiply, _) => self.ir.binary(FloatMultiply, a, b),
            (Opcode::Power, Some(2.0)) => self.ir.binary(FloatMultiply, a, a),
            (Opcode::Divide, _) => self.divide_floats(a, b),
            (Opcode::FloorDivide, _) => {
                let quotient = self.divide_floats(a, b);
                self.ir.unary(Unary::Floor, quotient)
            }
            (Opcode::Modulo, _) if self.attempt < 5 && is_whole_divisor(self.ir.sample(b)) => {
                self.whole_modulo(a, b)
            }
            (Opcode::Modulo, _) => self.ir.call(routine!(cw_modulo), &[a, b]),
            _ => self.ir.call(routine!(cw_power), &[a, b]),
        };
        self.finish(i, tag::FLOAT, result)
    }

    /// A constant goes on the right, where an instruction can hold it.
    fn commutative(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if self.ir.as_constant(a).is_some() {
            self.ir.binary(op, b, a)
        } else {
            self.ir.binary(op, a, b)
        }
    }

    /// Dividing by a power of two is multiplying by another, which is quicker.
    fn divide_floats(&mut self, a: Value, b: Value) -> Value {
        let constant = self
            .ir
            .as_constant(b)
            .filter(|bits| bits << 12 == 0)
            .map(|bits| f64::from_bits(bits as u64));
        match constant.filter(|it| it.is_normal() && it.recip().is_normal()) {
            Some(power) => {
                let inverse = self.ir.float(power.recip());
                self.ir.binary(FloatMultiply, a, inverse)
            }
            None => self.ir.binary(FloatDivide, a, b),
        }
    }

    /// `a - floor(a / b) * b` has only the last rounding, so long as the quotient is small and was not rounded up. A
    /// zero takes the sign of `a`.
    fn whole_modulo(&mut self, a: Value, b: Value) -> Value {
        let (rare, zero, limit) =
            (Goal::Attempt(5), self.ir.float(0.0), self.ir.float(EXACT as f64));
        if self.ir.as_constant(b).is_none() {
            let [least, most] =
                [WHOLE_DIVISORS.start, WHOLE_DIVISORS.end].map(|it| self.ir.float(it));
            let whole = self.ir.unary(Unary::Floor, b);
            for holds in
                [test(least, FloatAtMost, b), test(b, FloatLess, most), test(b, FloatAtMost, whole)]
            {
                self.guard_or(holds, rare);
            }
        }
        let size = self.ir.unary(Unary::Absolute, a);
        self.guard_or(test(size, FloatLess, limit), rare);
        let quotient = self.divide_floats(a, b);
        let floor = self.ir.unary(Unary::Floor, quotient);
        let product = self.ir.binary(FloatMultiply, floor, b);
        let rest = self.ir.binary(FloatSubtract, a, product);
        self.guard_or(test(zero, FloatAtMost, rest), rare);
        let signed_zero = self.ir.binary(FloatMultiply, a, zero);
        self.ir.select(!test(zero, FloatLess, rest), signed_zero, rest)
    }

    /// For `b > 0`. Lua rounds down, and for a negative `a` that is the complement of its complement's quotient.
    fn divide_integers(&mut self, a: Value, b: Value, wants_rest: bool) -> Value {
        let constant = self.ir.as_constant(b).filter(|it| *it > 0);
        if let Some(power) = constant.filter(|it| it.count_ones() == 1) {
            return if wants_rest {
                self.ir.with(And, a, power - 1)
            } else {
                self.ir.with(ShiftRightSigned, a, power.ilog2())
            };
        }
        let is_positive = self.ir.compare(b, Greater, 0);
        self.insist(is_positive);
        let sign = self.ir.with(ShiftRightSigned, a, 63);
        let size = self.ir.binary(Xor, a, sign);
        let quotient = match constant {
            // Granlund and Montgomery's multiplier, which is exact for 63 bits.
            Some(divisor) => {
                let multiplier = (1u128 << (64 + divisor.ilog2())).div_ceil(divisor as u128);
                let high = self.ir.with(MultiplyHigh, size, multiplier as i64);
                self.ir.with(ShiftRight, high, divisor.ilog2())
            }
            None => self.ir.binary(DivideUnsigned, size, b),
        };
        let floor = self.ir.binary(Xor, quotient, sign);
        if !wants_rest {
            return floor;
        }
        let product = self.ir.binary(Multiply, floor, b);
        self.ir.binary(Subtract, a, product)
    }

    pub fn bitwise(&mut self, i: Instruction) -> Next {
        let opcode = i.opcode();
        let inputs =
            [i.b(), if opcode == Opcode::BitNot { i.b() } else { i.c() }].map(|it| self.input(it));
        let Some([left, right]) = self.expect_numbers(inputs) else {
            return self.by_metamethod(i, inputs);
        };
        let a = self.as_integer(left);
        let b = if opcode == Opcode::BitNot { self.ir.integer(-1) } else { self.as_integer(right) };
        let result = match opcode {
            Opcode::BitAnd => self.commutative(And, a, b),
            Opcode::BitOr => self.commutative(Or, a, b),
            Opcode::BitXor | Opcode::BitNot => self.commutative(Xor, a, b),
            _ => {
                let is_short = self.ir.compare(b, Below, 64);
                self.insist(is_short);
                self.ir.binary(
                    if opcode == Opcode::ShiftLeft { ShiftLeft } else { ShiftRight },
                    a,
                    b,
                )
            }
        };
        self.finish(i, tag::INTEGER, result)
    }

    pub fn negated(&mut self, number: Typed) -> Value {
        if number.tag == tag::FLOAT {
            return self.ir.unary(Unary::Negate, number.value);
        }
        let zero = self.ir.integer(0);
        self.ir.binary(Subtract, zero, number.value)
    }

    pub fn negate(&mut self, i: Instruction) -> Next {
        let input = self.input(i.b());
        let Some([number]) = self.expect_numbers([input]) else {
            return self.by_metamethod(i, [input; 2]);
        };
        let result = self.negated(number);
        self.finish(i, number.tag, result)
    }
}
