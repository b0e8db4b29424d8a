//! Maps from the Tiled editor. Their visible tile layers are flattened, the topmost tile winning.
//!
//! The `tiled` crate reads no JSON, follows any path in a file, and panics or inflates without end
//! on damaged ones. So either format is first cut down to an [`Outline`], which is checked and then
//! given to the crate as plain TMX.

mod json;
mod outline;
mod xml;

use std::io::{self, Cursor};
use std::path::Path;

use super::bank::Region;
use super::csv_map::{HEIGHT, WIDTH};
use super::encoding::decode;
use super::error::Fault;
use outline::{Outline, Tileset};

/// The extensions of maps, and of the tilesets that they refer to.
pub(super) const MAP_EXTENSIONS: [&str; 3] = ["tmx", "tmj", "json"];
pub(super) const TILESET_EXTENSIONS: [&str; 3] = ["tsx", "tsj", "json"];

/// The bytes of a map region. `open` reads a tileset's file, given its path from the map.
pub(super) fn read(
    file: &[u8],
    open: &mut dyn FnMut(&str) -> Result<Vec<u8>, Fault>,
    warnings: &mut Vec<Fault>,
) -> Result<Vec<u8>, Fault> {
    let outline = parse(file)?;
    if !outline.has_layer {
        return Err("it has no tile layer".into());
    }
    let tmx = outline.to_tmx()?;
    let resource = |_: &Path| io::Result::Ok(Cursor::new(tmx.as_bytes()));
    let parsed = tiled::Loader::with_reader(resource).load_tmx_map("map.tmx");
    let parsed = parsed.map_err(|error| format!("its tiles cannot be read: {error}"))?;

    let mut map = vec![0; Region::Map.size()];
    let mut columns = vec![None; parsed.tilesets().len()];
    let mut flipped = false;
    let layers = parsed.layers().filter_map(|layer| layer.as_tile_layer());
    for (block, layer) in outline.blocks.iter().zip(layers) {
        for (y, x) in (0..block.height).flat_map(|y| (0..block.width).map(move |x| (y, x))) {
            let Some(tile) = layer.get_tile(x.into(), y.into()) else { continue };
            let tileset = tile.tileset_index();
            let columns = *columns[tileset].get_or_insert_with(|| {
                outline.tilesets.get(tileset).map_or(16, |set| columns_of(set, open, warnings))
            });
            let (x, y) = (i64::from(block.x) + i64::from(x), i64::from(block.y) + i64::from(y));
            place(&mut map, x, y, tile.id(), columns)?;
            flipped |= tile.flip_h || tile.flip_v || tile.flip_d;
        }
    }
    if flipped {
        warnings.push("flipped and rotated tiles are drawn plain: a cell holds only an id".into());
    }
    if columns.iter().flatten().count() > 1 {
        warnings.push("it uses several tilesets, and the ids of each count from 0".into());
    }
    Ok(map)
}

fn parse(file: &[u8]) -> Result<Outline, Fault> {
    let text = decode(file);
    match text.trim_ascii_start().first() {
        Some(b'<') => xml::parse(&text),
        Some(b'{') => json::parse(&text),
        _ => Err("it is not a Tiled file, in XML or JSON".into()),
    }
}

/// How many tiles wide a tileset's picture is.
fn columns_of(
    tileset: &Tileset,
    open: &mut dyn FnMut(&str) -> Result<Vec<u8>, Fault>,
    warnings: &mut Vec<Fault>,
) -> u32 {
    let Some(source) = &tileset.source else { return tileset.columns };
    match open(source).and_then(|file| parse(&file)) {
        Ok(outline) => outline.tilesets.first().map_or(16, |tileset| tileset.columns),
        Err(fault) => {
            warnings
                .push(format!("{}; taking it to be 16 tiles wide", fault.describe(source)).into());
            16
        }
    }
}

fn place(map: &mut [u8], x: i64, y: i64, id: u32, columns: u32) -> Result<(), String> {
    if !(0..WIDTH as i64).contains(&x) || !(0..HEIGHT as i64).contains(&y) {
        return Err(format!(
            "the tile at {x},{y} is outside the limit for a map, {WIDTH}x{HEIGHT}"
        ));
    }
    // A narrow sheet still has 16 ids to a row, where Tiled counts only the tiles that it sees.
    let (id, columns) = (u64::from(id), u64::from(columns));
    let id = if (1..16).contains(&columns) { id / columns * 16 + id % columns } else { id };
    map[y as usize * WIDTH + x as usize] = id
        .try_into()
        .map_err(|_| format!("the tile at {x},{y} has id {id}, and the last is 255"))?;
    Ok(())
}
