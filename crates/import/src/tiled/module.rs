//! What `require` gets from a map: the shape of Tiled's own Lua export, less the tile data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartwheel_machine::cart::{Fault, MODULE_LIMIT};
use serde_json::{Map, Value, json};

use super::document::Fields;
use super::tileset::Tileset;
use super::{Linked, Open, TiledFile, path_from};
use crate::csv_map::FLIP_BITS;
use crate::lua_data;

/// Whether a path from the map's folder leads to a place within the project.
type IsPublic<'a> = &'a dyn Fn(&Path) -> bool;

struct Exporter<'a> {
    file: &'a TiledFile,
    linked: Linked<'a>,
    /// The object in each template's file, and its size as text.
    templates: BTreeMap<PathBuf, (Value, usize)>,
    is_public: IsPublic<'a>,
    /// How much has been copied from templates, which can multiply the size of a file.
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
    pub fn module(mut self, open: Open, is_public: IsPublic) -> Result<Vec<u8>, Fault> {
        hide_private_paths(&mut self.root, Path::new(""), is_public);
        for tileset in &mut self.tilesets {
            let file = tileset.source.clone().unwrap_or_default();
            hide_private_paths(&mut tileset.fields, &file, is_public);
        }
        let mut exporter = Exporter {
            file: &self,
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
        });
        let mut map = pick(&self.root, defaults);
        map["backgroundcolor"] = json!(colour(self.root.text("backgroundcolor")));
        map["properties"] = self.root.properties().into();
        let tilesets = self.tilesets.iter().map(|it| exporter.counted(tileset(it)));
        map["tilesets"] = tilesets.collect::<Result<_, _>>()?;
        map["layers"] = exporter.layers(&self.root)?;
        Ok(lua_data::module(&map))
    }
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
            // Those two are still to be read, and go into no module.
            for (_, field) in
                fields.iter_mut().filter(|(name, _)| *name != "template" && *name != "source")
            {
                hide_private_paths(field, file, is_public);
            }
        }
        _ => {}
    }
}

fn tileset(tileset: &Tileset) -> Value {
    let defaults = json!({
        "name": "", "class": null, "tilewidth": 8, "tileheight": 8, "spacing": 0, "margin": 0,
        "tilecount": null,
    });
    let tile = |(id, tile): (u32, Value)| {
        let class = Some(tile.class()).filter(|it| !it.is_empty());
        let properties = Some(tile.properties()).filter(|it| !it.is_empty());
        let frames = tile["animation"].as_array();
        json!({ "id": id, "type": class, "properties": properties, "animation": frames })
    };
    let mut fields = pick(&tileset.fields, defaults);
    fields["firstgid"] = tileset.first_id.into();
    fields["columns"] = tileset.columns.into();
    fields["properties"] = tileset.fields.properties().into();
    fields["tiles"] = tileset.tiles().into_iter().map(tile).collect();
    fields
}

const LAYER: usize = 0;
const OBJECT: usize = 1;

impl Exporter<'_> {
    fn counted(&mut self, value: Value) -> Result<Value, String> {
        self.size += lua_data::size(&value);
        if self.size > MODULE_LIMIT { Err(lua_data::too_large_as_lua()) } else { Ok(value) }
    }

    fn id_of(&mut self, item: &Value, kind: usize) -> usize {
        if item.count("id") > 0 {
            return item.count("id");
        }
        self.next_ids[kind] += 1;
        self.next_ids[kind] - 1
    }

    fn layers(&mut self, group: &Value) -> Result<Value, String> {
        group.list("layers").iter().map(|layer| self.layer(layer)).collect()
    }

    fn layer(&mut self, layer: &Value) -> Result<Value, String> {
        let id = self.id_of(layer, LAYER);
        let defaults = json!({
            "type": "tilelayer", "name": "", "class": null, "visible": true, "opacity": 1,
            "offsetx": 0, "offsety": 0, "parallaxx": 1, "parallaxy": 1,
        });
        let own = match layer.text("type") {
            "objectgroup" => {
                let objects = layer.list("objects").iter().map(|object| self.object(object));
                let mut own = pick(layer, json!({ "draworder": "topdown" }));
                own["objects"] = objects.collect::<Result<_, _>>()?;
                own
            }
            "group" => json!({ "layers": self.layers(layer)? }),
            "imagelayer" => pick(layer, json!({ "image": "", "repeatx": false, "repeaty": false })),
            _ => pick(layer, json!({ "x": 0, "y": 0, "width": 0, "height": 0 })),
        };
        let mut fields = self.counted(pick(layer, defaults))?;
        if let (Value::Object(fields), Value::Object(own)) = (&mut fields, own) {
            fields.extend(own);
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
        let properties: Map<_, _> = base.properties().into_iter().chain(own.properties()).collect();
        let object = merged(base, own);
        let defaults = json!({
            "name": "", "x": 0, "y": 0, "width": 0, "height": 0, "rotation": 0, "gid": null,
            "visible": true, "polygon": null, "polyline": null,
        });
        let mut fields = pick(&object, defaults);
        let shapes = ["ellipse", "point", "capsule", "polygon", "polyline", "text"];
        let shape = shapes.into_iter().find(|it| !object[it].is_null() && object[it] != false);
        fields["id"] = self.id_of(own, OBJECT).into();
        fields["shape"] = shape.unwrap_or("rectangle").into();
        fields["type"] = object.class().into();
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
        let (object, size) = &self.templates[&path];
        self.copied += size;
        if self.copied > MODULE_LIMIT {
            return Err(lua_data::too_large_as_lua());
        }
        Ok(object.clone())
    }
}

/// `base` with the fields of `over` laid on it.
fn merged(mut base: Value, over: &Value) -> Value {
    over.as_object().into_iter().flatten().for_each(|(name, value)| base[name] = value.clone());
    base
}
