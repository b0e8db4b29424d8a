//! What `require` gets from an Aseprite file. Frames count from 1, as Aseprite shows them.

use cartwheel_machine::cart::{Fault, quoted};
use serde_json::{Map, Value, json};

use super::Sprite;
use super::chunks::{Area, SliceKey, Tag};
use crate::lua_data;

impl Sprite<'_> {
    /// With the ids that it has on a sheet of its own, whose first tile is `first_id`.
    pub fn module(&self, first_id: usize) -> Result<Vec<u8>, Fault> {
        self.module_at(&Vec::from_iter(self.first_tiles()?.iter().map(|tile| first_id + tile)))
    }

    /// `ids` has the first tile of each frame.
    pub(crate) fn module_at(&self, ids: &[usize]) -> Result<Vec<u8>, Fault> {
        if ids.len() != self.frames.len() {
            return Err("a tileset cuts it with gaps, so its frames have no ids".into());
        }
        let frames = ids.iter().zip(&self.frames);
        let frames = frames.map(|(id, frame)| json!({ "id": id, "duration": frame.milliseconds }));
        let (mut tags, mut slices) = (Map::new(), Map::new());
        for it in &self.tags {
            add(&mut tags, "tags", it.name, tag(it))?;
        }
        for slice in &self.slices {
            let mut first = slice.keys.first().map_or(json!({}), key);
            first["keys"] = slice.keys.iter().map(key).collect();
            add(&mut slices, "slices", slice.name, first)?;
        }
        let [width, height] = self.size();
        Ok(lua_data::module(&json!({
            "width": width, "height": height, "columns": width.div_ceil(8), "rows": height.div_ceil(8),
            "frames": Value::from_iter(frames), "tags": tags, "slices": slices,
        })))
    }
}

fn add(all: &mut Map<String, Value>, what: &str, name: &str, value: Value) -> Result<(), String> {
    match all.insert(name.into(), value) {
        Some(_) => Err(format!("two {what} are named {}: rename one", quoted(name.as_bytes()))),
        None => Ok(()),
    }
}

fn tag(tag: &Tag) -> Value {
    let [from, to] = [tag.from, tag.to].map(|frame| u32::from(frame) + 1);
    json!({ "from": from, "to": to, "direction": tag.direction, "repeats": tag.repeats })
}

fn key(key: &SliceKey) -> Value {
    let mut fields = area(&key.area);
    fields["frame"] = json!(u64::from(key.frame) + 1);
    fields["center"] = json!(key.centre.as_ref().map(area));
    fields["pivot"] = json!(key.pivot.map(|[x, y]| json!({ "x": x, "y": y })));
    fields
}

fn area(&Area { position: [x, y], size: [width, height] }: &Area) -> Value {
    json!({ "x": x, "y": y, "width": width, "height": height })
}
