//! The files of which a page is made.

pub const TEMPLATE: &str = include_str!("../page/page.html");
pub const STYLE: &str = include_str!("../page/page.css");
pub const NOTICES: &str = include_str!("../notices.txt");
/// This crate, compiled ahead so that `cargo install` needs no WebAssembly tools. `.ci/web-module` rebuilds it.
pub const MODULE: &[u8] = include_bytes!("../module.wasm.gz");

macro_rules! scripts {
    ($($name:literal)*) => { [$(include_str!(concat!("../page/", $name, ".js"))),*] };
}

/// Each comes after those that it imports.
pub const SCRIPTS: &[&str] = &scripts!(
    "elements" "core" "pace" "queue" "sound" "screen" "saves" "panels" "keys" "keyboard" "mouse"
    "pads" "touch" "timebar" "menu" "player" "digest" "main"
);
