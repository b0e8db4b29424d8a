//! Files that `require` takes as data: Tiled maps, Aseprite files and `.sound` files.

use std::path::Path;

use path_clean::PathClean;

use super::{Folders, Lookup, Read, Seen, lookup};
use crate::cart::aseprite::Sprite;
use crate::cart::tiled::{self, Open, TiledFile};
use crate::cart::{FILE_LIMIT, Fault, MODULE_LIMIT, extension, notation};
use crate::project::disk;

/// In groups that give the same kind of table. Within a group, the first that is there counts.
const EXTENSIONS: [&[&str]; 3] = [&["tmx", "tmj"], &["aseprite", "ase"], &["sound"]];

pub(super) fn is_data(path: &Path) -> bool {
    EXTENSIONS.iter().any(|group| group.contains(&extension(path).as_str()))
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
            match self.locate(&path, extensions, &relative) {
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
        let file = disk::read(real, FILE_LIMIT, "a module")?;
        seen.count(&file)?;
        let mut open = |linked: &Path| {
            let path = real.with_file_name(linked).clean();
            let found = self.locate(&path, &tiled::LINKED_EXTENSIONS, "");
            if let Err(Lookup::Outside) = found {
                return Err(
                    "it is outside the cart's folder; a `-- lib:` tag allows another".into()
                );
            }
            seen.watch(&path, &path);
            let real = found.map_err(|_| "there is no such tileset or template")?;
            let file = disk::read(&real, FILE_LIMIT, "a tileset")?;
            seen.count(&file).map(|()| file)
        };
        let first_id = if self.sprite_sheets.iter().any(|sheet| sheet == real) { 256 } else { 0 };
        let mut warnings = Vec::new();
        let source = source(real, &file, first_id, &mut open, &mut warnings)?;
        seen.count(&source)?;
        Ok((source, warnings.into_iter().next()))
    }
}

/// The Lua source that stands for the `file` at `path`. If it is a sheet, `first_id` is its first sprite.
fn source(
    path: &Path,
    file: &[u8],
    first_id: usize,
    open: Open,
    warnings: &mut Vec<Fault>,
) -> Result<Vec<u8>, Fault> {
    let source = match extension(path).as_str() {
        "tmx" | "tmj" => TiledFile::read(file, open)?.module(open, warnings)?,
        // The `sound` tag has given the file's warnings.
        "sound" => notation::read(file, &mut Vec::new())?.names.module(),
        _ => Sprite::read(file)?.module(first_id)?,
    };
    if source.len() > MODULE_LIMIT {
        let limit = MODULE_LIMIT >> 20;
        return Err(format!("as Lua it is over the size limit for a module, {limit} MB").into());
    }
    Ok(source)
}
