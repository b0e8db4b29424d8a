//! One of LDtk's levels in the shape of a Tiled map: entities become objects, and fields properties.
//!
//! Its layers have a few fields that Tiled's have not. `placed` has the x, y and number of each tile in turn, since they
//! may lie on top of each other and off the grid. `values` is the IntGrid, and `refusal` says why its tiles cannot be had.

use std::collections::BTreeMap;

use cartwheel_machine::cart::quoted;
use serde_json::{Map, Value, json};

use super::Source;
use super::json::{Checked, whole, wrong};
use super::tilesets::{Grid, Tilesets};
use crate::cells::Orientation;
use crate::tiled::document::Fields;
use crate::tiled::merged;

pub(super) struct Converter<'a> {
    tilesets: &'a Tilesets,
    /// By `uid`.
    layer_definitions: BTreeMap<Option<i64>, &'a Value>,
    /// Entities are numbered through the whole project, from 1. This has the number of each `iid`.
    entity_ids: BTreeMap<&'a str, usize>,
    entities: usize,
    /// Whether any layer has a tile. If none has, IntGrid values stand for tile ids.
    has_tiles: bool,
}

fn layers_of(level: &Value) -> impl Iterator<Item = &Value> {
    // LDtk lists the top one first.
    level.list("layerInstances").iter().rev()
}

impl<'a> Converter<'a> {
    pub(super) fn new(
        definitions: &'a Value,
        tilesets: &'a Tilesets,
        sources: &'a [Source],
    ) -> Self {
        let layers = || sources.iter().flat_map(|it| layers_of(&it.level));
        let of_entities = layers().filter(|layer| layer.text("__type") == "Entities");
        let entities = of_entities.flat_map(|layer| layer.list("entityInstances"));
        let layer_definitions = definitions.list("layers").iter();
        Self {
            tilesets,
            layer_definitions: layer_definitions.map(|it| (it["uid"].as_i64(), it)).collect(),
            entity_ids: entities.map(|entity| entity.text("iid")).zip(1..).collect(),
            entities: 0,
            has_tiles: layers()
                .any(|it| it.list("gridTiles").len() + it.list("autoLayerTiles").len() > 0),
        }
    }

    /// The map, and the fields that its module has besides a map's. The levels must come in order.
    pub(super) fn level(&mut self, source: &Source) -> Result<(Value, Value), String> {
        let level = &source.level;
        let size = [level.size("pxWid")?, level.size("pxHei")?];
        level.required_list("layerInstances")?;
        let mut layers = Vec::new();
        if let Some(image) = level["bgRelPath"].as_str() {
            layers.push(json!({ "type": "imagelayer", "name": "background", "image": image }));
        }
        for layer in layers_of(level) {
            let name = format!("the layer {}", quoted(layer.text("__identifier").as_bytes()));
            layers
                .push(self.layer(layer, size, &name).map_err(|cause| format!("{name}: {cause}"))?);
        }
        // Layers may have different grids, so the map has the console's.
        let mut map = json!({
            "width": (size[0] + 7) / 8, "height": (size[1] + 7) / 8, "tilewidth": 8, "tileheight": 8,
            "backgroundcolor": level["__bgColor"], "properties": self.properties(level)?,
            "tilesets": self.tilesets.in_short,
        });
        map["layers"] = layers.into();
        let neighbour = |it: &Value| json!({ "iid": it["levelIid"], "direction": it["dir"] });
        let extras = json!({
            "name": level.text("identifier"), "iid": level["iid"].as_str(), "world": source.world_name.as_str(),
            "worlddepth": level.whole_or("worldDepth", 0)?,
            "neighbours": Value::from_iter(level.optional_list("__neighbours")?.iter().map(neighbour)),
        });
        Ok((map, extras))
    }

    fn layer(&mut self, layer: &Value, level_size: [i64; 2], name: &str) -> Result<Value, String> {
        let offset =
            [layer.whole_or("__pxTotalOffsetX", 0)?, layer.whole_or("__pxTotalOffsetY", 0)?];
        let definition = self.layer_definitions.get(&layer["layerDefUid"].as_i64());
        // LDtk's factor is 0 for a layer that moves with the level, and Tiled's is 1.
        let parallax = |name| 1.0 - definition.and_then(|it| it.number(name)).unwrap_or(0.0);
        if !layer["visible"].is_boolean() && !layer["visible"].is_null() {
            return Err(wrong("visible", &layer["visible"], "true or false"));
        }
        let common = json!({
            "name": layer.text("__identifier"), "class": layer["__type"], "visible": layer["visible"],
            "opacity": layer.fraction_or("__opacity", 1.0)?, "offsetx": offset[0], "offsety": offset[1],
            "parallaxx": parallax("parallaxFactorX"), "parallaxy": parallax("parallaxFactorY"),
        });
        match layer.text("__type") {
            "Entities" => {
                let entities = layer.required_list("entityInstances")?.iter();
                let mut fields =
                    merged(common, &json!({ "type": "objectgroup", "draworder": "index" }));
                fields["objects"] = entities.map(|it| self.entity(it)).collect::<Result<_, _>>()?;
                Ok(fields)
            }
            "IntGrid" | "Tiles" | "AutoLayer" => {
                let own = json!({
                    "type": "tilelayer", "gridsize": layer.size("__gridSize")?,
                    "width": layer.size("__cWid")?, "height": layer.size("__cHei")?,
                });
                let mut fields = merged(common, &own);
                let shown = [0, 1].map(|axis| -offset[axis]..level_size[axis] - offset[axis]);
                self.add_tiles(layer, &mut fields, &shown, name)?;
                if layer.text("__type") == "IntGrid" {
                    self.add_values(layer, &mut fields, name)?;
                }
                Ok(fields)
            }
            _ => Err(wrong("__type", &layer["__type"], "IntGrid, Entities, Tiles or AutoLayer")),
        }
    }

    /// `shown` has the pixels of the layer that lie within its level.
    fn add_tiles(
        &self,
        layer: &Value,
        fields: &mut Value,
        shown: &[std::ops::Range<i64>; 2],
        name: &str,
    ) -> Result<(), String> {
        let own = if layer.text("__type") == "Tiles" { "gridTiles" } else { "autoLayerTiles" };
        let tiles = if layer["__tilesetDefUid"].is_null() {
            layer.optional_list(own)?
        } else {
            layer.required_list(own)?
        };
        if tiles.is_empty() {
            return Ok(());
        }
        let grid = self.tilesets.grid(layer.whole("__tilesetDefUid")?);
        let grid = grid.ok_or("its tileset is not in the project")?;
        let (side, mut placed) = (layer.size("__gridSize")?, Vec::new());
        if side != grid.side {
            let cause = format!("has a grid of {side} pixels and tiles of {}", grid.side);
            fields["refusal"] = format!("{name} {cause}, and map() cannot scale them").into();
        }
        for tile in tiles {
            let ([x, y], alpha) = (tile.pair("px")?, tile.fraction_or("a", 1.0)?);
            let cell = cell_of(tile, grid)?;
            let is_within = [x, y]
                .iter()
                .zip(shown)
                .all(|(at, shown)| at + side > shown.start && *at < shown.end);
            if is_within && alpha > 0.0 {
                placed.extend([x, y, cell.into()]);
                if alpha < 1.0 {
                    fields["hasfadedtiles"] = true.into();
                }
            }
        }
        fields["placed"] = placed.into();
        Ok(())
    }

    fn add_values(&self, layer: &Value, fields: &mut Value, name: &str) -> Result<(), String> {
        let (values, width) = (layer.required_list("intGridCsv")?, layer.size("__cWid")?);
        let height = layer.size("__cHei")?;
        if values.len() as i64 != width * height {
            return Err(format!("it is {width}x{height}, but has {} IntGrid values", values.len()));
        }
        let value = |it| match whole("intGridCsv", it)? {
            ..0 => Err(wrong("intGridCsv", it, "0 or more")),
            value => Ok(value),
        };
        let values = values.iter().map(value).collect::<Result<Vec<_>, _>>()?;
        // A layer with no tileset can be loaded all the same, so that `mget` gives its values.
        if layer["__tilesetDefUid"].is_null() || !self.has_tiles {
            if values.iter().any(|&value| value > 255) {
                fields["refusal"] =
                    format!("{name} has a value over 255, which is no tile id").into();
            }
            fields["showsvalues"] = true.into();
            if self.has_tiles {
                fields["visible"] = false.into();
            }
        }
        fields["values"] = values.into();
        Ok(())
    }

    fn entity(&mut self, entity: &Value) -> Result<Value, String> {
        self.entities += 1;
        let name = entity.text("__identifier");
        let within = |cause| format!("the entity {}: {cause}", quoted(name.as_bytes()));
        let read = || {
            let [x, y] = entity.pair("px")?;
            let [width, height] = [entity.whole("width")?, entity.whole("height")?];
            let pivot = entity.optional_list("__pivot")?.iter().map(Value::as_f64);
            let [pivot_x, pivot_y] = match pivot.collect::<Option<Vec<_>>>().as_deref() {
                Some(&[x, y]) => [x, y],
                Some([]) => [0.0; 2],
                _ => return Err(wrong("__pivot", &entity["__pivot"], "two numbers")),
            };
            Ok(json!({
                "id": self.entities, "iid": entity["iid"].as_str(), "name": name, "type": name,
                "x": x as f64 - pivot_x * width as f64, "y": y as f64 - pivot_y * height as f64,
                "width": width, "height": height, "pivotx": pivot_x, "pivoty": pivot_y,
                "tags": Some(entity.optional_list("__tags")?).filter(|it| !it.is_empty()),
                "tile": entity["__tile"], "properties": self.properties(entity)?,
            }))
        };
        read().map_err(within)
    }

    /// The values of the fields of a level or an entity.
    fn properties(&self, owner: &Value) -> Result<Map<String, Value>, String> {
        let fields = owner.optional_list("fieldInstances")?.iter();
        Ok(fields
            .map(|it| (it.text("__identifier").into(), self.with_ids(&it["__value"])))
            .collect())
    }

    /// A reference to an entity gets that one's `id`, as one to an object has in Tiled.
    fn with_ids(&self, value: &Value) -> Value {
        match (value, value["entityIid"].as_str()) {
            (Value::Array(items), _) => items.iter().map(|it| self.with_ids(it)).collect(),
            (_, Some(iid)) => merged(value.clone(), &json!({ "id": self.entity_ids.get(iid) })),
            _ => value.clone(),
        }
    }
}

/// A tile's number, with the bits that flip it in Tiled.
fn cell_of(tile: &Value, grid: &Grid) -> Result<u32, String> {
    let source @ [x, y] = tile.pair("src")?;
    let number =
        grid.number(source).ok_or_else(|| format!("no tile of its tileset starts at {x},{y}"))?;
    match tile.whole_or("f", 0)? {
        flips @ 0..4 => Ok(number | Orientation::from_bits(flips as u8).tiled_bits()),
        _ => Err(wrong("f", &tile["f"], "from 0 to 3")),
    }
}
