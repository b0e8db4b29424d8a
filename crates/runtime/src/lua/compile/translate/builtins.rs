//! Calls of built-in functions that need no frame. Where a guard fails, the real function is called.

use std::ops::Range;

use super::super::context::Typed;
use super::super::direct::{Body, Direct};
use super::super::ir::{Address, BASE, Binary::*, GLOBAL, Op, Relation::*, Value};
use super::super::routines::{builtin_in, cw_builtins, cw_global, cw_lock_name};
use super::slots::{Input, Item, bits, is_number, is_string};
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
            it.function as usize == bits(&callee) as usize && it.arguments.contains(&slots.len())
        };
        let are_numbers = arguments.iter().all(|it| self.likely_tag(*it).is_none_or(is_number));
        let fits = |it: &&Direct| are_numbers || !matches!(it.body, Body::InRegisters(_));
        let direct = self.compiler.directs.iter().filter(is_it).find(fits).cloned();
        let builtin = builtin_in(callee);
        if builtin.is_none() && direct.is_none() {
            return None;
        }
        let takes_anything = direct.as_ref().is_some_and(|it| matches!(it.body, Body::OnStack(_)));
        if !takes_anything && arguments.iter().any(|it| self.likely_tag(*it).is_none()) {
            return Some(self.wait_and_see());
        }
        self.expect_builtin(a, callee);
        let results = match builtin {
            Some(builtin @ (Builtin::Min | Builtin::Max)) => {
                self.pick(builtin == Builtin::Min, &arguments, i)
            }
            Some(Builtin::Select) => self.select(slots, wanted),
            Some(Builtin::Assert) => self.assertion(slots),
            Some(builtin) => self.results_of(builtin, &arguments),
            None => self.call_directly(direct.as_ref()?, slots),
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

    fn results_of(&mut self, builtin: Builtin, arguments: &[Input]) -> Option<Vec<Item>> {
        use Builtin::*;
        match (builtin, arguments) {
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
            (Char, &[code]) => {
                let [code] = self.expect_numbers([code])?;
                let code = self.as_integer(code);
                let is_byte = self.ir.compare(code, Below, 256);
                self.guard(is_byte);
                Some(vec![Item::Typed(self.character(code))])
            }
            (Length, &[string]) => {
                let string = self.expect_likely(string).filter(|it| is_string(it.tag))?;
                one(tag::INTEGER, self.string_length(string))
            }
            (ToNumber, &[text, base]) => one(tag::INTEGER, self.digits_in_base(text, base)?),
            (GetMetatable, &[table]) => {
                let table = self.expect_likely(table).filter(|it| it.tag == tag::TABLE)?;
                let metatable = self.metatable(table.value)?;
                // SAFETY: the state is alive.
                let lock = unsafe { cw_lock_name(self.lua()) };
                let is_shown =
                    metatable.is_nil() || self.own_field(metatable.value, lock)?.is_nil();
                is_shown.then(|| vec![Item::Typed(metatable)])
            }
            _ => Some(vec![Item::Typed(self.of_numbers(builtin, arguments)?)]),
        }
    }

    /// `assert` gives all its arguments back.
    fn assertion(&mut self, slots: Range<usize>) -> Option<Vec<Item>> {
        let holds = self.is_true(Input::Slot(slots.clone().next()?));
        self.insist(holds);
        Some(self.items(slots))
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
