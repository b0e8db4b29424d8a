//! The time controls: pause, step, slow motion, fast forward and rewind.

use std::time::Duration;

use super::messages::Direction;
use super::view::Motion;
use super::{LiveInput, Phase, Session};
use crate::{CartError, Event, Pointer};

// A beat is one call of `advance`: a frame in normal play, and a step of the rewind while its key is held.

/// The length of a frame.
pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// In a pause, a key steps once, and goes on stepping after it has been held for so many beats.
const REPEAT_AFTER: u32 = 18;
const FAST_FORWARD: u64 = 4;
const SLOWEST: u32 = 8;

/// What the player has asked of time.
pub struct Transport {
    /// By the menu, or a minimised window.
    pub suspended: bool,
    paused: bool,
    slowness: u32,
    /// The rewind or forward key, and the beats for which it has been held.
    held: Option<(Direction, u32)>,
    /// A frame to run to at full speed, and pause on.
    stop_at: Option<u64>,
}

impl Transport {
    pub fn new(stop_at: Option<u64>) -> Self {
        Self { suspended: false, paused: false, slowness: 1, held: None, stop_at }
    }

    pub fn let_go(&mut self, direction: Direction) {
        self.held.take_if(|(held, _)| *held == direction);
    }

    pub fn pause(&mut self) {
        self.paused = true;
        self.stop_at = None;
    }

    pub(crate) fn slow_down(&mut self) {
        self.slowness = if self.slowness == SLOWEST { 1 } else { self.slowness * 2 };
    }

    pub(crate) fn stands_still(&self) -> bool {
        (self.paused || self.suspended) && self.held.is_none()
    }

    pub(crate) fn is_playing(&self) -> bool {
        !self.paused && !matches!(self.held, Some((Direction::Back, _)))
    }
}

impl Session {
    /// How long after one [`advance`](Self::advance) the next is due. Zero means at once, and `None` that the
    /// game stands still until a command or a save.
    pub fn period(&self) -> Option<Duration> {
        let Transport { suspended, slowness, held, stop_at, .. } = self.transport;
        if self.is_replaying() && !suspended {
            return Some(Duration::ZERO);
        }
        self.is_moving().then_some(match (stop_at, held) {
            (Some(_), _) => Duration::ZERO,
            (_, Some(_)) => FRAME,
            _ => FRAME * slowness,
        })
    }

    /// Moves time on, or back, by one beat. True if that made a frame whose samples are to be heard.
    pub fn advance(&mut self, live: LiveInput) -> bool {
        let is_heard = self.period().is_some() && self.move_time(live);
        self.settle();
        is_heard
    }

    pub(super) fn is_moving(&self) -> bool {
        let Transport { suspended, paused, held, .. } = self.transport;
        !suspended && matches!(self.phase, Phase::BetweenFrames) && (!paused || held.is_some())
    }

    pub(super) fn motion(&self) -> Motion {
        let Transport { paused, slowness, held, stop_at, .. } = self.transport;
        match (&self.rerun, stop_at, held) {
            (Some(rerun), ..) => rerun.progress(),
            _ if let Some(stretch) = self.stretch.as_ref().filter(|_| self.is_replaying()) => {
                stretch.progress(self.console().frame())
            }
            (_, Some(last), _) if self.crash().is_none() => {
                Motion::CatchingUp(self.console().frame(), last)
            }
            _ if paused || self.halt().is_some() => Motion::Paused,
            (.., Some((Direction::Back, _))) => Motion::Rewinding,
            (.., Some(_)) => Motion::FastForward,
            _ if slowness > 1 => Motion::Slow(slowness),
            _ => Motion::Playing,
        }
    }

    pub(super) fn resume(&mut self) {
        self.transport.paused = false;
        self.phase = Phase::BetweenFrames;
    }

    pub(super) fn toggle_pause(&mut self) {
        match self.phase {
            Phase::BetweenFrames if !self.transport.paused => self.transport.pause(),
            _ => self.resume(),
        }
    }

    /// An editor knows only of stops at a line, so under a debugger this halts at the next frame's first.
    pub(super) fn pause_after_frame(&mut self) {
        self.transport.pause();
        self.debugger().pause();
    }

    pub(super) fn start_moving(&mut self, direction: Direction, live: LiveInput) {
        if self.is_replaying() || self.transport.suspended {
            return;
        }
        self.give_up_stretch();
        let transport = &mut self.transport;
        // Moving off an error or a halt leaves the game paused, to look around.
        if !matches!(self.phase, Phase::BetweenFrames) || transport.stop_at.is_some() {
            self.phase = Phase::BetweenFrames;
            transport.pause();
        }
        transport.held = Some((direction, 0));
        match direction {
            Direction::Back => self.rewind(1),
            Direction::Forward => _ = self.forward(1, live),
        }
    }

    fn move_time(&mut self, live: LiveInput) -> bool {
        let Transport { paused, slowness, stop_at, .. } = self.transport;
        if self.rerun.is_some() {
            self.advance_rerun();
            return false;
        }
        if self.stretch.is_some() {
            self.advance_stretch();
            return false;
        }
        if let Some(last) = stop_at {
            self.forward(last.saturating_sub(self.console().frame()), live);
            if self.console().frame() >= last {
                self.pause_after_frame();
                self.events.push(Event::News(format!("paused at frame {last}")));
            }
            return false;
        }
        let Some((direction, beats)) = &mut self.transport.held else {
            return self.forward(1, live) && slowness == 1;
        };
        *beats += 1;
        match (*direction, *beats) {
            (_, ..REPEAT_AFTER) if paused => {}
            // Rewinding gathers speed: a jump is undone precisely, and a minute in seconds.
            (Direction::Back, beats) => self.rewind(1 << (beats / 90).min(3)),
            (Direction::Forward, _) => {
                _ = self.forward(if paused { 1 } else { FAST_FORWARD }, live)
            }
        }
        false
    }

    /// Runs up to so many frames, for about one frame's time. False if one failed, or none was finished.
    fn forward(&mut self, frames: u64, live: LiveInput) -> bool {
        let end = self.console().services().now() + FRAME;
        let first = self.console().frame();
        for _ in 0..frames {
            let input = live(self.console().pointer() == Pointer::Captured);
            if let Err(error) = self.run_frame(input, self.transport.held.is_some()) {
                self.stop_on(error);
                return false;
            }
            if self.has_ended() || !self.is_moving() || self.console().services().now() > end {
                break;
            }
        }
        self.console().frame() > first
    }

    /// Frames that have never been played are run at full speed in the beats that follow.
    pub(super) fn go_to(&mut self, frame: u64) {
        if self.is_replaying() {
            return;
        }
        self.give_up_stretch();
        self.leave_frame();
        self.phase = Phase::BetweenFrames;
        self.transport.pause();
        let now = self.console().frame();
        let known = frame.min(self.timeline.latest()).min(now + self.feed.frames_ahead());
        if known < now {
            self.rewind(now - known);
        } else if known > now {
            self.feed.pass_over(known - now);
            self.seek(known).unwrap_or_else(|error| self.stop_on(self.advised(error)));
        }
        self.feed.repeats_rewound = true;
        if frame > known && self.crash().is_none() {
            self.transport.paused = false;
            self.transport.stop_at = Some(frame);
        }
    }

    pub(super) fn rewind(&mut self, frames: u64) {
        self.leave_frame();
        let now = self.console().frame();
        let target = now.saturating_sub(frames).max(self.timeline.earliest()).max(1);
        if target >= now {
            return;
        }
        if self.settings.guards_play {
            self.feed.rewind_over(self.failed_input.as_slice());
        }
        self.feed.rewind_over(&self.timeline.inputs()[target as usize..]);
        if let Err(error) = self.seek(target) {
            self.stop_on(self.advised(error));
        }
    }

    /// Goes back to `frame`. The feed must have been given the input that is rewound.
    pub(super) fn seek(&mut self, frame: u64) -> Result<(), CartError> {
        self.failed_input = None;
        if let Some(recording) = &mut self.recording {
            recording.note_rewind();
        }
        // If it stops short, the rewound input no longer follows on.
        self.timeline.seek(frame).inspect_err(|_| self.feed.forget_future())
    }

    /// Gives up the frame that the debugger has begun. Its input is played again if the game goes straight on.
    pub(super) fn leave_frame(&mut self) {
        let Some(stepper) = &mut self.stepper else { return };
        self.feed.rewind_over(stepper.begun_input().as_slice());
        self.feed.repeats_rewound = false;
        stepper.set_begun(None);
        if self.halt().is_some() {
            self.phase = Phase::BetweenFrames;
        }
    }
}
