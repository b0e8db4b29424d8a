//! AArch64, for the calling conventions of Linux and of Apple. `x18` is the platform's, and `x29` always points at a
//! frame record, as Apple requires.

use super::super::ir::{Binary, FIRST_FLOAT, PINNED, Register, Relation, Test, Unary, Width};
use super::Source::{self, Constant, Memory, Register as In};
use super::{Assembler, FRAME_SIZE, KEPT, STACK_LIMIT, STACK_SHARE, Shared, Site};
use super::{is_float, saved_offset};
use crate::abi::compiled::*;
use crate::abi::{LEFT_CODE, tag};

// Scratch registers: for the operands of an operation, and for an address.
const LEFT: Register = 16;
const RIGHT: Register = 17;
const FAR: Register = 15;
const FLOAT_LEFT: Register = FIRST_FLOAT + 30;
const FLOAT_RIGHT: Register = FIRST_FLOAT + 31;
const FLOAT_RESULT: Register = FIRST_FLOAT + 29;
const FP: Register = 29;
const LR: Register = 30;
/// The stack pointer or zero, as the instruction has it.
const SP: Register = 31;
const ZERO: Register = 31;

const ADD: u32 = 0x8B00_0000;
const SUB: u32 = 0xCB00_0000;
const ADD_NUMBER: u32 = 0x9100_0000;
const SUB_NUMBER: u32 = 0xD100_0000;
const SETS_FLAGS: u32 = 1 << 29;
const LSL: u32 = 0x9AC0_2000;
const CSEL: u32 = 0x9A80_0000;
const FCMP: u32 = 0x1E60_2000;
const RET: u32 = 0xD65F_03C0;

// Conditions. The lowest bit negates one.
const EQ: u32 = 0;
const LO: u32 = 3;
const MI: u32 = 4;
const VS: u32 = 6;
const HI: u32 = 8;
const LS: u32 = 9;
const LT: u32 = 11;
const GT: u32 = 12;

/// Code for a rare case, which is put after the block and gives its result in `to`.
struct Aside {
    sites: Vec<Site>,
    work: Rare,
    to: Register,
    back: usize,
}

enum Rare {
    Search { routine: usize, table: Register, key: Source },
    NaN { left: Register, right: Register },
}

pub struct A64 {
    words: Vec<u32>,
    origin: usize,
    shared: Shared,
    asides: Vec<Aside>,
    /// Words that follow the code, each with the load that refers to it.
    literals: Vec<(Site, i64)>,
}

fn word(base: Register, offset: i32) -> Source {
    Memory(base, offset, Width::Bits64)
}

impl A64 {
    fn op(&mut self, code: u32, to: Register, first: Register, second: Register) {
        let field = |register: Register| u32::from(register % 32);
        self.words.push(code | field(second) << 16 | field(first) << 5 | field(to));
    }

    fn site(&mut self, code: u32) -> Site {
        self.words.push(code);
        self.here() - 4
    }

    fn jump_if(&mut self, condition: u32) -> Site {
        self.site(0x5400_0000 | condition)
    }

    fn access(
        &mut self,
        is_load: bool,
        register: Register,
        base: Register,
        offset: i32,
        width: Width,
    ) {
        let scale = width as u32;
        let code = 0x3800_0000
            | scale << 30
            | u32::from(is_float(register)) << 26
            | u32::from(is_load) << 22;
        if offset % (1 << scale) == 0 && (0..4096).contains(&(offset >> scale)) {
            self.op(code | 1 << 24 | (offset as u32) >> scale << 10, register, base, 0);
        } else if (-256..256).contains(&offset) {
            self.op(code | (offset as u32 & 0x1FF) << 12, register, base, 0);
        } else {
            self.copy(FAR, Constant(offset.into()));
            self.op(code | 0x0020_6800, register, base, FAR);
        }
    }

    fn in_register(&mut self, source: Source, scratch: Register) -> Register {
        match source {
            In(register) if register != SP => register,
            _ => {
                self.copy(scratch, source);
                scratch
            }
        }
    }

    /// `flags` is [`SETS_FLAGS`] or 0.
    fn add(&mut self, subtracts: bool, flags: u32, to: Register, left: Register, right: Source) {
        if let Constant(number @ -4095..=4095) = right {
            let code = if subtracts == (number < 0) { ADD_NUMBER } else { SUB_NUMBER };
            self.op(code | flags | (number.unsigned_abs() as u32) << 10, to, left, 0);
        } else {
            let right = self.in_register(right, RIGHT);
            self.op(if subtracts { SUB } else { ADD } | flags, to, left, right);
        }
    }

    /// Sets the flags, and gives the condition on which the test holds.
    fn compare(&mut self, Test { left, relation, right, is_negated }: Test<Source>) -> u32 {
        use Relation::*;
        if matches!(relation, FloatEqual | FloatLess | FloatAtMost) {
            let (left, right) =
                (self.in_register(left, FLOAT_LEFT), self.in_register(right, FLOAT_RIGHT));
            self.op(FCMP, 0, left, right);
        } else if relation == SharesBits {
            let (left, right) = (self.in_register(left, LEFT), self.in_register(right, RIGHT));
            self.op(0xEA00_0000, ZERO, left, right);
        } else {
            let left = self.in_register(left, LEFT);
            self.add(true, SETS_FLAGS, ZERO, left, right);
        }
        let condition = match relation {
            Equal | FloatEqual => EQ,
            Less => LT,
            Greater => GT,
            Below => LO,
            Above => HI,
            SharesBits => EQ ^ 1,
            FloatLess => MI,
            FloatAtMost => LS,
        };
        condition ^ u32::from(is_negated)
    }

    /// An operation that may make a NaN, to which this processor would give another sign than x86.
    fn on_floats(&mut self, code: u32, to: Register, left: Source, right: Option<Source>) {
        let left = self.in_register(left, FLOAT_LEFT);
        let second = right.map(|right| self.in_register(right, FLOAT_RIGHT));
        let right = second.unwrap_or(left);
        let result = if to == left || to == right { FLOAT_RESULT } else { to };
        self.op(code, result, left, second.unwrap_or(0));
        self.op(FCMP, 0, result, result);
        let sites = vec![self.jump_if(VS)];
        self.asides.push(Aside {
            sites,
            work: Rare::NaN { left, right },
            to: result,
            back: self.here(),
        });
        self.copy(to, In(result));
    }

    /// The first operand that is a NaN, or else a new negative one. Adding it to itself makes it quiet.
    fn choose_nan(&mut self, to: Register, left: Register, right: Register) {
        self.copy(to, Constant(-1 << 51));
        for operand in [right, left] {
            self.op(FCMP, 0, operand, operand);
            self.op(0x1E60_0C00 | VS << 12, to, operand, to);
        }
        self.op(0x1E60_2800, to, to, to);
    }

    fn search(&mut self, routine: usize, to: Register, table: Register, key: Source) {
        self.copy(LEFT, In(table));
        self.copy(RIGHT, key);
        let call = self.site(0x9400_0000);
        self.link(call, routine);
        self.copy(to, In(LEFT));
    }

    /// For the table in `LEFT` and the key in `RIGHT`, points `LEFT` at the value or at a nil.
    fn write_find(&mut self, key_tag: i32, absent: usize) -> usize {
        let (start, spare) = (self.here(), Self::SPARE[0]);
        self.copy(FAR, Memory(LEFT, LOG_NODES, Width::Bits8));
        self.copy(spare, Constant(-1));
        self.op(LSL, spare, spare, FAR);
        let hash = if key_tag == tag::INTEGER {
            In(RIGHT)
        } else {
            Memory(RIGHT, STRING_HASH, Width::Bits32)
        };
        self.copy(FAR, hash);
        self.op(0x8A20_0000, FAR, FAR, spare);
        self.copy(LEFT, word(LEFT, NODES));

        let step = self.here();
        self.op(ADD | NODE.ilog2() << 10, LEFT, LEFT, FAR);
        self.copy(FAR, word(LEFT, NODE_KEY));
        self.add(true, SETS_FLAGS, ZERO, FAR, In(RIGHT));
        let is_other = self.jump_if(EQ ^ 1);
        self.copy(FAR, Memory(LEFT, NODE_KEY + TAG, Width::Bits32));
        self.add(true, SETS_FLAGS, ZERO, FAR, Constant(key_tag.into()));
        let is_found = self.jump_if(EQ);
        self.land(is_other);
        self.op(0xB980_0000 | (NODE_NEXT as u32 / 4) << 10, FAR, LEFT, 0);
        let goes_on = self.site(0xB500_0000 | u32::from(FAR));
        self.link(goes_on, step);
        self.copy(LEFT, Constant(absent as i64));
        self.land(is_found);
        self.words.push(RET);
        start
    }

    /// Saves or restores what the C calling convention wants back, and the frame record.
    fn keep_registers(&mut self, is_load: bool) {
        for (register, offset) in (19..=28).zip((KEPT..).step_by(8)).chain([(FP, 0), (LR, 8)]) {
            self.access(is_load, register, SP, offset, Width::Bits64);
        }
    }
}

impl Assembler for A64 {
    const PINNED: [Register; PINNED] = [19, 20, 21, 22, FP, SP];
    const GENERAL: &[Register] =
        &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 23, 24, 25, 26, 27, 28];
    /// Not `d8` to `d15`, which `run` would have to save.
    const FLOATS: &[Register] =
        &[32, 33, 34, 35, 36, 37, 38, 39, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60];
    const PRESERVED: &[Register] = &[23, 24, 25, 26, 27, 28];
    const ARGUMENTS: [Register; 4] = [0, 1, 2, 3];
    const RESULT: Register = 0;
    const SPARE: [Register; 2] = [14, FLOAT_RESULT];

    fn new(origin: usize, shared: Shared) -> Self {
        Self { words: Vec::new(), origin, shared, asides: Vec::new(), literals: Vec::new() }
    }

    fn here(&self) -> usize {
        self.origin + 4 * self.words.len()
    }

    fn finish(mut self) -> Vec<u8> {
        for Aside { sites, work, to, back } in std::mem::take(&mut self.asides) {
            sites.into_iter().for_each(|site| self.land(site));
            match work {
                Rare::Search { routine, table, key } => self.search(routine, to, table, key),
                Rare::NaN { left, right } => self.choose_nan(to, left, right),
            }
            self.jump_to(back);
        }
        let mut literals = std::mem::take(&mut self.literals);
        literals.sort_by_key(|(_, bits)| *bits);
        self.words.resize(self.words.len().next_multiple_of(2), 0);
        for same in literals.chunk_by(|a, b| a.1 == b.1) {
            same.iter().for_each(|(site, _)| self.land(*site));
            self.words.extend([same[0].1 as u32, (same[0].1 >> 32) as u32]);
        }
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn write_shared(&mut self, resolver: usize, absent: usize) -> Shared {
        let [base, frame, thread, global, ..] = Self::PINNED;
        let run = self.here();
        self.add(true, 0, SP, SP, Constant(FRAME_SIZE.into()));
        self.keep_registers(false);
        self.copy(FP, In(SP));
        self.add(true, 0, LEFT, FP, Constant(STACK_SHARE.into()));
        self.store(FP, STACK_LIMIT, Width::Bits64, In(LEFT));
        self.copy(thread, In(0));
        self.copy(global, word(thread, L_GLOBAL));
        self.copy(frame, word(thread, L_CI));
        self.copy(base, word(frame, CI_BASE));
        let call = self.site(0x9400_0000);
        let has_returned = self.jump();
        self.land(call);
        self.enter();
        self.jump_to_code(In(1));

        let leave = self.here();
        self.copy(0, Constant(LEFT_CODE.into()));
        self.land(has_returned);
        self.op(ADD_NUMBER, SP, FP, 0);
        self.keep_registers(true);
        self.add(false, 0, SP, SP, Constant(FRAME_SIZE.into()));
        self.words.push(RET);

        let resolve = self.here();
        Self::each_register()
            .for_each(|it| self.store(FP, saved_offset(it), Width::Bits64, In(it)));
        for (to, from) in Self::ARGUMENTS.into_iter().zip([thread, RIGHT, FP]) {
            self.copy(to, In(from));
        }
        self.call_c(resolver);
        self.copy(LEFT, In(0));
        Self::each_register().for_each(|it| self.copy(it, word(FP, saved_offset(it))));
        self.jump_to_code(In(LEFT));

        let find_field = self.write_find(tag::SHORT_STRING, absent);
        let find_element = self.write_find(tag::INTEGER, absent);
        Shared { run, leave, resolve, find_field, find_element }
    }

    /// It leaves the flags alone.
    fn copy(&mut self, to: Register, from: Source) {
        match (is_float(to), from) {
            _ if from == In(to) => {}
            (_, Memory(base, offset, width)) => self.access(true, to, base, offset, width),
            (true, In(from)) => self.op(0x1E60_4000, to, from, 0),
            (false, In(SP)) => self.op(ADD_NUMBER, to, SP, 0),
            (false, In(from)) => self.op(0xAA00_0000, to, ZERO, from),
            (false, Constant(number @ -0x1_0000..0)) => {
                self.op(0x9280_0000 | (!number as u32) << 5, to, 0, 0)
            }
            (false, Constant(number @ 0..=0xFFFF_FFFF)) => {
                self.op(0xD280_0000 | (number as u32 & 0xFFFF) << 5, to, 0, 0);
                if number > 0xFFFF {
                    self.op(0xF2A0_0000 | (number as u32) >> 16 << 5, to, 0, 0);
                }
            }
            (is_float, Constant(bits)) => {
                let site = self.site(0x5800_0000 | u32::from(is_float) << 26 | u32::from(to % 32));
                self.literals.push((site, bits));
            }
        }
    }

    fn store(&mut self, base: Register, offset: i32, width: Width, from: Source) {
        let from = if from == Constant(0) { ZERO } else { self.in_register(from, LEFT) };
        self.access(false, from, base, offset, width);
    }

    fn increment(&mut self, base: Register, offset: i32, width: Width) {
        self.binary(Binary::Add, LEFT, Memory(base, offset, width), Constant(1));
        self.store(base, offset, width, In(LEFT));
    }

    fn binary(&mut self, op: Binary, to: Register, left: Source, right: Source) {
        use Binary::*;
        let code = match op {
            Add | Subtract => 0,
            Multiply => 0x9B00_7C00,
            MultiplyHigh => 0x9BC0_7C00,
            DivideUnsigned => 0x9AC0_0800,
            And => 0x8A00_0000,
            Or => 0xAA00_0000,
            Xor => 0xCA00_0000,
            ShiftLeft => LSL,
            ShiftRight => 0x9AC0_2400,
            ShiftRightSigned => 0x9AC0_2800,
            FloatAdd => 0x1E60_2800,
            FloatSubtract => 0x1E60_3800,
            FloatMultiply => 0x1E60_0800,
            FloatDivide => 0x1E60_1800,
        };
        if op.is_on_floats() {
            return self.on_floats(code, to, left, Some(right));
        }
        let left = self.in_register(left, LEFT);
        if matches!(op, Add | Subtract) {
            return self.add(op == Subtract, 0, to, left, right);
        }
        let right = self.in_register(right, RIGHT);
        self.op(code, to, left, right);
    }

    fn unary(&mut self, op: Unary, to: Register, from: Source) {
        let code = match op {
            Unary::SquareRoot => return self.on_floats(0x1E61_C000, to, from, None),
            Unary::Negate => 0x1E61_4000,
            Unary::Absolute => 0x1E60_C000,
            Unary::Floor => 0x1E65_4000,
            Unary::ToFloat => 0x9E62_0000,
            Unary::Truncate => 0x9E78_0000,
        };
        let from = self.in_register(from, if op == Unary::ToFloat { LEFT } else { FLOAT_LEFT });
        self.op(code, to, from, 0);
        if op == Unary::Truncate {
            // A NaN has given 0, and a large float the greatest integer. Either sets the overflow flag here.
            self.op(FCMP, 0, from, from);
            self.op(0xBA40_0800 | (VS ^ 1) << 12, 1, to, 1);
            self.op(0xD2F0_0000, LEFT, 0, 0);
            self.op(CSEL | VS << 12, to, LEFT, to);
        }
    }

    fn select(&mut self, to: Register, test: Test<Source>, chosen: Source, otherwise: Source) {
        let condition = self.compare(test);
        let (code, left, right) =
            if is_float(to) { (0x1E60_0C00, FLOAT_LEFT, FLOAT_RIGHT) } else { (CSEL, LEFT, RIGHT) };
        let (chosen, otherwise) =
            (self.in_register(chosen, left), self.in_register(otherwise, right));
        self.op(code | condition << 12, to, chosen, otherwise);
    }

    fn field(&mut self, to: Register, table: Register, name: Source, node: Option<u16>) {
        let routine = self.shared.find_field;
        let Some(node) = node else { return self.search(routine, to, table, name) };
        let differs = |left, relation, right| Test { left, relation, right, is_negated: true };
        let mut sites = Vec::new();
        self.copy(to, word(table, NODES));
        if node > 0 {
            let size = Memory(table, LOG_NODES, Width::Bits8);
            sites = self.branch(differs(size, Relation::Above, Constant(node.ilog2().into())));
            self.add(false, 0, to, to, Constant(i64::from(node) * i64::from(NODE)));
        }
        sites.extend(self.branch(differs(word(to, NODE_KEY), Relation::Equal, name)));
        self.asides.push(Aside {
            sites,
            work: Rare::Search { routine, table, key: name },
            to,
            back: self.here(),
        });
    }

    fn element(&mut self, to: Register, table: Register, index: Source) {
        self.binary(Binary::Subtract, to, index, Constant(1));
        let right = Memory(table, ARRAY_SIZE, Width::Bits32);
        let sites =
            self.branch(Test { left: In(to), relation: Relation::Below, right, is_negated: true });
        self.copy(LEFT, word(table, ARRAY));
        self.op(ADD | VALUE.ilog2() << 10, to, LEFT, to);
        let work = Rare::Search { routine: self.shared.find_element, table, key: index };
        self.asides.push(Aside { sites, work, to, back: self.here() });
    }

    fn branch(&mut self, test: Test<Source>) -> Vec<Site> {
        let condition = self.compare(test);
        vec![self.jump_if(condition)]
    }

    fn jump(&mut self) -> Site {
        self.site(0x1400_0000)
    }

    fn aim(bytes: [u8; 4], site: Site, target: usize) -> Option<[u8; 4]> {
        let (code, distance) = (u32::from_le_bytes(bytes), target.wrapping_sub(site) as isize / 4);
        // `b` and `bl` have 26 bits for the distance. The other branches and the loads have 19, from bit 5.
        let (bits, shift) = if code >> 26 & 31 == 5 { (26, 0) } else { (19, 5) };
        let mask = ((1 << bits) - 1) << shift;
        let reaches = (-1 << (bits - 1)..1 << (bits - 1)).contains(&distance);
        reaches.then(|| (code & !mask | (distance as u32) << shift & mask).to_le_bytes())
    }

    fn link(&mut self, site: Site, target: usize) -> bool {
        let code = &mut self.words[(site - self.origin) / 4];
        Self::aim(code.to_le_bytes(), site, target)
            .map(|new| *code = u32::from_le_bytes(new))
            .is_some()
    }

    fn stub(&mut self, number: u32) -> Site {
        self.copy(RIGHT, Constant(number.into()));
        self.jump_to(self.shared.resolve);
        self.here() - 4
    }

    fn call_c(&mut self, function: usize) {
        self.copy(LEFT, Constant(function as i64));
        self.call_code(LEFT);
    }

    fn call_code(&mut self, code: Register) {
        self.op(0xD63F_0000, 0, code, 0);
    }

    fn jump_to_code(&mut self, code: Source) {
        let code = self.in_register(code, LEFT);
        self.op(0xD61F_0000, 0, code, 0);
    }

    fn enter(&mut self) {
        self.op(0xF81F_0C00, LR, SP, 0);
    }

    fn leave_call(&mut self) {
        self.op(0xF841_0400, LR, SP, 0);
        self.words.push(RET);
    }
}
