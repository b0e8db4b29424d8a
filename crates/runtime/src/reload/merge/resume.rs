//! Finds where a suspended call frame resumes in the edited prototype.
//!
//! ```lua
//! function cutscene()
//!   say("Halt!")
//!   wait(60)       -- a coroutine is suspended here
//!   say("Pass.")
//! end
//! ```
//!
//! The calls and assignments of the two versions are aligned. The frame moves only if one of them plainly stands for
//! `wait(60)`, no other has crossed it, and the same locals are in scope there. Otherwise the call finishes in the old
//! code, with a note. `c/resume.c` makes the move, and checks for itself that it is safe for the VM.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::loops::add_loop_edits;
use super::plan::{Make, Planner};
use super::renames::{NewNames, new_name};
use crate::lua::graph::{Id, Kind};
use crate::lua::instruction::Opcode;
use crate::lua::layout::TValue;
use crate::reload::align::counterpart;
use crate::reload::bytecode::Local;
use crate::reload::code::Prototype;
use crate::reload::decompile::{Expr, Name};

/// A suspended call frame that is to resume in the edited prototype.
pub struct FrameMove {
    pub coroutine: Id,
    /// The index of the called function on the coroutine's stack.
    pub slot: usize,
    pub point: ResumePoint,
    /// What to tell the author if the VM refuses the move.
    pub note: String,
}

/// Where a frame goes in the edited prototype.
#[derive(Clone)]
pub struct ResumePoint {
    pub pc: usize,
    /// For each local at `pc`, the register that holds it now.
    pub sources: Vec<u8>,
    /// For each local at `pc`, a new value if it is a loop's limit or step that has been edited. Otherwise nil.
    pub bounds: Vec<TValue>,
    /// The pc of each loop round it whose edit cannot be applied.
    pub unedited_loops: Vec<usize>,
}

/// A call, or an assignment to anything but a local.
struct Effect {
    pc: usize,
    /// The fingerprint of what is called or assigned to.
    subject: u64,
    /// The fingerprint of the whole statement.
    whole: u64,
}

impl Planner<'_> {
    pub fn move_call_frames(&mut self) {
        let mut replacements = FxHashMap::default();
        for make in &self.plan.makes {
            if let Make::Closure { prototype, replaces: Some(closure), .. } = make {
                replacements.insert(*closure, &self.edited.code.functions[prototype]);
            }
        }
        // Many coroutines may be suspended at one instruction.
        let mut points = FxHashMap::default();
        for (coroutine, object) in self.live.objects.iter().enumerate() {
            let Kind::Coroutine { frames, .. } = &object.kind else { continue };
            for frame in frames {
                let Kind::Closure { prototype, .. } = self.live[frame.closure] else { continue };
                let Some(base) = self.base.code.functions.get(&prototype) else { continue };
                let Some(edited) = replacements.get(&frame.closure) else { continue };
                let point = points.entry((base.id, frame.pc, edited.id));
                let point = point.or_insert_with(|| self.resume_point(base, frame.pc, edited));
                let refusal =
                    "a coroutine that waits in this function finishes its call in the old code";
                let Some(point) = point.clone() else {
                    self.note(edited.position(0), refusal);
                    continue;
                };
                for &start in &point.unedited_loops {
                    let text = "a coroutine that waits in this loop finishes it with its old range";
                    self.note(edited.position(start), text);
                }
                let note = format!("{}: {refusal}", edited.position(point.pc));
                self.plan.moves.push(FrameMove { coroutine, slot: frame.slot, point, note });
            }
        }
    }

    /// Where a frame of `base` that is suspended at `pc` goes, if it can be moved.
    fn resume_point(&self, base: &Prototype, pc: usize, edited: &Prototype) -> Option<ResumePoint> {
        let locals = base.body.locals_at(pc);
        // If the code is unchanged, everything stays where it is.
        let mut point = ResumePoint {
            pc,
            sources: (0..locals.len() as u8).collect(),
            bounds: vec![TValue::NIL; locals.len()],
            unedited_loops: Vec::new(),
        };
        if base.hash != edited.hash {
            let new_names = self.renames.within(base.id);
            let edited_effects = effects(edited, &NewNames::default());
            point.pc = edited_pc(&effects(base, &new_names), pc, &edited_effects)?;
            point.sources =
                source_registers(&locals, &edited.body.locals_at(point.pc), &new_names)?;
            add_loop_edits(&mut point, base, pc, edited, self.renames);
        }
        Some(point)
    }
}

fn effects(prototype: &Prototype, new_names: &NewNames) -> Vec<Effect> {
    let rename = |name: Name| Some(new_name(new_names, name));
    let mut effects = Vec::new();
    for statement in &prototype.decompiled().statements {
        if let Expr::Operation(Opcode::Call | Opcode::Set, operands) = &statement.expr {
            let subject = operands[0].fingerprint_with(rename);
            let whole = statement.expr.fingerprint_with(rename);
            effects.push(Effect { pc: statement.pc, subject, whole });
        }
    }
    effects
}

/// The instruction of the edited prototype that stands for `pc`.
fn edited_pc(base: &[Effect], pc: usize, edited: &[Effect]) -> Option<usize> {
    let from = base.iter().position(|effect| effect.pc >= pc).unwrap_or(base.len());
    if base.get(from).is_some_and(|effect| effect.pc == pc) {
        let score = |a: &Effect, b: &Effect| {
            usize::from(a.subject == b.subject) + 2 * usize::from(a.whole == b.whole)
        };
        let to = counterpart(base, edited, from, score)?;
        if has_crossing(base, from, edited, to) { None } else { Some(edited[to].pc) }
    } else {
        // The frame is suspended in a metamethod or an iterator, which can be placed only if nothing has shifted.
        let has_shifted = base.iter().map(|it| it.pc).ne(edited.iter().map(|it| it.pc));
        if has_shifted || has_crossing(base, from, edited, from) { None } else { Some(pc) }
    }
}

/// Whether an effect has moved from one side of the suspended one to the other. It would run twice, or never.
fn has_crossing(base: &[Effect], from: usize, edited: &[Effect], to: usize) -> bool {
    // By fingerprint: how many more the edited version has before the suspended effect, and after it.
    let mut gains = FxHashMap::<u64, (isize, isize)>::default();
    for (effects, suspended, gain) in [(base, from, -1), (edited, to, 1)] {
        for (index, effect) in effects.iter().enumerate() {
            let (before, after) = gains.entry(effect.whole).or_default();
            match index.cmp(&suspended) {
                Ordering::Less => *before += gain,
                Ordering::Greater => *after += gain,
                Ordering::Equal => {}
            }
        }
    }
    gains.values().any(|(before, after)| before * after < 0)
}

/// For each edited local, the register of the base local of its name. `None` unless both have the same locals.
fn source_registers(base: &[&Local], edited: &[&Local], new_names: &NewNames) -> Option<Vec<u8>> {
    let renamed = |local: &&Local| Some(new_name(new_names, Name::Variable(local.name.clone())));
    let mut unclaimed: Vec<Option<Name>> = base.iter().map(renamed).collect();
    let mut sources = Vec::new();
    for (register, local) in edited.iter().enumerate() {
        let name = Some(Name::Variable(local.name.clone()));
        let source = unclaimed.iter().position(|other| *other == name)?;
        unclaimed[source] = None;
        // A loop's hidden locals and the variable after them must keep their registers.
        let is_of_loop = local.is_hidden() || (register > 0 && edited[register - 1].is_hidden());
        if is_of_loop && source != register {
            return None;
        }
        sources.push(source as u8);
    }
    if base.len() == edited.len() { Some(sources) } else { None }
}
