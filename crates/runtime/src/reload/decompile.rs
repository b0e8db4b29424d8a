//! Turns a prototype's bytecode back into statements, so that two versions of it can be compared.
//!
//! One pass over the instructions tracks what each register holds, as an [`Expr`]. Besides the statements, it gives
//! the store groups: the stores to one target that always run together.
//!
//! ```lua
//! function Bat:init(x)
//!   self.x = x               -- group 0, whose target is the table `self`
//!   self.box = { w = 8 }     -- group 0 too; the constructor is group 1
//!   bats = bats + 1          -- group 2, whose target is the variables
//!   if x > 99 then
//!     self.hp = 9            -- group 3, as it is in another block
//!   end
//! end
//! ```
//!
//! It does not rebuild loops or `and` and `or`. A value that depends on the path taken is [`Expr::Unknown`].

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHasher};

use super::bytecode::{Body, Local, Upvalue};
use crate::abi::LIST_BATCH;
use crate::lua::graph::{Text, Value};
use crate::lua::instruction::Opcode;

/// An expression that nests deeper than this becomes unknown, which bounds the recursion over it.
const MAX_DEPTH: usize = 12;
const BINARY: RangeInclusive<Opcode> = Opcode::Add..=Opcode::ShiftRight;
const UNARY: RangeInclusive<Opcode> = Opcode::Negate..=Opcode::Length;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Unknown,
    Constant(Value),
    Local {
        name: Text,
        is_parameter: bool,
    },
    Upvalue(Upvalue),
    Global(Text),
    /// An instruction and its operands: `a[b]`, `a + b`, `a(b)` and so on.
    Operation(Opcode, Arc<[Expr]>),
    /// A constructor, as an index into [`Decompiled::groups`].
    Table(usize),
    /// An inner function, by its index among the children.
    Function(usize),
}

/// A variable's or a field's name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name {
    Variable(Text),
    Field(Text),
}

impl Name {
    pub fn text(&self) -> &Text {
        let (Self::Variable(text) | Self::Field(text)) = self;
        text
    }
}

impl Expr {
    /// An [`Expr::Operation`], except that `_ENV.name` is a global.
    fn operation(opcode: Opcode, operands: Arc<[Expr]>) -> Self {
        if let [Self::Upvalue(table), Self::Constant(Value::Text(key))] = &operands[..]
            && opcode == Opcode::Get
            && table.is_env()
        {
            return Self::Global(key.clone());
        }
        Self::Operation(opcode, operands)
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Self::Operation(_, operands) => operands,
            _ => &[],
        }
    }

    /// Visits this and every expression in it. A variable, or a `table.field`, comes with its name.
    pub fn walk(&self, visit: &mut dyn FnMut(&Expr, Option<Name>)) {
        match self {
            Self::Local { name, .. } | Self::Upvalue(Upvalue { name, .. }) | Self::Global(name) => {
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
                for operand in self.operands() {
                    operand.walk(visit);
                }
            }
        }
    }

    /// A hash that is equal for expressions that read the same. All constructors count as equal, as do all functions.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint_with(Some)
    }

    /// The fingerprint with each name replaced, or left out where `rename` gives `None`.
    pub fn fingerprint_with(&self, rename: impl Fn(Name) -> Option<Name>) -> u64 {
        let mut hasher = FxHasher::default();
        self.walk(&mut |part, name| match (part, name) {
            (_, Some(name)) => rename(name).hash(&mut hasher),
            (Self::Constant(value), _) => value.hash(&mut hasher),
            (Self::Operation(opcode, operands), _) => (opcode, operands.len()).hash(&mut hasher),
            _ => std::mem::discriminant(part).hash(&mut hasher),
        });
        hasher.finish()
    }
}

/// A call, an assignment, a test or a return.
pub struct Statement {
    pub pc: usize,
    pub expr: Expr,
    /// The test that decides whether this statement runs, by its index among the statements.
    pub condition: Option<usize>,
}

/// The stores to one target in one block.
pub struct StoreGroup {
    pub target: Target,
    /// The first instruction of the innermost branch round it, or 0. Groups of one block run together.
    pub block: usize,
    /// The group's first instruction.
    pub pc: usize,
    pub stores: Vec<Store>,
    /// Whether the table gets more than these stores: a metatable, or entries with computed keys.
    pub is_partial: bool,
}

#[derive(Clone, PartialEq)]
pub enum Target {
    /// The new table, as in `{ hp = 3 }`.
    Constructor,
    /// The table that this expression gives, as `self` does in `self.hp = 3`.
    Table(Expr),
    /// Globals and upvalues, as in `lives = 3`.
    Variables,
}

impl Target {
    /// The fingerprint of the table's expression, if there is one.
    pub fn fingerprint(&self) -> Option<u64> {
        if let Self::Table(table) = self { Some(table.fingerprint()) } else { None }
    }
}

pub struct Store {
    /// A constant key, or the variable.
    pub place: Expr,
    pub value: Expr,
    pub pc: usize,
}

#[derive(Default)]
pub struct Decompiled {
    pub statements: Vec<Statement>,
    pub groups: Vec<StoreGroup>,
    /// By pc: the group of each instruction that stores or constructs.
    pub group_at: FxHashMap<usize, usize>,
}

/// A range of instructions that a jump may skip.
struct Branch {
    start: usize,
    end: usize,
    condition: Option<usize>,
}

#[derive(Clone)]
struct Register {
    expr: Expr,
    /// How deeply `expr` nests.
    depth: usize,
    /// The block in which it was written. Past that block it may hold something else.
    block: usize,
}

struct Decompiler<'a> {
    body: &'a Body,
    output: Decompiled,
    pc: usize,
    registers: Vec<Register>,
    /// The locals in scope. They take the lowest registers, in this order.
    locals: Vec<&'a Local>,
    /// The branches round `pc`, the innermost last.
    branches: Vec<Branch>,
    /// The groups other than constructors, by block and by the fingerprint of their table.
    groups: FxHashMap<(usize, Option<u64>), usize>,
}

pub fn decompile(body: &Body) -> Decompiled {
    let unset = Register { expr: Expr::Unknown, depth: 0, block: 0 };
    let mut decompiler = Decompiler {
        body,
        output: Decompiled::default(),
        pc: 0,
        registers: vec![unset; usize::from(body.registers) + 1],
        locals: Vec::new(),
        branches: Vec::new(),
        groups: FxHashMap::default(),
    };
    let mut upcoming = body.locals.iter().peekable();
    for pc in 0..body.instructions.len() {
        decompiler.pc = pc;
        decompiler.branches.retain(|branch| branch.end > pc);
        decompiler.locals.retain(|local| local.scope.end > pc);
        while let Some(local) = upcoming.next_if(|local| local.scope.start <= pc) {
            if local.scope.end > pc {
                decompiler.declare(local);
            }
        }
        decompiler.instruction();
    }
    decompiler.output
}

impl<'a> Decompiler<'a> {
    fn block(&self) -> usize {
        self.branches.last().map_or(0, |branch| branch.start)
    }

    /// What was last written to a register, if that is sure to be there still.
    fn contents(&self, register: usize) -> Expr {
        let Register { expr, block, .. } = &self.registers[register];
        let is_sure = *block == 0 || self.branches.iter().any(|branch| branch.start == *block);
        if is_sure { expr.clone() } else { Expr::Unknown }
    }

    /// Operand B or C, which is a register or a constant.
    fn operand(&self, operand: usize) -> Expr {
        if let Some(constant) = self.body.constant(operand) {
            Expr::Constant(constant.clone())
        } else if let Some(local) = self.locals.get(operand) {
            let is_parameter = operand < usize::from(self.body.parameters);
            Expr::Local { name: local.name.clone(), is_parameter }
        } else {
            self.contents(operand)
        }
    }

    fn upvalue(&self, index: usize) -> Expr {
        Expr::Upvalue(self.body.upvalues[index].clone())
    }

    /// `local name = value` has no instruction of its own: the next register just gets a name.
    fn declare(&mut self, local: &'a Local) {
        let register = self.locals.len();
        self.locals.push(local);
        self.emit(Opcode::Move, [self.operand(register), self.contents(register)].into());
    }

    /// Adds a statement.
    fn emit(&mut self, opcode: Opcode, operands: Arc<[Expr]>) {
        let condition = self.branches.last().and_then(|branch| branch.condition);
        let expr = Expr::Operation(opcode, operands);
        self.output.statements.push(Statement { pc: self.pc, expr, condition });
    }

    /// Sets a register. If that is a local, this is an assignment too.
    fn write(&mut self, register: usize, expr: Expr, depth: usize) {
        if register < self.locals.len() {
            self.emit(Opcode::Move, [self.operand(register), expr.clone()].into());
        }
        let (expr, depth) = if depth > MAX_DEPTH { (Expr::Unknown, 0) } else { (expr, depth) };
        self.registers[register] = Register { expr, depth, block: self.block() };
    }

    fn load(&mut self, register: usize, constant: Value) {
        self.write(register, Expr::Constant(constant), 0);
    }

    /// How deeply an operation on these registers or constants nests. A local counts as its bare name.
    fn depth_over(&self, sources: &[usize]) -> usize {
        let temporaries = sources.iter().filter(|&&source| source >= self.locals.len());
        let depths = temporaries.filter_map(|&source| Some(self.registers.get(source)?.depth));
        depths.max().unwrap_or(0) + 1
    }

    /// Sets a register to an operation on these registers or constants.
    fn operate(&mut self, register: usize, opcode: Opcode, sources: &[usize]) {
        let operands = sources.iter().map(|&source| self.operand(source)).collect();
        self.write(register, Expr::operation(opcode, operands), self.depth_over(sources));
    }

    fn instruction(&mut self) {
        let instruction = self.body.instructions[self.pc];
        let (opcode, [a, b, c]) = instruction.fields();
        match opcode {
            Opcode::Move => self.write(a, self.operand(b), self.registers[b].depth),
            Opcode::LoadConstant => self.load(a, self.body.constants[instruction.wide()].clone()),
            Opcode::LoadBoolean => {
                self.load(a, Value::Boolean(b != 0));
                if c != 0 {
                    self.start_branch(self.pc + 2);
                }
            }
            Opcode::LoadNil => {
                for register in a..=a + b {
                    self.load(register, Value::Nil);
                }
            }
            Opcode::GetUpvalue => self.write(a, self.upvalue(b), 0),
            Opcode::GetFromUpvalue => {
                let field = Expr::operation(Opcode::Get, [self.upvalue(b), self.operand(c)].into());
                self.write(a, field, self.depth_over(&[c]));
            }
            Opcode::Get => self.operate(a, Opcode::Get, &[b, c]),
            Opcode::GetMethod => {
                self.operate(a, Opcode::Get, &[b, c]);
                self.write(a + 1, Expr::Unknown, 0);
            }
            Opcode::SetInUpvalue => self.store(self.upvalue(a), None, self.operand(b), c),
            Opcode::Set => self.store(self.operand(a), Some(a), self.operand(b), c),
            Opcode::SetUpvalue => self.assign(self.upvalue(b), self.operand(a)),
            Opcode::NewTable => {
                let group = self.new_group(Target::Constructor);
                self.output.group_at.insert(self.pc, group);
                self.write(a, Expr::Table(group), 0);
            }
            // The last item is a call or `...`, or the constructor is very long.
            Opcode::SetList if b == 0 || c == 0 => self.mark_partial(&self.operand(a)),
            Opcode::SetList => {
                for item in 1..=b {
                    let key = Expr::Constant(Value::Integer(((c - 1) * LIST_BATCH + item) as i64));
                    self.store(self.operand(a), Some(a), key, a + item);
                }
            }
            _ if BINARY.contains(&opcode) => self.operate(a, opcode, &[b, c]),
            _ if UNARY.contains(&opcode) => self.operate(a, opcode, &[b]),
            Opcode::Concatenate => self.operate(a, opcode, &Vec::from_iter(b..=c)),
            Opcode::Jump | Opcode::ForPrepare => self.start_branch(instruction.target(self.pc)),
            Opcode::Equal | Opcode::Less | Opcode::LessOrEqual => {
                self.emit(opcode, [self.operand(b), self.operand(c)].into())
            }
            Opcode::Test => self.emit(Opcode::Test, [self.operand(a)].into()),
            Opcode::TestSet => self.emit(Opcode::Test, [self.operand(b)].into()),
            Opcode::Call | Opcode::TailCall => self.call(a, b, c),
            Opcode::Return => {
                let results = a..a + b.saturating_sub(1);
                self.emit(opcode, results.map(|register| self.operand(register)).collect());
                // What follows runs only if this did not.
                self.branches.push(Branch { start: self.pc + 1, end: usize::MAX, condition: None });
            }
            Opcode::Closure => self.write(a, Expr::Function(instruction.wide()), 0),
            Opcode::Vararg | Opcode::LoadWide => self.forget_from(a),
            _ => {}
        }
    }

    /// The jump at `pc` may skip to `end`. A test just before it is the condition.
    fn start_branch(&mut self, end: usize) {
        let last = self.output.statements.len().checked_sub(1);
        let condition = last.filter(|&last| self.output.statements[last].pc + 1 == self.pc);
        self.branches.push(Branch { start: self.pc + 1, end, condition });
    }

    fn forget_from(&mut self, first: usize) {
        for register in &mut self.registers[first..] {
            register.expr = Expr::Unknown;
        }
    }

    /// The function is in register `a`. Unless they are 0, `b - 1` counts the arguments and `c - 1` the results.
    fn call(&mut self, a: usize, b: usize, c: usize) {
        // In `f(x, g())` the count is open, and the arguments end at the register of the instruction before.
        let end = if b > 0 { a + b } else { self.body.instructions[self.pc - 1].a() + 1 };
        let operands: Arc<[Expr]> = (a..end).map(|register| self.operand(register)).collect();
        self.emit(Opcode::Call, operands.clone());
        match &operands[..] {
            // It returns its first argument, so `setmetatable({}, Bat)` is still that constructor.
            [Expr::Global(name), table, _] if **name == *b"setmetatable" => {
                self.mark_partial(table);
                self.write(a, table.clone(), 1);
            }
            _ => self.operate(a, Opcode::Call, &Vec::from_iter(a..end)),
        }
        if c != 0 {
            self.forget_from(a + 1);
        }
    }

    /// `table[key] = value`, where the table may be in `register` and the value is the operand `source`.
    fn store(&mut self, table: Expr, register: Option<usize>, key: Expr, source: usize) {
        let value = self.operand(source);
        let place = Expr::operation(Opcode::Get, [table.clone(), key.clone()].into());
        if matches!(place, Expr::Global(_)) {
            self.assign(place, value);
            return;
        }
        self.emit(Opcode::Set, [place, value.clone()].into());
        if !matches!(key, Expr::Constant(_)) {
            self.mark_partial(&table);
            return;
        }
        // `local bat = {}; bat.hp = 3` counts as part of the constructor, if both are in one block.
        let group = if let Some(register) = register
            && let Expr::Table(group) = self.contents(register)
            && (register >= self.locals.len() || self.output.groups[group].block == self.block())
        {
            group
        } else {
            self.group_for(Target::Table(table))
        };
        self.add_store(group, key, value);
    }

    fn mark_partial(&mut self, table: &Expr) {
        if let Expr::Table(group) = table {
            self.output.groups[*group].is_partial = true;
        }
    }

    fn assign(&mut self, variable: Expr, value: Expr) {
        self.emit(Opcode::Set, [variable.clone(), value.clone()].into());
        let group = self.group_for(Target::Variables);
        self.add_store(group, variable, value);
    }

    fn add_store(&mut self, group: usize, place: Expr, value: Expr) {
        self.output.groups[group].stores.push(Store { place, value, pc: self.pc });
        self.output.group_at.entry(self.pc).or_insert(group);
    }

    /// The group of this block that has this target. It is made if there is none.
    fn group_for(&mut self, target: Target) -> usize {
        let key = (self.block(), target.fingerprint());
        let group = self.groups.get(&key).copied().unwrap_or_else(|| self.new_group(target));
        self.groups.insert(key, group);
        group
    }

    fn new_group(&mut self, target: Target) -> usize {
        let group = StoreGroup {
            target,
            block: self.block(),
            pc: self.pc,
            stores: Vec::new(),
            is_partial: false,
        };
        self.output.groups.push(group);
        self.output.groups.len() - 1
    }
}
