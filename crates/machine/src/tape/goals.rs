//! What a tape says that its play must achieve: `reach` and `always` lines. Their expressions are only text here.

use super::words::{ends_word, is_separator, quote};
use crate::cart::tokens::code_tokens;

/// A `reach` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Goal {
    pub name: String,
    /// Lua, which must be true at the end of some frame.
    pub expression: String,
    /// Whether a `snap` line compares that frame.
    pub is_snapped: bool,
}

impl Goal {
    /// Reads what follows the word `reach`.
    pub fn parse(text: &str) -> Result<Self, String> {
        const USAGE: &str = "write `reach NAME EXPRESSION`, as in `reach boss level == 3`";
        let (name, rest) =
            text.trim_start_matches(is_separator).split_once(ends_word).ok_or(USAGE)?;
        let expression = expression(rest).filter(|text| !text.starts_with(['=', '<', '>', '~']));
        let expression = expression.ok_or(USAGE)?;
        if name.parse::<i128>().is_ok() {
            return Err(format!(
                "{} cannot name a goal, as a `snap` would take it for a frame",
                quote(name)
            ));
        }
        super::words::check_name(name, "a goal")?;
        Ok(Self { name: name.into(), expression, is_snapped: false })
    }
}

/// The rest of a line as Lua, without its comment and without the empty cells that a spreadsheet leaves round it.
pub(super) fn expression(rest: &str) -> Option<String> {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, ',' | ';');
    let end = code_tokens(rest.as_bytes()).last()?.span.end;
    let text = rest.get(..end)?.trim_matches(is_padding);
    (!text.is_empty()).then(|| text.into())
}
