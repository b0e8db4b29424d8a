//! What `require` gets from a map: the shape of Tiled's own Lua export, less the tile data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::document::Fields;
use super::tileset::Tileset;
use super::{Linked, Open, TiledFile, path_from};
use crate::cart::csv_map::FLIP_BITS;
use crate::cart::error::Fault;
use crate::cart::{MODULE_LIMIT, lua_data};

struct Exporter<'a> {
    file: &'a TiledFile,
    linked: Linked<'a>,
    /// The object in each template's file, and its size as text.
    templates: BTreeMap<PathBuf, (Value, usize)>,
    /// How much has been copied from templates, which can multiply the size of a file.
    copied: usize,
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
    pub(crate) fn module(&self, open: Open, warnings: &mut Vec<Fault>) -> Result<Vec<u8>, Fault> {
        let linked = Linked { open, bytes: 0 };
        let next_ids = ["nextlayerid", "nextobjectid"].map(|name| self.root.count(name).max(1));
        let mut exporter =
            Exporter { file: self, linked, templates: BTreeMap::new(), copied: 0, next_ids };
        let defaults = json!({
            "class": null, "orientation": "orthogonal", "renderorder": "right-down",
            "width": 0, "height": 0, "tilewidth": 8, "tileheight": 8,
        });
        let mut map = pick(&self.root, defaults);
        map["backgroundcolor"] = json!(colour(self.root.text("backgroundcolor")));
        map["properties"] = self.root.properties().into();
        map["tilesets"] = self.tilesets.iter().map(tileset).collect();
        let faults = self.tilesets.iter().filter_map(|it| it.fault.as_ref());
        warnings.extend(faults.map(|it| format!("{it}; so the module lacks its tiles").into()));
        map["layers"] = exporter.layers(&self.root)?;
        Ok(lua_data::module(&map))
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
    (fields["firstgid"], fields["columns"]) = (tileset.first_id.into(), tileset.columns.into());
    fields["properties"] = tileset.fields.properties().into();
    fields["tiles"] = tileset.tiles().into_iter().map(tile).collect();
    fields
}

const LAYER: usize = 0;
const OBJECT: usize = 1;

impl Exporter<'_> {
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
        let mut fields = merged(pick(layer, defaults), &own);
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
        (fields["type"], fields["properties"]) = (object.class().into(), properties.into());
        if let Some(text) = object.get("text") {
            fields = merged(fields, text);
            fields["color"] = json!(colour(text.text("color")));
        }
        Ok(fields)
    }

    /// The object in a template's file, with its tile numbered as the map numbers it.
    fn template(&mut self, path: PathBuf) -> Result<Value, String> {
        if !self.templates.contains_key(&path) {
            let file = self.linked.read(&path)?;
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
            return Err(format!(
                "it is over the size limit for a module, {} MB",
                MODULE_LIMIT >> 20
            ));
        }
        Ok(object.clone())
    }
}

/// `base` with the fields of `over` laid on it.
fn merged(mut base: Value, over: &Value) -> Value {
    over.as_object().into_iter().flatten().for_each(|(name, value)| base[name] = value.clone());
    base
}
