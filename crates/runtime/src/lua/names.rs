//! Finding a cart's objects by serial, and its fields and upvalues by name. None of it allocates in Lua.

use std::ffi::{c_char, c_int};

use mlua::ffi::lua_State;

use super::host::Host;
use super::layout::{LuaClosure, Serial, TValue, Table, cw_hosting, items, string_bytes, tag};
use crate::abi::SERIAL_STEP;

unsafe extern "C" {
    fn cw_find(lua: *mut lua_State, serial: Serial, found: *mut TValue) -> c_int;
    fn cw_is_dead(lua: *mut lua_State, object: *const TValue) -> c_int;
    fn cw_globals(lua: *mut lua_State) -> *const TValue;
    fn cw_raw_get(table: *mut Table, key: *const TValue) -> *const TValue;
    fn cw_raw_field(
        lua: *mut lua_State,
        table: *mut Table,
        name: *const c_char,
        length: usize,
    ) -> *const TValue;
}

/// # Safety
/// Here and below, `lua` belongs to a [`Vm`](super::Vm) and stands still. What is found holds until it next runs.
pub unsafe fn globals(lua: *mut lua_State) -> TValue {
    // SAFETY: the caller says so.
    unsafe { *cw_globals(lua) }
}

/// # Safety
/// See [`globals`]. `table` is one.
pub unsafe fn raw_field(lua: *mut lua_State, table: TValue, name: &[u8]) -> TValue {
    // SAFETY: the caller says so.
    unsafe { *cw_raw_field(lua, table.pointer(), name.as_ptr().cast(), name.len()) }
}

/// # Safety
/// See [`globals`]. `table` is one.
pub unsafe fn raw_get(table: TValue, key: &TValue) -> TValue {
    // SAFETY: the caller says so.
    unsafe { *cw_raw_get(table.pointer(), key) }
}

/// The table, function or coroutine with this serial, if there is one now.
///
/// # Safety
/// See [`globals`].
pub unsafe fn object(lua: *mut lua_State, serial: Serial) -> Option<TValue> {
    // SAFETY: the caller says so, and `found` is emptied when any object in it is freed.
    unsafe {
        let found = &mut Host::of(lua).probes.found;
        let made = *(*cw_hosting(lua)).counts.get((serial % SERIAL_STEP) as usize)?;
        let has_been_made = |then: u64| (then + 1..=made).contains(&(serial / SERIAL_STEP));
        if found.get(&serial).is_none_or(|known| known.is_err_and(has_been_made)) {
            let mut value = TValue::NIL;
            found.insert(
                serial,
                if cw_find(lua, serial, &mut value) != 0 { Ok(value) } else { Err(made) },
            );
        }
        found[&serial].ok().filter(|value| cw_is_dead(lua, value) == 0)
    }
}

/// The names of a Lua function's upvalues, in order.
///
/// # Safety
/// See [`globals`].
pub unsafe fn upvalue_names<'a>(function: TValue) -> impl Iterator<Item = &'a [u8]> {
    // SAFETY: the tag says what the payload is.
    unsafe {
        let code = (function.tag == tag::CLOSURE)
            .then(|| (*function.pointer::<LuaClosure>()).code.as_ref());
        let names =
            code.flatten().map_or(&[][..], |code| items(code.upvalue_names, code.upvalue_count));
        names.iter().map(|upvalue| string_bytes(upvalue.name))
    }
}
