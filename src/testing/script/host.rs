//! The Rust side of the test API, on which api.lua builds: starting games and playing them.

use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, LuaString, MultiValue, Table, Value};

use super::objects::{self, Objects};
use super::{Run, boot, stack};
use crate::cart::ModuleError;
use crate::tape::{held, paths, words};
use crate::testing::difference::png;
use crate::testing::{Problem, Replay, game};
use crate::{Console, Event, Input, Tape};

/// The most games that a test may keep at once. Each may hold as much memory as a cart may.
const GAMES_LIMIT: usize = 16;
const LAST_ADDRESS: i64 = 0x17FFF;

pub(super) struct Game {
    pub console: Console,
    pub objects: Objects,
    /// Whether the script has done anything to it but give input.
    pub is_altered: bool,
    /// The input so far.
    tape: Tape,
    _counted: Rc<()>,
}

/// A game as Lua holds it.
pub(super) struct Shared(pub Rc<RefCell<Game>>);
impl mlua::UserData for Shared {}
pub(super) type GameRef = mlua::UserDataRef<Shared>;

/// Why a host function fails. api.lua raises it as a string, with the script's position.
pub(super) struct Refusal(String);

impl<T: Display> From<T> for Refusal {
    fn from(cause: T) -> Self {
        Self(cause.to_string())
    }
}

/// The table of host functions, while it is being filled.
pub(super) struct Host<'a> {
    lua: &'a Lua,
    run: &'a Rc<Run>,
    table: Table,
}

impl Host<'_> {
    pub fn define<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Run, A) -> Result<R, Refusal> + 'static,
    ) -> mlua::Result<()> {
        // Weak, so that the run and its guard end before the state does.
        let run = Rc::downgrade(self.run);
        let function = self.lua.create_function(move |lua, arguments: MultiValue| {
            let answer = || {
                let run = run.upgrade().ok_or("the test has ended")?;
                body(lua, &run, A::from_lua_multi(arguments, lua)?)
            };
            match answer() {
                Ok(results) => (true, results).into_lua_multi(lua),
                Err(Refusal(message)) => (false, message).into_lua_multi(lua),
            }
        })?;
        self.table.set(name, function)
    }
}

pub(super) fn table(lua: &Lua, run: &Rc<Run>) -> mlua::Result<Table> {
    let host = Host { lua, run, table: lua.create_table()? };
    host.define("position", |lua, _, ()| {
        Ok(stack::positions(lua).next().map(|at| format!("{at}: ")).unwrap_or_default())
    })?;
    host.define("print", |_, run, line: LuaString| {
        run.log.borrow_mut().add("", &line.as_bytes());
        Ok(())
    })?;
    host.define("module", module)?;
    host.define("start", start)?;
    host.define("play", play)?;
    host.define("take_events", |lua, run, (game, traces): (GameRef, Table)| {
        take_events(lua, run, &mut game.0.borrow_mut().console, &traces)
    })?;
    host.define("status", |_, _, game: GameRef| {
        let console = &game.0.borrow().console;
        Ok((console.frame(), console.has_exited()))
    })?;
    host.define("snap", snap)?;
    host.define("peek", |_, _, (game, address): (GameRef, Value)| {
        let address = boot::whole(&address, "an address", 0, LAST_ADDRESS)?;
        Ok(game.0.borrow().console.peek(address as usize))
    })?;
    host.define("poke", |_, _, (game, address, value): (GameRef, Value, Value)| {
        let address = boot::whole(&address, "an address", 0, LAST_ADDRESS)?;
        let value = boot::whole(&value, "a byte", 0, 255)?;
        let mut game = game.0.borrow_mut();
        game.is_altered = true;
        game.console.poke(address as usize, value as u8);
        Ok(())
    })?;
    objects::define(&host)?;
    Ok(host.table)
}

fn module(lua: &Lua, run: &Run, name: String) -> Result<(LuaString, String), Refusal> {
    match run.modules.find(&name, "?.lua;?/init.lua") {
        Ok(module) => Ok((lua.create_string(&module.source)?, module.name.clone())),
        Err(ModuleError::Refused(reason)) => Err(reason.into()),
        Err(ModuleError::NotFound(_)) => Err(format!(
            "there is no module `{name}` in the test's folder; the cart's is game.vars.require \"{name}\""
        )
        .into()),
    }
}

fn start(lua: &Lua, run: &Run, (cart, options): (String, Table)) -> Result<Shared, Refusal> {
    let is_full = || Rc::strong_count(&run.games) > GAMES_LIMIT;
    if is_full() {
        // Lua does not know how large a game is, so it is in no hurry to collect one.
        lua.gc_collect()?;
        lua.gc_collect()?;
        if is_full() {
            return Err(format!("a test can keep {GAMES_LIMIT} games at once").into());
        }
    }
    let tape = boot::tape(&paths::folder_of(&run.file), &cart, &options)?;
    let console =
        run.in_cart(|| game::start(&tape, run.settings.limits, &mut run.log.borrow_mut()))??;
    let (objects, _counted) = (Objects::default(), Rc::clone(&run.games));
    Ok(Shared(Rc::new(RefCell::new(Game { console, objects, is_altered: false, tape, _counted }))))
}

fn play(
    lua: &Lua,
    run: &Run,
    (game, words, frames, traces): (GameRef, String, u64, Table),
) -> Result<(), Refusal> {
    run.last_used.replace(Some(Rc::clone(&game.0)));
    let Game { console, tape, .. } = &mut *game.0.borrow_mut();
    let pointer = tape.input(tape.last_frame()).pointer;
    let mut input = held::read(Input { pointer, ..Input::default() }, words::split(&words))?;
    if console.has_exited() {
        return Err(format!("the cart exited in frame {}", console.frame()).into());
    }
    for _ in 0..frames {
        let ticked = run.in_cart(|| console.tick(&input))?;
        if tape.last_frame() < console.frame() + u64::from(ticked.is_err()) {
            tape.push(input);
        }
        take_events(lua, run, console, &traces)?;
        ticked.map_err(|error| format!("the cart failed: {error}"))?;
        if console.has_exited() {
            break;
        }
        (input.menu, input.reset) = (None, false);
    }
    Ok(())
}

fn take_events(lua: &Lua, run: &Run, console: &mut Console, traces: &Table) -> Result<(), Refusal> {
    for event in console.take_events() {
        match event {
            Event::Trace(message) => {
                run.log.borrow_mut().add("trace: ", &message);
                traces.raw_push(lua.create_string(message)?)?;
            }
            Event::Warning(text) => run.log.borrow_mut().add("warning: ", text.as_bytes()),
        }
    }
    Ok(())
}

/// A mismatch fails the test but lets it go on, so that one run shows them all.
fn snap(_: &Lua, run: &Run, (game, name): (GameRef, Value)) -> Result<(), Refusal> {
    let name = name.as_string().ok_or("a snap needs a name, as in game:snap \"title\"")?;
    let name = name.to_string_lossy();
    run.snap_names.borrow_mut().claim(&name)?;
    let game = game.0.borrow();
    let golden = run.goldens.get(&format!("{name}.png"));
    let subject = format!("snap `{name}` in frame {}", game.console.frame());
    let problem = run.in_cart(|| golden.check(&game.console.picture().screen(), &subject))?;
    let mut outcome = run.outcome.borrow_mut();
    outcome.problems.extend(problem.map(|problem| Problem { replay: game.replay(), ..problem }));
    outcome.goldens.push(golden);
    Ok(())
}

impl Game {
    /// A problem without its message: what the game shows, and how it got there.
    pub fn scene(&self) -> Problem {
        let actual = (self.console.frame() > 0).then(|| png(&self.console.picture().screen()));
        Problem { actual, replay: self.replay(), ..Problem::default() }
    }

    fn replay(&self) -> Option<Replay> {
        let (tape, frame) = (Arc::new(self.tape.clone()), self.tape.last_frame());
        (frame > 0).then_some(Replay { tape, frame, is_exact: !self.is_altered })
    }
}
