//! The file that keeps what a player has rebound in one game.
//!
//! It is not part of the config file, which older built games also read, and in which they refuse what they do not
//! know. It has the name of the game's save, and so follows the game as that does.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use cartwheel_machine::text::unknown;
use cartwheel_machine::{Button, Key};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::choices::Choices;
use crate::host::files::write_whole;
use crate::window::config::{choose, entries, read};
use crate::window::game::{SavePlace, reserve_save};
use crate::window::link::Link;

const HEADING: &str =
    "# What was chosen under Controls in one game's pause menu, which rewrites this file.\n";

pub struct ControlsFile {
    path: PathBuf,
    /// The folder that saved games are under, and this game's save.
    data: PathBuf,
    save: SavePlace,
    /// What the file held when it was last read or written.
    stored: Choices,
}

impl ControlsFile {
    /// Finds and reads the file in `folder` for the game that has this `save`.
    pub fn open(folder: &Path, data: &Path, save: SavePlace, link: &Link) -> Self {
        let path_for =
            |save: &Path| folder.join(save.with_extension("toml").file_name().unwrap_or_default());
        let path = path_for(&save.file);
        // A save that starts as a copy of another, as under a new title, brings its controls along.
        let original = save.fallbacks.iter().map(|save| path_for(save)).find(|path| path.exists());
        if let Some(original) = original.filter(|_| !path.exists())
            && let Err(cause) = fs::read(original).and_then(|bytes| write_whole(&path, &bytes))
        {
            link.warn(format!("cannot keep the controls in {}: {cause}", path.display()));
        }
        let stored = load(&path).unwrap_or_else(|cause| {
            link.warn(format!("your controls are not in use: {}: {cause}", path.display()));
            Choices::default()
        });
        Self { path, data: data.into(), save, stored }
    }

    pub fn stored(&self) -> &Choices {
        &self.stored
    }

    /// Lets `edit` change the `choices`, and stores them. If another window has changed the file, they are first
    /// replaced by what it holds. A file that cannot be read is left as it is.
    pub fn update(
        &mut self,
        choices: &mut Choices,
        edit: impl FnOnce(&mut Choices),
    ) -> Result<(), String> {
        let lock = self.lock();
        let loaded = load(&self.path);
        if let Ok(on_disk) = &loaded
            && *on_disk != self.stored
        {
            choices.clone_from(on_disk);
            self.stored.clone_from(on_disk);
        }
        edit(choices);
        let stored = loaded.map_err(Box::from).and_then(|_| self.store(choices));
        drop(lock);
        stored.map_err(|cause| {
            format!("these controls last only until you quit: {}: {cause}", self.path.display())
        })
    }

    /// The file itself is replaced on every write, so it cannot carry the lock. Where there can be none, keeping the
    /// controls still matters more than the rare clash.
    fn lock(&self) -> Option<fs::File> {
        let folder = self.path.parent()?;
        fs::create_dir_all(folder).ok()?;
        let lock = fs::File::create(folder.with_extension("lock")).ok()?;
        lock.lock().is_ok().then_some(lock)
    }

    fn store(&mut self, choices: &Choices) -> Result<(), Box<dyn Error>> {
        reserve_save(&self.data, &mut self.save)?;
        write_whole(&self.path, to_text(choices).as_bytes())?;
        self.stored.clone_from(choices);
        Ok(())
    }
}

fn load(path: &Path) -> Result<Choices, String> {
    let document: DocumentMut = read(path)?.parse().map_err(|error: toml_edit::TomlError| {
        format!("it is not TOML: {}", error.message().trim_end())
    })?;
    let mut choices = Choices::default();
    for (name, item) in document.iter() {
        if !matches!(name, "keys" | "pad" | "marks") {
            return Err(unknown("section", name, ["keys", "pad", "marks"]));
        }
        for (target, names) in
            entries(item.as_table_like().ok_or(format!("write `[{name}]`"))?, "")?
        {
            let added = match name {
                "marks" => add_mark(&mut choices, &target, &names.concat()),
                _ => choose(&mut choices, name, &target, &names),
            };
            added.map_err(|cause| format!("[{name}] {target}: {cause}"))?;
        }
    }
    Ok(choices)
}

fn add_mark(choices: &mut Choices, key: &str, mark: &str) -> Result<(), String> {
    let key = Key::from_name(key).ok_or_else(|| unknown("key", key, Key::all().map(Key::name)))?;
    choices.marks.insert(key, mark.chars().next().ok_or("it needs a character")?);
    Ok(())
}

fn to_text(choices: &Choices) -> String {
    let (mut keys, mut pad, mut marks) = (Table::new(), Table::new(), Table::new());
    // The player is always named, since a button under `[pad]` would otherwise be every player's.
    let put = |table: &mut Table, button: Button, names: Array| {
        let mut dotted = Table::new();
        dotted.set_dotted(true);
        let player = table.entry(&format!("p{}", button.player() + 1)).or_insert(dotted.into());
        player[button.of_player(0).to_string()] = names.into();
    };
    for (&button, chosen) in &choices.keys {
        put(&mut keys, button, chosen.iter().map(|key| key.name()).collect());
    }
    for (&button, chosen) in &choices.pad {
        put(&mut pad, button, chosen.iter().map(|control| control.name()).collect());
    }
    for (key, mark) in &choices.marks {
        marks[key.name()] = mark.to_string().into();
    }
    let mut document = DocumentMut::new();
    for (name, table) in [("keys", keys), ("pad", pad), ("marks", marks)] {
        if !table.is_empty() {
            document[name] = Item::Table(table);
        }
    }
    format!("{HEADING}{document}")
}

#[cfg(test)]
mod tests {
    use cartwheel_machine::bindings::PadControl;
    use cartwheel_runtime::Cart;

    use super::*;
    use crate::window::controls::bindings::Bindings;

    const MOTH: &str = "-- title: Moth\n-- author: Ann\nx=1\n";

    /// Gives the file, and any warnings.
    fn open(home: &Path, name: &str, code: &str) -> (ControlsFile, Vec<String>) {
        let (link, _) = Link::new(&Bindings::default());
        let cart = Cart::from_bytes("a.lua", code.as_bytes()).unwrap();
        let save = SavePlace::find(home, &cart, &home.join(name));
        let file = ControlsFile::open(&home.join("controls"), home, save, &link);
        (file, link.take_news().1.into_iter().map(|note| note.text).collect())
    }

    fn bind(file: &mut ControlsFile, button: Button, key: &str) -> Result<(), String> {
        let keys = vec![Key::from_name(key).unwrap()];
        file.update(&mut file.stored.clone(), |choices| _ = choices.keys.insert(button, keys))
    }

    fn keys(file: &ControlsFile) -> Vec<&'static str> {
        file.stored.keys.values().flatten().map(|key| key.name()).collect()
    }

    #[test]
    fn all_that_is_chosen_is_read_back() {
        let home = tempfile::tempdir().unwrap();
        let [quote, two] = ["apostrophe", "2"].map(|name| Key::from_name(name).unwrap());
        let all = Choices {
            keys: [(Button::A, vec![quote, two]), (Button::UP.of_player(1), vec![])].into(),
            pad: [(Button::B, vec![PadControl::RightStickUp])].into(),
            marks: [(quote, '"'), (two, 'é')].into(),
        };
        let mut file = open(home.path(), "a.lua", MOTH).0;
        file.update(&mut Choices::default(), |choices| choices.clone_from(&all)).unwrap();
        assert_eq!(open(home.path(), "a.lua", MOTH).0.stored, all);
    }

    #[test]
    fn the_controls_follow_a_game_that_saves_nothing_and_no_other() {
        let home = tempfile::tempdir().unwrap();
        bind(&mut open(home.path(), "a.lua", MOTH).0, Button::A, "q").unwrap();
        let (retitled, named) = (MOTH.replace("Moth", "Lamp"), format!("-- saveid: m\n{MOTH}"));
        for (name, code) in [("moved.lua", MOTH), ("a.lua", &retitled), ("a.lua", &named)] {
            assert_eq!(keys(&open(home.path(), name, code).0), ["q"], "{code}");
        }
        let other = open(home.path(), "a.lua", "-- title: Racer\n-- author: Bob\ny=2\n").0;
        assert_eq!(other.stored, Choices::default());
    }

    #[test]
    fn untitled_projects_with_one_main_file_each_have_their_own() {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("a.lua"), "").unwrap();
        bind(&mut open(home.path(), "a.lua", "require 'game'").0, Button::A, "q").unwrap();
        assert_eq!(open(home.path(), "b.lua", "require 'game'").0.stored, Choices::default());
    }

    #[test]
    fn two_windows_keep_each_others_changes() {
        let home = tempfile::tempdir().unwrap();
        let [mut first, mut second] = [(); 2].map(|()| open(home.path(), "a.lua", MOTH).0);
        bind(&mut first, Button::A, "q").unwrap();
        bind(&mut second, Button::B, "w").unwrap();
        bind(&mut first, Button::X, "e").unwrap();
        assert_eq!(keys(&open(home.path(), "a.lua", MOTH).0), ["q", "w", "e"]);
    }

    #[test]
    fn a_file_with_a_mistake_is_reported_and_never_overwritten() {
        let home = tempfile::tempdir().unwrap();
        let path = open(home.path(), "a.lua", MOTH).0.path;
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        for (text, cause) in [
            ("[keys]\na = 'spcae'\n", "did you mean `space`?"),
            ("[keys\n", "it is not TOML"),
            ("[touch]\n", "unknown section `touch`"),
        ] {
            fs::write(&path, text).unwrap();
            let (mut file, warnings) = open(home.path(), "a.lua", MOTH);
            assert!(warnings[0].contains(cause), "{warnings:?}");
            assert!(bind(&mut file, Button::A, "q").unwrap_err().contains(cause));
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
        }
    }
}
