//! A state that stands still, and the least that can be read from it. `inspect` builds on this.

use std::marker::PhantomData;

use mlua::ffi::{self, lua_State};

use super::layout::{TValue, tag};
use super::names::{globals, raw_field};
use super::show::{Style, show, type_name};
use super::stack::{Call, calls};
use super::{Host, Place, Source, console_functions};

/// A cart's Lua state while it stands still: between frames, at a breakpoint, or in a copy. Raw values that it
/// gives are valid until it runs code. See [`Console::inspect`](crate::Console::inspect).
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub(crate) lua: *mut lua_State,
    borrow: PhantomData<&'a mut lua_State>,
}

impl<'a> Inspector<'a> {
    /// # Safety
    /// `lua` belongs to a VM, and nothing else runs in it or borrows its host while this lives.
    pub(crate) unsafe fn new(lua: *mut lua_State) -> Self {
        Self { lua, borrow: PhantomData }
    }

    /// The reference must not be kept while code runs.
    pub(crate) fn host(self) -> &'a mut Host {
        // SAFETY: see `new`.
        unsafe { Host::of(self.lua) }
    }

    /// The calls of Lua functions, innermost first. A stack level is an index into these.
    pub(crate) fn calls(self) -> impl Iterator<Item = Call> {
        // SAFETY: see `new`.
        unsafe { calls(self.lua) }.filter(|call| call.code().is_some())
    }

    /// The chunk that a call is in, and its current line there.
    pub(crate) fn line_of(self, call: &Call) -> Option<(Source, u32)> {
        let code = call.code()?;
        Some((self.host().program.source_of(code)?, code.line_at(call.pc())))
    }

    /// `value` must have come from this inspector.
    pub(crate) fn show(self, value: &TValue, style: Style) -> String {
        // SAFETY: see `new`.
        unsafe { show(value, style, Some(&self.host().program)) }
    }

    pub(crate) fn place_of(self, call: &Call) -> Option<Place> {
        self.line_of(call).map(|(source, line)| Place { source, line })
    }

    /// As [`show`](Self::show), but with no file or line, which would differ between two versions of a cart.
    pub(crate) fn glimpse(self, value: &TValue, style: Style) -> String {
        match value.basic_type() {
            ffi::LUA_TFUNCTION | ffi::LUA_TTHREAD => type_name(value).into(),
            // SAFETY: see `new`.
            _ => unsafe { show(value, style, None) },
        }
    }

    /// Whether a built-in function is the one of this name in `table`, or among the globals.
    pub(crate) fn is_library_function(self, function: &TValue, name: &str) -> bool {
        // SAFETY: see `new`.
        unsafe {
            let libraries = [raw_field(self.lua, globals(self.lua), b"table"), globals(self.lua)];
            let mut known = libraries
                .into_iter()
                .filter(|it| it.tag == tag::TABLE)
                .map(|it| raw_field(self.lua, it, name.as_bytes()));
            known.any(|known| {
                known.tag == tag::BUILTIN && known.pointer::<()>() == function.pointer()
            })
        }
    }

    /// The name that the called function was defined with, or else the one that it was called by.
    pub(crate) fn name_of(self, call: &Call) -> String {
        let Some(code) = call.code() else {
            let function = call.function();
            let of_console = console_functions().find(|&(_, known)| {
                function.tag == tag::BUILTIN && known as *mut () == function.pointer()
            });
            let name = of_console.map(|(name, _)| name.to_string_lossy().into());
            return name.or_else(|| call.name()).unwrap_or("a built-in function".into());
        };
        if code.first_line == 0 {
            return "top level".into();
        }
        let Host { probes, program, .. } = self.host();
        let outline = program.source_of(code).map(|source| probes.outline_of(&source));
        let defined = outline.and_then(|outline| outline.name_of(code).map(String::from));
        defined.or_else(|| call.name()).unwrap_or("function".into())
    }
}
