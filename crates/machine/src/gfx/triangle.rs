//! Which pixels a triangle covers, and `tri`.
//!
//! TIC-80 keeps three running sums of weights over the whole bounding box, and their rounding
//! decides edge pixels. A running sum only ever moves one way, so each row's covered pixels are one
//! span. Its ends are found by division, and by the sums themselves only where that is too close
//! to call.

use std::ops::Range;

use super::{Canvas, Clip, fill, trunc};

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
    rows: Range<usize>,
}

impl Coverage {
    pub fn new(corners: [[f32; 2]; 3], clip: Clip) -> Option<Self> {
        let [a, mut b, mut c] = corners.map(|corner| corner.map(f64::from));
        let area = edge(a, b, c);
        if (0.0..1.0).contains(&area) || !area.is_finite() {
            return None;
        }
        let swapped = area < 0.0;
        if swapped {
            std::mem::swap(&mut b, &mut c);
        }
        // Truncating is flooring wherever the clip does not take over.
        let extent = |axis: usize| {
            let (low, high) =
                (a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis]));
            let end = i64::from(trunc(high as f32));
            low as i64..end + i64::from((end as f64) < high)
        };
        let (columns, rows) = (clip.columns(extent(0)), clip.rows(extent(1)));
        let first = [columns.start as f64 + CENTRE, rows.start as f64 + CENTRE];
        let (edges, area) = ([(b, c), (c, a), (a, b)], area.abs());
        (!columns.is_empty()).then(|| Self {
            swapped,
            across: edges.map(|(u, v)| (u[1] - v[1]) / area),
            down: edges.map(|(u, v)| (v[0] - u[0]) / area),
            start: edges.map(|(u, v)| edge(u, v, first) / area),
            columns,
            rows,
        })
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
                    let below = [0, 1, 2].map(|i| next[i] + self.down[i]);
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
            weights = [0, 1, 2].map(|i| weights[i] + self.down[i]);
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
        if let Some(coverage) = Coverage::new(corners, self.state.clip) {
            let screen = self.ram.video_mut();
            coverage.each_row(|row, columns| fill(screen, columns, row..row + 1, colour));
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

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn spans_and_bands_are_what_the_running_sums_cover(corners in [[coordinate(), coordinate()], [coordinate(), coordinate()], [coordinate(), coordinate()]]) {
            let Some(coverage) = Coverage::new(corners, Clip::default()) else { return Ok(()) };
            let (mut summed, mut spanned) = (Vec::new(), Vec::new());
            let mut at_left = coverage.start;
            for y in coverage.rows.clone() {
                let mut weights = at_left;
                for x in coverage.columns.clone() {
                    summed.extend(weights.iter().all(|&weight| weight > THRESHOLD).then_some((x, y)));
                    weights = [0, 1, 2].map(|i| weights[i] + coverage.across[i]);
                }
                at_left = [0, 1, 2].map(|i| at_left[i] + coverage.down[i]);
            }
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
