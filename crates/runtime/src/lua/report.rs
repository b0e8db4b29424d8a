//! Turning a failure in Lua into a [`CartError`], while the stack still shows where it happened.
//! Looking at the stack allocates nothing in Lua, so it works when the heap is full too.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::call::string_at;
use super::heap::Heap;
use super::host::{Host, TRACE_LIMIT};
use super::layout::cw_stop;
use super::marks::with_observer;
use super::program::Program;
use super::show::{Style, show};
use super::stack::{Call, Local, calls};
use crate::error::{CartError, ErrorKind, Location};
use crate::watchdog::{Reason, timeout_message};

const MOST_CALLS_SHOWN: usize = 12;
const MOST_LOCALS_SHOWN: usize = 16;
const DEEPEST_LEVEL: c_int = 400;
const LONGEST_MESSAGE: usize = 4000;
const LONGEST_SOURCE_LINE: usize = 160;

/// The message handler of every call from outside.
pub unsafe extern "C-unwind" fn on_error(lua: *mut lua_State) -> c_int {
    // SAFETY: plain stack work, and nothing is owned until Lua is done.
    unsafe {
        ffi::lua_settop(lua, 1);
        if ffi::lua_type(lua, 1) != ffi::LUA_TSTRING {
            ffi::luaL_callmeta(lua, 1, c"__tostring".as_ptr());
            string_at(lua, -1);
        }
        Host::of(lua).raised = Some(describe(lua));
        with_observer(lua, |observer, game| observer.at_failure(game));
    }
    1
}

/// Called just before Lua unwinds because it was told to stop, or has no memory left.
pub unsafe extern "C" fn on_stop(lua: *mut lua_State, out_of_memory: c_int) {
    // SAFETY: no Lua code runs here.
    let host = unsafe { Host::of(lua) };
    if out_of_memory != 0 {
        let mut heap = std::ptr::null_mut();
        // SAFETY: the allocator's data is the VM's heap.
        let was_refused = unsafe {
            ffi::lua_getallocf(lua, &mut heap);
            (*heap.cast::<Heap>()).was_refused
        };
        host.services.watchdog.stop(if was_refused { Reason::System } else { Reason::Heap });
    }
    if host.stopped.is_none() {
        let mut error =
            stop_error(host, host.services.watchdog.reason().unwrap_or(Reason::Interrupted));
        // SAFETY: the state is alive.
        unsafe { add_traceback(lua, &host.program, host.entry, &mut error) };
        host.stopped = Some(error);
        // SAFETY: as above.
        unsafe { with_observer(lua, |observer, game| observer.at_failure(game)) };
    }
}

/// What a protected call that has ended with Lua's `status` comes to.
///
/// # Safety
/// `lua` belongs to a [`Vm`](super::Vm), and has any error on top of its stack.
#[inline]
pub unsafe fn outcome(lua: *mut lua_State, status: c_int) -> Result<(), CartError> {
    // SAFETY: the caller says so.
    let host = unsafe { Host::of(lua) };
    if status == ffi::LUA_OK {
        // The collector cuts its work short once the code is told to stop, so that must end in an error too.
        let told = || Some(stop_error(host, host.services.watchdog.reason()?));
        return host.stopped.clone().or_else(told).map_or(Ok(()), Err);
    }
    if status != ffi::LUA_ERRRUN {
        host.raised = None;
    }
    // SAFETY: as above.
    Err(unsafe { take_error(lua, ErrorKind::Runtime) })
}

/// Pops the error. It is of this `kind`, unless a limit or the message handler knows better.
///
/// # Safety
/// As for [`outcome`].
#[cold]
pub unsafe fn take_error(lua: *mut lua_State, kind: ErrorKind) -> CartError {
    // SAFETY: the caller says so.
    unsafe {
        let host = Host::of(lua);
        let known = host.stopped.clone().or(host.raised.take());
        let error = known.unwrap_or_else(|| CartError { kind, ..describe(lua) });
        ffi::lua_pop(lua, 1);
        error
    }
}

pub fn stop_error(host: &Host, reason: Reason) -> CartError {
    let limits = host.options.limits;
    let (kind, message) = match reason {
        Reason::Timeout => {
            let limit = host.services.watchdog.exceeded_limit().or(limits.timeout);
            (ErrorKind::Timeout, timeout_message(limit.unwrap_or_default()))
        }
        Reason::Interrupted => (ErrorKind::Interrupted, "interrupted".into()),
        Reason::Heap => (
            ErrorKind::HeapLimit,
            format!("not enough memory: the heap is at its limit of {} MB", limits.memory >> 20),
        ),
        Reason::System => {
            (ErrorKind::Memory, "not enough memory: the system has no more to give".into())
        }
        Reason::Trace => (
            ErrorKind::Memory,
            format!("`trace` passed its limit of {} MB in one frame", TRACE_LIMIT >> 20),
        ),
    };
    CartError::new(kind, message)
}

/// # Safety
/// `lua` is running a binding, with nothing to drop.
pub unsafe fn stop_if_told(lua: *mut lua_State) {
    // SAFETY: the caller says so.
    unsafe {
        if Host::of(lua).services.watchdog.reason().is_some() {
            cw_stop(lua);
        }
    }
}

/// The error whose value is on top of the stack.
///
/// # Safety
/// `lua` belongs to a [`Vm`](super::Vm).
pub unsafe fn describe(lua: *mut lua_State) -> CartError {
    // SAFETY: only a string is read as one, and no Lua code runs.
    unsafe {
        let text = match ffi::lua_type(lua, -1) {
            ffi::LUA_TSTRING => shortened(string_at(lua, -1).unwrap_or_default(), LONGEST_MESSAGE),
            kind => format!(
                "an error was raised with a {} value",
                CStr::from_ptr(ffi::lua_typename(lua, kind)).to_string_lossy()
            ),
        };
        let host = Host::of(lua);
        let (mut message, mut location) = (text.trim_end(), None);
        // `coroutine.wrap` puts its caller's position before the real one.
        while let Some((inner, rest)) = split_position(&host.program, message) {
            location = Some(inner);
            message = rest;
        }
        let mut error = CartError { location, ..CartError::new(ErrorKind::Runtime, message) };
        if message.contains("(to close '") && text.starts_with(host.program.main_chunk()) {
            error.message = host.program.cart.with_origin(&error.message, "line ");
        }
        // Lua shows only the first byte of such a character, and the line looks fine.
        if [r"near '<\194>'", r"near '<\226>'"].iter().any(|end| message.ends_with(end)) {
            error.message += " (a no-break space, curly quote or the like: type it again in ASCII)";
        }
        add_traceback(lua, &host.program, host.entry, &mut error);
        error
    }
}

/// Reads the `chunk:line: ` that starts a message, if the chunk is one of the cart's files.
fn split_position<'a>(program: &Program, message: &'a str) -> Option<(Location, &'a str)> {
    message.match_indices(": ").find_map(|(end, _)| {
        let (chunk, line) = message[..end].rsplit_once(':')?;
        Some((locate(program, chunk, line.parse().ok()?)?, &message[end + 2..]))
    })
}

/// `chunk` is as Lua shows it, which cuts a long name down to its end.
fn locate(program: &Program, chunk: &str, line: u32) -> Option<Location> {
    let main = (program.main_chunk(), program.cart.name(), program.cart.code());
    let modules = program.modules.values().map(|required| &required.module);
    let modules = modules.map(|module| (&*module.relative, &*module.name, &*module.source));
    let tail =
        chunk.strip_prefix("...").map(|tail| tail.trim_start_matches(char::REPLACEMENT_CHARACTER));
    let (name, file, code) = std::iter::once(main)
        .chain(modules)
        .find(|(name, ..)| *name == chunk || tail.is_some_and(|tail| name.ends_with(tail)))?;
    let source = code.split(|&byte| byte == b'\n').nth((line as usize).checked_sub(1)?);
    let as_written = |text: &[u8]| {
        let mut text = text.to_vec();
        crate::cart::flips::set(&mut text, "");
        text
    };
    let source = source
        .map(|text| shortened(as_written(text).trim_ascii(), LONGEST_SOURCE_LINE))
        .filter(|text| !text.is_empty());
    let (file, line) =
        if name == main.0 { program.cart.origin(line as usize) } else { (file, line as usize) };
    Some(Location { file: file.into(), line: line as u32, source })
}

unsafe fn add_traceback(
    lua: *mut lua_State,
    program: &Program,
    entry: Option<&CStr>,
    error: &mut CartError,
) {
    // SAFETY: the caller says so.
    error.locals = unsafe { locals_of_failure(lua, program) };
    let entry = entry.and_then(|name| name.to_str().ok());
    let mut calls: Vec<(String, usize)> = Vec::new();
    for level in 0..DEEPEST_LEVEL {
        // SAFETY: `lua_Debug` is plain data, and its strings live as long as the frame.
        let (info, chunk, name, is_outermost) = unsafe {
            let mut info: ffi::lua_Debug = std::mem::zeroed();
            let is_outermost = ffi::lua_getstack(lua, level + 1, &mut info) == 0;
            if ffi::lua_getstack(lua, level, &mut info) == 0 {
                break;
            }
            ffi::lua_getinfo(lua, c"Slnt".as_ptr(), &mut info);
            let text = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
            let (chunk, name) =
                (text(info.short_src.as_ptr()), (!info.name.is_null()).then(|| text(info.name)));
            (info, chunk, name, is_outermost && ffi::lua_isyieldable(lua) == 0)
        };
        let Some(at) =
            u32::try_from(info.currentline).ok().and_then(|line| locate(program, &chunk, line))
        else {
            continue;
        };
        let function =
            match name.as_deref().or(entry.filter(|_| is_outermost && info.istailcall == 0)) {
                _ if info.linedefined == 0 => "the top level".into(),
                Some(name) if name != "?" => format!("function '{name}'"),
                _ => {
                    let start = locate(program, &chunk, info.linedefined as u32);
                    format!("the function from line {}", start.map_or(0, |start| start.line))
                }
            };
        let call = format!("{}:{}: in {function}", at.file, at.line);
        error.location.get_or_insert(at);
        match calls.last_mut() {
            Some((last, repeats)) if *last == call => *repeats += 1,
            _ => calls.push((call, 1)),
        }
        if calls.len() > MOST_CALLS_SHOWN {
            calls[MOST_CALLS_SHOWN].0 = "...".into();
            break;
        }
    }
    let shown = |(call, repeats)| if repeats > 1 { format!("{call} (recursively)") } else { call };
    error.traceback = calls.into_iter().map(shown).collect();
}

/// The last to be declared are the likeliest to matter.
unsafe fn locals_of_failure(lua: *mut lua_State, program: &Program) -> Vec<(String, String)> {
    let has_file = |call: &Call| call.code().and_then(|code| program.source_of(code)).is_some();
    // SAFETY: the state stands still.
    unsafe {
        let locals: Vec<_> = calls(lua).find(has_file).into_iter().flat_map(Call::locals).collect();
        let last = &locals[locals.len().saturating_sub(MOST_LOCALS_SHOWN)..];
        let shown = |Local { name, slot, .. }: &Local| {
            (String::from_utf8_lossy(name).into(), show(&**slot, Style::GLANCE, Some(program)))
        };
        last.iter().filter(|it| it.name != b"_").map(shown).collect()
    }
}

fn shortened(text: &[u8], most: usize) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(most)]);
    if text.len() > most { format!("{start}...") } else { start.into_owned() }
}
