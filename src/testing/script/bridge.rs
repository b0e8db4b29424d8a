//! What the Rust side of the test API is built from: a game, the objects of it that a script has
//! seen, and the way in which a function is defined and fails.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use cartwheel_machine::Tape;
use cartwheel_runtime::compare::Action;
use cartwheel_runtime::session::Session;
use cartwheel_runtime::{Handle, Value};
use mlua::{FromLuaMulti, IntoLuaMulti, LightUserData, Lua, MultiValue, Table, Value as Local};

use super::Run;
use crate::testing::{Replay, game};

pub(super) struct BootedGame {
    pub session: Session,
    pub objects: Objects,
    /// What the script has done to it beside giving input.
    pub actions: Vec<Action>,
    /// How many games the test had started before it.
    pub number: usize,
    pub has_run_away: bool,
    /// The input so far.
    pub tape: Tape,
    /// A clone of [`Run::files`].
    pub files: Rc<RefCell<BTreeSet<PathBuf>>>,
}

/// A game may load a module in any frame, so only at its end are its files known.
impl Drop for BootedGame {
    fn drop(&mut self) {
        self.files.borrow_mut().extend(game::files_of(&self.tape, self.session.console()));
    }
}

/// A game as Lua holds it.
pub(super) struct GameHandle(pub Rc<RefCell<BootedGame>>);
impl mlua::UserData for GameHandle {}
pub(super) type GameRef = mlua::UserDataRef<GameHandle>;

/// Why a host function fails. api.lua raises it as a string, with the script's position.
pub(super) type Refusal = Box<dyn Error>;

/// The table of host functions, while it is being filled.
pub(super) struct Api<'a> {
    pub lua: &'a Lua,
    pub run: &'a Rc<Run>,
    pub table: Table,
}

impl Api<'_> {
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
                Err(refusal) => (false, refusal.to_string()).into_lua_multi(lua),
            }
        })?;
        self.table.set(name, function)
    }
}

/// The cart's objects that the script has seen. A token is an index into them.
#[derive(Default)]
pub(super) struct Objects {
    seen: Vec<Value>,
    indices: HashMap<Handle, usize>,
}

impl Objects {
    /// Whether it is an object that the script has not seen yet.
    pub fn is_new(&self, value: &Value) -> bool {
        value.handle().is_some_and(|handle| !self.indices.contains_key(&handle))
    }

    pub fn for_script(&mut self, lua: &Lua, value: Value) -> mlua::Result<Local> {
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

    pub fn for_cart(&self, value: &Local) -> Result<Value, Refusal> {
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

impl BootedGame {
    pub fn replay(&self) -> Option<Replay> {
        let (tape, frame) = (Arc::new(self.tape.clone()), self.tape.last_frame());
        let actions = self.actions[..].into();
        (frame > 0).then_some(Replay {
            tape,
            frame,
            actions,
            game: self.number,
            is_runaway: self.has_run_away,
        })
    }

    pub fn is_altered(&self) -> bool {
        self.actions.iter().any(|action| action.operation.is_change())
    }
}
