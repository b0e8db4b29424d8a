//! Applying the values that the author changed, and no others: variables, fields and list items.

use std::collections::BTreeMap;

use super::plan::{Planner, Write};
use crate::lua::graph::{Id, Kind, Table, Value};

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
                (Kind::Cell { value: was, .. }, Kind::Cell { value: is, home }, _) => {
                    if self.takes_edit(target, was, live.contents(target))
                        && let Some(value) = self.if_edited(was, is)
                    {
                        if let Some(home) = home {
                            self.look_for_rival(&home.name, was, live.contents(target));
                        }
                        self.plan.writes.push(Write::Cell { cell: target, value });
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether an edit of the value `was` reaches a place of the live `holder`, which has `now` there.
    pub fn takes_edit(&self, holder: Id, was: &Value, now: &Value) -> bool {
        !self.stand_ins.contains(&holder) || self.live_value(was).as_ref() == Some(now)
    }

    pub fn if_edited(&mut self, was: &Value, is: &Value) -> Option<Value> {
        if self.pairing.is_unchanged(was, is) {
            return None;
        }
        // Functions are counted by their bodies.
        let is_function = matches!(self.new.graph.kind(is), Some(Kind::Closure { .. }));
        self.plan.values += usize::from(
            !is_function || is.id().is_some_and(|id| self.pairing.old_of[id].is_some()),
        );
        Some(self.bring(is))
    }

    /// A value of the old version as a live one, if it is still there.
    pub fn live_value(&self, old: &Value) -> Option<Value> {
        old.id().map_or(Some(old.clone()), |id| self.live_of_old[id].map(Value::Object))
    }

    fn merge_table(&mut self, was: &Table, is: &Table, now: &Table, table: Id) {
        let are_lists = [was, is, now].iter().all(|table| table.is_list());
        let is_listed = |key: &Value| are_lists && matches!(key, Value::Integer(_));
        let translate = |key: &Value, ids: &[Option<Id>]| {
            key.id().map_or(Some(key.clone()), |id| ids[id].map(Value::Object))
        };

        for (key, value) in was.entries.iter().filter(|(key, _)| !is_listed(key)) {
            let is_deleted =
                translate(key, &self.pairing.new_of).is_none_or(|key| *is.get(&key) == Value::Nil);
            if is_deleted
                && let Some(key) =
                    self.live_value(key).filter(|key| self.goes(key, value, now.get(key)))
            {
                self.plan.values += usize::from(!self.is_function(value));
                self.set_field(table, key, Value::Nil);
            }
        }
        let is_globals = self.live.globals().id() == Some(table);
        let carried = if is_globals { self.former_locals() } else { BTreeMap::new() };
        for (key, value) in is.entries.iter().filter(|(key, _)| !is_listed(key)) {
            let before =
                translate(key, &self.pairing.old_of).map_or(&Value::Nil, |key| was.get(&key));
            if !carried.contains_key(key)
                && (key.id().is_some() || self.takes_edit(table, before, now.get(key)))
                && let Some(value) = self.if_edited(before, value)
            {
                if let Value::Text(name) = key {
                    self.look_for_rival(name, before, now.get(key));
                }
                let key = self.bring(key);
                self.set_field(table, key, value);
            }
        }
        for (name, value) in carried {
            self.set_field(table, name, value);
        }
        if are_lists {
            self.merge_list([was, is, now].map(Table::sequence), table);
        }
        if self.takes_edit(table, &was.metatable, &now.metatable)
            && let Some(value) = self.if_edited(&was.metatable, &is.metatable)
        {
            self.plan.writes.push(Write::Metatable { table, value });
        }
    }

    pub fn is_function(&self, old: &Value) -> bool {
        matches!(old, Value::Builtin(..))
            || matches!(self.old.graph.kind(old), Some(Kind::Closure { .. } | Kind::Native { .. }))
    }
}
