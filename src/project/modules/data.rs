//! Files that `require` takes as data: Tiled maps, Aseprite files and `.sound` files.
//!
//! If there is no `level.lua`, `require "level"` gives `level.tmx` as a module that returns a table. This finds the
//! file within the sandbox. `cartwheel_import` writes the Lua.

use std::path::Path;

use cartwheel_import::aseprite::Sprite;
use cartwheel_import::lua_data::too_large_as_lua;
use cartwheel_import::notation;
use cartwheel_machine::cart::{FILE_LIMIT, Fault, MODULE_LIMIT, extension};
use cartwheel_machine::encoding::is_blank;

use super::{Cache, Folder, Folders, Lookup, Miss, Source, maps};
use crate::project::disk;

/// In groups that give the same kind of table. Within a group, the first that is there counts.
const EXTENSIONS: [&[&str]; 3] = [maps::EXTENSIONS, &["aseprite", "ase"], &["sound"]];

pub(super) fn is_data(path: &Path) -> bool {
    EXTENSIONS.iter().any(|group| group.contains(&extension(path).as_str()))
}

/// Whether a data file has this path, but for its extension.
pub(super) fn has_namesake(path: &Path) -> bool {
    EXTENSIONS.concat().iter().any(|extension| path.with_extension(extension).is_file())
}

impl Folders {
    /// The file of data whose path, without its extension, is `stem`.
    pub(super) fn read_data(&self, cache: &mut Cache, folder: &Folder, stem: &str) -> Lookup {
        let mut found = Vec::new();
        for group in EXTENSIONS {
            for extension in group {
                let relative = format!("{stem}.{extension}");
                let path = folder.path_of(&relative);
                let real = self.reader.read(&path, || self.locate(&path, group, &relative));
                if !matches!(real, Err(Miss::Outside)) {
                    cache.note_asked(&path, &folder.named.join(&relative));
                }
                if !matches!(real, Err(Miss::Outside | Miss::Missing)) {
                    found.push((relative, real));
                    break;
                }
            }
        }
        match &found[..] {
            [] => Err(Miss::Missing),
            [(relative, real)] => folder.module(relative, self.convert(cache, &real.clone()?)),
            [(one, _), (other, _), ..] => {
                Err(Miss::Unusable(format!("both {one} and {other} have that name: rename one")))
            }
        }
    }

    /// Turns a data file into Lua.
    fn convert(&self, cache: &mut Cache, real: &Path) -> Result<Source, Fault> {
        let file = self.reader.read(real, || disk::read(real, FILE_LIMIT, "a module"))?;
        cache.count(&file)?;
        if is_blank(&file) {
            return Err("the file is empty".into());
        }
        let source = match extension(real).as_str() {
            kind if maps::EXTENSIONS.contains(&kind) => self.map_module(cache, real, &file)?,
            // The `sound` tag has given the file's warnings.
            "sound" => notation::module(&notation::read(&file, &mut Vec::new())?.names),
            _ => {
                // The `sprites` sheet has the ids from 256 on.
                let is_sprites = self.sprite_sheets.iter().any(|sheet| sheet == real);
                Sprite::read(&file)?.module(if is_sprites { 256 } else { 0 })?
            }
        };
        if source.len() > MODULE_LIMIT {
            return Err(too_large_as_lua().into());
        }
        cache.count(&source)?;
        Ok(Source { text: source, warning: None })
    }
}
