//! Reading and changing a cart's variables from outside, between frames.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::call::string_at;
use super::handles::{HANDLES, Handle};
use super::host::Host;
use super::layout::push;
use super::names::top_local;
use super::vm::Vm;
use crate::error::{CartError, ErrorKind};

/// A Lua value of the cart's.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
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

/// A view of a cart's Lua state. It draws no random number and leaves the order of tables alone; only
/// what it is asked to change or call has an effect. See [`Console::inspect`](crate::Console::inspect).
///
/// Each method fails if the cart has not started, a handle has ended, or the cart's code fails.
pub struct Inspector<'a>(pub(crate) &'a mut Vm);

impl Inspector<'_> {
    /// The cart's top-level local of this name, else the global, else a module's top-level local.
    /// Lua keeps only those locals that some function uses.
    pub fn variable(&mut self, name: &str) -> Result<Value, CartError> {
        match self.local(name)? {
            // SAFETY: the function is pushed.
            Some((function, upvalue)) => self.one(&[function], |lua| unsafe {
                ffi::lua_getupvalue(lua, 1, upvalue);
            }),
            None => self.global(name),
        }
    }

    /// Sets what [`variable`](Self::variable) reads.
    pub fn set_variable(&mut self, name: &str, value: &Value) -> Result<(), CartError> {
        if let Some((function, upvalue)) = self.local(name)? {
            // SAFETY: the operands are pushed.
            let set = |lua| unsafe { _ = ffi::lua_setupvalue(lua, 1, upvalue) };
            return self.run(&[function, value.clone()], set).map(drop);
        }
        // SAFETY: the operands are pushed.
        let set = |lua| unsafe {
            ffi::lua_pushglobaltable(lua);
            ffi::lua_insert(lua, 1);
            ffi::lua_rawset(lua, 1);
        };
        self.run(&[Value::String(name.into()), value.clone()], set).map(drop)
    }

    /// `table[key]`, metamethods included.
    pub fn get(&mut self, table: Handle, key: &Value) -> Result<Value, CartError> {
        // SAFETY: the operands are pushed.
        self.one(&[Value::Table(table), key.clone()], |lua| unsafe {
            _ = ffi::lua_gettable(lua, 1)
        })
    }

    /// `table[key] = value`, metamethods included.
    pub fn set(&mut self, table: Handle, key: &Value, value: &Value) -> Result<(), CartError> {
        // SAFETY: the operands are pushed.
        self.run(&[Value::Table(table), key.clone(), value.clone()], |lua| unsafe {
            ffi::lua_settable(lua, 1)
        })
        .map(drop)
    }

    /// `#table`, metamethods included.
    pub fn length(&mut self, table: Handle) -> Result<i64, CartError> {
        let mut length = 0;
        // SAFETY: the operand is pushed.
        self.run(&[Value::Table(table)], |lua| length = unsafe { ffi::luaL_len(lua, 1) })?;
        Ok(length)
    }

    /// The table's keys and values, in the order of `next`.
    pub fn entries(&mut self, table: Handle) -> Result<Vec<(Value, Value)>, CartError> {
        let mut entries = Vec::new();
        // SAFETY: the operand is pushed, and each value is owned only once Lua is done with it.
        self.run(&[Value::Table(table)], |lua| unsafe {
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
    pub fn new_table(&mut self) -> Result<Handle, CartError> {
        let mut table = None;
        // SAFETY: the stack has room.
        let job = |lua| unsafe {
            ffi::lua_newtable(lua);
            table = Some(handle(lua, 1));
        };
        self.0.limited(|vm| vm.unnoticed(job))?;
        Ok(table.expect("the job has run"))
    }

    /// Calls a function of the cart's, under the limits of one frame.
    pub fn call(&mut self, function: Handle, arguments: &[Value]) -> Result<Vec<Value>, CartError> {
        let operands = [&[Value::Function(function)], arguments].concat();
        // SAFETY: the operands are pushed.
        self.run(&operands, |lua| unsafe {
            ffi::lua_call(lua, arguments.len() as c_int, ffi::LUA_MULTRET)
        })
    }

    fn global(&mut self, name: &str) -> Result<Value, CartError> {
        // SAFETY: the operand is pushed.
        self.one(&[Value::String(name.into())], |lua| unsafe {
            ffi::lua_pushglobaltable(lua);
            ffi::lua_insert(lua, 1);
            ffi::lua_rawget(lua, 1);
        })
    }

    /// The function whose upvalue the top-level local of this name is, and that upvalue's number.
    fn local(&mut self, name: &str) -> Result<Option<(Value, c_int)>, CartError> {
        let mut local = None;
        // SAFETY: the function is on the stack before anything is allocated.
        self.run(&[], |lua| unsafe {
            if let Some((function, upvalue)) = top_local(lua, name.as_bytes()) {
                push(lua, function);
                local = Some((Value::Function(handle(lua, 1)), upvalue as c_int + 1));
            }
        })?;
        Ok(local)
    }

    fn one(
        &mut self,
        operands: &[Value],
        work: impl FnMut(*mut lua_State),
    ) -> Result<Value, CartError> {
        Ok(self.run(operands, work)?.pop().unwrap_or(Value::Nil))
    }

    /// Runs `work` with `operands` on the stack, and returns what it leaves there.
    fn run(
        &mut self,
        operands: &[Value],
        mut work: impl FnMut(*mut lua_State),
    ) -> Result<Vec<Value>, CartError> {
        let era = self.0.host().era;
        let has_ended = |value: &Value| matches!(value, Value::Table(handle) | Value::Function(handle) | Value::Other(handle) if handle.era != era);
        if operands.iter().any(has_ended) {
            return Err(CartError::new(
                ErrorKind::Runtime,
                "this value is from before the cart was reset",
            ));
        }
        let mut results = Vec::new();
        // SAFETY: the stack is given room, and each result is owned only once Lua is done with it.
        let job = |lua| unsafe {
            ffi::luaL_checkstack(lua, operands.len() as c_int + 8, c"too many values".as_ptr());
            operands.iter().for_each(|operand| write(lua, operand));
            work(lua);
            ffi::luaL_checkstack(lua, 8, c"too many values".as_ptr());
            (1..=ffi::lua_gettop(lua)).for_each(|index| results.push(read(lua, index)));
        };
        self.0.limited(|vm| vm.protected(job))?;
        Ok(results)
    }
}

unsafe fn handle(lua: *mut lua_State, index: c_int) -> Handle {
    // SAFETY: plain stack work in a protected call, which leaves the stack as it was.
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
            ffi::LUA_TSTRING => Value::String(string_at(lua, index).unwrap_or_default().to_vec()),
            ffi::LUA_TTABLE => Value::Table(handle(lua, index)),
            ffi::LUA_TFUNCTION => Value::Function(handle(lua, index)),
            _ => Value::Other(handle(lua, index)),
        }
    }
}

unsafe fn write(lua: *mut lua_State, value: &Value) {
    // SAFETY: plain stack work in a protected call, which leaves one more value.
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
