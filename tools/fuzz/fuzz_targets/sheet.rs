//! Any bytes as a sprite sheet, in PNG or GIF.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::load_art("tiles", "sheet.png", bytes);
});
