//! What the compiler keeps of one function: the versions of its blocks, and what each may take for granted.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use crate::lua::layout::Proto;

/// Past so many versions of one block, the next must do with less knowledge.
const MOST_VERSIONS: usize = 6;

/// Where a row of values of no fixed length ends, between the instruction that makes it and the one that takes it.
#[derive(Clone, Copy, PartialEq)]
pub enum Top {
    /// There is none.
    Closed,
    /// Before this register.
    At(usize),
    /// Where `L->top` says. In the other two cases that is out of date until something else needs it.
    Stored,
}

/// What is known at a place in the code.
#[derive(Clone, PartialEq)]
pub struct Context {
    /// Lua's tag for the value in each register.
    pub tags: Vec<Option<u8>>,
    pub top: Top,
    /// If the nodes of the globals' table are at hand: the logarithm of their number.
    pub globals: Option<u8>,
}

impl Context {
    pub fn forget(&mut self) {
        self.tags.fill(None);
        self.globals = None;
    }

    /// How many facts it has, if `known` has them all.
    fn facts_within(&self, known: &Self) -> Option<usize> {
        let facts =
            self.tags.iter().chain([&self.globals]).zip(known.tags.iter().chain([&known.globals]));
        let count = facts
            .filter(|(fact, _)| fact.is_some())
            .try_fold(0, |count, (a, b)| (a == b).then_some(count + 1));
        count.filter(|_| self.top == known.top)
    }
}

/// What to compile for a stub.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// A way in for the interpreter.
    Entry,
    /// The version for this context, which there may be by now.
    Version,
    /// The instruction, for which so many earlier versions have turned out not to fit.
    Attempt(u8),
    /// An answer to the host's flag, and then the instruction.
    Poll,
    /// A sample, in this built-in function if it is not 0, and then the instruction.
    Sample(usize),
    /// Nothing: the instruction is for the interpreter. Code that keeps coming here gains nothing, and goes cold.
    Leave,
}

/// Code that is yet to be made.
#[derive(Clone)]
pub struct Stub {
    pub unit: usize,
    pub pc: usize,
    pub context: Context,
    pub goal: Goal,
    /// The ends of the jumps that lead to it.
    pub sites: Vec<usize>,
    pub misses: u8,
}

/// A way in for the interpreter.
#[derive(Default)]
pub struct Entry {
    pub code: Option<usize>,
    pub misses: u8,
}

#[derive(Default)]
pub struct Unit {
    pub flow: Flow,
    registers: usize,
    versions: FxHashMap<usize, Vec<(Context, usize)>>,
    /// By instruction.
    pub entries: FxHashMap<usize, Entry>,
    /// The compiler's clock when code was last added.
    pub grown_at: u64,
    /// Whether it may no longer be entered.
    pub is_stale: bool,
}

impl Unit {
    pub fn new(proto: &Proto) -> Self {
        Self { flow: Flow::of(proto), registers: proto.registers.into(), ..Self::default() }
    }

    pub fn blank(&self) -> Context {
        // A loop over `ipairs` writes a value even if it has no variable for it.
        Context { tags: vec![None; self.registers + 2], top: Top::Closed, globals: None }
    }

    /// About how many bytes a function's unit takes before it has any code.
    pub fn first_size(proto: &Proto) -> usize {
        size_of::<Self>() + proto.code_size as usize * Flow::BYTES_PER_INSTRUCTION
    }

    /// About how many bytes each stub takes, and each version, with the allocator's own.
    pub fn size_of_stub(&self) -> usize {
        2 * size_of::<Stub>() + self.registers * size_of::<Option<u8>>()
    }

    /// The code that goes on from `pc` in this context. If there is none yet, the context is cut down to what a new
    /// version should know.
    pub fn version(&self, pc: usize, context: &mut Context) -> Option<usize> {
        for (register, tag) in context.tags.iter_mut().enumerate() {
            *tag = tag.filter(|_| register < 128 && self.flow.live[pc] >> register & 1 == 1);
        }
        let versions = self.versions.get(&pc)?;
        if versions.len() < MOST_VERSIONS {
            return versions.iter().find(|(known, _)| known == context).map(|version| version.1);
        }
        let fit = |(known, code): &(Context, usize)| Some((known.facts_within(context)?, *code));
        let best = versions.iter().filter_map(fit).max();
        if best.is_none() {
            // What all the versions so far agree on is likely to go on holding.
            let is_common = |register: usize| {
                versions.iter().all(|(known, _)| known.tags[register] == context.tags[register])
            };
            let is_last = versions.len() > MOST_VERSIONS + 2;
            context.tags = (0..context.tags.len())
                .map(|n| context.tags[n].filter(|_| !is_last && is_common(n)))
                .collect();
            context.globals = None;
        }
        best.map(|(_, code)| code)
    }

    pub fn add_version(&mut self, pc: usize, context: &Context, code: usize) {
        self.versions.entry(pc).or_default().push((context.clone(), code));
    }
}
