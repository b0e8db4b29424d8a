//! Any bytes as a text cart.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cartwheel_fuzz::check_load("a.lua", cartwheel_runtime::Cart::from_bytes("a.lua", bytes));
});
