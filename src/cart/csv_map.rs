//! Maps as CSV: a line for each row, a tile id in each cell.
//!
//! General CSV readers skip blank lines, which here are rows, so this one splits the text itself.

use super::bank::Region;
use super::encoding::{decode, lines};
use super::error::{Fault, quoted};

pub(super) const WIDTH: usize = 240;
pub(super) const HEIGHT: usize = 136;

/// The bytes of a map region.
pub(super) fn read(file: &[u8]) -> Result<Vec<u8>, Fault> {
    let text = decode(file);
    if text.is_empty() && file.contains(&0) || text.starts_with(b"PK\x03\x04") {
        return Err("it is not text: save the map as CSV".into());
    }
    // Spreadsheets may name the separator on a line of its own.
    let named = matches!(text[..], [b's', b'e', b'p', b'=', _, b'\n', ..]).then(|| text[4]);
    let separator = named.or_else(|| b",;\t".iter().copied().find(|byte| text.contains(byte)));

    let mut map = vec![0; Region::Map.size()];
    for (y, (line, (_, row))) in (1..).zip(lines(&text)).skip(named.iter().len()).enumerate() {
        let cells = row
            .split(|&byte| byte == separator.unwrap_or(b' '))
            .filter(|cell| separator.is_some() || !cell.is_empty());
        for (x, cell) in cells.map(unquote).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let fault = |cause| Fault::at(line, format!("column {}: {cause}", x + 1));
            let id = tile_id(cell)
                .ok_or_else(|| fault(format!("{} is not a tile id from 0 to 255", quoted(cell))))?;
            if x >= WIDTH || y >= HEIGHT {
                return Err(fault(format!("this is over the limit for a map, {WIDTH}x{HEIGHT}")));
            }
            map[y * WIDTH + x] = id;
        }
    }
    Ok(map)
}

fn unquote(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] | [b'\'', inside @ .., b'\''] => inside.trim_ascii(),
        bare => bare,
    }
}

fn tile_id(cell: &[u8]) -> Option<u8> {
    // Tools that hold a table with gaps as floats write `7.0`.
    match cell.strip_suffix(b".0").unwrap_or(cell) {
        b"-1" => Some(0),
        digits => str::from_utf8(digits).ok()?.parse().ok(),
    }
}

/// A map region as CSV: the part that is in use, and at least one screen.
pub(crate) fn write(map: &[u8]) -> Vec<u8> {
    let used = || (0..map.len()).filter(|&at| map[at] != 0);
    let width = used().map(|at| at % WIDTH + 1).fold(30, usize::max);
    let height = used().map(|at| at / WIDTH + 1).fold(17, usize::max);
    let line =
        |row: &[u8]| row[..width].iter().map(u8::to_string).collect::<Vec<_>>().join(",") + "\n";
    map.chunks(WIDTH).take(height).map(line).collect::<String>().into_bytes()
}
