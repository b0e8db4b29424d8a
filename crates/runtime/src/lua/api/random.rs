//! `math.random` and `math.randomseed`, over the machine's own generator.

use cartwheel_machine::machine::Effect;
use cartwheel_machine::rng::Rng;
use mlua::ffi;

use crate::lua::Host;
use crate::lua::call::{Call, Returns, c_function, expect, float, integer};

/// Never inlined, so that all get the one address by which compiled code knows it.
#[inline(never)]
pub fn function() -> ffi::lua_CFunction {
    c_function!(random)
}

#[inline(always)]
fn random(call: &mut Call) -> Returns {
    // Every call draws, even one that fails.
    let mut drawn = call.apply(Effect::Random, |machine| machine.rng.draw());
    // A web page does not reload.
    if !cfg!(target_family = "wasm") && call.host().dealer.is_some() {
        // SAFETY: the state is running this function, and dealing runs no Lua code.
        call.with_state(|lua| unsafe {
            if let Some(dealer) = &mut Host::of(lua).dealer {
                drawn = dealer.deal(lua, drawn);
            }
        });
    }
    let unit = f64::from(drawn) / 2_147_483_648.0;
    let count = call.count as i32;
    if count == 0 {
        return call.give([float(unit)]);
    }
    expect(count <= 2, c"wrong number of arguments")?;
    // SAFETY: the indices are those of arguments, and an error leaves nothing to drop.
    let (low, span) = call.with_state(|lua| unsafe {
        let low = if count == 2 { ffi::luaL_checkinteger(lua, 1) } else { 1 };
        let high = ffi::luaL_checkinteger(lua, count);
        let span = high.checked_sub(low).filter(|&span| span >= 0).unwrap_or_else(|| {
            let problem = if high < low { c"interval is empty" } else { c"interval too large" };
            ffi::luaL_argerror(lua, 1, problem.as_ptr()).into()
        });
        (low, span)
    });
    call.give([integer(low.wrapping_add((unit * (span as f64 + 1.0)) as i64))])
}

pub fn randomseed(call: &mut Call) -> Returns {
    // SAFETY: an error leaves nothing to drop.
    let seed = call.with_state(|lua| unsafe { ffi::luaL_checknumber(lua, 1) });
    // Out of range, x86 gives the most negative integer, whose low bits are 0.
    let seed = if seed.abs() < i64::MAX as f64 { seed as i64 as u32 } else { 0 };
    if let Some(dealer) = &mut call.host().dealer {
        dealer.seed = Some(seed);
    }
    call.apply(Effect::Random, move |machine| {
        machine.rng = Rng::seeded(seed);
        machine.rng.draw();
    });
    Ok(0)
}
