//! `--record`: when the tape is written, and what is on it.

use std::time::{Duration, Instant};

use cartwheel::{Cart, Input, Setup};

use super::Game;
use super::tape_file::{Take, TapeWriter};
use crate::cli::{Clock, Failure, RunArgs};
use crate::window::controls::bindings::{Action, Bindings};
use crate::window::link::Link;

const WRITE_EVERY: Duration = Duration::from_millis(500);

pub struct Recording {
    /// The frames that are marked, in rising order.
    snaps: Vec<u64>,
    /// The input of a frame that failed, with which the tape ends so that it shows the error.
    crash: Option<Input>,
    written_at: Instant,
    is_stale: bool,
    file: TapeWriter,
}

impl Recording {
    /// Checks that the tape can be written, if one is asked for.
    pub fn start(
        args: &RunArgs,
        cart: &Cart,
        bindings: &Bindings,
        link: &Link,
    ) -> Result<Option<Self>, Failure> {
        let Some(path) = args.window.record.clone() else { return Ok(None) };
        if args.clock == Clock::Wall {
            let reason = "a --clock wall run cannot be recorded, as it cannot be repeated";
            return Err(Failure::command(reason));
        }
        let file = TapeWriter::open(path, args, cart, link.clone())?;
        link.show(format!("Recording. {} marks a frame to compare", bindings.label(Action::Snap)));
        let (snaps, written_at) = (Vec::new(), Instant::now());
        Ok(Some(Self { snaps, crash: None, written_at, is_stale: false, file }))
    }

    /// This frame has been played. Marks from here on were made in a future that was rewound.
    pub fn note_frame(&mut self, frame: u64) {
        self.snaps.retain(|&marked| marked < frame);
        (self.crash, self.is_stale) = (None, true);
    }

    pub fn note_rewind(&mut self) {
        (self.crash, self.is_stale) = (None, true);
    }

    pub fn note_crash(&mut self, input: Input) {
        (self.crash, self.is_stale) = (Some(input), true);
    }

    fn write(&mut self, args: &RunArgs, setup: &Setup, played: &[Input]) {
        let marks = self.snaps.iter().copied().filter(|&at| at <= played.len() as u64).collect();
        let inputs = [played, self.crash.as_slice()].concat();
        let take = Take { setup: setup.clone(), inputs, has_failed: self.crash.is_some(), marks };
        self.file.write(&take, args);
        (self.written_at, self.is_stale) = (Instant::now(), false);
    }
}

impl Game<'_> {
    pub(super) fn mark_snap(&mut self) {
        let frame = self.timeline.console().frame();
        let Some(recording) = &mut self.recording else {
            return self.link.show("Nothing is being recorded: start with --record TAPE");
        };
        recording.snaps.retain(|&marked| marked < frame);
        recording.snaps.push(frame);
        recording.is_stale = true;
        self.keep_recording(true);
        self.link.tell(format!("marked frame {frame}"));
    }

    /// Brings the file up to date if it is time to, or `at_once`.
    pub(super) fn keep_recording(&mut self, at_once: bool) {
        if let Some(recording) = self.recording.as_mut().filter(|recording| recording.is_stale)
            && (at_once || recording.written_at.elapsed() >= WRITE_EVERY)
        {
            recording.write(self.args, &self.options.setup, self.timeline.inputs());
        }
    }

    /// Finishes the tape, which from here on would no longer be true because of `cause`.
    pub(super) fn end_recording(&mut self, cause: Option<&str>) -> Result<(), Failure> {
        let Some(mut recording) = self.recording.take() else { return Ok(()) };
        recording.write(self.args, &self.options.setup, self.timeline.inputs());
        recording.file.finish(cause, &self.link)
    }
}
