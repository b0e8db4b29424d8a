//! Statements that a person runs between two frames, and repeating them in a replay.

use cartwheel_machine::Input;
use cartwheel_machine::text::printable;

use super::{Change, Moment, Play, Timeline};
use crate::inspect::{Scope, Shown, Variable};
use crate::{CartError, Event};

/// A web page has no prompt, and is smaller without the code for it.
const HAS_PROMPT: bool = !cfg!(target_family = "wasm");

/// What an expression or a statement has come to.
pub(crate) struct Executed {
    pub values: Vec<Shown>,
    pub has_changed: bool,
}

impl Timeline {
    /// Runs `text` after the current frame, and puts its value in `assigns`, if given. A change to the game becomes
    /// part of the play. Anything else is undone, and so is a failure.
    pub(crate) fn execute(
        &mut self,
        text: &str,
        assigns: Option<&Variable>,
    ) -> Result<Executed, String> {
        let executed = self.run_statement(text, assigns)?;
        if executed.has_changed {
            self.add_change(if assigns.is_some() { Moment::Within } else { Moment::After }, text);
        }
        Ok(executed)
    }

    /// Takes note of a change that the console already holds.
    pub(crate) fn add_change(&mut self, moment: Moment, text: &str) {
        self.play.changes.push(Change { frame: self.console.frame(), moment, text: text.into() });
    }

    /// Whether a change has been made by hand in the frames so far.
    pub(crate) fn has_changes(&self) -> bool {
        self.play.changes.first().is_some_and(|change| change.frame <= self.console.frame())
    }

    fn run_statement(
        &mut self,
        text: &str,
        assigns: Option<&Variable>,
    ) -> Result<Executed, String> {
        let before = self.console.snapshot();
        let outcome = self.console.inspect(|game| game.execute(text, Scope::Global, assigns));
        let outcome = outcome.map_err(|error| error.message)?;
        if outcome.as_ref().is_ok_and(|outcome| outcome.has_changed) {
            self.note_change();
        } else {
            self.console.restore(&before);
        }
        outcome.map(|outcome| Executed { values: outcome.values, has_changed: outcome.has_changed })
    }

    /// Plays the next frame as `play` had it, with its changes. Of its traces, only new ones are left to take.
    pub(crate) fn repeat_frame(&mut self, play: &mut Play, input: &Input) -> Result<(), CartError> {
        let frame = self.console.frame() + 1;
        self.repeat_changes(play, frame, Moment::Before);
        // They now belong to the frame before, and must not be made twice if this one fails and is tried again.
        for change in
            play.changes.iter_mut().filter(|it| it.frame == frame && it.moment == Moment::Before)
        {
            change.frame = frame - 1;
            change.moment = Moment::After;
        }
        let mut events = self.console.take_events();
        let ticked = self.tick(input);
        let said = self.console.take_events();
        events.extend(said.into_iter().filter(|event| !play.has_traced(frame, event)));
        self.console.replace_events(events);
        ticked?;
        self.repeat_changes(play, frame, Moment::Within);
        self.repeat_changes(play, frame, Moment::After);
        Ok(())
    }

    /// Makes the changes of one moment again. For one that cannot be made, it leaves a warning to take.
    fn repeat_changes(&mut self, play: &Play, frame: u64, moment: Moment) {
        let is_due =
            |change: &&Change| HAS_PROMPT && change.frame == frame && change.moment == moment;
        for Change { text, .. } in play.changes.iter().filter(is_due) {
            // What the statement traces was shown when it was typed.
            let mut events = self.console.take_events();
            let warning = if moment == Moment::Within {
                Some(format!(
                    "the replay leaves out what the debugger changed in frame {frame}: {}",
                    quoted(text)
                ))
            } else {
                let failure = self.run_statement(text, None).err();
                // Even if it has failed or done nothing, it may work again after the next edit.
                self.add_change(Moment::After, text);
                failure.map(|why| {
                    format!(
                        "the replay goes on without {}, from frame {frame}: {}",
                        quoted(text),
                        printable(&why)
                    )
                })
            };
            events.extend(warning.map(Event::Warning));
            self.console.replace_events(events);
        }
    }
}

/// A statement on one line, for a note.
fn quoted(text: &str) -> String {
    format!("`{}`", printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")))
}
