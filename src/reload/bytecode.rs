//! A compiled function as plain data, and the layout of Lua 5.3's instructions.

use std::ops::Range;

use crate::lua::graph::{Text, Value};

pub const MOVE: u32 = 0;
pub const LOADK: u32 = 1;
pub const LOADKX: u32 = 2;
pub const LOADBOOL: u32 = 3;
pub const LOADNIL: u32 = 4;
pub const GETUPVAL: u32 = 5;
pub const GETTABUP: u32 = 6;
pub const GETTABLE: u32 = 7;
pub const SETTABUP: u32 = 8;
pub const SETUPVAL: u32 = 9;
pub const SETTABLE: u32 = 10;
pub const NEWTABLE: u32 = 11;
pub const SELF: u32 = 12;
pub const ADD: u32 = 13;
pub const SUB: u32 = 14;
pub const MUL: u32 = 15;
pub const MOD: u32 = 16;
pub const POW: u32 = 17;
pub const DIV: u32 = 18;
pub const IDIV: u32 = 19;
pub const SHR: u32 = 24;
pub const UNM: u32 = 25;
pub const NOT: u32 = 27;
pub const LEN: u32 = 28;
pub const CONCAT: u32 = 29;
pub const JMP: u32 = 30;
pub const EQ: u32 = 31;
pub const LE: u32 = 33;
pub const TEST: u32 = 34;
pub const TESTSET: u32 = 35;
pub const CALL: u32 = 36;
pub const TAILCALL: u32 = 37;
pub const RETURN: u32 = 38;
pub const FORPREP: u32 = 40;
pub const SETLIST: u32 = 43;
pub const CLOSURE: u32 = 44;
pub const VARARG: u32 = 45;

/// How many items of a constructor one `SETLIST` stores.
pub const LIST_BATCH: usize = 50;

pub struct Body {
    pub instructions: Vec<u32>,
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

/// An instruction's operation, and its operands A, B and C.
pub fn fields(instruction: u32) -> (u32, [usize; 3]) {
    let operands = [instruction >> 6 & 255, instruction >> 23, instruction >> 14 & 511];
    (instruction & 63, operands.map(|operand| operand as usize))
}

/// The operand that takes the place of both B and C.
pub fn wide(instruction: u32) -> usize {
    (instruction >> 14) as usize
}

pub fn jump_target(instruction: u32, pc: usize) -> usize {
    const NO_JUMP: usize = (1 << 17) - 1;
    pc + 1 + wide(instruction) - NO_JUMP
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
                LOADK => text(self.constants.get(wide(pair[0]))),
                GETUPVAL => &self.upvalues[b].0,
                GETTABUP | GETTABLE => key(c),
                NEWTABLE | CALL | CLOSURE => b"",
                _ => loaded[a],
            };
        }
        names
    }
}
