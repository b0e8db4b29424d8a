//! New tables. Each starts unmade, with its parts in the context, and is made whole once it escapes: when it is stored
//! in the heap, or other code could see it. Most small vectors never do.

use std::mem::offset_of;

use super::super::context::{About, Top, Typed, Unmade};
use super::super::ir::{Address, Binary, Op, Operand, Relation::*, THREAD, Value, Width::*};
use super::super::nodes::Nodes;
use super::super::routines::cw_try_table;
use super::slots::{Input, Item, bits};
use super::tables::name_in;
use super::{Goal, Next, Translator, in_hosting};
use crate::abi::SERIAL_TABLE;
use crate::abi::compiled::*;
use crate::lua::instruction::Instruction;
use crate::lua::layout::{Hosting, tag};

/// Of one unmade table. From 16 up, a constructor's sizes are written as a kind of float.
const MOST_PARTS: usize = 15;
/// Of all of them together.
const MOST_PARTS_IN_ALL: usize = 36;

impl Translator<'_> {
    pub fn unmade(&mut self, table: Value) -> Option<&mut Unmade> {
        self.context.unmade.iter_mut().find(|it| it.table == table)
    }

    fn has_room_for_parts(&self, count: usize) -> bool {
        self.context.unmade.iter().map(|it| it.parts().count()).sum::<usize>() + count
            <= MOST_PARTS_IN_ALL
    }

    pub fn new_table(&mut self, i: Instruction) -> Next {
        if self.notes_lineage() || i.b().max(i.c()) > MOST_PARTS {
            return self.in_general(i);
        }
        self.prune();
        if !self.has_room_for_parts(1 + i.b() + i.c()) {
            self.flush_all();
            self.prune();
        }
        self.ir.push(Op::Increment(
            in_hosting(offset_of!(Hosting, counts) + 8 * SERIAL_TABLE),
            Bits64,
        ));
        self.context.unmade.iter_mut().for_each(|older| older.age += 1);
        let (table, elements) = (self.ir.push(Op::Unmade), vec![Typed::NIL; i.b()]);
        let unmade = Unmade {
            table,
            age: 0,
            room: i.c(),
            elements,
            fields: Vec::new(),
            metatable: Typed::NIL,
        };
        self.context.unmade.push(unmade);
        self.finish(i, tag::TABLE, table)
    }

    /// What a value has become, if it was a table that has been made since.
    pub fn latest(&self, value: Value) -> Value {
        self.made.iter().find(|(unmade, _)| *unmade == value).map_or(value, |(_, made)| *made)
    }

    /// Any value as one that operations can use. If it is an unmade table, this makes it.
    pub fn real(&mut self, value: Value) -> Value {
        let value = self.latest(value);
        let Some(index) = self.context.unmade.iter().position(|it| it.table == value) else {
            return value;
        };
        // If there is no memory, the interpreter starts the instruction again with all its tables unmade.
        let no_memory = self.restart(Goal::Leave);
        let unmade = self.context.unmade.remove(index);
        // SAFETY: the names are constants of functions that are alive.
        let nodes = unsafe { Nodes::of(&unmade) };
        let [elements, count, age] =
            [unmade.elements.len(), nodes.nodes.len(), unmade.age as usize]
                .map(|it| self.ir.integer(it as i64));
        let table = self.ir.call(cw_try_table as *const (), &[THREAD, elements, count, age]);
        let has_failed = self.ir.compare(table, Equal, 0);
        self.ir.push(Op::Guard(!has_failed, no_memory));
        self.made.push((value, table));
        self.context.replace_values(|it| if it == value { table } else { it });
        self.context.has_allocated = true;
        self.fill(table, &unmade, &nodes);
        table
    }

    /// The table is new, and the collector does not run before it is full. So it needs no barrier.
    fn fill(&mut self, table: Value, unmade: &Unmade, nodes: &Nodes) {
        for part in unmade.parts() {
            self.real(part.value);
        }
        let item = |block: &Self, part: Typed| {
            Item::Typed(Typed { value: block.latest(part.value), ..part })
        };
        let array = self.ir.load(table, ARRAY);
        for (element, index) in unmade.elements.iter().zip(0..) {
            self.write(Address(array, index * VALUE), item(self, *element), Some(tag::NIL));
        }
        let first = self.ir.load(table, NODES);
        for (index, node) in nodes.nodes.iter().enumerate() {
            let Some((name, field)) = node.field.map(|it| unmade.fields[it]) else { continue };
            let place = Address(first, index as i32 * NODE);
            self.write(place, item(self, field), None);
            self.ir.store_number(place.plus(NODE_KEY), Bits64, name as i64);
            self.ir.store_number(
                place.plus(NODE_KEY + TAG),
                Bits64,
                nodes.tag_and_link(index, tag::SHORT_STRING),
            );
        }
        if !unmade.fields.is_empty() {
            let last_free = self.ir.with(Binary::Add, first, nodes.last_free_offset());
            self.ir.store(table, LAST_FREE, last_free);
            self.ir.store_number(Address(table, ABSENT_METAMETHODS), Bits8, 0);
        }
        if !unmade.metatable.is_nil() {
            self.ir.store(table, METATABLE, self.latest(unmade.metatable.value));
        }
    }

    /// The place in an unmade table's array for a constant key.
    pub fn unmade_element(&mut self, table: Value, key: Input) -> Option<&mut Typed> {
        let index = key.constant().filter(|it| it.tag == tag::INTEGER).map(|it| bits(&it))?;
        self.unmade(table)?.elements.get_mut((index as usize).wrapping_sub(1))
    }

    /// `None` if the table must be made for this.
    pub fn set_in_unmade(&mut self, table: Value, key: Input, value: Input) -> Option<()> {
        if !self.ir.is_unmade(table) || self.attempt >= 3 {
            return None;
        }
        let value = self.expect_likely(value).filter(|it| !it.is_nil())?;
        let Some(name) = name_in(key) else {
            *self.unmade_element(table, key).filter(|old| !old.is_nil())? = value;
            return Some(());
        };
        let unmade = self.unmade(table)?;
        if let Some((_, old)) = unmade.fields.iter_mut().find(|it| it.0 == name) {
            *old = value;
            return Some(());
        }
        // When Lua makes room for more fields, it may resize the array too.
        let count = unmade.fields.len();
        let fits = count < Nodes::count_for(unmade.room)
            || unmade.elements.is_empty() && count < MOST_PARTS;
        // The collector must hear of these two.
        let is_plain = name != self.event(MODE_EVENT) && name != self.event(FINALIZER_EVENT);
        if !(fits
            && is_plain
            && self.has_room_for_parts(1)
            && self.metamethod(table, NEW_INDEX_EVENT)?.is_nil())
        {
            return None;
        }
        self.unmade(table)?.fields.push((name, value));
        Some(())
    }

    /// A short list goes straight into the array.
    pub fn set_list(&mut self, i: Instruction) -> Next {
        let a = self.slot(i.a());
        let end = self.end_of_row(a + 1, if i.b() == 0 { 0 } else { i.b() + 1 });
        let Some(end) =
            end.filter(|end| self.attempt < 3 && i.c() == 1 && end - a - 1 <= MOST_PARTS)
        else {
            return self.in_general(i);
        };
        let (table, count) = (self.expect(Input::Slot(a), tag::TABLE).value, end - a - 1);
        let are_typed = (a + 1..end).all(|slot| self.likely_tag(Input::Slot(slot)).is_some());
        let has_room = self.has_room_for_parts(count);
        // To lengthen the array, Lua puts all the fields in anew.
        let fits =
            |it: &&mut Unmade| count <= it.elements.len() || it.fields.is_empty() && has_room;
        if self.attempt == 0 && are_typed && self.unmade(table).filter(fits).is_some() {
            let elements: Vec<_> =
                (a + 1..end).filter_map(|slot| self.expect_likely(Input::Slot(slot))).collect();
            let old = &mut self.unmade(table).expect("it is still unmade").elements;
            old.splice(..count.min(old.len()), elements);
        } else {
            let table = self.real(table);
            let items: Vec<_> = (a + 1..end).map(|slot| self.escaping(Input::Slot(slot))).collect();
            let is_short = self.ir.compare(
                Operand::Memory(Address(table, ARRAY_SIZE), Bits32),
                Below,
                count as i64,
            );
            self.insist(!is_short);
            let array = self.ir.load(table, ARRAY);
            (0..)
                .zip(&items)
                .for_each(|(n, item)| self.write(Address(array, n * VALUE), *item, None));
            self.barrier(table, &items);
        }
        self.context.top = Top::Closed;
        Some(self.pc + 1)
    }

    /// `setmetatable` for a table that has none and will need no finalizer. Gives the table.
    pub fn set_first_metatable(&mut self, inputs: [Input; 2]) -> Option<Item> {
        if self.attempt > 1 || inputs.iter().any(|it| self.likely_tag(*it) != Some(tag::TABLE)) {
            return None;
        }
        let [table, metatable] = inputs.map(|it| self.expect(it, tag::TABLE));
        if self.attempt == 0 && !self.ir.is_unmade(metatable.value) && !self.is_in_loop(self.pc) {
            let absent = Operand::Memory(Address(metatable.value, ABSENT_METAMETHODS), Bits8);
            let lacks_finalizer = self.ir.compare(absent, SharesBits, 1 << FINALIZER_EVENT);
            self.guard(lacks_finalizer);
        } else if !self.own_field(metatable.value, self.event(FINALIZER_EVENT))?.is_nil() {
            return None;
        }
        if let Some(unmade) = self.unmade(table.value) {
            unmade.metatable.is_nil().then(|| unmade.metatable = metatable)?;
            return Some(Item::Typed(table));
        }
        let metatable = Typed { value: self.real(metatable.value), ..metatable };
        self.expect_no_metatable(table.value, Goal::Attempt(2));
        self.ir.store(table.value, METATABLE, metatable.value);
        self.barrier(table.value, &[Item::Typed(metatable)]);
        self.context.facts.retain(|fact| fact.about != About::Metatable || !fact.is.is_nil());
        Some(Item::Typed(table))
    }
}
