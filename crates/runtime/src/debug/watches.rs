//! Expressions that are worked out after every frame: watch expressions, which are shown, and conditions, which pause
//! the game when they become true.

use crate::inspect::{EvalError, Scope, Shown, check_expression};
use crate::lua::show::Style;
use crate::{Console, Event};

#[derive(Default)]
pub struct Watches {
    /// Each expression, with its value in the current frame.
    pub shown: Vec<(String, String)>,
    /// Each condition, and whether it held after the last frame.
    pub conditions: Vec<(String, bool)>,
}

pub type Values = Result<Vec<Shown>, EvalError>;

pub fn values(console: &mut Console, text: &str, style: Style) -> Values {
    let values = console.inspect(|game| game.evaluate(text, Scope::Global, style));
    values.map_err(|error| EvalError::Failed(error.message))?
}

pub fn joined(values: Vec<Shown>) -> String {
    values.into_iter().map(|value| value.text).collect::<Vec<_>>().join(", ")
}

pub fn is_true(values: &Values) -> bool {
    values.as_ref().is_ok_and(|values| values.first().is_some_and(Shown::is_true))
}

/// Gives an expression's values now. One that fails now may work in another frame, so only one that could never work
/// is refused: it does not compile, does not end, or has a name that means no one variable.
pub fn try_out(console: &mut Console, text: &str) -> Result<Values, String> {
    check_expression(text)?;
    match values(console, text, Style::LINE) {
        Err(EvalError::Unresolved(why)) => Err(why),
        Err(EvalError::Failed(why)) if console.stopped_by().is_some() => Err(why),
        values => Ok(values),
    }
}

impl Watches {
    pub fn update_shown(&mut self, console: &mut Console, events: &mut Vec<Event>) {
        self.shown.retain_mut(|(text, value)| {
            *value = match values(console, text, Style::LINE) {
                Ok(values) => joined(values),
                Err(error) => format!("({})", String::from(error)),
            };
            has_ended(console, text, events)
        });
    }

    /// Whether the frame that has just been played calls for a pause.
    pub fn should_pause(&mut self, console: &mut Console, events: &mut Vec<Event>) -> bool {
        let frame = console.frame();
        let mut should_pause = false;
        self.conditions.retain_mut(|(text, held)| {
            let values = values(console, text, Style::GLANCE);
            if let Err(EvalError::Unresolved(why)) = values {
                should_pause = true;
                events.push(Event::Warning(format!(
                    "paused after frame {frame}, and `{text}` is no longer followed: {why}"
                )));
                return false;
            }
            if is_true(&values) && !*held {
                should_pause = true;
                events.push(Event::News(format!("paused after frame {frame}: {text}")));
            }
            *held = is_true(&values);
            has_ended(console, text, events)
        });
        should_pause
    }
}

/// False, with a warning, if working `text` out has just run into a limit.
fn has_ended(console: &Console, text: &str, events: &mut Vec<Event>) -> bool {
    if console.stopped_by().is_some() {
        events.push(Event::Warning(format!("`{text}` did not end, and is no longer followed")));
    }
    console.stopped_by().is_none()
}
