//! The name of each function that a body makes: what it is first stored in, such as `Bat.cry`.
//!
//! Lua's own routine for naming a register reads the body from its start each time, which for a top
//! level full of functions is quadratic. This reads it once.

use crate::lua::graph::{Text, Value};

const MOVE: u32 = 0;
const LOADK: u32 = 1;
const GETUPVAL: u32 = 5;
const GETTABUP: u32 = 6;
const GETTABLE: u32 = 7;
pub const SETTABUP: u32 = 8;
const SETUPVAL: u32 = 9;
pub const SETTABLE: u32 = 10;
const NEWTABLE: u32 = 11;
const CALL: u32 = 36;
const CLOSURE: u32 = 44;

/// The parts of a compiled function that names come from.
pub struct Body<'a> {
    pub instructions: &'a [u32],
    pub constants: &'a [Value],
    pub upvalues: &'a [(Text, bool)],
    /// Each local's name and the instructions in its scope, in the order in which they start.
    pub locals: &'a [(&'a [u8], std::ops::Range<usize>)],
}

/// An instruction's operation, and its operands A, B and C.
pub fn fields(instruction: u32) -> (u32, [usize; 3]) {
    let operands = [instruction >> 6 & 255, instruction >> 23, instruction >> 14 & 511];
    (instruction & 63, operands.map(|operand| operand as usize))
}

impl<'a> Body<'a> {
    /// The constant that operand B or C stands for, unless that is a register.
    pub fn constant(&self, operand: usize) -> Option<&'a Value> {
        self.constants.get(operand.checked_sub(256)?)
    }

    /// The names in the order of the inner functions. One that has none gets an empty one.
    pub fn inner_names(&self) -> Vec<Vec<u8>> {
        // What each register was last loaded from, if that has a name.
        let mut loaded: [&[u8]; 256] = [b""; 256];
        let (mut in_scope, mut to_start) = (Vec::new(), self.locals.iter().peekable());
        let mut names = Vec::new();
        for (pc, pair) in self.instructions.windows(2).enumerate() {
            // The scope is that of the next instruction, which is where a closure is stored.
            in_scope.extend(std::iter::from_fn(|| to_start.next_if(|it| it.1.start <= pc + 1)));
            in_scope.retain(|(_, scope)| scope.end > pc + 1);
            let register = |at: usize| in_scope.get(at).map_or(loaded[at], |local| local.0);
            let text = |value: Option<&'a Value>| match value {
                Some(Value::Text(text)) => &text[..],
                _ => b"?",
            };
            let key = |at: usize| if at < 256 { loaded[at] } else { text(self.constant(at)) };
            let ((operation, [a, b, c]), next) = (fields(pair[0]), fields(pair[1]));
            if operation == CLOSURE {
                names.push(match next {
                    _ if a < in_scope.len() => register(a).to_vec(),
                    (SETTABUP, [_, field, value]) if value == a => key(field).to_vec(),
                    (SETTABLE, [table, field, value]) if value == a => {
                        [register(table), b".", key(field)].concat()
                    }
                    (SETUPVAL, [value, upvalue, _]) if value == a => {
                        self.upvalues[upvalue].0.to_vec()
                    }
                    _ => Vec::new(),
                });
            }
            loaded[a] = match operation {
                MOVE => register(b),
                LOADK => text(self.constants.get((pair[0] >> 14) as usize)),
                GETUPVAL => &self.upvalues[b].0,
                GETTABUP | GETTABLE => key(c),
                NEWTABLE | CALL | CLOSURE => b"",
                _ => loaded[a],
            };
        }
        names
    }
}
