//! Edits to the head of a `for` loop in which a suspended call waits.
//!
//! The head has run already, and left its three values in hidden locals. So a new limit or step must be put there.

use crate::lua::graph::Value;
use crate::lua::instruction::Opcode;
use crate::lua::layout::TValue;
use crate::reload::code::Function;
use crate::reload::reading::{Expr, Name};

pub struct LoopEdits {
    /// For each local, its new value, or nil.
    pub bounds: Vec<TValue>,
    /// Where each loop starts that has been edited in some other way.
    pub unapplied: Vec<usize>,
}

struct Head<'a> {
    pc: usize,
    /// That of the first hidden local.
    register: usize,
    /// The start, limit and step; or the iterator and its two arguments.
    values: [&'a Expr; 3],
}

/// For a call that moves from `old_pc` to `new_pc`, which have the same loops round them.
/// `respell` gives the new name of each that the old function uses.
pub fn edits(
    (old, old_pc): (&Function, usize),
    (new, new_pc): (&Function, usize),
    respell: impl Fn(Name) -> Name,
) -> LoopEdits {
    let bounds = vec![TValue::NIL; new.body.locals_at(new_pc).len()];
    let mut edits = LoopEdits { bounds, unapplied: Vec::new() };
    if old.hash == new.hash {
        return edits;
    }
    let renamed = &mut |name| Some(respell(name));
    for (was, is) in heads(old, old_pc).zip(heads(new, new_pc)) {
        let [start, limit, step] = [0, 1, 2]
            .map(|n| was.values[n].signature(renamed) != is.values[n].signature(&mut Some));
        let is_numeric = new.body.instructions[is.pc].opcode() == Opcode::ForPrepare;
        // A loop that is under way has no more use for its start, unless the whole range has moved.
        let is_edited = limit || step || start && !is_numeric;
        if !is_edited {
            continue;
        }
        let new_limit = if limit { limit_of(&is) } else { Some(TValue::NIL) };
        let new_step = if step { step_of(&was, &is) } else { Some(TValue::NIL) };
        match new_limit.zip(new_step).filter(|_| is_numeric && !start) {
            Some((limit, step)) => {
                edits.bounds[is.register + 1] = limit;
                edits.bounds[is.register + 2] = step;
            }
            None => edits.unapplied.push(is.pc),
        }
    }
    edits
}

/// The loops round an instruction, the outermost first.
fn heads(function: &Function, pc: usize) -> impl Iterator<Item = Head<'_>> {
    let locals = function.body.locals.iter().filter(move |(_, scope)| scope.contains(&pc));
    let hidden = locals.enumerate().filter(|(_, (name, _))| name.starts_with(b"("));
    hidden.step_by(3).map(|(register, (_, scope))| {
        let declarations = function.reading().steps.iter().filter(|step| step.pc == scope.start);
        let mut values = declarations.filter_map(|step| step.expr.operands().get(1));
        let values = [(); 3].map(|()| values.next().unwrap_or(&Expr::Unknown));
        Head { pc: scope.start, register, values }
    })
}

/// The limit, if it is a literal that needs no rounding.
fn limit_of(head: &Head) -> Option<TValue> {
    match head.values {
        [_, Expr::Constant(Value::Integer(limit)), _] => Some(TValue::integer(*limit)),
        [_, Expr::Constant(Value::Float(bits)), Expr::Constant(Value::Float(_))] => {
            Some(TValue::float(f64::from_bits(*bits)))
        }
        _ => None,
    }
}

/// The new step, if both are literals of one type and direction.
fn step_of(was: &Head, is: &Head) -> Option<TValue> {
    match [was.values[2], is.values[2]] {
        [Expr::Constant(Value::Integer(old)), Expr::Constant(Value::Integer(new))] => {
            (old.signum() == new.signum()).then_some(TValue::integer(*new))
        }
        [Expr::Constant(Value::Float(old)), Expr::Constant(Value::Float(new))] => {
            let [old, new] = [*old, *new].map(f64::from_bits);
            (old * new > 0.0).then_some(TValue::float(new))
        }
        _ => None,
    }
}
