//! A Lua heap as plain data.

use std::sync::Arc;

use super::lineage::Lineage;

/// An index into [`Graph::objects`].
pub type Id = usize;
pub type Text = Arc<[u8]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Nil,
    Integer(i64),
    Boolean(bool),
    /// By its bits, so that NaN equals itself.
    Float(u64),
    Text(Text),
    /// A C function or a light userdata, by Lua's tag and its bits.
    Builtin(i32, usize),
    Object(Id),
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.as_bytes().into())
    }

    pub fn id(&self) -> Option<Id> {
        match self {
            Self::Object(id) => Some(*id),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Object {
    pub serial: u64,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Table(Table),
    /// `function` is the serial of its compiled code.
    Closure {
        function: u64,
        cells: Vec<(Text, Id)>,
    },
    /// A local that outlives its block. `home` is set for those of a chunk's top level.
    Cell {
        value: Value,
        home: Option<Home>,
    },
    /// A C function with upvalues, such as the result of `coroutine.wrap`.
    Native {
        function: usize,
        upvalues: Vec<Value>,
    },
    Coroutine {
        body: Value,
        started: bool,
        /// The calls of Lua functions in which it is suspended.
        calls: Vec<Suspended>,
    },
    Userdata,
}

#[derive(Clone, Copy)]
pub struct Suspended {
    /// Where the function lies on the coroutine's stack.
    pub slot: usize,
    pub closure: Id,
    pub pc: usize,
}

/// Where a top-level local is declared.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Home {
    pub chunk: Text,
    pub name: Text,
}

#[derive(Clone)]
pub struct Table {
    /// Sorted by key.
    pub entries: Vec<(Value, Value)>,
    pub metatable: Value,
    pub lineage: Lineage,
}

impl Table {
    pub fn get(&self, key: &Value) -> &Value {
        let found = self.entries.binary_search_by(|(known, _)| known.cmp(key));
        found.map_or(&Value::Nil, |at| &self.entries[at].1)
    }

    /// The entries with keys 1, 2, 3 and so on, up to the first gap.
    pub fn sequence(&self) -> &[(Value, Value)] {
        let from_one =
            &self.entries[self.entries.partition_point(|(key, _)| *key < Value::Integer(1))..];
        let length =
            from_one.iter().zip(1..).take_while(|((key, _), n)| *key == Value::Integer(*n)).count();
        &from_one[..length]
    }

    /// Whether its integer keys are just those of its sequence.
    pub fn is_list(&self) -> bool {
        self.entries.iter().take_while(|(key, _)| matches!(key, Value::Integer(_))).count()
            == self.sequence().len()
    }
}

#[derive(Clone)]
pub struct Graph {
    pub objects: Vec<Object>,
    /// The globals, `package.loaded`, `package.preload`, and the metatables of the basic types.
    pub roots: Vec<Value>,
    /// The statements that have stored in variables.
    pub variables: Lineage,
}

impl Graph {
    pub fn kind(&self, value: &Value) -> Option<&Kind> {
        Some(&self.objects[value.id()?].kind)
    }

    pub fn table(&self, value: &Value) -> Option<&Table> {
        match self.kind(value)? {
            Kind::Table(table) => Some(table),
            _ => None,
        }
    }

    pub fn globals(&self) -> &Value {
        &self.roots[0]
    }

    pub fn global(&self, name: &Value) -> &Value {
        self.table(self.globals()).map_or(&Value::Nil, |globals| globals.get(name))
    }

    /// The function of a closure.
    pub fn function(&self, value: &Value) -> Option<u64> {
        match self.kind(value)? {
            Kind::Closure { function, .. } => Some(*function),
            _ => None,
        }
    }

    /// What a cell holds.
    pub fn contents(&self, cell: Id) -> &Value {
        match &self.objects[cell].kind {
            Kind::Cell { value, .. } => value,
            _ => &Value::Nil,
        }
    }

    pub fn home(&self, cell: Id) -> Option<&Home> {
        match &self.objects[cell].kind {
            Kind::Cell { home, .. } => home.as_ref(),
            _ => None,
        }
    }

    /// The top-level locals, in the order in which functions first used them.
    pub fn top_cells(&self) -> Vec<(&Home, Id)> {
        let mut cells: Vec<_> =
            (0..self.objects.len()).filter_map(|id| Some((self.home(id)?, id))).collect();
        cells.sort_by_key(|&(_, id)| self.objects[id].serial);
        cells
    }

    /// By id: in how many fields and variables the object is held.
    pub fn holder_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.objects.len()];
        let mut count = |value: &Value| value.id().into_iter().for_each(|id| counts[id] += 1);
        for object in &self.objects {
            match &object.kind {
                Kind::Table(table) => table.entries.iter().for_each(|(_, value)| count(value)),
                Kind::Cell { value, .. } => count(value),
                _ => {}
            }
        }
        counts
    }

    /// By id: whether it is a cell that some closure uses.
    pub fn used_cells(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.objects.len()];
        for (_, cell) in self.closures().flat_map(|(.., cells)| cells) {
            is_used[*cell] = true;
        }
        is_used
    }

    /// Each closure, with its function and cells.
    pub fn closures(&self) -> impl Iterator<Item = (Id, u64, &[(Text, Id)])> {
        self.objects.iter().enumerate().filter_map(|(id, object)| match &object.kind {
            Kind::Closure { function, cells } => Some((id, *function, &cells[..])),
            _ => None,
        })
    }
}

/// The values that two objects, each of its own graph, hold in the same places: under the same plain
/// key, in the same variable, and so on. A table's entries come with their keys.
pub fn same_places<'a>(a: &'a Kind, b: &'a Kind) -> Vec<(Option<&'a Value>, Value, Value)> {
    let both = |a: &Value, b: &Value| (None, a.clone(), b.clone());
    match (a, b) {
        (Kind::Table(a), Kind::Table(b)) => {
            let plain =
                a.entries.iter().filter(|(key, value)| key.id().is_none() && value.id().is_some());
            let entries = plain.map(|(key, value)| (Some(key), value.clone(), b.get(key).clone()));
            entries.chain([both(&a.metatable, &b.metatable)]).collect()
        }
        (Kind::Closure { cells: a, .. }, Kind::Closure { cells: b, .. }) => {
            let shared = a.iter().filter_map(|(name, cell)| Some((*cell, cell_named(b, name)?)));
            shared.map(|(a, b)| (None, Value::Object(a), Value::Object(b))).collect()
        }
        (Kind::Native { upvalues: a, .. }, Kind::Native { upvalues: b, .. }) => {
            a.iter().zip(b).map(|(a, b)| both(a, b)).collect()
        }
        (Kind::Cell { value: a, .. }, Kind::Cell { value: b, .. })
        | (Kind::Coroutine { body: a, .. }, Kind::Coroutine { body: b, .. }) => vec![both(a, b)],
        _ => Vec::new(),
    }
}

pub fn cell_named(cells: &[(Text, Id)], name: &Text) -> Option<Id> {
    cells.iter().find(|(known, _)| known == name).map(|(_, cell)| *cell)
}
