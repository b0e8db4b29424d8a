//! Recording: which frames are snapped, and when the play so far is handed out to be written.

use std::time::Duration;

use cartwheel_machine::tape::Goal;

use super::Session;
use crate::{Event, Recording};

/// So a kill loses this much at most.
const INTERVAL: Duration = Duration::from_millis(500);

pub struct Recorder {
    snaps: Vec<u64>,
    /// Each with the frame after which it was added.
    goals: Vec<(u64, Goal)>,
    told_at: Duration,
    is_stale: bool,
}

impl Recorder {
    pub fn new(now: Duration) -> Self {
        Self { snaps: Vec::new(), goals: Vec::new(), told_at: now, is_stale: false }
    }

    /// `frame` has been played, or tried. Snaps from there on were made in a future that was rewound.
    pub(crate) fn note_frame(&mut self, frame: u64) {
        self.snaps.retain(|&snapped| snapped < frame);
        self.goals.retain(|(added, _)| *added < frame);
        self.is_stale = true;
    }

    pub(crate) fn add_goal(&mut self, frame: u64, goal: Goal) -> Result<(), String> {
        self.note_frame(frame + 1);
        if self.goals.iter().any(|(_, known)| known.name.to_lowercase() == goal.name.to_lowercase())
        {
            return Err(format!("there is already a goal named `{}`", goal.name));
        }
        self.goals.push((frame, goal));
        Ok(())
    }

    pub(crate) fn note_rewind(&mut self) {
        self.is_stale = true;
    }
}

impl Session {
    pub(super) fn snap(&mut self) {
        let frame = self.console().frame();
        let Some(recording) = &mut self.recording else { return self.keep_play() };
        recording.note_frame(frame + 1);
        recording.snaps.retain(|&snapped| snapped < frame);
        recording.snaps.push(frame);
        self.flush_recording(true);
        self.events.push(Event::News(format!("marked frame {frame}")));
    }

    fn keep_play(&mut self) {
        let take = self.take();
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

    fn take(&self) -> Box<Recording> {
        let played = self.timeline.inputs();
        let finished = played.len() as u64;
        Box::new(Recording {
            setup: self.options.setup.clone(),
            inputs: [played, self.failed_input.as_slice()].concat(),
            snaps: self
                .recording
                .iter()
                .flat_map(|it| &it.snaps)
                .copied()
                .filter(|&at| at <= finished)
                .collect(),
            goals: self
                .recording
                .iter()
                .flat_map(|it| &it.goals)
                .filter(|(at, _)| *at <= finished)
                .map(|(_, goal)| goal.clone())
                .collect(),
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
            self.events.push(Event::Recorded(self.take()));
        }
    }

    /// `cause` is what a tape could not repeat from here on.
    pub(super) fn end_recording(&mut self, cause: Option<&'static str>) {
        let Some(recording) = &mut self.recording else { return };
        recording.is_stale = true;
        self.flush_recording(true);
        self.close_recording(cause);
    }

    /// Ends it with what was last handed out.
    pub(super) fn close_recording(&mut self, cause: Option<&'static str>) {
        if self.recording.take().is_some() {
            self.events.push(Event::RecordingEnded(cause));
        }
    }
}
