//! Expressions that are followed through time: shown in every frame, waited for, or searched for in the past.

use std::collections::VecDeque;
use std::sync::Arc;

use cartwheel_machine::Input;

use super::Session;
use super::debugger::Debugger;
use crate::debug::evaluate::LineError;
use crate::debug::pass::{Aim, Pass, Tick};
use crate::debug::{Breakpoints, Scope, Shown, Trigger, check_expression};
use crate::lua::show::Style;
use crate::{CartError, Console, ErrorKind, Event};

/// Of more changes than this, only the last are listed.
const MOST_CHANGES: usize = 500;

#[derive(Default)]
pub struct Watching {
    /// Each expression, with its value in the current frame.
    pub watches: Vec<(String, String)>,
    /// Each condition, and whether it held in the last frame.
    breaks: Vec<(String, bool)>,
}

/// What an expression has been in the play so far.
#[derive(Clone, Debug, Default)]
pub struct ValueHistory {
    /// The first frame that was searched.
    pub first_frame: u64,
    /// How many changes there were before those that are listed.
    pub unlisted: usize,
    /// In order. The first time that it has a value counts too.
    pub changes: Vec<ValueChange>,
}

/// A frame at whose end an expression has a new value.
#[derive(Clone, Debug)]
pub struct ValueChange {
    /// The frame's number.
    pub frame: u64,
    /// The new value, as text.
    pub value: String,
    /// For a variable or a field, the file and line that last changed it in that frame.
    pub place: Option<(String, u32)>,
}

type Values = Result<Vec<Shown>, LineError>;

fn values(console: &mut Console, text: &str, style: Style) -> Values {
    let values = console.between_frames(|here| here.look(text, Scope::Global, style));
    values.map_err(|error| LineError::Failed(error.message))?
}

fn joined(values: Vec<Shown>) -> String {
    values.into_iter().map(|value| value.text).collect::<Vec<_>>().join(", ")
}

fn holds(values: &Values) -> bool {
    values.as_ref().is_ok_and(|values| values.first().is_some_and(Shown::is_true))
}

impl Debugger<'_> {
    /// Gives an expression's value. One that fails now may work in another frame, but not one that never ends or
    /// has an unclear name.
    fn try_out(&mut self, text: &str) -> Result<Values, String> {
        let console = self.0.console_mut();
        check_expression(text)?;
        match values(console, text, Style::LINE) {
            Err(LineError::Unclear(why)) => Err(why),
            Err(LineError::Failed(why)) if console.was_stopped() => Err(why),
            values => Ok(values),
        }
    }

    /// Adds an expression to [`View::watches`](super::View::watches), and gives its value now. `None` removes all.
    ///
    /// # Errors
    /// If it is no expression, does not end, or has a name that stands for no one variable.
    pub fn watch(&mut self, text: Option<&str>) -> Result<String, String> {
        match text {
            Some(text) => self
                .try_out(text)
                .map(|_| self.0.watching.watches.push((text.into(), String::new())))?,
            None => self.0.watching.watches.clear(),
        }
        self.0.settle();
        Ok(self.0.watching.watches.last().map(|(_, value)| value.clone()).unwrap_or_default())
    }

    /// Has the game pause after each frame that makes an expression true. `None` removes all such.
    ///
    /// # Errors
    /// As for [`watch`](Self::watch).
    pub fn pause_when(&mut self, text: Option<&str>) -> Result<(), String> {
        match text {
            Some(text) => self
                .try_out(text)
                .map(|now| self.0.watching.breaks.push((text.into(), holds(&now))))?,
            None => self.0.watching.breaks.clear(),
        }
        Ok(())
    }

    /// Pauses after a frame of the past or the future. One ahead gets the input that it had, or else the tape's, and
    /// a [`pause_when`](Self::pause_when) may come first. Breakpoints on the way are passed.
    ///
    /// # Errors
    /// If a frame fails on the way.
    pub fn go_to(&mut self, frame: u64) -> Result<(), String> {
        let breakpoints = self.0.debugging.as_ref().map(|it| Breakpoints::clone(&it.breakpoints));
        if let Some(breakpoints) = &breakpoints {
            let mut none = Breakpoints::new(str::to_owned);
            none.stops_on_errors = breakpoints.stops_on_errors;
            self.set_breakpoints(none);
        }
        let session = &mut *self.0;
        session.resume();
        // Going on finishes a frame that has begun, with any change that was made in it.
        if let Some(frames) = session.console().frame().checked_sub(frame) {
            session.rewind(frames);
        }
        let mut went = Ok(());
        while went.is_ok()
            && session.console().frame() < frame
            && session.transport.is_playing()
            && !session.console().has_exited()
            && session.halted().is_none()
        {
            went = session.run_frame(Input::default(), true);
        }
        session.pause_after_frame();
        session.debugging.iter_mut().for_each(|debugging| debugging.retraces = true);
        session.settle();
        if let Some(breakpoints) = breakpoints {
            self.set_breakpoints(breakpoints);
        }
        went.map_err(|error| format!("{error:#}"))
    }

    /// Plays the past again, to find the frames in which an expression got a new value.
    ///
    /// # Errors
    /// If it never had a value, a name in it was unclear in some frame, or the search is interrupted.
    pub fn when(&mut self, text: &str) -> Result<ValueHistory, String> {
        let now = self.try_out(text)?;
        let timeline = &mut self.0.timeline;
        let frames = timeline.first_to_revisit()..=timeline.console().frame();
        let (mut changes, mut unlisted, mut last) = (VecDeque::new(), 0, None);
        let searched = timeline.revisit(frames.clone(), None, |console, input| {
            console.tick(input)?;
            // A change deep in a table counts, although it may not show in short.
            let value = match values(console, text, Style { width: usize::MAX, ..Style::WHOLE }) {
                Err(LineError::Unclear(why)) => {
                    let message = format!("in frame {}, {why}", console.frame());
                    return Err(CartError::new(ErrorKind::Runtime, message));
                }
                values => values.map(joined).ok(),
            };
            if value.is_some() && value != last {
                let value = values(console, text, Style::LINE).map(joined).unwrap_or_default();
                changes.push_back(ValueChange { frame: console.frame(), value, place: None });
                unlisted +=
                    usize::from(changes.len() > MOST_CHANGES && changes.pop_front().is_some());
            }
            last = value.or(last.take());
            console.fail_if_stopped()
        });
        searched.map_err(|error| error.message)?;
        let Some(first) = changes.front().map(|change| change.frame) else {
            return Err(now.err().map_or("nothing has been played yet".into(), String::from));
        };

        let variable =
            timeline.console_mut().between_frames(|here| here.variable_named(text, Scope::Global));
        if let Ok(Ok(variable)) = variable {
            let mut breakpoints = Breakpoints::new(str::to_owned);
            breakpoints.data.push((variable, Trigger::default()));
            let breakpoints = Arc::new(breakpoints);
            let ([_, traps], last) = (Pass::traps(&breakpoints), changes[changes.len() - 1].frame);
            let mut waiting = changes.iter_mut().peekable();
            let located = timeline.revisit(first..=last, None, |console, input| {
                let Some(change) = waiting.next_if(|it| it.frame == console.frame() + 1) else {
                    return console.tick(input);
                };
                let aim = Aim::Search { before: Tick::MAX, depth: None, wants_first: false };
                console.observe(Pass::new(&breakpoints, aim, true), traps.clone());
                let ticked = console.tick(input);
                let writer = console.take_pass().found.and_then(|found| found.writer);
                change.place = writer
                    .as_ref()
                    .map(|(source, line)| source.origin(*line))
                    .map(|(file, line)| (file.into(), line));
                ticked
            });
            located.map_err(|error| error.message)?;
        }
        Ok(ValueHistory { first_frame: *frames.start(), unlisted, changes: changes.into() })
    }
}

impl Session {
    /// Follows whatever may have changed the game.
    pub(super) fn update_watches(&mut self) {
        let Self { watching, timeline, events, .. } = self;
        watching.watches.retain_mut(|(text, value)| {
            *value = values(timeline.console_mut(), text, Style::LINE)
                .map_or_else(|error| format!("({})", String::from(error)), joined);
            is_worth_keeping(timeline.console(), text, events)
        });
    }

    /// Follows each frame that is played.
    pub(super) fn check_breaks(&mut self) {
        let Self { watching, timeline, events, .. } = self;
        let (frame, mut pauses) = (timeline.console().frame(), false);
        watching.breaks.retain_mut(|(text, held)| {
            let values = values(timeline.console_mut(), text, Style::GLANCE);
            if let Err(LineError::Unclear(why)) = values {
                pauses = true;
                let warning = format!(
                    "paused after frame {frame}, and `{text}` is no longer followed: {why}"
                );
                events.push(Event::Warning(warning));
                return false;
            }
            let holds = holds(&values);
            if !std::mem::replace(held, holds) && holds {
                pauses = true;
                events.push(Event::News(format!("paused after frame {frame}: {text}")));
            }
            is_worth_keeping(timeline.console(), text, events)
        });
        if pauses {
            self.pause_after_frame();
        }
    }

    /// An editor knows only of stops at a line, so under a debugger this halts at the next frame's first.
    pub(super) fn pause_after_frame(&mut self) {
        self.transport.pause();
        self.debugger().pause();
    }
}

fn is_worth_keeping(console: &Console, text: &str, events: &mut Vec<Event>) -> bool {
    if console.was_stopped() {
        events.push(Event::Warning(format!("`{text}` did not end, and is no longer followed")));
    }
    !console.was_stopped()
}
