//! The tile map: its cells, and `map`.

use std::ops::Range;

use super::sheet::FullColour;
use super::shuffle::with_wide_vectors;
use super::sprite::visible_cells;
use super::stamp::Stamp;
use super::{Canvas, ColourKey, Orientation, ROW_BYTES, Sheet};
use crate::ram::{self, Ram};

const SIZE: [i64; 2] = [240, 136];
/// From so many tiles across, painting whole lines is quicker than stamping each tile.
const WIDE: i64 = 12;
/// The words of eight pixels in a line. The last two are past the screen's edge, and only fill a vector.
const WORDS: usize = 32;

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
        let rows = visible_cells(y, side, view.size[1].into(), clip.top..clip.bottom);
        let is_wide = scale == 1 && columns.end - columns.start >= WIDE;
        if let Some(sheet) = view.sheet.full_colour().filter(|_| is_wide) {
            return with_wide_vectors(
                #[inline(always)]
                || self.map_by_lines(view, sheet, columns, rows),
            );
        }
        for j in rows {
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

    /// Lays each row of tiles out as eight lines, which are then painted whole. All the `columns` are in sight.
    #[inline(always)]
    fn map_by_lines(
        &mut self,
        view: &MapView,
        sheet: FullColour,
        columns: Range<i64>,
        rows: Range<i64>,
    ) {
        let [x, y] = view.position.map(i64::from);
        let (clip, key, palette_map) = (self.state.clip, view.key, self.palette_map());
        let ram = &mut *self.ram;
        // A line has a word for each tile, from one that starts left of the screen.
        let (first_word, shift) =
            ((x.div_euclid(8) + columns.start + 1) as usize, x.rem_euclid(8) * 4);
        let count = (columns.end - columns.start) as usize;
        let shown = clip.columns(x + 8 * columns.start..x + 8 * columns.end);
        let shown: [u32; WORDS] = std::array::from_fn(|word| {
            let before =
                |edge: usize| ((1u64 << (4 * edge.saturating_sub(8 * word).min(8))) - 1) as u32;
            before(shown.start) ^ before(shown.end)
        });
        let (mut tiles, mut lines) = ([0; WORDS], [[0; WORDS + 1]; 8]);
        for j in rows {
            let [cell_x, cell_y] = view.cell(columns.start, j).map(|it| it as usize);
            let cells = ram.array::<240>(ram::MAP + 240 * cell_y);
            let (before_edge, after_edge) =
                tiles[first_word..][..count].split_at_mut(count.min(240 - cell_x));
            before_edge.copy_from_slice(&cells[cell_x..][..before_edge.len()]);
            after_edge.copy_from_slice(&cells[..after_edge.len()]);
            let page = sheet.page(ram);
            for (n, line) in lines.iter_mut().enumerate() {
                for (word, tile) in line.iter_mut().zip(tiles) {
                    *word = u32::from_le_bytes(page[usize::from(tile)][n]);
                }
            }
            let top = y + 8 * j;
            for row in clip.rows(top..top + 8) {
                let line = &lines[(row as i64 - top) as usize % 8];
                let pixels: [u32; WORDS] = std::array::from_fn(|word| {
                    line[word + 1] << shift | line[word] >> 1 >> (31 - shift)
                });
                let stamp = Stamp::new(pixels, key, palette_map);
                let bytes = &mut ram.video_mut()[row * ROW_BYTES..][..4 * WORDS];
                for (word, bytes) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
                    let (old, mask) = (u32::from_le_bytes(*bytes), stamp.mask[word] & shown[word]);
                    *bytes = (old & !mask | stamp.colours[word] & mask).to_le_bytes();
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

#[test]
fn a_wide_map_is_its_cells() {
    super::twins::assert_same_pictures(3_000, |canvas, roll, is_quick| {
        canvas.ram[ram::SEGMENT] = [2, 2, 3, 5, 9, 0][roll(6) as usize];
        canvas.ram[ram::PALETTE_MAP + roll(8) as usize] = roll(256) as u8;
        let view = MapView {
            first_cell: [roll(600) - 300, roll(300) - 150],
            size: [roll(50), roll(20)],
            position: [roll(300) - 150, roll(160) - 60],
            key: ColourKey::default().with(roll(24) as u8).with(roll(32) as u8),
            scale: 1,
            sheet: Sheet::current(canvas.ram),
        };
        if is_quick {
            return canvas.map(&view);
        }
        for (i, j) in (0..view.size[0]).flat_map(|i| (0..view.size[1]).map(move |j| (i, j))) {
            let [x, y] = view.cell(i.into(), j.into());
            canvas.map_cell(&view, i, j, mget(canvas.ram, x, y), 0, 0);
        }
    });
}
