//! The globals that a cart starts with: Lua's libraries less their ways out, and the console's.
//!
//! `load` and the rest of `debug` are made safe in `patches/06-sandbox.patch`.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_CFunction, lua_State};

use super::call::{c_function, nothing, replace};
use super::{api, require};

/// The registry's table of the objects that test scripts hold: each by its index, and each index by its object.
pub const HANDLES: &std::ffi::CStr = c"cartwheel.handles";

/// # Safety
/// `lua` is a new state of a [`Vm`](super::Vm), in a protected call.
pub unsafe fn open(lua: *mut lua_State) {
    let libraries: [(&CStr, lua_CFunction); 7] = [
        (c"_G", ffi::luaopen_base),
        (c"package", ffi::luaopen_package),
        (c"coroutine", ffi::luaopen_coroutine),
        (c"table", ffi::luaopen_table),
        (c"string", ffi::luaopen_string),
        (c"math", ffi::luaopen_math),
        (c"debug", ffi::luaopen_debug),
    ];
    // SAFETY: plain stack work, which leaves the stack as it was.
    unsafe {
        // Otherwise `package` reads LUA_PATH, though a cart is to see nothing of its host.
        ffi::lua_pushboolean(lua, 1);
        ffi::lua_setfield(lua, ffi::LUA_REGISTRYINDEX, c"LUA_NOENV".as_ptr());
        for (name, open) in libraries {
            ffi::luaL_requiref(lua, name.as_ptr(), open, 1);
            ffi::lua_pop(lua, 1);
        }
        for (name, function) in api::functions() {
            ffi::lua_register(lua, name.as_ptr(), function);
        }
        replace(lua, c"math", c"random", api::random::function(), 0);
        replace(lua, c"math", c"randomseed", c_function!(api::random::randomseed), 0);
        // The real one reads stdin.
        replace(lua, c"debug", c"debug", nothing, 0);
        push_harmless_registry(lua);
        replace(lua, c"debug", c"getregistry", first_upvalue, 1);
        require::confine(lua);
        ffi::lua_newtable(lua);
        ffi::lua_setfield(lua, ffi::LUA_REGISTRYINDEX, HANDLES.as_ptr());

        // Lua makes a table with its first large string buffer. Now, that takes no cart's serial.
        ffi::lua_pushstring(lua, c"".as_ptr());
        ffi::lua_getfield(lua, -1, c"rep".as_ptr());
        ffi::lua_pushstring(lua, c"-".as_ptr());
        ffi::lua_pushinteger(lua, 2048);
        ffi::lua_call(lua, 2, 0);
        ffi::lua_pop(lua, 1);
    }
}

/// A table with what carts look for in the registry. C code trusts the real one.
unsafe fn push_harmless_registry(lua: *mut lua_State) {
    // SAFETY: plain stack work.
    unsafe {
        ffi::lua_newtable(lua);
        for index in [ffi::LUA_RIDX_MAINTHREAD, ffi::LUA_RIDX_GLOBALS] {
            ffi::lua_rawgeti(lua, ffi::LUA_REGISTRYINDEX, index);
            ffi::lua_rawseti(lua, -2, index);
        }
        for name in [c"_LOADED", c"_PRELOAD"] {
            ffi::lua_getfield(lua, ffi::LUA_REGISTRYINDEX, name.as_ptr());
            ffi::lua_setfield(lua, -2, name.as_ptr());
        }
    }
}

unsafe extern "C-unwind" fn first_upvalue(lua: *mut lua_State) -> c_int {
    // SAFETY: a C function has spare slots.
    unsafe { ffi::lua_pushvalue(lua, ffi::lua_upvalueindex(1)) };
    1
}
