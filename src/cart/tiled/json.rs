//! The outline of a `.tmj` map or a `.tsj` tileset.

use serde::Deserialize;

use super::outline::{Block, Format, Outline, Tileset};
use crate::cart::error::Fault;

/// A map, a tileset, a group, a layer or a chunk: they share most of their fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    tilesets: Vec<Node>,
    firstgid: Option<u32>,
    source: Option<String>,
    columns: Option<u32>,
    layers: Vec<Node>,
    chunks: Option<Vec<Node>>,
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

pub(super) fn parse(text: &[u8]) -> Result<Outline, Fault> {
    if text.iter().filter(|&&byte| byte == b'{' || byte == b'[').count() > OBJECT_LIMIT {
        return Err(format!("it is over the limit for a map, {OBJECT_LIMIT} objects").into());
    }
    let root: Node = serde_json::from_slice(text)
        .map_err(|error| Fault::at(error.line(), format!("the JSON is damaged: {error}")))?;
    let tilesets =
        if root.columns.is_some() { std::slice::from_ref(&root) } else { &root.tilesets };
    let tilesets = tilesets.iter().map(|node| Tileset {
        first_id: node.firstgid.unwrap_or(1),
        source: node.source.clone(),
        columns: node.columns.unwrap_or(16),
    });
    let mut outline = Outline { tilesets: tilesets.collect(), ..Outline::default() };
    add(&root, &mut outline);
    Ok(outline)
}

/// Recursion is shallow, as the JSON reader refuses deep nesting.
fn add(node: &Node, outline: &mut Outline) {
    outline.has_layer |= node.data.is_some() || node.chunks.is_some();
    if node.visible == Some(false) {
        return;
    }
    for part in node.chunks.iter().flatten().chain([node]) {
        let (numbers, text) = match &part.data {
            Some(Data::Numbers(numbers)) => (Some(numbers.clone()), String::new()),
            Some(Data::Base64(text)) => (None, text.clone()),
            None => continue,
        };
        let (x, y) = (part.x as i32, part.y as i32);
        let (width, height) = (part.width as u16, part.height as u16);
        let format = Format::base64(&node.compression);
        outline.blocks.push(Block { x, y, width, height, format, numbers, text });
    }
    node.layers.iter().for_each(|layer| add(layer, outline));
}
