//! Working out what an edit changes: a three-way merge of Lua heaps, on plain data.
//!
//! The three are what the old cart set up, what the new one sets up, and the live game. `pairing` matches
//! old objects with new ones, and `identity` with live ones. Each of the other files then adds one kind of
//! change to the [`Plan`].

mod evaluate;
mod functions;
mod identity;
mod initials;
mod lists;
mod loops;
mod moved;
mod pairing;
mod plan;
mod resume;
mod rivals;
mod values;

use std::sync::Arc;

pub use identity::Anchors;
pub use moved::drop_leftovers;
pub use plan::{Make, Plan, Successions, Write};

use super::code::{Code, successors};
use super::renames::Renames;
use crate::lua::graph::{Graph, Kind};
use crate::lua::lineage::Lineages;
use pairing::Pairing;
use plan::Planner;

/// Lists what to do to the `live` heap. `successions` are those of the plan that led to `old`.
pub fn plan(
    old: &Version,
    new: &Version,
    mut live: Graph,
    anchors: Anchors,
    lineages: &Lineages,
    successions: &Successions,
) -> Plan {
    let functions = successors(&old.code, &new.code);
    let renames =
        Renames::find([&old.code, &new.code], [&old.graph, &new.graph, &live], &functions);
    // With the new names in all three, nothing below needs to know of a rename.
    let mut respelled = (!renames.is_empty()).then(|| old.clone());
    respelled.iter_mut().for_each(|old| drop(renames.respell(&mut old.graph)));
    let renamed_keys = if renames.is_empty() { Vec::new() } else { renames.respell(&mut live) };
    let old = respelled.as_ref().unwrap_or(old);

    let identities = identity::find(old, &new.graph, &live, anchors);
    let pairing = Pairing::new(old, new, functions, &identities.certain);
    let mut planner = Planner::new([old, new], &live, pairing, identities, &renames);
    planner.rename_keys(renamed_keys);
    planner.carry_globals_to_locals();
    planner.merge_values();
    planner.merge_initial_values(lineages, successions);
    planner.replace_closures();
    planner.move_suspended_calls();
    planner.finish()
}

/// What running a cart's set-up left behind.
#[derive(Clone)]
pub struct Version {
    pub graph: Graph,
    pub code: Arc<Code>,
}

impl Version {
    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        let entries = self.graph.objects.iter().map(|object| match &object.kind {
            Kind::Table(table) => size_of_val(&table.entries[..]),
            _ => 0,
        });
        // What is noted of each function is about as large as its bytecode.
        let code = self.code.chunks.iter().map(|chunk| 2 * chunk.bytecode.len());
        size_of_val(&self.graph.objects[..]) + entries.chain(code).sum::<usize>()
    }
}
