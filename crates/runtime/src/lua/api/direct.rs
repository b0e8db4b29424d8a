//! The console's smallest functions, as compiled code calls them: with numbers for arguments, and without a frame.

use cartwheel_machine::gfx::mget;
use mlua::ffi::lua_State;

use crate::lua::compile::Direct;
use crate::lua::host::Host;

macro_rules! direct {
    ($name:literal, $arity:literal, $has_result:literal, $body:expr) => {{
        unsafe extern "C" fn body(lua: *mut lua_State, a: i64, b: i64, c: i64) -> i64 {
            let work: fn(&mut Host, [i32; 3]) -> u8 = $body;
            // As `Call::int` has it.
            let int = |number| i32::try_from(number).unwrap_or(i32::MIN);
            // SAFETY: only the compiled code of a `Vm` calls this.
            work(unsafe { Host::of(lua) }, [int(a), int(b), int(c)]).into()
        }
        let function =
            super::functions().find(|(name, _)| *name == $name).expect("the console has it").1;
        Direct { function, arity: $arity, has_result: $has_result, body }
    }};
}

fn poke<const BITS: i32>(host: &mut Host, [cell, value, _]: [i32; 3]) -> u8 {
    host.machine.ram.poke(cell, value as u8, BITS);
    0
}

pub fn all() -> Vec<Direct> {
    vec![
        direct!(c"pix", 3, false, |host, [x, y, colour]| {
            host.machine.canvas().pix(x, y, colour);
            0
        }),
        direct!(c"pix", 2, true, |host, [x, y, _]| host.read_pixel(x, y)),
        direct!(c"peek", 1, true, |host, [cell, ..]| host.peek(cell, 8)),
        direct!(c"peek4", 1, true, |host, [cell, ..]| host.peek(cell, 4)),
        direct!(c"peek2", 1, true, |host, [cell, ..]| host.peek(cell, 2)),
        direct!(c"peek1", 1, true, |host, [cell, ..]| host.peek(cell, 1)),
        direct!(c"mget", 2, true, |host, [x, y, _]| mget(&host.machine.ram, x, y)),
        direct!(c"poke", 2, false, poke::<8>),
        direct!(c"poke4", 2, false, poke::<4>),
    ]
}
