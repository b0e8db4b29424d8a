//! Lowering a block: each operation in turn, and after them all the code of its exits and rare calls.

use super::super::ir::{Address, Block, Call, Destination, ENTERED, FIRST_FLOAT, Location, Op};
use super::super::ir::{Operand, Register, Target, Value, Width};
use super::registers::Allocator;
use super::{Assembler, Shared, Site, Source, saved_offset};

pub struct Lowered {
    pub bytes: Vec<u8>,
    pub labels: Vec<Destination>,
    /// Numbered on from the first that `lower` was given.
    pub stubs: Vec<LoweredStub>,
}

pub struct LoweredStub {
    /// The front end's number for it. Two may share one, if a value has moved between their guards.
    pub name: usize,
    pub arguments: Vec<Location>,
    pub sites: Vec<Site>,
}

/// The way to code that has been made.
struct Bridge {
    stores: Vec<(i32, Register, Width, Source)>,
    moves: Vec<(Source, Source)>,
    target: usize,
}

struct RareCall {
    saved: Vec<Register>,
    moves: Vec<(Source, Source)>,
    function: usize,
    back: usize,
}

struct Lowering<'a, A> {
    block: &'a Block,
    registers: Allocator<'a, A>,
    labels: Vec<Destination>,
    stubs: Vec<LoweredStub>,
    bridges: Vec<(Vec<Site>, Bridge)>,
    rare_calls: Vec<(Vec<Site>, RareCall)>,
}

/// The code of a block, to be put at `origin`.
pub fn lower<A: Assembler>(
    block: &Block,
    origin: usize,
    shared: Shared,
    first_stub: usize,
) -> Lowered {
    let mut lowering = Lowering {
        block,
        registers: Allocator::new(A::new(origin, shared), block),
        labels: Vec::new(),
        stubs: Vec::new(),
        bridges: Vec::new(),
        rare_calls: Vec::new(),
    };
    for (at, op) in block.ops.iter().enumerate() {
        let value = Value(at as u32);
        if !op.is_pure() || lowering.registers.is_used(value) {
            lowering.registers.begin(at);
            lowering.op(op, value);
        }
    }
    for (sites, bridge) in std::mem::take(&mut lowering.bridges) {
        sites.into_iter().for_each(|site| lowering.registers.asm.land(site));
        lowering.cross(bridge);
    }
    for (sites, call) in std::mem::take(&mut lowering.rare_calls) {
        sites.into_iter().for_each(|site| lowering.registers.asm.land(site));
        lowering.call_rarely(call);
    }
    let Lowering { registers: Allocator { mut asm, .. }, labels, mut stubs, .. } = lowering;
    for (stub, number) in stubs.iter_mut().zip(first_stub..) {
        stub.sites.iter().for_each(|site| asm.land(*site));
        // A branch may not reach the code that takes the stub's place. This jump does.
        stub.sites.push(asm.stub(number as u32));
    }
    Lowered { bytes: asm.finish(), labels, stubs }
}

impl<A: Assembler> Lowering<'_, A> {
    fn op(&mut self, op: &Op, value: Value) {
        let r = &mut self.registers;
        match *op {
            Op::Pinned | Op::Constant(_) | Op::Unmade => {}
            Op::Parameter(location) => r.place(value, location),
            Op::Load(Address(base, offset), width) => {
                let from = Source::Memory(r.register(base), offset, width);
                let to = r.take_after(value, base);
                r.asm.copy(to, from);
            }
            Op::Store(Address(base, offset), width, stored) => {
                let (base, from) = (r.register(base), r.source(stored));
                r.asm.store(base, offset, width, from);
            }
            Op::Increment(Address(base, offset), width) => {
                let base = r.register(base);
                r.asm.increment(base, offset, width);
            }
            Op::Binary(op, left, right) => {
                let (a, b) = (r.source(left), r.source(right));
                let to = r.take_after(value, left);
                r.asm.binary(op, to, a, b);
            }
            Op::Unary(op, operand) => {
                let (from, to) = (r.source(operand), r.take_after(value, operand));
                r.asm.unary(op, to, from);
            }
            Op::Select(test, chosen, otherwise) => {
                let (test, chosen, otherwise) =
                    (r.test(test), r.source(chosen), r.source(otherwise));
                let to = r.take(value);
                r.asm.select(to, test, chosen, otherwise);
            }
            Op::Field { table, name, node } => {
                let (table, name, to) = (r.register(table), r.source(name), r.take(value));
                r.asm.field(to, table, name, node);
            }
            Op::Element { table, index } => {
                let (table, index, to) = (r.register(table), r.source(index), r.take(value));
                r.asm.element(to, table, index);
            }
            Op::Guard(test, exit) => {
                let test = r.test(!test);
                let sites = r.asm.branch(test);
                self.side_exit(sites, exit);
            }
            Op::Jump(exit) => match self.bridge(exit) {
                Some(bridge) => self.cross(bridge),
                None => {
                    let site = self.registers.asm.jump();
                    self.side_exit(vec![site], exit);
                }
            },
            Op::Label(ref bindings) => {
                let parameters = r.bind(bindings);
                self.labels.push(Destination { address: r.asm.here(), parameters });
            }
            Op::Call(ref call) => self.call(call, value),
            Op::CallIf(test, ref call) => {
                let test = r.test(test);
                let sites = r.asm.branch(test);
                let function = self.block.as_constant(call.function).expect("it is known") as usize;
                let (saved, moves) = (r.at_risk(), r.c_arguments(&call.arguments));
                self.rare_calls
                    .push((sites, RareCall { saved, moves, function, back: r.asm.here() }));
            }
            Op::Enter => r.asm.enter(),
            Op::SetPinned(pinned, new) => {
                let from = r.source(new);
                r.asm.copy(A::PINNED[pinned.0 as usize], from);
            }
            Op::CallCode(code, [callee, end, wanted]) => {
                let places = A::GENERAL.iter().map(|register| Source::Register(*register));
                let moves =
                    places.zip([callee, end, wanted, code].map(|it| r.source(it))).collect();
                r.move_all(moves);
                r.asm.call_code(A::GENERAL[3]);
                self.take_result(value);
            }
            Op::JumpToCode(code) => {
                let code = r.source(code);
                r.asm.jump_to_code(code);
            }
            Op::Return(count) => {
                let count = r.source(count);
                r.asm.copy(A::RESULT, count);
                r.asm.leave_call();
            }
        }
    }

    fn call(&mut self, call: &Call, value: Value) {
        let r = &mut self.registers;
        let moves = r.c_arguments(&call.arguments);
        r.spill_for_call();
        r.move_all(moves);
        r.asm.call_c(self.block.as_constant(call.function).expect("it is known") as usize);
        self.take_result(value);
    }

    fn take_result(&mut self, value: Value) {
        let r = &mut self.registers;
        if r.is_used(value) {
            r.begin(r.at + 1);
            let (to, is_float) = (r.take(value), self.block.is_float(value));
            r.asm.copy(to, Source::Register(if is_float { FIRST_FLOAT } else { A::RESULT }));
        }
    }

    fn call_rarely(&mut self, call: RareCall) {
        let (r, frame) = (&mut self.registers, A::PINNED[ENTERED.0 as usize]);
        for register in &call.saved {
            r.asm.store(frame, saved_offset(*register), Width::Bits64, Source::Register(*register));
        }
        r.move_all(call.moves);
        r.asm.call_c(call.function);
        for register in call.saved {
            r.asm.copy(register, Source::Memory(frame, saved_offset(register), Width::Bits64));
        }
        r.asm.jump_to(call.back);
    }

    /// `None` for an exit to a stub. All its addresses are in pinned registers, so this makes no code.
    fn bridge(&mut self, exit: usize) -> Option<Bridge> {
        let (exit, r) = (&self.block.exits[exit], &mut self.registers);
        let destination = match &exit.target {
            Target::Label(label) => &self.labels[*label],
            Target::Code(destination) => destination,
            Target::Stub(_) => return None,
        };
        let mut moves = Vec::new();
        for (parameter, argument) in destination.parameters.iter().zip(&exit.arguments) {
            let spilled = match argument {
                Operand::Value(value) => r.locations[value.0 as usize].spill,
                Operand::Memory(..) => None,
            };
            let spill = parameter.spill.filter(|_| parameter.spill != spilled);
            let places =
                [parameter.register.map(Source::Register), spill.map(Allocator::<A>::spill_place)];
            moves.extend(places.into_iter().flatten().map(|place| (place, r.operand(*argument))));
        }
        moves.retain(|(to, from)| to != from);
        let stores = exit.stores.iter().map(|&(Address(base, offset), width, value)| {
            (offset, A::PINNED[base.0 as usize], width, r.source(value))
        });
        Some(Bridge { stores: stores.collect(), moves, target: destination.address })
    }

    fn cross(&mut self, bridge: Bridge) {
        for (offset, base, width, from) in bridge.stores {
            self.registers.asm.store(base, offset, width, from);
        }
        self.registers.move_all(bridge.moves);
        self.registers.asm.jump_to(bridge.target);
    }

    fn side_exit(&mut self, mut sites: Vec<Site>, exit: usize) {
        if let Some(bridge) = self.bridge(exit) {
            if bridge.stores.is_empty() && bridge.moves.is_empty() {
                sites.retain(|site| !self.registers.asm.link(*site, bridge.target));
            }
            self.bridges.extend((!sites.is_empty()).then_some((sites, bridge)));
            return;
        }
        let exit = &self.block.exits[exit];
        let Target::Stub(name) = exit.target else { unreachable!("all else has a bridge") };
        let mut arguments = Vec::with_capacity(exit.arguments.len());
        exit.each_value(|value| arguments.push(self.registers.locations[value.0 as usize]));
        let mut latest = self.stubs.iter_mut().rev().take(4);
        match latest.find(|stub| stub.name == name && stub.arguments == arguments) {
            Some(stub) => stub.sites.extend(sites),
            None => self.stubs.push(LoweredStub { name, arguments, sites }),
        }
    }
}
