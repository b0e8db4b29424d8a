//! Lua 5.3's instructions.

use super::layout::{Proto, items};

/// In Lua's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
#[repr(u8)]
#[allow(dead_code, reason = "they come from bits")]
#[rustfmt::skip]
pub enum Opcode {
    Move, LoadConstant, LoadWide, LoadBoolean, LoadNil, GetUpvalue, GetFromUpvalue, Get, SetInUpvalue, SetUpvalue,
    Set, NewTable, GetMethod, Add, Subtract, Multiply, Modulo, Power, Divide, FloorDivide, BitAnd, BitOr, BitXor,
    ShiftLeft, ShiftRight, Negate, BitNot, Not, Length, Concatenate, Jump, Equal, Less, LessOrEqual, Test, TestSet,
    Call, TailCall, Return, ForLoop, ForPrepare, Iterate, IterateLoop, SetList, Closure, Vararg, ExtraArgument,
}

#[derive(Clone, Copy, Hash)]
#[repr(transparent)]
pub struct Instruction(u32);

impl Instruction {
    pub fn opcode(self) -> Opcode {
        // SAFETY: only Lua's compiler makes instructions.
        unsafe { std::mem::transmute(self.0 as u8 & 63) }
    }

    pub fn a(self) -> usize {
        self.0 as usize >> 6 & 255
    }

    /// From 256 up, this and `c` may stand for a constant.
    pub fn b(self) -> usize {
        self.0 as usize >> 23
    }

    pub fn c(self) -> usize {
        self.0 as usize >> 14 & 511
    }

    pub fn fields(self) -> (Opcode, [usize; 3]) {
        (self.opcode(), [self.a(), self.b(), self.c()])
    }

    /// The operand that takes the place of both `b` and `c`.
    pub fn wide(self) -> usize {
        self.0 as usize >> 14
    }

    /// Where it jumps to from `pc`.
    pub fn target(self, pc: usize) -> usize {
        (pc + 1 + self.wide()).wrapping_sub((1 << 17) - 1)
    }

    /// Whether it decides if the jump after it is taken.
    pub fn is_test(self) -> bool {
        (Opcode::Equal..=Opcode::TestSet).contains(&self.opcode())
    }
}

impl Proto {
    pub fn instructions(&self) -> &[Instruction] {
        // SAFETY: a function keeps its arrays alive.
        unsafe { items(self.code.cast(), self.code_size) }
    }
}
