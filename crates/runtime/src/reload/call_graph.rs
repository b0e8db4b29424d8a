//! Which functions may call which, going by their names alone. It errs towards yes, as one name may be several functions'.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Prototype};
use crate::lua::CALLBACK_NAMES;
use crate::lua::graph::{PrototypeId, Value};

type Edges = FxHashMap<PrototypeId, Vec<PrototypeId>>;

pub struct CallGraph {
    callees: Edges,
    callers: Edges,
    /// Those that no function names. They are called through tables or arguments, and so from anywhere.
    unnamed: Vec<PrototypeId>,
}

/// What a function may be called by: its own name, and for `Bat.new` also that of its class.
fn names(function: &Prototype) -> impl Iterator<Item = &[u8]> {
    let parts =
        Vec::from_iter(function.name.iter().flat_map(|name| name.split(|&byte| byte == b'.')));
    let class = parts.first().filter(|_| function.is_initialiser());
    class.copied().into_iter().chain(parts.last().copied())
}

impl CallGraph {
    pub fn of(code: &Code) -> Self {
        let mut by_name = FxHashMap::<&[u8], Vec<PrototypeId>>::default();
        for function in code.functions.values() {
            for name in names(function) {
                by_name.entry(name).or_default().push(function.id);
            }
        }
        let (mut callees, mut callers) = (Edges::default(), Edges::default());
        // A top level names every function, and calls few in play.
        for function in code.functions.values().filter(|function| function.parent.is_some()) {
            let constants = function.body.constants.iter().filter_map(|constant| match constant {
                Value::Text(text) => Some(&**text),
                _ => None,
            });
            let upvalues = function.body.upvalues.iter().map(|upvalue| &*upvalue.name);
            let named = constants.chain(upvalues).filter_map(|name| by_name.get(name)).flatten();
            for &callee in named.chain(&function.children) {
                callees.entry(function.id).or_default().push(callee);
                callers.entry(callee).or_default().push(function.id);
            }
        }
        let is_callback = |name: &Vec<u8>| CALLBACK_NAMES.iter().any(|it| it.to_bytes() == name);
        let unnamed = code.functions.values().filter(|it| {
            it.parent.is_some()
                && !callers.contains_key(&it.id)
                && !it.name.as_ref().is_some_and(is_callback)
        });
        Self { unnamed: unnamed.map(|function| function.id).collect(), callees, callers }
    }

    /// The functions that may lead to a call of one of `functions`, or be called from one, and those themselves.
    pub fn related(&self, functions: &[PrototypeId]) -> FxHashSet<PrototypeId> {
        &reachable(&self.callees, &[functions, &self.unnamed].concat())
            | &reachable(&self.callers, functions)
    }
}

fn reachable(edges: &Edges, from: &[PrototypeId]) -> FxHashSet<PrototypeId> {
    let (mut found, mut pending) = (FxHashSet::default(), from.to_vec());
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(edges.get(&function).into_iter().flatten());
        }
    }
    found
}
