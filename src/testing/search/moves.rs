//! A run's input as moves, each held for some frames.

use std::iter;

use cartwheel_machine::{Input, Tape};

use super::tree::FRAMES_PER_CHANGE;

/// No move is empty, and neighbours differ.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Moves(Vec<Move>);

pub type Move = (Input, u64);

impl Moves {
    pub fn push(&mut self, (input, frames): Move) {
        match self.0.last_mut() {
            _ if frames == 0 => {}
            Some((last, held)) if *last == input => *held += frames,
            _ => self.0.push((input, frames)),
        }
    }

    /// The input of a tape's first frames.
    pub fn of_tape(tape: &Tape, frames: u64) -> Self {
        (1..=frames).map(|frame| (tape.input(frame), 1)).collect()
    }

    pub fn as_slice(&self) -> &[Move] {
        &self.0
    }

    /// Each frame's input.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.0.iter().flat_map(|&(input, frames)| iter::repeat_n(input, frames as usize))
    }

    pub fn frames(&self) -> u64 {
        self.0.iter().map(|(_, frames)| frames).sum()
    }

    /// Its frames, with each change of input counted as some more.
    pub fn length(&self) -> u64 {
        self.frames() + FRAMES_PER_CHANGE * self.lines() as u64
    }

    /// How many lines of a tape they take.
    pub fn lines(&self) -> usize {
        let opens_idle = self.0.first().is_some_and(|(input, _)| *input == Input::default());
        self.0.len() - usize::from(opens_idle)
    }

    pub fn last_input(&self) -> Input {
        self.0.last().map(|(input, _)| *input).unwrap_or_default()
    }
}

impl FromIterator<Move> for Moves {
    fn from_iter<I: IntoIterator<Item = Move>>(moves: I) -> Self {
        let mut merged = Self::default();
        moves.into_iter().for_each(|next| merged.push(next));
        merged
    }
}

/// `input` with everything let go. The pointer stays where it is.
pub fn released(input: Input) -> Input {
    Input { pointer: input.pointer, ..Input::default() }
}
