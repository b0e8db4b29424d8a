//! The cells of a map with their orientations, and the short text in which `cartwheel.cells` reads them in Lua.
//!
//! The text is a series of numbers. Each ends in a digit of base 52, from `(` on, and may have digits of base 26 before
//! it, from `a` on. It holds any number of planes, each of them:
//!
//! | numbers | meaning |
//! |---|---|
//! | 4 | left, top, width and height. The first two are doubled, and one less if negative |
//! | 1, and that many | the values that the plane uses, the commonest first |
//! | until it is full | in reading order: 0 and a count to repeat the last cell, 1 for an empty cell, or 2 for the first value, and so on |

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cartwheel_machine::cart::Region;

pub const WIDTH: usize = 240;
pub const HEIGHT: usize = 136;

/// How a tile lies: it is transposed first, and then flipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub flips_x: bool,
    pub flips_y: bool,
    pub is_transposed: bool,
}

impl Orientation {
    /// From the top bits of one of Tiled's cells.
    pub fn of_tiled(cell: u32) -> Self {
        Self::from_bits((cell.reverse_bits() & 7) as u8)
    }

    pub fn tiled_bits(self) -> u32 {
        u32::from(self.bits()).reverse_bits()
    }

    pub fn from_bits(bits: u8) -> Self {
        Self { flips_x: bits & 1 != 0, flips_y: bits & 2 != 0, is_transposed: bits & 4 != 0 }
    }

    pub fn bits(self) -> u8 {
        u8::from(self.flips_x) | u8::from(self.flips_y) << 1 | u8::from(self.is_transposed) << 2
    }

    /// What becomes of the size of a block of cells.
    pub(crate) fn size(self, [width, height]: [usize; 2]) -> [usize; 2] {
        if self.is_transposed { [height, width] } else { [width, height] }
    }

    /// Where a cell goes in a block that had that size.
    pub(crate) fn place(self, cell: [usize; 2], size: [usize; 2]) -> [usize; 2] {
        let ([x, y], [width, height]) = (self.size(cell), self.size(size));
        [
            if self.flips_x { width - 1 - x } else { x },
            if self.flips_y { height - 1 - y } else { y },
        ]
    }
}

/// What a file gives a bank's map.
#[derive(Debug, PartialEq, Eq)]
pub struct Map {
    /// A map region.
    pub ids: Vec<u8>,
    pub flips: Flips,
}

impl Default for Map {
    fn default() -> Self {
        Self { ids: vec![0; Region::Map.size()], flips: Flips::default() }
    }
}

impl Map {
    pub(crate) fn set(&mut self, place: usize, id: u8, orientation: Orientation) {
        self.ids[place] = id;
        if orientation == Orientation::default() {
            self.flips.0.remove(&place);
        } else {
            self.flips.0.insert(place, (id, orientation));
        }
    }
}

/// The cells that are flipped or turned, by their places in a map region. Each has the id for which that holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flips(BTreeMap<usize, (u8, Orientation)>);

impl Flips {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How the cell at `place` lies while it holds `id`.
    pub fn of(&self, place: usize, id: u8) -> Orientation {
        self.0.get(&place).filter(|(own, _)| *own == id).map(|it| it.1).unwrap_or_default()
    }

    /// One plane, whose values have the id in their low byte and the orientation above it.
    pub fn to_text(&self) -> String {
        let cell = |(&place, &(id, orientation)): (&usize, &(u8, Orientation))| {
            let value = u32::from(id) | u32::from(orientation.bits()) << 8;
            ([place % WIDTH, place / WIDTH].map(|it| it as i64), value)
        };
        Plane(self.0.iter().map(cell).collect()).to_text()
    }

    /// `None` unless it is what [`to_text`](Self::to_text) writes.
    pub fn from_text(text: &str) -> Option<Self> {
        let mut map = Map::default();
        let mut numbers = numbers_in(text)?.into_iter();
        let mut next = || numbers.next();
        if !text.is_empty() {
            let [left, top, width, height] = [next()? / 2, next()? / 2, next()?, next()?];
            if left + width > WIDTH || top + height > HEIGHT {
                return None;
            }
            let values = (0..next()?).map(|_| next()).collect::<Option<Vec<_>>>()?;
            let (mut at, mut value) = (0, 0);
            while at < width * height {
                let mut count = 1;
                match next()? {
                    REPEAT => count = next()?.min(width * height - at),
                    EMPTY => value = 0,
                    index => value = *values.get(index - FIRST_VALUE)?,
                }
                for at in at..at + count {
                    let place = (top + at / width) * WIDTH + left + at % width;
                    map.set(place, value as u8, Orientation::from_bits((value >> 8) as u8));
                }
                at += count;
            }
        }
        (map.flips.to_text() == text).then_some(map.flips)
    }
}

const REPEAT: usize = 0;
const EMPTY: usize = 1;
const FIRST_VALUE: usize = 2;

/// Cells with their columns and rows, no two in one place. A value has up to 24 bits, and is not 0.
#[derive(Default)]
pub(crate) struct Plane(pub Vec<([i64; 2], u32)>);

impl Plane {
    /// The corner and the size of the least rectangle that holds it.
    fn bounds(&self) -> [[i64; 2]; 2] {
        let along = |axis: usize| self.0.iter().map(move |(at, _)| at[axis]);
        let corner = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
        [corner, [0, 1].map(|axis| along(axis).max().map_or(0, |last| last + 1 - corner[axis]))]
    }

    /// How many cells it takes in a game, the empty ones included.
    pub(crate) fn area(&self) -> usize {
        let [width, height] = self.bounds()[1];
        usize::try_from(width.saturating_mul(height)).unwrap_or(usize::MAX)
    }

    /// This takes memory for its whole [`area`](Self::area).
    pub(crate) fn to_text(&self) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        let [[left, top], [width, height]] = self.bounds();
        let (mut cells, mut counts) = (vec![0; self.area()], BTreeMap::<u32, usize>::new());
        for &([x, y], value) in &self.0 {
            cells[((y - top) * width + x - left) as usize] = value;
            *counts.entry(value).or_default() += 1;
        }
        let mut values = Vec::from_iter(counts.keys().copied());
        values.sort_by_key(|value| Reverse(counts[value]));
        let codes: BTreeMap<_, _> = values.iter().copied().zip(FIRST_VALUE..).collect();

        let signed = |number: i64| number.unsigned_abs() * 2 - u64::from(number < 0);
        let mut text = String::new();
        let header = [signed(left), signed(top), width as u64, height as u64, values.len() as u64];
        for number in header.into_iter().chain(values.into_iter().map(u64::from)) {
            write_number(number, &mut text);
        }
        for run in cells.chunk_by(|a, b| a == b) {
            let code = codes.get(&run[0]).copied().unwrap_or(EMPTY);
            let numbers = match run.len() {
                length @ ..3 => &[code, code][..length],
                length => &[code, REPEAT, length - 1],
            };
            numbers.iter().for_each(|&number| write_number(number as u64, &mut text));
        }
        text
    }
}

fn write_number(number: u64, text: &mut String) {
    let (start, mut rest) = (text.len(), number / 52);
    text.push(char::from(b'(' + (number % 52) as u8));
    while rest > 0 {
        text.insert(start, char::from(b'a' + (rest % 26) as u8));
        rest /= 26;
    }
}

fn numbers_in(text: &str) -> Option<Vec<usize>> {
    let (mut numbers, mut high) = (Vec::new(), 0u16);
    for byte in text.bytes() {
        match byte {
            b'a'..=b'z' => high = high.checked_mul(26)?.checked_add((byte - b'a').into())?,
            b'('..=b'[' => {
                numbers.push(usize::from(std::mem::take(&mut high)) * 52 + usize::from(byte - b'('))
            }
            _ => return None,
        }
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn flips_come_back_from_their_text(
            runs in prop::collection::vec((0..WIDTH * HEIGHT, 1..9usize, any::<u8>(), 0..8u8), 0..40),
        ) {
            let mut map = Map::default();
            for (start, length, id, bits) in runs {
                for place in (start..WIDTH * HEIGHT).take(length) {
                    map.set(place, id, Orientation::from_bits(bits));
                }
            }
            prop_assert_eq!(Flips::from_text(&map.flips.to_text()), Some(map.flips));
        }

        #[test]
        fn any_text_is_read_as_written_or_not_at_all(text in "[(-/a-c]{0,16}") {
            prop_assert!(Flips::from_text(&text).is_none_or(|flips| flips.to_text() == text));
        }
    }
}
