//! A Lua heap in which objects go by their serials. Two runs of a cart number their objects alike for as long as they
//! make the same ones, so such heaps can be compared with no help from the reload's own pairing.

use std::collections::{BTreeMap, VecDeque};

use cartwheel_runtime::Console;
use cartwheel_runtime::lua::graph::{Graph, Id, Kind, Value};

pub type Serial = usize;

/// A field of a table. Under the key nil is a table's metatable, or the value of a captured local.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub object: Serial,
    pub key: Value,
}

pub struct Object {
    /// Sorted by key. Each `Value::Object` holds a serial. Functions and coroutines have none.
    pub fields: Vec<(Value, Value)>,
    /// The object through which this one was first reached, and by which step.
    reached_by: Option<(Serial, Step)>,
}

enum Step {
    Field(Value),
    Key,
    Upvalue(Value),
    Contents,
}

/// What the cart can reach, but for weak tables, which a reload's collection may empty.
pub struct Heap {
    pub objects: BTreeMap<Serial, Object>,
    globals: Serial,
}

impl Heap {
    pub fn of(console: &Console) -> Self {
        let graph = console.heap_graph().expect("the cart has started");
        let serial = |id: Id| graph.objects[id].serial as Serial;
        let by_serial = |value: &Value| match value {
            Value::Object(id) => Value::Object(serial(*id)),
            primitive => primitive.clone(),
        };
        let roots = graph.roots.iter().filter_map(Value::id);
        let mut queue: VecDeque<_> = roots.map(|id| (id, None)).collect();
        let (mut objects, mut seen) = (BTreeMap::new(), vec![false; graph.objects.len()]);
        while let Some((id, reached_by)) = queue.pop_front() {
            if std::mem::replace(&mut seen[id], true) {
                continue;
            }
            let mut reach = |value: &Value, step: &dyn Fn() -> Step| {
                if let Value::Object(child) = value
                    && !seen[*child]
                {
                    queue.push_back((*child, Some((serial(id), step()))));
                }
            };
            let mut fields = Vec::new();
            match &graph[id] {
                Kind::Table(table) if !is_weak(&graph, &table.metatable) => {
                    let metatable = (Value::Nil, table.metatable.clone());
                    for (key, value) in [&metatable].into_iter().chain(&table.entries) {
                        reach(key, &|| Step::Key);
                        reach(value, &|| Step::Field(by_serial(key)));
                        fields.push((by_serial(key), by_serial(value)));
                    }
                    // Keys that are objects sort last, and have been renumbered.
                    let primitives = fields.partition_point(|(key, _)| key.is_primitive());
                    fields[primitives..].sort();
                }
                Kind::Upvalue { value, .. } => {
                    reach(value, &|| Step::Contents);
                    fields.push((Value::Nil, by_serial(value)));
                }
                Kind::Closure { upvalues, .. } => {
                    for (name, cell) in upvalues {
                        reach(&Value::Object(*cell), &|| Step::Upvalue(Value::Text(name.clone())));
                    }
                }
                Kind::Native { upvalues, .. } => {
                    upvalues.iter().for_each(|value| reach(value, &|| Step::Contents));
                }
                Kind::Coroutine { body, .. } => reach(body, &|| Step::Contents),
                Kind::Table(_) | Kind::Userdata => {}
            }
            objects.insert(serial(id), Object { fields, reached_by });
        }
        Self { objects, globals: serial(graph.globals().id().expect("the globals are a table")) }
    }

    pub fn has(&self, object: Serial) -> bool {
        self.objects.contains_key(&object)
    }

    pub fn fields(&self, object: Serial) -> &[(Value, Value)] {
        self.objects.get(&object).map_or(&[], |object| &object.fields)
    }

    /// `None` if the heap lacks the object.
    pub fn get(&self, place: &Place) -> Option<&Value> {
        let fields = &self.objects.get(&place.object)?.fields;
        let found = fields.binary_search_by(|(key, _)| key.cmp(&place.key));
        Some(found.map_or(&Value::Nil, |at| &fields[at].1))
    }

    pub fn global(&self, name: &str) -> &Value {
        self.get(&Place { object: self.globals, key: Value::text(name) }).unwrap_or(&Value::Nil)
    }

    /// The objects that `earlier` lacks.
    pub fn made_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = Serial> + 'a {
        self.objects.keys().copied().filter(|object| !earlier.has(*object))
    }

    /// The places that differ, in the objects that both heaps have.
    pub fn differences(&self, other: &Self) -> Vec<Place> {
        let mut places = Vec::new();
        for (&object, ours) in &self.objects {
            let Some(theirs) = other.objects.get(&object) else { continue };
            if ours.fields != theirs.fields {
                let keys = ours.fields.iter().chain(&theirs.fields).map(|(key, _)| key.clone());
                let all = keys.map(|key| Place { object, key });
                places.extend(all.filter(|place| self.get(place) != other.get(place)));
            }
        }
        places.sort();
        places.dedup();
        places
    }

    /// Such as `_G.TIC(world).things[2].x`, where `(world)` is an upvalue.
    pub fn path(&self, place: &Place) -> String {
        let is_local =
            matches!(self.objects[&place.object].reached_by, Some((_, Step::Upvalue(_))));
        let last = if is_local { Step::Contents } else { Step::Field(place.key.clone()) };
        let (mut path, mut at) = (last.to_string(), place.object);
        while let Some((holder, step)) = &self.objects[&at].reached_by {
            (path, at) = (format!("{step}{path}"), *holder);
        }
        format!("{}{path}", if at == self.globals { "_G" } else { "<registry>" })
    }
}

fn is_weak(graph: &Graph, metatable: &Value) -> bool {
    *metatable != Value::Nil && *graph.field(metatable, &Value::text("__mode")) != Value::Nil
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Field(Value::Nil) => write!(f, "<metatable>"),
            Self::Field(Value::Text(name)) => write!(f, ".{}", name.escape_ascii()),
            Self::Field(key) => write!(f, "[{}]", show(key)),
            Self::Key => write!(f, "<a key>"),
            Self::Upvalue(name) => write!(f, "({})", show(name).trim_matches('"')),
            Self::Contents => Ok(()),
        }
    }
}

pub fn show(value: &Value) -> String {
    match value {
        Value::Nil => "nil".into(),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
        Value::Text(text) => format!("\"{:.40}\"", text.escape_ascii().to_string()),
        Value::Builtin(..) => "a built-in function".into(),
        Value::Object(serial) => format!("object {serial}"),
    }
}

pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Integer(number) => Some(*number as f64),
        Value::Float(bits) => Some(f64::from_bits(*bits)),
        _ => None,
    }
}
