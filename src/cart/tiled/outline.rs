//! The little of a Tiled file that a cart needs, and its checked form as TMX.

use std::io::Read;

use base64::Engine;
use flate2::read::{GzDecoder, ZlibDecoder};

/// The cells of all visible layers together: 64 full layers, or so.
const CELL_LIMIT: usize = 2 << 20;
const TILESET_LIMIT: usize = 256;

#[derive(Default)]
pub(super) struct Outline {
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
    pub(super) format: Format,
    pub(super) data: String,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Format {
    #[default]
    Csv,
    Base64,
    Zlib,
    Gzip,
    Unknown,
}

impl Format {
    pub(super) fn base64(compression: &str) -> Self {
        match compression {
            "" => Self::Base64,
            "zlib" => Self::Zlib,
            "gzip" => Self::Gzip,
            _ => Self::Unknown,
        }
    }
}

impl Outline {
    /// A finite map with a layer for each block, all of them known to be of the stated size.
    pub(super) fn to_tmx(&self) -> Result<String, String> {
        if self.blocks.iter().map(|block| block.cells().max(16)).sum::<usize>() > CELL_LIMIT {
            return Err(format!("its layers are over the limit for a map, {CELL_LIMIT} cells"));
        }
        if self.tilesets.len() > TILESET_LIMIT {
            return Err(format!("it is over the limit for a map, {TILESET_LIMIT} tilesets"));
        }
        const SIZE: &str = r#"tilewidth="8" tileheight="8""#;
        let mut tmx =
            format!(r#"<map version="1.10" orientation="orthogonal" width="1" height="1" {SIZE}>"#);
        let fallback = self.tilesets.is_empty().then_some(1);
        for first in self.tilesets.iter().map(|tileset| tileset.first_id).chain(fallback) {
            tmx += &format!(r#"<tileset firstgid="{first}" tilecount="256" columns="16" {SIZE}/>"#);
        }
        for block in &self.blocks {
            let (Block { width, height, .. }, data) = (block, block.to_tmx()?);
            tmx += &format!(r#"<layer width="{width}" height="{height}">{data}</layer>"#);
        }
        Ok(tmx + "</map>")
    }
}

impl Block {
    fn cells(&self) -> usize {
        usize::from(self.width) * usize::from(self.height)
    }

    fn to_tmx(&self) -> Result<String, String> {
        let data: String = self.data.split_ascii_whitespace().collect();
        let (count, encoding) = match self.format {
            Format::Csv if data.bytes().all(|byte| byte.is_ascii_digit() || byte == b',') => {
                (data.split_terminator(',').count(), r#"encoding="csv""#)
            }
            Format::Csv => return Err("a layer holds something other than tile numbers".into()),
            Format::Base64 => (self.count_base64(&data)?, r#"encoding="base64""#),
            Format::Zlib => (self.count_base64(&data)?, r#"encoding="base64" compression="zlib""#),
            Format::Gzip => (self.count_base64(&data)?, r#"encoding="base64" compression="gzip""#),
            Format::Unknown => {
                return Err("set Tiled's Tile Layer Format to CSV, zlib or gzip".into());
            }
        };
        if count != self.cells() {
            let (width, height) = (self.width, self.height);
            let amount = if count < self.cells() { "few" } else { "many" };
            return Err(format!("a layer of {width}x{height} has too {amount} tiles"));
        }
        Ok(format!(r#"<data {encoding}>{}</data>"#, data.trim_end_matches(',')))
    }

    /// Counts cells, but stops at the first that is too many.
    fn count_base64(&self, data: &str) -> Result<usize, String> {
        let damaged = |error: &dyn std::error::Error| format!("a layer's data is damaged: {error}");
        let bytes =
            base64::prelude::BASE64_STANDARD.decode(data).map_err(|error| damaged(&error))?;
        let reader: Box<dyn Read> = match self.format {
            Format::Zlib => Box::new(ZlibDecoder::new(&bytes[..])),
            Format::Gzip => Box::new(GzDecoder::new(&bytes[..])),
            _ => Box::new(&bytes[..]),
        };
        let mut reader = reader.take(self.cells() as u64 * 4 + 4);
        let size =
            std::io::copy(&mut reader, &mut std::io::sink()).map_err(|error| damaged(&error))?;
        Ok(size as usize / 4)
    }
}
