//! Reading only the hero's place and the landmark variables, in any version of a game.

use cartwheel_runtime::inspect::{Census, Reading};

use super::game::Game;

/// A number that is a part of the hero's place.
#[derive(Clone, Copy)]
pub struct Axis {
    /// A variable's id, or `None` if a hint gives it.
    pub id: Option<u64>,
    pub axis: usize,
    /// The side of a square of the search's map.
    pub square: f64,
}

/// A steady variable, whose changes are the events of a play.
#[derive(Clone)]
pub struct Landmark {
    pub id: u64,
    pub path: String,
    pub is_chapter: bool,
}

/// What a search has learned of a game's variables.
#[derive(Clone, Default)]
pub struct Legend {
    pub axes: Vec<Axis>,
    pub landmarks: Vec<Landmark>,
}

/// x and y, in squares.
pub type Position = [f32; 2];

pub fn distance(a: Position, b: Position) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

pub struct Gauge {
    axes: Vec<Axis>,
    /// Of the landmarks, and then of the axes.
    ids: Vec<Option<u64>>,
    census: Census,
    /// For each of the census's tallies, its places among `ids`.
    slots: Vec<Vec<usize>>,
    readings: Vec<Reading>,
    reads_until_survey: usize,
}

impl Gauge {
    pub fn new(Legend { axes, landmarks }: &Legend) -> Self {
        let of_landmarks = landmarks.iter().map(|landmark| Some(landmark.id));
        let ids: Vec<_> = of_landmarks.chain(axes.iter().map(|axis| axis.id)).collect();
        Self {
            axes: axes.clone(),
            census: Census::of(ids.iter().flatten().copied()),
            slots: Vec::new(),
            readings: vec![Reading::default(); ids.len()],
            reads_until_survey: 0,
            ids,
        }
    }

    /// As of the last [`read`](Self::read).
    pub fn landmarks(&self) -> &[Reading] {
        &self.readings[..self.ids.len() - self.axes.len()]
    }

    /// Has the next read look for the variables that it has not found yet.
    pub fn expect_news(&mut self) {
        if self.slots.len() < self.ids.iter().flatten().count() {
            self.reads_until_survey = 0;
        }
    }

    pub fn read(&mut self, game: &mut Game) -> Position {
        let is_survey = self.reads_until_survey == 0;
        if game.console.inspect(|game| self.census.read(game, is_survey)).is_err() {
            self.readings.fill(Reading::default());
            return [0.0; 2];
        }
        // A survey is needed only to find a variable that has just come to be.
        let is_complete = self.slots.len() >= self.ids.iter().flatten().count();
        self.reads_until_survey = match is_survey {
            true => self.census.cost / if is_complete { 8 } else { 256 },
            false => self.reads_until_survey - 1,
        };
        for tally in &self.census.tallies()[self.slots.len()..] {
            self.slots
                .push((0..self.ids.len()).filter(|&it| self.ids[it] == Some(tally.id)).collect());
        }
        for (slots, reading) in self.slots.iter().zip(self.census.readings()) {
            slots.iter().for_each(|&slot| self.readings[slot] = reading);
        }
        let hint = game.hinted_place().ok().flatten().unwrap_or_default();
        let mut position = [0.0; 2];
        let readings = &self.readings[self.landmarks().len()..];
        for (Axis { id, axis, square }, reading) in self.axes.iter().zip(readings) {
            position[*axis] += (id.map_or(hint[*axis], |_| reading.number) / square) as f32;
        }
        position
    }
}
