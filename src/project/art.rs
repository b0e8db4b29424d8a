//! Art from files: which sheets and map a cart's tags and the flags name, and loading them.

use std::fs;
use std::path::{Path, PathBuf};

use super::{LoadOptions, disk};
use crate::cart::bank::{Region, edit};
use crate::cart::header::{OpeningTag, opening_tags};
use crate::cart::{FILE_LIMIT, Fault, LoadError, Loaded, csv_map, extension, sheet, tiled};
use crate::system::paths;

/// Each art tag, the region that it replaces, and the extensions that make it count.
const KINDS: [(&str, Region, &[&str]); 3] = [
    ("tiles", Region::Tiles, &["png"]),
    ("sprites", Region::Sprites, &["png"]),
    ("map", Region::Map, &["csv", "tmx", "tmj"]),
];

/// A file that replaces a region of bank 0.
pub(super) struct Art {
    region: Region,
    pub(super) path: PathBuf,
    /// For a tag, its place in the cart and the extensions that the real file may have.
    tag: Option<(String, &'static [&'static str])>,
}

/// The tags of `code` that name art files. Others are prose, like `-- sprites: by my sister`.
pub(crate) fn art_tags(code: &[u8]) -> Vec<OpeningTag<'_>> {
    let mut tags = opening_tags(code);
    tags.retain(|tag| {
        let extension = extension(Path::new(tag.value));
        !tag.value.contains("://")
            && KINDS.iter().any(|kind| kind.0 == tag.name && kind.2.contains(&extension.as_str()))
    });
    tags
}

/// The art of the cart called `name`, which lies in `folder`. A flag beats a tag.
pub(super) fn list(
    name: &str,
    folder: &Path,
    tags: &[OpeningTag],
    options: &LoadOptions,
) -> Vec<Art> {
    let flags = [&options.tiles, &options.sprites, &options.map];
    let art = KINDS.into_iter().zip(flags).filter_map(|((kind, region, extensions), flag)| {
        if let Some(path) = flag {
            return Some(Art { region, path: path.clone(), tag: None });
        }
        let tag = tags.iter().find(|tag| tag.name == kind)?;
        // A cart written on Windows runs everywhere.
        let path = folder.join(tag.value.replace('\\', "/"));
        Some(Art { region, path, tag: Some((format!("{name}:{}", tag.line), extensions)) })
    });
    art.collect()
}

impl Art {
    /// Adds to `files` any others that this one refers to.
    pub(super) fn apply(
        &self,
        loaded: &mut Loaded,
        files: &mut Vec<PathBuf>,
    ) -> Result<(), LoadError> {
        let name = self.path.display().to_string();
        let what = if self.region == Region::Map { "a map" } else { "a sheet" };
        let file = match &self.tag {
            Some((place, extensions)) => read_named(&self.path, extensions, what)
                .map_err(|fault| fault.in_file(&format!("{place}: {name}")))?,
            None => {
                disk::read(&self.path, FILE_LIMIT, what).map_err(|fault| fault.in_file(&name))?
            }
        };
        let mut open_tileset = |source: &str| {
            let path = paths::folder_of(&self.path).join(source);
            files.push(path.clone());
            read_named(&path, &tiled::TILESET_EXTENSIONS, "a tileset")
        };
        let is_tiled = tiled::MAP_EXTENSIONS.contains(&extension(&self.path).as_str());
        let bank = edit(&mut loaded.contents.banks, 0);
        let mut warnings = Vec::new();
        let bytes = match self.region {
            Region::Map if is_tiled => tiled::read(&file, &mut open_tileset, &mut warnings),
            Region::Map => csv_map::read(&file, &mut warnings),
            _ => sheet::read(&file, bank.colours(), &mut warnings),
        };
        bank.region_mut(self.region).copy_from_slice(&bytes.map_err(|fault| fault.in_file(&name))?);
        loaded.warnings.extend(warnings.iter().map(|fault| fault.describe(&name)));
        Ok(())
    }
}

/// Reads a file that a stranger's cart may have named. A symlink with an innocent name must not
/// hand it some other kind of file.
fn read_named(path: &Path, extensions: &[&str], what: &str) -> Result<Vec<u8>, Fault> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if !extensions.contains(&extension(&real).as_str()) {
        return Err(format!("it leads to a file that is not {what}").into());
    }
    disk::read(&real, FILE_LIMIT, what)
}
