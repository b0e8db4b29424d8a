//! Takes a saved cart into the running game: by keeping, replaying or restarting it. Whatever is
//! wrong with the new cart, the game in progress is still there afterwards.

use std::path::PathBuf;
use std::time::Instant;

use cartwheel::{Cart, CartError, ErrorKind, Input, Setup, Timeline};

use super::feed::Feed;
use super::pace::FRAME;
use super::{Game, labels, new_timeline, problem, report, tell_interruption};
use crate::cli::output;
use crate::window::args::Reload;
use crate::window::link::{Motion, Problem};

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

impl Game<'_> {
    /// Loads the cart's files anew. A replay that is under way gives way.
    pub(super) fn load(&mut self, mode: Reload) {
        self.rerun = None;
        self.watch(Vec::new());
        let cart = match Cart::load_with(&self.args.cart, &self.args.files.load_options()) {
            Ok(cart) => cart,
            Err(error) => {
                self.watch(error.files().to_vec());
                output::error(&error.to_string());
                self.refusal = Some(Problem::File(error.to_string()));
                return;
            }
        };
        cart.warnings().iter().for_each(|warning| self.link.warn(warning.clone()));
        let has_started = self.timeline.console().frame() > 0;
        let loaded = match mode {
            Reload::Keep if has_started => self.keep(&cart),
            Reload::Keep => self.start_rerun(&cart, Reload::Replay),
            _ => self.start_rerun(&cart, mode),
        };
        self.watch(cart.files());
        loaded.unwrap_or_else(|error| self.refuse(error));
        self.advance_rerun();
    }

    fn keep(&mut self, cart: &Cart) -> Result<(), CartError> {
        self.link.set_running(self.timeline.console().interrupter());
        let applied = self.timeline.reload(cart)?;
        let _ = self.end_recording(Some("an edit"));
        self.link.tell(format!("reloaded: {applied}"));
        applied.notes.into_iter().for_each(|note| self.link.warn(note));
        self.accept(cart);
        Ok(())
    }

    fn start_rerun(&mut self, cart: &Cart, mode: Reload) -> Result<(), CartError> {
        let mut options = self.options.clone();
        let mut inputs = self.timeline.inputs().to_vec();
        if mode == Reload::Restart {
            // One frame shows whether it starts at all.
            let tape = self.args.tape();
            inputs = vec![tape.map_or_else(|| self.link.controls().sample(false), |t| t.input(1))];
            if tape.is_none() && self.timeline.console().frame() > 0 {
                options.setup.saved = self.timeline.console().saved();
            }
        }
        let timeline = new_timeline(self.args, cart, &options)?;
        self.rerun = Some(Rerun { timeline, setup: options.setup, inputs, mode });
        Ok(())
    }

    /// Runs the rerun for about one frame's time, so that a newer save need not wait for all of it.
    pub(super) fn advance_rerun(&mut self) {
        let Some(mut rerun) = self.rerun.take() else { return };
        self.link.set_running(rerun.timeline.console().interrupter());
        self.stopwatch.run(true);
        let (start, mut ticked) = (Instant::now(), Ok(()));
        let mut to_do = rerun.inputs[rerun.timeline.console().frame() as usize..].iter().peekable();
        let mut has_exited = false;
        while let Some(input) = to_do.next_if(|_| ticked.is_ok() && start.elapsed() < FRAME) {
            ticked = rerun.timeline.tick(input);
            report(rerun.timeline.console_mut().take_events(), &self.link);
            has_exited = rerun.timeline.console().has_exited();
            if has_exited {
                break;
            }
        }
        let is_done = has_exited || to_do.peek().is_none();
        self.watch(rerun.timeline.console().cart().files());
        match ticked {
            Ok(()) if is_done => self.adopt(rerun),
            Ok(()) => self.rerun = Some(rerun),
            Err(error) if error.kind == ErrorKind::Interrupted => {
                tell_interruption(&error, &self.link);
                self.rerun = Some(rerun);
            }
            Err(error) if error.frame <= 1 => self.refuse(error),
            // The old game waits, with all its input, for the next save.
            Err(error) => (self.crash, self.refusal) = (Some(problem(error)), None),
        }
    }

    fn adopt(&mut self, Rerun { mut timeline, setup, mode, .. }: Rerun) {
        let console = timeline.console_mut();
        console.set_profiling(self.stats.is_some());
        if mode == Reload::Restart {
            if self.timeline.console().frame() > 0 {
                let _ = self.end_recording(Some("the restart"));
            }
            self.feed = Feed::new(self.args.tape());
        }
        self.link.tell(match (mode, console.frame()) {
            (Reload::Replay, frames @ 1..) => format!("replayed {frames} frames"),
            _ => "restarted".into(),
        });
        if console.frame() > 0 {
            self.save_file.iter_mut().for_each(|file| file.update(console.saved()));
        }
        self.accept(console.cart());
        (self.timeline, self.options.setup) = (timeline, setup);
    }

    fn accept(&mut self, cart: &Cart) {
        (self.labels, self.crash, self.refusal) = (labels(cart, self.args), None, None);
    }

    fn refuse(&mut self, error: CartError) {
        self.refusal = Some(if error.kind == ErrorKind::Interrupted {
            tell_interruption(&error, &self.link);
            Problem::Cart(error.into())
        } else {
            problem(error)
        });
    }

    fn watch(&mut self, files: Vec<PathBuf>) {
        if let Some(watcher) = &mut self.watcher {
            watcher.add(files);
        }
    }
}
