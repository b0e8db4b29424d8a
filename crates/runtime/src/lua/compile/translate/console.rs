//! Calls of the console's functions that need no frame. What is known of tables and variables outlasts them.

use std::ops::Range;

use super::super::context::Typed;
use super::super::direct::{Body, Direct};
use super::super::ir::{Binary::*, Relation::*, THREAD, Unary, Value, test};
use super::Translator;
use super::slots::{Input, Item, address_of};
use crate::lua::layout::tag;

impl Translator<'_> {
    /// The results. `None` if the arguments are not likely to allow it.
    pub fn call_directly(&mut self, direct: &Direct, slots: Range<usize>) -> Option<Vec<Item>> {
        let result = match direct.body {
            Body::InRegisters(body) => {
                let mut values = vec![THREAD];
                for slot in slots {
                    let [number] = self.expect_numbers([Input::Slot(slot)])?;
                    values.push(match number.tag {
                        tag::FLOAT => self.ir.unary(Unary::Truncate, number.value),
                        _ => number.value,
                    });
                }
                let value = self.ir.call(body as *const (), &values);
                direct.result.map(|tag| Typed { tag, value })
            }
            Body::OnStack(body) => {
                let callee = slots.start - 1;
                slots.clone().for_each(|slot| self.flush(slot));
                let (place, count) =
                    (self.slot_pointer(callee), self.ir.integer(slots.len() as i64));
                self.ir.call(body as *const (), &[THREAD, place, count]);
                direct.result.map(|tag| {
                    self.forget(callee..callee + 1);
                    self.load_as(address_of(callee), tag, None)
                })
            }
            Body::Draw(draw) => Some(self.random(draw as *const (), slots)?),
        };
        Some(result.into_iter().map(Item::Typed).collect())
    }

    /// As `api/random.rs` has it.
    fn random(&mut self, draw: *const (), slots: Range<usize>) -> Option<Typed> {
        let mut bounds = vec![self.ir.integer(1)];
        for slot in slots {
            let [bound] = self.expect_numbers([Input::Slot(slot)])?;
            bounds.push(self.as_integer(bound));
        }
        let interval = bounds.last_chunk().map(|&[low, high]| (low, self.span_of(low, high)));

        let drawn = self.ir.call(draw, &[THREAD]);
        let is_refused = self.ir.compare(drawn, Less, 0);
        self.guard(!is_refused);
        let (drawn, scale) = (self.ir.unary(Unary::ToFloat, drawn), self.ir.float(0.5f64.powi(31)));
        let unit = self.ir.binary(FloatMultiply, drawn, scale);
        let Some((low, span)) = interval else {
            return Some(Typed { tag: tag::FLOAT, value: unit });
        };

        let (span, one) = (self.ir.unary(Unary::ToFloat, span), self.ir.float(1.0));
        let choices = self.ir.binary(FloatAdd, span, one);
        let scaled = self.ir.binary(FloatMultiply, unit, choices);
        let offset = self.ir.unary(Unary::Truncate, scaled);
        Some(Typed { tag: tag::INTEGER, value: self.ir.binary(Add, offset, low) })
    }

    /// `high - low`, which is checked to be neither negative nor too large.
    fn span_of(&mut self, low: Value, high: Value) -> Value {
        let span = self.ir.binary(Subtract, high, low);
        let is_negative = self.ir.compare(span, Less, 0);
        self.guard(!test(high, Less, low));
        self.guard(!is_negative);
        span
    }
}
