//! A call of a console function, as a person is told of it.

use std::fmt;

use crate::Inspector;
use crate::lua::Place;
use crate::lua::layout::TValue;
use crate::lua::show::Style;
use crate::lua::stack::calls_in;

/// How many lines are kept of the way to a call or a store.
const MOST_CALLERS: usize = 4;

#[derive(Clone)]
pub struct ConsoleCall {
    /// Such as `rect(8, 10, 8, 8, 9)`.
    pub text: String,
    pub stack: Stack,
}

/// The line that is running, and those that have called it, outwards.
#[derive(Clone, Default)]
pub struct Stack(pub Vec<Place>);

impl Stack {
    pub(crate) fn of(game: Inspector) -> Self {
        Self(game.calls().filter_map(|call| game.place_of(&call)).take(MOST_CALLERS).collect())
    }
}

impl fmt::Display for Stack {
    /// The innermost line, and with `{:#}` its callers too.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, callers)) = self.0.split_first() else {
            return f.write_str("an unknown line");
        };
        write!(f, "{first}")?;
        if f.alternate() && !callers.is_empty() {
            let callers: Vec<_> = callers.iter().map(Place::to_string).collect();
            write!(f, ", called from {}", callers.join(" < "))?;
        }
        Ok(())
    }
}

impl ConsoleCall {
    /// The call that is in progress. With no call at all, the console is clearing the overlay for `OVR`.
    pub(crate) fn of(game: Inspector, arguments: &[TValue]) -> Self {
        // SAFETY: the state stands still.
        let text = match unsafe { calls_in(game.lua) }.next() {
            Some(call) => {
                let arguments: Vec<_> =
                    arguments.iter().map(|value| game.glimpse(value, Style::GLANCE)).collect();
                format!("{}({})", game.name_of(&call), arguments.join(", "))
            }
            None => "the console's own clearing before OVR".into(),
        };
        Self { text, stack: Stack::of(game) }
    }
}

impl fmt::Display for ConsoleCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        if !self.stack.0.is_empty() {
            f.write_str(" at ")?;
            fmt::Display::fmt(&self.stack, f)?;
        }
        Ok(())
    }
}
