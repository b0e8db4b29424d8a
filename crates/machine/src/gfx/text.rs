//! `print` and `font`.

use super::sheet::SPREAD_BITS;
use super::stamp::Stamp;
use super::{Canvas, ColourKey, Sheet, sixteen};
use crate::ram;

/// The arguments that `print` and `font` share.
#[derive(Clone, Copy)]
pub struct Layout {
    pub position: [i32; 2],
    pub fixed: bool,
    pub scale: i32,
    /// Whether to use the second face, 128 glyphs on.
    pub alt: bool,
}

/// A glyph that is ready to draw, and a nibble of ones for each of its columns that has ink.
struct Glyph(Stamp, u32);

impl Canvas<'_> {
    /// Returns the text's width.
    pub fn print(&mut self, text: &[u8], layout: Layout, colour: i32) -> i32 {
        let metrics = ram::FONT + 8 * if layout.alt { 255 } else { 127 };
        let [width, height] = self.ram.array(metrics).map(i32::from);
        let pitch = if layout.fixed { width } else { width - 2 };
        // In TIC-80 this colour is the one that marks a pixel as empty.
        let ink = if colour < 0 && colour & 15 == 15 { 0 } else { u64::MAX };
        let colours = [sixteen(colour as u8 & 15) as u32; 8];
        self.write(text, layout, [pitch, height], |canvas, glyph| {
            let bits =
                u64::from_le_bytes(*canvas.ram.array(ram::FONT + 8 * usize::from(glyph))) & ink;
            let widen = |row: u8| SPREAD_BITS[usize::from(row)] * 15;
            let columns = [32, 16, 8].iter().fold(bits, |rows, half| rows | rows >> half);
            Glyph(Stamp { colours, mask: bits.to_le_bytes().map(widen) }, widen(columns as u8))
        })
    }

    /// Returns the text's width. `cell` is the pitch and the line height.
    pub fn font(&mut self, text: &[u8], layout: Layout, key: u8, cell: [i32; 2]) -> i32 {
        let (sheet, key) = (Sheet::current(self.ram).other_page(), ColourKey::default().with(key));
        self.write(text, layout, cell, |canvas, glyph| {
            let stamp = Stamp::new(sheet.page_tile(canvas.ram, glyph), key, canvas.palette_map());
            let columns = stamp.mask.iter().fold(0, |columns, row| columns | row);
            Glyph(stamp, columns)
        })
    }

    #[inline]
    fn write(
        &mut self,
        text: &[u8],
        Layout { position, fixed, scale, alt }: Layout,
        [pitch, line_height]: [i32; 2],
        glyph: impl Fn(&Self, u8) -> Glyph,
    ) -> i32 {
        let [left, mut y] = position;
        let (mut pen, mut widest) = (0i32, 0);
        for &byte in text {
            if byte == b'\n' {
                widest = widest.max(std::mem::take(&mut pen));
                y = y.wrapping_add(line_height.wrapping_mul(scale));
                continue;
            }
            let Glyph(stamp, columns) = glyph(self, byte ^ if alt { 128 } else { 0 });
            let (mut margin, mut advance) = (0, pitch);
            if columns != 0 && !fixed {
                margin = columns.trailing_zeros() as i32 / 4;
                advance = 9 - margin - columns.leading_zeros() as i32 / 4;
            }
            let x = i64::from(left.wrapping_add(pen)) - i64::from(margin) * i64::from(scale);
            let side = 8 * i64::from(scale);
            // Scrolling text is mostly out of sight, where only its width need be worked out.
            if columns != 0 && scale >= 1 && !self.state.clip.misses(x, y.into(), side, side) {
                self.stamp(&stamp, x, y.into(), scale.into());
            }
            pen = pen.wrapping_add(advance.wrapping_mul(scale));
        }
        widest.max(pen)
    }
}
