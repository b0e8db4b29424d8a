//! Where the hero is. With no hint it is worked out from play: x is what grows while right is held, and shrinks while
//! left is.

use cartwheel_runtime::inspect::{Reading, Tally};

use super::gauge::Axis;
use super::hash;
use super::names::partners_of_x;

/// How many more looks must agree with a variable than disagree, in each direction.
const EVIDENCE: i32 = 24;
/// One variable does for most games. A world map, or a scrolling level whose hero stands still, has another.
const MOST_PER_AXIS: usize = 3;
/// How many movements the size of a square is taken from.
const SAMPLES: usize = 200;

/// A number that is a part of the place.
#[derive(Clone)]
struct Coordinate {
    /// `None` if a hint gives it.
    variable: Option<usize>,
    axis: usize,
    /// The side of a square of the search's map.
    square: f64,
    /// How far it has moved between looks.
    movements: Vec<f64>,
    now: f64,
    /// -1, 0 or 1.
    heading: i8,
}

impl Coordinate {
    fn new(variable: Option<usize>, axis: usize) -> Self {
        Self { variable, axis, square: 8.0, movements: Vec::new(), now: 0.0, heading: 0 }
    }

    /// A square is about as far as the hero gets between two looks, which is one step in a game of turns.
    fn note_movement(&mut self, distance: f64) {
        if self.movements.len() < SAMPLES {
            self.movements.push(distance);
            if [8, 40, SAMPLES].contains(&self.movements.len()) {
                self.movements.sort_by(f64::total_cmp);
                let usual = self.movements[self.movements.len() * 2 / 3];
                self.square = usual.log2().round().exp2().min(8.0);
            }
        }
    }
}

/// For one variable and one axis: the looks that agree with the control, less those that do not, for each direction.
#[derive(Clone, Copy, Default)]
struct Agreement {
    backward: i32,
    forward: i32,
    changes: i32,
}

impl Agreement {
    /// A scrolling offset goes against the control.
    fn score(self) -> i32 {
        let Self { backward, forward, changes } = self;
        let is_pure = 3 * (backward + forward).abs() > 2 * changes;
        if is_pure { backward.min(forward).max((-backward).min(-forward)) } else { 0 }
    }
}

#[derive(Clone, Default)]
pub struct Place {
    coordinates: Vec<Coordinate>,
    is_hinted: bool,
    agreements: Vec<[Agreement; 2]>,
    pub has_moved: bool,
    /// Whether the last move was too far to have been walked.
    pub has_jumped: bool,
}

impl Place {
    pub fn new(is_hinted: bool) -> Self {
        let hinted = (0..2).filter(|_| is_hinted).map(|axis| Coordinate::new(None, axis));
        Self { coordinates: hinted.collect(), is_hinted, ..Self::default() }
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.coordinates.iter().filter_map(|coordinate| coordinate.variable)
    }

    pub fn axes(&self, tallies: &[Tally]) -> Vec<Axis> {
        let axis = |&Coordinate { variable, axis, square, .. }: &Coordinate| Axis {
            id: variable.map(|index| tallies[index].id),
            axis,
            square,
        };
        self.coordinates.iter().map(axis).collect()
    }

    pub fn is_known(&self) -> bool {
        !self.coordinates.is_empty()
    }

    /// Takes the place from a look that comes `frames` after the last, or with 0 after a restore.
    pub fn update(&mut self, readings: &[Reading], hint: Option<[f64; 2]>, frames: u64) {
        (self.has_moved, self.has_jumped) = (false, false);
        for coordinate in &mut self.coordinates {
            let hinted = || hint.unwrap_or_default()[coordinate.axis];
            let now = coordinate.variable.map_or_else(hinted, |index| readings[index].number);
            let movement = now - std::mem::replace(&mut coordinate.now, now);
            coordinate.heading = 0;
            if frames > 0 && movement != 0.0 {
                self.has_moved = true;
                self.has_jumped |= movement.abs() > coordinate.square * (2 + frames / 2) as f64;
                coordinate.heading = movement.signum() as i8;
                coordinate.note_movement(movement.abs());
            }
        }
    }

    /// A hash of the square that the hero is in, on a map whose squares are `scale` times the usual size.
    pub fn square(&self, scale: f64) -> u64 {
        let mut key = 0;
        for (index, Coordinate { now, square, .. }) in self.coordinates.iter().enumerate() {
            // Zero adds nothing, so the keys of a mode that does not use a coordinate outlast its discovery.
            let number = (now / square / scale).floor() as i64;
            key ^= if number == 0 { 0 } else { hash((index, number)) };
        }
        key
    }

    /// Whether the hero is going up or down. In a platformer, a square passed in a fall is not the one passed in a jump.
    pub fn vertical_heading(&self) -> i8 {
        let vertical = self.coordinates.iter().filter(|coordinate| coordinate.axis == 1);
        vertical.map(|coordinate| coordinate.heading).find(|heading| *heading != 0).unwrap_or(0)
    }

    /// Counts a look in which `steering` was held: -1, 0 or 1 for each axis. A look in which the place is already known
    /// to have moved is left out, so that a camera is not taken for a second hero.
    pub fn observe(&mut self, steering: [i8; 2], changes: impl Iterator<Item = (usize, f64)>) {
        let is_explained =
            |axis| self.coordinates.iter().any(|it| it.axis == axis && it.heading != 0);
        let is_open = [0, 1].map(|axis| steering[axis] != 0 && !is_explained(axis));
        if self.is_hinted || is_open == [false; 2] {
            return;
        }
        for (variable, difference) in changes.filter(|(_, difference)| *difference != 0.0) {
            if self.agreements.len() <= variable {
                self.agreements.resize(variable + 1, Default::default());
            }
            for axis in (0..2).filter(|&axis| is_open[axis]) {
                let Agreement { backward, forward, changes } = &mut self.agreements[variable][axis];
                let count = if steering[axis] > 0 { forward } else { backward };
                *count += i32::from(steering[axis]) * difference.signum() as i32;
                *changes += 1;
            }
        }
    }

    /// Takes on the variables that there is now enough evidence for. `may_be_place` rules out such as a speed.
    pub fn reconsider(&mut self, tallies: &[Tally], may_be_place: impl Fn(usize) -> bool) {
        for axis in 0..2 {
            // What moves in a list while the hero pushes against a wall is someone who chases the hero.
            let is_first = self.coordinates.iter().all(|it| it.axis != axis);
            let is_candidate = |&variable: &usize| {
                (is_first || !tallies[variable].path.contains('['))
                    && may_be_place(variable)
                    && self.variables().all(|known| known != variable)
            };
            let score = |variable: usize| self.agreements[variable][axis].score();
            // Of several that move together, the hero's own has a name, and a short one.
            let rank = |&variable: &usize| {
                let Tally { path, is_sum, .. } = &tallies[variable];
                (score(variable) * if *is_sum { 2 } else { 3 }, std::cmp::Reverse(path.len()))
            };
            let best = (0..self.agreements.len()).filter(is_candidate).max_by_key(rank);
            let has_room =
                self.coordinates.iter().filter(|it| it.axis == axis).count() < MOST_PER_AXIS;
            let Some(best) = best.filter(|&best| has_room && score(best) >= EVIDENCE) else {
                continue;
            };
            self.coordinates.push(Coordinate::new(Some(best), axis));
            self.agreements.clear();
        }
        // In a platformer no control steers y, so it is known by its name.
        for index in 0..self.coordinates.len() {
            if let Coordinate { variable: Some(x), axis: 0, square, .. } = self.coordinates[index]
                && let Some(y) = partners_of_x(&tallies[x].path)
                    .find_map(|path| tallies.iter().position(|tally| tally.path == path))
                && self.variables().all(|known| known != y)
            {
                self.coordinates.push(Coordinate { square, ..Coordinate::new(Some(y), 1) });
            }
        }
    }
}
