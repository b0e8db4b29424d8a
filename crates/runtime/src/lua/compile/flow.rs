//! Where a function's paths meet, and which registers still matter there.

use crate::lua::instruction::{Instruction, Opcode::*};
use crate::lua::layout::Proto;

#[derive(Default)]
pub struct Flow {
    /// For each instruction, whether a jump leads to it.
    pub is_target: Vec<bool>,
    /// For each, the registers that may be read before they are written. It only serves to forget types that
    /// would make needless versions, so it need not be exact.
    pub live: Vec<u128>,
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
    let or_all = |count: usize| if count == 0 { 128 } else { count };
    match i.opcode() {
        Move | Negate | BitNot | Not | Length => (of_b, of_a),
        LoadConstant | LoadWide | LoadBoolean | GetUpvalue | NewTable | Closure => (0, of_a),
        LoadNil => (0, registers(a, b + 1)),
        GetFromUpvalue => (of_c, of_a),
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
        Vararg => (0, registers(a, 128)),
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

impl Flow {
    pub const BYTES_PER_INSTRUCTION: usize = size_of::<bool>() + size_of::<u128>();

    pub fn of(proto: &Proto) -> Self {
        let code = proto.instructions();
        let (mut is_target, mut live) = (vec![false; code.len()], vec![0; code.len()]);
        for (pc, i) in code.iter().enumerate().filter(|(_, i)| !i.is_test()) {
            successors(*i, pc)[1].inspect(|&target| is_target[target] = true);
        }
        // Each round carries what is live through one more level of loops.
        for _ in 0..4 {
            for (pc, i) in code.iter().enumerate().rev() {
                let after =
                    successors(*i, pc).into_iter().flatten().fold(0, |all, next| all | live[next]);
                let (read, written) = effects(*i);
                live[pc] = after & !written | read;
            }
        }
        Self { is_target, live }
    }
}
