//! Replaces each live closure whose prototype has a successor with a closure of that successor.
//!
//! The work is in finding the upvalues, as the edited code may use others than the base did:
//!
//! ```lua
//! local STEP = 2
//! function counter(start)
//!   local n = start
//!   return function() n = n + 1 end
//! end
//! ```
//!
//! Edited to `n + STEP`, each counter keeps its own `n` and gains the top level's `STEP`. Edited to `n + start`, it
//! needs a `start` that was never captured. Only the frame that made the counter can tell that; without it the counter
//! keeps its old code. Suspended calls are left to `resume`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::Change;
use super::plan::{Make, Planner};
use crate::lua::graph::{Home, Id, Kind, PrototypeId, Text, Value, upvalue_named};
use crate::reload::bytecode::Upvalue;
use crate::reload::code::Prototype;

/// Where a new closure gets one of its upvalues.
enum Source {
    Live(Id),
    Edited(Id),
}

impl<'a> Planner<'a> {
    pub fn replace_closures(&mut self) {
        let edited = self.edited;
        // A closure that the set-up made has an edited counterpart, which shows what it is to become.
        let mut counterparts = FxHashMap::default();
        for (id, prototype, upvalues) in edited.graph.closures() {
            if let Some(live_id) = self.live_of[id] {
                counterparts.insert(live_id, (prototype, upvalues));
            }
        }

        for (id, current, own) in self.live.closures() {
            if self.plan.replaced.contains(&id) || self.edit.spared.contains(&current) {
                continue;
            }
            let (successor, edited_upvalues) = match counterparts.get(&id) {
                Some((prototype, upvalues)) => (Some(prototype), Some(*upvalues)),
                None => (self.pairing.successors.get(&current), None),
            };
            let Some(successor) = successor.and_then(|id| edited.code.functions.get(id)) else {
                if let Some(added) = self.possible_rewrite(current) {
                    let text =
                        "this function may be new, so closures made in play keep their old code";
                    self.note(added.position(0), text);
                }
                continue;
            };
            if successor.id == current {
                continue;
            }
            let upvalues = match edited_upvalues {
                Some(upvalues) => upvalues
                    .iter()
                    .map(|(name, id)| self.upvalue_from_set_up(name, *id, own))
                    .collect(),
                None => self.upvalues_by_name(successor, own),
            };
            if let Some(upvalues) = upvalues {
                self.make(Make::Closure { prototype: successor.id, upvalues, replaces: Some(id) });
            } else {
                let text = "closures made in play keep their old code, as this uses a local that they lack";
                self.note(successor.position(0), text);
            }
        }
    }

    /// For a frame of play: replaces the closures that the edited code makes with other upvalues.
    pub fn replace_recaptured(&mut self, changes: &[Change]) {
        for change in changes {
            let Some(id) = self.identities.live_of[change.base] else { continue };
            let Kind::Closure { prototype, upvalues } = &self.edited.graph[change.edited] else {
                continue;
            };
            let Some(Kind::Closure { upvalues: own, .. }) =
                self.live.objects.get(id).map(|it| &it.kind)
            else {
                continue;
            };
            let upvalue = |(name, edited): &(Text, Id)| {
                let is_shared = self.edited.graph.home(*edited).is_some();
                match upvalue_named(own, name) {
                    Some(id) if !is_shared && self.live.home(id).is_none() => Some(id),
                    _ if self.can_bring_in(&Value::Object(*edited)) => self.find_or_copy(*edited),
                    _ => None,
                }
            };
            if let Some(upvalues) = upvalues.iter().map(upvalue).collect()
                && self.edited.code.functions.contains_key(prototype)
                && self.plan.replaced.insert(id)
            {
                self.make(Make::Closure { prototype: *prototype, upvalues, replaces: Some(id) });
            }
        }
    }

    /// Counts the functions that were changed, deleted or added. Top levels do not count.
    pub fn count_changed_functions(&mut self) {
        let changed = self.base.code.functions.values().filter(|base| {
            let successor = self.pairing.successors.get(&base.id);
            successor.is_none_or(|id| self.edited.code.functions[id].hash != base.hash)
        });
        let all = changed.chain(self.pairing.added(&self.edited.code));
        self.plan.functions = all.filter(|prototype| prototype.parent.is_some()).count();
    }

    /// The live upvalue for one of an edited closure's, where the live closure now has `own`.
    fn upvalue_from_set_up(&mut self, name: &Text, edited: Id, own: &[(Text, Id)]) -> Option<Id> {
        // If the game has called the enclosing function again, the closure keeps the locals of that later call.
        if let Some(id) = upvalue_named(own, name)
            && self.live.home(id).is_none()
            && self.edited.graph.home(edited).is_none()
            && self.pairing.base_of[edited].is_some()
        {
            return Some(id);
        }
        self.find_or_copy(edited)
    }

    /// The upvalues for a closure made in play: those that it has, and top-level locals. `None` if it needs another.
    pub fn upvalues_by_name(
        &mut self,
        prototype: &Prototype,
        own: &[(Text, Id)],
    ) -> Option<Vec<Id>> {
        // Nothing is copied until all are known to be there.
        let mut sources = Vec::new();
        for Upvalue { name, is_top_level } in &prototype.body.upvalues {
            if let Some(id) = upvalue_named(own, name)
                && self.live.home(id).is_some() == *is_top_level
            {
                sources.push(Source::Live(id));
            } else if *is_top_level {
                let home = Home { chunk: prototype.chunk_name.clone(), name: name.clone() };
                sources.push(Source::Edited(self.in_edited.top_local_at(&home)?));
            } else {
                return None;
            }
        }
        let to_live = |source| match source {
            Source::Live(id) => Some(id),
            Source::Edited(id) => self.find_or_copy(id),
        };
        sources.into_iter().map(to_live).collect()
    }

    /// An anonymous function without a successor was deleted, unless its parent has gained another. This returns that
    /// other, which may be the same function rewritten.
    fn possible_rewrite(&self, id: PrototypeId) -> Option<&'a Prototype> {
        let (base, edited) = (&self.base.code, &self.edited.code);
        let successors = &self.pairing.successors;
        let parent = base.functions.get(&id).filter(|it| it.name.is_none())?.parent?;
        let siblings = base.functions[&parent].children.iter();
        let kept: FxHashSet<_> = siblings.filter_map(|id| successors.get(id)).collect();
        let edited_parent = &edited.functions[successors.get(&parent)?];
        edited
            .children(edited_parent)
            .find(|child| child.name.is_none() && !kept.contains(&child.id))
    }
}
