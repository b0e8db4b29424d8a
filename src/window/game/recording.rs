//! `--record`: keeps a tape of the run on disk as it goes, so that even a kill loses little.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cartwheel::files::{WholeFile, write_whole};
use cartwheel::{Cart, Input, Setup, Tape};

use super::Game;
use super::writer::Writer;
use crate::cli::{Clock, Failure, RunArgs, output};
use crate::window::controls::bindings::{Action, Bindings};
use crate::window::link::Link;
use crate::window::lock;

const WRITE_EVERY: Duration = Duration::from_millis(500);

pub struct Recording {
    path: PathBuf,
    /// The frames that are marked, in rising order.
    snaps: Vec<u64>,
    /// The input of a frame that failed, with which the tape ends so that it shows the error.
    crash: Option<Input>,
    written_at: Instant,
    is_stale: bool,
    writer: Writer<Tape>,
    /// Why the last write failed, if it did.
    failure: Arc<Mutex<Option<Failure>>>,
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
        if let Ok(existing) = path.canonicalize()
            && cart.files().iter().any(|file| file.canonicalize().is_ok_and(|it| it == existing))
        {
            return Err(Failure::cannot_write(&path, "it is part of the cart"));
        }
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let probe = folder.and_then(|()| WholeFile::create(&path));
        probe.map_err(|cause| Failure::cannot_write(&path, cause))?;
        link.show(format!("Recording. {} marks a frame to compare", bindings.label(Action::Snap)));

        let failure = Arc::new(Mutex::new(None::<Failure>));
        let (to, last_failure, link) = (path.clone(), failure.clone(), link.clone());
        let writer = Writer::of_newest(move |tape: Tape| {
            let written = write_whole(&to, tape.to_string().as_bytes());
            let failure = written.err().map(|cause| Failure::cannot_write(&to, cause));
            let mut last = lock(&last_failure);
            if let (Some(failure), None) = (&failure, &*last) {
                link.warn(failure.message.clone());
            }
            *last = failure;
        });
        let (snaps, written_at) = (Vec::new(), Instant::now());
        Ok(Some(Self { path, snaps, crash: None, written_at, is_stale: false, writer, failure }))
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
        let marked = self.snaps.iter().filter(|&&frame| frame <= played.len() as u64);
        let mut snaps: Vec<_> = marked.map(|&frame| (frame, format!("frame-{frame}"))).collect();
        if snaps.is_empty() {
            // A test with no snap would compare nothing.
            snaps.push((played.len() as u64, "end".into()));
        }
        let inputs = [played, self.crash.as_slice()].concat();
        self.writer.write(args.record(&self.path, setup, &inputs, &snaps));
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
        let Recording { path, writer, failure, crash, .. } = recording;
        drop(writer);
        lock(&failure).take().map_or(Ok(()), Err)?;
        let frames = self.timeline.inputs().len() + usize::from(crash.is_some());
        let tape = output::shell_word(&path);
        match cause {
            Some(cause) => {
                self.link
                    .warn(format!("{cause} has ended the recording: {tape} has {frames} frames"));
            }
            None => self.link.tell(format!(
                "recorded {frames} frames. To make them a test: cartwheel test {tape} --bless"
            )),
        }
        Ok(())
    }
}
