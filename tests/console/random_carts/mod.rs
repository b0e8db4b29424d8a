//! The oracle's random programs as carts, with edits and restores. The fuzz target `compiled` goes on from here.

mod play;

use super::every_way::Dice;
use play::RandomPlay;

#[test]
fn random_carts_are_the_same_compiled_with_edits_and_restores_mixed_in() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let first: u64 = setting("CARTWHEEL_ORACLE_FIRST", 1);
    let (seeds, mut seen) = (setting("CARTWHEEL_RANDOM_CARTS", 8), Vec::new());
    for seed in first..first + seeds {
        let mut dice = Dice::new(&seed.to_le_bytes());
        let mut bytes = Vec::from_iter((0..4096).map(|_| dice.below(256) as u8));
        // Four seeds in a row have each grammar in each kind of console.
        bytes[0] = seed as u8;
        let play = RandomPlay::new(&bytes);
        seen.extend(play.compare().unwrap_or_else(|why| panic!("{play:?}seed {seed}: {why}")));
    }
    // Plays that fail alike agree too.
    let count = |start| seen.iter().filter(|step| step.starts_with(start)).count();
    let finished = seen.iter().filter(|step| step.contains("\n'finished'")).count();
    assert!(finished > count("frame") * 9 / 10, "{finished} of {} frames finished", count("frame"));
    assert_eq!(count("not reloaded"), 0);
    if seeds >= 8 {
        assert!(count("reloaded") > 0 && count("restored") > 0);
    }
}
