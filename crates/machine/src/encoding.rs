//! Text files as editors save them. Every reader of text decodes it here.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// The text of a file without its byte-order mark, and in UTF-8 if that mark says UTF-16. Other bytes stay as they
/// are, valid UTF-8 or not, since Lua's strings are bytes.
pub fn decode(file: &[u8]) -> Cow<'_, [u8]> {
    let Some((encoding, mark_length)) = Encoding::for_bom(file) else { return file.into() };
    let text = &file[mark_length..];
    if encoding == UTF_8 {
        return text.into();
    }
    // The crate's own decoder would bring the tables of every other encoding into each web page.
    // A last odd byte is dropped: it is the line end that a shell's `>>` has added.
    let unit = if encoding == UTF_16BE { u16::from_be_bytes } else { u16::from_le_bytes };
    let units: Vec<u16> = text.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes().into()
}

/// Why a file cannot be read as text. UTF-32, and UTF-16 without a byte-order mark, are full of zero bytes.
pub(crate) const NOT_TEXT: &str =
    "it is damaged or not text, as it has a zero byte: save it as UTF-8 text";

/// A decoded file up to its first zero byte, where TIC-80 stops reading, with `\n` line ends.
pub struct Text {
    pub bytes: Vec<u8>,
    /// Whether anything but more zeros followed that zero byte.
    pub was_cut: bool,
}

impl Text {
    pub fn of(file: &[u8]) -> Self {
        let mut bytes = decode(file).into_owned();
        let end = memchr::memchr(0, &bytes).unwrap_or(bytes.len());
        let was_cut = bytes.drain(end..).any(|byte| byte != 0);
        if memchr::memchr(b'\n', &bytes).is_none() {
            // Old Mac editors end a line with a carriage return alone.
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        } else if memchr::memchr(b'\r', &bytes).is_some() {
            bytes.retain(|&byte| byte != b'\r');
        }
        Self { bytes, was_cut }
    }
}

/// All of a text file, with `\n` line ends.
pub fn read_text(file: &[u8]) -> Result<Vec<u8>, &'static str> {
    let text = Text::of(file);
    let is_all_zeros = text.bytes.is_empty() && file.first() == Some(&0);
    if text.was_cut || is_all_zeros { Err(NOT_TEXT) } else { Ok(text.bytes) }
}

/// As [`read_text`], and a `#!` first line becomes a comment.
pub fn read_lua(file: &[u8]) -> Result<Vec<u8>, &'static str> {
    read_text(file).map(without_shebang)
}

/// Whether there is nothing in a file but white space, or the zeros that a crash leaves.
pub fn is_blank(file: &[u8]) -> bool {
    file.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace())
}

pub(crate) fn without_shebang(mut text: Vec<u8>) -> Vec<u8> {
    if text.starts_with(b"#!") {
        text.splice(..0, *b"--");
    }
    text
}

/// The lines of `text` with their offsets.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next = 0;
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        (start, &text[start..end])
    })
}
