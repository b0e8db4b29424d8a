//! The console as a WebAssembly module, under the page in `page/`.
//!
//! `page/core.js` is the other side of this interface. The page calls `exports`, and hears back through
//! `host`. One instance of the module plays one game: to start again, the page makes another.

mod exports;
mod host;
mod player;
