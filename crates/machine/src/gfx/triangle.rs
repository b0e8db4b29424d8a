//! Which pixels a triangle covers, and `tri`.
//!
//! TIC-80 keeps three running sums of weights over the whole bounding box, and their rounding
//! decides edge pixels. A running sum only ever moves one way, so each row's covered pixels are one
//! span. Its ends are found by division, and by the sums themselves only where that is too close
//! to call.

use std::ops::Range;

use super::{Canvas, Clip, Strip, blend, fill, sixteen, trunc};
use crate::ram::VideoBank;

type Point = [f64; 2];

/// A pixel is covered when all its weights exceed this.
const THRESHOLD: f64 = -f64::EPSILON;
/// Where in a pixel it is sampled.
const CENTRE: f64 = 0.5 - f32::EPSILON as f64;
/// In pixels. 240 additions move a crossing by less than a tenth of this.
const TOO_CLOSE: f64 = 1e-9;
/// Adding this rounds a float, and leaves the whole number in its low bits.
pub(crate) const NO_FRACTION_BITS: f64 = (3u64 << 51) as f64;

/// The sums of different rows do not wait for each other, so a band of rows is walked at once, in vectors.
pub(crate) const BAND: usize = 4;
/// A value for each row of a band.
pub type Lanes<T> = [T; BAND];

#[inline(always)]
pub(crate) fn lanes<T>(mut of_row: impl FnMut(usize) -> T) -> Lanes<T> {
    [of_row(0), of_row(1), of_row(2), of_row(3)]
}

#[inline(always)]
pub fn is_covered([u, v, w]: [f64; 3]) -> bool {
    (u > THRESHOLD) & (v > THRESHOLD) & (w > THRESHOLD)
}

#[inline(always)]
fn sum(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline(always)]
fn edge(u: Point, v: Point, w: Point) -> f64 {
    (v[0] - u[0]) * (w[1] - u[1]) - (v[1] - u[1]) * (w[0] - u[0])
}

pub struct Coverage {
    /// Whether vertices 2 and 3 have changed places.
    pub swapped: bool,
    /// What each weight gains from one pixel to the next.
    pub across: [f64; 3],
    down: [f64; 3],
    /// The weights at the top left.
    start: [f64; 3],
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Coverage {
    #[inline(always)]
    pub fn new(corners: [[f32; 2]; 3], clip: Clip) -> Option<Self> {
        let point = |n: usize| [f64::from(corners[n][0]), f64::from(corners[n][1])];
        let (a, mut b, mut c) = (point(0), point(1), point(2));
        let area = edge(a, b, c);
        if (0.0..1.0).contains(&area) || !area.is_finite() {
            return None;
        }
        // As the area is finite so are the corners, which spares `min` and `max` their care for NaNs.
        let extent = |axis: usize| {
            let (mut low, mut high) = (corners[0][axis], corners[0][axis]);
            for at in [corners[1][axis], corners[2][axis]] {
                low = if at < low { at } else { low };
                high = if at > high { at } else { high };
            }
            // Truncating is flooring wherever the clip does not take over.
            let end = i64::from(trunc(high));
            i64::from(trunc(low.clamp(0.0, 1e9)))..end + i64::from((end as f32) < high)
        };
        let (columns, rows) = (clip.columns(extent(0)), clip.rows(extent(1)));
        if columns.is_empty() || rows.is_empty() {
            return None;
        }
        let swapped = area < 0.0;
        if swapped {
            std::mem::swap(&mut b, &mut c);
        }
        let first = [columns.start as i32, rows.start as i32].map(|at| f64::from(at) + CENTRE);
        let area = area.abs();
        Some(Self {
            swapped,
            across: [(b[1] - c[1]) / area, (c[1] - a[1]) / area, (a[1] - b[1]) / area],
            down: [(c[0] - b[0]) / area, (a[0] - c[0]) / area, (b[0] - a[0]) / area],
            start: [edge(b, c, first) / area, edge(c, a, first) / area, edge(a, b, first) / area],
            columns,
            rows,
        })
    }

    /// Visits each covered pixel with its weights, in the way that TIC-80 finds them.
    #[inline(always)]
    pub fn each_pixel(&self, mut visit: impl FnMut(usize, usize, [f64; 3])) {
        let mut at_left = self.start;
        for y in self.rows.clone() {
            let mut weights = at_left;
            for x in self.columns.clone() {
                if is_covered(weights) {
                    visit(x, y, weights);
                }
                weights = sum(weights, self.across);
            }
            at_left = sum(at_left, self.down);
        }
    }

    /// Paints a box of `WIDTH` columns, with no branch on any pixel.
    #[inline(always)]
    fn paint_narrow<const WIDTH: usize>(&self, screen: &mut VideoBank, colour: u8) {
        let (mut at_left, strip) = (self.start, Strip::new(self.columns.clone()));
        let first_pixel = 15 << strip.mask.trailing_zeros();
        for word in strip.words(screen, self.rows.clone()) {
            let (mut weights, mut mask) = (at_left, 0);
            for x in 0..WIDTH {
                let least = weights.into_iter().fold(weights[0], |a, b| if a < b { a } else { b });
                mask |= if least > THRESHOLD { first_pixel << (4 * x) } else { 0 };
                weights = sum(weights, self.across);
            }
            blend(word, 0, sixteen(colour), mask);
            at_left = sum(at_left, self.down);
        }
    }

    /// Each band's number, and its weights in the box's first column. Rows outside the box cover nothing.
    #[inline(always)]
    pub fn bands(&self) -> impl Iterator<Item = (usize, [Lanes<f64>; 3])> {
        let mut next = self.start;
        (self.rows.start / BAND..self.rows.end.div_ceil(BAND)).map(
            #[inline(always)]
            move |band| {
                let rows = lanes(|n| {
                    if !self.rows.contains(&(band * BAND + n)) {
                        return [f64::NEG_INFINITY; 3];
                    }
                    let below = sum(next, self.down);
                    std::mem::replace(&mut next, below)
                });
                (band, [0, 1, 2].map(|i| lanes(|n| rows[n][i])))
            },
        )
    }

    /// Visits each row with its covered columns.
    #[inline(always)]
    fn each_row(&self, mut visit: impl FnMut(usize, Range<usize>)) {
        let (left, width) = (self.columns.start, self.columns.len() as i32);
        let inverses = self.across.map(|step| 1.0 / step);
        let mut weights = self.start;
        for row in self.rows.clone() {
            let (mut first, mut end) = (0, width);
            for ((weight, step), inverse) in weights.into_iter().zip(self.across).zip(inverses) {
                if step > 0.0 {
                    first = first.max(crossing(weight, step, inverse, width));
                } else if step < 0.0 {
                    end = end.min(crossing(weight, step, inverse, width));
                } else if weight <= THRESHOLD {
                    end = 0;
                }
            }
            if first < end {
                visit(row, left + first as usize..left + end as usize);
            }
            weights = sum(weights, self.down);
        }
    }
}

/// The first pixel at which a running sum has passed the threshold, or one outside `0..width`.
#[inline]
fn crossing(weight: f64, step: f64, inverse: f64, width: i32) -> i32 {
    let exact = ((THRESHOLD - weight) * inverse).max(-0.5).min(f64::from(width) + 0.5);
    let (nearest, pixel) = round(exact);
    if (exact - nearest).abs() > TOO_CLOSE {
        return pixel + i32::from(exact > nearest);
    }
    let sum = (0..pixel).fold(weight, |sum, _| sum + step);
    pixel + i32::from((sum > THRESHOLD) != (step > 0.0))
}

/// The nearest whole number, as a float and as its low 32 bits, in two additions.
#[inline]
fn round(value: f64) -> (f64, i32) {
    let shifted = value + NO_FRACTION_BITS;
    (shifted - NO_FRACTION_BITS, shifted.to_bits() as i32)
}

impl Canvas<'_> {
    pub fn tri(&mut self, corners: [[f32; 2]; 3], colour: i32) {
        let colour = self.mapped(colour);
        let Some(coverage) = Coverage::new(corners, self.state.clip) else { return };
        let screen = self.ram.video_mut();
        // In a narrow box the sums themselves take less time than finding the ends of a span.
        match coverage.columns.len() {
            1 => coverage.paint_narrow::<1>(screen, colour),
            2 => coverage.paint_narrow::<2>(screen, colour),
            3 => coverage.paint_narrow::<3>(screen, colour),
            4 => coverage.paint_narrow::<4>(screen, colour),
            5 => coverage.paint_narrow::<5>(screen, colour),
            6 => coverage.paint_narrow::<6>(screen, colour),
            _ => coverage.each_row(|row, columns| fill(screen, columns, row..row + 1, colour)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn coordinate() -> impl Strategy<Value = f32> {
        // Whole and half numbers on a coarse grid give the 45-degree edges that are hard to call.
        prop_oneof![
            (-4..32).prop_map(|n| n as f32 * 8.0),
            (-99..500).prop_map(|n| n as f32 / 2.0),
            -1e4..1e4f32
        ]
    }

    #[test]
    fn a_narrow_triangle_is_the_pixels_that_the_running_sums_cover() {
        crate::gfx::twins::assert_same_pictures(10_000, |canvas, roll, is_quick| {
            let (left, width, colour) = (roll(250) - 8, 1 + roll(16) as u32, roll(16));
            let corners = [(); 3].map(|()| {
                [left as f32 + roll(width + 1) as f32 / 2.0, roll(320) as f32 / 2.0 - 10.0]
            });
            if is_quick {
                canvas.tri(corners, colour);
            } else if let Some(coverage) = Coverage::new(corners, canvas.state.clip) {
                coverage.each_pixel(|x, y, _| canvas.pix(x as i32, y as i32, colour));
            }
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn spans_and_bands_are_what_the_running_sums_cover(corners in [[coordinate(), coordinate()], [coordinate(), coordinate()], [coordinate(), coordinate()]]) {
            let Some(coverage) = Coverage::new(corners, Clip::default()) else { return Ok(()) };
            let (mut summed, mut spanned) = (Vec::new(), Vec::new());
            coverage.each_pixel(|x, y, _| summed.push((x, y)));
            coverage.each_row(|y, columns| spanned.extend(columns.map(|x| (x, y))));
            prop_assert_eq!(&summed, &spanned);

            let mut banded = Vec::new();
            for (band, at_left) in coverage.bands() {
                for n in 0..BAND {
                    let mut weights = at_left.map(|weight| weight[n]);
                    for x in coverage.columns.clone() {
                        banded.extend(is_covered(weights).then_some((x, band * BAND + n)));
                        weights = [0, 1, 2].map(|i| weights[i] + coverage.across[i]);
                    }
                }
            }
            prop_assert_eq!(summed, banded);
        }
    }
}
