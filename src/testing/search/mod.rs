//! The search for input under `solve`, `test --repair` and `fuzz`.
//!
//! It follows Go-Explore: keep an archive of states, go back to one that has seldom been visited, and play at random from
//! there. What makes a state new, and how far it has got, it works out from the game's variables.
//!
//! | file | its job |
//! |---|---|
//! | `game` | a console with goals and rules |
//! | `variables`, `roles`, `names`, `place` | what each variable is: the hero's place, a level's number, health, a clock |
//! | `merit` | how far a play has got |
//! | `archive`, `tree` | the states that are kept, and the ways back to them |
//! | `schedule`, `bandit` | sharing the time out by what has paid |
//! | `player` | random input that looks like play |
//! | `turns` | single presses, for puzzles |
//! | `audit` | checking that leaving out the drawing has not changed the game |
//! | `explorer` | one worker's loop over all of these |
//! | `team` | several workers, who pass on their best plays |
//! | `gauge`, `trail`, `guide`, `follower` | an old play, and steering by it |
//! | `polish` | making a play short and plain |

mod archive;
mod audit;
mod bandit;
mod dice;
mod explorer;
mod follower;
mod game;
mod gauge;
mod guide;
mod merit;
mod moves;
mod names;
mod place;
mod player;
mod polish;
mod roles;
mod schedule;
mod team;
#[cfg(test)]
mod tests;
mod trail;
mod tree;
mod turns;
mod variables;

use std::hash::{BuildHasher, Hash};

pub(super) use audit::play_afresh;
pub(super) use dice::Dice;
pub(super) use explorer::{Ending, Explorer, Play};
pub(super) use game::{Game, Quest};
pub(super) use moves::{Move, Moves, released};
pub(super) use polish::{Bounds, polish};
pub(super) use team::{Found, Start, Win, search};
pub(crate) use team::{SearchSettings, Status};
pub(super) use trail::Trail;

fn hash(value: impl Hash) -> u64 {
    Dice(rustc_hash::FxBuildHasher.hash_one(value)).roll()
}
