//! Passing values between a script and a cart. Plain values are copied. For a table, function or
//! coroutine the script gets a token, a light userdata that holds a number and points at nothing.

use cartwheel_runtime::{CartError, Handle, Inspector, Value};
use mlua::{Value as Local, Variadic};

use super::bridge::{Api, BootedGame, GameRef, Refusal};

/// One thing that a script does to a cart: its arguments, as the cart's values, give its results.
type Operation = fn(Inspector<'_>, &[Value]) -> Result<Vec<Value>, Refusal>;

pub(super) fn define(host: &Api<'_>) -> mlua::Result<()> {
    let reads: [(&str, Operation); 5] = [
        ("variable", |cart, args| one(cart.variable(name(args)?))),
        ("get", |cart, args| one(cart.get(object(args)?, nth(args, 1)))),
        ("length", |cart, args| one(cart.length(object(args)?).map(Value::Integer))),
        ("metatable", |cart, args| one(cart.metatable(object(args)?))),
        ("new_table", |cart, _| one(cart.new_table())),
    ];
    let changes: [(&str, Operation); 3] = [
        ("set_variable", |cart, args| none(cart.set_variable(name(args)?, nth(args, 1)))),
        ("set", |cart, args| none(cart.set(object(args)?, nth(args, 1), nth(args, 2)))),
        ("call", |cart, args| Ok(cart.call(object(args)?, &args[1..]).map_err(advised)?)),
    ];
    for (operations, alters) in [(&reads[..], false), (&changes[..], true)] {
        for &(name, operation) in operations {
            host.define(name, move |lua, run, (game, args): (GameRef, Variadic<Local>)| {
                let BootedGame { session, objects, is_altered, .. } = &mut *game.0.borrow_mut();
                *is_altered |= alters;
                let args: Result<Vec<_>, _> = args.iter().map(|it| objects.for_cart(it)).collect();
                let (args, console) = (args?, session.console_mut());
                let results =
                    run.in_cart(|| console.inspect(|cart| operation(cart, &args)))???;
                let results = results.into_iter().map(|value| objects.for_script(lua, value));
                Ok(results.collect::<mlua::Result<Variadic<_>>>()?)
            })?;
        }
    }
    host.define("entries", |lua, run, (game, table): (GameRef, Local)| {
        let BootedGame { session, objects, .. } = &mut *game.0.borrow_mut();
        let table = object(&[objects.for_cart(&table)?])?;
        let keys_and_values = lua.create_table()?;
        for entry in
            run.in_cart(|| session.console_mut().inspect(|cart| cart.entries(table)))???
        {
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
    Ok(vec![result.map_err(advised)?])
}

fn none(result: Result<(), CartError>) -> Result<Vec<Value>, Refusal> {
    Ok(result.map(|()| Vec::new()).map_err(advised)?)
}

fn advised(error: CartError) -> CartError {
    crate::advice::FLAG_ADVICE.add_to(error)
}
