//! Upvalues, and the locals that closures have captured. Either may be the other under another name.

use super::super::context::{About, Reach, Slot, Typed};
use super::super::ir::{Address, BASE, FRAME, Operand, Relation::*, THREAD, Value, Width::*};
use super::super::routines::routine;
use super::slots::{Input, Item};
use super::{Next, Translator};
use crate::abi::compiled::*;
use crate::lua::instruction::Instruction;
use crate::lua::layout::{LuaClosure, TValue, items, string_bytes, tag, upvalues};

impl Translator<'_> {
    fn locals_in_scope(&self) -> usize {
        self.outermost.flow.locals[self.outermost_pc(self.pc)].into()
    }

    /// Whether an upvalue may point at this slot. No inlined function makes closures.
    pub fn is_captured(&self, slot: usize) -> bool {
        self.outermost.proto.child_count > 0
            && slot < self.locals_in_scope()
            && self.outermost.flow.captured.has(slot)
    }

    pub fn flush_captured(&mut self) {
        for slot in 0..self.locals_in_scope() {
            if self.is_captured(slot) {
                self.flush(slot);
            }
        }
    }

    /// A variable that had this tag has changed.
    pub fn forget_upvalues(&mut self, tag: Option<i32>) {
        let may_be_it = |known: i32| tag.is_none_or(|tag| tag == known);
        self.context
            .facts
            .retain(|fact| !(matches!(fact.about, About::Upvalue(_)) && may_be_it(fact.is.tag)));
    }

    pub fn is_globals(&self, upvalue: usize) -> bool {
        // SAFETY: the function has that upvalue, and keeps its name alive.
        unsafe {
            let name = items(self.function.proto.upvalue_names, self.function.proto.upvalue_count)
                [upvalue]
                .name;
            !name.is_null() && string_bytes(name) == b"_ENV"
        }
    }

    /// What facts call the closure that is running.
    fn closure(&mut self) -> Value {
        let Some(call) = self.context.calls.last() else { return BASE };
        let slot = &mut self.context.slots[call.function];
        if slot.tag.is_none() {
            (slot.tag, slot.stored_tag) = (Some(tag::CLOSURE as u8), Some(tag::CLOSURE as u8));
        }
        self.expect(Input::Slot(call.function), tag::CLOSURE).value
    }

    fn upvalue_sample(&mut self, index: usize) -> Option<TValue> {
        let closure = match self.closure() {
            BASE => self.running_closure(),
            inlined => {
                std::ptr::with_exposed_provenance::<LuaClosure>(self.ir.sample(inlined)? as usize)
            }
        };
        // SAFETY: samples are alive.
        unsafe { upvalues(closure).get(index).map(|cell| *(**cell).value) }
    }

    /// An upvalue's cell, and where its value is.
    fn reach_upvalue(&mut self, index: usize) -> (Value, Address) {
        let closure = match self.closure() {
            BASE if self.outermost.proto.is_vararg == 0 => self.ir.load(BASE, -VALUE),
            BASE => {
                let function = self.ir.load(FRAME, CI_FUNC);
                self.ir.load(function, 0)
            }
            inlined => inlined,
        };
        let cell = self.ir.load(closure, UPVALUES + 8 * index as i32);
        (cell, Address(self.ir.load(cell, 0), 0))
    }

    /// With `is_typed`, it is checked to have the type that it has now.
    pub fn upvalue(&mut self, index: usize, is_typed: bool) -> Item {
        let closure = self.closure();
        if let Some(fact) = self.context.fact(closure, About::Upvalue(index)) {
            return Item::Typed(fact.is);
        }
        self.flush_captured();
        let (sample, (_, place)) = (self.upvalue_sample(index), self.reach_upvalue(index));
        let Some(sample) = sample.filter(|it| is_typed && it.tag != tag::NIL) else {
            return Item::InMemory(place, sample);
        };
        let typed = self.load_like(place, sample);
        let reach =
            if closure == BASE && self.is_globals(index) { Reach::Function } else { Reach::Loop };
        self.learn(closure, About::Upvalue(index), typed, 0, reach);
        Item::Typed(typed)
    }

    pub fn get_upvalue(&mut self, i: Instruction) -> Next {
        let item = self.upvalue(i.b(), self.attempt < 2);
        self.put(self.slot(i.a()), item);
        Some(self.pc + 1)
    }

    pub fn set_upvalue(&mut self, i: Instruction) -> Next {
        let (input, about) = (self.input(i.a()), About::Upvalue(i.b()));
        let Some(new) = (self.attempt < 4).then(|| self.expect_likely(input)).flatten() else {
            return self.fall_back(i);
        };
        let new = Typed { value: self.real(new.value), ..new };
        self.flush_captured();
        let (closure, (cell, place)) = (self.closure(), self.reach_upvalue(i.b()));
        let mut old_tag = self.context.fact(closure, about).map(|fact| fact.is.tag);
        if old_tag.is_none()
            && self.attempt == 0
            && self.upvalue_sample(i.b()).is_some_and(|it| it.tag == new.tag)
        {
            let is_alike = self.has_tag(place, new.tag);
            self.guard(is_alike);
            old_tag = Some(new.tag);
        }
        if self.notes_lineage() && old_tag.is_none_or(|tag| tag == tag::NIL) {
            let is_nil = self.has_tag(place, tag::NIL);
            self.insist(!is_nil);
        }
        self.write(place, Item::Typed(new), old_tag);
        if new.tag & tag::COLLECTABLE != 0 {
            let is_white = self.ir.compare(
                Operand::Memory(Address(new.value, MARKED), Bits8),
                SharesBits,
                WHITE,
            );
            self.ir.call_if(is_white, routine!(cw_upvalue_barrier), &[THREAD, cell]);
        }
        self.forget_upvalues(old_tag);
        for index in 0..self.locals_in_scope() {
            let tag = self.context.slots[index].tag.map(i32::from);
            if self.is_captured(index) && old_tag.is_none_or(|old| tag == Some(old)) {
                self.context.slots[index] = Slot::default();
            }
        }
        self.learn(closure, about, new, 0, Reach::Loop);
        Some(self.pc + 1)
    }

    /// Gives the variables from this register up a life of their own, if closures have captured any.
    pub fn close_from(&mut self, register: usize) {
        if self.function.proto.child_count > 0 {
            self.flush_captured();
            let has_none =
                self.ir.compare(Operand::Memory(Address(THREAD, L_OPENUPVAL), Bits64), Equal, 0);
            let first = self.slot_pointer(register);
            self.ir.call_if(!has_none, routine!(cw_close), &[THREAD, first]);
        }
    }
}
