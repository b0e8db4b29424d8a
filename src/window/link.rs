//! All that the window's thread and the game's share: orders one way, views and notes the other.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use cartwheel_runtime::session::{Command, Devices, View};
use cartwheel_runtime::{Assets, Interrupter};
use parking_lot::{Mutex, MutexGuard};

use super::controls::bindings::{Action, Bindings};
use super::controls::file::ControlsFile;
use crate::terminal::output;

/// A frame that has run for this long gives way to an order. It is undone, and tried again later.
const STUCK: Duration = Duration::from_millis(250);

/// What the game is told to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Press(Action),
    Release(Action),
    /// What the menu or the window's state asks of the session.
    Session(Command),
    /// The viewer has opened or closed.
    Viewing(bool),
    /// Asks who has drawn this pixel of the screen.
    Pixel(usize, usize),
    /// One of the cart's files has changed.
    Saved,
    /// The bindings have changed.
    Rebound,
    /// The prompt or the debugger has something to ask.
    Wake,
    Quit,
}

impl Order {
    /// Whether it is worth stopping a stuck frame for.
    fn is_urgent(self) -> bool {
        use Action::{Pause, Replay, Restart, Rewind};
        matches!(
            self,
            Self::Press(Pause | Replay | Restart | Rewind)
                | Self::Session(Command::Suspend(true))
                | Self::Viewing(true)
                | Self::Saved
                | Self::Quit
        )
    }
}

/// A line that is shown for a moment.
#[derive(Clone, PartialEq)]
pub struct Note {
    pub text: String,
    pub kind: NoteKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NoteKind {
    Plain,
    Warning,
    /// What a save did, and what it could not. Each replaces the last of its kind, or with no text
    /// removes it.
    Applied,
    Unapplied,
    /// Who has drawn the pixel that was clicked. It stays for as long as that frame does.
    Pixel,
}

impl Note {
    pub fn is_warning(&self) -> bool {
        matches!(self.kind, NoteKind::Warning | NoteKind::Unapplied)
    }
}

#[derive(Clone)]
pub struct Link {
    orders: mpsc::Sender<Order>,
    shared: Arc<LinkState>,
}

#[derive(Default)]
struct LinkState {
    controls: Mutex<Devices>,
    bindings: Mutex<Bindings>,
    news: Mutex<(Option<View>, Vec<Note>)>,
    assets: Mutex<Option<Assets>>,
    controls_file: Mutex<Option<ControlsFile>>,
    on_news: OnceLock<Box<dyn Fn() + Send + Sync>>,
    running: OnceLock<Interrupter>,
    /// The urgent orders that the game has yet to take.
    urgent: AtomicUsize,
    has_ended: AtomicBool,
}

/// The game's end of the orders.
pub struct Orders(mpsc::Receiver<Order>, Arc<LinkState>);

/// The game lets go of its orders last, once its files are written.
impl Drop for Orders {
    fn drop(&mut self) {
        self.1.has_ended.store(true, SeqCst);
    }
}

impl Orders {
    /// Waits for an order, for at most `patience` if that is given.
    pub fn next(&self, mut patience: Option<Duration>) -> Option<Order> {
        // On Windows only sleeping keeps time to better than a whole frame.
        if let (true, Some(patience)) = (cfg!(windows), &mut patience) {
            std::thread::sleep(std::mem::take(patience).min(Duration::from_millis(1)));
        }
        let order = patience.map_or_else(|| self.0.recv().ok(), |p| self.0.recv_timeout(p).ok())?;
        self.1.urgent.fetch_sub(order.is_urgent().into(), SeqCst);
        Some(order)
    }
}

impl Link {
    pub fn new(bindings: &Bindings) -> (Self, Orders) {
        let controls = Mutex::new(Devices::new(bindings.buttons.key_buttons(0)));
        let bindings = Mutex::new(bindings.clone());
        let shared = Arc::new(LinkState { controls, bindings, ..LinkState::default() });
        let (orders, inbox) = mpsc::channel();
        (Self { orders, shared: shared.clone() }, Orders(inbox, shared))
    }

    pub fn controls(&self) -> MutexGuard<'_, Devices> {
        self.shared.controls.lock()
    }

    pub fn bindings(&self) -> Bindings {
        self.shared.bindings.lock().clone()
    }

    pub fn rebind(&self, bindings: &Bindings) {
        self.shared.bindings.lock().clone_from(bindings);
        self.send(Order::Rebound);
    }

    pub fn send(&self, order: Order) {
        self.shared.urgent.fetch_add(order.is_urgent().into(), SeqCst);
        // A game that has ended needs no more orders.
        let _ = self.orders.send(order);
    }

    /// Hands in the way to stop the session's frames.
    pub fn set_running(&self, console: Interrupter) {
        self.shared.running.get_or_init(|| console);
    }

    /// How long the current frame has run, if that is long enough to call it stuck.
    pub fn stuck_for(&self) -> Option<Duration> {
        self.shared.running.get()?.is_running_for().filter(|time| *time >= STUCK)
    }

    /// Stops a stuck frame if an order is waiting for it.
    pub fn interrupt_if_stuck(&self) {
        if self.shared.urgent.load(SeqCst) > 0 && self.stuck_for().is_some() {
            self.shared.running.get().into_iter().for_each(Interrupter::interrupt);
        }
    }

    /// Ends the game, even in a stuck frame, and waits until it has written its files.
    pub fn end_game(&self) {
        self.send(Order::Quit);
        while !self.shared.has_ended.load(SeqCst) {
            self.interrupt_if_stuck();
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Sets what is called when there is something new for [`Link::take_news`].
    pub fn on_news(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.shared.on_news.get_or_init(|| Box::new(wake));
    }

    pub fn take_news(&self) -> (Option<View>, Vec<Note>) {
        std::mem::take(&mut self.shared.news.lock())
    }

    /// Replaces any view that the window has not come round to.
    pub fn publish(&self, view: View) {
        self.add_news(|news| news.0 = Some(view));
    }

    /// Leaves what the viewer shows, to go with the next view.
    pub fn offer(&self, assets: Assets) {
        *self.shared.assets.lock() = Some(assets);
    }

    pub fn take_assets(&self) -> Option<Assets> {
        self.shared.assets.lock().take()
    }

    /// Only the game can find that file, and only the window changes it. It goes with the next view.
    pub fn offer_controls_file(&self, file: ControlsFile) {
        *self.shared.controls_file.lock() = Some(file);
    }

    pub fn take_controls_file(&self) -> Option<ControlsFile> {
        self.shared.controls_file.lock().take()
    }

    /// A note on the screen only.
    pub fn show(&self, text: impl Into<String>) {
        self.note(NoteKind::Plain, text.into());
    }

    pub fn note(&self, kind: NoteKind, text: String) {
        self.add_news(|news| news.1.push(Note { text, kind }));
    }

    /// A note on the screen and on stderr.
    pub fn tell(&self, text: String) {
        output::tell(&text);
        self.show(text);
    }

    /// A warning on the screen and on stderr.
    pub fn warn(&self, text: String) {
        output::warn(&text);
        self.note(NoteKind::Warning, text);
    }

    fn add_news(&self, add: impl FnOnce(&mut (Option<View>, Vec<Note>))) {
        let mut news = self.shared.news.lock();
        let is_first = news.0.is_none() && news.1.is_empty();
        add(&mut news);
        drop(news);
        if let Some(wake) = self.shared.on_news.get().filter(|_| is_first) {
            wake();
        }
    }
}
