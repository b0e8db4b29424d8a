//! `ttri`: textured triangles, with perspective and a depth buffer if asked.

use super::triangle::{Coverage, round};
use super::{Canvas, ColourKey, HEIGHT, Sheet, WIDTH, mget};
use crate::ram::{Ram, nibble, set_nibble};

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
        let colours: [u8; 16] = std::array::from_fn(|colour| self.mapped(colour as i32));
        let (ram, depths) = (&mut *self.ram, &mut self.state.depth[..]);
        let step = |weights: [f64; 3]| [0, 1, 2].map(|i| weights[i] + coverage.across[i]);
        coverage.each_row(|row, columns, at_left| {
            let mut next =
                (coverage.columns.start..columns.start).fold(at_left, |weights, _| step(weights));
            for at in row * WIDTH + columns.start..row * WIDTH + columns.end {
                let weights = next;
                next = step(weights);
                let blend = |i: usize| (weights[0] * a[i] + weights[1] * b[i]) + weights[2] * c[i];
                let depth = if DEPTH { blend(2) } else { 1.0 };
                if !DEPTH || depth > depths[at] {
                    let colour = texel(ram, floor(blend(0) / depth), floor(blend(1) / depth)) & 15;
                    if !key.matches(colour) {
                        set_nibble(ram.video_mut(), at, colours[usize::from(colour)]);
                        if DEPTH {
                            depths[at] = depth;
                        }
                    }
                }
            }
        });
    }
}

#[inline]
fn floor(value: f64) -> i32 {
    let (nearest, whole) = round(value);
    if value.abs() < 2_147_483_648.0 {
        whole.wrapping_sub(i32::from(nearest > value))
    } else {
        i32::MIN
    }
}
