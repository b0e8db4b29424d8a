//! What a statement is for, so far as its own function shows: to update a value, or to make a table on demand.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Prototype;
use super::decompile::{Expr, Statement, Store, StoreGroup, Target};
use crate::lua::graph::Value;
use crate::lua::instruction::Opcode;

/// The most instructions from a test's jump to the first constructor that it guards, as in `t[k] = setmetatable({`.
const MAX_LEAD: usize = 5;

/// A function whose name ends in one of these is taken for a constructor.
const INITIALISERS: [&str; 6] = ["init", "new", "initialize", "constructor", "create", "spawn"];

/// The place and the value of an assignment to a field, a global or an upvalue.
fn assignment(statement: &Statement) -> Option<(&Expr, &Expr)> {
    match &statement.expr {
        Expr::Operation(Opcode::Set, operands) => Some((&operands[0], &operands[1])),
        _ => None,
    }
}

impl Prototype {
    pub fn is_initialiser(&self) -> bool {
        let name = self.name.as_deref().unwrap_or_default();
        INITIALISERS.iter().any(|end| name.ends_with(end.as_bytes()))
    }

    /// Whether the store at `pc` works its value out from the one that it replaces, as `self.x = self.x + 1` does.
    pub fn is_update(&self, pc: usize) -> bool {
        let Some((place, value)) = self.statements_at(pc).find_map(assignment) else {
            return false;
        };
        self.depends_on(value, |expr| expr == place)
    }

    /// Whether the call at `pc` is given a table, and a value that is worked out from that table's field `key`, as in
    /// `hero:move_to(hero.x + 1)`.
    pub fn passes_own_field(&self, pc: usize, key: &Value) -> bool {
        self.statements_at(pc).any(|statement| {
            let Expr::Operation(Opcode::Call, operands) = &statement.expr else { return false };
            let (receiver, arguments) = (operands[0].operands().first(), &operands[1..]);
            let is_given = |table: &Expr| arguments.contains(table) || receiver == Some(table);
            let is_field = |expr: &Expr| match expr {
                Expr::Operation(Opcode::Get, parts) => {
                    matches!(&parts[1], Expr::Constant(it) if it == key) && is_given(&parts[0])
                }
                _ => false,
            };
            arguments.iter().any(|it| *it != Expr::Unknown && self.depends_on(it, is_field))
        })
    }

    /// Whether a store's value is worked out from a parameter, and not from the value that it replaces.
    pub fn stores_an_argument(&self, store: &Store) -> bool {
        let is_parameter = |expr: &Expr| matches!(expr, Expr::Local { is_parameter: true, .. });
        self.depends_on(&store.value, is_parameter) && !self.is_update(store.pc)
    }

    fn statements_at(&self, pc: usize) -> impl Iterator<Item = &Statement> {
        let statements = &self.decompiled().statements;
        let from_pc = &statements[statements.partition_point(|statement| statement.pc < pc)..];
        from_pc.iter().take_while(move |statement| statement.pc == pc)
    }

    /// Whether `is_source` accepts a part of `value`, or of what its locals and constructors are made from.
    fn depends_on(&self, value: &Expr, is_source: impl Fn(&Expr) -> bool) -> bool {
        let code = self.decompiled();
        let (mut pending, mut seen, mut has_seen_tests) =
            (vec![value], FxHashSet::default(), false);
        while let Some(expr) = pending.pop() {
            match expr {
                _ if is_source(expr) => return true,
                Expr::Local { name, .. } if seen.insert(name) => {
                    pending.extend(self.values_of(expr))
                }
                Expr::Table(group) => {
                    pending.extend(code.groups[*group].stores.iter().map(|store| &store.value));
                }
                // This is what `(n or 0)` has become.
                Expr::Unknown if !std::mem::replace(&mut has_seen_tests, true) => {
                    let tests = code.statements.iter().map(|statement| &statement.expr);
                    pending
                        .extend(tests.filter(|it| matches!(it, Expr::Operation(Opcode::Test, _))));
                }
                // The `self` of a method call is unknown too, but stands in the callee.
                Expr::Operation(Opcode::Call, operands) => {
                    pending.extend(operands.iter().filter(|it| **it != Expr::Unknown));
                }
                _ => pending.extend(expr.operands()),
            }
        }
        false
    }

    /// All that is assigned to a local.
    fn values_of<'a>(&'a self, local: &'a Expr) -> impl Iterator<Item = &'a Expr> {
        self.decompiled().statements.iter().filter_map(move |statement| match &statement.expr {
            Expr::Operation(Opcode::Move, operands) if operands[0] == *local => Some(&operands[1]),
            _ => None,
        })
    }

    /// The constructor at `pc`, if it fills a gap in a table under a computed key:
    ///
    /// ```lua
    /// grid[at] = grid[at] or {}
    /// local cell = row[x]
    /// if not cell then cell = { count = 0, items = {} }; row[x] = cell end   -- both of these
    /// ```
    pub fn on_demand_constructor(&self, pc: usize) -> Option<&StoreGroup> {
        let group = self.on_demand.get_or_init(|| self.find_on_demand()).get(&pc)?;
        Some(&self.decompiled().groups[*group])
    }

    fn find_on_demand(&self) -> FxHashMap<usize, usize> {
        let instructions = &self.body.instructions;
        let mut found = FxHashMap::default();
        for (test, instruction) in instructions.iter().enumerate() {
            // The jump after the test is taken if there is a value.
            let skips_if_present = match instruction.fields() {
                (Opcode::Test | Opcode::TestSet, [.., 1]) => true,
                (Opcode::Equal, [0, _, c]) => self.body.constant(c) == Some(&Value::Nil),
                _ => false,
            };
            let mut lead = instructions.iter().skip(test + 2).take(MAX_LEAD);
            if !skips_if_present || !lead.any(|it| it.opcode() == Opcode::NewTable) {
                continue;
            }
            let (code, end) = (self.decompiled(), instructions[test + 1].target(test + 1));
            let from_test = &code.statements[code.statements.partition_point(|it| it.pc < test)..];
            let is_test = |it: &&Statement| !matches!(it.expr, Expr::Operation(Opcode::Move, _));
            let Some(tested) =
                from_test.iter().find(is_test).and_then(|it| it.expr.operands().first())
            else {
                continue;
            };
            let is_gap = |place: &Expr| {
                matches!(place.operands(), [_, key] if !matches!(key, Expr::Constant(_)))
                    && (place == tested || self.values_of(tested).any(|value| value == place))
            };
            // With `or`, the store comes where the jump lands.
            let mut guarded = from_test.iter().take_while(|it| it.pc <= end).filter_map(assignment);
            if guarded.any(|(place, _)| is_gap(place)) {
                for (index, group) in code.groups.iter().enumerate() {
                    if group.target == Target::Constructor && (test..end).contains(&group.pc) {
                        found.insert(group.pc, index);
                    }
                }
            }
        }
        found
    }

    /// The stretches round `pc` that a jump may skip, the outermost first.
    pub fn guards(&self, pc: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        let jumps = self.body.instructions.iter().enumerate().take(pc);
        let jumps = jumps.filter(|(_, it)| it.opcode() == Opcode::Jump);
        jumps.map(|(at, jump)| at + 1..jump.target(at)).filter(move |range| range.contains(&pc))
    }
}
