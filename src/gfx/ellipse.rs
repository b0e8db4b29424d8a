//! `circ`, `circb`, `elli` and `ellib`.

use super::Canvas;

/// The largest radius for which TIC-80's walk is defined.
const LARGEST_EXACT: i32 = 32_767;

impl Canvas<'_> {
    pub fn elli(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
        let [x, y] = centre.map(i64::from);
        let colour = self.mapped(colour);
        if !self.needs_walk(centre, radii, colour, true) {
            return;
        }
        // The first point in each row is its outermost.
        let mut last_row = -1;
        quarter(radii, |p, q| {
            if std::mem::replace(&mut last_row, q) != q {
                self.fill(x - p..x + p + 1, y - q..y - q + 1, colour);
                self.fill(x - p..x + p + 1, y + q..y + q + 1, colour);
            }
        });
    }

    pub fn ellib(&mut self, centre: [i32; 2], radii: [i32; 2], colour: i32) {
        let [x, y] = centre;
        let colour = self.mapped(colour);
        if !self.needs_walk(centre, radii, colour, false) {
            return;
        }
        quarter(radii, |p, q| {
            let (p, q) = (p as i32, q as i32);
            for (x, y) in [(x - p, y - q), (x + p, y - q), (x - p, y + q), (x + p, y + q)] {
                self.plot(x, y, colour);
            }
        });
    }

    /// Deals with ellipses that are empty, out of sight or too large to walk round.
    fn needs_walk(&mut self, centre: [i32; 2], radii: [i32; 2], colour: u8, filled: bool) -> bool {
        let ([x, y], [a, b]) = (centre.map(i64::from), radii.map(i64::from));
        // The walk round a very thin ellipse may take a step past its box.
        if a < 0 || b < 0 || self.state.clip.misses(x - a, y - b - 1, 2 * a + 1, 2 * b + 3) {
            return false;
        }
        if radii.iter().all(|&radius| radius <= LARGEST_EXACT) {
            return true;
        }
        let half_width = |q: i64| {
            let height = q as f64 / (b as f64 + 0.5);
            if q > b { -1 } else { (a as f64 * (1.0 - height * height).sqrt()).round() as i64 }
        };
        for row in self.state.clip.rows(y - b..y + b + 1).map(|row| row as i64) {
            let outer = half_width((row - y).abs());
            let inner = if filled { 0 } else { outer.min(half_width((row - y).abs() + 1) + 1) };
            self.fill(x - outer..x - inner + 1, row..row + 1, colour);
            self.fill(x + inner..x + outer + 1, row..row + 1, colour);
        }
        false
    }
}

/// Visits a quarter of the outline, as offsets from the centre, from (a, 0) on.
#[inline]
fn quarter(radii: [i32; 2], mut visit: impl FnMut(i64, i64)) {
    let [a, b] = radii.map(i64::from);
    let (aa, bb) = (a * a, b * b);
    let excess = |p: i64, q: i64| 2 * (bb * (p - 1) * (p - 1) + aa * ((q + 1) * (q + 1) - bb));
    let (mut p, mut q) = (a, 0);
    while p >= 0 {
        visit(p, q);
        let here = excess(p, q);
        q += i64::from(here <= (2 * q + 1) * aa);
        p -= i64::from(here >= (1 - 2 * p) * bb || excess(p, q) > (2 * q + 1) * aa);
    }
    for q in q..b {
        visit(0, q);
    }
}
