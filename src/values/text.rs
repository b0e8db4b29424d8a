//! Text on its way in and out: as editors save it, and made harmless for a terminal or a log.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// The text of a file without its byte-order mark, and in UTF-8 if that mark says UTF-16. Other bytes
/// stay as they are, valid UTF-8 or not, since Lua's strings are bytes.
pub fn decode(file: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(file) {
        Some((encoding, mark)) if encoding != UTF_8 => utf16(encoding, &file[mark..]).into(),
        found => file[found.map_or(0, |(_, mark)| mark)..].into(),
    }
}

/// A last odd byte is dropped: it is the line end that a shell's `>>` has added.
/// The encoding's own decoder would bring the tables of all the others into every web page.
pub(crate) fn utf16(encoding: &'static Encoding, text: &[u8]) -> Vec<u8> {
    let unit = if encoding == UTF_16BE { u16::from_be_bytes } else { u16::from_le_bytes };
    let units: Vec<u16> = text.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes()
}

/// `text` with every control character but newline and tab spelled out, such as `\x1b`.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' && c != '\t' {
            safe += &format!("\\x{:02x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// `text` with a character spelled out wherever a CI service would read a command in its log: `::`
/// at the start of a line for GitHub, and `##[`, `##vso[` or `##teamcity[` anywhere.
pub fn without_log_commands(text: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen(':', "\\x3a", 1),
        false => line.to_owned(),
    };
    let text: String = text.split_inclusive('\n').map(line).collect();
    let openers = ["[", "vso[", "teamcity["].into_iter();
    openers.fold(text, |text, it| text.replace(&format!("##{it}"), &format!("#\\x23{it}")))
}

/// `word` in backquotes, cut short if it would flood a message.
pub(crate) fn quote(word: &str) -> String {
    match word.char_indices().nth(40) {
        Some((cut, _)) => format!("`{}...`", &word[..cut]),
        None => format!("`{word}`"),
    }
}

/// The message for a `word` that is no `what`. It suggests the `known` word that takes the fewest edits
/// to reach, and of those the one that starts most alike.
pub(crate) fn unknown(what: &str, word: &str, known: impl IntoIterator<Item: ToString>) -> String {
    let typed = word.chars().take(40).collect::<String>().to_lowercase();
    let nearest = known.into_iter().map(|known| known.to_string()).min_by_key(|candidate| {
        let unlike = 1.0 - strsim::jaro_winkler(&typed, candidate);
        (strsim::osa_distance(&typed, candidate), (unlike * 1000.0) as u32)
    });
    let hint = nearest.map(|near| format!("; did you mean `{near}`?"));
    format!("unknown {what} {}{}", quote(word), hint.unwrap_or_default())
}
