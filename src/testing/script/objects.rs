//! Passing values between a script and a cart. Plain values are copied. For a table, function or
//! coroutine the script gets a token, a light userdata that holds a number and points at nothing.

use cartwheel_runtime::Value;
use cartwheel_runtime::compare::Action;
use cartwheel_runtime::inspect::Operation;
use mlua::{Lua, Value as Local, Variadic};

use super::Run;
use super::bridge::{Api, BootedGame, GameRef, Refusal};
use crate::advice::FLAG_ADVICE;

const OPERATIONS: [(&str, Operation); 8] = [
    ("variable", Operation::Variable),
    ("get", Operation::Get),
    ("length", Operation::Length),
    ("metatable", Operation::Metatable),
    ("new_table", Operation::NewTable),
    ("set_variable", Operation::SetVariable),
    ("set", Operation::Set),
    ("call", Operation::Call),
];

pub(super) fn define(host: &Api<'_>) -> mlua::Result<()> {
    for (name, operation) in OPERATIONS {
        host.define(name, move |lua, run, (game, arguments): (GameRef, Variadic<Local>)| {
            Ok(Variadic::from(perform(lua, run, &game, operation, &arguments)?))
        })?;
    }
    host.define("entries", |lua, run, (game, table): (GameRef, Local)| {
        Ok(lua.create_sequence_from(perform(lua, run, &game, Operation::Entries, &[table])?)?)
    })?;
    host.define("kind", |_, _, (game, token): (GameRef, Local)| {
        Ok(match game.0.borrow().objects.for_cart(&token)? {
            Value::Table(_) => "table",
            Value::Function(_) => "function",
            _ => "other",
        })
    })
}

pub(super) fn perform(
    lua: &Lua,
    run: &Run,
    game: &GameRef,
    operation: Operation,
    arguments: &[Local],
) -> Result<Vec<Local>, Refusal> {
    let BootedGame { session, objects, actions, .. } = &mut *game.0.borrow_mut();
    let arguments =
        arguments.iter().map(|it| objects.for_cart(it)).collect::<Result<Vec<_>, _>>()?;
    let console = session.console_mut();
    let results = run.in_cart(|| console.inspect(|cart| cart.perform(operation, &arguments)))?;
    let results = results.flatten().map_err(|error| FLAG_ADVICE.add_to(error))?;
    // If the test fails, these are done again to the version that passed.
    if operation.is_change() || results.iter().any(|value| objects.is_new(value)) {
        actions.push(Action {
            frame: console.frame(),
            operation,
            arguments,
            results: results.clone(),
        });
    }
    Ok(results
        .into_iter()
        .map(|value| objects.for_script(lua, value))
        .collect::<mlua::Result<_>>()?)
}
