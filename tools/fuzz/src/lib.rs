//! What the fuzz targets that read files share.

#![cfg(feature = "files")]

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use cartwheel_machine::cart::LoadError;
use cartwheel_machine::text::printable;
use cartwheel_runtime::{Cart, Console, Options};
use tempfile::TempDir;

/// Writes a file in this process's scratch folder.
pub fn scratch_file(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// Loads a cart whose `tag` names a file with these bytes.
pub fn load_art(tag: &str, name: &str, bytes: &[u8]) {
    scratch_file(name, bytes);
    let cart = scratch_file("cart.lua", format!("-- {tag}: {name}\nx = 1").as_bytes());
    check_load(name, cartwheel::load(cart));
}

/// Requires a scratch file of data. It gives a table, or an error of its reader's and not of Lua's.
pub fn require(name: &str) {
    let stem = name.split('.').next().unwrap();
    let code = format!(
        "local ok, it = pcall(require, '{stem}')
         local is_refused = not ok and it:find('^module .{stem}. not found:')
         assert(ok and type(it) == 'table' or is_refused and it:find('{name}', 1, true), it)
         function TIC() end"
    );
    play(&code);
}

/// Draws and loads a scratch map, if it can be required. Any error is its reader's, and not one within the library.
pub fn use_level(name: &str) {
    let stem = name.split('.').next().unwrap();
    play(&format!(
        "local level, is_map, map = require 'cartwheel.level', pcall(require, '{stem}')
         for _, use in ipairs(is_map and {{ level.draw, level.load }} or {{}}) do
           local ok, error = pcall(use, map, nil, 0, 0)
           assert(ok or error:find('{name}', 1, true), error)
         end
         function TIC() end"
    ));
}

fn play(code: &str) {
    let cart = cartwheel::load(scratch_file("user.lua", code.as_bytes())).unwrap();
    Console::new(&cart, Options::default(), Default::default()).tick(&Default::default()).unwrap();
}

/// Whatever a reader has to say, it names the file and is safe on a terminal.
pub fn check_load(name: &str, result: Result<Cart, LoadError>) {
    match result {
        Ok(cart) => {
            cart.warnings.iter().for_each(|warning| check_message(name, warning));
            cart.tag("title");
        }
        Err(error) => check_message(name, error),
    }
}

pub fn check_message(name: &str, message: impl Display) {
    let message = message.to_string();
    assert!(message.contains(name) && printable(&message) == message, "{message:?}");
}
