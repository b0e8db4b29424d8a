//! Where a function's paths meet, which registers still matter there, and where its loops are.

use std::ops::RangeInclusive;

use crate::lua::instruction::{Instruction, Opcode::*};
use crate::lua::layout::{Proto, items};

/// A longer loop is not worth a second copy of its code.
const LONGEST_TIGHT_LOOP: usize = 250;

/// A set of registers. Those from 128 up are in every set.
#[derive(Clone, Copy, Default)]
pub struct Registers(u128);

impl Registers {
    pub const TRACKED: usize = 128;

    pub fn has(self, register: usize) -> bool {
        register >= Self::TRACKED || self.0 >> register & 1 == 1
    }
}

/// A short loop with no other in it.
pub struct TightLoop {
    pcs: RangeInclusive<usize>,
    /// All that it reads.
    pub reads: Registers,
}

#[derive(Default)]
pub struct Flow {
    /// For each instruction, whether paths meet there.
    pub is_target: Vec<bool>,
    /// For each, the registers that may be read before they are written. It only serves to forget types that
    /// would make needless versions, so it need not be exact.
    pub live: Vec<Registers>,
    /// For each, the registers whose values must not be lost: those, and all that `debug.getlocal` could come to see.
    pub needed: Vec<Registers>,
    /// For each, how many locals are in scope.
    pub locals: Vec<u8>,
    /// The registers that a closure may have as upvalues.
    pub captured: Registers,
    pub has_branches: bool,
    /// In order.
    tight_loops: Vec<TightLoop>,
}

fn registers(first: usize, count: usize) -> u128 {
    let up_to = |end: usize| 1u128.checked_shl(end as u32).unwrap_or(0).wrapping_sub(1);
    up_to(first + count) & !up_to(first)
}

/// The registers that an instruction reads, and those that it is sure to write.
fn effects(i: Instruction) -> (u128, u128) {
    let (a, b, c) = (i.a(), i.b(), i.c());
    // A constant's number is past any register's.
    let [of_a, of_b, of_c] = [a, b, c].map(|operand| registers(operand, 1));
    let or_all = |count: usize| if count == 0 { 129 } else { count };
    match i.opcode() {
        Move | Negate | BitNot | Not | Length => (of_b, of_a),
        LoadConstant | LoadWide | LoadBoolean | GetUpvalue | NewTable | Closure => (0, of_a),
        LoadNil => (0, registers(a, b + 1)),
        GetFromUpvalue => (of_c, of_a),
        GetMethod => (of_b | of_c, registers(a, 2)),
        SetInUpvalue | Equal | Less | LessOrEqual => (of_b | of_c, 0),
        SetUpvalue | Test => (of_a, 0),
        Set => (of_a | of_b | of_c, 0),
        TestSet => (of_b, 0),
        Concatenate => (registers(b, c + 1 - b), of_a),
        Call | TailCall => (registers(a, or_all(b)), registers(a, 128)),
        Return => (registers(a, or_all(b) - 1), u128::MAX),
        ForLoop | ForPrepare | Iterate => (registers(a, 3), registers(a + 3, 128)),
        IterateLoop => (registers(a, 2), 0),
        SetList => (registers(a, or_all(b) + 1), 0),
        Vararg => (0, registers(a, or_all(b) - 1)),
        Jump | ExtraArgument => (0, 0),
        _ => (of_b | of_c, of_a),
    }
}

/// The instructions that may come next. A jump's target is the second.
fn successors(i: Instruction, pc: usize) -> [Option<usize>; 2] {
    match i.opcode() {
        Jump | ForPrepare => [None, Some(i.target(pc))],
        ForLoop | IterateLoop => [Some(pc + 1), Some(i.target(pc))],
        Equal | Less | LessOrEqual | Test | TestSet => [Some(pc + 1), Some(pc + 2)],
        LoadBoolean if i.c() != 0 => [None, Some(pc + 2)],
        Return => [None, None],
        _ => [Some(pc + 1), None],
    }
}

/// The least work, in simple instructions, of the call or the turn of a loop that begins at `start`. Nothing says which
/// branches it has taken, so this is the cheapest way to a return or a jump back.
pub fn least_work_of_turn(proto: &Proto, start: usize) -> usize {
    const LONGEST_TURN: usize = 256;
    let code = &proto.instructions()[start..];
    let mut work_from = [0; LONGEST_TURN];
    for (offset, i) in code.iter().enumerate().take(LONGEST_TURN).rev() {
        let pc = start + offset;
        let ahead = |next: usize| work_from.get(next - start).copied().unwrap_or(0);
        let ways = successors(*i, pc).into_iter().flatten();
        let rest = ways.map(|next| if next > pc { ahead(next) } else { 0 }).min().unwrap_or(0);
        let own = match i.opcode() {
            Call | TailCall | Return | Iterate | NewTable | Concatenate | Closure => 8,
            GetFromUpvalue | Get | GetMethod | SetInUpvalue | Set | ForLoop => 2,
            _ => 1,
        };
        work_from[offset] = own + rest;
    }
    work_from[0]
}

fn locals_in_scope(proto: &Proto) -> Vec<u8> {
    let mut changes = vec![0u8; proto.code_size as usize + 1];
    // SAFETY: a function keeps its arrays alive.
    for local in unsafe { items(proto.locals, proto.local_count) } {
        changes[local.start as usize] = changes[local.start as usize].wrapping_add(1);
        changes[local.end as usize] = changes[local.end as usize].wrapping_sub(1);
    }
    for pc in 1..changes.len() {
        changes[pc] = changes[pc].wrapping_add(changes[pc - 1]);
    }
    changes
}

fn captured_registers(proto: &Proto) -> Registers {
    // SAFETY: a function keeps its children alive, and they their arrays.
    let upvalues = unsafe {
        let children = items(proto.children, proto.child_count).iter().map(|child| &**child);
        children.flat_map(|child| items(child.upvalue_names, child.upvalue_count))
    };
    let locals = upvalues.filter(|upvalue| upvalue.is_parents_local != 0);
    Registers(locals.fold(0, |all, local| all | registers(local.index.into(), 1)))
}

impl Flow {
    pub const BYTES_PER_INSTRUCTION: usize = 2 + 2 * size_of::<Registers>();

    pub fn of(proto: &Proto) -> Self {
        let code = proto.instructions();
        let mut flow = Self {
            is_target: vec![false; code.len()],
            live: vec![Registers(0); code.len()],
            needed: vec![Registers(0); code.len()],
            locals: locals_in_scope(proto),
            captured: captured_registers(proto),
            ..Self::default()
        };
        let mut last_jump_back = None;
        for (pc, i) in code.iter().enumerate() {
            let Some(target) = successors(*i, pc)[1] else { continue };
            flow.has_branches = true;
            // A `for` starts with a jump to its test, which is compiled anew there.
            let is_start = i.opcode() == ForPrepare || starts_generic_loop(code, pc);
            flow.is_target[target] |= !i.is_test() && !is_start;
            if target <= pc
                && last_jump_back.replace(pc) < Some(target)
                && pc - target < LONGEST_TIGHT_LOOP
            {
                let closed = |i: &Instruction| {
                    effects(*i).0 & !if is_open(*i) { !0 << i.a().min(127) } else { 0 }
                };
                let reads = Registers(code[target..=pc].iter().fold(0, |all, i| all | closed(i)));
                flow.tight_loops.push(TightLoop { pcs: target..=pc, reads });
            }
        }
        // Each round carries what is live through one more level of loops. One is enough for what is needed, as only
        // locals outlast a jump back.
        for _ in 0..if last_jump_back.is_some() { 3 } else { 1 } {
            for (pc, i) in code.iter().enumerate().rev() {
                let (read, written) = effects(*i);
                let before = |sets: &[Registers]| {
                    let ways = successors(*i, pc).into_iter().flatten();
                    ways.fold(0, |all, next| all | sets[next].0) & !written | read
                };
                flow.live[pc].0 = before(&flow.live);
                flow.needed[pc].0 = before(&flow.needed) | registers(0, flow.locals[pc].into());
            }
        }
        flow
    }

    /// Only for a short function, whose innermost loops are all tight.
    pub fn has_loops(&self) -> bool {
        !self.tight_loops.is_empty()
    }

    pub fn tight_loop_at(&self, pc: usize) -> Option<&TightLoop> {
        let first_after = self.tight_loops.partition_point(|it| *it.pcs.end() < pc);
        self.tight_loops.get(first_after).filter(|it| it.pcs.contains(&pc))
    }
}

/// Whether it takes a row of values of no fixed length.
fn is_open(i: Instruction) -> bool {
    matches!(i.opcode(), Call | TailCall | Return | SetList) && i.b() == 0
}

/// Whether this is the jump with which a generic `for` starts.
pub fn starts_generic_loop(code: &[Instruction], pc: usize) -> bool {
    let is_test_of_body =
        |test: usize| code[test].opcode() == Iterate && code[test + 1].target(test + 1) == pc + 1;
    code[pc].opcode() == Jump && is_test_of_body(code[pc].target(pc))
}
