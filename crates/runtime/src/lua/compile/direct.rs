//! How compiled code may call a console function without a frame. `api/direct.rs` lists those that allow it.

use std::ops::RangeInclusive;

use mlua::ffi::{lua_CFunction, lua_State};

use crate::lua::layout::TValue;

/// With so many `arguments`, `body` does all that `function` would. It must not fail, run Lua, allocate or look at the frames.
#[derive(Clone)]
pub struct Direct {
    pub function: lua_CFunction,
    pub arguments: RangeInclusive<usize>,
    /// The tag of its one result, if it has any.
    pub result: Option<i32>,
    pub body: Body,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// Takes up to three numbers, truncated, and gives the result.
    InRegisters(unsafe extern "C" fn(*mut lua_State, i64, i64, i64) -> i64),
    /// Takes the callee's slot, and the count of the values of any type that follow it. The result takes the callee's place.
    OnStack(unsafe extern "C-unwind" fn(*mut lua_State, *mut TValue, usize)),
    /// For `math.random`: gives the next draw, or a negative number if the function must really be called.
    Draw(unsafe extern "C" fn(*mut lua_State) -> i64),
}
