//! The Rust side of the test API, on which api.lua builds: starting games and playing them.

use std::cell::RefCell;
use std::rc::Rc;

use cartwheel_machine::Input;
use cartwheel_machine::tape::{held, words};
use cartwheel_runtime::cart::{DEFAULT_PACKAGE_PATH, ModuleError};
use cartwheel_runtime::inspect::Operation;
use cartwheel_runtime::session::Session;
use mlua::{Lua, LuaString, Table, Value};

use super::bridge::{Api, BootedGame, GameHandle, GameRef, Objects, Refusal};
use super::{Run, boot, objects, stack, tapes};
use crate::host::paths;
use crate::testing::{Problem, game};

/// The most games that a test may keep at once. Each may hold as much memory as a cart may.
const GAMES_LIMIT: usize = 16;
const LAST_ADDRESS: i64 = 0x17FFF;

pub(super) fn table(lua: &Lua, run: &Rc<Run>) -> mlua::Result<Table> {
    let host = Api { lua, run, table: lua.create_table()? };
    host.define("position", |lua, _, ()| {
        Ok(stack::positions(lua).next().map(|at| format!("{at}: ")).unwrap_or_default())
    })?;
    host.define("print", |_, run, line: LuaString| {
        run.log.borrow_mut().add("", &line.as_bytes());
        Ok(())
    })?;
    host.define("show", |lua, _, value| Ok(cartwheel_runtime::lua::show::show_in(lua, value)?))?;
    host.define("module", module)?;
    host.define("start", start)?;
    host.define("play", play)?;
    host.define("play_tape", tapes::play_tape)?;
    host.define("tape", tapes::tape_of)?;
    host.define("take_events", |lua, run, (game, traces): (GameRef, Table)| {
        take_events(lua, run, &mut game.0.borrow_mut().session, &traces)
    })?;
    host.define("status", |_, _, game: GameRef| {
        let session = &game.0.borrow().session;
        Ok((session.console().frame(), session.has_ended()))
    })?;
    host.define("snap", snap)?;
    host.define("peek", |_, _, (game, address): (GameRef, Value)| {
        let address = boot::whole(&address, "an address", 0, LAST_ADDRESS)?;
        Ok(game.0.borrow().session.console().peek(address as usize))
    })?;
    host.define("poke", |lua, run, (game, address, value): (GameRef, Value, Value)| {
        let address = boot::whole(&address, "an address", 0, LAST_ADDRESS)?;
        let value = boot::whole(&value, "a byte", 0, 255)?;
        objects::perform(lua, run, &game, Operation::Poke, &[address, value].map(Value::Integer))
            .map(drop)
    })?;
    objects::define(&host)?;
    Ok(host.table)
}

fn module(lua: &Lua, run: &Run, name: String) -> Result<(LuaString, String), Refusal> {
    match run.modules.find(&name, DEFAULT_PACKAGE_PATH) {
        Ok(module) => Ok((lua.create_string(&module.source)?, module.name.clone())),
        Err(ModuleError::Refused(reason)) => Err(reason.into()),
        Err(ModuleError::NotFound(_)) => Err(format!(
            "there is no module `{name}` in the test's folder; the cart's is game.vars.require \"{name}\""
        )
        .into()),
    }
}

fn start(lua: &Lua, run: &Run, (cart, options): (String, Table)) -> Result<GameHandle, Refusal> {
    let is_full = || Rc::strong_count(&run.files) > GAMES_LIMIT;
    if is_full() {
        // Lua does not know how large a game is, so it is in no hurry to collect one.
        lua.gc_collect()?;
        lua.gc_collect()?;
        if is_full() {
            return Err(format!("a test can keep {GAMES_LIMIT} games at once").into());
        }
    }
    let tape = boot::tape(&paths::folder_of(&run.file), &cart, &options)?;
    let session = run.in_cart(|| {
        game::start(&tape, &run.settings, Default::default(), &mut run.log.borrow_mut())
    })??;
    Ok(GameHandle(Rc::new(RefCell::new(BootedGame {
        session,
        objects: Objects::default(),
        actions: Vec::new(),
        number: run.games_started.replace(run.games_started.get() + 1),
        has_run_away: false,
        tape,
        files: Rc::clone(&run.files),
    }))))
}

fn play(
    lua: &Lua,
    run: &Run,
    (game, words, frames, traces): (GameRef, String, u64, Table),
) -> Result<(), Refusal> {
    let pointer = {
        let tape = &game.0.borrow().tape;
        tape.input(tape.last_frame()).pointer
    };
    let first = held::read(Input { pointer, ..Input::default() }, words::split(&words))?;
    let held = Input { menu: None, reset: false, ..first };
    play_frames(
        lua,
        run,
        &game,
        (0..frames).map(|frame| if frame == 0 { first } else { held }),
        &traces,
    )
}

pub(super) fn play_frames(
    lua: &Lua,
    run: &Run,
    game: &GameRef,
    inputs: impl Iterator<Item = Input>,
    traces: &Table,
) -> Result<(), Refusal> {
    run.last_used.replace(Some(Rc::clone(&game.0)));
    let BootedGame { session, tape, has_run_away, .. } = &mut *game.0.borrow_mut();
    if session.has_ended() {
        return Err(format!("the cart exited in frame {}", session.console().frame()).into());
    }
    for input in inputs {
        let ticked = run.in_cart(|| session.step(input))?;
        if tape.last_frame() < session.console().frame() + u64::from(ticked.is_err()) {
            tape.push(input);
        }
        take_events(lua, run, session, traces)?;
        *has_run_away = ticked.as_ref().is_err_and(|error| error.kind.is_runaway());
        ticked.map_err(|error| format!("the cart failed: {error:#}"))?;
        if session.has_ended() {
            break;
        }
    }
    Ok(())
}

fn take_events(lua: &Lua, run: &Run, session: &mut Session, traces: &Table) -> Result<(), Refusal> {
    for message in run.log.borrow_mut().take_events(session) {
        traces.raw_push(lua.create_string(message)?)?;
    }
    Ok(())
}

/// A mismatch fails the test but lets it go on, so that one run shows them all.
fn snap(_: &Lua, run: &Run, (game, name): (GameRef, Value)) -> Result<(), Refusal> {
    let name = name.as_string().ok_or("a snap needs a name, as in game:snap \"title\"")?;
    let name = name.to_string_lossy();
    run.snap_names.borrow_mut().claim(&name)?;
    let game = game.0.borrow();
    let (golden, problem) = run.in_cart(|| run.goldens.snap(&name, game.session.console()))?;
    let mut outcome = run.outcome.borrow_mut();
    outcome.problems.extend(problem.map(|problem| Problem { replay: game.replay(), ..problem }));
    outcome.goldens.push(golden);
    Ok(())
}
