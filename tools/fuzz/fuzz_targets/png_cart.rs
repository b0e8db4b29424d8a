//! Any bytes as a PNG cart. The decoders skip their checksums in a fuzzing build.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = [b"\x89PNG", bytes.get(4..).unwrap_or_default()].concat();
    cartwheel_fuzz::check_load("a.png", cartwheel_runtime::Cart::from_bytes("a.png", &file));
});
