//! Recording: which frames are marked, and when the play so far is handed out to be written.

use std::time::Duration;

use super::Session;
use super::messages::{Notice, Take};
use crate::Input;

/// So a kill loses this much at most.
const INTERVAL: Duration = Duration::from_millis(500);

pub struct Recording {
    marks: Vec<u64>,
    /// The input of the next frame, if that has failed.
    failed: Option<Input>,
    told_at: Duration,
    is_stale: bool,
}

impl Recording {
    pub fn new(now: Duration) -> Self {
        Self { marks: Vec::new(), failed: None, told_at: now, is_stale: false }
    }

    /// `frame` has been played, or tried. Marks from there on were made in a future that was rewound.
    pub fn note_frame(&mut self, frame: u64, failed: Option<Input>) {
        self.marks.retain(|&marked| marked < frame);
        (self.failed, self.is_stale) = (failed, true);
    }

    pub fn note_rewind(&mut self) {
        (self.failed, self.is_stale) = (None, true);
    }
}

impl Session {
    pub(super) fn mark_frame(&mut self) {
        let frame = self.console().frame();
        let Some(recording) = &mut self.recording else {
            return self.notices.push(Notice::Hint("Nothing is being recorded".into()));
        };
        recording.note_frame(frame, recording.failed);
        recording.marks.push(frame);
        self.keep_recording(true);
        self.notices.push(Notice::News(format!("marked frame {frame}")));
    }

    /// Hands out the play so far if it has changed, and if it is time to or `at_once`.
    pub(super) fn keep_recording(&mut self, at_once: bool) {
        let Some(recording) = self.recording.as_mut().filter(|it| it.is_stale) else { return };
        let (now, played) = (self.timeline.console().services().now(), self.timeline.inputs());
        if at_once || now - recording.told_at >= INTERVAL {
            let finished = played.len() as u64;
            self.notices.push(Notice::Recorded(Box::new(Take {
                setup: self.options.setup.clone(),
                inputs: [played, recording.failed.as_slice()].concat(),
                marks: recording.marks.iter().copied().filter(|&at| at <= finished).collect(),
                finished,
            })));
            (recording.told_at, recording.is_stale) = (now, false);
        }
    }

    /// `cause` is what a tape could not repeat from here on.
    pub(super) fn end_recording(&mut self, cause: Option<&'static str>) {
        let Some(recording) = &mut self.recording else { return };
        recording.is_stale = true;
        self.keep_recording(true);
        self.recording = None;
        self.notices.push(Notice::RecordingEnded(cause));
    }
}
