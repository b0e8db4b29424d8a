//! The words of a tape: splitting a line into them, and reading numbers and names.

use std::collections::HashSet;
use std::ops::RangeInclusive;

pub use crate::text::{quote, unknown};

/// Spaces, and what spreadsheets put between and around cells.
pub(super) fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '"')
}

/// `=` ends a word too, so `mouse=1,2` and `mouse = 1, 2` are the same three words.
pub(super) fn ends_word(c: char) -> bool {
    is_separator(c) || c == '='
}

pub fn split(line: &str) -> impl Iterator<Item = &str> {
    line.split(ends_word).filter(|word| !word.is_empty())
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
pub struct SnapNames(HashSet<String>);

impl SnapNames {
    pub fn claim(&mut self, name: &str) -> Result<(), String> {
        check_name(name, "a snap")?;
        if !self.0.insert(name.to_lowercase()) {
            return Err(format!("there is already a snap named {}", quote(name)));
        }
        Ok(())
    }
}

/// Fails unless `name` can name a file on every system.
pub(super) fn check_name(name: &str, what: &str) -> Result<(), String> {
    let fits = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    if name.is_empty() || name.len() > 100 || name.starts_with('.') || !name.chars().all(fits) {
        return Err(format!(
            "{} cannot name {what}: use up to 100 letters, digits, `-`, `_` and inner dots",
            quote(name)
        ));
    }
    Ok(())
}
