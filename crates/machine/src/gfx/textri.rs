//! `textri`, the older textured triangle: edges walked in single precision, rows in fixed point.

use std::ops::Range;

use super::stamp::Stamp;
use super::texture::map_position;
use super::{Canvas, Clip, ColourKey, HEIGHT, ROW_BYTES, Sheet, Vertex, blend, trunc};
use crate::ram::Ram;

/// The outermost marks that the edges leave on a row, and the texel at the left one.
#[derive(Clone, Copy)]
struct Marks {
    left: i32,
    right: i32,
    texel: [f32; 2],
}

impl Marks {
    const NONE: Self = Self { left: i32::MAX, right: i32::MIN, texel: [0.0; 2] };
}

/// A triangle of no more rows is drawn in less time than it takes to clear the marks of the whole screen.
const FEW_ROWS: usize = 16;

fn fix(value: f32) -> i32 {
    trunc(value * 65536.0)
}

impl Canvas<'_> {
    pub fn textri(&mut self, [a, b, c]: [Vertex; 3], from_map: bool, key: ColourKey) {
        let (rise_a, rise_b) = (a.position[1] - c.position[1], b.position[1] - c.position[1]);
        let cross =
            |at_a: f32, at_b: f32, at_c: f32| (at_a - at_c) * rise_b - (at_b - at_c) * rise_a;
        let area = cross(a.position[0], b.position[0], c.position[0]);
        if area == 0.0 {
            return;
        }
        let steps = [0, 1].map(|i| fix(cross(a.texel[i], b.texel[i], c.texel[i]) * (1.0 / area)));

        let heights = [a.position[1], b.position[1], c.position[1]];
        let top = heights.into_iter().fold(f32::INFINITY, f32::min) as i64;
        let bottom = heights.into_iter().fold(f32::NEG_INFINITY, f32::max) as i64;
        let spanned = Clip::default().rows(top..bottom);
        let (mut few, mut all);
        let rows: &mut [Marks] = if spanned.len() <= FEW_ROWS {
            few = [Marks::NONE; FEW_ROWS];
            &mut few
        } else {
            all = [Marks::NONE; HEIGHT];
            &mut all
        };
        for (from, to) in [(a, b), (b, c), (c, a)] {
            mark_edge(rows, spanned.start, from, to);
        }
        let (marked, sheet) = (self.state.clip.rows(top..bottom), Sheet::current(self.ram));
        let rows = marked.clone().zip(&rows[marked.start.saturating_sub(spanned.start)..]);
        match (from_map, sheet.full_colour()) {
            (false, Some(sheet)) => {
                self.fill_rows(rows, steps, key, |ram, s, t| sheet.pixel(ram, s as u32, t as u32))
            }
            (true, Some(sheet)) => self.fill_rows(rows, steps, key, |ram, s, t| {
                let (s, t) = map_position(ram, s, t);
                sheet.pixel(ram, s, t)
            }),
            (_, None) => self.fill_rows(rows, steps, key, |ram, s, t| {
                let (s, t) =
                    if from_map { map_position(ram, s, t) } else { (s as u32 % 128, t as u32) };
                sheet.pixel(ram, s, t)
            }),
        }
    }

    /// Gathers sixteen pixels at a time, with no branch on any.
    #[inline(never)]
    fn fill_rows<'a>(
        &mut self,
        rows: impl Iterator<Item = (usize, &'a Marks)>,
        steps: [i32; 2],
        key: ColourKey,
        texel: impl Fn(&Ram, i32, i32) -> u8,
    ) {
        let (clip, palette_map, ram) = (self.state.clip, self.palette_map(), &mut *self.ram);
        for (y, marks) in rows {
            let Range { start: mut x, end } = clip.columns(marks.left.into()..marks.right.into());
            let along = (x as i32).wrapping_sub(marks.left);
            let start = |i: usize| fix(marks.texel[i]).wrapping_add(along.wrapping_mul(steps[i]));
            let (mut s, mut t) = (start(0), start(1));
            while x < end {
                let (word, mut texels) = (x / 16, 0);
                let stop = end.min(word * 16 + 16);
                for _ in x..stop {
                    texels = texels >> 4 | u64::from(texel(ram, s >> 16, t >> 16)) << 60;
                    (s, t) = (s.wrapping_add(steps[0]), t.wrapping_add(steps[1]));
                }
                let stamp = Stamp::new([texels as u32, (texels >> 32) as u32], key, palette_map);
                let joined = |[low, high]: [u32; 2]| u64::from(low) | u64::from(high) << 32;
                let mask = joined(stamp.mask) & u64::MAX << (64 - 4 * (stop - x));
                let (at, unused) = (y * ROW_BYTES + word * 8, (word * 16 + 16 - stop) * 4);
                blend(ram.video_mut(), at, joined(stamp.colours) >> unused, mask >> unused);
                x = stop;
            }
        }
    }
}

#[inline(always)]
fn mark_edge(rows: &mut [Marks], first_row: usize, from: Vertex, to: Vertex) {
    let (top, bottom) = if from.position[1] > to.position[1] { (to, from) } else { (from, to) };
    let values = |vertex: Vertex| [vertex.position[0], vertex.texel[0], vertex.texel[1]];
    let (mut y, mut sample) = (top.position[1], values(top));
    let rise = (bottom.position[1] - y).max(1.0);
    let slopes = [0, 1, 2].map(|i| (values(bottom)[i] - sample[i]) / rise);
    if y < 0.0 {
        sample = [0, 1, 2].map(|i| sample[i] + slopes[i] * -y);
        y = 0.0;
    }
    let end = trunc(bottom.position[1]).min(HEIGHT as i32) as f32;
    while y < end {
        let (marks, x) = (&mut rows[trunc(y) as usize - first_row], trunc(sample[0]));
        if x < marks.left {
            (marks.left, marks.texel) = (x, [sample[1], sample[2]]);
        }
        marks.right = marks.right.max(x);
        y += 1.0;
        sample = [0, 1, 2].map(|i| sample[i] + slopes[i]);
    }
}
