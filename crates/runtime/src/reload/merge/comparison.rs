//! What differs between base and edited. No live heap plays a part, so one comparison serves the running game and each
//! earlier state of it that a save goes back to.

use std::sync::Arc;

use super::pairing::{Known, Pairing};
use super::renames::Renames;
use crate::lua::graph::{Graph, Id, Kind, Table, Value};
use crate::reload::code::{Successors, find_successors};
use crate::reload::version::Version;

/// What the code of two versions shows.
#[derive(Clone)]
pub struct CodeChanges {
    pub successors: Successors,
    renames: Arc<Renames>,
}

impl CodeChanges {
    /// `live` is seldom called.
    pub fn find(base: &Version, edited: &Version, live: impl FnOnce() -> Graph) -> Self {
        let successors = find_successors(&base.code, &edited.code);
        let renames = Renames::find(base, edited, live, &successors).into();
        Self { successors, renames }
    }
}

pub struct Comparison {
    /// With the new names, so that comparing needs no thought of renames.
    pub base: Arc<Version>,
    pub edited: Arc<Version>,
    pub renames: Arc<Renames>,
    pub pairing: Pairing,
    pub code_changes: CodeChanges,
}

/// A pair of objects that differ.
#[derive(Clone)]
pub struct Change {
    pub base: Id,
    pub edited: Id,
    /// For tables of which only some entries count: the two with just those.
    pub narrowed: Option<(Table, Table)>,
}

impl Comparison {
    pub fn new(
        mut base: Arc<Version>,
        edited: Arc<Version>,
        code_changes: CodeChanges,
        known: &Known,
    ) -> Self {
        let CodeChanges { successors, renames } = code_changes.clone();
        if !renames.is_empty() {
            renames.apply(&mut Arc::make_mut(&mut base).graph);
        }
        let pairing = Pairing::find(&base, &edited, successors, known);
        Self { base, edited, renames, pairing, code_changes }
    }

    /// The tables and upvalues that differ. The globals always count, as a local may have become one.
    pub fn changes(&self) -> Vec<Change> {
        let globals = self.base.graph.globals().id();
        let pairs = self.pairing.pairs();
        let changed =
            pairs.filter(|&(base, edited)| Some(base) == globals || self.differ(base, edited));
        changed.map(|(base, edited)| Change { base, edited, narrowed: None }).collect()
    }

    /// Whether two tables or two upvalues hold different values.
    pub fn differ(&self, base: Id, edited: Id) -> bool {
        match (&self.base.graph[base], &self.edited.graph[edited]) {
            (Kind::Table(base), Kind::Table(edited)) => self.tables_differ(base, edited),
            (Kind::Upvalue { value: base, .. }, Kind::Upvalue { value: edited, .. }) => {
                !self.pairing.is_unchanged(base, edited)
            }
            _ => false,
        }
    }

    pub fn tables_differ(&self, base: &Table, edited: &Table) -> bool {
        let is_kept = |(key, value): &(Value, Value)| {
            let key = key.translate(&self.pairing.edited_of);
            key.is_some_and(|key| self.pairing.is_unchanged(value, edited.get(&key)))
        };
        base.entries.len() != edited.entries.len()
            || !self.pairing.is_unchanged(&base.metatable, &edited.metatable)
            || !(base.entries == edited.entries && base.entries.iter().all(is_plain)
                || base.entries.iter().all(is_kept))
    }

    /// The two tables of a change, if it is one of tables.
    pub fn tables<'a>(&'a self, change: &'a Change) -> Option<(&'a Table, &'a Table)> {
        match &change.narrowed {
            Some((base, edited)) => Some((base, edited)),
            None => self.base.table(change.base).zip(self.edited.table(change.edited)),
        }
    }
}

fn is_plain((key, value): &(Value, Value)) -> bool {
    key.is_primitive() && value.is_primitive()
}
