//! What happened in a run, apart from any console: all that a replay repeats, and compares itself with.

use cartwheel_machine::Input;

use crate::Event;

/// Of a cart that traces more lines than this, a replay shows none from there on.
const MOST_TRACES: usize = 1 << 20;

/// Something that a person did to the game.
#[derive(Clone)]
pub(crate) struct Change {
    /// The first frame whose snapshot holds it. Playing on from an earlier one forgets it.
    pub frame: u64,
    pub moment: Moment,
    /// The statement, or for a variable that was set in an editor, its new value.
    pub text: String,
}

/// When in its frame a change was made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    /// At the frame's first line, which is as good as before the frame.
    Before,
    /// At a place or on an object that only this version of the code is sure to have, so it cannot be repeated.
    Within,
    After,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Traced {
    frame: u64,
    checksum: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Play {
    /// Of each frame from 1 on.
    pub inputs: Vec<Input>,
    /// In the order in which they were made.
    pub changes: Vec<Change>,
    /// For each frame that has finished, a checksum of what it showed, played and saved.
    digests: Vec<u32>,
    /// Sorted.
    traces: Vec<Traced>,
}

impl Play {
    pub fn last_frame(&self) -> u64 {
        self.inputs.len() as u64
    }

    pub(super) fn add_frame(&mut self, input: Input, digest: u32, events: &[Event]) {
        self.inputs.push(input);
        self.digests.push(digest);
        let (frame, earlier) = (self.last_frame(), self.traces.len());
        let traces = events.iter().filter_map(|event| Traced::of(frame, event));
        self.traces.extend(traces.take(MOST_TRACES - earlier));
        self.traces[earlier..].sort_unstable();
    }

    pub fn forget_after(&mut self, frame: u64) {
        self.inputs.truncate(frame as usize);
        self.digests.truncate(frame as usize);
        self.changes.retain(|change| change.frame <= frame);
        self.traces.truncate(self.traces.partition_point(|traced| traced.frame <= frame));
    }

    /// Whether `event` is a trace that `frame` gave in this play.
    pub fn has_traced(&self, frame: u64, event: &Event) -> bool {
        let Some(traced) = Traced::of(frame, event) else { return false };
        let is_unknown = self.traces.get(MOST_TRACES - 1).is_some_and(|last| last.frame <= frame);
        is_unknown || self.traces.binary_search(&traced).is_ok()
    }

    /// The first of this play's frames that came out otherwise in `other`, or that `other` has not reached.
    pub fn first_difference(&self, other: &Self) -> Option<u64> {
        let same = self.digests.iter().zip(&other.digests).take_while(|(a, b)| a == b).count();
        (same < self.digests.len()).then_some(same as u64 + 1)
    }
}

impl Traced {
    fn of(frame: u64, event: &Event) -> Option<Self> {
        let Event::Trace(line) = event else { return None };
        Some(Self { frame, checksum: crc32fast::hash(line) })
    }
}
