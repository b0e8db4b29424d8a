//! A console with its input so far, and snapshots to rewind to.

use cartwheel::{CartError, Console, Input, Snapshot};

pub struct Timeline {
    console: Console,
    inputs: Vec<Input>,
    snapshots: Vec<(u64, Snapshot)>,
    budget: usize,
}

impl Timeline {
    pub fn new(console: Console, budget: usize) -> Self {
        Self { snapshots: vec![(0, console.snapshot())], console, inputs: Vec::new(), budget }
    }

    pub fn console(&self) -> &Console {
        &self.console
    }

    pub fn console_mut(&mut self) -> &mut Console {
        &mut self.console
    }

    /// Runs a frame. One that fails is undone.
    pub fn tick(&mut self, input: &Input) -> Result<(), CartError> {
        if let Err(error) = self.console.tick(input) {
            return self.seek(self.inputs.len() as u64).and(Err(error));
        }
        self.inputs.push(*input);
        if self.console.frame() % 15 == 1 {
            self.snapshots.push((self.console.frame(), self.console.snapshot()));
            while self.snapshots.len() > 1 && self.history_size() > self.budget {
                self.snapshots.remove(0);
            }
        }
        Ok(())
    }

    pub fn seek(&mut self, frame: u64) -> Result<(), CartError> {
        self.snapshots.retain(|(at, _)| *at <= frame);
        self.inputs.truncate(frame as usize);
        let (at, snapshot) = self.snapshots.last().expect("the frame is not before the earliest");
        self.console.restore(snapshot);
        let ticked = self.inputs[*at as usize..].iter().try_for_each(|it| self.console.tick(it));
        self.console.take_events();
        ticked
    }

    pub fn earliest(&self) -> u64 {
        self.snapshots[0].0
    }

    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    pub fn history_size(&self) -> usize {
        self.snapshots.iter().map(|(_, snapshot)| snapshot.size()).sum()
    }
}
