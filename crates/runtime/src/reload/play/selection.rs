//! Chooses the frames that a save plays again, within a budget. Work is estimated and never timed, so a slow or busy
//! machine takes longer, and does not do less.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::lua::Vm;
use crate::lua::layout::Serial;
use crate::lua::lineage::Lineage;
use crate::reload::origin::Origin;
use crate::reload::past::Past;

// Work is in microseconds, as a release build takes them on a recent processor.
/// For a look at frames that the edit may not concern at all.
const USUAL_BUDGET: u64 = 40_000;
/// For the frames that have made something of a kind which no other chosen frame has.
const FIRST_OF_KIND_BUDGET: u64 = 200_000;
/// For more frames like one in which the edit has changed something.
const FULL_BUDGET: u64 = 600_000;
/// To patch a heap and to compare two: once, and for each of its tables and functions.
const WORK_PER_FRAME: u64 = 200;
const WORK_PER_OBJECT: u64 = 3;
/// For each frame on the way from a snapshot, beside its steps.
const WORK_PER_FRAME_PASSED: u64 = 5;
/// How many turns of loops and returns take a microsecond, when played and when traced in both versions.
const STEPS_PLAYED: u64 = 50;
const STEPS_TRACED: u64 = 1;

/// What is left in the game of what one frame made.
#[derive(Default)]
pub struct Survivors {
    pub serials: Vec<Serial>,
    /// Tables of one lineage are of one kind.
    pub kinds: FxHashSet<Lineage>,
    /// `None` if the past no longer reaches the frame.
    work: Option<u64>,
}

pub struct Selection {
    pub frames: BTreeMap<u64, Survivors>,
    pub alive: FxHashSet<Serial>,
    chosen: BTreeSet<u64>,
    /// Those of them that are still to be played.
    waiting: BTreeSet<u64>,
    spent: u64,
}

impl Selection {
    pub fn new(vm: &mut Vm, origin: &Origin, past: &Past) -> Self {
        let of_set_up: FxHashSet<_> = origin.serials.iter().flatten().collect();
        let last = past.inputs.len() as u64;
        let (mut frames, mut alive) = (BTreeMap::<u64, Survivors>::new(), FxHashSet::default());
        vm.collect_garbage();
        vm.each_object(|serial, lineage| {
            alive.insert(serial);
            if !of_set_up.contains(&serial)
                && let Some(frame) = past.births.frame_of(serial, origin, last)
            {
                let survivors = frames.entry(frame).or_default();
                survivors.serials.push(serial);
                survivors.kinds.insert(lineage);
            }
        });
        for (&frame, survivors) in &mut frames {
            survivors.work = past.snapshot_before(frame).map(|(start, _)| {
                let of_set_up =
                    if frame == origin.first_frame() { origin.progress.steps.into() } else { 0 };
                let steps = past.births.steps_between(frame - 1, (frame + 1).min(last));
                let played = past.births.steps_between(start, frame - 1) + of_set_up;
                WORK_PER_FRAME
                    + WORK_PER_OBJECT * alive.len() as u64
                    + WORK_PER_FRAME_PASSED * (frame - start)
                    + played / STEPS_PLAYED
                    + steps.saturating_sub(of_set_up) / STEPS_TRACED
            });
        }
        let (chosen, waiting) = Default::default();
        let mut selection = Self { frames, alive, chosen, waiting, spent: 0 };
        selection.choose_first();
        selection
    }

    /// A level comes before a bullet, and a new bullet before an old one.
    fn choose_first(&mut self) {
        let mut frames = Vec::from_iter(self.frames.keys().copied());
        frames.sort_by_key(|frame| Reverse((self.frames[frame].serials.len(), *frame)));
        let mut kinds = FxHashSet::default();
        for frame in &frames {
            if !self.frames[frame].kinds.is_subset(&kinds)
                && self.choose(*frame, FIRST_OF_KIND_BUDGET)
            {
                kinds.extend(&self.frames[frame].kinds);
            }
        }
        for frame in frames {
            self.choose(frame, USUAL_BUDGET);
        }
    }

    /// Adds the frames that have made the same kinds of object as `frame`.
    pub fn choose_like(&mut self, frame: u64) {
        for other in self.like(frame).into_iter().rev() {
            self.choose(other, FULL_BUDGET);
        }
    }

    pub fn like(&self, frame: u64) -> Vec<u64> {
        let kinds = &self.frames[&frame].kinds;
        let alike = self.frames.iter().filter(|(_, other)| !other.kinds.is_disjoint(kinds));
        alike.map(|(&frame, _)| frame).collect()
    }

    fn choose(&mut self, frame: u64, budget: u64) -> bool {
        let work = self.frames[&frame].work.filter(|work| self.spent + work <= budget);
        let Some(work) = work.filter(|_| !self.chosen.contains(&frame)) else { return false };
        self.spent += work;
        self.chosen.insert(frame);
        self.waiting.insert(frame)
    }

    /// The oldest goes first, as later frames build on what it has built.
    pub fn next(&mut self) -> Option<u64> {
        self.waiting.pop_first()
    }

    pub fn is_past_gone(&self, frame: u64) -> bool {
        self.frames[&frame].work.is_none()
    }
}
