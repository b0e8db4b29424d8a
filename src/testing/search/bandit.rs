//! Choosing among a few ways of working by how well each has paid of late.

use super::dice::Dice;

/// What is known of an arm fades by half over so many frames of its own.
const MEMORY: f32 = 30_000.0;

pub struct Bandit<const ARMS: usize> {
    rewards: [f32; ARMS],
    frames: [f32; ARMS],
}

impl<const ARMS: usize> Bandit<ARMS> {
    pub fn new() -> Self {
        Self { rewards: [0.0; ARMS], frames: [0.0; ARMS] }
    }

    /// Each arm gets at least `floor` times its share, and more as its reward for a frame is above the others'.
    pub fn choose(&self, dice: &mut Dice, shares: [f32; ARMS], floor: f32) -> usize {
        let rate = |arm: usize| (self.rewards[arm] + 0.5) / (self.frames[arm] + 500.0);
        let best = (0..ARMS).filter(|&arm| shares[arm] > 0.0).map(rate).fold(0.0, f32::max);
        let weight = |arm: usize| shares[arm] * (floor + (rate(arm) / best).powi(2));
        dice.weighted(&std::array::from_fn::<_, ARMS, _>(weight))
    }

    pub fn pay(&mut self, arm: usize, reward: f32, frames: u64) {
        let kept = 0.5f32.powf(frames as f32 / MEMORY);
        self.rewards[arm] = self.rewards[arm] * kept + reward;
        self.frames[arm] = self.frames[arm] * kept + frames as f32;
    }
}
