//! The bytecode and debug information of one prototype, as plain data. `compiled` copies it out of Lua, and
//! `decompile` works out what it means.

use std::ops::Range;

use crate::abi::FIRST_CONSTANT;
use crate::lua::graph::{Text, Value};
use crate::lua::instruction::{Instruction, Opcode};

pub struct Body {
    pub instructions: Vec<Instruction>,
    /// The line of each instruction.
    pub lines: Vec<i32>,
    pub constants: Vec<Value>,
    pub upvalues: Vec<Upvalue>,
    /// In the order in which their scopes start.
    pub locals: Vec<Local>,
    pub parameters: u8,
    pub registers: u8,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Upvalue {
    pub name: Text,
    /// Whether the chunk's top level declares it, and not an enclosing function.
    pub is_top_level: bool,
}

impl Upvalue {
    /// Whether it is `_ENV`, the table in which Lua looks up globals.
    pub fn is_env(&self) -> bool {
        *self.name == *b"_ENV"
    }
}

pub struct Local {
    pub name: Text,
    /// The instructions that can see it.
    pub scope: Range<usize>,
}

impl Local {
    /// Whether it is one of the three locals, such as `(for limit)`, in which a `for` loop keeps its state.
    pub fn is_hidden(&self) -> bool {
        self.name.starts_with(b"(")
    }
}

impl Body {
    /// The constant that operand B or C stands for, unless that is a register.
    pub fn constant(&self, operand: usize) -> Option<&Value> {
        self.constants.get(operand.checked_sub(FIRST_CONSTANT)?)
    }

    /// The locals that are in scope at an instruction, in the order of their registers.
    pub fn locals_at(&self, pc: usize) -> Vec<&Local> {
        self.locals.iter().filter(|local| local.scope.contains(&pc)).collect()
    }

    pub fn upvalue(&self, name: &Text) -> Option<&Upvalue> {
        self.upvalues.iter().find(|upvalue| upvalue.name == *name)
    }

    /// A name for each inner function, from where its closure is first stored.
    ///
    /// ```lua
    /// local function jump() end   -- "jump"
    /// function Bat:cry() end      -- "Bat.cry"
    /// after(60, function() end)   -- empty
    /// ```
    ///
    /// Lua's own routine for this reads the body from its start for each name, which is quadratic for a top level
    /// full of functions. This takes one pass.
    pub fn child_names<'a>(&'a self) -> Vec<Vec<u8>> {
        // The name of what each register was last loaded from, if that has one.
        let mut loaded: [&[u8]; FIRST_CONSTANT] = [b""; FIRST_CONSTANT];
        let mut in_scope: Vec<&Local> = Vec::new();
        let mut upcoming = self.locals.iter().peekable();
        let mut names = Vec::new();
        // A closure is stored by the instruction after the one that makes it, so the scope is that of `next_pc`.
        for next_pc in 1..self.instructions.len() {
            while let Some(local) = upcoming.next_if(|local| local.scope.start <= next_pc) {
                in_scope.push(local);
            }
            in_scope.retain(|local| local.scope.end > next_pc);
            let register =
                |index: usize| in_scope.get(index).map_or(loaded[index], |local| &local.name);
            let text = |value: Option<&'a Value>| match value {
                Some(Value::Text(text)) => &text[..],
                _ => b"?",
            };
            let key = |operand: usize| {
                loaded.get(operand).copied().unwrap_or(text(self.constant(operand)))
            };
            let instruction = self.instructions[next_pc - 1];
            let (opcode, [a, b, c]) = instruction.fields();
            if opcode == Opcode::Closure {
                names.push(match self.instructions[next_pc].fields() {
                    _ if a < in_scope.len() => register(a).to_vec(),
                    (Opcode::SetInUpvalue, [_, field, value]) if value == a => key(field).to_vec(),
                    (Opcode::Set, [table, field, value]) if value == a => {
                        [register(table), b".", key(field)].concat()
                    }
                    (Opcode::SetUpvalue, [value, upvalue, _]) if value == a => {
                        self.upvalues[upvalue].name.to_vec()
                    }
                    _ => Vec::new(),
                });
            }
            loaded[a] = match opcode {
                Opcode::Move => register(b),
                Opcode::LoadConstant => text(self.constants.get(instruction.wide())),
                Opcode::GetUpvalue => &self.upvalues[b].name,
                Opcode::GetFromUpvalue | Opcode::Get => key(c),
                Opcode::NewTable | Opcode::Call | Opcode::Closure => b"",
                _ => loaded[a],
            };
        }
        names
    }
}
