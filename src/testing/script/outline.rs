//! A script's text without the tests that a run does not need.
//!
//! Each test runs the top level afresh. If that compiled every other test too, a script would cost
//! the square of its length. But a statement `test("name", function ... end)` at the top level only
//! declares, so it can be left out of every run but its own.

use std::collections::HashMap;
use std::ops::Range;

use cartwheel_machine::cart::tokens::{Token, code_tokens};

/// A stretch of the text, and the line on which it starts.
#[derive(Clone)]
struct Piece {
    span: Range<usize>,
    line: usize,
}

pub(super) struct Outline {
    source: Vec<u8>,
    /// All the code that is no such declaration.
    shared: Vec<Piece>,
    declarations: HashMap<Vec<u8>, Piece>,
}

/// A name that follows one of these words goes on with a statement, and does not start one.
const OPEN_WORDS: [&[u8]; 12] = [
    b"and",
    b"or",
    b"not",
    b"return",
    b"local",
    b"goto",
    b"until",
    b"while",
    b"for",
    b"in",
    b"function",
    b"if",
];

impl Outline {
    /// Unless `test` is still the runner's own function, nothing is left out.
    pub fn new(source: Vec<u8>, is_test_unchanged: bool) -> Self {
        let tokens: Vec<Token> = code_tokens(&source).collect();
        let may_cut = is_test_unchanged && only_calls_test(&tokens);
        let (mut shared, mut declarations) = (Vec::<Piece>::new(), HashMap::new());
        // `is_joined` says that the token before is shared too, so that its piece grows.
        let (mut at, mut depth, mut is_joined) = (0, 0, false);
        while let Some(token) = tokens.get(at) {
            let found = (may_cut && depth == 0).then(|| declaration(&tokens, at)).flatten();
            if let Some((name, last)) = found {
                let span = token.span.start..tokens[last].span.end;
                declarations.insert(name.to_vec(), Piece { span, line: token.line });
                (at, is_joined) = (last + 1, false);
                continue;
            }
            match shared.last_mut().filter(|_| is_joined) {
                Some(piece) => piece.span.end = token.span.end,
                None => shared.push(Piece { span: token.span.clone(), line: token.line }),
            }
            (at, depth, is_joined) = (at + 1, depth + nesting(token), true);
        }
        Self { source, shared, declarations }
    }

    /// The text that declares the test of this name, with every line at its own number.
    pub fn source_for(&self, name: &[u8]) -> Vec<u8> {
        let mut pieces: Vec<_> = self.shared.iter().chain(self.declarations.get(name)).collect();
        pieces.sort_by_key(|piece| piece.span.start);
        let (mut text, mut line) = (Vec::new(), 1);
        for piece in pieces {
            let code = &self.source[piece.span.clone()];
            text.push(b';');
            text.resize(text.len() + piece.line - line, b'\n');
            text.extend(code);
            line = piece.line + memchr::memchr_iter(b'\n', code).count();
        }
        text
    }
}

fn text<'a>(tokens: &[Token<'a>], at: usize) -> &'a [u8] {
    tokens.get(at).map_or(b"", |token| token.text)
}

/// Whether the script gives the name `test` no other meaning anywhere.
fn only_calls_test(tokens: &[Token]) -> bool {
    (0..tokens.len()).all(|at| match (text(tokens, at.wrapping_sub(1)), text(tokens, at)) {
        (_, b"_ENV") | (b"function", b"test") => false,
        (_, b"test") => text(tokens, at + 1) == b"(",
        _ => true,
    })
}

fn nesting(token: &Token) -> i32 {
    match token.text {
        b"function" | b"do" | b"if" | b"repeat" | b"(" | b"{" | b"[" => 1,
        b"end" | b"until" | b")" | b"}" | b"]" => -1,
        _ => 0,
    }
}

/// The name and the last token of the declaration that starts at token `at`, if one does.
fn declaration<'a>(tokens: &[Token<'a>], at: usize) -> Option<(&'a [u8], usize)> {
    let starts_statement = at.checked_sub(1).map(|at| &tokens[at]).is_none_or(|before| {
        let is_word = before.text[0].is_ascii_alphanumeric() || before.text[0] == b'_';
        is_word && !OPEN_WORDS.contains(&before.text)
            || matches!(before.text, b")" | b"}" | b"]" | b";")
            || before.inside().is_some()
    });
    let opening = [0, 1, 3, 4].map(|offset| text(tokens, at + offset));
    (starts_statement && opening == [&b"test"[..], b"(", b",", b"function"]).then_some(())?;
    let name = tokens[at + 2].inside().filter(|name| !name.iter().any(|c| b"\\\n".contains(c)))?;
    let mut depth = 0;
    let end = (at + 4..tokens.len()).find(|&at| {
        depth += nesting(&tokens[at]);
        depth == 0
    })?;
    let goes_on = tokens.get(end + 2).is_some_and(|next| {
        matches!(next.text, b"(" | b"{" | b"[" | b"." | b":") || next.inside().is_some()
    });
    (text(tokens, end + 1) == b")" && !goes_on).then_some((name, end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source_for(name: &str, script: &str) -> String {
        String::from_utf8(Outline::new(script.into(), true).source_for(name.as_bytes())).unwrap()
    }

    #[test]
    fn other_tests_are_left_out_and_lines_keep_their_numbers() {
        let script = "local n = 1\ntest('a', function()\n if n then end\nend)\n\
                      n = 2 -- two\ntest(\"b\", function() f 'end' end)\nn = 3";
        assert_eq!(
            source_for("b", script),
            ";local n = 1;\n\n\n\nn = 2;\ntest(\"b\", function() f 'end' end);\nn = 3"
        );
    }

    #[test]
    fn whatever_may_do_more_than_declare_stays() {
        for script in [
            "if on then test('a', function() end) end",
            "x = test('a', function() end)",
            "x = y or test('a', function() end)",
            "m.test('a', function() end)",
            "test('a' .. n, function() end)",
            "test('a', function() end, count())",
            "test('a', function() end)()",
            "local function test() end test('a', function() end)",
            "local test = wrap test('a', function() end)",
        ] {
            assert_eq!(source_for("b", script), format!(";{script}"));
        }
    }
}
