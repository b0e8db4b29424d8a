//! One playing of a frame under the debugger.
//!
//! A quick pass has traps only where a breakpoint needs one, and finds out whether the frame has a stop at all. An
//! exact pass has a trap on every instruction, and so can count them and say where the stop is.

use std::sync::Arc;

use cartwheel_machine::machine::{Effect, Machine};
use rustc_hash::FxHashMap;

use super::breakpoints::{Breakpoints, Trigger};
use super::halt::{Cause, Stop, is_at_function_entry};
use super::pixel::PixelLog;
use crate::inspect::{Scope, Variable};
use crate::lua::Source;
use crate::lua::layout::{TValue, cw_serial, tag};
use crate::lua::probe::{Mark, Observer};
use crate::lua::show::Style;
use crate::lua::stack::{Call, calls_in};
use crate::{Event, Inspector};

/// A moment in a frame, counted from 0 at its start. Each instruction has two. The first instruction has 2, where any
/// change that the one before it has made to data shows, and 3, where it is about to run. The second has 4 and 5.
pub type Position = u64;

/// Where a pass is to stop.
#[derive(Clone, Default, PartialEq)]
pub enum Target {
    #[default]
    Breakpoint,
    /// At a breakpoint, or at the first line from this position on that is at most so many calls deep. A step in
    /// has a depth of `usize::MAX`.
    Line {
        from: Position,
        depth: usize,
        cause: Cause,
    },
    At(Position, Cause),
    /// It does not stop, but notes the first or the last match before a position. With a depth the lines that are at
    /// most so deep match, and without one the breakpoints.
    Search {
        before: Position,
        depth: Option<usize>,
        wants_first: bool,
    },
}

/// A statement that a person has run in the middle of a frame. It is run again in each pass over that frame.
#[derive(Clone)]
pub struct MidFrameEdit {
    pub frame: u64,
    pub position: Position,
    pub scope: Scope,
    pub text: String,
    /// If it is an expression, the variable that gets its value.
    pub assigns: Option<Variable>,
    /// Whether it could as well have been typed before the frame, and so can be repeated under other code.
    pub is_repeatable: bool,
}

/// Where a pass has stopped, or what its search has found.
pub struct Found {
    pub position: Position,
    pub cause: Cause,
    /// For a data breakpoint, the line that made the change.
    pub writer: Option<(Source, u32)>,
}

/// The value that a data breakpoint last saw.
struct Seen {
    value: TValue,
    /// An object's serial, or a hash of a string. A value at a new address is a change only if this differs too.
    identity: u64,
    text: String,
}

struct Instruction {
    call: Call,
    line: Option<(Source, u32)>,
}

#[derive(Default)]
pub struct Pass {
    breakpoints: Arc<Breakpoints>,
    pub target: Target,
    is_exact: bool,
    /// Where the last pass stopped. Breakpoints up to there do not count again.
    pub resumes_at: Position,
    pub edits: Vec<MidFrameEdit>,
    /// How often each breakpoint has been hit, going forwards.
    pub hits: FxHashMap<u64, u64>,
    /// How many of the frame's events came before `resumes_at`, and so have been shown.
    pub old_events: usize,
    pub found: Option<Found>,
    /// The game where the pass has stopped, or else where the frame has failed.
    pub stop: Option<Stop>,
    pub is_over: bool,
    /// For a pass that is made to find who has drawn a pixel.
    pub pixel_log: Option<PixelLog>,
    position: Position,
    /// One for each data breakpoint.
    seen: Vec<Option<Seen>>,
    /// The instruction that ran last, if there are data breakpoints.
    previous: Option<Instruction>,
}

// SAFETY: its pointers are only followed during the frame that it was given to.
unsafe impl Send for Pass {}

impl Pass {
    pub fn new(breakpoints: &Arc<Breakpoints>, target: Target, is_exact: bool) -> Self {
        Self {
            seen: breakpoints.data.iter().map(|_| None).collect(),
            breakpoints: breakpoints.clone(),
            target,
            is_exact,
            ..Self::default()
        }
    }

    fn after_instruction(&mut self, game: Inspector) {
        let change = self.changed_data(game);
        let is_target = matches!(self.target, Target::At(position, _) if position == self.position);
        if change.is_none() && !is_target && self.edits.is_empty() {
            return self.reach_position(game);
        }
        let previous = self.previous.as_ref().map(|previous| previous.call);
        let work = || {
            self.reach_position(game);
            if let Some((trigger, cause)) = change
                && self.breakpoints_apply()
            {
                self.hit(game, &trigger, cause);
            }
        };
        // A stop here shows the line of the instruction that has just finished, and not that of the next.
        match (game.calls().next(), previous) {
            (Some(call), Some(previous)) if call.is(&previous) => call.as_at(previous.pc(), work),
            _ => work(),
        }
    }

    fn before_instruction(&mut self, game: Inspector, mark: Mark) {
        self.reach_position(game);
        if mark == Mark::Breakpoint
            && self.breakpoints_apply()
            && let Some((source, line)) = game.calls().next().and_then(|call| game.line_of(&call))
        {
            for (_, trigger) in
                self.breakpoints.in_chunk(&source).iter().filter(|(at, _)| *at == line)
            {
                self.hit(game, trigger, Cause::Breakpoint(trigger.id, None));
            }
        }
        if mark >= Mark::Line && self.position > self.resumes_at && !self.is_over {
            self.at_line(game);
        }
    }

    /// Does what is due at this very position.
    fn reach_position(&mut self, game: Inspector) {
        for index in 0..self.edits.len() {
            let edit = &self.edits[index];
            if edit.position == self.position {
                let _ = game.execute(&edit.text, edit.scope, edit.assigns.as_ref());
                // A person's own change hits no data breakpoint.
                self.changed_data(game);
            }
        }
        if self.position == self.resumes_at {
            self.old_events = game.host().events.len();
        }
        match &self.target {
            Target::At(position, cause) if *position == self.position => {
                self.reach_target(game, cause.clone())
            }
            Target::Search { before, .. } if *before <= self.position => self.is_over = true,
            _ => {}
        }
    }

    fn breakpoints_apply(&self) -> bool {
        let ignores_them =
            matches!(self.target, Target::At(..) | Target::Search { depth: Some(_), .. });
        !ignores_them && self.position > self.resumes_at && !self.is_over
    }

    fn at_line(&mut self, game: Inspector) {
        let is_within = |depth: usize| game.calls().nth(depth).is_none();
        match &mut self.target {
            Target::Line { from, depth, cause } if self.position >= *from && is_within(*depth) => {
                let depth_now = game.calls().count();
                if *depth < usize::MAX && depth_now > 1 && is_at_function_entry(game) {
                    // Stepping off the end of `f` in `f() g()` must not stop inside `g`, though that is no deeper.
                    *depth = depth_now - 1;
                } else {
                    let cause = cause.clone();
                    self.reach_target(game, cause);
                }
            }
            Target::Search { depth: Some(depth), .. } if is_within(*depth) => {
                self.reach_target(game, Cause::Step)
            }
            _ => {}
        }
    }

    /// Applies a breakpoint's condition, hit count and log message.
    fn hit(&mut self, game: Inspector, trigger: &Trigger, cause: Cause) {
        if let Some(condition) = &trigger.condition {
            match game.holds(condition, Scope::Call(0)) {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => {
                    return self
                        .reach_target(game, Cause::Breakpoint(trigger.id, Some(error.into())));
                }
            }
        }
        if !matches!(self.target, Target::Search { .. }) {
            let hits = self.hits.entry(trigger.id).or_default();
            *hits += 1;
            if !trigger.acts_on(*hits) {
                return;
            }
        }
        match &trigger.log {
            Some(message) => {
                let message = fill_in(game, message);
                game.host().events.push(Event::Trace(message.into()));
            }
            None => self.reach_target(game, cause),
        }
    }

    /// Stops here; or in a search, notes a match.
    fn reach_target(&mut self, game: Inspector, cause: Cause) {
        let is_change = matches!(cause, Cause::Change(..));
        let writer = match &self.previous {
            Some(previous) if is_change => previous.line.clone(),
            _ => None,
        };
        let mut position = self.position;
        if let Target::Search { wants_first, .. } = self.target {
            // Going backwards, the place to stop for a change is just before the instruction that makes it.
            position -= u64::from(is_change);
            self.is_over = wants_first;
        } else {
            self.stop = self.is_exact.then(|| Stop::of(game));
            self.is_over = true;
        }
        self.found = Some(Found { position, cause, writer });
    }

    /// The first data breakpoint whose variable has changed since the last call.
    fn changed_data(&mut self, game: Inspector) -> Option<(Trigger, Cause)> {
        let mut change = None;
        for ((variable, trigger), seen) in self.breakpoints.data.iter().zip(&mut self.seen) {
            let Some(value) = game.value_if_present(variable) else {
                *seen = None;
                continue;
            };
            let is_same =
                |seen: &Seen| seen.value.tag == value.tag && bits(&seen.value) == bits(&value);
            if seen.as_ref().is_some_and(is_same) {
                continue;
            }
            let identity = if value.tag & tag::COLLECTABLE != 0 {
                // SAFETY: the value is alive.
                unsafe { cw_serial(&value) }
            } else {
                bits(&value)
            };
            let text = game.show(&value, Style::GLANCE);
            if let Some(old) = seen.replace(Seen { value, identity, text: text.clone() })
                && (old.value.tag != value.tag || old.identity != identity)
            {
                change.get_or_insert((trigger.clone(), Cause::Change(trigger.id, old.text, text)));
            }
        }
        change
    }
}

impl Observer for Pass {
    fn at_trap(&mut self, game: Inspector, mark: Mark) -> bool {
        if !self.is_over {
            self.position = (self.position + 1).next_multiple_of(2);
            self.after_instruction(game);
        }
        if !self.is_over {
            self.position += 1;
            self.before_instruction(game, mark);
        }
        if self.is_exact && !self.seen.is_empty() {
            // SAFETY: the state stands still.
            let call = unsafe { calls_in(game.lua) }.next();
            self.previous = call.map(|call| Instruction { call, line: game.line_of(&call) });
        }
        self.is_over
    }

    fn at_failure(&mut self, game: Inspector) {
        let is_search = matches!(self.target, Target::Search { .. });
        if !self.is_over && !is_search && self.breakpoints.stops_on_errors {
            self.stop = Some(Stop::of(game));
        }
    }

    fn wants_effects(&self) -> bool {
        self.pixel_log.is_some()
    }

    fn at_effect(
        &mut self,
        game: Inspector,
        effect: Effect,
        arguments: &[TValue],
        work: &mut dyn FnMut(&mut Machine),
    ) {
        match &mut self.pixel_log {
            Some(log) => log.at_effect(game, effect, arguments, work),
            None => work(&mut game.host().machine),
        }
    }
}

/// The part of a value's payload that its type uses.
pub(crate) fn bits(value: &TValue) -> u64 {
    // SAFETY: the tag says which bits of the payload are set.
    unsafe {
        match value.tag {
            tag::NIL => 0,
            tag::BOOLEAN => value.payload.boolean as u64,
            tag::INTEGER | tag::FLOAT => value.payload.integer as u64,
            _ => value.payload.object.addr() as u64,
        }
    }
}

/// An expression's value in a log message. A string comes whole, and without its quotes.
fn logged(game: Inspector, expression: &str) -> String {
    let style = Style { text: usize::MAX, ..Style::LINE };
    match game.evaluate(expression, Scope::Call(0), style).as_deref() {
        Ok([first, ..]) if first.kind == "string" => first.text[1..first.text.len() - 1].into(),
        Ok([first, ..]) => first.text.clone(),
        Ok([]) => "nil".into(),
        Err(error) => format!("({})", String::from(error.clone())),
    }
}

/// `message`, with the value of each `{expression}`.
fn fill_in(game: Inspector, message: &str) -> String {
    let (mut filled, mut depth, mut start) = (String::new(), 0, 0);
    for (at, c) in message.char_indices() {
        match (c, depth) {
            ('{', 0) => {
                depth = 1;
                start = at + 1;
            }
            ('{', _) => depth += 1,
            ('}', 1) => {
                filled += &logged(game, &message[start..at]);
                depth = 0;
            }
            ('}', 2..) => depth -= 1,
            (_, 0) => filled.push(c),
            _ => {}
        }
    }
    let unclosed = if depth > 0 { &message[start - 1..] } else { "" };
    filled + unclosed
}
