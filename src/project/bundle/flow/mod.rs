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
use terms::{Builtin, Function, GLOBALS, Object, PACKAGE_PATHS, Site, Slot, Text, UNKNOWN};

const LOAD_LIMIT: usize = 10_000;

/// The names that a call may get.
pub(super) struct Names {
    pub possible: BTreeSet<Name>,
    /// Those that the code plainly hands to it, so that it is an error if one is missing.
    pub sure: BTreeSet<Name>,
}

/// The files of one cart.
pub(super) struct Program {
    graph: Graph,
    /// The function that each file is.
    chunks: Vec<Function>,
    /// The strings for `load` that have been read.
    loaded: BTreeSet<String>,
}

impl Program {
    /// With `copies_functions` it finds fewer false names, and takes longer.
    pub(super) fn new(copies_functions: bool) -> Self {
        let mut graph = Graph::with_library();
        graph.copies_functions = copies_functions;
        Self { graph, chunks: Vec::new(), loaded: BTreeSet::new() }
    }

    /// Gives the file's number. Code that does not compile is read as far as it makes sense.
    pub(super) fn add_file(&mut self, code: &[u8], is_data: bool) -> usize {
        let file = self.chunks.len();
        let site = Site { file, ..Site::default() };
        self.chunks.push(parse::chunk(&mut self.graph, code, site, is_data));
        file
    }

    /// Adds the code that is given to `load`, as far as it is known. A missing module is no error there, as the
    /// string may only look like code.
    fn add_loaded_code(&mut self) {
        let mut tracer = Tracer::new(&self.graph);
        let loads: Vec<_> =
            self.graph.loads.iter().map(|load| (*load, tracer.names(load.name))).collect();
        for (load, texts) in loads {
            for code in texts.iter().filter_map(Name::exact) {
                if self.loaded.len() < LOAD_LIMIT && self.loaded.insert(code.into()) {
                    let line = load.site.line.saturating_sub(1);
                    let site = Site { is_protected: true, line, ..load.site };
                    let function = parse::chunk(&mut self.graph, code.as_bytes(), site, false);
                    self.graph.functions.push(function);
                    self.graph.hold(load.result, Object::Function(self.graph.functions.len() - 1));
                }
            }
        }
    }

    /// Tells the file a name by which it is required, which it gets as `...`.
    pub(super) fn name_file(&mut self, file: usize, name: &str) {
        let name = self.graph.text(Text::Literal(name.into()));
        self.graph.flow(name, self.chunks[file].varargs);
    }

    pub(super) fn answer_with_file(&mut self, request: &Request, file: usize) {
        self.graph.flow(self.chunks[file].results.first, request.result);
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
        let has_grown = self.graph.settle();
        self.add_loaded_code();
        self.graph.settle() || has_grown
    }

    /// Whether it gave up following tables and functions, as there were too many ways for them to go.
    pub(super) fn is_cut_short(&self) -> bool {
        self.graph.is_cut_short()
    }

    /// Each call of `require`.
    pub(super) fn requests(&self) -> Vec<(Request, Names)> {
        let (mut tracer, mut strict) = (Tracer::new(&self.graph), Tracer::strict(&self.graph));
        let mut names = |node| Names { possible: tracer.names(node), sure: strict.names(node) };
        self.graph.requests.iter().map(|request| (*request, names(request.name))).collect()
    }

    /// Whether it can be a call of nothing but Lua's own `require`, which the code may have wrapped.
    pub(super) fn is_surely_require(&self, request: &Request) -> bool {
        self.graph.objects(request.callee) == [Object::Builtin(Builtin::Require)]
    }

    /// Whether the name is a string within the call itself.
    pub(super) fn is_spelled_out(&self, request: &Request) -> bool {
        matches!(self.graph.text_of(request.name), Some(Text::Literal(_)))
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
