//! `circ`, `circb`, `elli` and `ellib`.

use super::{Canvas, Pen, fill};

/// The largest radius for which TIC-80's walk is defined.
const LARGEST_EXACT: i64 = 32_767;

impl Canvas<'_> {
    pub fn elli(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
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

    pub fn ellib(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
        let (mut pen, [x, y]) = (self.pen(colour), centre);
        if !needs_walk(&mut pen, centre, radii, false) {
            return;
        }
        // The walk only moves away from the centre's row, so it can end once it has left the clip.
        let farthest = (y - pen.clip.top).max(pen.clip.bottom - y).into();
        for (p, q) in Quarter::new(radii).take_while(|&(_, q)| q <= farthest) {
            let (p, q) = (p as i32, q as i32);
            pen.plot(x - p, y - q);
            pen.plot(x + p, y - q);
            pen.plot(x - p, y + q);
            pen.plot(x + p, y + q);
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
    fn new(radii: [i32; 2]) -> Self {
        let [a, b] = radii.map(i64::from);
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
}

impl Iterator for Quarter {
    type Item = (i64, i64);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (point, before) = ((self.p.max(0), self.q), self.excess);
        if self.p < 0 {
            // A thin ellipse runs out of columns before it reaches its tip.
            self.q += 1;
            return (point.1 < self.b).then_some(point);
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
