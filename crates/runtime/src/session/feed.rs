//! Chooses each frame's input: the player's, a tape's, or what was played before a rewind.

use std::sync::Arc;

use cartwheel_machine::{Input, Tape};

use super::messages::Command;
use crate::Event;

pub struct Feed {
    tape: Option<Arc<Tape>>,
    /// The input of the frames that have been rewound, the nearest last.
    future: Vec<Input>,
    /// Whether those frames get that input again, as they do once a debugger has gone back over them.
    pub repeats_rewound: bool,
    /// See [`SessionSettings::guards_play`](super::SessionSettings::guards_play).
    is_guarded: bool,
    pick: Option<u8>,
    reset: bool,
}

impl Feed {
    pub fn new(tape: Option<Arc<Tape>>, is_guarded: bool) -> Self {
        Self {
            tape,
            future: Vec::new(),
            repeats_rewound: false,
            is_guarded,
            pick: None,
            reset: false,
        }
    }

    pub fn plays_tape(&self) -> bool {
        self.tape.is_some() || self.is_guarded && !self.future.is_empty()
    }

    pub(crate) fn frames_ahead(&self) -> u64 {
        self.future.len() as u64
    }

    /// Takes note of a choice in the pause menu. Any of them ends a tape.
    pub fn obey(&mut self, command: Command) {
        self.tape = None;
        if self.is_guarded {
            self.forget_future();
        }
        match command {
            Command::Pick(entry) => self.pick = Some(entry),
            Command::Reset => self.reset = true,
            _ => {}
        }
    }

    /// The input for `frame`. With `repeats_rewound`, rewound frames get the input
    /// that they had, unless the player presses something.
    pub fn next(
        &mut self,
        frame: u64,
        mut live: Input,
        repeats_rewound: bool,
        events: &mut Vec<Event>,
    ) -> Input {
        live.menu = self.pick.take().or(live.menu);
        live.reset |= std::mem::take(&mut self.reset);
        let before = self.future.pop();
        // A tape's last line holds, as it does headless, until the player presses something.
        self.tape.take_if(|tape| frame > tape.last_frame() && live.is_pressing());
        if let Some(tape) = &self.tape {
            if frame == tape.last_frame() + 1 {
                events.push(Event::Hint("The tape has ended: press any key to play on".into()));
            }
            return tape.input(frame);
        }
        if let Some(before) = before
            && (self.is_guarded || (repeats_rewound || self.repeats_rewound) && !live.is_pressing())
        {
            return before;
        }
        self.forget_future();
        live
    }

    /// The frame that had `input` was interrupted, and will be run again.
    pub(crate) fn take_back(&mut self, input: Input) {
        if self.tape.is_none() {
            self.pick = input.menu;
            self.reset = input.reset;
        }
        if !self.future.is_empty() {
            self.future.push(input);
        }
    }

    /// Time has gone back over frames that had these inputs.
    pub(crate) fn rewind_over(&mut self, inputs: &[Input]) {
        self.future.extend(inputs.iter().rev());
    }

    /// Time has gone on over so many of the frames that were rewound.
    pub(crate) fn pass_over(&mut self, frames: u64) {
        self.future.truncate(self.future.len().saturating_sub(frames as usize));
    }

    pub(crate) fn forget_future(&mut self) {
        self.future.clear();
    }
}
