//! Rebinding keys in the middle of a run.
//!
//! The console's key map is part of the run's setup, which a tape stores once, so it cannot change before a restart.
//! A new binding needs no such change, since [`Devices`](super::Devices) press the button themselves. An old one would
//! go on pressing its button through the map, so that key is left out of the input.

use cartwheel_machine::{Button, Input, Key};

use super::Session;

impl Session {
    /// Takes note that the player's keys now press `key_buttons`, and that the next run is to have `key_map`. Gives the
    /// keys that the cart has asked about, and will not see until then.
    pub fn rebind_keys(&mut self, key_buttons: &[(Key, Button)], key_map: [u8; 32]) -> Vec<Key> {
        self.next_key_map = Some(key_map);
        let asked = self.console().asked().keys;
        let mut unbound = self.options.setup.key_buttons();
        unbound.retain(|pair| !key_buttons.contains(pair));
        let keys = unbound.into_iter().map(|(key, _)| key);
        keys.filter(|key| asked >> key.code() & 1 == 1).collect()
    }

    pub(super) fn without_unbound_keys(&self, mut live: Input) -> Input {
        if self.next_key_map.is_none() {
            return live;
        }
        let mapped = self.options.setup.key_buttons();
        let is_unbound = |key| mapped.iter().any(|&(from, to)| from == key && !live.is_down(to));
        let held = live.keys.into_iter().filter_map(Key::from_code);
        live.keys =
            held.filter(|&key| !is_unbound(key)).fold(Input::default(), Input::with_key).keys;
        live
    }
}
