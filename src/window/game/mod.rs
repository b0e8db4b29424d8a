//! The game's thread: runs frames when they are due, and obeys the window's commands.

mod capture;
mod edits;
mod feed;
mod opening;
mod pace;
mod recording;
mod saves;
mod tape_file;
mod time;
mod writer;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use cartwheel::{Cart, CartError, Console, ErrorKind, Event, Options, Stats, Timeline};

use super::args::Reload;
use super::controls::bindings::Action;
use super::link::{Command, Commands, Labels, Link, Problem, View};
use super::sound::Speaker;
use super::watch::Watcher;
use crate::cli::{Clock, Failure, RunArgs, output};
use capture::Captures;
use edits::Rerun;
use feed::Feed;
pub use opening::Opening;
use opening::Setting;
use pace::{Pace, Stopwatch};
use recording::Recording;
use saves::SaveFile;
use time::Transport;

pub struct Game<'a> {
    args: &'a RunArgs,
    link: Link,
    /// How the run in `timeline` began.
    options: Options,
    timeline: Timeline,
    labels: Arc<Labels>,
    feed: Feed<'a>,
    transport: Transport,
    stopwatch: Stopwatch,
    /// A new run that will replace this one once it has caught up.
    rerun: Option<Rerun>,
    crash: Option<Problem>,
    refusal: Option<Problem>,
    stats: Option<Stats>,
    watcher: Option<Watcher>,
    save_file: Option<SaveFile>,
    recording: Option<Recording>,
    captures: Captures,
}

impl<'a> Game<'a> {
    fn new(setting: Setting<'a>, cart: &Cart) -> Result<Self, Failure> {
        let Setting { args, bindings, data, link, watcher } = setting;
        let (tape, mut options) = (args.tape(), args.options()?);
        (options.sound, options.reloadable) = (true, args.window.reload == Reload::Keep);

        // A tape is played as it is headless, and leaves the player's saved game alone.
        let mut save_file = None;
        if tape.is_none() {
            let setup = &mut options.setup;
            if args.seed.is_none() {
                setup.seed = RandomState::new().hash_one(0) as u32 >> 1;
                setup.epoch = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
            }
            (setup.interactive, setup.key_map) = (true, bindings.key_map());
            (save_file, setup.saved) = SaveFile::open(data, cart, &args.cart, &link);
        }
        let stopwatch = Stopwatch::default();
        if args.clock == Clock::Wall {
            let stopwatch = stopwatch.clone();
            options.wall_clock = Some(Arc::new(move || stopwatch.read()));
        }
        Ok(Self {
            recording: Recording::start(args, cart, &bindings, &link)?,
            timeline: new_timeline(args, cart, &options).map_err(Failure::cart)?,
            labels: labels(cart, args),
            feed: Feed::new(tape),
            transport: Transport::new(args.window.stop_at),
            captures: Captures::new(&args.cart, link.clone()),
            rerun: None,
            crash: None,
            refusal: None,
            stats: None,
            args,
            link,
            options,
            stopwatch,
            watcher,
            save_file,
        })
    }

    /// Plays until the cart exits or the window says to quit, and then finishes its files.
    pub fn run(mut self, commands: &Commands, speaker: &Speaker) -> Result<(), Failure> {
        let mut pace = Pace { next: Instant::now() };
        let mut played = Ok(());
        while played.is_ok() && !self.has_ended() {
            let was_moving = self.is_moving();
            let reruns = self.rerun.is_some() && !self.transport.suspended;
            let wait = match reruns {
                true => Some(Duration::ZERO),
                false => was_moving.then(|| pace.next.saturating_duration_since(Instant::now())),
            };
            self.keep_recording(wait.is_none());
            match commands.next(wait) {
                Some(Command::Quit) => break,
                Some(command) => self.obey(command),
                None if reruns => self.advance_rerun(),
                None => {
                    let Some(due) = pace.beat(Instant::now(), self.transport.period()) else {
                        continue;
                    };
                    if self.beat() {
                        speaker.play(self.timeline.console().samples(), due);
                    }
                }
            }
            if reruns || !was_moving {
                pace.next = Instant::now();
                self.link.controls().settle();
            }
            self.stopwatch.run(self.is_moving() && self.transport.is_playing());
            self.link.publish(self.view());
            played = output::flush();
        }
        let recorded = self.end_recording(None);
        played.and(recorded)
    }

    fn has_ended(&self) -> bool {
        let console = self.timeline.console();
        console.has_exited() || self.args.frames.is_some_and(|last| console.frame() >= last)
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Press(Action::Stats) => {
                self.stats = self.stats.is_none().then(|| self.timeline.console().stats());
                self.timeline.console_mut().set_profiling(self.stats.is_some());
            }
            Command::Press(Action::Screenshot) => {
                self.captures.screenshot(self.timeline.console().picture());
            }
            Command::Press(Action::Gif) => self.captures.gif(),
            Command::Press(Action::Snap) => self.mark_snap(),
            Command::Press(Action::Restart) => self.load(Reload::Restart),
            Command::Press(Action::Replay) => self.load(Reload::Replay),
            Command::Press(action) => self.press_time_control(action),
            Command::Release(action) => self.transport.release(action),
            Command::Suspend(on) => self.transport.suspended = on,
            Command::Pick(_) | Command::Reset | Command::TakeOver => {
                self.feed.obey(command);
                self.resume();
            }
            Command::Saved => self.load(self.args.window.reload),
            Command::Quit => {}
        }
    }

    /// Runs one frame, and says whether it was finished. If not, it has been undone.
    fn tick(&mut self, retraces: bool) -> bool {
        let console = self.timeline.console();
        let input = self.feed.next(console, retraces, &self.link);
        self.link.set_running(console.interrupter());
        self.stopwatch.run(true);
        let ticked = self.timeline.tick(&input);
        let console = self.timeline.console_mut();
        self.watcher.iter_mut().for_each(|watcher| watcher.add(console.cart().files()));
        let events = console.take_events();
        match ticked {
            // It will be run again, and trace again then.
            Err(error) if error.kind == ErrorKind::Interrupted => {
                tell_interruption(&error, &self.link);
                self.feed.take_back(input);
                return false;
            }
            Err(error) => {
                report(events, &self.link);
                self.recording.iter_mut().for_each(|recording| recording.note_crash(input));
                self.crash = Some(problem(error));
                return false;
            }
            Ok(()) => report(events, &self.link),
        }
        self.save_file.iter_mut().for_each(|file| file.update(console.saved()));
        self.recording.iter_mut().for_each(|recording| recording.note_frame(console.frame()));
        if let Some(shown) = &mut self.stats {
            // Averaged, as figures that change 60 times a second cannot be read.
            let last = console.stats();
            shown.lua = (shown.lua * 15 + last.lua) / 16;
            shown.drawing = (shown.drawing * 15 + last.drawing) / 16;
            shown.heap = last.heap;
        }
        true
    }

    pub fn view(&self) -> View {
        let console = self.timeline.console();
        View {
            picture: console.picture().clone(),
            pointer: console.pointer(),
            keys_read: console.asked().keys,
            labels: self.labels.clone(),
            frame: console.frame(),
            motion: self.motion(),
            history: (self.timeline.earliest(), console.frame() + self.feed.frames_ahead()),
            stats: self.stats.map(|stats| (stats, self.timeline.history_size())),
            is_recording: self.recording.is_some(),
            plays_tape: self.feed.plays_tape(),
            crash: self.crash.clone(),
            refusal: self.refusal.clone(),
        }
    }
}

fn new_timeline(args: &RunArgs, cart: &Cart, options: &Options) -> Result<Timeline, CartError> {
    let budget = (args.window.history as usize).saturating_mul(1 << 20);
    Ok(Timeline::new(Console::new(cart, options.clone())?, budget))
}

fn labels(cart: &Cart, args: &RunArgs) -> Arc<Labels> {
    let file_name = || args.cart.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let menu = cart.tag("menu").unwrap_or_default();
    Arc::new(Labels {
        title: cart.tag("title").unwrap_or_else(file_name),
        menu: menu.split(' ').filter(|label| !label.is_empty()).map(String::from).collect(),
    })
}

fn report(events: Vec<Event>, link: &Link) {
    for event in events {
        match event {
            Event::Trace(message) => output::trace(&message),
            Event::Warning(message) => link.warn(message),
            _ => {}
        }
    }
}

/// Says where the cart was when it was stopped, which is no error: it may only have been slow.
fn tell_interruption(error: &CartError, link: &Link) {
    let what = if error.frame > 0 { format!("frame {}", error.frame) } else { "the reload".into() };
    let at = error.location.as_ref().map(|at| format!(" at {}:{}", at.file, at.line));
    link.tell(format!("interrupted {what}{}", at.unwrap_or_default()));
}

/// Prints the error, and keeps it for the screen.
fn problem(error: CartError) -> Problem {
    output::error(&error.to_string());
    Problem::Cart(Arc::new(error))
}

#[cfg(test)]
mod tests;
