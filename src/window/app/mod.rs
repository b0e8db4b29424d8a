//! The window's thread: takes the system's events, and shows what the game publishes.

mod actions;
mod config_file;
mod menus;
mod rebinding;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use cartwheel_machine::Picture;
use cartwheel_runtime::Pointer;
use cartwheel_runtime::session::{Command, Motion, View};
use image::RgbaImage;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalPosition;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::WindowId;

use super::args::{OnSave, WindowArgs};
use super::config::Config;
use super::controls::LastUsed;
use super::controls::bindings::Action;
use super::controls::file::ControlsFile;
use super::controls::keyboard::Keyboard;
use super::controls::layout::Layout;
use super::controls::legend::Legend;
use super::controls::pads::{PadEvent, Pads};
use super::display::{Composite, Display, Scene};
use super::link::{Link, Note, NoteKind, Order};
use super::menu::Menu;
use super::sound::{Jukebox, Speaker};
use super::viewer::Viewer;
use crate::terminal;
use crate::terminal::output;

pub use config_file::ConfigFile;

/// How often it looks for what sends no event: a stuck frame, an old note, Ctrl-C.
const HEARTBEAT: Duration = Duration::from_millis(100);
const MAX_NOTES: usize = 4;

/// What other threads tell the window.
pub enum Signal {
    News,
    Pad(PadEvent),
    ConfigSaved,
    /// The game is over, and its files are written.
    Ended,
}

pub struct App {
    args: WindowArgs,
    /// The settings in force.
    config: Config,
    pub config_file: Option<ConfigFile>,
    controls_file: Option<ControlsFile>,
    pub icon: Option<RgbaImage>,
    link: Link,
    speaker: Speaker,
    /// Lets the game begin.
    start: Option<mpsc::Sender<()>>,
    display: Option<Display>,
    failure: Option<String>,
    view: View,
    menu: Option<Menu>,
    viewer: Viewer,
    /// Each with the time at which it goes.
    notes: Vec<(Note, Instant)>,
    /// Who has drawn the pixel that was last clicked in this picture.
    pixel_history: Option<String>,
    keyboard: Keyboard,
    layout: Layout,
    pads: Pads,
    /// The ids of the pads that have not been played with yet.
    unused_pads: Vec<usize>,
    last_used: LastUsed,
    mouse: Option<PhysicalPosition<f64>>,
    skips_notch: bool,
    volume: u8,
    is_muted: bool,
    is_focused: bool,
    is_covered: bool,
    is_minimised: bool,
    /// What was last composed is out of date.
    is_stale: bool,
    stuck_for: Option<Duration>,
    next_heartbeat: Instant,
}

impl App {
    pub fn new(
        args: WindowArgs,
        config: Config,
        link: Link,
        view: View,
        speaker: Speaker,
        start: mpsc::Sender<()>,
    ) -> Self {
        let mut app = Self {
            volume: config.volume,
            viewer: Viewer::new(Jukebox::new(speaker.clone())),
            args,
            config,
            config_file: None,
            controls_file: None,
            icon: None,
            link,
            speaker,
            start: Some(start),
            display: None,
            failure: None,
            view,
            menu: None,
            notes: Vec::new(),
            pixel_history: None,
            keyboard: Keyboard::default(),
            layout: Layout::default(),
            pads: Pads::default(),
            unused_pads: Vec::new(),
            last_used: LastUsed::default(),
            mouse: None,
            skips_notch: false,
            is_muted: false,
            is_focused: false,
            is_covered: false,
            is_minimised: false,
            is_stale: true,
            stuck_for: None,
            next_heartbeat: Instant::now(),
        };
        app.follow_game();
        app
    }

    /// Says why the window failed, if it did.
    pub fn finish(self) -> Result<(), String> {
        self.failure.map_or(Ok(()), Err)
    }

    /// All that must be done before the process ends. After Cmd+Q on macOS, the event loop never returns.
    fn shut_down(&mut self) {
        // Surfaces must go before the connection to the display does.
        self.display = None;
        self.start = None;
        self.link.end_game();
        if let Some(file) = self.config_file.as_ref().filter(|_| self.volume != self.config.volume)
        {
            Config::store_volume(&file.path, self.volume)
                .unwrap_or_else(|cause| output::warn(&cause));
        }
    }

    fn fail(&mut self, events: &ActiveEventLoop, cause: impl ToString) {
        self.failure = Some(cause.to_string());
        events.exit();
    }

    fn take_news(&mut self) {
        let (view, notes) = self.link.take_news();
        if let Some(view) = view {
            // Good news from a moment ago must not stand beside a fresh error.
            let problems = |view: &View| (view.crash.is_some(), view.refusal.is_some());
            if problems(&view) > problems(&self.view) {
                self.notes.retain(|(note, _)| note.is_warning());
            }
            if view.motion != Motion::Paused
                || view.frame != self.view.frame
                || view.picture != self.view.picture
            {
                self.pixel_history = None;
            }
            let has_new_labels = view.labels != self.view.labels;
            let reads_other_keys = view.keys_read != self.view.keys_read;
            self.view = view;
            self.stuck_for = None;
            if has_new_labels || self.controls_file.is_none() {
                self.follow_game();
            }
            if reads_other_keys {
                self.update_devices();
            }
            if has_new_labels && let Some(Menu { controls, .. }) = self.menu.take() {
                self.menu = Some(Menu { controls, ..Menu::new(&self.view, &self.config.bindings) });
            }
        }
        self.link.take_assets().into_iter().for_each(|assets| self.viewer.show(assets));
        for note in notes {
            if note.kind == NoteKind::Pixel {
                self.pixel_history = Some(note.text);
                continue;
            }
            let reading_time = Duration::from_millis(1500 + 45 * note.text.len().min(200) as u64);
            let is_of_save = matches!(note.kind, NoteKind::Applied | NoteKind::Unapplied);
            self.notes
                .retain(|(shown, _)| *shown != note && !(is_of_save && shown.kind == note.kind));
            self.notes
                .extend((!note.text.is_empty()).then(|| (note, Instant::now() + reading_time)));
        }
        self.notes.drain(..self.notes.len().saturating_sub(MAX_NOTES));
        self.is_stale = true;
    }

    fn heartbeat(&mut self, now: Instant) {
        self.next_heartbeat = now + HEARTBEAT;
        if terminal::interrupted() {
            self.link.send(Order::Quit);
        }
        self.link.interrupt_if_stuck();
        self.count_down(now);
        self.display.iter_mut().for_each(|display| display.retry(self.is_focused));
        let before = (self.notes.len(), self.stuck_for);
        self.notes.retain(|(_, until)| *until > now);
        let seconds = self.link.stuck_for().map(|time| time.as_secs()).filter(|&time| time > 0);
        self.stuck_for = seconds.map(Duration::from_secs);
        self.is_stale |= before != (self.notes.len(), self.stuck_for) || self.viewer.is_animated();
        // Not every system sends an event for it.
        let is_minimised =
            !self.is_focused && self.display.as_ref().is_some_and(Display::is_minimised);
        if std::mem::replace(&mut self.is_minimised, is_minimised) != is_minimised {
            self.update_suspension();
        }
    }

    fn catch_up(&mut self) {
        let now = Instant::now();
        if now >= self.next_heartbeat {
            self.heartbeat(now);
        }
        if std::mem::take(&mut self.is_stale) {
            self.compose();
        }
    }

    fn update_suspension(&mut self) {
        self.link.send(Order::Session(Command::Suspend(self.menu.is_some() || self.is_minimised)));
        self.is_stale = true;
    }

    /// Whether input goes to the menu or the viewer, and not to the cart.
    fn is_modal(&self) -> bool {
        self.menu.is_some() || self.viewer.is_open()
    }

    /// The pixel under the pointer, while its author has paused the game. A game's players are not shown such things.
    fn inspected_pixel(&self) -> Option<(usize, usize)> {
        let is_inspecting = self.view.motion == Motion::Paused
            && !self.is_modal()
            && self.config.bindings.offers(Action::Stats);
        let (x, y) =
            self.display.as_ref().filter(|_| is_inspecting)?.screen_position(self.mouse?)?;
        let (x, y) = (usize::try_from(x).ok()?, usize::try_from(y).ok()?);
        (x < Picture::SCREEN_WIDTH && y < Picture::SCREEN_HEIGHT).then_some((x, y))
    }

    fn compose(&mut self) {
        let (is_modal, inspected_pixel) = (self.is_modal(), self.inspected_pixel());
        let Some(display) = &mut self.display else { return };
        let view = &self.view;
        let is_stopped = view.crash.is_some() || view.motion == Motion::Paused;
        let is_ours = is_modal || view.plays_tape || is_stopped || self.stuck_for.is_some();
        let is_freed = is_ours || (!self.is_focused && matches!(view.pointer, Pointer::Captured));
        let pointer = self.mouse.and_then(|at| display.screen_position(at));
        // A sprite cannot be drawn outside the picture, where the pointer would be lost.
        let is_lost = pointer.is_none() && matches!(view.pointer, Pointer::Sprite(_));
        display.set_pointer(if is_freed || is_lost { &Pointer::Arrow } else { &view.pointer });
        if self.is_covered || self.is_minimised {
            return;
        }
        self.viewer.fit(display.detail());
        let viewer = |composite: &mut Composite| self.viewer.draw(composite, view.frame);
        display.update(&Scene {
            view,
            legend: Legend { bindings: &self.config.bindings, layout: &self.layout, view },
            last_used: self.last_used,
            menu: self.menu.as_ref(),
            viewer: self.viewer.is_shown().then_some(&viewer),
            notes: self.notes.iter().map(|(note, _)| note).collect(),
            volume: (!self.is_muted).then_some(self.volume),
            pointer: pointer.filter(|_| !is_freed),
            inspected_pixel,
            pixel_history: self.pixel_history.as_deref(),
            stuck_for: self.stuck_for,
            is_watching: self.args.reload != OnSave::Off,
        });
    }
}

impl ApplicationHandler<Signal> for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let Some(start) = self.start.take() else { return };
        let (title, icon) = (&self.view.labels.title, self.icon.take());
        match Display::open(events, title, icon, &self.config, self.args.renderer) {
            Ok(display) => {
                self.display = Some(display);
                self.heartbeat(Instant::now());
                let _ = start.send(());
            }
            Err(cause) => self.fail(events, cause),
        }
    }

    fn new_events(&mut self, _: &ActiveEventLoop, cause: StartCause) {
        // Notes may have been left before there was a loop to wake.
        if cause == StartCause::Init {
            self.take_news();
            // It may have been saved before it was watched.
            self.reload_config();
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, signal: Signal) {
        match signal {
            Signal::News => self.take_news(),
            Signal::Pad(event) => self.pad_event(event),
            Signal::ConfigSaved => self.reload_config(),
            Signal::Ended => events.exit(),
        }
        // While the title bar is dragged or its menu is open, Windows runs a loop of its own, which
        // passes on events but never calls `about_to_wait`.
        if cfg!(windows) {
            self.catch_up();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(display) = &mut self.display else { return };
        match event {
            WindowEvent::RedrawRequested => {
                if let Err(cause) = display.present() {
                    self.fail(events, cause);
                }
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.link.send(Order::Quit),
            WindowEvent::Resized(size) => {
                display.resize(size);
                self.compose();
            }
            WindowEvent::Occluded(is_covered) => {
                self.is_covered = is_covered;
                self.is_stale = true;
            }
            WindowEvent::Focused(is_focused) => self.focus(is_focused),
            // Keys that were already down when focus came are reported as synthetic.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => self.key(&event),
            WindowEvent::CursorMoved { position, .. } => self.point(Some(position)),
            WindowEvent::CursorLeft { .. } => self.point(None),
            WindowEvent::MouseInput { state, button, .. } => self.click(button, state.is_pressed()),
            WindowEvent::MouseWheel { .. } if self.skips_notch => self.skips_notch = false,
            WindowEvent::MouseWheel { delta, .. } => self.scroll(delta),
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        match (event, &self.display) {
            (DeviceEvent::MouseMotion { delta }, Some(display))
                if self.is_focused && !self.viewer.is_open() =>
            {
                self.link.controls().add_motion(display.movement(delta));
            }
            // Some X11 wheels, such as VNC's, are buttons, and winit counts their release as a notch.
            (DeviceEvent::Button { button: 4..=7, state }, _) if cfg!(target_os = "linux") => {
                self.skips_notch = !state.is_pressed();
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.catch_up();
        events.set_control_flow(ControlFlow::WaitUntil(self.next_heartbeat));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.shut_down();
    }
}

#[cfg(test)]
mod tests;
