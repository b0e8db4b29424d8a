//! A second run from frame 1, made beside the game: to replace it after an edit, or to check that the input so far,
//! kept as a tape, still leads to the same picture with the edited cart.

use cartwheel_machine::{Input, Setup};

use super::feed::Feed;
use super::view::Motion;
use super::{FRAME, LiveInput, Phase, Reload, Session};
use crate::timeline::Play;
use crate::{Cart, CartError, Console, ErrorKind, Event, Options, Timeline};

pub struct Rerun {
    timeline: Timeline,
    setup: Setup,
    /// The frames that it must finish.
    play: Play,
    /// How it then takes the game's place. With `None` it is only compared with the game.
    mode: Option<Reload>,
}

impl Rerun {
    pub fn progress(&self) -> Motion {
        Motion::CatchingUp(self.timeline.console().frame(), self.play.last_frame())
    }
}

impl Session {
    pub(super) fn start_rerun(&mut self, cart: &Cart, mode: Reload, live: LiveInput) {
        let mut options = self.options.clone();
        let mut play = Play::default();
        if mode == Reload::Restart {
            // One frame shows whether it starts at all.
            let tape = self.settings.tape.as_ref();
            play.inputs = vec![tape.map_or_else(|| live(false), |tape| tape.input(1))];
            if let (None, Some(key_map)) = (tape, self.next_key_map) {
                options.setup.key_map = key_map;
            }
            if tape.is_none() && self.console().frame() > 0 {
                let stored = self.saved.as_ref().map(|saved| saved.stored);
                options.setup.saved = stored.unwrap_or_else(|| self.console().saved());
            }
        } else {
            play = self.timeline.play_so_far();
        }
        self.begin_rerun(cart, options, play, Some(mode));
    }

    /// Finds out whether a tape of `inputs` leads the edited cart to what the game shows.
    pub(super) fn start_check(&mut self, inputs: Vec<Input>) {
        let mut play = self.timeline.play_so_far();
        play.inputs = inputs;
        // A tape holds no statements.
        play.changes.clear();
        self.begin_rerun(&self.timeline.newest_cart().clone(), self.options.clone(), play, None);
    }

    fn begin_rerun(&mut self, cart: &Cart, options: Options, play: Play, mode: Option<Reload>) {
        let setup = options.setup.clone();
        let console = Console::new(cart, options, self.console().services().clone());
        // A check needs the digests that come with a past, but none of its snapshots.
        let history = self.settings.history.map(|bytes| if mode.is_some() { bytes } else { 0 });
        self.rerun = Some(Rerun { timeline: Timeline::with(console, history), setup, play, mode });
        self.advance_rerun();
    }

    /// Runs the rerun for about one frame's time, so that a newer save need not wait for all of it.
    pub(super) fn advance_rerun(&mut self) {
        let Some(mut rerun) = self.rerun.take() else { return };
        self.run_stopwatch(true);
        let end = self.console().services().now() + FRAME;
        while let Some(&input) = rerun.play.inputs.get(rerun.timeline.console().frame() as usize)
            && !rerun.timeline.console().has_exited()
        {
            if self.console().services().now() > end {
                self.rerun = Some(rerun);
                return;
            }
            let ticked = rerun.timeline.repeat_frame(&mut rerun.play, &input);
            let events = rerun.timeline.console_mut().take_events();
            if rerun.mode.is_some() {
                self.events.extend(events);
            }
            if let Err(error) = ticked {
                return self.fail_rerun(rerun, error);
            }
        }
        match rerun.mode {
            Some(mode) => self.adopt(rerun, mode),
            None => self.tell_check(&rerun, None),
        }
    }

    fn fail_rerun(&mut self, rerun: Rerun, error: CartError) {
        let (kind, frame) = (error.kind, error.frame);
        if rerun.mode.is_none() && kind != ErrorKind::Interrupted {
            return self.tell_check(&rerun, Some(error));
        }
        let problem = self.tell_error(self.advised(error));
        if kind == ErrorKind::Interrupted {
            self.rerun = rerun.mode.is_some().then_some(rerun);
        } else if frame <= 1 || self.halt().is_some() {
            // A cart that cannot even start is refused, and so is one that would cost the debugger its halt.
            self.refusal = Some(problem);
        } else {
            // The old game waits, with all its input, for the next save.
            self.phase = Phase::Crashed(problem);
            self.refusal = None;
            self.edited_at = None;
        }
    }

    /// The rerun takes the game's place.
    fn adopt(&mut self, Rerun { mut timeline, setup, play, .. }: Rerun, mode: Reload) {
        let departure = play.first_difference(timeline.play());
        let console = timeline.console_mut();
        console.set_profiling(self.stats.is_some());
        if mode == Reload::Restart {
            if self.console().frame() > 0 {
                self.end_recording(Some("the restart"));
            }
            self.feed = Feed::new(self.settings.tape.clone(), self.settings.guards_play);
        }
        let summary = match (mode, console.frame()) {
            (Reload::Restart, _) | (_, 0) => "restarted".into(),
            (_, frames) => format!("replayed {frames} frames{}", verdict(departure)),
        };
        self.accept(console.cart(), summary, Vec::new());
        if let Some(saved) = &mut self.saved {
            saved.seen = if mode == Reload::Restart { saved.stored } else { console.saved() };
        }
        self.timeline = timeline;
        self.options.setup = setup;
        self.failed_input = None;
        self.edited_at = None;
        if self.console().frame() > 0 {
            self.flush_saved_game();
        }
        // Their positions count the instructions of the old code.
        if let Some(stepper) = &mut self.stepper {
            stepper.edits.clear();
        }
        match mode {
            Reload::Restart => {
                self.leave_frame();
                self.feed.forget_future();
            }
            _ => self.debugger().restart_frame(),
        }
    }

    fn tell_check(&mut self, rerun: &Rerun, error: Option<CartError>) {
        let (game, replay) = (self.console(), rerun.timeline.console());
        let is_same = game.frame() == replay.frame() && game.picture() == replay.picture();
        let departure = rerun.play.first_difference(rerun.timeline.play());
        let from = departure.map(|first| format!(", and first differs in frame {first}"));
        let from = from.unwrap_or_default();
        let given = match (self.timeline.has_reloaded(), self.timeline.has_changes()) {
            (_, false) => "with the edits",
            (false, true) => "without the changes made by hand",
            (true, true) => "with the edits, and without the changes made by hand",
        };
        self.events.push(match (error, is_same, self.failed_input) {
            (None, true, None) => {
                Event::News(format!("{given}, the tape still reaches this picture"))
            }
            (Some(_), true, Some(_)) => Event::News(format!(
                "{given}, the tape still reaches this picture, and fails there"
            )),
            (None, true, Some(_)) => {
                Event::Warning(format!("{given}, the tape reaches this picture but not the error"))
            }
            (Some(error), ..) => Event::Warning(format!(
                "{given}, the tape does not reach this picture: it fails in frame {} with {}",
                error.frame, error.message
            )),
            (None, false, _) => {
                Event::Warning(format!("{given}, the tape does not reach this picture{from}"))
            }
        });
    }
}

/// The end of the sentence that tells of a replay, which first differs from the play in the frame `departure`.
pub(super) fn verdict(departure: Option<u64>) -> String {
    match departure {
        None => ", all as they were played".into(),
        Some(first) => format!("; frame {first} is the first that differs from what was played"),
    }
}
