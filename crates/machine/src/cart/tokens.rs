//! Just enough of Lua's lexer to tell names, strings and comments apart. It accepts any bytes.

use std::ops::Range;

use memchr::memmem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Comment,
    /// A string in quotes.
    Quoted,
    /// A string in long brackets.
    Bracketed,
    /// A name, a keyword, a number, an operator or any other single byte.
    Plain,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a [u8],
    pub span: Range<usize>,
    /// The line on which it starts, from 1.
    pub line: usize,
}

impl<'a> Token<'a> {
    /// What lies between a string's delimiters, escapes and all.
    pub fn inside(&self) -> Option<&'a [u8]> {
        let delimiter = match self.kind {
            TokenKind::Quoted => 1,
            TokenKind::Bracketed => {
                2 + self.text[1..].iter().take_while(|&&byte| byte == b'=').count()
            }
            _ => return None,
        };
        self.text.get(delimiter..self.text.len() - delimiter)
    }
}

pub fn tokens(code: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let (mut start, mut end, mut line) = (0, 0, 1);
    std::iter::from_fn(move || {
        let rest = code[end..].trim_ascii_start();
        let previous = std::mem::replace(&mut start, code.len() - rest.len());
        line += code[previous..start].iter().filter(|&&byte| byte == b'\n').count();
        let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let (kind, length) = match rest {
            [] => return None,
            [b'-', b'-', comment @ ..] => {
                let to_line_end = || memchr::memchr(b'\n', comment).unwrap_or(comment.len());
                (TokenKind::Comment, 2 + long_bracket(comment).unwrap_or_else(to_line_end))
            }
            [b'"' | b'\'', ..] => (TokenKind::Quoted, quoted_length(rest)),
            [b'.', b'.', b'.', ..] => (TokenKind::Plain, 3),
            [b'.', b'.', ..] | [b'=' | b'~' | b'<' | b'>', b'=', ..] => (TokenKind::Plain, 2),
            [first @ (b'<' | b'>' | b'/' | b':'), second, ..] if first == second => {
                (TokenKind::Plain, 2)
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Plain, numeral_length(rest)),
            _ => match long_bracket(rest) {
                Some(length) => (TokenKind::Bracketed, length),
                None => (TokenKind::Plain, rest.iter().take_while(in_word).count().max(1)),
            },
        };
        end = start + length;
        Some(Token { kind, text: &rest[..length], span: start..end, line })
    })
}

/// The tokens without the comments.
pub fn code_tokens(code: &[u8]) -> impl Iterator<Item = Token<'_>> {
    tokens(code).filter(|token| token.kind != TokenKind::Comment)
}

/// As Lua reads it, so that `1then` is two tokens.
fn numeral_length(text: &[u8]) -> usize {
    let is_hex = matches!(text, [b'0', b'x' | b'X', ..]);
    let (mut at, exponent) = if is_hex { (2, b'p') } else { (0, b'e') };
    while let Some(byte) = text.get(at).map(u8::to_ascii_lowercase) {
        if byte == exponent && matches!(text.get(at + 1), Some(b'+' | b'-')) {
            at += 2;
        } else if byte == exponent || byte == b'.' || byte.is_ascii_hexdigit() {
            at += 1;
        } else {
            break;
        }
    }
    at
}

fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// The length of the `[==[ ... ]==]` with which `text` begins. An unclosed one runs to the end.
pub(crate) fn long_bracket(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"[")?;
    let level = rest.iter().take_while(|&&byte| byte == b'=').count();
    let body = rest[level..].strip_prefix(b"[")?;
    let closing = [b"]", &rest[..level], b"]"].concat();
    Some(memmem::find(body, &closing).map_or(text.len(), |at| at + 2 * closing.len()))
}
