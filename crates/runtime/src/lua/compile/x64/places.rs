//! What each machine register is for, and where the fields of Lua's structures are.

use std::mem::offset_of;

use super::assembler::{At, Place, Register};
pub use crate::abi::x64::*;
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

pub const LOG_NODES: i32 = offset_of!(Table, log_nodes) as i32;
pub const ARRAY_SIZE: i32 = offset_of!(Table, array_size) as i32;
pub const ARRAY: i32 = offset_of!(Table, array) as i32;
pub const NODES: i32 = offset_of!(Table, nodes) as i32;
pub const METATABLE: i32 = offset_of!(Table, metatable) as i32;
pub const SERIAL: i32 = offset_of!(Table, serial) as i32;
pub const CODE: i32 = offset_of!(LuaClosure, code) as i32;
pub const UPVALUES: i32 = offset_of!(LuaClosure, upvalues) as i32;

pub fn value_of(register: usize) -> Place {
    At(BASE, register as i32 * VALUE)
}

pub fn tag_of(register: usize) -> Place {
    At(BASE, register as i32 * VALUE + TAG)
}
