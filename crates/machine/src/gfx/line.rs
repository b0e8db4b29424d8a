//! `line` and `trib`, in single precision with running sums, as TIC-80 rounds them.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::pen::byte_of;
use super::{Canvas, Pen, trunc};

type Point = [f32; 2];

impl Canvas<'_> {
    pub fn line(&mut self, from: Point, to: Point, colour: i32) {
        let mut pen = self.pen(colour);
        if (from[0] - to[0]).abs() < (from[1] - to[1]).abs() {
            walk::<true>(&mut pen, [from[1], from[0]], [to[1], to[0]]);
        } else {
            walk::<false>(&mut pen, from, to);
        }
    }

    pub fn trib(&mut self, [a, b, c]: [Point; 3], colour: i32) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            self.line(from, to, colour);
        }
    }
}

/// Draws a line whose points are given with the major axis first. That is y if it is `STEEP`.
#[inline(always)]
fn walk<const STEEP: bool>(pen: &mut Pen, from: Point, to: Point) {
    fn turned<T>(is_steep: bool, major: T, minor: T) -> (T, T) {
        if is_steep { (minor, major) } else { (major, minor) }
    }
    let ([mut major, mut minor], end) = if from[0] > to[0] { (to, from) } else { (from, to) };
    let (x, y) = turned(STEEP, trunc(end[0]), trunc(end[1]));
    pen.plot(x, y);
    let slope = (end[1] - minor) / (end[0] - major);
    if major < 0.0 {
        minor -= major * slope;
        major = 0.0;
    }
    let (majors, minors) =
        turned(STEEP, pen.clip.left..pen.clip.right, pen.clip.top..pen.clip.bottom);
    let limit = end[0].min(majors.end as f32);
    let Some(steps) = whole_steps(major, limit) else {
        while major < limit {
            let (x, y) = turned(STEEP, trunc(major), trunc(minor));
            pen.plot(x, y);
            major += 1.0;
            minor += slope;
        }
        return;
    };
    if slope == 0.0 {
        let across = i64::from(trunc(minor));
        let along = steps.start.into()..steps.end.into();
        let (columns, rows) = turned(STEEP, along, across..across + 1);
        return pen.fill(columns, rows);
    }
    // The sum only ever moves one way, so the line enters the clip once at most.
    let (first, count) = (minors.start, minors.len() as u32);
    let inside =
        |minor: f32| Some(trunc(minor) as u32).filter(|at| at.wrapping_sub(first as u32) < count);
    let mut along = steps.start;
    if inside(minor).is_none() && (minor - first as f32) * slope > 0.0 {
        return;
    }
    while along < steps.end && (along < majors.start || inside(minor).is_none()) {
        along += 1;
        minor += slope;
    }
    let (mut along, end, ink) = (along as u32, steps.end as u32, pen.colour * 0x11);
    while along < end {
        let Some(across) = inside(minor) else { return };
        let (x, y) = turned(STEEP, along, across);
        pen.plot_within_clip(x, y);
        along += 1;
        minor += slope;
        if !STEEP && along % 2 == 0 {
            break;
        }
    }
    // A shallow line goes on by pairs, which may share a byte. Painted singly, the second would wait for the first.
    while !STEEP && along < end {
        let Some(left_row) = inside(minor) else { return };
        let left = byte_of(along, left_row);
        minor += slope;
        let Some(right_row) = inside(minor).filter(|_| along + 1 < end) else {
            pen.screen[left] = pen.screen[left] & 0xF0 | ink & 0x0F;
            return;
        };
        let right = byte_of(along, right_row);
        let (under_left, under_right) = (pen.screen[left], pen.screen[right]);
        pen.screen[left] = under_left & 0xF0 | ink & 0x0F;
        let alone = under_right & 0x0F | ink & 0xF0;
        pen.screen[right] = select_unpredictable(left_row == right_row, ink, alone);
        along += 2;
        minor += slope;
    }
}

/// The whole parts of a sum that starts at `start`, which is not negative, and gains 1 for as long as it is below `limit`,
/// which is on the screen. `None` if the sum's rounding could make it skip one, or decide where it ends.
#[inline(always)]
fn whole_steps(start: f32, limit: f32) -> Option<Range<i32>> {
    /// It rounds only as it passes a power of two, and by less than this in all.
    const DRIFT: f32 = 1.0 / 16384.0;
    if start.partial_cmp(&limit) != Some(Ordering::Less) {
        return Some(0..0);
    }
    let (first, last) = (trunc(start), trunc(limit));
    let (fraction, last_fraction) = (start - first as f32, limit - last as f32);
    let is_exact = || start + 256.0 - 256.0 == start;
    let is_clear = fraction < 1.0 - DRIFT && (fraction - last_fraction).abs() > DRIFT;
    (is_clear || is_exact()).then_some(first..last + i32::from(fraction < last_fraction))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gfx::twins::assert_same_pictures;

    /// Every step, with no short way.
    fn plain_line(canvas: &mut Canvas, mut from: Point, mut to: Point, colour: i32) {
        let along = usize::from((from[0] - to[0]).abs() < (from[1] - to[1]).abs());
        if from[along] > to[along] {
            std::mem::swap(&mut from, &mut to);
        }
        let slope = (to[1 - along] - from[1 - along]) / (to[along] - from[along]);
        if from[along] < 0.0 {
            from[1 - along] -= from[along] * slope;
            from[along] = 0.0;
        }
        while from[along] < to[along].min(240.0) {
            canvas.pix(trunc(from[0]), trunc(from[1]), colour);
            from[along] += 1.0;
            from[1 - along] += slope;
        }
        canvas.pix(trunc(to[0]), trunc(to[1]), colour);
    }

    #[test]
    fn the_short_ways_paint_what_every_step_would() {
        assert_same_pictures(30_000, |canvas, roll, is_quick| {
            let fractions =
                [0.0, 0.0, 0.5, 0.3, 0.3, 0.7, 0.999_9, 0.999_999, -1e-7, 1e9, f32::NAN];
            let mut ends = [(); 2]
                .map(|()| [(); 2].map(|()| (roll(300) - 30) as f32 + fractions[roll(11) as usize]));
            if let axis @ ..2 = roll(4) as usize {
                ends[1][axis] = ends[0][axis];
            }
            if is_quick {
                canvas.line(ends[0], ends[1], roll(16));
            } else {
                plain_line(canvas, ends[0], ends[1], roll(16));
            }
        });
    }
}
