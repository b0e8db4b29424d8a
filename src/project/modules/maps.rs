//! Maps that `require` takes, and the files that they link to, which are found within the sandbox.

use std::path::Path;
use std::sync::Arc;

use cartwheel_import::ldtk;
use cartwheel_import::map_file::{LINKED_EXTENSIONS, MapFile, what_is};
use cartwheel_import::tiled::LevelModule;
use cartwheel_machine::cart::{FILE_LIMIT, Fault, extension};
use path_clean::PathClean;

use super::{Cache, Folders, Miss};
use crate::project::data::MapSheets;
use crate::project::disk;

pub(super) const EXTENSIONS: &[&str] = &["tmx", "tmj", ldtk::EXTENSION];

/// Whether a map may name such a file, as it does its tilesets, templates and levels.
pub(super) fn is_linked(path: &Path) -> bool {
    LINKED_EXTENSIONS.contains(&extension(path).as_str())
}

impl Folders {
    pub(in crate::project) fn with_map_sheets(self, map_sheets: Arc<MapSheets>) -> Self {
        Self { map_sheets, ..self }
    }

    /// Turns the map `file`, which lies at `real`, into Lua.
    pub(super) fn map_module(
        &self,
        cache: &mut Cache,
        real: &Path,
        file: &[u8],
    ) -> Result<LevelModule, Fault> {
        let beside = |path: &Path| real.with_file_name(path).clean();
        // A map names its tilesets and templates by their paths from itself.
        let mut open = |linked: &Path| {
            let path = beside(linked);
            let read = || match self.locate(&path, &LINKED_EXTENSIONS, "") {
                Ok(real) => disk::read(&real, FILE_LIMIT, what_is(linked)),
                Err(Miss::Outside) => {
                    Err("it is outside the cart's project; --lib DIR allows another folder".into())
                }
                Err(_) if extension(linked) == ldtk::LEVEL_EXTENSION => {
                    Err("there is no such level".into())
                }
                Err(_) => Err("there is no such tileset or template".into()),
            };
            if self.allows(&path) {
                cache.note_asked(&path, &path);
            }
            let file = self.reader.read(&path, read)?;
            cache.count(&file)?;
            Ok(file)
        };
        let is_public =
            |path: &Path| self.allows(&beside(path)) || self.is_in_project(&beside(path));
        let mut map = MapFile::read(&extension(real), file, &mut open)?;
        map.match_sheets(|image| self.map_sheets.with_picture(&beside(image)));
        let around = self.map_sheets.around(map.tilesets().bank());
        // The name goes into the game, so it leaves out the author's folders.
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        map.module(&name, around, &mut open, &is_public)
    }
}
