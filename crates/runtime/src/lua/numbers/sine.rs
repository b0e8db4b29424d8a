//! Sines and cosines in a few dozen plain operations, with no fused multiply-add, which WebAssembly lacks.
//!
//! An angle is a whole number of steps round the circle, whose sine S and cosine C are in a table, and a small rest r:
//!
//! ```text
//! sine = S + C r + S (cos r - 1) + C (sin r - r)
//! ```
//!
//! The high parts of S, C and r have so few bits that `S + C r` is exact in them. All else is small, and so has small
//! errors. If those cannot change how the sum rounds, it is the correctly rounded answer. About one angle in a thousand is
//! too close to call, and gets none.

const STEPS: usize = 512;
const QUARTER: usize = STEPS / 4;
/// Below this there are fewer than 2^27 steps, whose products with 26 bits are exact.
const LARGEST: f64 = (1 << 20) as f64;

/// The constants are worked out in whole numbers, with this many bits after the point.
const POINT: i32 = 100;
const PI: i128 = 0x32_43F6_A888_5A30_8D31_3198_A2E0;

/// A step, in parts of 26 bits, 26 bits and the rest. `PI` is a step with 8 more bits after the point.
const STEP: [f64; 3] = [
    (PI >> 76) as f64 * half_to(32),
    ((PI >> 50) % (1 << 26)) as f64 * half_to(58),
    (PI % (1 << 50)) as f64 * half_to(108),
];

#[derive(Clone, Copy)]
struct Parts {
    /// A multiple of 2^-20.
    high: f64,
    low: f64,
}

/// It goes on for a quarter past the full circle, so that each cosine follows its sine.
static SINES: [Parts; STEPS + QUARTER] = {
    let mut table = [Parts { high: 0.0, low: 0.0 }; STEPS + QUARTER];
    let mut step = 1;
    while step <= QUARTER {
        let sine = sine_by_series(PI * step as i128 / (2 * QUARTER) as i128);
        let rounded = (sine + (1 << (POINT - 21))) >> (POINT - 20);
        let high = rounded as f64 * half_to(20);
        let low = (sine - (rounded << (POINT - 20))) as f64 * half_to(POINT);
        table[step] = Parts { high, low };
        table[2 * QUARTER - step] = table[step];
        table[2 * QUARTER + step] = Parts { high: -high, low: -low };
        table[STEPS - step] = table[2 * QUARTER + step];
        if step < QUARTER {
            table[STEPS + step] = table[step];
        }
        step += 1;
    }
    table
};

const fn half_to(power: i32) -> f64 {
    1.0 / (1u128 << power) as f64
}

const fn product(a: i128, b: i128) -> i128 {
    const HALF: i32 = POINT / 2;
    let crossed = (a >> HALF) * (b % (1 << HALF)) + (a % (1 << HALF)) * (b >> HALF);
    (a >> HALF) * (b >> HALF) + (crossed >> HALF)
}

const fn sine_by_series(angle: i128) -> i128 {
    let square = product(angle, angle);
    let (mut sum, mut term, mut power) = (0, angle, 1);
    while term != 0 {
        sum += if power % 4 == 1 { term } else { -term };
        term = product(term, square) / ((power + 1) * (power + 2));
        power += 2;
    }
    sum
}

#[inline(always)]
pub fn quick_sine(angle: f64) -> Option<f64> {
    sine_ahead(angle, 0)
}

#[inline(always)]
pub fn quick_cosine(angle: f64) -> Option<f64> {
    sine_ahead(angle, QUARTER)
}

/// The sine of an angle that lies so many steps past `angle`.
#[inline(always)]
fn sine_ahead(angle: f64, ahead: usize) -> Option<f64> {
    /// Adding these rounds to a whole number, which is left in the low bits, and to a multiple of 2^-32.
    const TO_WHOLE: f64 = (3u64 << 51) as f64;
    const TO_HIGH_PART: f64 = (3 << 19) as f64;
    /// The term in `cos r` is under 2^-15.7 S, and is out by at most nine roundings. The other terms are under 2^-20.
    const ERROR_IN_SINES: f64 = half_to(65);
    const OTHER_ERROR: f64 = half_to(71);

    let shifted = angle * (STEPS as f64 / std::f64::consts::TAU) + TO_WHOLE;
    let steps = shifted - TO_WHOLE;
    let at = (shifted.to_bits() as usize).wrapping_add(ahead) % STEPS;
    let (sine, cosine) = (SINES[at], SINES[at + QUARTER]);

    let (rough, correction) = (angle - steps * STEP[0], steps * STEP[1]);
    let rest_high = (rough - correction) + TO_HIGH_PART - TO_HIGH_PART;
    let rest_low = (rough - rest_high) - correction - steps * STEP[2];
    let rest = rest_high + rest_low;
    let square = rest * rest;
    let cosine_excess = square * (-0.5 + square * (1.0 / 24.0 + square * (-1.0 / 720.0)));
    let sine_excess =
        rest * square * (-1.0 / 6.0 + square * (1.0 / 120.0 + square * (-1.0 / 5040.0)));

    let whole_sine = sine.high + sine.low;
    let exact = sine.high + cosine.high * rest_high;
    let linear = cosine.high * rest_low + cosine.low * rest + sine.low;
    let small = whole_sine * cosine_excess + ((cosine.high + cosine.low) * sine_excess + linear);
    let error = whole_sine.abs() * ERROR_IN_SINES + OTHER_ERROR;
    let answer = exact + (small + error);
    (answer == exact + (small - error) && angle.abs() < LARGEST).then_some(answer)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use cartwheel_machine::rng::Rng;

    use super::*;

    /// How many of the angle's two answers there are.
    fn check(angle: f64) -> usize {
        let pairs =
            [(quick_sine(angle), pxfm::f_sin(angle)), (quick_cosine(angle), pxfm::f_cos(angle))];
        for (quick, wanted) in pairs {
            assert!(quick.is_none_or(|it| it.to_bits() == wanted.to_bits()), "{angle:e}");
        }
        pairs.iter().filter(|(quick, _)| quick.is_some()).count()
    }

    #[test]
    fn nearly_every_angle_gets_an_answer_and_it_is_the_correctly_rounded_one() {
        const COUNT: usize = 400_000;
        let (mut rng, mut answers) = (Rng::seeded(3), 0);
        for round in 0..COUNT {
            let unit = f64::from(rng.draw()) * half_to(31) + f64::from(rng.draw()) * half_to(62);
            answers += check((unit - 0.5) * f64::from(1 << (round % 22)));
        }
        assert!(answers > 2 * COUNT * 995 / 1000, "{answers}");
    }

    #[test]
    fn the_ends_of_steps_and_of_the_range_get_no_wrong_answer() {
        for half_steps in (0..2100).chain((0..2000).map(|n| n * 100_003)) {
            let angle = f64::from(half_steps) * TAU / (2 * STEPS) as f64;
            for near in [angle, angle.next_up(), -angle.next_down(), angle + 1e-9, angle - 1e-5] {
                check(near);
            }
        }
        for angle in [-0.0, 1e-300, 1e-8, 1e9, 1e300, f64::INFINITY, f64::NAN] {
            check(angle);
        }
    }
}
