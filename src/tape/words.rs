//! The words of a tape: splitting a line into them, reading numbers and names, and suggesting the
//! right word for a wrong one.

use std::collections::HashSet;
use std::ops::RangeInclusive;

/// Spaces, and what spreadsheets put between and around cells.
pub(super) fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '"')
}

/// `=` ends a word too, so `mouse=1,2` and `mouse = 1, 2` are the same three words.
pub(super) fn ends_word(c: char) -> bool {
    is_separator(c) || c == '='
}

pub(crate) fn split(line: &str) -> impl Iterator<Item = &str> {
    line.split(ends_word).filter(|word| !word.is_empty())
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

/// Reads a whole number within `range`. `what` names it in the error.
pub(super) fn number(
    word: Option<&str>,
    what: &str,
    range: RangeInclusive<i128>,
) -> Result<i128, String> {
    let value = word.and_then(|word| word.parse().ok()).filter(|value| range.contains(value));
    value.ok_or_else(|| {
        let found = word.map_or("but it is missing".into(), |word| format!("not {}", quote(word)));
        let bounds = match *range.end() {
            end if end >= i64::MAX.into() => format!("from {}", range.start()),
            end => format!("from {} to {end}", range.start()),
        };
        format!("{what} must be a whole number {bounds}, {found}")
    })
}

/// The names of one test's snaps. Each must name a file of its own on every system.
#[derive(Default)]
pub(crate) struct SnapNames(HashSet<String>);

impl SnapNames {
    pub fn claim(&mut self, name: &str) -> Result<(), String> {
        let fits = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
        if name.is_empty() || name.len() > 100 || name.starts_with('.') || !name.chars().all(fits) {
            return Err(format!(
                "{} cannot name a snap: use up to 100 letters, digits, `-`, `_` and inner dots",
                quote(name)
            ));
        }
        if !self.0.insert(name.to_lowercase()) {
            return Err(format!("there is already a snap named {}", quote(name)));
        }
        Ok(())
    }
}
