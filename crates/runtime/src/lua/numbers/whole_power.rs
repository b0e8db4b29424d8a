//! Small whole powers, such as `x^3`, by multiplying significands as 64-bit integers.
//!
//! Each product is cut off after 64 bits, so the result is a little too small. If that cannot change how it rounds to 53
//! bits, it is the correctly rounded answer. A few in a hundred are too close to call, and get none.

use super::binary::{FRACTION_BITS, join, split};

const LARGEST: u32 = 16;
const SPARE_BITS: u32 = 63 - FRACTION_BITS;
const HALF: u64 = 1 << (SPARE_BITS - 1);

/// `significand` times 2 to the `scale`. The significand's top bit is set.
#[derive(Clone, Copy)]
struct Wide {
    significand: u64,
    scale: i64,
}

impl Wide {
    /// It is too small by less than one part in 2^63.
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let product = u128::from(self.significand) * u128::from(other.significand);
        let dropped = 63 + (product >> 127) as i64;
        Self { significand: (product >> dropped) as u64, scale: self.scale + other.scale + dropped }
    }
}

#[inline(always)]
pub fn quick_power(base: f64, exponent: f64) -> Option<f64> {
    let count = exponent as u32;
    if f64::from(count) != exponent || !(1..=LARGEST).contains(&count) || !base.is_normal() {
        return None;
    }
    let (whole, scale) = split(base);
    let base_wide = Wide { significand: whole << SPARE_BITS, scale: scale - i64::from(SPARE_BITS) };
    let mut power = base_wide;
    for bit in (0..count.ilog2()).rev() {
        power = power.times(power);
        if count >> bit & 1 == 1 {
            power = power.times(base_wide);
        }
    }
    // Squaring doubles what has been lost, so it comes to fewer than `count` parts, each of at most two in the last bit.
    let (rest, error) = (power.significand % (2 * HALF), 2 * u64::from(count));
    let size = join(power.significand, power.scale);
    // Below the normal floats fewer than 53 bits are kept, so `rest` does not tell.
    if (HALF - error..=HALF).contains(&rest) || size <= f64::MIN_POSITIVE {
        return None;
    }
    Some(if count % 2 == 1 { size.copysign(base) } else { size })
}

#[test]
fn nearly_every_power_gets_an_answer_and_it_is_the_correctly_rounded_one() {
    const COUNT: u32 = 300_000;
    let (mut rng, mut answers) = (cartwheel_machine::rng::Rng::seeded(7), 0);
    let mut check = |base: f64, exponent: f64| {
        let (quick, wanted) = (quick_power(base, exponent), pxfm::f_pow(base, exponent));
        assert!(quick.is_none_or(|it| it.to_bits() == wanted.to_bits()), "{base:e} ^ {exponent}");
        answers += u32::from(quick.is_some());
    };
    for round in 0..COUNT {
        let fraction = (f64::from(rng.draw()) + f64::from(rng.draw()) / 2e9) / 1e9 - 1.0;
        // Whole numbers have exact powers, and ties.
        let base = if round % 3 == 0 { (fraction * 3e5).floor() } else { fraction * 20.0 };
        check(base, f64::from(round % LARGEST + 1));
    }
    // Cubes on either side of the largest float, and of the least normal one.
    for edge in [f64::MAX.cbrt(), f64::MIN_POSITIVE.cbrt()] {
        (edge.to_bits() - 50..edge.to_bits() + 50)
            .for_each(|bits| check(f64::from_bits(bits), 3.0));
    }
    for base in
        [0.0, -0.0, 1.0, 2f64.next_down(), 1e-310, 1e-103, 1e103, f64::MAX, f64::INFINITY, f64::NAN]
    {
        [-3.0, 0.0, 2.5, 3.0, 16.0, 17.0, 1e10, f64::NAN]
            .into_iter()
            .for_each(|it| check(base, it));
    }
    assert!(answers > COUNT * 97 / 100, "{answers}");
}
