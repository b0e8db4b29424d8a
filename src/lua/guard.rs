//! A time limit for an ordinary mlua state, such as a test script's, by the means that stop carts.

use std::sync::Arc;
use std::time::Duration;

use super::layout::cw_hosting;
use crate::watchdog::{Reason, Watchdog};

#[derive(Clone)]
pub struct Guard(Arc<Watchdog>);

/// Puts `lua` under a time limit, which applies within [`Guard::run`].
pub fn guard(lua: &mlua::Lua, timeout: Option<Duration>) -> mlua::Result<Guard> {
    let watchdog = Watchdog::start(timeout).map_err(mlua::Error::external)?;
    // The state polls the flag for as long as it lives.
    lua.set_app_data(watchdog.clone());
    // SAFETY: one field is set, and the stack is untouched.
    unsafe { lua.exec_raw::<()>((), |state| (*cw_hosting(state)).stop = watchdog.flag())? };
    Ok(Guard(watchdog))
}

impl Guard {
    /// The result of `work`, or `None` if the time ran out, which makes every Lua call in it fail.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.0.begin();
        let result = work();
        let timed_out = self.0.reason() == Some(Reason::Timeout);
        // The flag stays set after a timeout, so the script's finalizers cannot hang either.
        self.0.end();
        (!timed_out).then_some(result)
    }

    /// Runs `work`, whose time does not count.
    pub fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.0.set_paused(true);
        let result = work();
        self.0.set_paused(before);
        result
    }
}
