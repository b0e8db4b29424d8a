//! Calling the globals that a cart defines. They are looked up each time, up to 432 times a frame.

use std::ffi::CStr;

use mlua::ffi;

use super::Vm;
use crate::error::CartError;
use crate::lua::job::Job;
use crate::lua::layout::{self, TValue, cw_plain_global};

/// The globals that the console calls.
#[derive(Clone, Copy)]
pub enum Callback {
    Boot,
    Tic,
    Menu,
    Overlay,
    Border,
    Scan,
    Scanline,
}

pub const CALLBACK_NAMES: [&CStr; 7] =
    [c"BOOT", c"TIC", c"MENU", c"OVR", c"BDR", c"SCN", c"scanline"];

impl Vm {
    /// Runs the cart's top level and then `BOOT`, in a state that has just been opened.
    pub fn set_up(&mut self) -> Result<(), CartError> {
        self.run_top_level()?;
        self.call(Callback::Boot, None, |_| ()).map(drop)
    }

    /// Whether looking `callback` up could find a function, or run any code.
    #[inline]
    pub fn may_define(&self, callback: Callback) -> bool {
        self.plain_global(callback).is_none_or(|value| value.basic_type() == ffi::LUA_TFUNCTION)
    }

    /// The global's value, unless finding it takes a metamethod.
    #[inline]
    fn plain_global(&self, callback: Callback) -> Option<TValue> {
        let name = self.roots.callback_names[callback as usize];
        if name.is_null() {
            return Some(TValue::NIL);
        }
        // SAFETY: the state is alive, and the registry keeps the name.
        unsafe { cw_plain_global(self.roots.lua, name).as_ref().copied() }
    }

    /// Calls `callback` if it is a function, just after `before`. Returns whether it was.
    #[inline]
    pub fn call(
        &mut self,
        callback: Callback,
        argument: Option<i64>,
        before: fn(&mut Self),
    ) -> Result<bool, CartError> {
        let name = CALLBACK_NAMES[callback as usize];
        let mut function = TValue::NIL;
        match self.plain_global(callback) {
            Some(value) => function = value,
            // SAFETY: the value is pushed again below, before anything can collect it.
            None => self.job(Job::Play, |lua| unsafe {
                ffi::lua_getglobal(lua, name.as_ptr());
                function = layout::peek(lua, 0);
            })?,
        }
        if function.basic_type() != ffi::LUA_TFUNCTION {
            return Ok(false);
        }
        before(self);
        self.host_mut().entry = Some(name);
        // SAFETY: the state is idle, with spare slots.
        let outcome = unsafe {
            layout::push(self.roots.lua, function);
            if let Some(argument) = argument {
                layout::push(self.roots.lua, TValue::integer(argument));
            }
            self.call_pushed(argument.is_some().into())
        };
        self.host_mut().entry = None;
        outcome.map(|()| true)
    }
}
