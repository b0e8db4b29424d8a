//! Stands in for `compile` on the platforms that have only the interpreter.

use mlua::ffi::lua_State;

use crate::Compilation;

#[derive(Default)]
pub struct Compiler;

impl Compiler {
    pub fn configure(&mut self, _: Compilation, _: usize) {}

    pub unsafe fn serving<T>(_: *mut Self, _: *mut lua_State, work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn clock(&self) -> u64 {
        0
    }

    pub unsafe fn go_back_to(&mut self, _: u64, _: *mut lua_State) {}
}
