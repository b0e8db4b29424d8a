//! Copies the heap into a [`Graph`], breadth first from the registry. It allocates nothing in Lua and runs no code,
//! so the cart cannot tell. Garbage is left out, as nothing leads to it.

use std::ffi::{c_int, c_void};
use std::ptr::null;

use mlua::ffi::{self, lua_State};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{CallFrame, Graph, Home, Id, Kind, Object, Table, Text, Value};
use super::layout::{
    self, CClosure, Cell, LINEAGE_SHIFT, LuaClosure, SERIAL_TOP_CELL, TValue, cw_hosting,
    cw_serial, items, string_bytes, tag, upvalues,
};
use super::show::entries;
use crate::abi::{BASIC_TYPES, SERIAL_STEP, TOP_LOCAL_ITEMS};

/// The tag under which an upvalue's address is kept. No Lua value has it.
pub const UPVALUE: c_int = -1;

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

pub struct HeapView {
    pub graph: Graph,
    /// By id: a pointer to the object in the VM. It is valid until Lua next runs or allocates.
    pub places: Vec<TValue>,
}

#[derive(Default)]
struct Walker {
    /// Every object met so far. Those that have not been copied yet are the queue.
    places: Vec<TValue>,
    ids: FxHashMap<*mut c_void, Id>,
    texts: Texts,
    /// Only a prototype has the names of upvalues, so these are noted as closures are met.
    homes: FxHashMap<Id, Home>,
}

/// Copies each string out of Lua once, however often it is used.
#[derive(Default)]
pub struct Texts(FxHashMap<*const layout::TString, Text>);

impl Texts {
    /// # Safety
    /// `string` is alive, and so are all that were given before.
    pub unsafe fn get(&mut self, string: *const layout::TString) -> Text {
        // SAFETY: the caller says so.
        self.0.entry(string).or_insert_with(|| unsafe { string_bytes(string) }.into()).clone()
    }

    /// `None` for an object.
    ///
    /// # Safety
    /// As for [`get`](Self::get).
    pub unsafe fn primitive(&mut self, value: &TValue) -> Option<Value> {
        // SAFETY: the tag says what the payload is.
        unsafe {
            Some(match value.tag {
                tag::NIL => Value::Nil,
                tag::BOOLEAN => Value::Boolean(value.payload.boolean != 0),
                tag::INTEGER => Value::Integer(value.payload.integer),
                tag::FLOAT => Value::Float(value.payload.float.to_bits()),
                tag::SHORT_STRING | tag::LONG_STRING => Value::Text(self.get(value.pointer())),
                tag::BUILTIN | tag::LIGHT_USERDATA => {
                    Value::Builtin(value.tag, value.payload.object as usize)
                }
                _ => return None,
            })
        }
    }
}

/// # Safety
/// `place` is a live object or upvalue.
pub unsafe fn serial_of(place: &TValue) -> u64 {
    // SAFETY: the tag says what it is.
    unsafe {
        if place.tag == UPVALUE { (*place.pointer::<Cell>()).serial } else { cw_serial(place) }
    }
}

/// # Safety
/// No Lua code is running in `lua`.
pub unsafe fn capture(lua: *mut lua_State) -> HeapView {
    let mut walker = Walker::default();
    let mut objects = Vec::new();
    // SAFETY: all that is reached from the registry is alive.
    let (registry, type_metatables, hosting) = unsafe {
        let registry = walker.value(&*cw_registry(lua));
        let metatables: Vec<_> =
            (0..BASIC_TYPES).map(|basic| walker.table(cw_type_metatable(lua, basic))).collect();
        while let Some(&place) = walker.places.get(objects.len()) {
            objects.push(walker.object(place));
        }
        (registry, metatables, &*cw_hosting(lua))
    };
    for (id, home) in walker.homes {
        if let Kind::Upvalue { home: unset, .. } = &mut objects[id].kind {
            *unset = Some(home);
        }
    }
    let mut graph = Graph { objects, roots: Vec::new(), variables: hosting.variables };
    let keys =
        [Value::Integer(ffi::LUA_RIDX_GLOBALS), Value::text("_LOADED"), Value::text("_PRELOAD")];
    let registered = keys.iter().map(|key| graph.field(&registry, key).clone());
    graph.roots = registered.chain(type_metatables).collect();
    if hosting.top_locals != 0 {
        let list = graph.field(&registry, &Value::Integer(hosting.top_locals.into())).clone();
        add_unused_locals(&mut graph, &list);
    }
    HeapView { graph, places: walker.places }
}

/// Adds an upvalue for each top-level local that no closure has captured, which Lua itself would forget.
///
/// `list` is the one that `keep_top_locals` fills. It has four items for each local, and the last local of a name wins.
fn add_unused_locals(graph: &mut Graph, list: &Value) {
    let Some(list) = graph.table(list) else { return };
    let list: Vec<Value> = list.sequence().cloned().collect();
    let mut known: FxHashSet<Home> =
        graph.top_locals().into_iter().map(|(home, _)| home.clone()).collect();
    for local in list.chunks(TOP_LOCAL_ITEMS).rev() {
        let [Value::Text(chunk), Value::Text(name), has_value, value] = local else { continue };
        let home = Home { chunk: chunk.clone(), name: name.clone() };
        let value = if *has_value == Value::Boolean(true) { value.clone() } else { Value::Nil };
        if known.insert(home.clone()) {
            // The VM has no such object, so no real serial will do.
            let kind = Kind::Upvalue { value, home: Some(home) };
            graph.objects.push(Object { serial: u64::MAX, kind });
        }
    }
}

impl Walker {
    /// Queues the object if it is new.
    fn id(&mut self, object: *mut c_void, tag: c_int) -> Id {
        *self.ids.entry(object).or_insert_with(|| {
            self.places.push(TValue::object(object, tag));
            self.places.len() - 1
        })
    }

    fn table(&mut self, table: *mut c_void) -> Value {
        if table.is_null() { Value::Nil } else { Value::Object(self.id(table, tag::TABLE)) }
    }

    unsafe fn value(&mut self, value: &TValue) -> Value {
        // SAFETY: the value is alive, and its tag says what its payload is.
        unsafe {
            let primitive = self.texts.primitive(value);
            primitive.unwrap_or_else(|| Value::Object(self.id(value.payload.object, value.tag)))
        }
    }

    unsafe fn object(&mut self, place: TValue) -> Object {
        // SAFETY: the object is alive, and its tag says what it is.
        unsafe {
            let object = place.payload.object;
            let kind = match place.tag {
                UPVALUE => {
                    let upvalue = &*object.cast::<Cell>();
                    Kind::Upvalue { value: self.value(&*upvalue.value), home: None }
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
                    // The registers are not kept, but the objects in them belong in the graph.
                    for register in items(stack, size) {
                        self.value(register);
                    }
                    let (mut frames, mut call, mut pc) = (Vec::new(), null(), 0);
                    while let slot @ 1.. = cw_next_call(object, &mut call, &mut pc) {
                        let closure = self.id((*stack.add(slot)).payload.object, tag::CLOSURE);
                        frames.push(CallFrame { slot, closure, pc: pc as usize });
                    }
                    Kind::Coroutine { body: self.value(&*body), started: started != 0, frames }
                }
                _ => Kind::Userdata,
            };
            Object { serial: serial_of(&place), kind }
        }
    }

    unsafe fn entries(&mut self, table: &layout::Table) -> Table {
        // SAFETY: the table is alive, and so are the keys of its entries that have a value.
        unsafe {
            let mut entries: Vec<_> =
                entries(table).map(|(key, value)| (self.value(&key), self.value(&value))).collect();
            entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
            let lineage = (table.serial >> LINEAGE_SHIFT) as u32;
            Table { entries, metatable: self.table(table.metatable.cast()), lineage }
        }
    }

    unsafe fn closure(&mut self, closure: *const LuaClosure) -> Kind {
        // SAFETY: the closure keeps its upvalues and its prototype alive.
        unsafe {
            let pointers = upvalues(closure);
            let ids: Vec<Id> =
                pointers.iter().map(|&upvalue| self.id(upvalue.cast(), UPVALUE)).collect();
            // A reload makes closures without a prototype, only to keep unused top-level locals alive.
            let Some(proto) = (*closure).code.as_ref() else { return Kind::Userdata };
            let names = items(proto.upvalue_names, proto.upvalue_count);
            let mut upvalues = Vec::new();
            for (index, id) in ids.into_iter().enumerate() {
                let name = self.texts.get(names[index].name);
                // The low three bits of a serial tell the kind of object.
                if (*pointers[index]).serial % SERIAL_STEP == SERIAL_TOP_CELL && !proto.is_typed() {
                    let chunk = self.texts.get(proto.source);
                    self.homes.insert(id, Home { chunk, name: name.clone() });
                }
                upvalues.push((name, id));
            }
            Kind::Closure { prototype: proto.serial, upvalues }
        }
    }
}
