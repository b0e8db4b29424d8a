//! A float as a whole number times a power of two.

/// The bits of a float that follow the binary point.
pub const FRACTION_BITS: u32 = 52;
/// The power of two of the smallest float.
const LOWEST: i64 = -1074;

/// The whole number and the power whose product is the size of the finite `x`.
pub fn split(x: f64) -> (u64, i64) {
    let bits = x.abs().to_bits();
    let above_lowest = (bits >> FRACTION_BITS).saturating_sub(1);
    (bits - (above_lowest << FRACTION_BITS), above_lowest as i64 + LOWEST)
}

/// The float nearest to `whole` times 2 to the `power`.
pub fn join(whole: u64, power: i64) -> f64 {
    let Some(top_bit) = whole.checked_ilog2() else { return 0.0 };
    let last_place = (power + i64::from(top_bit) - i64::from(FRACTION_BITS)).max(LOWEST);
    let kept = match last_place - power {
        dropped @ 1.. => without_low_bits(whole, dropped.min(65) as u32),
        dropped => whole << -dropped,
    };
    // The leading bit, and any carry out of it, count into the exponent.
    let bits = ((last_place - LOWEST).min(2047) as u64) << FRACTION_BITS;
    f64::from_bits((bits + kept).min(f64::INFINITY.to_bits()))
}

/// `whole` over 2 to the `count`, which is 1 to 65. A tie rounds to even.
pub fn without_low_bits(whole: u64, count: u32) -> u64 {
    let whole = u128::from(whole);
    ((whole + (1 << (count - 1)) - 1 + (whole >> count & 1)) >> count) as u64
}
