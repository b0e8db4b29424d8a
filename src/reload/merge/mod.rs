//! Working out what an edit changes: a three-way merge of Lua heaps, on plain data.
//!
//! The three are what the old top level set up, what the new one sets up, and the live game.
//! `code` matches old functions with new ones, [`pairing`] old objects with new ones, and
//! [`identity`] old objects with live ones. [`plan`] then lists what to do to the live heap.

mod functions;
pub mod identity;
mod lists;
mod moved;
mod pairing;
mod plan;
mod splice;
mod values;

pub use moved::drop_leftovers;
pub use plan::{Make, Plan, Summary, Write, plan};

use super::code::Code;
use crate::lua::graph::{Graph, Kind};

/// What running some top level left behind.
pub struct Version {
    pub graph: Graph,
    pub code: Code,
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
