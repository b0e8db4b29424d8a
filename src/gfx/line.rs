//! `line` and `trib`, in single precision with running sums, as TIC-80 rounds them.

use super::{Canvas, WIDTH, trunc};

type Point = [f32; 2];

impl Canvas<'_> {
    pub fn line(&mut self, from: Point, to: Point, colour: i32) {
        let mut pen = self.pen(colour);
        if (from[0] - to[0]).abs() < (from[1] - to[1]).abs() {
            walk([from[1], from[0]], [to[1], to[0]], |y, x| pen.plot(x, y));
        } else {
            walk(from, to, |x, y| pen.plot(x, y));
        }
    }

    pub fn trib(&mut self, [a, b, c]: [Point; 3], colour: i32) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            self.line(from, to, colour);
        }
    }
}

/// Visits a line's points, given and reported with the major axis first.
#[inline(always)]
fn walk(from: Point, to: Point, mut visit: impl FnMut(i32, i32)) {
    let ([mut major, mut minor], end) = if from[0] > to[0] { (to, from) } else { (from, to) };
    let slope = (end[1] - minor) / (end[0] - major);
    if major < 0.0 {
        minor -= major * slope;
        major = 0.0;
    }
    let limit = end[0].min(WIDTH as f32);
    while major < limit {
        visit(major as i32, trunc(minor));
        major += 1.0;
        minor += slope;
    }
    visit(trunc(end[0]), trunc(end[1]));
}
