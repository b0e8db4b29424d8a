//! The prototypes of one version of a cart, and the successor of each: the edited prototype that stands for it.
//!
//! The children of two matched prototypes are matched in turn, from the top level down, by name, by bytecode and by
//! where they stand. Only code is looked at. `merge::pairing` adds the matches that only the heap shows.

use std::collections::hash_map::Entry;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Counts, Matcher};
use super::bytecode::Body;
use super::decompile::{Decompiled, Expr, decompile};
use crate::lua::graph::{PrototypeId, Text};

/// For each base prototype that is still there, changed or not, the edited one.
pub type Successors = FxHashMap<PrototypeId, PrototypeId>;

/// All that one set-up compiled.
#[derive(Default)]
pub struct Code {
    pub chunks: Vec<Chunk>,
    pub functions: FxHashMap<PrototypeId, Prototype>,
    /// The names of the globals and fields that are assigned anywhere but in a top level.
    pub assigned: FxHashSet<Text>,
    /// Those of them that are globals.
    pub assigned_globals: FxHashSet<Text>,
    /// The names of the globals and fields to which a top level assigns a literal `nil`.
    pub cleared: FxHashSet<Text>,
}

/// A file, or a string given to `load`.
pub struct Chunk {
    /// For a file, `@` and its path.
    pub name: Text,
    pub top_level: PrototypeId,
    /// As `string.dump` gives it, so that it can be loaded into the live game.
    pub bytecode: Vec<u8>,
}

pub struct Prototype {
    pub id: PrototypeId,
    /// An index into [`Code::chunks`].
    pub chunk: usize,
    pub chunk_name: Text,
    /// Where its closure is first stored, such as `Bat.cry`. `None` if it is anonymous.
    pub name: Option<Vec<u8>>,
    pub body: Body,
    /// A hash of its bytecode, which leaves out its line numbers and its children.
    pub hash: u64,
    /// The enclosing prototype. A top level has none.
    pub parent: Option<PrototypeId>,
    pub children: Vec<PrototypeId>,
    /// Filled on demand, as an edit concerns only a few prototypes.
    pub decompiled: OnceLock<Decompiled>,
    /// For the pc of each [`on_demand_constructor`](Self::on_demand_constructor), the index of its group.
    pub on_demand: OnceLock<FxHashMap<usize, usize>>,
}

/// Where a function expression stands, as fingerprints of its statement and of the condition for that to run.
#[derive(PartialEq, Eq, Hash)]
struct Context {
    statement: u64,
    condition: Option<u64>,
}

impl Prototype {
    pub fn decompiled(&self) -> &Decompiled {
        self.decompiled.get_or_init(|| decompile(&self.body))
    }

    /// `file:line` for an instruction.
    pub fn position(&self, pc: usize) -> String {
        let file = self.chunk_name.strip_prefix(b"@").unwrap_or(b"(loaded code)");
        format!("{}:{}", String::from_utf8_lossy(file), self.body.lines[pc])
    }

    fn child_contexts(&self) -> FxHashMap<PrototypeId, Context> {
        let statements = &self.decompiled().statements;
        let mut contexts = FxHashMap::default();
        for statement in statements {
            for operand in statement.expr.operands() {
                if let Expr::Function(child) = operand {
                    let condition =
                        statement.condition.map(|test| statements[test].expr.fingerprint());
                    let context = Context { statement: statement.expr.fingerprint(), condition };
                    contexts.insert(self.children[*child], context);
                }
            }
        }
        contexts
    }

    /// The fingerprints of its statements with every name left out, which a rename does not change.
    fn shape(&self) -> Vec<u64> {
        let statements = self.decompiled().statements.iter();
        statements.map(|statement| statement.expr.fingerprint_with(|_| None)).collect()
    }
}

impl Code {
    /// The name of a prototype, if it is of this version and has one.
    pub fn name(&self, id: PrototypeId) -> Option<&[u8]> {
        self.functions.get(&id)?.name.as_deref()
    }

    pub fn children(&self, parent: &Prototype) -> impl Iterator<Item = &Prototype> {
        parent.children.iter().map(|id| &self.functions[id])
    }
}

pub fn find_successors(base: &Code, edited: &Code) -> Successors {
    let mut chunks = Matcher::new(&base.chunks, &edited.chunks);
    chunks.match_by(|chunk| Some(chunk.top_level));
    chunks.match_by(|chunk| Some(&chunk.name));
    // A chunk that `load` made is named by its own text, so an edit renames it. Those are matched in order.
    chunks.match_by(|chunk| if chunk.name.starts_with(b"@") { None } else { Some(()) });

    let mut successors = Successors::default();
    for (from, to) in chunks.matched {
        add_successor(&mut successors, base, edited, (from.top_level, to.top_level));
    }
    successors
}

/// Matches a base prototype with an edited one, unless it has a successor already, and then all their descendants.
pub fn add_successor(
    successors: &mut Successors,
    base: &Code,
    edited: &Code,
    pair: (PrototypeId, PrototypeId),
) {
    let mut pending = vec![pair];
    while let Some((from, to)) = pending.pop() {
        if let Entry::Vacant(entry) = successors.entry(from)
            && let Some(from) = base.functions.get(&from)
            && let Some(to) = edited.functions.get(&to)
        {
            entry.insert(to.id);
            let mut children = Matcher::new(base.children(from), edited.children(to));
            match_children(&mut children, from, to);
            pending.extend(children.matched.iter().map(|(from, to)| (from.id, to.id)));
        }
    }
}

fn match_children(children: &mut Matcher<&Prototype>, base: &Prototype, edited: &Prototype) {
    // In turn, these match the unchanged, the changed, the renamed, and the renamed that use other new names too.
    children.match_by(|child| Some((&child.name, child.hash)));
    children.match_by(|child| child.name.as_ref());
    children.match_by(|child| Some(child.hash));
    children.match_by(|child| child.name.is_some().then(|| child.shape()));
    if children.is_done() {
        return;
    }

    // What is left is anonymous or shares its name, like the callbacks here:
    //
    //     after(60, function() door:open() end)
    //     after(90, function() door:shut() end)
    //
    // The same context counts for most. Without it, two must be at least half alike.
    let base_contexts = base.child_contexts();
    let edited_contexts = edited.child_contexts();
    children.match_by_score(|from, to| {
        match (base_contexts.get(&from.id), edited_contexts.get(&to.id)) {
            _ if from.name != to.name => 0,
            (Some(a), Some(b)) if a == b => 100 + similarity(&from.body, &to.body),
            _ => similarity(&from.body, &to.body).saturating_sub(49),
        }
    });
    children.match_by_keys(
        Counts::Equal,
        |child| Some((&child.name, base_contexts.get(&child.id)?)),
        |child| Some((&child.name, edited_contexts.get(&child.id)?)),
    );
}

/// The percentage of their constants and upvalues that two functions have in common.
fn similarity(a: &Body, b: &Body) -> usize {
    // Nearly every function has `_ENV`, so it tells nothing.
    let a_upvalues = Vec::from_iter(a.upvalues.iter().filter(|upvalue| !upvalue.is_env()));
    let b_upvalues = Vec::from_iter(b.upvalues.iter().filter(|upvalue| !upvalue.is_env()));
    let a_constants: FxHashSet<_> = a.constants.iter().collect();
    let shared = b.constants.iter().filter(|constant| a_constants.contains(constant)).count()
        + b_upvalues.iter().filter(|upvalue| a_upvalues.contains(upvalue)).count();
    let total = a.constants.len() + b.constants.len() + a_upvalues.len() + b_upvalues.len();
    (200 * shared).checked_div(total).unwrap_or(100)
}
