//! Respelling code so that no reader mistakes a part of it for a section or a tag. What the code
//! does, and the number of every line, stay the same.

use std::collections::BTreeSet;

use cartwheel_machine::cart::text::is_section_tag;
use cartwheel_machine::cart::tokens::{TokenKind, tokens};
use cartwheel_machine::encoding::lines;
use memchr::memmem;

/// Turns every line end that Lua knows into `\n`, since a text cart keeps no carriage return.
pub(super) fn plain_line_ends(code: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(code.len());
    let mut bytes = code.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        // Either order of the two makes one line end.
        bytes.next_if(|&next| matches!(&[byte, next], b"\r\n" | b"\n\r"));
        plain.push(if byte == b'\r' { b'\n' } else { byte });
    }
    plain
}

/// The offset of each `<` that TIC-80, or cartwheel, could take for the start of a section.
fn false_sections(code: &[u8]) -> BTreeSet<usize> {
    let opens_section = |&at: &usize| {
        let named = code.get(at + 4).is_some_and(|&next| next.is_ascii_uppercase() || next == b'/');
        named || at == 0 || code[at - 1] == b'\n'
    };
    let for_tic80 = memmem::find_iter(code, "-- <").filter(opens_section).map(|at| at + 3);
    let tags = lines(code).filter(|(_, line)| is_section_tag(line));
    let for_us = tags.filter_map(|(start, line)| Some(start + memchr::memchr(b'<', line)?));
    for_tic80.chain(for_us).collect()
}

/// `code` with nothing in it that looks like a section.
pub(super) fn without_false_sections(code: &[u8]) -> Vec<u8> {
    let mut hazards = false_sections(code).into_iter().peekable();
    let mut safe = Vec::with_capacity(code.len());
    let mut copied = 0;
    for token in tokens(code) {
        while let Some(at) = hazards.next_if(|&at| at < token.span.end) {
            let (span, replacement) = match (token.kind, token.inside()) {
                _ if at < copied => continue,
                (TokenKind::Bracketed, Some(inside)) => {
                    // Lua drops a newline that follows the opening bracket.
                    let skipped = usize::from(inside.starts_with(b"\n"));
                    (token.span.clone(), [&inside[..skipped], &quoted(&inside[skipped..])].concat())
                }
                (TokenKind::Quoted, _) => (at..at + 1, b"\\x3c".to_vec()),
                _ => (at..at + 1, b"\\<".to_vec()),
            };
            safe.extend(&code[copied..span.start]);
            safe.extend(replacement);
            copied = span.end;
        }
    }
    safe.extend(&code[copied..]);
    safe
}

/// A Lua string literal for `text`, on as many lines, and readable where that is safe. Nothing in it
/// passes for a section or for a header tag of the cart around it.
pub(super) fn literal(text: &[u8]) -> Vec<u8> {
    const TAGS: [&str; 10] = [
        "saveid:",
        " script:",
        "-- input:",
        "-- menu:",
        "-- title:",
        "-- author:",
        "-- desc:",
        "-- site:",
        "-- license:",
        "-- version:",
    ];
    let has = |part: &[u8]| memmem::find(text, part).is_some();
    let level = (0..8).map(|level| "=".repeat(level)).find(|level| {
        !has(format!("]{level}]").as_bytes()) && !text.ends_with(format!("]{level}").as_bytes())
    });
    let is_plain = false_sections(text).is_empty() && !TAGS.iter().any(|tag| has(tag.as_bytes()));
    let Some(level) = level.filter(|_| is_plain) else { return quote(text, true) };
    [format!("[{level}[\n").as_bytes(), text, format!("]{level}]").as_bytes()].concat()
}

/// A Lua string in quotes, with a line for each line of `text`.
pub(super) fn quoted(text: &[u8]) -> Vec<u8> {
    quote(text, false)
}

fn quote(text: &[u8], hide_tags: bool) -> Vec<u8> {
    let mut literal = vec![b'"'];
    for (at, &byte) in text.iter().enumerate() {
        let previous = text.get(at.wrapping_sub(1));
        match byte {
            b'"' | b'\\' | b'\n' => literal.extend([b'\\', byte]),
            b'\0' | b'\r' | b'<' => literal.extend(format!("\\x{byte:02x}").bytes()),
            b':' if hide_tags && previous.is_some_and(u8::is_ascii_lowercase) => {
                literal.extend(b"\\x3a")
            }
            _ => literal.push(byte),
        }
    }
    literal.push(b'"');
    literal
}
