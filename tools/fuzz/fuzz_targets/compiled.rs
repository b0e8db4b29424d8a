//! Any bytes as a random program, edits to it and restores. It shows the same whether it is compiled at once, when hot
//! or never, and the checked heap finds no fault.

#![no_main]

#[path = "../../../tests/console/random_carts/play.rs"]
mod play;

use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};
use play::RandomPlay;

// With this, cargo-fuzz prints a finding as its program and its steps.
impl Arbitrary<'_> for RandomPlay {
    fn arbitrary(bytes: &mut Unstructured) -> Result<Self> {
        bytes.bytes(bytes.len()).map(Self::new)
    }
}

libfuzzer_sys::fuzz_target!(|play: RandomPlay| {
    if let Err(difference) = play.compare() {
        panic!("{difference}");
    }
});
