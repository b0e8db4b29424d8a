//! `line` and `trib`, in single precision with running sums, as TIC-80 rounds them.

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
    // With so few digits, adding 1 never rounds, and so skips no pixel.
    if slope == 0.0 && major < limit && major + 256.0 - 256.0 == major {
        let (first, minor) = (i64::from(trunc(major)), i64::from(trunc(minor)));
        let whole = i64::from(trunc(limit));
        let count = whole - first + i64::from(major - (first as f32) < limit - whole as f32);
        let (columns, rows) = turned(STEEP, first..first + count, minor..minor + 1);
        return pen.fill(columns, rows);
    }
    while major < limit {
        let (along, across) = (trunc(major), trunc(minor));
        if !minors.contains(&across) {
            if (minor - minors.start as f32) * slope > 0.0 {
                return; // it has left the clip for good
            }
        } else if along >= majors.start {
            let (x, y) = turned(STEEP, along, across);
            pen.plot_inside(x, y);
        }
        major += 1.0;
        minor += slope;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gfx::{Clip, State};
    use crate::ram::Ram;
    use crate::rng::Rng;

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
        let mut rng = Rng::seeded(5);
        let mut roll = |count: u32| (rng.draw() % count) as i32;
        let (mut rams, mut state) = ([(); 2].map(|()| Ram::default()), State::default());
        for ram in &mut rams {
            ram.video_mut()[crate::ram::PALETTE_MAP..][..8]
                .copy_from_slice(&0xFEDC_BA98_7654_3210u64.to_le_bytes());
        }
        for round in 0..20_000 {
            state.clip = Clip::new(roll(60) - 40, roll(60) - 40, roll(400), roll(300));
            let fractions = [0.0, 0.0, 0.5, 0.3, 0.999_999, -1e-7, 1e9, f32::NAN];
            let mut ends = [(); 2]
                .map(|()| [(); 2].map(|()| (roll(300) - 30) as f32 + fractions[roll(8) as usize]));
            if round % 3 < 2 {
                ends[1][round % 3] = ends[0][round % 3];
            }
            let ([quick, plain], colour) = (&mut rams, roll(16));
            Canvas { ram: quick, state: &mut state }.line(ends[0], ends[1], colour);
            plain_line(&mut Canvas { ram: plain, state: &mut state }, ends[0], ends[1], colour);
            assert!(quick.video() == plain.video(), "{ends:?}");
        }
        assert!(!crate::ram::is_zero(&rams[0].video()[..crate::ram::SCREEN_SIZE]));
    }
}
