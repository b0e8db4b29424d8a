//! From the intermediate form to machine code. `lower` and `registers` serve every processor, and each [`Assembler`]
//! only encodes. Nothing here knows Lua's rules.

#[cfg(any(test, target_arch = "aarch64"))]
mod a64;
mod lower;
mod registers;
#[cfg(test)]
mod tests;
#[cfg(any(test, target_arch = "x86_64"))]
mod x64;

use super::ir::{Binary, FIRST_FLOAT, Location, PINNED, Register, Test, Unary, Width};
pub use lower::{Lowered, lower};

#[cfg(target_arch = "aarch64")]
pub type Native = a64::A64;
#[cfg(target_arch = "x86_64")]
pub type Native = x64::X64<{ cfg!(windows) }>;

// What lies in the machine's frame, from `ENTERED` up.
/// The lowest that the stack pointer may be at a compiled call. Past it the interpreter starts afresh.
pub const STACK_LIMIT: i32 = 16;
const STACK_SHARE: i32 = 2048;
const SWAP: i32 = 24;
const SPILLS: i32 = 32;
const SPILL_COUNT: u8 = 128;
/// A word for each register, for stubs and rare calls to save them in.
const SAVED: i32 = SPILLS + 8 * SPILL_COUNT as i32;
/// What the C calling convention wants back.
const KEPT: i32 = SAVED + 8 * 64;
const FRAME_SIZE: i32 = KEPT + 160;

fn spill_offset(spill: u8) -> i32 {
    SPILLS + 8 * i32::from(spill)
}

fn saved_offset(register: Register) -> i32 {
    SAVED + 8 * i32::from(register)
}

/// How far from `ENTERED` a value lies while a stub has stopped the code.
pub fn offset_at_stub(location: Location) -> Option<i32> {
    location.register.map(saved_offset).or(location.spill.map(spill_offset))
}

fn is_float(register: Register) -> bool {
    register >= FIRST_FLOAT
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Register(Register),
    Constant(i64),
    Memory(Register, i32, Width),
}

/// The four bytes of a jump that say where it leads, by their address.
pub type Site = usize;

/// The addresses of the code that each assembler writes by hand.
#[derive(Clone, Copy, Default)]
pub struct Shared {
    /// `fn(thread, code) -> results`, which runs compiled code for the interpreter.
    pub run: usize,
    /// Drops all compiled calls since `run`, which gives `LEFT_CODE`. Lua's own frames say all that is needed.
    pub leave: usize,
    /// Saves all registers, and goes on wherever `fn(thread, stub, ENTERED)` says.
    resolve: usize,
    find_field: usize,
    find_element: usize,
}

/// Each method may change the processor's flags and scratch registers. `to` may be the register of `left`, but of no
/// other operand unless that is the same value.
pub trait Assembler {
    /// In the order of the values that `ir` pins.
    const PINNED: [Register; PINNED];
    /// Those that hold values. The first three also take the arguments of a compiled call.
    const GENERAL: &[Register];
    const FLOATS: &[Register];
    /// Those of them that a C function leaves alone.
    const PRESERVED: &[Register];
    const ARGUMENTS: [Register; 4];
    const RESULT: Register;
    /// A general and a float scratch register, which `copy` and `store` leave alone.
    const SPARE: [Register; 2];

    fn new(origin: usize, shared: Shared) -> Self;
    fn here(&self) -> usize;
    fn finish(self) -> Vec<u8>;
    fn write_shared(&mut self, resolver: usize, absent: usize) -> Shared;

    fn copy(&mut self, to: Register, from: Source);
    fn store(&mut self, base: Register, offset: i32, width: Width, from: Source);
    fn increment(&mut self, base: Register, offset: i32, width: Width);
    fn binary(&mut self, op: Binary, to: Register, left: Source, right: Source);
    fn unary(&mut self, op: Unary, to: Register, from: Source);
    fn select(&mut self, to: Register, test: Test<Source>, chosen: Source, otherwise: Source);
    fn field(&mut self, to: Register, table: Register, name: Source, node: Option<u16>);
    fn element(&mut self, to: Register, table: Register, index: Source);

    /// Jumps if the test holds. It reaches anywhere in its own block.
    fn branch(&mut self, test: Test<Source>) -> Vec<Site>;
    fn jump(&mut self) -> Site;
    /// The bytes at a site, changed to lead to `target`. `None` if that is too far.
    fn aim(bytes: [u8; 4], site: Site, target: usize) -> Option<[u8; 4]>;
    /// False if that is too far.
    fn link(&mut self, site: Site, target: usize) -> bool;
    /// Gives the jump to `resolve`.
    fn stub(&mut self, number: u32) -> Site;

    fn call_c(&mut self, function: usize);
    fn call_code(&mut self, code: Register);
    fn jump_to_code(&mut self, code: Source);
    fn enter(&mut self);
    fn leave_call(&mut self);

    fn land(&mut self, site: Site) {
        assert!(self.link(site, self.here()), "a block is short");
    }

    fn jump_to(&mut self, target: usize) {
        let site = self.jump();
        assert!(self.link(site, target), "a jump reaches all code");
    }

    fn each_register() -> impl Iterator<Item = Register> {
        Self::GENERAL.iter().chain(Self::FLOATS).copied()
    }
}

/// Where compiled code takes the arguments of a call.
pub fn code_parameters() -> Vec<Location> {
    let at = |register: &Register| Location { register: Some(*register), spill: None };
    Native::GENERAL[..3].iter().map(at).collect()
}
