//! Which file holds a cart's saved game.
//!
//! A `saveid` tag names the file. For any other cart, small records lead to it: one for each path at which the
//! game has been played, and one for its title and author. The first lets a project keep its save through any
//! edit, and the second lets a game keep it wherever it is moved. Every file is named by a hash, so nothing in a
//! cart chooses a path.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cartwheel_machine::cart::Identity;
use cartwheel_runtime::Cart;
use serde_json::{Value, json};

use crate::host::files::write_whole;

/// Where one cart's save is.
pub struct SavePlace {
    pub file: PathBuf,
    /// The files to start from if that one is not there yet, in order.
    pub fallbacks: Vec<PathBuf>,
    /// The records that are to lead to the file once it is there, and what they are to say.
    records: Vec<PathBuf>,
    record: Record,
    /// The record of code that an untitled project no longer has.
    outdated: Option<PathBuf>,
}

#[derive(PartialEq)]
struct Record {
    /// A file's name in the folder of saves.
    save: String,
    game: Identity,
    /// Where the game was.
    path: String,
}

impl Record {
    fn read(path: &Path) -> Option<Self> {
        let fields: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        let text = |name: &str| Some(fields[name].as_str()?.to_owned());
        let sample = serde_json::from_value(fields["sample"].clone()).ok()?;
        let game =
            Identity { title: text("title")?, author: text("author")?, key: text("key")?, sample };
        Some(Self {
            save: Path::new(&text("save")?).file_name()?.to_str()?.into(),
            game,
            path: text("path")?,
        })
    }

    fn write(&self, file: &Path) -> io::Result<()> {
        let Self { save, path, game: Identity { title, author, key, sample } } = self;
        let fields = json!({ "save": save, "path": path, "title": title, "author": author, "key": key, "sample": sample });
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        write_whole(file, fields.to_string().as_bytes())
    }
}

fn hash(key: &[u8]) -> String {
    format!("{:x}", md5::compute(key))
}

/// Whether a `saveid` tag gave the save this name.
fn is_of_saveid(save: &str) -> bool {
    save.starts_with("id-")
}

/// The name of the save that a play is to write.
struct Choice {
    save: String,
    /// Another save that it starts as a copy of.
    copy_of: Option<String>,
}

/// The search for one cart's save.
struct Search<'a> {
    cart: &'a Cart,
    game: Identity,
    /// The folders of the saves and of the records.
    saves: PathBuf,
    index: PathBuf,
}

impl Search<'_> {
    /// Where the record for a game's title and author is, or for its code if it has no title.
    fn game_record(&self, game: &Identity) -> PathBuf {
        self.index.join(format!("game-{}.json", hash(game.key.as_bytes())))
    }

    /// The save in this game's own record, unless that record is of a lookalike. The main files of two untitled
    /// projects may well be the same, so only one that has gone from its path was moved here.
    fn save_of_game(&self, record: &Record) -> Option<String> {
        let is_untitled_project = self.game.title.is_empty() && self.cart.is_project;
        let is_lookalike = is_untitled_project && Path::new(&record.path).exists();
        (!is_lookalike).then(|| record.save.clone())
    }

    /// Whether the game that was `last` played at this path is an earlier version of this one. A game that has a
    /// save of its own, and shares neither its title nor its code with the last, has only taken its place.
    fn is_earlier_version(&self, last: &Record, has_own_save: bool) -> bool {
        let is_unlike = last.game.key != self.game.key && !self.game.is_like(&last.game);
        self.game.follows(&last.game, self.cart.is_project) && !(has_own_save && is_unlike)
    }

    fn is_retitled(&self, earlier: &Record) -> bool {
        !earlier.game.title.is_empty() && earlier.game.key != self.game.key
    }

    /// The save that earlier releases named by the cart's path, whose hash is `location`, if it is there.
    fn save_named_by_path(&self, location: &str) -> Option<String> {
        let name = format!("cart-{location}.pmem");
        self.saves.join(&name).exists().then_some(name)
    }

    /// Decides whether to go on writing the save that the game is `known` to have had.
    fn choose(&self, known: Option<String>, is_retitled: bool) -> Choice {
        if let Some(id) = self.cart.tag("saveid") {
            // A game that gains a `saveid` keeps its progress, and one that changes it starts afresh.
            let copy_of = known.filter(|save| !is_of_saveid(save));
            return Choice { save: format!("id-{}.pmem", hash(id.as_bytes())), copy_of };
        }
        match known {
            Some(save) if !is_retitled && !is_of_saveid(&save) => Choice { save, copy_of: None },
            // The old title or `saveid` may live on in another copy, which keeps that file.
            copy_of => Choice { save: self.unused_name(), copy_of },
        }
    }

    fn unused_name(&self) -> String {
        let key = hash(self.game.key.as_bytes());
        let mut names = (1..).map(|number| format!("game-{key}-{number}.pmem"));
        names.find(|name| !self.saves.join(name).exists()).unwrap_or_default()
    }

    /// The record of an `earlier` version, if that had another key and still leads to `save`.
    fn outdated_record(&self, earlier: &Record, save: &str) -> Option<PathBuf> {
        let old = self.game_record(&earlier.game);
        let is_outdated = old != self.game_record(&self.game)
            && Record::read(&old).is_some_and(|record| record.save == save);
        is_outdated.then_some(old)
    }
}

impl SavePlace {
    /// For the `cart` at `path`, under the user's `data` folder. It writes nothing.
    pub fn find(data: &Path, cart: &Cart, path: &Path) -> Self {
        let (saves, index) = (data.join("cartwheel/saves"), data.join("cartwheel/save-index"));
        let search = Search { cart, game: cart.identity(), saves, index };
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let location = hash(path.as_os_str().as_encoded_bytes());
        let path_record = search.index.join(format!("path-{location}.json"));
        let game_record = search.game_record(&search.game);
        let (last_here, namesake) = (Record::read(&path_record), Record::read(&game_record));

        // The save that the game has had: the one at this path, or else the one from wherever it was before.
        let own_save = namesake.as_ref().and_then(|record| search.save_of_game(record));
        let earlier =
            last_here.as_ref().filter(|last| search.is_earlier_version(last, own_save.is_some()));
        let save_here = match last_here {
            Some(_) => earlier.map(|earlier| earlier.save.clone()),
            // Only the first game to be played at a path takes the save of an earlier release.
            None => search.save_named_by_path(&location),
        };
        let is_retitled = earlier.is_some_and(|earlier| search.is_retitled(earlier));
        let Choice { save, copy_of } = search.choose(save_here.or(own_save.clone()), is_retitled);

        // A record that leads to another copy's save is left to that copy, unless this save has just branched off.
        let takes_game_record =
            namesake.is_none() || own_save.as_ref() == Some(&save) || copy_of.is_some();
        let mut records = vec![path_record];
        if takes_game_record && !is_of_saveid(&save) {
            records.push(game_record);
        }

        let of_tic80 = data.join("com.nesbox.tic/TIC-80/.local").join(hash(&cart.tic80_save_key()));
        let copied = copy_of.map(|name| search.saves.join(name));
        Self {
            file: search.saves.join(&save),
            fallbacks: copied.into_iter().chain([of_tic80]).collect(),
            records,
            outdated: earlier.and_then(|earlier| search.outdated_record(earlier, &save)),
            record: Record { save, game: search.game, path: path.to_string_lossy().into() },
        }
    }

    /// Writes the records that lead to the file.
    pub fn remember(&mut self) -> io::Result<()> {
        for path in &self.records {
            if Record::read(path).as_ref() != Some(&self.record) {
                self.record.write(path)?;
            }
        }
        self.records.clear();
        self.outdated.take().filter(|path| path.exists()).map_or(Ok(()), fs::remove_file)
    }
}
