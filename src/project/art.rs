//! Art from files: which sheets and map a cart's tags and the flags name, and loading them.

use std::fs;
use std::path::Path;

use super::{LoadOptions, disk};
use crate::cart::bank::{Region, edit};
use crate::cart::header::{OpeningTag, opening_tags};
use crate::cart::{
    FILE_LIMIT, Fault, LoadError, Loaded, csv_map, extension, is_text, sheet, tiled,
};
use crate::system::paths;

/// Each art tag, the region that it replaces, and the extensions that make it count.
const KINDS: [(&str, Region, &[&str]); 3] = [
    ("tiles", Region::Tiles, &["png"]),
    ("sprites", Region::Sprites, &["png"]),
    ("map", Region::Map, &["csv", "tmx", "tmj"]),
];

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

/// Lays over bank 0 the art that the flags name, or else the tags of a text cart in `folder`.
pub(super) fn load(
    cart: &mut Loaded,
    folder: &Path,
    options: &LoadOptions,
) -> Result<(), LoadError> {
    let has_tags = is_text(&extension(Path::new(&cart.name)));
    let tags = if has_tags { art_tags(&cart.contents.code) } else { Vec::new() };
    let flags = [&options.tiles, &options.sprites, &options.map];
    // All are read before any is decoded, so that an error lists every file that is to be watched.
    let mut files = Vec::new();
    for ((kind, region, extensions), flag) in KINDS.into_iter().zip(flags) {
        let what = if region == Region::Map { "a map" } else { "a sheet" };
        let (path, place, bytes) = if let Some(path) = flag {
            (path.clone(), String::new(), disk::read(path, FILE_LIMIT, what))
        } else if let Some(tag) = tags.iter().find(|tag| tag.name == kind) {
            // A cart written on Windows runs everywhere.
            let path = folder.join(tag.value.replace('\\', "/"));
            let bytes = read_named(&path, extensions, what);
            (path, format!("{}:{}: ", cart.name, tag.line), bytes)
        } else {
            continue;
        };
        let bytes = bytes.map_err(|fault| fault.in_file(&format!("{place}{}", path.display())));
        cart.files.push(path.clone());
        files.push((region, path, bytes));
    }
    files.into_iter().try_for_each(|(region, path, bytes)| replace(cart, region, &path, &bytes?))
}

/// Replaces a region of bank 0 by what `file`, which was read from `path`, holds.
fn replace(cart: &mut Loaded, region: Region, path: &Path, file: &[u8]) -> Result<(), LoadError> {
    let mut open_tileset = |source: &str| {
        let path = paths::folder_of(path).join(source);
        cart.files.push(path.clone());
        read_named(&path, &tiled::TILESET_EXTENSIONS, "a tileset")
    };
    let is_tiled = tiled::MAP_EXTENSIONS.contains(&extension(path).as_str());
    let bank = edit(&mut cart.contents.banks, 0);
    let mut warnings = Vec::new();
    let bytes = match region {
        Region::Map if is_tiled => tiled::read(file, &mut open_tileset, &mut warnings),
        Region::Map => csv_map::read(file, &mut warnings),
        _ => sheet::read(file, bank.colours(), &mut warnings),
    };
    let name = path.display().to_string();
    bank.region_mut(region).copy_from_slice(&bytes.map_err(|fault| fault.in_file(&name))?);
    cart.warnings.extend(warnings.iter().map(|fault| fault.describe(&name)));
    Ok(())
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
