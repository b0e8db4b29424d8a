//! The files of which a page is made.

pub const TEMPLATE: &str = include_str!("../page/page.html");
pub const STYLE: &str = concat!(
    include_str!("../page/page.css"),
    include_str!("../page/touch.css"),
    include_str!("../page/panels.css"),
);
pub const NOTICES: &str = include_str!("../notices.txt");
/// This crate, compiled ahead so that `cargo install` needs no WebAssembly tools. `.ci/web-module` rebuilds it.
pub const MODULE: &[u8] = include_bytes!("../module.wasm.gz");

macro_rules! scripts {
    ($($name:literal)*) => { [$(include_str!(concat!("../page/", $name, ".js"))),*] };
}

/// Each comes after those that it imports.
pub const SCRIPTS: &[&str] = &scripts!(
    "elements" "core" "pace" "queue" "sound" "screen" "busy" "settings" "save-keys" "saves" "save-file"
    "panels" "navigation" "keys" "bindings" "keyboard" "mouse" "pad-layouts" "pads" "taps" "fingers"
    "touch-keys" "touch" "timebar" "replay" "volume" "fullscreen" "controls-page" "saves-page" "menu"
    "player" "digest" "main"
);
