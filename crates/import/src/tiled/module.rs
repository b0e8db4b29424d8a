//! What `require` gets from a map: the shape of Tiled's own Lua export, with the tile data in a short form of our own.
//!
//! Each table that a module makes shifts the order of `pairs` in the game. So one that the export always has, such as
//! `tileoffset`, is written only if the file gives it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartwheel_machine::cart::{Fault, MODULE_LIMIT};
use serde_json::{Map, Value, json};

use super::document::Fields;
use super::planes::{self, Allowance};
use super::tileset::Tileset;
use super::{Linked, Open, Surroundings, TiledFile, path_from};
use crate::csv_map::FLIP_BITS;
use crate::lua_data;

/// Whether a path from the map's folder leads to a place within the project.
pub type IsPublic<'a> = &'a dyn Fn(&Path) -> bool;

/// A map as Lua.
pub struct LevelModule {
    pub source: Vec<u8>,
    /// The same, for a game that has no use for the tiles.
    pub without_cells: Vec<u8>,
    /// Why `cartwheel.level` will refuse some visible layers.
    pub refusals: Vec<String>,
}

struct Exporter<'a> {
    file: &'a TiledFile,
    /// Of the map's file, for the messages that a game gives.
    name: &'a str,
    around: &'a Surroundings,
    allowance: &'a mut Allowance,
    /// The class and properties of each tile that has any, by its number in the map, and their size as text.
    tiles: BTreeMap<u32, (Value, usize)>,
    linked: Linked<'a>,
    /// The object in each template's file, and its size as text.
    templates: BTreeMap<PathBuf, (Value, usize)>,
    is_public: IsPublic<'a>,
    /// How much has been copied from templates and tiles, which can multiply the size of a file.
    copied: usize,
    /// The least that the Lua will take. Each object costs many times that in memory, so it is counted as it grows.
    size: usize,
    /// The ids for the next layer and the next object that have none, as in old files and generated ones.
    next_ids: [usize; 2],
}

/// The fields that `defaults` names, taken from `source` where it has them. A null is left out.
fn pick(source: &Value, mut defaults: Value) -> Value {
    for (name, value) in defaults.as_object_mut().into_iter().flatten() {
        if !source[name].is_null() {
            *value = source[name].clone();
        }
    }
    defaults
}

/// `#rrggbb` or `#aarrggbb` as a list of red, green, blue and any alpha.
fn colour(text: &str) -> Option<Vec<u8>> {
    let digits = text.trim_start_matches('#');
    let [alpha, rgb @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(rgb.into_iter().chain((digits.len() == 8 && alpha != 255).then_some(alpha)).collect())
}

impl TiledFile {
    /// `name` is that of the file.
    pub fn module(
        self,
        name: &str,
        around: &Surroundings,
        open: Open,
        is_public: IsPublic,
    ) -> Result<LevelModule, Fault> {
        let mut map = self.export(name, around, &mut Allowance::default(), open, is_public)?;
        let source = lua_data::module(&map);
        let refusals = without_cells(&mut map);
        Ok(LevelModule { source, without_cells: lua_data::module(&map), refusals })
    }

    pub(crate) fn export(
        mut self,
        name: &str,
        around: &Surroundings,
        allowance: &mut Allowance,
        open: Open,
        is_public: IsPublic,
    ) -> Result<Value, String> {
        hide_private_paths(&mut self.root, Path::new(""), is_public);
        for tileset in &mut self.tilesets {
            let file = tileset.source.clone().unwrap_or_default();
            hide_private_paths(&mut tileset.fields, &file, is_public);
        }
        let mut exporter = Exporter {
            file: &self,
            name,
            around,
            allowance,
            tiles: self.tilesets.iter().flat_map(heritage).collect(),
            linked: Linked { open, bytes: 0 },
            templates: BTreeMap::new(),
            is_public,
            copied: 0,
            size: 0,
            next_ids: ["nextlayerid", "nextobjectid"].map(|name| self.root.count(name).max(1)),
        };
        let defaults = json!({
            "class": null, "orientation": "orthogonal", "renderorder": "right-down",
            "width": 0, "height": 0, "tilewidth": 8, "tileheight": 8,
            "version": null, "tiledversion": null, "nextlayerid": null, "nextobjectid": null,
            "hexsidelength": null, "staggeraxis": null, "staggerindex": null,
        });
        let root = &self.root;
        let mut map = pick(root, defaults);
        // Before Tiled 1.6, JSON had it as a number.
        if map["version"].is_number() {
            map["version"] = map["version"].to_string().into();
        }
        let [x, y] =
            ["parallaxoriginx", "parallaxoriginy"].map(|it| root.number(it).unwrap_or(0.0));
        map["parallaxorigin"] = json!(([x, y] != [0.0; 2]).then(|| json!({ "x": x, "y": y })));
        map["backgroundcolor"] = json!(colour(root.text("backgroundcolor")));
        map["properties"] = root.properties().into();
        map["layers"] = exporter.layers(root, [0.0; 2])?;
        let tilesets = self.tilesets.iter().map(|it| exporter.tileset(it));
        map["tilesets"] = tilesets.collect::<Result<_, _>>()?;
        Ok(map)
    }
}

/// Empties the tile data of a map or a group, and gives the refusals of its visible layers. The keys stay, as they
/// decide the order of `pairs`.
pub(crate) fn without_cells(group: &mut Value) -> Vec<String> {
    let mut refusals = Vec::new();
    for layer in group.get_mut("layers").and_then(Value::as_array_mut).into_iter().flatten() {
        let own = layer["refusal"].as_str().map(String::from);
        let within = without_cells(layer);
        if layer["visible"] != false {
            refusals.extend(own.into_iter().chain(within));
        }
        for name in planes::FIELDS {
            if let Some(field) = layer.get_mut(name).filter(|it| !it.is_null()) {
                *field = "".into();
            }
        }
    }
    refusals
}

/// What an object gets from each tile of a tileset.
fn heritage(tileset: &Tileset) -> impl Iterator<Item = (u32, (Value, usize))> {
    tileset.tiles().into_iter().map(|(id, tile)| {
        let gift = json!({ "type": tile.class(), "properties": tile.properties() });
        let size = gift.to_string().len();
        (tileset.first_id.saturating_add(id), (gift, size))
    })
}

/// A colour that XML writes without the `#`.
fn transparent_colour(fields: &Value) -> Value {
    let digits = fields["transparentcolor"].as_str().map(|it| it.trim_start_matches('#'));
    json!(digits.map(|digits| format!("#{digits}")))
}

fn wang_set(set: &Value) -> Value {
    let colour = |it: &Value| {
        let defaults = json!({ "name": "", "class": null, "probability": 1, "tile": -1 });
        let own = json!({ "color": colour(it.text("color")), "properties": it.properties() });
        merged(pick(it, defaults), &own)
    };
    let tile = |it| pick(it, json!({ "tileid": 0, "wangid": null }));
    let own = json!({
        "wangsettype": set["type"],
        "properties": set.properties(),
        "colors": Value::from_iter(set.list("colors").iter().map(colour)),
        "wangtiles": Value::from_iter(set.list("wangtiles").iter().map(tile)),
    });
    merged(pick(set, json!({ "name": "", "class": null, "tile": -1 })), &own)
}

/// Cuts each path in `file` that leads out of the project down to its last part. The rest tells of the
/// author's disk, and would be built into the game.
fn hide_private_paths(value: &mut Value, file: &Path, is_public: IsPublic) {
    match value {
        // Within a property of a class, Tiled's JSON does not say which strings are paths.
        Value::String(path) => {
            let is_absolute =
                path.starts_with("file:") || matches!(path.get(1..3), Some(":/" | ":\\"));
            let may_leave =
                path.starts_with("../") || path.starts_with('/') && path[1..].contains('/');
            let is_file = Path::new(path).extension().is_some();
            if is_file && (is_absolute || may_leave && !is_public(&path_from(file, path))) {
                *path = path.rsplit(['/', '\\']).next().unwrap_or_default().into();
            }
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|it| hide_private_paths(it, file, is_public))
        }
        Value::Object(fields) => {
            // Those two are still to be read.
            for (_, field) in
                fields.iter_mut().filter(|(name, _)| *name != "template" && *name != "source")
            {
                hide_private_paths(field, file, is_public);
            }
        }
        _ => {}
    }
}

const LAYER: usize = 0;
const OBJECT: usize = 1;

impl Exporter<'_> {
    fn counted(&mut self, value: Value) -> Result<Value, String> {
        self.size += lua_data::size(&value);
        if self.size > MODULE_LIMIT { Err(lua_data::too_large_as_lua()) } else { Ok(value) }
    }

    /// Counts `size` bytes that one more object takes from elsewhere.
    fn copy(&mut self, size: usize) -> Result<(), String> {
        self.copied += size;
        if self.copied > MODULE_LIMIT { Err(lua_data::too_large_as_lua()) } else { Ok(()) }
    }

    /// A path from the map's folder, as a game may see it.
    fn public_path(&self, path: Option<&Path>) -> Value {
        let mut path = json!(path.map(|it| it.to_string_lossy().replace('\\', "/")));
        hide_private_paths(&mut path, Path::new(""), self.is_public);
        path
    }

    fn tileset(&mut self, tileset: &Tileset) -> Result<Value, String> {
        let defaults = json!({
            "name": "", "class": null, "tilewidth": 8, "tileheight": 8, "spacing": 0, "margin": 0,
            "tilecount": null, "imagewidth": null, "imageheight": null, "tileoffset": null, "grid": null,
            "objectalignment": "unspecified", "tilerendersize": "tile", "fillmode": "stretch",
        });
        let own = &tileset.fields;
        let mut fields = pick(own, defaults);
        fields["firstgid"] = tileset.first_id.into();
        fields["columns"] = tileset.columns.into();
        fields["filename"] = self.public_path(tileset.source.as_deref());
        fields["image"] = self.public_path(tileset.image.as_deref());
        fields["transparentcolor"] = transparent_colour(own);
        fields["properties"] = own.properties().into();
        if !own.list("wangsets").is_empty() {
            fields["wangsets"] = own.list("wangsets").iter().map(wang_set).collect();
        }
        let mut fields = self.counted(fields)?;
        let tiles = tileset.tiles().into_iter().map(|(id, tile)| self.tile(tileset, id, &tile));
        fields["tiles"] = tiles.collect::<Result<_, _>>()?;
        Ok(fields)
    }

    fn tile(&mut self, tileset: &Tileset, id: u32, tile: &Value) -> Result<Value, String> {
        let file = tileset.source.clone().unwrap_or_default();
        let image = tile["image"].as_str().map(|path| path_from(&file, path));
        let defaults = json!({
            "x": null, "y": null, "width": tile["imagewidth"], "height": tile["imageheight"],
            "probability": null,
        });
        let own = json!({
            "id": id,
            "type": Some(tile.class()).filter(|it| !it.is_empty()),
            "properties": Some(tile.properties()).filter(|it| !it.is_empty()),
            "animation": tile["animation"].as_array(),
            "image": self.public_path(image.as_deref()),
        });
        let mut fields = self.counted(merged(pick(tile, defaults), &own))?;
        if tile["objectgroup"].is_object() {
            let shapes = merged(tile["objectgroup"].clone(), &json!({ "type": "objectgroup" }));
            fields["objectGroup"] = self.layer(&shapes, [0.0; 2])?;
        }
        Ok(fields)
    }

    fn id_of(&mut self, item: &Value, kind: usize) -> usize {
        if item.count("id") > 0 {
            return item.count("id");
        }
        self.next_ids[kind] += 1;
        self.next_ids[kind] - 1
    }

    fn layers(&mut self, group: &Value, offset: [f64; 2]) -> Result<Value, String> {
        group.list("layers").iter().map(|layer| self.layer(layer, offset)).collect()
    }

    /// `outer` is the offset of the groups that hold it.
    fn layer(&mut self, layer: &Value, outer: [f64; 2]) -> Result<Value, String> {
        let offset = layer.offset_within(outer);
        let id = self.id_of(layer, LAYER);
        let defaults = json!({
            "type": "tilelayer", "name": "", "class": null, "visible": true, "opacity": 1,
            "offsetx": 0, "offsety": 0, "parallaxx": 1, "parallaxy": 1, "mode": null,
        });
        let own = match layer.text("type") {
            "objectgroup" => {
                let objects = layer.list("objects").iter().map(|object| self.object(object));
                let mut own = pick(layer, json!({ "draworder": "topdown" }));
                own["objects"] = objects.collect::<Result<_, _>>()?;
                own
            }
            "group" => json!({ "layers": self.layers(layer, offset)? }),
            "imagelayer" => merged(
                pick(layer, json!({ "image": "", "repeatx": false, "repeaty": false })),
                &json!({ "transparentcolor": transparent_colour(layer) }),
            ),
            _ => {
                let defaults = json!({ "x": 0, "y": 0, "width": 0, "height": 0, "gridsize": null });
                let Self { file, around, name, .. } = *self;
                let cells = planes::fields(file, (layer, offset), around, name, self.allowance);
                self.counted(merged(pick(layer, defaults), &cells))?
            }
        };
        let mut fields = self.counted(pick(layer, defaults))?;
        if let (Value::Object(fields), Value::Object(own)) = (&mut fields, own) {
            fields.extend(own);
        }
        if matches!(layer.text("type"), "group" | "imagelayer") {
            fields["losses"] = planes::losses_of(layer, self.name);
        }
        fields["id"] = id.into();
        fields["tintcolor"] = json!(colour(layer.text("tintcolor")));
        fields["properties"] = layer.properties().into();
        Ok(fields)
    }

    fn object(&mut self, own: &Value) -> Result<Value, String> {
        let base = match own.text("template") {
            "" => json!({}),
            path => self.template(path_from(Path::new(""), path))?,
        };
        let base_properties = base.properties();
        let object = merged(base, own);
        let gid = object.count("gid") as u32 & !FLIP_BITS;
        let (tile, size) = self.tiles.get(&gid).filter(|_| gid > 0).cloned().unwrap_or_default();
        self.copy(size)?;
        let properties: Map<_, _> =
            [tile.properties(), base_properties, own.properties()].into_iter().flatten().collect();
        // Old files leave out the size of a tile that is not stretched.
        let tileset = self.file.tilesets.iter().rfind(|it| gid > 0 && it.first_id <= gid);
        let [width, height] = tileset.map_or([0; 2], |it| it.cut.tile);
        let defaults = json!({
            "name": "", "x": 0, "y": 0, "width": width, "height": height, "rotation": 0, "gid": null,
            "opacity": 1, "visible": true, "polygon": null, "polyline": null,
            "iid": null, "pivotx": null, "pivoty": null, "tags": null, "tile": null,
        });
        let mut fields = pick(&object, defaults);
        let shapes = ["ellipse", "point", "capsule", "polygon", "polyline", "text"];
        let shape = shapes.into_iter().find(|it| !object[it].is_null() && object[it] != false);
        fields["id"] = self.id_of(own, OBJECT).into();
        fields["shape"] = shape.unwrap_or("rectangle").into();
        fields["type"] =
            if object.class().is_empty() { tile.class() } else { object.class() }.into();
        fields["properties"] = properties.into();
        if let Some(text) = object.get("text") {
            fields = merged(fields, text);
            fields["color"] = json!(colour(text.text("color")));
        }
        self.counted(fields)
    }

    /// The object in a template's file, with its tile numbered as the map numbers it.
    fn template(&mut self, path: PathBuf) -> Result<Value, String> {
        if !self.templates.contains_key(&path) {
            let mut file = self.linked.read(&path)?;
            hide_private_paths(&mut file, &path, self.is_public);
            let mut object = merged(json!({}), &file["object"]);
            let source = path_from(&path, file["tileset"].text("source"));
            let in_map = self.file.tilesets.iter().find(|it| it.source.as_ref() == Some(&source));
            if let (gid @ 1.., Some(in_map)) = (object.count("gid") as u32, in_map) {
                let id =
                    (gid & !FLIP_BITS).saturating_sub(file["tileset"].count("firstgid") as u32);
                object["gid"] = (in_map.first_id.saturating_add(id) | gid & FLIP_BITS).into();
            }
            let size = object.to_string().len();
            self.templates.insert(path.clone(), (object, size));
        }
        let (object, size) = self.templates[&path].clone();
        self.copy(size)?;
        Ok(object)
    }
}

/// `base` with the fields of `over` laid on it.
pub(crate) fn merged(mut base: Value, over: &Value) -> Value {
    over.as_object().into_iter().flatten().for_each(|(name, value)| base[name] = value.clone());
    base
}
