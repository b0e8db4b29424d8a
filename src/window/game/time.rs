//! The time controls: pause, step, slow motion, fast forward and rewind.

use std::time::{Duration, Instant};

use cartwheel::ErrorKind;

use super::pace::FRAME;
use super::{Game, problem, tell_interruption};
use crate::window::controls::bindings::Action;
use crate::window::link::Motion;

/// In a pause, a key steps once, and goes on stepping after it has been held for so many beats.
const REPEAT_AFTER: u32 = 18;
const FAST_FORWARD: u32 = 4;
const SLOWEST: u32 = 8;

/// What the player has asked of time.
pub struct Transport {
    /// By the menu, or a minimised window.
    pub suspended: bool,
    paused: bool,
    slowness: u32,
    /// The rewind or forward key, and the beats for which it has been held.
    held: Option<(Action, u32)>,
    /// A frame to run to at full speed, and pause on.
    stop_at: Option<u64>,
}

impl Transport {
    pub fn new(stop_at: Option<u64>) -> Self {
        Self { suspended: false, paused: false, slowness: 1, held: None, stop_at }
    }

    pub fn release(&mut self, action: Action) {
        self.held.take_if(|(held, _)| *held == action);
    }

    pub fn is_playing(&self) -> bool {
        !self.paused && !matches!(self.held, Some((Action::Rewind, _)))
    }

    /// The time until the next beat.
    pub fn period(&self) -> Duration {
        match (self.stop_at, self.held) {
            (Some(_), _) => Duration::ZERO,
            (_, Some(_)) => FRAME,
            _ => FRAME * self.slowness,
        }
    }
}

impl Game<'_> {
    /// Whether there is work for the next beat.
    pub(super) fn is_moving(&self) -> bool {
        let Transport { suspended, paused, held, .. } = self.transport;
        !suspended && self.crash.is_none() && (!paused || held.is_some())
    }

    pub(super) fn motion(&self) -> Motion {
        let Transport { paused, slowness, held, stop_at, .. } = self.transport;
        match (&self.rerun, stop_at, held) {
            (Some(rerun), ..) => rerun.progress(),
            (_, Some(last), _) if self.crash.is_none() => {
                Motion::CatchingUp(self.timeline.console().frame(), last)
            }
            _ if paused => Motion::Paused,
            (.., Some((Action::Rewind, _))) => Motion::Rewinding,
            (.., Some(_)) => Motion::FastForward,
            _ => Motion::Playing(slowness),
        }
    }

    pub(super) fn resume(&mut self) {
        (self.transport.paused, self.crash) = (false, None);
    }

    pub(super) fn press_time_control(&mut self, action: Action) {
        let transport = &mut self.transport;
        match action {
            Action::Slow => transport.slowness = (transport.slowness * 2 % (SLOWEST * 2)).max(1),
            Action::Pause if transport.paused || self.crash.is_some() => self.resume(),
            Action::Pause => (transport.paused, transport.stop_at) = (true, None),
            Action::Rewind | Action::Forward if self.rerun.is_none() && !transport.suspended => {
                // Moving off an error leaves the game paused, to look around.
                transport.paused |=
                    self.crash.take().is_some() | transport.stop_at.take().is_some();
                transport.held = Some((action, 0));
                if action == Action::Rewind {
                    self.rewind(1);
                } else {
                    self.link.controls().settle();
                    self.forward(1);
                }
            }
            _ => {}
        }
    }

    /// Moves time by one beat. True if that made a frame whose sound is to be heard.
    pub(super) fn beat(&mut self) -> bool {
        let Transport { paused, slowness, stop_at, .. } = self.transport;
        if let Some(last) = stop_at {
            self.forward(last.saturating_sub(self.timeline.console().frame()));
            if self.timeline.console().frame() >= last {
                (self.transport.paused, self.transport.stop_at) = (true, None);
                self.link.tell(format!("paused at frame {last}"));
            }
            return false;
        }
        let Some((action, beats)) = &mut self.transport.held else {
            return self.forward(1) && slowness == 1;
        };
        *beats += 1;
        match *action {
            _ if paused && *beats < REPEAT_AFTER => {}
            // Rewinding gathers speed: a jump is undone precisely, and a minute in seconds.
            Action::Rewind => {
                let frames = 1 << (*beats / 90).min(3);
                self.rewind(frames);
            }
            _ => _ = self.forward(if paused { 1 } else { FAST_FORWARD.into() }),
        }
        false
    }

    /// Runs up to so many frames, for about one frame's time. False if one failed.
    fn forward(&mut self, frames: u64) -> bool {
        let start = Instant::now();
        let retraces = self.transport.held.is_some();
        for _ in 0..frames {
            if !self.tick(retraces) {
                return false;
            }
            if self.has_ended() || start.elapsed() > FRAME {
                break;
            }
        }
        self.captures.remember(self.timeline.console().picture());
        true
    }

    fn rewind(&mut self, frames: u64) {
        let now = self.timeline.console().frame();
        let target = now.saturating_sub(frames).max(self.timeline.earliest()).max(1);
        if target >= now {
            return;
        }
        self.link.set_running(self.timeline.console().interrupter());
        self.feed.rewind_over(&self.timeline.inputs()[target as usize..]);
        if let Err(error) = self.timeline.seek(target) {
            // It has stopped short, so the rewound input no longer follows on.
            self.feed.forget_future();
            match error.kind {
                ErrorKind::Interrupted => tell_interruption(&error, &self.link),
                _ => self.crash = Some(problem(error)),
            }
        }
        self.recording.iter_mut().for_each(|recording| recording.note_rewind());
        self.captures.remember(self.timeline.console().picture());
    }
}
