//! An expression that is worked out after every frame of a search, and so is compiled only once.
//!
//! Its function is kept in the game's own heap, in the registry. So a restore brings back a function that fits the
//! variables of that time, and `reset()` drops it with them.

use std::ffi::c_int;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use mlua::ffi::{self, lua_State};

use super::evaluate::cw_pcall_leaf;
use super::{EvalError, Inspector, Scope};
use crate::abi::IS_NO_LEAF;
use crate::lua::console_functions;
use crate::lua::job::{Job, run_job};
use crate::lua::layout::{SERIAL_TOP_CELL, TValue, cw_hosting, peek, tag};
use crate::lua::names::{globals, raw_field};
use crate::lua::show::Style;

/// A Lua expression over a game's variables, as [`Inspector::evaluate`] takes it.
#[derive(Clone)]
pub struct Formula {
    text: String,
    /// Where the registry has its function. One below is the count of top-level locals when that was compiled.
    key: i64,
}

impl Formula {
    pub fn new(text: &str) -> Self {
        // Two formulas with one key would share a function, so it has nearly all the bits that there are.
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
        let key = -2 - 2 * (hash >> 3) as i64;
        Self { text: text.into(), key }
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

/// The first two values of a formula.
#[derive(Clone, Copy, Default)]
pub struct Answer {
    /// Whether the first is true, as `if` would take it.
    pub is_true: bool,
    pub numbers: [Option<f64>; 2],
}

impl Inspector<'_> {
    /// Works a formula out, with no side effects on the game.
    pub fn answer(self, formula: &Formula) -> Result<Answer, EvalError> {
        let mut quick = self.call_compiled(formula);
        if matches!(quick, Quick::NotCompiled) {
            self.compile_formula(formula);
            quick = self.call_compiled(formula);
        }
        match quick {
            Quick::Done(answer) => answer.map_err(|error| self.as_told(error, &formula.text)),
            Quick::NotCompiled | Quick::NeedsCopy => self.answer_slowly(formula),
        }
    }

    fn answer_slowly(self, formula: &Formula) -> Result<Answer, EvalError> {
        let style = Style { depth: 0, ..Style::GLANCE };
        let values = self.evaluate(&formula.text, Scope::Global, style)?;
        Ok(Answer {
            is_true: values.first().is_some_and(|value| value.is_true()),
            numbers: [0, 1].map(|n| values.get(n)?.text.parse().ok()),
        })
    }

    /// A module that has been loaded since may have given a name its meaning.
    fn top_locals_made(self) -> i64 {
        // SAFETY: the state stands still.
        unsafe { (*cw_hosting(self.lua)).counts[SERIAL_TOP_CELL as usize] as i64 }
    }

    fn compile_formula(self, formula: &Formula) {
        let made = self.top_locals_made();
        // SAFETY: plain stack work, in a job.
        self.compile_expression(&formula.text, &|| unsafe {
            ffi::lua_rawseti(self.lua, ffi::LUA_REGISTRYINDEX, formula.key);
            ffi::lua_pushinteger(self.lua, made + 1);
            ffi::lua_rawseti(self.lua, ffi::LUA_REGISTRYINDEX, formula.key - 1);
        });
    }

    fn call_compiled(self, formula: &Formula) -> Quick {
        let (mut result, made) = (Quick::NotCompiled, self.top_locals_made());
        // SAFETY: plain stack work, in a job.
        let mut work = |lua| unsafe {
            ffi::lua_rawgeti(lua, ffi::LUA_REGISTRYINDEX, formula.key - 1);
            if ffi::lua_tointeger(lua, -1) != made + 1 {
                return;
            }
            ffi::lua_settop(lua, 0);
            ffi::lua_rawgeti(lua, ffi::LUA_REGISTRYINDEX, formula.key);
            result = match cw_pcall_leaf(lua, 0) {
                ffi::LUA_OK => {
                    ffi::lua_settop(lua, 2);
                    let number = |value: TValue| {
                        (value.basic_type() == ffi::LUA_TNUMBER).then(|| value.as_float())
                    };
                    Quick::Done(Ok(Answer {
                        is_true: ffi::lua_toboolean(lua, 1) != 0,
                        numbers: [number(peek(lua, 1)), number(peek(lua, 0))],
                    }))
                }
                IS_NO_LEAF => Quick::NeedsCopy,
                _ => Quick::Done(Err(self.failure(0))),
            };
        };
        // SAFETY: the state stands still.
        unsafe { run_job(self.lua, Job::Scratch, &mut work) }.map_or(Quick::NeedsCopy, |()| result)
    }
}

enum Quick {
    Done(Result<Answer, EvalError>),
    NotCompiled,
    /// It calls something that may change the game, which must then be undone.
    NeedsCopy,
}

/// Whether a call only reads. It is asked as the call begins.
#[unsafe(no_mangle)]
unsafe extern "C" fn cw_is_harmless(
    lua: *mut lua_State,
    function: &TValue,
    arguments: c_int,
) -> c_int {
    const OF_MATH: [&[u8]; 6] = [b"abs", b"floor", b"ceil", b"min", b"max", b"sqrt"];
    if function.tag != tag::BUILTIN {
        return 0;
    }
    let only_reads = |name: &[u8]| match name {
        b"mget" | b"fget" | b"peek" | b"peek1" | b"peek2" | b"peek4" => true,
        b"pmem" => arguments == 1,
        _ => false,
    };
    let of_console = console_functions().find(|&(_, known)| known as *mut () == function.pointer());
    // SAFETY: the state is in a hook, and looking a field up allocates nothing.
    let is_of_math = || unsafe {
        let math = raw_field(lua, globals(lua), b"math");
        let is_it = |name| {
            let known = raw_field(lua, math, name);
            known.tag == tag::BUILTIN && known.pointer::<()>() == function.pointer()
        };
        math.tag == tag::TABLE && OF_MATH.into_iter().any(is_it)
    };
    of_console.map_or_else(is_of_math, |(name, _)| only_reads(name.to_bytes())).into()
}
