//! Merges the items of a list. Both the author and the game may have moved them, so an item is followed by its value
//! and not by its index.
//!
//! ```lua
//! { "axe", "bow", "cap" }          -- base
//! { "axe", "BOW", "cap", "dye" }   -- edited
//! { "bow", "cap", "gem" }          -- live: the game took the axe and added a gem
//! { "BOW", "cap", "gem", "dye" }   -- merged
//! ```
//!
//! The merged list has no holes. An item that is a table has its own fields merged by `values`.

use std::iter::zip;

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Planner;
use super::values::Holder;
use crate::lua::graph::{Id, Table, Value};
use crate::reload::align::{Counts, Matcher, align, matched};

/// An item that all three lists have, by its indices in two of them.
struct Kept {
    edited: usize,
    live: usize,
}

/// Whether the list may be a position or a row of a grid, in which only the index tells what an item is.
fn is_numeric(items: &[&Value]) -> bool {
    items.iter().all(|item| matches!(item, Value::Integer(_) | Value::Float(_) | Value::Boolean(_)))
}

impl Planner<'_> {
    pub fn merge_list(&mut self, holder: Holder, base: &[&Value], edited: &[&Value]) {
        if base.len() == edited.len()
            && zip(base, edited).all(|(a, b)| self.pairing.is_unchanged(a, b))
        {
            return;
        }
        let planned = self.planned_items(holder.live);
        let live = &Vec::from_iter(&planned);
        let edited_of = self.edited_indices(base, edited);
        let live_of = self.live_indices(base, live);

        // Change and delete. A deleted item is nil for now, so that the indices hold.
        let mut items: Vec<Value> = live.iter().copied().cloned().collect();
        let mut kept = Vec::new();
        for (base_index, live_index) in matched(&live_of) {
            let Some(edited_index) = edited_of[base_index] else {
                items[live_index] = Value::Nil;
                self.plan.values += 1;
                continue;
            };
            let (base, edited) = (base[base_index], edited[edited_index]);
            if let Some(value) = self.merged_value(holder, base, edited, live[live_index]) {
                items[live_index] = value;
            }
            kept.push(Kept { edited: edited_index, live: live_index });
        }

        // Reorder as the author did, unless the game has put the items in an order of its own.
        let live_keeps_order = live_of.iter().flatten().is_sorted();
        if live_keeps_order && !kept.is_sorted_by_key(|item| item.edited) {
            let indices: Vec<usize> = kept.iter().map(|item| item.live).collect();
            let unsorted = items.clone();
            kept.sort_by_key(|item| item.edited);
            for (item, index) in zip(&mut kept, indices) {
                items[index] = unsorted[item.live].clone();
                item.live = index;
            }
            self.plan.values += 1;
        }

        // Insert. An added item goes before the next kept one, or at the end if the game has changed the list.
        let is_as_in_base =
            live_keeps_order && live.len() == base.len() && !live_of.contains(&None);
        let mut merged = Vec::new();
        let from_base = FxHashSet::from_iter(edited_of.into_iter().flatten());
        for added in (0..edited.len()).filter(|index| !from_base.contains(index)) {
            let known = edited[added].translate(&self.live_of).filter(|it| !it.is_primitive());
            let is_there = known.is_some_and(|it| {
                planned.contains(&it) && !base.iter().any(|base| self.is_untouched(base, &it))
            });
            if is_there || !self.can_bring_in(edited[added]) {
                continue;
            }
            let index = match kept.get(kept.partition_point(|item| item.edited < added)) {
                Some(next) if is_as_in_base => next.live,
                _ => live.len(),
            };
            merged.push((index, self.edited_to_live(edited[added])));
            self.plan.values += 1;
        }
        // The sort is stable, so an added item stays ahead of the live item with its index.
        merged.extend(items.into_iter().enumerate());
        merged.sort_by_key(|(index, _)| *index);
        let merged = merged.into_iter().map(|(_, item)| item);
        self.set_items(holder.live, merged.filter(|item| *item != Value::Nil).collect());
    }

    /// The items of a live list, with all that the plan has done to it so far.
    pub fn planned_items(&self, table: Id) -> Vec<Value> {
        let in_game = || self.live_version.table(table).into_iter().flat_map(Table::sequence);
        self.plan.lists.get(&table).cloned().unwrap_or_else(|| in_game().cloned().collect())
    }

    pub fn set_items(&mut self, table: Id, items: Vec<Value>) {
        let before = self.planned_items(table);
        for index in 0..items.len().max(before.len()) {
            let item = items.get(index).unwrap_or(&Value::Nil);
            if before.get(index) != Some(item) {
                self.set_field(table, Value::Integer(index as i64 + 1), item.clone());
            }
        }
        self.plan.lists.insert(table, items);
    }

    /// A library may keep each item's index beside a list, as in `index_of[item] = 3`. This keeps that true.
    pub fn renumber(&mut self) {
        let live = self.live_version;
        let mut lists = Vec::from_iter(self.plan.lists.clone());
        lists.sort();
        let mut numbered_in = FxHashMap::<&Value, Vec<Id>>::default();
        for id in (0..live.graph.objects.len()).filter(|_| !lists.is_empty()) {
            for (key, value) in live.table(id).iter().flat_map(|table| &table.entries) {
                if !key.is_primitive() && *value == Value::Integer(1) {
                    numbered_in.entry(key).or_default().push(id);
                }
            }
        }
        for (list, items) in lists {
            let before = Vec::from_iter(live.table(list).into_iter().flat_map(Table::sequence));
            let is_index = |table: &Table| {
                zip(&before, 1..).all(|(item, index)| *table.get(item) == Value::Integer(index))
            };
            let candidates =
                before.first().and_then(|first| numbered_in.get(first)).into_iter().flatten();
            for &id in candidates.filter(|&&id| live.table(id).is_some_and(is_index)) {
                for (item, index) in zip(&items, 1..) {
                    self.set_field(id, item.clone(), Value::Integer(index));
                }
            }
        }
    }

    /// For each base item, its index in the edited list.
    fn edited_indices(&self, base: &[&Value], edited: &[&Value]) -> Vec<Option<usize>> {
        if base.len() == edited.len() && is_numeric(base) {
            return (0..base.len()).map(Some).collect();
        }
        let base: Vec<_> =
            base.iter().map(|item| item.translate(&self.pairing.edited_of)).collect();
        let edited: Vec<_> = edited.iter().map(|&item| Some(item.clone())).collect();
        align(&base, &edited, |_, _| 0)
    }

    /// For each base item, its index in the live list.
    fn live_indices(&self, base: &[&Value], live: &[&Value]) -> Vec<Option<usize>> {
        let is_same_length = base.len() == live.len();
        // Numbers keep their indices, unless the game has only shuffled them.
        if is_same_length && is_numeric(base) && sorted(base) != sorted(live) {
            return (0..base.len()).map(Some).collect();
        }
        let mut items = Matcher::new(0..base.len(), 0..live.len());
        if is_same_length {
            let in_place = (0..base.len()).filter(|&it| self.is_untouched(base[it], live[it]));
            items.take(in_place.map(|index| (index, index)).collect());
        }
        let as_live = |from: usize| self.base_to_live(base[from]);
        items.match_by_keys(Counts::Any, as_live, |to| Some(live[to].clone()));
        let mut live_of = items.into_indices();
        // If nothing has moved, a primitive that was not found is one that the game has overwritten.
        if is_same_length && matched(&live_of).all(|(from, to)| from == to) {
            for index in (0..base.len()).filter(|&index| base[index].is_primitive()) {
                live_of[index] = Some(index);
            }
        }
        live_of
    }
}

fn sorted<'a>(items: &[&'a Value]) -> Vec<&'a Value> {
    let mut items = items.to_vec();
    items.sort();
    items
}
