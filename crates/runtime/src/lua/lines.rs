//! Which instructions begin a line, as breakpoints, steps and coverage count them.

use std::collections::BTreeSet;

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

    /// The name of its chunk, as Lua has it.
    pub fn chunk(&self) -> &[u8] {
        // SAFETY: a function keeps its chunk's name alive.
        unsafe { self.source.as_ref().map_or(&[], |name| string_bytes(name)) }
    }

    /// Whether a person has typed it at a prompt. Such a chunk has no name, and borrows the locals of others.
    pub fn is_typed(&self) -> bool {
        self.chunk() == b"@"
    }

    /// The functions that are defined in it, in order, each with the instruction that makes it.
    pub fn inner(&self) -> impl Iterator<Item = (usize, &Self)> {
        let makers = self.instructions().iter().enumerate();
        let makers = makers.filter(|(_, instruction)| instruction.opcode() == Opcode::Closure);
        // SAFETY: `CLOSURE` names an inner function, which this one keeps alive.
        makers.map(|(pc, instruction)| (pc, unsafe { &**self.children.add(instruction.wide()) }))
    }

    /// The line of each instruction but the last, which is the return that Lua adds.
    pub fn statement_lines(&self) -> impl Iterator<Item = u32> {
        (0..self.code_size as usize - 1).map(|pc| self.line_at(pc))
    }

    /// Whether it, or a function in it, assigns to its upvalue `n`.
    pub fn assigns_upvalue(&self, n: usize) -> bool {
        let inner_assigns = |(_, inner): (_, &Self)| {
            // SAFETY: a function keeps its arrays alive.
            let upvalues = unsafe { items(inner.upvalue_names, inner.upvalue_count) };
            let same = upvalues
                .iter()
                .position(|it| it.is_parents_local == 0 && n == usize::from(it.index));
            same.is_some_and(|n| inner.assigns_upvalue(n))
        };
        self.instructions().iter().any(|it| it.opcode() == Opcode::SetUpvalue && it.b() == n)
            || self.inner().any(inner_assigns)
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

/// Compiles `text` in a state of its own, and gives `read` its top level. Fails with Lua's message, without its
/// position.
pub fn with_compiled<T>(text: &[u8], read: impl FnOnce(&Proto) -> T) -> Result<T, String> {
    // SAFETY: the state is our own, loading is protected, and the function is read while it is on the stack.
    unsafe {
        let lua = ffi::luaL_newstate().as_mut().ok_or("not enough memory")?;
        let (name, mode) = (c"=".as_ptr(), c"t".as_ptr());
        let compiled =
            match ffi::luaL_loadbufferx(lua, text.as_ptr().cast(), text.len(), name, mode) {
                ffi::LUA_OK => Ok(read(&*(*peek(lua, 0).pointer::<LuaClosure>()).code)),
                _ => {
                    Err(String::from_utf8_lossy(string_bytes(peek(lua, 0).pointer())).into_owned())
                }
            };
        ffi::lua_close(lua);
        compiled.map_err(|error| error.split_once(": ").map_or(&*error, |(_, rest)| rest).into())
    }
}
