//! The value of an expression that is worked out from literals and top-level values alone.

use super::plan::Planner;
use crate::lua::graph::{Graph, Home, Id, Text, Value};
use crate::lua::instruction::Opcode;
use crate::lua::{power, with_x86_nan};
use crate::reload::reading::Expr;

/// Which heap gives the top-level values.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Old,
    New,
    Live,
}

impl Planner<'_> {
    fn graph(&self, side: Side) -> &Graph {
        [&self.old.graph, &self.new.graph, self.live][side as usize]
    }

    /// The cell of a top-level local of `chunk`.
    pub fn top_cell(&self, side: Side, chunk: &Text, name: &Text) -> Option<Id> {
        let home = self.renames.home(Home { chunk: chunk.clone(), name: name.clone() });
        self.top_cells[side as usize].get(&home).copied()
    }

    /// `None` if it depends on anything else, or would take a metamethod or an error to work out.
    pub fn evaluate(&self, side: Side, chunk: &Text, expr: &Expr) -> Option<Value> {
        let graph = self.graph(side);
        let (operation, operands) = match expr {
            Expr::Constant(value) => return Some(value.clone()),
            Expr::Global(name) => {
                return Some(graph.global(&Value::Text(self.renames.global(name))).clone());
            }
            Expr::Outer { name, is_top_level: true } => {
                return Some(graph.contents(self.top_cell(side, chunk, name)?).clone());
            }
            Expr::Operation(operation, operands) => (*operation, operands),
            _ => return None,
        };
        let library = (operation == Opcode::Call).then(|| math_function(&operands[0])).flatten();
        let operands = operands.iter().skip(library.is_some().into());
        let values: Vec<Value> =
            operands.map(|it| self.evaluate(side, chunk, it)).collect::<Option<_>>()?;
        match (operation, &values[..]) {
            (Opcode::Get, [table, key]) => {
                let table = graph.table(table)?;
                let value = table.get(&self.renames.field(key));
                (*value != Value::Nil || table.metatable == Value::Nil).then(|| value.clone())
            }
            (Opcode::Not, [value]) => {
                Some(Value::Boolean(matches!(value, Value::Nil | Value::Boolean(false))))
            }
            (Opcode::Length, [Value::Text(text)]) => Some(Value::Integer(text.len() as i64)),
            (Opcode::Length, [table]) => {
                Some(Value::Integer(graph.table(table)?.sequence().len() as i64))
            }
            (Opcode::Negate, [Value::Integer(number)]) => {
                Some(Value::Integer(number.wrapping_neg()))
            }
            (Opcode::Negate, [number]) => Some(Value::Float((-float(number)?).to_bits())),
            (Opcode::Concatenate, parts) => {
                let text = |part: &Value| match part {
                    Value::Text(text) => Some(text.to_vec()),
                    Value::Integer(number) => Some(number.to_string().into_bytes()),
                    _ => None,
                };
                Some(Value::Text(
                    parts.iter().map(text).collect::<Option<Vec<_>>>()?.concat().into(),
                ))
            }
            (Opcode::Call, arguments) => call(library?, arguments),
            (_, [a, b]) => arithmetic(operation, a, b),
            _ => None,
        }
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

fn call(name: &[u8], arguments: &[Value]) -> Option<Value> {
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

fn arithmetic(operation: Opcode, a: &Value, b: &Value) -> Option<Value> {
    if let (&Value::Integer(a), &Value::Integer(b), false) =
        (a, b, matches!(operation, Opcode::Divide | Opcode::Power))
    {
        return Some(Value::Integer(match operation {
            Opcode::Add => a.wrapping_add(b),
            Opcode::Subtract => a.wrapping_sub(b),
            Opcode::Multiply => a.wrapping_mul(b),
            Opcode::FloorDivide if b > 0 => a.div_euclid(b),
            Opcode::Modulo if b > 0 => a.rem_euclid(b),
            _ => return None,
        }));
    }
    let (a, b) = (float(a)?, float(b)?);
    let result = match operation {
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
