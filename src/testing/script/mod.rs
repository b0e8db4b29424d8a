//! Tests written in Lua. Each has a fresh Lua state, apart from its carts' and limited like them.

mod boot;
mod host;
mod objects;
mod stack;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, LuaOptions, StdLib, Table, Value};

use self::host::Game;
use super::game::Log;
use super::pool::Stop;
use super::{Outcome, Problem, Settings};
use crate::cart::Modules;
use crate::cart::encoding::decode_lua;
use crate::files::read_limited;
use crate::lua::{Guard, TimedOut, guard};
use crate::tape::paths;
use crate::tape::words::SnapNames;

const SIZE_LIMIT: usize = 4 << 20;

/// The names of the script's tests, or the failure of its top level. A script that declares no test
/// is one.
pub(super) fn list(
    file: &Path,
    settings: &Settings,
    stop: &Arc<Stop>,
) -> Result<Vec<String>, Box<Outcome>> {
    let (names, outcome) = execute(file, None, settings, stop);
    names.ok_or_else(|| Box::new(outcome))
}

/// Runs the script's top level, and then the test called `case`.
pub(super) fn run(
    file: &Path,
    case: Option<&str>,
    settings: &Settings,
    stop: &Arc<Stop>,
) -> Outcome {
    execute(file, case, settings, stop).1
}

/// What the host's functions share while a script runs.
struct Run {
    file: PathBuf,
    settings: Settings,
    stop: Arc<Stop>,
    start: Instant,
    guard: Guard,
    modules: Modules,
    is_in_test: Cell<bool>,
    /// Set once the test is over its time, so that `pcall` cannot make it pass.
    is_overdue: Cell<bool>,
    snap_names: RefCell<SnapNames>,
    /// Each game holds a clone, so its count tells how many there are.
    games: Rc<()>,
    /// The game that a failure most likely concerns.
    last_used: RefCell<Option<Rc<RefCell<Game>>>>,
    log: RefCell<Log>,
    outcome: RefCell<Outcome>,
}

/// Gives the tests' names too, unless the script had an error.
fn execute(
    file: &Path,
    case: Option<&str>,
    settings: &Settings,
    stop: &Arc<Stop>,
) -> (Option<Vec<String>>, Outcome) {
    let libraries =
        StdLib::COROUTINE | StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::UTF8;
    let lua = Lua::new_with(libraries, LuaOptions::default());
    let (guard, lua) = match lua.and_then(|lua| Ok((guard(&lua, settings.limits.timeout)?, lua))) {
        Ok(guarded) => guarded,
        Err(error) => return (None, Outcome::failed(error)),
    };
    let run = Rc::new(Run {
        file: file.to_owned(),
        settings: settings.clone(),
        stop: Arc::clone(stop),
        start: Instant::now(),
        guard,
        modules: Modules::new(vec![paths::folder_of(file)]),
        is_in_test: Cell::new(false),
        is_overdue: Cell::new(false),
        snap_names: RefCell::default(),
        games: Rc::new(()),
        last_used: RefCell::default(),
        log: RefCell::default(),
        outcome: RefCell::default(),
    });

    let result = match run.guard.run(|| interpret(&lua, &run, case)) {
        Ok(Ok(_)) if run.is_overdue.get() => Err(run.overdue()),
        Ok(result) => result.map_err(|error| run.explain(&error)),
        Err(TimedOut(position)) => Err(format!(
            "{}: the test's own code ran for over {} s, not counting its carts; --timeout sets that limit",
            position.unwrap_or_else(|| file.display().to_string()),
            settings.limits.timeout.unwrap_or_default().as_secs_f64()
        )),
    };
    let mut outcome = run.outcome.take();
    if let Err(message) = &result {
        let game = run.last_used.take();
        let scene = game.map(|game| game.borrow().scene()).unwrap_or_default();
        outcome.problems.push(Problem { message: Problem::new(message).message, ..scene });
    }
    outcome.log = run.log.borrow().text();
    outcome.duration = run.start.elapsed();
    (result.ok(), outcome)
}

fn interpret(lua: &Lua, run: &Rc<Run>, case: Option<&str>) -> mlua::Result<Vec<String>> {
    let shown = run.file.display();
    let source = read_limited(&run.file, SIZE_LIMIT, "a test")
        .map_err(|cause| mlua::Error::runtime(format!("cannot read {shown}: {cause}")))?;
    let part = |source| lua.load(source).set_name("=api").into_function();
    let (values, variables) =
        (part(include_str!("values.lua"))?, part(include_str!("variables.lua"))?);
    let api = part(include_str!("api.lua"))?;
    let (names, bodies, show): (Table, Table, Function) =
        api.call((host::table(lua, run)?, values, variables))?;
    let call = stack::caller(lua, show)?;
    lua.set_memory_limit(run.settings.limits.memory)?;

    let script = lua.load(decode_lua(&source)).set_name(format!("@{shown}"));
    call(script.set_mode(ChunkMode::Text).into_function()?)?;
    let names: Vec<mlua::LuaString> = names.sequence_values().collect::<mlua::Result<_>>()?;
    if !names.is_empty() && !run.outcome.borrow().goldens.is_empty() {
        run.outcome.take();
        return Err(mlua::Error::runtime(format!(
            "{shown}: a snap belongs inside a test, since the top level runs once for each"
        )));
    }
    if let Some(case) = case {
        let name = names.iter().find(|name| name.to_string_lossy() == case);
        let Value::Function(body) = bodies.get(name)? else {
            return Err(mlua::Error::runtime(format!("{shown} no longer declares this test")));
        };
        run.is_in_test.set(true);
        call(body)?;
    }
    Ok(names.iter().map(mlua::LuaString::to_string_lossy).collect())
}

impl Run {
    fn explain(&self, error: &mlua::Error) -> String {
        match error {
            mlua::Error::RuntimeError(message) if message != stack::OUT_OF_MEMORY => {
                message.clone()
            }
            mlua::Error::SyntaxError { message, .. } => message.clone(),
            mlua::Error::CallbackError { cause, .. } => self.explain(cause),
            mlua::Error::RuntimeError(_) | mlua::Error::MemoryError(_) => format!(
                "{}: the test's own code needs over {} MB; --memory sets that limit",
                self.file.display(),
                self.settings.limits.memory >> 20
            ),
            other => other.to_string(),
        }
    }

    fn overdue(&self) -> String {
        let limit = self.settings.script_timeout.unwrap_or_default().as_secs_f64();
        format!("the test ran for over {limit} s; --script-timeout sets that limit")
    }

    /// Runs cart code, whose time counts against the cart's limit and not the script's own.
    fn in_cart<T>(&self, work: impl FnOnce() -> T) -> Result<T, String> {
        if self.stop.is_set() {
            return Err("interrupted".into());
        }
        if self.settings.script_timeout.is_some_and(|limit| self.start.elapsed() > limit) {
            self.is_overdue.set(true);
            return Err(self.overdue());
        }
        Ok(self.guard.paused(work))
    }
}
