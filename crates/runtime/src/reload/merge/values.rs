//! The heart of the three-way merge: where a value differs between base and edited, the edited one is written to the
//! live heap. All else stays as the game has it.
//!
//! This covers upvalues, fields and metatables. Globals are the fields of one such table. List items are left to `lists`.
//!
//! Where both the author and play have changed a value, the author wins in what the set-up made, and play wins in what
//! play made.

use std::borrow::Cow;
use std::cell::LazyCell;

use super::comparison::Change;
use super::plan::{Planner, Slot};
use crate::lua::graph::{Id, Kind, Table, Value};

/// One live table, with what it was and what it is to be. A bucket may lack its base or its edited object.
pub struct TableMerge<'a> {
    pub base_id: Option<Id>,
    pub edited_id: Option<Id>,
    pub live_id: Option<Id>,
    pub base: Cow<'a, Table>,
    pub edited: Cow<'a, Table>,
}

/// What holds a value, and under which name.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub live: Id,
    pub edited: Option<Id>,
    /// The key of a field, or the name of an upvalue.
    pub name: &'a Value,
}

impl<'a> Planner<'a> {
    pub fn merge_values(&mut self, changes: &'a [Change]) {
        let (mut tables, edited) = (Vec::new(), self.edited);
        let upvalue_names = LazyCell::new(|| edited.graph.upvalue_names());
        for change in changes {
            let live_id = self.identities.live_of[change.base];
            if let Some(id) = live_id.filter(|&id| self.is_left_to_its_frame(id)) {
                self.note_made_again(change.base, id);
                continue;
            }
            if let Some((base, edited)) = self.comparison.tables(change) {
                tables.push(TableMerge {
                    base_id: Some(change.base),
                    edited_id: Some(change.edited),
                    live_id,
                    base: Cow::Borrowed(base),
                    edited: Cow::Borrowed(edited),
                });
            } else if let Some(live_id) = live_id {
                let name = upvalue_names.get(&change.edited).map(|&name| Value::Text(name.clone()));
                self.merge_upvalue(change, live_id, &name.unwrap_or(Value::Nil));
            }
        }
        self.add_buckets(&mut tables);
        let deleted = self.review_filings(&mut tables);
        for merge in &tables {
            self.merge_table(merge);
        }
        self.unfile(&deleted);
    }

    /// Whether play has made an object of the set-up again, in a frame that has been played again. That knows better.
    fn is_left_to_its_frame(&self, live_id: Id) -> bool {
        self.identities.rebuilt.contains(&live_id) && self.is_replayed(live_id)
    }

    fn merge_upvalue(&mut self, change: &Change, live_id: Id, name: &Value) {
        let Kind::Upvalue { value: edited, home } = &self.edited.graph[change.edited] else {
            return;
        };
        let (base, live) = (self.base.graph.value_of(change.base), self.live.value_of(live_id));

        let holder = Holder { live: live_id, edited: None, name };
        if let Some(value) = self.merged_value(holder, base, edited, live) {
            if let Some(home) = home {
                self.look_for_conflict(live_id, &home.name, base, live);
            }
            self.plan.written.insert((live_id, Slot::Contents));
            self.write(live_id, Slot::Contents, value);
        }
    }

    /// What to write to a place, if the author has changed it and the edit reaches it. That counts as one value.
    pub fn merged_value(
        &mut self,
        holder: Holder,
        base: &Value,
        edited: &Value,
        live: &Value,
    ) -> Option<Value> {
        let is_there_already = edited.translate(&self.live_of).as_ref() == Some(live);
        if self.pairing.is_unchanged(base, edited) || (is_there_already && !edited.is_primitive()) {
            return None;
        }
        if !self.is_untouched(base, live) && !is_there_already {
            let is_function = self.edited.graph.prototype(edited).is_some();
            if self.play_wins_in(holder.live) {
                return self.leave_to_play(holder.name);
            } else if self.is_made_in_play(live) {
                let text = format!("{} keeps the table that play has put there", name(holder.name));
                self.note(self.position_of(holder, edited), &text);
                return None;
            } else if *base == Value::Nil && !is_function {
                return self.leave_to_play(holder.name);
            }
        }
        if !self.can_bring_in(edited) {
            return None;
        }
        if self.is_of_play() && matches!(holder.name, Value::Text(_)) {
            self.plan.reached_in_play.insert(name(holder.name));
        }
        // An added function is counted among the functions.
        let is_added = edited.translate(&self.pairing.base_of).is_none();
        if !(is_added && self.edited.graph.prototype(edited).is_some()) {
            self.plan.values += 1;
        }
        Some(self.edited_to_live(edited))
    }

    /// Names a place that keeps the value which play gave it.
    pub fn leave_to_play(&mut self, key: &Value) -> Option<Value> {
        self.plan.left_to_play.insert(name(key));
        None
    }

    fn play_wins_in(&self, holder: Id) -> bool {
        self.is_of_play() || self.identities.rebuilt.contains(&holder)
    }

    fn is_made_in_play(&self, live: &Value) -> bool {
        self.live.table(live).is_some()
            && live.id().is_some_and(|id| !self.identities.of_base.contains(&id))
    }

    /// Whether the game has left this value as it was.
    pub fn is_untouched(&self, base: &Value, live: &Value) -> bool {
        self.base_to_live(base).as_ref() == Some(live)
    }

    fn merge_table(&mut self, merge: &TableMerge) {
        let TableMerge { base, edited, .. } = merge;
        let Some(table) = merge.live_id else { return };
        let Some(live) = self.live_version.table(table) else { return };
        let are_lists = self.base.is_list(base)
            && self.edited.is_list(edited)
            && self.live_version.is_list(live);
        let is_field = |key: &Value| !(are_lists && matches!(key, Value::Integer(_)));
        let holder = |name| Holder { live: table, edited: merge.edited_id, name };

        // First come the fields that the edited code no longer sets.
        for (base_key, value) in base.entries.iter().filter(|(key, _)| is_field(key)) {
            let edited_key = base_key.translate(&self.pairing.edited_of);
            if edited_key.is_none_or(|key| *edited.get(&key) == Value::Nil)
                && let Some(key) = self.base_to_live(base_key)
                && !self.is_occupied(base_key)
                && !self.is_occupied(value)
                && self.should_remove(&key, value, live.get(&key))
            {
                self.plan.values += usize::from(!self.is_function(value));
                self.set_field(table, key, Value::Nil);
            }
        }

        // Then come those that it adds or changes.
        let is_set_up_globals = !self.is_of_play() && self.live.globals().id() == Some(table);
        let former_locals =
            if is_set_up_globals { self.former_locals() } else { Default::default() };
        for (key, value) in &edited.entries {
            let base_key = key.translate(&self.pairing.base_of);
            let base_value = base_key.as_ref().map_or(&Value::Nil, |key| base.get(key));
            if !is_field(key)
                || former_locals.contains_key(key)
                || self.pairing.is_unchanged(base_value, value)
            {
                continue;
            }
            let live_key = key.translate(&self.live_of);
            let live_value = live_key.as_ref().map_or(&Value::Nil, |key| live.get(key));
            // An object that play has done with, such as a timer that has fired, does not come back.
            let is_done_with = !key.is_primitive()
                && *live_value == Value::Nil
                && (*base_value != Value::Nil || (base_key.is_some() && live_key.is_none()));
            if is_done_with || self.note_counter(merge, key) || !self.can_bring_in(key) {
                continue;
            }
            let Some(merged) = self.merged_value(holder(key), base_value, value, live_value) else {
                continue;
            };
            if let Value::Text(name) = key {
                self.look_for_conflict(table, name, base_value, live_value);
            }
            let key = self.edited_to_live(key);
            self.set_field(table, key, merged);
        }
        for (name, value) in former_locals {
            self.set_field(table, name, value);
        }

        if are_lists {
            let [base, edited] = [base, edited].map(|it| Vec::from_iter(it.sequence()));
            self.merge_list(holder(&Value::Nil), &base, &edited);
        }
        let name = Value::text("metatable");
        let holder = Holder { live: table, edited: merge.edited_id, name: &name };
        if let Some(metatable) =
            self.merged_value(holder, &base.metatable, &edited.metatable, &live.metatable)
        {
            self.write(table, Slot::Metatable, metatable);
        }
    }
}

/// A key as a note names it.
pub fn name(key: &Value) -> String {
    match key {
        Value::Text(name) => format!("`{}`", String::from_utf8_lossy(name)),
        _ => "an entry".into(),
    }
}
