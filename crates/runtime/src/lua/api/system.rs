//! Bindings for the log, the clocks, and ending or restarting the cart.

use cartwheel_machine::machine::Effect;

use crate::lua::call::{Call, Returns, expect, float};
use crate::lua::layout::{cw_hosting, tag};
use crate::lua::report;
use crate::lua::waiting::wait_in;

/// A third argument by which the bundled libraries make a trace a warning. TIC-80 ignores it.
const WARNING_MARK: &[u8] = b"cartwheel.warning";

pub fn trace(call: &mut Call) -> Returns {
    expect(call.count >= 1, c"invalid params, trace(text,[color])\n")?;
    let is_warning = call.count == 3 && call.tag(2) == tag::SHORT_STRING;
    let is_warning = is_warning && call.string(2) == Some(WARNING_MARK);
    let text = call.text();
    call.apply(Effect::Trace, |_| ());
    call.host().trace(text, is_warning);
    // SAFETY: the state is running this call.
    call.with_state(|lua| unsafe { report::stop_if_told(lua) });
    Ok(0)
}

pub fn time(call: &mut Call) -> Returns {
    let may_wait = call.machine().clock.suspects_wait();
    // SAFETY: the state is running this call.
    let (steps, wait) = call.with_state(|lua| unsafe {
        ((*cw_hosting(lua)).steps, if may_wait { wait_in(lua) } else { None })
    });
    let host = call.host();
    let milliseconds = match host.wall_clock() {
        Some(clock) => clock().saturating_sub(host.machine.wall_start).as_secs_f64() * 1000.0,
        None => host.machine.clock.read(steps, wait),
    };
    call.give([float(milliseconds)])
}

pub fn tstamp(call: &mut Call) -> Returns {
    let host = call.host();
    let elapsed =
        host.wall_clock().map_or(host.machine.frames_finished / 60, |clock| clock().as_secs());
    let seconds = host.options.setup.epoch.saturating_add(elapsed);
    call.give([float(seconds as f64)])
}

pub fn exit(call: &mut Call) -> Returns {
    call.machine().exited = true;
    Ok(0)
}

pub fn reset(call: &mut Call) -> Returns {
    call.machine().running = false;
    Ok(0)
}

pub fn dofile(_: &mut Call) -> Returns {
    Err(c"unknown method: \"dofile\"\n")
}

pub fn loadfile(_: &mut Call) -> Returns {
    Err(c"unknown method: \"loadfile\"\n")
}
