//! Telling what the author deleted from what only moved: between globals and locals, or into a function.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Version;
use super::plan::{Make, Planner, Write};
use crate::lua::graph::{Id, Kind, Value};

impl Planner<'_> {
    /// A global that has become a top-level local, otherwise unedited, keeps its live value.
    pub fn carry_globals_to_locals(&mut self) {
        let (old, new, live) = (&self.old.graph, &self.new.graph, self.live);
        let is_used = new.used_cells();
        for (home, cell) in new.top_cells() {
            let name = Value::Text(home.name.clone());
            let was_global = [old, live].iter().any(|graph| *graph.global(&name) != Value::Nil);
            if was_global
                && *new.global(&name) == Value::Nil
                && is_used[cell]
                && self.pairing.old_of[cell].is_none()
                && self.pairing.is_unchanged(old.global(&name), new.contents(cell))
            {
                let made = self.make(Make::Cell { is_top_level: true });
                self.plan.live_of[cell] = Some(made);
                let value = live.global(&name).clone();
                self.plan.writes.push(Write::Cell { cell: made, value });
            }
        }
    }

    /// The names and live values of top-level locals that have become globals, otherwise unedited.
    pub fn former_locals(&self) -> BTreeMap<Value, Value> {
        let (old, new) = (&self.old.graph, &self.new.graph);
        let carried = old.top_cells().into_iter().rev().filter_map(|(home, cell)| {
            let name = Value::Text(home.name.clone());
            let is_global = *new.global(&name) != Value::Nil
                || (self.new.code.assigned_globals.contains(&home.name)
                    && *self.live.global(&name) == Value::Nil);
            let has_moved = is_global
                && *old.global(&name) == Value::Nil
                && self.pairing.new_of[cell].is_none()
                && self.pairing.is_unchanged(old.contents(cell), new.global(&name));
            let live = self.live_of_old[cell].filter(|_| has_moved)?;
            Some((name, self.live.contents(live).clone()))
        });
        carried.collect()
    }

    /// Whether a field that the top level no longer sets is removed. One that the game has set, or
    /// may set, has only moved into a function.
    pub fn goes(&self, key: &Value, initial: &Value, live: &Value) -> bool {
        let (is_assigned, is_cleared) = match key {
            Value::Text(name) => {
                (self.new.code.assigned.contains(name), self.new.code.cleared.contains(name))
            }
            _ => (false, false),
        };
        let is_untouched = self.live_value(initial).as_ref() == Some(live);
        *live != Value::Nil
            && (is_cleared
                || (!is_assigned && (is_untouched || self.is_function(initial)))
                || (is_untouched && self.is_deleted_function(initial)))
    }

    /// Whether it is a function that the new source has neither where it was, nor anywhere else.
    fn is_deleted_function(&self, old: &Value) -> bool {
        self.old.graph.function(old).is_some_and(|function| {
            !self.pairing.functions.contains_key(&function)
                && self.old.code.name(function).is_none_or(|name| !self.added_names.contains(name))
        })
    }
}

/// For two runs of a module in the live game: removes from `new` the functions that the `old` run
/// defined, and that the new one merely found there.
pub fn drop_leftovers(old: &Version, new: &mut Version) {
    let old_ids: FxHashMap<u64, Id> =
        old.graph.objects.iter().enumerate().map(|(id, object)| (object.serial, id)).collect();
    let leftovers: FxHashMap<Id, u64> = new
        .graph
        .closures()
        .filter(|(_, function, _)| {
            old.code.functions.contains_key(function) && !new.code.functions.contains_key(function)
        })
        .map(|(id, ..)| (id, new.graph.objects[id].serial))
        .collect();
    for object in &mut new.graph.objects {
        let was = old_ids.get(&object.serial).map(|id| &old.graph.objects[*id].kind);
        if let (Some(Kind::Table(was)), Kind::Table(is)) = (was, &mut object.kind) {
            is.entries.retain(|(key, value)| {
                let found = value.id().and_then(|id| leftovers.get(&id));
                let defined = || was.get(key).id().map(|id| old.graph.objects[id].serial);
                key.id().is_some()
                    || found.is_none_or(|found| defined().is_none_or(|it| it == *found))
            });
        }
    }
}
