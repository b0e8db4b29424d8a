//! The nodes and edges of a program, and the tables and functions that may be at each node.
//!
//! Strings are not moved along the edges, as most have nothing to do with modules: see `names`.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::terms::{
    ANY_STRING, Builtin, Call, ESCAPED, EVERY_FIELD, FIXED_NODES, FIXED_TABLES, Function, GLOBALS,
    Key, NIL, NUMBER, Node, Object, PACKAGE, PACKAGE_PATHS, RESUMED, Request, Results,
    STRAY_FIELDS, Site, Slot, Table, Text, UNKNOWN, Use, Values, YIELDED,
};

/// After so many steps the cart's own tables and functions are no longer followed, and what comes from a field, a
/// parameter or a call counts as unknown.
const STEP_LIMIT: usize = 2_000_000;

#[derive(Default)]
struct NodeData {
    text: Option<Text>,
    /// Whether following tables and functions may give it more sources.
    is_open: bool,
    /// Its sources surely reach it only if each of these nodes has just one object. See [`Graph::is_sure`].
    guards: Vec<Node>,
    sources: Vec<Node>,
    targets: Vec<Node>,
    objects: Vec<Object>,
    uses: Vec<Use>,
}

struct UnresolvedField {
    computed: Node,
    lookup: Node,
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<NodeData>,
    edges: FxHashSet<(Node, Node)>,
    held: FxHashSet<(Node, Object)>,
    uses: FxHashSet<(Node, Use)>,
    slots: FxHashMap<(Table, Slot), Node>,
    lookups: FxHashMap<(Table, Slot), Node>,
    /// Fields that have not yet been given the objects that their table has under computed keys.
    unresolved: Vec<UnresolvedField>,
    mixed: FxHashMap<Node, Node>,
    tables: usize,
    pub functions: Vec<Function>,
    pub requests: Vec<Request>,
    pub loads: Vec<Request>,
    /// Strings that the code compares with or has as keys, and so may treat apart from others.
    pub singled_out: FxHashSet<Rc<str>>,
    /// See `parse::copies`.
    pub copies_functions: bool,
    pub copied_tokens: usize,
    /// Each is an object, and what is yet to be done with it.
    pending: Vec<(Object, Use)>,
    steps: usize,
    edges_when_settled: usize,
}

impl Graph {
    /// One with the fixed nodes and tables, and nothing in them.
    pub fn new() -> Self {
        let mut graph = Self { tables: FIXED_TABLES, ..Self::default() };
        graph.nodes.resize_with(FIXED_NODES, NodeData::default);
        graph.nodes[NUMBER.0].text = Some(Text::Number);
        graph.nodes[UNKNOWN.0].text = Some(Text::Unknown);
        graph.nodes[ANY_STRING.0].text = Some(Text::Unknown);
        graph.mark_as_mixed(YIELDED);
        graph.mark_as_mixed(RESUMED);
        graph.hold(UNKNOWN, Object::Unknown);
        graph.call(ESCAPED, Values::any_number_of(UNKNOWN), Site::default());
        graph
    }

    pub fn node(&mut self) -> Node {
        self.nodes.push(NodeData::default());
        Node(self.nodes.len() - 1)
    }

    pub fn open_node(&mut self) -> Node {
        let node = self.node();
        self.nodes[node.0].is_open = true;
        node
    }

    /// For the result of a call that is known to be the library's.
    pub fn close(&mut self, node: Node) {
        self.nodes[node.0].is_open = false;
    }

    pub fn text(&mut self, text: Text) -> Node {
        let node = self.node();
        self.nodes[node.0].text = Some(text);
        node
    }

    pub fn object(&mut self, object: Object) -> Node {
        let node = self.node();
        self.hold(node, object);
        node
    }

    pub fn table(&mut self) -> Table {
        self.tables += 1;
        Table(self.tables - 1)
    }

    pub fn results(&mut self) -> Results {
        Results { first: self.open_node(), others: self.open_node() }
    }

    pub fn text_of(&self, node: Node) -> Option<&Text> {
        self.nodes[node.0].text.as_ref()
    }

    pub fn sources(&self, node: Node) -> &[Node] {
        &self.nodes[node.0].sources
    }

    pub fn objects(&self, node: Node) -> &[Object] {
        &self.nodes[node.0].objects
    }

    /// Whether the node may have sources that were not found.
    pub fn is_incomplete(&self, node: Node) -> bool {
        self.nodes[node.0].is_open && self.is_cut_short()
    }

    /// Whether what its sources hold really gets there. Not so where the values of several callers, tables or
    /// assignments are mixed up.
    pub fn is_sure(&self, node: Node) -> bool {
        self.nodes[node.0].guards.iter().all(|&guard| self.objects(guard).len() == 1)
    }

    fn guard(&mut self, node: Node, guard: Node) {
        let guards = &mut self.nodes[node.0].guards;
        if guards.last() != Some(&guard) {
            guards.push(guard);
        }
    }

    pub fn mark_as_mixed(&mut self, node: Node) {
        self.guard(node, NIL);
    }

    /// A node with the same values, of which none is sure.
    pub fn mixed(&mut self, node: Node) -> Node {
        if node == NIL {
            return NIL;
        }
        if let Some(&mixed) = self.mixed.get(&node) {
            return mixed;
        }
        let mixed = self.node();
        self.mark_as_mixed(mixed);
        self.flow(node, mixed);
        self.mixed.insert(node, mixed);
        mixed
    }

    pub fn is_cut_short(&self) -> bool {
        self.steps > STEP_LIMIT
    }

    pub fn flow(&mut self, from: Node, to: Node) {
        if from == to || from == NIL || !self.edges.insert((from, to)) {
            return;
        }
        self.nodes[from.0].targets.push(to);
        self.nodes[to.0].sources.push(from);
        let objects = self.nodes[from.0].objects.iter();
        self.pending.extend(objects.map(|&object| (object, Use::Flow(to))));
    }

    pub fn flow_to_slot(&mut self, from: Node, table: Table, slot: Slot) {
        let to = self.slot(table, slot);
        self.flow(from, to);
    }

    /// An edge for strings alone.
    fn flow_strings(&mut self, from: Node, to: Node) {
        self.nodes[to.0].sources.push(from);
    }

    pub fn give(&mut self, values: &Values, results: Results) {
        self.flow(values.get(0), results.first);
        for node in values.skip(1).all() {
            self.flow(node, results.others);
        }
    }

    pub fn hold(&mut self, node: Node, object: Object) {
        if !self.held.insert((node, object)) {
            return;
        }
        let NodeData { objects, targets, uses, .. } = &mut self.nodes[node.0];
        objects.push(object);
        self.pending.extend(targets.iter().map(|&to| (object, Use::Flow(to))));
        self.pending.extend(uses.iter().map(|to| (object, to.clone())));
    }

    pub fn add_use(&mut self, node: Node, new: Use) {
        if !self.uses.insert((node, new.clone())) {
            return;
        }
        if let Use::Read { into, .. } = new {
            self.guard(into, node);
        }
        let NodeData { objects, uses, .. } = &mut self.nodes[node.0];
        self.pending.extend(objects.iter().map(|&object| (object, new.clone())));
        uses.push(new);
    }

    pub fn read(&mut self, table: Node, slot: Slot) -> Node {
        let into = self.open_node();
        if let Slot::Named(_) = slot {
            let stray = self.slot(STRAY_FIELDS, slot.clone());
            self.flow(stray, into);
        }
        self.add_use(table, Use::Read { slot, into });
        into
    }

    pub fn write(&mut self, table: Node, key: Key, from: Node) {
        if from != NIL {
            self.add_use(table, Use::Write { key, from });
        }
    }

    pub fn call(&mut self, callee: Node, arguments: Values, site: Site) -> Results {
        let results = self.results();
        self.add_call(Call { callee, arguments, results, site });
        results
    }

    pub fn add_call(&mut self, call: Call) {
        self.add_use(call.callee, Use::Call(Rc::new(call)));
    }

    pub fn find_slot(&self, table: Table, slot: Slot) -> Option<Node> {
        self.slots.get(&(table, slot)).copied()
    }

    pub fn slot(&mut self, table: Table, slot: Slot) -> Node {
        if let Some(node) = self.find_slot(table, slot.clone()) {
            return node;
        }
        let node = self.node();
        self.slots.insert((table, slot.clone()), node);
        let metamethod = match slot {
            Slot::Parents => Some("__index"),
            Slot::CallMethods => Some("__call"),
            _ => None,
        };
        if let Some(name) = metamethod {
            let metatable = self.slot(table, Slot::Metatable);
            self.add_use(metatable, Use::Read { slot: Slot::Named(name.into()), into: node });
        }
        if table == EVERY_FIELD || table == STRAY_FIELDS {
            self.mark_as_mixed(node);
        }
        if slot == Slot::Itself {
            self.hold(node, Object::Table(table));
        }
        node
    }

    /// What reading the slot gives, with what the table inherits.
    pub fn lookup(&mut self, table: Table, slot: Slot) -> Node {
        if !matches!(slot, Slot::Named(_) | Slot::All | Slot::Items | Slot::Keys) {
            return self.slot(table, slot);
        }
        if let Some(&node) = self.lookups.get(&(table, slot.clone())) {
            return node;
        }
        let into = self.node();
        self.lookups.insert((table, slot.clone()), into);
        let own = self.slot(table, slot.clone());
        self.flow(own, into);
        // A field of Lua's library is always there, and so never looked for elsewhere.
        let is_library = |object: &Object| match object {
            Object::Table(table) => table.0 < FIXED_TABLES,
            other => matches!(other, Object::Builtin(_)),
        };
        if matches!(slot, Slot::Named(_))
            && table.0 < FIXED_TABLES
            && self.objects(own).iter().any(is_library)
        {
            return into;
        }
        if let Slot::Named(name) = &slot {
            let computed = self.slot(table, Slot::Computed);
            if is_index(name) {
                self.flow(computed, into);
            } else if !is_metamethod(name) {
                self.flow_strings(computed, into);
                self.unresolved.push(UnresolvedField { computed, lookup: into });
            }
        }
        let parents = self.slot(table, Slot::Parents);
        self.add_use(parents, Use::Inherit { heir: table, slot, into });
        into
    }

    pub fn store(&mut self, table: Table, key: &Key, from: Node) {
        let (slot, key) = match key {
            Key::Named(name) if table == PACKAGE && &**name == "path" => {
                return self.flow(from, PACKAGE_PATHS);
            }
            Key::Named(name) => {
                self.flow_to_slot(from, EVERY_FIELD, Slot::Named(name.clone()));
                let key = self.text(Text::Literal(name.clone()));
                (Slot::Named(name.clone()), key)
            }
            Key::Computed(key) => (Slot::Computed, *key),
            Key::Copied(key) => {
                let computed = self.slot(table, Slot::Computed);
                self.flow_strings(from, computed);
                (Slot::All, *key)
            }
        };
        let item = if matches!(&slot, Slot::Named(name) if !is_index(name)) { NIL } else { from };
        self.flow_to_slot(from, table, slot);
        self.flow_to_slot(from, table, Slot::All);
        self.flow_to_slot(item, table, Slot::Items);
        self.flow_to_slot(key, table, Slot::Keys);
    }

    /// Takes every pending step, and says whether an edge has been added since the last time.
    pub fn settle(&mut self) -> bool {
        while !self.pending.is_empty() {
            self.take_steps();
            self.resolve_fields();
        }
        std::mem::replace(&mut self.edges_when_settled, self.edges.len()) < self.edges.len()
    }

    /// `scenes.title` may be what `scenes[name] = ...` has stored. That is supposed only of a field for which
    /// nothing else was found, or soon every method would stand for every other.
    fn resolve_fields(&mut self) {
        self.steps += self.unresolved.len();
        for field in std::mem::take(&mut self.unresolved) {
            if !self.objects(field.lookup).is_empty() || self.is_cut_short() {
                continue;
            }
            if self.objects(field.computed).is_empty() {
                self.unresolved.push(field);
            } else {
                self.flow(field.computed, field.lookup);
            }
        }
    }

    fn take_steps(&mut self) {
        while let Some((object, to)) = self.pending.pop() {
            self.steps += 1;
            if !self.is_cut_short() || is_of_library(object) {
                self.apply(object, to);
            }
        }
    }

    fn apply(&mut self, object: Object, to: Use) {
        match (object, to) {
            (_, Use::Flow(to)) => self.hold(to, object),
            (Object::Table(table), Use::Read { slot, into } | Use::Inherit { slot, into, .. }) => {
                let found = self.lookup(table, slot);
                self.flow(found, into);
            }
            (Object::Table(table), Use::Write { key, from }) => {
                let is_new_global = table == GLOBALS
                    && self
                        .find_slot(table, Slot::of(&key))
                        .is_none_or(|it| self.sources(it).is_empty());
                let from = if is_new_global { from } else { self.mixed(from) };
                self.store(table, &key, from);
                // What a global held first may be only a stand-in, such as "none".
                if table == GLOBALS && !is_new_global {
                    let global = self.slot(table, Slot::of(&key));
                    self.mark_as_mixed(global);
                }
            }
            (Object::Table(table), Use::Attach { slot, from }) => {
                self.flow_to_slot(from, table, slot)
            }
            (Object::Table(table), Use::Call(call)) => {
                let method = self.slot(table, Slot::CallMethods);
                let arguments = call.arguments.after(self.slot(table, Slot::Itself));
                self.add_use(method, Use::Metacall(Rc::new(Call { arguments, ..(*call).clone() })));
            }
            (Object::Function(function), Use::Call(call) | Use::Metacall(call)) => {
                let instance = self.instance(function, call.site);
                self.enter(&instance, call.callee, &call.arguments, call.results);
            }
            // An `__index` function, as in a table that requires a module when it is first asked for.
            (Object::Function(function), Use::Inherit { heir, slot, into }) => {
                let key = match slot {
                    Slot::Named(name) if !is_metamethod(&name) => self.text(Text::Literal(name)),
                    Slot::All => ANY_STRING,
                    Slot::Items => NUMBER,
                    _ => return,
                };
                let results = Results { first: into, others: self.node() };
                let heir = self.slot(heir, Slot::Itself);
                let function = self.functions[function].clone();
                self.enter(&function, NIL, &Values { fixed: vec![heir, key], rest: None }, results);
            }
            (Object::Builtin(builtin), Use::Call(call)) => self.call_builtin(builtin, &call),
            (Object::Unknown, Use::Call(call)) => self.call_builtin(Builtin::Opaque, &call),
            (Object::Unknown, Use::Read { slot, into } | Use::Inherit { slot, into, .. }) => {
                let anywhere = self.slot(EVERY_FIELD, slot);
                self.flow(anywhere, into);
                self.flow(UNKNOWN, into);
            }
            (Object::Unknown, Use::Write { key: Key::Named(name), from }) => {
                self.flow_to_slot(from, STRAY_FIELDS, Slot::Named(name.clone()));
                self.flow_to_slot(from, EVERY_FIELD, Slot::Named(name));
            }
            _ => {}
        }
    }

    fn enter(&mut self, function: &Function, callee: Node, arguments: &Values, results: Results) {
        for (index, &parameter) in function.parameters.iter().enumerate() {
            self.flow(arguments.get(index), parameter);
            self.guard(parameter, callee);
        }
        for extra in arguments.skip(function.parameters.len()).all() {
            self.flow(extra, function.varargs);
        }
        self.give(&function.results.values(), results);
        for shared in [function.varargs, function.results.first, function.results.others] {
            self.mark_as_mixed(shared);
        }
    }
}

fn is_index(name: &str) -> bool {
    name.parse::<u8>().is_ok()
}

fn is_metamethod(name: &str) -> bool {
    name.starts_with("__")
}

fn is_of_library(object: Object) -> bool {
    match object {
        Object::Table(Table(number)) => number < FIXED_TABLES,
        Object::Builtin(builtin) => matches!(builtin, Builtin::Require | Builtin::Pcall),
        Object::Function(_) | Object::Unknown => false,
    }
}
