//! The intermediate form: a block as a list of operations in SSA form, on machine words and floats.
//!
//! It knows no processor, and of Lua only how a table is searched. A block has no branch within it: a guard leaves by
//! a side exit, and a jump goes to a label, which has parameters. `for i = 1, n do s = s + i end` comes to:
//!
//! ```text
//! label(counter, n, s)
//!   next = add counter, 1
//!   guard next <= n, else stub(s)
//!   sum = add s, next
//!   jump label(next, n, sum)
//! ```

/// The result of an operation, by its place in the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub u32);

// Every block starts with these, which stay in registers of their own.
/// The running call's first slot on Lua's stack.
pub const BASE: Value = Value(0);
/// The running call's `CallInfo`.
pub const FRAME: Value = Value(1);
pub const THREAD: Value = Value(2);
pub const GLOBAL: Value = Value(3);
/// The machine's frame, which all compiled calls share that one entry from the interpreter has led to.
pub const ENTERED: Value = Value(4);
pub const STACK_POINTER: Value = Value(5);
pub const PINNED: usize = 6;

/// Loads fill the rest of a word with zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    Bits8,
    Bits16,
    Bits32,
    Bits64,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Address(pub Value, pub i32);

impl Address {
    pub fn plus(self, bytes: i32) -> Self {
        Self(self.0, self.1 + bytes)
    }
}

#[derive(Clone, Copy)]
pub enum Operand {
    Value(Value),
    Memory(Address, Width),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// "Below" and "above" are unsigned. No relation of floats holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Equal,
    Less,
    Greater,
    Below,
    Above,
    SharesBits,
    FloatEqual,
    FloatLess,
    FloatAtMost,
}

/// Memory narrower than a word may only be compared with a constant that is positive at that width.
#[derive(Clone, Copy)]
pub struct Test<T = Operand> {
    pub left: T,
    pub relation: Relation,
    pub right: T,
    pub is_negated: bool,
}

impl<T> std::ops::Not for Test<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

pub fn test(left: impl Into<Operand>, relation: Relation, right: impl Into<Operand>) -> Test {
    Test { left: left.into(), relation, right: right.into(), is_negated: false }
}

/// Integers wrap round, and a shift is by less than 64. A NaN has the sign that x86 would give it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    /// The upper half of the unsigned product.
    MultiplyHigh,
    DivideUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
}

impl Binary {
    pub fn is_on_floats(self) -> bool {
        use Binary::*;
        matches!(self, FloatAdd | FloatSubtract | FloatMultiply | FloatDivide)
    }

    /// `None` if that is left to the processor.
    fn fold(self, a: i64, b: i64) -> Option<i64> {
        let on_floats = |work: fn(f64, f64) -> f64| {
            let result = work(f64::from_bits(a as u64), f64::from_bits(b as u64));
            (!result.is_nan()).then_some(result.to_bits() as i64)
        };
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::MultiplyHigh => ((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64,
            Self::DivideUnsigned => (a as u64).checked_div(b as u64)? as i64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.wrapping_shl(b as u32),
            Self::ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
            Self::ShiftRightSigned => a.wrapping_shr(b as u32),
            Self::FloatAdd => on_floats(|a, b| a + b)?,
            Self::FloatSubtract => on_floats(|a, b| a - b)?,
            Self::FloatMultiply => on_floats(|a, b| a * b)?,
            Self::FloatDivide => on_floats(|a, b| a / b)?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Negate,
    Absolute,
    SquareRoot,
    Floor,
    /// Of an integer. All the others are of a float.
    ToFloat,
    /// Gives the most negative integer for a float that fits none.
    Truncate,
}

/// A general register, or from [`FIRST_FLOAT`] up one for floats.
pub type Register = u8;
pub const FIRST_FLOAT: Register = 32;

/// Where the back end has put a value. With neither, nothing needs it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Location {
    pub register: Option<Register>,
    pub spill: Option<u8>,
}

/// Code that has been made, and where it expects its parameters.
#[derive(Clone, Default)]
pub struct Destination {
    pub address: usize,
    pub parameters: Vec<Location>,
}

#[derive(Clone)]
pub enum Target {
    /// One of this block's.
    Label(usize),
    Code(Destination),
    /// Code that is yet to be made, by the front end's number for it. It takes the arguments wherever they are.
    Stub(usize),
}

#[derive(Clone)]
pub struct Exit {
    pub target: Target,
    /// Made on the way.
    pub stores: Vec<(Address, Width, Value)>,
    pub arguments: Vec<Operand>,
}

/// A value before a label, and the parameter that it is from there on.
pub struct Binding {
    pub argument: Value,
    pub parameter: Value,
    /// Whether jumps are likely to pass it back unchanged, so that a spilled copy is worth keeping.
    pub is_stable: bool,
}

/// A C function, of up to four words or of floats alone.
pub struct Call {
    pub function: Value,
    pub arguments: Vec<Value>,
}

pub enum Op {
    Pinned,
    /// The bits of a word or of a float.
    Constant(i64),
    /// Stands for a table that has not been made. No operation may use it.
    Unmade,
    /// One of the block, or with no location one of the label that follows.
    Parameter(Location),
    Load(Address, Width),
    Store(Address, Width, Value),
    Increment(Address, Width),
    Binary(Binary, Value, Value),
    Unary(Unary, Value),
    /// The first if the test holds.
    Select(Test, Value, Value),
    /// The address of a table's value for a short string, or of a nil. With a guess at the node, a nil may be wrong.
    Field {
        table: Value,
        name: Value,
        node: Option<u16>,
    },
    /// The same for an integer.
    Element {
        table: Value,
        index: Value,
    },
    /// Takes the exit unless the test holds.
    Guard(Test, usize),
    Jump(usize),
    Label(Vec<Binding>),
    Call(Call),
    /// A call that is rarely made, and has no result.
    CallIf(Test, Call),
    /// Starts a compiled call's share of the machine's stack.
    Enter,
    SetPinned(Value, Value),
    /// Calls compiled code, and gives the number of results. No value outlives this.
    CallCode(Value, [Value; 3]),
    /// Goes on at code that takes no parameters.
    JumpToCode(Value),
    Return(Value),
}

pub struct Block {
    pub ops: Vec<Op>,
    pub is_float: Vec<bool>,
    /// What each value is likely to be, if the compiler has seen the values that it comes from.
    pub samples: Vec<Option<i64>>,
    pub exits: Vec<Exit>,
}

impl Block {
    pub fn new() -> Self {
        const USUAL: usize = 256;
        let (ops, is_float, samples) =
            (Vec::with_capacity(USUAL), Vec::with_capacity(USUAL), Vec::with_capacity(USUAL));
        let mut block = Self { ops, is_float, samples, exits: Vec::new() };
        for _ in 0..PINNED {
            block.push(Op::Pinned);
        }
        block
    }

    pub fn push_as(&mut self, op: Op, is_float: bool, sample: Option<i64>) -> Value {
        self.ops.push(op);
        self.is_float.push(is_float);
        self.samples.push(sample);
        Value(self.ops.len() as u32 - 1)
    }

    pub fn push(&mut self, op: Op) -> Value {
        self.push_as(op, false, None)
    }

    pub fn constant(&mut self, bits: i64, is_float: bool) -> Value {
        self.push_as(Op::Constant(bits), is_float, Some(bits))
    }

    pub fn integer(&mut self, integer: impl Into<i64>) -> Value {
        self.constant(integer.into(), false)
    }

    pub fn float(&mut self, float: f64) -> Value {
        self.constant(float.to_bits() as i64, true)
    }

    pub fn pointer<T>(&mut self, pointer: *const T) -> Value {
        self.integer(pointer.expose_provenance() as i64)
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        if let Op::Constant(bits) = self.ops[value.0 as usize] { Some(bits) } else { None }
    }

    pub fn is_unmade(&self, value: Value) -> bool {
        matches!(self.ops[value.0 as usize], Op::Unmade)
    }

    pub fn is_float(&self, value: Value) -> bool {
        self.is_float[value.0 as usize]
    }

    pub fn sample(&self, value: Value) -> Option<i64> {
        self.samples[value.0 as usize]
    }

    pub fn load(&mut self, base: Value, offset: i32) -> Value {
        self.push(Op::Load(Address(base, offset), Width::Bits64))
    }

    pub fn store(&mut self, base: Value, offset: i32, value: Value) {
        self.push(Op::Store(Address(base, offset), Width::Bits64, value));
    }

    pub fn store_number(&mut self, address: Address, width: Width, number: impl Into<i64>) {
        let number = self.integer(number);
        self.push(Op::Store(address, width, number));
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let sample = self.sample(left).zip(self.sample(right)).and_then(|(a, b)| op.fold(a, b));
        match (sample, self.as_constant(left).and(self.as_constant(right))) {
            (Some(bits), Some(_)) => self.constant(bits, op.is_on_floats()),
            _ => self.push_as(Op::Binary(op, left, right), op.is_on_floats(), sample),
        }
    }

    pub fn with(&mut self, op: Binary, left: Value, number: impl Into<i64>) -> Value {
        let number = self.integer(number);
        self.binary(op, left, number)
    }

    pub fn unary(&mut self, op: Unary, value: Value) -> Value {
        let sample = self.sample(value).and_then(|bits| match op {
            Unary::ToFloat => Some((bits as f64).to_bits() as i64),
            Unary::Floor => Some(f64::from_bits(bits as u64).floor().to_bits() as i64),
            Unary::Truncate => Some(f64::from_bits(bits as u64) as i64),
            _ => None,
        });
        match (op, self.as_constant(value)) {
            (Unary::ToFloat, Some(integer)) => self.float(integer as f64),
            _ => self.push_as(Op::Unary(op, value), op != Unary::Truncate, sample),
        }
    }

    pub fn select(&mut self, test: Test, chosen: Value, otherwise: Value) -> Value {
        self.push_as(Op::Select(test, chosen, otherwise), self.is_float(chosen), None)
    }

    /// A test against a constant.
    pub fn compare(&mut self, left: impl Into<Operand>, how: Relation, to: impl Into<i64>) -> Test {
        test(left, how, self.integer(to))
    }

    /// Whether a test holds, if that is known already.
    pub fn outcome(&self, test: Test) -> Option<bool> {
        let (Operand::Value(a), Operand::Value(b)) = (test.left, test.right) else { return None };
        let (a, b) = self.as_constant(a).zip(self.as_constant(b))?;
        let holds = match test.relation {
            Relation::Equal => a == b,
            Relation::Less => a < b,
            Relation::Greater => a > b,
            Relation::Below => (a as u64) < b as u64,
            Relation::Above => a as u64 > b as u64,
            _ => return None,
        };
        Some(holds != test.is_negated)
    }

    pub fn call(&mut self, function: *const (), arguments: &[Value]) -> Value {
        let call = Call { function: self.pointer(function), arguments: arguments.to_vec() };
        self.push_as(Op::Call(call), self.is_float(arguments[0]), None)
    }

    pub fn call_if(&mut self, test: Test, function: *const (), arguments: &[Value]) {
        let call = Call { function: self.pointer(function), arguments: arguments.to_vec() };
        self.push(Op::CallIf(test, call));
    }

    pub fn exit(&mut self, target: Target, arguments: &[Value]) -> usize {
        let arguments = arguments.iter().map(|value| Operand::Value(*value)).collect();
        self.exits.push(Exit { target, stores: Vec::new(), arguments });
        self.exits.len() - 1
    }
}

impl Operand {
    fn value(self) -> Value {
        let (Self::Value(value) | Self::Memory(Address(value, _), _)) = self;
        value
    }
}

impl Op {
    /// Whether it may be left out if nothing uses its result.
    pub fn is_pure(&self) -> bool {
        use Op::*;
        matches!(self, Pinned | Constant(_) | Unmade | Parameter(_) | Load(..))
            || matches!(self, Binary(..) | Unary(..) | Select(..) | Field { .. } | Element { .. })
    }

    /// The values that it works on, without those that it only passes to an exit or a label.
    pub fn each_operand(&self, mut visit: impl FnMut(Value)) {
        if let Op::Select(test, ..) | Op::Guard(test, _) | Op::CallIf(test, _) = self {
            visit(test.left.value());
            visit(test.right.value());
        }
        match *self {
            Op::Load(Address(a, _), _) | Op::Increment(Address(a, _), _) => visit(a),
            Op::Unary(_, a) | Op::SetPinned(_, a) | Op::JumpToCode(a) | Op::Return(a) => visit(a),
            Op::Store(Address(a, _), _, b)
            | Op::Binary(_, a, b)
            | Op::Select(_, a, b)
            | Op::Field { table: a, name: b, .. }
            | Op::Element { table: a, index: b } => [a, b].into_iter().for_each(visit),
            Op::Call(ref call) | Op::CallIf(_, ref call) => {
                call.arguments.iter().copied().chain([call.function]).for_each(visit)
            }
            Op::CallCode(code, arguments) => arguments.into_iter().chain([code]).for_each(visit),
            _ => {}
        }
    }
}

impl Exit {
    pub fn each_value(&self, mut visit: impl FnMut(Value)) {
        self.stores.iter().for_each(|(_, _, value)| visit(*value));
        self.arguments.iter().for_each(|argument| visit(argument.value()));
    }
}
