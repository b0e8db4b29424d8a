//! Numerals that are not integers, for the compiler, `tonumber` and arithmetic on strings.

use std::ffi::{CStr, c_char};

use super::binary::join;

/// As `strtod`, but it reads all of `text` or none. Lua has already refused "inf" and "nan".
///
/// # Safety
/// `text` is a C string, and `end` can be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn cw_parse_float(text: *const c_char, end: *mut *const c_char) -> f64 {
    // SAFETY: the caller says so.
    unsafe {
        let bytes = CStr::from_ptr(text).to_bytes();
        let number = str::from_utf8(bytes).ok().and_then(parse);
        *end = text.add(number.map_or(0, |_| bytes.len()));
        number.unwrap_or(0.0)
    }
}

fn parse(text: &str) -> Option<f64> {
    let text = text.trim_matches(|c| matches!(c, ' ' | '\t'..='\r'));
    let (sign, unsigned) = signed(text);
    match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(hexadecimal(&unsigned[2..])?.copysign(sign as f64)),
        _ => text.parse().ok(),
    }
}

fn signed(text: &str) -> (i64, &str) {
    (if text.starts_with('-') { -1 } else { 1 }, text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (before, after) = digits.split_once('.').unwrap_or((digits, ""));
    let (sign, exponent) = signed(exponent);
    if before.len() + after.len() == 0 || exponent.is_empty() {
        return None;
    }
    // No string has digits enough to make up for an exponent past this.
    let append = |sum: i64, c: char| Some((sum * 10 + i64::from(c.to_digit(10)?)).min(1 << 48));
    let mut power = sign * exponent.chars().try_fold(0, append)? - 4 * after.len() as i64;
    let mut whole = 0u64;
    for digit in before.chars().chain(after.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if whole >> 60 == 0 {
            whole = whole << 4 | digit;
        } else {
            // A digit this far down can only break a tie.
            (whole, power) = (whole | u64::from(digit != 0), power + 4);
        }
    }
    Some(join(whole, power))
}
