//! Which keys and pad controls press the console's buttons for a person who plays.
//!
//! None of it reaches a tape's playing: a front end turns keys into buttons before a frame gets its input.
//! `page/bindings.js` in the web crate follows the same rules.

mod pad_control;
mod tags;

use crate::{Button, Key, Setup};

pub use pad_control::PadControl;
pub use tags::GameControls;

/// Player 2's directions and A, B, X, Y. They have the shapes of player 1's, and the same places on German and French
/// keyboards.
const SECOND_PLAYER: [&str; 8] = ["i", "k", "j", "l", "v", "b", "f", "g"];

/// Bit n is set for each letter's code n.
const LETTERS: u128 = (1 << 27) - 2;

/// The bindings of all four players. The first binding of a button is the one that labels name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ButtonMap {
    pub keys: Vec<(Key, Button)>,
    /// Keys that nobody has chosen, and that give way to any other use of them.
    pub spare_keys: Vec<(Key, Button)>,
    /// The first pad is player 1, and so on.
    pub pad: Vec<(PadControl, Button)>,
}

impl Default for ButtonMap {
    fn default() -> Self {
        use PadControl::*;
        let layout: [&[PadControl]; 8] = [
            &[DpadUp, LeftStickUp],
            &[DpadDown, LeftStickDown],
            &[DpadLeft, LeftStickLeft],
            &[DpadRight, LeftStickRight],
            &[South],
            &[East],
            &[West],
            &[North],
        ];
        let pad = Button::all().zip(layout.into_iter().cycle());
        let spare_keys = SECOND_PLAYER.into_iter().filter_map(Key::from_name);
        Self {
            keys: Setup::default().key_buttons(),
            spare_keys: spare_keys.zip(Button::all().skip(8)).collect(),
            pad: pad.flat_map(|(to, from)| from.iter().map(move |&it| (it, to))).collect(),
        }
    }
}

impl ButtonMap {
    /// Makes `keys` the only ones for `button`. Other buttons that have them keep them.
    pub fn bind_keys(&mut self, button: Button, keys: &[Key]) {
        self.spare_keys.retain(|(_, bound)| *bound != button);
        self.keys.retain(|(_, bound)| *bound != button);
        self.keys.splice(..0, keys.iter().map(|&key| (key, button)));
    }

    /// The same for a pad.
    pub fn bind_pad(&mut self, button: Button, controls: &[PadControl]) {
        self.pad.retain(|(_, bound)| *bound != button);
        self.pad.splice(..0, controls.iter().map(|&control| (control, button)));
    }

    /// Takes `keys` from every button.
    pub fn free_keys(&mut self, keys: &[Key]) {
        self.keys.retain(|(key, _)| !keys.contains(key));
        self.spare_keys.retain(|(key, _)| !keys.contains(key));
    }

    /// Takes `controls` from every button of a player, counted from 0.
    pub fn free_pad(&mut self, player: u8, controls: &[PadControl]) {
        self.pad.retain(|(control, bound)| bound.player() != player || !controls.contains(control));
    }

    /// The keys in force while the cart has asked about `keys_read`, in which bit n is the key with code n.
    pub fn key_buttons(&self, keys_read: u128) -> Vec<(Key, Button)> {
        let is_free = |key: Key| !self.binds(key) && !has_own_use(keys_read, key);
        let spare = self.spare_keys.iter().filter(|(key, _)| is_free(*key));
        self.keys.iter().chain(spare).copied().collect()
    }

    /// The console's own mapping, which has room for one key for each button.
    pub fn key_map(&self) -> [u8; 32] {
        let mut map = [0; 32];
        for (key, button) in self.keys.iter().rev() {
            map[usize::from(button.id())] = key.code();
        }
        map
    }

    /// The console's key for the host's key at `position`, whose cap shows `mark`.
    ///
    /// Keys go by position, so that WASD keeps its shape. But a game says "Z" and means the cap, so the mark counts
    /// where the game has more use for it: on a German keyboard, both Y and Z are then the console's Z.
    pub fn key_meant(&self, position: Key, mark: Key, keys_read: u128) -> Key {
        let need = |key: Key| {
            let is_spare = self.spare_keys.iter().any(|(spare, _)| *spare == key);
            (self.binds(key) || keys_read >> key.code() & 1 == 1, is_spare)
        };
        let ((needs_position, position_is_spare), (needs_mark, mark_is_spare)) =
            (need(position), need(mark));
        let follows_mark = !needs_position && (needs_mark || mark_is_spare && !position_is_spare);
        if follows_mark { mark } else { position }
    }

    fn binds(&self, key: Key) -> bool {
        self.keys.iter().any(|(bound, _)| *bound == key)
    }
}

/// A cart that reads every letter takes a name or waits for any key, and has no use for this one in particular.
fn has_own_use(keys_read: u128, key: Key) -> bool {
    keys_read >> key.code() & 1 == 1 && keys_read & LETTERS != LETTERS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> Key {
        Key::from_name(name).unwrap()
    }

    fn read(names: &[&str]) -> u128 {
        names.iter().map(|name| 1 << key(name).code()).sum()
    }

    fn pressed_by(map: &ButtonMap, name: &str, keys_read: u128) -> Vec<String> {
        let pairs = map.key_buttons(keys_read).into_iter();
        pairs.filter(|(from, _)| *from == key(name)).map(|(_, to)| to.to_string()).collect()
    }

    #[test]
    fn the_second_player_has_keys_that_are_no_part_of_a_run() {
        let map = ButtonMap::default();
        assert_eq!(pressed_by(&map, "j", 0), ["p2.left"]);
        assert_eq!(pressed_by(&map, "v", 0), ["p2.a"]);
        assert_eq!(map.key_map(), Setup::default().key_map);
    }

    #[test]
    fn the_second_players_keys_give_way_to_any_other_use() {
        let mut map = ButtonMap::default();
        assert!(pressed_by(&map, "j", read(&["j"])).is_empty());
        assert_eq!(pressed_by(&map, "j", LETTERS), ["p2.left"]);
        map.bind_keys(Button::A, &[key("j")]);
        assert_eq!(pressed_by(&map, "j", 0), ["a"]);
    }

    #[test]
    fn a_keys_mark_counts_only_where_the_game_has_more_use_for_it() {
        let meant = |position, mark, names| {
            ButtonMap::default().key_meant(key(position), key(mark), read(names)).name()
        };
        assert_eq!([meant("y", "z", &[]), meant("z", "y", &[])], ["z", "z"], "German");
        assert_eq!([meant("w", "z", &[]), meant("q", "a", &[])], ["z", "a"], "French");
        assert_eq!(meant("w", "z", &["w", "a", "s", "d"]), "w", "WASD on a French keyboard");
        assert_eq!(meant("semicolon", "m", &["m"]), "m", "a key that the cart reads");
        assert_eq!(meant("b", "x", &[]), "x", "Dvorak's X, on a key of player 2");
        assert_eq!(meant("s", "i", &[]), "s", "player 2's mark on a key of player 1");
    }
}
