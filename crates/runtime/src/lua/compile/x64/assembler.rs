//! The few x86-64 instructions that the compiler uses, as bytes.

/// A general register or a vector one, as the instruction has it.
pub type Register = u8;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    In(Register),
    /// In memory, so many bytes from where a register points.
    At(Register, i32),
}
pub use Place::{At, In};

/// Prefix (or 0), whether it is on 64 bits, and opcode.
#[derive(Clone, Copy)]
pub struct Op<'a>(u8, bool, &'a [u8]);

// These take a register and a place. Only the stores have the place on the left.
pub const LOAD: Op = Op(0, true, &[0x8B]);
pub const LOAD_32: Op = Op(0, false, &[0x8B]);
pub const LOAD_16: Op = Op(0, false, &[0x0F, 0xB7]);
pub const LOAD_8: Op = Op(0, false, &[0x0F, 0xB6]);
pub const LOAD_SIGNED_32: Op = Op(0, true, &[0x63]);
pub const LOAD_SIGNED_16: Op = Op(0, false, &[0x0F, 0xBF]);
pub const STORE: Op = Op(0, true, &[0x89]);
pub const STORE_32: Op = Op(0, false, &[0x89]);
pub const ADDRESS: Op = Op(0, true, &[0x8D]);
pub const ADD: Op = Op(0, true, &[0x03]);
pub const OR: Op = Op(0, true, &[0x0B]);
pub const AND: Op = Op(0, true, &[0x23]);
pub const AND_32: Op = Op(0, false, &[0x23]);
pub const SUBTRACT: Op = Op(0, true, &[0x2B]);
pub const XOR: Op = Op(0, true, &[0x33]);
pub const COMPARE: Op = Op(0, true, &[0x3B]);
pub const TEST: Op = Op(0, true, &[0x85]);
pub const TEST_32: Op = Op(0, false, &[0x85]);
pub const MULTIPLY: Op = Op(0, true, &[0x0F, 0xAF]);
pub const FLOAT_LOAD: Op = Op(0xF2, false, &[0x0F, 0x10]);
pub const FLOAT_STORE: Op = Op(0xF2, false, &[0x0F, 0x11]);
pub const FLOAT_COPY: Op = Op(0, false, &[0x0F, 0x28]);
pub const FLOAT_ROOT: Op = Op(0xF2, false, &[0x0F, 0x51]);
pub const FLOAT_AND: Op = Op(0, false, &[0x0F, 0x54]);
pub const FLOAT_XOR: Op = Op(0, false, &[0x0F, 0x57]);
pub const FLOAT_ADD: Op = Op(0xF2, false, &[0x0F, 0x58]);
pub const FLOAT_MULTIPLY: Op = Op(0xF2, false, &[0x0F, 0x59]);
pub const FLOAT_SUBTRACT: Op = Op(0xF2, false, &[0x0F, 0x5C]);
pub const FLOAT_MIN: Op = Op(0xF2, false, &[0x0F, 0x5D]);
pub const FLOAT_DIVIDE: Op = Op(0xF2, false, &[0x0F, 0x5E]);
pub const FLOAT_MAX: Op = Op(0xF2, false, &[0x0F, 0x5F]);
/// Sets the flags as an unsigned comparison does; and for a NaN as "below, equal and unordered".
pub const FLOAT_COMPARE: Op = Op(0x66, false, &[0x0F, 0x2E]);
pub const FLOAT_OF_BITS: Op = Op(0x66, true, &[0x0F, 0x6E]);
pub const FLOAT_OF_INTEGER: Op = Op(0xF2, true, &[0x0F, 0x2A]);
/// Gives the most negative integer for a float that fits none.
pub const TRUNCATE: Op = Op(0xF2, true, &[0x0F, 0x2C]);

/// An instruction that takes one place: its opcode, and the digit that stands where a register would.
#[derive(Clone, Copy)]
pub struct Unary(Op<'static>, u8);

pub const NOT: Unary = Unary(Op(0, true, &[0xF7]), 2);
pub const NEGATE: Unary = Unary(Op(0, true, &[0xF7]), 3);
/// `rdx:rax` by the place, unsigned or signed. The quotient is left in `rax`, and the rest in `rdx`.
pub const DIVIDE: Unary = Unary(Op(0, true, &[0xF7]), 7);
/// `rax` by the place, unsigned, into `rdx:rax`.
pub const MULTIPLY_WIDE: Unary = Unary(Op(0, true, &[0xF7]), 4);
pub const SHIFT_LEFT_BY_CL: Unary = Unary(Op(0, true, &[0xD3]), 4);
pub const SHIFT_RIGHT_BY_CL: Unary = Unary(Op(0, true, &[0xD3]), 5);
pub const CALL: Unary = Unary(Op(0, false, &[0xFF]), 2);
pub const JUMP: Unary = Unary(Op(0, false, &[0xFF]), 4);

/// The same with a number after it, of so many bytes.
#[derive(Clone, Copy)]
pub struct Immediate(Op<'static>, u8, usize);

pub const ADD_NUMBER: Immediate = Immediate(Op(0, true, &[0x81]), 0, 4);
pub const AND_NUMBER: Immediate = Immediate(Op(0, true, &[0x81]), 4, 4);
pub const COMPARE_NUMBER: Immediate = Immediate(Op(0, true, &[0x81]), 7, 4);
// These two are of 32 bits, with a number from -128 to 127.
pub const COMPARE_SMALL: Immediate = Immediate(Op(0, false, &[0x83]), 7, 1);
pub const ADD_SMALL: Immediate = Immediate(Op(0, false, &[0x83]), 0, 1);
pub const COMPARE_BYTE: Immediate = Immediate(Op(0, false, &[0x80]), 7, 1);
pub const TEST_BYTE: Immediate = Immediate(Op(0, false, &[0xF6]), 0, 1);
pub const STORE_NUMBER: Immediate = Immediate(Op(0, true, &[0xC7]), 0, 4);
pub const STORE_NUMBER_32: Immediate = Immediate(Op(0, false, &[0xC7]), 0, 4);
pub const STORE_BYTE: Immediate = Immediate(Op(0, false, &[0xC6]), 0, 1);
pub const SHIFT_LEFT: Immediate = Immediate(Op(0, true, &[0xC1]), 4, 1);
pub const SHIFT_RIGHT: Immediate = Immediate(Op(0, true, &[0xC1]), 5, 1);
pub const SHIFT_RIGHT_SIGNED: Immediate = Immediate(Op(0, true, &[0xC1]), 7, 1);

/// What a jump asks of the flags. "Below" and "above" are unsigned.
#[derive(Clone, Copy, PartialEq)]
pub struct If(u8);

impl If {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const UNEQUAL: Self = Self(5);
    pub const ABOVE: Self = Self(7);
    pub const UNORDERED: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);
    pub const ALWAYS: Self = Self(16);

    pub fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

pub struct Assembler {
    pub bytes: Vec<u8>,
    /// The address that the first byte will have.
    pub origin: usize,
}

impl Assembler {
    pub fn here(&self) -> usize {
        self.origin + self.bytes.len()
    }

    pub fn op(&mut self, Op(prefix, is_wide, opcode): Op, register: Register, place: Place) {
        let (In(base) | At(base, _)) = place;
        let extension = u8::from(is_wide) << 3 | register >> 3 << 2 | base >> 3;
        self.bytes.extend((prefix != 0).then_some(prefix));
        self.bytes.extend((extension != 0).then_some(0x40 | extension));
        self.bytes.extend(opcode);
        let fields = (register & 7) << 3 | base & 7;
        let At(_, offset) = place else { return self.bytes.push(0xC0 | fields) };
        let is_near = i8::try_from(offset).is_ok();
        self.bytes.push(if is_near { 0x40 } else { 0x80 } | fields);
        // The number of `rsp` and `r12` says that another byte names the base.
        self.bytes.extend((base & 7 == 4).then_some(0x24));
        self.bytes.extend(&offset.to_le_bytes()[..if is_near { 1 } else { 4 }]);
    }

    pub fn unary(&mut self, Unary(op, digit): Unary, place: Place) {
        self.op(op, digit, place);
    }

    pub fn with(&mut self, Immediate(op, digit, length): Immediate, place: Place, number: i32) {
        self.op(op, digit, place);
        self.bytes.extend(&number.to_le_bytes()[..length]);
    }

    /// It leaves the flags alone.
    pub fn set(&mut self, register: Register, number: i64) {
        match i32::try_from(number) {
            Ok(small) => self.with(STORE_NUMBER, In(register), small),
            Err(_) => {
                self.bytes.extend([0x48 | register >> 3, 0xB8 | register & 7]);
                self.bytes.extend(number.to_le_bytes());
            }
        }
    }

    pub fn load_if(&mut self, If(condition): If, register: Register, place: Place) {
        self.op(Op(0, true, &[0x0F, 0x40 | condition]), register, place);
    }

    pub fn floor(&mut self, register: Register) {
        self.op(Op(0x66, false, &[0x0F, 0x3A, 0x0B]), register, In(register));
        self.bytes.push(9);
    }

    /// Fills `rdx` with the sign of `rax`.
    pub fn widen(&mut self) {
        self.bytes.extend([0x48, 0x99]);
    }

    pub fn push(&mut self, register: Register) {
        self.bytes.extend((register > 7).then_some(0x41).into_iter().chain([0x50 | register & 7]));
    }

    pub fn pop(&mut self, register: Register) {
        self.bytes.extend((register > 7).then_some(0x41).into_iter().chain([0x58 | register & 7]));
    }

    pub fn ret(&mut self) {
        self.bytes.push(0xC3);
    }

    /// A jump that leads nowhere yet. Gives its end, for [`aim`](Self::aim) or [`land`](Self::land).
    pub fn jump(&mut self, condition: If) -> usize {
        match condition {
            If::ALWAYS => self.bytes.extend([0xE9, 0, 0, 0, 0]),
            If(code) => self.bytes.extend([0x0F, 0x80 | code, 0, 0, 0, 0]),
        }
        self.here()
    }

    pub fn aim(&mut self, jump: usize, target: usize) {
        let end = jump - self.origin;
        self.bytes[end - 4..end].copy_from_slice(&(target.wrapping_sub(jump) as i32).to_le_bytes());
    }

    pub fn land(&mut self, jump: usize) {
        self.aim(jump, self.here());
    }

    pub fn jump_to(&mut self, condition: If, target: usize) {
        let jump = self.jump(condition);
        self.aim(jump, target);
    }

    /// Calls other compiled code.
    pub fn call_near(&mut self, target: usize) {
        self.bytes.extend([0xE8, 0, 0, 0, 0]);
        self.aim(self.here(), target);
    }

    /// Calls a function of the program's, by way of `rax`.
    pub fn call(&mut self, function: *const ()) {
        self.set(0, function.addr() as i64);
        self.unary(CALL, In(0));
    }
}
