//! The GIF that old `.tic` files carry as a cover, which becomes bank 0's screen.

use super::bank::{Bank, Region, nearest};
use crate::gfx::{HEIGHT, WIDTH};
use crate::ram::set_nibble;

/// How many pixels the covers of one cart may decode to. A cover has one image, or a few.
pub(crate) const PIXEL_BUDGET: usize = 256 * WIDTH * HEIGHT;

/// Replaces the screen of `bank`, unless `gif` is no 240x136 GIF or outruns the `budget`.
pub fn read(gif: &[u8], bank: &mut Bank, budget: &mut usize) {
    let Some((canvas, table)) = decode(gif, budget) else { return };
    let mut colours = [nearest(bank.colours(), [0; 3]); 256];
    for (colour, &rgb) in colours.iter_mut().zip(table.as_chunks().0) {
        *colour = nearest(bank.colours(), rgb);
    }
    let screen = bank.region_mut(Region::Screen);
    for (at, &index) in canvas.iter().enumerate() {
        set_nibble(screen, at, colours[usize::from(index)]);
    }
}

/// The canvas once every image is drawn, and the last image's colour table.
fn decode(gif: &[u8], budget: &mut usize) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut decoder = gif::DecodeOptions::new().read_info(gif).ok()?;
    if (usize::from(decoder.width()), usize::from(decoder.height())) != (WIDTH, HEIGHT) {
        return None;
    }
    let background = *gif.get(11)?;
    let mut canvas = vec![background; WIDTH * HEIGHT];
    let mut table = None;
    while let Some(image) = decoder.next_frame_info().ok()? {
        let [left, top, width, height] =
            [image.left, image.top, image.width, image.height].map(usize::from);
        *budget = budget.checked_sub((width * height).max(WIDTH * HEIGHT))?;
        table = image.palette.clone();
        let mut pixels = vec![0; width * height];
        decoder.read_into_buffer(&mut pixels).ok()?;
        for (y, row) in (top..HEIGHT).zip(pixels.chunks(width.max(1))) {
            for (x, &index) in (left..WIDTH).zip(row) {
                canvas[y * WIDTH + x] = index;
            }
        }
    }
    Some((canvas, table.or_else(|| decoder.global_palette().map(<[u8]>::to_vec))?))
}
