//! What each machine register is for, and where the fields of Lua's structures are. `c/compiled.c` checks the numbers.

use std::mem::offset_of;

use super::assembler::{At, Place, Register};
use crate::lua::layout::{LuaClosure, Table};

// Free within one instruction, as `xmm0` and `xmm1` are.
pub const RAX: Register = 0;
pub const RCX: Register = 1;
pub const RDX: Register = 2;
pub const RSP: Register = 4;
// These two pass arguments, and otherwise hold values, as do `r8` to `r11` and the other vector registers.
pub const RSI: Register = 6;
pub const RDI: Register = 7;

// Calls leave these alone.
/// The running call's first register on Lua's stack.
pub const BASE: Register = 3;
/// The machine's stack pointer when the interpreter called.
pub const ENTERED: Register = 5;
pub const STATE: Register = 12;
/// The running call's `CallInfo`.
pub const FRAME: Register = 13;
/// The nodes of the globals' table, if the context says so.
pub const GLOBALS: Register = 14;
/// Points to the flag with which the host stops or samples code.
pub const FLAG: Register = 15;

pub const VALUE: i32 = 16;
pub const TAG: i32 = 8;
pub const NODE: i32 = 32;
pub const NODE_KEY: i32 = 16;
pub const NODE_NEXT: i32 = 28;

pub const STATE_TOP: Place = At(STATE, 16);
pub const STATE_FRAME: Place = At(STATE, 32);
pub const STACK_END: Place = At(STATE, 48);
pub const OPEN_CELLS: Place = At(STATE, 64);
pub const HOOK_MASK: Place = At(STATE, 200);

pub const FRAME_FUNCTION: Place = At(FRAME, 0);
pub const FRAME_TOP: Place = At(FRAME, 8);
pub const FRAME_PREVIOUS: Place = At(FRAME, 16);
pub const FRAME_NEXT: Place = At(FRAME, 24);
pub const FRAME_BASE: Place = At(FRAME, 32);
pub const FRAME_PC: Place = At(FRAME, 40);
/// 16 bits, which the call's status follows.
pub const FRAME_WANTED: Place = At(FRAME, 64);
/// That status for a Lua function, as part of the same 32 bits.
pub const IS_LUA: i32 = 2 << 16;

pub const MARKED: i32 = 9;
pub const BLACK: i32 = 4;
/// A table's cache of the metamethods that it lacks.
pub const ABSENT_METAMETHODS: i32 = 10;
/// The bit of `__gc` in it.
pub const FINALIZER: i32 = 1 << 2;
pub const STRING_HASH: i32 = 12;
pub const HEAT: i32 = 14;
pub const LOG_NODES: i32 = offset_of!(Table, log_nodes) as i32;
pub const ARRAY_SIZE: i32 = offset_of!(Table, array_size) as i32;
pub const ARRAY: i32 = offset_of!(Table, array) as i32;
pub const NODES: i32 = offset_of!(Table, nodes) as i32;
pub const METATABLE: i32 = offset_of!(Table, metatable) as i32;
pub const SERIAL: i32 = offset_of!(Table, serial) as i32;
pub const CODE: i32 = offset_of!(LuaClosure, code) as i32;
pub const UPVALUES: i32 = offset_of!(LuaClosure, upvalues) as i32;

/// The stack that a C function may count on, in values.
pub const C_FUNCTION_ROOM: i32 = 20;
pub const SAMPLE_BIT: i32 = 0x80;

pub fn value_of(register: usize) -> Place {
    At(BASE, register as i32 * VALUE)
}

pub fn tag_of(register: usize) -> Place {
    At(BASE, register as i32 * VALUE + TAG)
}
