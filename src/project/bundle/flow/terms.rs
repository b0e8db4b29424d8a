//! The things that the analysis speaks of.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node(pub usize);

pub(super) const NIL: Node = Node(0);
pub(super) const BOOLEAN: Node = Node(1);
pub(super) const NUMBER: Node = Node(2);
/// A value from somewhere that the analysis cannot see into, such as `load`.
pub(super) const UNKNOWN: Node = Node(3);
/// What has been handed to such a place. A function there may be called with anything.
pub(super) const ESCAPED: Node = Node(4);
/// What any coroutine yields, and what any is resumed with.
pub(super) const YIELDED: Node = Node(5);
pub(super) const RESUMED: Node = Node(6);
/// What is assigned to `package.path`. Reading it gives the usual path, so adding to it makes no circle.
pub(super) const PACKAGE_PATHS: Node = Node(7);
/// A string of which nothing is known.
pub(super) const ANY_STRING: Node = Node(8);
pub(super) const FIXED_NODES: usize = 9;

/// All the tables that one constructor makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Table(pub(super) usize);

pub(super) const GLOBALS: Table = Table(0);
pub(super) const PACKAGE: Table = Table(1);
/// Has every field that is written anywhere, for reading from an unknown table.
pub(super) const EVERY_FIELD: Table = Table(2);
/// Has the fields that are written to an unknown table, which may be any.
pub(super) const STRAY_FIELDS: Table = Table(3);
/// The tables below this number are those above and the library's.
pub(super) const FIXED_TABLES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Object {
    Table(Table),
    /// Its place in the graph's list of functions.
    Function(usize),
    Builtin(Builtin),
    Unknown,
}

/// A function of Lua's library or the console's, by what it does with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Builtin {
    Require,
    SearchPath,
    Load,
    /// It gives numbers.
    Numeric,
    /// It gives its arguments back.
    Identity,
    /// It gives anything, and may call its arguments with anything.
    Opaque,
    ToString,
    Pcall,
    Xpcall,
    Select,
    Pairs,
    Next,
    Ipairs,
    NextItem,
    SetMetatable,
    GetMetatable,
    RawGet,
    RawSet,
    Insert,
    /// It gives items of its first argument.
    Unpack,
    Pack,
    Move,
    Concat,
    Wrap,
    Yield,
    /// A coroutine whose body is at this node.
    Resume(Node),
    /// A function of the `string` table.
    String(&'static str),
    /// An iterator that gives what is at this node.
    Iterator(Node),
}

/// A string or a number that starts at a node.
#[derive(Debug)]
pub(super) enum Text {
    Literal(Rc<str>),
    Integer(i64),
    Number,
    Joined(Node, Node),
    /// What a function of the `string` table gives.
    Made {
        function: &'static str,
        arguments: Values,
    },
    /// What `table.concat` gives.
    Concatenated {
        list: Node,
        separator: Node,
    },
    Unknown,
}

/// A list of values, whose end may be of any length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Values {
    pub fixed: Vec<Node>,
    pub rest: Option<Node>,
}

impl Values {
    pub fn any_number_of(node: Node) -> Self {
        Self { fixed: Vec::new(), rest: Some(node) }
    }

    pub fn get(&self, index: usize) -> Node {
        self.fixed.get(index).copied().or(self.rest).unwrap_or(NIL)
    }

    pub fn skip(&self, count: usize) -> Self {
        Self { fixed: self.fixed.iter().skip(count).copied().collect(), rest: self.rest }
    }

    pub fn after(&self, first: Node) -> Self {
        Self { fixed: [&[first], &self.fixed[..]].concat(), rest: self.rest }
    }

    pub fn all(&self) -> impl Iterator<Item = Node> + use<> {
        self.fixed.clone().into_iter().chain(self.rest)
    }
}

/// What a call gives. All values but the first share a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Results {
    pub first: Node,
    pub others: Node,
}

impl Results {
    pub fn values(self) -> Values {
        Values { fixed: vec![self.first], rest: Some(self.others) }
    }
}

#[derive(Clone)]
pub(super) struct Function {
    pub parameters: Vec<Node>,
    pub varargs: Node,
    pub results: Results,
    pub template: Option<Rc<Template>>,
}

/// What it takes to read a function again.
pub(super) struct Template {
    /// From its parameter list to its `end`.
    pub source: Vec<u8>,
    pub tokens: usize,
    pub is_method: bool,
    /// The name and the node of each local round it that it may use.
    pub upvalues: Vec<(Vec<u8>, Node)>,
    pub site: Site,
}

/// Where a call stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::project::bundle) struct Site {
    pub file: usize,
    pub line: usize,
    /// Whether a `pcall` round it catches its error.
    pub is_protected: bool,
    /// Whether it is within an `if`, or after an `and` or an `or`.
    pub is_conditional: bool,
    /// How many copies of functions it lies within.
    pub(super) copy_depth: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub callee: Node,
    pub arguments: Values,
    pub results: Results,
    pub site: Site,
}

/// A call that may be one of `require`, or one of `load`, whose `name` is then its code.
#[derive(Clone, Copy)]
pub(in crate::project::bundle) struct Request {
    pub(super) callee: Node,
    pub(super) name: Node,
    pub(super) result: Node,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// A field's name, or a small index as text.
    Named(Rc<str>),
    Computed(Node),
    /// The key of a loop over another table, as when a class is copied. The fields are then taken to be that table's.
    Copied(Node),
}

/// A part of a table that has a node of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Named(Rc<str>),
    /// What is stored under a computed key, which may be any.
    Computed,
    /// Every value, for reading by a computed key.
    All,
    /// The values under keys that may be numbers.
    Items,
    Keys,
    Metatable,
    /// Where a missing field is looked for: the metatable's `__index`, and tables that it was copied from.
    Parents,
    /// The metatable's `__call`.
    CallMethods,
    /// The table alone, to pass to its metamethods.
    Itself,
}

impl Slot {
    /// Where to read by this key.
    pub fn of(key: &Key) -> Self {
        match key {
            Key::Named(name) => Self::Named(name.clone()),
            Key::Computed(NUMBER) => Self::Items,
            Key::Computed(_) | Key::Copied(_) => Self::All,
        }
    }
}

/// What the code does with each object that reaches a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Use {
    /// Passes it along an edge.
    Flow(Node),
    Read {
        slot: Slot,
        into: Node,
    },
    Write {
        key: Key,
        from: Node,
    },
    /// Puts a node's values into a slot that no key leads to.
    Attach {
        slot: Slot,
        from: Node,
    },
    /// The object is a parent of the table `heir`, which is read.
    Inherit {
        heir: Table,
        slot: Slot,
        into: Node,
    },
    Call(Rc<Call>),
    /// The object is a metamethod that is called, which counts only if it is a function.
    Metacall(Rc<Call>),
}
