//! Making the input that leads to an error as short and plain as it can be.

use std::iter;
use std::ops::Range;
use std::time::{Duration, Instant};

use cartwheel_machine::{Input, Key};
use cartwheel_runtime::{CartError, ErrorKind, Limits, Snapshot};

use super::{Campaign, is_same};
use crate::testing::pool::{HEARTBEAT, Stop};
use crate::testing::search::{Game, Move, Moves, released};

/// How much later than planned the error may come, once the input has changed.
const GRACE: usize = 60;
/// How many snapshots are kept along the best run, so that a trial need not replay the start that it
/// shares with that run.
const LANDMARKS: u64 = 8;

/// Offers `search` shorter ways to `error` until there is none or the time is up.
pub(super) fn shrink(search: &Campaign, stop: &Stop, seed: u32, error: CartError, moves: Moves) {
    let limits = search.settings.limits;
    // Every good trial of a runaway runs into the timeout, so trials get a shorter one, and only the
    // result has to meet the real one.
    let full_timeout = limits.timeout.filter(|_| error.kind == ErrorKind::Timeout);
    let short_timeout =
        full_timeout.map(|full| full.min((full / 20).max(Duration::from_millis(100))));
    let timeout = short_timeout.or(limits.timeout);
    let last_moment =
        search.end.checked_sub(HEARTBEAT + full_timeout.unwrap_or_default().mul_f64(1.2));
    let end = last_moment.unwrap_or(search.end).min(Instant::now() + search.settings.time / 4);
    let Ok(game) = Game::new(&search.quest(seed, Limits { timeout, ..limits })) else { return };

    let landmarks = vec![(0, game.console.snapshot())];
    let mut shrinker =
        Shrinker { game, stop, end, error: error.clone(), best: moves.clone(), landmarks };
    // The error must first come a second time, as a busy machine can look like a runaway.
    let shared = moves.frames() as usize - 1;
    if shrinker.play(&moves, shared).is_none() && !shrinker.is_late() {
        return search.withdraw(&error, seed, &moves);
    }
    shrinker.run();
    let Shrinker { best, error: last_error, .. } = shrinker;
    if best == moves {
        return;
    }
    if full_timeout.is_some() {
        let Ok(mut game) = Game::new(&search.quest(seed, limits)) else { return };
        let real = best.inputs().find_map(|input| game.step(input).err());
        if !real.is_some_and(|real| real.kind == error.kind && real.frame == best.frames()) {
            return;
        }
    }
    // A runaway stops somewhere else each time, but stays the finding that it was.
    let frame = best.frames();
    let error = if error.kind.is_runaway() { CartError { frame, ..error } } else { last_error };
    search.offer(&error, seed, &best, true);
}

struct Shrinker<'a> {
    game: Game,
    stop: &'a Stop,
    end: Instant,
    error: CartError,
    best: Moves,
    /// Snapshots after that many frames of `best`, rising from 0.
    landmarks: Vec<(usize, Snapshot)>,
}

impl Shrinker<'_> {
    fn run(&mut self) {
        self.rewrite(0..self.len(), |moves, _| vec![(Input::default(), frames_of(moves))]);
        loop {
            let before = self.best.clone();
            self.by_halves(4, |_, _| Vec::new());
            self.drop_controls(0..self.len());
            self.by_halves(usize::MAX, |_, _| Vec::new());
            self.by_halves(usize::MAX, |moves, before| vec![(released(before), frames_of(moves))]);
            self.by_halves(usize::MAX, |moves, before| vec![(before, frames_of(moves))]);
            for index in 0..self.len() {
                self.drop_controls(index..index + 1);
                self.shorten(index);
            }
            if self.best == before || self.is_late() {
                return;
            }
        }
    }

    fn len(&self) -> usize {
        self.best.as_slice().len()
    }

    fn is_late(&self) -> bool {
        self.stop.is_set() || Instant::now() > self.end
    }

    /// Tries `edit` on halves of the moves, then on quarters, and so on, `depth` times at most.
    fn by_halves(&mut self, depth: usize, edit: impl Fn(&[Move], Input) -> Vec<Move>) {
        let halved = |&size: &usize| (size > 1).then(|| size.div_ceil(2));
        for size in iter::successors(Some(self.len().div_ceil(2).max(1)), halved).take(depth) {
            let mut start = 0;
            while start < self.len() && !self.is_late() {
                if !self.rewrite(start..start + size, &edit) {
                    start += size;
                }
            }
        }
    }

    /// Tries the moves in `range` without each control in turn.
    fn drop_controls(&mut self, range: Range<usize>) {
        // `strip` changes one move's input, and is also given the input before the range.
        let mut try_without = |strip: &dyn Fn(&mut Input, Input)| {
            self.rewrite(range.clone(), |moves, before| {
                let mut stripped = moves.to_vec();
                stripped.iter_mut().for_each(|(input, _)| strip(input, before));
                stripped
            });
        };
        try_without(&|input, before| input.pointer = before.pointer);
        try_without(&|input, _| input.scroll = (0, 0));
        try_without(&|input, _| (input.menu, input.reset) = (None, false));
        try_without(&|input, _| input.keys = [0; 4]);
        (0..3).for_each(|bit| try_without(&|input, _| input.mouse_buttons &= !(1 << bit)));
        (0..32).for_each(|bit| try_without(&|input, _| input.buttons &= !(1 << bit)));
        for dropped in Key::all() {
            try_without(&|input, _| {
                let keys = std::mem::take(&mut input.keys).into_iter().filter_map(Key::from_code);
                *input = keys.filter(|key| *key != dropped).fold(*input, Input::with_key);
            });
        }
    }

    /// Finds by bisection how briefly a move can be held.
    fn shorten(&mut self, index: usize) {
        let held = |best: &Moves| best.as_slice().get(index).map_or(0, |(_, frames)| *frames);
        let (mut too_short, mut trial) = (0, 1);
        while trial < held(&self.best) && trial > too_short {
            if !self.rewrite(index..index + 1, |moves, _| vec![(moves[0].0, trial)]) {
                too_short = trial;
            }
            trial = u64::midpoint(too_short, held(&self.best));
        }
    }

    /// Replaces the moves in `range` by what `edit` makes of them, given the input before them.
    /// Keeps the result if it is simpler and still leads to the error.
    fn rewrite(&mut self, range: Range<usize>, edit: impl Fn(&[Move], Input) -> Vec<Move>) -> bool {
        let moves = self.best.as_slice();
        let range = range.start..range.end.min(moves.len());
        if range.is_empty() || self.is_late() {
            return false;
        }
        let (head, tail) = (&moves[..range.start], &moves[range.end..]);
        let edited = edit(&moves[range], head.last().map(|(input, _)| *input).unwrap_or_default());
        let trial: Moves = head.iter().chain(&edited).chain(tail).copied().collect();
        if cost(&trial) >= cost(&self.best) {
            return false;
        }
        let shared = trial.inputs().zip(self.best.inputs()).take_while(|(a, b)| a == b).count();
        let Some((played, error)) = self.play(&trial, shared) else { return false };
        let is_simpler = cost(&played) < cost(&self.best);
        if is_simpler {
            self.landmarks.retain(|(frames, _)| *frames <= shared);
            self.best = played;
            self.error = error;
        }
        is_simpler
    }

    /// The part of `trial` up to the error, if it comes. The first `shared` frames are `best`'s too.
    fn play(&mut self, trial: &Moves, shared: usize) -> Option<(Moves, CartError)> {
        let (start, snapshot) = self.landmarks.iter().rfind(|(frames, _)| *frames <= shared)?;
        self.game.console.restore(snapshot);
        let inputs = || trial.inputs().chain(iter::repeat_n(trial.last_input(), GRACE));
        let spacing = (self.best.frames() / LANDMARKS).max(30) as usize;
        for (done, input) in inputs().enumerate().skip(*start) {
            let is_landmark = self.landmarks.last().is_some_and(|(last, _)| done >= last + spacing);
            if is_landmark && done <= shared {
                self.landmarks.push((done, self.game.console.snapshot()));
            }
            if let Err(error) = self.game.step(input) {
                let is_it = is_same(&error, &self.error)
                    || error.kind.is_runaway() && error.kind == self.error.kind;
                return is_it
                    .then(|| (inputs().take(done + 1).map(|input| (input, 1)).collect(), error));
            }
            if self.game.console.has_exited() || self.is_late() {
                break;
            }
        }
        None
    }
}

fn frames_of(moves: &[Move]) -> u64 {
    moves.iter().map(|(_, frames)| frames).sum()
}

/// Fewer lines count most, then fewer words, then fewer frames.
fn cost(moves: &Moves) -> (usize, u32, u64) {
    let mut pointer = (0, 0);
    let words = moves.as_slice().iter().map(|(input, _)| {
        let has_moved = std::mem::replace(&mut pointer, input.pointer) != input.pointer;
        let others = [has_moved, input.scroll != (0, 0), input.menu.is_some(), input.reset];
        let others = others.into_iter().chain(input.keys.map(|code| code != 0)).map(u32::from);
        input.buttons.count_ones() + input.mouse_buttons.count_ones() + others.sum::<u32>()
    });
    (moves.lines(), words.sum(), moves.frames())
}
