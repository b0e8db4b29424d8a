//! What a function is called, in a stack or a profile.

use super::here::Here;
use crate::lua::layout::tag;
use crate::lua::stack::Call;
use crate::lua::{Host, console_functions};

impl Here<'_> {
    /// The name that it was defined with, or else the one that it was called by.
    pub(super) fn name_of(self, call: &Call) -> String {
        let Some(code) = call.code() else {
            let function = call.function();
            let is_it = |(_, known): &(_, _)| {
                function.tag == tag::BUILTIN && *known as *mut () == function.pointer()
            };
            let of_console =
                console_functions().find(is_it).map(|(name, _)| name.to_string_lossy().into());
            return of_console.or_else(|| call.name()).unwrap_or("a built-in function".into());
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
