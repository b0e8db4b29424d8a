//! The cells of a tile layer, in each of Tiled's layer formats.

use std::fmt::Display;
use std::io::{Cursor, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::{GzDecoder, ZlibDecoder};
use serde_json::Value;

use super::document::Fields;

/// A rectangle of cells: a whole layer, or a chunk of an infinite one.
pub(super) struct Block<'a> {
    layer: &'a Value,
    data: &'a Value,
    pub(super) corner: [i64; 2],
    pub(super) size: [usize; 2],
}

impl<'a> Block<'a> {
    pub(super) fn all(layer: &'a Value, map: &'a Value) -> impl Iterator<Item = Self> {
        let parts = layer.list("chunks").iter().chain([layer]);
        parts.filter(|part| !part["data"].is_null()).map(move |part| {
            let side = |name| [part, layer, map].into_iter().find_map(|it| it.number(name));
            Self {
                layer,
                data: &part["data"],
                corner: ["x", "y"].map(|name| (part.number(name).unwrap_or(0.0) as i32).into()),
                size: ["width", "height"].map(|name| (side(name).unwrap_or(0.0) as u16).into()),
            }
        })
    }

    pub(super) fn area(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// Row by row.
    pub(super) fn cells(&self) -> Result<Vec<u32>, String> {
        let layer = self.layer.called("layer");
        let cells = match self.data {
            Value::Array(cells) => cells.iter().map(|it| it.as_u64()?.try_into().ok()).collect(),
            Value::String(text) if self.layer.text("encoding") == "csv" => {
                let cells = text.trim().split_terminator(',').map(|cell| cell.trim().parse().ok());
                cells.collect::<Option<_>>().filter(|_| !text.contains('+'))
            }
            Value::String(text) => {
                Some(self.unpack(&text.split_ascii_whitespace().collect::<String>(), &layer)?)
            }
            _ => None,
        };
        let cells = cells.ok_or(format!("{layer} holds something other than tile numbers"))?;
        if cells.len() != self.area() {
            let [width, height] = self.size;
            let amount = if cells.len() < self.area() { "few" } else { "many" };
            return Err(format!("{layer} of {width}x{height} has too {amount} tiles"));
        }
        Ok(cells)
    }

    fn unpack(&self, text: &str, layer: &str) -> Result<Vec<u32>, String> {
        let damaged = |error: &dyn Display| format!("{layer}'s data is damaged: {error}");
        let packed = BASE64_STANDARD.decode(text).map(Cursor::new).map_err(|e| damaged(&e));
        let reader: Box<dyn Read> = match self.layer.text("compression") {
            "" => Box::new(packed?),
            "zlib" => Box::new(ZlibDecoder::new(packed?)),
            "gzip" => Box::new(GzDecoder::new(packed?)),
            _ => return Err("set Tiled's Tile Layer Format to CSV, zlib or gzip".into()),
        };
        // A small file can inflate to gigabytes, so stop at the first cell that is too many.
        let mut bytes = Vec::new();
        reader.take(self.area() as u64 * 4 + 4).read_to_end(&mut bytes).map_err(|e| damaged(&e))?;
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }
}
