//! Takes a saved cart into the running game: by keeping, replaying or restarting it. Whatever is
//! wrong with the new cart, the game in progress is still there afterwards.

use super::feed::Feed;
use super::messages::{Notice, Setback};
use super::timeline::Timeline;
use super::view::{Labels, Motion};
use super::{FRAME, LiveInput, Session};
use crate::{Cart, Console, ErrorKind, Input, LoadError, Setup};

/// How an edited cart comes into the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reload {
    /// The game goes on from where it is, with the edit applied. This needs
    /// [`Options::reloadable`](crate::Options::reloadable).
    Keep,
    /// The new cart is fed all input so far, and carries on from the same frame.
    Replay,
    /// The new cart starts from frame 1.
    Restart,
}

/// A run of the new cart from frame 1, made beside the old one.
pub struct Rerun {
    timeline: Timeline,
    setup: Setup,
    /// The frames that it must finish to take the old one's place.
    inputs: Vec<Input>,
    mode: Reload,
}

impl Rerun {
    pub fn progress(&self) -> Motion {
        Motion::CatchingUp(self.timeline.console().frame(), self.inputs.len() as u64)
    }
}

impl Session {
    /// Takes in what loading the cart's files anew has given. A long replay goes on in later beats,
    /// and gives way to the next call.
    pub fn reload(&mut self, loaded: Result<Cart, LoadError>, mode: Reload, live: LiveInput) {
        self.rerun = None;
        match loaded {
            Ok(cart) => {
                self.notices.extend(cart.warnings().iter().cloned().map(Notice::Warning));
                match mode {
                    Reload::Keep if self.console().frame() > 0 => self.keep(&cart),
                    Reload::Keep => self.start_rerun(&cart, Reload::Replay, live),
                    _ => self.start_rerun(&cart, mode, live),
                }
            }
            Err(error) => {
                self.notices.push(Notice::Error(error.to_string()));
                self.refusal = Some(Setback::File(error.to_string()));
            }
        }
        self.settle();
    }

    fn keep(&mut self, cart: &Cart) {
        let applied = match self.timeline.reload(cart) {
            Ok(applied) => applied,
            Err(error) => return self.refusal = Some(self.tell_error(self.advised(error))),
        };
        self.end_recording(Some("an edit"));
        self.notices.push(Notice::News(format!("reloaded: {applied}")));
        self.notices.extend(applied.notes.into_iter().map(Notice::Warning));
        self.accept(cart);
    }

    fn start_rerun(&mut self, cart: &Cart, mode: Reload, live: LiveInput) {
        let mut options = self.options.clone();
        let mut inputs = self.timeline.inputs().to_vec();
        if mode == Reload::Restart {
            // One frame shows whether it starts at all.
            let tape = self.settings.tape.as_ref();
            inputs = vec![tape.map_or_else(|| live(false), |tape| tape.input(1))];
            if tape.is_none() && self.console().frame() > 0 {
                options.setup.saved = self.console().saved();
            }
        }
        let console = Console::hosted(self.console().services().clone(), cart, options.clone());
        let timeline = Timeline::with(console, self.settings.history);
        self.rerun = Some(Rerun { timeline, setup: options.setup, inputs, mode });
        self.advance_rerun();
    }

    /// Runs the rerun for about one frame's time, so that a newer save need not wait for all of it.
    pub(super) fn advance_rerun(&mut self) {
        let Some(mut rerun) = self.rerun.take() else { return };
        self.run_stopwatch(true);
        let end = self.console().services().now() + FRAME;
        while let Some(input) = rerun.inputs.get(rerun.timeline.console().frame() as usize)
            && !rerun.timeline.console().has_exited()
        {
            if self.console().services().now() > end {
                return self.rerun = Some(rerun);
            }
            let ticked = rerun.timeline.tick(input);
            self.tell_events(rerun.timeline.console_mut().take_events());
            if let Err(error) = ticked {
                let (kind, frame) = (error.kind, error.frame);
                let setback = Some(self.tell_error(self.advised(error)));
                return match (kind, frame) {
                    (ErrorKind::Interrupted, _) => self.rerun = Some(rerun),
                    (_, ..=1) => self.refusal = setback,
                    // The old game waits, with all its input, for the next save.
                    _ => (self.crash, self.refusal) = (setback, None),
                };
            }
        }
        self.adopt(rerun);
    }

    fn adopt(&mut self, Rerun { mut timeline, setup, mode, .. }: Rerun) {
        let console = timeline.console_mut();
        console.set_profiling(self.stats.is_some());
        if mode == Reload::Restart {
            if self.console().frame() > 0 {
                self.end_recording(Some("the restart"));
            }
            self.feed = Feed::new(self.settings.tape.clone());
        }
        self.notices.push(Notice::News(match (mode, console.frame()) {
            (Reload::Replay, frames @ 1..) => format!("replayed {frames} frames"),
            _ => "restarted".into(),
        }));
        self.accept(console.cart());
        (self.timeline, self.options.setup) = (timeline, setup);
        if self.console().frame() > 0 {
            self.tell_saved();
        }
    }

    fn accept(&mut self, cart: &Cart) {
        (self.labels, self.crash, self.refusal) = (Labels::of(cart).into(), None, None);
    }
}
