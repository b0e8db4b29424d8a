//! What a cart's code says about itself: its tags, its language, and whether it is a Defold script.

use std::ops::Range;

use memchr::memmem;

use super::tokens::long_bracket;
use crate::encoding::lines;

/// The language byte of Lua.
pub const LUA: u8 = 10;

/// TIC-80's other languages: name, `script` tag, comment marker, language byte, file extension.
const LANGUAGES: [(&str, &str, &str, u8, &str); 11] = [
    ("Ruby", "ruby", "#", 11, "rb"),
    ("JavaScript", "js", "//", 12, "js"),
    ("MoonScript", "moon", "--", 13, "moon"),
    ("Fennel", "fennel", ";", 14, "fnl"),
    ("Squirrel", "squirrel", "//", 15, "nut"),
    ("Wren", "wren", "//", 16, "wren"),
    ("WebAssembly", "wasm", "--", 17, "wasmp"),
    ("Janet", "janet", "#", 18, "janet"),
    ("Scheme", "scheme", ";;", 19, "scm"),
    ("Python", "python", "#", 20, "py"),
    ("YueScript", "yue", "--", 21, "yue"),
];

/// The value of a tag as TIC-80 finds it: anywhere in the code. Empty if there is none.
pub fn tag<'a>(code: &'a [u8], name: &str) -> &'a [u8] {
    match name {
        "saveid" => value_after(code, "saveid:"),
        _ => value_after(code, &format!("-- {name}:")),
    }
}

fn value_after<'a>(code: &'a [u8], key: &str) -> &'a [u8] {
    let Some(at) = memmem::find(code, key.as_bytes()) else { return &[] };
    let rest = &code[at + key.len()..];
    let value = rest[..memchr::memchr(b'\n', rest).unwrap_or(0)].trim_ascii();
    &value[..value.len().min(127)]
}

/// The cart's language, unless it is Lua.
pub(crate) fn other_language(code: &[u8], language_byte: u8) -> Option<&'static str> {
    let has_tag = memmem::find(code, b" script:").is_some();
    let tagged = |marker: &str, value: &str| {
        has_tag && value_after(code, &format!("{marker} script:")) == value.as_bytes()
    };
    if language_byte == LUA || tagged("--", "lua") {
        return None;
    }
    LANGUAGES
        .iter()
        .find(|&&(_, value, marker, byte, _)| byte == language_byte || tagged(marker, value))
        .map(|language| language.0)
}

/// Whether Lua code happens to hold another language's tag, which only the language byte overrules.
pub(crate) fn needs_language_byte(code: &[u8]) -> bool {
    other_language(code, 0).is_some()
}

/// The language whose text projects have this extension, unless it is Lua.
pub(crate) fn language_of_extension(extension: &str) -> Option<&'static str> {
    LANGUAGES.iter().find(|language| language.4 == extension).map(|language| language.0)
}

/// Whether `code` never mentions `TIC`, and defines one of Defold's callbacks.
pub fn is_defold_script(code: &[u8]) -> bool {
    let in_name = |at: usize| code.get(at).is_some_and(|&c| c.is_ascii_alphanumeric() || c == b'_');
    let words = |word: &'static str| {
        memmem::find_iter(code, word)
            .filter(move |&at| !in_name(at.wrapping_sub(1)) && !in_name(at + word.len()))
    };
    let defines = |callback: &'static str| {
        words(callback).any(|at| {
            let parameters = code[at + callback.len()..].trim_ascii_start().strip_prefix(b"(");
            code[..at].trim_ascii_end().ends_with(b"function")
                && parameters.is_some_and(|list| list.trim_ascii_start().starts_with(b"self"))
        })
    };
    words("TIC").next().is_none() && (defines("update") || defines("on_input"))
}

/// A line of the form `-- name: value` among the comments that open a file.
pub struct OpeningTag<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub line: usize,
    /// Where the line lies in the code, without its newline.
    pub span: Range<usize>,
}

/// The tags that precede the first line of code.
pub fn opening_tags(code: &[u8]) -> Vec<OpeningTag<'_>> {
    let mut tags = Vec::new();
    let mut long_comment_end = 0;
    for (line, (start, text)) in (1..).zip(lines(code)) {
        let span = start..start + text.len();
        let text = code.get(start.max(long_comment_end)..span.end).unwrap_or_default();
        if text.trim_ascii().is_empty() {
            continue;
        }
        let Some(comment) = text.trim_ascii_start().strip_prefix(b"--") else { break };
        if let Some(length) = long_bracket(&code[span.end - comment.len()..]) {
            long_comment_end = span.end - comment.len() + length;
        } else if let Some((name, value)) =
            str::from_utf8(comment).ok().and_then(|text| text.split_once(':'))
        {
            let span = span.end - text.len()..span.end;
            tags.push(OpeningTag { name: name.trim(), value: value.trim(), line, span });
        }
    }
    tags
}
