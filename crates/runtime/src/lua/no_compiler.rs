//! Stands in for `compile` on the platforms that have only the interpreter.

use mlua::ffi::lua_State;

use super::layout::Proto;
use crate::Compilation;

#[derive(Default)]
pub struct Compiler;

impl Compiler {
    pub fn configure(&mut self, _: Compilation, _: usize) {}

    pub fn make_lasting(&mut self) {}

    pub fn forget_tries(&mut self) {}

    pub fn expect_samples(&mut self) {}

    pub unsafe fn recall_unit(_: *mut Proto) {}

    pub unsafe fn serving<T>(_: *mut Self, _: *mut lua_State, work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn clock(&self) -> u64 {
        0
    }

    pub unsafe fn go_back_to(&mut self, _: u64, _: *mut lua_State) {}
}
