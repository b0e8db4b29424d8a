//! The console's functions. A binding only sorts out its arguments and makes one call.

#[cfg(compiles)]
pub mod direct;
mod drawing;
mod input;
mod memory;
pub mod random;
mod sound;
mod system;
mod tiles;

use std::ffi::CStr;

use mlua::ffi::lua_CFunction;

use super::call::{Call, Returns, c_function};

macro_rules! drawing {
    ($binding:expr) => {
        c_function!(|call: &mut Call| timed(call, $binding))
    };
}

/// Each global that the console defines. Their order decides that of `pairs(_G)`: add at the end.
pub fn functions() -> impl Iterator<Item = (&'static CStr, lua_CFunction)> {
    [
        (c"cls", drawing!(drawing::cls)),
        (c"clip", c_function!(drawing::clip)),
        (c"pix", drawing!(drawing::pix)),
        (c"line", drawing!(drawing::line)),
        (c"rect", drawing!(drawing::rect)),
        (c"rectb", drawing!(drawing::rectb)),
        (c"circ", drawing!(drawing::circ)),
        (c"circb", drawing!(drawing::circb)),
        (c"elli", drawing!(drawing::elli)),
        (c"ellib", drawing!(drawing::ellib)),
        (c"tri", drawing!(drawing::tri)),
        (c"trib", drawing!(drawing::trib)),
        (c"ttri", drawing!(drawing::ttri)),
        (c"textri", drawing!(drawing::textri)),
        (c"paint", drawing!(drawing::paint)),
        (c"print", drawing!(drawing::print)),
        (c"font", drawing!(drawing::font)),
        (c"vbank", c_function!(drawing::vbank)),
        (c"spr", drawing!(tiles::spr)),
        (c"map", drawing!(tiles::map)),
        (c"mget", c_function!(tiles::mget)),
        (c"mset", c_function!(tiles::mset)),
        (c"fget", c_function!(tiles::fget)),
        (c"fset", c_function!(tiles::fset)),
        (c"peek", c_function!(memory::peek)),
        (c"peek1", c_function!(memory::peek_bits::<1>)),
        (c"peek2", c_function!(memory::peek_bits::<2>)),
        (c"peek4", c_function!(memory::peek_bits::<4>)),
        (c"poke", c_function!(memory::poke)),
        (c"poke1", c_function!(memory::poke_bits::<1>)),
        (c"poke2", c_function!(memory::poke_bits::<2>)),
        (c"poke4", c_function!(memory::poke_bits::<4>)),
        (c"memcpy", c_function!(memory::memcpy)),
        (c"memset", c_function!(memory::memset)),
        (c"pmem", c_function!(memory::pmem)),
        (c"sync", c_function!(memory::sync)),
        (c"btn", c_function!(input::btn)),
        (c"btnp", c_function!(input::btnp)),
        (c"key", c_function!(input::key)),
        (c"keyp", c_function!(input::keyp)),
        (c"mouse", c_function!(input::mouse)),
        (c"sfx", c_function!(sound::sfx)),
        (c"music", c_function!(sound::music)),
        (c"fft", c_function!(sound::fft)),
        (c"ffts", c_function!(sound::ffts)),
        (c"trace", c_function!(system::trace)),
        (c"time", c_function!(system::time)),
        (c"tstamp", c_function!(system::tstamp)),
        (c"exit", c_function!(system::exit)),
        (c"reset", c_function!(system::reset)),
        (c"dofile", c_function!(system::dofile)),
        (c"loadfile", c_function!(system::loadfile)),
    ]
    .into_iter()
}

/// Adds a drawing call's time to the frame's total, if the host measures that.
#[inline(always)]
fn timed(call: &mut Call, binding: fn(&mut Call) -> Returns) -> Returns {
    #[cold]
    #[inline(never)]
    fn measured(mut call: Call, binding: fn(&mut Call) -> Returns) -> Returns {
        let (before, start) = (call.host().drawing, call.host().services.now());
        let outcome = binding(&mut call);
        let total = before.map(|before| before + call.host().services.now() - start);
        call.host().drawing = total;
        outcome
    }
    if call.host().drawing.is_some() { measured(call.again(), binding) } else { binding(call) }
}
