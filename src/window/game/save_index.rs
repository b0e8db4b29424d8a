//! Which file holds a cart's saved game.
//!
//! A `saveid` tag names the file. For any other cart, small records lead to it: one for each path at which the
//! game has been played, and one for its title and author. The first lets a project keep its save through any
//! edit, and the second lets a game keep it wherever it is moved. Every file is named by a hash, so nothing in a
//! cart chooses a path.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cartwheel::files::write_whole;
use cartwheel::{Cart, Identity};
use serde_json::{Value, json};

/// Where one cart's save is.
pub struct SavePlace {
    pub file: PathBuf,
    /// The files to start from if that one is not there yet, in order.
    pub fallbacks: Vec<PathBuf>,
    /// The records that are to lead to the file once it is there, and what they are to say.
    records: Vec<PathBuf>,
    record: Record,
    /// The record of a title that the project has given up, which another may now take.
    outdated: Option<PathBuf>,
}

#[derive(PartialEq)]
struct Record {
    /// A file's name in the folder of saves.
    save: String,
    game: Identity,
}

impl Record {
    fn read(path: &Path) -> Option<Self> {
        let fields: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        let text = |name: &str| Some(fields[name].as_str()?.to_owned());
        let sample = serde_json::from_value(fields["sample"].clone()).ok()?;
        let game =
            Identity { title: text("title")?, author: text("author")?, key: text("key")?, sample };
        Some(Self { save: Path::new(&text("save")?).file_name()?.to_str()?.into(), game })
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let Self { save, game: Identity { title, author, key, sample } } = self;
        let fields =
            json!({ "save": save, "title": title, "author": author, "key": key, "sample": sample });
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        write_whole(path, fields.to_string().as_bytes())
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
        let location = path.canonicalize().unwrap_or_else(|_| path.into());
        let location = hash(location.as_os_str().as_encoded_bytes());
        let record_of =
            |game: &Identity| index.join(format!("game-{}.json", hash(game.key.as_bytes())));
        let (path_record, game_record) =
            (index.join(format!("path-{location}.json")), record_of(&game));

        let last_here = Record::read(&path_record);
        // Earlier releases named a save by its cart's path. The first game to be played there takes it.
        let old_name = format!("cart-{location}.pmem");
        let unclaimed = (last_here.is_none() && saves.join(&old_name).exists()).then_some(old_name);
        let earlier = last_here.filter(|last| game.follows(&last.game, cart.is_project()));
        let elsewhere = Record::read(&game_record).map(|record| record.save);
        let known = earlier.as_ref().map(|it| it.save.clone()).or(unclaimed).or(elsewhere.clone());

        let mut fallbacks = Vec::new();
        let mut records = vec![path_record];
        let save = if let Some(id) = cart.tag("saveid") {
            // A game that gains a `saveid` keeps its progress, and one that changes it starts afresh.
            fallbacks
                .extend(known.filter(|name| !name.starts_with("id-")).map(|name| saves.join(name)));
            format!("id-{}.pmem", hash(id.as_bytes()))
        } else {
            records.extend(elsewhere.is_none().then(|| game_record.clone()));
            let mut names =
                (1..).map(|number| format!("game-{}-{number}.pmem", hash(game.key.as_bytes())));
            known.or_else(|| names.find(|name| !saves.join(name).exists())).unwrap_or_default()
        };
        fallbacks
            .push(data.join("com.nesbox.tic/TIC-80/.local").join(hash(&cart.tic80_save_key())));

        let outdated = earlier.map(|earlier| record_of(&earlier.game)).filter(|old| {
            *old != game_record && Record::read(old).is_some_and(|record| record.save == save)
        });
        Self {
            file: saves.join(&save),
            fallbacks,
            records,
            record: Record { save, game },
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
