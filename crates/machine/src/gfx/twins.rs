//! For tests: two canvases, of which one is drawn on in a quick way and the other in a plain one.

use super::{Canvas, Clip, State};
use crate::ram::{self, Ram};
use crate::rng::Rng;

/// Gives a seeded number below its argument.
pub type Roll<'a> = &'a mut dyn FnMut(u32) -> i32;

/// In each round `draw` is called for both canvases with the same rolls, and is told whether to be quick.
pub fn assert_same_pictures(rounds: u32, draw: impl Fn(&mut Canvas, Roll, bool)) {
    let (mut rng, mut ram) = (Rng::seeded(5), Ram::default());
    (0..ram::MAP + 240 * 136).for_each(|at| ram[at] = rng.draw() as u8);
    ram[ram::SEGMENT] = 2;
    let mut twins = [(ram.clone(), State::default()), (ram, State::default())];
    let mut changes = 0;
    for round in 0..rounds {
        let (before, first_roll) = (*twins[0].0.video(), rng.clone());
        for ((ram, state), is_quick) in twins.iter_mut().zip([true, false]) {
            rng = first_roll.clone();
            let mut roll = |count: u32| (rng.draw() % count) as i32;
            state.clip = Clip::new(roll(60) - 40, roll(60) - 40, roll(500), roll(400));
            draw(&mut Canvas { ram, state }, &mut roll, is_quick);
        }
        let [(quick, quick_state), (plain, plain_state)] = &twins;
        assert!(quick.video() == plain.video(), "round {round}");
        assert!(round % 64 != 0 || quick_state == plain_state, "the depths by round {round}");
        changes += u32::from(before != *quick.video());
    }
    assert!(changes > rounds / 10, "only {changes} rounds drew anything");
}
