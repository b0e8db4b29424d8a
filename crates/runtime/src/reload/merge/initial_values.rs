//! Applies an edited constructor to the objects that it has made in play, by reading its code. Playing their frames
//! again shows more, but this reaches any number of them, however old, and variables too.
//!
//! ```lua
//! function Bat(x)
//!   return { x = x, hp = 3 }   -- edited to { x = x, hp = 5, wings = 2, home = x }
//! end
//! ```
//!
//! A table's lineage lists the instructions that shaped it, so each live bat leads to this constructor, and
//! `store_edits` finds what changed there. Every bat gets `wings`. A bat whose `hp` is still 3 gets 5, and a hurt one
//! keeps its own. None gets `home`, because `x` is no longer known, and a note says so.
//!
//! `self.hp = 3` and `lives = 3` work alike. No code of the cart is run.

use rustc_hash::FxHashMap;

use super::plan::{Make, Planner, Slot};
use super::store_edits::{Findings, StoreEdit};
use crate::lua::graph::{Id, Kind, Text, Value};
use crate::lua::lineage::{Lineage, Site};
use crate::reload::align::matched;
use crate::reload::bytecode::Upvalue;
use crate::reload::code::Prototype;
use crate::reload::decompile::{Expr, Target};

impl<'a> Planner<'a> {
    pub fn merge_initial_values(&mut self) {
        let mut findings = Findings::default();
        let edited_of_live: FxHashMap<Id, Value> = matched(&self.live_of)
            .filter(|(_, live_id)| !self.identities.rebuilt.contains(live_id))
            .map(|(edited_id, live_id)| (live_id, Value::Object(edited_id)))
            .collect();
        let mut by_lineage = FxHashMap::<Lineage, Vec<_>>::default();
        for (id, object) in self.live.objects.iter().enumerate() {
            let Kind::Table(table) = &object.kind else { continue };
            // The game's last store to a field is the one that counts. It comes first here, and later ones are skipped.
            let edits = by_lineage.entry(table.lineage).or_insert_with(|| {
                let sites = self.live_version.sites(table.lineage).iter().copied();
                let edits = sites.map(|site| self.edits_at(site, &mut findings));
                edits.filter(|edits| !edits.is_empty()).collect()
            });
            for edit in edits.iter().flat_map(|edits| edits.iter()) {
                let Expr::Constant(key) = &edit.store.place else { continue };
                // What the set-up itself stores in one of its tables has been merged already.
                let is_merged = edited_of_live.get(&id).is_some_and(|edited| {
                    edit.group.target == Target::Constructor
                        || *self.edited.graph.field(edited, key) != Value::Nil
                });
                // So has what the table got in its first frame, if that has been played again.
                let replayed = self.edit.replayed.get(&object.serial);
                let first_frame = replayed.and_then(|(version, id)| version.table(*id));
                if !is_merged && first_frame.is_none_or(|table| *table.get(key) == Value::Nil) {
                    self.edit_field(id, key, edit);
                }
            }
        }

        // Globals and top-level locals share one lineage, as if they were the fields of one table.
        for &site in self.live_version.sites(self.live.variables).iter() {
            for edit in self.edits_at(site, &mut findings).iter() {
                // A changed value is an initial one only where this site was the first to set its variable.
                if site.is_first || edit.base_value == Value::Nil {
                    self.edit_by_name(edit);
                }
            }
        }
        // A group is one function's stores to one target. No lineage leads to a group that the edit has added.
        for edit in self.edits_in_added_groups(&findings) {
            self.edit_by_name(&edit);
        }
    }

    /// Applies an edit to a place that the code names: a global, a top-level local, or a field such as `game.lives`.
    /// A place that the set-up fills is left alone, as it gets its initial value there.
    fn edit_by_name(&mut self, edit: &StoreEdit) {
        let edited = &self.edited.graph;
        match (&edit.group.target, &edit.store.place) {
            (Target::Table(table), Expr::Constant(key)) => {
                let in_set_up = self.in_edited.evaluate(edit.prototype, table);
                if in_set_up.is_none_or(|table| *edited.field(&table, key) == Value::Nil)
                    && let Some(Value::Object(table)) = self.in_live.evaluate(edit.prototype, table)
                {
                    self.edit_field(table, key, edit);
                }
            }
            (_, Expr::Global(name)) if *edited.global(name) == Value::Nil => {
                if let Some(globals) = self.live.globals().id() {
                    self.edit_field(globals, &Value::Text(name.clone()), edit);
                }
            }
            (_, Expr::Upvalue(Upvalue { name, is_top_level: true })) => {
                if let Some(local) = self.in_edited.top_local(edit.prototype, name)
                    && *edited.value_of(local) == Value::Nil
                    && let Some(upvalue) = self.find_or_copy(local)
                {
                    self.edit_upvalue(upvalue, edit);
                }
            }
            _ => {}
        }
    }

    fn edit_upvalue(&mut self, id: Id, edit: &StoreEdit) {
        // One that this plan makes is not in the live graph, and starts as nil.
        let live = if id < self.live.objects.len() { self.live.value_of(id) } else { &Value::Nil };
        if *live == edit.base_value
            && self.plan.written.insert((id, Slot::Contents))
            && let Some(value) = self.edited_value(edit)
        {
            self.write(id, Slot::Contents, value);
        }
    }

    fn edit_field(&mut self, id: Id, key: &Value, edit: &StoreEdit) {
        let Some(table) = self.live_version.table(id) else { return };
        let is_untouched = *table.get(key) == edit.base_value
            && edit.base_length.is_none_or(|length| length == table.sequence().count());
        if !is_untouched && edit.base_value != Value::Nil {
            self.leave_to_play(key);
        }
        if is_untouched
            && !self.plan.written.contains(&(id, Slot::Field(key.clone())))
            && let Some(value) = self.edited_value(edit)
        {
            if let Value::Text(name) = key
                && value != edit.base_value
            {
                // The live value is still the base one, but other code may be about to overwrite the edit.
                self.look_for_conflict(id, name, &edit.base_value, &edit.base_value);
            }
            self.set_field(id, key.clone(), value);
        }
    }

    /// The value of an edited store, as a live one. It counts the edit, or notes why there is no value.
    fn edited_value(&mut self, edit: &StoreEdit) -> Option<Value> {
        let StoreEdit { prototype, group, store, .. } = edit;
        if self.is_constant(prototype, &store.value)
            && let Some(value) = self.build(prototype, &store.value)
        {
            self.plan.values += usize::from(value != edit.base_value);
            return Some(value);
        }
        if let Expr::Constant(Value::Text(key)) = &store.place
            && (group.target == Target::Constructor || prototype.is_initialiser())
        {
            let key = String::from_utf8_lossy(key);
            let text = format!(
                "objects made before this save lack `{key}`, whose value depends on the play"
            );
            self.note(prototype.position(store.pc), &text);
        } else if edit.base_value == Value::Nil
            && let Some(name) = named_place(edit)
            && prototype.stores_an_argument(store)
        {
            let name = String::from_utf8_lossy(name);
            let text = format!("`{name}` comes from an argument, and is nil until this runs again");
            self.note(prototype.position(store.pc), &text);
        }
        None
    }

    /// Whether an expression of an edited prototype gives the same whenever it runs.
    fn is_constant(&self, prototype: &Prototype, expr: &Expr) -> bool {
        match expr {
            Expr::Table(group) => {
                let group = &prototype.decompiled().groups[*group];
                !group.is_partial
                    && group.stores.iter().all(|it| self.is_constant(prototype, &it.value))
            }
            Expr::Function(child) => {
                let child = &self.edited.code.functions[&prototype.children[*child]];
                child.body.upvalues.iter().all(|upvalue| upvalue.is_top_level)
            }
            _ if self.in_edited.evaluate(prototype, expr).is_none() => false,
            // A top-level value that the game has changed is no constant.
            _ => {
                let base = self.in_base.evaluate(prototype, expr);
                let live = self.in_live.evaluate(prototype, expr);
                base.zip(live).is_none_or(|(base, live)| self.is_untouched(&base, &live))
            }
        }
    }

    /// A constant expression as a live value. Each call makes its tables and closures anew, so no two bats share one.
    fn build(&mut self, prototype: &Prototype, expr: &Expr) -> Option<Value> {
        let id = match expr {
            Expr::Table(group) => {
                let group = &prototype.decompiled().groups[*group];
                let site = Site { function: prototype.id, pc: group.pc, is_first: true };
                let table = self.make(Make::Table { sites: [site].into() });
                for store in &group.stores {
                    if let Some(value) = self.build(prototype, &store.value)
                        && let Expr::Constant(key) = &store.place
                    {
                        self.set_field(table, key.clone(), value);
                    }
                }
                table
            }
            Expr::Function(child) => {
                let child = &self.edited.code.functions[&prototype.children[*child]];
                let upvalues = self.upvalues_by_name(child, &[])?;
                self.make(Make::Closure { prototype: child.id, upvalues, replaces: None })
            }
            _ => return Some(self.edited_to_live(&self.in_edited.evaluate(prototype, expr)?)),
        };
        Some(Value::Object(id))
    }
}

/// The name of a global, a top-level local, or a field of a table that one of those holds.
fn named_place<'a>(edit: &StoreEdit<'a>) -> Option<&'a Text> {
    match (&edit.group.target, &edit.store.place) {
        (Target::Table(Expr::Local { .. }), _) => None,
        (_, Expr::Constant(Value::Text(name)) | Expr::Global(name)) => Some(name),
        (_, Expr::Upvalue(Upvalue { name, .. })) => Some(name),
        _ => None,
    }
}
