//! The console's functions as compiled code calls them: without a frame.

use std::ffi::CStr;

use cartwheel_machine::gfx::mget;
use mlua::ffi::{lua_CFunction, lua_State};

use super::{drawing, input, memory, random, tiles};
use crate::lua::call::Call;
use crate::lua::compile::{Body, Direct};
use crate::lua::host::Host;
use crate::lua::layout::{TValue, tag};

const NOTHING: Option<i32> = None;
const INTEGER: Option<i32> = Some(tag::INTEGER);
const BOOLEAN: Option<i32> = Some(tag::BOOLEAN);
const ANY_COUNT: usize = usize::MAX;

fn named(name: &CStr) -> lua_CFunction {
    super::functions().find(|it| it.0 == name).expect("the console has it").1
}

/// For the smallest functions, whose work is less than that of reading Lua's values.
macro_rules! in_registers {
    ($name:literal, $count:literal, $result:ident, $body:expr) => {{
        unsafe extern "C" fn body(lua: *mut lua_State, a: i64, b: i64, c: i64) -> i64 {
            let work: fn(&mut Host, [i32; 3]) -> u8 = $body;
            // As `Call::int` has it.
            let int = |number| i32::try_from(number).unwrap_or(i32::MIN);
            // SAFETY: only the compiled code of a `Vm` calls this.
            work(unsafe { Host::of(lua) }, [int(a), int(b), int(c)]).into()
        }
        let body = Body::InRegisters(body);
        Direct { function: named($name), arguments: $count..=$count, result: $result, body }
    }};
}

/// For a binding that succeeds whenever it has so many arguments, and makes no use of [`Call::with_state`].
macro_rules! on_stack {
    ($name:literal, $counts:expr, $result:ident, $binding:expr) => {{
        unsafe extern "C-unwind" fn body(lua: *mut lua_State, callee: *mut TValue, count: usize) {
            // SAFETY: only the compiled code of a `Vm` calls this.
            unsafe { Call::enter_without_frame(lua, callee, count, $binding) }
        }
        let body = Body::OnStack(body);
        Direct { function: named($name), arguments: $counts, result: $result, body }
    }};
}

fn poke<const BITS: i32>(host: &mut Host, [cell, value, _]: [i32; 3]) -> u8 {
    host.machine.ram.poke(cell, value as u8, BITS);
    0
}

unsafe extern "C" fn draw(lua: *mut lua_State) -> i64 {
    // SAFETY: only the compiled code of a `Vm` calls this.
    let host = unsafe { Host::of(lua) };
    // A dealer asks which calls have led here.
    if host.dealer.is_some() { -1 } else { host.machine.rng.draw().into() }
}

/// Of two for one call, the first is the quicker.
pub fn all() -> Vec<Direct> {
    vec![
        in_registers!(c"pix", 3, NOTHING, |host, [x, y, colour]| {
            host.machine.canvas().pix(x, y, colour);
            0
        }),
        in_registers!(c"pix", 2, INTEGER, |host, [x, y, _]| host.read_pixel(x, y)),
        in_registers!(c"peek", 1, INTEGER, |host, [cell, ..]| host.peek(cell, 8)),
        in_registers!(c"peek4", 1, INTEGER, |host, [cell, ..]| host.peek(cell, 4)),
        in_registers!(c"peek2", 1, INTEGER, |host, [cell, ..]| host.peek(cell, 2)),
        in_registers!(c"peek1", 1, INTEGER, |host, [cell, ..]| host.peek(cell, 1)),
        in_registers!(c"mget", 2, INTEGER, |host, [x, y, _]| mget(&host.machine.ram, x, y)),
        in_registers!(c"poke", 2, NOTHING, poke::<8>),
        in_registers!(c"poke4", 2, NOTHING, poke::<4>),
        on_stack!(c"pix", 3..=ANY_COUNT, NOTHING, drawing::pix),
        on_stack!(c"clip", 0..=0, NOTHING, drawing::clip),
        on_stack!(c"clip", 4..=4, NOTHING, drawing::clip),
        on_stack!(c"line", 5..=5, NOTHING, drawing::line),
        on_stack!(c"rect", 5..=5, NOTHING, drawing::rect),
        on_stack!(c"rectb", 5..=5, NOTHING, drawing::rectb),
        on_stack!(c"circ", 4..=4, NOTHING, drawing::circ),
        on_stack!(c"circb", 4..=4, NOTHING, drawing::circb),
        on_stack!(c"elli", 5..=5, NOTHING, drawing::elli),
        on_stack!(c"ellib", 5..=5, NOTHING, drawing::ellib),
        on_stack!(c"tri", 7..=7, NOTHING, drawing::tri),
        on_stack!(c"trib", 7..=7, NOTHING, drawing::trib),
        on_stack!(c"ttri", 12..=ANY_COUNT, NOTHING, drawing::ttri),
        on_stack!(c"textri", 0..=ANY_COUNT, NOTHING, drawing::textri),
        on_stack!(c"vbank", 0..=ANY_COUNT, INTEGER, drawing::vbank),
        on_stack!(c"spr", 0..=ANY_COUNT, NOTHING, tiles::spr),
        on_stack!(c"mset", 3..=3, NOTHING, tiles::mset),
        on_stack!(c"fget", 2..=ANY_COUNT, BOOLEAN, tiles::fget),
        on_stack!(c"peek", 1..=ANY_COUNT, INTEGER, memory::peek),
        on_stack!(c"poke", 2..=ANY_COUNT, NOTHING, memory::poke),
        on_stack!(c"memcpy", 3..=3, NOTHING, memory::memcpy),
        on_stack!(c"memset", 3..=3, NOTHING, memory::memset),
        on_stack!(c"btn", 1..=1, BOOLEAN, input::btn),
        Direct {
            function: random::function(),
            arguments: 0..=2,
            result: None,
            body: Body::Draw(draw),
        },
    ]
}
