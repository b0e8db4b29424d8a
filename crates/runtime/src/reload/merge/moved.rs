//! Tells a variable that the author deleted from one that only moved, which keeps its live value.
//!
//! ```lua
//! score = 0                         -- base
//! local score = 0                   -- moved to a top-level local
//! function start() score = 0 end    -- moved into a function
//! ```
//!
//! After either edit the set-up no longer makes a global `score`, yet the player should not lose their points. A
//! variable that moves and gets another value is an ordinary edit, and is left to `values`.

use std::collections::BTreeMap;

use super::plan::{Make, Planner, Slot};
use crate::lua::graph::{Home, Kind, Value};

impl Planner<'_> {
    /// Gives each global that has become a top-level local its live value.
    pub fn carry_globals_to_locals(&mut self) {
        let (base, edited) = (&self.base.graph, &self.edited.graph);
        let used = edited.used_upvalues();
        for (Home { name, .. }, local) in edited.top_locals() {
            let live_value = self.live.global(name);
            let was_global = *base.global(name) != Value::Nil || *live_value != Value::Nil;
            if was_global
                && *edited.global(name) == Value::Nil
                && used.contains(&local)
                && self.pairing.base_of[local].is_none()
                && self.pairing.is_unchanged(base.global(name), edited.value_of(local))
            {
                let upvalue = self.make(Make::Upvalue { is_top_level: true });
                self.live_of[local] = Some(upvalue);
                self.write(upvalue, Slot::Contents, live_value.clone());
            }
        }
    }

    /// The names and live values of the top-level locals that have become globals.
    pub fn former_locals(&self) -> BTreeMap<Value, Value> {
        let (base, edited) = (&self.base.graph, &self.edited.graph);
        let mut globals = BTreeMap::new();
        // Of several locals with one name, the first wins.
        for (Home { name, .. }, local) in base.top_locals().into_iter().rev() {
            let is_global = *edited.global(name) != Value::Nil
                || (self.edited.code.assigned_globals.contains(name)
                    && *self.live.global(name) == Value::Nil);
            if is_global
                && *base.global(name) == Value::Nil
                && self.pairing.edited_of[local].is_none()
                && self.pairing.is_unchanged(base.value_of(local), edited.global(name))
                && let Some(live_id) = self.identities.live_of[local]
            {
                globals.insert(Value::Text(name.clone()), self.live.value_of(live_id).clone());
            }
        }
        globals
    }

    /// Whether to remove a field or global that the set-up no longer sets.
    pub fn should_remove(&self, key: &Value, base: &Value, live: &Value) -> bool {
        match key {
            _ if *live == Value::Nil => false,
            _ if self.is_of_play() => self.is_untouched(base, live),
            // The author has written `name = nil`.
            Value::Text(name) if self.edited.code.cleared.contains(name) => true,
            // The assignment may have moved into a function.
            Value::Text(name) if self.edited.code.assigned.contains(name) => {
                self.is_untouched(base, live) && self.is_deleted_function(base)
            }
            _ => self.is_untouched(base, live) || self.is_function(base),
        }
    }

    pub fn is_function(&self, base: &Value) -> bool {
        let kind = self.base.graph.kind(base);
        matches!(base, Value::Builtin(..))
            || matches!(kind, Some(Kind::Closure { .. } | Kind::Native { .. }))
    }

    /// Whether it is a function that the edited code has neither where it was, nor elsewhere under the same name.
    fn is_deleted_function(&self, base: &Value) -> bool {
        let Some(prototype) = self.base.graph.prototype(base) else { return false };
        let is_added =
            |name| self.pairing.added(&self.edited.code).any(|it| it.name.as_deref() == Some(name));
        !self.pairing.successors.contains_key(&prototype)
            && !self.base.code.name(prototype).is_some_and(is_added)
    }
}
