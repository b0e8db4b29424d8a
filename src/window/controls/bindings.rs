//! Which keys and pad controls press the console's buttons and work the player's shortcuts.

use cartwheel_machine::bindings::{ButtonMap, GameControls, PadControl};
use cartwheel_machine::{Button, Key};

use super::choices::{Choices, bound_to};
use super::layout::Press;

/// What a shortcut does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Menu,
    Snap,
    Stats,
    Viewer,
    Slow,
    Restart,
    Replay,
    Pause,
    Mark,
    Rewind,
    Forward,
    Gif,
    Mute,
    Fullscreen,
    Screenshot,
}

impl Action {
    /// Whether it serves to make a game, more than to play one.
    fn is_for_developers(self) -> bool {
        !matches!(self, Self::Menu | Self::Gif | Self::Mute | Self::Fullscreen | Self::Screenshot)
    }
}

/// Each action's name in the config file, its words in the pause menu, and its default keys.
/// Carts hardly ever read the function keys.
pub const ACTIONS: [(Action, &str, &str, &[&str]); 15] = [
    (Action::Menu, "menu", "this menu", &["escape", "f1"]),
    (Action::Snap, "snap", "keep the play as a tape", &["f2"]),
    (Action::Stats, "stats", "frame statistics", &["f3"]),
    (Action::Viewer, "viewer", "view art and sound", &["shift+f3"]),
    (Action::Slow, "slow", "slow motion", &["f4"]),
    (Action::Restart, "restart", "restart", &["f5"]),
    (Action::Replay, "replay", "replay all input", &["shift+f5"]),
    (Action::Pause, "pause", "pause", &["f6"]),
    (Action::Mark, "mark", "set or clear the mark", &["shift+f6"]),
    (Action::Rewind, "rewind", "rewind, step back", &["f7"]),
    (Action::Forward, "forward", "fast forward, step on", &["f8"]),
    (Action::Gif, "gif", "GIF of the last 10 s", &["f9"]),
    (Action::Mute, "mute", "mute", &["f10"]),
    (Action::Fullscreen, "fullscreen", "full screen", &["f11", "alt+return"]),
    (Action::Screenshot, "screenshot", "screenshot", &["f12"]),
];

/// A key, with the modifier that must be held for it, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chord {
    pub modifier: Option<Key>,
    pub key: Key,
}

impl Chord {
    /// Reads `f5` or `shift+f5`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (modifier, key) = match name.split_once('+') {
            Some((modifier @ ("ctrl" | "shift" | "alt"), key)) => (Key::from_name(modifier), key),
            _ => (None, name),
        };
        Some(Self { modifier, key: Key::from_name(key)? })
    }
}

impl std::fmt::Display for Chord {
    /// The chord as a keyboard labels it.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let label = |key: Key| match key.name() {
            "escape" => "Esc".to_owned(),
            "return" => "Enter".to_owned(),
            "numpadplus" => "Num +".to_owned(),
            "numpadminus" => "Num -".to_owned(),
            "numpadmultiply" => "Num *".to_owned(),
            "numpaddivide" => "Num /".to_owned(),
            "numpadperiod" => "Num .".to_owned(),
            "numpadenter" => "Num Enter".to_owned(),
            name if name.starts_with("numpad") => name.replace("numpad", "Num "),
            name => name[..1].to_uppercase() + &name[1..],
        };
        if let Some(modifier) = self.modifier {
            write!(f, "{}+", label(modifier))?;
        }
        f.write_str(&label(self.key))
    }
}

/// The bindings in force. From the lowest, their layers are the usual ones, the game's tags, the config file, and what
/// the player has chosen for this game.
#[derive(Clone, Debug, PartialEq)]
pub struct Bindings {
    /// What the layers come to. [`Self::for_game`] brings it up to date.
    pub buttons: ButtonMap,
    pub key_actions: Vec<(Chord, Action)>,
    pub pad_actions: Vec<(PadControl, Action)>,
    /// The config file's layer.
    pub configured: Choices,
    chosen: Choices,
    is_for_players: bool,
}

impl Default for Bindings {
    fn default() -> Self {
        let chords = ACTIONS.into_iter().flat_map(|(action, _, _, names)| {
            names.iter().filter_map(move |name| Some((Chord::from_name(name)?, action)))
        });
        Self {
            buttons: ButtonMap::default(),
            key_actions: chords.collect(),
            pad_actions: vec![(PadControl::Start, Action::Menu)],
            configured: Choices::default(),
            chosen: Choices::default(),
            is_for_players: false,
        }
    }
}

impl Bindings {
    /// The same config file, in a game with these `tags` whose player has `chosen` so.
    pub fn for_game(mut self, tags: &GameControls, chosen: Choices) -> Self {
        let (usual, of_game) = (ButtonMap::default(), tags.button_map());
        let mut map = of_game.clone();
        // A config file may give one of the usual keys a second use, but takes any other for itself.
        map.keys.retain(|pair| usual.keys.contains(pair) || !self.config_uses_key(pair.0));
        map.spare_keys.retain(|&(key, _)| !self.config_uses_key(key));
        map.pad.retain(|&(control, button)| {
            usual.pad.contains(&(control, button)) || !self.config_uses_control(control, button)
        });
        self.configured.bind_in(&mut map);
        chosen.free_in(&mut map);
        chosen.bind_in(&mut map);

        // A button that has lost all that the game gave it goes back to its usual binding, if that is free.
        let layers = [&self.configured, &chosen];
        let mut keys = usual.keys;
        keys.retain(|&(key, button)| {
            !bound_to(&of_game.keys, button).is_empty()
                && layers.iter().all(|layer| !layer.keys.contains_key(&button))
                && map.keys.iter().all(|&(from, to)| from != key && to != button)
                && !self.config_uses_key(key)
        });
        let mut controls = usual.pad;
        controls.retain(|&(control, button)| {
            let mut own = map.pad.iter().filter(|(_, to)| to.player() == button.player());
            !bound_to(&of_game.pad, button).is_empty()
                && layers.iter().all(|layer| !layer.pad.contains_key(&button))
                && own.all(|&(from, to)| from != control && to != button)
                && !self.config_uses_control(control, button)
        });
        map.keys.extend(keys);
        map.pad.extend(controls);
        self.buttons = map;
        self.chosen = chosen;
        self
    }

    fn config_uses_key(&self, key: Key) -> bool {
        let plain = Chord { modifier: None, key };
        let usual = Self::default().key_actions;
        let mut shortcuts = self.key_actions.iter().filter(|(chord, _)| *chord == plain);
        self.configured.has_key(key) || shortcuts.any(|shortcut| !usual.contains(shortcut))
    }

    /// On the pad of the player whose `button` this is.
    fn config_uses_control(&self, control: PadControl, button: Button) -> bool {
        self.configured.has_control(button.player(), control) || self.pad_action(control).is_some()
    }

    pub fn chosen(&self) -> &Choices {
        &self.chosen
    }

    /// The console's key for a press, while the cart has asked about `keys_read`.
    pub fn key_meant(&self, press: Press, keys_read: u128) -> Key {
        // A key that was chosen by pressing it is that one key, wherever its US name is found.
        let is_by_name = |key: &Key| !self.chosen.marks.contains_key(key) || has(keys_read, *key);
        let mark = press.namesake().filter(is_by_name).unwrap_or(press.position);
        self.buttons.key_meant(press.position, mark, keys_read)
    }

    /// Bit n is set if the key with code n is bound to a button.
    pub fn keys_of_buttons(&self) -> u128 {
        self.buttons.keys.iter().fold(0, |all, (key, _)| all | 1 << key.code())
    }

    pub fn pad_action(&self, control: PadControl) -> Option<Action> {
        self.pad_actions.iter().find(|(from, _)| *from == control).map(|&(_, action)| action)
    }

    /// What a control of any pad does in the menu and the viewer.
    pub fn menu_button(&self, control: PadControl) -> Option<Button> {
        self.menu_pad().into_iter().find(|(from, _)| *from == control).map(|(_, button)| button)
    }

    pub fn menu_control(&self, button: Button) -> Option<PadControl> {
        bound_to(&self.menu_pad(), button).first().copied()
    }

    /// Neither a game nor rebinding changes it, so that there is always a way to undo what they did.
    fn menu_pad(&self) -> Vec<(PadControl, Button)> {
        let mut map = ButtonMap::default();
        self.configured.bind_in(&mut map);
        map.pad.retain(|(_, button)| button.player() == 0);
        map.pad
    }

    /// Takes the developer's shortcuts away, whatever they are bound to.
    pub fn restrict_to_players(&mut self) {
        self.is_for_players = true;
        self.key_actions.retain(|(_, action)| !action.is_for_developers());
        self.pad_actions.retain(|(_, action)| !action.is_for_developers());
    }

    pub fn is_for_players(&self) -> bool {
        self.is_for_players
    }

    /// Whether there is such a shortcut, with a key or without.
    pub fn offers(&self, action: Action) -> bool {
        !(self.is_for_players && action.is_for_developers())
    }

    /// The shortcut that pressing `key` works. In `held` and `claimed`, bit n is the key with code
    /// n. A key that the cart has claimed is a shortcut only with Shift.
    pub fn action(&self, key: Key, held: u128, claimed: u128) -> Option<Action> {
        let is_held = |name| Key::from_name(name).is_some_and(|key| has(held, key));
        let mut chords = self.key_actions.iter().filter(|(chord, _)| chord.key == key);
        let modified = chords.clone().find(|&&(chord, action)| {
            chord.modifier.is_some_and(|m| has(held, m)) && !gives_way(chord, action, claimed)
        });
        // With Alt it is the desktop's shortcut, as Alt+F4 is.
        let is_free = !is_held("alt") && (!has(claimed, key) || is_held("shift"));
        let plain = chords.find(|(chord, _)| chord.modifier.is_none() && is_free);
        modified.or(plain).map(|&(_, action)| action)
    }

    /// The keys that work `action` while the cart has claimed these, as the player should read them.
    pub fn labels(&self, action: Action, claimed: u128) -> Vec<String> {
        let chords = self.key_actions.iter().filter(|(_, bound)| *bound == action);
        let (free, taken): (Vec<Chord>, _) = chords
            .map(|&(chord, _)| chord)
            .filter(|&chord| !gives_way(chord, action, claimed))
            .partition(|chord| chord.modifier.is_some() || !has(claimed, chord.key));
        let shift = Key::from_name("shift");
        let shifted = taken.into_iter().map(|chord| Chord { modifier: shift, ..chord });
        let usable = if free.is_empty() { shifted.collect() } else { free };
        usable.iter().map(Chord::to_string).collect()
    }

    /// How to replay all input. With a mark, the key alone would go back only to that.
    pub fn replay_offer(&self, has_mark: bool) -> String {
        let offer = format!("{} replays your input", self.label(Action::Replay));
        match has_mark {
            true => format!("{} clears the mark, and then {offer}", self.label(Action::Mark)),
            false => offer,
        }
    }

    /// One key for `action`, to name in a hint.
    pub fn label(&self, action: Action) -> String {
        self.labels(action, 0).into_iter().next().unwrap_or_else(|| "(no key)".into())
    }
}

/// Shift with a claimed key is the only way to that key's own shortcut, so the viewer and the mark, which the
/// menu and the prompt offer too, leave it alone.
fn gives_way(chord: Chord, action: Action, claimed: u128) -> bool {
    matches!(action, Action::Viewer | Action::Mark)
        && chord.modifier == Key::from_name("shift")
        && has(claimed, chord.key)
}

fn has(keys: u128, key: Key) -> bool {
    keys >> key.code() & 1 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(names: &[&str]) -> u128 {
        names.iter().map(|name| 1 << Key::from_name(name).unwrap().code()).sum()
    }

    fn action(key: &str, held: &[&str], claimed: &[&str]) -> Option<Action> {
        Bindings::default().action(Key::from_name(key).unwrap(), bits(held), bits(claimed))
    }

    #[test]
    fn every_default_shortcut_is_bound() {
        let named: usize = ACTIONS.iter().map(|(.., keys)| keys.len()).sum();
        assert_eq!(Bindings::default().key_actions.len(), named);
    }

    #[test]
    fn a_cart_that_reads_a_key_gets_it_and_shift_still_reaches_the_shortcut() {
        assert_eq!(action("escape", &[], &[]), Some(Action::Menu));
        assert_eq!(action("escape", &[], &["escape"]), None);
        assert_eq!(action("f1", &[], &["escape"]), Some(Action::Menu));
        assert_eq!(action("f1", &["shift"], &["escape", "f1"]), Some(Action::Menu));
        assert_eq!(Bindings::default().labels(Action::Menu, bits(&["escape"])), ["F1"]);
        assert_eq!(Bindings::default().labels(Action::Stats, bits(&["f3"])), ["Shift+F3"]);
    }

    #[test]
    fn the_viewer_takes_no_key_that_had_a_use() {
        assert_eq!(action("f3", &["shift"], &[]), Some(Action::Viewer));
        assert_eq!(action("f3", &["shift"], &["f3"]), Some(Action::Stats));
        assert!(Bindings::default().labels(Action::Viewer, bits(&["f3"])).is_empty());
    }

    #[test]
    fn the_mark_leaves_a_way_to_pause_a_cart_that_reads_f6() {
        assert_eq!(action("f6", &["shift"], &[]), Some(Action::Mark));
        assert_eq!(action("f6", &["shift"], &["f6"]), Some(Action::Pause));
    }

    #[test]
    fn a_chord_wins_over_its_plain_key() {
        assert_eq!(action("f5", &["shift"], &[]), Some(Action::Replay));
        assert_eq!(action("return", &["alt"], &["return"]), Some(Action::Fullscreen));
        assert_eq!(action("return", &[], &[]), None);
        assert_eq!(action("f4", &["alt"], &[]), None);
    }
}
