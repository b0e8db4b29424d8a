//! A play as something to steer by: where the hero was in each frame, and what happened in what order.

use cartwheel_machine::Input;
use cartwheel_runtime::CartError;
use cartwheel_runtime::compare::LostFunction;
use cartwheel_runtime::inspect::Reading;

use super::game::{Game, Quest};
use super::gauge::{Gauge, Legend, Position, distance};
use super::moves::Moves;

/// A value that is held for fewer frames is no event.
const SHORTEST_STAY: u64 = 8;
/// A variable that changes more often than once in so many frames is no landmark.
const USUAL_STAY: u64 = 40;

#[derive(Clone, Copy)]
pub enum Happening {
    /// The landmark with this index goes from one value to another.
    Change { landmark: usize, from: Reading, to: Reading },
    /// The function with this id runs for the first time.
    FirstCall(u64),
    /// The goal with this index is met.
    Goal(usize),
}

pub struct Event {
    pub frame: u64,
    pub what: Happening,
    /// Such as "`world.number` becomes 2".
    pub text: String,
    pub weight: Weight,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// A variable goes back to a value that it has had, as a count of sparks does.
    Passing,
    /// It takes a new one, as a score does.
    Lasting,
    /// It does so only a few times in the whole play, as when a door opens.
    Rare,
    /// A play without it would miss a goal, or count as having lost its way.
    Essential,
}

pub struct Trail {
    pub legend: Legend,
    /// Frame 1's is first.
    pub inputs: Vec<Input>,
    /// After each frame, from frame 0.
    pub positions: Vec<Position>,
    /// In order.
    pub events: Vec<Event>,
    /// The landmarks after the last frame.
    pub ending: Vec<Reading>,
    /// Up to this frame the old input still takes the hero along the trail, so its events need not be repeated.
    pub works_until: u64,
    /// How often the hero has died.
    pub losses: u8,
    /// If the aim is a shorter play and not a like one: the frames of search over which to spread the effort.
    pub frames_to_shorten: Option<u64>,
}

impl Trail {
    pub fn record(quest: &Quest, moves: &Moves, legend: Legend) -> Result<Self, CartError> {
        let (mut game, mut gauge) = (Game::new(quest)?, Gauge::new(&legend));
        let start = game.console.snapshot();
        // The first time, the gauge only finds its variables.
        for input in moves.inputs() {
            game.step(input)?;
            gauge.read(&mut game);
        }
        gauge.expect_news();
        gauge.read(&mut game);
        game.console.restore(&start);
        game.goals_met = 0;
        let mut events = Vec::new();
        let mut positions = vec![[0.0; 2]];
        let mut stays = vec![Vec::<(u64, Reading)>::new(); legend.landmarks.len()];
        for (input, frame) in moves.inputs().zip(1..) {
            game.step(input)?;
            events.extend((events.len()..game.goals_met).map(|goal| Event {
                frame,
                what: Happening::Goal(goal),
                text: format!("`{}` comes true", quest.goals[goal].expression()),
                weight: Weight::Essential,
            }));
            positions.push(gauge.read(&mut game));
            for (stays, now) in stays.iter_mut().zip(gauge.landmarks()) {
                if stays.last().is_some_and(|(_, last)| last.value() != now.value()) {
                    stays.pop_if(|(since, _)| *since > 1 && frame - *since < SHORTEST_STAY);
                }
                if stays.last().is_none_or(|(_, last)| last.value() != now.value()) {
                    stays.push((frame, *now));
                }
            }
        }
        for (index, (stays, landmark)) in stays.iter().zip(&legend.landmarks).enumerate() {
            if stays.len() as u64 > 3 + moves.frames() / USUAL_STAY {
                continue;
            }
            for (number, &[(_, from), (frame, to)]) in stays.array_windows().enumerate() {
                // The number of a sum or of a part of RAM would tell a person nothing.
                let is_plain = to.others == 0 && !landmark.path.contains([' ', '*']);
                let change =
                    if is_plain { format!("becomes {}", to.number) } else { "changes".into() };
                let is_new = stays[..=number].iter().all(|(_, it)| it.value() != to.value());
                let weight = match is_new {
                    true if stays.len() <= 6 => Weight::Rare,
                    true => Weight::Lasting,
                    false => Weight::Passing,
                };
                events.push(Event {
                    frame,
                    what: Happening::Change { landmark: index, from, to },
                    text: format!("{} {change}", landmark.path),
                    weight,
                });
            }
        }
        events.sort_by_key(|event| event.frame);
        let (inputs, ending) = (moves.inputs().collect(), gauge.landmarks().into());
        Ok(Self {
            legend,
            inputs,
            positions,
            events,
            ending,
            works_until: 0,
            losses: u8::MAX,
            frames_to_shorten: None,
        })
    }

    /// Makes it an event that each of these functions runs.
    pub fn add_functions(&mut self, functions: &[LostFunction], are_essential: bool) {
        self.events.extend(functions.iter().map(|function| Event {
            frame: function.frame,
            what: Happening::FirstCall(function.id),
            text: format!("{} ({}) runs", function.name, function.place),
            weight: if are_essential { Weight::Essential } else { Weight::Rare },
        }));
        self.events.sort_by_key(|event| event.frame);
    }

    /// Finds out how far the old input still works in another version of the game.
    pub fn try_in(&mut self, quest: &Quest) -> Result<(), CartError> {
        // With no hero, only the events can tell.
        if self.legend.axes.is_empty() {
            return Ok(());
        }
        let (mut game, mut gauge) = (Game::new(quest)?, Gauge::new(&self.legend));
        let mut gap = |(input, position): (&Input, &Position)| {
            game.step(*input).ok()?;
            if game.console.frame() % 4 == 0 {
                gauge.expect_news();
            }
            Some(distance(gauge.read(&mut game), *position))
        };
        let mut strays = 0;
        for (frame, step) in (1..).zip(self.inputs.iter().zip(&self.positions[1..])) {
            // The gauge takes a few frames to find a hero who has just been made.
            strays = if gap(step).is_some_and(|gap| gap < 0.25) { 0 } else { strays + 1 };
            match strays {
                0 => self.works_until = frame,
                8.. => break,
                _ => {}
            }
        }
        Ok(())
    }

    /// This trail as one to find short cuts along, in about so many frames of search.
    pub fn for_shortening(mut self, frames: u64) -> Self {
        self.events.retain(|event| event.weight > Weight::Passing);
        self.events.iter_mut().for_each(|event| event.weight = event.weight.min(Weight::Rare));
        Self { frames_to_shorten: Some(frames), ..self }
    }

    pub fn last_frame(&self) -> u64 {
        self.inputs.len() as u64
    }
}
