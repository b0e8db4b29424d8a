//! All that the window's thread and the game's share: commands one way, views and notes the other.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, mpsc};
use std::time::Duration;

use cartwheel::{CartError, Interrupter, LoadError, Picture, Pointer, Stats};

use super::controls::Controls;
use super::controls::bindings::{Action, Bindings};
use super::lock;
use crate::cli::output;

/// A frame that has run for this long gives way to a command. It is undone, and tried again later.
const STUCK: Duration = Duration::from_millis(250);

/// What the game is told to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Press(Action),
    Release(Action),
    /// Stand still, or go on, because of the menu or a minimised window.
    Suspend(bool),
    /// An entry of the cart's own menu.
    Pick(u8),
    Reset,
    /// Stop playing the tape.
    TakeOver,
    /// One of the cart's files has changed.
    Saved,
    Quit,
}

impl Command {
    /// Whether it is worth stopping a stuck frame for.
    fn is_urgent(self) -> bool {
        use Action::{Pause, Replay, Restart, Rewind};
        matches!(
            self,
            Self::Press(Pause | Replay | Restart | Rewind)
                | Self::Suspend(true)
                | Self::Saved
                | Self::Quit
        )
    }
}

/// The game as the window shows it.
#[derive(Clone)]
pub struct View {
    pub picture: Picture,
    pub pointer: Pointer,
    /// Bit n is set if the cart reads the key with code n.
    pub keys_read: u128,
    pub labels: Arc<Labels>,
    pub frame: u64,
    pub motion: Motion,
    /// The first and last frames that time can move to.
    pub history: (u64, u64),
    /// If they are to be shown: the costs of a frame, and the size of the history.
    pub stats: Option<(Stats, usize)>,
    pub is_recording: bool,
    pub plays_tape: bool,
    /// An error that has stopped the game.
    pub crash: Option<Problem>,
    /// Why the last save did not take effect.
    pub refusal: Option<Problem>,
}

impl View {
    /// What the window shows while there is no cart yet.
    pub fn of_unloaded(cart: &Path, error: &LoadError) -> Self {
        let title = cart.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self {
            picture: Picture::default(),
            pointer: Pointer::Arrow,
            keys_read: 0,
            labels: Arc::new(Labels { title, menu: Vec::new() }),
            frame: 0,
            motion: Motion::Playing(1),
            history: (0, 0),
            stats: None,
            is_recording: false,
            plays_tape: false,
            crash: Some(Problem::File(error.to_string())),
            refusal: None,
        }
    }
}

/// The cart's own words, which may be any text.
#[derive(Default, PartialEq)]
pub struct Labels {
    pub title: String,
    pub menu: Vec<String>,
}

/// How time is moving.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// At one in this many of the true speed.
    Playing(u32),
    Paused,
    Rewinding,
    FastForward,
    /// At full speed: so many frames are done, of so many.
    CatchingUp(u64, u64),
}

#[derive(Clone, Debug)]
pub enum Problem {
    Cart(Arc<CartError>),
    /// A file could not be loaded.
    File(String),
}

/// A line that is shown for a moment.
#[derive(Clone, PartialEq)]
pub struct Note {
    pub text: String,
    pub is_warning: bool,
}

#[derive(Clone)]
pub struct Link {
    commands: mpsc::Sender<Command>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    controls: Mutex<Controls>,
    news: Mutex<(Option<View>, Vec<Note>)>,
    on_news: OnceLock<Box<dyn Fn() + Send + Sync>>,
    running: Mutex<Option<Interrupter>>,
    /// The urgent commands that the game has yet to take.
    urgent: AtomicUsize,
}

/// The game's end of the commands.
pub struct Commands(mpsc::Receiver<Command>, Arc<Shared>);

impl Commands {
    /// Waits for a command, for at most `patience` if that is given.
    pub fn next(&self, mut patience: Option<Duration>) -> Option<Command> {
        // On Windows only sleeping keeps time to better than a whole frame.
        if let (true, Some(patience)) = (cfg!(windows), &mut patience) {
            std::thread::sleep(std::mem::take(patience).min(Duration::from_millis(1)));
        }
        let command =
            patience.map_or_else(|| self.0.recv().ok(), |p| self.0.recv_timeout(p).ok())?;
        self.1.urgent.fetch_sub(command.is_urgent().into(), SeqCst);
        Some(command)
    }
}

impl Link {
    pub fn new(bindings: &Bindings) -> (Self, Commands) {
        let controls = Mutex::new(Controls::new(bindings.key_buttons.clone()));
        let shared = Arc::new(Shared { controls, ..Shared::default() });
        let (commands, inbox) = mpsc::channel();
        (Self { commands, shared: shared.clone() }, Commands(inbox, shared))
    }

    pub fn controls(&self) -> MutexGuard<'_, Controls> {
        lock(&self.shared.controls)
    }

    pub fn send(&self, command: Command) {
        self.shared.urgent.fetch_add(command.is_urgent().into(), SeqCst);
        // A game that has ended needs no more commands.
        let _ = self.commands.send(command);
    }

    /// Names the console whose frames are about to run.
    pub fn set_running(&self, console: Interrupter) {
        *lock(&self.shared.running) = Some(console);
    }

    /// How long the current frame has run, if that is long enough to call it stuck.
    pub fn stuck_for(&self) -> Option<Duration> {
        lock(&self.shared.running).as_ref()?.is_running_for().filter(|time| *time >= STUCK)
    }

    /// Stops a stuck frame if a command is waiting for it.
    pub fn interrupt_if_stuck(&self) {
        if self.shared.urgent.load(SeqCst) > 0 && self.stuck_for().is_some() {
            lock(&self.shared.running).iter().for_each(Interrupter::interrupt);
        }
    }

    /// Sets what is called when there is something new for [`Link::take_news`].
    pub fn on_news(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.shared.on_news.get_or_init(|| Box::new(wake));
    }

    pub fn take_news(&self) -> (Option<View>, Vec<Note>) {
        std::mem::take(&mut lock(&self.shared.news))
    }

    /// Replaces any view that the window has not come round to.
    pub fn publish(&self, view: View) {
        self.add_news(|news| news.0 = Some(view));
    }

    /// A note on the screen only.
    pub fn show(&self, text: impl Into<String>) {
        self.add_news(|news| news.1.push(Note { text: text.into(), is_warning: false }));
    }

    /// A note on the screen and on stderr.
    pub fn tell(&self, text: String) {
        output::tell(&text);
        self.show(text);
    }

    /// A warning on the screen and on stderr.
    pub fn warn(&self, text: String) {
        output::warn(&text);
        self.add_news(|news| news.1.push(Note { text, is_warning: true }));
    }

    fn add_news(&self, add: impl FnOnce(&mut (Option<View>, Vec<Note>))) {
        let mut news = lock(&self.shared.news);
        let is_first = news.0.is_none() && news.1.is_empty();
        add(&mut news);
        drop(news);
        if let Some(wake) = self.shared.on_news.get().filter(|_| is_first) {
            wake();
        }
    }
}
