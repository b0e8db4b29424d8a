//! Finding a cart's objects by serial, and its top-level locals by name. Neither allocates in Lua.

use std::ffi::{c_char, c_int};

use mlua::ffi::lua_State;
use rustc_hash::FxHashMap;

use super::capture::capture;
use super::host::Host;
use super::layout::{
    LuaClosure, SERIAL_TOP_CELL, Serial, TValue, Table, cw_hosting, items, string_bytes, tag,
};
use super::probe::Names;
use super::program::Source;

unsafe extern "C" {
    fn cw_find(lua: *mut lua_State, serial: Serial, found: *mut TValue) -> c_int;
    fn cw_is_dead(lua: *mut lua_State, object: *const TValue) -> c_int;
    fn cw_globals(lua: *mut lua_State) -> *const TValue;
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

/// The table, function or coroutine with this serial, if there is one now.
///
/// # Safety
/// See [`globals`].
pub unsafe fn object(lua: *mut lua_State, serial: Serial) -> Option<TValue> {
    // SAFETY: the caller says so, and `found` is emptied when any object in it is freed.
    unsafe {
        let (found, made) =
            (&mut Host::of(lua).probes.found, *(*cw_hosting(lua)).counts.get(serial as usize % 8)?);
        let has_been_made = |then: u64| (then + 1..=made).contains(&(serial / 8));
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

/// What a name means between frames: the cart's top-level local, else the global, else a module's top-level
/// local. For a local this gives a function that uses it, and which of its upvalues it is.
///
/// # Safety
/// See [`globals`].
pub unsafe fn top_local(lua: *mut lua_State, name: &[u8]) -> Option<(TValue, usize)> {
    // SAFETY: the caller says so.
    unsafe {
        for _ in 0..2 {
            let (user, in_module) = *top_locals(lua).users.get(name)?;
            if in_module && raw_field(lua, globals(lua), name).tag != tag::NIL {
                return None;
            }
            let place =
                |function| Some((function, upvalue_names(function).position(|it| it == name)?));
            match object(lua, user).and_then(place) {
                // That function has gone, but others may still use the local.
                None => Host::of(lua).probes.names = None,
                found => return found,
            }
        }
        None
    }
}

/// # Safety
/// See [`globals`].
pub unsafe fn top_local_names(lua: *mut lua_State) -> Vec<Vec<u8>> {
    // SAFETY: the caller says so.
    unsafe { top_locals(lua) }.users.keys().cloned().collect()
}

unsafe fn top_locals<'a>(lua: *mut lua_State) -> &'a Names {
    // SAFETY: the caller says so.
    let (Host { probes, program, .. }, made) =
        unsafe { (Host::of(lua), (*cw_hosting(lua)).counts[SERIAL_TOP_CELL as usize]) };
    let cart = Source::Cart(program.cart.clone());
    probes.names.take_if(|Names { as_of, .. }| as_of.0 != made || !as_of.1.is(&cart));
    probes.names.get_or_insert_with(|| {
        // SAFETY: as above.
        let graph = unsafe { capture(lua) }.graph;
        // The oldest function that uses a local is the likeliest to be there at other times too.
        let mut oldest = FxHashMap::default();
        for (function, _, cells) in graph.closures() {
            let serial = graph.objects[function].serial;
            for (_, cell) in cells {
                let known = oldest.entry(*cell).or_insert(serial);
                *known = serial.min(*known);
            }
        }
        let main_chunk = format!("@{}", program.main_chunk());
        let user = |(home, cell): (&super::graph::Home, _)| {
            (home.name.to_vec(), (oldest[&cell], *home.chunk != *main_chunk.as_bytes()))
        };
        let mut users: Vec<_> = graph.top_cells().into_iter().map(user).collect();
        // The cart's own come last, and so win.
        users.sort_by_key(|(_, (_, in_module))| !in_module);
        Names { as_of: (made, cart), users: users.into_iter().collect() }
    })
}
