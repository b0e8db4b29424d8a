//! Maps as CSV, with a line for each row and a tile id in each cell, or as bare bytes.
//!
//! The `csv` crate is not used: it skips blank lines, which here are rows, keeps the quotes of
//! `4, "5"`, and takes the damaged cell `"1"2` for 12.

use cartwheel_machine::cart::{Fault, Region, quoted};
use cartwheel_machine::encoding::{lines, read_text};

pub const WIDTH: usize = 240;
pub const HEIGHT: usize = 136;
/// The bits of a cell with which Tiled flips or turns its tile.
pub(crate) const FLIP_BITS: u32 = 0b1111 << 28;
pub(crate) const FLIPS_ARE_LOST: &str =
    "flipped and rotated tiles are drawn plain, as a cell holds only an id";

/// The bytes of a map region.
pub fn read(file: &[u8], warnings: &mut Vec<Fault>) -> Result<Vec<u8>, Fault> {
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

    let mut map = vec![0; Region::Map.size()];
    let (mut first_blank, mut first_flip) = (None, None);
    for (y, (line, (_, row))) in rows().enumerate() {
        if row.iter().all(|&byte| byte == b' ') {
            first_blank.get_or_insert(line);
        }
        let cells = row
            .split(|&byte| byte == separator.unwrap_or(b' '))
            .filter(|cell| separator.is_some() || !cell.is_empty());
        for (x, cell) in cells.map(unquote).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let fault = |cause| Fault::at(line, format!("column {}: {cause}", x + 1));
            let unflipped = without_flips(cell).inspect(|_| _ = first_flip.get_or_insert(line));
            let id = (unflipped.or(tile_id(cell)))
                .ok_or_else(|| fault(format!("{} is not a tile id from 0 to 255", quoted(cell))))?;
            if x >= WIDTH || y >= HEIGHT {
                return Err(fault(format!("this is over the limit for a map, {WIDTH}x{HEIGHT}")));
            }
            map[y * WIDTH + x] = id;
        }
    }
    if let Some(line) = first_blank.filter(|_| warnings.is_empty()) {
        let cause = "this blank line counts as a row of tile 0; if that is meant, write 0 on it";
        warnings.push(Fault::at(line, cause));
    }
    warnings.extend(first_flip.map(|line| Fault::at(line, FLIPS_ARE_LOST)));
    Ok(map)
}

/// A `.map` file, as TIC-80 exports it: a byte for each cell.
pub fn read_raw(file: &[u8]) -> Result<Vec<u8>, Fault> {
    let (size, wanted) = (file.len(), Region::Map.size());
    if size != wanted {
        let cause = format!("it has {size} bytes, and a map that TIC-80 exports has {wanted}");
        return Err(format!("{cause}; if it is CSV, rename it to end in .csv").into());
    }
    Ok(file.into())
}

/// Tiled's export may write a flipped tile as negative.
fn without_flips(cell: &[u8]) -> Option<u8> {
    let number: i64 = str::from_utf8(cell).ok()?.parse().ok()?;
    let bits = u32::try_from(number).ok().or(i32::try_from(number).ok().map(i32::cast_unsigned))?;
    u8::try_from(bits & !FLIP_BITS).ok().filter(|_| bits & FLIP_BITS != 0)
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

/// A map region as CSV: the part that is in use, and at least one screen.
pub fn write(map: &[u8]) -> Vec<u8> {
    let used = || (0..map.len()).filter(|&at| map[at] != 0);
    let width = used().map(|at| at % WIDTH + 1).fold(30, usize::max);
    let height = used().map(|at| at / WIDTH + 1).fold(17, usize::max);
    let line =
        |row: &[u8]| row[..width].iter().map(u8::to_string).collect::<Vec<_>>().join(",") + "\n";
    map.chunks(WIDTH).take(height).map(line).collect::<String>().into_bytes()
}
