//! Calls of the library and of the console that need no frame. Where a guard fails, the real function is called.

use std::ops::Range;

use super::super::Direct;
use super::super::context::Typed;
use super::super::ir::{Address, BASE, Binary::*, GLOBAL, Op, Relation::*, THREAD, Unary, Value};
use super::super::routines::{builtin_in, cw_builtins, cw_global, routine};
use super::slots::{Input, Item, bits, is_number};
use super::{Goal, Next, Translator};
use crate::abi::compiled::*;
use crate::abi::{Builtin, SAMPLE_BIT};
use crate::lua::instruction::Instruction;
use crate::lua::layout::{TValue, string_bytes, tag};

fn one(tag: i32, value: Value) -> Option<Vec<Item>> {
    Some(vec![Item::Typed(Typed { tag, value })])
}

impl Translator<'_> {
    pub fn expect_builtin(&mut self, slot: usize, function: TValue) {
        let callee = self.expect(Input::Slot(slot), tag::BUILTIN);
        self.expect_constant(callee.value, bits(&function));
    }

    /// `None` if the call needs a frame. The callee's sample is a C function.
    pub fn call_in_place(
        &mut self,
        i: Instruction,
        callee: TValue,
        slots: Range<usize>,
    ) -> Option<Next> {
        let (a, wanted) = (self.slot(i.a()), i.c() as i32 - 1);
        let arguments: Vec<_> = slots.clone().map(Input::Slot).collect();
        let is_it = |it: &&Direct| {
            it.function as usize == bits(&callee) as usize && it.arity == arguments.len()
        };
        let (builtin, direct) =
            (builtin_in(callee), self.compiler.directs.iter().find(is_it).copied());
        if builtin.is_none() && direct.is_none() {
            return None;
        }
        if arguments.iter().any(|it| self.likely_tag(*it).is_none()) {
            return Some(self.wait_and_see());
        }
        self.expect_builtin(a, callee);
        let results = match (builtin, &arguments[..]) {
            (Some(builtin @ (Builtin::Min | Builtin::Max)), _) => {
                self.pick(builtin == Builtin::Min, &arguments, i)
            }
            (Some(Builtin::Select), _) => self.select(slots, wanted),
            (Some(builtin), _) => self.results_of(builtin, &arguments),
            (None, _) => self.call_directly(direct?, &arguments),
        };
        let Some(results) = results else {
            return (!self.is_first).then(|| self.wait_and_see());
        };
        self.give_results(a, wanted, &results);
        if self.compiler.is_profiled && direct.is_some() {
            let flag = self.flag();
            let is_asked = self.ir.compare(flag, SharesBits, SAMPLE_BIT);
            let exit = self.exit_to_stub(self.pc + 1, Goal::Sample(bits(&callee) as usize));
            self.ir.push(Op::Guard(!is_asked, exit));
        }
        Some(Some(self.pc + 1))
    }

    fn call_directly(&mut self, direct: Direct, arguments: &[Input]) -> Option<Vec<Item>> {
        let mut values = vec![THREAD];
        for argument in arguments {
            let [number] = self.expect_numbers([*argument])?;
            let is_float = number.tag == tag::FLOAT;
            values.push(if is_float {
                self.ir.unary(Unary::Truncate, number.value)
            } else {
                number.value
            });
        }
        let result = self.ir.call(direct.body as *const (), &values);
        if direct.has_result { one(tag::INTEGER, result) } else { Some(Vec::new()) }
    }

    fn results_of(&mut self, builtin: Builtin, arguments: &[Input]) -> Option<Vec<Item>> {
        use Builtin::*;
        match (builtin, arguments) {
            (Floor | Ceiling | Abs | Sqrt | Sin | Cos, &[argument]) => {
                let [number] = self.expect_numbers([argument])?;
                Some(vec![Item::Typed(self.of_number(builtin, number))])
            }
            (Type, &[argument]) => {
                let basic_type = self.expect_likely(argument)?.tag & tag::BASIC_TYPE;
                one(tag::SHORT_STRING, self.ir.load(GLOBAL, cw_global.type_names + 8 * basic_type))
            }
            (Pairs | Ipairs, &[argument]) => {
                let is_bare = self.sample(argument).is_none_or(|it| !self.has_metatable(it));
                let table =
                    self.expect_likely(argument).filter(|it| it.tag == tag::TABLE && is_bare)?;
                let table = Typed { value: self.real(table.value), ..table };
                self.expect_no_metatable(table.value, Goal::Attempt(self.attempt + 1));
                let (step, start) = if builtin == Pairs {
                    (Next, TValue::NIL)
                } else {
                    (IpairsStep, TValue::integer(0))
                };
                let step = Typed {
                    tag: tag::BUILTIN,
                    value: self.ir.integer(cw_builtins[step as usize] as i64),
                };
                Some([step, table, self.typed_constant(start)].map(Item::Typed).to_vec())
            }
            (SetMetatable, &[table, metatable]) => {
                Some(vec![self.set_first_metatable([table, metatable])?])
            }
            (Insert, &[list, value]) => self.append(list, value).map(|()| Vec::new()),
            (Byte, [_] | [_, _] | [_, _, _]) => one(tag::INTEGER, self.single_byte(arguments)?),
            (Sub, [_, _, _]) => {
                let byte = self.single_byte(arguments)?;
                Some(vec![Item::Typed(self.character(byte))])
            }
            _ => None,
        }
    }

    fn of_number(&mut self, builtin: Builtin, number: Typed) -> Typed {
        let (tag, value) = match (builtin, number.tag) {
            (Builtin::Floor | Builtin::Ceiling, tag::INTEGER) => return number,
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
                let result = match builtin {
                    Builtin::Abs => self.ir.unary(Unary::Absolute, float),
                    Builtin::Sqrt => self.ir.unary(Unary::SquareRoot, float),
                    Builtin::Sin => self.ir.call(routine!(cw_sine), &[float]),
                    _ => self.ir.call(routine!(cw_cosine), &[float]),
                };
                (tag::FLOAT, result)
            }
        };
        Typed { tag, value }
    }

    /// A later argument is picked only if it is strictly better.
    fn pick(&mut self, wants_less: bool, arguments: &[Input], i: Instruction) -> Option<Vec<Item>> {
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

    fn select(&mut self, slots: Range<usize>, wanted: i32) -> Option<Vec<Item>> {
        let (selector, count) = (Input::Slot(slots.start), slots.len().checked_sub(1)?);
        let sample = self.sample(selector)?;
        // SAFETY: samples are alive.
        if sample.tag == tag::SHORT_STRING && unsafe { string_bytes(sample.pointer()) } == b"#" {
            // A string of one byte is never collected, so its address stands for it.
            let string = self.expect(selector, tag::SHORT_STRING);
            self.expect_constant(string.value, bits(&sample));
            return one(tag::INTEGER, self.ir.integer(count as i64));
        }
        let at = bits(&sample) as usize;
        if sample.tag != tag::INTEGER || !(1..=count).contains(&at) {
            return None;
        }
        let position = self.expect(selector, tag::INTEGER).value;
        if self.ir.as_constant(position).is_some() {
            return Some(self.items(slots.start + at..slots.end));
        }
        if wanted != 1 {
            return None;
        }
        (slots.start + 1..slots.end).for_each(|slot| self.flush(slot));
        let index = self.ir.with(Add, position, -1);
        let is_inside = self.ir.compare(index, Below, count as i64);
        self.guard(is_inside);
        let offset = self.ir.with(ShiftLeft, index, VALUE.ilog2());
        let place = Address(self.ir.binary(Add, offset, BASE), (slots.start as i32 + 1) * VALUE);
        Some(vec![match self.samples[slots.start + at] {
            Some(sample) if self.attempt == 0 => Item::Typed(self.load_like(place, sample)),
            sample => Item::InMemory(place, sample),
        }])
    }
}
