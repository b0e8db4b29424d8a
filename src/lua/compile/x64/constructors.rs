//! Making a table, and filling it with the values that its constructor lists.

use super::assembler::*;
use super::places::*;
use super::routines::routine;
use super::{Block, Next};
use crate::lua::instruction::Instruction;
use crate::lua::layout::tag;

impl Block<'_> {
    pub fn new_table(&mut self, i: Instruction) -> Next {
        // From 16 up, a size is written as a kind of float.
        if self.is_noted() || i.b().max(i.c()) >= 16 {
            return self.in_general(i);
        }
        self.save_pc(self.pc + 1);
        self.save_top();
        self.asm.op(ADDRESS, RSI, value_of(i.a()));
        self.asm.set(RDX, i.b() as i64);
        self.asm.set(RCX, i.c() as i64);
        self.call_routine(routine!(cw_new_table));
        self.note_written(i.a(), Some(tag::TABLE), None);
        self.asm.op(TEST_32, RAX, In(RAX));
        let (is_not_due, undisturbed) = (self.asm.jump(If::EQUAL), self.context.clone());
        self.call_generally(routine!(cw_collect_after));
        self.leave_if_hooked(self.pc + 1);
        self.branch(If::ALWAYS, self.pc + 1);
        self.asm.land(is_not_due);
        self.context = undisturbed;
        Some(self.pc + 1)
    }

    /// A short list goes straight into the array, unless the collector has finished with the table.
    pub fn set_list(&mut self, i: Instruction) -> Next {
        let (a, count) = (i.a(), i.b());
        if self.attempt > 0 || i.c() != 1 || !(1..16).contains(&count) {
            return self.in_general(i);
        }
        let table = self.in_register(a);
        self.asm.with(COMPARE_SMALL, At(table, ARRAY_SIZE), count as i32);
        self.retry(If::BELOW);
        self.asm.with(TEST_BYTE, At(table, MARKED), BLACK);
        self.retry(If::UNEQUAL);
        self.asm.op(LOAD, RAX, At(table, ARRAY));
        (0..count).for_each(|n| self.write(At(RAX, n as i32 * VALUE), a + 1 + n, None));
        Some(self.pc + 1)
    }
}
