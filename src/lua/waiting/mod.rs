//! Telling from a cart's bytecode whether it may be waiting on a call of `time()`.
//!
//! It may if the result is compared with something that stays the same, and the outcome ends a loop or leads to a yield:
//!
//! ```lua
//! while time() - began < 10 do work() end           -- waits
//! if time() > deadline then coroutine.yield() end   -- waits
//! for x = 0, 239 do pix(x, 0, time() // 100) end    -- compares nothing
//! while due[i] < time() do i = i + 1 end            -- compares with something else each time
//! ```
//!
//! A function that returns the result, or the outcome, leaves the question to its caller. This is only a guess, so
//! `machine/clock.rs` moves the clock only once such a loop has also gone on for a while.

mod branches;
mod dependence;

use mlua::ffi::lua_State;

use super::instruction::Opcode;
use super::layout::{Proto, TValue, tag};
use super::stack::calls_in;
use crate::machine::Wait;
use branches::Branches;
use dependence::Dependence;

/// How many functions may pass the time on.
const MOST_HELPERS: usize = 6;
/// How many of the loops round a call are looked at.
const MOST_LOOPS: usize = 6;

/// What a function does with the time that one of its calls gives it. It is kept in the spare word of the call's op.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
enum Use {
    /// What the word starts as.
    Unknown = 0,
    Other,
    Returns,
    Waits,
    /// It ends a numeric `for`, whose counter is in this register.
    EndsFor(u8),
}

/// # Safety
/// `lua` is running a call of `time()`.
pub unsafe fn wait_in(lua: *mut lua_State) -> Option<Wait> {
    // SAFETY: the caller says so. A function that is running has its ops, and a loop's registers hold numbers.
    unsafe {
        for call in calls_in(lua).skip(1).take(1 + MOST_HELPERS) {
            let (function, pc) = (call.code()?, call.pc());
            if !matches!(function.instructions()[pc].opcode(), Opcode::Call | Opcode::TailCall) {
                return None;
            }
            let known = &mut *function.spare_word(pc).cast::<Use>();
            if *known == Use::Unknown {
                *known = use_of(function, pc);
            }
            let progress = match *known {
                Use::Unknown | Use::Other => return None,
                Use::Returns => continue,
                Use::Waits => 0,
                Use::EndsFor(counter) => {
                    let counter = usize::from(counter);
                    (number(call.register(counter)) / number(call.register(counter + 2))) as i64
                }
            };
            return Some(Wait { line: function.line_at(pc), progress });
        }
    }
    None
}

fn number(value: TValue) -> f64 {
    // SAFETY: any bits make either kind of number.
    unsafe {
        if value.tag == tag::FLOAT { value.payload.float } else { value.payload.integer as f64 }
    }
}

fn use_of(function: &Proto, call: usize) -> Use {
    let branches = Branches::near(function.instructions(), call);
    let in_function = Dependence::find(function, &branches, call, branches.all());
    let mut found = if in_function.is_returned { Use::Returns } else { Use::Other };
    let loops = branches.loops_round(call);
    if loops.is_empty() && in_function.tests.iter().any(|test| in_function.guards_yield(*test)) {
        return Use::Waits;
    }
    for (depth, body) in loops.into_iter().take(MOST_LOOPS).enumerate() {
        let in_loop = Dependence::find(function, &branches, call, body.clone());
        let last = function.instructions()[*body.end()];
        for &test in &in_loop.tests {
            if !branches.may_end_loop(test, &body) {
                if depth == 0 && in_loop.guards_yield(test) {
                    return Use::Waits;
                }
            } else if in_loop.yields.is_empty() {
                // A loop that yields waits from one frame to the next, and needs no help.
                if last.opcode() != Opcode::ForLoop {
                    return Use::Waits;
                }
                found = Use::EndsFor(last.a() as u8);
            }
        }
    }
    found
}
