//! Looking into a game, and changing it: the one engine under the prompt, the debugger, test scripts and fuzzing.
//!
//! | file | what it adds to an [`Inspector`] |
//! |---|---|
//! | `resolve` | which variable a name means |
//! | `variables` | where that variable is, in any replay of the same frames |
//! | `evaluate` | running a snippet of Lua that a person has typed |
//! | `listing` | values as rows of text, for an editor |
//! | `objects` | values as data, for a test script |

mod evaluate;
mod listing;
mod objects;
mod resolve;
mod snippet;
mod variables;

use std::marker::PhantomData;

use mlua::ffi::lua_State;

use crate::lua::layout::{TValue, tag};
use crate::lua::show::{Style, show};
use crate::lua::stack::{Call, calls};
use crate::lua::{Host, Source, console_functions};

pub use evaluate::EvalError;
pub use listing::{Container, Page, Part, Shown, Size};
pub use objects::{Handle, Operation, Value};
pub use resolve::Scope;
pub use snippet::check_expression;
pub(crate) use snippet::names_after;
pub use variables::Variable;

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
