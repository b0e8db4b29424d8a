//! Reading the whole heap into a [`Graph`]. It allocates nothing in Lua and runs no code, so the cart
//! cannot tell.

use std::ffi::{c_int, c_void};
use std::ptr::null;

use mlua::ffi::{self, lua_State};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Home, Id, Kind, Object, Suspended, Table, Text, Value};
use super::layout::{
    self, CClosure, Cell, LINEAGE_SHIFT, LuaClosure, SERIAL_TOP_CELL, TValue, cw_hosting,
    cw_serial, items, string_bytes, tag, upvalues,
};

/// The tag under which a cell's address is kept. No Lua value has it.
pub const CELL: c_int = -1;
/// Lua's types run from nil to thread.
const BASIC_TYPES: c_int = 9;

unsafe extern "C" {
    fn cw_type_metatable(lua: *mut lua_State, basic_type: c_int) -> *mut c_void;
    fn cw_registry(lua: *mut lua_State) -> *const TValue;
    fn cw_next_call(thread: *mut c_void, call: *mut *const c_void, pc: *mut c_int) -> usize;
    fn cw_stack(
        thread: *mut lua_State,
        size: *mut usize,
        body: *mut *const TValue,
        started: *mut c_int,
    ) -> *const TValue;
}

/// A graph, and where each of its objects is. The places hold until Lua next runs or allocates.
pub struct HeapView {
    pub graph: Graph,
    pub places: Vec<TValue>,
}

struct Reader {
    places: Vec<TValue>,
    ids: FxHashMap<*mut c_void, Id>,
    texts: FxHashMap<*mut c_void, Text>,
    homes: FxHashMap<Id, Home>,
}

/// A value that is no object.
///
/// # Safety
/// `value` is alive.
pub unsafe fn plain_value(value: &TValue) -> Option<Value> {
    // SAFETY: the tag says what the payload is.
    unsafe {
        Some(match value.tag {
            tag::NIL => Value::Nil,
            tag::BOOLEAN => Value::Boolean(value.payload.boolean != 0),
            tag::INTEGER => Value::Integer(value.payload.integer),
            tag::FLOAT => Value::Float(value.payload.float.to_bits()),
            tag::SHORT_STRING | tag::LONG_STRING => {
                Value::Text(string_bytes(value.payload.object.cast()).into())
            }
            tag::BUILTIN | tag::LIGHT_USERDATA => {
                Value::Builtin(value.tag, value.payload.object as usize)
            }
            _ => return None,
        })
    }
}

/// # Safety
/// No Lua code is running in `lua`.
pub unsafe fn capture(lua: *mut lua_State) -> HeapView {
    let mut reader = Reader {
        places: Vec::new(),
        ids: FxHashMap::default(),
        texts: FxHashMap::default(),
        homes: FxHashMap::default(),
    };
    let mut objects = Vec::new();
    // SAFETY: all that is reached from the registry is alive.
    let (registry, type_metatables, hosting) = unsafe {
        let registry = reader.value(&*cw_registry(lua));
        let metatables: Vec<_> =
            (0..BASIC_TYPES).map(|basic| reader.table(cw_type_metatable(lua, basic))).collect();
        while let Some(&place) = reader.places.get(objects.len()) {
            objects.push(reader.object(place));
        }
        (registry, metatables, &*cw_hosting(lua))
    };
    for (id, home) in reader.homes {
        if let Kind::Cell { home: unset, .. } = &mut objects[id].kind {
            *unset = Some(home);
        }
    }
    let top_locals = hosting.top_locals;
    let mut graph = Graph { objects, roots: Vec::new(), variables: hosting.variables };
    let registered = |key: Value| {
        graph.table(&registry).map_or(Value::Nil, |registry| registry.get(&key).clone())
    };
    let keys =
        [Value::Integer(ffi::LUA_RIDX_GLOBALS), Value::text("_LOADED"), Value::text("_PRELOAD")];
    let top_locals =
        if top_locals == 0 { Value::Nil } else { registered(Value::Integer(top_locals.into())) };
    graph.roots = keys.into_iter().map(registered).chain(type_metatables).collect();
    add_unused_locals(&mut graph, &top_locals);
    HeapView { graph, places: reader.places }
}

/// Adds a cell for each local in the list of `keep_top_locals` that no function has captured.
fn add_unused_locals(graph: &mut Graph, list: &Value) {
    let Some(list) = graph.table(list) else { return };
    let mut known: FxHashSet<Home> =
        graph.top_cells().into_iter().map(|(home, _)| home.clone()).collect();
    let mut cells = Vec::new();
    for local in list.sequence().chunks(4).rev() {
        if let [(_, Value::Text(chunk)), (_, Value::Text(name)), (_, has_value), (_, value)] = local
        {
            let home = Home { chunk: chunk.clone(), name: name.clone() };
            let value = if *has_value == Value::Boolean(true) { value.clone() } else { Value::Nil };
            if known.insert(home.clone()) {
                cells.push(Object {
                    serial: u64::MAX,
                    kind: Kind::Cell { value, home: Some(home) },
                });
            }
        }
    }
    graph.objects.extend(cells);
}

impl Reader {
    fn id(&mut self, object: *mut c_void, tag: c_int) -> Id {
        *self.ids.entry(object).or_insert_with(|| {
            self.places.push(TValue::object(object, tag));
            self.places.len() - 1
        })
    }

    fn table(&mut self, table: *mut c_void) -> Value {
        if table.is_null() { Value::Nil } else { Value::Object(self.id(table, tag::TABLE)) }
    }

    unsafe fn text(&mut self, string: *const layout::TString) -> Text {
        // SAFETY: the string is alive.
        self.texts
            .entry(string.cast_mut().cast())
            .or_insert_with(|| unsafe { string_bytes(string) }.into())
            .clone()
    }

    unsafe fn value(&mut self, value: &TValue) -> Value {
        // SAFETY: the value is alive, and its tag says what its payload is.
        unsafe {
            if value.basic_type() == ffi::LUA_TSTRING {
                return Value::Text(self.text(value.payload.object.cast()));
            }
            plain_value(value)
                .unwrap_or_else(|| Value::Object(self.id(value.payload.object, value.tag)))
        }
    }

    unsafe fn object(&mut self, place: TValue) -> Object {
        // SAFETY: the object is alive, and its tag says what it is.
        unsafe {
            let object = place.payload.object;
            let kind = match place.tag {
                CELL => {
                    let cell = &*object.cast::<Cell>();
                    return Object {
                        serial: cell.serial,
                        kind: Kind::Cell { value: self.value(&*cell.value), home: None },
                    };
                }
                tag::TABLE => Kind::Table(self.entries(&*object.cast())),
                tag::CLOSURE => self.closure(object.cast()),
                tag::C_CLOSURE => {
                    let closure = object.cast::<CClosure>();
                    let upvalues =
                        upvalues(closure).iter().map(|value| self.value(value)).collect();
                    Kind::Native { function: (*closure).code as usize, upvalues }
                }
                tag::THREAD => {
                    let (mut size, mut body, mut started) = (0, null(), 0);
                    let stack = cw_stack(object.cast(), &mut size, &mut body, &mut started);
                    items(stack, size).iter().for_each(|slot| drop(self.value(slot)));
                    let (mut calls, mut call, mut pc) = (Vec::new(), null(), 0);
                    while let slot @ 1.. = cw_next_call(object, &mut call, &mut pc) {
                        let closure = self.id((*stack.add(slot)).payload.object, tag::CLOSURE);
                        calls.push(Suspended { slot, closure, pc: pc as usize });
                    }
                    Kind::Coroutine { body: self.value(&*body), started: started != 0, calls }
                }
                _ => Kind::Userdata,
            };
            Object { serial: cw_serial(&place), kind }
        }
    }

    unsafe fn entries(&mut self, table: &layout::Table) -> Table {
        // SAFETY: the table is alive, and so are the keys of its entries that have a value.
        unsafe {
            let listed = items(table.array, table.array_size)
                .iter()
                .zip(1..)
                .map(|(value, key)| (TValue::integer(key), value));
            let hashed = items(table.nodes, 1usize << table.log_nodes)
                .iter()
                .map(|node| (node.key, &node.value));
            let present = listed.chain(hashed).filter(|(_, value)| value.tag != tag::NIL);
            let mut entries: Vec<_> =
                present.map(|(key, value)| (self.value(&key), self.value(value))).collect();
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            let lineage = (table.serial >> LINEAGE_SHIFT) as u32;
            Table { entries, metatable: self.table(table.metatable.cast()), lineage }
        }
    }

    unsafe fn closure(&mut self, closure: *const LuaClosure) -> Kind {
        // SAFETY: the closure keeps its cells and its function alive. One without a function only
        // holds dormant cells.
        unsafe {
            let ids: Vec<Id> =
                upvalues(closure).iter().map(|&cell| self.id(cell.cast(), CELL)).collect();
            let Some(proto) = (*closure).code.as_ref() else { return Kind::Userdata };
            let mut cells = Vec::new();
            for ((id, &cell), upvalue) in ids
                .into_iter()
                .zip(upvalues(closure))
                .zip(items(proto.upvalue_names, proto.upvalue_count))
            {
                let name = self.text(upvalue.name);
                if (*cell).serial % 8 == SERIAL_TOP_CELL && !proto.is_typed() {
                    let chunk = self.text(proto.source);
                    self.homes.insert(id, Home { chunk, name: name.clone() });
                }
                cells.push((name, id));
            }
            Kind::Closure { function: proto.serial, cells }
        }
    }
}
