//! The outline of a `.tmj` map or a `.tsj` tileset.

use std::rc::Rc;

use serde::Deserialize;

use super::outline::{Block, TiledFile, Tileset};
use crate::cart::error::Fault;

/// A map, a tileset, a group, a layer or a chunk: they share most of their fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonObject {
    tilesets: Vec<JsonObject>,
    firstgid: Option<u32>,
    source: Option<String>,
    columns: Option<u32>,
    layers: Vec<JsonObject>,
    chunks: Option<Vec<JsonObject>>,
    visible: Option<bool>,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    compression: String,
    data: Option<Data>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected tile numbers or base64 as `data`")]
enum Data {
    Numbers(Vec<u32>),
    Base64(String),
}

/// Each object in the file costs far more memory than its two braces.
const OBJECT_LIMIT: usize = 200_000;

pub(super) fn parse(text: &[u8]) -> Result<TiledFile, Fault> {
    if text.iter().filter(|&&byte| byte == b'{' || byte == b'[').count() > OBJECT_LIMIT {
        return Err(format!("it is over the limit for a map, {OBJECT_LIMIT} objects").into());
    }
    let root: JsonObject = serde_json::from_slice(text)
        .map_err(|error| Fault::at(error.line(), format!("the JSON is damaged: {error}")))?;
    let tilesets =
        if root.columns.is_some() { std::slice::from_ref(&root) } else { &root.tilesets };
    let tilesets = tilesets.iter().map(|object| Tileset {
        first_id: object.firstgid.unwrap_or(1),
        source: object.source.clone(),
        columns: object.columns.unwrap_or(16),
    });
    let mut outline = TiledFile { tilesets: tilesets.collect(), ..TiledFile::default() };
    add(&root, &mut outline);
    Ok(outline)
}

/// Recursion is shallow, as the JSON reader refuses deep nesting.
fn add(object: &JsonObject, outline: &mut TiledFile) {
    outline.has_layer |= object.data.is_some() || object.chunks.is_some();
    if object.visible == Some(false) {
        return;
    }
    let packing = Rc::<str>::from(&*object.compression);
    for part in object.chunks.iter().flatten().chain([object]) {
        let (numbers, text) = match &part.data {
            Some(Data::Numbers(numbers)) => (Some(numbers.clone()), String::new()),
            Some(Data::Base64(text)) => (None, text.clone()),
            None => continue,
        };
        let (x, y) = (part.x as i32, part.y as i32);
        let (width, height) = (part.width as u16, part.height as u16);
        let compression = Some(Rc::clone(&packing));
        outline.blocks.push(Block { x, y, width, height, compression, numbers, text });
    }
    object.layers.iter().for_each(|layer| add(layer, outline));
}
