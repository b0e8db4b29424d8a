//! The code that all functions share, and the C routines that it calls.
//!
//! A compiled function is called as a machine function is, so the processor can foresee its return. It takes the
//! callee's slot, the end of the arguments, and the number of results wanted. It leaves its results where the callee
//! was, or a nil if there are none, and gives their number.

use std::ffi::c_int;

use mlua::ffi::lua_State;

use super::backend::{Assembler, Native, STACK_LIMIT, Shared, code_parameters, lower};
use super::ir::{
    Address, BASE, Binary, Block, Destination, ENTERED, FRAME, Op, Operand, Relation::*,
};
use super::ir::{STACK_POINTER, THREAD, Target, Test, Value, Width::*, test};
use super::memory::{CodeMemory, LOWEST_ADDRESS};
use crate::abi::compiled::*;
use crate::abi::{Builtin, HAS_RETURNED};
use crate::lua::layout::{Proto, TValue, Table, tag};

/// Where the members of Lua's global state are. As in `c/compiled.c`.
#[repr(C)]
pub struct GlobalOffsets {
    pub hosting: i32,
    pub debt: i32,
    pub string_metatable: i32,
    pub number_metatable: i32,
    pub type_names: i32,
    pub characters: i32,
}

unsafe extern "C" {
    pub fn cw_decode(lua: *mut lua_State, proto: *const Proto, pc: i32);
    pub fn cw_look_up(lua: *mut lua_State, table: *mut Table, key: *const TValue) -> *const TValue;
    pub fn cw_raw_get(table: *mut Table, key: *const TValue) -> *const TValue;
    pub fn cw_event_name(lua: *mut lua_State, event: i32) -> usize;
    /// `__metatable`.
    pub fn cw_lock_name(lua: *mut lua_State) -> usize;
    pub fn cw_string_metatable(lua: *mut lua_State) -> *mut Table;
    pub fn cw_try_table(
        lua: *mut lua_State,
        elements: usize,
        nodes: usize,
        age: usize,
    ) -> *mut Table;
    pub safe static cw_global: GlobalOffsets;
    pub safe static cw_builtins: [usize; Builtin::IN_C.len()];
    /// A table that is known to lack them all.
    pub safe static cw_no_metamethods: u8;
    safe static cw_absent: usize;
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

/// The address of the nil that a search gives for a key that is not there.
pub fn absent() -> usize {
    cw_absent
}

pub fn builtin_in(value: TValue) -> Option<Builtin> {
    let index = cw_builtins
        .iter()
        .position(|it| value.tag == tag::BUILTIN && *it == value.pointer::<()>().addr())?;
    // SAFETY: the list has an item for each variant, in their order.
    Some(unsafe { std::mem::transmute::<u8, Builtin>(index as u8) })
}

pub fn is_builtin(value: TValue, builtin: Builtin) -> bool {
    builtin_in(value) == Some(builtin)
}

type Run = unsafe extern "C-unwind" fn(*mut lua_State, usize) -> c_int;
pub type Resolver = unsafe extern "C-unwind" fn(*mut lua_State, usize, *const u8) -> usize;

pub struct Routines {
    pub shared: Shared,
    /// Runs code for the interpreter.
    pub run: Run,
    /// Goes back to the interpreter, at `savedpc`.
    pub leave: Destination,
    /// Calls anything. It takes what a compiled function does.
    pub call: usize,
    pub call_once_entered: Destination,
    /// Takes the number of results of a C function that still has its frame, and goes back to the interpreter.
    pub finish_builtin: Destination,
    /// The table of each unit's entries.
    pub entries: usize,
}

pub fn take_arguments<const N: usize>(block: &mut Block) -> [Value; N] {
    let parameters = code_parameters();
    std::array::from_fn(|n| block.push(Op::Parameter(parameters[n])))
}

/// Holds until compiled calls have used up their share of the machine's stack.
pub fn has_stack_left() -> Test {
    test(STACK_POINTER, Above, Operand::Memory(Address(ENTERED, STACK_LIMIT), Bits64))
}

impl Routines {
    /// `None` if the processor cannot run what the compiler makes.
    pub fn write(memory: &mut CodeMemory, entries: usize, resolver: Resolver) -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if !is_x86_feature_detected!("sse4.1") {
            return None;
        }
        let origin = memory.end();
        let mut asm = Native::new(origin, Shared::default());
        let shared = asm.write_shared(resolver as usize, absent());
        let (mut bytes, leave) =
            (asm.finish(), Destination { address: shared.leave, parameters: Vec::new() });
        let mut add = |build: &dyn Fn(&mut Block, usize)| {
            let (mut block, address) = (Block::new(), origin + bytes.len());
            let leave = block.exit(Target::Code(leave.clone()), &[]);
            build(&mut block, leave);
            bytes.extend(lower::<Native>(&block, address, shared, 0).bytes);
            Destination { address, parameters: code_parameters() }
        };

        let finish_builtin = add(&|block, leave| {
            let [count] = take_arguments(block);
            block.call(routine!(cw_finish_builtin), &[THREAD, count]);
            block.push(Op::Jump(leave));
        });
        let start_callee = add(&|block, leave| {
            let [code] = take_arguments(block);
            block.push(Op::Guard(has_stack_left(), leave));
            for (pinned, base, offset) in [(FRAME, THREAD, L_CI), (BASE, FRAME, CI_BASE)] {
                let value = block.load(base, offset);
                block.push(Op::SetPinned(pinned, value));
            }
            block.push(Op::JumpToCode(code));
        });
        let call_once_entered = add(&|block, leave| {
            let [callee, end, wanted] = take_arguments(block);
            block.store(THREAD, L_TOP, end);
            let outcome = block.call(routine!(cw_call), &[THREAD, callee, wanted]);
            let (is_code, start) = (
                !block.compare(outcome, Below, LOWEST_ADDRESS as i64),
                block.exit(Target::Code(start_callee.clone()), &[outcome]),
            );
            block.push(Op::Guard(!is_code, start));
            let has_failed = block.compare(outcome, Equal, 0);
            block.push(Op::Guard(!has_failed, leave));
            let count = block.with(Binary::Subtract, outcome, HAS_RETURNED);
            block.push(Op::Return(count));
        });
        let call = add(&|block, _| {
            let arguments: [_; 3] = take_arguments(block);
            block.push(Op::Enter);
            let exit = block.exit(Target::Code(call_once_entered.clone()), &arguments);
            block.push(Op::Jump(exit));
        });

        // SAFETY: that is the code of such a function.
        let run = unsafe {
            std::mem::transmute::<*const (), Run>(std::ptr::with_exposed_provenance(shared.run))
        };
        let routines = Self {
            shared,
            run,
            leave,
            call: call.address,
            call_once_entered,
            finish_builtin,
            entries,
        };
        memory.write(&bytes, &[], 0).then_some(routines)
    }
}
