//! A console with its past: every frame's input, and snapshots from which any frame can be made again.

mod changes;
mod mark;
mod play;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use cartwheel_machine::Input;

use crate::reload::{Births, Past};
use crate::{Cart, CartError, Console, Reloaded, Snapshot};

pub(crate) use play::{Change, Moment, Play};

/// The most frames between two snapshots as they are taken.
const LONGEST_GAP: u64 = 30;
/// How much running may pile up between two snapshots, which is what a step back must wait for.
const LONGEST_REPLAY: Duration = Duration::from_millis(30);
/// Snapshots take about this long for each megabyte.
const COPY_TIME: Duration = Duration::from_micros(300);
/// Frames further back than this are given up before newer ones are thinned out: five minutes.
const LONGEST_PAST: u64 = 5 * 60 * 60;
/// Over budget, the past is first cut down to this: a minute.
const PROMISED_PAST: u64 = 60 * 60;
/// One part in this many of the budget may go to older snapshots, which lead to objects that are still in the game.
const ARCHIVE_SHARE: usize = 8;

struct Keyframe {
    snapshot: Snapshot,
    /// How many edits had been applied.
    edition: u64,
    /// Whether it holds an edit, which replaying the frames before it would not give.
    is_edit: bool,
    /// The bytes of the snapshot, and of the edit if it holds one.
    size: usize,
}

/// A [`Console`] that can go back to earlier frames, and that undoes a frame that fails.
///
/// ```
/// use cartwheel_machine::Input;
/// use cartwheel_runtime::{Cart, Console, Options, Timeline};
///
/// let cart = Cart::from_bytes("fade.lua", b"function TIC() cls(time() / 100) end")?;
/// let mut timeline = Timeline::new(Console::new(&cart, Options::default(), Default::default()), 64 << 20);
/// timeline.tick(&Input::default())?;
/// let first = timeline.console().picture().clone();
/// for _ in 0..60 {
///     timeline.tick(&Input::default())?;
/// }
/// timeline.seek(1)?;
/// assert_eq!(timeline.console().picture(), &first);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Timeline {
    console: Console,
    play: Play,
    mark: Option<u64>,
    keeps_first_frame: bool,
    keyframes: BTreeMap<u64, Keyframe>,
    births: Births,
    /// `None` if no past is kept at all.
    budget: Option<usize>,
    newest_cart: Cart,
    /// How many edits have been applied in all.
    newest_edition: u64,
    /// The edition that the console is running.
    edition: u64,
    /// Running time since the last snapshot.
    unsaved: Duration,
    /// The console as it began, until an edit or a change makes that no guide to the frames since.
    beginning: Option<Snapshot>,
}

impl Timeline {
    /// `console` has not started. Snapshots are kept within `budget` bytes, though never fewer than two.
    pub fn new(console: Console, budget: usize) -> Self {
        Self::with(console, Some(budget))
    }

    pub(crate) fn with(console: Console, budget: Option<usize>) -> Self {
        let mut timeline = Self {
            newest_cart: console.cart().clone(),
            newest_edition: 0,
            beginning: budget.map(|_| console.snapshot()),
            console,
            play: Play::default(),
            mark: None,
            keeps_first_frame: false,
            keyframes: BTreeMap::new(),
            births: Births::default(),
            budget,
            edition: 0,
            unsaved: Duration::ZERO,
        };
        timeline.keep(false);
        timeline
    }

    /// The console, at the current frame.
    pub fn console(&self) -> &Console {
        &self.console
    }

    /// The console, to take its events or time it. Other changes are not part of the history.
    pub fn console_mut(&mut self) -> &mut Console {
        &mut self.console
    }

    /// The first frame that [`seek`](Self::seek) can reach.
    pub fn earliest(&self) -> u64 {
        self.keyframes.keys().next().copied().unwrap_or(self.console.frame())
    }

    /// From now on the past is only thinned out, and never cut off.
    pub(crate) fn keep_first_frame(&mut self) {
        self.keeps_first_frame = true;
    }

    /// The last frame that [`seek`](Self::seek) can reach.
    pub fn latest(&self) -> u64 {
        self.play.last_frame()
    }

    /// The input of each frame up to the current one.
    pub fn inputs(&self) -> &[Input] {
        self.play.inputs.get(..self.console.frame() as usize).unwrap_or_default()
    }

    /// All that has happened, in frames that have been rewound too.
    pub(crate) fn play(&self) -> &Play {
        &self.play
    }

    /// A copy of what has happened up to the current frame.
    pub(crate) fn play_so_far(&self) -> Play {
        let mut play = self.play.clone();
        play.forget_after(self.console.frame());
        play
    }

    pub(crate) fn has_reloaded(&self) -> bool {
        self.newest_edition > 0
    }

    /// Whether any edit has been applied, or any change made by hand.
    pub(crate) fn is_edited(&self) -> bool {
        self.beginning.is_none()
    }

    pub(crate) fn newest_cart(&self) -> &Cart {
        &self.newest_cart
    }

    /// The bytes that the snapshots take.
    pub fn history_size(&self) -> usize {
        self.keyframes.values().map(|keyframe| keyframe.size).sum::<usize>() + self.births.size()
    }

    /// Runs the next frame with the newest cart, giving up any later frames.
    ///
    /// # Errors
    /// If the frame fails. The console is then as it was before it, with the frame's events to take.
    pub fn tick(&mut self, input: &Input) -> Result<(), CartError> {
        if self.console.has_exited() || self.budget.is_none() {
            return self.console.tick(input);
        }
        self.catch_up_with_edits()?;
        self.tick_as_it_is(input)
    }

    pub(crate) fn catch_up_with_edits(&mut self) -> Result<(), CartError> {
        if self.edition != self.newest_edition {
            self.apply(&self.newest_cart.clone(), self.newest_edition)?;
        }
        Ok(())
    }

    /// As [`tick`](Self::tick), but with the cart that this frame had.
    pub(crate) fn tick_as_it_is(&mut self, input: &Input) -> Result<(), CartError> {
        self.forget_future();
        let (frame, started) = (self.console.frame(), self.console.services().now());
        let mut events = self.console.take_events();
        let ticked = self.console.tick(input);
        let said = self.console.take_events();
        if ticked.is_ok() {
            self.play.add_frame(*input, self.console.frame_digest(), &said);
        }
        events.extend(said);
        self.console.replace_events(events);
        if let Err(error) = ticked {
            self.replay_to(frame)?;
            self.keep(false);
            return Err(error);
        }
        self.births.note_frame(&self.console);
        self.unsaved += self.console.services().now() - started;
        let (last_frame, last) = self.keyframe_before(frame);
        // A large heap is copied seldom enough for that to stay a small share of the time.
        let copy_time = COPY_TIME * (last.snapshot.size() >> 20) as u32;
        let gap = frame + 1 - last_frame;
        if (gap >= LONGEST_GAP || self.unsaved >= LONGEST_REPLAY)
            && Duration::from_micros(500) * gap as u32 >= copy_time
        {
            self.keep(false);
        }
        Ok(())
    }

    /// Goes to the nearest frame that can be reached. No events come of it.
    ///
    /// # Errors
    /// If a frame fails on the way, as it can by being interrupted. The console is then at an earlier one.
    pub fn seek(&mut self, frame: u64) -> Result<(), CartError> {
        self.replay_to(frame.clamp(self.earliest(), self.latest()))
    }

    /// [`Console::reload`], at the current frame. With the past at hand, it also reaches what play has built. The edit
    /// stays in force after a rewind past it.
    ///
    /// # Errors
    /// As for [`Console::reload`].
    pub fn reload(&mut self, cart: &Cart) -> Result<Reloaded, CartError> {
        let report = self.apply(cart, self.newest_edition + 1)?;
        self.newest_cart = cart.clone();
        self.newest_edition = self.edition;
        Ok(report)
    }

    fn apply(&mut self, cart: &Cart, edition: u64) -> Result<Reloaded, CartError> {
        let past = Past {
            births: &self.births,
            inputs: self.play.inputs.get(..self.console.frame() as usize).unwrap_or_default(),
            keyframes: self.keyframes.iter().map(|(&frame, it)| (frame, &it.snapshot)).collect(),
        };
        let old = self.console.cart().clone();
        let report = self.console.reload_with(cart, self.budget.is_some().then_some(&past))?;
        self.console.follow_sounds(&old, cart);
        self.edition = edition;
        self.note_change();
        Ok(report)
    }

    /// The console is no longer what the input so far would make it.
    pub(crate) fn note_change(&mut self) {
        self.beginning = None;
        self.forget_future();
        self.keep(true);
    }

    /// The frame of the last snapshot from which `frame` can be played.
    pub(crate) fn snapshot_before(&self, frame: u64) -> u64 {
        self.keyframe_before(frame - 1).0
    }

    /// The first frame that [`revisit`](Self::revisit) can play, which may be before any that can be sought.
    pub(crate) fn first_to_revisit(&self) -> u64 {
        1 + if self.beginning.is_some() { 0 } else { self.earliest() }
    }

    /// Has `play` run each of `frames` again, and then puts everything back. The frame after the current one gets `next`.
    pub(crate) fn revisit(
        &mut self,
        frames: RangeInclusive<u64>,
        next: Option<Input>,
        mut play: impl FnMut(&mut Console, &Input) -> Result<(), CartError>,
    ) -> Result<(), CartError> {
        let inputs: Vec<_> = self.inputs().iter().copied().chain(next).collect();
        let (present, pending) = (self.console.snapshot(), self.console.take_events());
        let before = self.keyframes.range(..frames.start()).next_back().map(|(_, it)| &it.snapshot);
        if *frames.start() != self.console.frame() + 1 {
            self.console.restore(before.or(self.beginning.as_ref()).unwrap_or(&present));
        }
        let played = (self.console.frame()..*frames.end()).try_for_each(|frame| {
            if let Some(edited) = self.keyframes.get(&frame).filter(|it| it.is_edit) {
                self.console.restore(&edited.snapshot);
            }
            self.console.take_events();
            let input = &inputs[frame as usize];
            if frames.contains(&(frame + 1)) {
                play(&mut self.console, input)
            } else {
                self.console.tick(input)
            }
        });
        self.console.restore(&present);
        self.console.replace_events(pending);
        played
    }

    fn forget_future(&mut self) {
        let frame = self.console.frame();
        if frame < self.latest() {
            self.play.forget_after(frame);
            self.keyframes.split_off(&(frame + 1));
            self.births.forget_after(frame);
            self.pull_mark_back();
        }
    }

    fn keyframe_before(&self, frame: u64) -> (u64, &Keyframe) {
        let (frame, keyframe) =
            self.keyframes.range(..=frame).next_back().expect("the earliest frame has a snapshot");
        (*frame, keyframe)
    }

    fn replay_to(&mut self, target: u64) -> Result<(), CartError> {
        let pending = self.console.take_events();
        let mut outcome = Ok(());
        self.restore_before(target);
        while self.console.frame() < target && outcome.is_ok() {
            let (frame, started) = (self.console.frame(), self.console.services().now());
            outcome = self.console.tick(&self.play.inputs[frame as usize]);
            self.unsaved += self.console.services().now() - started;
            // Rewinding asks for each earlier frame in turn, so leave snapshots at halving distances.
            let is_halfway = (target - frame - 1).is_power_of_two();
            if outcome.is_err() {
                self.restore_before(frame);
            } else if is_halfway && self.unsaved >= Duration::from_millis(2) {
                self.keep(false);
            }
        }
        self.console.replace_events(pending);
        outcome
    }

    fn restore_before(&mut self, frame: u64) {
        let keyframe = &self.keyframes[&self.keyframe_before(frame).0];
        self.console.restore(&keyframe.snapshot);
        self.edition = keyframe.edition;
        self.unsaved = Duration::ZERO;
    }

    fn keep(&mut self, is_edit: bool) {
        let Some(budget) = self.budget else { return };
        let frame = self.console.frame();
        let is_edit = is_edit || self.keyframes.remove(&frame).is_some_and(|old| old.is_edit);
        let snapshot = self.console.snapshot();
        let size = snapshot.size() + if is_edit { snapshot.shared_size() } else { 0 };
        self.keyframes.insert(frame, Keyframe { snapshot, edition: self.edition, is_edit, size });
        self.unsaved = Duration::ZERO;
        while let Some(spare) = self.spare_keyframe(budget) {
            let Some(Keyframe { snapshot, .. }) = self.keyframes.remove(&spare) else { break };
            if spare < self.earliest() {
                let frames = (spare, self.earliest());
                self.births.archive(frames, snapshot, &self.console, budget / ARCHIVE_SHARE);
            }
        }
    }

    /// The snapshot to drop next, if there are too many.
    fn spare_keyframe(&self, budget: usize) -> Option<u64> {
        let now = self.console.frame();
        let frames: Vec<u64> = self.keyframes.keys().copied().collect();
        let [first, second, _, ..] = frames[..] else { return None };
        let is_over_budget = self.history_size() > budget;
        // From the mark on, the past can only be thinned out.
        let oldest = Some(first).filter(|_| self.mark != Some(first) && !self.keeps_first_frame);
        let longest = if is_over_budget { PROMISED_PAST } else { LONGEST_PAST };
        if oldest.is_some() && now.saturating_sub(second) >= longest {
            return oldest;
        }
        // The one to drop leaves the smallest gap for its distance from now, so the past thins out with age.
        let is_needed =
            |frame| frame == now || self.mark == Some(frame) || self.keyframes[&frame].is_edit;
        let inner = frames.windows(3).filter(|three| !is_needed(three[1]));
        let least_missed = inner.min_by_key(|three| {
            (three[2] - three[0]) * 1024 / (now.abs_diff(three[1]) + PROMISED_PAST / 4)
        });
        let spare = least_missed.map(|three| three[1]).or(oldest.filter(|_| second <= now));
        spare.filter(|_| is_over_budget)
    }
}
