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

impl SavePlace {
    /// For the `cart` at `path`, under the user's `data` folder. It writes nothing.
    pub fn find(data: &Path, cart: &Cart, path: &Path) -> Self {
        let (saves, index) = (data.join("cartwheel/saves"), data.join("cartwheel/save-index"));
        let game = cart.identity();
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let location = hash(path.as_os_str().as_encoded_bytes());
        let record_of =
            |game: &Identity| index.join(format!("game-{}.json", hash(game.key.as_bytes())));
        let (path_record, game_record) =
            (index.join(format!("path-{location}.json")), record_of(&game));

        let last_here = Record::read(&path_record);
        // Earlier releases named a save by its cart's path. The first game to be played there takes it.
        let old_name = format!("cart-{location}.pmem");
        let unclaimed = (last_here.is_none() && saves.join(&old_name).exists()).then_some(old_name);
        let namesake = Record::read(&game_record);
        let has_namesake = namesake.is_some();
        // The main files of two untitled projects may well be the same, so only one that has gone was moved here.
        let is_this_game = |record: &Record| {
            !game.title.is_empty() || !cart.is_project() || !Path::new(&record.path).exists()
        };
        let elsewhere = namesake.filter(is_this_game).map(|record| record.save);
        let earlier = last_here.filter(|last| {
            let has_own_save =
                elsewhere.is_some() && last.game.key != game.key && !game.is_like(&last.game);
            game.follows(&last.game, cart.is_project()) && !has_own_save
        });
        let known = earlier.as_ref().map(|it| it.save.clone()).or(unclaimed).or(elsewhere.clone());
        let is_retitled =
            earlier.as_ref().is_some_and(|it| !it.game.title.is_empty() && it.game.key != game.key);

        let (mut records, mut copied) = (vec![path_record], None);
        let save = match (cart.tag("saveid"), known) {
            (Some(id), known) => {
                // A game that gains a `saveid` keeps its progress, and one that changes it starts afresh.
                copied = known.filter(|name| !name.starts_with("id-"));
                format!("id-{}.pmem", hash(id.as_bytes()))
            }
            (None, Some(known)) if !is_retitled && !known.starts_with("id-") => known,
            // The old title or `saveid` may live on in another copy, which keeps that file.
            (None, known) => {
                copied = known;
                let mut names =
                    (1..).map(|number| format!("game-{}-{number}.pmem", hash(game.key.as_bytes())));
                names.find(|name| !saves.join(name).exists()).unwrap_or_default()
            }
        };
        if !save.starts_with("id-")
            && (!has_namesake || copied.is_some() || elsewhere.as_ref() == Some(&save))
        {
            records.push(game_record.clone());
        }
        let of_tic80 = data.join("com.nesbox.tic/TIC-80/.local").join(hash(&cart.tic80_save_key()));
        let outdated = earlier.map(|earlier| record_of(&earlier.game)).filter(|old| {
            *old != game_record && Record::read(old).is_some_and(|record| record.save == save)
        });
        Self {
            file: saves.join(&save),
            fallbacks: copied.map(|name| saves.join(name)).into_iter().chain([of_tic80]).collect(),
            records,
            record: Record { save, game, path: path.to_string_lossy().into() },
            outdated,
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
        self.outdated.take().map_or(Ok(()), fs::remove_file)
    }
}
