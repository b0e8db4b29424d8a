//! The functions in a cart's source, and which of an edited cart's stand for which of the old.

use std::collections::hash_map::Entry;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Unmatched, surest_pairs};
use super::bytecode::Body;
use super::reading::{Expr, Reading, read};
use crate::lua::graph::Text;

/// The chunks that some top level compiled. A function's id comes from its chunk's bytecode and its
/// place in it, so the same source gives the same ids in any Lua state.
#[derive(Default)]
pub struct Code {
    pub chunks: Vec<Chunk>,
    pub functions: FxHashMap<u64, Function>,
    /// The globals and fields that any function but a top level assigns to.
    pub assigned: FxHashSet<Text>,
    /// Those of them that are globals.
    pub assigned_globals: FxHashSet<Text>,
    /// The globals and fields that a top level sets to `nil` in so many words.
    pub cleared: FxHashSet<Text>,
}

pub struct Chunk {
    pub name: Text,
    pub root: u64,
    pub bytecode: Vec<u8>,
}

pub struct Function {
    /// An index into [`Code::chunks`].
    pub chunk: usize,
    /// What it is first stored in, such as `Bat.cry`; empty if that is nothing with a name.
    pub name: Vec<u8>,
    pub body: Body,
    /// A hash of what it does, whatever its lines and its inner functions.
    pub hash: u64,
    /// The function that it lies in, and those that lie in it.
    pub maker: Option<u64>,
    pub children: Vec<u64>,
    /// Made only for the few functions that an edit concerns.
    pub reading: OnceLock<Reading>,
}

impl Function {
    pub fn reading(&self) -> &Reading {
        self.reading.get_or_init(|| read(&self.body))
    }

    /// For each inner function, the statement that it stands in and the test that guards that.
    fn surroundings(&self) -> FxHashMap<u64, [u64; 2]> {
        let (steps, mut found) = (&self.reading().steps, FxHashMap::default());
        let signature = |at: usize| steps[at].expr.signature(&mut Some);
        for (at, step) in steps.iter().enumerate() {
            for operand in step.expr.operands() {
                if let Expr::Function(child) = operand {
                    found.insert(
                        self.children[*child],
                        [signature(at), step.guard.map_or(0, signature)],
                    );
                }
            }
        }
        found
    }
}

impl Code {
    /// What a function is first stored in, if that has a name.
    pub fn name(&self, id: u64) -> Option<&[u8]> {
        self.functions.get(&id).map(|function| &function.name[..]).filter(|name| !name.is_empty())
    }

    /// `file:line` for an instruction of a function.
    pub fn position(&self, id: u64, pc: usize) -> String {
        let function = &self.functions[&id];
        let file = self.chunks[function.chunk].name.strip_prefix(b"@").unwrap_or(b"(loaded code)");
        format!("{}:{}", String::from_utf8_lossy(file), function.body.lines[pc])
    }
}

/// For each old function that is still there, edited or not, the new one.
pub fn successors(old: &Code, new: &Code) -> FxHashMap<u64, u64> {
    let mut chunks = Unmatched::new(&old.chunks, &new.chunks);
    chunks.match_by(|chunk| Some(chunk.root), |chunk| Some(chunk.root));
    chunks.match_by(|chunk| Some(&chunk.name), |chunk| Some(&chunk.name));
    // A chunk that `load` made is named by its own text.
    let is_unnamed = |chunk: &Chunk| (!chunk.name.starts_with(b"@")).then_some(());
    chunks.match_by(is_unnamed, is_unnamed);

    let mut successors = FxHashMap::default();
    for (was, is) in chunks.matched {
        add_successor(&mut successors, old, was.root, new, is.root);
    }
    successors
}

/// Lets `is` stand for `was`, unless another does, and likewise for the functions within them.
pub fn add_successor(known: &mut FxHashMap<u64, u64>, old: &Code, was: u64, new: &Code, is: u64) {
    let mut pending = vec![(was, is)];
    while let Some((was, is)) = pending.pop() {
        if let Entry::Vacant(entry) = known.entry(was)
            && old.functions.contains_key(&was)
            && new.functions.contains_key(&is)
        {
            entry.insert(is);
            pending.extend(match_children(old, was, new, is));
        }
    }
}

fn match_children(old: &Code, was: u64, new: &Code, is: u64) -> Vec<(u64, u64)> {
    let (old, new) = (|id: &u64| &old.functions[id], |id: &u64| &new.functions[id]);
    let mut children = Unmatched::new(&old(&was).children, &new(&is).children);
    children.match_by(
        |id| Some((&old(id).name, old(id).hash)),
        |id| Some((&new(id).name, new(id).hash)),
    );
    let named = |function: &Function| (!function.name.is_empty()).then(|| function.name.clone());
    children.match_by(|id| named(old(id)), |id| named(new(id)));
    // Renamed, and otherwise as it was; or as it was but for the names that it uses.
    children.match_by(|id| Some(old(id).hash), |id| Some(new(id).hash));
    let shape = |function: &Function| {
        let steps = function.reading().steps.iter();
        let steps: Vec<u64> = steps.map(|step| step.expr.signature(&mut |_| None)).collect();
        (!function.name.is_empty()).then_some(steps)
    };
    children.match_by(|id| shape(old(id)), |id| shape(new(id)));

    let Unmatched { old: left_old, new: left_new, matched } = &children;
    if !left_old.is_empty() && !left_new.is_empty() {
        // An anonymous function is known by where it stands, and else by what it does there.
        let (before, after) = (old(&was).surroundings(), new(&is).surroundings());
        let score = |was: &u64, is: &u64| match (before.get(was), after.get(is)) {
            _ if old(was).name != new(is).name => 0,
            (Some(a), Some(b)) if a == b => 100 + likeness(&old(was).body, &new(is).body),
            _ => likeness(&old(was).body, &new(is).body).saturating_sub(49),
        };
        let surest = surest_pairs(left_old, left_new, score);
        children.matched = [&matched[..], &surest].concat();
        children.old.retain(|id| surest.iter().all(|(was, _)| was != id));
        children.new.retain(|id| surest.iter().all(|(_, is)| is != id));
        children.match_by(
            |id| Some((&old(id).name, before.get(id)?)),
            |id| Some((&new(id).name, after.get(id)?)),
        );
    }
    children.matched.into_iter().map(|(was, is)| (*was, *is)).collect()
}

/// The share of constants and outer variables that two functions have in common, in percent.
fn likeness(a: &Body, b: &Body) -> usize {
    let constants: FxHashSet<_> = a.constants.iter().collect();
    let outer = |body: &Body| {
        body.upvalues.iter().filter(|it| *it.0 != *b"_ENV").cloned().collect::<Vec<_>>()
    };
    let (a_outer, b_outer) = (outer(a), outer(b));
    let shared = b.constants.iter().filter(|constant| constants.contains(constant)).count()
        + b_outer.iter().filter(|upvalue| a_outer.contains(upvalue)).count();
    let size = a.constants.len() + b.constants.len() + a_outer.len() + b_outer.len();
    (200 * shared).checked_div(size).unwrap_or(100)
}
