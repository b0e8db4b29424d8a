//! `ttri`: textured triangles, with perspective and a depth buffer if asked.

use super::triangle::{Coverage, NO_FRACTION_BITS};
use super::{Canvas, ColourKey, HEIGHT, Sheet, WIDTH, mget};
use crate::ram::{Ram, VIDEO_SIZE, nibble};

/// Where texels come from.
#[derive(Clone, Copy)]
pub enum Source {
    Sheet,
    Map,
    /// The screen of the video bank that is not selected.
    OtherBank,
}

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: [f32; 2],
    pub texel: [f32; 2],
}

/// The colour at (s, t) of the whole map, drawn with `sheet`.
#[inline]
pub(super) fn map_texel(ram: &Ram, sheet: Sheet, s: i32, t: i32) -> u8 {
    let (s, t) = (s.rem_euclid(WIDTH as i32 * 8), t.rem_euclid(HEIGHT as i32 * 8));
    let tile = u32::from(mget(ram, s / 8, t / 8));
    sheet.pixel(ram, tile % 16 * 8 + s as u32 % 8, tile / 16 * 8 + t as u32 % 8)
}

impl Canvas<'_> {
    pub fn ttri(
        &mut self,
        vertices: [Vertex; 3],
        source: Source,
        key: ColourKey,
        depths: Option<[f32; 3]>,
    ) {
        let Some(coverage) = Coverage::new(vertices.map(|vertex| vertex.position), self.state.clip)
        else {
            return;
        };
        let depths = depths.filter(|depths| !depths.iter().any(|&z| z < f32::EPSILON));
        let order = if coverage.swapped { [0, 2, 1] } else { [0, 1, 2] };
        let values = order.map(|i| {
            let z = depths.map_or(1.0, |depths| f64::from(depths[i]));
            let [u, v] = vertices[i].texel.map(f64::from);
            [u / z, v / z, 1.0 / z]
        });
        if depths.is_some() {
            self.state.depth.resize(WIDTH * HEIGHT, 0.0);
            self.shade_from::<true>(&coverage, values, source, key);
        } else {
            self.shade_from::<false>(&coverage, values, source, key);
        }
    }

    /// Chooses a loop with nothing left to decide at each pixel.
    fn shade_from<const DEPTH: bool>(
        &mut self,
        coverage: &Coverage,
        values: [[f64; 3]; 3],
        source: Source,
        key: ColourKey,
    ) {
        let sheet = Sheet::current(self.ram);
        match source {
            Source::Sheet => {
                self.shade::<DEPTH>(coverage, values, key, |ram, s, t| {
                    sheet.pixel(ram, s as u32, t as u32)
                });
            }
            Source::Map => {
                self.shade::<DEPTH>(coverage, values, key, |ram, s, t| map_texel(ram, sheet, s, t))
            }
            Source::OtherBank => self.shade::<DEPTH>(coverage, values, key, |ram, s, t| {
                let (x, y) = (s.rem_euclid(WIDTH as i32), t.rem_euclid(HEIGHT as i32));
                nibble(ram.bank(!ram.overlay_selected), y as usize * WIDTH + x as usize)
            }),
        }
    }

    /// `values` has u/z, v/z and 1/z for each vertex.
    #[inline(never)]
    fn shade<const DEPTH: bool>(
        &mut self,
        coverage: &Coverage,
        [a, b, c]: [[f64; 3]; 3],
        key: ColourKey,
        texel: impl Fn(&Ram, i32, i32) -> u8,
    ) {
        // For each texel colour, what it paints and which bits of the pixel: none if it is keyed. Keyed
        // texels come too irregularly for a branch.
        let inks: [[u8; 2]; 16] = std::array::from_fn(|colour| {
            [self.mapped(colour as i32) * 0x11, if key.matches(colour as u8) { 0 } else { 15 }]
        });
        let (ram, depths) = (&mut *self.ram, &mut self.state.depth[..]);
        let mut batch = Batch { count: 0, pixels: [0; _], weights: [[0.0; _]; 3] };
        let mut flush = |batch: &mut Batch| {
            let count = std::mem::take(&mut batch.count).min(BATCH);
            let [w1, w2, w3] = &mut batch.weights;
            // Each step is a loop of its own, with no branch, so that the processor overlaps pixels.
            // The weights make way for the texel and the depth.
            for i in 0..count {
                let blend = |part: usize| (w1[i] * a[part] + w2[i] * b[part]) + w3[i] * c[part];
                let depth = if DEPTH { blend(2) } else { 1.0 };
                (w1[i], w2[i], w3[i]) = (floor(blend(0) / depth), floor(blend(1) / depth), depth);
            }
            let mut colours = [0; BATCH];
            for i in 0..count {
                colours[i] = texel(ram, w1[i].to_bits() as i32, w2[i].to_bits() as i32);
            }
            let screen = ram.video_mut();
            for i in 0..count {
                let (at, [ink, mut mask]) =
                    (usize::from(batch.pixels[i]), inks[usize::from(colours[i] & 15)]);
                if DEPTH {
                    mask &= u8::from(w3[i] > depths[at]).wrapping_neg();
                    depths[at] = [depths[at], w3[i]][usize::from(mask & 1)];
                }
                let pair = &mut screen[at / 2 % VIDEO_SIZE];
                *pair ^= (*pair ^ ink) & mask << (at % 2 * 4);
            }
        };
        let across = coverage.across;
        let step = |weights: [f64; 3]| [0, 1, 2].map(|i| weights[i] + across[i]);
        coverage.each_row(|row, columns, at_left| {
            if batch.count + columns.len() > BATCH {
                flush(&mut batch);
            }
            let mut weights =
                (coverage.columns.start..columns.start).fold(at_left, |weights, _| step(weights));
            for (x, i) in columns.clone().zip(batch.count..BATCH) {
                batch.pixels[i] = (row * WIDTH + x) as u16;
                (0..3).for_each(|corner| batch.weights[corner][i] = weights[corner]);
                weights = step(weights);
            }
            batch.count += columns.len();
        });
        flush(&mut batch);
    }
}

/// At least a row.
const BATCH: usize = 256;

/// Covered pixels that wait to be shaded.
struct Batch {
    count: usize,
    pixels: [u16; BATCH],
    weights: [[f64; BATCH]; 3],
}

/// A float whose low 32 bits are those of `value` rounded down. Past 32 bits, where TIC-80 has no
/// dependable answer either, they are some texel or other.
#[inline]
fn floor(value: f64) -> f64 {
    let shifted = value + NO_FRACTION_BITS;
    shifted - if shifted - NO_FRACTION_BITS > value { 1.0 } else { 0.0 }
}
