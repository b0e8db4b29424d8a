//! The list of changes to the live heap, and bringing objects of the new top level into it.

use rustc_hash::FxHashSet;

use super::Version;
use super::pairing::Pairing;
use crate::lua::graph::{Graph, Id, Kind, Value};

/// In a plan, ids are those of the live graph, and go on from there for the objects that it makes.
#[derive(Default)]
pub struct Plan {
    pub makes: Vec<Make>,
    pub writes: Vec<Write>,
    /// Top-level locals that no function uses just now, to be kept for a later edit.
    pub dormant: Vec<Id>,
    /// By id in the new version: what stands for it in the live heap.
    pub live_of: Vec<Option<Id>>,
    pub summary: Summary,
}

pub enum Make {
    Table,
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

/// What to tell the author.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub functions: usize,
    pub values: usize,
    pub boot_edited: bool,
    /// Closures made in play whose new body needs a variable that they do not have.
    pub stale_closures: usize,
    /// Started coroutines and iterators of the new top level, which cannot be copied.
    pub not_copied: usize,
}

pub(super) struct Planner<'a> {
    pub old: &'a Version,
    pub new: &'a Version,
    pub live: &'a Graph,
    pub pairing: Pairing,
    /// By id in the old version.
    pub live_of_old: &'a [Option<Id>],
    pub plan: Plan,
    /// The names of the functions that stand for no old one.
    pub added_names: FxHashSet<&'a [u8]>,
    /// Objects of the new version that have been made, but not yet filled.
    unfilled: Vec<(Id, Id)>,
}

/// `certain` pairs ids of `old` with ids of `new`; `live_of_old` is by id of `old`.
pub fn plan(
    old: &Version,
    new: &Version,
    live: &Graph,
    live_of_old: &[Option<Id>],
    certain: &[(Id, Id)],
) -> Plan {
    let pairing = Pairing::new(old, new, certain);
    let live_of = pairing.old_of.iter().map(|was| live_of_old[(*was)?]).collect();
    let plan = Plan { live_of, ..Plan::default() };
    let successors: FxHashSet<_> = pairing.functions.values().collect();
    let added = new.code.functions.keys().filter(|id| !successors.contains(id));
    let added_names = added.filter_map(|id| new.code.name(*id)).collect();
    let mut planner =
        Planner { old, new, live, pairing, live_of_old, plan, added_names, unfilled: Vec::new() };
    planner.carry_globals_to_locals();
    planner.merge_values();
    planner.replace_closures();
    while let Some((from, made)) = planner.unfilled.pop() {
        planner.fill(from, made);
    }
    planner.keep_dormant_cells();
    planner.plan
}

impl Planner<'_> {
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
            Kind::Table(_) => Some(Make::Table),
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
        self.plan.summary.not_copied += usize::from(make.is_none());
        let made = self.make(make?);
        self.plan.live_of[id] = Some(made);
        self.unfilled.push((id, made));
        Some(made)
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
            self.plan.writes.push(Write::Field { table, key, value });
        }
    }

    fn keep_dormant_cells(&mut self) {
        let is_used = self.new.graph.used_cells();
        let unused = self.new.graph.top_cells().into_iter().filter(|(_, cell)| !is_used[*cell]);
        self.plan.dormant = unused.filter_map(|(_, cell)| self.plan.live_of[cell]).collect();
    }
}
