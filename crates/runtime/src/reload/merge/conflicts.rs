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
use crate::lua::graph::{Text, Value};
use crate::reload::bytecode::Upvalue;
use crate::reload::code::Prototype;
use crate::reload::decompile::{Expr, Target};

/// Each search goes through all of the code, so a save that edits many values makes only a few.
const MAX_SEARCHES: usize = 8;

impl Planner<'_> {
    /// Called when the variable or field `name` is about to take an edit.
    pub fn look_for_conflict(&mut self, name: &Text, base: &Value, live: &Value) {
        if self.plan.conflict.is_some() || !base.is_primitive() || *base == Value::Nil {
            return;
        }
        let shown = String::from_utf8_lossy(name);
        if base != live {
            self.plan.conflict = Some(format!("the game had changed `{shown}`"));
        } else if self.searched.len() < MAX_SEARCHES && self.searched.insert(name.clone()) {
            let prototypes = self.edited.code.functions.values();
            let stores = prototypes.filter_map(|it| Some((it, find_assignment(it, name, base)?)));
            let first = stores.min_by_key(|(it, pc)| (it.chunk, it.body.lines[*pc], it.id));
            self.plan.conflict = first.map(|(prototype, pc)| {
                format!("{} still gives `{shown}` the old value", prototype.position(pc))
            });
        }
    }
}

/// The pc at which a function other than a top level has `name = value` or `something.name = value`.
fn find_assignment(prototype: &Prototype, name: &Text, value: &Value) -> Option<usize> {
    let key = Value::Text(name.clone());
    // This spares most functions from being decompiled.
    let has_name =
        prototype.body.constants.contains(&key) || prototype.body.upvalue(name).is_some();
    if prototype.parent.is_none() || !has_name {
        return None;
    }
    let groups = prototype.decompiled().groups.iter().filter(|it| it.target != Target::Constructor);
    let store = groups.flat_map(|group| &group.stores).find(|store| {
        let is_named = match &store.place {
            Expr::Constant(place) => *place == key,
            Expr::Global(place) | Expr::Upvalue(Upvalue { name: place, .. }) => place == name,
            _ => false,
        };
        is_named && store.value == Expr::Constant(value.clone())
    });
    store.map(|store| store.pc)
}
