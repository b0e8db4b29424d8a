//! `circ`, `circb`, `elli` and `ellib`.

use std::ops::Range;

use super::{Canvas, NARROW, Pen, Strip, blend, fill, sixteen};

/// The largest radius for which TIC-80's walk is defined.
const LARGEST_EXACT: i64 = 32_767;

/// For each row of a small circle, a nibble of ones for each of its pixels.
type Masks = [u64; NARROW];

#[derive(Clone, Copy)]
struct SmallCircle {
    filled: Masks,
    outline: Masks,
}

/// Particles are drawn by the thousand, so the walks round those that fit in a word are made as this is compiled.
static SMALL_CIRCLES: [SmallCircle; NARROW / 2 + 1] = {
    let mut circles = [SmallCircle { filled: [0; _], outline: [0; _] }; NARROW / 2 + 1];
    let mut radius = 0;
    while radius < circles.len() {
        let (circle, mut quarter) = (&mut circles[radius], Quarter::new([radius as i32; 2]));
        while let Some((p, q)) = quarter.step() {
            let (left, right) = (radius - p as usize, radius + p as usize);
            let (above, below) = (radius - q as usize, radius + q as usize);
            circle.filled[above] |= (16 << (4 * right)) - (1 << (4 * left));
            circle.outline[above] |= 15 << (4 * left) | 15 << (4 * right);
            circle.filled[below] = circle.filled[above];
            circle.outline[below] = circle.outline[above];
        }
        radius += 1;
    }
    circles
};

#[inline]
fn small_circle([a, b]: [i32; 2]) -> Option<&'static SmallCircle> {
    SMALL_CIRCLES.get(a as usize).filter(|_| a == b)
}

impl Canvas<'_> {
    #[inline]
    pub fn elli(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
        match small_circle(radii) {
            Some(circle) => self.paint_rows(&circle.filled, centre, radii[0], colour),
            None => self.fill_by_walk(centre, radii, colour),
        }
    }

    #[inline]
    pub fn ellib(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
        match small_circle(radii) {
            Some(circle) => self.paint_rows(&circle.outline, centre, radii[0], colour),
            None => self.outline_by_walk(centre, radii, colour),
        }
    }

    fn paint_rows(&mut self, masks: &Masks, centre: [i32; 2], radius: i32, colour: i32) {
        let (pen, side) = (self.pen(colour), i64::from(2 * radius + 1));
        let (left, top) = (i64::from(centre[0]) - side / 2, i64::from(centre[1]) - side / 2);
        let (columns, rows) = (pen.clip.columns(left..left + side), pen.clip.rows(top..top + side));
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let (strip, masks) = (Strip::new(columns), &masks[(rows.start as i64 - top) as usize..]);
        let turn = (4 * (strip.left as i64 - left)) as u32;
        for (word, mask) in strip.words(pen.screen, rows).zip(masks) {
            blend(word, 0, sixteen(pen.colour), mask.rotate_right(turn) & strip.mask);
        }
    }

    fn fill_by_walk(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
        let (mut pen, [x, y]) = (self.pen(colour), centre.map(i64::from));
        if !needs_walk(&mut pen, centre, radii, true) {
            return;
        }
        // The first point in each row is its outermost.
        let (mut last_row, visible) = (-1, i64::from(pen.clip.top)..pen.clip.bottom.into());
        for (p, q) in Quarter::new(radii).filter(|&(_, q)| std::mem::replace(&mut last_row, q) != q)
        {
            let rows = [y - q, y + q].into_iter().filter(|row| visible.contains(row));
            let columns = pen.clip.columns(x - p..x + p + 1);
            fill(pen.screen, columns, rows.map(|row| row as usize), pen.colour);
        }
    }

    fn outline_by_walk(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
        let (mut pen, [x, y]) = (self.pen(colour), centre);
        if !needs_walk(&mut pen, centre, radii, false) {
            return;
        }
        // The walk only moves away from the centre's row, so it can end once it has left the clip.
        let clip = pen.clip;
        let farthest = (y - clip.top).max(clip.bottom - y).into();
        let within = |at: i32, range: Range<i32>| range.contains(&at).then_some(at as u32);
        for (p, q) in Quarter::new(radii).take_while(|&(_, q)| q <= farthest) {
            let (p, q) = (p as i32, q as i32);
            let mut plot = |column: u32| {
                for row in [y - q, y + q] {
                    if let Some(row) = within(row, clip.top..clip.bottom) {
                        pen.plot_within_clip(column, row);
                    }
                }
            };
            within(x - p, clip.left..clip.right).map(&mut plot);
            within(x + p, clip.left..clip.right).map(&mut plot);
        }
    }
}

/// Deals with ellipses that are empty, out of sight or too large to walk round.
#[inline(always)]
fn needs_walk(pen: &mut Pen, centre: [i32; 2], radii: [i32; 2], filled: bool) -> bool {
    let ([x, y], [a, b]) = (centre.map(i64::from), radii.map(i64::from));
    // The walk round a very thin ellipse may take a step past its box.
    if a < 0 || b < 0 || pen.clip.misses(x - a, y - b - 1, 2 * a + 1, 2 * b + 3) {
        return false;
    }
    if a.max(b) <= LARGEST_EXACT {
        return true;
    }
    let half_width = |q: i64| {
        let height = q as f64 / (b as f64 + 0.5);
        if q > b { -1 } else { (a as f64 * (1.0 - height * height).sqrt()).round() as i64 }
    };
    for row in pen.clip.rows(y - b..y + b + 1).map(|row| row as i64) {
        let outer = half_width((row - y).abs());
        let inner = if filled { 0 } else { outer.min(half_width((row - y).abs() + 1) + 1) };
        pen.fill(x - outer..x - inner + 1, row..row + 1);
        pen.fill(x + inner..x + outer + 1, row..row + 1);
    }
    false
}

/// A quarter of the outline, as offsets (p, q) from the centre, from (a, 0) on.
struct Quarter {
    p: i64,
    q: i64,
    b: i64,
    /// 2a² and 2b².
    steps: [i64; 2],
    /// 2(b²(p - 1)² + a²(q + 1)² - a²b²): how far the next diagonal point lies outside.
    excess: i64,
    /// (1 - 2p)b² and (2q + 1)a², which the excess is held against.
    limits: [i64; 2],
}

impl Quarter {
    #[inline]
    const fn new(radii: [i32; 2]) -> Self {
        let (a, b) = (radii[0] as i64, radii[1] as i64);
        let limits = [(1 - 2 * a) * b * b, a * a];
        Self {
            p: a,
            q: 0,
            b,
            steps: [2 * a * a, 2 * b * b],
            excess: 2 * (limits[0] + limits[1]),
            limits,
        }
    }

    #[inline(always)]
    const fn step(&mut self) -> Option<(i64, i64)> {
        let (point, before) = ((self.p, self.q), self.excess);
        if self.p < 0 {
            // A thin ellipse runs out of columns before it reaches its tip.
            self.q += 1;
            return if point.1 < self.b { Some((0, point.1)) } else { None };
        }
        if before <= self.limits[1] {
            self.q += 1;
            self.limits[1] += self.steps[0];
            self.excess += 2 * self.limits[1];
        }
        if before >= self.limits[0] || self.excess > self.limits[1] {
            self.p -= 1;
            self.limits[0] += self.steps[1];
            self.excess += 2 * self.limits[0];
        }
        Some(point)
    }
}

impl Iterator for Quarter {
    type Item = (i64, i64);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.step()
    }
}

#[test]
fn small_circles_are_what_the_walk_paints() {
    super::twins::assert_same_pictures(20_000, |canvas, roll, is_quick| {
        let (centre, radii, colour) =
            ([roll(260) - 10, roll(156) - 10], [roll(10) - 1; 2], roll(16));
        match (roll(2) == 0, is_quick) {
            (true, true) => canvas.elli(centre, radii, colour),
            (true, false) => canvas.fill_by_walk(centre, radii, colour),
            (false, true) => canvas.ellib(centre, radii, colour),
            (false, false) => canvas.outline_by_walk(centre, radii, colour),
        }
    });
}
