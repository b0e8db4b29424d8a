//! The text of a snippet of Lua that a person has typed. Beyond Lua's syntax it may have picks: names that are
//! qualified by a file, as `bullets::list` or `"ui/bar.lua"::width`.

use std::ops::Range;

use cartwheel_machine::cart::tokens::{Token, TokenKind, code_tokens};

use crate::lua::lines::with_compiled;
use crate::lua::show::is_name;

/// A snippet as Lua can compile it, with a plain name for each pick.
pub(super) struct Snippet<'a> {
    pub code: String,
    /// The variables that it may use, each once.
    pub names: Vec<Name<'a>>,
}

pub(super) struct Name<'a> {
    pub in_code: String,
    pub as_written: &'a str,
}

impl<'a> Snippet<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut code, mut names, mut copied) = (String::new(), Vec::<Name>::new(), 0);
        for span in variable_spans(text) {
            let as_written = &text[span.clone()];
            let known = names.iter().position(|name| name.as_written == as_written);
            let index = known.unwrap_or_else(|| {
                let is_pick = as_written.contains("::");
                let in_code =
                    if is_pick { format!("_pick{}_", names.len()) } else { as_written.into() };
                names.push(Name { in_code, as_written });
                names.len() - 1
            });
            code += &text[copied..span.start];
            code += &names[index].in_code;
            copied = span.end;
        }
        Self { code: code + &text[copied..], names }
    }

    /// One of Lua's messages about the code, in the words of the line.
    pub(crate) fn as_written(&self, message: String) -> String {
        let picks = self.names.iter().filter(|name| name.in_code != name.as_written);
        picks.fold(message, |message, name| message.replace(&name.in_code, name.as_written))
    }
}

/// Where `text` has a pick, or a name that follows no `.` or `:`.
pub(super) fn variable_spans(text: &str) -> Vec<Range<usize>> {
    let tokens: Vec<_> = code_tokens(text.as_bytes()).collect();
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let is_field = at > 0 && matches!(tokens[at - 1].text, b"." | b":" | b"::");
        if !is_field && let Some(span) = pick_at_start(&tokens[at..]) {
            spans.push(span);
            at += 2;
        } else if !is_field && is_name(token.text) {
            spans.push(token.span.clone());
        }
        at += 1;
    }
    spans
}

/// A pick has no spaces, and no `::` after it. So no Lua code with a label is taken for one.
fn pick_at_start(tokens: &[Token]) -> Option<Range<usize>> {
    let [file, colons, name, rest @ ..] = tokens else { return None };
    let is_pick = (is_name(file.text) || file.kind == TokenKind::Quoted)
        && colons.text == b"::"
        && file.span.end + 2 == name.span.start
        && is_name(name.text)
        && rest.first().is_none_or(|next| next.text != b"::");
    is_pick.then_some(file.span.start..name.span.end)
}

/// Splits the end of a line, such as `f(hero.body.x`, into what leads to the name that has been begun, with its
/// last `.` or `:`, and that name.
pub(crate) fn names_after(line: &str) -> (&str, &str) {
    let before = line.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let begun = &line[before.len()..];
    if !before.ends_with(['.', ':']) || before.ends_with("..") {
        return ("", begun);
    }
    // The way back ends at the first token that is outside all brackets, and joined to nothing.
    let tokens: Vec<_> = code_tokens(before.as_bytes()).collect();
    let (mut start, mut depth, mut is_joined) = (before.len(), 0, true);
    for token in tokens.iter().rev() {
        match token.text {
            b"]" => depth += 1,
            b"[" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            b"." | b":" | b"::" => {}
            text if is_joined && (is_name(text) || token.kind == TokenKind::Quoted) => {}
            _ => break,
        }
        is_joined = matches!(token.text, b"." | b":" | b"::" | b"[");
        start = token.span.start;
    }
    (&before[start..], begun)
}

/// Checks that `text` is an expression, without running it.
///
/// # Errors
/// With Lua's complaint.
pub fn check_expression(text: &str) -> Result<(), String> {
    let line = Snippet::new(text);
    let compiled = with_compiled(format!("return {}", line.code).as_bytes(), |_| ());
    compiled.map_err(|message| line.as_written(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_become_names_and_labels_stay() {
        let line = Snippet::new("a::n + 'x/é.lua'::n.y + a::n");
        assert_eq!(line.code, "_pick0_ + _pick1_.y + _pick0_");
        for lua in ["goto a ::a:: b = 1", "x=y::a::z=1", "::top::x=1", "s = 'a::b' -- c::d"] {
            assert_eq!(Snippet::new(lua).code, lua);
        }
    }

    #[test]
    fn the_end_of_a_line_is_split_where_its_last_name_begins() {
        assert_eq!(names_after("f(hero.body.x"), ("hero.body.", "x"));
        assert_eq!(names_after("return t['a b'][2]:mo"), ("t['a b'][2]:", "mo"));
        assert_eq!(names_after("list[hero.h"), ("hero.", "h"));
        assert_eq!(names_after("1 + 'a/b.lua'::li"), ("'a/b.lua'::", "li"));
        assert_eq!(names_after("'é'..na"), ("", "na"));
    }
}
