//! The names of notes. Key 0 is c0, and key 57 is a4, 440 Hz.

use cartwheel_machine::cart::Fault;

use super::layout::LAST_KEY;
use super::words::Place;

const NAMES: [&str; 12] = ["c", "c#", "d", "d#", "e", "f", "f#", "g", "g#", "a", "a#", "b"];

/// The semitones above c of a note such as `f#` or `Bb3`, and its octave if it gives one.
pub(super) fn parse(text: &str) -> Option<(i32, Option<i32>)> {
    let (letter, rest) = text.split_at_checked(1)?;
    let natural = NAMES.iter().position(|name| name.eq_ignore_ascii_case(letter))? as i32;
    let sharp = rest.strip_prefix(['#', '♯']).map(|rest| (1, rest));
    let flat = rest.strip_prefix(['b', '♭']).map(|rest| (-1, rest));
    let (shift, octave) = sharp.or(flat).unwrap_or((0, rest));
    match *octave.as_bytes() {
        [] => Some((natural + shift, None)),
        [digit @ b'0'..=b'9'] => Some((natural + shift, Some(i32::from(digit - b'0')))),
        _ => None,
    }
}

pub(super) fn letter(key: i32) -> &'static str {
    NAMES[key.rem_euclid(12) as usize]
}

pub(crate) fn name(key: i32) -> String {
    format!("{}{}", letter(key), key.div_euclid(12))
}

pub(super) fn playable(key: i32, place: Place) -> Result<u8, Fault> {
    let cause = || format!("this comes to {}, and notes go from c0 to b7", name(key));
    (0..=LAST_KEY).contains(&key).then_some(key as u8).ok_or_else(|| place.fault(cause()))
}
