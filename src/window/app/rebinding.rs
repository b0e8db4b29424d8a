//! Keeps the bindings up to date with the game's tags and its player's choices, and works the Controls page.

use std::time::Instant;

use cartwheel_machine::Button;
use cartwheel_machine::bindings::PadControl;

use super::App;
use crate::window::controls::Device;
use crate::window::controls::bindings::{Action, Bindings};
use crate::window::controls::choices::Choices;
use crate::window::controls::layout::Press;
use crate::window::controls::legend::{Hint, Legend, control_label};
use crate::window::menu::{ControlsPage, Spot};

impl App {
    pub(super) fn legend(&self) -> Legend<'_> {
        Legend { bindings: &self.config.bindings, layout: &self.layout, view: &self.view }
    }

    /// Takes the game's tags as they are now, and its file of controls once it has found that.
    pub(super) fn follow_game(&mut self) {
        let mut chosen = self.config.bindings.chosen().clone();
        if let Some(file) = self.link.take_controls_file() {
            chosen.clone_from(file.stored());
            self.controls_file = Some(file);
        }
        self.rebind(self.config.bindings.clone(), chosen);
    }

    /// Puts the config file's `bindings` in force, with the game's tags and what its player has `chosen`.
    pub(super) fn rebind(&mut self, bindings: Bindings, chosen: Choices) {
        let bindings = bindings.for_game(&self.view.labels.controls, chosen);
        if bindings != self.config.bindings {
            self.config.bindings = bindings;
            self.update_devices();
            self.link.rebind(&self.config.bindings);
        }
    }

    pub(super) fn update_devices(&self) {
        let (map, mut devices) = (&self.config.bindings.buttons, self.link.controls());
        devices.set_key_buttons(map.key_buttons(self.view.keys_read));
        devices.set_pad_buttons(self.pads.buttons(&map.pad));
    }

    /// A game's own hints name keys, so whoever has a pad is told its buttons.
    pub(super) fn explain_pad(&self, player: u8) {
        let hints = self.legend().actions(player, Device::Pad);
        if !hints.is_empty() {
            self.link.show(hints.iter().map(Hint::to_string).collect::<Vec<_>>().join(", "));
        }
    }

    pub(super) fn controls_page(&mut self) -> Option<&mut ControlsPage> {
        self.menu.as_mut()?.controls.as_mut()
    }

    pub(super) fn awaited(&self) -> Option<(Button, Device)> {
        self.menu.as_ref()?.controls.as_ref()?.awaited()
    }

    pub(super) fn set_controls_page(&mut self, is_open: bool) {
        if let Some(menu) = &mut self.menu {
            menu.controls = is_open.then(|| ControlsPage::new(self.last_used));
        }
        self.is_stale = true;
    }

    pub(super) fn navigate_controls(&mut self, button: Button) {
        let Some(page) = self.controls_page() else { return };
        page.message = None;
        match (button, page.selected()) {
            (Button::B, _) | (Button::A, Spot::Back) => self.set_controls_page(false),
            (Button::A, Spot::Player(_)) => page.step(Button::RIGHT),
            (Button::A, Spot::Cell(..)) => page.start_waiting(),
            (Button::A, Spot::Reset) => {
                self.change_choices(|_, choices| *choices = Choices::default());
                self.stop_waiting(Some("Every player has the default controls again.".into()));
            }
            _ => page.step(button),
        }
    }

    /// Takes a key while the page waits for a press. `None` is one that the console lacks.
    pub(super) fn offer_key(&mut self, press: Option<Press>) {
        let Some((button, device)) = self.awaited() else { return };
        let Some(press) = press else {
            return self.stop_waiting(Some("That key cannot be used.".into()));
        };
        let shortcut = self.config.bindings.action(press.position, 0, 0);
        if press.position.name() == "escape" || shortcut == Some(Action::Menu) {
            self.stop_waiting(None);
        } else if device == Device::Keys {
            let (keys_read, mut losers) = (self.view.keys_read, Vec::new());
            self.change_choices(|bindings, choices| {
                let in_force = bindings.buttons.key_buttons(keys_read);
                let meant = bindings.key_meant(press, keys_read);
                losers = choices.choose_key(&in_force, button, press, meant);
            });
            self.stop_waiting(self.describe_swap(button, &losers, device));
        }
    }

    /// The same for a control that has come on, on any pad.
    pub(super) fn offer_control(&mut self, control: PadControl) {
        let Some((button, device)) = self.awaited() else { return };
        let bindings = &self.config.bindings;
        match (bindings.pad_action(control), device) {
            (Some(Action::Menu), _) => self.stop_waiting(None),
            (_, Device::Keys) if bindings.menu_button(control) == Some(Button::B) => {
                self.stop_waiting(None);
            }
            (_, Device::Keys) => {}
            (Some(_), Device::Pad) => {
                let label = control_label(control);
                self.stop_waiting(Some(format!("{label} is a shortcut in the config file.")));
            }
            (None, Device::Pad) => {
                let mut losers = Vec::new();
                self.change_choices(|bindings, choices| {
                    losers = choices.choose_control(&bindings.buttons.pad, button, control);
                });
                self.stop_waiting(self.describe_swap(button, &losers, device));
            }
        }
    }

    pub(super) fn stop_waiting(&mut self, message: Option<String>) {
        if let Some(page) = self.controls_page() {
            page.waits_until = None;
            page.message = message;
        }
        self.is_stale = true;
    }

    /// Keeps the page's countdown moving, and ends it.
    pub(super) fn count_down(&mut self, now: Instant) {
        match self.controls_page().and_then(|page| page.waits_until) {
            Some(end) if now >= end => self.stop_waiting(None),
            Some(_) => self.is_stale = true,
            None => {}
        }
    }

    /// `edit` gets the bindings that the choices give, as another window may just have changed those.
    fn change_choices(&mut self, edit: impl FnOnce(&Bindings, &mut Choices)) {
        let (bindings, tags) = (self.config.bindings.clone(), &self.view.labels.controls);
        let mut chosen = bindings.chosen().clone();
        let edit = |choices: &mut Choices| {
            edit(&bindings.clone().for_game(tags, choices.clone()), choices);
        };
        match &mut self.controls_file {
            Some(file) => file.update(&mut chosen, edit).unwrap_or_else(|why| self.link.warn(why)),
            None => {
                edit(&mut chosen);
                self.link.warn("these controls last only until you quit".into());
            }
        }
        self.rebind(bindings, chosen);
    }

    /// What has become of the buttons that lost a key or a control to `winner`.
    fn describe_swap(&self, winner: Button, losers: &[Button], device: Device) -> Option<String> {
        let legend = self.legend();
        let describe = |&loser: &Button| {
            let whose = match loser.player() == winner.player() {
                true => String::new(),
                false => format!("Player {}'s ", loser.player() + 1),
            };
            let labels = legend.labels(loser, device);
            let now = if labels.is_empty() { "nothing".into() } else { labels.join(" or ") };
            format!("{whose}\"{}\" had that, and now has {now}.", legend.name(loser))
        };
        (!losers.is_empty()).then(|| losers.iter().map(describe).collect::<Vec<_>>().join(" "))
    }
}
