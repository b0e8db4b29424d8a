//! Frames under the debugger: running one up to a stop, and finding an earlier stop. See [`crate::debug`].

use std::mem::replace;
use std::ops::RangeInclusive;
use std::sync::Arc;

use cartwheel_machine::gfx::compose;
use cartwheel_machine::{Input, Picture};
use rustc_hash::FxHashMap;

use super::Session;
use crate::debug::pass::{Aim, Found, Intervention, Pass, Sight, Tick};
use crate::debug::{Breakpoints, Cause, Halt};
use crate::lua::probe::Traps;
use crate::{CartError, Console, ErrorKind};

/// The frame's first instruction is about to run.
const FIRST_TICK: Tick = 3;
/// The tick of a failure, which is the last thing that its frame does.
pub(crate) const AT_FAILURE: Tick = Tick::MAX;
/// How far into a frame that seems never to end the debugger goes.
pub(crate) const WELL_INTO_A_FRAME: Tick = 2_000_000;

pub struct Halted {
    pub halt: Halt,
    pub tick: Tick,
    /// `None` if the frame has failed outside the cart's code.
    pub sight: Option<Sight>,
    pub picture: Picture,
}

pub struct Debugging {
    pub breakpoints: Arc<Breakpoints>,
    /// For a quick pass and for an exact one.
    pub traps: [Option<Arc<Traps>>; 2],
    pub aim: Aim,
    pub halted: Option<Halted>,
    /// The input of a frame that has begun, and how far into it the game has been seen.
    pub begun: Option<(Input, Tick)>,
    pub interventions: Vec<Intervention>,
    /// Whether the frames ahead have been gone back over, and so get the input that they had.
    pub retraces: bool,
    pub was_interrupted: bool,
    hits: FxHashMap<u64, u64>,
    halts: u64,
}

impl Debugging {
    pub fn new(breakpoints: Arc<Breakpoints>) -> Self {
        Self {
            traps: Pass::traps(&breakpoints),
            breakpoints,
            aim: Aim::Breakpoint,
            halted: None,
            begun: None,
            interventions: Vec::new(),
            retraces: false,
            was_interrupted: false,
            hits: FxHashMap::default(),
            halts: 0,
        }
    }

    /// Has the console's next frame make a pass.
    fn prepare(&self, console: &mut Console, aim: Aim, is_exact: bool) {
        let frame = console.frame() + 1;
        let interventions: Vec<_> =
            self.interventions.iter().filter(|it| it.frame == frame).cloned().collect();
        let is_exact = is_exact || !interventions.is_empty();
        let mut pass = Pass::new(&self.breakpoints, aim, is_exact);
        if !matches!(pass.aim, Aim::Search { .. }) {
            (pass.after, pass.hits) = (self.begun.map_or(0, |(_, tick)| tick), self.hits.clone());
        }
        pass.interventions = interventions;
        console.observe(pass, self.traps[usize::from(is_exact)].clone());
    }

    fn halt(
        &mut self,
        console: &Console,
        input: Input,
        (tick, cause): (Tick, Cause),
        sight: Option<Sight>,
    ) {
        let mut picture = console.picture().clone();
        if let Some(sight) = &sight {
            compose(&sight.still.machine().ram, 0..Picture::HEIGHT, &mut picture);
        }
        self.halts += 1;
        let stack = sight.as_ref().map(|sight| sight.stack.clone()).unwrap_or_default();
        let halt = Halt { number: self.halts, frame: console.frame() + 1, cause, stack };
        self.begun = Some((input, tick));
        (self.halted, self.aim) = (Some(Halted { halt, tick, sight, picture }), Aim::Breakpoint);
    }
}

impl Session {
    pub(super) fn halted(&self) -> Option<&Halted> {
        self.debugging.as_ref()?.halted.as_ref()
    }

    /// As the timeline's `tick`, except that the frame may stop halfway, and is then undone without an error.
    pub(super) fn tick_debugged(&mut self, input: Input) -> Result<(), CartError> {
        let events = self.console_mut().take_events();
        self.tell_events(events);
        let Self { debugging: Some(debugging), timeline, .. } = self else {
            return self.timeline.tick(&input);
        };
        let frame = timeline.console().frame() + 1;
        let after = debugging.begun.get_or_insert((input, 0)).1;
        if after == 0 {
            debugging.interventions.retain(|it| it.frame < frame);
            timeline.catch_up_with_edits()?;
        }
        // A frame whose failure has been looked at only has to fail again.
        let mut is_exact = (1..AT_FAILURE).contains(&after) || debugging.aim != Aim::Breakpoint;
        let (ticked, pass) = loop {
            debugging.prepare(timeline.console_mut(), debugging.aim.clone(), is_exact);
            let ticked = timeline.tick_as_it_is(&input);
            let pass = timeline.console_mut().take_pass();
            if replace(&mut is_exact, true) || !pass.has_stopped() {
                break (ticked, pass);
            }
            timeline.console_mut().take_events();
        };
        let Pass { aim, found, sight, hits, old_events, interventions, .. } = *pass;
        debugging.was_interrupted =
            found.is_none() && ticked.as_ref().is_err_and(|it| it.kind == ErrorKind::Interrupted);
        if debugging.was_interrupted {
            return ticked;
        }
        let console = timeline.console_mut();
        let mut events = console.take_events();
        let old_events = if after == AT_FAILURE { events.len() } else { old_events };
        console.replace_events(events.split_off(old_events.min(events.len())));
        (debugging.hits, debugging.begun) = (hits, None);
        let lets_fail = after == AT_FAILURE || !debugging.breakpoints.stops_on_errors;
        match (found, &ticked) {
            (Some(Found { tick, cause, .. }), _) => {
                debugging.halt(console, input, (tick, cause), sight);
                return Ok(());
            }
            (None, Err(_)) if lets_fail => debugging.aim = Aim::Breakpoint,
            (None, Err(error)) => debugging.halt(
                console,
                input,
                (AT_FAILURE, Cause::Error(error.clone().into())),
                sight,
            ),
            (None, Ok(())) => {
                // The next frame's first line ends any step that this one has not.
                debugging.aim = match aim {
                    Aim::Line { cause, .. } | Aim::At(_, cause) => {
                        Aim::Line { from: 0, depth: usize::MAX, cause }
                    }
                    _ => Aim::Breakpoint,
                };
                if !interventions.is_empty() {
                    timeline.note_change();
                }
            }
        }
        ticked
    }

    /// Gives up the frame that the debugger has begun. Its input is played again if the game goes straight on.
    pub(super) fn leave_frame(&mut self) {
        let Some(debugging) = &mut self.debugging else { return };
        (debugging.halted, debugging.aim, debugging.retraces) = (None, Aim::Breakpoint, false);
        debugging.begun.take().inspect(|(input, _)| self.feed.rewind_over(&[*input]));
    }

    /// Plays the frame that has begun again, and stops at `aim`.
    pub(super) fn land(&mut self, aim: Aim) {
        let Some(debugging) = &mut self.debugging else { return };
        let frame = self.timeline.console().frame() + 1;
        if let (Aim::At(tick, _), Some((_, after))) = (&aim, &mut debugging.begun) {
            debugging.interventions.retain(|it| (it.frame, it.tick) <= (frame, *tick));
            *after = *tick;
        }
        (debugging.aim, debugging.halted, self.crash, self.failed) = (aim, None, None, None);
        self.run_frame(Input::default(), true).unwrap_or_else(|error| self.stop_on(error));
    }

    /// Searches some frames, of which the last may be the one that has begun, and gives the last find.
    fn search(
        &mut self,
        frames: RangeInclusive<u64>,
        aim: &Aim,
        is_exact: bool,
    ) -> Result<Option<(u64, Found)>, CartError> {
        let Self { debugging: Some(debugging), timeline, .. } = self else { return Ok(None) };
        let mut last = None;
        timeline.revisit(frames, debugging.begun.map(|(input, _)| input), |console, input| {
            let frame = console.frame() + 1;
            debugging.prepare(console, aim.clone(), is_exact);
            let (ticked, pass) = (console.tick(input), console.take_pass());
            last = pass.found.map(|found| (frame, found)).or(last.take());
            ticked.or_else(|error| {
                if error.kind == ErrorKind::Interrupted && !pass.is_over {
                    Err(error)
                } else {
                    Ok(())
                }
            })
        })?;
        Ok(last)
    }

    /// Goes back to the last line that is at most `depth` calls deep, or without one to the last breakpoint.
    pub(super) fn go_back(&mut self, before: Tick, depth: Option<usize>) -> Result<(), CartError> {
        let (now, earliest) = (self.console().frame() + 1, self.timeline.earliest());
        let aim = |before| Aim::Search { before, depth, wants_first: false };
        let (mut found, mut last) = (self.search(now..=now, &aim(before), true)?, now - 1);
        while found.is_none() && last > earliest {
            let first =
                if depth.is_some() { last } else { self.timeline.snapshot_before(last) + 1 };
            let likely = if first == last {
                Some(last)
            } else {
                self.search(first..=last, &aim(Tick::MAX), false)?.map(|it| it.0)
            };
            if let Some(frame) = likely {
                found = self.search(frame..=frame, &aim(Tick::MAX), true)?;
            }
            last = likely.unwrap_or(first) - 1;
        }
        let (frame, aim) = match found {
            Some((frame, Found { tick, cause, .. })) => (frame, Aim::At(tick, cause)),
            None => (earliest + 1, Aim::At(FIRST_TICK, Cause::Start)),
        };
        if frame < now {
            self.leave_frame();
            self.feed.rewind_over(&self.timeline.inputs()[frame as usize..]);
            let input = self.timeline.inputs()[frame as usize - 1];
            self.timeline.seek(frame - 1).inspect_err(|_| self.feed.forget_future())?;
            self.recording.iter_mut().for_each(|recording| recording.note_rewind());
            self.debugging
                .iter_mut()
                .for_each(|it| (it.begun, it.retraces) = (Some((input, 0)), true));
        }
        self.land(aim);
        Ok(())
    }

    /// After a save, the frame that had begun starts again with the new code, up to its first breakpoint.
    pub(super) fn begin_frame_again(&mut self) {
        let Some(debugging) = self.debugging.as_mut().filter(|_| super::CAN_DEBUG) else { return };
        let now = self.timeline.console().frame() + 1;
        debugging.interventions.retain(|it| it.frame < now);
        debugging.begun.iter_mut().for_each(|(_, after)| *after = 0);
        if debugging.halted.is_some() {
            let first = Aim::Search { before: Tick::MAX, depth: None, wants_first: true };
            let found = self.search(now..=now, &first, true).ok().flatten();
            self.land(
                found.map_or(Aim::At(FIRST_TICK, Cause::Reload), |(_, it)| {
                    Aim::At(it.tick, it.cause)
                }),
            );
        }
    }
}
