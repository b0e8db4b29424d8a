//! A cart's Lua state while it stands still: at a trap, between frames, or in a copy.

use std::marker::PhantomData;

use mlua::ffi::lua_State;

use crate::lua::layout::TValue;
use crate::lua::show::{Style, show};
use crate::lua::stack::{Call, calls};
use crate::lua::{Host, Source};

/// What it gives holds until it runs code.
#[derive(Clone, Copy)]
pub struct Here<'a> {
    pub(super) lua: *mut lua_State,
    still: PhantomData<&'a mut lua_State>,
}

impl<'a> Here<'a> {
    /// # Safety
    /// `lua` belongs to a VM, and nothing else runs in it or borrows its host while this lives.
    pub unsafe fn new(lua: *mut lua_State) -> Self {
        Self { lua, still: PhantomData }
    }

    /// It must not be kept while code runs.
    pub(super) fn host(self) -> &'a mut Host {
        // SAFETY: see `new`.
        unsafe { Host::of(self.lua) }
    }

    /// The calls of Lua functions, innermost first. A level is a place in this row.
    pub(super) fn calls(self) -> impl Iterator<Item = Call> {
        // SAFETY: see `new`.
        unsafe { calls(self.lua) }.filter(|call| call.code().is_some())
    }

    /// The chunk that a call is in, and the line there.
    pub(super) fn line_of(self, call: &Call) -> Option<(Source, u32)> {
        let code = call.code()?;
        Some((self.host().program.source_of(code)?, code.line_at(call.pc())))
    }

    /// `value` must have come from here.
    pub(super) fn show(self, value: &TValue, style: Style) -> String {
        // SAFETY: see `new`.
        unsafe { show(value, style, Some(&self.host().program)) }
    }
}
