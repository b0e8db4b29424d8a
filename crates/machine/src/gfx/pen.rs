//! Painting pixels and spans in one colour, on packed nibbles.

use std::ops::Range;

use super::{Clip, ROW_BYTES, WIDTH};
use crate::ram::{VideoBank, set_nibble};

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
            self.plot_inside(x, y);
        }
    }

    /// For a point that is known to be within the clip.
    #[inline(always)]
    pub(crate) fn plot_inside(&mut self, x: i32, y: i32) {
        // The remainder changes nothing, and spares a bounds check.
        let pixel = (y as usize * WIDTH + x as usize) % (2 * self.screen.len());
        set_nibble(self.screen, pixel, self.colour);
    }

    #[inline(always)]
    pub fn fill(&mut self, columns: Range<i64>, rows: Range<i64>) {
        fill(self.screen, self.clip.columns(columns), self.clip.rows(rows), self.colour);
    }
}

/// Sixteen pixels of one colour.
#[inline]
pub(crate) fn sixteen(colour: u8) -> u64 {
    u64::from(colour) * 0x1111_1111_1111_1111
}

/// Replaces the masked pixels of the sixteen that start at byte `at`.
#[inline]
pub fn blend(screen: &mut VideoBank, at: usize, pixels: u64, mask: u64) {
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
