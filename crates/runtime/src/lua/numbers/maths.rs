//! The functions of `math`, `^` and `%`. Each result is correctly rounded, so it has one possible value.
//! A NaN has many, and a cart can print its sign, so each function says which it gives.

use std::ffi::c_int;

use super::binary::{join, split};
use super::sine::{quick_cosine, quick_sine};
use super::whole_power::quick_power;

const QUIET_BIT: u64 = 1 << 51;
const PLUS_NAN: f64 = f64::from_bits(f64::INFINITY.to_bits() | QUIET_BIT);
/// What x86 makes of 0/0.
const MINUS_NAN: f64 = -PLUS_NAN;

/// `result`, unless that is a NaN. Then it is the first NaN of the `arguments`, or else `fresh`.
#[inline]
fn settled(result: f64, arguments: [f64; 2], fresh: f64) -> f64 {
    if !result.is_nan() {
        return result;
    }
    let nan = arguments.into_iter().find(|x| x.is_nan()).unwrap_or(fresh);
    f64::from_bits(nan.to_bits() | QUIET_BIT)
}

/// The `result` of arithmetic on these `operands`, as a cart would get it.
pub fn with_x86_nan(result: f64, operands: [f64; 2]) -> f64 {
    settled(result, operands, MINUS_NAN)
}

macro_rules! of_one_argument {
    ($($name:ident = $function:ident or $nan:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(x: f64) -> f64 {
            settled(pxfm::$function(x), [x, x], $nan)
        }
    )*};
}

of_one_argument! {
    cw_tan = f_tan or MINUS_NAN;
    cw_asin = f_asin or PLUS_NAN;
    cw_acos = f_acos or PLUS_NAN;
    cw_sinh = f_sinh or MINUS_NAN;
    cw_cosh = f_cosh or MINUS_NAN;
    cw_tanh = f_tanh or MINUS_NAN;
    cw_exp = f_exp or MINUS_NAN;
    cw_log = f_log or MINUS_NAN;
    cw_log2 = f_log2 or MINUS_NAN;
    cw_log10 = f_log10 or PLUS_NAN;
}

#[unsafe(no_mangle)]
extern "C" fn cw_sin(x: f64) -> f64 {
    quick_sine(x).unwrap_or_else(|| settled(pxfm::f_sin(x), [x, x], MINUS_NAN))
}

#[unsafe(no_mangle)]
extern "C" fn cw_cos(x: f64) -> f64 {
    quick_cosine(x).unwrap_or_else(|| settled(pxfm::f_cos(x), [x, x], MINUS_NAN))
}

#[unsafe(no_mangle)]
extern "C" fn cw_atan2(y: f64, x: f64) -> f64 {
    settled(pxfm::f_atan2(y, x), [x, y], MINUS_NAN)
}

#[unsafe(no_mangle)]
pub extern "C" fn cw_pow(x: f64, y: f64) -> f64 {
    if let Some(power) = quick_power(x, y) {
        return power;
    }
    let is_odd_power_of_nan = x.is_nan() && cw_fmod(y, 2.0).abs() == 1.0;
    settled(pxfm::f_pow(x, y), [if is_odd_power_of_nan { x.abs() } else { x }, y], MINUS_NAN)
}

#[unsafe(no_mangle)]
extern "C" fn cw_fmod(x: f64, y: f64) -> f64 {
    if !x.is_finite() || y.is_nan() || y == 0.0 {
        return settled(f64::NAN, [x, y], MINUS_NAN);
    }
    if x.abs() < y.abs() {
        return x;
    }
    // Long division, 64 bits at a time.
    let ((mut rest, mut power), (divisor, last_power)) = (split(x), split(y));
    loop {
        let step = (power - last_power).min(64);
        rest = ((u128::from(rest) << step) % u128::from(divisor)) as u64;
        power -= step;
        if power == last_power {
            return join(rest, power).copysign(x);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn cw_ldexp(x: f64, scale: c_int) -> f64 {
    if !x.is_finite() {
        return settled(x, [x, x], x);
    }
    let (whole, power) = split(x);
    join(whole, power + i64::from(scale)).copysign(x)
}

#[unsafe(no_mangle)]
extern "C" fn cw_frexp(x: f64, scale: &mut std::mem::MaybeUninit<c_int>) -> f64 {
    if !x.is_finite() || x == 0.0 {
        scale.write(0);
        return settled(x, [x, x], x);
    }
    let (whole, power) = split(x);
    let length = i64::from(whole.ilog2()) + 1;
    scale.write((power + length) as c_int);
    join(whole, -length).copysign(x)
}
