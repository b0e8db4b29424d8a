//! Maps as CSV, with a line for each row and a tile id in each cell, or as bare bytes.
//!
//! The `csv` crate is not used: it skips blank lines, which here are rows, keeps the quotes of
//! `4, "5"`, and takes the damaged cell `"1"2` for 12.

use cartwheel_machine::cart::{Fault, Region, quoted};
use cartwheel_machine::encoding::{lines, read_text};

use crate::cells::{Flips, HEIGHT, Map, Orientation, WIDTH};

/// The bits of a cell with which Tiled flips or turns its tile.
pub(crate) const FLIP_BITS: u32 = 0b1111 << 28;
/// The one of them that turns a hexagon by 120 degrees.
pub(crate) const HEXAGON_BIT: u32 = 1 << 28;
pub(crate) const HEXAGONS_ARE_PLAIN: &str = "map() cannot turn a tile by a sixth or a third";

pub fn read(file: &[u8], warnings: &mut Vec<Fault>) -> Result<Map, Fault> {
    let text = read_text(file)?;
    if text.trim_ascii().is_empty() {
        return Err("the file is empty".into());
    }
    // Spreadsheets may name the separator on a line of its own, and scripts write comments.
    let is_row = |row: &[u8]| !row.starts_with(b"sep=") && !row.starts_with(b"# ");
    let rows = || (1..).zip(lines(text.trim_ascii_end())).filter(|(_, (_, row))| is_row(row));
    let separator = match text[..] {
        [b's', b'e', b'p', b'=', named, ..] => Some(named),
        _ => b",;\t".iter().copied().find(|byte| rows().any(|(_, (_, row))| row.contains(byte))),
    };

    let mut map = Map::default();
    let (mut first_blank, mut first_hexagon) = (None, None);
    for (y, (line, (_, row))) in rows().enumerate() {
        if row.iter().all(|&byte| byte == b' ') {
            first_blank.get_or_insert(line);
        }
        let cells = row
            .split(|&byte| byte == separator.unwrap_or(b' '))
            .filter(|cell| separator.is_some() || !cell.is_empty());
        for (x, cell) in cells.map(unquote).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let fault = |cause| Fault::at(line, format!("column {}: {cause}", x + 1));
            let (id, bits) = (flipped_tile(cell).or(tile_id(cell).map(|id| (id, 0))))
                .ok_or_else(|| fault(format!("{} is not a tile id from 0 to 255", quoted(cell))))?;
            if x >= WIDTH || y >= HEIGHT {
                return Err(fault(format!("this is over the limit for a map, {WIDTH}x{HEIGHT}")));
            }
            if bits & HEXAGON_BIT != 0 {
                first_hexagon.get_or_insert(line);
            }
            map.set(y * WIDTH + x, id, Orientation::of_tiled(bits));
        }
    }
    if let Some(line) = first_blank.filter(|_| warnings.is_empty()) {
        let cause = "this blank line counts as a row of tile 0; if that is meant, write 0 on it";
        warnings.push(Fault::at(line, cause));
    }
    warnings.extend(first_hexagon.map(|line| Fault::at(line, HEXAGONS_ARE_PLAIN)));
    Ok(map)
}

/// A `.map` file, as TIC-80 exports it: a byte for each cell.
pub fn read_raw(file: &[u8]) -> Result<Map, Fault> {
    let (size, wanted) = (file.len(), Region::Map.size());
    if size != wanted {
        let cause = format!("it has {size} bytes, and a map that TIC-80 exports has {wanted}");
        return Err(format!("{cause}; if it is CSV, rename it to end in .csv").into());
    }
    Ok(Map { ids: file.into(), flips: Flips::default() })
}

/// The id and all the bits of a flipped tile, which Tiled's export may write as negative.
fn flipped_tile(cell: &[u8]) -> Option<(u8, u32)> {
    let number =
        str::from_utf8(cell).ok()?.parse::<f64>().ok().filter(|it| it.fract() == 0.0)? as i64;
    let bits = u32::try_from(number).ok().or(i32::try_from(number).ok().map(i32::cast_unsigned))?;
    let id = u8::try_from(bits & !FLIP_BITS).ok()?;
    (bits & FLIP_BITS != 0).then_some((id, bits))
}

fn unquote(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] | [b'\'', inside @ .., b'\''] => inside.trim_ascii(),
        bare => bare,
    }
}

fn tile_id(cell: &[u8]) -> Option<u8> {
    let cell = str::from_utf8(cell).ok()?;
    cell.parse().ok().or_else(|| {
        // Numerical tools write `7.0` or `7.000e+00`.
        let id: f64 = cell.parse().ok()?;
        ((-1.0..=255.0).contains(&id) && id.fract() == 0.0).then_some(id.max(0.0) as u8)
    })
}

/// A map region as CSV: the part that is in use, and at least one screen. A flipped tile is written as Tiled exports it.
pub fn write(ids: &[u8], flips: &Flips) -> Vec<u8> {
    let cell = |(place, &id)| (u32::from(id) | flips.of(place, id).tiled_bits()).cast_signed();
    let map = Vec::from_iter(ids.iter().enumerate().map(cell));
    let used = || (0..map.len()).filter(|&at| map[at] != 0);
    let width = used().map(|at| at % WIDTH + 1).fold(30, usize::max);
    let height = used().map(|at| at / WIDTH + 1).fold(17, usize::max);
    let line =
        |row: &[i32]| row[..width].iter().map(i32::to_string).collect::<Vec<_>>().join(",") + "\n";
    map.chunks(WIDTH).take(height).map(line).collect::<String>().into_bytes()
}
