//! The tags with which a game names its actions and chooses its own default bindings:
//!
//! ```lua
//! -- button.a: hop
//! -- button.b: brake [x, shift, pad.l1]
//! -- button.p2.a: [q]
//! ```

use std::collections::BTreeMap;

use super::{ButtonMap, PadControl};
use crate::cart::Fault;
use crate::cart::header::opening_tags;
use crate::text::{printable, quote, unknown};
use crate::{Button, Key};

/// In characters. It must fit in a menu's row.
const LONGEST_NAME: usize = 24;

/// What a cart's `button` tags say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GameControls {
    /// A tag that names no player comes before one for player 1, which overrides it.
    tags: BTreeMap<(Players, Button), Tag>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Players {
    All,
    One,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Tag {
    action: String,
    keys: Vec<Key>,
    pad: Vec<PadControl>,
}

impl GameControls {
    /// A tag with a mistake is left out with a warning, as it may be a mere comment.
    pub fn of(code: &[u8], warnings: &mut Vec<Fault>) -> Self {
        let mut controls = Self::default();
        for tag in opening_tags(code) {
            let name = tag.name.to_lowercase();
            let Some(target) = name.strip_prefix("button.") else { continue };
            if let Err(cause) = controls.add(target, tag.value) {
                warnings.push(Fault::at(tag.line, format!("this tag is ignored: {cause}")));
            }
        }
        controls
    }

    /// What the button does in this game, if it says. Safe to print on a terminal.
    pub fn action(&self, button: Button) -> Option<&str> {
        let places = [(Players::One, button), (Players::All, button.of_player(0))];
        let actions = places.into_iter().filter_map(|place| self.tags.get(&place));
        actions.map(|tag| tag.action.as_str()).find(|action| !action.is_empty())
    }

    /// The usual bindings, with this game's in their place.
    pub fn button_map(&self) -> ButtonMap {
        let mut map = ButtonMap::default();
        let players_of = |players, button: Button| match players {
            Players::All => 0..4,
            Players::One => button.player()..button.player() + 1,
        };
        // All are freed first, so that two tags can share a key.
        for (&(players, button), tag) in &self.tags {
            map.free_keys(&tag.keys);
            players_of(players, button).for_each(|player| map.free_pad(player, &tag.pad));
        }
        for (&(players, button), tag) in &self.tags {
            if !tag.keys.is_empty() {
                map.bind_keys(button, &tag.keys);
            }
            for player in players_of(players, button).filter(|_| !tag.pad.is_empty()) {
                map.bind_pad(button.of_player(player), &tag.pad);
            }
        }
        map
    }

    fn add(&mut self, target: &str, value: &str) -> Result<(), String> {
        let button =
            Button::from_name(target).ok_or_else(|| unknown("button", target, Button::all()))?;
        let place = (if target.contains('.') { Players::One } else { Players::All }, button);
        if self.tags.contains_key(&place) {
            return Err(format!("there is already one for `button.{target}`"));
        }
        self.tags.insert(place, Tag::parse(value)?);
        Ok(())
    }
}

impl Tag {
    fn parse(value: &str) -> Result<Self, String> {
        let value =
            value.split_once(" --").map_or(value, |(before_remark, _)| before_remark).trim();
        let (action, list) = match value.split_once('[') {
            Some((action, rest)) => (action, rest.strip_suffix(']').ok_or("it must end with `]`")?),
            None => (value, ""),
        };
        let action = action.trim();
        if action.chars().count() > LONGEST_NAME {
            return Err(format!("{} has more than {LONGEST_NAME} characters", quote(action)));
        }
        let mut tag = Self { action: printable(action), ..Self::default() };
        for name in list.to_lowercase().split([',', ' ', '\t']).filter(|name| !name.is_empty()) {
            match (Key::from_name(name), name.strip_prefix("pad.").and_then(PadControl::from_name))
            {
                (Some(key), _) => tag.keys.push(key),
                (_, Some(PadControl::Start)) => return Err("`pad.start` opens the menu".into()),
                (_, Some(control)) => tag.pad.push(control),
                _ => {
                    let keys = Key::all().map(|key| key.name().to_owned());
                    let controls = PadControl::NAMED.map(|(_, name)| format!("pad.{name}"));
                    return Err(unknown("key or pad control", name, keys.chain(controls)));
                }
            }
        }
        Ok(tag)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(code: &str) -> (GameControls, Vec<String>) {
        let mut warnings = Vec::new();
        let controls = GameControls::of(code.as_bytes(), &mut warnings);
        (controls, warnings.iter().map(|fault| fault.describe("game.lua")).collect())
    }

    fn bound<Source: Copy>(pairs: &[(Source, Button)], button: &str) -> Vec<Source> {
        let button = Button::from_name(button).unwrap();
        pairs.iter().filter(|(_, to)| *to == button).map(|&(from, _)| from).collect()
    }

    #[test]
    fn an_action_is_every_players_unless_one_has_its_own() {
        let (controls, warnings) =
            parse("-- button.a: hop -- or swim\r\n--Button.P2.A: fly\n-- button.p3.a: [q]\n");
        let action = |name| controls.action(Button::from_name(name).unwrap());
        let expected = [Some("hop"), Some("fly"), Some("hop"), None];
        assert_eq!((["a", "p2.a", "p3.a", "b"].map(action), warnings.len()), (expected, 0));
    }

    #[test]
    fn a_games_bindings_replace_the_usual_ones_of_their_kind() {
        let code =
            "-- button.a: hop [Space, x]\n-- button.left: [a left]\n-- button.y: [pad.east]\n";
        let map = parse(code).0.button_map();
        let keys = |button| bound(&map.keys, button).into_iter().map(Key::name).collect::<Vec<_>>();
        assert_eq!([keys("a"), keys("left")].concat(), ["space", "x", "a", "left"]);
        assert_eq!([keys("b"), keys("x"), keys("y")].concat(), ["s"]);
        assert_eq!(bound(&map.pad, "a"), [PadControl::South]);
        assert_eq!([bound(&map.pad, "p4.y"), bound(&map.pad, "p4.b")].concat(), [PadControl::East]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_changes_nothing() {
        for (tag, cause) in [
            ("button.lfet: go", "unknown button `lfet`; did you mean `left`?"),
            ("button.a: hop [spcae]", "did you mean `space`?"),
            ("button.a: hop [south]", "unknown key or pad control `south`"),
            ("button.a: hop [z", "it must end with `]`"),
            ("button.a: [pad.start]", "`pad.start` opens the menu"),
            ("button.a: hop over the river and far away", "more than 24 characters"),
        ] {
            let (controls, warnings) = parse(&format!("-- title: Hop\n-- {tag}\n"));
            assert_eq!(controls, GameControls::default());
            assert!(
                warnings[0].starts_with("game.lua:2: ") && warnings[0].contains(cause),
                "{warnings:?}"
            );
        }
        assert!(parse("-- button.a: hop\n-- button.a: fly\n").1[0].contains("already one"));
    }
}
