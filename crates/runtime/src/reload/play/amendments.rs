//! The frames that one save has played again, and what they ask of a heap. That heap is the running game in the end, and
//! before that each earlier state from which a later frame is played.

use std::collections::BTreeMap;
use std::sync::Arc;

use cartwheel_machine::machine::Machine;
use cartwheel_machine::ram::Ram;
use rustc_hash::FxHashSet;

use super::Record;
use super::difference::Difference;
use super::frame::{Built, Played};
use super::memory::Writes;
use super::trace::{Datum, Place};
use crate::lua::graph::{Id, Value};
use crate::lua::layout::Serial;
use crate::reload::merge::{Build, Change, Replayed};
use crate::reload::origin::Origin;
use crate::reload::report::Reloaded;
use crate::reload::save::Save;

/// One frame, played with the edit.
pub struct Amendment {
    original: Arc<Built>,
    pub edited: Arc<Built>,
    /// From each version of the frame that some heap reflects. The first is that of the running game.
    differences: Vec<(Arc<Built>, Difference)>,
    /// The places in older objects that it has stored to, and the older tables in which it has put what it built.
    stored: FxHashSet<Place>,
    filled: FxHashSet<Serial>,
}

#[derive(Default)]
pub struct Amendments {
    by_frame: BTreeMap<u64, Amendment>,
    /// The objects of the running game.
    alive: FxHashSet<Serial>,
}

impl Amendment {
    /// The frame as the running game has it, and what the edit changes in that.
    pub fn for_game(&self) -> (&Built, &Difference) {
        let (base, difference) = &self.differences[0];
        (base, difference)
    }

    pub fn has_changes(&self) -> bool {
        let (base, difference) = self.for_game();
        difference.has_changes() || base.played.writes.differ(&self.edited.played.writes)
    }

    fn base_in<'a>(&'a self, origin: &'a Origin, frame: u64) -> &'a Arc<Built> {
        origin.records.get(&frame).map_or(&self.original, |record| &record.latest)
    }

    fn difference_from(&self, base: &Arc<Built>) -> Option<&Difference> {
        self.differences.iter().find(|(known, _)| Arc::ptr_eq(known, base)).map(|(_, it)| it)
    }
}

impl Amendments {
    pub fn new(alive: FxHashSet<Serial>) -> Self {
        Self { by_frame: BTreeMap::new(), alive }
    }

    pub(super) fn add(
        &mut self,
        frame: u64,
        record: &Record,
        mut played: Played,
        save: &mut Save,
    ) -> &Amendment {
        let base = &record.latest;
        played.writes.share_with(&base.played.writes);
        let objects = &played.version.graph.objects;
        // An older object has the serial that it has in the game. A new one gets that of its counterpart.
        let of_older = |id: Id| played.maker(id).is_none().then_some(objects[id].serial);
        let mut serials = Vec::from_iter((0..objects.len()).map(of_older));
        let code_changes = save.code_changes(&base.played.version, &played.version);
        let difference = Difference::find(base, &played, &serials, code_changes);
        for (id, serial) in serials.iter_mut().enumerate().filter(|(_, serial)| serial.is_none()) {
            *serial = match difference.comparison.pairing.base_of[id] {
                Some(base_id) => base.serials[base_id],
                None => Some(save.new_serial(objects[id].serial)),
            };
        }
        let is_older = |serial: Serial| played.trace.maker(serial).is_none();
        let stored =
            played.trace.stores.keys().filter(|(holder, _)| is_older(*holder)).cloned().collect();
        let holders = objects
            .iter()
            .filter(|it| is_older(it.serial) && it.kind.holds_any(|id| played.has_built(id)));
        let filled = holders.map(|object| object.serial).collect();
        let amendment = Amendment {
            original: record.original.clone(),
            edited: Arc::new(Built { played: played.into(), serials }),
            differences: vec![(base.clone(), difference)],
            stored,
            filled,
        };
        self.by_frame.entry(frame).insert_entry(amendment).into_mut()
    }

    /// The latest of the frames, as it was first played.
    pub fn last_original(&self) -> Option<&Played> {
        Some(&self.by_frame.last_key_value()?.1.original.played)
    }

    /// Compares each frame before `end` with the version of it that the heap of `origin` reflects.
    pub fn prepare(&mut self, origin: &Origin, end: u64, save: &mut Save) {
        for (&frame, amendment) in self.by_frame.range_mut(..end) {
            let base = amendment.base_in(origin, frame).clone();
            if amendment.difference_from(&base).is_none() {
                let edited = &amendment.edited.played;
                let code_changes = save.code_changes(&base.played.version, &edited.version);
                let difference =
                    Difference::find(&base, edited, &amendment.edited.serials, code_changes);
                amendment.differences.push((base, difference));
            }
        }
    }

    /// For a heap that has been [prepared](Self::prepare) for: each frame before `end`, with its base and its difference.
    fn before<'a>(
        &'a self,
        origin: &'a Origin,
        end: u64,
    ) -> impl Iterator<Item = (u64, &'a Amendment, &'a Built, &'a Difference)> {
        self.by_frame.range(..end).filter_map(move |(&frame, amendment)| {
            let base = amendment.base_in(origin, frame);
            Some((frame, amendment, &**base, amendment.difference_from(base)?))
        })
    }

    pub fn replayed<'a>(&'a self, origin: &'a Origin, end: u64) -> Replayed<'a> {
        let mut replayed = Replayed::default();
        for (_, amendment, base, difference) in self.before(origin, end) {
            let version = &*amendment.edited.played.version;
            let built = difference.built.iter();
            replayed
                .extend(built.filter_map(|&(from, to)| Some((base.serials[from]?, (version, to)))));
        }
        replayed
    }

    pub fn builds<'a>(&'a self, origin: &'a Origin, end: u64) -> Vec<Build<'a>> {
        let changed = self.before(origin, end).filter(|(.., difference)| difference.has_changes());
        let builds = changed.map(|(frame, amendment, base, difference)| {
            let later = Vec::from_iter(
                self.by_frame.range(frame + 1..end.max(frame + 1)).map(|(_, it)| it),
            );
            let to_older =
                difference.to_older.iter().filter(|_| !self.is_built_over(amendment, &later));
            let to_older = to_older
                .filter_map(|change| unclaimed(change, base, difference, amendment, &later));
            Build {
                comparison: &difference.comparison,
                changes: difference.to_own.iter().cloned().chain(to_older).collect(),
                base_serials: &base.serials,
                edited_serials: &amendment.edited.serials,
                makers: &*amendment.edited.played,
            }
        });
        builds.collect()
    }

    /// Whether most of what a frame has put into older tables is gone, and a later frame has filled one of those
    /// again. So it is with a level when the next has been loaded.
    fn is_built_over(&self, amendment: &Amendment, later: &[&Amendment]) -> bool {
        let (base, _) = amendment.for_game();
        let (played, graph) = (&base.played, &base.played.version.graph);
        if later.iter().all(|it| it.filled.is_disjoint(&amendment.filled)) {
            return false;
        }
        let older = (0..graph.objects.len()).filter(|&id| played.maker(id).is_none());
        let put: FxHashSet<_> =
            older.flat_map(|id| graph[id].children()).filter(|&id| played.has_built(id)).collect();
        let is_alive = |id: &&Id| base.serials[**id].is_some_and(|it| self.alive.contains(&it));
        2 * put.iter().filter(is_alive).count() < put.len()
    }

    /// Gives RAM what the edit changes in what the frames have written. `before` is RAM before the save.
    pub fn merge_memory(
        &self,
        origin: &Origin,
        end: u64,
        before: &Ram,
        machine: &mut Machine,
        report: &mut Reloaded,
    ) {
        let writers = self.before(origin, end).filter(|(_, it, base, _)| {
            !it.edited.played.writes.is_empty() || !base.played.writes.is_empty()
        });
        let mut later = Vec::<(FxHashSet<_>, &Writes)>::new();
        for (_, amendment, base, _) in Vec::from_iter(writers).into_iter().rev() {
            let edited = &amendment.edited.played;
            let (mut episodes, trace) = (edited.episodes(), &edited.trace);
            let makers = (0..edited.version.graph.objects.len()).filter_map(|id| edited.maker(id));
            let steps = Vec::from_iter(makers.flat_map(|step| trace.path(step)));
            let in_episodes = steps.into_iter().filter(|&step| episodes.of(step).is_some());
            let makers: FxHashSet<_> =
                in_episodes.map(|step| (trace.function(step), step.pc)).collect();
            // A later frame that ran the same code on the same bytes has loaded something else over it.
            let is_loaded_over = later.iter().any(|(others, writes)| {
                !others.is_disjoint(&makers) && writes.overlap(&base.played.writes)
            });
            if !is_loaded_over {
                for count in base.played.writes.merge(&edited.writes, before, machine) {
                    report.count(count);
                }
            }
            later.push((makers, &base.played.writes));
        }
    }
}

/// A change to an older object, less the places that a later frame has stored to as well.
fn unclaimed(
    change: &Change,
    base: &Built,
    difference: &Difference,
    amendment: &Amendment,
    later: &[&Amendment],
) -> Option<Change> {
    let holder = base.serials[change.base]?;
    let is_claimed = |key: &Value| {
        let place = (holder, Datum::Primitive(key.clone()));
        amendment.stored.contains(&place) && later.iter().any(|it| it.stored.contains(&place))
    };
    let Some((from, to)) = difference.comparison.tables(change) else {
        return (!is_claimed(&Value::Nil)).then(|| change.clone());
    };
    let (mut from, mut to) = (from.clone(), to.clone());
    for table in [&mut from, &mut to] {
        table.entries.retain(|(key, _)| !(matches!(key, Value::Text(_)) && is_claimed(key)));
    }
    Some(Change { narrowed: Some((from, to)), ..*change })
}
