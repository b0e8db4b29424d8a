//! Running a snippet of Lua that a person has typed, in the cart's state.
//!
//! Lua code cannot name another function's locals. So for `hero.x + 1`, where `hero` is a local of the cart's, this
//! compiles `local hero return function() return hero.x + 1 end`, and then joins that function's upvalue `hero` to the
//! cart's variable. They are then the very same variable, so a function that the snippet defines keeps working.

use std::ffi::c_int;

use cartwheel_machine::cart::tokens::code_tokens;
use mlua::ffi::{self, lua_State};

use super::Inspector;
use super::listing::{Container, MadeBy, Page, Shown};
use super::resolve::{Binding, Scope};
use super::snippet::{Name, Snippet};
use super::variables::{Slot, Variable};
use crate::abi::IS_NO_LEAF;
use crate::lua::job::{Job, run_job};
use crate::lua::layout::{Cell, LuaClosure, TValue, cw_hosting, peek, push, string_bytes};
use crate::lua::names::upvalue_names;
use crate::lua::show::Style;
use crate::lua::{MidFrameCopy, compile};

unsafe extern "C" {
    pub(super) fn cw_pcall_leaf(lua: *mut lua_State, arguments: c_int) -> c_int;
    fn cw_share_cell(lua: *mut lua_State, closure: *mut LuaClosure, n: c_int, cell: *mut Cell);
    fn cw_fingerprint(lua: *mut lua_State, made: *const u64) -> u64;
}

/// What a snippet has come to.
#[derive(Default)]
pub struct Outcome {
    pub values: Vec<Shown>,
    /// Whether it is a statement or an assignment, and has left the game other than it was.
    pub has_changed: bool,
    /// What is in the container that was asked about.
    listed: Vec<Shown>,
    is_statement: bool,
    /// Whether it was given up, as it is a statement or makes a call, and that was not allowed.
    needs_copy: bool,
}

/// Why a snippet has no value.
#[derive(Clone, Debug)]
pub enum EvalError {
    /// One of its names is ambiguous, or is of a local that Lua has not kept.
    Unresolved(String),
    Failed(String),
}

impl From<EvalError> for String {
    fn from(error: EvalError) -> Self {
        let (EvalError::Unresolved(message) | EvalError::Failed(message)) = error;
        message
    }
}

#[derive(Clone, Copy)]
struct Task<'a> {
    text: &'a str,
    scope: Scope,
    style: Style,
    assigns: Option<&'a Variable>,
    /// A container among the values, whose rows are wanted.
    to_list: Option<(&'a Container, Page)>,
    may_call: bool,
    is_read_only: bool,
}

impl<'a> Task<'a> {
    fn read_only(text: &'a str, scope: Scope, style: Style) -> Self {
        Self {
            text,
            scope,
            style,
            assigns: None,
            to_list: None,
            may_call: false,
            is_read_only: true,
        }
    }
}

/// A snippet, ready to compile.
struct Prepared {
    bound: Vec<Bound>,
    as_expression: Form,
    as_statement: Form,
}

/// A name in a snippet's code that is no global's.
struct Bound {
    name: String,
    binding: Binding,
}

struct Form {
    /// If this compiles, the snippet cannot break out of the function that it is put in.
    alone: String,
    /// A chunk that returns the snippet as a function.
    wrapped: String,
}

impl Inspector<'_> {
    /// The values of a snippet, with no side effects.
    pub fn evaluate(self, text: &str, scope: Scope, style: Style) -> Result<Vec<Shown>, EvalError> {
        self.without_side_effects(Task::read_only(text, scope, style)).map(|outcome| outcome.values)
    }

    /// Whether an expression is true, as `if` would take it. It has no side effects.
    pub fn holds(self, text: &str, scope: Scope) -> Result<bool, EvalError> {
        let values = self.evaluate(text, scope, Style { depth: 0, ..Style::GLANCE })?;
        Ok(values.first().is_some_and(Shown::is_true))
    }

    /// As [`list`](Self::list), for a container that a snippet may have made.
    pub(crate) fn list_result(self, container: &Container, scope: Scope, page: Page) -> Vec<Shown> {
        let Some(MadeBy { text, is_read_only }) = &container.made_by else {
            return self.list(container, scope, page);
        };
        // The snippet is run again to make the container anew. It must run in the same way, to give it the same serial.
        let (to_list, is_read_only) = (Some((container, page)), *is_read_only);
        let task = Task { to_list, is_read_only, ..Task::read_only(text, scope, Style::GLANCE) };
        self.without_side_effects(task).map(|outcome| outcome.listed).unwrap_or_default()
    }

    /// An expression that calls no function, or only harmless ones, can change nothing that the cart sees, so it just runs. Anything else
    /// is undone from a copy of the heap, which is slower.
    fn without_side_effects(self, task: Task) -> Result<Outcome, EvalError> {
        if task.is_read_only {
            let outcome = self.attempt(task)?;
            if !outcome.needs_copy {
                return Ok(outcome);
            }
        }
        let (events, drew_tiles) = (self.host().events.len(), self.host().drew_tiles);
        // SAFETY: the frame does not move on between the two.
        unsafe {
            let before = MidFrameCopy::of(self.lua);
            let outcome = self.attempt(Task { may_call: true, ..task });
            before.put_back(self.host());
            self.host().events.truncate(events);
            self.host().drew_tiles = drew_tiles;
            outcome
        }
    }

    /// Runs a snippet with all its effects, and puts its value in `assigns`, if given.
    /// Unless `has_changed` comes back true, the prompt undoes it: so `1 + math.random()` shows a number, and uses none up.
    pub fn execute(
        self,
        text: &str,
        scope: Scope,
        assigns: Option<&Variable>,
    ) -> Result<Outcome, String> {
        let task = Task {
            assigns,
            may_call: true,
            is_read_only: false,
            ..Task::read_only(text, scope, Style::FULL)
        };
        // The checksum leaves out the objects that are made after these counts.
        // SAFETY: the state stands still.
        let (made, machine) =
            (unsafe { (*cw_hosting(self.lua)).counts }, self.host().machine.clone());
        // SAFETY: as above.
        let fingerprint = || unsafe { cw_fingerprint(self.lua, made.as_ptr()) };
        let (before, mut outcome) = (fingerprint(), self.attempt(task)?);
        let differs = || fingerprint() != before || self.host().machine.differs_from(&machine);
        outcome.has_changed = (outcome.is_statement || assigns.is_some()) && differs();
        if outcome.has_changed {
            // The snippet is not undone, and to run it again would give other values.
            for container in outcome.values.iter_mut().filter_map(|value| value.inside.as_mut()) {
                container.made_by = None;
                container.path = None;
            }
        }
        Ok(outcome)
    }

    fn prepare(self, snippet: &Snippet, scope: Scope) -> Prepared {
        let environment = Name { in_code: "_ENV".into(), as_written: "_ENV" };
        let names =
            snippet.names.iter().filter(|name| name.in_code != "_ENV").chain([&environment]);
        let mut bound: Vec<_> = names
            .map(|name| Bound {
                name: name.in_code.clone(),
                binding: self.resolve(name.as_written, scope),
            })
            .collect();
        bound.retain(|bound| !matches!(bound.binding, Binding::Global));
        let declared: String = bound.iter().map(|bound| format!("local {} ", bound.name)).collect();
        let parameters = if self.varargs(scope).is_some() { "..." } else { "" };
        let form = |alone: String| Form {
            wrapped: format!("{declared}return function({parameters}) {alone}\nend"),
            alone,
        };
        Prepared {
            as_expression: form(format!("return {}", snippet.code)),
            as_statement: form(snippet.code.clone()),
            bound,
        }
    }

    fn varargs(self, scope: Scope) -> Option<impl ExactSizeIterator<Item = *mut TValue>> {
        self.call_of(scope)?.varargs()
    }

    fn attempt(self, task: Task) -> Result<Outcome, EvalError> {
        let snippet = Snippet::new(task.text);
        let prepared = self.prepare(&snippet, task.scope);
        let (mut outcome, mut ran) = (Outcome::default(), Ok(()));
        // `Access` pauses the collector. Otherwise `execute`'s checksum would take a freed object for a change.
        let job = if task.is_read_only { Job::Scratch } else { Job::Access };
        // SAFETY: the state stands still.
        unsafe {
            let mut work = |_| ran = self.run_in_job(task, &prepared, &mut outcome);
            if run_job(self.lua, job, &mut work).is_err() {
                ran = Err(EvalError::Failed("that cannot be done here".into()));
            }
        }
        if self.host().stopped.is_some() {
            ran = Err(EvalError::Failed(String::new()));
        }
        ran.map_err(|error| self.as_told(error, task.text))?;
        if let [Shown { inside: Some(container), .. }] = &mut outcome.values[..] {
            container.path = self.as_prefix(task.text, task.scope);
        }
        for shown in outcome.values.iter_mut().chain(&mut outcome.listed) {
            if let Some(container) = &mut shown.inside {
                container.made_by =
                    Some(MadeBy { text: task.text.into(), is_read_only: task.is_read_only });
            }
        }
        Ok(outcome)
    }

    /// The error of the snippet `text`, or else the limit that has stopped it, in the words of whoever typed it.
    pub(super) fn as_told(self, error: EvalError, text: &str) -> EvalError {
        match (&self.host().stopped, error) {
            (Some(stopped), _) => EvalError::Failed(stopped.message.replace("this frame", "it")),
            (None, EvalError::Failed(why)) => EvalError::Failed(Snippet::new(text).as_written(why)),
            (None, unresolved) => unresolved,
        }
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
    /// In a job. Lua's errors jump out of it, so no value with a destructor may be live when Lua is called.
    unsafe fn run_in_job(
        self,
        task: Task,
        snippet: &Prepared,
        outcome: &mut Outcome,
    ) -> Result<(), EvalError> {
        let lua = self.lua;
        // SAFETY: plain stack work.
        unsafe {
            let compiles = |code: &str| compile(lua, "", code.as_bytes()) == ffi::LUA_OK;
            let is_expression = compiles(&snippet.as_expression.alone);
            outcome.is_statement = compiles(&snippet.as_statement.alone);
            if !is_expression && (!outcome.is_statement || task.assigns.is_some()) {
                // Both errors are on the stack. The one for an expression is clearer, unless this is plainly a statement.
                let mut words = code_tokens(task.text.as_bytes()).map(|it| it.text);
                let is_plainly_statement = task.assigns.is_none()
                    && words.any(|word| matches!(word, b"=" | b"then" | b"do"));
                return Err(self.failure(usize::from(!is_plainly_statement)));
            }
            if !is_expression && !task.may_call {
                outcome.needs_copy = true;
                return Ok(());
            }
            ffi::lua_settop(lua, 0);
            let form = if is_expression { &snippet.as_expression } else { &snippet.as_statement };
            if !compiles(&form.wrapped) {
                return Err(self.failure(0));
            }
            ffi::lua_call(lua, 0, 1);
            self.bind(snippet)?;
            ffi::lua_pushvalue(lua, 1);
            let count = self.varargs(task.scope).map_or(0, |slots| slots.len()) as c_int;
            ffi::luaL_checkstack(lua, count, c"too many values".as_ptr());
            for slot in self.varargs(task.scope).into_iter().flatten() {
                push(lua, *slot);
            }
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
            if let Some((container, page)) = task.to_list {
                // An earlier expression's object may have had the same serial.
                self.host().probes.forget_found();
                outcome.listed = self.list(container, task.scope, page);
            }
            ffi::lua_settop(lua, 2);
            self.copy_registers_back(snippet);
            if let Some(assigns) = task.assigns {
                self.assign(assigns);
            }
        }
        Ok(())
    }

    /// Has `keep` take an expression as a function, from the top of the stack. It is not called if there is none.
    pub(super) fn compile_expression(self, text: &str, keep: &dyn Fn()) {
        let prepared = self.prepare(&Snippet::new(text), Scope::Global);
        let Form { alone, wrapped } = &prepared.as_expression;
        // SAFETY: plain stack work, in a job.
        let mut work = |lua| unsafe {
            let compiles = |code: &str| compile(lua, "", code.as_bytes()) == ffi::LUA_OK;
            if compiles(alone) && compiles(wrapped) {
                ffi::lua_remove(lua, 1);
                ffi::lua_call(lua, 0, 1);
                if self.bind(&prepared).is_ok() {
                    keep();
                }
            }
        };
        // SAFETY: the state stands still.
        _ = unsafe { run_job(self.lua, Job::Unnoticed, &mut work) };
    }

    /// The snippet's function, at index 1.
    unsafe fn function(self) -> TValue {
        // SAFETY: the caller has put it there.
        unsafe { peek(self.lua, ffi::lua_gettop(self.lua) as usize - 1) }
    }

    /// Each upvalue of the snippet's function that stands for one of the cart's variables. A word of the snippet that is
    /// only a key, or a local of its own, is none.
    unsafe fn used(self, snippet: &Prepared) -> impl Iterator<Item = (c_int, &Bound)> {
        let find = |name: &[u8]| snippet.bound.iter().find(|bound| bound.name.as_bytes() == name);
        // SAFETY: the function is on the stack.
        let names = unsafe { upvalue_names(self.function()) };
        names.zip(0..).filter_map(move |(name, n)| Some((n, find(name)?)))
    }

    /// Makes the upvalues of the snippet's function the cart's variables.
    unsafe fn bind(self, snippet: &Prepared) -> Result<(), EvalError> {
        // SAFETY: the function is on the stack, and nothing here allocates in Lua.
        unsafe {
            let function = self.function().pointer::<LuaClosure>();
            for (n, Bound { name, binding }) in self.used(snippet) {
                let variable = match binding {
                    Binding::Unresolved(why) => return Err(EvalError::Unresolved(why.clone())),
                    Binding::Alike(_) if (*(*function).code).assigns_upvalue(n as usize) => {
                        return Err(EvalError::Unresolved(self.ambiguity_of(name)));
                    }
                    Binding::Local(variable) | Binding::Alike(variable) => variable,
                    Binding::Global => continue,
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

    /// A local on the stack is copied in and back. An upvalue joined to it would dangle, since the cart's bytecode does not
    /// know that it must close one.
    unsafe fn copy_registers_back(self, snippet: &Prepared) {
        // SAFETY: the function is on the stack, and nothing here allocates in Lua.
        unsafe {
            let code = &*(*self.function().pointer::<LuaClosure>()).code;
            for (n, bound) in self.used(snippet).filter(|(n, _)| code.assigns_upvalue(*n as usize))
            {
                if let Binding::Local(variable) = &bound.binding
                    && let Some(Slot::Register(register)) = self.slot(variable)
                {
                    ffi::lua_getupvalue(self.lua, 1, n + 1);
                    *register = peek(self.lua, 0);
                    ffi::lua_pop(self.lua, 1);
                }
            }
        }
    }

    /// The error at `depth` on the stack, without the position in the snippet.
    pub(super) unsafe fn failure(self, depth: usize) -> EvalError {
        // SAFETY: the caller has put it there.
        let error = unsafe { peek(self.lua, depth) };
        if error.basic_type() != ffi::LUA_TSTRING {
            return EvalError::Failed(self.show(&error, Style::LINE));
        }
        // SAFETY: it is a string.
        let text = String::from_utf8_lossy(unsafe { string_bytes(error.pointer()) });
        let own = text.strip_prefix(':').and_then(|rest| rest.split_once(": "));
        // The snippet's variables are upvalues only by the way that it is run.
        let own = own.map(|(_, message)| message.replace("(upvalue '", "(local '"));
        let program = &self.host().program;
        EvalError::Failed(own.unwrap_or_else(|| {
            program.cart.with_origin(&text, &format!("{}:", program.main_chunk()))
        }))
    }
}
