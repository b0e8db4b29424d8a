//! Sends each key, click and pad press where it belongs: to a shortcut, the menu, the viewer or the cart.

use cartwheel_machine::{Button, Key};
use cartwheel_runtime::Pointer;
use cartwheel_runtime::session::{Command, Motion, Problem};
use winit::dpi::PhysicalPosition;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta};
use winit::keyboard::{KeyCode, PhysicalKey};

use super::App;
use crate::window::controls::bindings::Action;
use crate::window::controls::keyboard::{Owner, console_key};
use crate::window::controls::pads::PadEvent;
use crate::window::link::Order;
use crate::window::menu::{Entry, Menu};

/// The movement on a touchpad that counts as one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 20.0;
const VOLUME_STEP: u8 = 10;

impl App {
    pub(super) fn key(&mut self, event: &KeyEvent) {
        if let PhysicalKey::Code(code) = event.physical_key {
            self.key_at(code, event.state.is_pressed(), event.repeat);
        }
    }

    pub(super) fn key_at(&mut self, code: KeyCode, is_down: bool, is_repeat: bool) {
        let Some(key) = console_key(code) else { return };
        if !is_down {
            self.keyboard.release(code).into_iter().for_each(|owner| self.let_go(owner));
        } else if is_repeat {
            let is_arrow = |button: &Button| *button < Button::A;
            self.menu_button(key).filter(is_arrow).into_iter().for_each(|it| self.navigate(it));
        } else {
            let owner = self.owner(key);
            self.keyboard.press(code, key, owner);
            match owner {
                Owner::Shortcut(action) => self.act(action),
                Owner::Menu if self.viewer_key(key) => {}
                Owner::Menu => self.menu_button(key).into_iter().for_each(|it| self.navigate(it)),
                Owner::Cart => {}
            }
        }
        self.link.controls().set_keys(self.keyboard.held_for_cart());
    }

    fn owner(&self, key: Key) -> Owner {
        let bindings = &self.config.bindings;
        let buttons = bindings.key_buttons.iter().fold(0, |all, (key, _)| all | 1 << key.code());
        // A cart that is not running cannot be reading its keys.
        let is_running = !self.is_modal() && self.view.crash.is_none() && self.stuck_for.is_none();
        let claimed = buttons | if is_running { self.view.keys_read } else { 0 };
        match bindings.action(key, self.keyboard.held(), claimed) {
            Some(action) => Owner::Shortcut(action),
            None if self.is_modal() => Owner::Menu,
            None => Owner::Cart,
        }
    }

    /// False if the viewer is closed, or the key is none of its own.
    fn viewer_key(&mut self, key: Key) -> bool {
        let is_taken = self.viewer.is_open() && self.viewer.key(key.name(), self.is_shifted());
        self.is_stale |= is_taken;
        is_taken
    }

    fn is_shifted(&self) -> bool {
        Key::from_name("shift").is_some_and(|shift| self.keyboard.held() >> shift.code() & 1 == 1)
    }

    pub(super) fn let_go(&self, owner: Owner) {
        if let Owner::Shortcut(action @ (Action::Rewind | Action::Forward)) = owner {
            self.link.send(Order::Release(action));
        }
    }

    pub(super) fn focus(&mut self, is_focused: bool) {
        self.is_focused = is_focused;
        self.is_stale = true;
        if !is_focused {
            self.keyboard.release_all().into_iter().for_each(|owner| self.let_go(owner));
            self.link.controls().release();
            self.viewer.click(false);
        }
    }

    pub(super) fn point(&mut self, at: Option<PhysicalPosition<f64>>) {
        let Some(display) = &self.display else { return };
        self.mouse = at;
        if self.viewer.is_open() {
            self.is_stale = true;
            return self.viewer.point(at.map(|at| display.position(at, display.detail())));
        }
        self.link.controls().pointer = at.and_then(|at| display.screen_position(at));
        if let (Some(menu), Some(entry)) = (&mut self.menu, at.and_then(|at| display.entry_at(at)))
        {
            self.is_stale |= std::mem::replace(&mut menu.selected, entry) != entry;
        }
        self.is_stale |=
            matches!(self.view.pointer, Pointer::Sprite(_)) || self.view.motion == Motion::Paused;
    }

    pub(super) fn click(&mut self, button: MouseButton, is_down: bool) {
        let button = match button {
            MouseButton::Left => cartwheel_machine::MouseButton::Left,
            MouseButton::Middle => cartwheel_machine::MouseButton::Middle,
            MouseButton::Right => cartwheel_machine::MouseButton::Right,
            _ => return,
        };
        if self.viewer.is_open() {
            self.is_stale = true;
            return self.viewer.click(is_down);
        }
        if is_down
            && button == cartwheel_machine::MouseButton::Left
            && let Some((x, y)) = self.inspected_pixel()
        {
            self.link.send(Order::Pixel(x, y));
        }
        let Some(menu) = self.menu.as_mut().filter(|_| is_down) else {
            return self.link.controls().click(button, is_down);
        };
        if let Some(entry) =
            self.display.as_ref().zip(self.mouse).and_then(|(d, at)| d.entry_at(at))
        {
            menu.selected = entry;
            self.navigate(Button::A);
        }
    }

    pub(super) fn scroll(&mut self, delta: MouseScrollDelta) {
        let (x, y) = match delta {
            MouseScrollDelta::LineDelta(x, y) => (x.into(), y.into()),
            MouseScrollDelta::PixelDelta(by) => (by.x / PIXELS_PER_NOTCH, by.y / PIXELS_PER_NOTCH),
        };
        match &self.menu {
            None if self.viewer.is_open() => {
                self.viewer.scroll(y);
                self.is_stale = true;
            }
            // Carts see rightward as negative, like winit, except on macOS.
            None => {
                self.link.controls().add_scroll((if cfg!(target_os = "macos") { -x } else { x }, y))
            }
            Some(menu) if *menu.entry() == Entry::Volume && y != 0.0 => {
                self.navigate(if y > 0.0 { Button::RIGHT } else { Button::LEFT });
            }
            Some(_) => {}
        }
    }

    pub(super) fn pad_event(&mut self, event: PadEvent) {
        match event {
            PadEvent::Plugged { id, name } => self.link.show(match self.pads.plug(id) {
                Some(player) => format!("Player {}: {name}", player + 1),
                None => format!("All four players have a pad, so {name} waits"),
            }),
            PadEvent::Unplugged { id } => {
                self.pad_event(PadEvent::Changed { id, state: Default::default() });
                if let Some(player) = self.pads.unplug(id) {
                    self.link.show(format!("Player {}'s pad is unplugged", player + 1));
                }
            }
            PadEvent::Changed { id, state } => {
                for (control, is_on) in self.pads.change(id, state) {
                    let bindings = &self.config.bindings;
                    let action = bindings.pad_actions.iter().find(|(from, _)| *from == control);
                    let mut buttons = bindings.pad_buttons.iter();
                    let button = buttons.find(|(from, to)| *from == control && *to <= Button::Y);
                    match (action, button, is_on) {
                        (Some(&(_, action)), _, true) => self.act(action),
                        (Some(&(_, action)), _, false) => self.let_go(Owner::Shortcut(action)),
                        (None, Some(&(_, button)), true) => self.navigate(button),
                        _ => {}
                    }
                }
            }
        }
        if self.is_modal() {
            self.pads.withhold();
        }
        self.link.controls().set_pad_buttons(self.pads.buttons(&self.config.bindings.pad_buttons));
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Menu if self.viewer.is_open() => self.set_viewer(false),
            Action::Viewer => self.set_viewer(!self.viewer.is_open()),
            Action::Menu => self.set_menu(self.menu.is_none()),
            Action::Fullscreen => {
                self.display.iter().for_each(|it| it.set_fullscreen(!it.is_fullscreen()))
            }
            Action::Mute => {
                self.set_volume(self.volume, !self.is_muted);
                self.link.show(if self.is_muted { "Sound off" } else { "Sound on" });
            }
            Action::Restart | Action::Replay if self.menu.is_some() => {
                self.leave_menu_with(Order::Press(action));
            }
            _ => self.link.send(Order::Press(action)),
        }
    }

    /// What a key means in the menu or the viewer, if one is open: its usual meaning, or the button it presses.
    fn menu_button(&self, key: Key) -> Option<Button> {
        match key.name() {
            _ if !self.is_modal() => None,
            "return" | "numpadenter" | "space" => Some(Button::A),
            name @ ("up" | "down" | "left" | "right") => Button::from_name(name),
            _ => self.config.bindings.key_buttons.iter().find(|(k, _)| *k == key).map(|it| it.1),
        }
    }

    fn navigate(&mut self, button: Button) {
        self.is_stale |= self.is_modal();
        match button {
            _ if !self.viewer.is_open() => {}
            Button::B => self.set_viewer(false),
            _ => self.viewer.button(button, self.is_shifted()),
        }
        let Some(menu) = &mut self.menu else { return };
        match (button, menu.entry().clone()) {
            (Button::UP, _) => menu.step(-1),
            (Button::DOWN, _) => menu.step(1),
            (Button::LEFT, Entry::Volume) => {
                self.set_volume(self.volume.saturating_sub(VOLUME_STEP), false);
            }
            (Button::RIGHT, Entry::Volume) => self.set_volume(self.volume + VOLUME_STEP, false),
            (Button::B, _) | (Button::A, Entry::Resume) => self.set_menu(false),
            (Button::A, Entry::Cart(index, _)) => {
                self.leave_menu_with(Order::Session(Command::Pick(index)))
            }
            (Button::A, Entry::TakeOver) => self.leave_menu_with(Order::Session(Command::TakeOver)),
            (Button::A, Entry::Reset) => self.leave_menu_with(Order::Session(Command::Reset)),
            (Button::A, Entry::Volume) => self.set_volume(self.volume, !self.is_muted),
            (Button::A, Entry::Fullscreen) => self.act(Action::Fullscreen),
            (Button::A, Entry::Viewer) => self.set_viewer(true),
            (Button::A, Entry::Quit) => self.link.send(Order::Quit),
            _ => {}
        }
    }

    fn leave_menu_with(&mut self, command: Order) {
        self.link.send(command);
        self.set_menu(false);
    }

    fn set_menu(&mut self, is_open: bool) {
        self.menu = is_open.then(|| Menu::new(&self.view, &self.config.bindings));
        self.pads.withhold();
        self.update_suspension();
    }

    fn set_viewer(&mut self, is_open: bool) {
        if matches!(self.view.crash, Some(Problem::File(_))) {
            return self.link.show("There is nothing to view until the cart loads");
        }
        // Nothing that is down now, such as the Shift of the viewer's own key, stays with the cart.
        self.keyboard.withhold();
        self.pads.withhold();
        self.link.controls().release();
        self.viewer.set_open(is_open);
        self.point(self.mouse);
        // This goes before the menu lets go, so that no frame runs in between.
        self.link.send(Order::Viewing(is_open));
        if self.menu.is_some() {
            self.set_menu(false);
        }
        self.is_stale = true;
    }

    pub(super) fn set_volume(&mut self, volume: u8, is_muted: bool) {
        self.volume = volume.min(100);
        self.is_muted = is_muted;
        self.speaker.set_volume(if is_muted { 0 } else { self.volume });
    }
}
