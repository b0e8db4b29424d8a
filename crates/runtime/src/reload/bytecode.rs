//! A compiled function as plain data.

use std::ops::Range;

use crate::lua::graph::{Text, Value};
use crate::lua::instruction::{Instruction, Opcode};

/// How many items of a constructor one instruction stores.
pub const LIST_BATCH: usize = 50;

pub struct Body {
    pub instructions: Vec<Instruction>,
    /// The line of each instruction.
    pub lines: Vec<i32>,
    pub constants: Vec<Value>,
    /// Each variable that it takes from outside, and whether that is one of the top level's.
    pub upvalues: Vec<(Text, bool)>,
    /// Each local's name and the instructions in its scope, in the order in which they start.
    pub locals: Vec<(Text, Range<usize>)>,
    pub parameters: u8,
    pub registers: u8,
}

impl Body {
    /// The constant that operand B or C stands for, unless that is a register.
    pub fn constant(&self, operand: usize) -> Option<&Value> {
        self.constants.get(operand.checked_sub(256)?)
    }

    /// The locals that are in scope at an instruction, in the order of their registers.
    pub fn locals_at(&self, pc: usize) -> Vec<&Text> {
        self.locals.iter().filter(|(_, scope)| scope.contains(&pc)).map(|(name, _)| name).collect()
    }

    /// The name of each inner function, which is what it is first stored in, such as `Bat.cry`; or an
    /// empty one. Lua's own routine for this reads the body from its start each time, which for a top
    /// level full of functions is quadratic.
    pub fn inner_names<'a>(&'a self) -> Vec<Vec<u8>> {
        // What each register was last loaded from, if that has a name.
        let mut loaded: [&[u8]; 256] = [b""; 256];
        let (mut in_scope, mut to_start) =
            (Vec::<&(Text, Range<usize>)>::new(), self.locals.iter().peekable());
        let mut names = Vec::new();
        for (pc, pair) in self.instructions.windows(2).enumerate() {
            // The scope is that of the next instruction, which is where a closure is stored.
            in_scope.extend(std::iter::from_fn(|| to_start.next_if(|it| it.1.start <= pc + 1)));
            in_scope.retain(|(_, scope)| scope.end > pc + 1);
            let register = |at: usize| in_scope.get(at).map_or(loaded[at], |local| &*local.0);
            let text = |value: Option<&'a Value>| match value {
                Some(Value::Text(text)) => &text[..],
                _ => b"?",
            };
            let key = |at: usize| if at < 256 { loaded[at] } else { text(self.constant(at)) };
            let ((operation, [a, b, c]), next) = (pair[0].fields(), pair[1].fields());
            if operation == Opcode::Closure {
                names.push(match next {
                    _ if a < in_scope.len() => register(a).to_vec(),
                    (Opcode::SetInUpvalue, [_, field, value]) if value == a => key(field).to_vec(),
                    (Opcode::Set, [table, field, value]) if value == a => {
                        [register(table), b".", key(field)].concat()
                    }
                    (Opcode::SetUpvalue, [value, upvalue, _]) if value == a => {
                        self.upvalues[upvalue].0.to_vec()
                    }
                    _ => Vec::new(),
                });
            }
            loaded[a] = match operation {
                Opcode::Move => register(b),
                Opcode::LoadConstant => text(self.constants.get(pair[0].wide())),
                Opcode::GetUpvalue => &self.upvalues[b].0,
                Opcode::GetFromUpvalue | Opcode::Get => key(c),
                Opcode::NewTable | Opcode::Call | Opcode::Closure => b"",
                _ => loaded[a],
            };
        }
        names
    }
}
