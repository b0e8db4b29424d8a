//! When an expression got its values, found by playing the past again.

use std::collections::VecDeque;
use std::sync::Arc;

use super::memory::{Cell, LastWriter};
use super::pass::{Pass, Position, Target};
use super::watches::{joined, try_out, values};
use super::{Breakpoints, Trigger};
use crate::inspect::{EvalError, Scope, Variable};
use crate::lua::probe::Traps;
use crate::lua::show::Style;
use crate::{CartError, ErrorKind, Timeline};

/// Of more changes than this, only the last are listed.
const MOST_CHANGES: usize = 500;

/// What an expression has been in the play so far.
#[derive(Clone, Debug, Default)]
pub struct ValueHistory {
    /// The first frame that was searched.
    pub first_frame: u64,
    /// How many changes there were before those that are listed.
    pub unlisted: usize,
    /// In order. The first time that it has a value counts too.
    pub changes: VecDeque<ValueChange>,
}

/// A frame at whose end an expression has a new value.
#[derive(Clone, Debug)]
pub struct ValueChange {
    /// The frame's number.
    pub frame: u64,
    /// The new value, as text.
    pub value: String,
    /// For a variable, a field, a pixel or RAM, the file and line that last changed it in that frame.
    pub place: Option<(String, u32)>,
    /// For a pixel or RAM, the call on that line.
    pub call: Option<String>,
    cell: Option<Cell>,
}

pub fn history_of(timeline: &mut Timeline, text: &str) -> Result<ValueHistory, String> {
    let now = try_out(timeline.console_mut(), text)?;
    let mut history = find_changes(timeline, text).map_err(|error| error.message)?;
    if history.changes.is_empty() {
        return Err(now.err().map_or("nothing has been played yet".into(), String::from));
    }
    let variable = timeline.console_mut().inspect(|game| game.variable_named(text, Scope::Global));
    let variable = variable.ok().and_then(Result::ok);
    if variable.is_some() || history.changes.iter().any(|change| change.cell.is_some()) {
        find_writers(timeline, variable, &mut history.changes).map_err(|error| error.message)?;
    }
    Ok(history)
}

fn find_changes(timeline: &mut Timeline, text: &str) -> Result<ValueHistory, CartError> {
    let mut history =
        ValueHistory { first_frame: timeline.first_to_revisit(), ..Default::default() };
    let frames = history.first_frame..=timeline.console().frame();
    let mut last = None;
    timeline.revisit(frames, None, |console, input| {
        console.tick(input)?;
        // The whole value is compared, since a change deep in a table may not show in short.
        let whole = match values(console, text, Style { width: usize::MAX, ..Style::WHOLE }) {
            Err(EvalError::Unresolved(why)) => {
                let message = format!("in frame {}, {why}", console.frame());
                return Err(CartError::new(ErrorKind::Runtime, message));
            }
            values => values.map(joined).ok(),
        };
        if whole.is_some() && whole != last {
            last = whole;
            let value = values(console, text, Style::LINE).map(joined).unwrap_or_default();
            let cell = Cell::read_by(text, console);
            history.changes.push_back(ValueChange {
                frame: console.frame(),
                value,
                place: None,
                call: None,
                cell,
            });
            if history.changes.len() > MOST_CHANGES {
                history.changes.pop_front();
                history.unlisted += 1;
            }
        }
        console.stopped_by().cloned().map_or(Ok(()), Err)
    })?;
    Ok(history)
}

/// Plays each frame of `changes` with a data breakpoint on `variable`, or else with an eye on its cell.
fn find_writers(
    timeline: &mut Timeline,
    variable: Option<Variable>,
    changes: &mut VecDeque<ValueChange>,
) -> Result<(), CartError> {
    let mut breakpoints = Breakpoints::default();
    breakpoints.data.extend(variable.map(|variable| (variable, Trigger::default())));
    let breakpoints = Arc::new(breakpoints);
    let traps = breakpoints.traps(true);
    let frames = changes[0].frame..=changes[changes.len() - 1].frame;
    let mut changes = changes.iter_mut().peekable();
    timeline.revisit(frames, None, |console, input| {
        let Some(change) = changes.next_if(|change| change.frame == console.frame() + 1) else {
            return console.tick(input);
        };
        if let Some(cell) = change.cell {
            console.observe(LastWriter { cell, call: None }, Some(Traps::on_every_line()));
            let ticked = console.tick(input);
            if let Some(call) = console.take_observer::<LastWriter>().call {
                change.place = call.stack.0.first().map(|place| place.source.place(place.line));
                change.call = Some(call.text);
            }
            return ticked;
        }
        let search = Target::Search { before: Position::MAX, depth: None, wants_first: false };
        console.observe(Pass::new(&breakpoints, search, true), traps.clone());
        let ticked = console.tick(input);
        let found = console.take_observer::<Pass>().found;
        change.place =
            found.and_then(|found| found.writer).map(|(source, line)| source.place(line));
        ticked
    })
}
