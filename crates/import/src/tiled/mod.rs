//! Files from the Tiled editor: as a map, as sprite flags, and as a module of layers and objects.
//!
//! LDtk's levels are put into Tiled's shape, and then take the same way.
//!
//! The `tiled` crate is not used: it reads no JSON, follows any path in a file, and panics or
//! inflates without end on damaged ones.

mod blocks;
pub(crate) mod document;
mod flags;
mod map;
mod module;
mod numbers;
mod parts;
mod planes;
mod tileset;
mod xml;

use std::path::{Path, PathBuf};

use cartwheel_machine::cart::Fault;
use cartwheel_machine::encoding::read_text;
use cartwheel_machine::slot::{Kind, Slot};
use serde_json::{Value, json};

use crate::sheet::Cut;
use document::{Fields, OBJECT_LIMIT, too_many_objects};
use tileset::Tileset;

pub(crate) use map::Canvas;
pub use module::{IsPublic, LevelModule};
pub(crate) use module::{merged, without_cells};
pub use parts::Surroundings;
pub(crate) use planes::Allowance;
pub use tileset::{Area, Placement};

pub(crate) const TILESET_LIMIT: usize = 256;
/// The most bytes in all the files that one map refers to.
pub(crate) const LINKED_LIMIT: usize = 32 << 20;

/// Reads a file, given its path from the folder of the map.
pub type Open<'a> = &'a mut dyn FnMut(&Path) -> Result<Vec<u8>, Fault>;

/// A map with its tilesets, or a tileset alone.
pub struct TiledFile {
    root: Value,
    /// There is at least one.
    tilesets: Vec<Tileset>,
}

/// The files that a map refers to.
struct Linked<'a> {
    open: Open<'a>,
    bytes: usize,
}

impl Linked<'_> {
    /// The error names the file.
    fn read(&mut self, path: &Path) -> Result<Value, String> {
        let mut read = || {
            if self.bytes > LINKED_LIMIT {
                let limit = LINKED_LIMIT >> 20;
                return Err(format!("over the limit for a map's other files, {limit} MB").into());
            }
            let file = (self.open)(path)?;
            self.bytes += file.len();
            parse(&file)
        };
        read().map_err(|fault: Fault| fault.describe(&path.display().to_string()))
    }
}

/// Both readers refuse deep nesting, so the result may be walked by recursion.
fn parse(file: &[u8]) -> Result<Value, Fault> {
    let text = read_text(file)?;
    match text.trim_ascii_start().first() {
        Some(b'<') => xml::parse(&text),
        Some(b'{') if memchr::memchr2_iter(b'{', b'[', &text).count() > OBJECT_LIMIT => {
            Err(too_many_objects().into())
        }
        Some(b'{') => {
            let mut root = parse_json(&text)?;
            numbers::read_all(&mut root)?;
            Ok(root)
        }
        None => Err("the file is empty".into()),
        _ => Err("it is not a Tiled file, in XML or JSON".into()),
    }
}

pub(crate) fn parse_json(text: &[u8]) -> Result<Value, Fault> {
    serde_json::from_str(&String::from_utf8_lossy(text))
        .map_err(|error| Fault::at(error.line(), format!("the JSON is damaged: {error}")))
}

/// A path in a Tiled file, as one from the folder of the map.
pub(crate) fn path_from(file: &Path, path: &str) -> PathBuf {
    path_clean::clean(file.parent().unwrap_or(file).join(path.replace('\\', "/")))
}

impl TiledFile {
    pub fn read(file: &[u8], open: Open) -> Result<Self, Fault> {
        Self::new(parse(file)?, open)
    }

    /// `root` has the shape of Tiled's JSON.
    pub(crate) fn new(root: Value, open: Open) -> Result<Self, Fault> {
        let is_tileset = root.text("type") == "tileset" || root.get("columns").is_some();
        let plain = [json!({})];
        let listed = match root.list("tilesets") {
            _ if is_tileset => std::slice::from_ref(&root),
            [] => &plain,
            listed => listed,
        };
        if listed.len() > TILESET_LIMIT {
            return Err(format!("it is over the limit for a map, {TILESET_LIMIT} tilesets").into());
        }
        let mut linked = Linked { open, bytes: 0 };
        let tilesets = listed.iter().map(|it| Tileset::read(it, &root, &mut linked));
        Ok(Self { tilesets: tilesets.collect::<Result<_, _>>()?, root })
    }

    /// Tells each tileset which of the cart's sheets its picture is, if any.
    pub fn match_sheets(&mut self, sheets_of: impl Fn(&Path) -> Vec<Placement>) {
        for tileset in &mut self.tilesets {
            let placements = tileset.image.as_deref().map(&sheets_of).unwrap_or_default();
            tileset.area = placements.first().and_then(|first| first.area);
            let alike = placements.iter().filter(|it| it.area == tileset.area);
            tileset.sheets = alike.map(|it| it.slot).collect();
        }
    }

    /// The same, from a file with the same tilesets.
    pub(crate) fn match_sheets_like(&mut self, other: &Self) {
        for (tileset, matched) in self.tilesets.iter_mut().zip(&other.tilesets) {
            tileset.sheets = matched.sheets.clone();
            tileset.area = matched.area;
        }
    }

    /// How a tileset of this file cuts that sheet.
    pub fn cut_of(&self, sheet: Slot) -> Option<Cut> {
        self.tilesets
            .iter()
            .find(|it| it.sheets.contains(&sheet) && it.area.is_none())
            .map(|it| it.cut)
    }

    /// The bank whose tiles a tileset of this file shows, or else 0.
    pub fn bank(&self) -> usize {
        let sheets = self.tilesets.iter().flat_map(|it| &it.sheets);
        sheets.filter(|it| it.kind == Kind::Tiles).map(|it| it.bank).next().unwrap_or(0)
    }

    /// The tileset that stands for a bank's tiles: the one with their picture, or else the first.
    fn main_tileset(&self, bank: usize) -> Option<usize> {
        let with_tiles = self.tilesets.iter().position(|it| it.first_sprite(bank) == Some(0));
        with_tiles.or(self.tilesets.iter().position(|it| it.first_sprite(bank).is_none()))
    }
}
