//! The console's functions. A binding only sorts out its arguments and makes one call.

#[cfg(compiles)]
pub mod direct;
mod drawing;
mod input;
mod memory;
pub mod random;
mod remap;
mod sound;
mod system;
mod tiles;

use std::ffi::CStr;

use mlua::ffi::lua_CFunction;

use super::call::c_function;

/// Each global that the console defines. Their order decides that of `pairs(_G)`: add at the end.
pub fn functions() -> impl Iterator<Item = (&'static CStr, lua_CFunction)> {
    [
        (c"cls", c_function!(drawing::cls)),
        (c"clip", c_function!(drawing::clip)),
        (c"pix", c_function!(drawing::pix)),
        (c"line", c_function!(drawing::line)),
        (c"rect", c_function!(drawing::rect)),
        (c"rectb", c_function!(drawing::rectb)),
        (c"circ", c_function!(drawing::circ)),
        (c"circb", c_function!(drawing::circb)),
        (c"elli", c_function!(drawing::elli)),
        (c"ellib", c_function!(drawing::ellib)),
        (c"tri", c_function!(drawing::tri)),
        (c"trib", c_function!(drawing::trib)),
        (c"ttri", c_function!(drawing::ttri)),
        (c"textri", c_function!(drawing::textri)),
        (c"paint", c_function!(drawing::paint)),
        (c"print", c_function!(drawing::print)),
        (c"font", c_function!(drawing::font)),
        (c"vbank", c_function!(drawing::vbank)),
        (c"spr", c_function!(tiles::spr)),
        (c"map", c_function!(tiles::map)),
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
