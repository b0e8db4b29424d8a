//! The machine code that all functions share, and the C routines that it calls.
//!
//! A compiled function is called as a machine function is, so the processor can foresee its return. It leaves its
//! results where the callee was, and their number in `eax`. To leave the rest to the interpreter it drops all such
//! calls at once: Lua's own frames say all that is needed.

use std::ffi::c_int;

use mlua::ffi::{lua_CFunction, lua_State};

use super::super::memory::{CodeMemory, LOWEST_ADDRESS};
use super::assembler::*;
use super::places::*;
use crate::abi::{HAS_RETURNED, LEFT_CODE, OpKind};
use crate::lua::layout::{Proto, TValue, Table, tag};

/// How much of the machine's stack compiled calls may take before the interpreter starts afresh.
const STACK_SHARE: i32 = 2048;

unsafe extern "C" {
    pub fn cw_kind_at(lua: *mut lua_State, proto: *const Proto, pc: i32, is_next: bool) -> OpKind;
    pub fn cw_look_up(lua: *mut lua_State, table: *mut Table, key: *const TValue) -> *const TValue;
    pub fn cw_raw_get(table: *mut Table, key: *const TValue) -> *const TValue;
    /// For each kind of op, the function of `math` that it stands in for.
    pub safe static cw_shortcuts: [Option<lua_CFunction>; OpKind::Max as usize + 1];
    pub safe static cw_ipairs_iterator: lua_CFunction;
    pub safe static cw_setmetatable: lua_CFunction;
    safe static luaO_nilobject_: u8;
}

/// The address of a C routine that only compiled code calls.
macro_rules! routine {
    ($name:ident) => {{
        unsafe extern "C" {
            fn $name();
        }
        $name as *const ()
    }};
}
pub(super) use routine;

type Run = unsafe extern "C-unwind" fn(*mut lua_State, usize, *const u8) -> c_int;

pub struct Routines {
    /// Runs code for the interpreter.
    pub run: Run,
    /// Goes back to the interpreter, at `savedpc`.
    pub leave: usize,
    /// Compiles the stub whose number is in `esi`, and goes on there.
    pub resolve: usize,
    /// Calls anything: `rdi` is the callee, `rsi` the end of its arguments, and `dx` the results wanted.
    pub call: usize,
    /// For the table in `rax` and the short string in `rcx`, points `rax` at the value or at a nil.
    pub find_field: usize,
    /// The same for the integer in `rcx`, which is not in the table's array.
    pub find_element: usize,
    /// The table of each unit's entries.
    pub entries: usize,
}

impl Routines {
    /// `None` if the processor cannot run what the compiler makes.
    pub fn write(
        memory: &mut CodeMemory,
        entries: usize,
        resolver: unsafe extern "C" fn(*mut lua_State, u32) -> usize,
    ) -> Option<Self> {
        let mut asm = Assembler { bytes: Vec::new(), origin: memory.end() };
        let (run, leave) = write_run(&mut asm);

        let resolve = asm.here();
        asm.op(LOAD, RDI, In(STATE));
        asm.call(resolver as *const ());
        asm.unary(JUMP, In(RAX));

        let call = write_call(&mut asm, leave);
        let [find_field, find_element] =
            [tag::SHORT_STRING, tag::INTEGER].map(|tag| write_find(&mut asm, tag));
        (is_x86_feature_detected!("sse4.1") && memory.write(&asm.bytes, &[], 0)).then(|| {
            // SAFETY: that is the code of such a function.
            let run = unsafe {
                std::mem::transmute::<*const (), Run>(std::ptr::with_exposed_provenance(run))
            };
            Self { run, leave, resolve, call, find_field, find_element, entries }
        })
    }
}

fn write_run(asm: &mut Assembler) -> (usize, usize) {
    const KEPT: [Register; 7] = [BASE, ENTERED, STATE, FRAME, GLOBALS, FLAG, RAX];
    let run = asm.here();
    // With the seventh, the stack is aligned for a call.
    KEPT.into_iter().for_each(|register| asm.push(register));
    asm.op(LOAD, ENTERED, In(RSP));
    asm.op(LOAD, STATE, In(RDI));
    asm.op(LOAD, FLAG, In(RDX));
    asm.op(LOAD, FRAME, At(STATE, L_CI));
    asm.op(LOAD, BASE, At(FRAME, CI_BASE));
    asm.call_near(asm.here() + 5 + 5);
    let returned = asm.jump(If::ALWAYS);
    asm.push(RAX);
    asm.unary(JUMP, In(RSI));

    let leave = asm.here();
    asm.set(RAX, LEFT_CODE.into());
    asm.op(LOAD, RSP, In(ENTERED));
    asm.land(returned);
    asm.pop(RCX);
    KEPT[..6].iter().rev().for_each(|register| asm.pop(*register));
    asm.ret();
    (run, leave)
}

fn write_call(asm: &mut Assembler, leave: usize) -> usize {
    let call = asm.here();
    asm.push(RAX);
    asm.op(STORE, RSI, At(STATE, L_TOP));
    asm.op(LOAD, RSI, In(RDI));
    asm.op(LOAD, RDI, In(STATE));
    asm.op(LOAD_SIGNED_16, RDX, In(RDX));
    asm.call(routine!(cw_call));
    asm.with(COMPARE_NUMBER, In(RAX), LOWEST_ADDRESS as i32);
    let has_begun = asm.jump(If::BELOW.not());
    asm.with(ADD_NUMBER, In(RAX), -HAS_RETURNED);
    asm.jump_to(If::BELOW.not(), leave);
    asm.pop(RCX);
    asm.ret();

    asm.land(has_begun);
    compare_depth(asm, RCX);
    asm.jump_to(If::BELOW, leave);
    asm.op(LOAD, FRAME, At(STATE, L_CI));
    asm.op(LOAD, BASE, At(FRAME, CI_BASE));
    asm.unary(JUMP, In(RAX));
    call
}

/// "Below" if compiled calls have used up their share of the machine's stack.
pub fn compare_depth(asm: &mut Assembler, spare: Register) {
    asm.op(ADDRESS, spare, At(RSP, STACK_SHARE));
    asm.op(COMPARE, spare, In(ENTERED));
}

fn write_find(asm: &mut Assembler, tag: i32) -> usize {
    let find = asm.here();
    asm.push(RCX);
    asm.op(LOAD_8, RCX, At(RAX, LOG_NODES));
    asm.set(RDX, -1);
    asm.unary(SHIFT_LEFT_BY_CL, In(RDX));
    asm.unary(NOT, In(RDX));
    asm.pop(RCX);
    asm.op(AND_32, RDX, if tag == tag::INTEGER { In(RCX) } else { At(RCX, STRING_HASH) });
    asm.op(LOAD, RAX, At(RAX, NODES));

    let step = asm.here();
    asm.with(SHIFT_LEFT, In(RDX), NODE.ilog2() as i32);
    asm.op(ADD, RAX, In(RDX));
    asm.op(COMPARE, RCX, At(RAX, NODE_KEY));
    let other = asm.jump(If::UNEQUAL);
    asm.with(COMPARE_SMALL, At(RAX, NODE_KEY + TAG), tag);
    let dead = asm.jump(If::UNEQUAL);
    asm.ret();

    [other, dead].into_iter().for_each(|jump| asm.land(jump));
    asm.op(LOAD_SIGNED_32, RDX, At(RAX, NODE_NEXT));
    asm.op(TEST, RDX, In(RDX));
    asm.jump_to(If::UNEQUAL, step);
    asm.set(RAX, absent());
    asm.ret();
    find
}

/// The address of the nil that a search gives for a key that is not there.
pub fn absent() -> i64 {
    (&raw const luaO_nilobject_).addr() as i64
}
