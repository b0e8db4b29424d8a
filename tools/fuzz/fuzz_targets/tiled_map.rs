//! Any bytes as a Tiled map, in XML or JSON: as a map, and as a module.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::load_art("map", "map.tmx", bytes);
    cartwheel_fuzz::require("map.tmx");
    cartwheel_fuzz::use_level("map.tmx");
});
