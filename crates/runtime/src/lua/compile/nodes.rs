//! Where Lua would have put each field of a table that is made late. That decides the order of `pairs`.

use super::context::{Name, Unmade};
use crate::abi::compiled::NODE;
use crate::lua::layout::TString;

#[derive(Clone, Copy, Default)]
pub struct Node {
    /// Its place among the table's fields.
    pub field: Option<usize>,
    next: Option<usize>,
}

pub struct Nodes {
    pub nodes: Vec<Node>,
    /// No node from here up is free.
    last_free: usize,
}

impl Nodes {
    /// # Safety
    /// The names of its fields are alive.
    pub unsafe fn of(table: &Unmade) -> Self {
        // SAFETY: the caller says so.
        let hash =
            |name: Name| unsafe { (*std::ptr::with_exposed_provenance::<TString>(name)).hash };
        let hashes: Vec<_> = table.fields.iter().map(|(name, _)| hash(*name) as usize).collect();
        let mut nodes = Self::with_room(table.room);
        for field in 0..hashes.len() {
            if field == nodes.nodes.len() {
                let full = std::mem::replace(&mut nodes, Self::with_room(field + 1));
                full.nodes
                    .iter()
                    .rev()
                    .filter_map(|it| it.field)
                    .for_each(|old| nodes.insert(old, &hashes));
            }
            nodes.insert(field, &hashes);
        }
        nodes
    }

    pub fn count_for(fields: usize) -> usize {
        if fields == 0 { 0 } else { fields.next_power_of_two() }
    }

    fn with_room(fields: usize) -> Self {
        let count = Self::count_for(fields);
        Self { nodes: vec![Node::default(); count], last_free: count }
    }

    /// Brent's variation: a key that is not in its own node gives way to one that belongs there.
    fn insert(&mut self, field: usize, hashes: &[usize]) {
        let nodes = &mut self.nodes;
        let mask = nodes.len() - 1;
        let home = hashes[field] & mask;
        let Some(other) = nodes[home].field else {
            nodes[home].field = Some(field);
            return;
        };
        let free = nodes[..self.last_free]
            .iter()
            .rposition(|it| it.field.is_none())
            .expect("there is room");
        self.last_free = free;
        if hashes[other] & mask == home {
            nodes[free] = Node { field: Some(field), next: nodes[home].next };
            nodes[home].next = Some(free);
        } else {
            nodes.iter_mut().filter(|it| it.next == Some(home)).for_each(|it| it.next = Some(free));
            nodes[free] = nodes[home];
            nodes[home] = Node { field: Some(field), next: None };
        }
    }

    /// The word that follows a node's key: its tag, and how far it is to the next node of its chain.
    pub fn tag_and_link(&self, node: usize, tag: i32) -> i64 {
        let link = self.nodes[node].next.map_or(0, |next| next as i64 - node as i64);
        link << 32 | i64::from(tag)
    }

    /// In bytes from the first node.
    pub fn last_free_offset(&self) -> i32 {
        self.last_free as i32 * NODE
    }
}
