//! Keys and pad controls that a person has chosen for buttons, in the config file or in the pause menu.

use std::collections::BTreeMap;

use cartwheel_machine::bindings::{ButtonMap, PadControl};
use cartwheel_machine::{Button, Key};

use super::layout::Press;

/// A button that is missing here keeps what it would have had.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub keys: BTreeMap<Button, Vec<Key>>,
    pub pad: BTreeMap<Button, Vec<PadControl>>,
    /// What was on the cap of each key that was chosen by pressing it.
    pub marks: BTreeMap<Key, char>,
}

impl Choices {
    pub fn has_key(&self, key: Key) -> bool {
        self.keys.values().any(|keys| keys.contains(&key))
    }

    pub fn has_control(&self, player: u8, control: PadControl) -> bool {
        self.pad.iter().any(|(button, own)| button.player() == player && own.contains(&control))
    }

    /// Takes the chosen keys and controls from the buttons that have them in `map`.
    pub fn free_in(&self, map: &mut ButtonMap) {
        self.keys.values().for_each(|keys| map.free_keys(keys));
        self.pad.iter().for_each(|(button, controls)| map.free_pad(button.player(), controls));
    }

    pub fn bind_in(&self, map: &mut ButtonMap) {
        self.keys.iter().for_each(|(&button, keys)| map.bind_keys(button, keys));
        self.pad.iter().for_each(|(&button, controls)| map.bind_pad(button, controls));
    }

    /// Gives `button` the key of `press`, which until now was the console's key `meant`. Returns the buttons that it
    /// was taken from.
    pub fn choose_key(
        &mut self,
        in_force: &[(Key, Button)],
        button: Button,
        press: Press,
        meant: Key,
    ) -> Vec<Button> {
        let losers = swap(&mut self.keys, in_force, button, press.position, meant);
        self.marks.extend(press.mark.map(|mark| (press.position, mark)));
        self.marks.retain(|key, _| self.keys.values().any(|keys| keys.contains(key)));
        losers
    }

    /// The same for a pad, where only that player's buttons compete.
    pub fn choose_control(
        &mut self,
        in_force: &[(PadControl, Button)],
        button: Button,
        control: PadControl,
    ) -> Vec<Button> {
        let mut own = in_force.to_vec();
        own.retain(|(_, bound)| bound.player() == button.player());
        swap(&mut self.pad, &own, button, control, control)
    }
}

/// What presses `button`, the one that labels name first.
pub fn bound_to<Source: Copy>(pairs: &[(Source, Button)], button: Button) -> Vec<Source> {
    pairs.iter().filter(|(_, to)| *to == button).map(|&(from, _)| from).collect()
}

/// Binds `button` to `new` alone. Any other button that had `new` or `alias` gets what `button` had in exchange.
fn swap<Source: Copy + PartialEq>(
    chosen: &mut BTreeMap<Button, Vec<Source>>,
    in_force: &[(Source, Button)],
    button: Button,
    new: Source,
    alias: Source,
) -> Vec<Button> {
    let is_taken = |source: &Source| [new, alias].contains(source);
    let is_shared =
        |source: &Source| in_force.iter().any(|(from, to)| from == source && *to != button);
    let old = bound_to(in_force, button).into_iter().find(|it| !is_taken(it) && !is_shared(it));
    let mut losers = Vec::new();
    for other in Button::all().filter(|&other| other != button) {
        let mut sources = bound_to(in_force, other);
        let Some(place) = sources.iter().position(is_taken) else { continue };
        sources.retain(|source| !is_taken(source));
        sources.splice(place..place, old);
        chosen.insert(other, sources);
        losers.push(other);
    }
    chosen.insert(button, vec![new]);
    losers
}
