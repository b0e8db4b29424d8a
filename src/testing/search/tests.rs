//! What cannot be seen from the command line: that a search does not depend on its memory.

use cartwheel_runtime::{Cart, Options, Shortcuts};

use super::{Dice, Ending, Explorer, Moves, Quest};
use crate::testing::goals::Condition;

/// A walk along a corridor, which leaves garbage, with a heap of some hundred kilobytes.
const CORRIDOR: &str = "local ballast, hero = {}, { x = 0 }
    for i = 1, 2000 do ballast[i] = { i } end
    function TIC()
      hero.x = math.max(0, hero.x + (btn(3) and 1 or 0) - (btn(2) and 3 or 0))
      ballast[math.random(#ballast)] = { hero.x }
    end";

/// The winning play, and how many frames were played again on the way.
fn search(budget: usize) -> (Moves, u64) {
    let quest = Quest {
        cart: Cart::from_bytes("game.lua", CORRIDOR.as_bytes()).unwrap(),
        options: Options::default(),
        goals: vec![Condition::rule("hero.x > 2000").unwrap()],
        rules: Vec::new(),
        progress: None,
        place: None,
        trail: None,
    };
    let mut explorer = Explorer::new(&quest, Dice(1), budget, Shortcuts::Rows, &|| false).unwrap();
    for _ in 0..100_000 {
        if let Err(Ending::Won(play)) = explorer.explore() {
            return (play.moves, explorer.frames);
        }
    }
    panic!("no way was found");
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_dropping_checkpoints_costs_frames_and_changes_nothing_else() {
    let ((roomy, few_frames), (tight, more_frames)) = (search(1 << 30), search(8 << 20));
    assert!(roomy == tight);
    assert!(more_frames > few_frames, "the small budget should have been felt");
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_an_archive_that_outgrows_its_budget_starts_again_from_its_best_play() {
    assert!(search(1 << 20).0.frames() > 2000);
}
