//! Lists, whose items are followed by what they are: both the author and the game may have moved them.

use rustc_hash::FxHashMap;

use super::plan::Planner;
use crate::lua::graph::{Id, Value};
use crate::reload::align::align;

type Items<'a> = &'a [(Value, Value)];

/// Numbers that may be a row or a position, where it is the index that tells what each one is.
fn is_numeric(items: Items) -> bool {
    items
        .iter()
        .all(|(_, item)| matches!(item, Value::Integer(_) | Value::Float(_) | Value::Boolean(_)))
}

impl Planner<'_> {
    /// Keeps the live list free of holes, and keeps what the game has added to it.
    pub fn merge_list(&mut self, [was, is, now]: [Items; 3], table: Id) {
        let is_same = |(old, new): (&(Value, Value), &(Value, Value))| {
            self.pairing.is_unchanged(&old.1, &new.1)
        };
        if was.len() == is.len() && was.iter().zip(is).all(is_same) {
            return;
        }
        let (new_of, places) = (self.author_moves(was, is), self.game_moves(was, now));
        let mut items: Vec<Value> = now.iter().map(|(_, item)| item.clone()).collect();
        // For each item that stays: its index in the old list, the new one and the live one.
        let mut kept = Vec::new();
        for (old, place) in
            places.iter().enumerate().filter_map(|(old, place)| Some((old, (*place)?)))
        {
            let Some(new) = new_of[old] else {
                (items[place], self.plan.values) = (Value::Nil, self.plan.values + 1);
                continue;
            };
            if self.takes_edit(table, &was[old].1, &now[place].1)
                && let Some(value) = self.if_edited(&was[old].1, &is[new].1)
            {
                items[place] = value;
            }
            kept.push((new, place));
        }

        // The author's order counts, unless the game has put the items in an order of its own.
        let is_in_order = places.iter().flatten().is_sorted();
        if is_in_order && !kept.is_sorted() {
            let mut moved: Vec<_> =
                kept.iter().map(|&(new, place)| (new, items[place].clone())).collect();
            moved.sort_by_key(|(new, _)| *new);
            for ((new, place), moved) in kept.iter_mut().zip(moved) {
                (*new, items[*place]) = moved;
            }
            self.plan.values += 1;
        }

        let mut is_added = vec![true; is.len()];
        new_of.iter().flatten().for_each(|&new| is_added[new] = false);
        let is_in_step =
            is_in_order && now.len() == was.len() && places.iter().all(Option::is_some);
        // Each item is ranked by its live place, and a new one by that of the item that it goes before.
        let mut ranked: Vec<_> =
            items.into_iter().enumerate().map(|(place, item)| ((place, 1), item)).collect();
        for new in (0..is.len()).filter(|&new| is_added[new]) {
            let next =
                kept.get(kept.partition_point(|(kept, _)| *kept < new)).filter(|_| is_in_step);
            ranked.push(((next.map_or(now.len(), |(_, place)| *place), 0), self.bring(&is[new].1)));
            self.plan.values += 1;
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.retain(|(_, item)| *item != Value::Nil);

        for index in 0..ranked.len().max(now.len()) {
            let item = ranked.get(index).map_or(&Value::Nil, |(_, item)| item);
            if now.get(index).is_none_or(|(_, live)| live != item) {
                self.set_field(table, Value::Integer(index as i64 + 1), item.clone());
            }
        }
    }

    /// For each old item, its index in the new list.
    fn author_moves(&self, was: Items, is: Items) -> Vec<Option<usize>> {
        if was.len() == is.len() && is_numeric(was) {
            return (0..was.len()).map(Some).collect();
        }
        let as_new = |item: &Value| {
            item.id().map_or(Some(item.clone()), |id| self.pairing.new_of[id].map(Value::Object))
        };
        let old: Vec<_> = was.iter().map(|(_, item)| as_new(item)).collect();
        let new: Vec<_> = is.iter().map(|(_, item)| Some(item.clone())).collect();
        align(&old, &new, |_, _| 0)
    }

    /// For each old item, where the live list has it.
    fn game_moves(&self, was: Items, now: Items) -> Vec<Option<usize>> {
        let sorted = |items: Items| {
            let mut values: Vec<_> = items.iter().map(|(_, item)| item.clone()).collect();
            values.sort();
            values
        };
        let is_same_length = was.len() == now.len();
        if is_same_length && is_numeric(was) && sorted(was) != sorted(now) {
            return (0..was.len()).map(Some).collect();
        }
        let old: Vec<_> = was.iter().map(|(_, item)| self.live_value(item)).collect();
        let is_in_place = |at: usize| is_same_length && old[at].as_ref() == Some(&now[at].1);
        let mut free: FxHashMap<&Value, Vec<usize>> = FxHashMap::default();
        for place in (0..now.len()).rev().filter(|&place| !is_in_place(place)) {
            free.entry(&now[place].1).or_default().push(place);
        }
        let mut find = |at: usize| free.get_mut(old[at].as_ref()?)?.pop();
        let mut places: Vec<_> =
            (0..was.len()).map(|at| if is_in_place(at) { Some(at) } else { find(at) }).collect();
        // Where nothing has moved, a plain value that is not found is one that the game has overwritten.
        if is_same_length
            && places.iter().enumerate().all(|(at, place)| place.is_none_or(|it| it == at))
        {
            (0..was.len())
                .filter(|&at| was[at].1.id().is_none())
                .for_each(|at| places[at] = Some(at));
        }
        places
    }
}
