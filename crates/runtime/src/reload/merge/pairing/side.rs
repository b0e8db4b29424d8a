//! One of the two versions that are being paired, and the fingerprints of its objects.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::lua::graph::{Graph, Id, Kind, PrototypeId, Table, Value};
use crate::reload::code::Code;
use crate::reload::version::Version;

/// The most inner objects that count towards a list item's fingerprint, as they may lead to the whole heap.
const MAX_HASHED: usize = 64;

/// What the search knows of one of the two versions. Each vector is by id.
pub struct Side<'a> {
    pub version: &'a Version,
    pub graph: &'a Graph,
    pub code: &'a Code,
    /// The object of the other version that it has been paired with.
    pub partner: Vec<Option<Id>>,
    pub references: Vec<u32>,
    /// How many candidates it has been in.
    pub candidates: Vec<u8>,
}

/// Gives a prototype's id in the edited version, so that the closures of both sides hash alike.
pub type EditedId<'a> = &'a dyn Fn(PrototypeId) -> Option<PrototypeId>;

impl<'a> Side<'a> {
    pub fn new(version: &'a Version) -> Self {
        let Version { graph, code, .. } = version;
        let partner = vec![None; graph.objects.len()];
        let candidates = vec![0; graph.objects.len()];
        Self { version, graph, code, partner, references: graph.reference_counts(), candidates }
    }

    pub fn is_free(&self, id: Id) -> bool {
        self.partner[id].is_none()
    }

    /// The keys of a table that are objects without a partner, the oldest first, and their values.
    pub fn entries_with_free_keys<'t>(&self, table: &'t Table) -> (Vec<&'t Value>, Vec<&'t Value>) {
        let is_free = |key: &Value| {
            key.id().is_some_and(|id| self.is_free(id)) && !self.version.is_bucket(key)
        };
        let mut entries = Vec::from_iter(table.entries.iter().filter(|(key, _)| is_free(key)));
        entries.sort_by_key(|(key, _)| key.id().map(|id| self.graph.objects[id].serial));
        entries.into_iter().map(|(key, value)| (key, value)).unzip()
    }

    /// The tables that were `made`, buckets aside, by the function that made them and the oldest first.
    pub fn tables_by_maker(&self, made: &[bool]) -> FxHashMap<PrototypeId, Vec<Value>> {
        let mut ids = Vec::from_iter((0..made.len()).filter(|&id| made[id]));
        ids.sort_by_key(|&id| self.graph.objects[id].serial);
        let mut tables = FxHashMap::<_, Vec<_>>::default();
        for id in ids.into_iter().filter(|&id| self.version.bucket(id).is_none()) {
            if let Some(maker) = self.version.maker(id) {
                tables.entry(maker.function).or_default().push(Value::Object(id));
            }
        }
        tables
    }

    /// The objects without a partner that were `made` and that no field or upvalue holds, the oldest first.
    pub fn unheld(&self, made: &[bool]) -> Vec<Id> {
        let is_unheld = |&id: &Id| made[id] && self.is_free(id) && self.references[id] == 0;
        let mut ids = Vec::from_iter((0..made.len()).filter(is_unheld));
        ids.retain(|&id| self.version.bucket(id).is_none());
        ids.sort_by_key(|&id| self.graph.objects[id].serial);
        ids
    }

    /// A hash of the contents of each item. One that is paired already goes by `pair`, which is the same on both sides.
    pub fn fingerprints(
        &self,
        items: &[&Value],
        edited_id: EditedId,
        pair: impl Fn(Id) -> Option<Id>,
    ) -> Vec<u64> {
        let fingerprint = |item: &&Value| {
            let mut hasher = FxHasher::default();
            let mut budget = MAX_HASHED;
            match item.id().and_then(&pair) {
                Some(pair) => Value::Object(pair).hash(&mut hasher),
                None => self.hash(item, edited_id, &mut budget, &mut hasher),
            }
            hasher.finish()
        };
        items.iter().map(fingerprint).collect()
    }

    fn hash(&self, value: &Value, edited_id: EditedId, budget: &mut usize, hasher: &mut FxHasher) {
        match self.graph.kind(value) {
            None => value.hash(hasher),
            Some(Kind::Closure { prototype, .. }) => edited_id(*prototype).hash(hasher),
            Some(Kind::Table(table)) => {
                for (key, inner) in table.entries.iter().filter(|(key, _)| key.is_primitive()) {
                    key.hash(hasher);
                    if let Some(id) = inner.id() {
                        // An object that others hold too is not a part of this item.
                        if self.references[id] != 1 || *budget == 0 {
                            continue;
                        }
                        *budget -= 1;
                    }
                    self.hash(inner, edited_id, budget, hasher);
                }
            }
            Some(_) => {}
        }
    }
}
