//! The little of a Tiled file that a cart needs, whichever syntax it came in.

use std::fmt::Display;
use std::io::{Cursor, Read};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::{GzDecoder, ZlibDecoder};

/// The cells of all visible layers together: 64 full layers, or so.
const CELL_LIMIT: usize = 2 << 20;
const TILESET_LIMIT: usize = 256;

#[derive(Default)]
pub(super) struct TiledFile {
    pub(super) tilesets: Vec<Tileset>,
    /// Visible ones only, from the bottom up.
    pub(super) blocks: Vec<Block>,
    pub(super) has_layer: bool,
}

pub(super) struct Tileset {
    pub(super) first_id: u32,
    /// The tileset's own file, if it has one.
    pub(super) source: Option<String>,
    pub(super) columns: u32,
}

/// A rectangle of cells: a whole layer, or a chunk of an infinite one.
#[derive(Clone, Default)]
pub(super) struct Block {
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) width: u16,
    pub(super) height: u16,
    /// How a base64 `text` is compressed, in Tiled's word, which may be empty. `None` if it is CSV.
    pub(super) compression: Option<Rc<str>>,
    /// JSON may list the cells as numbers. Otherwise they are in `text`.
    pub(super) numbers: Option<Vec<u32>>,
    pub(super) text: String,
}

impl TiledFile {
    /// The cells of each block, row by row. The limits are checked before anything is inflated.
    pub(super) fn cells(&self) -> Result<Vec<Vec<u32>>, String> {
        if !self.has_layer {
            return Err("it has no tile layer".into());
        }
        if self.blocks.iter().map(|block| block.area().max(16)).sum::<usize>() > CELL_LIMIT {
            return Err(format!("its layers are over the limit for a map, {CELL_LIMIT} cells"));
        }
        if self.tilesets.len() > TILESET_LIMIT {
            return Err(format!("it is over the limit for a map, {TILESET_LIMIT} tilesets"));
        }
        self.blocks.iter().map(Block::cells).collect()
    }

    /// A tile's tileset and its id there. Tiled numbers tiles across all tilesets, and 0 is none.
    pub(super) fn tile(&self, number: u32) -> Option<(usize, u32)> {
        let set = self.tilesets.iter().rposition(|set| set.first_id <= number)?;
        (number != 0).then(|| (set, number - self.tilesets[set].first_id))
    }
}

impl Block {
    fn area(&self) -> usize {
        usize::from(self.width) * usize::from(self.height)
    }

    fn cells(&self) -> Result<Vec<u32>, String> {
        let cells = self.numbers.clone().map_or_else(|| self.decode(), Ok)?;
        if cells.len() != self.area() {
            let Self { width, height, .. } = self;
            let amount = if cells.len() < self.area() { "few" } else { "many" };
            return Err(format!("a layer of {width}x{height} has too {amount} tiles"));
        }
        Ok(cells)
    }

    fn decode(&self) -> Result<Vec<u32>, String> {
        let text: String = self.text.split_ascii_whitespace().collect();
        let Some(compression) = self.compression.as_deref() else {
            let cells = text.split_terminator(',').map(|cell| cell.parse().ok());
            let cells = cells.collect::<Option<_>>().filter(|_| !text.contains('+'));
            return cells.ok_or("a layer holds something other than tile numbers".into());
        };
        let damaged = |error: &dyn Display| format!("a layer's data is damaged: {error}");
        let packed = BASE64_STANDARD.decode(&text).map(Cursor::new).map_err(|e| damaged(&e));
        let reader: Box<dyn Read> = match compression {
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
