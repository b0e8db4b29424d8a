//! A time limit for an ordinary mlua state, such as a test script's, by the means that stop carts.

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::sync::Arc;

use mlua::ffi::{self, lua_State};

use super::layout::cw_hosting;
use crate::watchdog::{Reason, Watchdog};

thread_local! {
    /// The `file:line` at which the code on this thread was first stopped.
    static STOPPED_AT: Cell<Option<String>> = const { Cell::new(None) };
}

/// The time ran out, at this `file:line` if a file's code was running.
pub struct TimedOut(pub Option<String>);

#[derive(Clone)]
pub struct Guard(Arc<Watchdog>);

/// Puts `lua` under the time limit of `watchdog`, which applies within [`Guard::run`].
pub fn guard(lua: &mlua::Lua, watchdog: Arc<Watchdog>) -> mlua::Result<Guard> {
    // The state polls the flag for as long as it lives.
    lua.set_app_data(watchdog.clone());
    // SAFETY: two fields are set, and the stack is untouched.
    unsafe {
        lua.exec_raw::<()>((), |state| {
            let hosting = &mut *cw_hosting(state);
            hosting.stop = watchdog.flag();
            hosting.on_stop = Some(note_position);
        })?;
    }
    Ok(Guard(watchdog))
}

unsafe extern "C" fn note_position(lua: *mut lua_State, out_of_memory: c_int) {
    // SAFETY: `lua_Debug` is plain data, and its strings live as long as the frame.
    let position = |level| unsafe {
        let mut info: ffi::lua_Debug = std::mem::zeroed();
        (ffi::lua_getstack(lua, level, &mut info) != 0).then_some(())?;
        ffi::lua_getinfo(lua, c"Sl".as_ptr(), &mut info);
        let source = CStr::from_ptr(info.source).to_string_lossy();
        Some(format!("{}:{}", source.strip_prefix('@')?, info.currentline))
    };
    if out_of_memory == 0 {
        STOPPED_AT.set(STOPPED_AT.take().or_else(|| (0..40).find_map(position)));
    }
}

impl Guard {
    /// The result of `work`, unless the time runs out, which makes every Lua call in it fail.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Result<T, TimedOut> {
        STOPPED_AT.take();
        self.0.begin();
        let result = work();
        let timed_out = self.0.reason() == Some(Reason::Timeout);
        // The flag stays set after a timeout, so the script's finalizers cannot hang either.
        self.0.end();
        if timed_out { Err(TimedOut(STOPPED_AT.take())) } else { Ok(result) }
    }

    /// Runs `work`, whose time does not count.
    pub fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.0.set_paused(true);
        let result = work();
        self.0.set_paused(before);
        result
    }
}
