//! Expressions that are followed through time: shown in every frame, waited for, or searched for in the past.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Session;
use super::debugger::Debugger;
use super::messages::Notice;
use crate::debug::pass::{Aim, Pass, Tick};
use crate::debug::{Breakpoints, Shown, Trigger, check_expression};
use crate::lua::show::Style;
use crate::{Console, Input};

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
#[non_exhaustive]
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
#[non_exhaustive]
pub struct ValueChange {
    /// The frame's number.
    pub frame: u64,
    /// The new value, as text.
    pub value: String,
    /// For a variable or a field, the file and line that last changed it in that frame.
    pub place: Option<(String, u32)>,
}

fn values(console: &mut Console, text: &str, style: Style) -> Result<Vec<Shown>, String> {
    console.between_frames(|here| here.look(text, 0, style)).map_err(|error| error.message)?
}

fn joined(values: Vec<Shown>) -> String {
    values.into_iter().map(|value| value.text).collect::<Vec<_>>().join(", ")
}

fn holds(values: &Result<Vec<Shown>, String>) -> bool {
    values.as_ref().is_ok_and(|values| values.first().is_some_and(Shown::is_true))
}

impl Debugger<'_> {
    /// Gives an expression's value. One that fails now may work in another frame, but not one that never ends.
    fn try_out(&mut self, text: &str) -> Result<Result<Vec<Shown>, String>, String> {
        let console = self.0.console_mut();
        check_expression(text)?;
        let value = values(console, text, Style::LINE);
        if console.was_stopped() { Err(value.err().unwrap_or_default()) } else { Ok(value) }
    }

    /// Adds an expression to [`View::watches`](super::View::watches), and gives its value now. `None` removes all.
    ///
    /// # Errors
    /// If it is no expression, or does not end.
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
    /// a [`pause_when`](Self::pause_when) may come first.
    ///
    /// # Errors
    /// If a frame fails on the way.
    pub fn go_to(&mut self, frame: u64) -> Result<(), String> {
        let session = &mut *self.0;
        session.resume();
        session.rewind(session.console().frame().saturating_sub(frame));
        let mut went = Ok(());
        while went.is_ok()
            && session.console().frame() < frame
            && session.transport.is_playing()
            && !session.console().has_exited()
            && session.halted().is_none()
        {
            went = session.run_frame(Input::default(), true);
        }
        session.transport.pause();
        session.settle();
        went.map_err(|error| format!("{error:#}"))
    }

    /// Plays the past again, to find the frames in which an expression got a new value.
    ///
    /// # Errors
    /// If it never had a value, or the search is interrupted.
    pub fn when(&mut self, text: &str) -> Result<ValueHistory, String> {
        let now = self.try_out(text)?;
        let timeline = &mut self.0.timeline;
        let frames = timeline.first_to_revisit()..=timeline.console().frame();
        let (mut changes, mut unlisted, mut last) = (VecDeque::new(), 0, None);
        let searched = timeline.revisit(frames.clone(), None, |console, input| {
            console.tick(input)?;
            // A change deep in a table counts, although it may not show in short.
            let value = values(console, text, Style::FULL).map(joined).ok();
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
            return Err(now.err().unwrap_or("nothing has been played yet".into()));
        };

        let variable = timeline.console_mut().between_frames(|here| here.variable_named(text, 0));
        if let Ok(Some(variable)) = variable {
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
        let Self { watching, timeline, notices, .. } = self;
        watching.watches.retain_mut(|(text, value)| {
            *value = values(timeline.console_mut(), text, Style::LINE)
                .map_or_else(|error| format!("({error})"), joined);
            is_worth_keeping(timeline.console(), text, notices)
        });
    }

    /// Follows each frame that is played.
    pub(super) fn check_breaks(&mut self) {
        let Self { watching, timeline, notices, transport, .. } = self;
        watching.breaks.retain_mut(|(text, held)| {
            let holds = holds(&values(timeline.console_mut(), text, Style::GLANCE));
            if !std::mem::replace(held, holds) && holds {
                transport.pause();
                notices.push(Notice::News(format!(
                    "paused after frame {}: {text}",
                    timeline.console().frame()
                )));
            }
            is_worth_keeping(timeline.console(), text, notices)
        });
    }
}

fn is_worth_keeping(console: &Console, text: &str, notices: &mut Vec<Notice>) -> bool {
    if console.was_stopped() {
        notices.push(Notice::Warning(format!("`{text}` did not end, and is no longer followed")));
    }
    !console.was_stopped()
}
