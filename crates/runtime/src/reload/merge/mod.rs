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
//!
//! A frame of play that has built something is merged in the same way. Base and edited are then the game after that
//! frame, played under the old code and under the new.

mod buckets;
mod closures;
mod comparison;
mod conflicts;
mod copies;
mod evaluate;
mod filings;
mod identity;
mod initial_values;
mod lists;
mod loops;
mod moved;
mod pairing;
mod plan;
mod positions;
mod renames;
mod resume;
mod store_edits;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};

pub use comparison::{Change, CodeChanges, Comparison};
pub use identity::{Anchors, drop_leftovers, shared_objects};
pub use pairing::Known;
pub use plan::{Make, Plan, Slot, Successions, Write};

use super::version::Version;
use crate::lua::graph::{Id, PrototypeId};
use crate::lua::layout::Serial;
use identity::Identities;
use plan::Planner;

/// For each object of a frame that has been played again: what the edited code made of it.
pub type Replayed<'a> = FxHashMap<Serial, (&'a Version, Id)>;

/// All that one save does to one heap.
pub struct Edit<'a> {
    pub set_up: &'a Comparison,
    pub changes: &'a [Change],
    pub anchors: Anchors<'a>,
    /// By edited id: the serial that a copy of the object is to have. So it is the same in each heap that gets the edit.
    pub serials: &'a [Option<Serial>],
    /// From the plan that led to the base.
    pub earlier: &'a Successions,
    /// The oldest first.
    pub builds: &'a [Build<'a>],
    pub replayed: &'a Replayed<'a>,
    /// The base functions that are to keep their old code.
    pub spared: &'a FxHashSet<PrototypeId>,
}

/// What the edit changes in the objects that one frame of play made.
pub struct Build<'a> {
    pub comparison: &'a Comparison,
    pub changes: Vec<Change>,
    /// By id: each object's serial in the game.
    pub base_serials: &'a [Option<Serial>],
    pub edited_serials: &'a [Option<Serial>],
    pub makers: &'a dyn Makers,
}

/// Who made the edited objects of a frame.
pub trait Makers {
    /// Whether the frame made it.
    fn is_new(&self, id: Id) -> bool;
    /// `file:line` of the code that asked for it.
    fn blame(&self, id: Id) -> Option<String>;
}

/// Lists what to do to the `live` heap.
pub fn plan(edit: &Edit, mut live: Version) -> Plan {
    let Comparison { base, renames, .. } = edit.set_up;
    let renamed_keys = if renames.is_empty() { Vec::new() } else { renames.apply(&mut live.graph) };
    let by_serial = live.graph.objects.iter().map(|object| object.serial).zip(0..).collect();
    let plan = Plan { names: renames.count(), by_serial, ..Plan::default() };

    let identities = Identities::find(base, &live, &plan.by_serial, edit.anchors);
    let mut planner = Planner::new(edit, edit.set_up, &live, identities, plan);
    planner.rename_keys(renamed_keys);
    planner.carry_globals_to_locals();
    planner.merge_values(edit.changes);
    if !edit.builds.is_empty() {
        planner.bring_in_top_locals();
    }
    for build in edit.builds {
        planner.plan = plan_build(edit, build, &live, std::mem::take(&mut planner.plan));
    }
    planner.merge_initial_values();
    planner.replace_closures();
    planner.count_changed_functions();
    planner.move_call_frames();
    planner.finish()
}

fn plan_build(edit: &Edit, build: &Build, live: &Version, plan: Plan) -> Plan {
    let mut identities = Identities::by_serial(&plan.by_serial, build.base_serials);
    // What the plan makes anew needs no merge.
    for id in &mut identities.live_of {
        id.take_if(|id| *id >= live.graph.objects.len());
    }
    identities.match_buckets(&build.comparison.base, live);
    let mut planner = Planner::new(edit, build.comparison, live, identities, plan);
    planner.turn_to(build);
    planner.merge_values(&build.changes);
    planner.replace_recaptured(&build.changes);
    planner.fill_copies();
    planner.plan
}
