//! The states of a game that are worth playing on from, within a budget of memory.

use std::rc::Rc;

use cartwheel_runtime::Snapshot;

use super::dice::Dice;
use super::moves::Moves;
use super::novelty::VariableId;

pub(super) struct Checkpoint {
    pub snapshot: Snapshot,
    /// The input that led here.
    pub moves: Moves,
    /// The variable whose new value made it worth keeping; `None` for new code, which counts more.
    pub variable: Option<VariableId>,
}

pub(super) struct Checkpoints {
    /// Oldest first, each with its visits. The cart before its first frame always stays.
    all: Vec<(Rc<Checkpoint>, u32)>,
    budget: usize,
}

impl Checkpoints {
    pub fn new(budget: usize) -> Self {
        Self { all: Vec::new(), budget }
    }

    /// To make room it drops the most visited, first of those that were kept only for a variable.
    pub fn add(&mut self, checkpoint: Rc<Checkpoint>) {
        let room = (self.budget / checkpoint.snapshot.size().max(1)).max(2);
        while self.all.len() >= room {
            let spare = |&index: &usize| (self.all[index].0.variable.is_some(), self.all[index].1);
            let index = (1..self.all.len()).rev().max_by_key(spare);
            self.all.remove(index.unwrap_or(1));
        }
        self.all.push((checkpoint, 0));
    }

    /// Drops those that were kept only for a variable that `is_noise`.
    pub fn forget(&mut self, is_noise: impl Fn(VariableId) -> bool) {
        self.all.retain(|(checkpoint, _)| !checkpoint.variable.is_some_and(&is_noise));
    }

    /// Most likely a recent one, or one that has had few visits.
    pub fn visit(&mut self, dice: &mut Dice) -> Rc<Checkpoint> {
        let code_only = dice.one_in(2);
        let eligible = |&index: &usize| !code_only || self.all[index].0.variable.is_none();
        let indices: Vec<usize> = (0..self.all.len()).filter(eligible).collect();
        let recent = &indices[indices.len().saturating_sub(3)..];
        // Recent ones lead on most often, so their visits count for less.
        let drawn = [(dice.pick(recent), 4), (dice.pick(&indices), 1), (dice.pick(&indices), 1)];
        let least = drawn.into_iter().min_by_key(|&(index, discount)| self.all[index].1 / discount);
        let (checkpoint, visits) = &mut self.all[least.map_or(0, |(index, _)| index)];
        *visits += 1;
        Rc::clone(checkpoint)
    }
}
