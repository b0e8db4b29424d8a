//! `ttri`: textured triangles, with perspective and a depth buffer if asked.

use std::cell::Cell;

use super::shuffle::with_wide_vectors;
use super::triangle::{BAND, Coverage, Lanes, NO_FRACTION_BITS, is_covered, lanes};
use super::{Canvas, ColourKey, HEIGHT, ROW_BYTES, Sheet, WIDTH};
use crate::ram::{MAP, Ram, nibble, set_nibble};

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

#[inline(always)]
fn other_bank_pixel(ram: &Ram, s: i32, t: i32) -> u8 {
    let (x, y) = (s.rem_euclid(WIDTH as i32), t.rem_euclid(HEIGHT as i32));
    nibble(ram.bank(!ram.overlay_selected), y as usize * WIDTH + x as usize)
}

/// A box of no more pixels than this is done before a batch would be ready.
const TINY: usize = 36;

impl Canvas<'_> {
    pub fn ttri(
        &mut self,
        vertices: [Vertex; 3],
        source: Source,
        key: ColourKey,
        depths: Option<[f32; 3]>,
    ) {
        self.textured::<TINY>(vertices, source, key, depths);
    }

    /// A box of up to `SINGLY` pixels is painted one pixel at a time.
    #[inline(always)]
    fn textured<const SINGLY: usize>(
        &mut self,
        [a, mut b, mut c]: [Vertex; 3],
        source: Source,
        key: ColourKey,
        depths: Option<[f32; 3]>,
    ) {
        let corners = [a.position, b.position, c.position];
        let Some(coverage) = Coverage::new(corners, self.state.clip) else { return };
        let depths = depths.filter(|depths| !depths.iter().any(|&z| z < f32::EPSILON));
        let [at_a, mut at_b, mut at_c] = depths.unwrap_or([1.0; 3]);
        if coverage.swapped {
            std::mem::swap(&mut b, &mut c);
            std::mem::swap(&mut at_b, &mut at_c);
        }
        let over_depth = |Vertex { texel: [u, v], .. }, z: f32| {
            let z = f64::from(z);
            [f64::from(u) / z, f64::from(v) / z, 1.0 / z]
        };
        let values = [over_depth(a, at_a), over_depth(b, at_b), over_depth(c, at_c)];
        if depths.is_some() && self.state.depth.is_empty() {
            self.state.depth.resize(WIDTH * HEIGHT / BAND, [0.0; BAND]);
        }
        if depths.is_some() {
            self.shade_from::<true, SINGLY>(&coverage, values, source, key);
        } else {
            self.shade_from::<false, SINGLY>(&coverage, values, source, key);
        }
    }

    /// For each texel colour, what it paints and which bits of a pair of pixels: none if it is keyed.
    #[inline]
    fn inks(&self, key: ColourKey) -> [[u8; 2]; 16] {
        std::array::from_fn(|colour| {
            [self.mapped(colour as i32) * 0x11, if key.matches(colour as u8) { 0 } else { 0xFF }]
        })
    }

    /// Chooses a loop with nothing left to decide at each pixel.
    #[inline(always)]
    fn shade_from<const DEPTH: bool, const SINGLY: usize>(
        &mut self,
        coverage: &Coverage,
        values: Values,
        source: Source,
        key: ColourKey,
    ) {
        let sheet = Sheet::current(self.ram);
        match (source, sheet.full_colour()) {
            (Source::Sheet, Some(sheet)) => {
                self.shade::<DEPTH, SINGLY>(coverage, values, key, |ram, s, t| {
                    sheet.pixel(ram, s as u32, t as u32)
                })
            }
            (Source::Sheet, None) => {
                self.shade::<DEPTH, SINGLY>(coverage, values, key, |ram, s, t| {
                    sheet.pixel(ram, s as u32, t as u32)
                })
            }
            (Source::Map, Some(sheet)) => {
                self.shade::<DEPTH, SINGLY>(coverage, values, key, |ram, s, t| {
                    let (s, t) = map_position(ram, s, t);
                    sheet.pixel(ram, s, t)
                })
            }
            (Source::Map, None) => {
                self.shade::<DEPTH, SINGLY>(coverage, values, key, |ram, s, t| {
                    let (s, t) = map_position(ram, s, t);
                    sheet.pixel(ram, s, t)
                })
            }
            (Source::OtherBank, _) => {
                self.shade::<DEPTH, SINGLY>(coverage, values, key, other_bank_pixel)
            }
        }
    }

    #[inline(always)]
    fn shade<const DEPTH: bool, const SINGLY: usize>(
        &mut self,
        coverage: &Coverage,
        values: Values,
        key: ColourKey,
        texel: impl Fn(&Ram, i32, i32) -> u8,
    ) {
        if coverage.columns.len() * coverage.rows.len() <= SINGLY {
            self.shade_singly::<DEPTH>(coverage, &values, key, texel);
        } else {
            let inks = self.inks(key);
            self.shade_in_batches::<DEPTH>(coverage, values, &|canvas, batch, count| {
                with_wide_vectors(
                    #[inline(always)]
                    || canvas.paint_batch::<DEPTH>(batch, count, &inks, &texel),
                );
            });
        }
    }

    #[inline(never)]
    fn shade_singly<const DEPTH: bool>(
        &mut self,
        coverage: &Coverage,
        values: &Values,
        key: ColourKey,
        texel: impl Fn(&Ram, i32, i32) -> u8,
    ) {
        let palette_map = self.palette_map();
        let (ram, depths) = (&mut *self.ram, &mut self.state.depth[..]);
        coverage.each_pixel(
            #[inline(always)]
            |x, y, weights| {
                let ([s, t, nearness], place) = (blend(weights, *values), y / BAND * WIDTH + x);
                let is_nearer = !DEPTH || nearness > depths[place][y % BAND];
                if !is_nearer {
                    return;
                }
                let divisor = if DEPTH { nearness } else { 1.0 };
                let [s, t] = [floor(s / divisor), floor(t / divisor)];
                let colour = texel(ram, s.to_bits() as i32, t.to_bits() as i32) & 15;
                if key.matches(colour) {
                    return;
                }
                if DEPTH {
                    depths[place][y % BAND] = nearness;
                }
                set_nibble(
                    ram.video_mut(),
                    y * WIDTH + x,
                    (palette_map >> (colour * 4) & 15) as u8,
                );
            },
        );
    }

    /// Walks the whole box as TIC-80 does, but a band at a time, and gathers the columns in which a pixel shows.
    /// `paint` is given each batch and its count of columns. It is `dyn`, so that all sources of texels share this code.
    #[inline(never)]
    fn shade_in_batches<const DEPTH: bool>(
        &mut self,
        coverage: &Coverage,
        values: Values,
        paint: &dyn Fn(&mut Self, &Batch, usize),
    ) {
        let mut spare = SPARE_BATCH.take().unwrap_or_else(|| Box::new(Batch::EMPTY));
        with_wide_vectors(
            #[inline(always)]
            || {
                // Copies, so that they stay in registers.
                let (batch, values, across, mut count) = (&mut *spare, values, coverage.across, 0);
                for (band, mut weights) in coverage.bands() {
                    if count + coverage.columns.len() > BATCH {
                        batch.find_texels::<DEPTH>(count, values);
                        paint(self, batch, count);
                        count = 0;
                    }
                    let depths = &self.state.depth[..];
                    for x in coverage.columns.clone() {
                        let stored = if DEPTH { depths[band * WIDTH + x] } else { [0.0; BAND] };
                        let shown =
                            lanes(|n| shown::<DEPTH>(weights.map(|it| it[n]), values, stored[n]));
                        if shown.iter().fold(0, |any, lane| any | lane) != 0 {
                            let i = count % BATCH;
                            batch.places[i] = [band as u8, x as u8];
                            (0..3).for_each(|n| batch.weights[n][i] = weights[n]);
                            if DEPTH {
                                batch.depths[i] = stored;
                            }
                            count += 1;
                        }
                        weights = [0, 1, 2].map(|i| lanes(|n| weights[i][n] + across[i]));
                    }
                }
                batch.find_texels::<DEPTH>(count, values);
                paint(self, batch, count);
            },
        );
        SPARE_BATCH.set(Some(spare));
    }

    #[inline(always)]
    fn paint_batch<const DEPTH: bool>(
        &mut self,
        batch: &Batch,
        count: usize,
        inks: &[[u8; 2]; 16],
        texel: impl Fn(&Ram, i32, i32) -> u8,
    ) {
        let (ram, depths) = (&mut *self.ram, &mut self.state.depth[..]);
        for i in 0..count.min(BATCH) {
            let [band, x] = batch.places[i].map(usize::from);
            let [s, t] = [0, 1].map(|axis| lanes(|n| batch.texels[axis][i][n].to_bits() as i32));
            let inks = lanes(|n| inks[usize::from(texel(ram, s[n], t[n]) & 15)]);
            let masks = lanes(|n| inks[n][1] & batch.shown[i][n] as u8);
            let top = band * BAND * ROW_BYTES + x / 2;
            let column = &mut ram.video_mut()[top..=top + (BAND - 1) * ROW_BYTES];
            let half = if x % 2 == 0 { 0x0F } else { 0xF0 };
            for n in 0..BAND {
                let pair = &mut column[n * ROW_BYTES];
                *pair ^= (*pair ^ inks[n][0]) & masks[n] & half;
            }
            if DEPTH {
                let stored = &mut depths[band * WIDTH + x];
                *stored = lanes(|n| {
                    let [new, old] = [batch.depths[i][n], stored[n]].map(f64::to_bits);
                    f64::from_bits(old ^ (old ^ new) & masks[n] as i8 as u64)
                });
            }
        }
    }
}

/// u/z, v/z and 1/z for each vertex.
type Values = [[f64; 3]; 3];

/// Those three at a pixel.
#[inline(always)]
fn blend([u, v, w]: [f64; 3], [a, b, c]: Values) -> [f64; 3] {
    let of = |i: usize| (u * a[i] + v * b[i]) + w * c[i];
    [of(0), of(1), of(2)]
}

/// All ones for a pixel that is covered, and nearer than the depth that is stored there. Otherwise 0.
#[inline(always)]
fn shown<const DEPTH: bool>(weights: [f64; 3], values: Values, stored: f64) -> i64 {
    -i64::from(is_covered(weights) & (!DEPTH | (blend(weights, values)[2] > stored)))
}

/// At least a row.
const BATCH: usize = 256;

/// Columns of bands that wait to be painted. Each loop over them is short and has no branch on a pixel, so the processor
/// overlaps many.
#[repr(C, align(64))]
struct Batch {
    weights: [[Lanes<f64>; BATCH]; 3],
    /// As [`floor`] gives them.
    texels: [[Lanes<f64>; BATCH]; 2],
    /// The stored ones, until the texels have been found; and then the triangle's.
    depths: [Lanes<f64>; BATCH],
    shown: [Lanes<i64>; BATCH],
    /// The band and the column.
    places: [[u8; 2]; BATCH],
}

impl Batch {
    const EMPTY: Self = Self {
        weights: [[[0.0; _]; _]; _],
        texels: [[[0.0; _]; _]; _],
        depths: [[0.0; _]; _],
        shown: [[0; _]; _],
        places: [[0; _]; _],
    };

    #[inline(always)]
    fn find_texels<const DEPTH: bool>(&mut self, count: usize, values: Values) {
        for i in 0..count.min(BATCH) * BAND {
            let weights = [0, 1, 2].map(|n| self.weights[n].as_flattened()[i]);
            let ([s, t, nearness], depth) =
                (blend(weights, values), &mut self.depths.as_flattened_mut()[i]);
            self.shown.as_flattened_mut()[i] = shown::<DEPTH>(weights, values, *depth);
            if DEPTH {
                *depth = nearness;
            }
            let divisor = if DEPTH { nearness } else { 1.0 };
            self.texels[0].as_flattened_mut()[i] = floor(s / divisor);
            self.texels[1].as_flattened_mut()[i] = floor(t / divisor);
        }
    }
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

#[test]
fn a_triangle_is_the_same_whether_painted_singly_or_in_batches() {
    super::twins::assert_same_pictures(6_000, |canvas, roll, is_quick| {
        let (x, y) = ((roll(250) - 10) as f32, (roll(146) - 10) as f32);
        let vertices = [(); 3].map(|()| Vertex {
            position: [x + roll(40) as f32 / 4.0, y + roll(40) as f32 / 4.0],
            texel: [(); 2].map(|()| roll(900) as f32 / 3.0 - 20.0),
        });
        let source = [Source::Sheet, Source::Map, Source::OtherBank][roll(3) as usize];
        let key = ColourKey::default().with(roll(20) as u8).with(roll(20) as u8);
        let depths = Some([(); 3].map(|()| roll(30) as f32 / 4.0)).filter(|_| roll(2) == 0);
        canvas.ram[crate::ram::SEGMENT] = [2, 2, 3, 5, 9, 0][roll(6) as usize];
        if is_quick {
            canvas.textured::<{ usize::MAX }>(vertices, source, key, depths);
        } else {
            canvas.textured::<0>(vertices, source, key, depths);
        }
    });
}
