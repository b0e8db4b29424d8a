//! What the compiler keeps of one function: the versions of its blocks, and the stubs that end them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::backend::Site;
use super::context::{Context, Home};
use super::flow::Flow;
use super::ir::{Target, Value};
use crate::lua::layout::{Proto, Serial};

/// What to compile for a stub.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// A way in for the interpreter.
    Entry,
    /// The version for this context, which there may be by now.
    Version,
    /// The instruction, for which so many earlier versions have turned out not to fit.
    Attempt(u8),
    /// An answer to the host's flag and a step of the collector, and then the instruction.
    Poll,
    /// A sample in this built-in function, and then the instruction.
    Sample(usize),
    /// Nothing: the instruction is for the interpreter. Code that keeps coming here gains nothing, and goes cold.
    Leave,
}

/// Code that is yet to be made.
#[derive(Clone)]
pub struct Stub {
    pub unit: usize,
    /// In the innermost of the context's calls.
    pub pc: usize,
    pub context: Context,
    pub homes: Vec<(Value, Home)>,
    pub goal: Goal,
    /// The jumps that lead to it.
    pub sites: Vec<Site>,
    pub misses: u8,
}

impl Stub {
    pub fn new(unit: usize, pc: usize, context: Context, goal: Goal) -> Self {
        Self { unit, pc, context, homes: Vec::new(), goal, sites: Vec::new(), misses: 0 }
    }

    /// About how many bytes it takes, with its share of the list's spare room.
    pub fn size(&self) -> usize {
        2 * size_of::<Self>() + self.context.size() + size_of_val(&self.homes[..]) + 64
    }
}

/// Code that goes on from an instruction, for all who know as much as its context.
pub struct Version {
    pub context: Context,
    /// Those of the context's values that are constants.
    pub constants: Vec<(Value, i64)>,
    pub parameters: Vec<Value>,
    pub target: Target,
}

impl Version {
    pub fn size(&self) -> usize {
        4 * size_of::<Self>() + self.context.size() + 8 * self.parameters.len() + 128
    }
}

/// A way in for the interpreter.
#[derive(Default)]
pub struct Entry {
    pub code: Option<usize>,
    pub misses: u8,
}

#[derive(Default)]
pub struct Unit {
    pub serial: Serial,
    pub flow: Arc<Flow>,
    /// By instruction, which may be one of an inlined function.
    pub versions: FxHashMap<usize, Vec<Version>>,
    /// By instruction.
    pub entries: FxHashMap<usize, Entry>,
    /// The compiler's clock when code was last added.
    pub grown_at: u64,
    /// Whether other units may have its code within theirs.
    pub is_inlined: bool,
    /// Whether it may no longer be entered.
    pub is_stale: bool,
}

impl Unit {
    pub fn new(proto: &Proto) -> Self {
        Self { serial: proto.serial, flow: Arc::new(Flow::of(proto)), ..Self::default() }
    }

    /// About how many bytes a function's unit takes before it has any code.
    pub fn first_size(proto: &Proto) -> usize {
        size_of::<(Self, Flow)>() + proto.code_size as usize * Flow::BYTES_PER_INSTRUCTION
    }
}
