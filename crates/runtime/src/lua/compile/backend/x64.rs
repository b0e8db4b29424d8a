//! x86-64 with SSE 4.1, for the System V calling convention or for that of Windows.

use super::super::ir::{Binary, FIRST_FLOAT, PINNED, Register, Relation, Test, Unary, Width};
use super::Source::{self, Constant, Memory, Register as In};
use super::{Assembler, FRAME_SIZE, KEPT, STACK_LIMIT, STACK_SHARE, Shared, Site};
use super::{is_float, saved_offset};
use crate::abi::compiled::*;
use crate::abi::{LEFT_CODE, tag};

// These two and the last vector register are scratch.
const RAX: Register = 0;
const RCX: Register = 1;
const XMM15: Register = FIRST_FLOAT + 15;
const RDX: Register = 2;
const RBX: Register = 3;
const RSP: Register = 4;
const RBP: Register = 5;
const RSI: Register = 6;
const RDI: Register = 7;
/// What `run` pushes. Only Windows needs the last two kept.
const PUSHED: [Register; 8] = [RBP, RBX, 12, 13, 14, 15, RSI, RDI];
/// With the pushes and the return address, this aligns the stack.
const ALLOCATED: i32 = FRAME_SIZE + 8;

/// Prefix (or 0), whether it is on 64 bits, and opcode.
#[derive(Clone, Copy)]
struct Code<'a>(u8, bool, &'a [u8]);

const MOV: Code = Code(0, true, &[0x8B]);
const LEA: Code = Code(0, true, &[0x8D]);
const MOVSD: Code = Code(0xF2, false, &[0x0F, 0x10]);
const XORPS: Code = Code(0, false, &[0x0F, 0x57]);

// The digits that choose among the instructions of one opcode.
const ADD: u8 = 0;
const OR: u8 = 1;
const AND: u8 = 4;
const SUB: u8 = 5;
const XOR: u8 = 6;
const CMP: u8 = 7;
const SHL: u8 = 4;
const SHR: u8 = 5;
const SAR: u8 = 7;

// Conditions. The lowest bit negates one.
const BELOW: u8 = 2;
const EQUAL: u8 = 4;
const ABOVE: u8 = 7;
const PARITY: u8 = 10;
const LESS: u8 = 12;
const GREATER: u8 = 15;

/// A search that is put after the block, and gives its result in `to`.
struct Search {
    sites: Vec<Site>,
    table: Register,
    key: Source,
    routine: usize,
    to: Register,
    back: usize,
}

pub struct X64<const IS_WINDOWS: bool> {
    bytes: Vec<u8>,
    origin: usize,
    shared: Shared,
    searches: Vec<Search>,
    /// Floats that follow the code, each with the site that refers to it.
    literals: Vec<(Site, i64)>,
}

fn word(base: Register, offset: i32) -> Source {
    Memory(base, offset, Width::Bits64)
}

fn small(source: Source) -> Option<i32> {
    if let Constant(number) = source { number.try_into().ok() } else { None }
}

impl<const IS_WINDOWS: bool> X64<IS_WINDOWS> {
    /// An instruction with a ModRM byte. A constant is read from after the code, so no immediate may follow.
    fn op(&mut self, Code(prefix, is_wide, opcode): Code, register: Register, other: Source) {
        let base = if let In(it) | Memory(it, ..) = other { it % 16 } else { RBP };
        let extension = u8::from(is_wide) << 3 | (register % 16) >> 3 << 2 | base >> 3;
        self.bytes.extend((prefix != 0).then_some(prefix));
        self.bytes.extend((extension != 0).then_some(0x40 | extension));
        self.bytes.extend_from_slice(opcode);
        let fields = (register & 7) << 3 | base & 7;
        match other {
            In(_) => self.bytes.push(0xC0 | fields),
            Constant(bits) => {
                let site = self.relative(&[fields]);
                self.literals.push((site, bits));
            }
            Memory(_, offset, _) => {
                let is_near = i8::try_from(offset).is_ok();
                self.bytes.push(if is_near { 0x40 } else { 0x80 } | fields);
                self.bytes.extend((base & 7 == RSP).then_some(0x24));
                self.immediate(offset, if is_near { 1 } else { 4 });
            }
        }
    }

    fn immediate(&mut self, number: i32, bytes: usize) {
        self.bytes.extend_from_slice(&number.to_le_bytes()[..bytes]);
    }

    fn relative(&mut self, opcode: &[u8]) -> Site {
        self.bytes.extend_from_slice(opcode);
        self.immediate(0, 4);
        self.here() - 4
    }

    fn jump_if(&mut self, condition: u8) -> Site {
        self.relative(&[0x0F, 0x80 | condition])
    }

    fn call_near(&mut self, target: usize) {
        let site = self.relative(&[0xE8]);
        self.link(site, target);
    }

    /// For `push`, `pop` and `mov`, which have the register in the opcode.
    fn short(&mut self, opcode: u8, register: Register) {
        self.bytes.extend((register >= 8).then_some(0x41));
        self.bytes.push(opcode | register & 7);
    }

    /// `add` and its kin, with a number.
    fn with_number(&mut self, digit: u8, place: Source, number: i32) {
        let width = if let Memory(_, _, width) = place { width } else { Width::Bits64 };
        let (opcode, bytes) = match width {
            Width::Bits8 => (0x80, 1),
            _ if i8::try_from(number).is_ok() => (0x83, 1),
            Width::Bits16 => (0x81, 2),
            _ => (0x81, 4),
        };
        let prefix = if width == Width::Bits16 { 0x66 } else { 0 };
        self.op(Code(prefix, width == Width::Bits64, &[opcode]), digit, place);
        self.immediate(number, bytes);
    }

    /// The same with any word.
    fn arithmetic(&mut self, digit: u8, to: Register, right: Source) {
        match small(right) {
            Some(number) => self.with_number(digit, In(to), number),
            None => self.op(Code(0, true, &[digit << 3 | 3]), to, right),
        }
    }

    fn shift(&mut self, digit: u8, to: Register, count: Source) {
        if let Some(count) = small(count) {
            self.op(Code(0, true, &[0xC1]), digit, In(to));
            self.immediate(count & 63, 1);
        } else {
            self.copy(RCX, count);
            self.op(Code(0, true, &[0xD3]), digit, In(to));
        }
    }

    fn in_register(&mut self, source: Source, scratch: Register) -> Register {
        if let In(register) = source {
            return register;
        }
        self.copy(scratch, source);
        scratch
    }

    /// `mul` or `div`, which need `rdx`. That waits in `rcx` meanwhile.
    fn widely(&mut self, is_division: bool, to: Register, left: Source, right: Source) {
        self.copy(RAX, left);
        self.copy(RCX, In(RDX));
        let right = if right == In(RDX) { In(RCX) } else { right };
        if is_division {
            self.copy(RDX, Constant(0));
        }
        self.op(Code(0, true, &[0xF7]), if is_division { 6 } else { 4 }, right);
        self.copy(to, In(if is_division { RAX } else { RDX }));
        if to != RDX {
            self.copy(RDX, In(RCX));
        }
    }

    /// Sets the flags, and gives the condition on which the test holds. Equal floats also need the parity clear.
    fn compare(&mut self, Test { left, relation, right, is_negated }: Test<Source>) -> u8 {
        use Relation::*;
        match (relation, left, small(right)) {
            (FloatEqual | FloatLess | FloatAtMost, ..) => {
                // This way round, a NaN is not "above".
                let right = self.in_register(right, XMM15);
                self.op(Code(0x66, false, &[0x0F, 0x2E]), right, left);
            }
            (SharesBits, Memory(..), Some(bits @ 0..256)) => {
                self.op(Code(0, false, &[0xF6]), 0, left);
                self.immediate(bits, 1);
            }
            (SharesBits, ..) => {
                let left = self.in_register(left, RAX);
                self.op(Code(0, true, &[0x85]), left, right);
            }
            (_, In(_) | Memory(..), Some(number)) => self.with_number(CMP, left, number),
            (_, Memory(_, _, Width::Bits64), None) => {
                let right = self.in_register(right, RAX);
                self.op(Code(0, true, &[0x39]), right, left);
            }
            _ => {
                let left = self.in_register(left, RAX);
                self.arithmetic(CMP, left, right);
            }
        }
        let condition = match relation {
            Equal | FloatEqual => EQUAL,
            Less => LESS,
            Greater => GREATER,
            Below => BELOW,
            Above | FloatLess => ABOVE,
            SharesBits => EQUAL ^ 1,
            FloatAtMost => BELOW ^ 1,
        };
        condition ^ u8::from(is_negated)
    }

    fn search(&mut self, routine: usize, to: Register, table: Register, key: Source) {
        self.copy(RAX, In(table));
        self.copy(RCX, key);
        self.call_near(routine);
        self.copy(to, In(RAX));
    }

    /// For the table in `rax` and the key in `rcx`, points `rax` at the value or at a nil.
    fn write_find(&mut self, key_tag: i32, absent: usize) -> usize {
        let start = self.here();
        self.short(0x50, RDX);
        self.short(0x50, RCX);
        self.copy(RDX, Constant(-1));
        self.shift(SHL, RDX, Memory(RAX, LOG_NODES, Width::Bits8));
        self.arithmetic(XOR, RDX, Constant(-1));
        self.short(0x58, RCX);
        let hash = if key_tag == tag::INTEGER { In(RCX) } else { word(RCX, STRING_HASH) };
        self.op(Code(0, false, &[0x23]), RDX, hash);
        self.copy(RAX, word(RAX, NODES));

        let step = self.here();
        self.shift(SHL, RDX, Constant(NODE.ilog2().into()));
        self.arithmetic(ADD, RAX, In(RDX));
        self.arithmetic(CMP, RCX, word(RAX, NODE_KEY));
        let is_other = self.jump_if(EQUAL ^ 1);
        self.with_number(CMP, Memory(RAX, NODE_KEY + TAG, Width::Bits32), key_tag);
        let is_found = self.jump_if(EQUAL);
        self.land(is_other);
        self.op(Code(0, true, &[0x63]), RDX, word(RAX, NODE_NEXT));
        self.arithmetic(CMP, RDX, Constant(0));
        let goes_on = self.jump_if(EQUAL ^ 1);
        self.link(goes_on, step);
        self.copy(RAX, Constant(absent as i64));
        self.land(is_found);
        self.short(0x58, RDX);
        self.bytes.push(0xC3);
        start
    }

    /// Saves or restores the vector registers that Windows wants back whole.
    fn keep_vectors(&mut self, opcode: u8) {
        for n in (0..10).filter(|_| IS_WINDOWS) {
            self.op(Code(0, false, &[0x0F, opcode]), 6 + n, word(RBP, KEPT + 16 * i32::from(n)));
        }
    }

    /// The `UNWIND_INFO` by which `longjmp` gets through compiled code on Windows. It describes all the code as one
    /// function, which has the prologue of `run` and so `rbp` as its frame pointer.
    #[cfg(windows)]
    pub fn unwind_info() -> Vec<u8> {
        const PROLOGUE: u8 = 255;
        let code = |operation: u8, information: u8| [PROLOGUE, information << 4 | operation];
        let mut codes = Vec::new();
        for n in 0..10 {
            codes.extend([code(8, 6 + n), (KEPT as u16 / 16 + u16::from(n)).to_le_bytes()]);
        }
        codes.extend([code(3, 0), code(1, 0), (ALLOCATED as u16 / 8).to_le_bytes()]);
        codes.extend(PUSHED.iter().rev().map(|register| code(0, *register)));
        [&[1, PROLOGUE, codes.len() as u8, RBP], codes.as_flattened(), &[0; 2]].concat()
    }
}

impl<const IS_WINDOWS: bool> Assembler for X64<IS_WINDOWS> {
    const PINNED: [Register; PINNED] = [RBX, 13, 12, 14, RBP, RSP];
    const GENERAL: &[Register] = &[RDI, RSI, RDX, 8, 9, 10, 11, 15];
    const FLOATS: &[Register] = &[32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46];
    const PRESERVED: &[Register] = if IS_WINDOWS { &[15, RSI, RDI] } else { &[15] };
    const ARGUMENTS: [Register; 4] =
        if IS_WINDOWS { [RCX, RDX, 8, 9] } else { [RDI, RSI, RDX, RCX] };
    const RESULT: Register = RAX;
    const SPARE: [Register; 2] = [RAX, XMM15];

    fn new(origin: usize, shared: Shared) -> Self {
        Self { bytes: Vec::new(), origin, shared, searches: Vec::new(), literals: Vec::new() }
    }

    fn here(&self) -> usize {
        self.origin + self.bytes.len()
    }

    fn finish(mut self) -> Vec<u8> {
        for Search { sites, table, key, routine, to, back } in std::mem::take(&mut self.searches) {
            sites.into_iter().for_each(|site| self.land(site));
            self.search(routine, to, table, key);
            self.jump_to(back);
        }
        let mut literals = std::mem::take(&mut self.literals);
        literals.sort_by_key(|(_, bits)| *bits);
        self.bytes.resize(self.here().next_multiple_of(8) - self.origin, 0xCC);
        for same in literals.chunk_by(|a, b| a.1 == b.1) {
            same.iter().for_each(|(site, _)| self.land(*site));
            self.bytes.extend(same[0].1.to_le_bytes());
        }
        self.bytes.resize(self.here().next_multiple_of(16) - self.origin, 0xCC);
        self.bytes
    }

    fn write_shared(&mut self, resolver: usize, absent: usize) -> Shared {
        let [base, frame, thread, global, ..] = Self::PINNED;
        let run = self.here();
        PUSHED.into_iter().for_each(|register| self.short(0x50, register));
        self.with_number(SUB, In(RSP), ALLOCATED);
        self.copy(RBP, In(RSP));
        self.keep_vectors(0x29);
        self.op(LEA, RAX, word(RSP, -STACK_SHARE));
        self.store(RBP, STACK_LIMIT, Width::Bits64, In(RAX));
        self.copy(thread, In(Self::ARGUMENTS[0]));
        self.copy(global, word(thread, L_GLOBAL));
        self.copy(frame, word(thread, L_CI));
        self.copy(base, word(frame, CI_BASE));
        let call = self.relative(&[0xE8]);
        let has_returned = self.jump();
        self.land(call);
        self.enter();
        self.jump_to_code(In(Self::ARGUMENTS[1]));

        let leave = self.here();
        self.copy(RAX, Constant(LEFT_CODE.into()));
        self.land(has_returned);
        self.keep_vectors(0x28);
        self.op(LEA, RSP, word(RBP, ALLOCATED));
        PUSHED.into_iter().rev().for_each(|register| self.short(0x58, register));
        self.bytes.push(0xC3);

        let resolve = self.here();
        Self::each_register()
            .for_each(|it| self.store(RBP, saved_offset(it), Width::Bits64, In(it)));
        for (to, from) in Self::ARGUMENTS.into_iter().zip([thread, RAX, RBP]) {
            self.copy(to, In(from));
        }
        self.call_c(resolver);
        Self::each_register().for_each(|it| self.copy(it, word(RBP, saved_offset(it))));
        self.jump_to_code(In(RAX));

        let find_field = self.write_find(tag::SHORT_STRING, absent);
        let find_element = self.write_find(tag::INTEGER, absent);
        // Windows takes the first 255 bytes for the prologue, so no call may return there.
        assert!(!IS_WINDOWS || find_field - run > 512);
        Shared { run, leave, resolve, find_field, find_element }
    }

    /// It leaves the flags alone.
    fn copy(&mut self, to: Register, from: Source) {
        let code = match (is_float(to), from) {
            _ if from == In(to) => return,
            (true, In(_)) => Code(0, false, &[0x0F, 0x28]),
            (true, _) => MOVSD,
            (false, Constant(number)) => {
                if u32::try_from(number).is_ok() {
                    self.short(0xB8, to);
                } else if small(from).is_some() {
                    self.op(Code(0, true, &[0xC7]), 0, In(to));
                } else {
                    self.bytes.extend([0x48 | to >> 3, 0xB8 | to & 7]);
                    return self.bytes.extend(number.to_le_bytes());
                }
                return self.immediate(number as i32, 4);
            }
            (false, Memory(_, _, Width::Bits8)) => Code(0, false, &[0x0F, 0xB6]),
            (false, Memory(_, _, Width::Bits16)) => Code(0, false, &[0x0F, 0xB7]),
            (false, Memory(_, _, Width::Bits32)) => Code(0, false, &[0x8B]),
            (false, _) => MOV,
        };
        self.op(code, to, from);
    }

    /// Only a constant may be stored in 8 bits, and nothing in 16.
    fn store(&mut self, base: Register, offset: i32, width: Width, from: Source) {
        let (to, is_wide) = (word(base, offset), width == Width::Bits64);
        if let Some(number) = small(from) {
            let (opcode, bytes) = if width == Width::Bits8 { (0xC6, 1) } else { (0xC7, 4) };
            self.op(Code(0, is_wide, &[opcode]), 0, to);
            return self.immediate(number, bytes);
        }
        let from = self.in_register(from, RCX);
        let code = if is_float(from) {
            Code(0xF2, false, &[0x0F, 0x11])
        } else {
            Code(0, is_wide, &[0x89])
        };
        self.op(code, from, to);
    }

    fn increment(&mut self, base: Register, offset: i32, width: Width) {
        self.with_number(ADD, Memory(base, offset, width), 1);
    }

    fn binary(&mut self, op: Binary, to: Register, left: Source, right: Source) {
        use Binary::*;
        match (op, left, small(right)) {
            (Add, In(from), Some(number)) => return self.op(LEA, to, word(from, number)),
            (MultiplyHigh | DivideUnsigned, ..) => {
                return self.widely(op == DivideUnsigned, to, left, right);
            }
            _ => self.copy(to, left),
        }
        let float = |opcode: &'static [u8]| Code(0xF2, false, opcode);
        match op {
            Add => self.arithmetic(ADD, to, right),
            Subtract => self.arithmetic(SUB, to, right),
            And => self.arithmetic(AND, to, right),
            Or => self.arithmetic(OR, to, right),
            Xor => self.arithmetic(XOR, to, right),
            Multiply => self.op(Code(0, true, &[0x0F, 0xAF]), to, right),
            ShiftLeft => self.shift(SHL, to, right),
            ShiftRight => self.shift(SHR, to, right),
            ShiftRightSigned => self.shift(SAR, to, right),
            FloatAdd => self.op(float(&[0x0F, 0x58]), to, right),
            FloatSubtract => self.op(float(&[0x0F, 0x5C]), to, right),
            FloatMultiply => self.op(float(&[0x0F, 0x59]), to, right),
            FloatDivide => self.op(float(&[0x0F, 0x5E]), to, right),
            MultiplyHigh | DivideUnsigned => unreachable!("they are done"),
        }
    }

    fn unary(&mut self, op: Unary, to: Register, from: Source) {
        if !matches!(op, Unary::ToFloat | Unary::Truncate) {
            self.copy(to, from);
        }
        match op {
            Unary::Negate => {
                self.copy(XMM15, Constant(i64::MIN));
                self.op(XORPS, to, In(XMM15));
            }
            Unary::Absolute => {
                self.copy(XMM15, Constant(i64::MAX));
                self.op(Code(0, false, &[0x0F, 0x54]), to, In(XMM15));
            }
            Unary::SquareRoot => self.op(Code(0xF2, false, &[0x0F, 0x51]), to, In(to)),
            Unary::Floor => {
                self.op(Code(0x66, false, &[0x0F, 0x3A, 0x0B]), to, In(to));
                self.immediate(9, 1);
            }
            Unary::ToFloat => {
                // Or else the conversion would wait for whatever last wrote the register.
                self.op(XORPS, to, In(to));
                self.op(Code(0xF2, true, &[0x0F, 0x2A]), to, from);
            }
            Unary::Truncate => self.op(Code(0xF2, true, &[0x0F, 0x2C]), to, from),
        }
    }

    fn select(&mut self, to: Register, test: Test<Source>, chosen: Source, otherwise: Source) {
        let picks_least = (test.left, test.right) == (chosen, otherwise);
        let picks_most = (test.right, test.left) == (chosen, otherwise);
        if test.relation == Relation::FloatLess
            && !test.is_negated
            && is_float(to)
            && (picks_least || picks_most)
        {
            self.copy(to, chosen);
            return self.op(
                Code(0xF2, false, &[0x0F, if picks_least { 0x5D } else { 0x5F }]),
                to,
                otherwise,
            );
        }
        self.copy(to, otherwise);
        if is_float(to) || test.relation == Relation::FloatEqual {
            let sites = self.branch(!test);
            self.copy(to, chosen);
            sites.into_iter().for_each(|site| self.land(site));
        } else {
            let condition = self.compare(test);
            self.op(Code(0, true, &[0x0F, 0x40 | condition]), to, chosen);
        }
    }

    fn field(&mut self, to: Register, table: Register, name: Source, node: Option<u16>) {
        let routine = self.shared.find_field;
        let Some(node) = node else { return self.search(routine, to, table, name) };
        let mut sites = Vec::new();
        if node > 0 {
            self.with_number(CMP, Memory(table, LOG_NODES, Width::Bits8), node.ilog2() as i32 + 1);
            sites.push(self.jump_if(BELOW));
        }
        self.copy(to, word(table, NODES));
        if node > 0 {
            self.with_number(ADD, In(to), i32::from(node) * NODE);
        }
        let key = self.in_register(name, RCX);
        self.arithmetic(CMP, key, word(to, NODE_KEY));
        sites.push(self.jump_if(EQUAL ^ 1));
        self.searches.push(Search { sites, table, key: name, routine, to, back: self.here() });
    }

    fn element(&mut self, to: Register, table: Register, index: Source) {
        self.binary(Binary::Add, to, index, Constant(-1));
        self.copy(RCX, Memory(table, ARRAY_SIZE, Width::Bits32));
        self.arithmetic(CMP, to, In(RCX));
        let (sites, routine) = (vec![self.jump_if(BELOW ^ 1)], self.shared.find_element);
        self.shift(SHL, to, Constant(VALUE.ilog2().into()));
        self.arithmetic(ADD, to, word(table, ARRAY));
        self.searches.push(Search { sites, table, key: index, routine, to, back: self.here() });
    }

    fn branch(&mut self, test: Test<Source>) -> Vec<Site> {
        let condition = self.compare(test);
        let is_unordered = (test.relation == Relation::FloatEqual).then(|| self.jump_if(PARITY));
        let mut sites = vec![self.jump_if(condition)];
        match is_unordered {
            Some(site) if test.is_negated => sites.push(site),
            Some(site) => self.land(site),
            None => {}
        }
        sites
    }

    fn jump(&mut self) -> Site {
        self.relative(&[0xE9])
    }

    fn aim(_: [u8; 4], site: Site, target: usize) -> Option<[u8; 4]> {
        Some((target.wrapping_sub(site + 4) as i32).to_le_bytes())
    }

    fn link(&mut self, site: Site, target: usize) -> bool {
        let bytes = Self::aim([0; 4], site, target);
        bytes.inspect(|it| self.bytes[site - self.origin..][..4].copy_from_slice(it)).is_some()
    }

    fn stub(&mut self, number: u32) -> Site {
        self.copy(RAX, Constant(number.into()));
        self.jump_to(self.shared.resolve);
        self.here() - 4
    }

    fn call_c(&mut self, function: usize) {
        const SHADOW_SPACE: i32 = 32;
        self.copy(RAX, Constant(function as i64));
        if IS_WINDOWS {
            self.with_number(SUB, In(RSP), SHADOW_SPACE);
        }
        self.call_code(RAX);
        if IS_WINDOWS {
            // With a `nop` at the return address, the unwinder cannot take what follows for an epilogue.
            self.bytes.push(0x90);
            self.with_number(ADD, In(RSP), SHADOW_SPACE);
        }
    }

    fn call_code(&mut self, code: Register) {
        self.op(Code(0, false, &[0xFF]), 2, In(code));
    }

    fn jump_to_code(&mut self, code: Source) {
        self.op(Code(0, false, &[0xFF]), 4, code);
    }

    fn enter(&mut self) {
        self.short(0x50, RAX);
    }

    fn leave_call(&mut self) {
        self.short(0x58, RCX);
        self.bytes.push(0xC3);
    }
}
