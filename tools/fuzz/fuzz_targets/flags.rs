//! Any bytes as sprite flags, in text or from a Tiled tileset.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::load_art("flags", "flags.txt", bytes);
    cartwheel_fuzz::load_art("flags", "flags.tsx", bytes);
});
