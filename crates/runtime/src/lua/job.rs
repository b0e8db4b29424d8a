//! The one way in which the host's own code runs in a cart's state, with all of Lua's API.
//!
//! A job has a call frame, as a C function has, but it is no Lua value. So the cart's hooks, finalizers and
//! metamethods can never call it. Through `debug` they find only a function that does nothing, and no locals.

use std::ffi::{c_int, c_void};

use mlua::ffi::lua_State;

use super::layout::{Counts, cw_hosting};

/// What the cart may notice of a job. By default its hook hears nothing, even of the cart's own code.
#[derive(Default)]
pub struct Manner<'a> {
    /// Whether the cart's hook hears of the cart's code that the job calls, as that is part of the game.
    pub is_hooked: bool,
    /// Whether the collector waits, so that no finalizer runs.
    pub holds_collector: bool,
    /// Where new objects take their serials from, if not from the cart's counts.
    pub counts: Option<&'a mut Counts>,
}

/// As in `c/job.c`.
#[repr(C)]
struct Job {
    run: unsafe extern "C-unwind" fn(*mut lua_State, *mut c_void),
    data: *mut c_void,
    handler: c_int,
    is_hooked: bool,
    holds_collector: bool,
}

unsafe extern "C-unwind" {
    fn cw_run_job(lua: *mut lua_State, job: *mut Job) -> c_int;
}

/// Runs `work` on an empty stack, with the message handler at index `handler`, or none for 0. Gives Lua's status,
/// and pushes any error. An error abandons `work`, so it must borrow whatever needs dropping.
///
/// # Safety
/// `lua` belongs to a [`Vm`](super::Vm), and stands still.
pub unsafe fn run_job(
    lua: *mut lua_State,
    manner: Manner,
    handler: c_int,
    mut work: &mut dyn FnMut(*mut lua_State),
) -> c_int {
    unsafe extern "C-unwind" fn run(lua: *mut lua_State, work: *mut c_void) {
        // SAFETY: it is the `work` below, which waits for this.
        unsafe { (*work.cast::<&mut dyn FnMut(*mut lua_State)>())(lua) }
    }
    let Manner { is_hooked, holds_collector, mut counts } = manner;
    let mut job = Job { run, data: (&raw mut work).cast(), handler, is_hooked, holds_collector };
    let mut swap_counts = || {
        if let Some(counts) = &mut counts {
            // SAFETY: no code is running at either swap.
            std::mem::swap(*counts, unsafe { &mut (*cw_hosting(lua)).counts });
        }
    };
    swap_counts();
    // SAFETY: the caller says so.
    let status = unsafe { cw_run_job(lua, &mut job) };
    swap_counts();
    status
}
