//! Painting pixels and spans in one colour, on packed nibbles.

use std::ops::Range;

use super::{Clip, ROW_BYTES, WIDTH};
use crate::ram::VideoBank;

/// So many pixels of a row fit in one word, whichever half of a byte they start in.
pub const NARROW: usize = 15;

/// The bits of an even pixel, and of an odd one. Lines are quicker with these than with the shifts of `set_nibble`.
static HALVES: [u8; 2] = [0x0F, 0xF0];

#[inline(always)]
pub fn byte_of(x: u32, y: u32) -> usize {
    // The remainder changes nothing, and spares a bounds check.
    y.wrapping_mul(ROW_BYTES as u32).wrapping_add(x / 2) as usize % size_of::<VideoBank>()
}

/// All that painting needs, by value, so that a loop keeps it in registers.
pub struct Pen<'a> {
    pub screen: &'a mut VideoBank,
    pub clip: Clip,
    pub colour: u8,
}

impl Pen<'_> {
    #[inline(always)]
    pub(crate) fn plot(&mut self, x: i32, y: i32) {
        if self.clip.contains(x, y) {
            self.plot_within_clip(x as u32, y as u32);
        }
    }

    #[inline(always)]
    pub fn plot_within_clip(&mut self, x: u32, y: u32) {
        let pair = &mut self.screen[byte_of(x, y)];
        *pair ^= (*pair ^ (self.colour * 0x11)) & HALVES[x as usize % 2];
    }

    #[inline(always)]
    pub fn fill(&mut self, columns: Range<i64>, rows: Range<i64>) {
        let (columns, rows) = (self.clip.columns(columns), self.clip.rows(rows));
        if columns.is_empty() || columns.len() > NARROW {
            return fill(self.screen, columns, rows, self.colour);
        }
        let strip = Strip::new(columns);
        for word in strip.words(self.screen, rows) {
            blend(word, 0, sixteen(self.colour), strip.mask);
        }
    }
}

/// Up to [`NARROW`] columns, which are within one word of each row.
#[derive(Clone, Copy)]
pub struct Strip {
    /// The column of the word's first pixel.
    pub left: usize,
    /// A nibble of ones for each of the columns.
    pub mask: u64,
}

impl Strip {
    #[inline(always)]
    pub fn new(columns: Range<usize>) -> Self {
        let left = (columns.start & !1).min(WIDTH - 16);
        Self { left, mask: (u64::MAX >> (64 - 4 * columns.len())) << (4 * (columns.start - left)) }
    }

    #[inline(always)]
    pub fn words(
        self,
        screen: &mut VideoBank,
        rows: Range<usize>,
    ) -> impl Iterator<Item = &mut [u8]> {
        let rows = &mut screen.as_chunks_mut::<ROW_BYTES>().0[rows];
        rows.iter_mut().map(move |row| &mut row[self.left / 2..][..8])
    }
}

/// Sixteen pixels of one colour.
#[inline]
pub(crate) fn sixteen(colour: u8) -> u64 {
    u64::from(colour) * 0x1111_1111_1111_1111
}

/// Replaces the masked pixels of the sixteen that start at byte `at`.
#[inline(always)]
pub fn blend(screen: &mut [u8], at: usize, pixels: u64, mask: u64) {
    let bytes = screen[at..].first_chunk_mut().expect("the palette follows the screen");
    *bytes = (u64::from_le_bytes(*bytes) & !mask | pixels & mask).to_le_bytes();
}

/// Paints a rectangle that has been clipped, sixteen pixels at a time.
#[inline(always)]
pub fn fill(
    screen: &mut VideoBank,
    columns: Range<usize>,
    rows: impl Iterator<Item = usize>,
    colour: u8,
) {
    if columns.is_empty() {
        return;
    }
    let pixels = sixteen(colour);
    let (first, last) = (columns.start / 16, (columns.end - 1) / 16);
    let first_mask = u64::MAX << (columns.start % 16 * 4);
    let last_mask = u64::MAX >> (60 - (columns.end - 1) % 16 * 4);
    for row in rows {
        let mut mask = first_mask;
        for word in first..last {
            blend(screen, row * ROW_BYTES + word * 8, pixels, mask);
            mask = u64::MAX;
        }
        blend(screen, row * ROW_BYTES + last * 8, pixels, mask & last_mask);
    }
}

#[test]
fn a_rectangle_of_any_width_is_its_pixels() {
    super::twins::assert_same_pictures(5_000, |canvas, roll, is_quick| {
        let (x, y, width, height) = (roll(260) - 15, roll(150) - 10, roll(20), roll(12));
        let colour = roll(16);
        if is_quick {
            return canvas.rect(x, y, width, height, colour);
        }
        for row in y..y + height {
            (x..x + width).for_each(|column| canvas.pix(column, row, colour));
        }
    });
}
