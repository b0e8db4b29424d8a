//! Merges the tables that are made on demand, and the counts that are kept beside them.
//!
//! ```lua
//! grid[at] = grid[at] or { count = 0, items = {} }
//! ```
//!
//! Say that the author places a crate where the hero now stands. The edited set-up has a new bucket there, and so has
//! the game. They are one bucket, which is to hold both. Likewise a bucket that the set-up no longer makes stays for as
//! long as play has something in it.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::filings::without;
use super::plan::{Planner, Slot};
use super::values::TableMerge;
use crate::lua::graph::{Id, Table, Value};
use crate::reload::decompile::Expr;
use crate::reload::version::Version;

/// A table with more fields than this is data, and is not searched for counters.
const MAX_FIELDS: usize = 64;

/// A field that holds the size of a table: of its own, or of one in another of its fields.
#[derive(PartialEq)]
pub struct Counter {
    holder: Id,
    key: Value,
    counted: Id,
}

/// What has been put into a bucket, as a table of its own.
fn contents(version: &Version, id: Option<Id>) -> Cow<'static, Table> {
    let entries = id.into_iter().flat_map(|id| version.contents(id)).cloned().collect();
    Cow::Owned(Table { entries, metatable: Value::Nil, lineage: 0 })
}

/// How many items a table has. Its own fields, such as the counter, are none.
fn size(version: &Version, id: Id, is_holder: bool) -> i64 {
    let is_item = |key: &Value| !is_holder || !matches!(key, Value::Text(_));
    version.contents(id).filter(|(key, _)| is_item(key) || version.bucket(id).is_some()).count()
        as i64
}

/// The tables whose size the field `key` equals, by their keys in the holder. Nil stands for the holder itself.
fn counted<'a>(version: &'a Version, holder: Id, key: &Value) -> Vec<(&'a Value, Id)> {
    let Some(table) = version.table(holder) else { return Vec::new() };
    let &Value::Integer(count) = table.get(key) else { return Vec::new() };
    // Names sort after all other primitive keys.
    let fields = &table.entries[table.entries.partition_point(|(key, _)| *key < Value::text(""))..];
    let fields = &fields[..fields.partition_point(|(key, _)| matches!(key, Value::Text(_)))];
    if fields.len() > MAX_FIELDS {
        return Vec::new();
    }
    let children = fields.iter().filter_map(|(key, value)| Some((key, value.id()?)));
    let candidates = children.chain([(&Value::Nil, holder)]);
    let is_counted =
        |id: Id| version.table(id).is_some() && size(version, id, id == holder) == count;
    candidates.filter(|&(_, id)| is_counted(id)).collect()
}

/// The fields that a bucket's constructor sets to 0, any of which may be a counter.
fn starts_at_zero(version: &Version, bucket: Id) -> impl Iterator<Item = &Value> {
    let stores = version.bucket(bucket).into_iter().flat_map(|constructor| &constructor.stores);
    stores.filter_map(|store| match (&store.place, &store.value) {
        (Expr::Constant(key), Expr::Constant(Value::Integer(0))) => Some(key),
        _ => None,
    })
}

impl<'a> Planner<'a> {
    /// Adds a merge for each bucket that only the base has, or only the edited version.
    pub fn add_buckets(&mut self, merges: &mut Vec<TableMerge<'a>>) {
        let mut done = 0;
        while let Some(merge) = merges.get(done) {
            done += 1;
            let live = merge.live_id.and_then(|id| self.live_version.table(id));
            let live_bucket = |key: &Value| {
                let value = live?.get(key);
                value.id().filter(|_| self.live_version.is_bucket(value))
            };
            // A bucket's merge lacks the tables of its constructor, which are buckets too.
            let is_one_sided = merge.base_id.is_none() || merge.edited_id.is_none();
            let whole =
                |version: &'a Version, id: Option<Id>| version.table(id?).filter(|_| is_one_sided);
            let base = whole(self.base, merge.base_id).unwrap_or(&merge.base);
            let edited = whole(self.edited, merge.edited_id).unwrap_or(&merge.edited);

            let mut found = Vec::new();
            for (key, value) in base.entries.iter().filter(|(key, _)| key.is_primitive()) {
                if self.base.is_bucket(value) && value.translate(&self.pairing.edited_of).is_none()
                {
                    found.push((value.id(), None, live_bucket(key)));
                }
            }
            for (key, value) in edited.entries.iter().filter(|(key, _)| key.is_primitive()) {
                if self.edited.is_bucket(value) && value.translate(&self.pairing.base_of).is_none()
                {
                    found.push((None, value.id(), live_bucket(key)));
                }
            }
            for (base_id, edited_id, live_id) in found {
                if !self.met_buckets.insert((base_id, edited_id)) {
                    continue;
                }
                if let Some(id) = edited_id.filter(|_| live_id.is_some()) {
                    self.live_of[id] = live_id;
                }
                let (base, edited) =
                    (contents(self.base, base_id), contents(self.edited, edited_id));
                merges.push(TableMerge { base_id, edited_id, live_id, base, edited });
            }
        }
    }

    /// An edited table as its copy is to be. A new bucket lacks the things that are withheld, and counts without them.
    pub fn as_copied(&self, id: Id, table: &'a Table) -> Cow<'a, Table> {
        let (edited, withheld) = (self.edited, &self.withheld.edited);
        if withheld.is_empty() || edited.bucket(id).is_none() {
            return Cow::Borrowed(table);
        }
        let mut copy = without(table, withheld);
        for (key, value) in &mut copy.entries {
            if let Value::Integer(count) = value
                && starts_at_zero(edited, id).any(|counter| counter == key)
                && let Some(items) =
                    counted(edited, id, key).first().and_then(|it| edited.table(it.1))
            {
                *count -= (items.entries.len() - without(items, withheld).entries.len()) as i64;
            }
        }
        Cow::Owned(copy)
    }

    /// Whether a base value is a bucket into which play has put something.
    pub fn is_occupied(&self, base: &Value) -> bool {
        let Some(id) = base.id().filter(|_| self.base.is_bucket(base)) else { return false };
        let Some(live_id) = self.identities.live_of[id] else { return false };
        let (mut pending, mut seen) = (vec![(id, live_id)], vec![id]);
        while let Some((id, live_id)) = pending.pop() {
            let as_live = |(key, value): &(Value, Value)| {
                Some((self.base_to_live(key)?, self.base_to_live(value)?))
            };
            let leaving = without(&contents(self.base, Some(id)), &self.withheld.base);
            let known = Vec::from_iter(leaving.entries.iter().filter_map(as_live));
            // An item of a list may have another index by now.
            let is_known = |(key, value): &(Value, Value)| match key {
                Value::Integer(_) => known.iter().any(|(_, known)| known == value),
                _ => known.iter().any(|(known, _)| known == key),
            };
            if !self.live_version.contents(live_id).all(is_known) {
                return true;
            }
            for (_, inner) in self.base.table(id).iter().flat_map(|table| &table.entries) {
                if let Some(id) =
                    inner.id().filter(|id| self.base.is_bucket(inner) && !seen.contains(id))
                    && let Some(live_id) = self.identities.live_of[id]
                {
                    seen.push(id);
                    pending.push((id, live_id));
                }
            }
        }
        false
    }

    /// Whether an edited field is the size of one table in all three heaps. It is then left to [`Self::recount`].
    pub fn note_counter(&mut self, merge: &TableMerge, key: &Value) -> bool {
        let (Some(base), Some(edited), Some(live)) =
            (merge.base_id, merge.edited_id, merge.live_id)
        else {
            return false;
        };
        if !matches!(key, Value::Text(_)) {
            return false;
        }
        let is_in =
            |version, id, field: &Value| counted(version, id, key).iter().any(|it| it.0 == field);
        let mut in_live = counted(self.live_version, live, key).into_iter();
        let found = in_live
            .find(|(field, _)| is_in(self.base, base, field) && is_in(self.edited, edited, field));
        let counter = found.map(|(_, counted)| Counter { holder: live, key: key.clone(), counted });
        let is_counter = counter.is_some();
        self.plan.counters.extend(counter);
        is_counter
    }

    /// Gives each counter the size that its table will have.
    pub fn recount(&mut self) {
        let mut last_writes = FxHashMap::default();
        for write in &self.plan.writes {
            if let Slot::Field(key) = &write.slot {
                last_writes.insert((write.object, key), write.value != Value::Nil);
            }
        }
        let mut growth = FxHashMap::<Id, i64>::default();
        for ((id, key), is_set) in last_writes {
            if let Some(table) = self.live_version.table(id) {
                let was_set = *table.get(key) != Value::Nil;
                *growth.entry(id).or_default() += i64::from(is_set) - i64::from(was_set);
            }
        }
        growth.retain(|_, growth| *growth != 0);

        let mut counters = std::mem::take(&mut self.plan.counters);
        let live = self.live_version;
        for &holder in live.buckets().iter().filter(|_| !growth.is_empty()) {
            for key in starts_at_zero(live, holder) {
                let mut tables = counted(live, holder, key).into_iter().map(|(_, id)| id);
                let counted = tables.find(|id| growth.contains_key(id));
                counters.extend(counted.map(|counted| Counter {
                    holder,
                    key: key.clone(),
                    counted,
                }));
            }
        }
        for Counter { holder, key, counted } in counters {
            if let Some(growth) = growth.get(&counted) {
                let count = size(live, counted, counted == holder) + growth;
                self.set_field(holder, key, Value::Integer(count));
            }
        }
    }
}
