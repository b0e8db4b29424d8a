//! Applying the values that the author changed, and no others: variables, fields and list items.

use super::graph::{Id, Kind, Table, Value};
use super::pairing::Splice;
use super::plan::{Make, Planner, Write};

impl Planner<'_> {
    pub fn merge_values(&mut self) {
        let (old, new, live) = (&self.old.graph, &self.new.graph, self.live);
        for (id, object) in old.objects.iter().enumerate() {
            let Some((is, target)) = self.pairing.new_of[id].zip(self.live_of_old[id]) else {
                continue;
            };
            match (&object.kind, &new.objects[is].kind, &live.objects[target].kind) {
                (Kind::Table(was), Kind::Table(is), Kind::Table(now)) => {
                    self.merge_table(was, is, now, target)
                }
                (Kind::Cell { value: was, .. }, Kind::Cell { value: is, .. }, _) => {
                    if let Some(value) = self.if_edited(was, is) {
                        self.plan.writes.push(Write::Cell { cell: target, value });
                    }
                }
                _ => {}
            }
        }
    }

    /// A variable that `local` was added to or taken from keeps its live value.
    pub fn carry_over_moved_variables(&mut self) {
        let (old, new, live) = (&self.old.graph, &self.new.graph, self.live);
        for (home, cell) in new.top_cells() {
            let name = Value::Text(home.name.clone());
            let was_global = *old.global(&name) != Value::Nil && *new.global(&name) == Value::Nil;
            let is_used =
                || new.closures().any(|(.., cells)| cells.iter().any(|(_, used)| *used == cell));
            if was_global
                && self.pairing.old_of[cell].is_none()
                && self.pairing.is_unchanged(old.global(&name), new.contents(cell))
                && is_used()
            {
                let made = self.make(Make::Cell { is_top_level: true });
                self.plan.live_of[cell] = Some(made);
                self.plan
                    .writes
                    .push(Write::Cell { cell: made, value: live.global(&name).clone() });
            }
        }
    }

    /// The live value of a top-level local that has become the global `name`, otherwise unedited.
    fn former_local(&self, name: &Value, value: &Value) -> Option<Value> {
        let old = &self.old.graph;
        let (_, cell) = old.top_cells().into_iter().find(|(home, cell)| {
            matches!(name, Value::Text(name) if *name == home.name)
                && self.pairing.new_of[*cell].is_none()
                && self.pairing.is_unchanged(old.contents(*cell), value)
        })?;
        Some(self.live.contents(self.live_of_old[cell]?).clone())
    }

    fn if_edited(&mut self, was: &Value, is: &Value) -> Option<Value> {
        if self.pairing.is_unchanged(was, is) {
            return None;
        }
        // Functions are counted by their bodies.
        let is_function = matches!(self.new.graph.kind(is), Some(Kind::Closure { .. }));
        self.plan.summary.values += usize::from(
            !is_function || is.id().is_some_and(|id| self.pairing.old_of[id].is_some()),
        );
        Some(self.bring(is))
    }

    /// A value of the old version as a live one, if it is still there.
    fn live_value(&self, old: &Value) -> Option<Value> {
        old.id().map_or(Some(old.clone()), |id| self.live_of_old[id].map(Value::Object))
    }

    fn merge_table(&mut self, was: &Table, is: &Table, now: &Table, table: Id) {
        let splice = Splice::between(was, is, |a, b| self.pairing.is_unchanged(a, b))
            .filter(|_| now.is_list());
        let is_spliced = |key: &Value| splice.is_some() && matches!(key, Value::Integer(_));
        let translate = |key: &Value, ids: &[Option<Id>]| {
            key.id().map_or(Some(key.clone()), |id| ids[id].map(Value::Object))
        };

        for (key, value) in was.entries.iter().filter(|(key, _)| !is_spliced(key)) {
            let is_deleted =
                translate(key, &self.pairing.new_of).is_none_or(|key| *is.get(&key) == Value::Nil);
            if is_deleted
                && let Some(key) =
                    self.live_value(key).filter(|key| self.goes(key, value, now.get(key)))
            {
                self.plan.summary.values += usize::from(!self.is_function(value));
                self.set_field(table, key, Value::Nil);
            }
        }
        let is_globals = self.live.globals().id() == Some(table);
        for (key, value) in is.entries.iter().filter(|(key, _)| !is_spliced(key)) {
            let before =
                translate(key, &self.pairing.old_of).map_or(&Value::Nil, |key| was.get(&key));
            let carried = (is_globals && *before == Value::Nil)
                .then(|| self.former_local(key, value))
                .flatten();
            if let Some(value) = carried.or_else(|| self.if_edited(before, value)) {
                let key = self.bring(key);
                self.set_field(table, key, value);
            }
        }
        if let Some(splice) = &splice {
            self.merge_list([was, is, now].map(Table::sequence), splice, table);
        }
        if let Some(value) = self.if_edited(&was.metatable, &is.metatable) {
            self.plan.writes.push(Write::Metatable { table, value });
        }
    }

    fn is_function(&self, old: &Value) -> bool {
        matches!(old, Value::Builtin(..))
            || matches!(self.old.graph.kind(old), Some(Kind::Closure { .. } | Kind::Native { .. }))
    }

    /// Whether a field that the top level no longer sets is removed. One that the game has set, or
    /// may set, has only moved into a function.
    fn goes(&self, key: &Value, initial: &Value, live: &Value) -> bool {
        let is_assigned = matches!(key, Value::Text(name) if self.new.code.assigned.contains(name));
        let is_untouched = self.live_value(initial).as_ref() == Some(live);
        *live != Value::Nil && !is_assigned && (is_untouched || self.is_function(initial))
    }

    /// Keeps the live list free of holes, and keeps what the game has added to it.
    fn merge_list(&mut self, [was, is, now]: [&[(Value, Value)]; 3], splice: &Splice, table: Id) {
        let mut items: Vec<Value> = now.iter().map(|(_, item)| item.clone()).collect();
        let Splice { at, removed, inserted } = *splice;
        let added: Vec<Value> =
            is[at..at + inserted].iter().map(|(_, item)| self.bring(item)).collect();
        let added = added.into_iter().filter(|item| *item != Value::Nil);
        self.plan.summary.values += removed + inserted;

        let is_in_step = now.len() == was.len();
        let kept = (0..at).map(|i| (i, i)).chain((at + removed..was.len()).zip(at + inserted..));
        for (old, new) in kept {
            if let Some(value) = self.if_edited(&was[old].1, &is[new].1)
                && let Some(place) =
                    if is_in_step { Some(old) } else { self.find(&was[old].1, &items) }
            {
                items[place] = value;
            }
        }
        if is_in_step {
            items.splice(at..at + removed, added);
        } else {
            for (_, item) in &was[at..at + removed] {
                self.find(item, &items).map(|place| items.remove(place));
            }
            items.extend(added);
        }
        for index in 0..items.len().max(now.len()) {
            let item = items.get(index).unwrap_or(&Value::Nil);
            if now.get(index).is_none_or(|(_, live)| live != item) {
                self.set_field(table, Value::Integer(index as i64 + 1), item.clone());
            }
        }
    }

    fn find(&self, old: &Value, items: &[Value]) -> Option<usize> {
        let live = self.live_value(old)?;
        items.iter().position(|item| *item == live)
    }
}
