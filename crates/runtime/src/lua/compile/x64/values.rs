//! Operands: what type each has, and getting it into a machine register and back to Lua's stack.
//!
//! The stack always has every value. A machine register only saves loading it again within one block.

use super::assembler::*;
use super::places::*;
use super::{Block, Next};
use crate::abi::{FIRST_CONSTANT, OpKind};
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{TValue, tag, upvalues};

const GENERAL: [Register; 6] = [RSI, RDI, 8, 9, 10, 11];
const VECTOR: [Register; 14] = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// What the code knows within one block.
#[derive(Default)]
pub struct Held {
    /// For the general registers and the vector ones: which has which of Lua's, the last used last.
    copies: [Vec<(Register, Vec<usize>)>; 2],
    /// The nodes of the globals that have been checked, each with a sample of a value whose tag is sure.
    pub globals: Vec<(i32, TValue)>,
}

impl Held {
    pub fn lose_registers(&mut self) {
        self.copies = Default::default();
    }

    /// The register that has gone unused the longest.
    pub fn fresh(&mut self, is_float: bool) -> Register {
        let copies = &mut self.copies[usize::from(is_float)];
        let all = if is_float { &VECTOR[..] } else { &GENERAL[..] };
        let register = all.get(copies.len()).copied().unwrap_or_else(|| copies.remove(0).0);
        copies.push((register, Vec::new()));
        register
    }

    fn find(&mut self, of: usize, is_float: bool) -> Option<Register> {
        let copies = &mut self.copies[usize::from(is_float)];
        let copy = copies.remove(copies.iter().position(|(_, held)| held.contains(&of))?);
        copies.push(copy);
        copies.last().map(|copy| copy.0)
    }

    fn note(&mut self, of: usize, register: Register, is_float: bool) {
        let copies = self.copies[usize::from(is_float)].iter_mut();
        copies.filter(|it| it.0 == register).for_each(|(_, held)| held.push(of));
    }

    fn drop(&mut self, of: usize) {
        self.copies.iter_mut().flatten().for_each(|(_, held)| held.retain(|it| *it != of));
    }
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

pub fn past(place: Place, bytes: i32) -> Place {
    let At(base, offset) = place else { unreachable!("a register has no inside") };
    At(base, offset + bytes)
}

impl Block<'_> {
    pub fn constant(&self, operand: usize) -> Option<TValue> {
        // SAFETY: the function has that constant.
        operand.checked_sub(FIRST_CONSTANT).map(|index| unsafe { *self.proto.constants.add(index) })
    }

    pub fn small_constant(&self, operand: usize) -> Option<i32> {
        let integer = self.constant(operand).filter(|it| it.tag == tag::INTEGER)?;
        bits(&integer).try_into().ok()
    }

    pub fn known_tag(&self, operand: usize) -> Option<i32> {
        self.constant(operand)
            .map(|it| it.tag)
            .or_else(|| self.context.tags[operand].map(i32::from))
    }

    pub fn sample(&self, operand: usize) -> Option<TValue> {
        let fits = |sample: &TValue| self.known_tag(operand).is_none_or(|tag| tag == sample.tag);
        self.constant(operand).or_else(|| self.samples[operand].filter(fits))
    }

    pub fn likely_tag(&self, operand: usize) -> Option<i32> {
        self.known_tag(operand).or_else(|| self.samples[operand].map(|it| it.tag))
    }

    /// Checks an operand's tag, unless it is known.
    pub fn expect(&mut self, operand: usize, tag: i32) {
        if self.known_tag(operand) != Some(tag) {
            self.asm.with(COMPARE_SMALL, tag_of(operand), tag);
            self.retry(If::UNEQUAL);
            self.context.tags[operand] = Some(tag as u8);
        }
    }

    /// The operand's bits, in a register that must not be changed.
    pub fn in_register(&mut self, operand: usize) -> Register {
        self.held.find(operand, false).unwrap_or_else(|| {
            let register = self.held.fresh(false);
            self.load_bits(register, operand);
            self.held.note(operand, register, false);
            register
        })
    }

    pub fn load_bits(&mut self, to: Register, operand: usize) {
        match (self.constant(operand), self.held.find(operand, false)) {
            (_, Some(register)) => self.asm.op(LOAD, to, In(register)),
            (Some(constant), _) => self.asm.set(to, bits(&constant)),
            _ => self.asm.op(LOAD, to, value_of(operand)),
        }
    }

    /// A number whose tag is known, as a float, in a register that must not be changed.
    pub fn as_float(&mut self, operand: usize) -> Register {
        if let Some(register) = self.held.find(operand, true) {
            return register;
        }
        let register = self.held.fresh(true);
        match (self.constant(operand), self.known_tag(operand)) {
            (Some(constant), _) => self.set_float(register, constant.as_float()),
            (None, Some(tag::INTEGER)) => {
                let integer = self.held.find(operand, false).map_or(value_of(operand), In);
                self.float_of_integer(register, integer);
            }
            _ => self.asm.op(FLOAT_LOAD, register, value_of(operand)),
        }
        self.held.note(operand, register, true);
        register
    }

    pub fn float_of_integer(&mut self, to: Register, integer: Place) {
        // Or else the conversion would wait for whatever last wrote the register.
        self.asm.op(FLOAT_XOR, to, In(to));
        self.asm.op(FLOAT_OF_INTEGER, to, integer);
    }

    pub fn set_float(&mut self, to: Register, float: f64) {
        self.asm.set(RAX, float.to_bits() as i64);
        self.asm.op(FLOAT_OF_BITS, to, In(RAX));
    }

    /// A fresh register with the operand's value, to work on.
    pub fn working_copy(&mut self, operand: usize, is_float: bool) -> Register {
        let from = if is_float { self.as_float(operand) } else { self.in_register(operand) };
        let to = self.held.fresh(is_float);
        self.asm.op(if is_float { FLOAT_COPY } else { LOAD }, to, In(from));
        to
    }

    /// A register of Lua's has been written, by code that has set its tag too.
    pub fn note_written(&mut self, register: usize, tag: Option<i32>, sample: Option<TValue>) {
        self.held.drop(register);
        (self.context.tags[register], self.samples[register]) = (tag.map(|tag| tag as u8), sample);
    }

    pub fn put_tag(&mut self, to: usize, sample: TValue) {
        if self.known_tag(to) != Some(sample.tag) {
            self.asm.with(STORE_NUMBER_32, tag_of(to), sample.tag);
        }
        self.note_written(to, Some(sample.tag), Some(sample));
    }

    /// Stores a value like `sample` from a machine register that `held` has handed out.
    pub fn put(&mut self, to: usize, from: Register, sample: TValue) {
        let is_float = sample.tag == tag::FLOAT;
        self.asm.op(if is_float { FLOAT_STORE } else { STORE }, from, value_of(to));
        self.put_tag(to, sample);
        self.held.note(to, from, is_float);
    }

    /// Stores a number, and goes on to the next instruction.
    pub fn put_number(&mut self, to: usize, from: Register, is_float: bool) -> Next {
        self.put(to, from, if is_float { TValue::float(1.0) } else { TValue::integer(1) });
        Some(self.pc + 1)
    }

    /// Copies a value that is sure to have the tag of `sample`.
    pub fn fetch(&mut self, to: usize, from: Place, sample: TValue) {
        if sample.tag == tag::NIL {
            return self.put_tag(to, sample);
        }
        let register = self.held.fresh(sample.tag == tag::FLOAT);
        self.asm.op(if sample.tag == tag::FLOAT { FLOAT_LOAD } else { LOAD }, register, from);
        self.put(to, register, sample);
    }

    /// Copies a value of any type, by way of `rcx` and `rdx`.
    pub fn fetch_any(&mut self, to: usize, from: Place, sample: Option<TValue>) {
        self.copy_value(value_of(to), from);
        self.note_written(to, None, sample);
    }

    pub fn copy_value(&mut self, to: Place, from: Place) {
        self.asm.op(LOAD, RCX, from);
        self.asm.op(LOAD_32, RDX, past(from, TAG));
        self.asm.op(STORE, RCX, to);
        self.asm.op(STORE_32, RDX, past(to, TAG));
    }

    /// Writes an operand to a value outside the call's registers, by way of `rcx` and `rdx`.
    pub fn write(&mut self, to: Place, operand: usize, has_tag: Option<i32>) {
        let Some(tag) = self.known_tag(operand) else {
            return self.copy_value(to, value_of(operand));
        };
        if tag == tag::FLOAT && self.constant(operand).is_none() {
            let register = self.as_float(operand);
            self.asm.op(FLOAT_STORE, register, to);
        } else if tag != tag::NIL {
            self.load_bits(RCX, operand);
            self.asm.op(STORE, RCX, to);
        }
        if has_tag != Some(tag) {
            self.asm.with(STORE_NUMBER_32, past(to, TAG), tag);
        }
    }

    /// Points a register at an operand.
    pub fn point_at(&mut self, to: Register, operand: usize) {
        match operand.checked_sub(FIRST_CONSTANT) {
            Some(index) => self.asm.set(to, self.proto.constants.wrapping_add(index).addr() as i64),
            None => self.asm.op(ADDRESS, to, value_of(operand)),
        }
    }

    pub fn move_register(&mut self, to: usize, from: usize) {
        let Some(tag) = self.known_tag(from) else {
            return self.fetch_any(to, value_of(from), self.sample(from));
        };
        let (sample, like) = (self.sample(from), TValue { tag, ..TValue::NIL });
        if tag == tag::NIL {
            self.put_tag(to, like);
        } else {
            let copy = if tag == tag::FLOAT { self.as_float(from) } else { self.in_register(from) };
            self.put(to, copy, like);
        }
        self.samples[to] = sample;
    }

    pub fn put_boolean(&mut self, to: usize, boolean: bool) {
        self.asm.with(STORE_NUMBER, value_of(to), boolean.into());
        self.put_tag(to, TValue::boolean(boolean));
    }

    /// Points `rax` at an upvalue, and gives the value that it has now.
    pub fn reach_upvalue(&mut self, index: usize) -> TValue {
        match self.proto.is_vararg {
            0 => self.asm.op(LOAD, RAX, At(BASE, -VALUE)),
            _ => {
                self.asm.op(LOAD, RAX, At(FRAME, CI_FUNC));
                self.asm.op(LOAD, RAX, At(RAX, 0));
            }
        }
        self.asm.op(LOAD, RAX, At(RAX, UPVALUES + 8 * index as i32));
        self.asm.op(LOAD, RAX, At(RAX, 0));
        self.upvalue(index)
    }

    pub fn upvalue(&self, index: usize) -> TValue {
        // SAFETY: the closure is running, and has that upvalue.
        unsafe { *(*upvalues(self.closure)[index]).value }
    }

    /// The instructions that only move a value.
    pub fn copy(&mut self, i: Instruction) -> Next {
        let (a, b) = (i.a(), i.b());
        match i.opcode() {
            Opcode::Move => self.move_register(a, b),
            Opcode::LoadConstant => self.move_register(a, FIRST_CONSTANT + i.wide()),
            Opcode::LoadNil => (a..=a + b).for_each(|register| self.put_tag(register, TValue::NIL)),
            Opcode::LoadBoolean => {
                self.put_boolean(a, b != 0);
                return Some(self.pc + 1 + usize::from(i.c() != 0));
            }
            Opcode::GetUpvalue => match (self.reach_upvalue(b), self.attempt) {
                (sample, 0) if sample.tag != tag::NIL => {
                    self.asm.with(COMPARE_SMALL, At(RAX, TAG), sample.tag);
                    self.retry(If::UNEQUAL);
                    self.fetch(a, At(RAX, 0), sample);
                }
                (sample, _) => self.fetch_any(a, At(RAX, 0), Some(sample)),
            },
            _ => return self.set_upvalue(i),
        }
        Some(self.pc + 1)
    }

    /// The collector must hear of an object, and a reloadable console of a variable that was nil.
    fn set_upvalue(&mut self, i: Instruction) -> Next {
        let Some(tag) = self.likely_tag(i.a()) else { return self.wait_and_see() };
        if tag & tag::COLLECTABLE != 0 || self.attempt > 2 {
            return self.in_general(i);
        }
        self.expect(i.a(), tag);
        self.reach_upvalue(i.b());
        if self.is_noted() {
            self.asm.with(COMPARE_SMALL, At(RAX, TAG), tag::NIL);
            self.give_up(If::EQUAL);
        }
        self.give_up_if_own_register();
        if self.context.globals.is_some() {
            // It may be `_ENV`, under this name or another.
            self.asm.with(COMPARE_SMALL, At(RAX, TAG), tag::TABLE);
            self.give_up(If::EQUAL);
        }
        self.write(At(RAX, 0), i.a(), None);
        Some(self.pc + 1)
    }

    /// `rax` points at an upvalue. `debug.upvaluejoin` can make that a local of this very call, and a store to either
    /// would then change what is known of the other.
    pub fn give_up_if_own_register(&mut self) {
        if self.proto.child_count > 0 {
            self.asm.op(LOAD, RCX, In(RAX));
            self.asm.op(SUBTRACT, RCX, In(BASE));
            self.asm.with(COMPARE_NUMBER, In(RCX), i32::from(self.proto.registers) * VALUE);
            self.give_up(If::BELOW);
        }
    }

    /// Whether a reloadable console wants to know what this store does.
    pub fn is_noted(&self) -> bool {
        self.kind_at(self.pc) == OpKind::Noted
    }
}
