//! The [`Plan`], which lists the changes to the live heap, and the [`Planner`] that the other files add them through.
//!
//! This file decides no edit itself. It turns values of the edited version into live ones, and copies the objects
//! that the game does not have yet:
//!
//! ```lua
//! hero = {}
//! boss = { target = hero }   -- an added line: `boss` is copied, and its `target` is the live hero
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::Version;
use super::evaluate::Evaluator;
use super::identity::Identities;
use super::pairing::Pairing;
use super::renames::{RenamedKey, Renames};
use super::resume::FrameMove;
use crate::lua::graph::{Graph, Id, Kind, PrototypeId, Text, Value};
use crate::lua::lineage::{Lineage, Site};

/// Its ids are those of the live graph. The objects that it makes take the ids after those, in order.
#[derive(Default)]
pub struct Plan {
    pub makes: Vec<Make>,
    /// Done in order, once all objects are made.
    pub writes: Vec<Write>,
    /// Top-level locals that no function uses now. They are kept alive, as a later edit may use them again.
    pub dormant: Vec<Id>,
    /// By edited id: the live object that stands for it.
    pub live_of: Vec<Option<Id>>,
    /// In the order of their coroutines, and within one from the top of its stack down.
    pub moves: Vec<FrameMove>,
    /// The live tables that gain a key, which would upset a suspended `pairs` loop over them.
    pub growing: FxHashSet<Id>,
    pub renamed_keys: Vec<RenamedKey>,
    pub successions: Successions,
    /// For the author: how many things have changed, and what could not be applied.
    pub functions: usize,
    pub values: usize,
    pub names: usize,
    pub notes: Vec<String>,
    /// How the game competes with an edited value, if it does.
    pub conflict: Option<String>,
}

/// For each site that a live lineage has, the site that stands for it in the edited code.
pub type Successions = FxHashMap<Site, Site>;

/// An object to make. Only a closure is complete at once: a [`Write`] fills each of the others.
///
/// A table gets the `lineage` with the `site` added. A closure that `replaces` another takes its serial, and every
/// reference to it.
pub enum Make {
    Table { lineage: Lineage, site: Option<Site> },
    Upvalue { is_top_level: bool },
    Closure { prototype: PrototypeId, upvalues: Vec<Id>, replaces: Option<Id> },
    Native { function: usize, upvalues: usize },
    Coroutine,
}

pub struct Write {
    pub object: Id,
    pub slot: Slot,
    pub value: Value,
}

/// A place in an object that holds a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Slot {
    /// The field of a table that has this key.
    Field(Value),
    Metatable,
    /// What an upvalue holds.
    Contents,
    /// The upvalue of a C closure that has this index.
    NativeUpvalue(usize),
    /// The function of a coroutine that has not started.
    Body,
}

pub(super) struct Planner<'a> {
    pub base: &'a Version,
    pub edited: &'a Version,
    pub live: &'a Graph,
    pub pairing: Pairing,
    pub identities: Identities,
    pub renames: &'a Renames,
    /// The successions of the plan that led to `base`.
    pub earlier: &'a Successions,
    pub in_base: Evaluator<'a>,
    pub in_edited: Evaluator<'a>,
    pub in_live: Evaluator<'a>,
    /// The fields of live tables that the plan writes already, and the upvalues that have been given an initial value.
    pub written: FxHashSet<(Id, Slot)>,
    /// The names for which the code has been searched for a conflict.
    pub searched: FxHashSet<Text>,
    /// The names of the functions that the edit adds.
    pub added_names: FxHashSet<&'a [u8]>,
    pub plan: Plan,
    /// The edited objects whose copies are still empty, each with its copy. Filling them later allows for cycles.
    pub unfilled: Vec<(Id, Id)>,
}

impl<'a> Planner<'a> {
    /// Moves each value from its old key to its new one. The live graph has the new keys already, but the VM has not.
    pub fn rename_keys(&mut self, renamed: Vec<RenamedKey>) {
        for RenamedKey { table, old, new } in renamed.iter().cloned() {
            let value = self.live.field(&Value::Object(table), &new).clone();
            self.write(table, Slot::Field(old), Value::Nil);
            self.write(table, Slot::Field(new), value);
            self.plan.growing.insert(table);
        }
        self.plan.renamed_keys = renamed;
    }

    pub fn finish(mut self) -> Plan {
        while let Some((original, copy)) = self.unfilled.pop() {
            self.fill(original, copy);
        }
        let used = self.edited.graph.used_upvalues();
        let unused =
            self.edited.graph.top_locals().into_iter().filter(|(_, id)| !used.contains(id));
        self.plan.dormant = unused.filter_map(|(_, id)| self.plan.live_of[id]).collect();
        self.plan
    }

    /// Returns the id that the object will have.
    pub fn make(&mut self, make: Make) -> Id {
        self.plan.makes.push(make);
        self.live.objects.len() + self.plan.makes.len() - 1
    }

    /// Does nothing for the key nil, which is what a key becomes if it cannot be copied.
    pub fn set_field(&mut self, table: Id, key: Value, value: Value) {
        if key == Value::Nil {
            return;
        }
        if let Some(Kind::Table(live)) = self.live.objects.get(table).map(|object| &object.kind) {
            if *live.get(&key) == Value::Nil {
                self.plan.growing.insert(table);
            }
            self.written.insert((table, Slot::Field(key.clone())));
        }
        self.write(table, Slot::Field(key), value);
    }

    pub fn write(&mut self, object: Id, slot: Slot, value: Value) {
        self.plan.writes.push(Write { object, slot, value });
    }

    /// Tells the author of something that cannot be applied. `position` is `file:line`.
    pub fn note(&mut self, position: String, text: &str) {
        self.plan.notes.push(format!("{position}: {text}"));
    }

    /// A base value as a live one. `None` for an object that the game no longer has.
    pub fn base_to_live(&self, value: &Value) -> Option<Value> {
        value.translate(&self.identities.live_of)
    }

    /// An edited value as a live one. An object that cannot be copied becomes nil.
    pub fn edited_to_live(&mut self, value: &Value) -> Value {
        let Some(id) = value.id() else { return value.clone() };
        self.find_or_copy(id).map_or(Value::Nil, Value::Object)
    }

    /// The live object that stands for an edited one. If there is none, this plans a copy.
    pub fn find_or_copy(&mut self, id: Id) -> Option<Id> {
        if let Some(live) = self.plan.live_of[id] {
            return Some(live);
        }
        let Version { graph, code } = self.edited;
        let make = match &graph[id] {
            Kind::Table(table) => Make::Table { lineage: table.lineage, site: None },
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
        self.plan.live_of[id] = Some(copy);
        self.unfilled.push((id, copy));
        Some(copy)
    }

    /// Whether an edited value is sure to have a live counterpart.
    fn can_copy(&self, value: &Value) -> bool {
        match self.edited.graph.kind(value) {
            Some(Kind::Table(_) | Kind::Coroutine { started: false, .. }) => true,
            _ => value.translate(&self.plan.live_of).is_some(),
        }
    }

    /// The note points at the coroutine's function if it can, and otherwise at the start of the cart.
    fn note_not_copied(&mut self, mut kind: &'a Kind) {
        let Version { graph, code } = self.edited;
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
                for (key, value) in &table.entries {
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
