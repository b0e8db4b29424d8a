//! Tells the author when the game competes with an edited value.
//!
//! ```lua
//! lives = 3                           -- edited to 5
//! function restart() lives = 3 end    -- but this still assigns 3
//! ```
//!
//! It is a conflict too if the game had changed `lives`. The edit always wins, so nothing is resolved here. But a new
//! game may not show the edit, which is worth a few words. Only the first conflict is reported.

use super::plan::Planner;
use crate::lua::graph::{Id, Text, Value};
use crate::reload::bytecode::Upvalue;
use crate::reload::code::Prototype;
use crate::reload::decompile::{Expr, Target};

/// Each search goes through all of the code, so a save that edits many values makes only a few.
const MAX_SEARCHES: usize = 8;

impl Planner<'_> {
    /// Called when the live upvalue `holder`, or the field `name` of that table, is about to take an edit.
    pub fn look_for_conflict(&mut self, holder: Id, name: &Text, base: &Value, live: &Value) {
        if self.plan.conflict.is_some()
            || self.is_of_play()
            || !base.is_primitive()
            || *base == Value::Nil
        {
            return;
        }
        let shown = String::from_utf8_lossy(name);
        if base != live {
            self.plan.conflict = Some(format!("the game had changed `{shown}`"));
        } else if self.plan.searched.len() < MAX_SEARCHES && self.plan.searched.insert(name.clone())
        {
            let prototypes = self.edited.code.functions.values();
            let stores = prototypes
                .filter_map(|it| Some((it, self.find_assignment(it, holder, name, base)?)));
            let first = stores.min_by_key(|(it, pc)| (it.chunk, it.body.lines[*pc], it.id));
            self.plan.conflict = first.map(|(prototype, pc)| {
                format!("{} still gives `{shown}` the old value", prototype.position(pc))
            });
        }
    }

    /// Called when a table of the set-up is edited, and play has put the table `live_id` in its place.
    pub fn note_made_again(&mut self, base_id: Id, live_id: Id) {
        let maker =
            self.live_version.maker(live_id).filter(|it| Some(*it) != self.base.maker(base_id));
        let position =
            maker.and_then(|it| Some(self.base.code.functions.get(&it.function)?.position(it.pc)));
        let conflict =
            position.map(|at| format!("{at} has replaced the edited table with one of its own"));
        self.plan.conflict = self.plan.conflict.take().or(conflict);
    }

    /// The pc at which a function other than a top level gives that very place `value`.
    fn find_assignment(
        &self,
        prototype: &Prototype,
        holder: Id,
        name: &Text,
        value: &Value,
    ) -> Option<usize> {
        let key = Value::Text(name.clone());
        // This spares most functions from being decompiled.
        let has_name =
            prototype.body.constants.contains(&key) || prototype.body.upvalue(name).is_some();
        if prototype.parent.is_none() || !has_name {
            return None;
        }
        let is_the_place = |target: &Target, place: &Expr| match (target, place) {
            (Target::Table(table), Expr::Constant(field)) if *field == key => {
                match self.in_live.evaluate(prototype, table) {
                    Some(table) => table == Value::Object(holder),
                    None => is_self(table) && self.is_method_of(prototype, holder),
                }
            }
            (_, Expr::Global(global)) => global == name && self.live.globals().id() == Some(holder),
            (_, Expr::Upvalue(Upvalue { name: local, is_top_level: true })) => {
                local == name && self.in_live.top_local(prototype, local) == Some(holder)
            }
            _ => false,
        };
        let groups = prototype.decompiled().groups.iter();
        let mut stores =
            groups.flat_map(|group| group.stores.iter().map(move |store| (group, store)));
        let found = stores.find(|(group, store)| {
            store.value == Expr::Constant(value.clone())
                && is_the_place(&group.target, &store.place)
        });
        found.map(|(_, store)| store.pc)
    }

    /// Whether a live table has the function that an edited one stands for, or inherits it.
    fn is_method_of(&self, method: &Prototype, table: Id) -> bool {
        /// A class may be its own `__index`, so the search needs an end.
        const MAX_CLASSES: usize = 8;
        let index = Value::text("__index");
        let inherited = |table: &Value| {
            let class = self.live.field(&self.live.table(table)?.metatable, &index);
            Some(class.clone())
        };
        let classes =
            std::iter::successors(Some(Value::Object(table)), inherited).take(MAX_CLASSES);
        let entries =
            classes.filter_map(|it| self.live.table(&it)).flat_map(|table| &table.entries);
        let mut functions = entries.filter_map(|(_, value)| self.live.prototype(value));
        functions.any(|function| self.pairing.successors.get(&function) == Some(&method.id))
    }
}

fn is_self(table: &Expr) -> bool {
    matches!(table, Expr::Local { name, is_parameter: true } if **name == *b"self")
}
