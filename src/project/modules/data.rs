//! Files that `require` takes as data: maps, Aseprite files, the pictures on the sheets and `.sound` files.
//!
//! If there is no `level.lua`, `require "level"` gives `level.tmx` as a module that returns a table. This finds the
//! file within the sandbox. `cartwheel_import` writes the Lua.

use std::fs;
use std::path::Path;

use cartwheel_import::aseprite::Sprite;
use cartwheel_import::lua_data::too_large_as_lua;
use cartwheel_import::notation;
use cartwheel_machine::cart::{FILE_LIMIT, Fault, MODULE_LIMIT, extension};
use cartwheel_machine::encoding::is_blank;
use cartwheel_runtime::cart::Tiles;

use super::{Cache, Folder, Folders, Lookup, Miss, SheetModule, Source, maps, sprites};
use crate::project::disk;

/// In groups that give the same kind of table. Within a group, the first that is there counts.
const EXTENSIONS: [&[&str]; 3] = [maps::EXTENSIONS, sprites::EXTENSIONS, &["sound"]];

/// These count only if a tag has put them on a sheet, and give way to any other data of their name.
const PICTURE_EXTENSIONS: &[&str] = &["png", "gif"];

/// Whether a data file has this path, but for its extension.
pub(super) fn has_namesake(path: &Path) -> bool {
    EXTENSIONS.concat().iter().any(|extension| path.with_extension(extension).is_file())
}

impl Folders {
    pub(super) fn is_data(&self, path: &Path) -> bool {
        let extension = extension(path);
        EXTENSIONS.iter().any(|group| group.contains(&extension.as_str()))
            || PICTURE_EXTENSIONS.contains(&extension.as_str()) && self.is_on_a_sheet(path)
    }

    fn is_on_a_sheet(&self, path: &Path) -> bool {
        let Some(sheets) = &self.sheets else { return false };
        fs::canonicalize(path).is_ok_and(|real| sheets.contains_key(&real))
    }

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
            [] => self.read_picture(cache, folder, stem),
            [(relative, real)] => folder.module(relative, self.convert(cache, &real.clone()?)),
            [(one, _), (other, _), ..] => {
                Err(Miss::Unusable(format!("both {one} and {other} have that name: rename one")))
            }
        }
    }

    fn read_picture(&self, cache: &mut Cache, folder: &Folder, stem: &str) -> Lookup {
        for relative in PICTURE_EXTENSIONS.iter().map(|extension| format!("{stem}.{extension}")) {
            if let Ok(real) = self.locate(&folder.path_of(&relative), PICTURE_EXTENSIONS, &relative)
                && self.is_on_a_sheet(&real)
            {
                return folder.module(&relative, self.convert(cache, &real));
            }
        }
        Err(Miss::Missing)
    }

    /// Turns a data file into Lua.
    fn convert(&self, cache: &mut Cache, real: &Path) -> Result<Source, Fault> {
        // These were written as the file was laid on its sheet, so that the two agree.
        if let Some(module) = self.sheets.as_ref().and_then(|sheets| sheets.get(real)) {
            let SheetModule { lua, warning } = module.clone()?;
            cache.count(&lua)?;
            return Ok(Source { text: lua, warning, tiles: None });
        }
        let file = self.reader.read(real, || disk::read(real, FILE_LIMIT, "a module"))?;
        cache.count(&file)?;
        if is_blank(&file) {
            return Err("the file is empty".into());
        }
        let mut tiles = None;
        let source = match extension(real).as_str() {
            kind if maps::EXTENSIONS.contains(&kind) => {
                let level = self.map_module(cache, real, &file)?;
                tiles =
                    Some(Tiles { source_without: level.without_cells, refusals: level.refusals });
                level.source
            }
            // The `sound` tag has given the file's warnings.
            "sound" => notation::module(&notation::read(&file, &mut Vec::new())?.names),
            _ => {
                let module = Sprite::read(&file)?.module(0)?;
                if self.sheets.is_some() {
                    let cause = "it is on no sheet, as the code does not show that it is required";
                    return Err(format!("{cause}: name it in a `-- sprites:` tag").into());
                }
                module
            }
        };
        if source.len() > MODULE_LIMIT {
            return Err(too_large_as_lua().into());
        }
        cache.count(&source)?;
        Ok(Source { text: source, warning: None, tiles })
    }
}
