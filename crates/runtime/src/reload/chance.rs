//! Keeps chance from being mistaken for an edit.
//!
//! ```lua
//! for i = 1, 20 do stars[i] = math.random(240) end   -- edited to 21
//! hero.gold = math.random(9)
//! ```
//!
//! The 21st star takes the number that the gold had, so the gold would seem edited. To prevent that, each draw of the
//! edited code is given the number that its counterpart got in the base. Which draws are counterparts shows only once
//! the edited code has run, so it runs again if any number was another's.

use std::iter::zip;

use rustc_hash::FxHashMap;

use super::align::{Counts, Matcher, align, matched};
use super::code::{Code, Prototype, find_successors};
use super::decompile::Expr;
use super::version::Version;
use crate::CartError;
use crate::lua::draws::{CallPath, Draws, Hands, Series};
use crate::lua::graph::PrototypeId;
use crate::lua::instruction::Opcode;

/// Putting one draw right can show that a later one is wrong, but seldom more often than this.
const MAX_RUNS: usize = 4;

/// Has `run` run the edited code until its draws agree with those of `base`. `version` finds what a run has built.
pub fn with_same_chance<T>(
    base: &Version,
    version: impl Fn(&T) -> &Version,
    mut run: impl FnMut(Hands) -> Result<T, CartError>,
) -> Result<T, CartError> {
    let as_drawn = |series: &Series| series.numbers.iter().copied().map(Some).collect();
    let unedited = base.draws.iter().map(|(path, series)| (path.clone(), as_drawn(series)));
    let mut outcome = run(unedited.collect())?;
    for _ in 1..MAX_RUNS {
        let edited = version(&outcome);
        let hands = hands(base, edited);
        if agree(&hands, &edited.draws) {
            break;
        }
        outcome = run(hands)?;
    }
    Ok(outcome)
}

fn agree(hands: &Hands, draws: &Draws) -> bool {
    draws.iter().all(|(path, series)| {
        let mut pairs = zip(hands.get(path).into_iter().flatten(), &series.numbers);
        pairs.all(|(wanted, drawn)| wanted.is_none_or(|wanted| wanted == *drawn))
    })
}

/// The numbers of `base`, under the paths of `edited`.
fn hands(base: &Version, edited: &Version) -> Hands {
    let mut hands = Hands::default();
    if base.draws.is_empty() {
        return hands;
    }
    let followed = follow_paths(base, &edited.code);
    let mut edited_paths = Vec::from_iter(edited.draws.keys());
    edited_paths.sort();
    let whole = |from: usize| {
        let (path, calls) = &followed[from];
        Some(CallPath { seed: path.seed, calls: calls.iter().copied().collect::<Option<_>>()? })
    };
    let base_series = |from: usize| &base.draws[followed[from].0];

    let mut paths = Matcher::new(0..followed.len(), 0..edited_paths.len());
    paths.match_by_keys(Counts::Equal, whole, |to| Some(edited_paths[to].clone()));
    // A wrong number may have led the edited code past such a path.
    for &from in &paths.base {
        let numbers = base_series(from).numbers.iter().copied().map(Some);
        hands.extend(whole(from).map(|path| (path, numbers.collect())));
    }
    // The rest have moved: the same draw has other callers, or as many draws are made by other code.
    paths.match_by_keys(
        Counts::Any,
        |from| Some((followed[from].0.seed, (*followed[from].1.first()?)?)),
        |to| Some((edited_paths[to].seed, *edited_paths[to].calls.first()?)),
    );
    paths.match_by_keys(
        Counts::Equal,
        |from| Some((followed[from].0.seed, base_series(from).numbers.len())),
        |to| Some((edited_paths[to].seed, edited.draws[edited_paths[to]].numbers.len())),
    );
    for (from, to) in paths.matched {
        let path = edited_paths[to];
        hands.insert(path.clone(), hand(base_series(from), &edited.draws[path]));
    }
    hands
}

/// Where a loop has gained or lost a turn, the turns are told apart by their contexts.
fn hand(base: &Series, edited: &Series) -> Vec<Option<u32>> {
    let has_all_contexts = [base, edited].iter().all(|it| it.contexts.len() == it.numbers.len());
    if base.numbers.len() == edited.numbers.len() || !has_all_contexts {
        return base.numbers.iter().copied().map(Some).collect();
    }
    let mut turns = Matcher::new(0..base.numbers.len(), 0..edited.numbers.len());
    turns.take(matched(&align(&base.contexts, &edited.contexts, |_, _| 0)).collect());
    turns.match_by_keys(Counts::Any, |_| Some(()), |_| Some(()));
    let mut hand = vec![None; edited.numbers.len()];
    for (from, to) in turns.matched {
        hand[to] = Some(base.numbers[from]);
    }
    hand
}

/// A function and one of its instructions.
type CallSite = (PrototypeId, usize);

/// Each path of `base`, with the site in `edited` that stands for each of its calls.
fn follow_paths<'a>(
    base: &'a Version,
    edited: &Code,
) -> Vec<(&'a CallPath, Vec<Option<CallSite>>)> {
    let successors = find_successors(&base.code, edited);
    let mut by_function = FxHashMap::default();
    let mut follow = |&(function, pc): &CallSite| {
        let Some(from) = base.code.functions.get(&function) else { return Some((function, pc)) };
        let to = &edited.functions[successors.get(&function)?];
        if from.hash == to.hash {
            return Some((to.id, pc));
        }
        let calls = by_function.entry(function).or_insert_with(|| match_calls(from, to));
        Some((to.id, *calls.get(&pc)?))
    };
    let mut paths = Vec::from_iter(base.draws.keys());
    paths.sort();
    paths.into_iter().map(|path| (path, path.calls.iter().map(&mut follow).collect())).collect()
}

/// A call, as fingerprints of its parts.
#[derive(PartialEq, Eq, Hash)]
struct Call {
    callee: u64,
    whole: u64,
    /// The place that is next assigned to, which tells `hp = math.random(9)` from `gold = math.random(9)`.
    destination: u64,
}

/// For the pc of each call in `base`, that of the call in `edited` which stands for it.
fn match_calls(base: &Prototype, edited: &Prototype) -> FxHashMap<usize, usize> {
    let ((base_pcs, base), (edited_pcs, edited)) = (calls(base), calls(edited));
    let similarity = |from: usize, to: usize| {
        let (a, b) = (&base[from], &edited[to]);
        let shared =
            30 * usize::from(a.destination == b.destination) + 20 * usize::from(a.whole == b.whole);
        if a.callee == b.callee { 50 + shared } else { 0 }
    };
    let edited_of = align(&base, &edited, similarity);
    matched(&edited_of).map(|(from, to)| (base_pcs[from], edited_pcs[to])).collect()
}

fn calls(prototype: &Prototype) -> (Vec<usize>, Vec<Call>) {
    let (mut calls, mut destination) = (Vec::new(), 0);
    for statement in prototype.decompiled().statements.iter().rev() {
        match &statement.expr {
            Expr::Operation(Opcode::Set | Opcode::Move, operands) => {
                destination = operands[0].fingerprint();
            }
            Expr::Operation(Opcode::Call, operands) => {
                let (callee, whole) = (operands[0].fingerprint(), statement.expr.fingerprint());
                calls.push((statement.pc, Call { callee, whole, destination }));
            }
            _ => {}
        }
    }
    calls.into_iter().rev().unzip()
}
