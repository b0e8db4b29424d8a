//! `spr`: a picture of one or more sprites, turned, mirrored and scaled.

use std::ops::Range;

use super::stamp::Stamp;
use super::{Canvas, ColourKey, Orientation, Sheet};

/// The arguments of `spr`.
pub struct Sprite {
    pub id: i32,
    pub position: [i32; 2],
    pub key: ColourKey,
    pub scale: i32,
    pub orientation: Orientation,
    /// In sprites, before turning.
    pub size: [i32; 2],
}

impl Canvas<'_> {
    #[inline]
    pub fn spr(&mut self, sprite: &Sprite) {
        let Sprite { id, key, orientation, .. } = *sprite;
        let ([x, y], [width, height]) =
            (sprite.position.map(i64::from), sprite.size.map(i64::from));
        let (scale, clip) = (i64::from(sprite.scale), self.state.clip);
        let side = 8 * scale;
        // TIC-80 tests the unturned box, so a turned sprite can vanish early.
        let unseen = clip.misses(x, y, width.saturating_mul(side), height.saturating_mul(side));
        if id < 0 || scale < 1 || width < 1 || height < 1 || unseen {
            return;
        }
        let (across, down) = if orientation.transposed { (height, width) } else { (width, height) };
        let (sheet, palette_map) = (Sheet::current(self.ram), self.palette_map());
        let columns = visible_cells(x, side, across, clip.left..clip.right);
        for row in visible_cells(y, side, down, clip.top..clip.bottom) {
            for column in columns.clone() {
                let i = if orientation.flips_x { across - 1 - column } else { column };
                let j = if orientation.flips_y { down - 1 - row } else { row };
                let (i, j) = if orientation.transposed { (j, i) } else { (i, j) };
                let id = i64::from(id) + i + j * i64::from(sheet.columns());
                let tile = orientation.apply(sheet.sprite(self.ram, id as u32));
                let stamp = Stamp::new(tile, key, palette_map);
                self.stamp(&stamp, x + column * side, y + row * side, scale);
            }
        }
    }
}

/// Which of `count` cells of size `side`, laid from `start` on, can meet `visible`.
#[inline]
pub(super) fn visible_cells(start: i64, side: i64, count: i64, visible: Range<i32>) -> Range<i64> {
    // Stamping clips too, and for a few cells that is cheaper than dividing.
    if count <= 4 {
        return 0..count;
    }
    let first = (i64::from(visible.start) - start).div_euclid(side);
    let last = (i64::from(visible.end) - 1 - start).div_euclid(side);
    first.max(0)..count.min(last + 1)
}
