//! The loops round an instruction, and what each test near it decides.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::lua::instruction::{Instruction, Opcode::*};
use crate::lua::layout::Proto;

/// How many instructions on either side are read.
const REACH: usize = 2000;

/// The first and the last of some instructions.
pub type Span = RangeInclusive<usize>;

pub struct Branches<'a> {
    pub function: &'a Proto,
    code: &'a [Instruction],
    near: Span,
    /// For the start of each loop, the last jump back to it.
    loop_ends: FxHashMap<usize, usize>,
}

impl<'a> Branches<'a> {
    pub fn near(function: &'a Proto, pc: usize) -> Self {
        let code = function.instructions();
        let near = pc.saturating_sub(REACH)..=(pc + REACH).min(code.len() - 1);
        let loops = near.clone().filter_map(|end| Some((function.loops_back_from(end)?, end)));
        let loop_ends = loops.filter(|(start, _)| near.contains(start)).collect();
        Self { function, code, near, loop_ends }
    }

    pub fn all(&self) -> Span {
        self.near.clone()
    }

    /// The innermost comes first.
    pub fn loops_round(&self, pc: usize) -> Vec<Span> {
        let loops = self.loop_ends.iter().map(|(start, end)| *start..=*end);
        let mut round: Vec<_> = loops.filter(|body| body.contains(&pc)).collect();
        round.sort_by_key(|body| *body.end());
        round
    }

    /// The instructions that run or not as a test comes out, starting with its jump.
    pub fn guarded_by(&self, test: usize) -> Span {
        let mut last = self.last_skipped_by(test + 1);
        if self.code[last].opcode() == Jump {
            // The first part ends by jumping over the `else`.
            last = self.last_skipped_by(last);
        } else if self.code.get(last + 1).is_some_and(|next| next.opcode() == LoadBoolean) {
            // The outcome is kept as a value.
            last += 1;
        }
        test + 1..=last.min(*self.near.end())
    }

    /// A jump to the start of a loop skips the rest of that loop.
    fn last_skipped_by(&self, jump: usize) -> usize {
        let target = self.code[jump].target(jump);
        if target > jump {
            target - 1
        } else {
            self.loop_ends.get(&target).map_or(jump, |end| jump.max(*end))
        }
    }

    pub fn may_end_loop(&self, test: usize, body: &Span) -> bool {
        self.guarded_by(test).filter(|pc| body.contains(pc)).any(|pc| {
            match self.code[pc].opcode() {
                Jump => {
                    let is_until = pc == *body.end() && self.code[pc - 1].is_test();
                    is_until || !body.contains(&self.code[pc].target(pc))
                }
                opcode => opcode == Return,
            }
        })
    }
}
