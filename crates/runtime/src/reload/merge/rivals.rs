//! Telling the author when an edited value competes with the game's own.
//!
//! Such an edit is applied, but a new game may not show it. That is worth a few words, and no warning.

use super::plan::Planner;
use crate::lua::graph::{Text, Value};
use crate::reload::code::Function;
use crate::reload::reading::{Expr, Target};

/// Each search goes through all of the code, so a save that edits many values makes only a few.
const SEARCH_LIMIT: usize = 8;

impl Planner<'_> {
    /// `name` began as `was`, is `now` in the game, and is about to take an edit.
    pub fn look_for_rival(&mut self, name: &Text, was: &Value, now: &Value) {
        if self.plan.rival.is_some() || was.id().is_some() || *was == Value::Nil {
            return;
        }
        let shown = String::from_utf8_lossy(name);
        if was != now {
            self.plan.rival = Some(format!("the game had changed `{shown}`"));
        } else if self.searched.len() < SEARCH_LIMIT && self.searched.insert(name.clone()) {
            let code = &self.new.code;
            let stores = code.functions.iter().filter_map(|(&id, function)| {
                let pc = store_of(function, name, was)?;
                Some((function.chunk, function.body.lines[pc], id, pc))
            });
            self.plan.rival = stores.min().map(|(.., id, pc)| {
                format!("{} still gives `{shown}` the old value", code.position(id, pc))
            });
        }
    }
}

/// Where a function other than a top level has `name = value` or `something.name = value`.
fn store_of(function: &Function, name: &Text, value: &Value) -> Option<usize> {
    let (body, key) = (&function.body, Value::Text(name.clone()));
    let has_name = body.constants.contains(&key) || body.upvalues.iter().any(|it| it.0 == *name);
    (function.maker.is_some() && has_name).then_some(())?;
    let groups = function.reading().groups.iter().filter(|group| group.target != Target::New);
    let store = groups.flat_map(|group| &group.stores).find(|store| {
        let is_named = match &store.place {
            Expr::Constant(place) => *place == key,
            Expr::Global(place) | Expr::Outer { name: place, .. } => place == name,
            _ => false,
        };
        is_named && store.value == Expr::Constant(value.clone())
    });
    store.map(|store| store.pc)
}
