//! The functions in a cart's source, and which of an edited cart's stand for which of the old.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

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
    /// A hash of what it does, whatever its lines and its inner functions.
    pub body: u64,
    /// A hash of each constant, to tell how alike two bodies are.
    pub constants: Vec<u64>,
    /// Each variable that it takes from outside, and whether that is one of the top level's.
    pub upvalues: Vec<(Text, bool)>,
    pub children: Vec<u64>,
}

impl Code {
    /// What a function is first stored in, if that has a name.
    pub fn name(&self, id: u64) -> Option<&[u8]> {
        self.functions.get(&id).map(|function| &function.name[..]).filter(|name| !name.is_empty())
    }

    /// Whether a function and all those within it do what `other`'s do.
    pub fn behaves_like(&self, id: u64, other: &Self, other_id: u64) -> bool {
        let (Some(ours), Some(theirs)) = (self.functions.get(&id), other.functions.get(&other_id))
        else {
            return id == other_id;
        };
        ours.body == theirs.body
            && ours
                .children
                .iter()
                .zip(&theirs.children)
                .all(|(a, b)| self.behaves_like(*a, other, *b))
    }
}

/// For each old function that is still there, edited or not, the new one.
pub fn successors(old: &Code, new: &Code) -> FxHashMap<u64, u64> {
    let mut chunks = Unmatched {
        old: old.chunks.iter().collect(),
        new: new.chunks.iter().collect(),
        matched: Vec::new(),
    };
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
    let (old_children, new_children) =
        (&old.functions[&was].children, &new.functions[&is].children);
    let (old, new) = (|id: &u64| &old.functions[id], |id: &u64| &new.functions[id]);
    let mut children = Unmatched {
        old: old_children.iter().collect(),
        new: new_children.iter().collect(),
        matched: Vec::new(),
    };
    children.match_by(
        |id| Some((&old(id).name, old(id).body)),
        |id| Some((&new(id).name, new(id).body)),
    );
    children.match_by(|id| Some(&old(id).name), |id| Some(&new(id).name));
    // Renamed, and otherwise as it was.
    children.match_by(|id| Some(old(id).body), |id| Some(new(id).body));

    // Left are those of a name whose count changed: one was edited, and another added or deleted.
    let Unmatched { old: left_old, new: mut left_new, mut matched } = children;
    for was in left_old.into_iter().take(256) {
        let namesakes = left_new.iter().enumerate().filter(|(_, is)| new(is).name == old(was).name);
        let best = namesakes
            .map(|(at, is)| (likeness(old(was), new(is)), at))
            .rev()
            .max_by_key(|(likeness, _)| *likeness);
        if let Some((_, at)) = best.filter(|(likeness, _)| *likeness >= 50) {
            matched.push((was, left_new.remove(at)));
        }
    }
    matched.into_iter().map(|(was, is)| (*was, *is)).collect()
}

/// The share of constants and outer variables that two functions have in common, in percent.
fn likeness(a: &Function, b: &Function) -> usize {
    let constants: FxHashSet<_> = a.constants.iter().collect();
    let shared = b.constants.iter().filter(|constant| constants.contains(constant)).count()
        + b.upvalues.iter().filter(|upvalue| a.upvalues.contains(upvalue)).count();
    let size = |function: &Function| function.constants.len() + function.upvalues.len();
    (200 * shared).checked_div(size(a) + size(b)).unwrap_or(100)
}

/// Two lists, from which pairs are taken by one criterion after another.
pub struct Unmatched<'a, T> {
    pub old: Vec<&'a T>,
    pub new: Vec<&'a T>,
    pub matched: Vec<(&'a T, &'a T)>,
}

impl<'a, T> Unmatched<'a, T> {
    /// Pairs, in order, the items of each key that both sides have equally often.
    pub fn match_by<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(&'a T) -> Option<K>,
        new_key: impl Fn(&'a T) -> Option<K>,
    ) {
        let mut groups: FxHashMap<K, [Vec<usize>; 2]> = FxHashMap::default();
        let old_keys =
            self.old.iter().map(|item| old_key(item)).enumerate().map(|(at, key)| (0, at, key));
        let new_keys =
            self.new.iter().map(|item| new_key(item)).enumerate().map(|(at, key)| (1, at, key));
        for (side, at, key) in old_keys.chain(new_keys) {
            if let Some(key) = key {
                groups.entry(key).or_default()[side].push(at);
            }
        }
        let even = groups.into_values().filter(|[old, new]| old.len() == new.len());
        let pairs: BTreeMap<usize, usize> =
            even.flat_map(|[old, new]| old.into_iter().zip(new)).collect();
        self.matched.extend(pairs.iter().map(|(&old, &new)| (self.old[old], self.new[new])));
        let taken: FxHashSet<_> = pairs.values().collect();
        let (mut old_at, mut new_at) = (0.., 0..);
        self.old.retain(|_| old_at.next().is_some_and(|at| !pairs.contains_key(&at)));
        self.new.retain(|_| new_at.next().is_some_and(|at| !taken.contains(&at)));
    }
}
