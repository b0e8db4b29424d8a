//! What is known at a place in the code, and what is yet to be written to Lua's stack and heap.
//!
//! A stub keeps a context, which is all that it takes either to compile on from there or to deoptimise.

use super::ir::{BASE, Location, PINNED, Value};
use crate::lua::layout::{Proto, tag};

/// A Lua value whose tag is known.
#[derive(Clone, Copy, PartialEq)]
pub struct Typed {
    pub tag: i32,
    pub value: Value,
}

impl Typed {
    /// Its value is never used.
    pub const NIL: Self = Self { tag: tag::NIL, value: BASE };

    pub fn is_nil(self) -> bool {
        self.tag == tag::NIL
    }
}

/// A place on Lua's stack, counted from the base of the compiled function. A value of unknown type is always there.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Slot {
    pub tag: Option<u8>,
    pub value: Option<Value>,
    /// Whether the stack has an older value.
    pub is_dirty: bool,
    /// The tag that the stack has.
    pub stored_tag: Option<u8>,
}

impl Slot {
    pub fn typed(self) -> Option<Typed> {
        let tag = self.tag?.into();
        if tag == tag::NIL { Some(Typed::NIL) } else { Some(Typed { tag, value: self.value? }) }
    }
}

/// Where a row of values of no fixed length ends, between the instruction that makes it and the one that takes it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Top {
    /// There is none.
    #[default]
    Closed,
    /// Before this slot.
    At(usize),
    /// Where `L->top` says. In the other two cases that is out of date until something else needs it.
    Stored,
}

/// A call that has its slots, but no `CallInfo`.
#[derive(Clone, Copy, PartialEq)]
pub struct InlinedCall {
    pub unit: usize,
    pub proto: *const Proto,
    /// The slot of its closure.
    pub function: usize,
    pub base: usize,
    /// The instruction of its caller that has made it.
    pub caller_pc: usize,
    /// How many results, or -1 for all.
    pub wanted: i32,
    pub is_metamethod: bool,
    /// How many functions it has replaced.
    pub tail_calls: u8,
}

/// The address of a short string.
pub type Name = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum About {
    /// Of a closure, or with `BASE` as the subject of the compiled function's own.
    Upvalue(usize),
    /// What a table has itself, which may be nil.
    Field(Name),
    /// The address of a field that is not nil, less the fact's number.
    Place(Name),
    /// The address of a table's nodes. The fact's number is the logarithm of their count.
    Nodes,
    /// A table's, or with `GLOBAL` as the subject that of strings.
    Metatable,
    /// The fact's number is the heat of a closure's function, which names its unit.
    Unit,
    /// The thread is far from the limit of nested C calls.
    Depth,
}

/// How far a fact is worth a register.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Block,
    Loop,
    Function,
}

/// What has been loaded or checked, and need not be again until something may have changed it.
#[derive(Clone, Copy)]
pub struct Fact {
    pub subject: Value,
    pub about: About,
    pub is: Typed,
    pub number: i32,
    pub reach: Reach,
}

/// A table that has used up its serial, and is only made if it escapes.
#[derive(Clone)]
pub struct Unmade {
    pub table: Value,
    /// How many tables have got serials since.
    pub age: u32,
    /// For how many fields its constructor has asked.
    pub room: usize,
    pub elements: Vec<Typed>,
    /// In the order of their coming. None is nil.
    pub fields: Vec<(Name, Typed)>,
    pub metatable: Typed,
}

impl Unmade {
    pub fn parts(&self) -> impl Iterator<Item = Typed> {
        let fields = self.fields.iter().map(|(_, field)| field);
        self.elements.iter().chain(fields).chain([&self.metatable]).copied()
    }
}

/// A loop's first turn is compiled apart, so that the later ones start with all that it has loaded and checked.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Turn {
    /// A `for` is about to make its first test.
    Before,
    #[default]
    First,
    Later,
    /// Other code has run in this turn, so the next would gain nothing.
    Disturbed,
}

#[derive(Clone, Default)]
pub struct Context {
    /// Nothing is known of those past the end.
    pub slots: Vec<Slot>,
    pub top: Top,
    /// The outermost first.
    pub calls: Vec<InlinedCall>,
    pub facts: Vec<Fact>,
    pub unmade: Vec<Unmade>,
    pub turn: Turn,
    /// Whether memory has been taken since the collector last had its chance.
    pub has_allocated: bool,
}

/// Where one of a context's values is.
#[derive(Clone, Copy)]
pub enum Home {
    Constant { bits: i64, is_float: bool },
    At { location: Location, is_float: bool },
    Unmade,
}

impl Context {
    pub fn replace_values(&mut self, mut replace: impl FnMut(Value) -> Value) {
        let mut visit = |value: &mut Value| {
            if value.0 as usize >= PINNED {
                *value = replace(*value);
            }
        };
        self.slots.iter_mut().filter_map(|slot| slot.value.as_mut()).for_each(&mut visit);
        for unmade in &mut self.unmade {
            visit(&mut unmade.table);
            visit(&mut unmade.metatable.value);
            unmade.elements.iter_mut().for_each(|element| visit(&mut element.value));
            unmade.fields.iter_mut().for_each(|(_, field)| visit(&mut field.value));
        }
        for fact in &mut self.facts {
            visit(&mut fact.subject);
            visit(&mut fact.is.value);
        }
    }

    /// Drops the tables and facts to which no slot leads, and orders the rest so that each follows what leads to it.
    /// Gives the values that are left.
    pub fn keep_reachable(&mut self) -> Vec<Value> {
        fn add(values: &mut Vec<Value>, value: Value) {
            if value.0 as usize >= PINNED && !values.contains(&value) {
                values.push(value);
            }
        }
        let mut values = Vec::with_capacity(self.slots.len() + self.facts.len());
        self.slots.iter().filter_map(|slot| slot.value).for_each(|value| add(&mut values, value));
        let mut unmade = std::mem::take(&mut self.unmade);
        while let Some(found) = unmade.iter().position(|it| values.contains(&it.table)) {
            unmade[found].parts().for_each(|part| add(&mut values, part.value));
            self.unmade.push(unmade.remove(found));
        }
        let mut kept = 0;
        while let Some(found) = self.facts[kept..]
            .iter()
            .position(|it| PINNED > it.subject.0 as usize || values.contains(&it.subject))
        {
            self.facts[kept..=kept + found].rotate_right(1);
            add(&mut values, self.facts[kept].is.value);
            kept += 1;
        }
        self.facts.truncate(kept);
        values
    }

    pub fn fact(&self, subject: Value, about: About) -> Option<Fact> {
        self.facts.iter().find(|fact| fact.subject == subject && fact.about == about).copied()
    }

    /// About how many bytes it has on the heap, with the allocator's own.
    pub fn size(&self) -> usize {
        let parts: usize = self.unmade.iter().map(|it| 8 + it.parts().count()).sum();
        64 + self.slots.capacity() * size_of::<Slot>()
            + self.calls.capacity() * size_of::<InlinedCall>()
            + self.facts.capacity() * size_of::<Fact>()
            + parts * size_of::<(Name, Typed)>()
    }
}
