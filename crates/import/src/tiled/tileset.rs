//! A tileset: where in the cart's sheets each of its tiles lies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartwheel_machine::cart::pixels::SHEET_SIDE;
use cartwheel_machine::slot::{Kind, Slot};
use serde_json::{Value, json};

use super::document::Fields;
use super::{Linked, path_from};
use crate::palette::hex_colours;
use crate::sheet::Cut;

/// Where a picture lies among a cart's sheets.
#[derive(Clone, Copy)]
pub struct Placement {
    pub slot: Slot,
    /// `None` for a sheet's first picture, which starts at its top left.
    pub area: Option<Area>,
}

/// Columns and rows of a sheet, up to but not including `end`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Area {
    pub start: [usize; 2],
    pub end: [usize; 2],
}

pub(super) struct Tileset {
    /// Tiled numbers tiles across all the tilesets of a map, and 0 is none.
    pub(super) first_id: u32,
    /// Its own file, if it has one.
    pub(super) source: Option<PathBuf>,
    pub(super) fields: Value,
    pub(super) image: Option<PathBuf>,
    /// The cart's sheets that come from that picture.
    pub(super) sheets: Vec<Slot>,
    /// Where it lies on them, if it comes after another.
    pub(super) area: Option<Area>,
    pub(super) cut: Cut,
    pub(super) columns: usize,
    /// The tiles that have an animation or a picture of their own, which the console cannot show.
    pub(super) odd_tiles: BTreeMap<u32, Value>,
}

impl Tileset {
    pub(super) fn read(listed: &Value, map: &Value, linked: &mut Linked) -> Result<Self, String> {
        let source = listed["source"].as_str().map(|path| path_from(Path::new(""), path));
        let fields = match &source {
            Some(path) => linked.read(path)?,
            None => listed.clone(),
        };
        let side = |name| [fields.count(name), map.count(name), 8].into_iter().find(|&it| it > 0);
        let cut = Cut {
            // Larger figures lie outside every picture just the same, and could overflow.
            tile: ["tilewidth", "tileheight"].map(|name| side(name).unwrap_or(8).min(1 << 12)),
            margin: fields.count("margin").min(1 << 12),
            spacing: fields.count("spacing").min(1 << 12),
            clear: hex_colours(fields.text("transparentcolor"))
                .map(|it| [0, 1, 2].map(|at| it[0][at])),
        };
        let in_picture = cut.count(0, fields.count("imagewidth").min(1 << 24));
        let in_sheet = if cut.is_in_cells() { SHEET_SIDE / cut.tile[0] } else { 16 };
        let columns = [fields.count("columns"), in_picture].into_iter().find(|&it| it > 0);
        let own_file = source.clone().unwrap_or_default();
        let mut tileset = Self {
            first_id: listed.number("firstgid").unwrap_or(1.0) as u32,
            image: fields["image"].as_str().map(|path| path_from(&own_file, path)),
            sheets: Vec::new(),
            area: None,
            columns: columns.unwrap_or(in_sheet),
            source,
            fields,
            cut,
            odd_tiles: BTreeMap::new(),
        };
        let is_odd = |tile: &Value| !tile["animation"].is_null() || !tile["image"].is_null();
        tileset.odd_tiles = tileset.tiles().into_iter().filter(|(_, tile)| is_odd(tile)).collect();
        Ok(tileset)
    }

    /// The id of the first sprite in its picture, if that is one of a bank's sheets.
    pub(super) fn first_sprite(&self, bank: usize) -> Option<usize> {
        // Banks often share the sheets of bank 0.
        let has =
            |kind| self.sheets.iter().any(|it| it.kind == kind && [0, bank].contains(&it.bank));
        [(Kind::Tiles, 0), (Kind::Sprites, 256)].into_iter().find(|it| has(it.0)).map(|it| it.1)
    }

    /// How many of the console's tiles make one of its own, across and down.
    pub(super) fn span(&self) -> [usize; 2] {
        if self.cut.is_in_cells() { self.cut.tile.map(|side| side / 8) } else { [1, 1] }
    }

    /// The column and row in the sheet of each part of a tile, after its place within that tile.
    pub(super) fn parts(
        &self,
        id: u32,
        [across, down]: [usize; 2],
    ) -> impl Iterator<Item = ([usize; 2], [u64; 2])> + use<> {
        let (id, columns) = (u64::from(id), self.columns as u64);
        let [left, top] = [id % columns * across as u64, id / columns * down as u64];
        let places = (0..across * down).map(move |at| [at % across, at / across]);
        let area = self.area;
        places.map(move |[x, y]| {
            let in_picture = [left + x as u64, top + y as u64];
            let in_sheet = [0, 1].map(|axis| match area {
                None => in_picture[axis],
                Some(Area { start, end })
                    if in_picture[axis] < (end[axis] - start[axis]) as u64 =>
                {
                    start[axis] as u64 + in_picture[axis]
                }
                // The sheet has another file there, so this is as good as beyond it.
                Some(_) => u32::MAX.into(),
            });
            ([x, y], in_sheet)
        })
    }

    /// The tiles that have properties or an animation, with their ids.
    pub(super) fn tiles(&self) -> Vec<(u32, Value)> {
        let listed = self.fields.list("tiles").iter().map(|it| (it.count("id") as u32, it.clone()));
        // Before Tiled 1.2, JSON had an object with a key for each id.
        let by_id = |name| {
            let entries = self.fields[name].as_object().into_iter().flatten();
            entries.filter_map(|(id, value)| Some((id.parse::<u32>().ok()?, value.clone())))
        };
        let old = by_id("tileproperties").map(|(id, it)| (id, json!({ "properties": it })));
        listed.chain(by_id("tiles")).chain(old).collect()
    }

    /// For a message.
    pub(super) fn called(&self) -> String {
        match (&self.source, self.fields.text("name")) {
            (Some(source), "") => json!({ "name": source.to_string_lossy() }).called("tileset"),
            _ => self.fields.called("tileset"),
        }
    }
}
