//! Lists that the author made longer or shorter.

use rustc_hash::FxHashMap;

use super::plan::Planner;
use super::splice::Splice;
use crate::lua::graph::{Id, Value};

impl Planner<'_> {
    /// Keeps the live list free of holes, and keeps what the game has added to it.
    pub fn merge_list(
        &mut self,
        [was, is, now]: [&[(Value, Value)]; 3],
        splice: &Splice,
        table: Id,
    ) {
        let mut items: Vec<Value> = now.iter().map(|(_, item)| item.clone()).collect();
        let Splice { at, removed, inserted } = *splice;
        let added: Vec<Value> =
            is[at..at + inserted].iter().map(|(_, item)| self.bring(item)).collect();
        self.plan.summary.values += removed + inserted;

        // If the game has changed the length, an item is found by its value.
        let is_in_step = now.len() == was.len();
        let mut places: FxHashMap<&Value, Vec<usize>> = FxHashMap::default();
        for (place, (_, item)) in now.iter().enumerate().rev().filter(|_| !is_in_step) {
            places.entry(item).or_default().push(place);
        }
        let mut place_of = |planner: &Self, old: usize| {
            if is_in_step {
                return Some(old);
            }
            places.get_mut(&planner.live_value(&was[old].1)?)?.pop()
        };
        for (old, new) in splice.kept(was.len()) {
            if let Some(value) = self.if_edited(&was[old].1, &is[new].1)
                && let Some(place) = place_of(self, old)
            {
                items[place] = value;
            }
        }
        for place in (at..at + removed).filter_map(|old| place_of(self, old)) {
            items[place] = Value::Nil;
        }
        let end = if is_in_step { at } else { items.len() };
        items.splice(end..end, added);
        items.retain(|item| *item != Value::Nil);

        for index in 0..items.len().max(now.len()) {
            let item = items.get(index).unwrap_or(&Value::Nil);
            if now.get(index).is_none_or(|(_, live)| live != item) {
                self.set_field(table, Value::Integer(index as i64 + 1), item.clone());
            }
        }
    }
}
