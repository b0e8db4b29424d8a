//! The list of changes to the live heap, and bringing objects of the new top level into it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Version;
use super::identity::Identities;
use super::pairing::Pairing;
use crate::lua::graph::{Graph, Home, Id, Kind, Text, Value};
use crate::lua::layout::TValue;
use crate::lua::lineage::{Lineage, Site};
use crate::reload::renames::Renames;

/// In a plan, ids are those of the live graph, and go on from there for the objects that it makes.
#[derive(Default)]
pub struct Plan {
    pub makes: Vec<Make>,
    pub writes: Vec<Write>,
    /// Top-level locals that no function uses just now, to be kept for a later edit.
    pub dormant: Vec<Id>,
    /// By id in the new version: what stands for it in the live heap.
    pub live_of: Vec<Option<Id>>,
    /// In the order of their coroutines, and within one from the top of its stack down.
    pub moves: Vec<Move>,
    /// The live tables that gain a key.
    pub growing: FxHashSet<Id>,
    /// A table, a key of it, and that key's new name.
    pub renamed_keys: Vec<(Id, Value, Value)>,
    pub successions: Successions,
    /// For the author: how many things have changed, and what could not be applied.
    pub functions: usize,
    pub values: usize,
    pub names: usize,
    pub notes: Vec<String>,
    /// How the game competes with an edited value, if it does.
    pub rival: Option<String>,
}

/// For each site of an earlier version that some live lineage has, the site that stands for it now.
pub type Successions = FxHashMap<Site, Site>;

/// A suspended call that goes on in the new body of its function.
pub struct Move {
    pub coroutine: Id,
    pub slot: usize,
    pub pc: usize,
    /// For each local at `pc`, the register that holds it now.
    pub sources: Vec<u8>,
    /// For each of them, a new value if it is a loop's limit or step that has been edited. Otherwise nil.
    pub bounds: Vec<TValue>,
    /// What to say if the VM refuses.
    pub note: String,
}

pub enum Make {
    /// Its lineage is this one, with the site added.
    Table {
        lineage: Lineage,
        site: Option<Site>,
    },
    Cell {
        is_top_level: bool,
    },
    /// One that `replaces` another takes its identity, and every reference to it.
    Closure {
        function: u64,
        cells: Vec<Id>,
        replaces: Option<Id>,
    },
    Native {
        function: usize,
        upvalues: usize,
    },
    Coroutine,
}

pub enum Write {
    Field { table: Id, key: Value, value: Value },
    Metatable { table: Id, value: Value },
    Cell { cell: Id, value: Value },
    Upvalue { native: Id, index: usize, value: Value },
    Body { coroutine: Id, value: Value },
}

pub(super) struct Planner<'a> {
    pub old: &'a Version,
    pub new: &'a Version,
    pub live: &'a Graph,
    pub pairing: Pairing,
    /// By id in the old version.
    pub live_of_old: Vec<Option<Id>>,
    pub stand_ins: FxHashSet<Id>,
    pub renames: &'a Renames,
    /// The top-level locals of the old, the new and the live heap.
    pub top_cells: [FxHashMap<&'a Home, Id>; 3],
    /// The fields that the plan already writes.
    pub written: FxHashSet<(Id, Value)>,
    /// The names whose rivals have been searched for.
    pub searched: FxHashSet<Text>,
    pub plan: Plan,
    /// The names of the functions that stand for no old one.
    pub added_names: FxHashSet<&'a [u8]>,
    /// Objects of the new version that have been made, but not yet filled.
    unfilled: Vec<(Id, Id)>,
}

impl<'a> Planner<'a> {
    pub fn new(
        [old, new]: [&'a Version; 2],
        live: &'a Graph,
        pairing: Pairing,
        Identities { live_of: live_of_old, stand_ins, .. }: Identities,
        renames: &'a Renames,
    ) -> Self {
        let live_of = pairing.old_of.iter().map(|was| live_of_old[(*was)?]).collect();
        let successors: FxHashSet<_> = pairing.functions.values().collect();
        let added = new.code.functions.keys().filter(|id| !successors.contains(id));
        Self {
            added_names: added.filter_map(|id| new.code.name(*id)).collect(),
            plan: Plan { live_of, names: renames.count(), ..Plan::default() },
            top_cells: [&old.graph, &new.graph, live]
                .map(|graph| graph.top_cells().into_iter().collect()),
            written: FxHashSet::default(),
            searched: FxHashSet::default(),
            unfilled: Vec::new(),
            old,
            new,
            live,
            pairing,
            live_of_old,
            stand_ins,
            renames,
        }
    }

    /// Moves each value from its old key to its new one. `live` has the new keys already.
    pub fn rename_keys(&mut self, renamed: Vec<(Id, Value, Value)>) {
        for (table, old, new) in &renamed {
            let value = self
                .live
                .table(&Value::Object(*table))
                .map_or(Value::Nil, |it| it.get(new).clone());
            self.plan.writes.push(Write::Field {
                table: *table,
                key: old.clone(),
                value: Value::Nil,
            });
            self.plan.writes.push(Write::Field { table: *table, key: new.clone(), value });
            self.plan.growing.insert(*table);
        }
        self.plan.renamed_keys = renamed;
    }

    pub fn finish(mut self) -> Plan {
        while let Some((from, made)) = self.unfilled.pop() {
            self.fill(from, made);
        }
        self.keep_dormant_cells();
        self.plan
    }

    pub fn make(&mut self, make: Make) -> Id {
        self.plan.makes.push(make);
        self.live.objects.len() + self.plan.makes.len() - 1
    }

    /// A value of the new version as a live one. What has no counterpart yet is copied in.
    pub fn bring(&mut self, value: &Value) -> Value {
        value
            .id()
            .map_or(value.clone(), |id| self.bring_object(id).map_or(Value::Nil, Value::Object))
    }

    pub fn bring_object(&mut self, id: Id) -> Option<Id> {
        if let Some(live) = self.plan.live_of[id] {
            return Some(live);
        }
        let new = self.new;
        let make = match &new.graph.objects[id].kind {
            Kind::Table(table) => Some(Make::Table { lineage: table.lineage, site: None }),
            Kind::Cell { home, .. } => Some(Make::Cell { is_top_level: home.is_some() }),
            Kind::Closure { function, cells } if new.code.functions.contains_key(function) => {
                let cells = cells.iter().filter_map(|(_, cell)| self.bring_object(*cell)).collect();
                Some(Make::Closure { function: *function, cells, replaces: None })
            }
            Kind::Native { function, upvalues }
                if upvalues.iter().all(|value| self.can_bring(value)) =>
            {
                Some(Make::Native { function: *function, upvalues: upvalues.len() })
            }
            Kind::Coroutine { started: false, .. } => Some(Make::Coroutine),
            _ => None,
        };
        if make.is_none() {
            self.note_not_copied(id);
        }
        let made = self.make(make?);
        self.plan.live_of[id] = Some(made);
        self.unfilled.push((id, made));
        Some(made)
    }

    /// Only a coroutine that has started, or what wraps one, cannot be copied.
    fn note_not_copied(&mut self, id: Id) {
        let (graph, code) = (&self.new.graph, &self.new.code);
        let coroutine = match &graph.objects[id].kind {
            Kind::Native { upvalues, .. } => upvalues.first().and_then(|first| graph.kind(first)),
            other => Some(other),
        };
        let body = match coroutine {
            Some(Kind::Coroutine { body, .. }) => {
                graph.function(body).filter(|it| code.functions.contains_key(it))
            }
            _ => None,
        };
        let place =
            body.or(code.chunks.first().map(|chunk| chunk.root)).map(|it| code.position(it, 0));
        let note = "a coroutine or iterator that the set-up has already started cannot be brought into the game";
        self.plan.notes.push(format!("{}: {note}", place.unwrap_or_default()));
    }

    /// C functions trust their upvalues, so one is copied whole or not at all.
    fn can_bring(&self, value: &Value) -> bool {
        value.id().is_none_or(|id| self.plan.live_of[id].is_some())
            || matches!(
                self.new.graph.kind(value),
                Some(Kind::Table(_) | Kind::Coroutine { started: false, .. })
            )
    }

    fn fill(&mut self, from: Id, made: Id) {
        let new = self.new;
        match &new.graph.objects[from].kind {
            Kind::Table(table) => {
                for (key, value) in &table.entries {
                    let (key, value) = (self.bring(key), self.bring(value));
                    self.set_field(made, key, value);
                }
                let value = self.bring(&table.metatable);
                self.plan.writes.push(Write::Metatable { table: made, value });
            }
            // It may have been given its first value already.
            Kind::Cell { value: Value::Nil, .. } => {}
            Kind::Cell { value, .. } => {
                let value = self.bring(value);
                self.plan.writes.push(Write::Cell { cell: made, value });
            }
            Kind::Native { upvalues, .. } => {
                for (index, value) in upvalues.iter().enumerate() {
                    let value = self.bring(value);
                    self.plan.writes.push(Write::Upvalue { native: made, index, value });
                }
            }
            Kind::Coroutine { body, .. } => {
                let value = self.bring(body);
                self.plan.writes.push(Write::Body { coroutine: made, value });
            }
            Kind::Closure { .. } | Kind::Userdata => {}
        }
    }

    pub fn set_field(&mut self, table: Id, key: Value, value: Value) {
        if key != Value::Nil {
            if let Some(Kind::Table(live)) = self.live.objects.get(table).map(|object| &object.kind)
            {
                self.plan.growing.extend((*live.get(&key) == Value::Nil).then_some(table));
                self.written.insert((table, key.clone()));
            }
            self.plan.writes.push(Write::Field { table, key, value });
        }
    }

    fn keep_dormant_cells(&mut self) {
        let is_used = self.new.graph.used_cells();
        let unused = self.new.graph.top_cells().into_iter().filter(|(_, cell)| !is_used[*cell]);
        self.plan.dormant = unused.filter_map(|(_, cell)| self.plan.live_of[cell]).collect();
    }
}
