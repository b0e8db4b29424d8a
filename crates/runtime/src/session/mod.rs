//! One play of one cart: where its input comes from, its past, its recording, edits to it, and errors.
//!
//! A [`Session`] is what every front end drives. It takes commands and input, and gives back a
//! picture, samples and [`Event`]s. It has no window, file or timer of its own.
//!
//! A program that wants frames as fast as they come calls [`Session::step`]:
//!
//! ```
//! use cartwheel_machine::Input;
//! use cartwheel_runtime::session::{Session, SessionSettings};
//! use cartwheel_runtime::{Cart, Event, Options};
//!
//! let cart = Cart::from_bytes("once.lua", b"function TIC() trace 'hi' exit() end")?;
//! let mut session = Session::new(&cart, Options::default(), SessionSettings::default(), Default::default());
//! while !session.has_ended() {
//!     session.step(Input::default())?;
//! }
//! assert!(matches!(&session.take_events()[..], [Event::Trace(text)] if text == b"hi"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! One that plays for a person calls [`Session::advance`] once in each [`Session::period`], passes on
//! [`Command`]s, edited carts and the input of its [`Devices`], and shows the [`View`].
//! There an error stops the game, and not the program.
//!
//! In this module a *save* is an author's saving of a file. The player's progress in `pmem` is the *saved game*.

mod debugger;
mod devices;
mod edits;
mod feed;
mod key_map;
mod mark;
mod messages;
mod recording;
mod rerun;
mod saved;
mod stopwatch;
mod transport;
mod view;

use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::{Input, Tape};

use crate::debug::frame_cost::sample_frame;
use crate::debug::stepper::{Halted, Stepper};
use crate::debug::watches::Watches;
use crate::debug::{Halt, Profile, Sampling};
use crate::timeline::Change;
use crate::watchdog::Services;
use crate::{Cart, CartError, Console, ErrorKind, Event, Options, Stats, Timeline};
use feed::Feed;
use mark::Stretch;
use recording::Recorder;
use rerun::Rerun;
use saved::SavedGame;
use stopwatch::Stopwatch;
use transport::Transport;

pub use debugger::Debugger;
pub use devices::Devices;
pub use edits::Reload;
pub use messages::{Command, Direction, Problem};
pub use transport::FRAME;
pub use view::{Labels, Motion, View};

/// A web page has no prompt and no debugger, and is smaller without the code for them.
const CAN_DEBUG: bool = !cfg!(target_family = "wasm");

/// How long a frame is measured for the figures on the screen. It must not make stepping feel slow.
const MEASURING_TIME: Duration = Duration::from_millis(40);

/// Gives the player's input for the next frame. It is told whether the cart has captured the pointer.
pub type LiveInput<'a> = &'a mut dyn FnMut(bool) -> Input;

/// How a [`Session`] plays. By default it keeps no past, and plays the input that it is given.
#[derive(Clone, Default)]
pub struct SessionSettings {
    /// Input to play in place of the player's, who takes over once it has ended.
    pub tape: Option<Arc<Tape>>,
    /// The session ends after this frame.
    pub last_frame: Option<u64>,
    /// The bytes that the past may take. Rewinding, replaying, recording and going on after an error
    /// all need a past.
    pub history: Option<usize>,
    /// Whether the play is there to be watched. It can then be sought back to its first frame, and only
    /// [`Command::TakeOver`] or the menu, and no mere press, replaces frames that have been rewound.
    pub guards_play: bool,
    /// A frame to run to at full speed, and pause on.
    pub stop_at: Option<u64>,
    /// Whether to give [`Event::Recorded`].
    pub records: bool,
    /// Whether to sample the frames, for [`Session::profile`].
    pub profiles: bool,
    /// Whether `time()` counts real time, pauses left out. The play cannot be repeated then.
    pub counts_real_time: bool,
}

/// Where the game stands. A paused game is `BetweenFrames`: pausing is kept in the [`Transport`].
enum Phase {
    BetweenFrames,
    /// The debugger has stopped in the next frame, which may be at its error.
    Halted(Box<Halted>),
    /// The next frame, or a replay, has failed. The game waits for a save, a rewind or another try.
    Crashed(Problem),
}

impl Phase {
    fn halted(&self) -> Option<&Halted> {
        match self {
            Self::Halted(halted) => Some(halted),
            _ => None,
        }
    }
}

struct Measured {
    /// The frame, and how many saves had taken effect.
    subject: (u64, u64),
    costliest: Vec<(String, f64)>,
}

/// See the [module](self).
pub struct Session {
    settings: SessionSettings,
    /// How the run in `timeline` began.
    options: Options,
    timeline: Timeline,
    phase: Phase,
    labels: Arc<Labels>,
    feed: Feed,
    /// The key map for the next run, if the player has rebound keys during this one.
    next_key_map: Option<[u8; 32]>,
    transport: Transport,
    stopwatch: Option<Stopwatch>,
    /// A new run that is catching up with this one.
    rerun: Option<Rerun>,
    /// A replay from the mark that has not finished.
    stretch: Option<Stretch>,
    /// Where the player last heard that the mark is.
    told_mark: Option<u64>,
    /// The input of the next frame, if that has failed.
    failed_input: Option<Input>,
    /// What had been changed by hand in that frame, if it has failed when a save in a pause played it again.
    changes_to_redo: Vec<Change>,
    /// The frame at which an edit was last applied to this run.
    edited_at: Option<u64>,
    /// Why the last save did not take effect.
    refusal: Option<Problem>,
    stats: Option<Stats>,
    /// What `stats` are of, while the game stands still.
    measured: Option<Measured>,
    recording: Option<Recorder>,
    /// The saved game, from the first frame on.
    saved: Option<SavedGame>,
    events: Vec<Event>,
    /// `None` until a debugger is attached.
    stepper: Option<Stepper>,
    watches: Watches,
    sampling: Option<Sampling>,
    /// How many saves have taken effect.
    reloads: u64,
}

impl Session {
    /// Prepares a play of `cart`. None of its code runs yet.
    pub fn new(
        cart: &Cart,
        mut options: Options,
        settings: SessionSettings,
        services: Services,
    ) -> Self {
        let stopwatch = settings.counts_real_time.then(|| Stopwatch::new(services.clone()));
        if let Some(stopwatch) = stopwatch.clone() {
            options.wall_clock = Some(Arc::new(move || stopwatch.read()));
        }
        let mut session = Self {
            recording: settings.records.then(|| Recorder::new(services.now())),
            timeline: Timeline::with(
                Console::new(cart, options.clone(), services),
                settings.history,
            ),
            labels: Labels::of(cart).into(),
            feed: Feed::new(settings.tape.clone(), settings.guards_play),
            next_key_map: None,
            transport: Transport::new(settings.stop_at),
            rerun: None,
            stretch: None,
            told_mark: None,
            failed_input: None,
            changes_to_redo: Vec::new(),
            edited_at: None,
            phase: Phase::BetweenFrames,
            refusal: None,
            stats: None,
            measured: None,
            saved: None,
            events: Vec::new(),
            stepper: None,
            watches: Watches::default(),
            sampling: None,
            reloads: 0,
            settings,
            options,
            stopwatch,
        };
        if session.settings.guards_play {
            session.timeline.keep_first_frame();
        }
        session.update_profiling();
        session
    }

    /// The console at the current frame, with its picture and samples. Its
    /// [`interrupter`](Console::interrupter) serves for the whole session, restarts included.
    pub fn console(&self) -> &Console {
        self.timeline.console()
    }

    /// The console, to look into or to change. Changes are no part of the past.
    pub fn console_mut(&mut self) -> &mut Console {
        self.timeline.console_mut()
    }

    /// See [`Debugger`].
    pub fn debugger(&mut self) -> Debugger<'_> {
        Debugger(self)
    }

    /// Where the game has stopped in the middle of a frame. The [`console`](Self::console) is before that frame.
    pub fn halt(&self) -> Option<&Halt> {
        self.phase.halted().map(|halted| &halted.halt)
    }

    /// The samples so far, if [`SessionSettings::profiles`] is on.
    pub fn profile(&self) -> Option<Profile> {
        let sampling = self.sampling.as_ref().filter(|_| self.settings.profiles)?;
        Some(sampling.0.lock().profile.clone())
    }

    /// Whether the cart has exited, or the last frame has been played.
    pub fn has_ended(&self) -> bool {
        let console = self.console();
        console.has_exited() || self.settings.last_frame.is_some_and(|last| console.frame() >= last)
    }

    /// All that there is to tell since the last call, in order.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.collect_events();
        std::mem::take(&mut self.events)
    }

    /// As [`take_events`](Self::take_events), but only the traces and warnings.
    pub fn take_output(&mut self) -> Vec<Event> {
        self.collect_events();
        self.events.extract_if(.., |it| matches!(it, Event::Trace(_) | Event::Warning(_))).collect()
    }

    /// Runs one frame, on the tape's input if one is playing and else on `input`. At a
    /// [`halt`](Self::halt) it does nothing.
    ///
    /// # Errors
    /// If the frame fails. With a past it has then been undone; without, see [`Console::tick`].
    pub fn step(&mut self, input: Input) -> Result<(), CartError> {
        if self.halt().is_some() {
            return Ok(());
        }
        // A replay from the mark comes first. Past an error in it, its input is played as any other.
        if self.stretch.is_some() && self.is_replaying() {
            self.advance_stretch();
            return Ok(());
        }
        let has_stretch = self.stretch.is_some();
        self.give_up_stretch();
        self.run_frame(input, has_stretch)
    }

    /// With `repeats_rewound`, a frame that was rewound gets the input that it had.
    fn run_frame(&mut self, live: Input, repeats_rewound: bool) -> Result<(), CartError> {
        let (frame, live) = (self.console().frame() + 1, self.without_unbound_keys(live));
        let input = match self.stepper.as_ref().and_then(Stepper::begun_input) {
            Some(input) => input,
            None => self.feed.next(frame, live, repeats_rewound, &mut self.events),
        };
        self.run_stopwatch(true);
        self.collect_events();
        let ticked = self.tick(input).map_err(|error| self.advised(error));
        let is_interrupted = ticked.as_ref().is_err_and(|it| it.kind == ErrorKind::Interrupted);
        if is_interrupted && self.settings.history.is_some() {
            // The frame will be run again, and will trace again then.
            self.console_mut().take_events();
            if self.stepper.is_none() {
                self.feed.take_back(input);
            }
            return ticked;
        }
        self.collect_events();
        if ticked.is_ok() && self.halt().is_some() {
            return Ok(());
        }
        self.failed_input = ticked.is_err().then_some(input);
        self.changes_to_redo.clear();
        if let Some(recording) = &mut self.recording {
            recording.note_frame(frame);
        }
        ticked?;
        self.flush_saved_game();
        if CAN_DEBUG && self.watches.should_pause(self.timeline.console_mut(), &mut self.events) {
            self.pause_after_frame();
        }
        if let Some(shown) = &mut self.stats {
            // Averaged, as figures that change 60 times a second cannot be read.
            let last = self.timeline.console().stats();
            shown.lua = (shown.lua * 15 + last.lua) / 16;
            shown.drawing = (shown.drawing * 15 + last.drawing) / 16;
            shown.heap = last.heap;
        }
        Ok(())
    }

    /// Plays a frame, under the debugger and the profiler if they are on.
    fn tick(&mut self, input: Input) -> Result<(), CartError> {
        let frame = self.console().frame() + 1;
        if CAN_DEBUG && let Some(sampling) = &self.sampling {
            sampling.attach_to_next_frame(self.timeline.console_mut());
        }
        let (ticked, halted) = match &mut self.stepper {
            Some(stepper) if CAN_DEBUG => stepper.play(&mut self.timeline, input),
            _ => (self.timeline.tick(&input), None),
        };
        if let Some(halted) = halted {
            self.phase = Phase::Halted(halted.into());
        }
        if let Some(Sampling(profiler)) = &self.sampling {
            if self.console().frame() == frame {
                profiler.lock().note_frame(frame, self.console().frame_time());
            }
            profiler.lock().decay_recent_samples();
        }
        ticked
    }

    /// Starts or ends the sampling, as a profile or the figures on the screen need it.
    fn update_profiling(&mut self) {
        let is_needed = CAN_DEBUG && (self.settings.profiles || self.stats.is_some());
        if is_needed != self.sampling.is_some() {
            self.console().services().watchdog.set_sampled(is_needed);
            self.sampling = is_needed.then(Sampling::default);
        }
    }

    /// Does what the player asks. Stepping forward runs a frame, which is why it may need input.
    pub fn command(&mut self, command: Command, live: LiveInput) {
        match command {
            Command::Pause => self.toggle_pause(),
            Command::Slow => self.transport.slow_down(),
            Command::Hold(direction) => self.start_moving(direction, live),
            Command::LetGo(direction) => self.transport.let_go(direction),
            Command::Seek(frame) => self.go_to(frame),
            Command::Suspend(on) => self.transport.suspended = on,
            Command::Pick(_) | Command::Reset | Command::TakeOver => {
                self.give_up_stretch();
                self.feed.obey(command);
                self.resume();
            }
            Command::Snap => self.snap(),
            Command::Mark => self.toggle_mark(),
            Command::Stats => {
                let is_on = self.stats.is_none();
                self.stats = is_on.then(|| self.console().stats());
                self.console_mut().set_profiling(is_on);
                self.update_profiling();
            }
        }
        self.settle();
    }

    /// Ends the recording, if there is one. Take the events once more after it.
    pub fn finish(&mut self) {
        self.end_recording(None);
    }

    /// Call it after anything that may have started, stopped or changed the game.
    fn settle(&mut self) {
        self.run_stopwatch(self.is_moving() && self.transport.is_playing());
        self.flush_recording(self.period().is_none());
        self.tell_of_mark("the mark has moved back to");
        if CAN_DEBUG {
            self.watches.update_shown(self.timeline.console_mut(), &mut self.events);
            self.measure_standstill();
        }
    }

    /// Figures that are averaged over play say nothing of a frame at which the game has stopped, so that is measured.
    fn measure_standstill(&mut self) {
        if self.stats.is_none() || self.period().is_some() {
            self.measured = None;
            return;
        }
        let begun = self.stepper.as_ref().and_then(Stepper::begun_input);
        let subject = (self.console().frame() + u64::from(begun.is_some()), self.reloads);
        let is_endless =
            matches!(self.crash(), Some(Problem::Cart(error)) if error.kind == ErrorKind::Timeout);
        if self.measured.as_ref().is_none_or(|measured| measured.subject != subject) && !is_endless
        {
            let sampled = sample_frame(&mut self.timeline, begun, MEASURING_TIME).ok();
            let (Sampling(profiler), stats) = sampled.unwrap_or_default();
            self.stats = Some(stats);
            self.measured = Some(Measured { subject, costliest: profiler.lock().costliest() });
        }
    }

    fn run_stopwatch(&self, on: bool) {
        if let Some(stopwatch) = &self.stopwatch {
            stopwatch.run(on);
        }
    }

    fn advised(&self, error: CartError) -> CartError {
        self.options.advice.add_to(error)
    }

    /// Moves the console's events to the session's.
    fn collect_events(&mut self) {
        let events = self.console_mut().take_events();
        self.events.extend(events);
    }

    /// Tells of the error, and gives it back to be shown. Being interrupted is no error: the cart may
    /// only have been slow.
    fn tell_error(&mut self, error: CartError) -> Problem {
        if error.kind == ErrorKind::Interrupted {
            let what = if error.frame > 0 {
                format!("frame {}", error.frame)
            } else {
                "the reload".into()
            };
            let at = error.location.as_ref().map(|at| format!(" at {}:{}", at.file, at.line));
            self.events.push(Event::News(format!("interrupted {what}{}", at.unwrap_or_default())));
        } else {
            self.events.push(Event::Error(format!("{error:#}")));
        }
        Problem::Cart(error.into())
    }

    /// Stops the game on an error. After an interruption it goes on.
    fn stop_on(&mut self, error: CartError) {
        let is_interrupted = error.kind == ErrorKind::Interrupted;
        let problem = self.tell_error(error);
        if !is_interrupted && self.halt().is_none() {
            self.phase = Phase::Crashed(problem);
        }
    }
}
