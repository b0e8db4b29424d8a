//! Carrying out a reload's [`Plan`] on the live heap.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;

use mlua::ffi::{self, lua_State};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::compiled::functions_of;
use super::merge::{Make, Plan, Write};
use crate::error::CartError;
use crate::lua::capture::{CELL, HeapView, capture};
use crate::lua::graph::{Graph, Id, Value};
use crate::lua::layout::{
    self, CClosure, Cell, LINEAGE_SHIFT, LuaClosure, Proto, TValue, cw_serial, peek, push, tag,
};
use crate::lua::lineage::{Lineage, Lineages, Site};
use crate::lua::{Host, Vm};

type Successors = FxHashMap<*mut c_void, *mut c_void>;

unsafe extern "C-unwind" {
    fn cw_freeze(lua: *mut lua_State) -> c_int;
    fn cw_thaw(lua: *mut lua_State, was_running: c_int);
    fn cw_new_cell(lua: *mut lua_State, is_top_level: c_int) -> *mut c_void;
    fn cw_new_closure(
        lua: *mut lua_State,
        proto: *mut Proto,
        cells: *const *mut c_void,
        count: c_int,
    ) -> *mut LuaClosure;
    fn cw_update_stack(
        thread: *mut c_void,
        successor: unsafe extern "C" fn(*mut c_void, *const c_void) -> *mut c_void,
        successors: *const c_void,
        moves: *mut RawMove,
        count: usize,
    );
    fn cw_renumber_lineages(
        lua: *mut lua_State,
        renumber: unsafe extern "C" fn(Lineage, *mut c_void) -> Lineage,
        data: *mut c_void,
    );
    fn cw_steady_loops(
        lua: *mut lua_State,
        thread: *mut c_void,
        is_edited: unsafe extern "C" fn(*mut c_void, *const c_void) -> c_int,
        edited: *const c_void,
    );
}

/// See `c/resume.c`.
#[repr(C)]
struct RawMove {
    slot: usize,
    pc: c_int,
    locals: c_int,
    is_done: c_int,
    sources: *const u8,
    bounds: *const TValue,
}

pub struct Patched {
    /// The plan, with a note for each suspended call that could not be moved after all.
    pub plan: Plan,
    /// By id in the new version: the serial of what stands for it in the live heap.
    pub serials: Vec<Option<u64>>,
}

/// All that patching owns, kept outside the protected call.
#[derive(Default)]
struct Patcher {
    /// By id in the plan.
    places: Vec<TValue>,
    protos: FxHashMap<u64, *mut Proto>,
    successors: Successors,
    cells: Vec<*mut c_void>,
    moves: Vec<RawMove>,
    /// The live tables that gain a key.
    growing: FxHashSet<*mut c_void>,
}

impl Vm {
    /// Lets `plan` look at the live heap, then does what it says, with the functions of `code`
    /// in place of those of `old_code`.
    /// `unit` names the set of dormant locals that it replaces. After an error the heap is in no
    /// state to go on from.
    pub fn patch(
        &mut self,
        unit: &CStr,
        [old_code, code]: [&Code; 2],
        plan: impl FnOnce(Graph, &Lineages) -> Plan,
    ) -> Result<Patched, CartError> {
        let lua = self.state()?;
        // SAFETY: the state is idle, and stays frozen for as long as the places are used.
        unsafe {
            let was_running = cw_freeze(lua);
            let HeapView { graph, places } = capture(lua);
            let mut plan = plan(graph, &self.host().lineages);
            let mut patcher = Patcher { places, ..Patcher::default() };
            self.unnoticed(|lua| {
                patcher.make_all(lua, &plan, code);
                patcher.steady_loops(lua, &plan);
                plan.writes.iter().for_each(|write| patcher.write(lua, write));
                patcher.keep_dormant(lua, unit, &plan.dormant);
                patcher.redirect(&plan);
            })?;
            let serials = plan.live_of.iter().map(|id| id.map(|id| patcher.serial(id))).collect();
            renew_lineages(lua, |site| {
                let has_function = |code: &Code| code.functions.contains_key(&site.function);
                let is_gone = has_function(old_code) && !has_function(code);
                plan.successions.get(&site).copied().or((!is_gone).then_some(site))
            });
            cw_thaw(lua, was_running);
            let refused = plan.moves.iter().zip(&patcher.moves).filter(|(_, raw)| raw.is_done == 0);
            plan.notes.extend(refused.map(|(planned, _)| planned.note.clone()));
            Ok(Patched { plan, serials })
        }
    }
}

// For every method: the state is frozen and in a protected call, and `places` are its objects.
impl Patcher {
    unsafe fn make_all(&mut self, lua: *mut lua_State, plan: &Plan, code: &Code) {
        for make in &plan.makes {
            // SAFETY: see above. A closure's cells come before it in the plan.
            let place = unsafe {
                match make {
                    Make::Cell { is_top_level } => {
                        TValue::object(cw_new_cell(lua, (*is_top_level).into()), CELL)
                    }
                    Make::Closure { function, cells, replaces } => {
                        let proto = self.proto(lua, code, *function);
                        assert_eq!(cells.len(), (*proto).upvalue_count as usize);
                        let closure = self.closure(lua, proto, cells);
                        if let Some(old) = *replaces {
                            // With the same serial it hashes the same, so table order holds.
                            (*closure).serial = self.serial(old);
                            self.successors.insert(self.places[old].payload.object, closure.cast());
                        }
                        TValue::object(closure.cast(), tag::CLOSURE)
                    }
                    Make::Table { lineage, site } => {
                        let table = popped(lua, || ffi::lua_newtable(lua));
                        let lineage = site
                            .map_or(*lineage, |site| Host::of(lua).lineages.with(*lineage, site));
                        (*table.payload.object.cast::<layout::Table>()).serial |=
                            u64::from(lineage) << LINEAGE_SHIFT;
                        table
                    }
                    Make::Coroutine => popped(lua, || _ = ffi::lua_newthread(lua)),
                    Make::Native { function, upvalues } => popped(lua, || {
                        ffi::luaL_checkstack(lua, *upvalues as c_int, c"".as_ptr());
                        (0..*upvalues).for_each(|_| ffi::lua_pushnil(lua));
                        ffi::lua_pushcclosure(
                            lua,
                            std::mem::transmute::<usize, ffi::lua_CFunction>(*function),
                            *upvalues as c_int,
                        );
                    }),
                }
            };
            self.places.push(place);
        }
    }

    /// Loads the chunk that holds `function`, once.
    unsafe fn proto(&mut self, lua: *mut lua_State, code: &Code, function: u64) -> *mut Proto {
        if !self.protos.contains_key(&function) {
            let bytecode = &code.chunks[code.functions[&function].chunk].bytecode;
            // SAFETY: see above. The bytecode is what this process's own compiler made.
            unsafe {
                if ffi::luaL_loadbufferx(
                    lua,
                    bytecode.as_ptr().cast(),
                    bytecode.len(),
                    c"".as_ptr(),
                    c"b".as_ptr(),
                ) != ffi::LUA_OK
                {
                    ffi::lua_error(lua);
                }
                let root = (*popped(lua, || ()).payload.object.cast::<LuaClosure>()).code;
                self.protos
                    .extend(functions_of(root).into_iter().map(|proto| ((*proto).serial, proto)));
            }
        }
        self.protos[&function]
    }

    unsafe fn closure(
        &mut self,
        lua: *mut lua_State,
        proto: *mut Proto,
        cells: &[Id],
    ) -> *mut LuaClosure {
        self.cells.clear();
        // SAFETY: see above.
        unsafe {
            self.cells.extend(cells.iter().map(|&cell| self.places[cell].payload.object));
            cw_new_closure(lua, proto, self.cells.as_ptr(), cells.len() as c_int)
        }
    }

    unsafe fn serial(&self, id: Id) -> u64 {
        let place = &self.places[id];
        // SAFETY: see above.
        unsafe {
            if place.tag == CELL {
                (*place.payload.object.cast::<Cell>()).serial
            } else {
                cw_serial(place)
            }
        }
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
                popped(lua, || _ = ffi::lua_pushlstring(lua, text.as_ptr().cast(), text.len()))
            },
        }
    }

    unsafe fn write(&self, lua: *mut lua_State, write: &Write) {
        // SAFETY: see above. The plan gives each id the kind that it needs.
        unsafe {
            match write {
                Write::Field { table, key, value } => {
                    [self.places[*table], self.value(lua, key), self.value(lua, value)]
                        .into_iter()
                        .for_each(|value| push(lua, value));
                    ffi::lua_rawset(lua, -3);
                }
                Write::Metatable { table, value } => {
                    [self.places[*table], self.value(lua, value)]
                        .into_iter()
                        .for_each(|value| push(lua, value));
                    ffi::lua_setmetatable(lua, -2);
                }
                Write::Upvalue { native, index, value } => {
                    [self.places[*native], self.value(lua, value)]
                        .into_iter()
                        .for_each(|value| push(lua, value));
                    ffi::lua_setupvalue(lua, -2, *index as c_int + 1);
                }
                Write::Cell { cell, value } => {
                    *(*self.places[*cell].payload.object.cast::<Cell>()).value =
                        self.value(lua, value)
                }
                Write::Body { coroutine, value } => {
                    push(self.places[*coroutine].payload.object.cast(), self.value(lua, value))
                }
            }
            ffi::lua_settop(lua, 0);
        }
    }

    /// Lets each suspended `pairs` loop outlive the keys that its table is about to gain.
    unsafe fn steady_loops(&mut self, lua: *mut lua_State, plan: &Plan) {
        unsafe extern "C" fn is_growing(table: *mut c_void, growing: *const c_void) -> c_int {
            // SAFETY: the set below is passed.
            unsafe { &*growing.cast::<FxHashSet<*mut c_void>>() }.contains(&table).into()
        }
        // SAFETY: see above.
        unsafe {
            self.growing
                .extend(plan.growing.iter().map(|&table| self.places[table].payload.object));
            ffi::lua_newtable(lua);
            for (_, old, new) in &plan.renamed_keys {
                [old, new].into_iter().for_each(|key| push(lua, self.value(lua, key)));
                ffi::lua_rawset(lua, 1);
            }
            for thread in self.places.iter().filter(|place| place.tag == tag::THREAD) {
                cw_steady_loops(
                    lua,
                    thread.payload.object,
                    is_growing,
                    (&raw const self.growing).cast(),
                );
            }
            ffi::lua_settop(lua, 0);
        }
    }

    unsafe fn keep_dormant(&mut self, lua: *mut lua_State, unit: &CStr, cells: &[Id]) {
        // SAFETY: see above.
        unsafe {
            ffi::lua_newtable(lua);
            for (cells, index) in cells.chunks(200).zip(1..) {
                push(
                    lua,
                    TValue::object(self.closure(lua, null_mut(), cells).cast(), tag::CLOSURE),
                );
                ffi::lua_rawseti(lua, -2, index);
            }
            ffi::lua_setfield(lua, ffi::LUA_REGISTRYINDEX, unit.as_ptr());
        }
    }

    /// Points every reference to a replaced closure at its successor.
    unsafe fn redirect(&mut self, plan: &Plan) {
        unsafe extern "C" fn successor(old: *mut c_void, successors: *const c_void) -> *mut c_void {
            // SAFETY: `redirect` passes its own map.
            unsafe { &*successors.cast::<Successors>() }.get(&old).copied().unwrap_or(null_mut())
        }
        self.moves.extend(plan.moves.iter().map(|planned| RawMove {
            slot: planned.slot,
            pc: planned.pc as c_int,
            locals: planned.sources.len() as c_int,
            is_done: 0,
            sources: planned.sources.as_ptr(),
            bounds: planned.bounds.as_ptr(),
        }));
        // SAFETY: see above. Only slots that hold a closure are written, which leaves alone the empty
        // node that tables share.
        unsafe {
            let follow = |slot: *mut TValue| {
                if (*slot).tag == tag::CLOSURE
                    && let Some(&new) = self.successors.get(&(*slot).payload.object)
                {
                    (*slot).payload.object = new;
                }
            };
            for (id, place) in self.places.iter().enumerate() {
                let object = place.payload.object;
                match place.tag {
                    CELL => follow((*object.cast::<Cell>()).value),
                    tag::THREAD => {
                        let [first, end] = [id, id + 1]
                            .map(|id| plan.moves.partition_point(|it| it.coroutine < id));
                        let (successors, moves) =
                            (&raw const self.successors, self.moves[first..end].as_mut_ptr());
                        cw_update_stack(object, successor, successors.cast(), moves, end - first);
                    }
                    tag::C_CLOSURE => {
                        let closure = object.cast::<CClosure>();
                        let first = (&raw mut (*closure).upvalues).cast::<TValue>();
                        (0..(*closure).upvalue_count.into())
                            .for_each(|index| follow(first.add(index)));
                    }
                    tag::TABLE => {
                        let table = &*object.cast::<layout::Table>();
                        (0..table.array_size as usize)
                            .for_each(|index| follow(table.array.add(index)));
                        for node in
                            (0..1usize << table.log_nodes).map(|index| table.nodes.add(index))
                        {
                            follow(&raw mut (*node).key);
                            follow(&raw mut (*node).value);
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Keeps only the lineages that are in use, with the sites of the edited code.
unsafe fn renew_lineages(lua: *mut lua_State, successor: impl Fn(Site) -> Option<Site>) {
    type Renumber<'a> = &'a mut dyn FnMut(Lineage) -> Lineage;
    unsafe extern "C" fn call(lineage: Lineage, renumber: *mut c_void) -> Lineage {
        // SAFETY: the function below is passed.
        unsafe { (*renumber.cast::<Renumber>())(lineage) }
    }
    // SAFETY: the state is idle, and no Lua code runs here.
    unsafe {
        Host::of(lua).lineages.start_afresh(successor, |mut renumber: Renumber| {
            cw_renumber_lineages(lua, call, (&raw mut renumber).cast());
        });
    }
}

/// Takes the value on top of the stack after `push_one`. It lives on, as the state is frozen.
unsafe fn popped(lua: *mut lua_State, push_one: impl FnOnce()) -> TValue {
    push_one();
    // SAFETY: there is a value on top.
    unsafe {
        let value = peek(lua, 0);
        ffi::lua_pop(lua, 1);
        value
    }
}
