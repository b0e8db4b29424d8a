//! A compiled function read back into statements, so that two versions of it can be compared.
//!
//! One pass over the instructions follows what each register holds, as an [`Expr`]. It yields the
//! function's steps in order, and the groups of fields and variables to which it gives values.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHasher};

use super::bytecode::{Body, LIST_BATCH};
use crate::lua::graph::{Text, Value};
use crate::lua::instruction::Opcode;

/// An expression that nests deeper than this is not followed.
const DEEPEST: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Unknown,
    Constant(Value),
    Local {
        name: Text,
        is_parameter: bool,
    },
    /// A local of a function round this one.
    Outer {
        name: Text,
        is_top_level: bool,
    },
    Global(Text),
    /// An instruction and its operands: `a[b]`, `a + b`, `a(b)` and so on.
    Operation(Opcode, Arc<[Expr]>),
    /// A constructor, by its index among the groups.
    Table(usize),
    /// An inner function, by its index.
    Function(usize),
}

/// A variable's or a field's name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name {
    Variable(Text),
    Field(Text),
}

impl Expr {
    pub fn operands(&self) -> &[Expr] {
        match self {
            Self::Operation(_, operands) => operands,
            _ => &[],
        }
    }

    /// Visits this and every expression in it. One that stands for a name comes with that name.
    pub fn walk(&self, visit: &mut dyn FnMut(&Expr, Option<Name>)) {
        match self {
            Self::Local { name, .. } | Self::Outer { name, .. } | Self::Global(name) => {
                visit(self, Some(Name::Variable(name.clone())));
            }
            Self::Operation(Opcode::Get, operands)
                if let Self::Constant(Value::Text(key)) = &operands[1] =>
            {
                visit(self, Some(Name::Field(key.clone())));
                operands[0].walk(visit);
            }
            _ => {
                visit(self, None);
                self.operands().iter().for_each(|operand| operand.walk(visit));
            }
        }
    }

    /// A hash of how it reads, with each name as `spell` gives it. Tables and functions all read alike.
    pub fn signature(&self, spell: &mut dyn FnMut(Name) -> Option<Name>) -> u64 {
        let mut hasher = FxHasher::default();
        self.walk(&mut |part, name| match (part, name) {
            (_, Some(name)) => spell(name).hash(&mut hasher),
            (Self::Constant(value), _) => value.hash(&mut hasher),
            (Self::Operation(operation, operands), _) => {
                (operation, operands.len()).hash(&mut hasher)
            }
            _ => std::mem::discriminant(part).hash(&mut hasher),
        });
        hasher.finish()
    }
}

/// A call, an assignment, a test or a return.
pub struct Step {
    pub pc: usize,
    pub expr: Expr,
    /// The test that decides whether this step runs, by its index among the steps.
    pub guard: Option<usize>,
}

/// What a function stores in one object, or in variables, in statements that always run together.
pub struct Group {
    pub target: Target,
    /// Groups of the same block run together too.
    pub block: usize,
    /// An instruction of the group's own.
    pub pc: usize,
    pub stores: Vec<Store>,
    /// Whether the table gets more than these stores: a metatable, or entries that are worked out.
    pub has_more: bool,
}

#[derive(Clone, PartialEq)]
pub enum Target {
    /// The table that a constructor makes.
    New,
    /// The table that this leads to, as in `self.hp = 3`.
    Existing(Expr),
    Variables,
}

pub struct Store {
    /// A constant key, or the variable.
    pub place: Expr,
    pub value: Expr,
    pub pc: usize,
}

#[derive(Default)]
pub struct Reading {
    pub steps: Vec<Step>,
    pub groups: Vec<Group>,
    /// The group that each storing or constructing instruction belongs to.
    pub group_at: FxHashMap<usize, usize>,
}

/// A stretch of code that a jump may pass over, and so may not run.
struct Stretch {
    start: usize,
    end: usize,
    guard: Option<usize>,
}

#[derive(Clone)]
struct Register {
    expr: Expr,
    depth: usize,
    /// The block in which it was written. Past that block it may hold something else.
    block: usize,
}

struct Reader<'a> {
    body: &'a Body,
    reading: Reading,
    pc: usize,
    registers: Vec<Register>,
    /// By register, the index of the local that it holds.
    locals: Vec<usize>,
    stretches: Vec<Stretch>,
    /// The groups that are still open, by block and by the signature of their target.
    groups: FxHashMap<(usize, Option<u64>), usize>,
}

pub fn read(body: &Body) -> Reading {
    let unset = Register { expr: Expr::Unknown, depth: 0, block: 0 };
    let mut reader = Reader {
        body,
        reading: Reading::default(),
        pc: 0,
        registers: vec![unset; usize::from(body.registers) + 1],
        locals: Vec::new(),
        stretches: Vec::new(),
        groups: FxHashMap::default(),
    };
    let mut next_local = 0;
    for pc in 0..body.instructions.len() {
        reader.pc = pc;
        reader.stretches.retain(|stretch| stretch.end > pc);
        reader.locals.retain(|&local| body.locals[local].1.end > pc);
        while let Some((_, scope)) = body.locals.get(next_local).filter(|it| it.1.start <= pc) {
            if scope.end > pc {
                reader.declare(next_local);
            }
            next_local += 1;
        }
        reader.instruction();
    }
    reader.reading
}

impl Reader<'_> {
    fn block(&self) -> usize {
        self.stretches.last().map_or(0, |stretch| stretch.start)
    }

    /// What was last written to a register, if that is sure to be there still.
    fn held(&self, at: usize) -> Expr {
        let Register { expr, block, .. } = &self.registers[at];
        let is_sure = *block == 0 || self.stretches.iter().any(|it| it.start == *block);
        if is_sure { expr.clone() } else { Expr::Unknown }
    }

    /// Operand B or C, which is a register or a constant.
    fn operand(&self, at: usize) -> Expr {
        match (self.body.constant(at), self.locals.get(at)) {
            (Some(constant), _) => Expr::Constant(constant.clone()),
            (_, Some(&local)) => Expr::Local {
                name: self.body.locals[local].0.clone(),
                is_parameter: at < usize::from(self.body.parameters),
            },
            _ => self.held(at),
        }
    }

    fn outer(&self, index: usize) -> Expr {
        let (name, is_top_level) = self.body.upvalues[index].clone();
        Expr::Outer { name, is_top_level }
    }

    fn declare(&mut self, local: usize) {
        let (at, value) = (self.locals.len(), self.held(self.locals.len()));
        self.locals.push(local);
        self.step(Opcode::Move, [self.operand(at), value].into());
    }

    fn step(&mut self, operation: Opcode, operands: Arc<[Expr]>) {
        let guard = self.stretches.last().and_then(|stretch| stretch.guard);
        self.reading.steps.push(Step {
            pc: self.pc,
            expr: Expr::Operation(operation, operands),
            guard,
        });
    }

    fn write(&mut self, at: usize, expr: Expr, depth: usize) {
        if at < self.locals.len() {
            self.step(Opcode::Move, [self.operand(at), expr.clone()].into());
        }
        let (expr, depth) = if depth > DEEPEST { (Expr::Unknown, 0) } else { (expr, depth) };
        self.registers[at] = Register { expr, depth, block: self.block() };
    }

    /// Writes an operation on `first`, if there is one, and on some registers or constants.
    fn operate(&mut self, at: usize, operation: Opcode, first: Option<Expr>, sources: &[usize]) {
        let temporaries = sources.iter().filter(|&&source| source >= self.locals.len());
        let depths = temporaries.filter_map(|&source| Some(self.registers.get(source)?.depth));
        let depth = depths.max().unwrap_or(0) + 1;
        let operands = first.into_iter().chain(sources.iter().map(|&source| self.operand(source)));
        let expr = match operation {
            Opcode::Get => index(operands.collect()),
            _ => Expr::Operation(operation, operands.collect()),
        };
        self.write(at, expr, depth);
    }

    fn instruction(&mut self) {
        let instruction = self.body.instructions[self.pc];
        let (operation, [a, b, c]) = instruction.fields();
        match operation {
            Opcode::Move => self.write(a, self.operand(b), self.registers[b].depth),
            Opcode::LoadConstant => {
                self.write(a, Expr::Constant(self.body.constants[instruction.wide()].clone()), 0)
            }
            Opcode::LoadBoolean => {
                self.write(a, Expr::Constant(Value::Boolean(b != 0)), 0);
                if c != 0 {
                    self.may_skip(self.pc + 2);
                }
            }
            Opcode::LoadNil => {
                (a..=a + b).for_each(|at| self.write(at, Expr::Constant(Value::Nil), 0))
            }
            Opcode::GetUpvalue => self.write(a, self.outer(b), 0),
            Opcode::GetFromUpvalue => self.operate(a, Opcode::Get, Some(self.outer(b)), &[c]),
            Opcode::Get => self.operate(a, Opcode::Get, None, &[b, c]),
            Opcode::GetMethod => {
                self.operate(a, Opcode::Get, None, &[b, c]);
                self.write(a + 1, Expr::Unknown, 0);
            }
            Opcode::SetInUpvalue => {
                self.store(self.outer(a), None, self.operand(b), self.operand(c))
            }
            Opcode::Set => self.store(self.operand(a), Some(a), self.operand(b), self.operand(c)),
            Opcode::SetUpvalue => self.assign(self.outer(b), self.operand(a)),
            Opcode::NewTable => {
                let group = self.new_group(Target::New);
                self.reading.group_at.insert(self.pc, group);
                self.write(a, Expr::Table(group), 0);
            }
            Opcode::SetList if b == 0 || c == 0 => self.has_more(&self.operand(a)),
            Opcode::SetList => {
                for item in 1..=b {
                    let key = Value::Integer(((c - 1) * LIST_BATCH + item) as i64);
                    self.store(
                        self.operand(a),
                        Some(a),
                        Expr::Constant(key),
                        self.operand(a + item),
                    );
                }
            }
            _ if (Opcode::Add..=Opcode::ShiftRight).contains(&operation) => {
                self.operate(a, operation, None, &[b, c])
            }
            _ if (Opcode::Negate..=Opcode::Length).contains(&operation) => {
                self.operate(a, operation, None, &[b])
            }
            Opcode::Concatenate => self.operate(a, operation, None, &Vec::from_iter(b..=c)),
            Opcode::Jump | Opcode::ForPrepare => self.may_skip(instruction.target(self.pc)),
            Opcode::Equal | Opcode::Less | Opcode::LessOrEqual => {
                self.step(operation, [self.operand(b), self.operand(c)].into())
            }
            Opcode::Test => self.step(Opcode::Test, [self.operand(a)].into()),
            Opcode::TestSet => self.step(Opcode::Test, [self.operand(b)].into()),
            Opcode::Call | Opcode::TailCall => self.call(a, b, c),
            Opcode::Return => {
                self.step(
                    operation,
                    (a..a + b.saturating_sub(1)).map(|at| self.operand(at)).collect(),
                );
                // What follows runs only if this did not.
                self.stretches.push(Stretch { start: self.pc + 1, end: usize::MAX, guard: None });
            }
            Opcode::Closure => self.write(a, Expr::Function(instruction.wide()), 0),
            Opcode::Vararg | Opcode::LoadWide => self.forget_from(a),
            _ => {}
        }
    }

    fn may_skip(&mut self, end: usize) {
        let last = self.reading.steps.len().checked_sub(1);
        let guard = last.filter(|&last| self.reading.steps[last].pc + 1 == self.pc);
        self.stretches.push(Stretch { start: self.pc + 1, end, guard });
    }

    fn forget_from(&mut self, first: usize) {
        self.registers[first..].iter_mut().for_each(|register| register.expr = Expr::Unknown);
    }

    fn call(&mut self, a: usize, b: usize, c: usize) {
        // With a last argument of any length, the others are those before the call that gives it.
        let open_end = || self.body.instructions[self.pc - 1].a() + 1;
        let sources = Vec::from_iter(a..if b > 0 { a + b } else { open_end() });
        let operands: Arc<[Expr]> = sources.iter().map(|&at| self.operand(at)).collect();
        self.step(Opcode::Call, operands.clone());
        match &operands[..] {
            [Expr::Global(name), table, _] if **name == *b"setmetatable" => {
                self.has_more(table);
                self.write(a, table.clone(), 1);
            }
            _ => self.operate(a, Opcode::Call, None, &sources),
        }
        if c != 0 {
            self.forget_from(a + 1);
        }
    }

    /// `table[key] = value`, where the table may be in a register.
    fn store(&mut self, table: Expr, register: Option<usize>, key: Expr, value: Expr) {
        let place = index([table.clone(), key.clone()].into());
        if matches!(place, Expr::Global(_)) {
            return self.assign(place, value);
        }
        self.step(Opcode::Set, [place, value.clone()].into());
        if !matches!(key, Expr::Constant(_)) {
            return self.has_more(&table);
        }
        let group = match register.map(|at| (at, self.held(at))) {
            // A constructor's own field, or one that is added to a new table in the same breath.
            Some((at, Expr::Table(group)))
                if at >= self.locals.len() || self.reading.groups[group].block == self.block() =>
            {
                group
            }
            _ => self.open_group(Target::Existing(table)),
        };
        self.add_store(group, key, value);
    }

    fn has_more(&mut self, table: &Expr) {
        if let Expr::Table(group) = table {
            self.reading.groups[*group].has_more = true;
        }
    }

    fn assign(&mut self, variable: Expr, value: Expr) {
        self.step(Opcode::Set, [variable.clone(), value.clone()].into());
        let group = self.open_group(Target::Variables);
        self.add_store(group, variable, value);
    }

    fn add_store(&mut self, group: usize, place: Expr, value: Expr) {
        self.reading.groups[group].stores.push(Store { place, value, pc: self.pc });
        self.reading.group_at.entry(self.pc).or_insert(group);
    }

    fn open_group(&mut self, target: Target) -> usize {
        let key = match &target {
            Target::Existing(table) => (self.block(), Some(table.signature(&mut Some))),
            _ => (self.block(), None),
        };
        let group = self.groups.get(&key).copied().unwrap_or_else(|| self.new_group(target));
        self.groups.insert(key, group);
        group
    }

    fn new_group(&mut self, target: Target) -> usize {
        let (block, pc) = (self.block(), self.pc);
        self.reading.groups.push(Group { target, block, pc, stores: Vec::new(), has_more: false });
        self.reading.groups.len() - 1
    }
}

/// `table[key]`, which for `_ENV` is a global.
fn index(operands: Arc<[Expr]>) -> Expr {
    match &operands[..] {
        [Expr::Outer { name, .. }, Expr::Constant(Value::Text(key))] if **name == *b"_ENV" => {
            Expr::Global(key.clone())
        }
        _ => Expr::Operation(Opcode::Get, operands),
    }
}
