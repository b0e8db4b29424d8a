//! Tells the code that builds something from the code that plays, within one frame.
//!
//! ```lua
//! function TIC()
//!   hero.x = hero.x + 1                        -- routine: it runs in the next frame too
//!   if btnp(4) then level = 2; load(level) end -- an episode
//! end
//! ```
//!
//! An **episode** is a stretch of a frame that the next frame does not repeat, with all that it calls. What an episode
//! does to older objects may count as set-up. What routine code does to them is play.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::{Step, Trace};
use crate::lua::graph::PrototypeId;
use crate::reload::code::Code;

/// The call in which an episode begins, and the first instruction of its branch there. For a whole call that is 0.
pub type Episode = (usize, usize);

/// What the next frame ran.
#[derive(Default)]
pub struct Routine {
    functions: FxHashSet<PrototypeId>,
    steps: BTreeSet<(PrototypeId, usize)>,
}

impl Routine {
    pub fn of(next_frame: &Trace) -> Self {
        let functions = next_frame.activations.iter().map(|it| it.function).collect();
        let steps: FxHashSet<_> =
            next_frame.steps().map(|step| (next_frame.function(step), step.pc)).collect();
        Self { functions, steps: steps.into_iter().collect() }
    }

    fn runs_within(&self, function: PrototypeId, pcs: &Range<usize>) -> bool {
        self.steps.range((function, pcs.start)..(function, pcs.end)).next().is_some()
    }
}

/// Finds the episodes of one frame.
pub struct Episodes<'a> {
    trace: &'a Trace,
    routine: &'a Routine,
    code: &'a Code,
    /// For a function and a pc: where the outermost branch round it begins that is not routine.
    branches: FxHashMap<(PrototypeId, usize), Option<usize>>,
}

impl<'a> Episodes<'a> {
    pub fn new(trace: &'a Trace, routine: &'a Routine, code: &'a Code) -> Self {
        Self { trace, routine, code, branches: FxHashMap::default() }
    }

    /// The episode that a step is part of. `None` if it is routine, or of a module's top level.
    pub fn of(&mut self, step: Step) -> Option<Episode> {
        let trace = self.trace;
        if trace.activations[step.activation].is_of_module {
            return None;
        }
        let path = Vec::from_iter(trace.path(step));
        path.into_iter().rev().find_map(|step| Some((step.activation, self.branch(step)?)))
    }

    fn branch(&mut self, step: Step) -> Option<usize> {
        let activation = &self.trace.activations[step.activation];
        let function = activation.function;
        // `TIC` is routine even in the last frame of a game.
        if activation.caller.is_some() && !self.routine.functions.contains(&function) {
            return Some(0);
        }
        *self.branches.entry((function, step.pc)).or_insert_with(|| {
            let mut guards = self.code.functions.get(&function)?.guards(step.pc);
            Some(guards.find(|guard| !self.routine.runs_within(function, guard))?.start)
        })
    }
}
