//! The one way in which the host's own code runs in a cart's state, with all of Lua's API.
//!
//! A job has a call frame, as a C function has, but it is no Lua value. So the cart's hooks, finalizers and
//! metamethods can never call it. Through `debug` they find only a function that does nothing, and no locals.

use std::ffi::{c_int, c_void};

use mlua::ffi::lua_State;

use super::host::Host;
use super::layout::{Counts, cw_hosting};
use super::report;
use crate::CartError;
use crate::abi::CART_SERIAL_BITS;

/// Where the serials of the host's lasting objects start.
pub(super) const FIRST_HOST_COUNTS: Counts = [1 << CART_SERIAL_BITS; _];
/// Where the serials of an expression's garbage start, each time.
const SCRATCH_COUNTS: Counts = [3 << (CART_SERIAL_BITS - 1); _];

/// How much of a job the cart can notice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    /// It is part of the game, as running a module is. Only in this kind does the cart's `debug.sethook` fire.
    Play,
    /// It calls the cart's code, whose collections go on as usual. In the kinds below, what is made brings none nearer.
    Call,
    /// It reads or writes. The collector waits, so that no object is freed.
    Access,
    /// As `Access`, but new objects take none of the cart's serials, so the order of `pairs` is not disturbed.
    Unnoticed,
    /// It works out an expression. New objects take none of the cart's serials, and must not be kept.
    Scratch,
}

/// As in `c/job.c`.
#[repr(C)]
struct RawJob {
    run: unsafe extern "C-unwind" fn(*mut lua_State, *mut c_void),
    data: *mut c_void,
    is_hooked: bool,
    holds_collector: bool,
    is_charged: bool,
}

unsafe extern "C-unwind" {
    fn cw_run_job(lua: *mut lua_State, job: *mut RawJob) -> c_int;
}

/// Runs `work` on an empty stack. A Lua error jumps out of `work`, so it must only borrow what needs dropping.
///
/// # Safety
/// `lua` belongs to a [`Vm`](super::Vm), and stands still.
pub unsafe fn run_job(
    lua: *mut lua_State,
    job: Job,
    mut work: &mut dyn FnMut(*mut lua_State),
) -> Result<(), CartError> {
    unsafe extern "C-unwind" fn run(lua: *mut lua_State, work: *mut c_void) {
        // SAFETY: it is the `work` below, which waits for this.
        unsafe { (*work.cast::<&mut dyn FnMut(*mut lua_State)>())(lua) }
    }
    let mut raw = RawJob {
        run,
        data: (&raw mut work).cast(),
        is_hooked: job == Job::Play,
        holds_collector: matches!(job, Job::Access | Job::Unnoticed),
        is_charged: matches!(job, Job::Play | Job::Call),
    };
    // SAFETY: the caller says so. The counts are touched only while no code runs.
    unsafe {
        let counts = &raw mut (*cw_hosting(lua)).counts;
        let (of_cart, account) = (*counts, (*cw_hosting(lua)).account);
        match job {
            Job::Unnoticed => *counts = Host::of(lua).own_counts,
            Job::Scratch => *counts = SCRATCH_COUNTS,
            _ => {}
        }
        let status = cw_run_job(lua, &mut raw);
        match job {
            Job::Unnoticed => Host::of(lua).own_counts = counts.replace(of_cart),
            Job::Scratch => {
                *counts = of_cart;
                (*cw_hosting(lua)).account = account;
            }
            _ => {}
        }
        report::outcome(lua, status)
    }
}
