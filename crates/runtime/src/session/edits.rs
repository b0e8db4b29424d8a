//! Takes a saved cart into the running game: by keeping, replaying or restarting it. Whatever is
//! wrong with the new cart, the game in progress is still there afterwards.

use cartwheel_machine::Input;
use cartwheel_machine::cart::LoadError;

use super::messages::Problem;
use super::view::Labels;
use super::{LiveInput, Phase, Session};
use crate::timeline::Play;
use crate::{Cart, Event};

/// For so many frames after an edit, an error may well be its doing: ten seconds.
const AFTERMATH: u64 = 600;

/// How an edited cart comes into the game. While there is a mark, it comes in there: see [`Session::set_mark`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reload {
    /// The game goes on from where it is, with the edit applied. This needs
    /// [`Options::reloadable`](crate::Options::reloadable).
    Keep,
    /// The new cart is fed all input so far, and carries on from the same frame.
    Replay,
    /// The new cart starts from frame 1.
    Restart,
}

impl Session {
    /// Takes in what loading the cart's files anew has given. A long replay goes on in later beats,
    /// and gives way to the next call.
    pub fn reload(&mut self, loaded: Result<Cart, LoadError>, mode: Reload, live: LiveInput) {
        self.rerun = None;
        match loaded {
            Ok(cart) => {
                self.events.extend(cart.warnings.iter().cloned().map(Event::Warning));
                // Only a new run can draw the first frame again.
                let last_to_rerun =
                    u64::from(self.is_paused_between_frames() && self.failed_input.is_none());
                match mode {
                    _ if let Some(mark) = self.timeline.mark() => {
                        self.reload_from_mark(&cart, mode, mark)
                    }
                    Reload::Keep if self.console().frame() > last_to_rerun => self.keep(&cart),
                    Reload::Keep => self.start_rerun(&cart, Reload::Replay, live),
                    _ => self.start_rerun(&cart, mode, live),
                }
            }
            Err(error) => {
                self.events.push(Event::Error(error.to_string()));
                self.refusal = Some(Problem::File(error.to_string()));
            }
        }
        self.settle();
    }

    /// How many saves have taken effect.
    pub fn reloads(&self) -> u64 {
        self.reloads
    }

    fn is_paused_between_frames(&self) -> bool {
        self.transport.stands_still()
            && self.stepper.as_ref().is_none_or(|it| it.begun_input().is_none())
    }

    /// In a pause the edit goes in one frame back, and that frame is played again to show it.
    pub(super) fn keep(&mut self, cart: &Cart) {
        let (frame, is_paused) = (self.console().frame(), self.is_paused_between_frames());
        let mut to_redo = self.failed_input.filter(|_| is_paused);
        let (mut applied, mut redone) = (Ok(()), Play::default());
        redone.changes.clone_from(&self.changes_to_redo);
        if is_paused && to_redo.is_none() && frame > self.timeline.earliest().max(1) {
            redone.changes.clone_from(&self.timeline.play().changes);
            to_redo = self.timeline.inputs().last().copied();
            applied = self.timeline.seek(frame - 1);
        }
        match applied.and_then(|()| self.timeline.reload(cart)) {
            Ok(applied) => {
                self.accept(cart, format!("reloaded: {applied}"), applied.notes);
                self.edited_at = Some(self.console().frame());
                if let Some(input) = to_redo {
                    self.redo(input, redone);
                }
                self.end_recording(Some("an edit"));
                self.debugger().restart_frame();
            }
            Err(error) => {
                self.refusal = Some(self.tell_error(self.advised(error)));
                if self.console().frame() != frame {
                    self.timeline.seek(frame).unwrap_or_else(|error| self.stop_on(error));
                }
            }
        }
    }

    /// `redone` has the changes that were made by hand, but no traces, so that all are shown again.
    fn redo(&mut self, input: Input, mut redone: Play) {
        let ticked = self.timeline.repeat_frame(&mut redone, &input);
        redone
            .changes
            .retain(|change| ticked.is_err() && change.frame == self.console().frame() + 1);
        self.changes_to_redo = redone.changes;
        self.collect_events();
        self.failed_input = ticked.is_err().then_some(input);
        match ticked {
            Ok(()) => self.flush_saved_game(),
            Err(error) => self.stop_on(self.advised(error)),
        }
    }

    pub(super) fn accept(&mut self, cart: &Cart, summary: String, unapplied: Vec<String>) {
        self.labels = Labels::of(cart).into();
        self.refusal = None;
        if let Phase::Crashed(_) = self.phase {
            self.phase = Phase::BetweenFrames;
        }
        self.reloads += 1;
        self.events.push(Event::Reloaded { summary, unapplied });
    }

    pub(super) fn follows_edit(&self) -> bool {
        self.edited_at.is_some_and(|at| self.console().frame() < at + AFTERMATH)
    }
}
