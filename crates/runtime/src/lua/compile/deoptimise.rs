//! Handing over to the interpreter at a stub: the values, tables and frames that compiled code has done without are made.

use std::ffi::c_int;
use std::ptr::with_exposed_provenance_mut;

use mlua::ffi::lua_State;

use super::backend::offset_at_stub;
use super::context::{Home, Top, Typed, Unmade};
use super::ir::Value;
use super::nodes::Nodes;
use super::routines::cw_try_table;
use super::unit::Stub;
use crate::abi::compiled::*;
use crate::lua::layout::{Frame, LuaClosure, State, TValue, Table, tag};

unsafe extern "C-unwind" {
    fn cw_collect_keeping(lua: *mut lua_State, values: *const TValue, count: usize);
    fn cw_fail_for_memory(lua: *mut lua_State) -> !;
    fn cw_push_frame(
        lua: *mut lua_State,
        function: *mut TValue,
        base: *mut TValue,
        wanted: c_int,
        is_metamethod: bool,
        is_tail: bool,
    );
    pub fn cw_finish_metamethods(lua: *mut lua_State, count: usize);
}

/// A Lua call that is running, and has stopped at a stub or in the interpreter.
#[derive(Clone, Copy)]
pub struct Stopped {
    pub lua: *mut lua_State,
    /// The machine's frame, with the saved registers. Null in the interpreter.
    registers: *const u8,
}

impl Stopped {
    /// # Safety
    /// The call stays as it is for as long as this is used.
    pub unsafe fn new(lua: *mut lua_State, registers: *const u8) -> Self {
        Self { lua, registers }
    }

    pub fn frame<'a>(self) -> &'a mut Frame {
        // SAFETY: a Lua function is running.
        unsafe { &mut *(*self.lua.cast::<State>()).frame }
    }

    pub fn closure(self) -> *const LuaClosure {
        // SAFETY: as above.
        unsafe { (*self.frame().function).pointer() }
    }

    pub fn bits(self, home: Home) -> i64 {
        match home {
            Home::Constant { bits, .. } => bits,
            // SAFETY: the stub has saved the registers.
            Home::At { location, .. } => unsafe {
                *self
                    .registers
                    .offset(offset_at_stub(location).expect("a stub's value has a place") as isize)
                    .cast()
            },
            Home::Unmade => 0,
        }
    }

    /// `made` has the tables that were unmade. One that it lacks comes out as nil.
    fn value(self, stub: &Stub, made: &[(Value, *mut Table)], typed: Typed) -> TValue {
        match stub.homes.iter().find(|(value, _)| *value == typed.value) {
            Some((_, Home::Unmade)) => {
                let table = made.iter().find(|(value, _)| *value == typed.value);
                table.map_or(TValue::NIL, |(_, table)| TValue::object(table.cast(), tag::TABLE))
            }
            Some((_, home)) => {
                TValue::object(with_exposed_provenance_mut(self.bits(*home) as usize), typed.tag)
            }
            None => TValue::NIL,
        }
    }

    unsafe fn write_slots(self, stub: &Stub, made: &[(Value, *mut Table)]) {
        for (index, slot) in stub.context.slots.iter().enumerate().filter(|(_, slot)| slot.is_dirty)
        {
            let value = self.value(stub, made, slot.typed().expect("a dirty slot has its value"));
            // SAFETY: compiled code has that slot.
            unsafe { *self.frame().base.add(index) = value };
        }
    }

    /// Makes the tables and writes the slots. False if memory has run out. Nothing is collected meanwhile.
    unsafe fn make_tables(self, stub: &Stub) -> bool {
        let unmade = &stub.context.unmade;
        // SAFETY: the names are alive, and each table has the sizes that it is filled to.
        unsafe {
            let layouts: Vec<_> = unmade.iter().map(|it| Nodes::of(it)).collect();
            let make = |(it, nodes): (&Unmade, &Nodes)| {
                (
                    it.table,
                    cw_try_table(self.lua, it.elements.len(), nodes.nodes.len(), it.age as usize),
                )
            };
            let made: Vec<_> = unmade.iter().zip(&layouts).map(make).collect();
            if made.iter().any(|(_, table)| table.is_null()) {
                return false;
            }
            for ((unmade, nodes), &(_, table)) in unmade.iter().zip(&layouts).zip(&made) {
                fill(table, unmade, nodes, |typed| self.value(stub, &made, typed));
            }
            self.write_slots(stub, &made);
        }
        true
    }

    unsafe fn collect_garbage(self, stub: &Stub) {
        let names = stub.context.unmade.iter().flat_map(|it| &it.fields).map(|(name, _)| *name);
        let names =
            names.map(|name| TValue::object(with_exposed_provenance_mut(name), tag::SHORT_STRING));
        let parts =
            stub.context.unmade.iter().flat_map(Unmade::parts).map(|it| self.value(stub, &[], it));
        let kept: Vec<_> = parts.chain(names).collect();
        // SAFETY: all else that is in use is on the stack, and this collection cannot fail.
        unsafe {
            self.write_slots(stub, &[]);
            cw_collect_keeping(self.lua, kept.as_ptr(), kept.len());
        }
    }

    /// Puts the call as the interpreter would have it before the stub's instruction. Gives how many metamethods are
    /// then running, which [`cw_finish_metamethods`] must see to. It may fail for want of memory.
    ///
    /// # Safety
    /// The call has stopped at this stub.
    pub unsafe fn deoptimise(self, stub: &Stub) -> usize {
        let (context, base) = (&stub.context, self.frame().base);
        // SAFETY: the caller says so. The stack does not move, and nothing with a destructor is live where Lua may fail.
        unsafe {
            let top = &raw mut (*self.lua.cast::<State>()).top;
            match (context.top, context.calls.last()) {
                (Top::At(end), _) => *top = base.add(end),
                (Top::Closed, Some(call)) => {
                    *top = base.add(call.base + usize::from((*call.proto).registers))
                }
                (Top::Closed, None) => *top = self.frame().top,
                (Top::Stored, _) => {}
            }
            let go_to = |pc: usize| self.frame().pc = (*(*self.closure()).code).code.add(pc);
            if !self.make_tables(stub) {
                go_to(context.calls.first().map_or(stub.pc, |call| call.caller_pc) + 1);
                self.collect_garbage(stub);
                if !self.make_tables(stub) {
                    cw_fail_for_memory(self.lua);
                }
            }
            for call in &context.calls {
                go_to(call.caller_pc + 1);
                let (function, base) = (base.add(call.function), base.add(call.base));
                cw_push_frame(
                    self.lua,
                    function,
                    base,
                    call.wanted,
                    call.is_metamethod,
                    call.tail_calls > 0,
                );
            }
            go_to(stub.pc);
        }
        context.calls.iter().filter(|call| call.is_metamethod).count()
    }
}

/// # Safety
/// The table is new and empty, with just the room for these parts.
unsafe fn fill(table: *mut Table, unmade: &Unmade, nodes: &Nodes, value: impl Fn(Typed) -> TValue) {
    // SAFETY: the caller says so.
    unsafe {
        for (index, element) in unmade.elements.iter().enumerate() {
            *(*table).array.add(index) = value(*element);
        }
        for (index, node) in nodes.nodes.iter().enumerate() {
            let Some((name, field)) = node.field.map(|it| unmade.fields[it]) else { continue };
            let node = (*table).nodes.add(index);
            (*node).value = value(field);
            *node.byte_add(NODE_KEY as usize).cast() =
                [name as i64, nodes.tag_and_link(index, tag::SHORT_STRING)];
        }
        if !unmade.fields.is_empty() {
            *table.byte_add(LAST_FREE as usize).cast() =
                (*table).nodes.byte_add(nodes.last_free_offset() as usize);
            *table.byte_add(ABSENT_METAMETHODS as usize).cast::<u8>() = 0;
        }
        if !unmade.metatable.is_nil() {
            (*table).metatable = value(unmade.metatable).pointer();
        }
    }
}
