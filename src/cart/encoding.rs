//! Text as editors save it, turned into plain bytes with `\n` line ends.

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::error::Fault;
use crate::text::{self, utf16};

/// Undoes byte-order marks, UTF-16, UTF-32 and carriage returns. The text ends at a zero byte.
/// Other bytes stay as they are, valid UTF-8 or not, since Lua strings are bytes.
///
/// The flag says whether that zero byte cut off anything but more zeros.
pub(super) fn decode(bytes: &[u8]) -> (Vec<u8>, bool) {
    // The first release read these four forms too, which no standard decoder does, so they must stay.
    let mut text = match bytes {
        [0xFF, 0xFE, 0, 0, rest @ ..] => utf32(rest, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, rest @ ..] => utf32(rest, u32::from_be_bytes),
        [1..0x80, 0, 1..0x80, 0, ..] => utf16(UTF_16LE, bytes),
        [0, 1..0x80, 0, 1..0x80, ..] => utf16(UTF_16BE, bytes),
        _ => text::decode(bytes).into_owned(),
    };
    let end = memchr::memchr(0, &text).unwrap_or(text.len());
    let was_cut = text.drain(end..).any(|byte| byte != 0);
    if memchr::memchr(b'\n', &text).is_none() {
        // Old Mac editors end a line with a carriage return alone.
        text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    } else if memchr::memchr(b'\r', &text).is_some() {
        text.retain(|&byte| byte != b'\r');
    }
    (text, was_cut)
}

/// As [`decode`], and a `#!` first line becomes a comment.
pub(crate) fn decode_lua(bytes: &[u8]) -> Vec<u8> {
    without_shebang(decode(bytes).0)
}

/// The same, but a file that a zero byte cuts short is refused.
pub(crate) fn decode_module(bytes: &[u8]) -> Result<Vec<u8>, Fault> {
    match decode(bytes) {
        (text, false) if !text.is_empty() || bytes.first() != Some(&0) => Ok(without_shebang(text)),
        _ => Err("it is damaged or no text, as it has a zero byte".into()),
    }
}

/// Whether there is nothing in a file but white space, or the zeros that a crash leaves.
pub(crate) fn is_blank(file: &[u8]) -> bool {
    file.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace())
}

pub(super) fn without_shebang(mut text: Vec<u8>) -> Vec<u8> {
    if text.starts_with(b"#!") {
        text.splice(..0, *b"--");
    }
    text
}

/// The lines of `text` with their offsets.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next = 0;
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        (start, &text[start..end])
    })
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Vec<u8> {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    let chars = units.map(|c| char::from_u32(c).unwrap_or(char::REPLACEMENT_CHARACTER));
    chars.collect::<String>().into_bytes()
}

/// A file of plain text, with `\n` line ends. `advice` says how to mend one that is not text.
pub(super) fn plain_text(file: &[u8], advice: &str) -> Result<String, String> {
    match decode(file) {
        (_, true) => Err(format!("it is not text, as it has a zero byte: {advice}")),
        (text, false) => Ok(String::from_utf8_lossy(&text).into_owned()),
    }
}
