//! Values as data, for a test script or the fuzzer to read and change between frames.
//!
//! Reading draws no random number and leaves the order of tables alone. Each method fails if a handle has ended, or
//! if the cart's code does.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::Inspector;
use super::resolve::{Binding, Scope};
use super::variables::Variable;
use crate::error::{CartError, ErrorKind};
use crate::lua::job::{Job, run_job};
use crate::lua::layout::{peek, push, string_bytes};
use crate::lua::{HANDLES, Host};

/// Stands for an object of the cart's, and keeps it alive. The same object has the same handle. It
/// ends when the cart starts anew or a snapshot is restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    era: u64,
    index: i64,
}

/// A Lua value of the cart's.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(Vec<u8>),
    Table(Handle),
    Function(Handle),
    /// A coroutine.
    Other(Handle),
}

impl Inspector<'_> {
    /// The cart's top-level local of this name, else the global, else a module's top-level local. A name such as
    /// `bullets::list` picks the local of one file.
    ///
    /// It fails for a name that several modules have with different values, and for a local of the cart's that
    /// no function uses, as Lua does not keep those.
    pub fn variable(self, name: &str) -> Result<Value, CartError> {
        let variable = match self.resolve(name, Scope::Global) {
            Binding::Global => Variable::global(name),
            Binding::Local(variable) | Binding::Alike(variable) => variable,
            Binding::Unresolved(why) => return Err(refusal(why)),
        };
        // SAFETY: the stack has room, and no code runs.
        self.one(&[], |lua| unsafe { push(lua, self.value(&variable)) })
    }

    /// Sets what [`variable`](Self::variable) reads. If several modules have the name, one must be picked even
    /// while their values are the same.
    pub fn set_variable(self, name: &str, value: &Value) -> Result<(), CartError> {
        let variable = match self.resolve(name, Scope::Global) {
            Binding::Global => Variable::global(name),
            Binding::Local(variable) => variable,
            Binding::Alike(_) => return Err(refusal(self.ambiguity_of(name))),
            Binding::Unresolved(why) => return Err(refusal(why)),
        };
        // SAFETY: the operand is pushed, and no code runs.
        let assign = |lua| unsafe {
            self.assign(&variable);
            ffi::lua_settop(lua, 0);
        };
        self.with_stack(Job::Access, std::slice::from_ref(value), assign).map(drop)
    }

    /// The table's metatable or nil, whatever its `__metatable` says.
    pub fn metatable(self, table: Handle) -> Result<Value, CartError> {
        // SAFETY: the operand is pushed.
        self.one(&[Value::Table(table)], |lua| unsafe {
            if ffi::lua_getmetatable(lua, 1) == 0 {
                ffi::lua_pushnil(lua);
            }
        })
    }

    /// `table[key]`, metamethods included.
    pub fn get(self, table: Handle, key: &Value) -> Result<Value, CartError> {
        // SAFETY: the operands are pushed.
        self.one(&[Value::Table(table), key.clone()], |lua| unsafe {
            _ = ffi::lua_gettable(lua, 1)
        })
    }

    /// `table[key] = value`, metamethods included.
    pub fn set(self, table: Handle, key: &Value, value: &Value) -> Result<(), CartError> {
        // SAFETY: the operands are pushed.
        self.with_stack(
            Job::Access,
            &[Value::Table(table), key.clone(), value.clone()],
            |lua| unsafe { ffi::lua_settable(lua, 1) },
        )
        .map(drop)
    }

    /// `#table`, metamethods included.
    pub fn length(self, table: Handle) -> Result<i64, CartError> {
        let mut length = 0;
        self.with_stack(Job::Access, &[Value::Table(table)], |lua| {
            // SAFETY: the operand is pushed.
            length = unsafe { ffi::luaL_len(lua, 1) }
        })?;
        Ok(length)
    }

    /// The table's keys and values, in the order of `next`.
    pub fn entries(self, table: Handle) -> Result<Vec<(Value, Value)>, CartError> {
        let mut entries = Vec::new();
        // SAFETY: the operand is pushed, and each value is owned only once Lua is done with it.
        self.with_stack(Job::Access, &[Value::Table(table)], |lua| unsafe {
            ffi::luaL_checktype(lua, 1, ffi::LUA_TTABLE);
            ffi::lua_pushnil(lua);
            while ffi::lua_next(lua, 1) != 0 {
                (2..=3).for_each(|index| entries.push(read(lua, index)));
                ffi::lua_pop(lua, 1);
            }
        })?;
        Ok(entries.chunks(2).map(|entry| (entry[0].clone(), entry[1].clone())).collect())
    }

    /// An empty table, to be filled and given to the cart.
    pub fn new_table(self) -> Result<Value, CartError> {
        // SAFETY: the stack has room.
        let made = self.with_stack(Job::Unnoticed, &[], |lua| unsafe { ffi::lua_newtable(lua) });
        Ok(made?.remove(0))
    }

    /// Calls a function of the cart's, under the limits of one frame.
    pub fn call(self, function: Handle, arguments: &[Value]) -> Result<Vec<Value>, CartError> {
        let operands = [&[Value::Function(function)], arguments].concat();
        // SAFETY: the operands are pushed.
        self.with_stack(Job::Call, &operands, |lua| unsafe {
            ffi::lua_call(lua, arguments.len() as c_int, ffi::LUA_MULTRET)
        })
    }

    fn one(self, operands: &[Value], work: impl FnMut(*mut lua_State)) -> Result<Value, CartError> {
        Ok(self.with_stack(Job::Access, operands, work)?.pop().unwrap_or(Value::Nil))
    }

    /// Runs `work` with `operands` on the stack, and returns what it leaves there.
    fn with_stack(
        self,
        job: Job,
        operands: &[Value],
        mut work: impl FnMut(*mut lua_State),
    ) -> Result<Vec<Value>, CartError> {
        let era = self.host().era;
        let has_ended = |value: &Value| matches!(value, Value::Table(handle) | Value::Function(handle) | Value::Other(handle) if handle.era != era);
        if operands.iter().any(has_ended) {
            return Err(CartError::new(
                ErrorKind::Runtime,
                "this value is from before the cart was reset",
            ));
        }
        let mut results = Vec::new();
        // SAFETY: the stack is given room, and each result is owned only once Lua is done with it.
        let mut run = |lua| unsafe {
            ffi::luaL_checkstack(lua, operands.len() as c_int + 8, c"too many values".as_ptr());
            operands.iter().for_each(|operand| write(lua, operand));
            work(lua);
            ffi::luaL_checkstack(lua, 8, c"too many values".as_ptr());
            (1..=ffi::lua_gettop(lua)).for_each(|index| results.push(read(lua, index)));
        };
        // SAFETY: the state stands still.
        unsafe { run_job(self.lua, job, &mut run)? };
        Ok(results)
    }
}

fn refusal(why: String) -> CartError {
    CartError::new(ErrorKind::Runtime, why)
}

unsafe fn handle(lua: *mut lua_State, index: c_int) -> Handle {
    // SAFETY: plain stack work in a job, which leaves the stack as it was.
    unsafe {
        ffi::lua_getfield(lua, ffi::LUA_REGISTRYINDEX, HANDLES.as_ptr());
        ffi::lua_pushvalue(lua, index);
        ffi::lua_rawget(lua, -2);
        let mut known = ffi::lua_tointeger(lua, -1);
        if known == 0 {
            known = ffi::lua_rawlen(lua, -2) as i64 + 1;
            ffi::lua_pushvalue(lua, index);
            ffi::lua_rawseti(lua, -3, known);
            ffi::lua_pushvalue(lua, index);
            ffi::lua_pushinteger(lua, known);
            ffi::lua_rawset(lua, -4);
        }
        ffi::lua_pop(lua, 2);
        Handle { era: Host::of(lua).era, index: known }
    }
}

unsafe fn read(lua: *mut lua_State, index: c_int) -> Value {
    // SAFETY: the type says how to read the value.
    unsafe {
        match ffi::lua_type(lua, index) {
            ffi::LUA_TNIL => Value::Nil,
            ffi::LUA_TBOOLEAN => Value::Boolean(ffi::lua_toboolean(lua, index) != 0),
            ffi::LUA_TNUMBER if ffi::lua_isinteger(lua, index) != 0 => {
                Value::Integer(ffi::lua_tointeger(lua, index))
            }
            ffi::LUA_TNUMBER => Value::Float(ffi::lua_tonumber(lua, index)),
            ffi::LUA_TSTRING => {
                let depth = (ffi::lua_gettop(lua) - index) as usize;
                Value::String(string_bytes(peek(lua, depth).pointer()).to_vec())
            }
            ffi::LUA_TTABLE => Value::Table(handle(lua, index)),
            ffi::LUA_TFUNCTION => Value::Function(handle(lua, index)),
            _ => Value::Other(handle(lua, index)),
        }
    }
}

unsafe fn write(lua: *mut lua_State, value: &Value) {
    // SAFETY: plain stack work in a job, which leaves one more value.
    unsafe {
        match value {
            Value::Nil => ffi::lua_pushnil(lua),
            Value::Boolean(boolean) => ffi::lua_pushboolean(lua, (*boolean).into()),
            Value::Integer(integer) => ffi::lua_pushinteger(lua, *integer),
            Value::Float(float) => ffi::lua_pushnumber(lua, *float),
            Value::String(text) => _ = ffi::lua_pushlstring(lua, text.as_ptr().cast(), text.len()),
            Value::Table(handle) | Value::Function(handle) | Value::Other(handle) => {
                ffi::lua_getfield(lua, ffi::LUA_REGISTRYINDEX, HANDLES.as_ptr());
                ffi::lua_rawgeti(lua, -1, handle.index);
                ffi::lua_remove(lua, -2);
            }
        }
    }
}
