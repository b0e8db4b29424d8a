//! Maps from the Tiled editor. Their visible tile layers are flattened, the topmost tile winning.
//!
//! The `tiled` crate is not used: it reads no JSON, follows any path in a file, and panics or
//! inflates without end on damaged ones.

mod json;
mod outline;
mod xml;

use super::bank::Region;
use super::csv_map::{HEIGHT, WIDTH};
use super::encoding::decode;
use super::error::Fault;
use outline::{TiledFile, Tileset};

/// The extensions of maps, and of the tilesets that they refer to.
pub(crate) const MAP_EXTENSIONS: [&str; 3] = ["tmx", "tmj", "json"];
pub(crate) const TILESET_EXTENSIONS: [&str; 3] = ["tsx", "tsj", "json"];

/// The bits of a cell that flip its tile: across, down and diagonally.
const FLIP_BITS: u32 = 0b111 << 29;

/// The bytes of a map region. `open` reads a tileset's file, given its path from the map.
pub(crate) fn read(
    file: &[u8],
    open: &mut dyn FnMut(&str) -> Result<Vec<u8>, Fault>,
    warnings: &mut Vec<Fault>,
) -> Result<Vec<u8>, Fault> {
    let mut outline = parse(file)?;
    if outline.tilesets.is_empty() {
        outline.tilesets.push(Tileset { first_id: 1, source: None, columns: 16 });
    }
    // How many tiles wide a tileset's picture is. Its file is opened only once a tile of it is used.
    let mut columns_of = |tileset: &Tileset| {
        let Some(source) = &tileset.source else { return tileset.columns };
        let own_file = open(source).and_then(|file| parse(&file)).unwrap_or_else(|fault| {
            let cause = fault.describe(source);
            warnings.push(format!("{cause}; taking it to be 16 tiles wide").into());
            TiledFile::default()
        });
        own_file.tilesets.first().map_or(16, |tileset| tileset.columns)
    };
    let mut map = vec![0; Region::Map.size()];
    let mut columns = vec![None; outline.tilesets.len()];
    let mut flipped = false;
    for (block, cells) in outline.blocks.iter().zip(outline.cells()?) {
        let width = i64::from(block.width);
        for (at, cell) in (0..).zip(cells) {
            let Some((set, id)) = outline.tile(cell & !FLIP_BITS) else { continue };
            let columns = *columns[set].get_or_insert_with(|| columns_of(&outline.tilesets[set]));
            let (x, y) = (i64::from(block.x) + at % width, i64::from(block.y) + at / width);
            place(&mut map, x, y, id, columns)?;
            flipped |= cell & FLIP_BITS != 0;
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

fn parse(file: &[u8]) -> Result<TiledFile, Fault> {
    let (text, _) = decode(file);
    match text.trim_ascii_start().first() {
        Some(b'<') => xml::parse(&text),
        Some(b'{') => json::parse(&text),
        _ => Err("it is not a Tiled file, in XML or JSON".into()),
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
