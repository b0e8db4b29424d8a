//! Whole-heap operations of `c/heap.c` that several steps of a reload share.

use std::ffi::{c_int, c_void};

use mlua::ffi::lua_State;

use crate::lua::Vm;
use crate::lua::layout::{LINEAGE_SHIFT, Serial};
use crate::lua::lineage::Lineage;

/// A Rust closure as C takes it. C is given [`call_back`], and a pointer to one of these as its data.
pub type Handler<'a, A, R> = &'a mut dyn FnMut(A) -> R;
pub type Callback<A, R> = unsafe extern "C" fn(A, *mut c_void) -> R;

pub unsafe extern "C" fn call_back<A, R>(argument: A, closure: *mut c_void) -> R {
    // SAFETY: each caller passes a `Handler` of these types, which outlives the C function.
    unsafe { (*closure.cast::<Handler<A, R>>())(argument) }
}

unsafe extern "C-unwind" {
    pub fn cw_freeze(lua: *mut lua_State) -> c_int;
    pub fn cw_thaw(lua: *mut lua_State, was_running: c_int);
    fn cw_each_serial(lua: *mut lua_State, visit: Callback<Serial, ()>, data: *mut c_void);
}

impl Vm {
    /// Frees all garbage, and runs no finalizer.
    pub fn collect_garbage(&mut self) {
        if let Ok(lua) = self.state() {
            // SAFETY: the state is idle.
            unsafe { cw_thaw(lua, cw_freeze(lua)) }
        }
    }

    /// Gives `visit` the serial and the lineage of each table, function and coroutine that has not been collected.
    pub fn each_object(&self, mut visit: impl FnMut(Serial, Lineage)) {
        let Ok(lua) = self.state() else { return };
        let mut split: Handler<Serial, ()> =
            &mut |both| visit(both % (1 << LINEAGE_SHIFT), (both >> LINEAGE_SHIFT) as Lineage);
        // SAFETY: the state is idle.
        unsafe { cw_each_serial(lua, call_back, (&raw mut split).cast()) }
    }
}
