//! `ttri`: textured triangles, with perspective and a depth buffer if asked.

use std::cell::Cell;
use std::hint::select_unpredictable;

use super::shuffle::with_wide_vectors;
use super::triangle::{Coverage, NO_FRACTION_BITS};
use super::{Canvas, ColourKey, HEIGHT, Sheet, WIDTH};
use crate::ram::{MAP, Ram, VIDEO_SIZE, nibble};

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

/// Where on the sheet pixel (s, t) of the whole map lies.
#[inline(always)]
pub(super) fn map_position(ram: &Ram, s: i32, t: i32) -> (u32, u32) {
    let wrap = |at: i32, size: usize| {
        if (at as usize) < size { at as usize } else { at.rem_euclid(size as i32) as usize }
    };
    let (s, t) = (wrap(s, WIDTH * 8), wrap(t, HEIGHT * 8));
    let tile = u32::from(ram[MAP + t / 8 * WIDTH + s / 8]);
    (tile % 16 * 8 + s as u32 % 8, tile / 16 * 8 + t as u32 % 8)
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

    /// For each texel colour, what it paints and which bits of the pixel: none if it is keyed.
    #[inline]
    pub(super) fn inks(&self, key: ColourKey) -> [[u8; 2]; 16] {
        std::array::from_fn(|colour| {
            [self.mapped(colour as i32) * 0x11, if key.matches(colour as u8) { 0 } else { 15 }]
        })
    }

    /// Chooses a loop with nothing left to decide at each pixel.
    fn shade_from<const DEPTH: bool>(
        &mut self,
        coverage: &Coverage,
        values: Values,
        source: Source,
        key: ColourKey,
    ) {
        let sheet = Sheet::current(self.ram);
        match (source, sheet.full_colour()) {
            (Source::Sheet, Some(sheet)) => {
                self.shade::<DEPTH>(coverage, values, key, |ram, s, t| {
                    sheet.pixel(ram, s as u32, t as u32)
                })
            }
            (Source::Sheet, None) => self.shade::<DEPTH>(coverage, values, key, |ram, s, t| {
                sheet.pixel(ram, s as u32, t as u32)
            }),
            (Source::Map, Some(sheet)) => {
                self.shade::<DEPTH>(coverage, values, key, |ram, s, t| {
                    let (s, t) = map_position(ram, s, t);
                    sheet.pixel(ram, s, t)
                })
            }
            (Source::Map, None) => self.shade::<DEPTH>(coverage, values, key, |ram, s, t| {
                let (s, t) = map_position(ram, s, t);
                sheet.pixel(ram, s, t)
            }),
            (Source::OtherBank, _) => self.shade::<DEPTH>(coverage, values, key, |ram, s, t| {
                let (x, y) = (s.rem_euclid(WIDTH as i32), t.rem_euclid(HEIGHT as i32));
                nibble(ram.bank(!ram.overlay_selected), y as usize * WIDTH + x as usize)
            }),
        }
    }

    /// Pixels that pass the depth test are gathered, and painted in batches. No loop over a batch
    /// branches on a pixel, so the processor overlaps many.
    #[inline(never)]
    fn shade<const DEPTH: bool>(
        &mut self,
        coverage: &Coverage,
        values: Values,
        key: ColourKey,
        texel: impl Fn(&Ram, i32, i32) -> u8,
    ) {
        let inks = self.inks(key);
        let mut batch = SPARE_BATCH.take().unwrap_or_else(|| {
            Box::new(Batch {
                pixels: [0; _],
                texels: [[0.0; _]; 2],
                depths: [0.0; _],
                colours: [0; _],
            })
        });
        with_wide_vectors(
            #[inline(always)]
            || {
                // Copies, so that they stay in registers.
                let ([a, b, c], across, mut count) = (values, coverage.across, 0);
                let step = move |weights: [f64; 3]| [0, 1, 2].map(|i| weights[i] + across[i]);
                coverage.each_row(
                    #[inline(always)]
                    |row, columns, at_left| {
                        if count + columns.len() > BATCH {
                            self.paint_batch::<DEPTH>(
                                &mut batch,
                                std::mem::take(&mut count),
                                &inks,
                                &texel,
                            );
                        }
                        let mut weights = (coverage.columns.start..columns.start)
                            .fold(at_left, |weights, _| step(weights));
                        let (depths, mut next) = (&self.state.depth[..], count);
                        for at in columns.map(|x| row * WIDTH + x) {
                            let blend = |i: usize| {
                                (weights[0] * a[i] + weights[1] * b[i]) + weights[2] * c[i]
                            };
                            if !DEPTH || blend(2) > depths[at] {
                                let i = next % BATCH;
                                (batch.pixels[i], batch.texels[0][i], batch.texels[1][i]) =
                                    (at as u16, blend(0), blend(1));
                                if DEPTH {
                                    batch.depths[i] = blend(2);
                                }
                                next += 1;
                            }
                            weights = step(weights);
                        }
                        count = next;
                    },
                );
                self.paint_batch::<DEPTH>(&mut batch, count, &inks, &texel);
            },
        );
        SPARE_BATCH.set(Some(batch));
    }

    #[inline(always)]
    fn paint_batch<const DEPTH: bool>(
        &mut self,
        batch: &mut Batch,
        count: usize,
        inks: &[[u8; 2]; 16],
        texel: impl Fn(&Ram, i32, i32) -> u8,
    ) {
        let (count, [s, t]) = (count.min(BATCH), &mut batch.texels);
        for ((s, t), depth) in s[..count].iter_mut().zip(&mut t[..count]).zip(&batch.depths) {
            let depth = if DEPTH { *depth } else { 1.0 };
            (*s, *t) = (floor(*s / depth), floor(*t / depth));
        }
        let (ram, depths) = (&mut *self.ram, &mut self.state.depth[..]);
        let colours = &mut batch.colours;
        for (i, colour) in colours[..count].iter_mut().enumerate() {
            *colour = texel(ram, s[i].to_bits() as i32, t[i].to_bits() as i32);
        }
        let screen = ram.video_mut();
        for (i, colour) in colours[..count].iter().enumerate() {
            let (at, [ink, mask]) = (usize::from(batch.pixels[i]), inks[usize::from(colour & 15)]);
            let pair = &mut screen[at / 2 % VIDEO_SIZE];
            *pair ^= (*pair ^ ink) & mask << (at % 2 * 4);
            if DEPTH {
                let [new, old] = [batch.depths[i], depths[at]].map(f64::to_bits);
                depths[at] = f64::from_bits(select_unpredictable(mask != 0, new, old));
            }
        }
    }
}

/// u/z, v/z and 1/z for each vertex.
type Values = [[f64; 3]; 3];

/// At least a row.
const BATCH: usize = 256;

/// Pixels that wait to be shaded.
struct Batch {
    pixels: [u16; BATCH],
    texels: [[f64; BATCH]; 2],
    depths: [f64; BATCH],
    colours: [u8; BATCH],
}

thread_local! {
    /// Clearing a new one would take longer than drawing a small triangle.
    static SPARE_BATCH: Cell<Option<Box<Batch>>> = const { Cell::new(None) };
}

/// A float whose low 32 bits are those of `value` rounded down. Past 32 bits, where TIC-80 has no
/// dependable answer either, they are some texel or other.
#[inline]
fn floor(value: f64) -> f64 {
    let shifted = value + NO_FRACTION_BITS;
    shifted - if shifted - NO_FRACTION_BITS > value { 1.0 } else { 0.0 }
}
