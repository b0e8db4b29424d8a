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
    let (majors, minors) = turned(STEEP, pen.clip.left..pen.clip.right, pen.clip.top..pen.clip.bottom);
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
