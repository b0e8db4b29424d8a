//! The functions of `math`, for arguments that are numbers.

use std::f64::consts::PI;

use super::super::context::Typed;
use super::super::ir::{Binary::*, Relation::*, Unary, Value};
use super::super::routines::routine;
use super::Translator;
use super::slots::{Input, Item, is_number};
use crate::abi::Builtin;
use crate::lua::instruction::Instruction;
use crate::lua::layout::tag;

impl Translator<'_> {
    /// `None` if the function or its arguments are not of those that are done in place.
    pub fn of_numbers(&mut self, builtin: Builtin, arguments: &[Input]) -> Option<Typed> {
        let (routine, [first, second]) = match (builtin, arguments) {
            (_, &[argument]) => {
                let [number] = self.expect_numbers([argument])?;
                return self.of_number(builtin, number);
            }
            (Builtin::Atan, &[y, x]) => (routine!(cw_atan2), self.expect_numbers([y, x])?),
            (Builtin::Pow, &[x, y]) => (routine!(cw_pow), self.expect_numbers([x, y])?),
            _ => return None,
        };
        let floats = [self.as_float(first), self.as_float(second)];
        Some(Typed { tag: tag::FLOAT, value: self.ir.call(routine, &floats) })
    }

    fn of_number(&mut self, builtin: Builtin, number: Typed) -> Option<Typed> {
        let (tag, value) = match (builtin, number.tag) {
            (Builtin::Floor | Builtin::Ceiling, tag::INTEGER) => return Some(number),
            (Builtin::Floor, _) => (tag::INTEGER, self.floor_to_integer(number.value)),
            (Builtin::Ceiling, _) => {
                let negated = self.negated(number);
                let floor = Typed { tag: tag::INTEGER, value: self.floor_to_integer(negated) };
                (tag::INTEGER, self.negated(floor))
            }
            (Builtin::Abs, tag::INTEGER) => {
                let (is_negative, negated) =
                    (self.ir.compare(number.value, Less, 0), self.negated(number));
                (tag::INTEGER, self.ir.select(is_negative, negated, number.value))
            }
            _ => {
                let float = self.as_float(number);
                (tag::FLOAT, self.of_float(builtin, float)?)
            }
        };
        Some(Typed { tag, value })
    }

    fn of_float(&mut self, builtin: Builtin, float: Value) -> Option<Value> {
        Some(match builtin {
            Builtin::Abs => self.ir.unary(Unary::Absolute, float),
            Builtin::Sqrt => self.ir.unary(Unary::SquareRoot, float),
            Builtin::Sin => self.ir.call(routine!(cw_sine), &[float]),
            Builtin::Cos => self.ir.call(routine!(cw_cosine), &[float]),
            Builtin::Tan => self.ir.call(routine!(cw_tan), &[float]),
            Builtin::Exp => self.ir.call(routine!(cw_exp), &[float]),
            Builtin::Log => self.ir.call(routine!(cw_log), &[float]),
            Builtin::Atan => {
                let one = self.ir.float(1.0);
                self.ir.call(routine!(cw_atan2), &[float, one])
            }
            Builtin::Radians => {
                let degree = self.ir.float(PI / 180.0);
                self.ir.binary(FloatMultiply, float, degree)
            }
            _ => return None,
        })
    }

    /// A later argument is picked only if it is strictly better.
    pub fn pick(
        &mut self,
        wants_less: bool,
        arguments: &[Input],
        i: Instruction,
    ) -> Option<Vec<Item>> {
        let tags: Vec<_> = arguments
            .iter()
            .map(|it| self.likely_tag(*it).filter(|tag| is_number(*tag)))
            .collect::<Option<_>>()?;
        let is_mixed = tags.iter().any(|tag| *tag != tags[0]);
        if is_mixed && tags.len() > 2 {
            return None;
        }
        let numbers: Vec<_> =
            arguments.iter().zip(tags).map(|(it, tag)| self.expect(*it, tag)).collect();
        let mut best = *numbers.first()?;
        for &next in &numbers[1..] {
            let is_better = if wants_less {
                self.is_before(next, best, true)
            } else {
                self.is_before(best, next, true)
            };
            if is_mixed {
                // The result's type depends on the outcome, so each has its own code.
                let (a, wanted) = (self.slot(i.a()), i.c() as i32 - 1);
                self.branch_with(!is_better, self.pc + 1, |it| {
                    it.give_results(a, wanted, &[Item::Typed(next)])
                });
            } else {
                best.value = self.ir.select(is_better, next.value, best.value);
            }
        }
        Some(vec![Item::Typed(best)])
    }
}
