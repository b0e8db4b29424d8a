//! Where a suspended call goes on in the new body of its function.
//!
//! The two bodies are lined up step by step. The call moves only if one step plainly stands for it, no
//! other step has crossed it, and it has the same locals round it. `c/resume.c` then checks for itself
//! that the move is safe for the VM.

use rustc_hash::FxHashMap;

use super::loops;
use super::plan::{Make, Move, Planner};
use crate::lua::graph::{Kind, Text};
use crate::lua::instruction::Opcode;
use crate::reload::align::counterpart;
use crate::reload::code::Function;
use crate::reload::reading::{Expr, Name, Step};
use crate::reload::renames::{self, NewNames};

impl Planner<'_> {
    pub fn move_suspended_calls(&mut self) {
        let replaced = self.plan.makes.iter().filter_map(|make| match make {
            Make::Closure { function, replaces, .. } => Some(((*replaces)?, *function)),
            _ => None,
        });
        let (replaced, mut places): (FxHashMap<_, _>, FxHashMap<_, _>) =
            (replaced.collect(), Default::default());
        let mut loop_edits = FxHashMap::default();
        for (coroutine, object) in self.live.objects.iter().enumerate() {
            let Kind::Coroutine { calls, .. } = &object.kind else { continue };
            for call in calls {
                let Kind::Closure { function: was, .. } = self.live.objects[call.closure].kind
                else {
                    continue;
                };
                let Some((old, is)) =
                    self.old.code.functions.get(&was).zip(replaced.get(&call.closure))
                else {
                    continue;
                };
                let new = &self.new.code.functions[is];
                let find = || place(old, call.pc, new);
                let place = places.entry((was, call.pc, *is)).or_insert_with(find).clone();
                let line = self.new.code.position(*is, place.as_ref().map_or(0, |place| place.0));
                let note = format!(
                    "{line}: a coroutine that waits in this function finishes its call in the old code"
                );
                let Some((pc, sources)) = place else {
                    self.plan.notes.push(note);
                    continue;
                };
                let respell = |name| self.renames.name_in(&self.old.code, was, name);
                let find = || loops::edits((old, call.pc), (new, pc), respell);
                let edits = loop_edits.entry((was, call.pc, *is)).or_insert_with(find);
                self.plan.notes.extend(edits.unapplied.iter().map(|&start| {
                    let line = self.new.code.position(*is, start);
                    format!(
                        "{line}: a coroutine that waits in this loop finishes it with its old range"
                    )
                }));
                let bounds = edits.bounds.clone();
                self.plan.moves.push(Move {
                    coroutine,
                    slot: call.slot,
                    pc,
                    sources,
                    bounds,
                    note,
                });
            }
        }
    }
}

/// The instruction of `new` that stands for `pc` of `old`, and for each local there its old register.
fn place(old: &Function, pc: usize, new: &Function) -> Option<(usize, Vec<u8>)> {
    if old.hash == new.hash {
        return Some((pc, (0..old.body.locals_at(pc).len() as u8).collect()));
    }
    let new_names = renames::within(old, new);
    let (before, after) = (actions(old, &new_names), actions(new, &NewNames::default()));
    let at = before.iter().position(|action| action.pc >= pc).unwrap_or(before.len());
    let (there, new_pc) = if before.get(at).is_some_and(|action| action.pc == pc) {
        let score = |was: usize, is: usize| {
            let (was, is) = (&before[was], &after[is]);
            usize::from(was.subject == is.subject) + 2 * usize::from(was.whole == is.whole)
        };
        let there = counterpart([before.len(), after.len()], at, score)?;
        (there, after[there].pc)
    } else {
        // It waits in a metamethod or an iterator, which has a counterpart only if no step has shifted.
        before.iter().map(|it| it.pc).eq(after.iter().map(|it| it.pc)).then_some((at, pc))?
    };
    // A step that has gone from one side to the other would be played twice, or never.
    let mut gains = FxHashMap::<u64, [isize; 2]>::default();
    for (actions, split, gain) in [(&before, at, -1), (&after, there, 1)] {
        for (index, action) in actions.iter().enumerate().filter(|(index, _)| *index != split) {
            gains.entry(action.whole).or_default()[usize::from(index > split)] += gain;
        }
    }
    gains.values().all(|[behind, ahead]| behind * ahead >= 0).then_some(())?;
    Some((new_pc, sources(&old.body.locals_at(pc), &new.body.locals_at(new_pc), &new_names)?))
}

/// A call or an assignment.
struct Action {
    pc: usize,
    /// Signatures of what is called or assigned to, and of the whole step.
    subject: u64,
    whole: u64,
}

fn actions(function: &Function, new_names: &NewNames) -> Vec<Action> {
    let spell = &mut |name: Name| Some(new_names.get(&name).cloned().unwrap_or(name));
    let action = |step: &Step| match &step.expr {
        Expr::Operation(Opcode::Call | Opcode::Set, operands) => {
            let (subject, whole) = (operands[0].signature(spell), step.expr.signature(spell));
            Some(Action { pc: step.pc, subject, whole })
        }
        _ => None,
    };
    function.reading().steps.iter().filter_map(action).collect()
}

/// For each new local the old one of its name, if the two have the same locals in any order.
fn sources(old: &[&Text], new: &[&Text], new_names: &NewNames) -> Option<Vec<u8>> {
    let spelled = |name: &&Text| Name::Variable((*name).clone());
    let renamed = |name: Name| Some(new_names.get(&name).cloned().unwrap_or(name));
    let mut left: Vec<_> = old.iter().map(spelled).map(renamed).collect();
    let mut take = |name: Name| {
        let at = left.iter().position(|old| old.as_ref() == Some(&name))?;
        left[at].take().map(|_| at as u8)
    };
    let sources: Vec<u8> = new.iter().map(|name| take(spelled(name))).collect::<Option<_>>()?;
    // A loop's hidden counters go with the variable after them, and none of these may shift.
    let is_of_loop =
        |at: usize| new[at.saturating_sub(1)..=at].iter().any(|name| name.starts_with(b"("));
    let has_shifted = |(at, source): (usize, &u8)| usize::from(*source) != at && is_of_loop(at);
    (old.len() == new.len() && !sources.iter().enumerate().any(has_shifted)).then_some(sources)
}
