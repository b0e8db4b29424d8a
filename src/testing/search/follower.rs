//! Input that keeps to a [`Trail`]: the old input again from some frame of it, with liberties.

use cartwheel_machine::{Button, Input};

use super::dice::Dice;
use super::gauge::{Position, distance};
use super::guide::NEAR;
use super::moves::released;
use super::trail::Trail;

/// The buttons of player 1's directions.
const DIRECTIONS: u32 = 0xF;

/// How a follower makes the old input plainer.
#[derive(Clone, Copy)]
enum Liberty {
    /// It keeps only these buttons, and no keys or mouse.
    Only(u32),
    /// It passes over moves that are shorter than so many frames.
    Calm(usize),
    /// It steers straight for where the old hero was in this frame, and keeps these other buttons.
    Aim(usize, u32),
    /// It passes over the old frames in which nothing is held.
    Hurry,
}

pub struct Follower {
    /// The old frames that it has played, with a fraction.
    cursor: f32,
    /// How many old frames it plays in one. With `None` it holds each move until the hero is where the old one was at
    /// its end, which makes up for a change of speed.
    pace: Option<f32>,
    liberty: Option<Liberty>,
    /// For how many more frames it takes that liberty.
    frames_free: u64,
    position: Position,
    /// By how much it keeps to one side of the trail.
    bias: Position,
}

impl Follower {
    /// It varies the old input more as more `tries` have failed. `next_event` is the old frame of that.
    pub fn new(
        dice: &mut Dice,
        along: u64,
        tries: u32,
        next_event: u64,
        position: Position,
    ) -> Self {
        let mut cursor = along as f32;
        if tries > 0 && !dice.one_in(3) {
            let shift = dice.spread(1, 8 + 8 * u64::from(tries.min(16)));
            cursor += shift as f32 * dice.pick(&[-1.0, -1.0, 0.5]);
        }
        let paces = [1.0, 1.0, 0.6, 0.8, 0.9, 1.1, 1.25];
        let pace = (tries > 0 && dice.one_in(2)).then(|| dice.pick(&paces));
        let target = (along + dice.spread(4, 32)).min(next_event) as usize;
        let liberty = (tries > 0 && dice.one_in(3)).then_some(Liberty::Aim(target, 0));
        // The old hero may have come only just near enough to something.
        let bias = [0; 2].map(|_| if tries > 0 { (dice.fraction() - 0.5) * 0.8 } else { 0.0 });
        Self { cursor: cursor.max(0.0), pace, liberty, frames_free: 32, position, bias }
    }

    /// One that looks for a plainer way, and then keeps to the old input.
    pub fn plainer(dice: &mut Dice, along: u64, next_event: u64, position: Position) -> Self {
        let target = (along + dice.spread(16, 512)).min(next_event) as usize;
        let aim = Liberty::Aim(target, dice.pick(&[0, 0, 0xF0]));
        let liberties = [
            Liberty::Only(DIRECTIONS),
            Liberty::Only(0xFF),
            Liberty::Only(0xFF ^ 1 << dice.below(8)),
            Liberty::Calm(dice.pick(&[3, 6, 12, 24])),
            Liberty::Calm(dice.pick(&[3, 6, 12, 24])),
            Liberty::Hurry,
            aim,
            aim,
            aim,
        ];
        let (liberty, frames_free) = (Some(dice.pick(&liberties)), dice.spread(16, 256));
        Self { cursor: along as f32, pace: None, liberty, frames_free, position, bias: [0.0; 2] }
    }

    /// What to hold after `last`, in a play that is so far `along`. `None` at the end of the old input.
    pub fn input(&mut self, trail: &Trail, last: Input, along: u64) -> Option<Input> {
        if along as f32 > self.cursor + 16.0 && self.pace.is_none() {
            self.cursor = along as f32;
        }
        let frame = self.cursor as usize;
        let old = *trail.inputs.get(frame)?;
        self.liberty.take_if(|_| self.frames_free == 0);
        self.frames_free = self.frames_free.saturating_sub(1);
        let held =
            |most| trail.inputs[frame..].iter().take(most).take_while(|it| **it == old).count();
        Some(match self.liberty {
            Some(Liberty::Only(buttons)) => {
                Input { buttons: old.buttons & buttons, ..released(last) }
            }
            Some(Liberty::Calm(frames)) if held(frames) < frames => last,
            Some(Liberty::Hurry) if !old.is_pressing() => {
                self.cursor = (frame + held(usize::MAX) - 1) as f32;
                old
            }
            Some(Liberty::Aim(target, others)) => {
                let steered = self.steer(trail.positions[target.min(trail.inputs.len())], last);
                if steered == released(last) {
                    (self.liberty, self.cursor) = (None, target.min(trail.inputs.len() - 1) as f32);
                    return self.input(trail, last, along);
                }
                Input { buttons: steered.buttons | old.buttons & others, ..steered }
            }
            _ => old,
        })
    }

    /// A direction is held until the hero is level with the target, and taken up only if it is far off.
    fn steer(&self, target: Position, last: Input) -> Input {
        let mut input = released(last);
        for (axis, ways) in
            [[Button::LEFT, Button::RIGHT], [Button::UP, Button::DOWN]].iter().enumerate()
        {
            let left = target[axis] + self.bias[axis] - self.position[axis];
            let way = ways[usize::from(left > 0.0)];
            if left.abs() > if last.is_down(way) { 0.1 } else { 0.3 } {
                input = input.with(way);
            }
        }
        input
    }

    /// Moves on after a frame that has left the hero at `position`, but never past a change of input.
    pub fn advance(&mut self, trail: &Trail, position: Position) {
        let frame = self.cursor as usize;
        let same =
            trail.inputs[frame..].iter().take(3).take_while(|it| **it == trail.inputs[frame]);
        let last = frame + same.count();
        let has_moved = std::mem::replace(&mut self.position, position) != position;
        let had_moved = trail.positions[frame + 1] != trail.positions[frame];
        let unbiased = [0, 1].map(|axis| position[axis] - self.bias[axis]);
        let gap = |frame: &usize| distance(unbiased, trail.positions[*frame]);
        self.cursor = match self.pace {
            None if has_moved && had_moved && self.liberty.is_none() => {
                // Going the wrong way, the hero would never get nearer.
                let is_behind = gap(&frame) < NEAR / 2.0;
                let choices = (frame + 1..=last).chain(is_behind.then_some(frame));
                choices.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(last) as f32
            }
            pace => (self.cursor + pace.unwrap_or(1.0)).min(last as f32),
        };
    }
}
