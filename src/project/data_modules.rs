//! Files that `require` takes as data: Tiled maps, Aseprite files and `.sound` files.

use std::path::Path;

use crate::cart::aseprite::Sprite;
use crate::cart::tiled::{Open, TiledFile};
use crate::cart::{Fault, MODULE_LIMIT, extension, notation};

/// In groups that give the same kind of table. Within a group, the first that is there counts.
pub(super) const EXTENSIONS: [&[&str]; 3] = [&["tmx", "tmj"], &["aseprite", "ase"], &["sound"]];

pub(super) fn is_data(path: &Path) -> bool {
    EXTENSIONS.iter().any(|group| group.contains(&extension(path).as_str()))
}

/// The Lua source that stands for the `file` at `path`. If it is a sheet, `first_id` is its first sprite.
pub(super) fn source(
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
