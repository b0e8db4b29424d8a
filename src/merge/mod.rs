//! Working out what an edit changes: a three-way merge of Lua heaps, on plain data.
//!
//! The three are what the old top level set up, what the new one sets up, and the live game.
//! [`code`] matches old functions with new ones, [`pairing`] old objects with new ones, and
//! [`identity`] old objects with live ones. [`plan`] then lists what to do to the live heap.

pub mod code;
mod functions;
pub mod graph;
pub mod identity;
mod pairing;
mod plan;
mod values;

pub use plan::{Make, Plan, Summary, Write, plan};

use code::Code;
use graph::Graph;

/// What running some top level left behind.
pub struct Version {
    pub graph: Graph,
    pub code: Code,
}
