//! One conversion of `snprintf`, for `tostring`, `..` and `string.format`.

use std::ffi::{CStr, c_char, c_int};
use std::fmt;
use std::io::Write;
use std::ops::Deref;

use super::binary::{FRACTION_BITS, split, without_low_bits};

/// Writes `form` to `out` as a C string, and gives its length. The last letter of `form` says which of
/// the three values it takes.
///
/// # Safety
/// `out` has `size` bytes, and `form` is a C string. So is `string`, if it is the one taken.
#[unsafe(no_mangle)]
unsafe extern "C" fn cw_format(
    out: *mut u8,
    size: usize,
    form: *const c_char,
    integer: i64,
    float: f64,
    string: *const c_char,
) -> c_int {
    let mut text = Text::new();
    // SAFETY: the caller says so.
    unsafe {
        let spec = Spec::parse(CStr::from_ptr(form).to_bytes(), &mut text);
        match spec.letter.to_ascii_lowercase() {
            b'c' => spec.pad(&mut text, "", &[integer as u8], false),
            b's' => spec.string(&mut text, CStr::from_ptr(string).to_bytes()),
            b'a' | b'e' | b'f' | b'g' => spec.float(&mut text, float),
            _ => spec.integer(&mut text, integer),
        }
        assert!(text.len() < size, "Lua leaves room for the longest item");
        out.copy_from_nonoverlapping(text.as_ptr(), text.len());
        out.add(text.len()).write(0);
    }
    text.len() as c_int
}

/// Text on the stack. Lua allows widths and precisions up to 99, so `%.99f` of -1e308 is the longest.
struct Text {
    bytes: [u8; 416],
    length: usize,
}

impl Text {
    fn new() -> Self {
        Self { bytes: [0; _], length: 0 }
    }

    fn add(&mut self, bytes: &[u8]) {
        self.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }

    fn repeat(&mut self, byte: u8, count: usize) {
        (0..count).for_each(|_| self.add(&[byte]));
    }

    /// The last `count` decimal digits of `number`.
    fn digits(&mut self, mut number: u64, count: usize) {
        for digit in self.bytes[self.length..][..count].iter_mut().rev() {
            *digit = b'0' + (number % 10) as u8;
            number /= 10;
        }
        self.length += count;
    }

    fn print(&mut self, arguments: fmt::Arguments) {
        let mut rest = &mut self.bytes[self.length..];
        let room = rest.len();
        rest.write_fmt(arguments).expect("the longest item fits");
        self.length += room - rest.len();
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

#[derive(Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    letter: u8,
}

impl Spec {
    /// Reads a conversion that Lua has checked. What stands before its `%` goes to `out`.
    fn parse(form: &[u8], out: &mut Text) -> Self {
        let (before, form) = form.split_at(form.iter().take_while(|&&byte| byte != b'%').count());
        out.add(before);
        let mut spec = Self::default();
        for &byte in form {
            match byte {
                b'-' => spec.left = true,
                b'+' => spec.plus = true,
                b' ' => spec.space = true,
                b'#' => spec.alternate = true,
                b'.' => spec.precision = Some(0),
                b'0' if spec.width == 0 && spec.precision.is_none() => spec.zeros = true,
                b'0'..=b'9' => {
                    let number = spec.precision.as_mut().unwrap_or(&mut spec.width);
                    *number = *number * 10 + usize::from(byte - b'0');
                }
                _ => spec.letter = byte,
            }
        }
        spec
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match (is_negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    /// Writes `lead` and `body` in the width and the case asked for. Any zeros go between them.
    fn pad(&self, out: &mut Text, lead: &str, body: &[u8], takes_zeros: bool) {
        let spare = self.width.saturating_sub(lead.len() + body.len());
        let (before, between, after) = match (self.left, self.zeros && takes_zeros) {
            (true, _) => (0, 0, spare),
            (_, true) => (0, spare, 0),
            _ => (spare, 0, 0),
        };
        out.repeat(b' ', before);
        out.add(lead.as_bytes());
        out.repeat(b'0', between);
        out.add(body);
        out.repeat(b' ', after);
        if self.letter.is_ascii_uppercase() {
            out.bytes[..out.length].make_ascii_uppercase();
        }
    }

    fn string(&self, out: &mut Text, string: &[u8]) {
        let length = string.len().min(self.precision.unwrap_or(usize::MAX));
        self.pad(out, "", &string[..length], false);
    }

    fn integer(&self, out: &mut Text, n: i64) {
        let (lead, mut rest, base) = match self.letter {
            b'd' | b'i' => (self.sign(n < 0), n.unsigned_abs(), 10),
            b'u' => ("", n as u64, 10),
            b'o' => ("", n as u64, 8),
            _ => (if self.alternate && n != 0 { "0x" } else { "" }, n as u64, 16),
        };
        let (mut digits, mut count) = ([b'0'; 99], 0);
        while rest != 0 {
            count += 1;
            digits[digits.len() - count] = b"0123456789abcdef"[(rest % base) as usize];
            rest /= base;
        }
        count += usize::from(self.alternate && base == 8);
        let first = digits.len() - count.max(self.precision.unwrap_or(1));
        self.pad(out, lead, &digits[first..], self.precision.is_none());
    }

    fn float(&self, out: &mut Text, x: f64) {
        let (sign, size) = (self.sign(x.is_sign_negative()), x.abs());
        if !x.is_finite() {
            return self.pad(out, sign, if x.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let (mut body, precision) = (Text::new(), self.precision.unwrap_or(6));
        match self.letter.to_ascii_lowercase() {
            b'a' => {
                self.hexadecimal(&mut body, size);
                return self.pad(out, &format!("{sign}0x"), &body, true);
            }
            b'e' => {
                let (digits, exponent) = significant_digits(size, precision + 1);
                self.scientific(&mut body, &digits, exponent);
            }
            b'f' => {
                fixed_point(&mut body, size, precision);
                body.repeat(b'.', usize::from(self.alternate && precision == 0));
            }
            _ => self.general(&mut body, size, precision.max(1)),
        }
        self.pad(out, sign, &body, true);
    }

    /// Writes the point and what follows it: `zeros` zeros, and then `digits`.
    fn fraction(&self, out: &mut Text, zeros: usize, digits: &[u8]) {
        out.repeat(b'.', usize::from(self.alternate || !digits.is_empty()));
        out.repeat(b'0', zeros);
        out.add(digits);
    }

    fn scientific(&self, out: &mut Text, digits: &[u8], exponent: i32) {
        out.add(&digits[..1]);
        self.fraction(out, 0, &digits[1..]);
        out.print(format_args!("e{exponent:+03}"));
    }

    fn general(&self, out: &mut Text, size: f64, count: usize) {
        let (digits, exponent) = significant_digits(size, count);
        let mut shown =
            if self.alternate { count } else { without_last_zeros(&digits).len().max(1) };
        if !(-4..count as i32).contains(&exponent) {
            // With `#`, glibc keeps no zeros of a number that only rounding has made too long.
            if self.alternate
                && exponent == count as i32
                && significant_digits(size, 99).1 < exponent
            {
                shown = 1;
            }
            self.scientific(out, &digits[..shown], exponent);
        } else if exponent < 0 {
            out.add(b"0");
            self.fraction(out, (-1 - exponent) as usize, &digits[..shown]);
        } else {
            let point = exponent as usize + 1;
            out.add(&digits[..point]);
            self.fraction(out, 0, &digits[point..shown.max(point)]);
        }
    }

    fn hexadecimal(&self, out: &mut Text, size: f64) {
        const PLACES: usize = FRACTION_BITS as usize / 4;
        let (mut whole, power) = split(size);
        if let Some(precision @ ..PLACES) = self.precision {
            let dropped = 4 * (PLACES - precision) as u32;
            whole = without_low_bits(whole, dropped) << dropped;
        }
        let mut digits = Text::new();
        digits.print(format_args!("{whole:00$x}", PLACES + 1));
        digits.repeat(b'0', 99);
        let places = self.precision.unwrap_or(without_last_zeros(&digits[1..]).len());
        out.add(&digits[..1]);
        self.fraction(out, 0, &digits[1..][..places]);
        let exponent = if size == 0.0 { 0 } else { power + i64::from(FRACTION_BITS) };
        out.print(format_args!("p{exponent:+}"));
    }
}

/// `size` times 10 to the `places`, correctly rounded, if that can be had in machine words. Games' numbers mostly can.
fn scaled(size: f64, places: usize) -> Option<u64> {
    let (whole, power) = split(size);
    let product = u128::from(whole) * u128::from(10u64.checked_pow(places as u32)?);
    let dropped = u32::try_from(-power).ok().filter(|dropped| (1..128).contains(dropped))?;
    // A tie rounds to even.
    u64::try_from((product + (1 << (dropped - 1)) - 1 + (product >> dropped & 1)) >> dropped).ok()
}

fn fixed_point(out: &mut Text, size: f64, places: usize) {
    let Some(scaled) = scaled(size, places) else {
        return out.print(format_args!("{size:.places$}"));
    };
    let unit = 10u64.pow(places as u32);
    out.digits(scaled / unit, (scaled / unit).checked_ilog10().unwrap_or(0) as usize + 1);
    out.repeat(b'.', usize::from(places > 0));
    out.digits(scaled % unit, places);
}

/// The first `count` digits of `size`, correctly rounded, and the power of ten of the first.
fn significant_digits(size: f64, count: usize) -> (Text, i32) {
    // The number of zeros after the point is a guess, which holds if it leads to a number of the right length.
    let below_one = || -1 - [0.1, 0.01, 0.001].iter().filter(|&&it| size < it).count() as i32;
    let exponent = (size as u64).checked_ilog10().map_or_else(below_one, |log| log as i32);
    if let Ok(places) = usize::try_from(count as i32 - 1 - exponent)
        && let Some(scaled @ 1..) = scaled(size, places)
        && scaled.ilog10() as usize + 1 == count
        // One that is a power of ten may have been rounded up from a digit too few.
        && (exponent >= 0 || (scaled - 1).checked_ilog10() == Some(scaled.ilog10()))
    {
        let mut digits = Text::new();
        digits.digits(scaled, count);
        return (digits, exponent);
    }
    digits_in_general(size, count)
}

fn digits_in_general(size: f64, count: usize) -> (Text, i32) {
    let (mut printed, mut digits) = (Text::new(), Text::new());
    printed.print(format_args!("{size:.0$e}", count - 1));
    let (number, exponent) = printed.split_at(count + usize::from(count > 1));
    number.split(|&byte| byte == b'.').for_each(|part| digits.add(part));
    let exponent = str::from_utf8(&exponent[1..]).ok().and_then(|text| text.parse().ok());
    (digits, exponent.expect("Rust writes an exponent after the `e`"))
}

fn without_last_zeros(digits: &[u8]) -> &[u8] {
    &digits[..digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)]
}

#[test]
fn digits_from_machine_words_are_those_of_the_standard_library() {
    let mut rng = cartwheel_machine::rng::Rng::seeded(2);
    for round in 0..60_000 {
        let power_of_ten = 10f64.powi((rng.draw() % 26) as i32 - 8);
        let size = match round % 4 {
            0 => f64::from(rng.draw()) / 2e9 * power_of_ten,
            // These have ties.
            1 => f64::from(rng.draw() % 4000) / 64.0,
            2 => f64::from_bits(power_of_ten.to_bits() - 3 + u64::from(rng.draw() % 7)),
            _ => power_of_ten * (1.0 - 0.5f64.powi((rng.draw() % 52) as i32)),
        };
        let count = rng.draw() as usize % 21;
        let mut fixed = Text::new();
        fixed_point(&mut fixed, size, count);
        assert_eq!(str::from_utf8(&fixed).unwrap(), format!("{size:.count$}"));
        let [quick, general] =
            [significant_digits, digits_in_general].map(|it| it(size, count + 1));
        assert_eq!((&*quick.0, quick.1), (&*general.0, general.1), "{size:e} {count}");
    }
}
