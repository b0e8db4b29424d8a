//! Lua 5.3's instructions.

use super::layout::{Proto, items};
pub use crate::abi::Opcode;
use crate::abi::{JUMP_BIAS, POS_A, POS_B, POS_C};

#[derive(Clone, Copy, Hash)]
#[repr(transparent)]
pub struct Instruction(u32);

impl Instruction {
    pub fn opcode(self) -> Opcode {
        // SAFETY: only Lua's compiler makes instructions.
        unsafe { std::mem::transmute((self.0 % (1 << POS_A)) as u8) }
    }

    pub fn a(self) -> usize {
        (self.0 as usize % (1 << POS_C)) >> POS_A
    }

    /// From [`FIRST_CONSTANT`](crate::abi::FIRST_CONSTANT) up, this and `c` may stand for a constant.
    pub fn b(self) -> usize {
        self.0 as usize >> POS_B
    }

    pub fn c(self) -> usize {
        (self.0 as usize % (1 << POS_B)) >> POS_C
    }

    pub fn fields(self) -> (Opcode, [usize; 3]) {
        (self.opcode(), [self.a(), self.b(), self.c()])
    }

    /// The operand that takes the place of both `b` and `c`.
    pub fn wide(self) -> usize {
        self.0 as usize >> POS_C
    }

    /// Where it jumps to from `pc`.
    pub fn target(self, pc: usize) -> usize {
        (pc + 1 + self.wide()).wrapping_sub(JUMP_BIAS)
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
