//! Following the result of one call through some instructions, to the tests and returns that depend on it.
//!
//! The instructions are read in order, whatever they jump to. Globals, fields and upvalues are known by name alone.

use mlua::ffi::LUA_TSTRING;
use rustc_hash::FxHashMap;

use super::branches::{Branches, Span};
use crate::abi::FIRST_CONSTANT;
use crate::lua::instruction::{Instruction, Opcode::*};
use crate::lua::layout::{Proto, items, string_bytes};

/// What is worked out from two values is of the later kind.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Constant,
    /// The same in each turn of the loop, as far as can be seen.
    #[default]
    Steady,
    /// It comes of the call, and of steady values.
    Time,
    Varying,
}

#[derive(Clone, Copy, Default)]
struct Value<'a> {
    kind: Kind,
    /// The variable or field that it has come from.
    name: Option<&'a [u8]>,
}

impl From<Kind> for Value<'_> {
    fn from(kind: Kind) -> Self {
        Self { kind, name: None }
    }
}

/// What a call does with the time.
pub struct Effects<'a> {
    pub returns_time: bool,
    /// Whether it does so even if its arguments vary.
    pub ignores_arguments: bool,
    /// Where it stores the time.
    pub variables: Vec<&'a [u8]>,
}

impl Effects<'_> {
    pub const OF_TIME: Self =
        Self { returns_time: true, ignores_arguments: true, variables: Vec::new() };
}

pub struct Dependence<'a, 'b> {
    /// The tests that only the time can turn.
    pub tests: Vec<usize>,
    /// The calls of a function that is named `yield`.
    pub yields: Vec<usize>,
    pub is_returned: bool,
    function: &'a Proto,
    branches: &'b Branches<'a>,
    call: usize,
    effects: &'b Effects<'a>,
    registers: [Value<'a>; FIRST_CONSTANT + 4],
    variables: FxHashMap<&'a [u8], Kind>,
    /// The instructions before this one are guarded by one of `tests`.
    guarded_until: usize,
}

impl<'a, 'b> Dependence<'a, 'b> {
    /// For the instruction `call`, which has these `effects`.
    pub fn new(branches: &'b Branches<'a>, call: usize, effects: &'b Effects<'a>) -> Self {
        Self {
            tests: Vec::new(),
            yields: Vec::new(),
            is_returned: false,
            function: branches.function,
            branches,
            call,
            effects,
            registers: [Value::default(); _],
            variables: FxHashMap::default(),
            guarded_until: 0,
        }
    }

    pub fn with_varying_parameters(mut self) -> Self {
        self.registers[..self.function.parameters.into()].fill(Kind::Varying.into());
        self
    }

    pub fn read(mut self, span: Span) -> Self {
        // The first pass finds what one turn of a loop leaves for the next.
        for _ in 0..2 {
            (self.tests, self.yields) = (Vec::new(), Vec::new());
            (self.is_returned, self.guarded_until) = (false, 0);
            for pc in span.clone() {
                self.read_instruction(self.function.instructions()[pc], pc);
            }
        }
        self
    }

    pub fn variables_with_time(&self) -> Vec<&'a [u8]> {
        let with_time = self.variables.iter().filter(|(_, kind)| **kind == Kind::Time);
        with_time.map(|(name, _)| *name).collect()
    }

    pub fn guards_yield(&self, test: usize) -> bool {
        let guarded = self.branches.guarded_by(test);
        self.yields.iter().any(|pc| guarded.contains(pc))
    }

    fn read_instruction(&mut self, i: Instruction, pc: usize) {
        let (opcode, [a, b, c]) = i.fields();
        let is_guarded = pc < self.guarded_until;
        // A flag that is set under a test stands for that test.
        let flag = if is_guarded { Kind::Time } else { Kind::Constant };
        match opcode {
            Move => {
                let name = self.local_name(b, pc).or(self.registers[b].name);
                self.registers[a] = Value { name, ..self.registers[b] };
            }
            LoadBoolean => self.registers[a] = flag.into(),
            LoadConstant | LoadWide => self.registers[a] = Kind::Constant.into(),
            LoadNil => self.registers[a..=a + b].fill(Kind::Constant.into()),
            NewTable | Closure | Vararg => self.registers[a] = Kind::Steady.into(),
            GetUpvalue => self.registers[a] = self.variable(self.upvalue_name(b)),
            GetFromUpvalue => self.registers[a] = self.field(c),
            Get | GetMethod => {
                let (holder, field) = (self.registers[b], self.field(c));
                self.registers[a] = if holder.kind == Kind::Varying { holder } else { field };
                if opcode == GetMethod {
                    self.registers[a + 1] = holder;
                }
            }
            SetUpvalue => self.assign(self.upvalue_name(b), self.registers[a]),
            SetInUpvalue | Set => {
                let value = if c >= FIRST_CONSTANT { flag.into() } else { self.registers[c] };
                if let Some(name) = self.text(b) {
                    self.assign(name, value);
                }
            }
            Equal | Less | LessOrEqual => self.test(self.kind(b).max(self.kind(c)), pc),
            Test => self.test(self.kind(a), pc),
            TestSet => {
                self.registers[a] = self.registers[b];
                self.test(self.kind(b), pc);
            }
            Call | TailCall => self.read_call(i, pc),
            Return if b != 1 => {
                let mut results = a..a + b.saturating_sub(1).max(1);
                self.is_returned |= is_guarded || results.any(|it| self.kind(it) == Kind::Time);
            }
            ForPrepare | ForLoop => self.registers[a + 3] = Kind::Varying.into(),
            Iterate => self.registers[a + 3..].fill(Kind::Varying.into()),
            // A generic `for` begins with a jump to that.
            Jump if self.function.instructions()[i.target(pc)].opcode() == Iterate => {
                let first_variable = self.function.instructions()[i.target(pc)].a() + 3;
                self.registers[first_variable..].fill(Kind::Varying.into());
            }
            Negate | BitNot | Not => self.registers[a] = self.kind(b).into(),
            Length | Concatenate => self.registers[a] = Kind::Varying.into(),
            _ if (Add..=ShiftRight).contains(&opcode) => {
                let kind = self.kind(b).max(self.kind(c));
                let counts = kind < Kind::Time && a == b && self.local_name(a, pc).is_some();
                let name =
                    self.registers.get(b).filter(|_| b < FIRST_CONSTANT).and_then(|it| it.name);
                self.registers[a] = Value { kind: if counts { Kind::Varying } else { kind }, name };
            }
            _ => {}
        }
    }

    fn read_call(&mut self, i: Instruction, pc: usize) {
        let (a, code) = (i.a(), self.function.instructions());
        if self.registers[a].name == Some(b"yield") {
            self.yields.push(pc);
        }
        // With a last argument of any length, the others are those before the call that gives it.
        let end = if i.b() > 0 { a + i.b() } else { code[pc - 1].a() + 1 };
        let has = |kind| (a + 1..end).any(|argument| self.kind(argument) == kind);
        // A function that gets a variable beside the time may well change what that holds.
        let varies = self.kind(a) == Kind::Varying
            || has(Kind::Varying)
            || has(Kind::Time) && has(Kind::Steady);
        let gives_time = pc == self.call && self.effects.returns_time;
        let kind = if gives_time && self.effects.ignores_arguments {
            Kind::Time
        } else if varies {
            Kind::Varying
        } else if gives_time || has(Kind::Time) {
            Kind::Time
        } else {
            Kind::Steady
        };
        if pc == self.call && !varies {
            self.variables.extend(self.effects.variables.iter().map(|name| (*name, Kind::Time)));
            // The callee's upvalues may be locals here.
            for register in 0..a {
                let name = self.local_name(register, pc);
                if name.is_some_and(|name| self.effects.variables.contains(&name)) {
                    self.registers[register] = Kind::Time.into();
                }
            }
        }
        self.registers[a..].fill(kind.into());
    }

    fn test(&mut self, kind: Kind, pc: usize) {
        if kind == Kind::Time {
            self.tests.push(pc);
            self.guarded_until = self.guarded_until.max(self.branches.guarded_by(pc).end() + 1);
        }
    }

    fn assign(&mut self, name: &'a [u8], value: Value) {
        let counts = value.kind < Kind::Time && value.name == Some(name);
        let kind = if counts { Kind::Varying } else { value.kind.max(Kind::Steady) };
        self.variables.insert(name, kind);
    }

    fn kind(&self, operand: usize) -> Kind {
        if operand >= FIRST_CONSTANT { Kind::Constant } else { self.registers[operand].kind }
    }

    fn variable(&self, name: &'a [u8]) -> Value<'a> {
        Value { kind: self.variables.get(name).copied().unwrap_or_default(), name: Some(name) }
    }

    fn field(&self, key: usize) -> Value<'a> {
        match self.text(key) {
            Some(name) => self.variable(name),
            None if self.kind(key) < Kind::Time => Kind::Steady.into(),
            None => Kind::Varying.into(),
        }
    }

    /// The operand, if it is a constant string.
    fn text(&self, operand: usize) -> Option<&'a [u8]> {
        // SAFETY: the function has that constant, and keeps it alive.
        unsafe {
            let constant = &*self.function.constants.add(operand.checked_sub(FIRST_CONSTANT)?);
            (constant.basic_type() == LUA_TSTRING).then(|| string_bytes(constant.pointer()))
        }
    }

    fn upvalue_name(&self, index: usize) -> &'a [u8] {
        // SAFETY: the function has that upvalue, and was compiled from text, so it has the name too.
        unsafe { string_bytes((*self.function.upvalue_names.add(index)).name) }
    }

    fn local_name(&self, register: usize, pc: usize) -> Option<&'a [u8]> {
        // SAFETY: the function keeps its locals and their names alive.
        unsafe {
            let locals = items(self.function.locals, self.function.local_count).iter();
            let mut in_scope = locals.filter(|it| (it.start..it.end).contains(&(pc as i32)));
            in_scope.nth(register).map(|local| string_bytes(local.name))
        }
    }
}
