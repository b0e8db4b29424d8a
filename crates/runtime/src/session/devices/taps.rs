//! Turns presses and releases, which come at any time, into one state per frame.

use std::collections::VecDeque;

/// Past this many waiting changes, they are merged rather than played one by one, so that mashing
/// keys in a slow cart builds up no delay.
const BACKLOG: usize = 8;

/// A set of switches, one per bit. Every press and every release is seen by some frame, however
/// short it was.
#[derive(Default)]
pub struct Taps {
    seen: u128,
    waiting: VecDeque<u128>,
}

impl Taps {
    /// The switches that are on at this moment.
    pub fn now(&self) -> u128 {
        self.waiting.back().copied().unwrap_or(self.seen)
    }

    pub fn set(&mut self, state: u128) {
        if state == self.now() {
            return;
        }
        if self.waiting.len() == BACKLOG {
            let merged = self.waiting.drain(..).fold(0, |all, state| all | state);
            self.waiting.push_back(merged);
        }
        self.waiting.push_back(state);
    }

    /// The state for the next frame. A switch's second change waits for the frame after.
    pub fn sample(&mut self) -> u128 {
        let mut changed = 0;
        while let Some(next) = self.waiting.pop_front_if(|next| (*next ^ self.seen) & changed == 0)
        {
            changed |= next ^ self.seen;
            self.seen = next;
        }
        self.seen
    }

    /// Forgets presses that are already over, such as those made during a pause.
    pub fn settle(&mut self) {
        self.seen = self.now();
        self.waiting.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames<const N: usize>(latch: &mut Taps, changes: &[u128]) -> [u128; N] {
        changes.iter().for_each(|&state| latch.set(state));
        std::array::from_fn(|_| latch.sample())
    }

    #[test]
    fn a_tap_between_two_frames_lasts_one_frame() {
        assert_eq!(frames(&mut Taps::default(), &[1, 0]), [1, 0, 0]);
    }

    #[test]
    fn a_release_and_press_between_two_frames_is_a_new_press() {
        let mut latch = Taps::default();
        assert_eq!(frames(&mut latch, &[1]), [1]);
        assert_eq!(frames(&mut latch, &[0, 1]), [0, 1, 1]);
    }

    #[test]
    fn different_switches_change_in_the_same_frame() {
        assert_eq!(frames(&mut Taps::default(), &[1, 3, 7]), [7, 7]);
    }

    #[test]
    fn mashing_builds_up_no_delay() {
        let seen: [u128; 12] = frames(&mut Taps::default(), &[1, 0].repeat(100));
        assert_eq!(seen[0], 1);
        assert_eq!(seen[BACKLOG..], [0; 4]);
    }

    #[test]
    fn settling_keeps_only_what_is_still_held() {
        let mut latch = Taps::default();
        [1, 3, 2].into_iter().for_each(|state| latch.set(state));
        latch.settle();
        assert_eq!(latch.sample(), 2);
    }
}
