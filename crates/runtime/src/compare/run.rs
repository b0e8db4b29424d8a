//! One version's side of a comparison: a console, what is done to it, and a checkpoint to go back to.

use std::collections::HashMap;
use std::sync::Arc;

use cartwheel_machine::Tape;

use crate::inspect::Operation;
use crate::lua::probe::{Observer, Traps};
use crate::{CartError, Console, Event, Handle, Snapshot, Value};

/// Something that a test script did to its game, or that gave it one of the game's objects.
#[derive(Clone, Debug)]
pub struct Action {
    /// How many frames had finished.
    pub frame: u64,
    pub operation: Operation,
    pub arguments: Vec<Value>,
    pub results: Vec<Value>,
}

pub struct Run<'a> {
    pub(super) console: Console,
    tape: &'a Tape,
    last_frame: u64,
    actions: &'a [Action],
    /// For each object that the script held, the one that stands for it here.
    objects: HashMap<Handle, Value>,
    checkpoint: (Snapshot, HashMap<Handle, Value>),
    /// What the last frame traced.
    pub(super) traces: Vec<Vec<u8>>,
    pub(super) failure: Option<CartError>,
}

impl<'a> Run<'a> {
    /// `console` has not started. `actions` are in the order of their frames.
    pub fn new(
        mut console: Console,
        tape: &'a Tape,
        last_frame: u64,
        actions: &'a [Action],
    ) -> Self {
        console.take_first_calls();
        let checkpoint = (console.snapshot(), HashMap::new());
        Self {
            console,
            tape,
            last_frame,
            actions,
            objects: HashMap::new(),
            checkpoint,
            traces: Vec::new(),
            failure: None,
        }
    }

    pub(super) fn goes_on(&self) -> bool {
        self.console.frame() < self.last_frame
            && self.failure.is_none()
            && !self.console.has_exited()
    }

    /// Plays the next frame, if the run goes on.
    pub(super) fn play(&mut self) {
        if self.goes_on() {
            self.failure = self.act().and_then(|()| self.tick()).err();
        }
    }

    pub(super) fn play_observed<T: Observer>(
        &mut self,
        observer: T,
        traps: Option<Arc<Traps>>,
    ) -> T {
        self.console.observe(observer, traps);
        self.play();
        self.console.take_observer()
    }

    fn tick(&mut self) -> Result<(), CartError> {
        let ticked = self.console.tick(&self.tape.input(self.console.frame() + 1));
        self.traces.clear();
        for event in self.console.take_events() {
            if let Event::Trace(text) = event {
                self.traces.push(text);
            }
        }
        ticked
    }

    /// Does what the script did before the next frame.
    fn act(&mut self) -> Result<(), CartError> {
        let frame = self.console.frame();
        let first = self.actions.partition_point(|action| action.frame < frame);
        for action in self.actions[first..].iter().take_while(|action| action.frame == frame) {
            let results = self.console.inspect(|game| {
                let here = |value: &Value| match value.handle() {
                    Some(handle) => {
                        self.objects.get(&handle).map_or(Value::Nil, |it| game.renewed(it))
                    }
                    None => value.clone(),
                };
                game.perform(action.operation, &Vec::from_iter(action.arguments.iter().map(here)))
            })??;
            for (was, result) in action.results.iter().zip(results) {
                self.objects.extend(was.handle().map(|handle| (handle, result)));
            }
        }
        Ok(())
    }

    pub(super) fn set_checkpoint(&mut self) {
        self.checkpoint = (self.console.snapshot(), self.objects.clone());
    }

    /// `frame` is not before the checkpoint.
    pub(super) fn go_back_to(&mut self, frame: u64) {
        self.console.restore(&self.checkpoint.0);
        self.objects.clone_from(&self.checkpoint.1);
        self.failure = None;
        while self.console.frame() < frame && self.goes_on() {
            self.play();
        }
    }
}
