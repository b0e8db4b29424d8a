//! Values as data, for a test script to read and change between frames.
//!
//! Reading draws no random number and leaves the order of tables alone. An operation fails if a handle has ended, or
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

impl Value {
    pub fn handle(&self) -> Option<Handle> {
        match self {
            Self::Table(handle) | Self::Function(handle) | Self::Other(handle) => Some(*handle),
            _ => None,
        }
    }
}

/// What can be done to a game's values. Each is shown with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `name`, which means what it does in [`Scope::Global`].
    Variable,
    /// `name = value`. If several modules have the name, one must be picked even while their values are the same.
    SetVariable,
    /// `table[key]`, metamethods included.
    Get,
    /// `table[key] = value`, metamethods included.
    Set,
    /// `#table`, metamethods included.
    Length,
    /// The metatable of `table`, whatever its `__metatable` says.
    Metatable,
    /// The keys and values of `table` in turn, in the order of `next`.
    Entries,
    NewTable,
    /// `function(...)`
    Call,
    /// `poke(address, byte)`
    Poke,
}

impl Operation {
    pub fn is_change(self) -> bool {
        matches!(self, Self::SetVariable | Self::Set | Self::Call | Self::Poke)
    }
}

impl Inspector<'_> {
    pub fn perform(
        self,
        operation: Operation,
        arguments: &[Value],
    ) -> Result<Vec<Value>, CartError> {
        if let (Operation::Poke, &[Value::Integer(address), Value::Integer(byte)]) =
            (operation, arguments)
        {
            self.host().machine.ram.poke(address as i32, byte as u8, 8);
            return Ok(Vec::new());
        }
        let variable = self
            .check_arguments(operation, arguments)
            .map_err(|why| CartError::new(ErrorKind::Runtime, why))?;
        let job = match operation {
            Operation::Call => Job::Call,
            Operation::NewTable => Job::Unnoticed,
            _ => Job::Access,
        };
        let (count, mut results) = (arguments.len() as c_int, Vec::new());
        // SAFETY: the stack is given room, and each result is owned only once Lua is done with it.
        let mut work = |lua| unsafe {
            ffi::luaL_checkstack(lua, count + 8, c"too many values".as_ptr());
            for argument in arguments {
                write(lua, argument);
            }
            if operation != Operation::Call {
                // Arguments that are left out count as nil.
                ffi::lua_settop(lua, if operation == Operation::Set { 3 } else { 2 });
            }
            match (operation, &variable) {
                (Operation::SetVariable, Some(variable)) => return self.assign(variable),
                (_, Some(variable)) => push(lua, self.value(variable)),
                (Operation::Get, _) => _ = ffi::lua_gettable(lua, 1),
                (Operation::Set, _) => return ffi::lua_settable(lua, 1),
                (Operation::Length, _) => ffi::lua_pushinteger(lua, ffi::luaL_len(lua, 1)),
                (Operation::Metatable, _) => _ = ffi::lua_getmetatable(lua, 1),
                (Operation::Entries, _) => {
                    ffi::luaL_checktype(lua, 1, ffi::LUA_TTABLE);
                    while ffi::lua_next(lua, 1) != 0 {
                        results.push(read(lua, 2));
                        results.push(read(lua, 3));
                        ffi::lua_pop(lua, 1);
                    }
                    return;
                }
                (Operation::Call, _) => ffi::lua_call(lua, count - 1, ffi::LUA_MULTRET),
                _ => ffi::lua_newtable(lua),
            }
            // A call leaves only its results. The others leave their one result on top.
            ffi::luaL_checkstack(lua, 8, c"too many values".as_ptr());
            let top = ffi::lua_gettop(lua);
            for index in if operation == Operation::Call { 1..=top } else { top..=top } {
                results.push(read(lua, index));
            }
        };
        // SAFETY: the state stands still.
        unsafe { run_job(self.lua, job, &mut work)? };
        Ok(results)
    }

    /// `value` with a handle that holds again, if it held when the snapshot that has been restored was taken.
    pub(crate) fn renewed(self, value: &Value) -> Value {
        let mut value = value.clone();
        if let Value::Table(handle) | Value::Function(handle) | Value::Other(handle) = &mut value {
            handle.era = self.host().era;
        }
        value
    }

    /// Gives the variable that the operation is on, if it is on one.
    fn check_arguments(
        self,
        operation: Operation,
        arguments: &[Value],
    ) -> Result<Option<Variable>, String> {
        if arguments.iter().filter_map(Value::handle).any(|handle| handle.era != self.host().era) {
            return Err("this value is from before the cart was reset".into());
        }
        let name = match (operation, arguments.first()) {
            (Operation::Variable | Operation::SetVariable, Some(Value::String(name))) => {
                String::from_utf8_lossy(name)
            }
            (Operation::Variable | Operation::SetVariable, _) => {
                return Err("a variable's name is a string".into());
            }
            (_, first)
                if operation == Operation::NewTable || first.and_then(Value::handle).is_some() =>
            {
                return Ok(None);
            }
            _ => return Err("this is not one of the cart's objects".into()),
        };
        match self.resolve(&name, Scope::Global) {
            Binding::Global => Ok(Some(Variable::global(&name))),
            Binding::Alike(_) if operation == Operation::SetVariable => {
                Err(self.ambiguity_of(&name))
            }
            Binding::Local(variable) | Binding::Alike(variable) => Ok(Some(variable)),
            Binding::Unresolved(why) => Err(why),
        }
    }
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
