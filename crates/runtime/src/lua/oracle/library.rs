//! Lua's own library functions as the oracles of our quicker versions.

use std::ffi::{CStr, c_char};

use mlua::ffi::lua_CFunction;
use mlua::{Function, Lua};

#[repr(C)]
struct Pair {
    name: *const c_char,
    ours: Option<lua_CFunction>,
    stock: Option<lua_CFunction>,
}

unsafe extern "C" {
    /// The first of an array, which ends with one that has no functions.
    static cw_library_pairs: Pair;
}

fn checks() -> (Lua, mlua::Table) {
    // SAFETY: the checks use `debug` only to give numbers a metatable.
    let lua = unsafe { Lua::unsafe_new() };
    let checks = lua.load(include_str!("library.lua")).set_name("=library").eval().unwrap();
    (lua, checks)
}

#[test]
fn our_library_functions_give_what_luas_own_do() {
    let (lua, checks) = checks();
    let compare: Function = checks.get("compare").unwrap();
    let mut pair = &raw const cw_library_pairs;
    // SAFETY: the array is read up to its end, and holds names and functions for Lua.
    unsafe {
        while let Pair { name, ours: Some(ours), stock: Some(stock) } = *pair {
            let [ours, stock] = [ours, stock].map(|it| lua.create_c_function(it).unwrap());
            let name = CStr::from_ptr(name).to_str().unwrap();
            compare.call::<()>((name, ours, stock)).unwrap_or_else(|error| panic!("{error}"));
            pair = pair.add(1);
        }
    }
}

/// These short ways lie within Lua's own routines, so they are held to others that do the same job.
#[test]
fn numbers_and_joined_strings_read_as_the_library_writes_them() {
    let (_lua, checks) = checks();
    let check: Function = checks.get("check_text").unwrap();
    check.call::<()>(()).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn select_takes_its_values_from_the_varargs_in_place() {
    super::assert_gives(
        "local function each(select, ...)
          local seen = {}
          for _, n in ipairs { 1, 1, 2, 3, 4, 5, 2.0, -1, '#', '2' } do
            local one = select(n, ...)
            local first, second = select(n, ...)
            local last = select(n, 'x', ...)
            seen[#seen + 1] = ('%s%s%s%s%d'):format(one or '-', first or '-', second or '-', last or '-', #{ select(n, ...) })
          end
          return table.concat(seen, ' ')
        end
        return each(select, 'a', 'b', 'c') .. ', ' .. each(type, 'a'):sub(1, 5)",
        "aabx3 aabx3 bbca2 cc-b1 ---c0 ----0 bbca2 cc-c1 33-41 bbca2, numbe",
    );
}
