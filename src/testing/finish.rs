//! From a play that wins to one that a person would keep. The work is bounded by frames, so that it can be repeated.

use std::cell::RefCell;
use std::error::Error;
use std::time::{Duration, Instant};

use cartwheel_runtime::CartError;
use cartwheel_runtime::compare::LostFunction;

use super::search::{
    Bounds, Dice, Ending, Explorer, Game, Moves, Quest, SearchSettings, Trail, Win, polish,
};
use super::solve::{Listener, Phase};

/// For a cart whose frames are very slow, it ends after this long in any case.
const LONGEST_SHORTENING: Duration = Duration::from_secs(10);
const LONGEST_IN_ALL: Duration = Duration::from_secs(18);

pub(super) struct Finisher<'a, 'b> {
    quest: &'a Quest,
    win: &'a Win,
    start: Instant,
    tell: RefCell<&'a mut Listener<'b>>,
}

impl<'a, 'b> Finisher<'a, 'b> {
    pub fn new(quest: &'a Quest, win: &'a Win, tell: &'a mut Listener<'b>) -> Self {
        Self { quest, win, start: Instant::now(), tell: tell.into() }
    }

    fn is_stopped(&self, limit: Duration) -> bool {
        self.tell.borrow_mut()(Phase::Polishing).is_break() || self.start.elapsed() > limit
    }

    /// A play that ends in the frame that meets the last goal, checked on a fresh console. Its first `kept` frames stay.
    pub fn short_and_plain(&self, moves: &Moves, kept: u64) -> Result<Moves, Box<dyn Error>> {
        let opening = moves.inputs().take(kept as usize).map(|input| (input, 1)).collect();
        let shorter = self.shortened(moves, &opening)?;
        let polished = self.polished(&shorter, &|index| (index as u64) < kept, false)?;
        let winning = [&polished, &shorter, moves].into_iter().find_map(|it| self.up_to_win(it));
        Ok(winning.ok_or("the cart does not play the same way twice")?)
    }

    fn up_to_win(&self, moves: &Moves) -> Option<Moves> {
        let (mut game, mut played) = (Game::new(self.quest).ok()?, Moves::default());
        for input in moves.inputs() {
            game.step(input).ok()?;
            played.push((input, 1));
            if game.is_won() {
                return Some(played);
            }
        }
        None
    }

    /// Searches again along the play's own trail, for short cuts. Unlike polishing, that can make up for what a short cut
    /// upsets later on, such as where the enemies are. It gives `moves` back if it does not get to the goal.
    fn shortened(&self, moves: &Moves, opening: &Moves) -> Result<Moves, CartError> {
        // A puzzle is searched breadth first, so its answer is short already.
        if self.win.is_puzzle || self.win.legend.axes.is_empty() {
            return Ok(moves.clone());
        }
        let frames = (30 * moves.frames()).clamp(20_000, 200_000);
        let trail =
            Trail::record(self.quest, moves, self.win.legend.clone())?.for_shortening(frames);
        let quest = Quest { trail: Some(trail.into()), ..self.quest.clone() };
        let is_stopped = || self.is_stopped(LONGEST_SHORTENING);
        let budget = SearchSettings::default().budget / 4;
        let mut explorer = Explorer::new(&quest, Dice(1), budget, self.win.shortcuts, &is_stopped)?;
        let mut played = explorer.open_with(opening);
        while explorer.effort < frames * 4 / 3 && !is_stopped() {
            if let Err(Ending::Won(play)) = played {
                return Ok(if play.moves.length() < moves.length() {
                    play.moves
                } else {
                    moves.clone()
                });
            }
            played = explorer.explore();
        }
        Ok(moves.clone())
    }

    /// A plainer form of the play, which is yet to be checked by a fresh replay. See [`Bounds`].
    pub fn polished(
        &self,
        moves: &Moves,
        is_fixed: &dyn Fn(usize) -> bool,
        keeps_time: bool,
    ) -> Result<Moves, CartError> {
        let is_stopped = || self.is_stopped(LONGEST_IN_ALL);
        if is_stopped() {
            return Ok(moves.clone());
        }
        let frames = (80 * moves.frames()).clamp(40_000, 250_000);
        let trail = Trail::record(self.quest, moves, self.win.legend.clone())?;
        let bounds = Bounds { frames, is_stopped: &is_stopped, is_fixed, keeps_time };
        polish(self.quest, &trail, self.win.shortcuts, bounds)
    }
}

/// Plays `moves` on a fresh console. It fails unless they pass as a test does, and run all `functions`.
pub(super) fn check(
    quest: &Quest,
    moves: &Moves,
    functions: &[LostFunction],
) -> Result<(), String> {
    let mut game = Game::new(quest).map_err(|error| error.headline())?;
    game.console.take_functions();
    moves.inputs().try_for_each(|input| game.step(input)).map_err(|error| error.headline())?;
    let run = game.console.take_functions();
    if game.goals_met < quest.goals.len() || functions.iter().any(|it| !run.contains(&it.id)) {
        return Err("the cart does not play the same way twice".into());
    }
    match game.quest.rules.iter().find_map(|rule| rule.lasting_error()) {
        Some(error) => Err(format!("a play meets the goals, but in it {error}")),
        None => Ok(()),
    }
}
