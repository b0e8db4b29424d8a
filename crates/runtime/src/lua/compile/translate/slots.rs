//! Operands: what type each has, getting it from Lua's stack, and putting it back as late as can be.

use std::ops::Range;

use super::super::context::{About, Fact, Reach, Slot, Typed};
use super::super::ir::{Address, BASE, Op, Operand, Relation::*, Test, Value, Width, Width::*};
use super::{Next, Translator};
use crate::abi::FIRST_CONSTANT;
use crate::abi::compiled::*;
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{TValue, tag};

// With these limits, and that on unmade tables, the back end has a place for every value.
const MOST_HELD: usize = 28;
const MOST_FACTS: usize = 32;

/// An instruction's operand.
#[derive(Clone, Copy)]
pub enum Input {
    Slot(usize),
    Constant(*const TValue),
}

/// Any Lua value.
#[derive(Clone, Copy)]
pub enum Item {
    Typed(Typed),
    /// With a sample.
    InMemory(Address, Option<TValue>),
}

pub fn bits(value: &TValue) -> i64 {
    // SAFETY: the tag says which bits are set.
    unsafe {
        if value.tag == tag::BOOLEAN { value.payload.boolean.into() } else { value.payload.integer }
    }
}

pub fn is_number(tag: i32) -> bool {
    tag == tag::INTEGER || tag == tag::FLOAT
}

pub fn is_string(tag: i32) -> bool {
    tag == tag::SHORT_STRING || tag == tag::LONG_STRING
}

pub fn address_of(slot: usize) -> Address {
    Address(BASE, slot as i32 * VALUE)
}

pub fn width_of(tag: i32) -> Width {
    if tag == tag::BOOLEAN { Bits32 } else { Bits64 }
}

impl Input {
    pub fn constant(self) -> Option<TValue> {
        // SAFETY: the function has that constant.
        if let Self::Constant(constant) = self { Some(unsafe { *constant }) } else { None }
    }
}

impl Translator<'_> {
    pub fn slot(&self, register: usize) -> usize {
        self.function.base + register
    }

    pub fn input(&self, operand: usize) -> Input {
        match operand.checked_sub(FIRST_CONSTANT) {
            Some(index) => Input::Constant(self.function.proto.constants.wrapping_add(index)),
            None => Input::Slot(self.slot(operand)),
        }
    }

    pub fn known_tag(&self, input: Input) -> Option<i32> {
        match input {
            Input::Slot(slot) => self.context.slots[slot].tag.map(i32::from),
            Input::Constant(_) => input.constant().map(|it| it.tag),
        }
    }

    pub fn sample(&self, input: Input) -> Option<TValue> {
        let Input::Slot(slot) = input else { return input.constant() };
        self.samples[slot]
            .filter(|sample| self.known_tag(input).is_none_or(|tag| tag == sample.tag))
    }

    pub fn likely_tag(&self, input: Input) -> Option<i32> {
        self.known_tag(input).or_else(|| self.sample(input).map(|it| it.tag))
    }

    /// Any number will do as a hint.
    pub fn sample_of(&self, Typed { tag, value }: Typed) -> Option<TValue> {
        match (self.ir.sample(value), tag) {
            (_, tag::NIL) => Some(TValue::NIL),
            (Some(bits), _) => Some(TValue { tag, ..TValue::integer(bits) }),
            (None, tag::INTEGER) => Some(TValue::integer(1)),
            (None, tag::FLOAT) => Some(TValue::float(1.0)),
            (None, _) => None,
        }
    }

    pub fn typed_constant(&mut self, constant: TValue) -> Typed {
        if constant.tag == tag::NIL {
            return Typed::NIL;
        }
        Typed {
            tag: constant.tag,
            value: self.ir.constant(bits(&constant), constant.tag == tag::FLOAT),
        }
    }

    pub fn has_tag(&mut self, place: Address, tag: i32) -> Test {
        self.ir.compare(Operand::Memory(place.plus(TAG), Bits32), Equal, tag)
    }

    /// Loads a value that is sure to have this tag.
    pub fn load_as(&mut self, place: Address, tag: i32, sample: Option<TValue>) -> Typed {
        if tag == tag::NIL {
            return Typed::NIL;
        }
        let sample = sample.filter(|it| it.tag == tag).map(|it| bits(&it));
        Typed {
            tag,
            value: self.ir.push_as(Op::Load(place, width_of(tag)), tag == tag::FLOAT, sample),
        }
    }

    /// Loads a value, which must have the tag of the sample.
    pub fn load_like(&mut self, place: Address, sample: TValue) -> Typed {
        let is_alike = self.has_tag(place, sample.tag);
        self.guard(is_alike);
        self.load_as(place, sample.tag, Some(sample))
    }

    /// Checks an operand's tag, unless it is known. That must not be known to be another.
    pub fn expect(&mut self, input: Input, tag: i32) -> Typed {
        let slot = match input {
            Input::Slot(slot) => slot,
            Input::Constant(_) => return self.typed_constant(input.constant().expect("it is one")),
        };
        if self.context.slots[slot].tag.is_none() {
            let has_it = self.has_tag(address_of(slot), tag);
            self.guard(has_it);
            let tag = Some(tag as u8);
            self.context.slots[slot] = Slot { tag, stored_tag: tag, ..Slot::default() };
        }
        assert_eq!(self.known_tag(input), Some(tag));
        self.context.slots[slot].typed().unwrap_or_else(|| {
            let typed = self.load_as(address_of(slot), tag, self.samples[slot]);
            self.context.slots[slot].value = Some(typed.value);
            typed
        })
    }

    /// The same for the tag that it is likely to have.
    pub fn expect_likely(&mut self, input: Input) -> Option<Typed> {
        Some(self.expect(input, self.likely_tag(input)?))
    }

    pub fn item(&mut self, input: Input) -> Item {
        match (self.known_tag(input), input) {
            (Some(tag), _) => Item::Typed(self.expect(input, tag)),
            (None, Input::Slot(slot)) => Item::InMemory(address_of(slot), self.samples[slot]),
            (None, Input::Constant(_)) => unreachable!("a constant has a tag"),
        }
    }

    pub fn items(&mut self, slots: Range<usize>) -> Vec<Item> {
        slots.map(|slot| self.item(Input::Slot(slot))).collect()
    }

    /// An operand that is about to be stored in the heap.
    pub fn escaping(&mut self, input: Input) -> Item {
        match self.item(input) {
            Item::Typed(typed) => Item::Typed(Typed { value: self.real(typed.value), ..typed }),
            item => item,
        }
    }

    /// Writes a value, which is no unmade table, over one that has `old_tag`.
    pub fn write(&mut self, to: Address, item: Item, old_tag: Option<i32>) {
        match item {
            Item::Typed(typed) => {
                if !typed.is_nil() {
                    self.ir.push(Op::Store(to, Bits64, typed.value));
                }
                if old_tag != Some(typed.tag) {
                    self.ir.store_number(to.plus(TAG), Bits32, typed.tag);
                }
            }
            Item::InMemory(from, _) => {
                let parts = [(0, Bits64), (TAG, Bits32)];
                let loaded =
                    parts.map(|(offset, width)| self.ir.push(Op::Load(from.plus(offset), width)));
                for ((offset, width), value) in parts.into_iter().zip(loaded) {
                    self.ir.push(Op::Store(to.plus(offset), width, value));
                }
            }
        }
    }

    /// Gives a slot a new value.
    pub fn put(&mut self, slot: usize, item: Item) {
        let old = self.context.slots[slot];
        if self.is_captured(slot) {
            self.forget_upvalues(old.tag.map(i32::from));
        }
        match item {
            Item::Typed(typed) => {
                let (tag, value) =
                    (Some(typed.tag as u8), (!typed.is_nil()).then_some(typed.value));
                let is_dirty = !typed.is_nil() || old.stored_tag != tag;
                self.context.slots[slot] =
                    Slot { tag, value, is_dirty, stored_tag: old.stored_tag };
                self.samples[slot] = self.sample_of(typed);
            }
            Item::InMemory(_, sample) => {
                self.write(address_of(slot), item, None);
                self.context.slots[slot] = Slot::default();
                self.samples[slot] = sample;
            }
        }
    }

    /// Puts an instruction's result in its register, and goes on to the next.
    pub fn finish(&mut self, i: Instruction, tag: i32, value: Value) -> Next {
        self.put(self.slot(i.a()), Item::Typed(Typed { tag, value }));
        Some(self.pc + 1)
    }

    /// These have been written by other code.
    pub fn forget(&mut self, slots: Range<usize>) {
        self.context.slots[slots.clone()].fill(Slot::default());
        self.samples[slots].fill(None);
    }

    /// Brings the stack's copy up to date.
    pub fn flush(&mut self, index: usize) {
        let slot = self.context.slots[index];
        if slot.is_dirty {
            let item = self.escaping(Input::Slot(index));
            self.write(address_of(index), item, slot.stored_tag.map(i32::from));
            let slot = &mut self.context.slots[index];
            (slot.is_dirty, slot.stored_tag) = (false, slot.tag);
        }
    }

    pub fn flush_all(&mut self) {
        self.prune();
        (0..self.end_of_slots()).for_each(|slot| self.flush(slot));
    }

    /// Points at an operand, for a routine.
    pub fn pointer_to(&mut self, input: Input) -> Value {
        match input {
            Input::Constant(constant) => self.ir.pointer(constant),
            Input::Slot(slot) => {
                self.flush(slot);
                self.slot_pointer(slot)
            }
        }
    }

    pub fn relieve_pressure(&mut self) {
        let slots = &self.context.slots[..self.end_of_slots()];
        if slots.len() > MOST_HELD
            && slots.iter().filter(|slot| slot.value.is_some()).count() > MOST_HELD
        {
            self.flush_all();
            self.context.slots.iter_mut().for_each(|slot| slot.value = None);
        }
    }

    pub fn learn(&mut self, subject: Value, about: About, is: Typed, number: i32, reach: Reach) {
        let facts = &mut self.context.facts;
        facts.retain(|fact| fact.subject != subject || fact.about != about);
        if facts.len() == MOST_FACTS {
            let least =
                (0..MOST_FACTS).min_by_key(|it| facts[*it].reach as u8).expect("there are some");
            facts.remove(least);
        }
        facts.push(Fact { subject, about, is, number, reach });
    }

    /// Checks that a value is this constant, and has all that holds it know so.
    pub fn expect_constant(&mut self, value: Value, bits: i64) -> Value {
        let is_it = self.ir.compare(value, Equal, bits);
        self.guard(is_it);
        let constant = self.ir.integer(bits);
        self.context.replace_values(|it| if it == value { constant } else { it });
        constant
    }

    /// The instructions that only move a value.
    pub fn copy(&mut self, i: Instruction) -> Next {
        let (a, opcode) = (self.slot(i.a()), i.opcode());
        let item = match opcode {
            Opcode::Move => self.item(self.input(i.b())),
            Opcode::LoadConstant => self.item(self.input(FIRST_CONSTANT + i.wide())),
            Opcode::LoadBoolean => Item::Typed(self.typed_constant(TValue::boolean(i.b() != 0))),
            _ => Item::Typed(Typed::NIL),
        };
        let last = if opcode == Opcode::LoadNil { a + i.b() } else { a };
        (a..=last).for_each(|slot| self.put(slot, item));
        Some(self.pc + 1 + usize::from(opcode == Opcode::LoadBoolean && i.c() != 0))
    }
}
