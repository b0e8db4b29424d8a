//! Register allocation, in one pass over a block. When all are taken, the value whose next use is furthest is spilled.

use super::super::ir::{Address, Binding, Block, ENTERED, Location, Op, Operand, PINNED};
use super::super::ir::{FIRST_FLOAT, Register, Test, Value, Width};
use super::{Assembler, SPILL_COUNT, SWAP, Source, is_float, spill_offset};

/// How many operations ahead a use still counts as soon.
const LOOK_AHEAD: usize = 48;

pub struct Allocator<'a, A> {
    pub asm: A,
    block: &'a Block,
    /// The operation that is being lowered.
    pub at: usize,
    pub locations: Vec<Location>,
    /// For each value, the last operation that needs it, or 0.
    last_use: Vec<usize>,
    /// For each operation, the next call after it.
    next_call: Vec<usize>,
    holders: [Option<Value>; 64],
    spilled: [Option<Value>; SPILL_COUNT as usize],
    /// The registers that the current operation uses, as bits.
    locked: u64,
}

impl<'a, A: Assembler> Allocator<'a, A> {
    pub fn new(asm: A, block: &'a Block) -> Self {
        let count = block.ops.len();
        let (mut last_use, mut next_call) = (vec![0; count], vec![count; count]);
        let mut call = count;
        for (at, op) in block.ops.iter().enumerate().rev() {
            next_call[at] = call;
            if op.is_pure() && last_use[at] == 0 {
                continue;
            }
            if let Op::Label(bindings) = op {
                for Binding { argument, parameter, .. } in bindings {
                    if last_use[parameter.0 as usize] > 0 {
                        last_use[argument.0 as usize] = at.max(last_use[argument.0 as usize]);
                    }
                }
            }
            let mut note = |value: Value| {
                last_use[value.0 as usize] = at.max(last_use[value.0 as usize]);
            };
            op.each_operand(&mut note);
            match op {
                Op::Guard(_, exit) | Op::Jump(exit) => block.exits[*exit].each_value(note),
                Op::Call(_) => call = at,
                _ => {}
            }
        }
        let mut locations = vec![Location::default(); count];
        for (location, register) in locations.iter_mut().zip(A::PINNED) {
            location.register = Some(register);
        }
        let (holders, spilled) = ([None; _], [None; _]);
        Self { asm, block, at: 0, locations, last_use, next_call, holders, spilled, locked: 0 }
    }

    pub fn begin(&mut self, at: usize) {
        (self.at, self.locked) = (at, 0);
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.last_use[value.0 as usize] > 0
    }

    fn outlives_op(&self, value: Value) -> bool {
        self.last_use[value.0 as usize] > self.at
    }

    fn is_taken(&self, holder: Option<Value>) -> bool {
        holder.is_some_and(|value| self.last_use[value.0 as usize] >= self.at)
    }

    pub fn place(&mut self, value: Value, location: Location) {
        self.locations[value.0 as usize] = location;
        if let Some(register) = location.register {
            self.holders[usize::from(register)] = Some(value);
        }
        if let Some(spill) = location.spill {
            self.spilled[usize::from(spill)] = Some(value);
        }
    }

    pub fn spill_place(spill: u8) -> Source {
        Source::Memory(A::PINNED[ENTERED.0 as usize], spill_offset(spill), Width::Bits64)
    }

    /// Where a value is now. It stays there until the next operation.
    pub fn source(&mut self, value: Value) -> Source {
        match (self.block.as_constant(value), self.locations[value.0 as usize]) {
            (Some(bits), _) => Source::Constant(bits),
            (_, Location { register: Some(register), .. }) => {
                self.locked |= 1 << register;
                Source::Register(register)
            }
            (_, Location { spill, .. }) => Self::spill_place(spill.expect("a value has a place")),
        }
    }

    pub fn register(&mut self, value: Value) -> Register {
        let source = self.source(value);
        if let Source::Register(register) = source {
            return register;
        }
        let register = self.take(value);
        self.asm.copy(register, source);
        register
    }

    pub fn operand(&mut self, operand: Operand) -> Source {
        match operand {
            Operand::Value(value) => self.source(value),
            Operand::Memory(Address(base, offset), width) => {
                Source::Memory(self.register(base), offset, width)
            }
        }
    }

    pub fn test(&mut self, Test { left, relation, right, is_negated }: Test) -> Test<Source> {
        Test { left: self.operand(left), relation, right: self.operand(right), is_negated }
    }

    fn free_register(&self, value: Value) -> Option<Register> {
        let all = if self.block.is_float(value) { A::FLOATS } else { A::GENERAL };
        let is_free = |register: &Register| {
            self.locked >> register & 1 == 0 && !self.is_taken(self.holders[*register as usize])
        };
        let outlives_call = self.last_use[value.0 as usize] > self.next_call[self.at];
        let preserved =
            if outlives_call && !self.block.is_float(value) { A::PRESERVED } else { &[] };
        preserved.iter().chain(all).copied().find(is_free)
    }

    /// Gives a value a register.
    pub fn take(&mut self, value: Value) -> Register {
        let register = self.free_register(value).unwrap_or_else(|| self.evict(value));
        self.hand_over(register, value)
    }

    /// The same, but that of `operand` if this is its last use.
    pub fn take_after(&mut self, value: Value, operand: Value) -> Register {
        let is_spent = operand.0 as usize >= PINNED
            && !self.outlives_op(operand)
            && self.block.is_float(operand) == self.block.is_float(value);
        match self.locations[operand.0 as usize].register {
            Some(register) if is_spent => self.hand_over(register, value),
            _ => self.take(value),
        }
    }

    fn hand_over(&mut self, register: Register, value: Value) -> Register {
        if let Some(old) = self.holders[usize::from(register)].replace(value) {
            self.locations[old.0 as usize].register = None;
        }
        self.locations[value.0 as usize].register = Some(register);
        self.locked |= 1 << register;
        register
    }

    fn evict(&mut self, value: Value) -> Register {
        let mut next_use = [LOOK_AHEAD; 64];
        for (distance, op) in self.block.ops[self.at..].iter().take(LOOK_AHEAD).enumerate().rev() {
            op.each_operand(|used| {
                if let Some(register) = self.locations[used.0 as usize].register {
                    next_use[usize::from(register)] = distance;
                }
            });
        }
        let all = if self.block.is_float(value) { A::FLOATS } else { A::GENERAL };
        let unlocked = all.iter().copied().filter(|register| self.locked >> register & 1 == 0);
        let worth = |register: &Register| {
            let holder = self.holders[usize::from(*register)].map_or(0, |it| it.0 as usize);
            (next_use[usize::from(*register)], self.locations[holder].spill.is_some(), !holder)
        };
        let register = unlocked.max_by_key(worth).expect("an operation has few operands");
        self.spill(register);
        register
    }

    fn free_spill(&self) -> u8 {
        let free = self.spilled.iter().position(|holder| !self.is_taken(*holder));
        free.expect("the front end keeps fewer values") as u8
    }

    fn spill(&mut self, register: Register) {
        let Some(value) = self.holders[usize::from(register)].take() else { return };
        let spill = self.locations[value.0 as usize].spill.unwrap_or_else(|| {
            let spill = self.free_spill();
            self.put(Self::spill_place(spill), Source::Register(register));
            spill
        });
        self.place(value, Location { register: None, spill: Some(spill) });
    }

    /// The registers that a call of C would change, and whose values are still needed.
    pub fn at_risk(&self) -> Vec<Register> {
        let is_needed =
            |it: &Register| self.holders[*it as usize].is_some_and(|v| self.outlives_op(v));
        A::each_register().filter(|it| is_needed(it) && !A::PRESERVED.contains(it)).collect()
    }

    pub fn spill_for_call(&mut self) {
        self.at_risk().into_iter().for_each(|register| self.spill(register));
    }

    /// Each parameter takes over its argument's place, or gets one of its own if that is a constant or is taken.
    pub fn bind(&mut self, bindings: &[Binding]) -> Vec<Location> {
        let used: Vec<_> = bindings.iter().filter(|it| self.is_used(it.parameter)).collect();
        let sources: Vec<_> = used.iter().map(|it| self.source(it.argument)).collect();
        (self.holders, self.spilled, self.locked) = ([None; _], [None; _], 0);
        let mut homeless = Vec::new();
        for (binding, source) in used.into_iter().zip(sources) {
            let mut location = std::mem::take(&mut self.locations[binding.argument.0 as usize]);
            if location.register.is_some() && !binding.is_stable {
                location.spill = None;
            }
            self.place(binding.parameter, location);
            if location == Location::default() {
                homeless.push((binding.parameter, source));
            }
        }
        for (parameter, source) in homeless {
            let register = self.free_register(parameter);
            let spill = register.is_none().then(|| self.free_spill());
            self.place(parameter, Location { register, spill });
            let place = self.source(parameter);
            self.put(place, source);
        }
        bindings.iter().map(|it| self.locations[it.parameter.0 as usize]).collect()
    }

    fn put(&mut self, to: Source, from: Source) {
        match to {
            Source::Register(register) => self.asm.copy(register, from),
            Source::Memory(base, offset, width) => self.asm.store(base, offset, width, from),
            Source::Constant(_) => unreachable!("a constant is no place"),
        }
    }

    /// Makes each `(to, from)` as if all were made at once. No address may depend on a register that is written.
    pub fn move_all(&mut self, mut moves: Vec<(Source, Source)>) {
        moves.retain(|(to, from)| to != from);
        while !moves.is_empty() {
            let is_read = |place: Source| moves.iter().any(|(_, from)| *from == place);
            if let Some(free) = moves.iter().position(|(to, _)| !is_read(*to)) {
                let (to, from) = moves.swap_remove(free);
                self.put(to, from);
                continue;
            }
            // All that is left is in cycles.
            let blocked = moves[0].0;
            let aside = match blocked {
                Source::Register(it) => Source::Register(A::SPARE[usize::from(is_float(it))]),
                _ => Source::Memory(A::PINNED[ENTERED.0 as usize], SWAP, Width::Bits64),
            };
            self.put(aside, blocked);
            moves.iter_mut().filter(|(_, from)| *from == blocked).for_each(|it| it.1 = aside);
        }
    }

    /// The moves that put arguments where a C function takes them.
    pub fn c_arguments(&mut self, arguments: &[Value]) -> Vec<(Source, Source)> {
        let mut moves = Vec::new();
        for (n, argument) in arguments.iter().enumerate() {
            let is_float = self.block.is_float(*argument);
            let register = if is_float { FIRST_FLOAT + n as Register } else { A::ARGUMENTS[n] };
            moves.push((Source::Register(register), self.source(*argument)));
        }
        moves
    }
}
