//! A file as statements, `KIND LABELS: BODY`, made of words that know their line and column.

use std::ops::RangeInclusive;

use cartwheel_machine::cart::Fault;
use cartwheel_machine::text::{quote, unknown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Wave,
    Effect,
    Phrase,
    Track,
    Voice,
    Pattern,
    Order,
    Leftover,
    Poke,
}

const KINDS: [(&str, Kind); 9] = [
    ("wave", Kind::Wave),
    ("effect", Kind::Effect),
    ("phrase", Kind::Phrase),
    ("track", Kind::Track),
    ("voice", Kind::Voice),
    ("pattern", Kind::Pattern),
    ("order", Kind::Order),
    ("leftover", Kind::Leftover),
    ("poke", Kind::Poke),
];

pub(super) struct Statement<'a> {
    pub(super) kind: Kind,
    pub(super) keyword: Word<'a>,
    /// The words between the keyword and the colon.
    pub(super) labels: Vec<Word<'a>>,
    pub(super) body: Vec<Word<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) line: usize,
    column: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) place: Place,
}

/// The words of a body that are still to be read.
pub(super) struct Words<'a>(pub(super) &'a [Word<'a>]);

impl Place {
    pub(super) fn fault(self, cause: impl Into<String>) -> Fault {
        Fault::at_column(self.line, self.column, cause)
    }
}

impl<'a> Word<'a> {
    pub(super) fn fault(self, cause: impl Into<String>) -> Fault {
        self.place.fault(cause)
    }

    pub(super) fn expected(self, what: &str) -> Fault {
        self.fault(format!("expected {what}, found {}", quote(self.text)))
    }

    pub(super) fn unknown(self, what: &str, known: impl IntoIterator<Item: ToString>) -> Fault {
        self.fault(unknown(what, self.text, known))
    }

    /// Another text, such as a part of this one, that is blamed on the same place.
    pub(super) fn with<'b>(self, text: &'b str) -> Word<'b> {
        Word { text, place: self.place }
    }

    /// What comes before `mark`, and what after it if it is there.
    pub(super) fn split(self, mark: &str) -> (Self, Option<Self>) {
        match self.text.split_once(mark) {
            Some((before, after)) => (self.with(before), Some(self.with(after))),
            None => (self, None),
        }
    }

    pub(super) fn is_number(self) -> bool {
        self.text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
    }

    pub(super) fn number(self, what: &str, range: RangeInclusive<i32>) -> Result<i32, Fault> {
        let number = self.text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| self.expected(&bounded(what, &range)))
    }

    pub(super) fn name(self) -> Result<&'a str, Fault> {
        let name = Some(self.text).filter(|text| is_name(text));
        name.ok_or_else(|| self.expected("a name of letters, digits and `_`, such as `big_jump`"))
    }
}

fn bounded(what: &str, range: &RangeInclusive<i32>) -> String {
    format!("{what} from {} to {}", range.start(), range.end())
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        self.0.split_off_first().copied()
    }
}

impl<'a> Words<'a> {
    pub(super) fn next_if(&mut self, is_wanted: impl Fn(Word) -> bool) -> Option<Word<'a>> {
        self.0.first().filter(|word| is_wanted(**word))?;
        self.next()
    }

    /// The word that must follow `keyword`.
    pub(super) fn after(&mut self, keyword: Word, what: &str) -> Result<Word<'a>, Fault> {
        let missing = || keyword.fault(format!("{} needs {what} after it", quote(keyword.text)));
        self.next().ok_or_else(missing)
    }

    pub(super) fn number_after(
        &mut self,
        keyword: Word,
        what: &str,
        range: RangeInclusive<i32>,
    ) -> Result<i32, Fault> {
        self.after(keyword, &bounded(what, &range))?.number(what, range)
    }
}

impl<'a> Statement<'a> {
    pub(super) fn only_label(&self, what: &str) -> Result<Word<'a>, Fault> {
        match self.labels[..] {
            [label] => Ok(label),
            [] => Err(self.keyword.fault(format!("`{}` needs {what} here", self.keyword.text))),
            [_, extra, ..] => Err(extra.expected("`:`")),
        }
    }
}

/// Whether Lua would take it for a name, keywords apart.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(super) fn is_among(text: &str, list: &str) -> bool {
    list.split(' ').any(|word| word == text)
}

pub(super) fn kind(text: &str) -> Option<Kind> {
    KINDS.iter().find(|(name, _)| *name == text).map(|&(_, kind)| kind)
}

/// A line with a colon begins a statement, and any other line goes on with the one before.
pub(super) fn statements(text: &str) -> Result<Vec<Statement<'_>>, Fault> {
    let mut all: Vec<Statement> = Vec::new();
    for (line, text) in (1..).zip(text.split('\n')) {
        let words = split(text.split("--").next().unwrap_or_default(), line);
        let Some(&keyword) = words.first() else { continue };
        if keyword.text.starts_with(['#', ';']) || keyword.text.starts_with("//") {
            return Err(keyword.fault("a comment begins with `--`"));
        }
        let colon = words.iter().position(|word| word.text == ":");
        match (kind(keyword.text), colon, all.last_mut()) {
            (Some(kind), Some(colon), _) => {
                let (labels, body) = (words[1..colon].to_vec(), words[colon + 1..].to_vec());
                if let Some(second) = body.iter().find(|word| word.text == ":") {
                    return Err(second.fault("a line has one `:`; begin a new line, or drop this"));
                }
                all.push(Statement { kind, keyword, labels, body });
            }
            (None, Some(_), _) => return Err(keyword.unknown("statement", KINDS.map(|it| it.0))),
            // `wave` is also a part of an effect.
            (None, None, Some(last))
            | (Some(Kind::Wave), None, Some(last @ Statement { kind: Kind::Effect, .. })) => {
                last.body.extend(words);
            }
            _ => {
                let cause = "this statement has no colon; write it like `effect ring: coin`";
                return Err(keyword.fault(cause));
            }
        }
    }
    Ok(all)
}

/// Spaces and commas part words. `[`, `|` and `:` stand alone, and `]` begins a word, as in `]*2`.
pub(super) fn split(text: &str, line: usize) -> Vec<Word<'_>> {
    let is_gap = |c: char| c.is_whitespace() || c == ',';
    let (mut words, mut rest, mut column) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if !is_gap(first) {
            if !"[|:".contains(first) {
                let after = &rest[length..];
                length += after.find(|c| is_gap(c) || "[]|:".contains(c)).unwrap_or(after.len());
            }
            words.push(Word { text: &rest[..length], place: Place { line, column } });
        }
        column += rest[..length].chars().count();
        rest = &rest[length..];
    }
    words
}
