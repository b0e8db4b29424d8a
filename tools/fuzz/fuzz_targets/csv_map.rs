//! Any bytes as a CSV map.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::load_art("map", "map.csv", bytes);
});
