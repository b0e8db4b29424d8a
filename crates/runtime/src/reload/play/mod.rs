//! Takes an edit to what play has built, by playing again the frames that built it.
//!
//! ```lua
//! function load() things = { Slime(80, 96) } end   -- called in frame 300; edited to Slime(40, 96)
//! ```
//!
//! The slime's serial says that frame 300 made it. That frame is played from the timeline twice: as it was, and with the
//! edit applied just before it. The two slimes differ in `x`, so the live one takes 40, unless play has moved it.
//!
//! | file | its job |
//! |---|---|
//! | `selection` | which frames to play |
//! | `frame`, `trace` | playing one, and noting who did what |
//! | `routine`, `side`, `difference` | which of the differences are the edit's doing |
//! | `memory` | the same for RAM |
//! | `amendments` | handing them to `merge` |
//! | `leftovers` | telling of the frames that were not reached |

mod amendments;
mod difference;
mod frame;
mod leftovers;
mod memory;
mod routine;
mod selection;
mod side;
mod trace;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::chance::with_same_chance;
use super::origin::Origin;
use super::past::Past;
use super::report::Reloaded;
use super::save::Save;
use crate::console::frame::{begin_unseen, finish_unseen};
use crate::lua::graph::PrototypeId;
use crate::lua::{Vm, VmSnapshot};
use crate::{CartError, ErrorKind, Shortcuts};
pub use amendments::Amendments;
use frame::{Built, Inputs, Played, play};
use leftovers::Leftovers;
use selection::Selection;

/// An edited frame that runs this many times the instructions of the old one, and so many more, is taken to be endless.
const MOST_GROWTH: u64 = 8;
const SPARE_INSTRUCTIONS: u64 = 2_000_000;

/// A frame that an edit has reached, or has failed to reach.
#[derive(Clone)]
pub struct Record {
    original: Arc<Built>,
    latest: Arc<Built>,
    /// Whether the author has been told that it cannot be brought up to date.
    is_reported: bool,
}

impl Record {
    /// About how many bytes it takes, with its part of those that it shares.
    pub fn size(&self) -> usize {
        [&self.original, &self.latest].iter().map(|it| it.size() / Arc::strong_count(it)).sum()
    }
}

/// By frame.
pub type Records = BTreeMap<u64, Record>;

/// A game between two frames, or in a frame that has only begun.
struct Moment {
    frame: u64,
    vm: VmSnapshot,
    origin: Option<Arc<Origin>>,
}

struct Replayer<'a, 'b> {
    vm: &'a mut Vm,
    save: &'a mut Save<'b>,
    past: &'a Past<'a>,
    amendments: Amendments,
    /// Before the frame that was played last, which is often near the next.
    bookmark: Option<Moment>,
}

/// Works out what the save does to what play has built. The VM is left in the past. Returns the records for the next save.
///
/// # Errors
/// Only if it is interrupted. A frame that fails is left out, with a note.
pub fn replay(
    vm: &mut Vm,
    save: &mut Save,
    past: &Past,
    report: &mut Reloaded,
) -> Result<(Amendments, Records), CartError> {
    let base = save.base();
    let mut selection = Selection::new(vm, &base, past);
    let mut leftovers = Leftovers::new(vm, save, &selection);
    let mut records = base.records.clone();
    records.retain(|frame, _| selection.frames.contains_key(frame));
    let host = vm.host_mut();
    if !host.has_read_screen {
        host.shortcuts = Shortcuts::Drawing;
    }

    let amendments = Amendments::new(selection.alive.clone());
    let mut replayer = Replayer { vm, save, past, amendments, bookmark: None };
    while let Some(frame) = selection.next() {
        let Some((start, mut record)) =
            unless_failed(replayer.play_as_it_was(frame, records.get(&frame)))?.flatten()
        else {
            continue;
        };
        if leftovers.passes_over(frame, &record.latest.played, replayer.save) {
            continue;
        }
        let edited = match replayer.play_edited(frame, &start, &record) {
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => {
                leftovers.note_failure(frame, &mut record, &error, replayer.save);
                records.insert(frame, record);
                continue;
            }
            Ok(edited) => edited,
        };
        let amendment = replayer.amendments.add(frame, &record, edited, replayer.save);
        let has_changes = amendment.has_changes();
        leftovers.note_outcome(frame, &mut record, amendment, &selection);
        if has_changes {
            record.latest = amendment.edited.clone();
            selection.choose_like(frame);
        }
        if has_changes || record.is_reported {
            records.insert(frame, record);
        }
    }
    leftovers.report(&selection, report);
    Ok((replayer.amendments, records))
}

fn unless_failed<T>(outcome: Result<T, CartError>) -> Result<Option<T>, CartError> {
    match outcome {
        Err(error) if error.kind == ErrorKind::Interrupted => Err(error),
        outcome => Ok(outcome.ok()),
    }
}

impl<'a> Replayer<'a, '_> {
    fn inputs(&self, frame: u64) -> Inputs<'a> {
        let now = &self.past.inputs[frame as usize - 1];
        Inputs { now, next: self.past.inputs.get(frame as usize).unwrap_or(now) }
    }

    /// Goes to where `frame` has begun, just before the cart is called.
    fn begin(&mut self, frame: u64) -> Result<Option<Moment>, CartError> {
        let Some((mut at, snapshot)) = self.past.snapshot_before(frame) else { return Ok(None) };
        let (mut vm, mut origin) = snapshot.parts();
        if let Some(bookmark) = self.bookmark.as_ref().filter(|it| (at..frame).contains(&it.frame))
        {
            (at, vm, origin) = (bookmark.frame, &bookmark.vm, bookmark.origin.clone());
        }
        self.vm.restore(vm);
        for input in &self.past.inputs[at as usize..frame as usize - 1] {
            begin_unseen(self.vm, input, &mut origin)?;
            self.vm.limited(|vm| finish_unseen(vm, input))?;
        }
        self.bookmark =
            Some(Moment { frame: frame - 1, vm: self.vm.snapshot(), origin: origin.clone() });
        begin_unseen(self.vm, self.inputs(frame).now, &mut origin)?;
        Ok(Some(Moment { frame, vm: self.vm.snapshot(), origin }))
    }

    /// The start of a frame, and what it built. `None` if it does not come out as it did, as after a change in the debugger.
    fn play_as_it_was(
        &mut self,
        frame: u64,
        known: Option<&Record>,
    ) -> Result<Option<(Moment, Record)>, CartError> {
        let Some(start) = self.begin(frame)? else { return Ok(None) };
        if let Some(record) = known {
            return Ok(Some((start, record.clone())));
        }
        let Some(origin) = &start.origin else { return Ok(None) };
        let (inputs, save) = (self.inputs(frame), &mut *self.save);
        let code = |vm: &mut Vm| Ok(save.up_to_date(vm, origin)?.version.code.clone());
        let mut played = play(self.vm, inputs, Default::default(), u64::MAX, code)?;
        if let Some(previous) = self.amendments.last_original() {
            played.writes.share_with(&previous.writes);
        }
        let is_faithful = played.progress.has_same_objects(&self.past.births.after(frame));
        let original = Arc::new(Built::original(played));
        let record = Record { latest: original.clone(), original, is_reported: false };
        Ok(is_faithful.then_some((start, record)))
    }

    /// Plays a frame with the edit. The new code may fail on objects that are gone by now, and so have not been brought up
    /// to date. Then it is tried again with the old code in all that has no part in building.
    fn play_edited(
        &mut self,
        frame: u64,
        start: &Moment,
        record: &Record,
    ) -> Result<Played, CartError> {
        self.play_patched(frame, start, record, &FxHashSet::default()).or_else(|error| {
            let spared = bystanders(&record.original.played);
            if error.kind == ErrorKind::Interrupted || spared.is_empty() {
                return Err(error);
            }
            unless_failed(self.play_patched(frame, start, record, &spared))?.ok_or(error)
        })
    }

    fn play_patched(
        &mut self,
        frame: u64,
        start: &Moment,
        record: &Record,
        spared: &FxHashSet<PrototypeId>,
    ) -> Result<Played, CartError> {
        let origin = start.origin.as_ref().expect("a frame that was played has an origin");
        self.vm.restore(&start.vm);
        let (save, amendments) = (&mut *self.save, &mut self.amendments);
        self.vm.limited(|vm| {
            save.apply(vm, origin, amendments, frame, spared, &mut Reloaded::default())
        })?;

        let (base, inputs) = (&record.latest.played, self.inputs(frame));
        let most_instructions = MOST_GROWTH * base.trace.instructions + SPARE_INSTRUCTIONS;
        let patched = (!base.version.draws.is_empty()).then(|| self.vm.snapshot());
        let code = self.save.edited_code();
        with_same_chance(
            &base.version,
            |played: &Played| &played.version,
            |hands| {
                patched.iter().for_each(|patched| self.vm.restore(patched));
                play(self.vm, inputs, hands, most_instructions, |_| Ok(code.clone()))
            },
        )
    }
}

/// The functions that ran in a frame, but neither led to an object that it built nor ran in an episode that did.
fn bystanders(played: &Played) -> FxHashSet<PrototypeId> {
    let (trace, mut episodes) = (&played.trace, played.episodes());
    let built =
        (0..played.version.graph.objects.len()).filter(|&id| played.version.table(id).is_some());
    let makers = Vec::from_iter(built.filter_map(|id| played.maker(id)));
    let building: FxHashSet<_> = makers.iter().filter_map(|&step| episodes.of(step)).collect();
    let mut functions: FxHashSet<_> = trace.activations.iter().map(|it| it.function).collect();
    let within =
        trace.steps().filter(|&step| episodes.of(step).is_some_and(|it| building.contains(&it)));
    let mut steps = Vec::from_iter(within);
    // A constructor that runs in every frame is in no episode, but it stores to what it has made.
    let firsts = trace.stores.iter().filter(|((holder, _), _)| trace.maker(*holder).is_some());
    steps.extend(firsts.map(|(_, stores)| stores.first).chain(makers));
    for step in steps.into_iter().flat_map(|step| trace.path(step)) {
        functions.remove(&trace.function(step));
    }
    functions
}
