//! The tile map: its cells, and `map`.

use super::sprite::visible_cells;
use super::stamp::Stamp;
use super::{Canvas, ColourKey, Orientation, Sheet};
use crate::ram::{self, Ram};

const SIZE: [i64; 2] = [240, 136];

#[inline]
fn address(x: i32, y: i32) -> Option<usize> {
    let inside = (0..SIZE[0]).contains(&x.into()) && (0..SIZE[1]).contains(&y.into());
    inside.then(|| ram::MAP + (y * 240 + x) as usize)
}

#[inline]
pub fn mget(ram: &Ram, x: i32, y: i32) -> u8 {
    address(x, y).map_or(0, |at| ram[at])
}

#[inline]
pub fn mset(ram: &mut Ram, x: i32, y: i32, tile: u8) {
    if let Some(at) = address(x, y) {
        ram[at] = tile;
    }
}

/// The arguments of `map`, and the sheet as it was when the call began.
pub struct MapView {
    pub first_cell: [i32; 2],
    pub size: [i32; 2],
    pub position: [i32; 2],
    pub key: ColourKey,
    pub scale: i32,
    pub sheet: Sheet,
}

impl MapView {
    /// The map cell that column `i` of row `j` of the view shows.
    #[inline]
    pub fn cell(&self, i: i64, j: i64) -> [i32; 2] {
        let [x, y] = self.first_cell.map(i64::from);
        [(x + i).rem_euclid(SIZE[0]) as i32, (y + j).rem_euclid(SIZE[1]) as i32]
    }

    /// The map repeats.
    #[inline]
    pub fn column_after(x: i32) -> i32 {
        if i64::from(x) + 1 == SIZE[0] { 0 } else { x + 1 }
    }
}

impl Canvas<'_> {
    /// Draws the cells as they are. With a remap callback, the caller uses [`Canvas::map_cell`].
    pub fn map(&mut self, view: &MapView) {
        let ([x, y], scale) = (view.position.map(i64::from), i64::from(view.scale));
        if scale < 1 {
            return;
        }
        let (clip, palette_map, side) = (self.state.clip, self.palette_map(), 8 * scale);
        let columns = visible_cells(x, side, view.size[0].into(), clip.left..clip.right);
        for j in visible_cells(y, side, view.size[1].into(), clip.top..clip.bottom) {
            let [mut cell_x, cell_y] = view.cell(columns.start, j);
            for i in columns.clone() {
                let tile = view.sheet.page_tile(self.ram, mget(self.ram, cell_x, cell_y));
                cell_x = MapView::column_after(cell_x);
                let stamp = Stamp::new(tile, view.key, palette_map);
                // Upper layers are mostly empty.
                if stamp.mask != [0; 8] {
                    self.stamp(&stamp, x + i * side, y + j * side, scale);
                }
            }
        }
    }

    /// Draws `tile` in column `i` of row `j` of the view.
    #[inline(always)]
    pub fn map_cell(&mut self, view: &MapView, i: i32, j: i32, tile: u8, flip: i32, rotate: i32) {
        let scale = i64::from(view.scale);
        // Anything past the bound is out of sight, and it keeps the sum from overflowing.
        let place =
            |start: i32, cell: i32| (i64::from(cell) * scale).min(1 << 40) * 8 + i64::from(start);
        if scale < 1 {
            return;
        }
        let (x, y) = (place(view.position[0], i), place(view.position[1], j));
        if !self.state.clip.misses(x, y, 8 * scale, 8 * scale) {
            self.map_tile(view, [x, y], tile, Orientation::new(flip, rotate));
        }
    }

    #[inline(never)]
    fn map_tile(&mut self, view: &MapView, [x, y]: [i64; 2], tile: u8, orientation: Orientation) {
        let tile = orientation.apply(view.sheet.page_tile(self.ram, tile));
        let stamp = Stamp::new(tile, view.key, self.palette_map());
        if stamp.mask != [0; 8] {
            self.stamp(&stamp, x, y, view.scale.into());
        }
    }
}
