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
//! A function that returns or stores the result, or the outcome, leaves the question to its caller. This is only a guess, so
//! `machine/clock.rs` moves the clock only once such a loop has also gone on for a while.

mod branches;
mod dependence;

use cartwheel_machine::machine::Wait;
use mlua::ffi::lua_State;

use super::instruction::Opcode;
use super::layout::{LuaClosure, Proto, State, tag};
use super::stack::calls_in;
use branches::Branches;
use dependence::{Dependence, Effects};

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
    PassesOn,
    Waits,
    /// It ends a numeric `for`, whose counter is in this register.
    EndsFor(u8),
    /// It ends a generic `for`, whose iterator is in this register.
    EndsIteration(u8),
}

/// # Safety
/// `lua` is running a call of `time()`.
pub unsafe fn wait_in(lua: *mut lua_State) -> Option<Wait> {
    // SAFETY: the caller says so. A function that is running has its ops, and a loop's registers hold numbers.
    unsafe {
        if is_known_not_to_wait(lua) {
            return None;
        }
        for (depth, call) in calls_in(lua).skip(1).take(1 + MOST_HELPERS).enumerate() {
            let (function, pc) = (call.code()?, call.pc());
            if !matches!(function.instructions()[pc].opcode(), Opcode::Call | Opcode::TailCall) {
                return None;
            }
            let known = &mut *function.spare_word(pc).cast::<Use>();
            if *known == Use::Unknown {
                let mut effects = Effects::OF_TIME;
                for helper in calls_in(lua).skip(1).take(depth) {
                    effects = effects_of(helper.code()?, helper.pc(), &effects);
                }
                *known = use_of(function, pc, &effects);
            }
            let progress = match *known {
                Use::Unknown | Use::Other => return None,
                Use::PassesOn => continue,
                // `pairs` and `ipairs` end by themselves.
                Use::EndsIteration(iterator)
                    if call.register(iterator.into()).tag == tag::BUILTIN =>
                {
                    return None;
                }
                Use::Waits | Use::EndsIteration(_) => 0,
                Use::EndsFor(counter) => {
                    let step = call.register(usize::from(counter) + 2).as_float();
                    (call.register(counter.into()).as_float() / step) as i64
                }
            };
            return Some(Wait { line: function.line_at(pc), progress });
        }
    }
    None
}

/// The usual answer, without a walk over the calls: effects ask for the time at every pixel.
///
/// # Safety
/// As for [`wait_in`].
unsafe fn is_known_not_to_wait(lua: *mut lua_State) -> bool {
    // SAFETY: a running function has a caller's frame, and that of a Lua function is past an instruction unless a hook
    // has been called on its entry.
    unsafe {
        let caller = &*(*(*lua.cast::<State>()).frame).previous;
        if (*caller.function).tag != tag::CLOSURE {
            return false;
        }
        let function = &*(*(*caller.function).pointer::<LuaClosure>()).code;
        let Some(pc) = caller.pc.offset_from_unsigned(function.code).checked_sub(1) else {
            return false;
        };
        function.instructions()[pc].opcode() == Opcode::Call
            && *function.spare_word(pc).cast::<Use>() == Use::Other
    }
}

/// What a function does with the time, if its call at `call` has these `effects`.
fn effects_of<'a>(function: &'a Proto, call: usize, effects: &Effects<'a>) -> Effects<'a> {
    let branches = Branches::near(function, call);
    let reader = || Dependence::new(&branches, call, effects);
    let whole = reader().read(branches.all());
    Effects {
        returns_time: whole.is_returned,
        ignores_arguments: reader().with_varying_parameters().read(branches.all()).is_returned,
        variables: whole.variables_with_time(),
    }
}

fn use_of(function: &Proto, call: usize, effects: &Effects) -> Use {
    let branches = Branches::near(function, call);
    let read = |span| Dependence::new(&branches, call, effects).read(span);
    let (whole, loops) = (read(branches.all()), branches.loops_round(call));
    if loops.is_empty() && whole.tests.iter().any(|test| whole.guards_yield(*test)) {
        return Use::Waits;
    }
    let passes_on = whole.is_returned || !whole.variables_with_time().is_empty();
    let mut found = if passes_on { Use::PassesOn } else { Use::Other };
    for (depth, body) in loops.into_iter().take(MOST_LOOPS).enumerate() {
        let in_loop = read(body.clone());
        let last = function.instructions()[*body.end()];
        for &test in &in_loop.tests {
            if !branches.may_end_loop(test, &body) {
                if depth == 0 && in_loop.guards_yield(test) {
                    return Use::Waits;
                }
                continue;
            }
            found = match last.opcode() {
                // A loop that yields waits from one frame to the next, and needs no help.
                _ if !in_loop.yields.is_empty() => found,
                Opcode::ForLoop => Use::EndsFor(last.a() as u8),
                Opcode::IterateLoop => Use::EndsIteration(last.a() as u8 - 2),
                _ => return Use::Waits,
            };
        }
    }
    found
}
