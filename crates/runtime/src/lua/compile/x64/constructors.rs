//! Making a table: its constructor's values and fields, and its first metatable.

use super::super::unit::{Goal, Top};
use super::assembler::*;
use super::places::*;
use super::routines::{cw_setmetatable, routine};
use super::tables::{Holder, SEARCHING};
use super::values::bits;
use super::{Block, Next};
use crate::lua::instruction::Instruction;
use crate::lua::layout::{TValue, Table, string_bytes, tag};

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

    /// What most stores in a constructor do: a new name goes into its own node, which has never been used. `None` if the
    /// sample is no such case.
    pub fn add_field(
        &mut self,
        holder: Holder,
        sample: TValue,
        key: usize,
        value: usize,
    ) -> Option<()> {
        let name = self.constant(key).filter(|it| it.tag == tag::SHORT_STRING)?;
        // SAFETY: a constant is alive.
        if matches!(unsafe { string_bytes(name.pointer()) }, b"__mode" | b"__gc") {
            return None; // the collector must hear of these
        }
        // SAFETY: samples are alive, and the hash is reduced to the number of nodes.
        let (size, node) = unsafe {
            let table = &*sample.pointer::<Table>();
            let hash = *name.pointer::<u32>().byte_add(STRING_HASH as usize);
            let index = hash as usize & ((1 << table.log_nodes) - 1);
            let is_unused = (*table.nodes.add(index)).key.tag == tag::NIL;
            // A single node may be the one that all empty tables share.
            let is_small = (1..8).contains(&table.log_nodes);
            (self.attempt == 0 && is_small && is_unused && table.metatable.is_null())
                .then_some((table.log_nodes, index as i32 * NODE))?
        };
        let (table, search) = (self.expect_table(holder), Goal::Attempt(SEARCHING));
        self.asm.with(COMPARE_BYTE, At(table, LOG_NODES), size.into());
        self.restart(If::UNEQUAL, search);
        self.expect_bare(table, search);
        self.asm.op(LOAD, RAX, At(table, NODES));
        self.asm.with(COMPARE_SMALL, At(RAX, node + NODE_KEY + TAG), tag::NIL);
        self.restart(If::UNEQUAL, search);
        self.asm.with(STORE_BYTE, At(table, ABSENT_METAMETHODS), 0);
        self.write(At(RAX, node + NODE_KEY), key, None);
        self.write(At(RAX, node), value, None);
        Some(())
    }

    /// `setmetatable` without a frame, for a table that has none and will need no finalizer. `None` for any other call.
    pub fn set_first_metatable(&mut self, i: Instruction) -> Option<Next> {
        let (a, function) = (i.a(), cw_setmetatable as usize);
        let callee =
            self.sample(a).filter(|it| it.tag == tag::BUILTIN && bits(it) as usize == function)?;
        let has_two_tables =
            i.b() == 3 && [1, 2].map(|n| self.likely_tag(a + n)) == [Some(tag::TABLE); 2];
        if !has_two_tables || i.c() > 2 || self.attempt > 0 {
            return None;
        }
        self.expect_builtin(a, callee);
        let [table, metatable] = [1, 2].map(|n| self.expect_table(Holder::Register(a + n)));
        self.expect_room_for_frame(a + 3);
        self.expect_bare(table, Goal::Attempt(1));
        self.asm.with(TEST_BYTE, At(metatable, ABSENT_METAMETHODS), FINALIZER);
        self.retry(If::EQUAL);
        self.asm.op(STORE, metatable, At(table, METATABLE));
        self.move_register(a, a + 1);
        self.context.top = if i.c() == 0 { Top::At(a + 1) } else { Top::Closed };
        Some(Some(self.pc + 1))
    }

    /// Checks that a table has no metatable, and that the collector need not hear of what goes into it.
    fn expect_bare(&mut self, table: Register, otherwise: Goal) {
        self.asm.with(COMPARE_NUMBER, At(table, METATABLE), 0);
        self.restart(If::UNEQUAL, otherwise);
        self.asm.with(TEST_BYTE, At(table, MARKED), BLACK);
        self.restart(If::UNEQUAL, otherwise);
    }
}
