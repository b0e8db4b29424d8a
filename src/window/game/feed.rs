//! Chooses each frame's input: the player's, a tape's, or what was played before a rewind.

use cartwheel::{Console, Input, Pointer, Tape};

use crate::window::controls::is_touched;
use crate::window::link::{Command, Link};

pub struct Feed<'a> {
    tape: Option<&'a Tape>,
    /// The input of the frames that have been rewound, the nearest last.
    future: Vec<Input>,
    pick: Option<u8>,
    reset: bool,
}

impl<'a> Feed<'a> {
    pub fn new(tape: Option<&'a Tape>) -> Self {
        Self { tape, future: Vec::new(), pick: None, reset: false }
    }

    pub fn plays_tape(&self) -> bool {
        self.tape.is_some()
    }

    pub fn frames_ahead(&self) -> u64 {
        self.future.len() as u64
    }

    /// Takes note of a choice in the pause menu. Any of them ends a tape.
    pub fn obey(&mut self, command: Command) {
        self.tape = None;
        match command {
            Command::Pick(entry) => self.pick = Some(entry),
            Command::Reset => self.reset = true,
            _ => {}
        }
    }

    /// The input for the console's next frame. If it `retraces`, rewound frames get the input
    /// that they had, unless the player presses something.
    pub fn next(&mut self, console: &Console, retraces: bool, link: &Link) -> Input {
        let mut live = link.controls().sample(matches!(console.pointer(), Pointer::Captured));
        (live.menu, live.reset) = (self.pick.take(), std::mem::take(&mut self.reset));
        let (frame, before) = (console.frame() + 1, self.future.pop());
        // A tape's last line holds, as it does headless, until the player presses something.
        self.tape.take_if(|tape| frame > tape.last_frame() && is_touched(&live));
        if let Some(tape) = self.tape {
            if frame == tape.last_frame() + 1 {
                link.show("The tape has ended: press any key to play on");
            }
            return tape.input(frame);
        }
        before.filter(|_| retraces && !is_touched(&live)).unwrap_or_else(|| {
            self.forget_future();
            live
        })
    }

    /// The frame that had `input` was interrupted, and will be run again.
    pub fn take_back(&mut self, input: Input) {
        if self.tape.is_none() {
            (self.pick, self.reset) = (input.menu, input.reset);
        }
        if !self.future.is_empty() {
            self.future.push(input);
        }
    }

    /// Time has gone back over frames that had these inputs.
    pub fn rewind_over(&mut self, inputs: &[Input]) {
        self.future.extend(inputs.iter().rev());
    }

    pub fn forget_future(&mut self) {
        self.future.clear();
    }
}
