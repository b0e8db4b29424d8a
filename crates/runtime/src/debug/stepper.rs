//! The debugger's own state: which frame it has begun, and where in it to stop next.
//!
//! Say that a breakpoint is hit in frame 10. A quick pass finds that there is a stop, an exact pass finds that it is
//! at position 501, and both are undone, so the console is still after frame 9. "Step over" plays frame 10 a third
//! time, passes all up to 501 in silence, and stops at the next line. "Step back" searches frame 10 for the last line
//! before 501, and then plays up to that.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cartwheel_machine::gfx::compose;
use cartwheel_machine::{Input, Picture};
use rustc_hash::FxHashMap;

use super::halt::Stop;
use super::pass::{Found, MidFrameEdit, Pass, Position, Target};
use super::pixel::PixelLog;
use super::{Breakpoints, Cause, Halt};
use crate::lua::probe::Traps;
use crate::timeline::Moment;
use crate::{CartError, Console, ErrorKind, Timeline};

/// The frame's first instruction is about to run.
pub const FIRST_POSITION: Position = 3;
/// The position of a failure, which is the last thing that its frame does.
const AT_FAILURE: Position = Position::MAX;
/// How far the debugger goes into a frame that seems never to end.
const WELL_INTO_A_FRAME: Position = 2_000_000;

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

/// A [`Halt`], with what it takes to look round there and to go on.
pub struct Halted {
    pub halt: Halt,
    pub position: Position,
    /// `None` if the frame has failed outside the cart's code.
    pub stop: Option<Stop>,
    /// The frame as it has been drawn so far.
    pub picture: Picture,
}

impl Halted {
    pub fn has_failed(&self) -> bool {
        self.position == AT_FAILURE
    }

    fn depth(&self) -> usize {
        self.stop.as_ref().map_or(usize::MAX, |stop| stop.stack.len())
    }

    /// Where a step forwards ends; or for a step backwards, the search that finds its end.
    pub fn target_of(&self, step: Step) -> Target {
        let line = |depth| Target::Line { from: 0, depth, cause: Cause::Step };
        let is_endless =
            matches!(&self.halt.cause, Cause::Error(error) if error.kind == ErrorKind::Timeout);
        let before = if is_endless { WELL_INTO_A_FRAME } else { self.position };
        let search = |depth| Target::Search { before, depth, wants_first: false };
        // The line before a function's first is in its caller.
        let is_at_entry = self.stop.as_ref().is_some_and(|stop| stop.is_at_function_entry);
        match step {
            Step::Back => search(Some((self.depth() - usize::from(is_at_entry)).max(1))),
            Step::ContinueBack => search(None),
            _ if self.has_failed() => Target::Breakpoint,
            Step::Continue => Target::Breakpoint,
            Step::Over => line(self.depth()),
            Step::In => line(usize::MAX),
            Step::Out => line(self.depth() - 1),
        }
    }
}

/// A frame that the debugger has gone into, and that has not finished yet.
#[derive(Clone, Copy)]
struct Begun {
    input: Input,
    /// How far into it the game has been shown.
    position: Position,
}

#[derive(Default)]
pub struct Stepper {
    pub breakpoints: Arc<Breakpoints>,
    quick_traps: Option<Arc<Traps>>,
    exact_traps: Option<Arc<Traps>>,
    pub target: Target,
    begun: Option<Begun>,
    pub edits: Vec<MidFrameEdit>,
    was_interrupted: bool,
    hits: FxHashMap<u64, u64>,
    halts: u64,
}

impl Stepper {
    pub fn set_breakpoints(&mut self, breakpoints: Breakpoints) {
        self.breakpoints = Arc::new(breakpoints);
        self.quick_traps = self.breakpoints.traps(false);
        self.exact_traps = self.breakpoints.traps(true);
    }

    /// The input of the frame that has begun, if one has.
    pub fn begun_input(&self) -> Option<Input> {
        self.begun.map(|begun| begun.input)
    }

    /// Sets the input of the frame that has begun. `None` says that no frame has: it has finished, or is abandoned.
    pub fn set_begun(&mut self, input: Option<Input>) {
        self.begun = input.map(|input| Begun { input, position: 0 });
        self.target = Target::Breakpoint;
    }

    /// Aims at the next line; or if a frame has just been interrupted, at one some way into that.
    pub fn aim_at_next_line(&mut self, is_first_frame: bool) {
        let shown = self.begun.map_or(0, |begun| begun.position);
        let from = if self.was_interrupted { shown + WELL_INTO_A_FRAME } else { shown };
        let cause =
            if is_first_frame && self.begun.is_none() { Cause::Start } else { Cause::Pause };
        self.target = Target::Line { from, depth: usize::MAX, cause };
    }

    /// Aims at a position of `frame`, which has begun. Edits that were made after it are forgotten.
    pub fn aim_at(&mut self, frame: u64, position: Position, cause: Cause) {
        if let Some(begun) = &mut self.begun {
            begun.position = position;
            self.edits.retain(|edit| (edit.frame, edit.position) <= (frame, position));
        }
        self.target = Target::At(position, cause);
    }

    /// Attaches a pass to the console, for its next frame.
    fn attach(&self, console: &mut Console, target: Target, is_exact: bool) {
        let frame = console.frame() + 1;
        let edits: Vec<_> = self.edits.iter().filter(|edit| edit.frame == frame).cloned().collect();
        let is_exact = is_exact || !edits.is_empty();
        let mut pass = Pass::new(&self.breakpoints, target, is_exact);
        pass.edits = edits;
        if !matches!(pass.target, Target::Search { .. }) {
            pass.resumes_at = self.begun.map_or(0, |begun| begun.position);
            pass.hits = self.hits.clone();
        }
        let traps = if is_exact { &self.exact_traps } else { &self.quick_traps };
        console.observe(pass, traps.clone());
    }

    /// As [`Timeline::tick`], except that the frame may halt halfway. It is then undone, and the result is
    /// an error only if the frame has halted because it fails.
    pub fn play(
        &mut self,
        timeline: &mut Timeline,
        input: Input,
    ) -> (Result<(), CartError>, Option<Halted>) {
        let frame = timeline.console().frame() + 1;
        let resumes_at = self.begun.get_or_insert(Begun { input, position: 0 }).position;
        if resumes_at == 0 {
            self.edits.retain(|edit| edit.frame < frame);
            if let Err(error) = timeline.catch_up_with_edits() {
                return (Err(error), None);
            }
        }
        // Going on from a halt at a failure, the frame only has to fail again.
        let was_at_failure = resumes_at == AT_FAILURE;
        let mut is_exact = (resumes_at > 0 && !was_at_failure) || self.target != Target::Breakpoint;
        let (ticked, pass) = loop {
            self.attach(timeline.console_mut(), self.target.clone(), is_exact);
            let ticked = timeline.tick_as_it_is(&input);
            let pass: Pass = timeline.console_mut().take_observer();
            if is_exact || pass.found.is_none() {
                break (ticked, pass);
            }
            is_exact = true;
            timeline.console_mut().take_events();
        };
        self.was_interrupted = pass.found.is_none()
            && ticked.as_ref().is_err_and(|error| error.kind == ErrorKind::Interrupted);
        if self.was_interrupted {
            return (ticked, None);
        }

        // What the frame traced before the last halt has been shown already.
        let console = timeline.console_mut();
        let old_events = if was_at_failure { usize::MAX } else { pass.old_events };
        let new_events = console.take_events().into_iter().skip(old_events).collect();
        console.replace_events(new_events);
        self.hits = pass.hits;
        self.set_begun(None);
        match (pass.found, ticked) {
            (Some(Found { position, cause, .. }), _) => {
                (Ok(()), Some(self.halt(console, input, position, cause, pass.stop)))
            }
            (None, Err(error)) if was_at_failure || !self.breakpoints.stops_on_errors => {
                (Err(error), None)
            }
            (None, Err(error)) => {
                let cause = Cause::Error(error.clone().into());
                (Err(error), Some(self.halt(console, input, AT_FAILURE, cause, pass.stop)))
            }
            (None, Ok(())) => {
                // A step that this frame has not ended is ended by the next frame's first line.
                if let Target::Line { cause, .. } | Target::At(_, cause) = pass.target {
                    self.target = Target::Line { from: 0, depth: usize::MAX, cause };
                }
                if !pass.edits.is_empty() {
                    timeline.note_change();
                }
                for edit in &pass.edits {
                    let moment = if edit.is_repeatable { Moment::Before } else { Moment::Within };
                    timeline.add_change(moment, &edit.text);
                }
                (Ok(()), None)
            }
        }
    }

    fn halt(
        &mut self,
        console: &Console,
        input: Input,
        position: Position,
        cause: Cause,
        stop: Option<Stop>,
    ) -> Halted {
        let mut picture = console.picture().clone();
        if let Some(stop) = &stop {
            compose(&stop.copy.machine().ram, 0..Picture::HEIGHT, &mut picture);
        }
        self.halts += 1;
        self.begun = Some(Begun { input, position });
        let stack = stop.as_ref().map(|stop| stop.stack.clone()).unwrap_or_default();
        let halt = Halt { number: self.halts, frame: console.frame() + 1, cause, stack };
        Halted { halt, position, stop, picture }
    }

    /// Runs a search over some frames, of which the last may be the one that has begun. Gives the last match.
    fn search(
        &self,
        timeline: &mut Timeline,
        frames: RangeInclusive<u64>,
        target: &Target,
        is_exact: bool,
    ) -> Result<Option<(u64, Found)>, CartError> {
        let mut last = None;
        timeline.revisit(frames, self.begun_input(), |console, input| {
            let frame = console.frame() + 1;
            self.attach(console, target.clone(), is_exact);
            let ticked = console.tick(input);
            let pass: Pass = console.take_observer();
            if let Some(found) = pass.found {
                last = Some((frame, found));
            }
            // A pass that is over ends its frame by interrupting it, which is no error.
            match ticked {
                Err(error) if error.kind == ErrorKind::Interrupted && !pass.is_over => Err(error),
                _ => Ok(()),
            }
        })?;
        Ok(last)
    }

    /// The frame and place of the last match of a search, in the frame that has begun or an earlier one. With no
    /// match it is the start of the oldest frame that is kept.
    pub fn find_backwards(
        &self,
        timeline: &mut Timeline,
        before: Position,
        depth: Option<usize>,
    ) -> Result<(u64, Position, Cause), CartError> {
        let now = timeline.console().frame() + 1;
        let search = |before| Target::Search { before, depth, wants_first: false };
        let whole_frame = search(Position::MAX);
        let mut found = self.search(timeline, now..=now, &search(before), true)?;
        let mut last = now - 1;
        while found.is_none() && last > timeline.earliest() {
            // A step back always ends in the frame before. A breakpoint may be far back, so quick passes first go over
            // all the frames since a snapshot.
            let first = if depth.is_some() { last } else { timeline.snapshot_before(last) + 1 };
            let candidate = if first == last {
                Some(last)
            } else {
                self.search(timeline, first..=last, &whole_frame, false)?.map(|(frame, _)| frame)
            };
            if let Some(frame) = candidate {
                found = self.search(timeline, frame..=frame, &whole_frame, true)?;
            }
            last = candidate.unwrap_or(first) - 1;
        }
        Ok(match found {
            Some((frame, found)) => (frame, found.position, found.cause),
            None => (timeline.earliest() + 1, FIRST_POSITION, Cause::Start),
        })
    }

    /// Has `log` follow the frame that has begun, up to `position`.
    pub fn replay_to(
        &self,
        timeline: &mut Timeline,
        position: Position,
        log: PixelLog,
    ) -> Result<PixelLog, CartError> {
        let now = timeline.console().frame() + 1;
        // No line is within a depth of 0, so this search finds nothing, and only ends the pass.
        let search = Target::Search { before: position, depth: Some(0), wants_first: false };
        let mut pass = Pass::new(&self.breakpoints, search, true);
        pass.edits = self.edits.iter().filter(|edit| edit.frame == now).cloned().collect();
        pass.pixel_log = Some(log);
        let mut pass = Some(pass);
        timeline.revisit(now..=now, self.begun_input(), |console, input| {
            console.observe(pass.take().expect("one frame is played"), self.exact_traps.clone());
            // It ends in an error, since it is either cut short or fails.
            let _ = console.tick(input);
            pass = Some(console.take_observer());
            Ok(())
        })?;
        Ok(pass.and_then(|pass| pass.pixel_log).expect("the pass has kept it"))
    }

    /// After a hot reload, the frame that had begun starts afresh with the new code.
    pub fn restart_frame(&mut self, frame: u64) {
        self.edits.retain(|edit| edit.frame < frame);
        if let Some(begun) = &mut self.begun {
            begun.position = 0;
        }
    }

    /// The first breakpoint in the frame that has begun, or else its start.
    pub fn first_stop(&self, timeline: &mut Timeline) -> (Position, Cause) {
        let now = timeline.console().frame() + 1;
        let first = Target::Search { before: Position::MAX, depth: None, wants_first: true };
        match self.search(timeline, now..=now, &first, true) {
            Ok(Some((_, found))) => (found.position, found.cause),
            _ => (FIRST_POSITION, Cause::Reload),
        }
    }
}
