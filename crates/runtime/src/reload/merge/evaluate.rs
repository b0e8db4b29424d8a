//! Constant folding: the value of an expression that is made of literals and top-level values alone.
//!
//! With `SIZE = 8` in the set-up, `SIZE * 2` and `math.floor(SIZE / 3)` have a value, which may differ between the
//! three heaps. `x + 1` for a parameter `x` has none, and neither has a call of any function outside `math`.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::renames::Renames;
use crate::lua::graph::{Graph, Home, Id, Text, Value};
use crate::lua::instruction::Opcode;
use crate::lua::{power, with_x86_nan};
use crate::reload::bytecode::Upvalue;
use crate::reload::code::Prototype;
use crate::reload::decompile::Expr;

/// Evaluates in one heap. The heap has the new names, and an expression may have the old ones.
pub struct Evaluator<'a> {
    graph: &'a Graph,
    renames: &'a Renames,
    top_locals: OnceCell<FxHashMap<&'a Home, Id>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(graph: &'a Graph, renames: &'a Renames) -> Self {
        Self { graph, renames, top_locals: OnceCell::new() }
    }

    pub fn top_local_at(&self, home: &Home) -> Option<Id> {
        self.top_locals
            .get_or_init(|| self.graph.top_locals().into_iter().collect())
            .get(home)
            .copied()
    }

    /// The top-level local of this name in the chunk of `user`.
    pub fn top_local(&self, user: &Prototype, name: &Text) -> Option<Id> {
        self.top_local_at(&self.renames.top_local(&user.chunk_name, name))
    }

    /// The value of an expression of `prototype`. `None` if it depends on anything else, or would raise an error.
    pub fn evaluate(&self, prototype: &Prototype, expr: &Expr) -> Option<Value> {
        let evaluate_all = |operands: &[Expr]| -> Option<Vec<Value>> {
            operands.iter().map(|operand| self.evaluate(prototype, operand)).collect()
        };
        match expr {
            Expr::Constant(value) => Some(value.clone()),
            Expr::Global(name) => Some(self.graph.global(&self.renames.global(name)).clone()),
            Expr::Upvalue(Upvalue { name, is_top_level: true }) => {
                Some(self.graph.value_of(self.top_local(prototype, name)?).clone())
            }
            Expr::Operation(Opcode::Call, operands) => {
                call_math(math_function(&operands[0])?, &evaluate_all(&operands[1..])?)
            }
            Expr::Operation(opcode, operands) => self.operate(*opcode, &evaluate_all(operands)?),
            _ => None,
        }
    }

    fn operate(&self, opcode: Opcode, operands: &[Value]) -> Option<Value> {
        Some(match (opcode, operands) {
            (Opcode::Get, [table, key]) => {
                let table = self.graph.table(table)?;
                match table.get(&self.renames.field(key)) {
                    // `__index` might give it a value.
                    Value::Nil if table.metatable != Value::Nil => return None,
                    value => value.clone(),
                }
            }
            (Opcode::Not, [value]) => {
                Value::Boolean(matches!(value, Value::Nil | Value::Boolean(false)))
            }
            (Opcode::Length, [Value::Text(text)]) => Value::Integer(text.len() as i64),
            (Opcode::Length, [table]) => {
                Value::Integer(self.graph.table(table)?.sequence().count() as i64)
            }
            (Opcode::Negate, [Value::Integer(number)]) => Value::Integer(number.wrapping_neg()),
            (Opcode::Negate, [number]) => Value::Float((-float(number)?).to_bits()),
            (Opcode::Concatenate, parts) => {
                let mut joined = Vec::new();
                for part in parts {
                    match part {
                        Value::Text(text) => joined.extend_from_slice(text),
                        Value::Integer(number) => joined.extend(number.to_string().bytes()),
                        _ => return None,
                    }
                }
                Value::Text(joined.into())
            }
            (_, [a, b]) => arithmetic(opcode, a, b)?,
            _ => return None,
        })
    }
}

fn float(value: &Value) -> Option<f64> {
    match *value {
        Value::Integer(number) => Some(number as f64),
        Value::Float(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// `name` in `math.name`.
fn math_function(callee: &Expr) -> Option<&[u8]> {
    match callee.operands() {
        [Expr::Global(library), Expr::Constant(Value::Text(name))] if **library == *b"math" => {
            Some(name)
        }
        _ => None,
    }
}

fn call_math(name: &[u8], arguments: &[Value]) -> Option<Value> {
    // Past 2^53 a float no longer holds every integer.
    let whole =
        |number: f64| (number.abs() < (1u64 << 53) as f64).then_some(Value::Integer(number as i64));
    match (name, arguments) {
        (b"floor", [number]) => whole(float(number)?.floor()),
        (b"ceil", [number]) => whole(float(number)?.ceil()),
        (b"sqrt", [number]) => {
            float(number).map(|x| Value::Float(with_x86_nan(x.sqrt(), [x, x]).to_bits()))
        }
        (b"min", [a, b]) => Some(if float(b)? < float(a)? { b } else { a }.clone()),
        (b"max", [a, b]) => Some(if float(a)? < float(b)? { b } else { a }.clone()),
        _ => None,
    }
}

fn arithmetic(opcode: Opcode, a: &Value, b: &Value) -> Option<Value> {
    // `/` and `^` give a float even for two integers.
    if let (&Value::Integer(a), &Value::Integer(b)) = (a, b)
        && !matches!(opcode, Opcode::Divide | Opcode::Power)
    {
        return Some(Value::Integer(match opcode {
            Opcode::Add => a.wrapping_add(b),
            Opcode::Subtract => a.wrapping_sub(b),
            Opcode::Multiply => a.wrapping_mul(b),
            Opcode::FloorDivide if b > 0 => a.div_euclid(b),
            Opcode::Modulo if b > 0 => a.rem_euclid(b),
            _ => return None,
        }));
    }
    let (a, b) = (float(a)?, float(b)?);
    let result = match opcode {
        Opcode::Add => a + b,
        Opcode::Subtract => a - b,
        Opcode::Multiply => a * b,
        Opcode::Divide => a / b,
        Opcode::Power => return Some(Value::Float(power(a, b).to_bits())),
        Opcode::FloorDivide => (a / b).floor(),
        _ => return None,
    };
    Some(Value::Float(with_x86_nan(result, [a, b]).to_bits()))
}
