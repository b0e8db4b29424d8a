//! Tests written in Lua. Each has a fresh Lua state, apart from its carts' and limited like them.

mod boot;
mod bridge;
mod host;
mod objects;
mod outline;
mod stack;
mod tapes;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use cartwheel_machine::encoding::read_lua;
use cartwheel_machine::tape::words::SnapNames;
use cartwheel_runtime::cart::Modules;
use cartwheel_runtime::lua::{Guard, TimedOut, guard};
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, LuaOptions, StdLib, Table, Value};

use self::bridge::BootedGame;
use self::outline::Outline;
use super::game::{self, Log};
use super::golden::Goldens;
use super::pool::Stop;
use super::{Outcome, Problem, Settings};
use crate::host::files::read_limited;
use crate::host::{paths, watchdog_thread};
use crate::project::Folders;

const SIZE_LIMIT: usize = 4 << 20;

/// A script whose top level has run once, to declare its tests.
pub(super) struct Script {
    file: PathBuf,
    goldens: Arc<Goldens>,
    outline: Outline,
    /// The tests' names. A script that declares none is one test.
    pub cases: Vec<Vec<u8>>,
}

/// What a top level has declared.
struct Declared {
    cases: Vec<Vec<u8>>,
    is_test_unchanged: bool,
}

impl Script {
    pub fn open(file: &Path, settings: &Settings, stop: &Arc<Stop>) -> Result<Self, Box<Outcome>> {
        let source = read_limited(file, SIZE_LIMIT, "a test")
            .and_then(|bytes| read_lua(&bytes).map_err(std::io::Error::other))
            .map_err(|cause| Outcome::failed(format!("cannot read {}: {cause}", file.display())))?;
        let goldens = Arc::new(Goldens::beside(file));
        let (declared, outcome) = execute(file, &source, None, &goldens, settings, stop);
        let Declared { cases, is_test_unchanged } = declared.ok_or(outcome)?;
        let outline = Outline::new(source, is_test_unchanged);
        Ok(Self { file: file.into(), goldens, outline, cases })
    }

    /// Runs the top level, and then the test with this index, if the script declares any.
    pub fn run(&self, index: usize, settings: &Settings, stop: &Arc<Stop>) -> Outcome {
        let case = self.cases.get(index).map(Vec::as_slice);
        let source = self.outline.source_for(case.unwrap_or_default());
        execute(&self.file, &source, case, &self.goldens, settings, stop).1
    }
}

/// What the host's functions share while a script runs.
struct Run {
    file: PathBuf,
    settings: Settings,
    stop: Arc<Stop>,
    start: Instant,
    guard: Guard,
    modules: Modules,
    goldens: Arc<Goldens>,
    /// Set once the test is over its time, so that `pcall` cannot make it pass.
    is_overdue: Cell<bool>,
    snap_names: RefCell<SnapNames>,
    /// The files of the games that have ended. Each game holds a clone, so its count tells how many there are.
    files: Rc<RefCell<BTreeSet<PathBuf>>>,
    games_started: Cell<usize>,
    /// The game that a failure most likely concerns.
    last_used: RefCell<Option<Rc<RefCell<BootedGame>>>>,
    log: RefCell<Log>,
    outcome: RefCell<Outcome>,
}

/// Gives what was declared too, unless the script had an error.
fn execute(
    file: &Path,
    source: &[u8],
    case: Option<&[u8]>,
    goldens: &Arc<Goldens>,
    settings: &Settings,
    stop: &Arc<Stop>,
) -> (Option<Declared>, Outcome) {
    let libraries =
        StdLib::COROUTINE | StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::UTF8;
    let lua = Lua::new_with(libraries, LuaOptions::default());
    let guarded = |lua| Ok((guard(&lua, watchdog_thread::start(settings.limits.timeout)?)?, lua));
    let (guard, lua) = match lua.and_then(guarded) {
        Ok(guarded) => guarded,
        Err(error) => return (None, Outcome::failed(error)),
    };
    let run = Rc::new(Run {
        file: file.to_owned(),
        settings: settings.clone(),
        stop: Arc::clone(stop),
        start: Instant::now(),
        guard,
        modules: Modules::new(Folders::new(paths::folder_of(file), Vec::new())),
        goldens: Arc::clone(goldens),
        is_overdue: Cell::new(false),
        snap_names: RefCell::default(),
        files: Rc::default(),
        games_started: Cell::new(0),
        last_used: RefCell::default(),
        log: RefCell::default(),
        outcome: RefCell::default(),
    });

    let result = match run.guard.run(|| interpret(&lua, &run, source, case)) {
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
        outcome.problems.push(match run.last_used.take() {
            Some(it) => game::failure(message, it.borrow().session.console(), it.borrow().replay()),
            None => Problem::new(message),
        });
    }
    run.last_used.take();
    drop(lua);
    outcome.files = run.files.take().into_iter().collect();
    run.log.borrow().copy_to(&mut outcome);
    outcome.duration = run.start.elapsed();
    (result.ok(), outcome)
}

fn interpret(
    lua: &Lua,
    run: &Rc<Run>,
    source: &[u8],
    case: Option<&[u8]>,
) -> mlua::Result<Declared> {
    let shown = run.file.display();
    let part = |source| lua.load(source).set_name("=api").into_function();
    let values = part(include_str!("values.lua"))?;
    let variables = part(include_str!("variables.lua"))?;
    let api = part(include_str!("api.lua"))?;
    let wanted = case.map(|name| lua.create_string(name)).transpose()?;
    let (names, enter, show): (Table, Function, Function) =
        api.call((host::table(lua, run)?, values, variables, wanted))?;
    let test: Value = lua.globals().raw_get("test")?;
    let call = stack::caller(lua, show)?;
    lua.set_memory_limit(run.settings.limits.memory)?;

    let script = lua.load(source).set_name(format!("@{shown}"));
    call(script.set_mode(ChunkMode::Text).into_function()?)?;
    let names = names.sequence_values::<mlua::LuaString>();
    let cases =
        names.map(|name| Ok(name?.as_bytes().to_vec())).collect::<mlua::Result<Vec<_>>>()?;
    let is_test_unchanged = lua.globals().raw_get::<Value>("test")? == test;
    if !cases.is_empty() && !run.outcome.borrow().goldens.is_empty() {
        run.outcome.take();
        return Err(mlua::Error::runtime(format!(
            "{shown}: a snap belongs inside a test, since the top level runs once for each"
        )));
    }
    if case.is_some() {
        let Value::Function(body) = enter.call(())? else {
            return Err(mlua::Error::runtime(format!("{shown} no longer declares this test")));
        };
        call(body)?;
    }
    Ok(Declared { cases, is_test_unchanged })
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
