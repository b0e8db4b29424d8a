//! What a piece of Lua says, without being run, about the modules that it may require.

use std::collections::BTreeSet;

use crate::cart::built::times_built;
use crate::cart::tokens::{Token, code_tokens};

#[derive(Debug, Default)]
pub(super) struct Mentions {
    pub(super) requires: Vec<Require>,
    /// Strings such as `lib/?.lua`, which are most likely bound for `package.path`.
    pub(super) templates: Vec<String>,
    /// Names that the code serves by itself, through `package.preload` or `package.loaded`.
    pub(super) provided: Vec<String>,
    /// Names whose modules an earlier build put into the code.
    pub(super) built_in: Vec<String>,
    /// Whether the code brings its own `require`, or its own way to search.
    pub(super) has_loader: bool,
    /// Whether it uses `...`, which in a module's top level is the name that it was required by.
    pub(super) has_dots: bool,
    pub(super) strings: BTreeSet<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Require {
    pub(super) name: Name,
    pub(super) line: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Name {
    Exact(String),
    /// Worked out at run time, but known to begin with this, which may be empty.
    Beginning(String),
}

/// A name of which nothing is known.
pub(super) const UNKNOWN: Name = Name::Beginning(String::new());

pub(super) fn scan(code: &[u8]) -> Mentions {
    let tokens: Vec<Token> = code_tokens(code).collect();
    let text = |at: usize| tokens.get(at).map_or(&b""[..], |token| token.text);
    let string = |at: usize| {
        let inside = str::from_utf8(tokens.get(at)?.inside()?).ok()?;
        Some(inside.replace("\\\\", "\\"))
    };
    // The name in the argument that starts at this token.
    let argument = |at: usize| match (string(at), text(at + 1)) {
        (Some(name), b")" | b",") => Name::Exact(name),
        (Some(start), _) => Name::Beginning(start),
        _ => {
            let format = match (text(at), text(at + 2)) {
                (b"(", _) => string(at + 1),
                (b"string", b"format") => string(at + 4),
                _ => None,
            };
            Name::Beginning(format.unwrap_or_default().split('%').take(1).collect())
        }
    };

    let mut mentions = Mentions::default();
    let (was_built, mut in_searcher) = (times_built(code) > 0, false);
    for (at, token) in tokens.iter().enumerate() {
        let before = |distance: usize| text(at.wrapping_sub(distance));
        let mut note = |name| mentions.requires.push(Require { name, line: token.line });
        if let Some(value) = string(at) {
            if value == "require" && matches!(before(2), b"_G" | b"_ENV") {
                note(UNKNOWN);
            }
            let templates =
                value.split(';').filter(|part| part.contains('?') && part.ends_with(".lua"));
            mentions.templates.extend(templates.map(String::from));
            mentions.strings.insert(value);
        }
        match (token.text, text(at + 1)) {
            (b"preload" | b"loaded", b"[") => mentions.provided.extend(string(at + 2)),
            (b"preload" | b"loaded", b".") => {
                mentions.provided.push(String::from_utf8_lossy(text(at + 2)).into());
            }
            (b"cartwheel_modules", b":") => in_searcher = was_built,
            (b"name", b"==") if in_searcher => mentions.built_in.extend(string(at + 2)),
            (b"...", _) => mentions.has_dots = true,
            (b"searchers", _) => mentions.has_loader |= !in_searcher,
            (b"require", _)
                if matches!(before(1), b"." | b":") && !matches!(before(2), b"_G" | b"_ENV") => {}
            // `local require = require` only makes it quicker to reach.
            (b"require", b"=") if text(at + 2) == b"require" && before(1) == b"local" => {}
            (b"require", _) if [1, 2, 3].map(before) == [&b"="[..], b"require", b"local"] => {}
            (b"require", next) if next == b"=" || before(1) == b"function" => {
                mentions.has_loader = true
            }
            (b"require", b"(") => note(argument(at + 2)),
            (b"require", b",") if before(2) == b"pcall" => note(argument(at + 2)),
            // The name follows the error handler, which may take a few tokens.
            (b"require", b",") if before(2) == b"xpcall" => {
                let comma = (at + 3..at + 6).find(|&comma| text(comma) == b",");
                note(comma.map_or(UNKNOWN, |comma| argument(comma + 1)));
            }
            (b"require", _) => note(string(at + 1).map_or(UNKNOWN, Name::Exact)),
            _ => {}
        }
    }
    mentions
}
