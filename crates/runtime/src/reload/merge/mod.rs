//! Works out what an edit changes, as a three-way merge of Lua heaps. It reads plain data and gives a [`Plan`]. It
//! never touches the VM.
//!
//! The three heaps are:
//!
//! - **base**: what the cart's set-up built before the edit;
//! - **edited**: what it builds after the edit;
//! - **live**: the running game, which began as the base.
//!
//! ```lua
//! hero = { x = 8,  hp = 3 }   -- base
//! hero = { x = 8,  hp = 5 }   -- edited
//! hero = { x = 40, hp = 3 }   -- live
//! hero = { x = 40, hp = 5 }   -- merged: only what differs between base and edited is written
//! ```
//!
//! Each heap has its own ids, so objects must be matched first. `pairing` matches base objects with edited ones, and
//! `identity` matches them with live ones. Each step in [`plan`] then adds one kind of change.

mod closures;
mod conflicts;
mod evaluate;
mod identity;
mod initial_values;
mod lists;
mod loops;
mod moved;
mod pairing;
mod plan;
mod renames;
mod resume;
mod store_edits;
mod values;

use std::borrow::Cow;
use std::sync::Arc;

pub use identity::{Anchors, drop_leftovers};
pub use plan::{Make, Plan, Slot, Successions, Write};

use super::code::{Code, find_successors};
use crate::lua::graph::{Graph, Kind};
use crate::lua::lineage::Lineages;
use evaluate::Evaluator;
use identity::Identities;
use pairing::Pairing;
use plan::Planner;
use renames::Renames;

/// Lists what to do to the `live` heap. `earlier` comes from the plan that led to `base`.
pub fn plan(
    base: &Version,
    edited: &Version,
    mut live: Graph,
    anchors: Anchors,
    lineages: &Lineages,
    earlier: &Successions,
) -> Plan {
    let successors = find_successors(&base.code, &edited.code);
    let renames = Renames::find(base, edited, &live, &successors);
    // Once all three graphs have the new names, comparing them needs no thought of renames.
    let mut base = Cow::Borrowed(base);
    let mut renamed_keys = Vec::new();
    if !renames.is_empty() {
        renames.apply(&mut base.to_mut().graph);
        renamed_keys = renames.apply(&mut live);
    }

    let identities = Identities::find(&base, &edited.graph, &live, anchors);
    let pairing = Pairing::find(&base, edited, successors, &identities.shared);
    let live_of = pairing.base_of.iter().map(|base_id| identities.live_of[(*base_id)?]).collect();
    let mut planner = Planner {
        plan: Plan { live_of, names: renames.count(), ..Plan::default() },
        added_names: pairing.added(&edited.code).filter_map(|it| it.name.as_deref()).collect(),
        in_base: Evaluator::new(&base.graph, &renames),
        in_edited: Evaluator::new(&edited.graph, &renames),
        in_live: Evaluator::new(&live, &renames),
        written: Default::default(),
        searched: Default::default(),
        unfilled: Vec::new(),
        base: &base,
        edited,
        live: &live,
        pairing,
        identities,
        renames: &renames,
        earlier,
    };
    planner.rename_keys(renamed_keys);
    planner.carry_globals_to_locals();
    planner.merge_values();
    planner.merge_initial_values(lineages);
    planner.replace_closures();
    planner.count_changed_functions();
    planner.move_call_frames();
    planner.finish()
}

/// The heap that one text of the cart sets up, and the code that it compiles.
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
        // The copies of a chunk's prototypes are about as large again as its bytecode.
        let code = self.code.chunks.iter().map(|chunk| 2 * chunk.bytecode.len());
        size_of_val(&self.graph.objects[..]) + entries.chain(code).sum::<usize>()
    }
}
