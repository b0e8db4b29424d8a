//! Which names a cart's code may pass to `require`, worked out without running it.
//!
//! This is a points-to analysis in Andersen's style. Each variable, field and result is a node, and each
//! assignment an edge. Order and conditions are ignored, so it errs towards too many names. Take:
//!
//! ```lua
//! local LEVELS, ROWS = { "gate", "roost" }, { "coins", "secrets" }
//! function enter(name) return require("levels." .. name) end
//! enter(LEVELS[n])
//! ```
//!
//! 1. `parse` makes the nodes, and the edges that the text shows.
//! 2. `graph` moves tables and functions along the edges. Once the function reaches the call of `enter`, and the
//!    first table reaches `LEVELS[n]`, there are edges from its two strings to `name`.
//! 3. `names` walks back from the argument of `require`, and finds `levels.gate` and `levels.roost`.

mod builtins;
mod graph;
mod name;
mod names;
mod parse;
mod strings;
mod terms;

use std::collections::BTreeSet;

use builtins::{PACKAGE_LOADED, PACKAGE_PRELOAD, PACKAGE_SEARCHERS};
use graph::Graph;
pub(super) use name::Name;
use names::Tracer;
pub(super) use terms::Request;
use terms::{Builtin, GLOBALS, Node, Object, PACKAGE_PATHS, Slot, Text, UNKNOWN};

/// The files of one cart.
pub(super) struct Program {
    graph: Graph,
    /// For each file, the node of its `...` and that of what it returns.
    chunks: Vec<Chunk>,
}

struct Chunk {
    arguments: Node,
    result: Node,
}

impl Program {
    pub(super) fn new() -> Self {
        Self { graph: Graph::with_library(), chunks: Vec::new() }
    }

    /// Gives the file's number. Code that does not compile is read as far as it makes sense.
    pub(super) fn add_file(&mut self, code: &[u8]) -> usize {
        let file = self.chunks.len();
        let function = parse::chunk(&mut self.graph, code, file);
        self.chunks.push(Chunk { arguments: function.varargs, result: function.results.first });
        file
    }

    /// Tells the file a name by which it is required, which it gets as `...`.
    pub(super) fn name_file(&mut self, file: usize, name: &str) {
        let name = self.graph.text(Text::Literal { text: name.into(), list: None });
        self.graph.flow(name, self.chunks[file].arguments);
    }

    pub(super) fn answer_with_file(&mut self, request: &Request, file: usize) {
        self.graph.flow(self.chunks[file].result, request.result);
    }

    /// For one of Lua's own libraries.
    pub(super) fn answer_with_global(&mut self, request: &Request, name: &str) {
        let library = self.graph.lookup(GLOBALS, Slot::Named(name.into()));
        self.graph.flow(library, request.result);
    }

    pub(super) fn answer_with_anything(&mut self, request: &Request) {
        self.graph.flow(UNKNOWN, request.result);
    }

    /// Follows all that has been added or answered, and says whether that led anywhere new.
    pub(super) fn settle(&mut self) -> bool {
        self.graph.settle()
    }

    /// Each call of `require`, with the names that it may get.
    pub(super) fn requests(&self) -> Vec<(Request, BTreeSet<Name>)> {
        let mut tracer = Tracer::new(&self.graph);
        self.graph.requests.iter().map(|request| (*request, tracer.names(request.name))).collect()
    }

    /// Whether it can be a call of nothing but Lua's own `require`, which the code may have wrapped.
    pub(super) fn is_surely_require(&self, request: &Request) -> bool {
        self.graph.objects(request.callee) == [Object::Builtin(Builtin::Require)]
    }

    /// What the code may assign to `package.path`.
    pub(super) fn package_paths(&self) -> BTreeSet<Name> {
        Tracer::new(&self.graph).names(PACKAGE_PATHS)
    }

    /// The names that the code serves by itself, through `package.preload` or `package.loaded`.
    pub(super) fn provided(&self) -> BTreeSet<Name> {
        let mut tracer = Tracer::new(&self.graph);
        let keys = [PACKAGE_PRELOAD, PACKAGE_LOADED].map(|it| self.graph.find_slot(it, Slot::Keys));
        keys.into_iter().flatten().flat_map(|keys| tracer.names(keys)).collect()
    }

    /// How many functions the code adds to `package.searchers`.
    pub(super) fn own_searchers(&self) -> usize {
        let searchers = self.graph.find_slot(PACKAGE_SEARCHERS, Slot::All);
        let objects = searchers.map_or(&[][..], |node| self.graph.objects(node));
        objects.iter().filter(|object| matches!(object, Object::Function(_))).count()
    }
}
