//! From a play that wins to one that a person would keep. The work is bounded by frames, so that it can be repeated.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use cartwheel_runtime::CartError;

use super::search::{
    Bounds, Dice, Ending, Explorer, Moves, Quest, SearchSettings, Trail, Win, polish,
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

    /// Searches again along the play's own trail, for short cuts. Unlike polishing, that can make up for what a short cut
    /// upsets later on, such as where the enemies are. It gives `moves` back if it does not get to the goal.
    pub fn shortened(&self, moves: &Moves, opening: &Moves) -> Result<Moves, CartError> {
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
