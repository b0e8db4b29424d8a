//! The statement that gives a cart's flipped map cells to the library `cartwheel.flips`.
//!
//! A cart has nowhere else to keep them that TIC-80 would read. It goes before the first statement, on the same line, so
//! that line numbers stay true. A cart with no flipped cell has none.

use std::ops::Range;

use cartwheel_machine::cart::tokens::code_tokens;
use memchr::{memchr, memmem};

use super::built::OPENING;

const START: &[u8] = b"require\"cartwheel.flips\".start\"";
const END: &[u8] = b"\"; ";

/// Where the statement is in `code`.
pub fn span(code: &[u8]) -> Option<Range<usize>> {
    let start = memmem::find(code, START)?;
    let text_end = start + START.len() + memchr(b'"', &code[start + START.len()..])?;
    let is_code = code_tokens(code).find(|token| token.span.start >= start)?.span.start == start;
    (is_code && code[text_end..].starts_with(END)).then_some(start..text_end + END.len())
}

/// What the statement in `code` gives to the library.
pub fn text(code: &[u8]) -> Option<&str> {
    let Range { start, end } = span(code)?;
    str::from_utf8(&code[start + START.len()..end - END.len()]).ok()
}

/// Puts in the statement for `text`, in place of any other. An empty text takes it out.
pub fn set(code: &mut Vec<u8>, text: &str) {
    let place = span(code).unwrap_or_else(|| {
        let mut first = code_tokens(code).next().map_or(0, |token| token.span.start);
        while code[first..].starts_with(OPENING) {
            first += OPENING.len();
        }
        first..first
    });
    let statement =
        if text.is_empty() { Vec::new() } else { [START, text.as_bytes(), END].concat() };
    code.splice(place, statement);
}
