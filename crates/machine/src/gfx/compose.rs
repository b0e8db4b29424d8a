//! Making the picture from the two video banks.

use std::ops::Range;

use super::shuffle::{PackedRow, Palette, colour_row, with_wide_vectors};
use super::{HEIGHT, ROW_BYTES, WIDTH, sixteen};
use crate::picture::Picture;
use crate::ram::{self, Ram, VideoBank};

/// Makes `rows` of the picture from the banks as they stand.
pub fn compose(ram: &Ram, rows: Range<usize>, picture: &mut Picture) {
    with_wide_vectors(
        #[inline(always)]
        || compose_rows(ram, rows, picture),
    );
}

#[inline(always)]
fn compose_rows(ram: &Ram, rows: Range<usize>, picture: &mut Picture) {
    let (main, overlay) = (ram.bank(false), ram.bank(true));
    let main_palette = palette_of(main);
    let mut overlay_palette = None;
    let border = main_palette.colour(main[ram::BORDER] & 15);
    let clear = overlay[ram::BORDER] & 15;
    let (mut main_shifted, mut overlay_shifted) = ([0; ROW_BYTES], [0; ROW_BYTES]);
    for row in rows {
        let pixels = picture.row_mut(row);
        let Some(y) = row.checked_sub(Picture::BORDER_Y).filter(|&y| y < HEIGHT) else {
            pixels.fill(border);
            continue;
        };
        let (left, rest) = pixels.split_at_mut(Picture::BORDER_X);
        let (screen, right) = rest.split_first_chunk_mut().expect("a row is wider than the screen");
        left.copy_from_slice(&[border; Picture::BORDER_X]);
        colour_row(offered(main, y, &mut main_shifted), &main_palette, None, screen);
        right.copy_from_slice(&[border; Picture::BORDER_X]);
        let above = offered(overlay, y, &mut overlay_shifted);
        let words = above.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
        if words.fold(0, |seen, word| seen | (word ^ sixteen(clear))) != 0 {
            colour_row(
                above,
                overlay_palette.get_or_insert_with(
                    #[inline(always)]
                    || palette_of(overlay),
                ),
                Some(clear),
                screen,
            );
        }
    }
}

#[inline(always)]
fn palette_of(bank: &VideoBank) -> Palette {
    Palette::new(bank[ram::PALETTE..].first_chunk().expect("a bank has a palette"))
}

/// The pixels that a bank offers for screen row `y`, after its offset.
#[inline(always)]
fn offered<'a>(bank: &'a VideoBank, y: usize, shifted: &'a mut PackedRow) -> &'a PackedRow {
    let offset = |axis: usize| i32::from(bank[ram::OFFSET + axis] as i8);
    let y =
        if offset(1) == 0 { y } else { (y as i32 + offset(1)).rem_euclid(HEIGHT as i32) as usize };
    let row: &PackedRow = &bank.as_chunks().0[y];
    if offset(0) == 0 {
        return row;
    }
    let x = offset(0).rem_euclid(WIDTH as i32) as usize;
    let twice = [*row; 2];
    let from = &twice.as_flattened()[x / 2..=x / 2 + ROW_BYTES];
    if x.is_multiple_of(2) {
        shifted.copy_from_slice(&from[..ROW_BYTES]);
    } else {
        for (i, pair) in shifted.iter_mut().enumerate() {
            *pair = from[i] >> 4 | from[i + 1] << 4;
        }
    }
    shifted
}

/// What a pixel of the screen shows.
#[derive(Clone, Copy)]
pub struct PixelOrigin {
    /// The pixel of each bank that lies there after its offset, as `y * 240 + x`.
    pub pixels: [usize; 2],
    /// Whether bank 1 covers bank 0 there.
    pub is_overlay: bool,
    pub colour: u8,
    pub rgb: [u8; 3],
}

/// What [`compose`] would put at `x`, `y` of the screen.
pub fn origin(ram: &Ram, x: usize, y: usize) -> PixelOrigin {
    let pixel_of = |bank: &VideoBank| {
        let shifted = |at: usize, axis: usize, size: usize| {
            (at as i32 + i32::from(bank[ram::OFFSET + axis] as i8)).rem_euclid(size as i32) as usize
        };
        shifted(y, 1, HEIGHT) * WIDTH + shifted(x, 0, WIDTH)
    };
    let pixels = [pixel_of(ram.bank(false)), pixel_of(ram.bank(true))];
    let is_overlay = ram::nibble(ram.bank(true), pixels[1]) != ram.bank(true)[ram::BORDER] & 15;
    let bank = ram.bank(is_overlay);
    let colour = ram::nibble(bank, pixels[usize::from(is_overlay)]);
    PixelOrigin {
        pixels,
        is_overlay,
        colour,
        rgb: bank[ram::PALETTE..].as_chunks().0[usize::from(colour)],
    }
}
