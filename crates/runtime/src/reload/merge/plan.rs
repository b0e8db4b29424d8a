//! The [`Plan`], which lists the changes to the live heap, and the [`Planner`] that the other files add them through.
//! It decides no edit itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::buckets::Counter;
use super::evaluate::Evaluator;
use super::filings::Withheld;
use super::identity::Identities;
use super::pairing::Pairing;
use super::renames::{RenamedKey, Renames};
use super::resume::FrameMove;
use super::{Build, Comparison, Edit, Makers};
use crate::lua::graph::{Graph, Id, Kind, PrototypeId, Text, Value};
use crate::lua::layout::Serial;
use crate::lua::lineage::Site;
use crate::reload::version::Version;

/// Its ids are those of the live graph. The objects that it makes take the ids after those, in order.
#[derive(Default)]
pub struct Plan {
    pub makes: Vec<Make>,
    /// Done in order, once all objects are made.
    pub writes: Vec<Write>,
    /// Top-level locals that no function uses now. They are kept alive, as a later edit may use them again.
    pub dormant: Vec<Id>,
    /// The serials that new objects are to have.
    pub new_serials: FxHashMap<Id, Serial>,
    /// By id in the edited set-up: the serial of what stands for it in the live heap.
    pub serials: Vec<Option<Serial>>,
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
    /// The names of the places that keep what play gave them, though the author has changed their first value.
    pub left_to_play: BTreeSet<String>,
    /// The names of the places in which the edit has reached what play built.
    pub reached_in_play: BTreeSet<String>,

    // The rest is what each step of planning must know of those before it.
    /// The live objects, and those to be made that have a serial.
    pub(super) by_serial: FxHashMap<Serial, Id>,
    /// The fields and upvalues of live objects that are written.
    pub(super) written: FxHashSet<(Id, Slot)>,
    /// The items that live lists will have.
    pub(super) lists: FxHashMap<Id, Vec<Value>>,
    pub(super) counters: Vec<Counter>,
    /// The live closures that are replaced.
    pub(super) replaced: FxHashSet<Id>,
    /// The names for which the code has been searched for a conflict.
    pub(super) searched: FxHashSet<Text>,
}

/// For each site that a live lineage has, the site that stands for it in the edited code.
pub type Successions = FxHashMap<Site, Site>;

/// An object to make. Only a closure is complete at once: a [`Write`] fills each of the others.
///
/// A table gets the lineage of these `sites`, the latest first. A closure that `replaces` another takes its serial, and every
/// reference to it.
pub enum Make {
    Table { sites: Arc<[Site]> },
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

/// Plans the merge of one [`Comparison`].
pub(super) struct Planner<'a> {
    pub edit: &'a Edit<'a>,
    pub comparison: &'a Comparison,
    pub base: &'a Version,
    pub edited: &'a Version,
    pub pairing: &'a Pairing,
    pub renames: &'a Renames,
    pub live_version: &'a Version,
    pub live: &'a Graph,
    pub identities: Identities,
    /// By edited id: the live object that stands for it.
    pub live_of: Vec<Option<Id>>,
    /// Only if the comparison is of a frame of play, and not of the set-up.
    pub makers: Option<&'a dyn Makers>,
    /// By edited id: the serial that its copy is to have.
    pub serials: &'a [Option<Serial>],
    pub in_base: Evaluator<'a>,
    pub in_edited: Evaluator<'a>,
    pub in_live: Evaluator<'a>,
    /// The buckets, by base id or by edited id, that have a merge of their own.
    pub met_buckets: FxHashSet<(Option<Id>, Option<Id>)>,
    pub withheld: Withheld,
    pub plan: Plan,
    /// The edited objects whose copies are still empty, each with its copy. Filling them later allows for cycles.
    pub unfilled: Vec<(Id, Id)>,
}

impl<'a> Planner<'a> {
    pub fn new(
        edit: &'a Edit<'a>,
        comparison: &'a Comparison,
        live: &'a Version,
        identities: Identities,
        plan: Plan,
    ) -> Self {
        let Comparison { base, edited, renames, pairing, .. } = comparison;
        Self {
            live_of: pairing.base_of.iter().map(|id| identities.live_of[(*id)?]).collect(),
            makers: None,
            serials: edit.serials,
            in_base: Evaluator::new(&base.graph, renames),
            in_edited: Evaluator::new(&edited.graph, renames),
            in_live: Evaluator::new(&live.graph, renames),
            met_buckets: FxHashSet::default(),
            withheld: Withheld::default(),
            unfilled: Vec::new(),
            live_version: live,
            live: &live.graph,
            edit,
            comparison,
            base,
            edited,
            pairing,
            renames,
            identities,
            plan,
        }
    }

    /// Makes it the planner of a frame of play. What is older than that frame is found by its serial, and never copied.
    pub fn turn_to(&mut self, build: &'a Build) {
        self.makers = Some(build.makers);
        self.serials = build.edited_serials;
        for (live, serial) in self.live_of.iter_mut().zip(build.edited_serials) {
            *live = live.or_else(|| self.plan.by_serial.get(serial.as_ref()?).copied());
        }
    }

    pub fn is_of_play(&self) -> bool {
        self.makers.is_some()
    }

    /// Whether a live object is of a frame that this save has played again.
    pub fn is_replayed(&self, live_id: Id) -> bool {
        self.edit.replayed.contains_key(&self.live.objects[live_id].serial)
    }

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
        self.fill_copies();
        self.renumber();
        self.recount();
        let used = self.edited.graph.used_upvalues();
        let unused =
            self.edited.graph.top_locals().into_iter().filter(|(_, id)| !used.contains(id));
        self.plan.dormant = unused.filter_map(|(_, id)| self.live_of[id]).collect();
        // A rebuilt object is play's own, and must be recognised anew by each save.
        let lasting = |live: &Option<Id>| {
            let id = live.filter(|id| !self.identities.rebuilt.contains(id))?;
            Some(self.live.objects.get(id)?.serial)
        };
        let serials = self.live_of.iter().zip(self.serials);
        self.plan.serials = serials.map(|(live, serial)| lasting(live).or(*serial)).collect();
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
            self.plan.written.insert((table, Slot::Field(key.clone())));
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
}
