//! Calls and returns. `routines.rs` has the convention.

use super::super::unit::{Goal, Top};
use super::assembler::*;
use super::places::*;
use super::routines::{compare_depth, routine};
use super::values::past;
use super::{Block, Next};
use crate::abi::{HAS_RETURNED, SAMPLE_BIT};
use crate::lua::instruction::Instruction;
use crate::lua::layout::tag;

impl Block<'_> {
    /// What a call from compiled code comes to first. It takes the arguments of the routine `call`, and leaves the work
    /// to that whenever the interpreter would leave it to Lua's own.
    pub fn make_frame(&mut self) {
        let (asm, slowly) = (&mut self.asm, self.routines.call);
        let size = i32::from(self.proto.registers) * VALUE;
        asm.op(LOAD, RCX, At(FRAME, CI_NEXT));
        asm.op(TEST, RCX, In(RCX));
        asm.jump_to(If::EQUAL, slowly);
        asm.op(ADDRESS, RAX, At(RSI, size));
        asm.op(COMPARE, RAX, At(STATE, L_STACK_LAST));
        asm.jump_to(If::BELOW.not(), slowly);
        asm.with(COMPARE_BYTE, At(FLAG, 0), 0);
        asm.jump_to(If::UNEQUAL, slowly);
        compare_depth(asm, RAX);
        asm.jump_to(If::BELOW, slowly);

        asm.push(RAX);
        asm.op(LOAD, FRAME, In(RCX));
        asm.op(STORE, FRAME, At(STATE, L_CI));
        asm.op(STORE, RDI, At(FRAME, CI_FUNC));
        asm.op(STORE_32, RDX, At(FRAME, CI_NRESULTS));
        asm.op(ADDRESS, BASE, At(RDI, VALUE));
        asm.op(STORE, BASE, At(FRAME, CI_BASE));
        asm.op(ADDRESS, RAX, At(BASE, size));
        asm.op(STORE, RAX, At(FRAME, CI_TOP));
        if self.proto.parameters > 0 {
            asm.op(ADDRESS, RAX, value_of(self.proto.parameters.into()));
            let check = asm.here();
            asm.op(COMPARE, RSI, In(RAX));
            let lacks_one = asm.jump(If::BELOW);
            self.asides.push(Box::new(move |asm| {
                asm.land(lacks_one);
                asm.with(STORE_NUMBER_32, At(RSI, TAG), tag::NIL);
                asm.with(ADD_NUMBER, In(RSI), VALUE);
                asm.jump_to(If::ALWAYS, check);
            }));
        }
    }

    /// The register after the last of a row that starts at `first`, if that is known. `count` is as `b` gives it.
    pub fn end_of_row(&self, first: usize, count: usize) -> Option<usize> {
        match (count, self.context.top) {
            (0, Top::At(end)) => Some(end),
            (0, _) => None,
            _ => Some(first + count - 1),
        }
    }

    pub fn call(&mut self, i: Instruction) -> Next {
        let frameless = self.call_builtin(i).or_else(|| self.set_first_metatable(i));
        frameless.unwrap_or_else(|| self.call_as_usual(i))
    }

    fn call_as_usual(&mut self, i: Instruction) -> Next {
        let (a, wanted) = (i.a(), i.c() as i32 - 1);
        self.save_pc(self.pc + 1);
        self.asm.op(ADDRESS, RDI, value_of(a));
        match self.end_of_row(a + 1, i.b()) {
            Some(end) => self.asm.op(ADDRESS, RSI, value_of(end)),
            None => self.asm.op(LOAD, RSI, At(STATE, L_TOP)),
        }
        self.asm.set(RDX, (wanted & 0xFFFF | IS_LUA).into());
        let slowly = self.routines.call;
        if self.likely_tag(a).is_none_or(|tag| tag == tag::CLOSURE) {
            let is_other = (self.known_tag(a) != Some(tag::CLOSURE)).then(|| {
                self.asm.with(COMPARE_SMALL, tag_of(a), tag::CLOSURE);
                self.asm.jump(If::UNEQUAL)
            });
            self.asm.op(LOAD, RAX, value_of(a));
            self.asm.op(LOAD, RAX, At(RAX, CODE));
            self.asm.op(LOAD_16, RAX, At(RAX, HEAT));
            self.asm.with(SHIFT_LEFT, In(RAX), 4);
            self.asm.set(RCX, self.routines.entries as i64);
            self.asm.op(ADD, RAX, In(RCX));
            self.asm.op(LOAD, RAX, At(RAX, 0));
            self.asm.op(TEST, RAX, In(RAX));
            let has_no_code = self.asm.jump(If::EQUAL);
            self.asm.unary(CALL, In(RAX));
            let returned = self.asm.here();
            self.asides.push(Box::new(move |asm| {
                is_other.into_iter().chain([has_no_code]).for_each(|jump| asm.land(jump));
                asm.call_near(slowly);
                asm.jump_to(If::ALWAYS, returned);
            }));
        } else {
            self.asm.call_near(slowly);
        }
        self.after_call();
        self.samples[a..].fill(None);
        self.take_results(a, wanted);
        Some(self.pc + 1)
    }

    /// `eax` has their number.
    fn take_results(&mut self, first: usize, wanted: i32) {
        self.context.top = Top::Closed;
        if wanted < 0 {
            self.asm.op(LOAD, RCX, In(RAX));
            self.asm.with(SHIFT_LEFT, In(RCX), VALUE.ilog2() as i32);
            self.asm.op(ADD, RCX, In(BASE));
            self.asm.with(ADD_NUMBER, In(RCX), first as i32 * VALUE);
            self.asm.op(STORE, RCX, At(STATE, L_TOP));
            // Most functions give one result, and then what follows knows where the row ends.
            self.context.top = Top::Stored;
            self.asm.with(COMPARE_NUMBER, In(RAX), 1);
            self.branch(If::UNEQUAL, self.pc + 1);
            self.context.top = Top::At(first + 1);
        } else if wanted > 0 {
            let check = self.asm.here();
            self.asm.with(COMPARE_NUMBER, In(RAX), wanted);
            let lacks_one = self.asm.jump(If::LESS);
            self.asides.push(Box::new(move |asm| {
                asm.land(lacks_one);
                asm.op(LOAD, RCX, In(RAX));
                asm.with(SHIFT_LEFT, In(RCX), VALUE.ilog2() as i32);
                asm.op(ADD, RCX, In(BASE));
                asm.with(STORE_NUMBER_32, At(RCX, first as i32 * VALUE + TAG), tag::NIL);
                asm.with(ADD_NUMBER, In(RAX), 1);
                asm.jump_to(If::ALWAYS, check);
            }));
        }
    }

    pub fn tail_call(&mut self, i: Instruction) -> Next {
        let a = i.a();
        match self.likely_tag(a) {
            None => return self.wait_and_see(),
            // A C function is called as usual, and the next instruction returns what it gives.
            Some(tag::BUILTIN) if self.attempt < 2 => {
                self.expect(a, tag::BUILTIN);
                return self.set_first_metatable(i).unwrap_or_else(|| self.call_as_usual(i));
            }
            Some(_) => {}
        }
        self.asm.op(ADDRESS, RSI, value_of(a));
        match self.end_of_row(a + 1, i.b()) {
            Some(end) => self.asm.op(ADDRESS, RDX, value_of(end)),
            None => self.asm.op(LOAD, RDX, At(STATE, L_TOP)),
        }
        self.asm.set(RCX, self.routines.entries as i64);
        self.save_pc(self.pc + 1);
        self.call_routine(routine!(cw_tail_call));
        self.after_call();
        self.asm.with(COMPARE_NUMBER, In(RAX), HAS_RETURNED);
        self.asm.jump_to(If::BELOW, self.routines.leave);
        let has_returned = self.asm.jump(If::EQUAL);
        self.asm.unary(JUMP, In(RAX));
        self.asm.land(has_returned);
        self.context.top = Top::Stored;
        self.samples[i.a()..].fill(None);
        Some(self.pc + 1)
    }

    pub fn give_back(&mut self, i: Instruction) -> Next {
        let first = i.a();
        self.asm.with(TEST_BYTE, At(FLAG, 0), SAMPLE_BIT.into());
        self.restart(If::UNEQUAL, Goal::Sample(0));
        self.count_step();
        if self.proto.child_count > 0 {
            self.close_from(0);
        }
        match self.end_of_row(first, i.b()).filter(|end| end - first < 8) {
            Some(end) => {
                // As in the interpreter, a result that is not wanted is not moved, where it would keep an object alive.
                self.asm.op(LOAD, RAX, At(FRAME, CI_FUNC));
                let mut are_enough = Vec::new();
                for (register, moved) in (first..end).zip(0..) {
                    self.asm.op(LOAD_16, RCX, At(FRAME, CI_NRESULTS));
                    self.asm.with(COMPARE_SMALL, In(RCX), moved);
                    are_enough.push(self.asm.jump(If::EQUAL));
                    self.write(past(At(RAX, 0), moved * VALUE), register, None);
                }
                are_enough.into_iter().for_each(|jump| self.asm.land(jump));
                self.asm.set(RAX, (end - first) as i64);
            }
            None => {
                self.context.top = self.end_of_row(first, i.b()).map_or(Top::Stored, Top::At);
                self.save_top();
                self.asm.op(ADDRESS, RSI, value_of(first));
                self.call_routine(routine!(cw_return_all));
            }
        }
        self.asm.op(LOAD, FRAME, At(FRAME, CI_PREVIOUS));
        self.asm.op(STORE, FRAME, At(STATE, L_CI));
        self.asm.pop(RCX);
        self.asm.ret();
        None
    }
}
