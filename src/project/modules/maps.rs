//! Maps that `require` takes, and the files that they link to, which are found within the sandbox.

use std::path::Path;

use cartwheel_import::tiled::{self, TiledFile};
use cartwheel_machine::cart::{FILE_LIMIT, Fault, extension};
use path_clean::PathClean;

use super::{Cache, Folders, Miss};
use crate::project::disk;

pub(super) const EXTENSIONS: &[&str] = &["tmx", "tmj"];

/// Whether a map may name such a file, as it does its tilesets and templates.
pub(super) fn is_linked(path: &Path) -> bool {
    tiled::LINKED_EXTENSIONS.contains(&extension(path).as_str())
}

impl Folders {
    /// Turns the map `file`, which lies at `real`, into Lua.
    pub(super) fn map_module(
        &self,
        cache: &mut Cache,
        real: &Path,
        file: &[u8],
    ) -> Result<Vec<u8>, Fault> {
        let beside = |path: &Path| real.with_file_name(path).clean();
        // A map names its tilesets and templates by their paths from itself.
        let mut open = |linked: &Path| {
            let path = beside(linked);
            let read = || match self.locate(&path, &tiled::LINKED_EXTENSIONS, "") {
                Ok(real) => disk::read(&real, FILE_LIMIT, "a tileset"),
                Err(Miss::Outside) => {
                    Err("it is outside the cart's project; --lib DIR allows another folder".into())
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
        TiledFile::read(file, &mut open)?.module(&mut open, &is_public)
    }
}
