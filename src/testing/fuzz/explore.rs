//! One worker's search. Whenever play reaches something new it keeps a snapshot, and later play
//! starts from those, so a deep sequence is found a step at a time.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use cartwheel_machine::Input;

use super::checkpoints::{Checkpoint, Checkpoints};
use super::dice::Dice;
use super::moves::{Moves, released};
use super::novelty::{Novelty, VariableId};
use super::player::Player;
use super::pool::Stop;
use super::{Campaign, Game, shrink};

/// The memory that all workers' snapshots may take together.
const SNAPSHOT_BUDGET: usize = 512 << 20;
/// Half an hour of play.
const LONGEST_RUN: u64 = 108_000;

/// Plays rounds, each with another seed for the cart, until the search is over.
pub(super) fn work(search: &Campaign, worker: u64, stop: &Stop) {
    let mut dice = Dice(Dice(search.settings.seed).roll() ^ worker);
    let opening = &search.opening;
    for number in 1u64.. {
        // An opening's input makes sense only with its own seed.
        let keeps_seed = opening.last_frame() > 0 || (worker, number) == (0, 1);
        let seed = if keeps_seed { opening.setup.seed } else { dice.below(100_000) as u32 };
        let game = match search.game(seed, search.settings.limits) {
            Ok(game) => game,
            Err(error) => {
                search.offer(&error, seed, &Moves::default(), false);
                return;
            }
        };
        // Short rounds try many seeds and long ones dig deep, so the lengths go 1, 4, 1, 16, 1, 4, 1, 64.
        let patience = 4000 << (2 * number.trailing_zeros().min(6));
        let mut round = Round {
            search,
            stop,
            game,
            seed,
            dice: Dice(dice.roll()),
            code: HashSet::new(),
            novelty: Novelty::new(search.cart.code()),
            checkpoints: Checkpoints::new(SNAPSHOT_BUDGET / search.settings.jobs),
            moves: Moves::default(),
            played: 0,
            played_at_news: 0,
        };
        round.play(patience);
        if round.is_cut_short() {
            return;
        }
    }
}

/// A search with one seed for the cart. News is a Lua instruction, or a variable's value, that this round
/// has not met before.
struct Round<'a> {
    search: &'a Campaign,
    stop: &'a Stop,
    game: Game,
    seed: u32,
    dice: Dice,
    /// The instructions that have run.
    code: HashSet<u64>,
    novelty: Novelty,
    checkpoints: Checkpoints,
    /// The input that led to the console's present state.
    moves: Moves,
    /// The frames played in all, and by the time of the last news.
    played: u64,
    played_at_news: u64,
}

impl Round<'_> {
    fn is_cut_short(&self) -> bool {
        self.stop.is_set() || self.search.is_over()
    }

    /// Plays until the frames since the last news outnumber those before it by `patience`.
    fn play(&mut self, patience: u64) {
        self.game.session.console_mut().take_coverage();
        self.keep(None);
        let opening = &self.search.opening;
        let end = opening.last_frame();
        if end > 0 && (1..=end).all(|frame| self.step(opening.input(frame))) {
            self.keep(None);
        }
        let mut marathon = None;
        while self.played < 2 * self.played_at_news + patience && !self.is_cut_short() {
            match self.dice.below(8) {
                0 => marathon = self.go_further(marathon),
                1 | 2 => self.probe(),
                _ => {
                    let start = self.choose_checkpoint();
                    self.restore(&start);
                    let player = Player::new(&mut self.dice, self.search.menu_entries);
                    let frames = self.dice.spread(8, 512);
                    self.wander(player, frames, true);
                }
            }
        }
    }

    fn choose_checkpoint(&mut self) -> Rc<Checkpoint> {
        self.checkpoints.forget(|variable| self.novelty.is_restless(variable));
        self.checkpoints.visit(&mut self.dice)
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        self.game.session.console_mut().restore(&checkpoint.snapshot);
        self.moves.clone_from(&checkpoint.moves);
    }

    fn checkpoint(&self, variable: Option<VariableId>) -> Rc<Checkpoint> {
        Rc::new(Checkpoint {
            snapshot: self.game.session.console().snapshot(),
            moves: self.moves.clone(),
            variable,
        })
    }

    /// Plays on from the `end` of one long run, and gives its new end. Some errors come only with time,
    /// which short runs from checkpoints never reach.
    fn go_further(&mut self, end: Option<Rc<Checkpoint>>) -> Option<Rc<Checkpoint>> {
        let start = end.unwrap_or_else(|| self.choose_checkpoint());
        self.restore(&start);
        let player = Player::new(&mut self.dice, self.search.menu_entries);
        self.wander(player, 1200, true).then(|| self.checkpoint(None))
    }

    /// Tries many single taps from one state, for games in which a wrong one undoes the progress.
    fn probe(&mut self) {
        let start = self.choose_checkpoint();
        // Each tap costs a restore, which grows with the heap.
        let taps = (128 / self.heap_weight()).max(4);
        for tap in 0..taps {
            self.restore(&start);
            let frames =
                if self.moves.last_input() == released(self.moves.last_input()) { 1 } else { 2 };
            self.wander(Player::tapping(self.search.menu_entries), frames, tap == 0);
        }
    }

    /// 1 for a small heap, and more as restoring it and walking over it get slower.
    fn heap_weight(&self) -> usize {
        1 + (self.game.session.console().stats().heap >> 18)
    }

    /// Plays at least `frames` frames. Tells whether the game can go on.
    fn wander(&mut self, player: Player, frames: u64, mut refocus: bool) -> bool {
        // Finding the variables after a restore takes a walk over the heap, so a large one is
        // read less often. Reading them is paced by their number.
        let reads_variables = self.dice.one_in(self.heap_weight());
        let (end, mut next_look) = (self.played + frames, 0);
        while self.played < end {
            let last = self.moves.last_input();
            let (input, held) =
                player.next(&mut self.dice, self.game.session.console().asked(), last);
            if !self.step(input) {
                return false;
            }
            if reads_variables && self.played >= next_look {
                let news = self.game.session.console_mut().inspect(|game| {
                    if std::mem::take(&mut refocus) {
                        self.novelty.focus(game);
                    }
                    self.novelty.look(game)
                });
                if let Ok(Some(variable)) = news {
                    self.keep(Some(variable));
                }
                next_look = self.played + self.novelty.cost / 64;
            }
            if !(1..held).all(|_| self.step(input)) {
                return false;
            }
        }
        true
    }

    /// Plays a frame. Tells whether the game can go on.
    fn step(&mut self, input: Input) -> bool {
        self.played += 1;
        if self.stop.is_set() || Instant::now() > self.search.end_of_play {
            return false;
        }
        self.search.frames.fetch_add(1, Ordering::Relaxed);
        self.moves.push((input, 1));
        let ticked = self.game.step(input);
        if !self.game.rules.is_empty() {
            self.search.note_rules(&self.game);
        }
        self.search.note_warnings(&mut self.game.session);
        let mut reached = self.game.session.console_mut().take_coverage();
        reached.retain(|&instruction| self.code.insert(instruction));
        if !reached.is_empty() {
            self.search.note_code(&reached);
        }
        if let Err(error) = ticked {
            if self.search.offer(&error, self.seed, &self.moves, false) {
                shrink::shrink(self.search, self.stop, self.seed, error, self.moves.clone());
            }
            return false;
        }
        let goes_on = !self.game.session.console().has_exited()
            && self.game.session.console().frame() < LONGEST_RUN;
        if goes_on && !reached.is_empty() {
            self.keep(None);
        }
        goes_on
    }

    fn keep(&mut self, variable: Option<VariableId>) {
        self.played_at_news = self.played;
        self.checkpoints.add(self.checkpoint(variable));
    }
}
