//! Which keys and pad controls press the console's buttons and work the player's shortcuts.

use cartwheel_machine::{Button, Key, Setup};

use super::pads::PadControl;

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
            name => name[..1].to_uppercase() + &name[1..],
        };
        if let Some(modifier) = self.modifier {
            write!(f, "{}+", label(modifier))?;
        }
        f.write_str(&label(self.key))
    }
}

/// The bindings in force: the defaults, with the config file's changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Bindings {
    pub key_buttons: Vec<(Key, Button)>,
    pub key_actions: Vec<(Chord, Action)>,
    /// The first pad is player 1, and so on.
    pub pad_buttons: Vec<(PadControl, Button)>,
    pub pad_actions: Vec<(PadControl, Action)>,
    is_for_players: bool,
}

impl Default for Bindings {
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
        let chords = ACTIONS.into_iter().flat_map(|(action, _, _, names)| {
            names.iter().filter_map(move |name| Some((Chord::from_name(name)?, action)))
        });
        Self {
            key_buttons: Setup::default().key_buttons(),
            key_actions: chords.collect(),
            pad_buttons: pad.flat_map(|(to, from)| from.iter().map(move |&c| (c, to))).collect(),
            pad_actions: vec![(Start, Action::Menu)],
            is_for_players: false,
        }
    }
}

impl Bindings {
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

    /// The console's own mapping, which has room for one key per button.
    pub fn key_map(&self) -> [u8; 32] {
        let mut map = [0; 32];
        for (key, button) in self.key_buttons.iter().rev() {
            map[usize::from(button.id())] = key.code();
        }
        map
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
    fn the_default_keys_are_those_of_a_headless_run() {
        assert_eq!(Bindings::default().key_map(), Setup::default().key_map);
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
