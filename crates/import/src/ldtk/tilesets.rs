//! A project's tilesets, in the shape of Tiled's.

use std::collections::BTreeMap;

use cartwheel_machine::cart::quoted;
use serde_json::{Map, Value, json};

use super::json::{Checked, whole};
use crate::tiled::TILESET_LIMIT;
use crate::tiled::document::Fields;

/// How many numbers each tileset gets for its tiles. Those of all tilesets stay below the bits that flip a tile.
const TILES_EACH: i64 = 1 << 19;

pub(super) struct Tilesets {
    pub in_full: Vec<Value>,
    /// Without their tiles' tags, for each level to have a copy.
    pub in_short: Vec<Value>,
    by_uid: BTreeMap<i64, Grid>,
}

/// How a tileset's picture is cut.
pub(super) struct Grid {
    first_number: i64,
    pub side: i64,
    padding: i64,
    spacing: i64,
    columns: i64,
}

impl Grid {
    /// The number in the map of the tile whose corner is at `source` in the picture.
    pub(super) fn number(&self, source: [i64; 2]) -> Option<u32> {
        let step = self.side + self.spacing;
        let [x, y] = source.map(|it| it - self.padding);
        let id = y / step * self.columns + x / step;
        let is_tile = [x, y].iter().all(|it| *it >= 0 && it % step == 0) && x / step < self.columns;
        (is_tile && id < TILES_EACH).then(|| (self.first_number + id) as u32)
    }
}

impl Tilesets {
    /// Those that layers use come first, since the first stands for the cart's tiles if none has their picture.
    pub(super) fn read<'a>(
        definitions: &Value,
        levels: impl Iterator<Item = &'a Value>,
    ) -> Result<Self, String> {
        let mut listed = Vec::from_iter(definitions.optional_list("tilesets")?);
        if listed.len() > TILESET_LIMIT {
            return Err(format!("it is over the limit for a project, {TILESET_LIMIT} tilesets"));
        }
        let layers = levels.flat_map(|level| level.list("layerInstances").iter().rev());
        let with_tiles =
            layers.filter(|it| it.list("gridTiles").len() + it.list("autoLayerTiles").len() > 0);
        let used = Vec::from_iter(with_tiles.map(|layer| &layer["__tilesetDefUid"]));
        listed.sort_by_cached_key(|it| {
            used.iter().position(|uid| **uid == it["uid"]).unwrap_or(usize::MAX)
        });

        let mut tilesets =
            Self { in_full: Vec::new(), in_short: Vec::new(), by_uid: BTreeMap::new() };
        for tileset in listed {
            let name = quoted(tileset.text("identifier").as_bytes());
            tilesets
                .add(tileset, definitions)
                .map_err(|cause| format!("the tileset {name}: {cause}"))?;
        }
        Ok(tilesets)
    }

    pub(super) fn grid(&self, uid: i64) -> Option<&Grid> {
        self.by_uid.get(&uid)
    }

    fn add(&mut self, tileset: &Value, definitions: &Value) -> Result<(), String> {
        let (side, width) = (tileset.size("tileGridSize")?, tileset.whole("pxWid")?);
        let [padding, spacing] = [tileset.whole_or("padding", 0)?, tileset.whole_or("spacing", 0)?];
        if padding < 0 || spacing < 0 {
            return Err("its padding or spacing is negative".into());
        }
        // Unlike Tiled, LDtk counts a column that the picture has only a part of.
        let columns = ((width - 2 * padding + side + spacing - 1) / (side + spacing)).max(1);
        let first_number = 1 + self.in_full.len() as i64 * TILES_EACH;
        let grid = Grid { first_number, side, padding, spacing, columns };
        self.by_uid.insert(tileset.whole("uid")?, grid);
        let mut fields = json!({
            "firstgid": first_number, "name": tileset.text("identifier"), "columns": columns,
            "tilewidth": side, "tileheight": side, "margin": padding, "spacing": spacing,
            "image": tileset["relPath"].as_str(), "imagewidth": width,
            "imageheight": tileset.whole("pxHei")?,
        });
        self.in_short.push(fields.clone());
        fields["properties"] = flag_names(tileset, definitions).into();
        fields["tiles"] = tiles(tileset)?;
        self.in_full.push(fields);
        Ok(())
    }
}

/// The first eight values of the enum that tags a tileset's tiles name the flags.
fn flag_names(tileset: &Value, definitions: &Value) -> Map<String, Value> {
    let mut enums = ["enums", "externalEnums"].into_iter().flat_map(|it| definitions.list(it));
    let source = enums.find(|it| it["uid"] == tileset["tagsSourceEnumUid"]);
    let values = source.map_or(&[][..], |it| it.list("values"));
    values.iter().zip(0..8).map(|(value, flag)| (value.text("id").into(), flag.into())).collect()
}

/// A tag is a property that is true, and custom data is the property `data`.
fn tiles(tileset: &Value) -> Result<Value, String> {
    let mut properties = BTreeMap::<i64, Map<String, Value>>::new();
    let mut copied = 0;
    for tag in tileset.optional_list("enumTags")? {
        let name = tag.text("enumValueId");
        for id in tag.optional_list("tileIds")? {
            copied += name.len() + 1;
            if copied > cartwheel_machine::cart::MODULE_LIMIT / 8 {
                return Err("its tiles' tags are over the limit, 512 KB as text".into());
            }
            properties.entry(whole("tileIds", id)?).or_default().insert(name.into(), true.into());
        }
    }
    for custom in tileset.optional_list("customData")? {
        let tile = properties.entry(custom.whole("tileId")?).or_default();
        tile.insert("data".into(), custom["data"].clone());
    }
    let tiles = properties.into_iter().filter(|(id, _)| (0..TILES_EACH).contains(id));
    Ok(tiles.map(|(id, properties)| json!({ "id": id, "properties": properties })).collect())
}
