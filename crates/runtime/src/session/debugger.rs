//! What a debug adapter or a prompt asks of a session.

use std::time::Duration;

use cartwheel_machine::tape::Goal;
use cartwheel_machine::{Input, Picture};

use super::{Phase, Session};
use crate::debug::frame_cost::sample_frame;
use crate::debug::history::history_of;
use crate::debug::pass::{MidFrameEdit, Position, Target};
use crate::debug::pixel::history_of_pixel;
use crate::debug::stepper::{FIRST_POSITION, Stepper};
use crate::debug::watches::{is_true, try_out};
use crate::debug::{Breakpoints, Cause, PixelHistory, Profile, Sampling, Step, ValueHistory};
use crate::inspect::{Container, Page, Scope, Shown, Variable, names_after};
use crate::lua::show::Style;
use crate::{CartError, Inspector};

/// Looks into a session: at its halt if it has one, and else between two frames. It needs
/// [`history`](super::SessionSettings::history), and a game that does not count real time.
///
/// Errors are for a person, and may hold a cart's own words.
pub struct Debugger<'a>(pub(super) &'a mut Session);

impl Debugger<'_> {
    /// From the first call on, a [`step`](Session::step) or a beat may end in a [`halt`](Session::halt).
    pub fn set_breakpoints(&mut self, breakpoints: Breakpoints) {
        if self.0.settings.history.is_some() {
            self.0.stepper.get_or_insert_default().set_breakpoints(breakpoints);
        }
    }

    /// Halts at the next line; or if a frame has just been interrupted, some way into that.
    pub fn pause(&mut self) {
        let session = &mut *self.0;
        if session.phase.halted().is_none()
            && let Some(stepper) = &mut session.stepper
        {
            stepper.aim_at_next_line(session.timeline.console().frame() == 0);
            session.resume();
        }
    }

    /// Leaves the halt. Going back ends in another at once. Going forward takes the session's next steps or beats.
    ///
    /// # Errors
    /// If there is no halt, or a search of the past is interrupted.
    pub fn go(&mut self, step: Step) -> Result<(), String> {
        match self.0.phase.halted().ok_or("the game is running")?.target_of(step) {
            Target::Search { before, depth, .. } => {
                self.go_back(before, depth).map_err(|error| error.message)?
            }
            target => {
                self.stepper().target = target;
                self.0.resume();
            }
        }
        Ok(())
    }

    fn stepper(&mut self) -> &mut Stepper {
        self.0.stepper.as_mut().expect("only a stepper halts a game")
    }

    fn go_back(&mut self, before: Position, depth: Option<usize>) -> Result<(), CartError> {
        let session = &mut *self.0;
        let Some(stepper) = &session.stepper else { return Ok(()) };
        let (frame, position, cause) =
            stepper.find_backwards(&mut session.timeline, before, depth)?;
        if frame <= session.console().frame() {
            let input = session.timeline.inputs()[frame as usize - 1];
            session.leave_frame();
            session.feed.rewind_over(&session.timeline.inputs()[frame as usize..]);
            session.seek(frame - 1)?;
            session.feed.repeats_rewound = true;
            self.stepper().set_begun(Some(input));
        }
        self.halt_at(position, cause);
        Ok(())
    }

    /// Plays the frame that has begun again, up to `position`.
    fn halt_at(&mut self, position: Position, cause: Cause) {
        let frame = self.0.console().frame() + 1;
        self.stepper().aim_at(frame, position, cause);
        self.0.phase = Phase::BetweenFrames;
        self.0.failed_input = None;
        if let Err(error) = self.0.run_frame(Input::default(), true) {
            self.0.stop_on(error);
        }
    }

    /// After a save, the frame that had begun starts again with the new code. A halt moves to its first breakpoint.
    pub(super) fn restart_frame(&mut self) {
        let Session { stepper: Some(stepper), timeline, phase, .. } = self.0 else { return };
        stepper.restart_frame(timeline.console().frame() + 1);
        if super::CAN_DEBUG && phase.halted().is_some() {
            let (position, cause) = stepper.first_stop(timeline);
            self.halt_at(position, cause);
        }
    }

    /// Halts in the next frame, at its first breakpoint or else its start.
    pub(super) fn enter_frame(&mut self) {
        let Session { stepper: Some(stepper), timeline, feed, events, .. } = self.0 else { return };
        let frame = timeline.console().frame() + 1;
        stepper.set_begun(Some(feed.next(frame, Input::default(), true, events)));
        let (position, cause) = stepper.first_stop(timeline);
        self.halt_at(position, cause);
    }

    /// Gives `work` the game at the halt, or else between frames.
    fn inspect<T>(&mut self, work: impl FnOnce(Inspector) -> T) -> Result<T, String> {
        let console = self.0.timeline.console_mut();
        match self.0.phase.halted().and_then(|halted| halted.stop.as_ref()) {
            Some(stop) => Ok(console.inspect_copy(&stop.copy, work)),
            None => console.inspect(work).map_err(|error| error.message),
        }
    }

    /// The values of an expression. It leaves no trace in the game, whatever it calls.
    ///
    /// # Errors
    /// If it does not compile, or fails.
    pub fn evaluate(
        &mut self,
        text: &str,
        scope: Scope,
        style: Style,
    ) -> Result<Vec<Shown>, String> {
        Ok(self.inspect(|game| game.evaluate(text, scope, style))??)
    }

    /// An expression to [`watch`](Self::watch) or search for, which means between frames what `text` does in `scope`.
    ///
    /// # Errors
    /// If it names a local of a call.
    pub fn for_any_frame(&mut self, text: &str, scope: Scope) -> Result<String, String> {
        match scope {
            Scope::Global => Ok(text.into()),
            Scope::Call(_) => self.inspect(|game| game.respell_for_global_scope(text, scope))?,
        }
    }

    /// Runs an expression or a statement, and gives its values in full; the first goes into `assigns`, if given. If a
    /// statement changes the game, that counts as an edit, and a replay repeats it. Anything else is undone.
    ///
    /// # Errors
    /// If it does not compile, or fails. Nothing has changed then.
    pub fn execute(
        &mut self,
        text: &str,
        scope: Scope,
        assigns: Option<&Variable>,
    ) -> Result<Vec<Shown>, String> {
        let Some(halted) = self.0.phase.halted().filter(|halted| halted.stop.is_some()) else {
            let outcome = self.0.timeline.execute(text, assigns);
            if outcome.as_ref().is_ok_and(|outcome| outcome.has_changed) {
                self.0.end_recording(Some("a change at the prompt"));
            }
            self.0.settle();
            return outcome.map(|outcome| outcome.values);
        };
        let (halt, position, has_failed) =
            (halted.halt.clone(), halted.position, halted.has_failed());
        let outcome = self.inspect(|game| game.execute(text, scope, assigns))??;
        if !outcome.has_changed {
            return Ok(outcome.values);
        }
        if has_failed {
            return Err("the frame has failed here: step back to change it".into());
        }
        // That was only the copy. The game itself gets the change when its frame is played again.
        let (frame, assigns) = (halt.frame, assigns.cloned());
        // The first line of frame 1 is one of the top level, when there is no game yet.
        let is_at_start = frame > 1 && position == FIRST_POSITION;
        let is_repeatable =
            is_at_start && assigns.is_none() && self.means_the_same_between_frames(text, scope);
        self.stepper().edits.push(MidFrameEdit {
            frame,
            position,
            scope,
            text: text.into(),
            assigns,
            is_repeatable,
        });
        self.0.end_recording(Some("a change in the debugger"));
        self.halt_at(position, halt.cause);
        // To an editor it is still the same halt.
        if let Phase::Halted(halted) = &mut self.0.phase
            && halted.position == position
        {
            halted.halt.number = halt.number;
        }
        Ok(outcome.values)
    }

    fn means_the_same_between_frames(&mut self, statement: &str, scope: Scope) -> bool {
        // Respelling takes a name before `=` for a key, and passes over it. Here it may be a variable.
        let text = statement.replace('=', "==");
        self.for_any_frame(&text, scope).is_ok_and(|respelled| respelled == text)
    }

    /// Some of the variables in a call, a table, a function or a coroutine, which was found in `scope`.
    pub fn list(&mut self, container: &Container, scope: Scope, page: Page) -> Vec<Shown> {
        self.inspect(|game| game.list_result(container, scope, page)).unwrap_or_default()
    }

    /// The variable that `text` names.
    ///
    /// # Errors
    /// Unless it is one variable's name and fields with constant keys, such as `enemies[2].hp`.
    pub fn variable(&mut self, text: &str, scope: Scope) -> Result<Variable, String> {
        self.inspect(|game| game.variable_named(text, scope))?
    }

    /// How many bytes at the end of `line` begin a name, and the cart's names that begin so, in order.
    pub fn complete(&mut self, line: &str, scope: Scope) -> (usize, Vec<String>) {
        let (before, begun) = names_after(line);
        let mut names = self.inspect(|game| game.names_after(before, scope)).unwrap_or_default();
        names.retain(|name| name.starts_with(begun));
        names.sort();
        names.dedup();
        (begun.len(), names)
    }

    /// Adds an expression to [`View::watches`](super::View::watches), and gives its value now. `None` removes all.
    ///
    /// # Errors
    /// If it is no expression, does not end, or has a name that stands for no one variable.
    pub fn watch(&mut self, text: Option<&str>) -> Result<String, String> {
        if let Some(text) = text {
            let _ = try_out(self.0.console_mut(), text)?;
            self.0.watches.shown.push((text.into(), String::new()));
        } else {
            self.0.watches.shown.clear();
        }
        self.0.settle();
        Ok(self.0.watches.shown.last().map(|(_, value)| value.clone()).unwrap_or_default())
    }

    /// Has the game pause after each frame that makes an expression true. `None` removes all such.
    ///
    /// # Errors
    /// As for [`watch`](Self::watch).
    pub fn pause_when(&mut self, text: Option<&str>) -> Result<(), String> {
        if let Some(text) = text {
            let now = try_out(self.0.console_mut(), text)?;
            self.0.watches.conditions.push((text.into(), is_true(&now)));
        } else {
            self.0.watches.conditions.clear();
        }
        Ok(())
    }

    /// Plays the past again, to find the frames in which an expression got a new value.
    ///
    /// # Errors
    /// If it never had a value, a name in it was unclear in some frame, or the search is interrupted.
    pub fn when(&mut self, text: &str) -> Result<ValueHistory, String> {
        history_of(&mut self.0.timeline, text)
    }

    /// Plays the frame again, to find the calls that have written a pixel of the screen.
    ///
    /// # Errors
    /// If there is no such pixel or no frame yet, or the search is interrupted.
    pub fn pixel(&mut self, x: usize, y: usize) -> Result<PixelHistory, String> {
        let Session { timeline, stepper, phase, .. } = self.0;
        let halt = stepper.as_ref().zip(phase.halted());
        if x >= Picture::SCREEN_WIDTH || y >= Picture::SCREEN_HEIGHT {
            return Err("the screen is from 0,0 to 239,135".into());
        }
        if timeline.console().frame() == 0 && halt.is_none() {
            return Err("nothing has been drawn yet".into());
        }
        history_of_pixel(timeline, halt, x, y).map_err(|error| error.message)
    }

    /// Plays the last frame, or the one that has halted, many times over, to find where its time goes.
    ///
    /// # Errors
    /// If there is no frame yet, or it is interrupted.
    pub fn profile(&mut self) -> Result<Profile, String> {
        let begun = self.0.stepper.as_ref().and_then(Stepper::begun_input);
        let sampled = sample_frame(&mut self.0.timeline, begun, Duration::from_secs(2));
        let (Sampling(profiler), _) = sampled.map_err(|error| error.message)?;
        Ok(profiler.lock().profile.clone())
    }

    /// Adds a goal that has just been met to the recording.
    ///
    /// # Errors
    /// If there is no recording, it has a goal of that name, or the expression is not true after the last frame.
    pub fn add_goal(&mut self, goal: Goal) -> Result<(), String> {
        let frame = self.0.console().frame();
        let recording =
            self.0.recording.as_mut().ok_or("a goal goes on a tape, and none is being recorded")?;
        let now = try_out(self.0.timeline.console_mut(), &goal.expression)?;
        if !is_true(&now) {
            let why = now.err().map_or("it is false".into(), String::from);
            return Err(format!("add a goal once play has met it; after frame {frame}, {why}"));
        }
        recording.add_goal(frame, goal)?;
        self.0.flush_recording(true);
        Ok(())
    }

    /// Pauses after a frame of the past or the future. One ahead gets the input that it had, or else the tape's, and
    /// a [`pause_when`](Self::pause_when) may come first. Breakpoints on the way are passed.
    ///
    /// # Errors
    /// If a frame fails on the way.
    pub fn go_to(&mut self, frame: u64) -> Result<(), String> {
        let breakpoints =
            self.0.stepper.as_ref().map(|stepper| Breakpoints::clone(&stepper.breakpoints));
        if let Some(breakpoints) = &breakpoints {
            let mut none = Breakpoints::default();
            none.stops_on_errors = breakpoints.stops_on_errors;
            self.set_breakpoints(none);
        }
        let session = &mut *self.0;
        session.give_up_stretch();
        session.resume();
        // Only going back gives up a frame that has begun. Going on finishes it, with any edit made in it.
        if let Some(frames) = session.console().frame().checked_sub(frame) {
            session.rewind(frames);
        }
        let mut went = Ok(());
        while went.is_ok()
            && session.console().frame() < frame
            && session.transport.is_playing()
            && !session.console().has_exited()
            && session.halt().is_none()
        {
            went = session.run_frame(Input::default(), true);
        }
        session.pause_after_frame();
        session.feed.repeats_rewound = session.stepper.is_some();
        session.settle();
        if let Some(breakpoints) = breakpoints {
            self.set_breakpoints(breakpoints);
        }
        went.map_err(|error| format!("{error:#}"))
    }
}
