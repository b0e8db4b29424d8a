//! Files that `require` takes as data: Tiled maps, Aseprite files and `.sound` files.

use std::path::Path;

use cartwheel_import::aseprite::Sprite;
use cartwheel_import::lua_data::too_large_as_lua;
use cartwheel_import::notation;
use cartwheel_import::tiled::{self, TiledFile};
use cartwheel_machine::cart::{FILE_LIMIT, Fault, MODULE_LIMIT, extension};
use cartwheel_machine::encoding::is_blank;
use path_clean::PathClean;

use super::{Folders, Lookup, Read, Seen, lookup};
use crate::project::disk;

/// In groups that give the same kind of table. Within a group, the first that is there counts.
const EXTENSIONS: [&[&str]; 3] = [&["tmx", "tmj"], &["aseprite", "ase"], &["sound"]];

pub(super) fn is_data(path: &Path) -> bool {
    EXTENSIONS.iter().any(|group| group.contains(&extension(path).as_str()))
}

pub(super) fn has_namesake(path: &Path) -> bool {
    EXTENSIONS.concat().iter().any(|extension| path.with_extension(extension).is_file())
}

impl Folders {
    /// The file of data whose path, without its extension, is `stem`.
    pub(super) fn read_data(
        &self,
        seen: &mut Seen,
        folder: &Path,
        real_folder: &Path,
        stem: &str,
    ) -> Lookup {
        let mut locate = |relative: String, extensions: &[&str]| {
            let path = real_folder.join(&relative).clean();
            match self.reader.read(&path, || self.locate(&path, extensions, &relative)) {
                Err(Lookup::Outside) => None,
                found => {
                    seen.watch(&path, &folder.join(&relative));
                    (!matches!(found, Err(Lookup::Missing))).then_some((relative, found))
                }
            }
        };
        let of_each_kind = EXTENSIONS
            .map(|group| group.iter().find_map(|end| locate(format!("{stem}.{end}"), group)));
        let (relative, real) = match &Vec::from_iter(of_each_kind.into_iter().flatten())[..] {
            [] => return Lookup::Missing,
            [(relative, Ok(real))] => (relative.clone(), real.clone()),
            [(_, Err(place))] => return place.clone(),
            [(one, _), (other, _), ..] => {
                return Lookup::Unusable(format!(
                    "both {one} and {other} have that name: rename one"
                ));
            }
        };
        lookup(self.convert(seen, &real), &folder.join(&relative), &relative)
    }

    fn convert(&self, seen: &mut Seen, real: &Path) -> Result<Read, Fault> {
        let file = self.reader.read(real, || disk::read(real, FILE_LIMIT, "a module"))?;
        seen.count(&file)?;
        if is_blank(&file) {
            return Err("the file is empty".into());
        }
        let beside = |path: &Path| real.with_file_name(path).clean();
        let mut open = |linked: &Path| {
            let path = beside(linked);
            let read = || match self.locate(&path, &tiled::LINKED_EXTENSIONS, "") {
                Ok(real) => disk::read(&real, FILE_LIMIT, "a tileset"),
                Err(Lookup::Outside) => {
                    Err("it is outside the cart's project; --lib DIR allows another folder".into())
                }
                Err(_) => Err("there is no such tileset or template".into()),
            };
            if self.allows(&path) {
                seen.watch(&path, &path);
            }
            let file = self.reader.read(&path, read)?;
            seen.count(&file).map(|()| file)
        };
        let source = match extension(real).as_str() {
            "tmx" | "tmj" => {
                let is_public =
                    |path: &Path| self.allows(&beside(path)) || self.is_in_project(&beside(path));
                TiledFile::read(&file, &mut open)?.module(&mut open, &is_public)?
            }
            // The `sound` tag has given the file's warnings.
            "sound" => notation::module(&notation::read(&file, &mut Vec::new())?.names),
            _ => {
                let is_sprites = self.sprite_sheets.iter().any(|sheet| sheet == real);
                Sprite::read(&file)?.module(if is_sprites { 256 } else { 0 })?
            }
        };
        if source.len() > MODULE_LIMIT {
            return Err(too_large_as_lua().into());
        }
        seen.count(&source)?;
        Ok((source, None))
    }
}
