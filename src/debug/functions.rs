//! What a function is called, in a stack or a profile.

use super::here::Here;
use crate::cart::tokens::code_tokens;
use crate::lua::layout::tag;
use crate::lua::show::is_name;
use crate::lua::stack::Call;
use crate::lua::{Source, console_functions};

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
        let defined = |source: Source| defined_name(source.code(), code.first_line as usize);
        match code.first_line {
            0 => "top level".into(),
            _ => self
                .host()
                .program
                .source_of(code)
                .and_then(defined)
                .or_else(|| call.name())
                .unwrap_or("function".into()),
        }
    }
}

/// The name in `function NAME(` or `NAME = function`, if no other function begins on the line.
fn defined_name(code: &[u8], line: usize) -> Option<String> {
    let text = code.split(|&byte| byte == b'\n').nth(line - 1)?;
    let words: Vec<_> = code_tokens(text).map(|token| token.text).collect();
    let [before, after] = words.split(|word| *word == b"function").collect::<Vec<_>>()[..] else {
        return None;
    };
    let name = match (before, after.iter().position(|word| *word == b"(")?) {
        ([.., name, b"="], 0) if is_name(name) => name.to_vec(),
        (_, 0) => return None,
        (_, length) => after[..length].concat(),
    };
    String::from_utf8(name).ok()
}
