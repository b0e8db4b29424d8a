//! `require` and `package`, reaching only what [`Cart::module`](crate::Cart) allows.

use std::ffi::c_int;
use std::sync::Arc;

use mlua::ffi::{self, lua_State};

use super::call::string_at;
use super::host::{Host, push_text};
use super::library::{nothing, replace};
use crate::cart::{Module, ModuleError};

/// # Safety
/// `lua` is a new state of a [`Vm`](super::Vm) with `package` open, in a protected call.
pub unsafe fn confine(lua: *mut lua_State) {
    // SAFETY: plain stack work, which leaves the stack as it was.
    unsafe {
        replace(lua, c"package", c"searchpath", search_path, 0);
        replace(lua, c"package", c"loadlib", load_library, 0);
        ffi::lua_getglobal(lua, c"package".as_ptr());
        // Lua's own values come from the environment and differ between systems.
        for (name, value) in
            [(c"path", c"?.lua;?/init.lua"), (c"cpath", c""), (c"config", c"/\n;\n?\n!\n-\n")]
        {
            ffi::lua_pushstring(lua, value.as_ptr());
            ffi::lua_setfield(lua, -2, name.as_ptr());
        }
        ffi::lua_getfield(lua, -1, c"searchers".as_ptr());
        ffi::lua_pushvalue(lua, -2);
        ffi::lua_pushcclosure(lua, search_files, 1);
        ffi::lua_rawseti(lua, -2, 2);
        for native_searcher in [3, 4] {
            ffi::lua_pushcfunction(lua, nothing);
            ffi::lua_rawseti(lua, -2, native_searcher);
        }
        ffi::lua_pop(lua, 2);
    }
}

/// Compiles `source` as the chunk `name` and pushes it, or pushes the error. Returns Lua's status.
///
/// # Safety
/// `lua` has room on its stack.
pub unsafe fn compile(lua: *mut lua_State, name: &str, source: &[u8]) -> c_int {
    let name = format!("@{}\0", name.replace('\0', ""));
    // SAFETY: the name ends in a zero byte, and loading is protected, so it is dropped.
    unsafe {
        ffi::luaL_loadbufferx(
            lua,
            source.as_ptr().cast(),
            source.len(),
            name.as_ptr().cast(),
            c"t".as_ptr(),
        )
    }
}

/// Looks for the module that argument 1 names, by the path at `path_index`. Pushes its file's name,
/// or else why there is none.
unsafe fn find<'a>(lua: *mut lua_State, path_index: c_int) -> Option<&'a Module> {
    // SAFETY: all that is owned has gone to the host before Lua allocates. The cart keeps the
    // module alive, and only changes between frames.
    unsafe {
        ffi::luaL_checkstring(lua, 1);
        let [name, path] = [1, path_index].map(|index| string_at(lua, index).unwrap_or_default());
        let program = &mut Host::of(lua).program;
        let found =
            program.cart.module(&String::from_utf8_lossy(name), &String::from_utf8_lossy(path));
        let (text, module) = match found {
            Ok(module) => {
                let kept = program
                    .modules
                    .entry(module.relative.clone())
                    .or_insert_with(|| module.clone());
                (
                    module.relative.clone(),
                    Some(Arc::as_ptr(if **kept == *module { kept } else { &module })),
                )
            }
            Err(ModuleError::NotFound(tried)) => {
                (tried.into_iter().map(|path| format!("\n\tno file '{path}'")).collect(), None)
            }
            Err(ModuleError::Refused(reason)) => (format!("\n\t{reason}"), None),
        };
        push_text(lua, text);
        module.map(|module| &*module)
    }
}

unsafe extern "C-unwind" fn search_files(lua: *mut lua_State) -> c_int {
    // SAFETY: plain stack work; the upvalue is the `package` table.
    unsafe {
        ffi::lua_settop(lua, 1);
        ffi::lua_getfield(lua, ffi::lua_upvalueindex(1), c"path".as_ptr());
        let Some(module) = find(lua, 2) else { return 1 };
        if compile(lua, &module.relative, &module.source) != ffi::LUA_OK {
            ffi::lua_error(lua);
        }
        ffi::lua_insert(lua, -2);
    }
    2
}

unsafe extern "C-unwind" fn search_path(lua: *mut lua_State) -> c_int {
    // SAFETY: plain stack work.
    unsafe {
        ffi::luaL_checkstring(lua, 2);
        if find(lua, 2).is_some() {
            return 1;
        }
        ffi::lua_pushnil(lua);
        ffi::lua_insert(lua, -2);
    }
    2
}

unsafe extern "C-unwind" fn load_library(lua: *mut lua_State) -> c_int {
    // SAFETY: a C function has spare slots.
    unsafe {
        ffi::lua_pushnil(lua);
        ffi::lua_pushstring(lua, c"carts cannot load native code".as_ptr());
        ffi::lua_pushstring(lua, c"absent".as_ptr());
    }
    3
}
