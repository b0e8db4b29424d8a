//! The words in which a player is told what presses each button, and what the button does.

use cartwheel_machine::bindings::PadControl;
use cartwheel_machine::{Button, Key};
use cartwheel_runtime::session::View;

use super::Device;
use super::bindings::{Bindings, Chord};
use super::choices::bound_to;
use super::layout::{Layout, us_mark};

const BUTTONS: [&str; 8] =
    ["Up", "Down", "Left", "Right", "Button A", "Button B", "Button X", "Button Y"];

#[derive(Clone, Copy)]
pub struct Legend<'a> {
    pub bindings: &'a Bindings,
    pub layout: &'a Layout,
    pub view: &'a View,
}

/// One line of help.
pub struct Hint {
    pub controls: String,
    pub meaning: String,
}

/// The eight buttons of a player, counted from 0.
pub fn buttons_of(player: u8) -> impl Iterator<Item = Button> {
    Button::all().filter(move |button| button.player() == player)
}

impl Legend<'_> {
    /// The game's name for what the button does, or else the button's own.
    pub fn name(&self, button: Button) -> &str {
        let action = self.view.labels.controls.action(button);
        action.unwrap_or(BUTTONS[usize::from(button.id() % 8)])
    }

    /// All that presses `button` on that device.
    pub fn labels(&self, button: Button, device: Device) -> Vec<String> {
        let map = &self.bindings.buttons;
        match device {
            Device::Keys => {
                let keys = bound_to(&map.key_buttons(self.view.keys_read), button);
                keys.into_iter().map(|key| self.key(key)).collect()
            }
            Device::Pad => {
                bound_to(&map.pad, button).into_iter().map(|it| control_label(it).into()).collect()
            }
        }
    }

    /// The first of those, or a dash.
    pub fn label(&self, button: Button, device: Device) -> String {
        self.labels(button, device).into_iter().next().unwrap_or_else(|| "-".into())
    }

    /// A hint for each action that the game has named. Buttons with the same name share one.
    pub fn actions(&self, player: u8, device: Device) -> Vec<Hint> {
        let mut hints: Vec<Hint> = Vec::new();
        for button in buttons_of(player) {
            let Some(action) = self.view.labels.controls.action(button) else { continue };
            let label = self.label(button, device);
            match hints.iter_mut().find(|hint| hint.meaning == action) {
                // "D-pad left/right" is as clear as the whole of both.
                Some(hint) if hint.controls.starts_with("D-pad ") => {
                    hint.controls += &format!("/{}", label.trim_start_matches("D-pad "));
                }
                Some(hint) => hint.controls += &format!("/{label}"),
                None => hints.push(Hint { controls: label, meaning: action.into() }),
            }
        }
        hints
    }

    /// What to look for on the host's keyboard, to press the console's `key`.
    fn key(&self, key: Key) -> String {
        let Some(usual) = us_mark(key) else { return Chord { modifier: None, key }.to_string() };
        let here = self.layout.mark_at(key);
        let mark = match (self.bindings.chosen().marks.get(&key), self.layout.marked_as(key)) {
            (Some(&chosen), _) => here.or(Some(chosen)),
            (None, Some(press)) if self.bindings.key_meant(press, self.view.keys_read) == key => {
                Some(usual)
            }
            (None, Some(_)) => here,
            (None, None) => here.or(Some(usual)),
        };
        match mark {
            // The menu's font has Latin-1.
            Some(mark @ ('!'..='~' | '¡'..='ÿ')) => mark.to_ascii_uppercase().into(),
            _ => format!("{} (US)", usual.to_ascii_uppercase()),
        }
    }
}

/// As a game would write it.
impl std::fmt::Display for Hint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.controls, self.meaning)
    }
}

/// The four face buttons go by their places, since makers disagree on which is A.
pub fn control_label(control: PadControl) -> &'static str {
    use PadControl::*;
    match control {
        South => "Bottom button",
        East => "Right button",
        West => "Left button",
        North => "Top button",
        L1 => "L1",
        R1 => "R1",
        L2 => "L2",
        R2 => "R2",
        L3 => "L-stick press",
        R3 => "R-stick press",
        Select => "Select",
        Start => "Start",
        DpadUp => "D-pad up",
        DpadDown => "D-pad down",
        DpadLeft => "D-pad left",
        DpadRight => "D-pad right",
        LeftStickUp => "L-stick up",
        LeftStickDown => "L-stick down",
        LeftStickLeft => "L-stick left",
        LeftStickRight => "L-stick right",
        RightStickUp => "R-stick up",
        RightStickDown => "R-stick down",
        RightStickLeft => "R-stick left",
        RightStickRight => "R-stick right",
    }
}
