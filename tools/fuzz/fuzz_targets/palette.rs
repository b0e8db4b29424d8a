//! Any bytes as a palette, in any of its formats.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::load_art("palette", "colours.hex", bytes);
});
