//! Follows one frame under a hook, and notes who called whom, who made each object, and who stored what.
//! It is many times slower than play, and only a save's trials use it.

use std::ffi::c_int;

use mlua::ffi::lua_State;
use rustc_hash::FxHashMap;

use crate::abi::{FIRST_CONSTANT, SERIAL_KINDS, SERIAL_STEP};
use crate::lua::capture::Texts;
use crate::lua::graph::{Graph, PrototypeId, Text, Value};
use crate::lua::instruction::Opcode;
use crate::lua::layout::{
    Counts, LuaClosure, Serial, TValue, cw_hosting, cw_serial, string_bytes, tag, upvalues,
};
use crate::lua::names::raw_get;
use crate::lua::stack::{Call, calls_in};
use crate::lua::{Host, Vm};
use crate::watchdog::Reason;

unsafe extern "C" {
    fn cw_set_tracing(lua: *mut lua_State, is_on: c_int);
}

#[derive(PartialEq)]
pub enum Detail {
    /// Enough for [`Trace::steps`].
    Brief,
    Full,
}

/// An instruction of one call.
#[derive(Clone, Copy, Default)]
pub struct Step {
    /// An index into [`Trace::activations`].
    pub activation: usize,
    pub pc: usize,
}

/// One call of a Lua function.
pub struct Activation {
    pub function: PrototypeId,
    /// `None` for a callback of the console, and for the body of a coroutine.
    pub caller: Option<Step>,
    /// Whether it is the top level of a module, or was called by one. That is set-up, and no part of play.
    pub is_of_module: bool,
    pub is_vararg: bool,
}

/// A key or a value, in a form that needs no graph.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Datum {
    Primitive(Value),
    Object(Serial),
}

impl Datum {
    pub fn of(graph: &Graph, value: &Value) -> Self {
        match value.id() {
            Some(id) => Self::Object(graph.objects[id].serial),
            None => Self::Primitive(value.clone()),
        }
    }
}

/// A table and one of its keys, or an upvalue and nil.
pub type Place = (Serial, Datum);

/// The stores to one place.
pub struct Stores {
    pub first_value: Datum,
    pub first: Step,
    pub last: Step,
    pub count: u32,
    /// Whether the place was nil before.
    pub fills_gap: bool,
}

#[derive(Default)]
pub struct Trace {
    /// The counts of objects before the frame.
    first: Counts,
    /// Each comes after its caller.
    pub activations: Vec<Activation>,
    /// By kind, for each object that was made.
    makers: [Vec<Step>; SERIAL_KINDS],
    pub stores: FxHashMap<Place, Stores>,
    /// How many were picked out.
    pub instructions: u64,
    most_instructions: u64,
    /// A brief trace has only the steps of its stores, which is far quicker.
    is_brief: bool,
    brief_stores: Vec<Step>,
    /// By the address of a call's frame: the activation that last began there.
    running: FxHashMap<usize, usize>,
    previous: Step,
    /// The frame of the call that `previous` is in.
    previous_frame: usize,
    /// By address: the short strings that have been met. One may have been freed since, and another put there.
    texts: FxHashMap<usize, Text>,
}

impl Vm {
    /// Runs `work`, and traces all the Lua code in it, which is stopped after `most_instructions`. The cart's own hooks
    /// are lost, so the state must be thrown away.
    pub fn trace<T>(
        &mut self,
        detail: Detail,
        most_instructions: u64,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Trace) {
        let lua = self.state().expect("the cart has started");
        // SAFETY: the state is idle before and after the work, which starts no other.
        unsafe {
            let trace = Trace {
                first: (*cw_hosting(lua)).counts,
                most_instructions,
                is_brief: detail == Detail::Brief,
                ..Trace::default()
            };
            self.host_mut().tracing = Some(Box::new(trace));
            cw_set_tracing(lua, 1);
            let outcome = work(self);
            cw_set_tracing(lua, 0);
            let trace = self.host_mut().tracing.take().and_then(|it| it.downcast::<Trace>().ok());
            let mut trace = *trace.expect("it was put there above");
            trace.note_new_objects(lua);
            trace.running.clear();
            trace.texts.clear();
            (outcome, trace)
        }
    }
}

/// Called before each instruction that `trace_step` picks out.
#[unsafe(no_mangle)]
unsafe extern "C" fn cw_on_step(lua: *mut lua_State) {
    // SAFETY: a count hook runs in a call of a Lua function, and nothing here runs or allocates in Lua.
    unsafe {
        let tracing = Host::of(lua).tracing.as_mut();
        if let Some(trace) = tracing.and_then(|it| it.downcast_mut::<Trace>()) {
            trace.follow(lua);
            if trace.instructions > trace.most_instructions {
                Host::of(lua).services.watchdog.stop(Reason::Timeout);
            }
        }
    }
}

impl Trace {
    /// The step that made an object. `None` if it is older than the frame.
    pub fn maker(&self, serial: Serial) -> Option<Step> {
        let kind = (serial % SERIAL_STEP) as usize;
        let index = (serial / SERIAL_STEP).checked_sub(self.first.get(kind)? + 1)?;
        self.makers[kind].get(usize::try_from(index).ok()?).copied()
    }

    /// `step`, and then each call that led to it.
    pub fn path(&self, step: Step) -> impl Iterator<Item = Step> {
        std::iter::successors(Some(step), |step| self.activations[step.activation].caller)
    }

    pub fn function(&self, step: Step) -> PrototypeId {
        self.activations[step.activation].function
    }

    /// Each step that has called a Lua function, made an object, or was the last to store to a place.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let calls = self.activations.iter().filter_map(|activation| activation.caller);
        let makers = self.makers.iter().flatten().copied();
        let stores = self.stores.values().map(|stores| stores.last);
        calls.chain(makers).chain(stores).chain(self.brief_stores.iter().copied())
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        size_of_val(&self.activations[..])
            + self.makers.iter().map(|makers| size_of_val(&makers[..])).sum::<usize>()
            + self.stores.len() * size_of::<(Place, Stores)>()
    }

    /// The instruction before has made them, or a built-in function that it called.
    unsafe fn note_new_objects(&mut self, lua: *mut lua_State) {
        // SAFETY: the state is alive.
        let counts = unsafe { &(*cw_hosting(lua)).counts };
        for ((makers, count), first) in self.makers.iter_mut().zip(counts).zip(self.first) {
            if !self.activations.is_empty() {
                makers.resize((count - first) as usize, self.previous);
            }
        }
    }

    unsafe fn follow(&mut self, lua: *mut lua_State) {
        // SAFETY: `lua` is about to run an instruction, whose operands are its function's own.
        unsafe {
            self.instructions += 1;
            self.note_new_objects(lua);
            let Some(call) = calls_in(lua).next() else { return };
            let Some(code) = call.code() else { return };
            let step = Step { activation: self.activation_of(lua, &call), pc: call.pc() };
            self.previous = step;
            self.previous_frame = call.frame_address();

            let (opcode, [a, b, c]) = code.instructions()[step.pc].fields();
            if !matches!(opcode, Opcode::Set | Opcode::SetInUpvalue | Opcode::SetUpvalue) {
                return;
            }
            if self.is_brief {
                return self.brief_stores.push(step);
            }
            let operand = |operand: usize| match operand.checked_sub(FIRST_CONSTANT) {
                Some(constant) => *code.constants.add(constant),
                None => call.register(operand),
            };
            let upvalue = |index: usize| &*upvalues(call.function().pointer::<LuaClosure>())[index];
            let table = match opcode {
                Opcode::Set => operand(a),
                Opcode::SetInUpvalue => *upvalue(a).value,
                _ => {
                    let place = (upvalue(b).serial, Datum::Primitive(Value::Nil));
                    return self.note_store(place, &*upvalue(b).value, &operand(a), step);
                }
            };
            if table.tag == tag::TABLE {
                let old = &raw_get(table, &operand(b));
                let place = (cw_serial(&table), self.key(operand(b)));
                self.note_store(place, old, &operand(c), step);
            }
        }
    }

    unsafe fn note_store(&mut self, place: Place, old: &TValue, value: &TValue, step: Step) {
        if let Some(stores) = self.stores.get_mut(&place) {
            stores.last = step;
            stores.count += 1;
            return;
        }
        // SAFETY: the value is alive.
        let (first_value, fills_gap) = (unsafe { self.datum(value) }, old.tag == tag::NIL);
        self.stores
            .insert(place, Stores { first_value, first: step, last: step, count: 1, fills_gap });
    }

    /// Begins one for a new call, and for a call of an earlier frame that a coroutine has gone back to.
    unsafe fn activation_of(&mut self, lua: *mut lua_State, innermost: &Call) -> usize {
        let running = |trace: &Self, call: &Call| {
            let index = *trace.running.get(&call.frame_address())?;
            (trace.activations[index].function == call.code()?.serial).then_some(index)
        };
        if innermost.pc() > 0 && innermost.frame_address() == self.previous_frame {
            return self.previous.activation;
        }
        if innermost.pc() > 0
            && let Some(index) = running(self, innermost)
        {
            return index;
        }
        let (mut begun, mut caller) = (vec![*innermost], None);
        // SAFETY: `lua` stands still.
        for call in unsafe { calls_in(lua) }.skip(1).filter(|call| call.code().is_some()) {
            if let Some(activation) = running(self, &call) {
                caller = Some(Step { activation, pc: call.pc() });
                break;
            }
            begun.push(call);
        }
        for call in begun.iter().rev() {
            let code = call.code().expect("only Lua functions were kept");
            // SAFETY: a function keeps its chunk's name alive.
            let is_module = code.first_line == 0
                && !code.source.is_null()
                && unsafe { string_bytes(code.source) }.starts_with(b"@");
            let is_of_module =
                is_module || caller.is_some_and(|it| self.activations[it.activation].is_of_module);
            let activation = self.activations.len();
            let (function, is_vararg) = (code.serial, code.is_vararg != 0);
            self.activations.push(Activation { function, caller, is_of_module, is_vararg });
            self.running.insert(call.frame_address(), activation);
            caller = Some(Step { activation, pc: call.pc() });
        }
        self.activations.len() - 1
    }

    /// A table takes the key 2.0 for 2.
    unsafe fn key(&mut self, key: TValue) -> Datum {
        let number = key.as_float();
        if key.tag == tag::FLOAT && number == number as i64 as f64 {
            return Datum::Primitive(Value::Integer(number as i64));
        }
        // SAFETY: the key is alive.
        unsafe { self.datum(&key) }
    }

    unsafe fn datum(&mut self, value: &TValue) -> Datum {
        // SAFETY: the value is alive.
        unsafe {
            if value.tag == tag::SHORT_STRING {
                let bytes = string_bytes(value.pointer());
                let text = self.texts.entry(value.pointer::<()>().addr()).or_default();
                if **text != *bytes {
                    *text = bytes.into();
                }
                return Datum::Primitive(Value::Text(text.clone()));
            }
            match Texts::default().primitive(value) {
                Some(primitive) => Datum::Primitive(primitive),
                None => Datum::Object(cw_serial(value)),
            }
        }
    }
}
