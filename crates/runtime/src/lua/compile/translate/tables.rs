//! Reading and writing tables.
//!
//! The first attempts look where the key was when the code was made, and expect the type that it had. The later ones
//! search, and the last leaves all to Lua's own code.

use std::mem::offset_of;
use std::ptr::with_exposed_provenance_mut;

use super::super::context::{About, Fact, Name, Reach, Typed};
use super::super::ir::{
    Address, Binary::*, GLOBAL, Op, Operand, Relation::*, THREAD, Value, Width::*, test,
};
use super::super::routines::{
    absent, cw_event_name, cw_global, cw_look_up, cw_raw_get, cw_string_metatable, routine,
};
use super::slots::{Input, Item, bits, is_number, is_string};
use super::{Goal, Next, Translator, in_hosting};
use crate::abi::compiled::*;
use crate::abi::{CART_SERIAL_BITS, LINEAGE_SHIFT};
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{Hosting, TValue, Table, tag};

/// The first attempt that does not expect a field's type.
const UNTYPED: u8 = 2;
/// The attempt that has a routine search.
const SEARCHING: u8 = 3;
/// Through how many tables a field may be inherited.
const LONGEST_CHAIN: usize = 5;

#[derive(Clone, Copy)]
pub enum Holder {
    Input(Input),
    Upvalue(usize),
}

fn string(name: Name) -> TValue {
    TValue::object(with_exposed_provenance_mut(name), tag::SHORT_STRING)
}

pub fn name_in(input: Input) -> Option<Name> {
    input.constant().filter(|it| it.tag == tag::SHORT_STRING).map(|it| bits(&it) as Name)
}

impl Translator<'_> {
    /// The name of one of Lua's metamethods.
    pub fn event(&self, event: i32) -> Name {
        // SAFETY: the state is alive.
        unsafe { cw_event_name(self.lua(), event) }
    }

    fn table_sample(&self, table: Value) -> Option<*mut Table> {
        self.ir.sample(table).map(|bits| with_exposed_provenance_mut(bits as usize))
    }

    pub fn has_metatable(&self, sample: TValue) -> bool {
        // SAFETY: samples are alive.
        sample.tag == tag::TABLE && unsafe { !(*sample.pointer::<Table>()).metatable.is_null() }
    }

    fn is_likely_bare(&self, table: Value) -> bool {
        !self
            .sample_of(Typed { tag: tag::TABLE, value: table })
            .is_some_and(|it| self.has_metatable(it))
    }

    /// A sample of what a table has for a key, unless that is nil. Later in a block, any element is as good a hint.
    pub fn element_sample(&self, table: Value, key: Typed) -> Option<TValue> {
        let table = self.table_sample(table)?;
        // SAFETY: samples are alive.
        let get =
            |key: TValue| Some(unsafe { *cw_raw_get(table, &key) }).filter(|it| it.tag != tag::NIL);
        let first = || get(TValue::integer(1)).filter(|_| !self.is_first && is_number(key.tag));
        self.sample_of(key).and_then(get).or_else(first)
    }

    /// What the sample of a table has for a name, and in which node. `None` if there is no sample.
    fn field_sample(&self, table: Value, name: Name) -> Option<(TValue, Option<u16>)> {
        let table = self.table_sample(table)?;
        // SAFETY: samples are alive, and a string key is in the nodes.
        unsafe {
            let found = cw_raw_get(table, &string(name));
            let node =
                || u16::try_from((found.addr() - (*table).nodes.addr()) / NODE as usize).ok();
            Some((*found, ((*found).tag != tag::NIL).then(node).flatten()))
        }
    }

    /// Where a field is. If `node` is given and the value there is nil, the field may yet be elsewhere.
    fn reach_field(&mut self, table: Value, name: Name, node: Option<u16>) -> Address {
        if let Some(fact) = self.context.fact(table, About::Place(name)) {
            return Address(fact.is.value, fact.number);
        }
        let is_globals = |fact: &Fact| fact.reach == Reach::Function && fact.is.value == table;
        let name = self.ir.integer(name as i64);
        let (Some(node), Some(sample)) =
            (node, self.table_sample(table).filter(|_| self.context.facts.iter().any(is_globals)))
        else {
            return Address(self.ir.push(Op::Field { table, name, node }), 0);
        };
        // There is one table of globals, so its size is checked once and its keys are not looked for elsewhere.
        // SAFETY: samples are alive.
        let size = i32::from(unsafe { (*sample).log_nodes });
        let known = self.context.fact(table, About::Nodes).filter(|fact| fact.number == size);
        let nodes = known.map(|fact| fact.is.value).unwrap_or_else(|| {
            let has_size =
                self.ir.compare(Operand::Memory(Address(table, LOG_NODES), Bits8), Equal, size);
            self.guard(has_size);
            let nodes = self.ir.load(table, NODES);
            self.learn(
                table,
                About::Nodes,
                Typed { tag: tag::LIGHT_USERDATA, value: nodes },
                size,
                Reach::Function,
            );
            nodes
        });
        let place = Address(nodes, i32::from(node) * NODE);
        self.guard(test(Operand::Memory(place.plus(NODE_KEY), Bits64), Equal, name));
        place
    }

    /// A place has been seen to hold a value. Only that of a global which is written is worth keeping round a loop.
    fn learn_place(&mut self, table: Value, name: Name, place: Address, is_written: bool) {
        let is_global =
            self.context.fact(table, About::Nodes).is_some_and(|it| it.is.value == place.0);
        let reach = if is_global && is_written { Reach::Loop } else { Reach::Block };
        self.learn(
            table,
            About::Place(name),
            Typed { tag: tag::LIGHT_USERDATA, value: place.0 },
            place.1,
            reach,
        );
    }

    /// What a table has itself, checked to be of the type that its sample has. `None` if there is no sample.
    pub fn own_field(&mut self, table: Value, name: Name) -> Option<Typed> {
        if let Some(unmade) = self.unmade(table) {
            return Some(
                unmade.fields.iter().find(|it| it.0 == name).map_or(Typed::NIL, |it| it.1),
            );
        }
        if let Some(fact) = self.context.fact(table, About::Field(name)) {
            return Some(fact.is);
        }
        let (sample, node) = self.field_sample(table, name)?;
        let place = self.reach_field(table, name, node);
        let field = self.load_like(place, sample);
        if !field.is_nil() {
            self.learn_place(table, name, place, false);
        }
        self.learn(table, About::Field(name), field, 0, Reach::Loop);
        Some(field)
    }

    /// That of a table, or for `GLOBAL` that of strings. It is checked to be there if the sample's is.
    pub fn metatable(&mut self, table: Value) -> Option<Typed> {
        if let Some(unmade) = self.unmade(table) {
            return Some(unmade.metatable);
        }
        if let Some(fact) = self.context.fact(table, About::Metatable) {
            return Some(fact.is);
        }
        // SAFETY: the state and the samples are alive.
        let (offset, sample) = unsafe {
            match table {
                GLOBAL => (cw_global.string_metatable, cw_string_metatable(self.lua())),
                _ => (METATABLE, (*self.table_sample(table)?).metatable),
            }
        };
        let bits = sample.expose_provenance() as i64;
        let value = self.ir.push_as(Op::Load(Address(table, offset), Bits64), false, Some(bits));
        let has_none = self.ir.compare(value, Equal, 0);
        self.guard(if sample.is_null() { has_none } else { !has_none });
        let metatable =
            if sample.is_null() { Typed::NIL } else { Typed { tag: tag::TABLE, value } };
        self.learn(table, About::Metatable, metatable, 0, Reach::Loop);
        Some(metatable)
    }

    pub fn expect_no_metatable(&mut self, table: Value, otherwise: Goal) {
        if !self.context.fact(table, About::Metatable).is_some_and(|fact| fact.is.is_nil()) {
            let has_none =
                self.ir.compare(Operand::Memory(Address(table, METATABLE), Bits64), Equal, 0);
            self.guard_or(has_none, otherwise);
            self.learn(table, About::Metatable, Typed::NIL, 0, Reach::Loop);
        }
    }

    /// A table's metamethod for an event, which may be nil.
    pub fn metamethod(&mut self, table: Value, event: i32) -> Option<Typed> {
        let metatable = self.metatable(table)?;
        if metatable.is_nil() {
            Some(metatable)
        } else {
            self.own_field(metatable.value, self.event(event))
        }
    }

    /// Follows `__index` through plain tables, for a name that the holder lacks. `None` if that is not enough.
    fn inherited(&mut self, mut holder: Value, name: Name) -> Option<Typed> {
        for _ in 0..LONGEST_CHAIN {
            let parent = self.metamethod(holder, INDEX_EVENT)?;
            if parent.tag != tag::TABLE {
                return (parent.is_nil() && holder != GLOBAL).then_some(parent);
            }
            let field = self.own_field(parent.value, name)?;
            if !field.is_nil() {
                return Some(field);
            }
            holder = parent.value;
        }
        None
    }

    /// `None` if it is not likely to be what `is_usable` asks for.
    fn expect_holder(&mut self, holder: Holder, is_usable: fn(i32) -> bool) -> Option<Typed> {
        match holder {
            _ if self.attempt > SEARCHING => None,
            Holder::Input(input) => self
                .likely_tag(input)
                .filter(|tag| is_usable(*tag))
                .map(|tag| self.expect(input, tag)),
            Holder::Upvalue(index) => match self.upvalue(index, true) {
                Item::Typed(typed) => Some(typed).filter(|it| is_usable(it.tag)),
                Item::InMemory(..) => None,
            },
        }
    }

    pub fn get(&mut self, holder: Holder, i: Instruction) -> Next {
        let (a, key) = (self.slot(i.a()), self.input(i.c()));
        let found = self.expect_holder(holder, |tag| tag == tag::TABLE || is_string(tag)).and_then(
            |holder| {
                let item = match name_in(key) {
                    _ if holder.tag != tag::TABLE => {
                        Item::Typed(self.inherited(GLOBAL, name_in(key)?)?)
                    }
                    _ if self.attempt == SEARCHING => self.search(holder.value, key),
                    Some(name) => self.get_field(holder.value, name, key)?,
                    None => self.get_keyed(holder.value, key)?,
                };
                Some((holder, item))
            },
        );
        let Some((holder, item)) = found else { return self.fall_back(i) };
        self.put(a, item);
        if i.opcode() == Opcode::GetMethod {
            self.put(a + 1, Item::Typed(Typed { value: self.latest(holder.value), ..holder }));
        }
        Some(self.pc + 1)
    }

    fn get_field(&mut self, table: Value, name: Name, key: Input) -> Option<Item> {
        let is_known =
            self.ir.is_unmade(table) || self.context.fact(table, About::Field(name)).is_some();
        if !is_known && self.attempt >= UNTYPED {
            let (sample, node) = self.field_sample(table, name)?;
            // A table with no metatable needs no second look, so long as the first is a true search.
            let is_bare = self.is_likely_bare(table);
            if is_bare || node.is_some() {
                let place = self.reach_field(table, name, node.filter(|_| !is_bare));
                self.expect_final(table, place);
                return Some(Item::InMemory(place, Some(sample)));
            }
        }
        match self.own_field(table, name)? {
            field if !field.is_nil() => Some(Item::Typed(field)),
            _ if self.is_first && self.attempt >= UNTYPED => Some(self.search(table, key)),
            _ => self.inherited(table, name).map(Item::Typed),
        }
    }

    /// Checks that no metamethod has a say in what is at a place.
    fn expect_final(&mut self, table: Value, place: Address) {
        if self.is_likely_bare(table) {
            self.expect_no_metatable(table, Goal::Attempt(SEARCHING));
        } else {
            let is_nil = self.has_tag(place, tag::NIL);
            self.guard_or(!is_nil, Goal::Attempt(SEARCHING));
        }
    }

    /// Where the value is for a key that is likely to be a whole number or a short string.
    fn reach_keyed(&mut self, table: Value, key: Input) -> Option<(Address, Typed)> {
        let is_whole =
            self.sample(key).is_none_or(|it| it.tag != tag::FLOAT || it.as_float().fract() == 0.0);
        let tag = self
            .likely_tag(key)
            .filter(|tag| is_number(*tag) && is_whole || *tag == tag::SHORT_STRING)?;
        let key = self.expect(key, tag);
        let op = match tag {
            tag::SHORT_STRING => Op::Field { table, name: key.value, node: None },
            _ => Op::Element { table, index: self.as_integer(key) },
        };
        Some((Address(self.ir.push(op), 0), key))
    }

    fn get_keyed(&mut self, table: Value, key: Input) -> Option<Item> {
        if let Some(element) =
            self.unmade_element(table, key).map(|it| *it).filter(|it| !it.is_nil())
        {
            return Some(Item::Typed(element));
        }
        self.likely_tag(key)?;
        let table = self.real(table);
        let Some((place, key)) = self.reach_keyed(table, key) else {
            return self.is_first.then(|| self.search(table, key));
        };
        Some(match self.element_sample(table, key) {
            Some(sample) if self.attempt == 0 => Item::Typed(self.load_like(place, sample)),
            sample => {
                self.expect_final(table, place);
                Item::InMemory(place, sample)
            }
        })
    }

    fn search(&mut self, table: Value, key: Input) -> Item {
        let table = self.real(table);
        // SAFETY: samples are alive.
        let look_up =
            |(table, key)| unsafe { cw_look_up(self.lua(), table, &key).as_ref().copied() };
        let sample = self.table_sample(table).zip(self.sample(key)).and_then(look_up);
        let key = self.pointer_to(key);
        let found = self.ir.call(cw_look_up as *const (), &[THREAD, table, key]);
        let has_failed = self.ir.compare(found, Equal, 0);
        self.insist(!has_failed);
        Item::InMemory(Address(found, 0), sample)
    }

    pub fn set(&mut self, holder: Holder, i: Instruction) -> Next {
        let (key, value) = (self.input(i.b()), self.input(i.c()));
        let table =
            self.likely_tag(key).and_then(|_| self.expect_holder(holder, |tag| tag == tag::TABLE));
        let Some(Typed { value: table, .. }) = table else { return self.fall_back(i) };
        if self.ir.is_unmade(table) && self.likely_tag(value).is_none() {
            return self.wait_and_see();
        }
        if self.set_in_unmade(table, key, value).is_some() {
            return Some(self.pc + 1);
        }
        if !self.is_first
            && !self.ir.is_unmade(table)
            && self.table_sample(table).is_none()
            && name_in(key).is_some()
        {
            return self.wait_and_see();
        }
        let (table, item) = (self.real(table), self.escaping(value));
        let place = match name_in(key) {
            _ if self.attempt >= SEARCHING => None,
            Some(name) => self.reach_old_field(table, name),
            None => self.reach_for_store(table, key).map(|place| (place, None)),
        };
        match place {
            Some((place, old_tag)) => {
                if self.notes_lineage()
                    && name_in(key).is_some()
                    && matches!(holder, Holder::Input(_))
                {
                    self.expect_old(table);
                }
                self.write(place, item, old_tag);
                self.barrier(table, &[item]);
            }
            None if self.notes_lineage() && name_in(key).is_some() => return self.in_general(i),
            None => self.store_by_routine(table, key, value),
        }
        self.note_store(table, key, item, place.map(|(place, _)| place));
        Some(self.pc + 1)
    }

    /// The place of a field that is checked not to be nil, and its tag if that is known.
    fn reach_old_field(&mut self, table: Value, name: Name) -> Option<(Address, Option<i32>)> {
        let known = self.context.fact(table, About::Field(name)).map(|fact| fact.is.tag);
        if let Some(fact) = self.context.fact(table, About::Place(name)) {
            return Some((Address(fact.is.value, fact.number), known));
        }
        let node = self.field_sample(table, name)?.1.filter(|_| known != Some(tag::NIL))?;
        let place = self.reach_field(table, name, Some(node));
        let is_nil = self.has_tag(place, tag::NIL);
        self.guard_or(!is_nil, Goal::Attempt(SEARCHING));
        Some((place, known))
    }

    /// The place for a key that the table has room for already.
    fn reach_for_store(&mut self, table: Value, key: Input) -> Option<Address> {
        let (place, key) = self.reach_keyed(table, key)?;
        let is_there = if is_number(key.tag) && self.is_likely_bare(table) {
            self.expect_no_metatable(table, Goal::Attempt(SEARCHING));
            !self.ir.compare(place.0, Equal, absent() as i64)
        } else {
            !self.has_tag(place, tag::NIL)
        };
        self.guard_or(is_there, Goal::Attempt(SEARCHING));
        Some(place)
    }

    /// A new key may move all the nodes. For want of memory it may collect garbage or fail, so the stack must be right.
    fn store_by_routine(&mut self, table: Value, key: Input, value: Input) {
        self.settle(self.outermost_pc(self.pc) + 1);
        let (key, value) = (self.pointer_to(key), self.pointer_to(value));
        let is_done = self.ir.call(routine!(cw_store), &[THREAD, table, key, value]);
        let has_failed = self.ir.compare(is_done, Equal, 0);
        self.insist(!has_failed);
        self.context.facts.retain(|fact| !matches!(fact.about, About::Place(_) | About::Nodes));
        self.context.has_allocated = true;
    }

    /// Any other table may be this one.
    fn note_store(&mut self, table: Value, key: Input, item: Item, place: Option<Address>) {
        let name = name_in(key);
        let may_be_name = self.known_tag(key).is_none_or(|tag| tag == tag::SHORT_STRING);
        let may_be_nil = !matches!(item, Item::Typed(typed) if !typed.is_nil());
        self.context.facts.retain(|fact| match fact.about {
            About::Place(_) if !may_be_nil => true,
            About::Field(known) | About::Place(known) => {
                !may_be_name || name.is_some_and(|it| it != known)
            }
            _ => true,
        });
        if let (Some(name), Item::Typed(typed)) = (name, item) {
            self.learn(table, About::Field(name), typed, 0, Reach::Loop);
            place
                .filter(|_| !may_be_nil)
                .inspect(|place| self.learn_place(table, name, *place, true));
        }
    }

    /// The collector must hear of an object that goes into a table which it has finished with.
    pub fn barrier(&mut self, table: Value, items: &[Item]) {
        if items
            .iter()
            .any(|item| !matches!(item, Item::Typed(it) if it.tag & tag::COLLECTABLE == 0))
        {
            let is_black =
                self.ir.compare(Operand::Memory(Address(table, MARKED), Bits8), SharesBits, BLACK);
            self.ir.call_if(is_black, routine!(cw_barrier), &[THREAD, table]);
        }
    }

    /// A reloadable console notes each store into a table that was made in this frame.
    fn expect_old(&mut self, table: Value) {
        let serial = self.ir.load(table, SERIAL);
        let serial = self.ir.with(And, serial, (1i64 << LINEAGE_SHIFT) - 1);
        let young = self.ir.push(Op::Load(in_hosting(offset_of!(Hosting, young)), Bits64));
        let distance = self.ir.binary(Subtract, serial, young);
        let is_young = self.ir.compare(distance, Below, 1i64 << CART_SERIAL_BITS);
        self.insist(!is_young);
    }

    pub fn length(&mut self, i: Instruction) -> Next {
        let input = self.input(i.b());
        let length = match self.likely_tag(input) {
            Some(tag) if self.attempt < 3 && is_string(tag) => {
                let string = self.expect(input, tag);
                self.string_length(string)
            }
            Some(tag::TABLE) if self.attempt < 3 => {
                let table = self.expect(input, tag::TABLE).value;
                let table = self.real(table);
                if self.is_likely_bare(table) {
                    self.expect_no_metatable(table, Goal::Attempt(self.attempt + 1));
                } else if !self.metamethod(table, LENGTH_EVENT).is_some_and(Typed::is_nil) {
                    return self.fall_back(i);
                }
                self.ir.call(routine!(cw_length), &[table])
            }
            _ => return self.fall_back(i),
        };
        self.finish(i, tag::INTEGER, length)
    }

    /// `table.insert(list, value)`, for a list that has room.
    pub fn append(&mut self, list: Input, value: Input) -> Option<()> {
        if self.attempt > 0 || self.likely_tag(list) != Some(tag::TABLE) {
            return None;
        }
        let table = self.expect(list, tag::TABLE).value;
        let (table, item) = (self.real(table), self.escaping(value));
        self.expect_no_metatable(table, Goal::Attempt(1));
        let length = self.ir.call(routine!(cw_length), &[table]);
        let index = self.ir.with(Add, length, 1);
        let place = self.ir.push(Op::Element { table, index });
        let lacks_room = self.ir.compare(place, Equal, absent() as i64);
        self.guard(!lacks_room);
        self.write(Address(place, 0), item, None);
        self.barrier(table, &[item]);
        Some(())
    }
}
