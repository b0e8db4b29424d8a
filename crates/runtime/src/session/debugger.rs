//! What a debug adapter or a prompt asks of a session.

use std::sync::Arc;

use super::Session;
use super::halting::{AT_FAILURE, Debugging, WELL_INTO_A_FRAME};
use crate::ErrorKind;
use crate::debug::here::Here;
use crate::debug::pass::{Aim, Intervention, Pass};
use crate::debug::{Breakpoints, Cause, Halt, Holder, Page, Scope, Shown, Variable, names_after};
use crate::lua::show::Style;

/// A way to go on from a halt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// To the next breakpoint.
    Continue,
    /// To the next line of this function, or of a caller.
    Over,
    /// To the next line of any function.
    In,
    /// To the next line of a caller.
    Out,
    /// To the line before, in this function or a caller.
    Back,
    /// To the last breakpoint before this place.
    ContinueBack,
}

/// Looks into a session: at its halt if it has one, and else between two frames. It needs
/// [`history`](super::SessionSettings::history), and a game that does not count real time.
///
/// Errors are for a person, and may hold a cart's own words.
pub struct Debugger<'a>(pub(super) &'a mut Session);

impl Session {
    /// See [`Debugger`].
    pub fn debugger(&mut self) -> Debugger<'_> {
        Debugger(self)
    }

    /// Where the game has stopped in the middle of a frame. The [`console`](Self::console) is before that frame.
    pub fn halt(&self) -> Option<&Halt> {
        self.halted().map(|halted| &halted.halt)
    }
}

impl Debugger<'_> {
    /// From the first call on, a [`step`](Session::step) or a beat may end in a [`halt`](Session::halt).
    pub fn set_breakpoints(&mut self, breakpoints: Breakpoints) {
        let breakpoints = Arc::new(breakpoints);
        match &mut self.0.debugging {
            Some(debugging) => {
                (debugging.traps, debugging.breakpoints) = (Pass::traps(&breakpoints), breakpoints)
            }
            None if self.0.settings.history.is_some() => {
                self.0.debugging = Some(Debugging::new(breakpoints).into())
            }
            None => {}
        }
    }

    /// Halts at the next line; or if a frame has just been interrupted, some way into that.
    pub fn pause(&mut self) {
        let is_start = self.0.console().frame() == 0;
        let Some(debugging) = self.0.debugging.as_mut().filter(|it| it.halted.is_none()) else {
            return;
        };
        let from = debugging.begun.map_or(0, |(_, tick)| tick)
            + WELL_INTO_A_FRAME * u64::from(debugging.was_interrupted);
        let cause = if is_start && debugging.begun.is_none() { Cause::Start } else { Cause::Pause };
        debugging.aim = Aim::Line { from, depth: usize::MAX, cause };
        self.0.resume();
    }

    /// Leaves the halt. Going back ends in another at once. Going forward takes the session's next steps or beats.
    ///
    /// # Errors
    /// If there is no halt, or a search of the past is interrupted.
    pub fn go(&mut self, step: Step) -> Result<(), String> {
        let halted = self.0.halted().ok_or("the game is running")?;
        let (depth, has_just_begun) =
            halted.sight.as_ref().map_or((usize::MAX, false), |sight| sight.depth);
        let is_endless =
            matches!(&halted.halt.cause, Cause::Error(error) if error.kind == ErrorKind::Timeout);
        let (has_failed, before) =
            (halted.tick == AT_FAILURE, if is_endless { WELL_INTO_A_FRAME } else { halted.tick });
        let line = |depth| Aim::Line { from: 0, depth, cause: Cause::Step };
        let aim = match step {
            Step::Back | Step::ContinueBack => {
                let depth =
                    (step == Step::Back).then_some((depth - usize::from(has_just_begun)).max(1));
                return self.0.go_back(before, depth).map_err(|error| error.message);
            }
            _ if has_failed => Aim::Breakpoint,
            Step::Continue => Aim::Breakpoint,
            Step::Over => line(depth),
            Step::In => line(usize::MAX),
            Step::Out => line(depth - 1),
        };
        self.0.resume();
        self.0.debugging.iter_mut().for_each(|debugging| debugging.aim = aim.clone());
        Ok(())
    }

    /// Gives `work` the game, and then undoes all that it has done.
    fn visit<T>(&mut self, work: impl FnOnce(Here) -> T) -> Result<T, String> {
        let Session { timeline, debugging, .. } = self.0;
        let sight = debugging.as_ref().and_then(|it| it.halted.as_ref()?.sight.as_ref());
        timeline
            .console_mut()
            .visit(sight.map(|sight| &sight.still), work)
            .map_err(|error| error.message)
    }

    /// The values of an expression, in short. It leaves no trace in the game, whatever it calls.
    ///
    /// # Errors
    /// If it does not compile, or fails.
    pub fn look(&mut self, text: &str, scope: Scope) -> Result<Vec<Shown>, String> {
        Ok(self.visit(|here| here.look(text, scope, Style::LINE))??)
    }

    /// As [`look`](Self::look), with nothing left out of the values.
    ///
    /// # Errors
    /// If it does not compile, or fails.
    pub fn look_at_whole(&mut self, text: &str, scope: Scope) -> Result<Vec<Shown>, String> {
        Ok(self.visit(|here| here.look(text, scope, Style::WHOLE))??)
    }

    /// An expression to [`watch`](Self::watch) or search for, which means between frames what `text` does in `scope`.
    ///
    /// # Errors
    /// If it names a local of a call.
    pub fn for_any_frame(&mut self, text: &str, scope: Scope) -> Result<String, String> {
        match scope {
            Scope::Global => Ok(text.into()),
            Scope::Call(_) => self.visit(|here| here.between_frames(text, scope))?,
        }
    }

    /// Runs an expression or a statement, and gives its values in full; with `target`, it puts the first there. If a
    /// statement changes the game, that counts as an edit. Anything else is undone.
    ///
    /// # Errors
    /// If it does not compile, or fails. Nothing has changed then.
    pub fn run(
        &mut self,
        text: &str,
        scope: Scope,
        target: Option<&Variable>,
    ) -> Result<Vec<Shown>, String> {
        let run = |here: Here| here.run(text, scope, target);
        let Some(halted) = self.0.halted().filter(|it| it.sight.is_some()) else {
            let console = self.0.console_mut();
            let before = console.snapshot();
            let outcome = console.between_frames(run).map_err(|error| error.message)?;
            if outcome.as_ref().is_ok_and(|outcome| outcome.has_changed) {
                self.0.timeline.note_change();
                self.0.end_recording(Some("a change at the prompt"));
            } else {
                console.restore(&before);
            }
            self.0.settle();
            return outcome.map(|outcome| outcome.values);
        };
        let (number, frame, tick) = (halted.halt.number, halted.halt.frame, halted.tick);
        let cause = halted.halt.cause.clone();
        let outcome = self.visit(run)??;
        if outcome.has_changed {
            if tick == AT_FAILURE {
                return Err("the frame has failed here: step back to change it".into());
            }
            let intervention =
                Intervention { frame, tick, scope, text: text.into(), target: target.cloned() };
            self.0.debugging.iter_mut().for_each(|it| it.interventions.push(intervention.clone()));
            self.0.end_recording(Some("a change in the debugger"));
            self.0.land(Aim::At(tick, cause));
            // The frame has been played again, but this is no new halt.
            let landed = self.0.debugging.as_mut().and_then(|it| it.halted.as_mut());
            if let Some(landed) = landed.filter(|it| it.tick == tick) {
                landed.halt.number = number;
            }
        }
        Ok(outcome.values)
    }

    /// Some of the variables in a call, a table, a function or a coroutine, which was found in `scope`.
    pub fn list(&mut self, holder: &Holder, scope: Scope, page: Page) -> Vec<Shown> {
        self.visit(|here| here.look_into(holder, scope, page)).unwrap_or_default()
    }

    /// The variable that `text` names.
    ///
    /// # Errors
    /// Unless it is one variable's name and fields with constant keys, such as `enemies[2].hp`.
    pub fn variable(&mut self, text: &str, scope: Scope) -> Result<Variable, String> {
        self.visit(|here| here.variable_named(text, scope))?
    }

    /// How many bytes at the end of `line` begin a name, and the cart's names that begin so, in order.
    pub fn complete(&mut self, line: &str, scope: Scope) -> (usize, Vec<String>) {
        let (before, begun) = names_after(line);
        let mut names = self.visit(|here| here.names_after(before, scope)).unwrap_or_default();
        names.retain(|name| name.starts_with(begun));
        names.sort();
        names.dedup();
        (begun.len(), names)
    }
}
