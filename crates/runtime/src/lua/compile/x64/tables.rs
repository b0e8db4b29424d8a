//! Reading and writing tables.
//!
//! The first attempts look where the key was when the code was made. The later ones search, and the last leaves all
//! to Lua's own code.

use std::mem::offset_of;

use super::super::unit::Goal;
use super::assembler::*;
use super::places::*;
use super::routines::{absent, cw_look_up, cw_raw_get, routine};
use super::values::{bits, is_number, past};
use super::{Block, Next};
use crate::abi::CART_SERIAL_BITS;
use crate::lua::instruction::{Instruction, Opcode};
use crate::lua::layout::{Hosting, LINEAGE_SHIFT, TValue, Table, items, string_bytes, tag};

/// The first attempt that searches.
pub const SEARCHING: u8 = 3;

#[derive(Clone, Copy)]
pub enum Holder {
    Register(usize),
    Upvalue(usize),
}

impl Block<'_> {
    fn is_globals(&self, upvalue: usize) -> bool {
        // SAFETY: the function has that upvalue, and keeps its name alive.
        unsafe {
            let names = items(self.proto.upvalue_names, self.proto.upvalue_count);
            names.iter().position(|it| !it.name.is_null() && string_bytes(it.name) == b"_ENV")
                == Some(upvalue)
        }
    }

    /// What a sample of a table has for a sample of a key.
    pub fn raw_get(&self, table: TValue, key: TValue) -> Option<TValue> {
        // SAFETY: samples are alive.
        (table.tag == tag::TABLE).then(|| unsafe { *cw_raw_get(table.pointer(), &key) })
    }

    /// The offset of the node at which a sample of a table has a value for this key.
    fn node_of(&self, table: TValue, key: TValue) -> Option<i32> {
        // SAFETY: samples are alive, and a string key is in the nodes.
        unsafe {
            let found = cw_raw_get(table.pointer(), &key);
            ((*found).tag != tag::NIL)
                .then(|| (found.addr() - (*table.pointer::<Table>()).nodes.addr()) as i32)
        }
        .filter(|offset| (0..1 << 28).contains(offset))
    }

    /// A sample of the table, unless the instruction is one to [`fall_back`](Self::fall_back) on.
    fn table_in(&self, holder: Holder, key: usize) -> Option<TValue> {
        let table = match holder {
            Holder::Register(register) => self.sample(register)?,
            Holder::Upvalue(index) => self.upvalue(index),
        };
        let is_usable = table.tag == tag::TABLE && self.likely_tag(key).is_some();
        (is_usable && self.attempt <= SEARCHING).then_some(table)
    }

    pub fn expect_table(&mut self, holder: Holder) -> Register {
        match holder {
            Holder::Register(register) => {
                self.expect(register, tag::TABLE);
                self.in_register(register)
            }
            Holder::Upvalue(index) => {
                self.reach_upvalue(index);
                self.give_up_if_own_register();
                self.asm.with(COMPARE_SMALL, At(RAX, TAG), tag::TABLE);
                self.give_up(If::UNEQUAL);
                let table = self.held.fresh(false);
                self.asm.op(LOAD, table, At(RAX, 0));
                table
            }
        }
    }

    /// Points `rax` at the element whose index is 1 more than `rax`, if that is in the table's array.
    pub fn reach_element_after(&mut self, table: Register) {
        self.asm.op(LOAD_32, RCX, At(table, ARRAY_SIZE));
        self.asm.op(COMPARE, RAX, In(RCX));
        self.retry(If::BELOW.not());
        self.asm.with(SHIFT_LEFT, In(RAX), VALUE.ilog2() as i32);
        self.asm.op(ADD, RAX, At(table, ARRAY));
    }

    /// Points `rax` at an element, in the array or in the nodes, or else at a nil.
    fn reach_element(&mut self, table: Register, index: Register) {
        self.asm.op(ADDRESS, RAX, At(index, -1));
        self.asm.op(LOAD_32, RCX, At(table, ARRAY_SIZE));
        self.asm.op(COMPARE, RAX, In(RCX));
        let is_outside = self.asm.jump(If::BELOW.not());
        self.asm.with(SHIFT_LEFT, In(RAX), VALUE.ilog2() as i32);
        self.asm.op(ADD, RAX, At(table, ARRAY));
        let (found, find_element) = (self.asm.here(), self.routines.find_element);
        self.asides.push(Box::new(move |asm| {
            asm.land(is_outside);
            asm.op(LOAD, RAX, In(table));
            asm.op(LOAD, RCX, In(index));
            asm.call_near(find_element);
            asm.jump_to(If::ALWAYS, found);
        }));
    }

    /// Tries again if the element at `rax` is nil and a metamethod may have a say. One that is to be written must also
    /// have a place already.
    fn expect_plain_element(&mut self, table: Register, is_written: bool) {
        self.asm.with(COMPARE_SMALL, At(RAX, TAG), tag::NIL);
        let is_there = self.asm.jump(If::UNEQUAL);
        self.asm.with(COMPARE_NUMBER, At(table, METATABLE), 0);
        self.restart(If::UNEQUAL, Goal::Attempt(SEARCHING));
        if is_written {
            self.asm.set(RCX, absent());
            self.asm.op(COMPARE, RAX, In(RCX));
            self.restart(If::EQUAL, Goal::Attempt(SEARCHING));
        }
        self.asm.land(is_there);
    }

    /// A node whose key has the bits of this string's address has that string, or else a nil value: no cart knows the
    /// address. So whoever takes the value must try again if it is nil.
    fn reach_field(&mut self, table: Register, key: TValue, node: i32) {
        let needed = (node / NODE + 1).cast_unsigned().next_power_of_two().ilog2() as i32;
        self.asm.set(RCX, bits(&key));
        let too_small = (needed > 0).then(|| {
            self.asm.with(COMPARE_BYTE, At(table, LOG_NODES), needed);
            self.asm.jump(If::BELOW)
        });
        self.asm.op(LOAD, RAX, At(table, NODES));
        self.asm.with(ADD_NUMBER, In(RAX), node);
        self.asm.op(COMPARE, RCX, At(RAX, NODE_KEY));
        let (elsewhere, find_field) = (self.asm.jump(If::UNEQUAL), self.routines.find_field);
        self.asides.push(Box::new(move |asm| {
            too_small.into_iter().chain([elsewhere]).for_each(|jump| asm.land(jump));
            asm.op(LOAD, RAX, In(table));
            asm.call_near(find_field);
            asm.jump_to(If::ALWAYS, elsewhere);
        }));
    }

    /// The place of a global, and a sample of it if its tag is sure. The same goes for nil as in `reach_field`.
    fn reach_global(&mut self, upvalue: usize, key: TValue, node: i32) -> (Place, Option<TValue>) {
        // SAFETY: the caller has seen that the upvalue is a table.
        let size = unsafe { (*self.upvalue(upvalue).pointer::<Table>()).log_nodes };
        if self.context.globals != Some(size) {
            let table = self.expect_table(Holder::Upvalue(upvalue));
            self.asm.with(COMPARE_BYTE, At(table, LOG_NODES), size.into());
            self.retry(If::UNEQUAL);
            self.asm.op(LOAD, GLOBALS, At(table, NODES));
            (self.context.globals, self.before.globals, self.held.globals) =
                (Some(size), None, Vec::new());
        }
        let known = self.held.globals.iter().find(|global| global.0 == node).map(|global| global.1);
        if known.is_none() {
            self.asm.set(RCX, bits(&key));
            self.asm.op(COMPARE, RCX, At(GLOBALS, node + NODE_KEY));
            self.retry(If::UNEQUAL);
        }
        (At(GLOBALS, node), known)
    }

    /// Where the value of `holder[key]` is, if it can be had without searching; with a sample if its tag is sure; and
    /// the table, unless that is the globals'.
    fn reach(
        &mut self,
        holder: Holder,
        table: TValue,
        key: usize,
    ) -> Option<(Place, Option<TValue>, Option<Register>)> {
        if self.attempt >= SEARCHING {
            return None;
        }
        if let Some(name) = self.constant(key).filter(|it| it.tag == tag::SHORT_STRING) {
            let node = self.node_of(table, name)?;
            if let Holder::Upvalue(index) = holder
                && self.is_globals(index)
            {
                let (place, known) = self.reach_global(index, name, node);
                return Some((place, known, None));
            }
            let table = self.expect_table(holder);
            self.reach_field(table, name, node);
            return Some((At(RAX, 0), None, Some(table)));
        }
        let tag = self.likely_tag(key).filter(|tag| is_number(*tag))?;
        let table = self.expect_table(holder);
        self.expect(key, tag);
        let index = self.as_integer(key);
        self.reach_element(table, index);
        Some((At(RAX, 0), None, Some(table)))
    }

    /// Has `routine` search for the key, with the state, the table, the key and `rcx`. It gives 0 if it cannot do.
    fn search(&mut self, holder: Holder, key: usize, value: Option<usize>, routine: *const ()) {
        let table = self.expect_table(holder);
        self.asm.op(LOAD, RSI, In(table));
        self.point_at(RDX, key);
        value.into_iter().for_each(|value| self.point_at(RCX, value));
        self.call_routine(routine);
        self.asm.op(if value.is_some() { TEST_32 } else { TEST }, RAX, In(RAX));
        self.give_up(If::EQUAL);
    }

    pub fn get(&mut self, holder: Holder, i: Instruction) -> Next {
        let (a, key, is_method) = (i.a(), i.c(), i.opcode() == Opcode::GetMethod);
        let Some(table) = self.table_in(holder, key) else { return self.fall_back(i) };
        // SAFETY: samples are alive.
        let look_up = |key| unsafe { cw_look_up(self.lua, table.pointer(), &key).as_ref() };
        let sample = self.sample(key).and_then(look_up).copied().filter(|it| it.tag != tag::NIL);
        let is_element = self.likely_tag(key).is_some_and(is_number);
        let is_absent = sample.is_none() && self.attempt > 0 && !is_element;
        let (place, sure) = match (!is_absent).then(|| self.reach(holder, table, key)).flatten() {
            Some((place, Some(known), _)) => (place, Some(known)),
            Some((place, None, Some(table)))
                if is_element && (self.attempt > 0 || sample.is_none()) =>
            {
                self.expect_plain_element(table, false);
                (place, None)
            }
            Some((place, None, _)) => {
                let likely = sample.filter(|_| self.attempt == 0);
                let tag = likely.map_or(tag::NIL, |it| it.tag);
                self.asm.with(COMPARE_SMALL, past(place, TAG), tag);
                self.retry(if likely.is_some() { If::UNEQUAL } else { If::EQUAL });
                if let At(GLOBALS, node) = place {
                    self.held.globals.extend(likely.map(|sample| (node, sample)));
                }
                (place, likely)
            }
            None => {
                self.search(holder, key, None, cw_look_up as *const ());
                (At(RAX, 0), None)
            }
        };
        if is_method {
            self.move_register(a + 1, i.b());
        }
        match sure {
            Some(sample) => self.fetch(a, place, sample),
            None => self.fetch_any(a, place, sample),
        }
        Some(self.pc + 1)
    }

    pub fn set(&mut self, holder: Holder, i: Instruction) -> Next {
        let (key, value) = (i.b(), i.c());
        let Some(table) = self.table_in(holder, key) else { return self.fall_back(i) };
        let Some((place, known, register)) = self.reach(holder, table, key) else {
            // SAFETY: the state is alive.
            if unsafe { (*self.hosting()).on_made }.is_some()
                && self.constant(key).is_some_and(|it| it.tag == tag::SHORT_STRING)
            {
                return self.in_general(i);
            }
            if self.add_field(holder, table, key, value).is_some() {
                return Some(self.pc + 1);
            }
            // A new key may fail for want of memory, and may move all the nodes.
            self.save_pc(self.pc + 1);
            self.save_top();
            self.search(holder, key, Some(value), routine!(cw_store));
            (self.context.globals, self.held.globals) = (None, Vec::new());
            return Some(self.pc + 1);
        };
        if let Some(table) = register.filter(|_| self.known_tag(key).is_some_and(is_number)) {
            self.expect_plain_element(table, true);
        } else if known.is_none() {
            self.asm.with(COMPARE_SMALL, past(place, TAG), tag::NIL);
            self.restart(If::EQUAL, Goal::Attempt(SEARCHING));
        }
        if let Some(table) = register.filter(|_| self.is_noted()) {
            self.give_up_if_young(table);
        }
        if self.known_tag(value).is_none_or(|tag| tag & tag::COLLECTABLE != 0) {
            // The collector must hear of an object that goes into a table which it has finished with.
            let is_plain = self.known_tag(value).is_none().then(|| {
                self.asm.with(TEST_BYTE, tag_of(value), tag::COLLECTABLE);
                self.asm.jump(If::EQUAL)
            });
            let table = register.unwrap_or_else(|| {
                self.reach_upvalue(i.a());
                self.asm.op(LOAD, RAX, At(RAX, 0));
                RAX
            });
            self.asm.with(TEST_BYTE, At(table, MARKED), BLACK);
            self.restart(If::UNEQUAL, Goal::Attempt(SEARCHING));
            is_plain.into_iter().for_each(|jump| self.asm.land(jump));
        }
        self.write(place, value, known.map(|it| it.tag));
        match place {
            At(GLOBALS, node) => {
                let sample = self
                    .sample(value)
                    .filter(|it| it.tag != tag::NIL && self.known_tag(value).is_some());
                self.held.globals.retain(|global| global.0 != node);
                self.held.globals.extend(sample.map(|sample| (node, sample)));
            }
            // The table may be the globals' too.
            _ if self.known_tag(key) == Some(tag::SHORT_STRING) => self.held.globals.clear(),
            _ => {}
        }
        Some(self.pc + 1)
    }

    /// A reloadable console notes each store into a table that was made in this frame: see `c/lineage.c`.
    fn give_up_if_young(&mut self, table: Register) {
        self.asm.op(LOAD, RDX, At(table, SERIAL));
        self.asm.with(SHIFT_LEFT, In(RDX), 64 - LINEAGE_SHIFT as i32);
        self.asm.with(SHIFT_RIGHT, In(RDX), 64 - LINEAGE_SHIFT as i32);
        self.asm.set(RCX, (self.hosting().addr() + offset_of!(Hosting, young)) as i64);
        self.asm.op(SUBTRACT, RDX, At(RCX, 0));
        self.asm.with(SHIFT_RIGHT, In(RDX), CART_SERIAL_BITS as i32);
        self.give_up(If::EQUAL);
    }

    pub fn length(&mut self, i: Instruction) -> Next {
        match self.likely_tag(i.b()) {
            None => return self.wait_and_see(),
            Some(tag::TABLE) if self.attempt < 2 => {}
            Some(_) => return self.in_general(i),
        }
        let table = self.expect_table(Holder::Register(i.b()));
        self.asm.with(COMPARE_NUMBER, At(table, METATABLE), 0);
        self.give_up(If::UNEQUAL);
        self.asm.op(LOAD, RSI, In(table));
        self.call_routine(routine!(cw_length));
        let result = self.held.fresh(false);
        self.asm.op(LOAD, result, In(RAX));
        self.put_number(i.a(), result, false)
    }
}
