//! What a timeline keeps so that a save can go back to the frame in which an object was made.
//!
//! Serials count up, so the counts after each frame tell the frame of any serial, and no object carries a date. A
//! snapshot that is too old to rewind to is archived for as long as objects from the frames after it live on.

use cartwheel_machine::Input;

use super::origin::Origin;
use crate::abi::{SERIAL_FUNCTION, SERIAL_STEP, SERIAL_TABLE, SERIAL_THREAD};
use crate::lua::Vm;
use crate::lua::layout::Serial;
use crate::{Console, Snapshot};

/// The kinds of object whose frames are known. An upvalue is made together with a function.
const KINDS: [usize; 3] = [SERIAL_TABLE, SERIAL_FUNCTION, SERIAL_THREAD];

/// Where a game stands after a frame.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Progress {
    /// How many objects of each of the [`KINDS`] it has made.
    counts: [u64; 3],
    /// How many turns of loops and returns it has run. This wraps.
    pub steps: u32,
}

impl Progress {
    pub fn of(vm: &Vm) -> Self {
        let Some(hosting) = vm.hosting() else { return Self::default() };
        Self { counts: KINDS.map(|kind| hosting.counts[kind]), steps: hosting.steps }
    }

    pub fn has_same_objects(&self, other: &Self) -> bool {
        self.counts == other.counts
    }
}

struct Archived {
    snapshot: Snapshot,
    frame: u64,
    /// The last frame that can be played from it. An edit may have followed.
    last: u64,
    size: usize,
}

#[derive(Default)]
pub struct Births {
    /// After each frame from 1 on.
    progress: Vec<Progress>,
    /// The oldest first.
    archive: Vec<Archived>,
}

impl Births {
    /// The console has finished a frame.
    pub fn note_frame(&mut self, console: &Console) {
        if console.origin().is_some() {
            self.progress.push(Progress::of(console.vm()));
        }
    }

    pub fn forget_after(&mut self, frame: u64) {
        self.progress.truncate(frame as usize);
    }

    /// The bytes that the archive takes.
    pub fn size(&self) -> usize {
        self.archive.iter().map(|archived| archived.size).sum()
    }

    /// Takes the snapshot of `frame`, from which the frames up to `last` can be played. Past `budget` bytes, those that
    /// lead to the fewest live objects go.
    pub fn archive(
        &mut self,
        (frame, last): (u64, u64),
        snapshot: Snapshot,
        console: &Console,
        budget: usize,
    ) {
        let Some(origin) = console.origin() else { return };
        let size = snapshot.size() + snapshot.own_share_of_edit();
        self.archive.push(Archived { snapshot, frame, last, size });

        let mut survivors = vec![0; self.archive.len()];
        console.vm().each_object(|serial, _| {
            let Some(born) = self.frame_of(serial, origin, console.frame()) else { return };
            let index = self.archive.partition_point(|archived| archived.last < born);
            if self.archive.get(index).is_some_and(|archived| archived.frame < born) {
                survivors[index] += 1;
            }
        });
        while let Some(index) = (0..survivors.len()).min_by_key(|&index| survivors[index])
            && (survivors[index] == 0 || self.size() > budget)
        {
            survivors.remove(index);
            self.archive.remove(index);
        }
    }

    /// Which frame made an object of a game that has this `origin` and has played frame `last`. `None` for one that the
    /// set-up or a save has made.
    pub fn frame_of(&self, serial: Serial, origin: &Origin, last: u64) -> Option<u64> {
        let kind = KINDS.iter().position(|&kind| kind as u64 == serial % SERIAL_STEP)?;
        let count =
            Some(serial / SERIAL_STEP).filter(|&count| count > origin.progress.counts[kind])?;
        // A reset counts anew, so earlier frames are no guide.
        let progress = self.progress.get(origin.first_frame() as usize - 1..last as usize)?;
        let index = progress.partition_point(|after| after.counts[kind] < count);
        (index < progress.len()).then_some(origin.first_frame() + index as u64)
    }

    pub fn after(&self, frame: u64) -> Progress {
        let index = (frame as usize).checked_sub(1);
        index.and_then(|index| self.progress.get(index)).copied().unwrap_or_default()
    }

    /// The turns of loops and the returns that the frames after `from` took, up to and with `to`.
    pub fn steps_between(&self, from: u64, to: u64) -> u64 {
        let (before, after) = (self.after(from).steps, self.after(to).steps);
        // A reset counts from 0 again.
        after.wrapping_sub(before).min(after).into()
    }
}

/// A timeline's past, as a save sees it.
pub struct Past<'a> {
    pub births: &'a Births,
    /// Of each frame up to the present one.
    pub inputs: &'a [Input],
    /// The snapshots that can be rewound to, each with its frame, the oldest first.
    pub keyframes: Vec<(u64, &'a Snapshot)>,
}

impl<'a> Past<'a> {
    /// The latest snapshot from which `frame` can be played, and the frame of that snapshot.
    pub fn snapshot_before(&self, frame: u64) -> Option<(u64, &'a Snapshot)> {
        let earlier = self.keyframes.partition_point(|&(at, _)| at < frame);
        if let Some(&keyframe) = self.keyframes[..earlier].last() {
            return Some(keyframe);
        }
        let mut archive = self.births.archive.iter();
        let archived = archive.find(|it| it.frame < frame && frame <= it.last)?;
        Some((archived.frame, &archived.snapshot))
    }
}
