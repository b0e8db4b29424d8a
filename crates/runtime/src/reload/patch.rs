//! Carries out a [`Plan`] on the live heap. It decides nothing, and is the only step that changes the game's objects.
//!
//! The collector is frozen throughout, so raw pointers to objects stay valid and need no write barriers. Objects are
//! made first and then written to. A Lua closure cannot be resized, so one with new code is a new object, and at the
//! end every reference to the old one is redirected.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::null_mut;

use mlua::ffi::{self, LUA_OK, lua_State};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::compiled::functions_of;
use super::heap::{Callback, Handler, call_back, cw_freeze, cw_thaw};
use super::merge::{Edit, Make, Plan, Slot, Write, plan};
use super::version::Version;
use crate::error::CartError;
use crate::lua::capture::{HeapView, UPVALUE, capture, serial_of};
use crate::lua::graph::{Id, PrototypeId, Value};
use crate::lua::job::Job;
use crate::lua::layout::{
    CClosure, Cell, LINEAGE_SHIFT, LuaClosure, Proto, Serial, TValue, Table, peek, push, tag,
};
use crate::lua::lineage::{Lineage, Site};
use crate::lua::{Host, Vm};

unsafe extern "C-unwind" {
    fn cw_new_cell(lua: *mut lua_State, is_top_level: c_int) -> *mut c_void;
    fn cw_set_serial(object: *const TValue, serial: Serial);
    fn cw_new_closure(
        lua: *mut lua_State,
        proto: *mut Proto,
        cells: *const *mut c_void,
        count: c_int,
    ) -> *mut LuaClosure;
    fn cw_update_stack(
        thread: *mut c_void,
        replacement: Callback<*mut c_void, *mut c_void>,
        data: *mut c_void,
        moves: *mut RawMove,
        count: usize,
    );
    fn cw_renumber_lineages(
        lua: *mut lua_State,
        renumber: Callback<Lineage, Lineage>,
        data: *mut c_void,
    );
    fn cw_steady_loops(
        lua: *mut lua_State,
        thread: *mut c_void,
        is_edited: Callback<*mut c_void, c_int>,
        data: *mut c_void,
    );
}

/// The `Move` of `c/resume.c`.
#[repr(C)]
struct RawMove {
    slot: usize,
    pc: c_int,
    locals: c_int,
    is_done: c_int,
    sources: *const u8,
    bounds: *const TValue,
}

/// All that patching owns. A Lua error would `longjmp` past destructors, so this lives outside the protected call.
#[derive(Default)]
struct Patcher {
    /// By id in the plan: a pointer to the object.
    places: Vec<TValue>,
    protos: FxHashMap<PrototypeId, *mut Proto>,
    /// By the address of a closure, that of the closure which replaces it.
    replacements: FxHashMap<*mut c_void, *mut c_void>,
    /// Scratch space for the upvalues of the closure that is being made.
    upvalues: Vec<*mut c_void>,
    moves: Vec<RawMove>,
    /// The live tables that gain a key.
    growing: FxHashSet<*mut c_void>,
}

impl Vm {
    /// Merges an edit into the heap. After an error the heap is in no state to go on from. Gives the plan, with a note
    /// for each suspended call that could not be moved after all.
    ///
    /// The plan's dormant locals go under `dormant_key` in the registry, in place of those that an earlier plan left.
    pub fn patch(&mut self, dormant_key: &str, edit: &Edit) -> Result<Plan, CartError> {
        let (base, edited) = (&edit.set_up.base, &edit.set_up.edited);
        let lua = self.state()?;
        let dormant_key = CString::new(dormant_key).unwrap_or_default();
        // SAFETY: the state is idle, and stays frozen for as long as the places are used.
        unsafe {
            let was_running = cw_freeze(lua);
            let HeapView { graph, places } = capture(lua);
            let lineages = &self.host().lineages;
            let live = Version::new(graph, base.code.clone(), lineages, Default::default());
            let mut plan = plan(edit, live);
            let mut patcher = Patcher { places, ..Patcher::default() };
            self.job(Job::Unnoticed, |lua| {
                for make in &plan.makes {
                    let place = patcher.make(lua, make, &edited.code);
                    if let Some(&serial) = plan.new_serials.get(&patcher.places.len()) {
                        set_serial(&place, serial);
                    }
                    patcher.places.push(place);
                }
                patcher.steady_loops(lua, &plan);
                for write in &plan.writes {
                    patcher.write(lua, write);
                }
                patcher.keep_dormant(lua, &dormant_key, &plan.dormant);
                patcher.redirect(&plan);
            })?;
            // Only the lineages that are in use are kept, with the sites of the edited code.
            let successor = |site: Site| {
                let has_function = |code: &Code| code.functions.contains_key(&site.function);
                let is_gone = has_function(&base.code) && !has_function(&edited.code);
                plan.successions.get(&site).copied().or(if is_gone { None } else { Some(site) })
            };
            Host::of(lua).lineages.start_afresh(successor, |mut renumber: Handler<_, _>| {
                cw_renumber_lineages(lua, call_back, (&raw mut renumber).cast());
            });
            cw_thaw(lua, was_running);
            let refused = plan.moves.iter().zip(&patcher.moves).filter(|(_, raw)| raw.is_done == 0);
            plan.notes.extend(refused.map(|(planned, _)| planned.note.clone()));
            Ok(plan)
        }
    }
}

// For every method: the state is frozen and in a protected call, and `places` are its objects.
impl Patcher {
    unsafe fn make(&mut self, lua: *mut lua_State, make: &Make, code: &Code) -> TValue {
        // SAFETY: see above. A closure's upvalues come before it in the plan.
        unsafe {
            match *make {
                Make::Upvalue { is_top_level } => {
                    TValue::object(cw_new_cell(lua, is_top_level.into()), UPVALUE)
                }
                Make::Closure { prototype, ref upvalues, replaces } => {
                    let proto = self.proto(lua, code, prototype);
                    assert_eq!(upvalues.len(), (*proto).upvalue_count as usize);
                    let closure = self.closure(lua, proto, upvalues);
                    if let Some(old) = replaces {
                        // With the same serial it hashes the same, so table order holds.
                        (*closure.pointer::<LuaClosure>()).serial = serial_of(&self.places[old]);
                        self.replacements.insert(self.places[old].pointer(), closure.pointer());
                    }
                    closure
                }
                Make::Table { ref sites } => {
                    ffi::lua_newtable(lua);
                    let table = pop(lua);
                    let lineages = &mut Host::of(lua).lineages;
                    let lineage = sites.iter().rfold(0, |list, site| lineages.with(list, *site));
                    (*table.pointer::<Table>()).serial |= u64::from(lineage) << LINEAGE_SHIFT;
                    table
                }
                Make::Coroutine => {
                    ffi::lua_newthread(lua);
                    pop(lua)
                }
                Make::Native { function, upvalues } => {
                    let function = std::mem::transmute::<usize, ffi::lua_CFunction>(function);
                    ffi::luaL_checkstack(lua, upvalues as c_int, c"".as_ptr());
                    // Raising the top fills the new slots with nil.
                    ffi::lua_settop(lua, ffi::lua_gettop(lua) + upvalues as c_int);
                    ffi::lua_pushcclosure(lua, function, upvalues as c_int);
                    pop(lua)
                }
            }
        }
    }

    /// The prototype in the VM. The first time that one of a chunk is wanted, the chunk is loaded.
    unsafe fn proto(&mut self, lua: *mut lua_State, code: &Code, id: PrototypeId) -> *mut Proto {
        if !self.protos.contains_key(&id) {
            let bytecode = &code.chunks[code.functions[&id].chunk].bytecode;
            let (start, size) = (bytecode.as_ptr().cast(), bytecode.len());
            // SAFETY: see above. The bytecode is what this process's own compiler made.
            unsafe {
                if ffi::luaL_loadbufferx(lua, start, size, c"".as_ptr(), c"b".as_ptr()) != LUA_OK {
                    ffi::lua_error(lua);
                }
                for proto in functions_of((*pop(lua).pointer::<LuaClosure>()).code) {
                    self.protos.insert((*proto).serial, proto);
                }
            }
        }
        self.protos[&id]
    }

    /// Makes a closure that has the upvalues with these ids.
    unsafe fn closure(&mut self, lua: *mut lua_State, proto: *mut Proto, ids: &[Id]) -> TValue {
        self.upvalues = ids.iter().map(|&id| self.places[id].pointer()).collect();
        // SAFETY: see above.
        let made =
            unsafe { cw_new_closure(lua, proto, self.upvalues.as_ptr(), ids.len() as c_int) };
        TValue::object(made.cast(), tag::CLOSURE)
    }

    unsafe fn value(&self, lua: *mut lua_State, value: &Value) -> TValue {
        match value {
            Value::Nil => TValue::NIL,
            Value::Boolean(boolean) => TValue::boolean(*boolean),
            Value::Integer(integer) => TValue::integer(*integer),
            Value::Float(bits) => TValue::float(f64::from_bits(*bits)),
            Value::Builtin(tag, bits) => TValue::object(*bits as *mut c_void, *tag),
            Value::Object(id) => self.places[*id],
            // SAFETY: see above.
            Value::Text(text) => unsafe {
                ffi::lua_pushlstring(lua, text.as_ptr().cast(), text.len());
                pop(lua)
            },
        }
    }

    unsafe fn write(&self, lua: *mut lua_State, Write { object, slot, value }: &Write) {
        let object = self.places[*object];
        // SAFETY: see above. The plan gives each object only slots of its kind.
        unsafe {
            let value = self.value(lua, value);
            match slot {
                Slot::Field(key) => {
                    push(lua, object);
                    push(lua, self.value(lua, key));
                    push(lua, value);
                    ffi::lua_rawset(lua, -3);
                }
                Slot::Metatable => {
                    push(lua, object);
                    push(lua, value);
                    ffi::lua_setmetatable(lua, -2);
                }
                Slot::NativeUpvalue(index) => *native_upvalue(object.pointer(), *index) = value,
                Slot::Contents => *(*object.pointer::<Cell>()).value = value,
                Slot::Body => push(object.pointer(), value),
            }
            ffi::lua_settop(lua, 0);
        }
    }

    /// Lets each suspended `pairs` loop outlive the keys that its table is about to gain.
    unsafe fn steady_loops(&mut self, lua: *mut lua_State, plan: &Plan) {
        self.growing.extend(plan.growing.iter().map(|&id| self.places[id].pointer::<c_void>()));
        let mut is_growing: Handler<_, c_int> = &mut |table| self.growing.contains(&table).into();
        // SAFETY: see above.
        unsafe {
            // The C side wants a table of the keys' new names on the stack.
            ffi::lua_newtable(lua);
            for key in &plan.renamed_keys {
                push(lua, self.value(lua, &key.old));
                push(lua, self.value(lua, &key.new));
                ffi::lua_rawset(lua, 1);
            }
            for thread in self.places.iter().filter(|place| place.tag == tag::THREAD) {
                cw_steady_loops(lua, thread.pointer(), call_back, (&raw mut is_growing).cast());
            }
            ffi::lua_settop(lua, 0);
        }
    }

    /// An upvalue is no Lua value, so only a closure can keep one alive. A closure holds at most 255.
    unsafe fn keep_dormant(&mut self, lua: *mut lua_State, key: &CStr, upvalues: &[Id]) {
        // SAFETY: see above.
        unsafe {
            ffi::lua_newtable(lua);
            for (batch, index) in upvalues.chunks(200).zip(1..) {
                push(lua, self.closure(lua, null_mut(), batch));
                ffi::lua_rawseti(lua, -2, index);
            }
            ffi::lua_setfield(lua, ffi::LUA_REGISTRYINDEX, key.as_ptr());
        }
    }

    /// Points every reference to a replaced closure at its replacement.
    unsafe fn redirect(&mut self, plan: &Plan) {
        let mut replacement: Handler<_, _> =
            &mut |old| self.replacements.get(&old).copied().unwrap_or(null_mut());
        let data = (&raw mut replacement).cast();
        self.moves.extend(plan.moves.iter().map(|planned| RawMove {
            slot: planned.slot,
            pc: planned.point.pc as c_int,
            locals: planned.point.sources.len() as c_int,
            is_done: 0,
            sources: planned.point.sources.as_ptr(),
            bounds: planned.point.bounds.as_ptr(),
        }));
        // SAFETY: see above. Only slots that hold a closure are written, which leaves alone the empty
        // node that tables share.
        unsafe {
            let follow = |slot: *mut TValue| {
                if (*slot).tag == tag::CLOSURE
                    && let Some(&new) = self.replacements.get(&(*slot).payload.object)
                {
                    (*slot).payload.object = new;
                }
            };
            for (id, place) in self.places.iter().enumerate() {
                match place.tag {
                    UPVALUE => follow((*place.pointer::<Cell>()).value),
                    tag::THREAD => {
                        let first = plan.moves.partition_point(|planned| planned.coroutine < id);
                        let end = plan.moves.partition_point(|planned| planned.coroutine <= id);
                        let moves = self.moves[first..end].as_mut_ptr();
                        cw_update_stack(place.pointer(), call_back, data, moves, end - first);
                    }
                    tag::C_CLOSURE => {
                        for index in 0..(*place.pointer::<CClosure>()).upvalue_count {
                            follow(native_upvalue(place.pointer(), index.into()));
                        }
                    }
                    tag::TABLE => {
                        let table = &*place.pointer::<Table>();
                        for index in 0..table.array_size as usize {
                            follow(table.array.add(index));
                        }
                        for index in 0..1usize << table.log_nodes {
                            follow(&raw mut (*table.nodes.add(index)).key);
                            follow(&raw mut (*table.nodes.add(index)).value);
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}

unsafe fn set_serial(place: &TValue, serial: Serial) {
    // SAFETY: the object has just been made, and its tag says what it is.
    unsafe {
        match place.tag {
            UPVALUE => (*place.pointer::<Cell>()).serial = serial,
            _ => cw_set_serial(place, serial),
        }
    }
}

unsafe fn native_upvalue(closure: *mut CClosure, index: usize) -> *mut TValue {
    // SAFETY: the upvalues follow the header, and the caller gives the index of one.
    unsafe { (&raw mut (*closure).upvalues).cast::<TValue>().add(index) }
}

/// Takes the value on top of the stack. It lives on, as the state is frozen.
unsafe fn pop(lua: *mut lua_State) -> TValue {
    // SAFETY: there is a value on top.
    unsafe {
        let value = peek(lua, 0);
        ffi::lua_pop(lua, 1);
        value
    }
}
