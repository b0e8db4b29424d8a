//! The notation's own words may be written in capitals. A file's names are Lua's, so their case counts.

use std::collections::BTreeSet;

use super::words::{Word, split};

/// `text` with each word in lower case, but for labels and the names that they declare. Every word keeps its place.
pub(super) fn lowered(text: &str) -> String {
    let lines = || text.split('\n').map(|line| split(line.split("--").next().unwrap_or(line), 0));
    let colon = |words: &[Word]| words.iter().position(|word| word.text == ":").unwrap_or(0);
    // Only those with capitals. A word that differs from one of these by its case is left to be an error, as it
    // could otherwise mean a preset in silence.
    let mut names = BTreeSet::new();
    for words in lines() {
        let labels = words.iter().take(colon(&words)).skip(1).map(|word| word.text);
        let capitalised = labels.filter(|name| name.contains(|c: char| c.is_ascii_uppercase()));
        names.extend(capitalised.map(str::to_ascii_lowercase));
    }
    let mut lowered = text.to_owned();
    for words in lines() {
        let colon = colon(&words);
        for (index, word) in words.iter().enumerate() {
            let name = word.text.trim_start_matches('@').split(['/', '*', '+', '-']).next();
            let is_name = name.is_some_and(|name| names.contains(&name.to_ascii_lowercase()));
            let is_keyword = index == 0 && colon > 0;
            if is_keyword || index >= colon && !is_name {
                let start = word.text.as_ptr().addr() - text.as_ptr().addr();
                lowered[start..start + word.text.len()].make_ascii_lowercase();
            }
        }
    }
    lowered
}
