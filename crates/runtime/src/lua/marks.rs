//! The interpreter's way to the [`Probes`](super::probe::Probes): marks on its instructions, and the calls that
//! `c/hosting.h` declares.

use std::ffi::c_int;
use std::sync::Arc;

use cartwheel_machine::machine::{Effect, Machine};
use mlua::ffi::lua_State;

use super::covering::CoveredChunk;
use super::host::Host;
use super::inspector::Inspector;
use super::layout::{Proto, Serial, TValue, cw_hosting, cw_stop};
use super::outline::Shape;
use super::probe::{FirstCall, Mark, Observer, Traps};
use super::stack::calls_in;
use crate::watchdog::Reason;

unsafe extern "C" {
    fn cw_set_mark(proto: *mut Proto, pc: c_int, mark: c_int);
    fn cw_each_started_proto(
        lua: *mut lua_State,
        visit: unsafe extern "C" fn(*mut lua_State, *mut Proto),
    );
}

/// Has the code that runs from now on, in `lua` if there is one yet, stop at these traps.
///
/// # Safety
/// `lua` is null, or the idle state of `host`.
pub unsafe fn set_traps(host: *mut Host, lua: *mut lua_State, traps: Option<Arc<Traps>>) {
    // SAFETY: the caller says so, and the host is not borrowed while Lua calls back.
    unsafe {
        let probes = &mut (*host).probes;
        let is_same = probes.traps.as_ref().map(Arc::as_ptr) == traps.as_ref().map(Arc::as_ptr);
        let (is_marked, has_marks) = (probes.is_marked && is_same, traps.is_some());
        probes.traps = traps;
        probes.is_marked = true;
        if !is_marked && !lua.is_null() && (has_marks || (*cw_hosting(lua)).has_marks != 0) {
            (*cw_hosting(lua)).has_marks = has_marks.into();
            cw_each_started_proto(lua, cw_on_start);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cw_on_start(lua: *mut lua_State, proto: *mut Proto) {
    // SAFETY: no Lua code runs here, and the function has its ops.
    unsafe {
        let (Host { probes, program, .. }, function) = (Host::of(lua), &*proto);
        let source = program.source_of(function);
        for (pc, starts_line) in function.line_starts().into_iter().enumerate() {
            let mark = probes.traps.as_ref().and_then(|traps| {
                let mark = match source.as_ref().filter(|_| starts_line) {
                    Some(source) if (traps.has_breakpoint)(source, function.line_at(pc)) => {
                        Mark::Breakpoint
                    }
                    _ if starts_line => Mark::Line,
                    _ => Mark::Instruction,
                };
                // Whoever looks between lines must get a look after the last one too.
                (mark >= traps.least || traps.least == Mark::Line && function.returns_at(pc))
                    .then_some(mark)
            });
            cw_set_mark(proto, pc as c_int, mark.map_or(0, |mark| mark as c_int));
        }
    }
}

/// Calls the observer, if there is one. It is out of the host meanwhile, so that code which it runs meets no trap.
///
/// # Safety
/// `lua` belongs to a [`Vm`](super::Vm), and stands still.
pub unsafe fn with_observer<T>(
    lua: *mut lua_State,
    tell: impl FnOnce(&mut dyn Observer, Inspector) -> T,
) -> Option<T> {
    // SAFETY: the caller says so.
    let game = unsafe { Inspector::new(lua) };
    let mut observer = game.host().probes.observer.take()?;
    let answer = tell(&mut *observer, game);
    game.host().probes.observer = Some(observer);
    Some(answer)
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn cw_on_mark(lua: *mut lua_State, mark: Mark) {
    // SAFETY: the state is at a trap, and the observer is back before Lua unwinds.
    unsafe {
        if with_observer(lua, |observer, game| observer.at_trap(game, mark)) == Some(true) {
            Host::of(lua).services.watchdog.stop(Reason::Interrupted);
            cw_stop(lua);
        }
    }
}

/// Does a console function's `work` to the machine, timed and observed as the host wants.
///
/// # Safety
/// As for [`with_observer`].
pub unsafe fn apply_instrumented(
    lua: *mut lua_State,
    effect: Effect,
    arguments: &[TValue],
    work: &mut dyn FnMut(&mut Machine),
) {
    // SAFETY: the caller says so.
    unsafe {
        let host = Host::of(lua);
        let started = host.drawing.filter(|_| effect.is_drawing()).map(|_| host.services.now());
        if with_observer(lua, |observer, game| observer.at_effect(game, effect, arguments, work))
            .is_none()
        {
            work(&mut Host::of(lua).machine);
        }
        if let (Host { drawing: Some(total), services, .. }, Some(started)) =
            (Host::of(lua), started)
        {
            *total += services.now() - started;
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cw_on_sample(lua: *mut lua_State) {
    // SAFETY: no Lua code runs here.
    let host = unsafe { Host::of(lua) };
    let count = host.services.watchdog.take_samples();
    host.probes.sampler.clone().inspect(|sampler| sampler(Some(lua), count));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cw_on_free(lua: *mut lua_State) {
    // SAFETY: no Lua code runs here.
    unsafe { Host::of(lua) }.probes.forget_found();
}

/// An instruction is about to run for the first time.
pub unsafe extern "C" fn on_first_run(lua: *mut lua_State, proto: Serial, pc: c_int) {
    // SAFETY: no Lua code runs here.
    let host = unsafe { Host::of(lua) };
    if let Some(ids) = &mut host.coverage {
        ids.push(proto << 24 ^ pc as u64);
    }
    // Lasting ops are decoded once for all plays, so they tell of first calls themselves.
    let is_first_call = pc == 0 && host.probes.first_calls.is_some() && host.lasting_ops.is_none();
    if host.options.coverage.is_none() && !is_first_call {
        return;
    }
    // SAFETY: the instruction's function is the one that is running.
    let Some(function) = unsafe { calls_in(lua) }.next().and_then(|call| call.code()) else {
        return;
    };
    if is_first_call {
        note_first_call(host, function);
    }
    let Host { options, probes, program, .. } = host;
    let Some((coverage, source)) = options.coverage.as_ref().zip(program.source_of(function))
    else {
        return;
    };
    let known = probes.covered.iter().position(|chunk| chunk.source.is(&source));
    let index = known.unwrap_or_else(|| {
        probes.covered.push(CoveredChunk::add(source, coverage));
        probes.covered.len() - 1
    });
    probes.covered[index].note(function, pc as usize, coverage);
}

pub(super) fn note_first_call(host: &mut Host, function: &Proto) {
    if let Some(calls) = &mut host.probes.first_calls
        && let Some(source) = host.program.source_of(function)
    {
        let frame = host.machine.frames_finished + 1;
        calls.push(FirstCall { source, shape: Shape::of(function), frame });
    }
}
