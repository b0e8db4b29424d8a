//! Sends each key, click and pad press where it belongs: to a shortcut, the menu, the viewer or the cart.

use cartwheel_machine::bindings::PadControl;
use cartwheel_machine::{Button, Key};
use cartwheel_runtime::Pointer;
use cartwheel_runtime::session::Motion;
use winit::dpi::PhysicalPosition;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::platform::modifier_supplement::KeyEventExtModifierSupplement;

use super::App;
use crate::window::controls::bindings::Action;
use crate::window::controls::keyboard::{Owner, console_key};
use crate::window::controls::layout::Press;
use crate::window::controls::pads::PadEvent;
use crate::window::controls::{Device, LastUsed};
use crate::window::link::Order;
use crate::window::menu::{Entry, Menu, Spot, Target};

/// The movement on a touchpad that counts as one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 20.0;

impl App {
    pub(super) fn key(&mut self, event: &KeyEvent) {
        let PhysicalKey::Code(code) = event.physical_key else { return };
        if !event.state.is_pressed() {
            self.release_key(code);
        } else if event.repeat {
            self.repeat_key(code);
        } else if let winit::keyboard::Key::Character(text) = event.key_without_modifiers() {
            self.press_key(code, text.chars().next());
        } else {
            self.press_key(code, None);
        }
    }

    /// `typed` is what the key types in the host's layout.
    pub(super) fn press_key(&mut self, code: KeyCode, typed: Option<char>) {
        let Some(position) = console_key(code) else { return self.offer_key(None) };
        let press = Press::new(position, typed);
        self.layout.learn(press);
        self.last_used = LastUsed { device: Device::Keys, player: 0 };
        self.is_stale |= self.menu.is_some();
        let owner = self.owner(position);
        let key = match owner {
            Owner::Cart | Owner::Menu => self.config.bindings.key_meant(press, self.view.keys_read),
            Owner::Shortcut(_) | Owner::Rebinding => position,
        };
        self.keyboard.press(code, key, owner);
        match owner {
            Owner::Shortcut(action) => self.act(action),
            Owner::Rebinding => self.offer_key(Some(press)),
            Owner::Menu if self.viewer_key(position) => {}
            Owner::Menu => self.menu_button(key).into_iter().for_each(|it| self.navigate(it)),
            Owner::Cart => {}
        }
        self.link.controls().set_keys(self.keyboard.held_for_cart());
    }

    pub(super) fn release_key(&mut self, code: KeyCode) {
        self.keyboard.release(code).into_iter().for_each(|owner| self.let_go(owner));
        self.link.controls().set_keys(self.keyboard.held_for_cart());
    }

    /// A held arrow goes on moving through a menu, unless it has just been bound.
    pub(super) fn repeat_key(&mut self, code: KeyCode) {
        if let Some((key, Owner::Menu | Owner::Cart)) = self.keyboard.get(code)
            && let Some(arrow) = self.menu_button(key).filter(|button| *button < Button::A)
            && self.awaited().is_none()
        {
            self.navigate(arrow);
        }
    }

    fn owner(&self, key: Key) -> Owner {
        if self.awaited().is_some() {
            return Owner::Rebinding;
        }
        let bindings = &self.config.bindings;
        // A cart that is not running cannot be reading its keys.
        let is_running = !self.is_modal() && self.view.crash.is_none() && self.stuck_for.is_none();
        let claimed = bindings.keys_of_buttons() | if is_running { self.view.keys_read } else { 0 };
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

    pub(super) fn is_shifted(&self) -> bool {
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
            self.stop_waiting(None);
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
        if let (Some(menu), Some(target)) =
            (&mut self.menu, at.and_then(|at| display.target_at(at)))
        {
            self.is_stale |= menu.select(target);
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
        if self.menu.is_none() || !is_down {
            return self.link.controls().click(button, is_down);
        }
        if self.awaited().is_some() {
            return self.stop_waiting(None);
        }
        let target = self.display.as_ref().zip(self.mouse).and_then(|(d, at)| d.target_at(at));
        let (Some(menu), Some(target)) = (&mut self.menu, target) else { return };
        self.is_stale = true;
        if menu.select(target) {
            match (target, &mut menu.controls) {
                (Target::Controls(Spot::Player(player)), Some(page)) => page.player = player,
                _ => self.navigate(Button::A),
            }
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
            Some(menu @ Menu { controls: None, .. })
                if *menu.entry() == Entry::Volume && y != 0.0 =>
            {
                self.navigate(if y > 0.0 { Button::RIGHT } else { Button::LEFT });
            }
            Some(_) => {}
        }
    }

    pub(super) fn pad_event(&mut self, event: PadEvent) {
        match event {
            PadEvent::Plugged { id, name } => {
                self.unused_pads.push(id);
                match self.pads.plug(id) {
                    Some(player) => {
                        self.link.show(format!("Player {}: {name}", player + 1));
                        self.explain_pad(player as u8);
                    }
                    None => self.link.show(format!("All four players have a pad, so {name} waits")),
                }
            }
            PadEvent::Unplugged { id } => {
                self.pad_event(PadEvent::Changed { id, state: Default::default() });
                if let Some(player) = self.pads.unplug(id) {
                    self.link.show(format!("Player {}'s pad is unplugged", player + 1));
                }
            }
            PadEvent::Changed { id, state } => {
                let was_waiting = self.awaited().is_some();
                for (control, is_on) in self.pads.change(id, state) {
                    if !is_on {
                        let action = self.config.bindings.pad_action(control);
                        action.into_iter().for_each(|it| self.let_go(Owner::Shortcut(it)));
                    // Of what comes on together, as when a stick is pushed into a corner, the page takes one.
                    } else if was_waiting == self.awaited().is_some() {
                        self.press_control(id, control);
                    }
                }
            }
        }
        if self.is_modal() {
            self.pads.withhold();
        }
        self.link.controls().set_pad_buttons(self.pads.buttons(&self.config.bindings.buttons.pad));
    }

    fn press_control(&mut self, id: usize, control: PadControl) {
        let player = self.pads.player(id).unwrap_or_default() as u8;
        self.last_used = LastUsed { device: Device::Pad, player };
        self.is_stale |= self.menu.is_some();
        if self.awaited().is_some() {
            self.offer_control(control);
        } else if let Some(action) = self.config.bindings.pad_action(control) {
            self.act(action);
        } else if self.is_modal() {
            self.config.bindings.menu_button(control).into_iter().for_each(|it| self.navigate(it));
        } else if self.unused_pads.contains(&id) {
            self.unused_pads.retain(|&unused| unused != id);
            self.explain_pad(player);
        }
    }

    pub(super) fn act(&mut self, action: Action) {
        match action {
            Action::Menu if self.viewer.is_open() => self.set_viewer(false),
            Action::Viewer => self.set_viewer(!self.viewer.is_open()),
            Action::Menu if self.controls_page().is_some() => self.set_controls_page(false),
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
}
