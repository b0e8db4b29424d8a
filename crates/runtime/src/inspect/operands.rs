//! The values that an expression reads, to show why it is false.

use cartwheel_machine::cart::tokens::code_tokens;

use super::snippet::variable_spans;
use super::{Inspector, Scope};
use crate::lua::show::{Style, is_name};

const MOST_OPERANDS: usize = 8;

impl Inspector<'_> {
    /// For `#world.things > 0 and mget(x, 2) == 1`, the text and the value of `#world.things`, `mget(x, 2)` and `x`.
    pub fn operands(self, text: &str) -> Vec<(String, String)> {
        let mut operands = Vec::<(String, String)>::new();
        for span in variable_spans(text) {
            let start = span.start - usize::from(text[..span.start].ends_with('#'));
            let operand = &text[start..span.end + suffix_length(&text[span.end..])];
            if operands.len() == MOST_OPERANDS || operands.iter().any(|(known, _)| known == operand)
            {
                continue;
            }
            let value = match self.evaluate(operand, Scope::Global, Style::GLANCE) {
                Ok(values) => values.into_iter().next().map_or("nil".into(), |value| value.text),
                Err(error) => format!("({})", String::from(error)),
            };
            operands.push((operand.into(), value));
        }
        operands
    }
}

/// The length of the fields, indexes and calls with which `text` begins.
fn suffix_length(text: &str) -> usize {
    let (mut end, mut depth, mut wants_name) = (0, 0, false);
    for token in code_tokens(text.as_bytes()) {
        match token.text {
            b"(" | b"[" => depth += 1,
            b")" | b"]" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            b"." | b":" => wants_name = true,
            name if wants_name && is_name(name) => wants_name = false,
            _ => break,
        }
        end = token.span.end;
    }
    end
}
