//! A heap together with the code that made it.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::code::Code;
use super::decompile::{Expr, StoreGroup};
use crate::lua::draws::Draws;
use crate::lua::graph::{Graph, Id, Kind, Table, Value};
use crate::lua::lineage::{Lineage, Lineages, Site};

/// What one text of the cart has built, in its set-up or by some frame.
#[derive(Clone)]
pub struct Version {
    pub graph: Graph,
    pub code: Arc<Code>,
    /// The random numbers that went into it.
    pub draws: Arc<Draws>,
    /// The sites of each lineage in the graph, the latest first. The numbers mean something else in another heap.
    lineages: FxHashMap<Lineage, Arc<[Site]>>,
    buckets: OnceLock<Vec<Id>>,
}

impl Version {
    pub fn new(graph: Graph, code: Arc<Code>, lineages: &Lineages, draws: Draws) -> Self {
        let mut sites = FxHashMap::default();
        let of_tables = graph.objects.iter().filter_map(|object| match &object.kind {
            Kind::Table(table) => Some(table.lineage),
            _ => None,
        });
        for lineage in of_tables.chain([graph.variables]) {
            sites.entry(lineage).or_insert_with(|| lineages.sites(lineage).collect());
        }
        Self { graph, code, draws: draws.into(), lineages: sites, buckets: OnceLock::new() }
    }

    /// The sites of a lineage of this graph, the latest first.
    pub fn sites(&self, lineage: Lineage) -> &Arc<[Site]> {
        &self.lineages[&lineage]
    }

    pub fn table(&self, id: Id) -> Option<&Table> {
        match &self.graph.objects.get(id)?.kind {
            Kind::Table(table) => Some(table),
            _ => None,
        }
    }

    /// The constructor that made a table.
    pub fn maker(&self, id: Id) -> Option<Site> {
        self.sites(self.table(id)?.lineage).last().copied()
    }

    /// The constructor of a **bucket**: a table that is made on demand, as the cells of a collision grid are. A bucket is
    /// known by its key alone, and who made it, the set-up or play, is an accident.
    pub fn bucket(&self, id: Id) -> Option<&StoreGroup> {
        let maker = self.maker(id)?;
        self.code.functions.get(&maker.function)?.on_demand_constructor(maker.pc)
    }

    pub fn is_bucket(&self, value: &Value) -> bool {
        value.id().is_some_and(|id| self.buckets().binary_search(&id).is_ok())
    }

    pub fn buckets(&self) -> &[Id] {
        let ids = 0..self.graph.objects.len();
        self.buckets.get_or_init(|| ids.filter(|&id| self.bucket(id).is_some()).collect())
    }

    /// The entries of a table. For a bucket, only those that were put into it after its constructor.
    pub fn contents(&self, id: Id) -> impl Iterator<Item = &(Value, Value)> {
        let own = self.bucket(id).map_or(&[][..], |constructor| &constructor.stores);
        let is_own = |key: &Value| {
            own.iter().any(|store| matches!(&store.place, Expr::Constant(own) if own == key))
        };
        let entries = self.table(id).into_iter().flat_map(|table| &table.entries);
        entries.filter(move |(key, _)| !is_own(key))
    }

    /// Whether the order of a table's items is all that its integer keys say. A row of a grid is no list.
    pub fn is_list(&self, table: &Table) -> bool {
        table.is_list() && !self.is_bucket(table.get(&Value::Integer(1)))
    }

    /// About how many bytes its heap and its draws take.
    pub fn heap_size(&self) -> usize {
        let entries = self.graph.objects.iter().map(|object| match &object.kind {
            Kind::Table(table) => size_of_val(&table.entries[..]),
            _ => 0,
        });
        let draws = self.draws.values().map(|series| size_of_val(&series.numbers[..]));
        size_of_val(&self.graph.objects[..]) + entries.chain(draws).sum::<usize>()
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        // The copies of a chunk's prototypes are about as large again as its bytecode.
        let code = self.code.chunks.iter().map(|chunk| 2 * chunk.bytecode.len());
        self.heap_size() + code.sum::<usize>()
    }
}
