//! One of the two playings of a frame, as `difference` questions it.

use rustc_hash::FxHashSet;

use super::frame::Played;
use super::routine::{Episode, Episodes};
use super::trace::{Datum, Step, Stores};
use crate::lua::graph::{Id, Value};

pub struct Side<'a> {
    pub played: &'a Played,
    episodes: Episodes<'a>,
    /// The objects that it has built. Buckets and values of play are none.
    pub built: FxHashSet<Id>,
    pub of_play: FxHashSet<Id>,
    /// The episodes that have built an object which the other playing has built too.
    shared: FxHashSet<Episode>,
    /// Whether one of those has also built an object which the other has not.
    pub is_uneven: bool,
    /// The older objects that it has stored to, or has put a new object in.
    pub touched: FxHashSet<Id>,
}

impl<'a> Side<'a> {
    /// `partners` has, by id, each object's counterpart in the other playing.
    pub fn new(played: &'a Played, partners: &[Option<Id>]) -> Self {
        let objects = &played.version.graph.objects;
        let stored: FxHashSet<_> = played.trace.stores.keys().map(|(serial, _)| *serial).collect();
        let is_touched = |&id: &Id| {
            played.maker(id).is_none()
                && (stored.contains(&objects[id].serial)
                    || objects[id].kind.holds_any(|id| played.has_built(id)))
        };
        let mut side = Self {
            played,
            episodes: played.episodes(),
            built: (0..objects.len()).filter(|&id| played.has_built(id)).collect(),
            of_play: FxHashSet::default(),
            shared: FxHashSet::default(),
            is_uneven: false,
            touched: (0..objects.len()).filter(is_touched).collect(),
        };
        side.drop_values_of_play();
        side.built.retain(|&id| played.version.bucket(id).is_none());
        let mut unpaired = FxHashSet::default();
        for &id in &side.built {
            let episode = played.maker(id).and_then(|step| side.episodes.of(step));
            if partners[id].is_some() { &mut side.shared } else { &mut unpaired }.extend(episode);
        }
        side.is_uneven = !side.shared.is_disjoint(&unpaired);
        side
    }

    /// An object that is worked out from the one that it replaces is a value of play, if routine code does that, or if it
    /// is all numbers. `pos = pos + speed` is one, and `level = Level(level.number + 1)` is not.
    fn drop_values_of_play(&mut self) {
        let (played, version) = (self.played, &self.played.version);
        let is_number = |value: &Value| matches!(value, Value::Integer(_) | Value::Float(_));
        let is_vector =
            |id| version.table(id).is_some_and(|it| it.entries.iter().all(|(_, it)| is_number(it)));
        let mut pending = Vec::new();
        for holder in Vec::from_iter(self.touched.iter().copied()) {
            let of_upvalue = [(Value::Nil, version.graph.value_of(holder).clone())];
            let entries = version.table(holder).map_or(&of_upvalue[..], |table| &table.entries);
            for (key, value) in entries {
                if let Some(id) = value.id().filter(|id| self.built.contains(id))
                    && let Some(stores) = self.stores(holder, key)
                    && !stores.fills_gap
                    && played.is_update(stores.last, key)
                    && (is_vector(id) || self.is_routine(stores.last))
                {
                    pending.push(id);
                }
            }
        }
        while let Some(id) = pending.pop() {
            if self.built.remove(&id) {
                self.of_play.insert(id);
                let entries = version.table(id).into_iter().flat_map(|table| &table.entries);
                let fields = entries.filter(|(key, _)| matches!(key, Value::Text(_)));
                pending.extend(fields.filter_map(|(_, value)| value.id()));
            }
        }
    }

    pub fn is_routine(&mut self, step: Step) -> bool {
        self.episodes.of(step).is_none()
    }

    pub fn is_shared(&mut self, step: Step) -> bool {
        self.episodes.of(step).is_some_and(|episode| self.shared.contains(&episode))
    }

    pub fn has_made_in_shared(&mut self, id: Id) -> bool {
        self.played.maker(id).is_some_and(|step| self.is_shared(step))
    }

    /// The key of an upvalue is nil.
    pub fn stores(&self, holder: Id, key: &Value) -> Option<&'a Stores> {
        let graph = &self.played.version.graph;
        self.played.trace.stores.get(&(graph.objects[holder].serial, Datum::of(graph, key)))
    }

    /// Whether routine code was the last to store there, and went on from the value that it found.
    pub fn has_moved_on(&mut self, holder: Id, key: &Value) -> bool {
        self.stores(holder, key)
            .is_some_and(|it| self.is_routine(it.last) && self.played.is_update(it.last, key))
    }
}
