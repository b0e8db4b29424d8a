//! The window itself: its size, title and pointer, and what is drawn in it.

mod composite;
mod controls_page;
mod gpu;
mod menu;
mod overlay;
mod problem;
mod scene;
mod surface;
#[cfg(target_os = "linux")]
mod x11;

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cartwheel_machine::Picture;
use cartwheel_runtime::Pointer;
use image::RgbaImage;
use winit::dpi::{PhysicalPosition, PhysicalSize, Size};
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
#[cfg(windows)]
use winit::platform::windows::WindowAttributesExtWindows;
#[cfg(target_os = "linux")]
use winit::platform::x11::WindowAttributesExtX11;
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{CursorGrabMode, CursorIcon, Fullscreen, Icon, Window};

use super::args::Renderer;
use super::config::Config;
use super::menu::Target;
use crate::terminal::output;
use composite::one_line;
pub use composite::{Area, Colour, Composite};
pub use scene::{GREEN, QUIET, RAISED, Scene, TEXT, YELLOW};
use surface::Surface;

const DEFAULT_SCALE: f64 = 4.0;
/// Wayland never says that a window is minimised. But it lets no hidden window draw, so one that has
/// waited for this long counts as such.
const HIDDEN_AFTER: Duration = Duration::from_millis(500);

pub struct Display {
    /// `None` only while it is being replaced.
    surface: Option<Surface>,
    window: Arc<Window>,
    size: PhysicalSize<u32>,
    /// The size to take once the window no longer fills the monitor.
    wanted_size: Option<PhysicalSize<u32>>,
    /// The composite has yet to be shown.
    is_overdue: bool,
    /// Since when it has waited to draw.
    asked: Option<Instant>,
    is_wayland: bool,
    composite: Composite,
    spare: Composite,
    /// Where the menu's entries are on the composite.
    entries: Vec<(Target, Area)>,
    title: String,
    /// The host's cursor, unless it is hidden, and whether it is captured.
    cursor: (Option<CursorIcon>, bool),
    grab: Option<CursorGrabMode>,
}

impl Display {
    pub fn open(
        events: &ActiveEventLoop,
        title: &str,
        icon: Option<RgbaImage>,
        &Config { scale, fullscreen, .. }: &Config,
        renderer: Renderer,
    ) -> Result<Self, Box<dyn Error>> {
        let monitor = events.primary_monitor().or_else(|| events.available_monitors().next());
        let density = monitor.as_ref().map_or(1.0, MonitorHandle::scale_factor);
        let is_wayland = matches!(events.display_handle()?.as_raw(), RawDisplayHandle::Wayland(_));
        let size = |size: PhysicalSize<u32>| -> Size {
            // A new Wayland window may not know its density yet, and would take this for logical pixels.
            if is_wayland { size.to_logical::<f64>(density).into() } else { size.into() }
        };
        let icon = icon.and_then(|it| Icon::from_rgba(it.to_vec(), it.width(), it.height()).ok());
        let attributes = Window::default_attributes()
            .with_title(one_line(title))
            .with_inner_size(size(size_at_scale(scale, monitor)))
            .with_min_inner_size(size(size_at_pixel(1)))
            .with_window_icon(icon.clone())
            .with_fullscreen(fullscreen.then_some(Fullscreen::Borderless(None)));
        #[cfg(windows)]
        let attributes = attributes.with_taskbar_icon(icon);
        // The name by which desktops group and recognise its windows.
        #[cfg(target_os = "linux")]
        let attributes = attributes.with_name("cartwheel", "cartwheel");
        let window = Arc::new(events.create_window(attributes)?);
        let size = window.inner_size();
        #[cfg(target_os = "linux")]
        x11::take_unowned_focus(&window);
        let mut composite = Composite::default();
        composite.load(&Picture::default(), 1, 255);
        Ok(Self {
            surface: Some(Surface::new(&window, renderer)?),
            size,
            wanted_size: None,
            is_overdue: false,
            asked: None,
            is_wayland,
            window,
            composite,
            spare: Composite::default(),
            entries: Vec::new(),
            title: title.into(),
            cursor: (Some(CursorIcon::Default), false),
            grab: None,
        })
    }

    pub fn resize(&mut self, size: PhysicalSize<u32>) {
        self.size = size;
        self.take_wanted_size();
        self.ask_to_draw();
    }

    pub fn set_scale(&mut self, scale: Option<u8>) {
        self.wanted_size = Some(size_at_scale(scale, self.window.current_monitor()));
        self.take_wanted_size();
    }

    fn take_wanted_size(&mut self) {
        if !self.is_fullscreen()
            && let Some(wanted) = self.wanted_size.take()
            // Where it is granted at once, no event follows.
            && let Some(granted) = self.window.request_inner_size(wanted)
        {
            self.resize(granted);
        }
    }

    fn ask_to_draw(&mut self) {
        self.asked.get_or_insert_with(Instant::now);
        self.window.request_redraw();
    }

    pub fn is_minimised(&self) -> bool {
        let is_hidden = self.is_wayland && self.asked.is_some_and(|at| at.elapsed() > HIDDEN_AFTER);
        is_hidden || self.window.is_minimized() == Some(true)
    }

    pub fn is_fullscreen(&self) -> bool {
        self.window.fullscreen().is_some()
    }

    pub fn set_fullscreen(&self, is_on: bool) {
        self.window.set_fullscreen(is_on.then_some(Fullscreen::Borderless(None)));
    }

    /// The detail of a composite that has text on it.
    pub fn detail(&self) -> i32 {
        // Text is legible only on a composite that is at least three times as fine as the picture, and
        // pixels stay crisp only if that factor divides the scale. The least such factor is the cheapest.
        let scale = placement(self.size).2;
        (3..scale).find(|detail| scale % detail == 0).unwrap_or(scale)
    }

    /// Composes the scene, and asks for it to be shown unless it looks like the last.
    pub fn update(&mut self, scene: &Scene) {
        self.entries = overlay::compose(scene, self.detail(), &mut self.spare);
        if self.spare != self.composite {
            std::mem::swap(&mut self.spare, &mut self.composite);
            self.ask_to_draw();
        }
        if self.title != scene.view.labels.title {
            self.title.clone_from(&scene.view.labels.title);
            self.window.set_title(&one_line(&self.title));
        }
    }

    /// Shows what was composed. If the GPU fails, software takes over.
    pub fn present(&mut self) -> Result<(), Box<dyn Error>> {
        let Some(surface) = &mut self.surface else { return Ok(()) };
        self.asked = None;
        self.window.pre_present_notify();
        match surface.show(&self.composite, self.size) {
            Ok(is_shown) => self.is_overdue = !is_shown,
            Err(cause) if matches!(surface, Surface::Gpu(_)) => {
                output::warn(&format!("{cause}; drawing in software from now on"));
                self.surface = None;
                self.surface = Some(Surface::new(&self.window, Renderer::Software)?);
                return self.present();
            }
            Err(cause) => return Err(cause),
        }
        Ok(())
    }

    /// Asks again for a picture that could not be shown, and where only asking tells whether it can be.
    pub fn retry(&mut self, is_focused: bool) {
        if self.is_overdue || self.is_wayland && !is_focused {
            self.ask_to_draw();
        }
    }

    pub fn set_pointer(&mut self, pointer: &Pointer) {
        let cursor = match pointer {
            Pointer::Captured => (None, true),
            Pointer::Hidden | Pointer::Sprite(_) => (None, false),
            Pointer::Hand => (Some(CursorIcon::Pointer), false),
            Pointer::Text => (Some(CursorIcon::Text), false),
            Pointer::Arrow => (Some(CursorIcon::Default), false),
        };
        if std::mem::replace(&mut self.cursor, cursor) == cursor {
            return;
        }
        // Each system has only one of the two ways to hold a pointer.
        let modes = [CursorGrabMode::Locked, CursorGrabMode::Confined, CursorGrabMode::None];
        let mut wanted = modes.into_iter().skip(if cursor.1 { 0 } else { 2 });
        self.grab = wanted.find(|&mode| self.window.set_cursor_grab(mode).is_ok());
        self.window.set_cursor_visible(cursor.0.is_some());
        self.window.set_cursor(cursor.0.unwrap_or_default());
    }

    /// How far the mouse has moved. X11, which confines a captured pointer, then reports each
    /// movement twice.
    pub fn movement(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let is_doubled = cfg!(unix) && self.grab == Some(CursorGrabMode::Confined);
        if is_doubled { (x / 2.0, y / 2.0) } else { (x, y) }
    }

    /// The position on the console's screen, which over the border lies outside it.
    pub fn screen_position(&self, at: PhysicalPosition<f64>) -> Option<(i16, i16)> {
        let (x, y) = self.position(at, 1);
        let picture = Area::new(0, 0, Picture::WIDTH as i32, Picture::HEIGHT as i32);
        let on_screen =
            || (x as i16 - Picture::BORDER_X as i16, y as i16 - Picture::BORDER_Y as i16);
        picture.contains(x, y).then(on_screen)
    }

    /// What the menu has at this position.
    pub fn target_at(&self, at: PhysicalPosition<f64>) -> Option<Target> {
        let (x, y) = self.position(at, self.composite.detail);
        self.entries.iter().find(|(_, area)| area.contains(x, y)).map(|&(target, _)| target)
    }

    /// The position on a composite of this detail.
    pub fn position(&self, at: PhysicalPosition<f64>, detail: i32) -> (i32, i32) {
        let (left, top, scale) = placement(self.size);
        let along = |at: f64, start: i32| {
            ((at - f64::from(start)) * f64::from(detail) / f64::from(scale)).floor() as i32
        };
        (along(at.x, left), along(at.y, top))
    }
}

/// The size of a window. With no `scale` it is the usual one, or as much as fits the monitor.
fn size_at_scale(scale: Option<u8>, monitor: Option<MonitorHandle>) -> PhysicalSize<u32> {
    let density = monitor.as_ref().map_or(1.0, MonitorHandle::scale_factor);
    let mut pixel = (scale.map_or(DEFAULT_SCALE, f64::from) * density).round() as i32;
    if let Some(room) = monitor.map(|it| it.size()).filter(|it| scale.is_none() && it.width > 0) {
        pixel = pixel.min(placement(PhysicalSize::new(room.width, room.height * 9 / 10)).2);
    }
    size_at_pixel(pixel.max(1) as u32)
}

fn size_at_pixel(pixel: u32) -> PhysicalSize<u32> {
    PhysicalSize::new(Picture::WIDTH as u32 * pixel, Picture::HEIGHT as u32 * pixel)
}

/// The picture's left and top edges in a window of this size, and the size of its pixels.
fn placement(size: PhysicalSize<u32>) -> (i32, i32, i32) {
    let (width, height) = (size.width as i32, size.height as i32);
    let (across, down) = (Picture::WIDTH as i32, Picture::HEIGHT as i32);
    let scale = (width / across).min(height / down).max(1);
    ((width - across * scale).max(0) / 2, (height - down * scale).max(0) / 2, scale)
}
