//! Running a person's line of Lua in the cart's state.
//!
//! The line is compiled inside a chunk that declares a local for each of the cart's variables that it names.
//! Those are then made the very same variables, so a function that the line defines keeps working.

use std::ffi::c_int;

use cartwheel_machine::cart::tokens::code_tokens;
use memchr::memmem;
use mlua::ffi::{self, lua_State};

use super::here::Here;
use super::line::{Line, Name};
use super::listing::{Holder, Maker, Page, Shown};
use super::meaning::{Meaning, Scope};
use super::variables::{Slot, Variable};
use crate::lua::job::{Manner, run_job};
use crate::lua::layout::{Cell, Counts, LuaClosure, TValue, cw_hosting, peek, push, string_bytes};
use crate::lua::names::upvalue_names;
use crate::lua::show::Style;
use crate::lua::{Still, compile};

/// Where the objects of a look count from: apart from the cart's, and from the host's lasting ones.
const LOOKING_COUNTS: Counts = [3 << 39; _];
/// What a cart must say if it is to notice when the collector runs.
const COLLECTOR_WORDS: [&str; 3] = ["collectgarbage", "__mode", "__gc"];
/// What `cw_pcall_leaf` gives for a function that calls another.
const IS_NO_LEAF: c_int = -1;

unsafe extern "C" {
    fn cw_pcall_leaf(lua: *mut lua_State, arguments: c_int) -> c_int;
    fn cw_share_cell(lua: *mut lua_State, closure: *mut LuaClosure, n: c_int, cell: *mut Cell);
    fn cw_fingerprint(lua: *mut lua_State, made: *const u64) -> u64;
}

/// What a line has come to.
#[derive(Default)]
pub struct Outcome {
    pub values: Vec<Shown>,
    /// Whether it is a statement or an assignment, and has left the game other than it was.
    pub has_changed: bool,
    /// What is in the holder that was asked about.
    listed: Vec<Shown>,
    is_statement: bool,
    /// Whether it was given up, as it is a statement or makes a call, and that was not allowed.
    needs_copy: bool,
}

/// Why a line has no value.
#[derive(Clone, Debug)]
pub enum LineError {
    /// One of its names stands for no one variable.
    Unclear(String),
    Failed(String),
}

impl From<LineError> for String {
    fn from(error: LineError) -> Self {
        let (LineError::Unclear(message) | LineError::Failed(message)) = error;
        message
    }
}

#[derive(Clone, Copy)]
struct Task<'a> {
    text: &'a str,
    scope: Scope,
    style: Style,
    target: Option<&'a Variable>,
    to_list: Option<(&'a Holder, Page)>,
    may_call: bool,
    is_look: bool,
}

impl<'a> Task<'a> {
    fn look(text: &'a str, scope: Scope, style: Style) -> Self {
        Self { text, scope, style, target: None, to_list: None, may_call: false, is_look: true }
    }
}

/// A line, ready to compile.
struct Prepared {
    bound: Vec<Bound>,
    as_expression: Form,
    as_statement: Form,
}

/// A name in a line's code that is no global's.
struct Bound {
    name: String,
    meaning: Meaning,
}

struct Form {
    /// If this compiles, the line cannot break out of the function that it is put in.
    alone: String,
    /// A chunk that returns the line as a function.
    wrapped: String,
}

impl Here<'_> {
    /// The values of a line, which leaves no trace in the game.
    pub fn look(self, text: &str, scope: Scope, style: Style) -> Result<Vec<Shown>, LineError> {
        self.unnoticed(Task::look(text, scope, style)).map(|outcome| outcome.values)
    }

    /// As [`list`](Self::list), for a holder that a line may have made.
    pub(crate) fn look_into(self, holder: &Holder, scope: Scope, page: Page) -> Vec<Shown> {
        let Some(Maker { text, is_look }) = &holder.maker else {
            return self.list(holder, scope, page);
        };
        // Its objects get the serials that they had only if it runs as it did.
        let (to_list, is_look) = (Some((holder, page)), *is_look);
        let task = Task { to_list, is_look, ..Task::look(text, scope, Style::GLANCE) };
        self.unnoticed(task).map(|outcome| outcome.listed).unwrap_or_default()
    }

    /// An expression that calls nothing can only make garbage. Whatever else is done on a copy, which is slower.
    fn unnoticed(self, task: Task) -> Result<Outcome, LineError> {
        if task.is_look && !self.cart_sees_collector() {
            let outcome = self.evaluate(task)?;
            if !outcome.needs_copy {
                return Ok(outcome);
            }
        }
        let (events, drew_tiles) = (self.host().events.len(), self.host().drew_tiles);
        // SAFETY: the frame does not move on between the two.
        unsafe {
            let before = Still::of(self.lua);
            let outcome = self.evaluate(Task { may_call: true, ..task });
            before.put_back(self.host());
            self.host().events.truncate(events);
            self.host().drew_tiles = drew_tiles;
            outcome
        }
    }

    fn cart_sees_collector(self) -> bool {
        let program = &self.host().program;
        let mut texts =
            program.modules.values().map(|it| &*it.module.source).chain([program.cart.code()]);
        texts.any(|text| {
            COLLECTOR_WORDS.iter().any(|word| memmem::find(text, word.as_bytes()).is_some())
        })
    }

    /// Runs a line in earnest, and puts its value in `target`. The caller undoes it unless it has changed the game.
    pub fn run(
        self,
        text: &str,
        scope: Scope,
        target: Option<&Variable>,
    ) -> Result<Outcome, String> {
        let task =
            Task { target, may_call: true, is_look: false, ..Task::look(text, scope, Style::FULL) };
        // SAFETY: the state stands still.
        let (made, machine) =
            (unsafe { (*cw_hosting(self.lua)).counts }, self.host().machine.clone());
        // SAFETY: as above.
        let fingerprint = || unsafe { cw_fingerprint(self.lua, made.as_ptr()) };
        let (before, mut outcome) = (fingerprint(), self.evaluate(task)?);
        let differs = || fingerprint() != before || self.host().machine.differs_from(&machine);
        outcome.has_changed = (outcome.is_statement || target.is_some()) && differs();
        if outcome.has_changed {
            // The line is not undone, and to run it again would give other values.
            for holder in outcome.values.iter_mut().filter_map(|value| value.inside.as_mut()) {
                (holder.maker, holder.path) = (None, None);
            }
        }
        Ok(outcome)
    }

    fn prepare(self, line: &Line, scope: Scope) -> Prepared {
        let environment = Name { in_code: "_ENV".into(), as_written: "_ENV" };
        let names = line.names.iter().filter(|name| name.in_code != "_ENV").chain([&environment]);
        let mut bound: Vec<_> = names
            .map(|name| Bound {
                name: name.in_code.clone(),
                meaning: self.meaning(name.as_written, scope),
            })
            .collect();
        bound.retain(|bound| !matches!(bound.meaning, Meaning::Global));
        let declared: String = bound.iter().map(|bound| format!("local {} ", bound.name)).collect();
        let parameters = if self.varargs(scope).is_some() { "..." } else { "" };
        let form = |alone: String| Form {
            wrapped: format!("{declared}return function({parameters}) {alone}\nend"),
            alone,
        };
        Prepared {
            as_expression: form(format!("return {}", line.code)),
            as_statement: form(line.code.clone()),
            bound,
        }
    }

    fn varargs(self, scope: Scope) -> Option<impl ExactSizeIterator<Item = *mut TValue>> {
        self.call_of(scope)?.varargs()
    }

    fn evaluate(self, task: Task) -> Result<Outcome, LineError> {
        let line = Line::new(task.text);
        let prepared = self.prepare(&line, task.scope);
        let (mut outcome, mut ran, mut counts) = (Outcome::default(), Ok(()), LOOKING_COUNTS);
        let manner = Manner {
            // The fingerprint would take an object that is freed for a change.
            holds_collector: !task.is_look,
            counts: task.is_look.then_some(&mut counts),
            is_hooked: false,
        };
        // SAFETY: the state stands still, and the job's error is on top if it fails.
        unsafe {
            let mut job = |_| ran = self.execute(task, &prepared, &mut outcome);
            if run_job(self.lua, manner, 0, &mut job) != ffi::LUA_OK {
                ffi::lua_pop(self.lua, 1);
                ran = Err(LineError::Failed("that cannot be done here".into()));
            }
        }
        if let Some(stopped) = &self.host().stopped {
            return Err(LineError::Failed(stopped.message.replace("this frame", "it")));
        }
        ran.map_err(|error| match error {
            LineError::Failed(message) => LineError::Failed(line.as_written(message)),
            unclear => unclear,
        })?;
        if let [Shown { inside: Some(holder), .. }] = &mut outcome.values[..] {
            holder.path = self.as_prefix(task.text, task.scope);
        }
        for shown in outcome.values.iter_mut().chain(&mut outcome.listed) {
            if let Some(holder) = &mut shown.inside {
                holder.maker = Some(Maker { text: task.text.into(), is_look: task.is_look });
            }
        }
        Ok(outcome)
    }

    /// An expression in a form that a field may follow.
    fn as_prefix(self, text: &str, scope: Scope) -> Option<String> {
        let end = code_tokens(text.as_bytes()).last()?.span.end;
        let text = text.get(..end)?.trim_start();
        Some(if self.variable_named(text, scope).is_ok() {
            text.into()
        } else {
            format!("({text})")
        })
    }

    /// # Safety
    /// In a job. It owns nothing while Lua can raise an error.
    unsafe fn execute(
        self,
        task: Task,
        line: &Prepared,
        outcome: &mut Outcome,
    ) -> Result<(), LineError> {
        let lua = self.lua;
        // SAFETY: plain stack work.
        unsafe {
            let compiles = |code: &str| compile(lua, "", code.as_bytes()) == ffi::LUA_OK;
            let is_expression = compiles(&line.as_expression.alone);
            outcome.is_statement = compiles(&line.as_statement.alone);
            if !is_expression && (!outcome.is_statement || task.target.is_some()) {
                // Of two complaints, that about an expression is the clearer unless it is plainly none.
                let mut words = code_tokens(task.text.as_bytes()).map(|it| it.text);
                let is_plainly_statement = task.target.is_none()
                    && words.any(|word| matches!(word, b"=" | b"then" | b"do"));
                return Err(self.failure(usize::from(!is_plainly_statement)));
            }
            if !is_expression && !task.may_call {
                outcome.needs_copy = true;
                return Ok(());
            }
            ffi::lua_settop(lua, 0);
            let form = if is_expression { &line.as_expression } else { &line.as_statement };
            if !compiles(&form.wrapped) {
                return Err(self.failure(0));
            }
            ffi::lua_call(lua, 0, 1);
            self.bind(line)?;
            ffi::lua_pushvalue(lua, 1);
            let count = self.varargs(task.scope).map_or(0, |slots| slots.len()) as c_int;
            ffi::luaL_checkstack(lua, count, c"too many values".as_ptr());
            self.varargs(task.scope).into_iter().flatten().for_each(|slot| push(lua, *slot));
            let status = match task.may_call {
                true => ffi::lua_pcall(lua, count, ffi::LUA_MULTRET, 0),
                false => cw_pcall_leaf(lua, count),
            };
            outcome.needs_copy = status == IS_NO_LEAF;
            if status != ffi::LUA_OK {
                return if outcome.needs_copy { Ok(()) } else { Err(self.failure(0)) };
            }
            let count = ffi::lua_gettop(lua) as usize - 1;
            outcome.values =
                (0..count).rev().map(|depth| self.shown(&peek(lua, depth), task.style)).collect();
            if let Some((holder, page)) = task.to_list {
                // An earlier look's object may have had the same serial.
                self.host().probes.forget_found();
                outcome.listed = self.list(holder, task.scope, page);
            }
            ffi::lua_settop(lua, 2);
            self.copy_registers_back(line);
            if let Some(target) = task.target {
                self.assign(target);
            }
        }
        Ok(())
    }

    /// The line's function, at index 1.
    unsafe fn function(self) -> TValue {
        // SAFETY: the caller has put it there.
        unsafe { peek(self.lua, ffi::lua_gettop(self.lua) as usize - 1) }
    }

    /// Each upvalue of the line's function that stands for one of the cart's variables. A word of the line that is
    /// only a key, or a local of its own, is none.
    unsafe fn used(self, line: &Prepared) -> impl Iterator<Item = (c_int, &Bound)> {
        let find = |name: &[u8]| line.bound.iter().find(|bound| bound.name.as_bytes() == name);
        // SAFETY: the function is on the stack.
        let names = unsafe { upvalue_names(self.function()) };
        names.zip(0..).filter_map(move |(name, n)| Some((n, find(name)?)))
    }

    /// Makes the upvalues of the line's function the cart's variables.
    unsafe fn bind(self, line: &Prepared) -> Result<(), LineError> {
        // SAFETY: the function is on the stack, and nothing here allocates in Lua.
        unsafe {
            let function = self.function().pointer::<LuaClosure>();
            for (n, Bound { name, meaning }) in self.used(line) {
                let variable = match meaning {
                    Meaning::Unclear(why) => return Err(LineError::Unclear(why.clone())),
                    Meaning::Alike(_) if (*(*function).code).assigns_upvalue(n as usize) => {
                        return Err(LineError::Unclear(self.ambiguity_of(name)));
                    }
                    Meaning::Local(variable) | Meaning::Alike(variable) => variable,
                    Meaning::Global => continue,
                };
                if let Some(cell) = self.slot(variable).and_then(|slot| slot.cell()) {
                    cw_share_cell(self.lua, function, n, cell);
                } else {
                    push(self.lua, self.value(variable));
                    ffi::lua_setupvalue(self.lua, 1, n + 1);
                }
            }
        }
        Ok(())
    }

    /// A local on the stack cannot be shared, as its function would never close it. So it is copied back.
    unsafe fn copy_registers_back(self, line: &Prepared) {
        // SAFETY: the function is on the stack, and nothing here allocates in Lua.
        unsafe {
            let code = &*(*self.function().pointer::<LuaClosure>()).code;
            for (n, bound) in self.used(line).filter(|(n, _)| code.assigns_upvalue(*n as usize)) {
                if let Meaning::Local(variable) = &bound.meaning
                    && let Some(Slot::Register(register)) = self.slot(variable)
                {
                    ffi::lua_getupvalue(self.lua, 1, n + 1);
                    *register = peek(self.lua, 0);
                    ffi::lua_pop(self.lua, 1);
                }
            }
        }
    }

    /// The error at `depth` on the stack, without the position in the line.
    unsafe fn failure(self, depth: usize) -> LineError {
        // SAFETY: the caller has put it there.
        let error = unsafe { peek(self.lua, depth) };
        if error.basic_type() != ffi::LUA_TSTRING {
            return LineError::Failed(self.show(&error, Style::LINE));
        }
        // SAFETY: it is a string.
        let text = String::from_utf8_lossy(unsafe { string_bytes(error.pointer()) });
        let own = text.strip_prefix(':').and_then(|rest| rest.split_once(": "));
        // The line's variables are upvalues only by the way that it is run.
        let own = own.map(|(_, message)| message.replace("(upvalue '", "(local '"));
        let program = &self.host().program;
        LineError::Failed(own.unwrap_or_else(|| {
            program.cart.with_origin(&text, &format!("{}:", program.main_chunk()))
        }))
    }
}
