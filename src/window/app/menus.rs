//! Opens, works and closes the pause menu and the viewer.

use cartwheel_machine::{Button, Key};
use cartwheel_runtime::session::{Command, Problem};

use super::App;
use crate::window::controls::bindings::Action;
use crate::window::link::Order;
use crate::window::menu::{Entry, Menu};

const VOLUME_STEP: u8 = 10;

impl App {
    /// What a key means in the menu or the viewer, if one is open: its usual meaning, or the button it presses.
    pub(super) fn menu_button(&self, key: Key) -> Option<Button> {
        match key.name() {
            _ if !self.is_modal() => None,
            "return" | "numpadenter" | "space" => Some(Button::A),
            name @ ("up" | "down" | "left" | "right") => Button::from_name(name),
            _ => self.config.bindings.buttons.keys.iter().find(|(k, _)| *k == key).map(|it| it.1),
        }
    }

    pub(super) fn navigate(&mut self, button: Button) {
        self.is_stale |= self.is_modal();
        match button {
            _ if !self.viewer.is_open() => {}
            Button::B => self.set_viewer(false),
            _ => self.viewer.button(button, self.is_shifted()),
        }
        if self.controls_page().is_some() {
            return self.navigate_controls(button);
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
            (Button::A, Entry::Controls) => self.set_controls_page(true),
            (Button::A, Entry::Viewer) => self.set_viewer(true),
            (Button::A, Entry::Quit) => self.link.send(Order::Quit),
            _ => {}
        }
    }

    pub(super) fn leave_menu_with(&mut self, command: Order) {
        self.link.send(command);
        self.set_menu(false);
    }

    pub(super) fn set_menu(&mut self, is_open: bool) {
        self.menu = is_open.then(|| Menu::new(&self.view, &self.config.bindings));
        self.pads.withhold();
        self.update_suspension();
    }

    pub(super) fn set_viewer(&mut self, is_open: bool) {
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
