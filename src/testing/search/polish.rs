//! Making a play one that a person would keep: shorter, and with fewer changes of input.
//!
//! It goes through the play from the start. At each change of input it looks for a plainer way on: leaving out a loop,
//! waiting less, or doing without a control. A change stays if the rest of the play still works.

use std::iter;
use std::ops::Range;
use std::rc::Rc;

use cartwheel_machine::{Button, Input};
use cartwheel_runtime::inspect::Reading;
use cartwheel_runtime::{CartError, Checkpoint, Shortcuts};

use super::game::{Game, Quest};
use super::gauge::{Gauge, Position, distance};
use super::moves::{Moves, released};
use super::trail::{Happening, Trail, Weight};
use super::tree::FRAMES_PER_CHANGE;

/// How near, in squares, a new way must come to the old to join it; and how far the rest may then stray, for how long.
const JOINS: f32 = 0.15;
const STRAYS: f32 = 1.0;
const LONGEST_STRAY: usize = 12;
/// A change is kept for the time being if the play keeps to its way for so many frames. Once in so many changes, the
/// play is checked to its end.
const HORIZON: usize = 120;
const LARGEST_BATCH: usize = 16;

/// The gains that each sweep looks for, and whether it may leave frames out. Coarse changes come first, so that a long
/// play gains all along before the frames run out. Leaving frames out fails more often, as it shifts all that follows.
const SWEEPS: [(Range<i64>, bool); 6] = [
    (60..i64::MAX, false),
    (12..60, false),
    (12..i64::MAX, true),
    (4..12, false),
    (1..4, false),
    (1..12, true),
];

struct Sweep {
    gains: Range<i64>,
    saves_time: bool,
}

/// One frame of a play.
#[derive(Clone, Copy)]
struct Step {
    input: Input,
    /// After it.
    position: Position,
    /// A landmark that has just taken a new value, and that value.
    event: Option<(usize, u64)>,
    /// Whether it must stay as it is.
    is_fixed: bool,
}

/// New frames in place of those from the present one up to `end`.
struct Change {
    steps: Vec<Step>,
    end: usize,
}

pub struct Bounds<'a> {
    /// How many frames it may play.
    pub frames: u64,
    pub is_stopped: &'a dyn Fn() -> bool,
    /// Whether the frame with this index must stay as it is.
    pub is_fixed: &'a dyn Fn(usize) -> bool,
    /// Whether all that happens must keep its frame.
    pub keeps_time: bool,
}

struct Polisher<'a> {
    game: Game,
    gauge: Gauge,
    bounds: Bounds<'a>,
    steps: Vec<Step>,
    /// The landmarks at the end of the play.
    ending: Vec<Reading>,
    /// The frames before the present one, and the game after them with the goals that it has met.
    done: usize,
    here: (Rc<Checkpoint>, usize),
    /// Where changes to long stretches were last tried in vain.
    last_far_look: Option<usize>,
}

/// A play that does what the trail's does. Shortcuts were taken in checking that, so it needs a fresh replay.
pub fn polish(
    quest: &Quest,
    trail: &Trail,
    shortcuts: Shortcuts,
    bounds: Bounds,
) -> Result<Moves, CartError> {
    let step = |(index, (input, position)): (usize, (&Input, &Position))| Step {
        input: *input,
        position: *position,
        event: None,
        is_fixed: (bounds.is_fixed)(index),
    };
    let mut steps: Vec<_> =
        trail.inputs.iter().zip(&trail.positions[1..]).enumerate().map(step).collect();
    for event in &trail.events {
        if let Happening::Change { landmark, to, .. } = event.what
            && event.weight > Weight::Passing
        {
            let after = steps[event.frame as usize - 1..].iter_mut().take(LONGEST_STRAY + 8);
            after.for_each(|step| step.event = Some((landmark, to.value())));
        }
    }
    let game = Game::for_search(quest, shortcuts)?;
    let (start, gauge) = (game.console.checkpoint(None), Gauge::new(&trail.legend));
    let here = (Rc::new(game.console.checkpoint(Some(&start))), 0);
    let mut polisher = Polisher {
        game,
        gauge,
        bounds,
        steps,
        ending: Vec::new(),
        done: 0,
        here,
        last_far_look: None,
    };
    for input in &trail.inputs {
        polisher.game.step(*input)?;
        polisher.gauge.read(&mut polisher.game);
    }
    polisher.gauge.expect_news();
    polisher.gauge.read(&mut polisher.game);
    polisher.ending = polisher.gauge.landmarks().into();
    let mut length = i64::MAX;
    while polisher.length() < length && !polisher.is_late() {
        length = polisher.length();
        for (gains, saves_time) in SWEEPS {
            polisher.game.console.return_to(&start);
            let here = (Rc::new(polisher.game.console.checkpoint(Some(&start))), 0);
            (polisher.done, polisher.here) = (0, here);
            polisher.sweep(&Sweep { gains, saves_time: saves_time && !polisher.bounds.keeps_time });
        }
    }
    Ok(polisher.steps.iter().map(|step| (step.input, 1)).collect())
}

/// The frames and the changes of input, from just after `before`.
fn cost(before: Input, inputs: impl Iterator<Item = Input>) -> i64 {
    let (mut last, mut cost) = (before, 0);
    for input in inputs {
        let has_pointed = input.pointer != last.pointer;
        cost += 1;
        if std::mem::replace(&mut last, input) != input {
            let others =
                [input.keys[0] != 0, input.mouse_buttons != 0, input.scroll != (0, 0), has_pointed];
            cost += FRAMES_PER_CHANGE as i64 + i64::from(input.buttons.count_ones());
            cost += others.into_iter().map(i64::from).sum::<i64>();
        }
    }
    cost
}

impl Polisher<'_> {
    fn is_late(&self) -> bool {
        self.bounds.frames == 0 || (self.bounds.is_stopped)()
    }

    fn length(&self) -> i64 {
        cost(Input::default(), self.steps.iter().map(|step| step.input))
    }

    fn last_input(&self) -> Input {
        self.done.checked_sub(1).map(|last| self.steps[last].input).unwrap_or_default()
    }

    fn go_back(&mut self) {
        self.game.console.return_to(&self.here.0);
        self.game.goals_met = self.here.1;
    }

    /// Tells whether the game can go on.
    fn step(&mut self, input: Input) -> bool {
        self.bounds.frames = self.bounds.frames.saturating_sub(1);
        self.game.step(input).is_ok()
    }

    /// Takes the first `frames` of what is left as they are.
    fn pass(&mut self, frames: usize) {
        self.go_back();
        let end = self.steps.len().min(self.done + frames);
        (self.done..end).for_each(|index| _ = self.step(self.steps[index].input));
        self.done = end;
        self.here =
            (Rc::new(self.game.console.checkpoint(Some(&self.here.0))), self.game.goals_met);
    }

    fn sweep(&mut self, sweep: &Sweep) {
        let mut batch = 2;
        while self.done < self.steps.len() && !self.is_late() {
            // After a batch has failed, each change is checked to the end until one works.
            let horizon = if batch == 1 { usize::MAX } else { HORIZON };
            let (mut kept, mut before) = (0, None);
            while kept < batch && self.done < self.steps.len() && !self.is_late() {
                if let Some(Change { steps, end }) = self.best_change(sweep, horizon) {
                    before
                        .get_or_insert_with(|| (self.steps.clone(), self.done, self.here.clone()));
                    self.steps.splice(self.done..end, steps);
                    kept += 1;
                } else {
                    let (rest, least) = (&self.steps[self.done..], sweep.gains.start as usize / 4);
                    self.pass(
                        rest.iter().take_while(|it| it.input == rest[0].input).count().max(least),
                    );
                }
            }
            let Some(before) = before else { return };
            if batch == 1 || self.works(&Change { steps: Vec::new(), end: self.done }, usize::MAX) {
                batch = (batch * 2).min(LARGEST_BATCH);
            } else {
                (self.steps, self.done, self.here) = before;
                batch = 1;
            }
        }
    }

    /// The change at the present frame that gains most, of those that work.
    fn best_change(
        &mut self,
        Sweep { gains, saves_time }: &Sweep,
        horizon: usize,
    ) -> Option<Change> {
        // A change to a long stretch can take long to refute, and is much the same a few frames on.
        let looks_far = self.last_far_look.is_none_or(|last| self.done.abs_diff(last) >= 256);
        let mut changes = self.plainer_moves(looks_far);
        if *saves_time {
            changes.extend(self.shorter_waits().into_iter().chain(self.loops()));
        }
        let gain = |change: &Change| {
            // The frame after it may now have the input that it had.
            let next = self.steps.get(change.end).map(|step| step.input);
            let with_next = |steps: &[Step]| {
                cost(self.last_input(), steps.iter().map(|it| it.input).chain(next))
            };
            with_next(&self.steps[self.done..change.end]) - with_next(&change.steps)
        };
        changes.retain(|it| {
            gains.contains(&gain(it)) && !self.steps[self.done..it.end].iter().any(|it| it.is_fixed)
        });
        changes.sort_by_cached_key(|change| -gain(change));
        changes.dedup_by(|a, b| {
            a.steps.iter().map(|it| it.input).eq(b.steps.iter().map(|it| it.input))
                && a.end == b.end
        });
        let found = changes.into_iter().take(8).find(|change| self.works(change, horizon));
        if looks_far && found.is_none() && self.steps[self.done].input.is_pressing() {
            self.last_far_look = Some(self.done);
        }
        found
    }

    /// Whether the play, with `change`, keeps to its way for `horizon` frames after it, or else does what it is for.
    fn works(&mut self, change: &Change, horizon: usize) -> bool {
        self.go_back();
        let has_goals = !self.bounds.keeps_time;
        let rest = self.steps[change.end..].iter().take(horizon);
        let steps: Vec<_> = change.steps.iter().chain(rest).copied().collect();
        let mut astray = 0;
        for (index, step) in steps.into_iter().enumerate() {
            if has_goals && self.game.is_won() {
                return true;
            }
            if !self.step(step.input) {
                return false;
            }
            if index % 4 == 3 && index < change.steps.len() + HORIZON {
                let gap = distance(self.gauge.read(&mut self.game), step.position);
                let has_missed = step.event.is_some_and(|(landmark, value)| {
                    self.gauge.landmarks()[landmark].value() != value
                });
                astray = if gap > STRAYS || has_missed { astray + 4 } else { 0 };
                if astray > LONGEST_STRAY {
                    return false;
                }
            }
        }
        if change.end.saturating_add(horizon) < self.steps.len() {
            return astray == 0;
        }
        self.gauge.read(&mut self.game);
        let has_met_goals = self.game.goals_met == self.game.quest.goals.len();
        has_met_goals && (has_goals || self.gauge.landmarks() == self.ending)
    }

    /// Changes that leave the hero's way alone: a control less, or a move like its neighbour.
    fn plainer_moves(&self, looks_far: bool) -> Vec<Change> {
        let (rest, mut changes) = (&self.steps[self.done..], Vec::new());
        let (first, before) = (rest[0].input, self.last_input());
        let held = rest.iter().take_while(|step| step.input == first).count();
        let mut rewrite = |length: usize, input: &dyn Fn(Input) -> Input| {
            let steps =
                rest.iter().take(length).map(|step| Step { input: input(step.input), ..*step });
            changes
                .push(Change { steps: steps.collect(), end: self.done + length.min(rest.len()) });
        };
        for length in
            [held, 32, 128, 1024, usize::MAX].into_iter().take(if looks_far { 5 } else { 3 })
        {
            for button in Button::all().filter(|button| first.is_down(*button)) {
                rewrite(length, &|input| Input {
                    buttons: input.buttons & !(1 << button.id()),
                    ..input
                });
            }
            if first != (Input { buttons: first.buttons, ..released(before) }) {
                rewrite(length, &|input| Input { buttons: input.buttons, ..released(before) });
                rewrite(length, &|input| Input {
                    keys: input.keys,
                    buttons: input.buttons,
                    ..released(before)
                });
            }
            if length > 128 {
                continue;
            }
            rewrite(length, &|_| Input { menu: None, ..before });
            rewrite(length, &|_| released(before));
        }
        if let Some(next) = rest.get(held) {
            rewrite(held, &|_| next.input);
        }
        changes
    }

    fn shorter_waits(&self) -> [Change; 4] {
        let rest = &self.steps[self.done..];
        let held = rest.iter().take_while(|step| step.input == rest[0].input).count();
        [0, held / 2, held * 7 / 8, held * 63 / 64]
            .map(|kept| Change { steps: rest[..kept].into(), end: self.done + held })
    }

    /// The frames that a new way may end in: none is past an event.
    fn open_frames(&self) -> Range<usize> {
        let is_free = |step: &&Step| step.event.is_none();
        self.done..self.done + self.steps[self.done..].iter().take(4096).take_while(is_free).count()
    }

    /// Leaving out all up to a later frame in which the hero is here again.
    fn loops(&self) -> Vec<Change> {
        let here = self.done.checked_sub(1).map_or([0.0; 2], |last| self.steps[last].position);
        let mut returns =
            self.open_frames().rev().filter(|&it| distance(self.steps[it].position, here) < JOINS);
        let mut longest = usize::MAX;
        let shorter = iter::from_fn(|| {
            let frame = returns.find(|frame| frame - self.done <= longest / 2)?;
            longest = frame - self.done;
            Some(Change { steps: Vec::new(), end: frame + 1 })
        });
        shorter.take(4).collect()
    }
}
