//! Which instructions begin a line, as breakpoints, steps and coverage count them.

use std::collections::{BTreeMap, BTreeSet};

use mlua::ffi;

use super::instruction::Opcode;
use super::layout::{LuaClosure, Proto, items, peek, string_bytes};

unsafe extern "C" {
    fn cw_has_run(proto: *const Proto, pc: i32) -> i32;
}

impl Proto {
    pub fn has_run(&self, pc: usize) -> bool {
        // SAFETY: there is an op for each instruction.
        pc < self.code_size as usize && unsafe { cw_has_run(self, pc as i32) } != 0
    }

    fn inner(&self) -> impl Iterator<Item = &Self> {
        // SAFETY: a function keeps its arrays alive.
        unsafe { items(self.children, self.child_count).iter().map(|child| &**child) }
    }

    /// Lua puts the making of a function on the line of its `end`. Here it is on the first.
    pub fn line_at(&self, pc: usize) -> u32 {
        let Some(instruction) = self.instructions().get(pc) else { return self.first_line as u32 };
        // SAFETY: there is a line for each instruction, and `CLOSURE` names an inner function.
        unsafe {
            match instruction.opcode() {
                Opcode::Closure => (**self.children.add(instruction.wide())).first_line as u32,
                _ => *self.lines.add(pc) as u32,
            }
        }
    }

    pub fn returns_at(&self, pc: usize) -> bool {
        self.instructions()[pc].opcode() == Opcode::Return
    }

    pub fn calls_at(&self, pc: usize) -> bool {
        matches!(
            self.instructions()[pc].opcode(),
            Opcode::Call | Opcode::TailCall | Opcode::Iterate
        )
    }

    /// The start of the loop that ends at `pc`, if one does.
    pub fn loops_back_from(&self, pc: usize) -> Option<usize> {
        let instruction = *self.instructions().get(pc)?;
        let jumps =
            matches!(instruction.opcode(), Opcode::Jump | Opcode::ForLoop | Opcode::IterateLoop);
        Some(instruction.target(pc)).filter(|target| jumps && *target <= pc)
    }

    pub fn loop_starts(&self) -> impl Iterator<Item = usize> {
        (0..self.code_size as usize).filter_map(|pc| self.loops_back_from(pc))
    }

    /// For each instruction, whether it is the first of its line or of a loop. So a call that is spread
    /// over several lines does not come back to its first.
    pub fn line_starts(&self) -> Vec<bool> {
        let mut seen = BTreeSet::new();
        let mut starts: Vec<_> =
            (0..self.code_size as usize).map(|pc| seen.insert(self.line_at(pc))).collect();
        self.loop_starts().for_each(|pc| starts[pc] = true);
        starts
    }
}

/// The lines of a chunk that have code.
#[derive(Default)]
pub struct CodeLines {
    pub statements: BTreeSet<u32>,
    /// The `end` of each function, where it returns unless it has done so before.
    pub ends: BTreeSet<u32>,
    /// For the line on which a function begins, the first line of its body.
    pub bodies: BTreeMap<u32, u32>,
}

impl CodeLines {
    /// Fails with Lua's message, without its position, if the text does not compile.
    pub fn of(text: &[u8]) -> Result<Self, String> {
        let lines = Self::default();
        // SAFETY: the state is our own, loading is protected, and the function is read while it is on the stack.
        unsafe {
            let lua = ffi::luaL_newstate().as_mut().ok_or("not enough memory")?;
            let status = ffi::luaL_loadbufferx(
                lua,
                text.as_ptr().cast(),
                text.len(),
                c"=".as_ptr(),
                c"t".as_ptr(),
            );
            let compiled = match status {
                ffi::LUA_OK => Ok(lines.with(&*(*peek(lua, 0).pointer::<LuaClosure>()).code)),
                _ => {
                    Err(String::from_utf8_lossy(string_bytes(peek(lua, 0).pointer())).into_owned())
                }
            };
            ffi::lua_close(lua);
            compiled
                .map_err(|error| error.split_once(": ").map_or(&*error, |(_, rest)| rest).into())
        }
    }

    fn with(mut self, function: &Proto) -> Self {
        self.statements.extend((0..function.code_size as usize - 1).map(|pc| function.line_at(pc)));
        if function.first_line > 0 {
            self.ends.insert(function.last_line as u32);
            self.bodies.entry(function.first_line as u32).or_insert(function.line_at(0));
        }
        function.inner().fold(self, Self::with)
    }
}
