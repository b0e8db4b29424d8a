//! The config file: scale, volume, and bindings for keys, pads and shortcuts.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use cartwheel_machine::bindings::{GameControls, PadControl};
use cartwheel_machine::encoding::decode;
use cartwheel_machine::text::unknown;
use cartwheel_machine::{Button, Key};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::args::WindowArgs;
use super::controls::bindings::{ACTIONS, Action, Bindings, Chord};
use super::controls::choices::Choices;
use crate::host::files::{read_limited, write_whole};

pub const MAX_SCALE: u8 = 32;
const SETTINGS: [&str; 6] = ["scale", "volume", "fullscreen", "keys", "pad", "shortcuts"];

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub scale: Option<u8>,
    /// From 0 to 100.
    pub volume: u8,
    pub fullscreen: bool,
    pub bindings: Bindings,
}

impl Default for Config {
    fn default() -> Self {
        Self { scale: None, volume: 100, fullscreen: false, bindings: Bindings::default() }
    }
}

impl Config {
    /// Where this platform keeps the file.
    pub fn usual_path() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("cartwheel").join("config.toml"))
    }

    /// Reads the file. A missing one holds the defaults.
    pub fn load(path: &Path) -> Result<Self, String> {
        let config = read(path).and_then(|text| Self::parse(&text));
        config.map_err(|cause| format!("{}: {}", path.display(), cause.trim_end()))
    }

    /// These settings, with the flags that override them.
    pub fn under_flags(self, args: &WindowArgs) -> Self {
        Self {
            scale: args.scale.or(self.scale),
            volume: args.volume.unwrap_or(self.volume),
            fullscreen: self.fullscreen || args.fullscreen,
            bindings: self.bindings,
        }
    }

    /// Changes the file's volume, and leaves the rest of it as its owner wrote it.
    pub fn store_volume(path: &Path, volume: u8) -> Result<(), String> {
        let store = || {
            let text = read(path)?;
            let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
            let mut value = Value::from(i64::from(volume));
            if let Some(old) = document.get("volume").and_then(Item::as_value) {
                *value.decor_mut() = old.decor().clone();
            }
            document["volume"] = value.into();
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let text: String =
                document.to_string().lines().flat_map(|line| [line, line_end]).collect();
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            folder.and_then(|()| write_whole(path, text.as_bytes())).map_err(|e| e.to_string())
        };
        store().map_err(|cause| format!("cannot keep the volume in {}: {cause}", path.display()))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut config = Self::default();
        for (name, value) in text.parse::<DocumentMut>().map_err(|error| error.to_string())?.iter()
        {
            match name {
                "scale" => config.scale = Some(number(name, value, 1, MAX_SCALE)?),
                "volume" => config.volume = number(name, value, 0, 100)?,
                "fullscreen" => {
                    config.fullscreen =
                        value.as_bool().ok_or("`fullscreen` must be true or false")?
                }
                "keys" | "pad" | "shortcuts" => {
                    let table = value.as_table_like().ok_or(format!("write `[{name}]`"))?;
                    for (target, names) in entries(table, "")? {
                        let bound = bind(&mut config.bindings, name, &target, &names);
                        bound.map_err(|cause| format!("[{name}] {target}: {cause}"))?;
                    }
                }
                _ => return Err(unknown("setting", name, SETTINGS)),
            }
        }
        config.bindings = config.bindings.for_game(&GameControls::default(), Choices::default());
        Ok(config)
    }
}

/// A missing file is empty.
pub fn read(path: &Path) -> Result<String, String> {
    match read_limited(path, 1 << 20, "a config file") {
        Ok(bytes) => {
            String::from_utf8(decode(&bytes).into()).map_err(|_| "it is not UTF-8 text".into())
        }
        Err(e) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&e.kind()) => {
            Ok(String::new())
        }
        Err(error) => Err(error.to_string()),
    }
}

fn number(name: &str, value: &Item, least: u8, most: u8) -> Result<u8, String> {
    let number = value.as_integer().and_then(|number| u8::try_from(number).ok());
    let wanted = || format!("`{name}` must be a whole number from {least} to {most}");
    number.filter(|number| (least..=most).contains(number)).ok_or_else(wanted)
}

/// Each `target = "name"` or `target = ["name", ...]` in lower case. Dotted targets such as
/// `p2.up` come last, so that they override plain ones. The order in the file makes no difference.
pub fn entries(table: &dyn TableLike, prefix: &str) -> Result<Vec<(String, Vec<String>)>, String> {
    let mut found = Vec::new();
    for (key, item) in table.iter().collect::<std::collections::BTreeMap<_, _>>() {
        let target = format!("{prefix}{}", key.to_lowercase());
        if let Some(inner) = item.as_table_like() {
            found.extend(entries(inner, &format!("{target}."))?);
            continue;
        }
        let names: Option<_> = match item.as_array() {
            Some(values) => {
                values.iter().map(|name| name.as_str().map(str::to_lowercase)).collect()
            }
            None => item.as_str().map(|name| vec![name.to_lowercase()]),
        };
        let names = names.ok_or(format!("`{target}` needs a name in quotes, or a list of them"))?;
        found.push((target, names));
    }
    found.sort_by_key(|(target, _)| target.contains('.'));
    Ok(found)
}

fn bind(
    bindings: &mut Bindings,
    table: &str,
    target: &str,
    names: &[String],
) -> Result<(), String> {
    let action = ACTIONS.iter().find(|(_, name, ..)| *name == target).map(|&(action, ..)| action);
    let actions = ACTIONS.map(|(_, name, ..)| name.to_owned());
    let chord = |name: &str| Chord::from_name(name).ok_or_else(|| no_key(name));
    match (table, action) {
        ("pad", Some(action)) => rebind(&mut bindings.pad_actions, action, names, control),
        ("pad", None) if Button::from_name(target).is_none() => {
            let buttons = Button::all().map(|button| button.to_string());
            Err(unknown("button or shortcut", target, buttons.chain(actions)))
        }
        ("keys" | "pad", _) => choose(&mut bindings.configured, table, target, names),
        (_, Some(action)) => rebind(&mut bindings.key_actions, action, names, chord),
        (_, None) => Err(unknown("shortcut", target, actions)),
    }
}

/// Takes one line for a button, from the `table` that is called `keys` or `pad`.
pub fn choose(
    choices: &mut Choices,
    table: &str,
    target: &str,
    names: &[String],
) -> Result<(), String> {
    let button =
        Button::from_name(target).ok_or_else(|| unknown("button", target, Button::all()))?;
    if table == "keys" {
        let keys = names.iter().map(|name| Key::from_name(name).ok_or_else(|| no_key(name)));
        choices.keys.insert(button, keys.collect::<Result<_, _>>()?);
        return Ok(());
    }
    let controls: Vec<_> = names.iter().map(|name| control(name)).collect::<Result<_, _>>()?;
    // A button without a player, such as `a`, is meant for every pad.
    let players = if target.contains('.') { button.player()..button.player() + 1 } else { 0..4 };
    choices.pad.extend(players.map(|player| (button.of_player(player), controls.clone())));
    Ok(())
}

fn no_key(name: &str) -> String {
    unknown("key", name, Key::all().map(Key::name))
}

fn control(name: &str) -> Result<PadControl, String> {
    let known = PadControl::NAMED.map(|(_, known)| known);
    PadControl::from_name(name).ok_or_else(|| unknown("pad control", name, known))
}

/// Replaces what is bound to `target`. The new bindings go first, so they win over defaults.
fn rebind<Source>(
    bindings: &mut Vec<(Source, Action)>,
    target: Action,
    names: &[String],
    source: impl Fn(&str) -> Result<Source, String>,
) -> Result<(), String> {
    bindings.retain(|(_, bound)| *bound != target);
    for name in names.iter().rev() {
        bindings.insert(0, (source(name)?, target));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::controls::choices::bound_to;

    fn bound<S: Copy>(bindings: &[(S, Button)], button: &str) -> Vec<S> {
        bound_to(bindings, Button::from_name(button).unwrap())
    }

    #[test]
    fn the_example_in_the_manual_does_what_it_says() {
        let manual = include_str!("../../docs/player.md");
        let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
        let Config { scale, volume, bindings, .. } = Config::parse(example).unwrap();
        assert_eq!((scale, volume), (Some(5), 70));
        let key = |name| Key::from_name(name).unwrap();
        assert_eq!(bound(&bindings.buttons.keys, "a"), [key("z"), key("space")]);
        assert_eq!(bound(&bindings.buttons.keys, "b"), [key("x")]);
        assert_eq!(bindings.buttons.key_map()[8], key("i").code());
        assert_eq!(bound(&bindings.buttons.pad, "p4.a"), [PadControl::East]);
        assert_eq!(bound(&bindings.buttons.pad, "p2.a"), [PadControl::R1]);
        assert!(bindings.pad_actions.contains(&(PadControl::L1, Action::Rewind)));
        assert_eq!(bindings.labels(Action::Rewind, 0), ["F7", "Backspace"]);
    }

    #[test]
    fn the_first_releases_config_opens_whole() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/config.toml");
        let Config { scale, volume, fullscreen, bindings } = Config::load(&path).unwrap();
        assert_eq!((scale, volume, fullscreen), (Some(3), 40, true));
        let keys = |button| bound(&bindings.buttons.keys, button).into_iter().map(Key::name);
        assert!(keys("a").chain(keys("b")).chain(keys("p2.up")).eq(["z", "space", "c", "i"]));
        assert_eq!(keys("y").count(), 0);
        let controls = ["a", "b", "p2.a"].map(|button| bound(&bindings.buttons.pad, button));
        use PadControl::{East, L1, R1, RightStickLeft, South};
        assert_eq!(controls.concat(), [East, South, RightStickLeft, R1]);
        assert!(bindings.pad_actions.contains(&(L1, Action::Rewind)));
        let actions =
            [Action::Rewind, Action::Screenshot, Action::Gif, Action::Stats, Action::Mute];
        let labels = actions.map(|action| bindings.labels(action, 0));
        assert_eq!(labels.concat(), ["F7", "Backspace", "Ctrl+P", "Shift+G", "Alt+S"]);
    }

    fn in_game(config: &str, tags: &str) -> Bindings {
        let tags = GameControls::of(tags.as_bytes(), &mut Vec::new());
        Config::parse(config).unwrap().bindings.for_game(&tags, Choices::default())
    }

    fn keys(bindings: &Bindings, button: &str) -> Vec<&'static str> {
        bound(&bindings.buttons.key_buttons(0), button).into_iter().map(Key::name).collect()
    }

    #[test]
    fn it_overrides_a_games_tags_and_takes_keys_from_them_and_from_player_two() {
        let config =
            "[keys]\nx = 'space'\ny = 'i'\n[shortcuts]\nmute = 'c'\ngif = 'j'\nslow = 'ctrl+k'";
        let tags = "-- button.a: [q space]\n-- button.b: [c]\n-- button.y: [e]\n";
        let bindings = in_game(config, tags);
        let buttons = ["a", "b", "x", "y", "p2.up", "p2.left", "p2.down"];
        let bound = buttons.map(|button| keys(&bindings, button).concat());
        assert_eq!(bound, ["q", "x", "space", "i", "", "", "k"]);
    }

    #[test]
    fn it_takes_pad_controls_from_a_games_tags() {
        let bindings =
            in_game("[pad]\nrewind = 'l1'\np2.x = 'r1'", "-- button.a: [pad.l1 pad.r1]\n");
        let controls = ["a", "p2.a"].map(|button| bound(&bindings.buttons.pad, button));
        assert_eq!(controls, [[PadControl::R1], [PadControl::South]]);
    }

    #[test]
    fn a_usual_key_keeps_its_button_when_it_is_given_another() {
        let bindings = in_game("[keys]\nb = 'z'", "");
        assert_eq!([keys(&bindings, "a"), keys(&bindings, "b")], [["z"], ["z"]]);
    }

    #[test]
    fn a_mistake_is_named_with_the_nearest_right_word() {
        for (text, message) in [
            ("volme = 3", "unknown setting `volme`; did you mean `volume`?"),
            ("scale = 0", "`scale` must be a whole number from 1 to 32"),
            ("[keys]\na = 'spcae'", "[keys] a: unknown key `spcae`; did you mean `space`?"),
            ("[keys]\na = 1", "`a` needs a name in quotes"),
            ("[pad]\nb = 'suoth'", "did you mean `south`?"),
            ("[shortcuts]\nrewnd = 'r'", "did you mean `rewind`?"),
            ("scale = 2\nvolume =", "line 2"),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn storing_the_volume_keeps_the_rest_of_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/config.toml");
        Config::store_volume(&path, 40).unwrap();
        assert_eq!(Config::load(&path).unwrap(), Config { volume: 40, ..Config::default() });
        std::fs::write(&path, "# mine\nvolume=9 # quiet\n[keys]\na = 'q'\n").unwrap();
        Config::store_volume(&path, 50).unwrap();
        assert_eq!(read(&path).unwrap(), "# mine\nvolume=50 # quiet\n[keys]\na = 'q'\n");
    }
}
