//! The lengths, the single bytes and the digits of strings.

use super::super::context::Typed;
use super::super::ir::{Address, Binary::*, GLOBAL, Op, Relation::*, Value, Width::*, test};
use super::super::routines::{cw_global, routine};
use super::Translator;
use super::slots::{Input, is_number, is_string};
use crate::abi::compiled::*;
use crate::lua::layout::{string_bytes, tag};

impl Translator<'_> {
    pub fn string_length(&mut self, string: Typed) -> Value {
        let (offset, width) = if string.tag == tag::SHORT_STRING {
            (SHORT_LENGTH, Bits8)
        } else {
            (LONG_LENGTH, Bits64)
        };
        self.ir.push(Op::Load(Address(string.value, offset), width))
    }

    /// The byte that `string.byte` or `string.sub` picks, if their positions are likely to name just one.
    pub fn single_byte(&mut self, arguments: &[Input]) -> Option<Value> {
        let (&string, positions) = arguments.split_first()?;
        let string_tag = self.likely_tag(string).filter(|tag| is_string(*tag))?;
        let samples: Option<Vec<_>> =
            positions.iter().map(|it| self.sample(*it).filter(|it| is_number(it.tag))).collect();
        let samples: Vec<_> = samples?.into_iter().map(|it| it.as_float()).collect();
        // SAFETY: samples are alive.
        let length = self
            .sample(string)
            .map_or(usize::MAX, |it| unsafe { string_bytes(it.pointer()) }.len());
        let is_inside =
            |at: &f64| !self.is_first || (1.0..=length as f64).contains(at) && at.fract() == 0.0;
        if !samples.iter().all(|at| is_inside(at) && *at >= 0.0 && *at == samples[0])
            || self.attempt > 1
        {
            return None;
        }
        let string = self.expect(string, string_tag);
        let mut first = None;
        for position in positions {
            let number = self.expect_likely(*position)?;
            let position = self.as_integer(number);
            let first = *first.get_or_insert(position);
            if first != position {
                self.guard(test(first, Equal, position));
            }
        }
        let index = match first {
            Some(position) => self.ir.with(Add, position, -1),
            None => self.ir.integer(0),
        };
        let length = self.string_length(string);
        self.guard(test(index, Below, length));
        let place = self.ir.binary(Add, string.value, index);
        Some(self.ir.push(Op::Load(Address(place, STRING_BYTES), Bits8)))
    }

    /// `tonumber(text, base)`, for nothing but digits.
    pub fn digits_in_base(&mut self, text: Input, base: Input) -> Option<Value> {
        let are_usual = [text, base].map(|it| self.likely_tag(it))
            == [Some(tag::SHORT_STRING), Some(tag::INTEGER)];
        if !are_usual || self.attempt > 0 {
            return None;
        }
        let (text, base) = (self.expect(text, tag::SHORT_STRING), self.expect(base, tag::INTEGER));
        let number = self.ir.call(routine!(cw_read_digits), &[text.value, base.value]);
        let has_failed = self.ir.compare(number, Less, 0);
        self.guard(!has_failed);
        Some(number)
    }

    /// A state has each string of one byte at hand.
    pub fn character(&mut self, byte: Value) -> Typed {
        let offset = self.ir.with(ShiftLeft, byte, 3);
        let place = self.ir.binary(Add, offset, GLOBAL);
        Typed { tag: tag::SHORT_STRING, value: self.ir.load(place, cw_global.characters) }
    }
}
