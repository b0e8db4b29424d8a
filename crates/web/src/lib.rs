//! The web page of a built game.
//!
//! Compiled to WebAssembly, this crate is the module that the page runs: the page calls `exports`, and hears back
//! through `host`. `page/core.js` is the other side of that interface. One instance of the module plays one game, so
//! to start again the page makes another.
//!
//! Compiled for any other target, it holds the page's files, for `cartwheel build` to put together.

#[cfg(target_family = "wasm")]
mod exports;
#[cfg(not(target_family = "wasm"))]
pub mod files;
#[cfg(target_family = "wasm")]
mod host;
#[cfg(target_family = "wasm")]
mod player;
