//! Any bytes as a `.tic`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::check_load("a.tic", cartwheel_runtime::Cart::from_bytes("a.tic", bytes));
});
