//! `require` and `package`, reaching only the cart's own modules.

use std::ffi::c_int;
use std::sync::Arc;

use cartwheel_machine::text::printable;
use mlua::ffi::{self, lua_State};

use super::call::{nothing, replace, string_at};
use super::host::{Host, push_text};
use super::layout::cw_hosting;
use super::program::{LateModule, Required};
use crate::Event;
use crate::cart::{DEFAULT_PACKAGE_PATH, Module, ModuleError};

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
            [(c"path", DEFAULT_PACKAGE_PATH), (c"cpath", ""), (c"config", "/\n;\n?\n!\n-\n")]
        {
            ffi::lua_pushlstring(lua, value.as_ptr().cast(), value.len());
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

/// The module that arguments 1 and 2, a name and a path, lead to; or the lines that say why none.
unsafe fn find(lua: *mut lua_State, will_run: bool) -> Result<Arc<Module>, String> {
    // SAFETY: nothing is owned until Lua is done.
    let (texts, Host { program, machine, events, .. }, counts) = unsafe {
        ffi::luaL_checkstring(lua, 1);
        ffi::luaL_checkstring(lua, 2);
        let texts = [1, 2].map(|index| string_at(lua, index).unwrap_or_default());
        (texts, Host::of(lua), (*cw_hosting(lua)).counts)
    };
    let [name, path] = texts.map(|text| String::from_utf8_lossy(text).into_owned());
    let module = program.cart.modules.find(&name, &path).map_err(|error| match error {
        ModuleError::NotFound(tried) => {
            tried.iter().map(|path| format!("\n\tno file '{path}'")).collect()
        }
        ModuleError::Refused(reason) => format!("\n\t{reason}"),
    })?;
    let required = Required { module: module.clone(), name, path };
    // A file that is only searched for may be loaded by hand, so its errors need its name too.
    let is_new = program.modules.insert(module.relative.clone(), required.clone()).is_none();
    if is_new && will_run && machine.running {
        program.late.push(LateModule { required, counts, rng: machine.rng.clone() });
    }
    events.extend(module.warning.clone().filter(|_| is_new).map(Event::Warning));
    Ok(module)
}

unsafe extern "C-unwind" fn search_files(lua: *mut lua_State) -> c_int {
    // SAFETY: plain stack work; the upvalue is the `package` table. Compiling is protected, so the
    // module is dropped before anything can raise an error.
    unsafe {
        ffi::lua_settop(lua, 1);
        ffi::lua_getfield(lua, ffi::lua_upvalueindex(1), c"path".as_ptr());
        let mut is_level_library = false;
        let (text, status) = match find(lua, true) {
            Ok(module) => {
                is_level_library = module.is_level_library();
                (module.relative.clone(), Some(compile(lua, &module.relative, &module.source)))
            }
            Err(reasons) => (reasons, None),
        };
        push_text(lua, text);
        match status {
            None => 1,
            // A module's second argument is usually the name of its file.
            Some(ffi::LUA_OK) if is_level_library => {
                ffi::lua_pop(lua, 1);
                ffi::lua_pushcfunction(lua, warn);
                2
            }
            Some(ffi::LUA_OK) => 2,
            Some(_) => {
                ffi::lua_pop(lua, 1);
                ffi::lua_error(lua)
            }
        }
    }
}

/// Gives the author each line of its argument as a warning.
unsafe extern "C-unwind" fn warn(lua: *mut lua_State) -> c_int {
    // SAFETY: nothing is owned until Lua is done.
    let (text, host) = unsafe {
        ffi::luaL_checkstring(lua, 1);
        (string_at(lua, 1).unwrap_or_default(), Host::of(lua))
    };
    let text = String::from_utf8_lossy(text);
    host.events.extend(text.lines().map(|line| Event::Warning(printable(line))));
    0
}

unsafe extern "C-unwind" fn search_path(lua: *mut lua_State) -> c_int {
    // SAFETY: plain stack work.
    unsafe {
        let (text, results) = find(lua, false)
            .map_or_else(|reasons| (reasons, 2), |module| (module.relative.clone(), 1));
        // The answer is a constant in a built cart, and so is not charged for.
        let spent = (*cw_hosting(lua)).account.spent;
        ffi::lua_pushnil(lua);
        push_text(lua, text);
        (*cw_hosting(lua)).account.spent = spent;
        results
    }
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
