//! Any bytes as an Aseprite file: as a palette, as a sheet, and as a module.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::load_art("palette", "art.aseprite", bytes);
    cartwheel_fuzz::load_art("tiles", "art.aseprite", bytes);
    cartwheel_fuzz::require("art.aseprite");
});
