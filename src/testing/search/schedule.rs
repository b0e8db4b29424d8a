//! Which lens each round of a search looks through, and how it leans. What has paid of late gets more rounds.

use std::ops::Range;

use super::archive::{LENSES, Lens};
use super::bandit::Bandit;
use super::dice::Dice;

/// How strongly a round leans towards merit, towards progress, and towards the parts of the map that are least known.
#[derive(Clone, Copy)]
pub struct Leaning {
    pub merit: f32,
    pub progress: f32,
    pub frontier: f32,
}

const LEANINGS: [Leaning; 5] = [
    Leaning { merit: 0.3, progress: 0.7, frontier: 1.0 },
    Leaning { merit: 0.5, progress: 4.0, frontier: 0.7 },
    Leaning { merit: 1.5, progress: 1.5, frontier: 0.3 },
    Leaning { merit: 2.0, progress: 5.0, frontier: 0.0 },
    Leaning { merit: 5.0, progress: 4.0, frontier: 0.2 },
];

pub const ALONG_TRAIL: Leaning = Leaning { merit: 0.3, progress: 3.0, frontier: 0.0 };

pub struct Schedule {
    lenses: Bandit<{ LENSES.len() }>,
    leanings: Bandit<{ LEANINGS.len() }>,
    /// For each lens, how often the cells that it has chosen of late had been tried before.
    staleness: [f32; LENSES.len()],
    /// Of the round that is under way: its span of effort, what it has chosen, and what that has earned.
    round: Range<u64>,
    lens: usize,
    leaning: usize,
    reward: f32,
}

impl Schedule {
    pub fn new() -> Self {
        let (lenses, leanings) = (Bandit::new(), Bandit::new());
        Self {
            lenses,
            leanings,
            staleness: [0.0; _],
            round: 0..0,
            lens: 0,
            leaning: 0,
            reward: 0.0,
        }
    }

    pub fn is_round_over(&self, effort: u64) -> bool {
        effort >= self.round.end
    }

    pub fn end_round(&mut self) {
        self.round.end = 0;
    }

    pub fn note_try(&mut self, earlier_tries: u32, reward: f32) {
        self.staleness[self.lens] += (earlier_tries as f32 - self.staleness[self.lens]) / 32.0;
        self.reward += reward;
    }

    /// `cells` is how many each lens has, and `puzzle` is how much the game is like one.
    pub fn next_round(
        &mut self,
        dice: &mut Dice,
        round: Range<u64>,
        cells: [usize; LENSES.len()],
        puzzle: f32,
    ) -> (Lens, Leaning) {
        let (reward, effort) = (std::mem::take(&mut self.reward), round.start - self.round.start);
        self.lenses.pay(self.lens, reward, effort);
        self.leanings.pay(self.leaning, reward, effort);
        let share = |index: usize| match LENSES[index] {
            Lens::Places => 4.0,
            _ if cells[index] == 0 => 0.0,
            Lens::Footholds | Lens::Facts => 2.0,
            Lens::Records => 1.0,
            Lens::Firsts | Lens::Steps | Lens::Times => 0.7,
            Lens::Layouts => puzzle,
        };
        let shares = std::array::from_fn(|lens| share(lens) / (1.0 + self.staleness[lens] / 3.0));
        // A lens that has been passed over may have new cells by now.
        self.staleness.iter_mut().for_each(|staleness| *staleness *= 0.97);
        self.lens = self.lenses.choose(dice, shares, 0.7);
        self.leaning = self.leanings.choose(dice, [1.0; _], 0.5);
        self.round = round;
        (LENSES[self.lens], LEANINGS[self.leaning])
    }
}
