//! Turns values of the edited version into live ones, and copies the objects that the game does not have yet:
//!
//! ```lua
//! hero = {}
//! boss = { target = hero }   -- an added line: `boss` is copied, and its `target` is the live hero
//! ```

use rustc_hash::FxHashSet;

use super::plan::{Make, Planner, Slot};
use crate::lua::graph::{Id, Kind, Value};
use crate::reload::align::matched;
use crate::reload::version::Version;

impl<'a> Planner<'a> {
    /// Makes sure that all which the edited functions can reach is in the game, for what play has built to refer to.
    pub fn bring_in_top_locals(&mut self) {
        let used = self.edited.graph.used_upvalues();
        for (_, id) in self.edited.graph.top_locals() {
            if used.contains(&id) {
                self.find_or_copy(id);
            }
        }
        self.fill_copies();
    }

    pub fn fill_copies(&mut self) {
        while let Some((original, copy)) = self.unfilled.pop() {
            self.fill(original, copy);
        }
        // An object may also have been given a live one in another way than by a copy.
        for (id, live) in matched(&self.live_of) {
            if let Some(&Some(serial)) = self.serials.get(id) {
                let is_first = *self.plan.by_serial.entry(serial).or_insert(live) == live;
                if is_first && live >= self.live.objects.len() {
                    self.plan.new_serials.entry(live).or_insert(serial);
                }
            }
        }
    }

    /// An edited value as a live one. An object that cannot be copied becomes nil.
    pub fn edited_to_live(&mut self, value: &Value) -> Value {
        let Some(id) = value.id() else { return value.clone() };
        self.find_or_copy(id).map_or(Value::Nil, Value::Object)
    }

    /// The live object that stands for an edited one. If there is none, this plans a copy.
    pub fn find_or_copy(&mut self, id: Id) -> Option<Id> {
        if let Some(live) = self.live_of[id] {
            return Some(live);
        }
        let Version { graph, code, .. } = self.edited;
        let make = match &graph[id] {
            Kind::Table(table) => Make::Table { sites: self.edited.sites(table.lineage).clone() },
            Kind::Upvalue { home, .. } => Make::Upvalue { is_top_level: home.is_some() },
            Kind::Closure { prototype, upvalues } if code.functions.contains_key(prototype) => {
                let copies = upvalues.iter().filter_map(|(_, id)| self.find_or_copy(*id));
                Make::Closure { prototype: *prototype, upvalues: copies.collect(), replaces: None }
            }
            // A C function trusts its upvalues, so it is copied whole or not at all.
            Kind::Native { function, upvalues } if upvalues.iter().all(|it| self.can_copy(it)) => {
                Make::Native { function: *function, upvalues: upvalues.len() }
            }
            Kind::Coroutine { started: false, .. } => Make::Coroutine,
            kind => {
                self.note_not_copied(kind);
                return None;
            }
        };
        let copy = self.make(make);
        self.live_of[id] = Some(copy);
        self.unfilled.push((id, copy));
        Some(copy)
    }

    /// For a frame of play: whether a value can be brought into the game whole. If not, a note says why.
    pub fn can_bring_in(&mut self, value: &Value) -> bool {
        let (Some(first), Some(makers)) = (value.id(), self.makers) else { return true };
        let (mut pending, mut seen) = (vec![first], FxHashSet::from_iter([first]));
        while let Some(id) = pending.pop() {
            if self.live_of[id].is_some() {
                continue;
            }
            let kind = &self.edited.graph[id];
            let why = match kind {
                // The copy of a bucket leaves it out.
                _ if self.withheld.edited.contains(&Value::Object(id)) => continue,
                _ if !makers.is_new(id) || self.pairing.base_of[id].is_some() => {
                    "it needs an object that the game no longer has"
                }
                Kind::Coroutine { started: true, .. } => "it has a coroutine that has started",
                Kind::Closure { prototype, .. }
                    if !self.edited.code.functions.contains_key(prototype) =>
                {
                    "it needs code that the game has not loaded"
                }
                _ => {
                    pending.extend(kind.children().into_iter().filter(|&id| seen.insert(id)));
                    continue;
                }
            };
            let text = format!("what this makes cannot be added to the game in play, as {why}");
            self.note(self.position_of_object(Some(first)), &text);
            return false;
        }
        true
    }

    /// Whether an edited value is sure to have a live counterpart.
    fn can_copy(&self, value: &Value) -> bool {
        match self.edited.graph.kind(value) {
            Some(Kind::Table(_) | Kind::Coroutine { started: false, .. }) => true,
            _ => value.translate(&self.live_of).is_some(),
        }
    }

    /// The note points at the coroutine's function if it can, and otherwise at the start of the cart.
    fn note_not_copied(&mut self, mut kind: &'a Kind) {
        let Version { graph, code, .. } = self.edited;
        // `coroutine.wrap` keeps its coroutine in its first upvalue.
        if let Kind::Native { upvalues, .. } = kind {
            kind = upvalues.first().and_then(|first| graph.kind(first)).unwrap_or(kind);
        }
        let body =
            if let Kind::Coroutine { body, .. } = kind { graph.prototype(body) } else { None };
        let mut candidates = body.into_iter().chain(code.chunks.first().map(|it| it.top_level));
        let position = candidates.find_map(|id| Some(code.functions.get(&id)?.position(0)));
        let text = "a coroutine or iterator that the set-up has already started cannot be brought into the game";
        self.note(position.unwrap_or_default(), text);
    }

    fn fill(&mut self, original: Id, copy: Id) {
        match &self.edited.graph[original] {
            Kind::Table(table) => {
                for (key, value) in &self.as_copied(original, table).entries {
                    let key = self.edited_to_live(key);
                    let value = self.edited_to_live(value);
                    self.set_field(copy, key, value);
                }
                self.fill_slot(copy, Slot::Metatable, &table.metatable);
            }
            // Nil is not written, as `initial_values` may have given the upvalue a value already.
            Kind::Upvalue { value: Value::Nil, .. } | Kind::Closure { .. } | Kind::Userdata => {}
            Kind::Upvalue { value, .. } => self.fill_slot(copy, Slot::Contents, value),
            Kind::Native { upvalues, .. } => {
                for (index, value) in upvalues.iter().enumerate() {
                    self.fill_slot(copy, Slot::NativeUpvalue(index), value);
                }
            }
            Kind::Coroutine { body, .. } => self.fill_slot(copy, Slot::Body, body),
        }
    }

    fn fill_slot(&mut self, copy: Id, slot: Slot, edited: &Value) {
        let value = self.edited_to_live(edited);
        self.write(copy, slot, value);
    }
}
