//! The heart of the three-way merge: where a value differs between base and edited, the edited one is written to the
//! live heap. All else stays as the game has it.
//!
//! This covers upvalues, fields and metatables of the objects that the set-up made. Globals are the fields of one such
//! table. List items are left to `lists`, and objects made in play to `initial_values`.

use super::plan::{Planner, Slot};
use crate::lua::graph::{Id, Kind, Table, Value};

impl Planner<'_> {
    pub fn merge_values(&mut self) {
        for (base_id, object) in self.base.graph.objects.iter().enumerate() {
            let Some(edited_id) = self.pairing.edited_of[base_id] else { continue };
            let Some(live_id) = self.identities.live_of[base_id] else { continue };
            match (&object.kind, &self.edited.graph[edited_id], &self.live[live_id]) {
                (Kind::Table(base), Kind::Table(edited), Kind::Table(live)) => {
                    self.merge_table(live_id, base, edited, live)
                }
                (Kind::Upvalue { value: base, .. }, Kind::Upvalue { value: edited, home }, _) => {
                    let live = self.live.value_of(live_id);
                    if self.accepts_edit(live_id, base, live)
                        && let Some(value) = self.take_edit(base, edited)
                    {
                        if let Some(home) = home {
                            self.look_for_conflict(&home.name, base, live);
                        }
                        self.write(live_id, Slot::Contents, value);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether an edit reaches a place of the live object `holder`. A rebuilt object keeps the values that the game gave it.
    pub fn accepts_edit(&self, holder: Id, base: &Value, live: &Value) -> bool {
        !self.identities.rebuilt.contains(&holder) || self.is_untouched(base, live)
    }

    /// If the author changed the value, counts that and returns the edited value as a live one.
    pub fn take_edit(&mut self, base: &Value, edited: &Value) -> Option<Value> {
        if self.pairing.is_unchanged(base, edited) {
            return None;
        }
        // An added function is counted among the functions.
        let is_added = edited.translate(&self.pairing.base_of).is_none();
        if !(is_added && self.edited.graph.prototype(edited).is_some()) {
            self.plan.values += 1;
        }
        Some(self.edited_to_live(edited))
    }

    /// Whether the game has left this value as it was.
    pub fn is_untouched(&self, base: &Value, live: &Value) -> bool {
        self.base_to_live(base).as_ref() == Some(live)
    }

    /// `table` is the id of `live`.
    fn merge_table(&mut self, table: Id, base: &Table, edited: &Table, live: &Table) {
        let are_lists = base.is_list() && edited.is_list() && live.is_list();
        let is_field = |key: &Value| !(are_lists && matches!(key, Value::Integer(_)));

        // First come the fields that the edited set-up no longer sets.
        for (key, value) in base.entries.iter().filter(|(key, _)| is_field(key)) {
            let edited_key = key.translate(&self.pairing.edited_of);
            if edited_key.is_none_or(|key| *edited.get(&key) == Value::Nil)
                && let Some(key) = self.base_to_live(key)
                && self.should_remove(&key, value, live.get(&key))
            {
                self.plan.values += usize::from(!self.is_function(value));
                self.set_field(table, key, Value::Nil);
            }
        }

        // Then come those that it adds or changes.
        let is_globals = self.live.globals().id() == Some(table);
        let former_locals = if is_globals { self.former_locals() } else { Default::default() };
        for (key, value) in &edited.entries {
            if !is_field(key) || former_locals.contains_key(key) {
                continue;
            }
            let base_key = key.translate(&self.pairing.base_of);
            let base_value = base_key.map_or(&Value::Nil, |key| base.get(&key));
            // An object as a key has another id in the live table, so its live value is not looked up.
            if key.is_primitive() && !self.accepts_edit(table, base_value, live.get(key)) {
                continue;
            }
            let Some(merged) = self.take_edit(base_value, value) else { continue };
            if let Value::Text(name) = key {
                self.look_for_conflict(name, base_value, live.get(key));
            }
            let key = self.edited_to_live(key);
            self.set_field(table, key, merged);
        }
        for (name, value) in former_locals {
            self.set_field(table, name, value);
        }

        if are_lists {
            let [base, edited, live] = [base, edited, live].map(|it| Vec::from_iter(it.sequence()));
            self.merge_list(table, &base, &edited, &live);
        }
        if self.accepts_edit(table, &base.metatable, &live.metatable)
            && let Some(metatable) = self.take_edit(&base.metatable, &edited.metatable)
        {
            self.write(table, Slot::Metatable, metatable);
        }
    }
}
