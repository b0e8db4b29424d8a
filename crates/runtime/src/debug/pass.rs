//! One playing of a frame under the debugger.
//!
//! A quick pass has traps only where a breakpoint needs one, and finds out whether the frame has a stop. An exact
//! pass has one on every instruction, and so knows where: the instruction that runs nth has tick 2n, at which the
//! one before has just finished, and tick 2n + 1, at which it is about to run.

use std::sync::Arc;

use mlua::ffi::lua_State;
use rustc_hash::FxHashMap;

use super::breakpoints::{Breakpoints, Trigger};
use super::halt::{Cause, StackFrame};
use super::here::Here;
use super::meaning::Scope;
use super::variables::Variable;
use crate::Event;
use crate::lua::layout::{TValue, cw_serial, tag};
use crate::lua::probe::{Mark, Observer, Traps};
use crate::lua::show::Style;
use crate::lua::stack::Call;
use crate::lua::{Source, Still};

pub type Tick = u64;

/// What ends a pass early.
#[derive(Clone, PartialEq)]
pub enum Aim {
    Breakpoint,
    /// A breakpoint, or the first line from this tick on that is at most so many calls deep.
    Line {
        from: Tick,
        depth: usize,
        cause: Cause,
    },
    At(Tick, Cause),
    /// It only looks, up to this tick: for the lines that are at most so deep, or else for breakpoints.
    Search {
        before: Tick,
        depth: Option<usize>,
        wants_first: bool,
    },
}

/// A line that a person has run in the middle of a frame. It is run again in each playing of that frame.
#[derive(Clone)]
pub struct Intervention {
    pub frame: u64,
    pub tick: Tick,
    pub scope: Scope,
    pub text: String,
    pub target: Option<Variable>,
}

/// Where a pass has stopped, or what its search has found.
pub struct Found {
    pub tick: Tick,
    pub cause: Cause,
    /// For a change, the line that makes it.
    pub writer: Option<(Source, u32)>,
}

/// The game at a stop.
pub struct Sight {
    pub still: Still,
    pub stack: Vec<StackFrame>,
    /// How many calls deep it is, and whether the innermost has only just begun.
    pub depth: (usize, bool),
}

/// The value that a data breakpoint last saw.
struct Seen {
    value: TValue,
    /// Tells a string or an object from another that has taken its address, and a string from its copy.
    identity: u64,
    text: String,
}

pub struct Pass {
    breakpoints: Arc<Breakpoints>,
    pub aim: Aim,
    is_exact: bool,
    /// All up to this tick has been seen before.
    pub after: Tick,
    pub interventions: Vec<Intervention>,
    /// How often each breakpoint has been hit, going forwards.
    pub hits: FxHashMap<u64, u64>,
    /// How many of the frame's events came before `after`.
    pub old_events: usize,
    pub found: Option<Found>,
    /// Of the stop, or else of the frame's failure.
    pub sight: Option<Sight>,
    pub is_over: bool,
    tick: Tick,
    seen: Vec<Option<Seen>>,
    /// While data is watched: the instruction before this one, and its line.
    previous: Option<(Call, Option<(Source, u32)>)>,
}

// SAFETY: its pointers are only followed during the frame that it was given to.
unsafe impl Send for Pass {}

impl Pass {
    pub fn new(breakpoints: &Arc<Breakpoints>, aim: Aim, is_exact: bool) -> Self {
        Self {
            seen: breakpoints.data.iter().map(|_| None).collect(),
            breakpoints: breakpoints.clone(),
            aim,
            is_exact,
            after: 0,
            interventions: Vec::new(),
            hits: FxHashMap::default(),
            old_events: 0,
            found: None,
            sight: None,
            is_over: false,
            tick: 0,
            previous: None,
        }
    }

    /// The traps of a quick pass, if it needs any, and those of an exact one.
    pub(crate) fn traps(breakpoints: &Arc<Breakpoints>) -> [Option<Arc<Traps>>; 2] {
        let quick = (!breakpoints.data.is_empty())
            .then_some(Mark::Line)
            .or(breakpoints.has_lines().then_some(Mark::Breakpoint));
        [quick, Some(Mark::Instruction)].map(|least| {
            let breakpoints = breakpoints.clone();
            let has_breakpoint = move |source: &Source, line| {
                breakpoints.in_chunk(source).iter().any(|it| it.0 == line)
            };
            Some(Arc::new(Traps { least: least?, has_breakpoint: Arc::new(has_breakpoint) }))
        })
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.found.is_some()
    }

    fn after_instruction(&mut self, here: Here) {
        let change = self.look_at_data(here);
        let is_wanted = matches!(self.aim, Aim::At(tick, _) if tick == self.tick);
        if change.is_none() && !is_wanted && self.interventions.is_empty() {
            return self.arrive(here);
        }
        // The writer's own line is shown, although it has finished.
        let (call, previous) = (here.calls().next(), self.previous.as_ref().map(|(call, _)| *call));
        let is_same_call = |(now, then): &(Call, Call)| now.is(then);
        let work = || {
            self.arrive(here);
            if let Some((trigger, cause)) = change.filter(|_| self.is_heeding()) {
                self.hit(here, &trigger, cause);
            }
        };
        match call.zip(previous).filter(is_same_call) {
            Some((now, then)) => now.as_at(then.pc(), work),
            None => work(),
        }
    }

    fn before_instruction(&mut self, here: Here, mark: Mark) {
        self.arrive(here);
        if mark == Mark::Breakpoint && self.is_heeding() {
            let line = here.calls().next().and_then(|call| here.line_of(&call));
            let Some((source, line)) = line else { return };
            for (_, trigger) in self.breakpoints.in_chunk(&source).iter().filter(|it| it.0 == line)
            {
                self.hit(here, trigger, Cause::Breakpoint(trigger.id, None));
            }
        }
        if mark >= Mark::Line && self.tick > self.after && !self.is_over {
            self.at_line(here);
        }
    }

    /// What is due at this very tick.
    fn arrive(&mut self, here: Here) {
        for n in 0..self.interventions.len() {
            let Intervention { tick, scope, text, target, .. } = &self.interventions[n];
            if *tick == self.tick {
                let _ = here.run(text, *scope, target.as_ref());
                self.look_at_data(here);
            }
        }
        if self.tick == self.after {
            self.old_events = here.host().events.len();
        }
        match &self.aim {
            Aim::At(tick, cause) if *tick == self.tick => self.stop(here, cause.clone()),
            Aim::Search { before, .. } if *before <= self.tick => self.is_over = true,
            _ => {}
        }
    }

    /// Whether breakpoints count here.
    fn is_heeding(&self) -> bool {
        let wants_them = !matches!(self.aim, Aim::At(..) | Aim::Search { depth: Some(_), .. });
        wants_them && self.tick > self.after && !self.is_over
    }

    fn at_line(&mut self, here: Here) {
        let is_within = |depth: usize| here.calls().nth(depth).is_none();
        match &mut self.aim {
            Aim::Line { from, depth, cause } if self.tick >= *from && is_within(*depth) => {
                match depth_of(here) {
                    // The function that was being stepped through has returned, and its caller has begun another.
                    (now @ 2.., true) if *depth < usize::MAX => *depth = now - 1,
                    _ => {
                        let cause = cause.clone();
                        self.stop(here, cause);
                    }
                }
            }
            Aim::Search { depth: Some(depth), .. } if is_within(*depth) => {
                self.stop(here, Cause::Step)
            }
            _ => {}
        }
    }

    fn hit(&mut self, here: Here, trigger: &Trigger, mut cause: Cause) {
        match trigger.condition.as_ref().map(|text| here.look(text, Scope::Call(0), Style::GLANCE))
        {
            Some(Ok(values)) if !values.first().is_some_and(|value| value.is_true()) => return,
            Some(Err(error)) => cause = Cause::Breakpoint(trigger.id, Some(error.into())),
            _ => {}
        }
        let has_failed = matches!(cause, Cause::Breakpoint(_, Some(_)));
        if !matches!(self.aim, Aim::Search { .. }) && !has_failed {
            let hits = self.hits.entry(trigger.id).or_default();
            *hits += 1;
            if !trigger.acts_on(*hits) {
                return;
            }
        }
        match &trigger.log {
            Some(message) if !has_failed => {
                let message = fill_in(here, message);
                here.host().events.push(Event::Trace(message.into()));
            }
            _ => self.stop(here, cause),
        }
    }

    fn stop(&mut self, here: Here, cause: Cause) {
        let is_change = matches!(cause, Cause::Change(..));
        let writer =
            self.previous.as_ref().filter(|_| is_change).and_then(|(_, line)| line.clone());
        let mut tick = self.tick;
        if let Aim::Search { wants_first, .. } = self.aim {
            // Going backwards, a change has been passed once its writer is about to run.
            (tick, self.is_over) = (tick - u64::from(is_change), wants_first);
        } else {
            (self.sight, self.is_over) = (self.is_exact.then(|| sight(here)), true);
        }
        self.found = Some(Found { tick, cause, writer });
    }

    /// The first data breakpoint whose variable has changed since the last look.
    fn look_at_data(&mut self, here: Here) -> Option<(Trigger, Cause)> {
        let mut change = None;
        for ((variable, trigger), seen) in self.breakpoints.data.iter().zip(&mut self.seen) {
            let Some(value) = here.slot(variable).map(|slot| slot.value()) else {
                *seen = None;
                continue;
            };
            if seen.as_ref().is_some_and(|seen| bits(&seen.value) == bits(&value)) {
                continue;
            }
            let identity = if value.tag & tag::COLLECTABLE != 0 {
                // SAFETY: the value is alive.
                unsafe { cw_serial(&value) }
            } else {
                bits(&value).1
            };
            let text = here.show(&value, Style::GLANCE);
            let old = seen.replace(Seen { value, identity, text: text.clone() });
            if let Some(old) =
                old.filter(|old| (old.value.tag, old.identity) != (value.tag, identity))
            {
                change.get_or_insert((trigger.clone(), Cause::Change(trigger.id, old.text, text)));
            }
        }
        change
    }
}

impl Observer for Pass {
    unsafe fn at_trap(&mut self, lua: *mut lua_State, mark: Mark) -> bool {
        // SAFETY: the caller says so.
        let here = unsafe { Here::new(lua) };
        if !self.is_over {
            self.tick += 2 - self.tick % 2;
            self.after_instruction(here);
        }
        if !self.is_over {
            self.tick += 1;
            self.before_instruction(here, mark);
        }
        if self.is_exact && !self.seen.is_empty() {
            // SAFETY: as above.
            let call = unsafe { crate::lua::stack::calls_in(lua) }.next();
            self.previous = call.map(|call| (call, here.line_of(&call)));
        }
        self.is_over
    }

    unsafe fn at_failure(&mut self, lua: *mut lua_State) {
        if !self.is_over
            && self.breakpoints.stops_on_errors
            && !matches!(self.aim, Aim::Search { .. })
        {
            // SAFETY: the caller says so.
            self.sight = Some(sight(unsafe { Here::new(lua) }));
        }
    }
}

fn bits(value: &TValue) -> (i32, u64) {
    // SAFETY: the tag says which bits of the payload are set.
    let bits = unsafe {
        match value.tag {
            tag::NIL => 0,
            tag::BOOLEAN => value.payload.boolean as u64,
            tag::INTEGER | tag::FLOAT => value.payload.integer as u64,
            _ => value.payload.object.addr() as u64,
        }
    };
    (value.tag, bits)
}

fn sight(here: Here) -> Sight {
    // SAFETY: the state stands still.
    Sight { still: unsafe { Still::of(here.lua) }, stack: here.stack(), depth: depth_of(here) }
}

fn depth_of(here: Here) -> (usize, bool) {
    let has_begun = |call: Call| {
        call.pc() == 0 && call.code().is_some_and(|code| code.loop_starts().all(|pc| pc > 0))
    };
    (here.calls().count(), here.calls().next().is_some_and(has_begun))
}

/// An expression's value in a log message. A string comes whole, and without its quotes.
fn logged(here: Here, expression: &str) -> String {
    let style = Style { text: usize::MAX, ..Style::LINE };
    match here.look(expression, Scope::Call(0), style).as_deref() {
        Ok([first, ..]) if first.kind == "string" => first.text[1..first.text.len() - 1].into(),
        Ok([first, ..]) => first.text.clone(),
        Ok([]) => "nil".into(),
        Err(error) => format!("({})", String::from(error.clone())),
    }
}

/// `message`, with the value of each `{expression}`.
fn fill_in(here: Here, message: &str) -> String {
    let (mut filled, mut depth, mut start) = (String::new(), 0, 0);
    for (at, c) in message.char_indices() {
        match (c, depth) {
            ('{', 0) => (depth, start) = (1, at + 1),
            ('{', _) => depth += 1,
            ('}', 1) => {
                filled += &logged(here, &message[start..at]);
                depth = 0;
            }
            ('}', 2..) => depth -= 1,
            (_, 0) => filled.push(c),
            _ => {}
        }
    }
    filled + if depth > 0 { &message[start - 1..] } else { "" }
}
