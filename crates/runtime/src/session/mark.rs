//! The mark, and replaying the stretch since it.
//!
//! Say that frame 100 is marked, and a save comes after frame 160. The game goes back to frame 100, takes the edit as
//! `keep` does, and is fed frames 101 to 160 again. Unlike a replay from the start this happens in the game's own
//! console, as only that can restore the mark's snapshot. So the old frames are gone at once, and the [`Stretch`]
//! holds their input until it has all been fed.

use cartwheel_machine::Input;

use super::rerun::verdict;
use super::view::Motion;
use super::{CAN_DEBUG, FRAME, Phase, Reload, Session};
use crate::timeline::Play;
use crate::{Cart, ErrorKind, Event, Reloaded};

/// A replay from the mark that has not finished. After an error it waits for a save or another try.
pub struct Stretch {
    mark: u64,
    /// From frame 1 on, as it was before the replay.
    play: Play,
    /// Whether the debugger had halted in the frame after it, and is to halt there again.
    ends_in_halt: bool,
}

impl Stretch {
    pub fn progress(&self, frame: u64) -> Motion {
        Motion::CatchingUp(frame - self.mark, self.play.last_frame() - self.mark)
    }
}

impl Session {
    /// Marks the current frame. From then on each [`reload`](Self::reload) goes back to it and applies the edit there.
    /// It then replays the frames since, except for a [`Reload::Restart`].
    ///
    /// # Errors
    /// If the game has not started, is being replayed, or cannot be reloaded.
    pub fn set_mark(&mut self) -> Result<(), &'static str> {
        if !CAN_DEBUG || !self.options.reloadable || self.settings.history.is_none() {
            return Err("a mark is for reloading, which this run does not do");
        }
        if self.is_replaying() {
            return Err("a mark must wait until the replay has finished");
        }
        if self.console().frame() == 0 {
            return Err("there is no frame to mark yet");
        }
        self.give_up_stretch();
        self.timeline.set_mark();
        self.tell_of_mark("the mark is at");
        Ok(())
    }

    /// Has reloads do again what they do with no mark.
    pub fn clear_mark(&mut self) {
        self.give_up_stretch();
        self.timeline.clear_mark();
        self.tell_of_mark("");
    }

    pub(super) fn toggle_mark(&mut self) {
        if self.timeline.mark().is_some() {
            self.clear_mark();
        } else if let Err(why) = self.set_mark() {
            self.events.push(Event::Hint(why.into()));
        }
    }

    /// Whether the game is catching up after a save, and so is not yet where the player left it.
    pub fn is_replaying(&self) -> bool {
        self.rerun.is_some() || self.stretch.is_some() && matches!(self.phase, Phase::BetweenFrames)
    }

    /// Says where the mark is, if that is news. The timeline moves it when play goes on from before it.
    pub(super) fn tell_of_mark(&mut self, words: &str) {
        let mark = self.timeline.mark();
        if std::mem::replace(&mut self.told_mark, mark) != mark {
            let news =
                mark.map_or("the mark is cleared".into(), |frame| format!("{words} frame {frame}"));
            self.events.push(Event::News(news));
        }
    }

    pub(super) fn reload_from_mark(&mut self, cart: &Cart, mode: Reload, mark: u64) {
        if !CAN_DEBUG {
            return;
        }
        if mode != Reload::Restart && self.stretch.is_none() && self.console().frame() <= mark {
            return self.keep_before_mark(cart);
        }
        let play = self.play_to_repeat();
        // The recording may end here, and must have the frames that are about to be given up.
        self.flush_recording(true);
        let applied = match self.timeline.reload_at_mark(cart) {
            Ok(applied) => applied,
            Err(error) => {
                self.refusal = Some(self.tell_error(self.advised(error)));
                return;
            }
        };
        let ends_in_halt =
            self.halt().is_some() || self.stretch.as_ref().is_some_and(|it| it.ends_in_halt);
        let repeats_rewound = self.feed.repeats_rewound && mode != Reload::Restart;
        self.leave_frame();
        self.feed.repeats_rewound = repeats_rewound;
        self.stepper.iter_mut().for_each(|stepper| stepper.restart_frame(mark + 1));
        self.failed_input = None;
        self.changes_to_redo.clear();
        if is_edit(&applied) {
            self.close_recording(Some("an edit"));
            self.edited_at = Some(if mode == Reload::Restart { mark } else { play.last_frame() });
        }
        self.accept(cart, format!("reloaded at the mark: {applied}"), applied.notes);
        self.pass_over_saved_game();

        if play.last_frame() < mark {
            // The game had been rewound to before the mark, and has now skipped some of the frames that lay ahead.
            self.feed.forget_future();
        }
        self.stretch = Some(Stretch { mark, play, ends_in_halt });
        match mode {
            Reload::Restart => self.give_up_stretch(),
            Reload::Keep | Reload::Replay => self.advance_stretch(),
        }
    }

    /// There is no stretch to replay, so the edit goes in here, and the mark with it.
    fn keep_before_mark(&mut self, cart: &Cart) {
        let reloads = self.reloads;
        self.keep(cart);
        if self.reloads != reloads && self.console().frame() > 0 {
            self.timeline.set_mark();
        }
    }

    /// The play so far, with the frame that has failed, or with what an unfinished replay has yet to feed.
    fn play_to_repeat(&self) -> Play {
        let mut so_far = self.timeline.play_so_far();
        let Some(Stretch { play, .. }) = &self.stretch else {
            // A frame that the debugger has begun is begun again afterwards.
            let is_begun = self.stepper.as_ref().is_some_and(|it| it.begun_input().is_some());
            if let Some(input) = self.failed_input.filter(|_| !is_begun) {
                so_far.inputs.push(input);
                so_far.changes.extend_from_slice(&self.changes_to_redo);
            }
            return so_far;
        };
        let mut whole = play.clone();
        whole.changes.retain(|change| change.frame > so_far.last_frame());
        whole.changes.splice(..0, so_far.changes);
        whole
    }

    /// Feeds the stretch for about one frame's time, so that a newer save need not wait for all of it.
    pub(super) fn advance_stretch(&mut self) {
        let Some(mut stretch) = self.stretch.take().filter(|_| CAN_DEBUG) else { return };
        self.run_stopwatch(true);
        let end = self.console().services().now() + FRAME;
        while let Some(&input) = stretch.play.inputs.get(self.console().frame() as usize)
            && !self.console().has_exited()
        {
            if self.console().services().now() > end {
                self.stretch = Some(stretch);
                return;
            }
            let ticked = self.timeline.repeat_frame(&mut stretch.play, &input);
            self.collect_events();
            self.pass_over_saved_game();
            let has_failed = ticked.as_ref().is_err_and(|it| it.kind != ErrorKind::Interrupted);
            self.failed_input = has_failed.then_some(input);
            if let Err(error) = ticked {
                self.stretch = Some(stretch);
                let halts = self.stepper.as_ref().is_some_and(|it| it.breakpoints.stops_on_errors);
                return match has_failed && halts {
                    true => self.halt_in_failed_frame(),
                    false => self.stop_on(self.advised(error)),
                };
            }
        }
        let frames = self.console().frame() - stretch.mark;
        let verdict = verdict(stretch.play.first_difference(self.timeline.play()));
        self.events.push(Event::News(format!("replayed {frames} frames from the mark{verdict}")));
        if stretch.ends_in_halt {
            self.debugger().enter_frame();
        }
    }

    /// An editor can show an error only at a halt. It may then go anywhere, so the rest of the stretch is left as
    /// rewound frames, which going on from the halt plays with their input.
    fn halt_in_failed_frame(&mut self) {
        self.give_up_stretch();
        self.feed.repeats_rewound = true;
        if let Err(error) = self.run_frame(Input::default(), true) {
            self.stop_on(error);
        }
    }

    /// Ends an unfinished replay. The frames that it has not fed count as rewound, so they can be stepped through.
    pub(super) fn give_up_stretch(&mut self) {
        let Some(Stretch { play, .. }) = self.stretch.take() else { return };
        self.feed
            .rewind_over(play.inputs.get(self.console().frame() as usize..).unwrap_or_default());
        self.recording.iter_mut().for_each(|recording| recording.note_rewind());
    }
}

/// F5 loads the cart anew whether or not it has been saved.
fn is_edit(applied: &Reloaded) -> bool {
    !applied.notes.is_empty() || !applied.is_empty()
}
