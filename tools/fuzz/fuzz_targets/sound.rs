//! Any bytes as a `.sound` file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::load_art("sound", "game.sound", bytes);
});
