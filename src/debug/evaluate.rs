//! Running a person's line of Lua in the cart's state.
//!
//! The line is compiled inside a chunk that declares a local for each of the cart's variables that it names.
//! Those are then made the very same variables, so a function that the line defines keeps working.

use std::cell::Cell as Flag;
use std::ffi::c_int;

use memchr::memmem;
use mlua::ffi::{self, lua_CFunction, lua_Debug, lua_State};

use super::here::Here;
use super::variables::{Holder, Shown, Slot, Variable};
use crate::cart::tokens::code_tokens;
use crate::lua::layout::{Cell, Counts, LuaClosure, cw_hosting, peek, push, string_bytes};
use crate::lua::lines::CodeLines;
use crate::lua::names::upvalue_names;
use crate::lua::show::{Style, is_name};
use crate::lua::{Host, Job, Still, compile};

/// Where the objects of a look count from: apart from the cart's, and from the host's lasting ones.
const LOOKING_COUNTS: Counts = [3 << 39; _];
/// What a cart must say if it is to notice when the collector runs.
const COLLECTOR_WORDS: [&str; 3] = ["collectgarbage", "__mode", "__gc"];

unsafe extern "C" {
    fn cw_aside(lua: *mut lua_State, function: lua_CFunction, holds_collector: c_int) -> c_int;
    fn cw_share_cell(lua: *mut lua_State, closure: *mut LuaClosure, n: c_int, cell: *mut Cell);
    fn cw_fingerprint(lua: *mut lua_State, made: *const u64) -> u64;
}

thread_local! {
    /// How many functions the line has begun to call, itself included.
    static CALLS: Flag<u32> = const { Flag::new(0) };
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
}

#[derive(Clone, Copy)]
struct Task<'a> {
    text: &'a str,
    level: usize,
    style: Style,
    target: Option<&'a Variable>,
    to_list: Option<&'a Holder>,
    may_call: bool,
    is_look: bool,
}

impl Here<'_> {
    /// The values of a line, which leaves no trace in the game.
    pub fn look(self, text: &str, level: usize, style: Style) -> Result<Vec<Shown>, String> {
        self.unnoticed(text, level, style, None).map(|outcome| outcome.values)
    }

    /// As [`list`](Self::list), for a holder that an expression may have made.
    pub fn look_into(self, holder: &Holder) -> Vec<Shown> {
        let Some((text, level)) = &holder.maker else { return self.list(holder) };
        self.unnoticed(text, *level, Style::GLANCE, Some(holder))
            .map(|it| it.listed)
            .unwrap_or_default()
    }

    /// An expression that calls nothing can only make garbage. Whatever else is done on a copy, which is slower.
    fn unnoticed(
        self,
        text: &str,
        level: usize,
        style: Style,
        to_list: Option<&Holder>,
    ) -> Result<Outcome, String> {
        let task =
            Task { text, level, style, target: None, to_list, may_call: false, is_look: true };
        if !self.cart_sees_collector() {
            let outcome = self.evaluate(task);
            if CALLS.get() < 2 {
                return outcome;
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
        level: usize,
        target: Option<&Variable>,
    ) -> Result<Outcome, String> {
        let task = Task {
            text,
            level,
            style: Style::FULL,
            target,
            to_list: None,
            may_call: true,
            is_look: false,
        };
        // SAFETY: the state stands still.
        let (made, machine) =
            (unsafe { (*cw_hosting(self.lua)).counts }, self.host().machine.clone());
        // SAFETY: as above.
        let fingerprint = || unsafe { cw_fingerprint(self.lua, made.as_ptr()) };
        let (before, outcome) = (fingerprint(), self.evaluate(task)?);
        let differs = || fingerprint() != before || self.host().machine.differs_from(&machine);
        Ok(Outcome {
            has_changed: (outcome.is_statement || target.is_some()) && differs(),
            ..outcome
        })
    }

    fn evaluate(self, task: Task) -> Result<Outcome, String> {
        let mut names: Vec<_> =
            code_tokens(task.text.as_bytes()).map(|it| it.text).filter(|it| is_name(it)).collect();
        names.push(b"_ENV");
        names.sort();
        names.dedup();
        let bound: Vec<_> = names
            .iter()
            .filter_map(|name| Some((*name, self.resolve(name, task.level)?)))
            .collect();
        let declared: String =
            bound.iter().map(|(name, _)| format!("local {} ", name.escape_ascii())).collect();
        let forms = [format!("return {}", task.text), task.text.into()];
        let wrapped =
            forms.each_ref().map(|form| format!("{declared}return function() {form}\nend"));
        // Of two complaints, that about an expression is the clearer unless it is plainly none.
        let mut words = code_tokens(task.text.as_bytes()).map(|it| it.text);
        let is_plainly_statement =
            task.target.is_none() && words.any(|word| [&b"="[..], b"then", b"do"].contains(&word));

        let (mut outcome, mut error) = (Outcome::default(), None);
        CALLS.set(0);
        // SAFETY: plain stack work in a protected call. What is owned lives outside it, or is made once Lua is done.
        let mut job = |lua| unsafe {
            let mut fail = |at| error = Some(self.message(at));
            let compiles =
                forms.each_ref().map(|form| compile(lua, "", form.as_bytes()) == ffi::LUA_OK);
            let [is_expression, is_statement] = compiles;
            outcome.is_statement = is_statement;
            if !is_expression && (!is_statement || task.target.is_some()) {
                return fail(usize::from(!is_plainly_statement));
            }
            if !is_expression && !task.may_call {
                return CALLS.set(2);
            }
            ffi::lua_settop(lua, 0);
            if compile(lua, "", wrapped[usize::from(!is_expression)].as_bytes()) != ffi::LUA_OK {
                return fail(0);
            }
            ffi::lua_call(lua, 0, 1);
            self.each_bound(&bound, |n, slot| match slot.cell() {
                Some(cell) => cw_share_cell(lua, peek(lua, 0).pointer(), n, cell),
                None => {
                    push(lua, slot.value());
                    ffi::lua_setupvalue(lua, 1, n + 1);
                }
            });
            ffi::lua_pushvalue(lua, 1);
            ffi::lua_sethook(lua, (!task.may_call).then_some(refuse_calls), ffi::LUA_MASKCALL, 0);
            let status = ffi::lua_pcall(lua, 0, ffi::LUA_MULTRET, 0);
            ffi::lua_sethook(lua, None, 0, 0);
            if status != ffi::LUA_OK {
                return fail(0);
            }
            let count = ffi::lua_gettop(lua) as usize - 1;
            outcome.values =
                (0..count).rev().map(|depth| self.shown(&peek(lua, depth), task.style)).collect();
            outcome.listed = task.to_list.map(|holder| self.list(holder)).unwrap_or_default();
            ffi::lua_settop(lua, 2);
            // A local on the stack cannot be shared, as its function would never close it. So it is copied back.
            self.each_bound(&bound, |n, slot| {
                if let Slot::Register(register) = slot {
                    ffi::lua_getupvalue(lua, 1, n + 1);
                    *register = peek(lua, 0);
                    ffi::lua_pop(lua, 1);
                }
            });
            task.target.inspect(|target| self.assign(target));
        };
        // SAFETY: the job outlives the call, and the counts are swapped while nothing runs.
        let status = unsafe {
            let (counts, mut other) = (&raw mut (*cw_hosting(self.lua)).counts, LOOKING_COUNTS);
            let mut swap_counts = || task.is_look.then(|| counts.swap(&mut other));
            swap_counts();
            let waiting = self
                .host()
                .job
                .replace(std::mem::transmute::<*mut Job, *mut Job<'static>>(&mut job));
            let status = cw_aside(self.lua, Host::run_job, (!task.is_look).into());
            self.host().job = waiting;
            swap_counts();
            status
        };
        let stopped =
            self.host().stopped.as_ref().map(|error| error.message.replace("this frame", "it"));
        if let Some(message) =
            stopped.or(error).or((status != ffi::LUA_OK).then(|| "that cannot be done here".into()))
        {
            return Err(message);
        }
        let made_here = outcome
            .values
            .iter_mut()
            .chain(&mut outcome.listed)
            .filter_map(|it| it.inside.as_mut());
        made_here.for_each(|holder| holder.maker = Some((task.text.into(), task.level)));
        Ok(outcome)
    }

    /// Gives `work` each upvalue of the function at index 1 that stands for one of the cart's variables.
    unsafe fn each_bound(self, bound: &[(&[u8], Variable)], mut work: impl FnMut(c_int, Slot)) {
        // SAFETY: the caller has put the function there.
        let names =
            unsafe { upvalue_names(peek(self.lua, ffi::lua_gettop(self.lua) as usize - 1)) };
        for (name, n) in names.zip(0..) {
            if let Some(slot) = bound.iter().find(|it| it.0 == name).and_then(|it| self.slot(&it.1))
            {
                work(n, slot);
            }
        }
    }

    /// The error at `depth` on the stack, without the position in the line.
    unsafe fn message(self, depth: usize) -> String {
        // SAFETY: the caller has put it there.
        let error = unsafe { peek(self.lua, depth) };
        if error.basic_type() != ffi::LUA_TSTRING {
            return self.show(&error, Style::LINE);
        }
        // SAFETY: it is a string.
        let text = String::from_utf8_lossy(unsafe { string_bytes(error.pointer()) });
        let own = text.strip_prefix(':').and_then(|rest| rest.split_once(": "));
        // The line's variables are upvalues only by the way that it is run.
        let own = own.map(|(_, message)| message.replace("(upvalue '", "(local '"));
        let program = &self.host().program;
        own.unwrap_or_else(|| {
            program.cart.with_origin(&text, &format!("{}:", program.main_chunk()))
        })
    }
}

unsafe extern "C-unwind" fn refuse_calls(lua: *mut lua_State, _: *mut lua_Debug) {
    if CALLS.replace(CALLS.get() + 1) > 0 {
        // SAFETY: a hook may raise an error, and has room on the stack.
        unsafe {
            ffi::lua_pushnil(lua);
            ffi::lua_error(lua);
        }
    }
}

/// Splits the end of a line, such as `f(hero.body.x`, into the table before the last dot and the name begun after it.
pub fn names_after(line: &str) -> (&str, &str) {
    let start =
        line.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.:[]".contains(c)).len();
    let path = line[start..].rsplit("..").next().unwrap_or_default();
    // A bracket that is still open begins a new expression.
    let path = path
        .rsplit_once('[')
        .filter(|(_, inside)| !inside.contains(']'))
        .map_or(path, |(_, inside)| inside);
    path.rsplit_once(['.', ':']).unwrap_or(("", path))
}

/// Checks that `text` is an expression, without running it.
///
/// # Errors
/// With Lua's complaint.
pub fn check_expression(text: &str) -> Result<(), String> {
    CodeLines::of(format!("return {text}").as_bytes()).map(drop)
}
