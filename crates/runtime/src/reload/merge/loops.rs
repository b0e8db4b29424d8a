//! Edits to the header of a `for` loop in which a call frame is suspended.
//!
//! ```lua
//! for i = 1, 60 do coroutine.yield() end   -- edited to `1, 90`
//! ```
//!
//! The header has run already, and left its three values in hidden locals. So the new code alone would still stop at
//! 60, and the 90 must be written to the frame. Only a literal limit or step is applied so. Other edits get a note.

use std::iter::zip;

use super::renames::Renames;
use super::resume::ResumePoint;
use crate::lua::graph::Value;
use crate::lua::instruction::Opcode;
use crate::lua::layout::TValue;
use crate::reload::code::Prototype;
use crate::reload::decompile::Expr;

/// In a `for ... in` loop, the three expressions are the iterator and its two arguments.
struct Header<'a> {
    pc: usize,
    /// The register of `start`. The other two follow it.
    register: usize,
    start: &'a Expr,
    limit: &'a Expr,
    step: &'a Expr,
}

/// Adds the edits to `point`, where a frame of `base` that is suspended at `base_pc` goes. The same loops are round both.
pub fn add_loop_edits(
    point: &mut ResumePoint,
    base: &Prototype,
    base_pc: usize,
    edited: &Prototype,
    renames: &Renames,
) {
    let differ = |from: &Expr, to: &Expr| {
        from.fingerprint_with(|name| Some(renames.name_in(base, name))) != to.fingerprint()
    };
    for (from, to) in zip(headers(base, base_pc), headers(edited, point.pc)) {
        let is_numeric = edited.body.instructions[to.pc].opcode() == Opcode::ForPrepare;
        let start_differs = differ(from.start, to.start);
        let limit_differs = differ(from.limit, to.limit);
        let step_differs = differ(from.step, to.step);
        // A numeric loop that is under way has no more use for its start, unless the whole range has moved.
        if !limit_differs && !step_differs && (is_numeric || !start_differs) {
            continue;
        }
        let limit = if limit_differs { literal_limit(&to) } else { Some(TValue::NIL) };
        let step = if step_differs { literal_step(&from, &to) } else { Some(TValue::NIL) };
        match (limit, step) {
            (Some(limit), Some(step)) if is_numeric && !start_differs => {
                point.bounds[to.register + 1] = limit;
                point.bounds[to.register + 2] = step;
            }
            _ => point.unedited_loops.push(to.pc),
        }
    }
}

/// The loops round an instruction, the outermost first.
fn headers(prototype: &Prototype, pc: usize) -> impl Iterator<Item = Header<'_>> {
    let locals = prototype.body.locals_at(pc).into_iter().enumerate();
    locals.filter(|(_, local)| local.is_hidden()).step_by(3).map(|(register, local)| {
        // The hidden locals are declared by the three statements at the start of their scope.
        let pc = local.scope.start;
        let declarations = prototype.decompiled().statements.iter().filter(|it| it.pc == pc);
        let mut values = declarations.filter_map(|statement| statement.expr.operands().get(1));
        let mut next = || values.next().unwrap_or(&Expr::Unknown);
        Header { pc, register, start: next(), limit: next(), step: next() }
    })
}

/// The limit, if it is a literal that needs no rounding.
fn literal_limit(header: &Header) -> Option<TValue> {
    match (header.limit, header.step) {
        (Expr::Constant(Value::Integer(limit)), _) => Some(TValue::integer(*limit)),
        (Expr::Constant(Value::Float(bits)), Expr::Constant(Value::Float(_))) => {
            Some(TValue::float(f64::from_bits(*bits)))
        }
        _ => None,
    }
}

/// The edited step, if both steps are literals of one type and direction.
fn literal_step(base: &Header, edited: &Header) -> Option<TValue> {
    match (base.step, edited.step) {
        (Expr::Constant(Value::Integer(from)), Expr::Constant(Value::Integer(to))) => {
            (from.signum() == to.signum()).then_some(TValue::integer(*to))
        }
        (Expr::Constant(Value::Float(from)), Expr::Constant(Value::Float(to))) => {
            let step = f64::from_bits(*to);
            (f64::from_bits(*from) * step > 0.0).then_some(TValue::float(step))
        }
        _ => None,
    }
}
