//! A Lua heap as plain data, which can be kept and compared after the VM has moved on. `capture` builds it.
//!
//! ```lua
//! local hero = { hp = 3 }
//! function TIC() print(hero.hp) end
//! ```
//!
//! Here the table of globals holds a closure under `"TIC"`. That closure has the upvalues `_ENV` and `hero`, and
//! the second holds a table. An upvalue is an object of its own, because closures share it.
//!
//! The graph leaves out bytecode, the contents of userdata, and which register of a coroutine holds what.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::Lineage;

/// An index into [`Graph::objects`]. It has a meaning only in its own graph.
pub type Id = usize;
/// The serial of a prototype: the compiled code that all closures of one `function ... end` share.
pub type PrototypeId = u64;
/// A Lua string, which need not be UTF-8.
pub type Text = Arc<[u8]>;

/// The variants are in this order so that a table's integer keys sort before its other keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Nil,
    Integer(i64),
    Boolean(bool),
    /// Kept as its bits, so that NaN equals itself.
    Float(u64),
    Text(Text),
    /// A C function or a light userdata, as Lua's tag and its address.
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

    /// Whether it is no object, and so means the same in every graph.
    pub fn is_primitive(&self) -> bool {
        self.id().is_none()
    }

    /// The same value in another graph, given each object's id there. `None` for an object that has none.
    pub fn translate(&self, ids: &[Option<Id>]) -> Option<Self> {
        self.id().map_or(Some(self.clone()), |id| ids[id].map(Self::Object))
    }
}

#[derive(Clone)]
pub struct Object {
    /// The number that it got when it was made. Unlike an [`Id`], this is the same in every capture.
    pub serial: u64,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Table(Table),
    /// A Lua function. Each upvalue comes with its name.
    Closure {
        prototype: PrototypeId,
        upvalues: Vec<(Text, Id)>,
    },
    /// A local that a closure has captured. Only a top-level local has a `home`.
    Upvalue {
        value: Value,
        home: Option<Home>,
    },
    /// A C closure, such as the result of `coroutine.wrap`. Its upvalues are plain values.
    Native {
        function: usize,
        upvalues: Vec<Value>,
    },
    /// `frames` are the calls of Lua functions in which it is suspended, the innermost first.
    Coroutine {
        body: Value,
        started: bool,
        frames: Vec<CallFrame>,
    },
    Userdata,
}

impl Kind {
    /// The objects that it holds. Those in a coroutine's registers are not known.
    pub fn children(&self) -> Vec<Id> {
        match self {
            Kind::Table(table) => {
                let entries = table.entries.iter().flat_map(|(key, value)| [key, value]);
                entries.chain([&table.metatable]).filter_map(Value::id).collect()
            }
            Kind::Closure { upvalues, .. } => upvalues.iter().map(|(_, id)| *id).collect(),
            Kind::Native { upvalues, .. } => upvalues.iter().filter_map(Value::id).collect(),
            Kind::Upvalue { value, .. } | Kind::Coroutine { body: value, .. } => {
                Vec::from_iter(value.id())
            }
            Kind::Userdata => Vec::new(),
        }
    }

    /// Whether `is_wanted` accepts any of its [`children`](Self::children).
    pub fn holds_any(&self, is_wanted: impl Fn(Id) -> bool) -> bool {
        let Kind::Table(table) = self else { return self.children().into_iter().any(is_wanted) };
        let entries = table.entries.iter().flat_map(|(key, value)| [key, value]);
        entries.chain([&table.metatable]).filter_map(Value::id).any(is_wanted)
    }

    /// For walking two graphs side by side: the pairs of objects that this and `other` hold in the same place. That
    /// is under the same primitive key, if `follows_key` accepts it; as their metatable; in an upvalue of the same
    /// name; and so on.
    pub fn corresponding_children(
        &self,
        other: &Self,
        follows_key: impl Fn(&Value) -> bool,
    ) -> Vec<(Id, Id)> {
        let both = |a: &Value, b: &Value| Some((a.id()?, b.id()?));
        match (self, other) {
            (Kind::Table(a), Kind::Table(b)) => {
                let entries =
                    a.entries.iter().filter(|(key, _)| key.is_primitive() && follows_key(key));
                let fields =
                    entries.filter_map(|(key, value)| Some((value.id()?, b.get(key).id()?)));
                fields.chain(both(&a.metatable, &b.metatable)).collect()
            }
            (Kind::Closure { upvalues: a, .. }, Kind::Closure { upvalues: b, .. }) => {
                a.iter().filter_map(|(name, id)| Some((*id, upvalue_named(b, name)?))).collect()
            }
            (Kind::Native { upvalues: a, .. }, Kind::Native { upvalues: b, .. }) => {
                a.iter().zip(b).filter_map(|(a, b)| both(a, b)).collect()
            }
            (Kind::Upvalue { value: a, .. }, Kind::Upvalue { value: b, .. })
            | (Kind::Coroutine { body: a, .. }, Kind::Coroutine { body: b, .. }) => {
                Vec::from_iter(both(a, b))
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct CallFrame {
    /// The index of the called function on the coroutine's stack.
    pub slot: usize,
    pub closure: Id,
    pub pc: usize,
}

/// The full name of a top-level local: the chunk that declares it, and its name there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Home {
    pub chunk: Text,
    pub name: Text,
}

#[derive(Clone)]
pub struct Table {
    /// Keys with their values, sorted by key.
    pub entries: Vec<(Value, Value)>,
    pub metatable: Value,
    pub lineage: Lineage,
}

impl Table {
    /// As `rawget`.
    pub fn get(&self, key: &Value) -> &Value {
        let found = self.entries.binary_search_by(|(known, _)| known.cmp(key));
        found.map_or(&Value::Nil, |index| &self.entries[index].1)
    }

    /// The values under the keys 1, 2, 3 and so on, up to the first gap.
    pub fn sequence(&self) -> impl Iterator<Item = &Value> {
        let first = self.entries.partition_point(|(key, _)| *key < Value::Integer(1));
        let numbered = self.entries[first..].iter().zip(1..);
        numbered.map_while(|((key, value), n)| (*key == Value::Integer(n)).then_some(value))
    }

    /// Whether it has no integer keys outside its sequence.
    pub fn is_list(&self) -> bool {
        let integers = self.entries.iter().take_while(|(key, _)| matches!(key, Value::Integer(_)));
        integers.count() == self.sequence().count()
    }
}

#[derive(Clone)]
pub struct Graph {
    pub objects: Vec<Object>,
    /// The globals, `package.loaded`, `package.preload`, and the metatables of the basic types.
    pub roots: Vec<Value>,
    /// The instructions that have assigned to a global or an upvalue, as if all of those were one table.
    pub variables: Lineage,
}

impl Index<Id> for Graph {
    type Output = Kind;

    fn index(&self, id: Id) -> &Kind {
        &self.objects[id].kind
    }
}

impl Graph {
    pub fn kind(&self, value: &Value) -> Option<&Kind> {
        Some(&self[value.id()?])
    }

    pub fn table(&self, value: &Value) -> Option<&Table> {
        match self.kind(value)? {
            Kind::Table(table) => Some(table),
            _ => None,
        }
    }

    /// As `rawget`, but it gives nil if `table` is no table.
    pub fn field(&self, table: &Value, key: &Value) -> &Value {
        self.table(table).map_or(&Value::Nil, |table| table.get(key))
    }

    pub fn globals(&self) -> &Value {
        &self.roots[0]
    }

    pub fn global(&self, name: &Text) -> &Value {
        self.field(self.globals(), &Value::Text(name.clone()))
    }

    pub fn prototype(&self, closure: &Value) -> Option<PrototypeId> {
        match self.kind(closure)? {
            Kind::Closure { prototype, .. } => Some(*prototype),
            _ => None,
        }
    }

    pub fn value_of(&self, upvalue: Id) -> &Value {
        match &self[upvalue] {
            Kind::Upvalue { value, .. } => value,
            _ => &Value::Nil,
        }
    }

    pub fn home(&self, upvalue: Id) -> Option<&Home> {
        match &self[upvalue] {
            Kind::Upvalue { home, .. } => home.as_ref(),
            _ => None,
        }
    }

    /// What the closures call each of their upvalues.
    pub fn upvalue_names(&self) -> FxHashMap<Id, &Text> {
        self.closures().flat_map(|(.., upvalues)| upvalues).map(|(name, id)| (*id, name)).collect()
    }

    /// The top-level locals, in the order in which closures first captured them.
    pub fn top_locals(&self) -> Vec<(&Home, Id)> {
        let mut locals: Vec<_> =
            (0..self.objects.len()).filter_map(|id| Some((self.home(id)?, id))).collect();
        locals.sort_by_key(|&(_, id)| self.objects[id].serial);
        locals
    }

    /// By id: the object's serial, in the form that [`find_serials`](Self::find_serials) takes.
    pub fn serials(&self) -> Vec<Option<u64>> {
        self.objects.iter().map(|object| Some(object.serial)).collect()
    }

    /// For each of these serials, the object that has it, if this graph has one.
    pub fn find_serials(&self, serials: &[Option<u64>]) -> Vec<Option<Id>> {
        let ids: FxHashMap<_, Id> = self.serials().into_iter().zip(0..).collect();
        serials.iter().map(|serial| ids.get(serial).copied()).collect()
    }

    /// By id: how many fields and upvalues hold the object.
    pub fn reference_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.objects.len()];
        for (holder, object) in self.objects.iter().enumerate() {
            let entries =
                if let Kind::Table(table) = &object.kind { &table.entries[..] } else { &[] };
            let values = entries.iter().map(|(_, value)| value).chain([self.value_of(holder)]);
            for id in values.filter_map(Value::id) {
                counts[id] += 1;
            }
        }
        counts
    }

    /// The upvalues that some closure has. The others are top-level locals that no function uses.
    pub fn used_upvalues(&self) -> FxHashSet<Id> {
        self.closures().flat_map(|(.., upvalues)| upvalues).map(|(_, id)| *id).collect()
    }

    /// Each closure, with its prototype and its upvalues.
    pub fn closures(&self) -> impl Iterator<Item = (Id, PrototypeId, &[(Text, Id)])> {
        self.objects.iter().enumerate().filter_map(|(id, object)| match &object.kind {
            Kind::Closure { prototype, upvalues } => Some((id, *prototype, &upvalues[..])),
            _ => None,
        })
    }
}

pub fn upvalue_named(upvalues: &[(Text, Id)], name: &Text) -> Option<Id> {
    upvalues.iter().find(|(known, _)| known == name).map(|(_, id)| *id)
}
