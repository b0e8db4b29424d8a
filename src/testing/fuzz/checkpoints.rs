//! The states of a game that are worth playing on from, within a budget of memory.

use super::dice::Dice;
use super::moves::Moves;
use super::watch::Place;
use crate::Snapshot;

pub(super) struct Checkpoint {
    pub snapshot: Snapshot,
    /// The input that led here.
    pub moves: Moves,
    /// The variable whose new value made it worth keeping; `None` for new code, which counts more.
    pub variable: Option<Place>,
    pub visits: u32,
}

pub(super) struct Checkpoints {
    /// Oldest first. The very first, the cart before its first frame, always stays.
    all: Vec<Checkpoint>,
    budget: usize,
}

impl Checkpoints {
    pub fn new(budget: usize) -> Self {
        Self { all: Vec::new(), budget }
    }

    pub fn add(&mut self, checkpoint: Checkpoint) {
        let room = (self.budget / checkpoint.snapshot.size().max(1)).max(2);
        while self.all.len() >= room {
            let spare =
                |&index: &usize| (self.all[index].variable.is_some(), self.all[index].visits);
            let index = (1..self.all.len()).rev().max_by_key(spare);
            self.all.remove(index.unwrap_or(1));
        }
        self.all.push(checkpoint);
    }

    /// Drops those that were kept only for a variable that `is_noise`.
    pub fn forget(&mut self, is_noise: impl Fn(Place) -> bool) {
        self.all.retain(|checkpoint| !checkpoint.variable.is_some_and(&is_noise));
    }

    /// Most likely a recent one, or one that has had few visits.
    pub fn visit(&mut self, dice: &mut Dice) -> &Checkpoint {
        let code_only = dice.one_in(2);
        let eligible = |&index: &usize| !code_only || self.all[index].variable.is_none();
        let indices: Vec<usize> = (0..self.all.len()).filter(eligible).collect();
        let recent = &indices[indices.len().saturating_sub(3)..];
        let (first, second, third) = (dice.pick(recent), dice.pick(&indices), dice.pick(&indices));
        // The newest leads on most often, so it takes several times the others' visits to pass it over.
        let weights = [
            (self.all[first].visits / 4, first),
            (self.all[second].visits, second),
            (self.all[third].visits, third),
        ];
        let (_, index) = weights.into_iter().min().unwrap_or_default();
        self.all[index].visits += 1;
        &self.all[index]
    }
}
