//! `textri`, the older textured triangle: edges walked in single precision, rows in fixed point.

use super::texture::map_position;
use super::{Canvas, ColourKey, HEIGHT, Sheet, Vertex, WIDTH, trunc};
use crate::ram::set_nibble;

/// The outermost marks that the edges leave on a row, and the texel at the left one.
#[derive(Clone, Copy)]
struct Marks {
    left: i32,
    right: i32,
    texel: [f32; 2],
}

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

        let mut rows = [Marks { left: i32::MAX, right: i32::MIN, texel: [0.0; 2] }; HEIGHT];
        for (from, to) in [(a, b), (b, c), (c, a)] {
            mark_edge(&mut rows, from, to);
        }

        let (clip, sheet) = (self.state.clip, Sheet::current(self.ram));
        for y in clip.rows(0..HEIGHT as i64) {
            let Marks { left, right, texel } = rows[y];
            let start = texel.map(fix);
            for x in clip.columns(left.into()..right.into()) {
                let along = (x as i32).wrapping_sub(left);
                let [s, t] =
                    [0, 1].map(|i| start[i].wrapping_add(along.wrapping_mul(steps[i])) >> 16);
                let (s, t) = if from_map {
                    map_position(self.ram, s, t)
                } else {
                    (s as u32 % 128, t as u32)
                };
                let colour = sheet.pixel(self.ram, s, t);
                if !key.matches(colour) {
                    let colour = self.mapped(colour.into());
                    set_nibble(self.ram.video_mut(), y * WIDTH + x, colour);
                }
            }
        }
    }
}

fn mark_edge(rows: &mut [Marks; HEIGHT], from: Vertex, to: Vertex) {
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
        let (marks, x) = (&mut rows[y as usize], trunc(sample[0]));
        if x < marks.left {
            (marks.left, marks.texel) = (x, [sample[1], sample[2]]);
        }
        marks.right = marks.right.max(x);
        y += 1.0;
        sample = [0, 1, 2].map(|i| sample[i] + slopes[i]);
    }
}
