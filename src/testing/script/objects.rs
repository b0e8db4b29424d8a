//! Passing values between a script and a cart. Plain values are copied. For a table, function or
//! coroutine the script gets a token, a light userdata that holds a number and points at nothing.

use std::collections::HashMap;

use mlua::{LightUserData, Lua, Value as Local, Variadic};

use super::Run;
use super::host::{Game, GameRef, Host, Refusal};
use crate::{CartError, Handle, Inspector, Value};

/// The cart's objects that the script has seen. A token is an index into them.
#[derive(Default)]
pub(super) struct Objects {
    seen: Vec<Value>,
    indices: HashMap<Handle, usize>,
}

impl Objects {
    fn for_script(&mut self, lua: &Lua, value: Value) -> mlua::Result<Local> {
        Ok(match value {
            Value::Nil => Local::Nil,
            Value::Boolean(boolean) => Local::Boolean(boolean),
            Value::Integer(number) => Local::Integer(number),
            Value::Float(number) => Local::Number(number),
            Value::String(bytes) => Local::String(lua.create_string(bytes)?),
            Value::Table(handle) | Value::Function(handle) | Value::Other(handle) => {
                let index = *self.indices.entry(handle).or_insert_with(|| {
                    self.seen.push(value);
                    self.seen.len() - 1
                });
                Local::LightUserData(LightUserData(std::ptr::without_provenance_mut(index)))
            }
        })
    }

    fn for_cart(&self, value: &Local) -> Result<Value, Refusal> {
        Ok(match value {
            Local::Nil => Value::Nil,
            Local::Boolean(boolean) => Value::Boolean(*boolean),
            Local::Integer(number) => Value::Integer(*number),
            Local::Number(number) => Value::Float(*number),
            Local::String(text) => Value::String(text.as_bytes().to_vec()),
            Local::LightUserData(token) if token.0.addr() < self.seen.len() => {
                self.seen[token.0.addr()].clone()
            }
            other => return Err(format!("a {} cannot go into the cart", other.type_name()).into()),
        })
    }
}

/// One thing that a script does to a cart: its arguments, as the cart's values, give its results.
type Action = fn(&mut Inspector<'_>, &[Value]) -> Result<Vec<Value>, Refusal>;

pub(super) fn define(host: &Host<'_>) -> mlua::Result<()> {
    let reads: [(&str, Action); 5] = [
        ("variable", |cart, args| one(cart.variable(name(args)?))),
        ("get", |cart, args| one(cart.get(object(args)?, nth(args, 1)))),
        ("length", |cart, args| one(cart.length(object(args)?).map(Value::Integer))),
        ("metatable", |cart, args| {
            let getmetatable = object(&[cart.variable("getmetatable")?])?;
            Ok(cart.call(getmetatable, args)?)
        }),
        ("new_table", |cart, _| one(cart.new_table().map(Value::Table))),
    ];
    let changes: [(&str, Action); 3] = [
        ("set_variable", |cart, args| none(cart.set_variable(name(args)?, nth(args, 1)))),
        ("set", |cart, args| none(cart.set(object(args)?, nth(args, 1), nth(args, 2)))),
        ("call", |cart, args| Ok(cart.call(object(args)?, &args[1..])?)),
    ];
    for (actions, alters) in [(&reads[..], false), (&changes[..], true)] {
        for &(name, action) in actions {
            host.define(name, move |lua, run, (game, args): (GameRef, Variadic<Local>)| {
                let game = &mut *game.0.borrow_mut();
                game.is_altered |= alters;
                Ok(Variadic::from(perform(lua, run, game, action, &args)?))
            })?;
        }
    }
    host.define("entries", |lua, run, (game, table): (GameRef, Local)| {
        let Game { console, objects, .. } = &mut *game.0.borrow_mut();
        let table = object(&[objects.for_cart(&table)?])?;
        let keys_and_values = lua.create_table()?;
        for entry in run.in_cart(|| console.inspect().entries(table))?? {
            for value in <[Value; 2]>::from(entry) {
                keys_and_values.raw_push(objects.for_script(lua, value)?)?;
            }
        }
        Ok(keys_and_values)
    })?;
    host.define("kind", |_, _, (game, token): (GameRef, Local)| {
        Ok(match game.0.borrow().objects.for_cart(&token)? {
            Value::Table(_) => "table",
            Value::Function(_) => "function",
            _ => "other",
        })
    })
}

fn perform(
    lua: &Lua,
    run: &Run,
    Game { console, objects, .. }: &mut Game,
    action: Action,
    args: &[Local],
) -> Result<Vec<Local>, Refusal> {
    let args: Vec<Value> =
        args.iter().map(|arg| objects.for_cart(arg)).collect::<Result<_, _>>()?;
    let results = run.in_cart(|| action(&mut console.inspect(), &args))??;
    results.into_iter().map(|value| Ok(objects.for_script(lua, value)?)).collect()
}

fn nth(args: &[Value], index: usize) -> &Value {
    args.get(index).unwrap_or(&Value::Nil)
}

fn name(args: &[Value]) -> Result<&str, Refusal> {
    match nth(args, 0) {
        Value::String(name) => Ok(str::from_utf8(name)?),
        _ => Err("a variable's name is a string".into()),
    }
}

fn object(args: &[Value]) -> Result<Handle, Refusal> {
    match *nth(args, 0) {
        Value::Table(handle) | Value::Function(handle) | Value::Other(handle) => Ok(handle),
        _ => Err("this is not one of the cart's objects".into()),
    }
}

fn one(result: Result<Value, CartError>) -> Result<Vec<Value>, Refusal> {
    Ok(vec![result?])
}

fn none(result: Result<(), CartError>) -> Result<Vec<Value>, Refusal> {
    Ok(result.map(|()| Vec::new())?)
}
