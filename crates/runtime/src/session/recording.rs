//! Recording: which frames are marked, and when the play so far is handed out to be written.

use std::time::Duration;

use super::Session;
use crate::{Event, Recording};

/// So a kill loses this much at most.
const INTERVAL: Duration = Duration::from_millis(500);

pub struct Recorder {
    marks: Vec<u64>,
    told_at: Duration,
    is_stale: bool,
}

impl Recorder {
    pub fn new(now: Duration) -> Self {
        Self { marks: Vec::new(), told_at: now, is_stale: false }
    }

    /// `frame` has been played, or tried. Marks from there on were made in a future that was rewound.
    pub(crate) fn note_frame(&mut self, frame: u64) {
        self.marks.retain(|&marked| marked < frame);
        self.is_stale = true;
    }

    pub(crate) fn note_rewind(&mut self) {
        self.is_stale = true;
    }
}

impl Session {
    pub(super) fn mark_frame(&mut self) {
        let frame = self.console().frame();
        let Some(recording) = &mut self.recording else { return self.keep_play() };
        recording.note_frame(frame);
        recording.marks.push(frame);
        self.flush_recording(true);
        self.events.push(Event::News(format!("marked frame {frame}")));
    }

    fn keep_play(&mut self) {
        let take = self.take(&[]);
        if self.settings.counts_real_time {
            let hint = "A play on the real clock cannot be repeated, so it makes no tape";
            self.events.push(Event::Hint(hint.into()));
        } else if take.inputs.is_empty() {
            self.events.push(Event::Hint("Nothing has been played yet".into()));
        } else {
            self.events.push(Event::Kept(take.clone()));
            if self.timeline.is_edited() && self.rerun.is_none() {
                self.start_check(take.inputs);
            }
        }
    }

    fn take(&self, marks: &[u64]) -> Box<Recording> {
        let played = self.timeline.inputs();
        let finished = played.len() as u64;
        Box::new(Recording {
            setup: self.options.setup.clone(),
            inputs: [played, self.failed_input.as_slice()].concat(),
            marks: marks.iter().copied().filter(|&at| at <= finished).collect(),
            finished,
        })
    }

    /// Hands out the play so far if it has changed, and if it is time to or `at_once`.
    pub(super) fn flush_recording(&mut self, at_once: bool) {
        let Some(recording) = self.recording.as_mut().filter(|it| it.is_stale) else { return };
        let now = self.timeline.console().services().now();
        if at_once || now - recording.told_at >= INTERVAL {
            recording.told_at = now;
            recording.is_stale = false;
            let marks = recording.marks.clone();
            self.events.push(Event::Recorded(self.take(&marks)));
        }
    }

    /// `cause` is what a tape could not repeat from here on.
    pub(super) fn end_recording(&mut self, cause: Option<&'static str>) {
        let Some(recording) = &mut self.recording else { return };
        recording.is_stale = true;
        self.flush_recording(true);
        self.recording = None;
        self.events.push(Event::RecordingEnded(cause));
    }
}
