//! Tests of the notation: what it refuses, what it gives back, and how it sounds.

mod faults;
mod playing;
mod properties;
mod texts;

use super::layout::{bank_of, bytes_of};
use super::*;

/// The sound of a text that has no faults at all.
#[track_caller]
fn sound(text: &str) -> Sound {
    let mut warnings = Vec::new();
    let sound =
        read(text.as_bytes(), &mut warnings).unwrap_or_else(|it| panic!("{it:?} in {text}"));
    assert_eq!(warnings, [], "in {text}");
    sound
}

fn written(bank: &Bank, names: &SoundNames) -> String {
    String::from_utf8(write(bank, names)).unwrap()
}
