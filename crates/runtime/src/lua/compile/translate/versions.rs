//! Where paths meet: finding a version of the code that fits what is known, or starting another.

use super::super::context::{Context, Slot, Turn, Typed};
use super::super::ir::{Binding, Exit, Location, Op, Operand, PINNED, Target, Test, Value, Width};
use super::super::unit::{Goal, Version};
use super::slots::{address_of, is_number, width_of};
use super::{LONGEST_BLOCK, Next, Translator};
use crate::abi::compiled::TAG;
use crate::lua::instruction::Opcode;
use crate::lua::layout::tag;

/// Past so many versions of one block, the next must do with less knowledge.
const MOST_VERSIONS: usize = 8;

/// Which of our values each of a version's stands for.
struct Matching<'a> {
    block: &'a Translator<'a>,
    version: &'a Version,
    pairs: Vec<(Value, Operand)>,
}

impl Matching<'_> {
    fn ours(&self, theirs: Value) -> Option<Operand> {
        let paired = self.pairs.iter().find(|pair| pair.0 == theirs).map(|pair| pair.1);
        if PINNED > theirs.0 as usize { Some(theirs.into()) } else { paired }
    }

    fn our_value(&self, theirs: Value) -> Option<Value> {
        if let Operand::Value(value) = self.ours(theirs)? { Some(value) } else { None }
    }

    fn pair(&mut self, theirs: Value, ours: Operand) -> Option<()> {
        let (ir, value) =
            (&self.block.ir, if let Operand::Value(it) = ours { Some(it) } else { None });
        if let Some((_, bits)) = self.version.constants.iter().find(|it| it.0 == theirs) {
            return (ir.as_constant(value?)? == *bits).then_some(());
        }
        if self.ours(theirs).is_some() {
            return (self.our_value(theirs)? == value?).then_some(());
        }
        let is_unmade = self.version.context.unmade.iter().any(|it| it.table == theirs);
        let is_paired =
            |pair: &(Value, Operand)| matches!(pair.1, Operand::Value(it) if Some(it) == value);
        if is_unmade != value.is_some_and(|it| ir.is_unmade(it))
            || is_unmade && self.pairs.iter().any(is_paired)
        {
            return None;
        }
        self.pairs.push((theirs, ours));
        Some(())
    }

    fn pair_typed(&mut self, theirs: Typed, ours: Typed) -> Option<()> {
        (theirs.tag == ours.tag).then(|| self.pair(theirs.value, ours.value.into()))?
    }
}

fn slot_at(context: &Context, index: usize) -> Slot {
    context.slots.get(index).copied().unwrap_or_default()
}

impl Translator<'_> {
    fn versions_at(&self, pc: usize) -> impl Iterator<Item = &Version> {
        let older = self.compiler.units[self.unit].versions.get(&pc).into_iter().flatten();
        let own = self.versions.iter().filter(move |it| it.0 == pc).map(|it| &it.1);
        older.chain(own).filter(|it| {
            it.context.calls == self.context.calls && it.context.top == self.context.top
        })
    }

    fn is_live(&self, slot: usize, pc: usize) -> bool {
        slot.checked_sub(self.function.base).is_none_or(|it| self.function.flow.live[pc].has(it))
    }

    /// Whether a version is for just these types, and for the same turn of its loop.
    fn is_alike(&self, theirs: &Context, ours: &Context, pc: usize) -> bool {
        let is_same =
            |slot| !self.is_live(slot, pc) || slot_at(theirs, slot).tag == slot_at(ours, slot).tag;
        (theirs.turn == Turn::Later) == (ours.turn == Turn::Later)
            && (0..theirs.slots.len().max(ours.slots.len())).all(is_same)
    }

    /// The way to a version, if it takes nothing for granted that is not known.
    fn way_to(&self, version: &Version, ours: &Context) -> Option<Exit> {
        let theirs = &version.context;
        // A loop's first test does not poll.
        let skips_poll = theirs.turn == Turn::Before && ours.turn != Turn::Before;
        if skips_poll
            || ours.has_allocated && !theirs.has_allocated
            || ours.unmade.len() != theirs.unmade.len()
        {
            return None;
        }
        let (mut matching, mut stores) =
            (Matching { block: self, version, pairs: Vec::new() }, Vec::new());
        for index in 0..theirs.slots.len().max(ours.slots.len()) {
            let (wanted, slot) = (slot_at(theirs, index), slot_at(ours, index));
            if wanted.tag.is_some() && wanted.tag != slot.tag {
                return None;
            }
            let Some(tag) = slot.tag.map(i32::from) else { continue };
            let held = slot.value.or(self.context.slots[index].value);
            if let Some(value) = wanted.value {
                matching.pair(
                    value,
                    held.map_or(Operand::Memory(address_of(index), width_of(tag)), Operand::Value),
                )?;
            }
            let lacks_tag = slot.stored_tag != slot.tag;
            if slot.is_dirty && (!wanted.is_dirty || wanted.stored_tag.is_some() && lacks_tag) {
                if slot.value.is_some_and(|it| self.ir.is_unmade(it)) {
                    return None;
                }
                stores.extend(slot.value.map(|value| (address_of(index), Width::Bits64, value)));
                // The tag is made a constant once this way has been chosen.
                stores.extend(lacks_tag.then_some((
                    address_of(index).plus(TAG),
                    Width::Bits32,
                    Value(tag as u32),
                )));
            }
        }
        for wanted in &theirs.unmade {
            let table = matching.our_value(wanted.table)?;
            let own = ours.unmade.iter().find(|it| it.table == table)?;
            let has_same_names =
                own.fields.iter().map(|it| it.0).eq(wanted.fields.iter().map(|it| it.0));
            if !has_same_names
                || (own.age, own.room, own.elements.len())
                    != (wanted.age, wanted.room, wanted.elements.len())
            {
                return None;
            }
            wanted.parts().zip(own.parts()).try_for_each(|(a, b)| matching.pair_typed(a, b))?;
        }
        for wanted in &theirs.facts {
            let fact = ours.fact(matching.our_value(wanted.subject)?, wanted.about)?;
            (fact.number == wanted.number).then(|| matching.pair_typed(wanted.is, fact.is))??;
        }
        let arguments =
            version.parameters.iter().map(|it| matching.ours(*it)).collect::<Option<_>>()?;
        Some(Exit { target: version.target.clone(), stores, arguments })
    }

    /// The exit to the version at `pc` that knows most, unless a new one is called for.
    fn exit_to_version(&mut self, pc: usize) -> Option<usize> {
        let count = self.versions_at(pc).count();
        if count == 0 {
            return None;
        }
        let (ours, _) = self.context_for(pc);
        let knowledge =
            |it: &Context| (it.slots.iter().filter(|it| it.tag.is_some()).count(), it.facts.len());
        let candidates = self
            .versions_at(pc)
            .filter(|it| count >= MOST_VERSIONS || self.is_alike(&it.context, &ours, pc));
        let ways =
            candidates.filter_map(|it| Some((knowledge(&it.context), self.way_to(it, &ours)?)));
        let (_, mut exit) = ways.max_by_key(|(knowledge, _)| *knowledge)?;
        for (_, _, tag) in exit.stores.iter_mut().filter(|store| store.1 == Width::Bits32) {
            *tag = self.ir.integer(tag.0);
        }
        self.ir.exits.push(exit);
        Some(self.ir.exits.len() - 1)
    }

    /// Goes to another block unless the test holds, in the context as it is now.
    pub fn branch_unless(&mut self, test: Test, pc: usize) {
        let exit = self.exit_to_version(pc).unwrap_or_else(|| self.exit_to_stub(pc, Goal::Version));
        self.ir.push(Op::Guard(test, exit));
    }

    fn jump_to_version(&mut self, pc: usize) -> bool {
        self.exit_to_version(pc).map(|exit| self.ir.push(Op::Jump(exit))).is_some()
    }

    /// Goes on at `pc`, in this block if it can. Where code `is_shared`, other paths may come to it too.
    pub fn arrive(&mut self, pc: usize, is_shared: bool) -> Next {
        self.pc = pc;
        self.restarts.clear();
        if is_shared && !self.is_inlined() {
            self.offer_collection();
        }
        if is_shared && self.jump_to_version(pc) {
            return None;
        }
        if !self.function.proto.has_run(pc) || self.ir.ops.len() > LONGEST_BLOCK {
            return self.end_with(if is_shared { Goal::Version } else { Goal::Attempt(0) });
        }
        if is_shared {
            if self.versions_at(pc).count() >= MOST_VERSIONS {
                self.know_less();
                if self.jump_to_version(pc) {
                    return None;
                }
            }
            self.start_version();
        }
        self.restarts.clear();
        Some(pc)
    }

    /// Keeps only the types on which all versions so far agree, as those are likely to go on holding; or at last none.
    fn know_less(&mut self) {
        self.flush_all();
        self.context.facts.clear();
        self.context.turn = Turn::First;
        if self.is_inlined() {
            self.context.has_allocated = true;
        } else {
            self.offer_collection();
        }
        let is_last = self.versions_at(self.pc).count() > MOST_VERSIONS + 2;
        for index in 0..self.end_of_slots() {
            let slot = Slot { value: None, ..self.context.slots[index] };
            let is_common = !is_last
                && self.versions_at(self.pc).all(|it| slot_at(&it.context, index).tag == slot.tag);
            self.context.slots[index] = if is_common { slot } else { Slot::default() };
        }
    }

    /// The first slots of the numeric loops that are running.
    fn loop_slots(&self) -> Vec<usize> {
        let mut slots = Vec::new();
        for depth in 0..=self.context.calls.len() {
            let function = self.function_at(depth);
            let pc = self.context.calls.get(depth).map_or(self.pc, |call| call.caller_pc);
            let ahead =
                function.proto.instructions().iter().enumerate().skip(pc).take(LONGEST_BLOCK / 8);
            let loops =
                ahead.filter(|(end, i)| i.opcode() == Opcode::ForLoop && i.target(*end) <= pc);
            slots.extend(loops.map(|(_, i)| function.base + i.a()));
        }
        slots
    }

    /// Puts on the stack what the code ahead has no use for.
    fn shed(&mut self, counters: &[usize]) {
        let (pc, flow) = (self.pc, self.function.flow.clone());
        let reads = flow.tight_loop_at(pc).map(|it| it.reads);
        self.prune();
        for index in self.function.base..self.end_of_slots() {
            let (slot, is_live) = (self.context.slots[index], self.is_live(index, pc));
            let is_idle = reads.is_some_and(|it| !it.has(index - self.function.base));
            if slot.tag.is_some()
                && (is_idle || !is_live)
                && !slot.value.is_some_and(|it| self.ir.is_unmade(it))
            {
                self.flush(index);
                let is_step = |it: &Value| {
                    self.ir.as_constant(*it).is_some() && counters.contains(&index.wrapping_sub(2))
                };
                let kept = Slot { value: slot.value.filter(is_step), ..self.context.slots[index] };
                self.context.slots[index] = if is_live { kept } else { Slot::default() };
            }
        }
    }

    /// Starts a version with a label. Its parameters stand for our values from here on.
    fn start_version(&mut self) {
        let (pc, counters) = (self.pc, self.loop_slots());
        self.shed(&counters);
        let (mut context, _) = self.context_for(pc);
        // If a version for these types has not fitted, this one takes for granted only what that does too.
        let sibling =
            self.versions_at(pc).filter(|it| self.is_alike(&it.context, &context, pc)).last();
        if let Some(sibling) = sibling {
            context
                .facts
                .retain(|fact| sibling.context.facts.iter().any(|it| it.about == fact.about));
            context.keep_reachable();
        }
        let is_hopeful = sibling.is_none();
        let shares = is_hopeful && self.is_in_loop(pc);

        let (mut bindings, mut constants, mut shared) =
            (Vec::<Binding>::new(), Vec::new(), Vec::new());
        // Values that are shared are one parameter, so a jump must know them to be the same.
        let mut rename = |old: Value, keeps_constant: bool, is_shared: bool, is_stable: bool| {
            if PINNED > old.0 as usize || self.ir.is_unmade(old) {
                return old;
            }
            let constant = self.ir.as_constant(old);
            if let Some(bits) = constant.filter(|_| keeps_constant) {
                constants.push((old, bits));
                return old;
            }
            let is_shared = is_shared && constant.is_none();
            if let Some((_, new)) = shared.iter().find(|(it, _)| is_shared && *it == old) {
                return *new;
            }
            let op = Op::Parameter(Location::default());
            let parameter = self.ir.push_as(op, self.ir.is_float(old), self.ir.sample(old));
            bindings.push(Binding { argument: old, parameter, is_stable });
            shared.extend(is_shared.then_some((old, parameter)));
            parameter
        };
        let is_object = |tag: i32| tag & tag::COLLECTABLE != 0;
        for (index, slot) in context.slots.iter_mut().enumerate() {
            let Some(Typed { tag, value }) = slot.typed().filter(|it| !it.is_nil()) else {
                continue;
            };
            let is_of_loop = |offset| counters.contains(&index.wrapping_sub(offset));
            let keeps_constant = is_hopeful && (tag == tag::BUILTIN || is_of_loop(2));
            let is_shared = shares && (is_object(tag) || is_of_loop(0) || is_of_loop(3));
            slot.value = Some(rename(value, keeps_constant, is_shared, !slot.is_dirty));
        }
        for unmade in &mut context.unmade {
            let fields = unmade.fields.iter_mut().map(|(_, field)| field);
            for part in unmade.elements.iter_mut().chain(fields).chain([&mut unmade.metatable]) {
                part.value = rename(part.value, false, shares && is_object(part.tag), false);
            }
        }
        for fact in &mut context.facts {
            fact.subject = rename(fact.subject, false, true, true);
            fact.is.value =
                rename(fact.is.value, fact.is.tag == tag::BUILTIN, !is_number(fact.is.tag), true);
        }
        let values = context.keep_reachable();
        bindings.retain(|binding| values.contains(&binding.parameter));

        let parameters = bindings.iter().map(|binding| binding.parameter).collect();
        self.ir.push(Op::Label(bindings));
        self.made.clear();
        self.context = context.clone();
        self.context.slots.resize(self.samples.len(), Slot::default());
        self.versions.push((
            pc,
            Version { context, constants, parameters, target: Target::Label(self.labels) },
        ));
        self.labels += 1;
    }
}
