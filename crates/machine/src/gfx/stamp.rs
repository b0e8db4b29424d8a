//! Putting one 8x8 picture on the screen, a row of packed nibbles at a time. Sprites, maps and text
//! all end here.

use super::sheet::Tile;
use super::{Canvas, ROW_BYTES, blend, sixteen};
use crate::ram::IDENTITY_MAP;

const LOW_BITS: u32 = 0x1111_1111;

/// The source colours that are not drawn: bit c for colour c.
#[derive(Clone, Copy, Default)]
pub struct ColourKey(u16);

impl ColourKey {
    /// This key with one more entry. Those above 15 match nothing.
    #[inline]
    pub fn with(self, entry: u8) -> Self {
        Self(self.0 | 1u16.checked_shl(entry.into()).unwrap_or(0))
    }

    #[inline]
    pub(super) fn matches(self, colour: u8) -> bool {
        self.0 >> colour & 1 == 1
    }
}

/// A rotation and flip, as a transposition followed by mirroring.
#[derive(Clone, Copy, Default)]
pub struct Orientation {
    pub(super) transposed: bool,
    pub(super) flips_x: bool,
    pub(super) flips_y: bool,
}

impl Orientation {
    #[inline]
    pub fn new(flip: i32, rotate: i32) -> Self {
        let mirrors = flip ^ [0, 1, 3, 2][rotate as usize % 4];
        Self { transposed: rotate & 1 == 1, flips_x: mirrors & 1 != 0, flips_y: mirrors & 2 != 0 }
    }

    #[inline(always)]
    pub(super) fn apply(self, mut tile: Tile) -> Tile {
        if self.transposed {
            tile = transpose(tile);
        }
        if self.flips_x {
            tile = tile.map(|row| (row >> 4 & 0x0F0F_0F0F | row << 4 & 0xF0F0_F0F0).swap_bytes());
        }
        if self.flips_y {
            tile.reverse();
        }
        tile
    }
}

/// Exchanges the off-diagonal halves of blocks of 8, then 4, then 2 pixels.
fn transpose(mut tile: Tile) -> Tile {
    for (size, mask) in [(4, 0x0000_FFFF), (2, 0x00FF_00FF), (1, 0x0F0F_0F0F)] {
        for y in (0..8).filter(|y| y & size == 0) {
            let change = (tile[y] >> (4 * size) ^ tile[y + size]) & mask;
            tile[y] ^= change << (4 * size);
            tile[y + size] ^= change;
        }
    }
    tile
}

/// Final colours, and a nibble of ones for each pixel that is drawn. Each word has eight pixels: of a tile, a row.
pub struct Stamp<const WORDS: usize = 8> {
    pub colours: [u32; WORDS],
    pub mask: [u32; WORDS],
}

impl<const WORDS: usize> Stamp<WORDS> {
    #[inline(always)]
    pub fn new(tile: [u32; WORDS], key: ColourKey, palette_map: u64) -> Self {
        let mut stamp = Self { colours: tile, mask: [u32::MAX; WORDS] };
        let mut keyed = key.0;
        while keyed != 0 {
            for (mask, row) in stamp.mask.iter_mut().zip(tile) {
                *mask &= unlike(row, keyed.trailing_zeros());
            }
            keyed &= keyed - 1;
        }
        // A palette map mostly changes few colours, so only those are looked for.
        let mut changes = palette_map ^ IDENTITY_MAP;
        while changes != 0 {
            let colour = changes.trailing_zeros() / 4;
            let change = (changes >> (colour * 4) & 15) as u32 * LOW_BITS;
            for (colours, row) in stamp.colours.iter_mut().zip(tile) {
                *colours ^= change & !unlike(row, colour);
            }
            changes &= !(15 << (colour * 4));
        }
        stamp
    }
}

/// A nibble of ones for each pixel of `row` that is not `colour`.
#[inline]
fn unlike(row: u32, colour: u32) -> u32 {
    let differences = row ^ (colour * LOW_BITS);
    let high_bits = (((differences & 0x7777_7777) + 0x7777_7777) | differences) & 0x8888_8888;
    high_bits | (high_bits - (high_bits >> 3))
}

/// Each pixel of a row twice.
#[inline]
fn doubled(row: u32) -> u64 {
    let fours = (u64::from(row) | u64::from(row) << 16) & 0x0000_FFFF_0000_FFFF;
    let pairs = (fours | fours << 8) & 0x00FF_00FF_00FF_00FF;
    ((pairs | pairs << 4) & 0x0F0F_0F0F_0F0F_0F0F) * 0x11
}

impl Canvas<'_> {
    /// Draws with the top left at (x, y), each pixel a square of side `scale`, which is positive.
    #[inline(always)]
    pub(super) fn stamp(&mut self, stamp: &Stamp, x: i64, y: i64, scale: i64) {
        match scale {
            1 => {}
            2 => return self.stamp_doubled(stamp, x, y),
            _ => return self.stamp_scaled(stamp, x, y, scale),
        }
        let clip = self.state.clip;
        let screen = self.ram.video_mut();
        let (columns, rows) = (clip.columns(x..x + 8), clip.rows(y..y + 8));
        if columns.is_empty() {
            return;
        }
        let (start, shift) = (rows.start * ROW_BYTES + columns.start / 2, columns.start % 2 * 4);
        if columns.len() == 8 && rows.len() == 8 {
            // A map's usual tile needs nothing of what lies beneath.
            if shift == 0 && stamp.mask == [u32::MAX; 8] {
                let area = &mut screen[start..][..7 * ROW_BYTES + 4];
                for (row, colours) in stamp.colours.iter().enumerate() {
                    area[row * ROW_BYTES..][..4].copy_from_slice(&colours.to_le_bytes());
                }
                return;
            }
            for row in 0..8 {
                let [colours, mask] = [stamp.colours[row], stamp.mask[row]].map(u64::from);
                blend(screen, start + row * ROW_BYTES, colours << shift, mask << shift);
            }
            return;
        }
        let cut = (columns.start as i64 - x) * 4;
        let visible = u32::MAX >> (32 - 4 * columns.len());
        for (done, row) in rows.enumerate() {
            let row = (row as i64 - y) as usize % 8;
            let colours = u64::from(stamp.colours[row] >> cut);
            let mask = u64::from(stamp.mask[row] >> cut & visible);
            blend(screen, start + done * ROW_BYTES, colours << shift, mask << shift);
        }
    }

    /// The commonest scale, at which a row is one word.
    fn stamp_doubled(&mut self, stamp: &Stamp, x: i64, y: i64) {
        let clip = self.state.clip;
        let screen = self.ram.video_mut();
        let (columns, rows) = (clip.columns(x..x + 16), clip.rows(y..y + 16));
        if columns.is_empty() {
            return;
        }
        let (cut, shift) = ((columns.start as i64 - x) * 4, columns.start % 2 * 4);
        let visible = u64::MAX >> (64 - 4 * columns.len());
        for row in (0..8).filter(|&row| stamp.mask[row] != 0) {
            // A word that starts in the middle of a byte spills into a ninth.
            let colours = (doubled(stamp.colours[row]) >> cut).rotate_left(shift as u32);
            let mask = (doubled(stamp.mask[row]) >> cut & visible).rotate_left(shift as u32);
            let spilt = mask & ((1 << shift) - 1);
            let top = (y + 2 * row as i64) as usize;
            for line in [top, top.wrapping_add(1)].into_iter().filter(|line| rows.contains(line)) {
                let at = line * ROW_BYTES + columns.start / 2;
                blend(screen, at, colours, mask ^ spilt);
                screen[at + 8] ^= (screen[at + 8] ^ colours as u8) & spilt as u8;
            }
        }
    }

    /// Works through the screen's sixteen-pixel words, making each once per source row.
    fn stamp_scaled(&mut self, stamp: &Stamp, x: i64, y: i64, scale: i64) {
        let clip = self.state.clip;
        let screen = self.ram.video_mut();
        let columns = clip.columns(x..x + 8 * scale);
        if clip.rows(y..y + 8 * scale).is_empty() {
            return;
        }
        let inked = stamp.mask.iter().fold(0, |inked, row| inked | row);
        for word in columns.start / 16..columns.end.div_ceil(16) {
            let left = word as i64 * 16;
            let pixels_before = |edge: i64| {
                let count =
                    (edge.clamp(columns.start as i64, columns.end as i64) - left).clamp(0, 16);
                ((1u128 << (count * 4)) - 1) as u64 & sixteen(1)
            };
            let (mut colours, mut masks) = ([0; 8], [0; 8]);
            for column in (0..8).filter(|column| inked >> (column * 4) & 1 == 1) {
                let edge = x + column * scale;
                if edge >= left + 16 || edge + scale <= left {
                    continue;
                }
                // Times a nibble, this has that nibble at each pixel that the column covers.
                let covered = pixels_before(edge) ^ pixels_before(edge + scale);
                for row in 0..8 {
                    colours[row] |= covered * u64::from(stamp.colours[row] >> (column * 4) & 15);
                    masks[row] |= covered * u64::from(stamp.mask[row] >> (column * 4) & 15);
                }
            }
            for row in (0..8).filter(|&row| masks[row] != 0) {
                let top = y + row as i64 * scale;
                for line in clip.rows(top..top + scale) {
                    blend(screen, line * ROW_BYTES + word * 8, colours[row], masks[row]);
                }
            }
        }
    }
}

#[test]
fn doubling_is_scaling_by_two() {
    super::twins::assert_same_pictures(5_000, |canvas, roll, is_quick| {
        let tile = [(); 8].map(|()| roll(u32::MAX) as u32 * roll(3) as u32);
        let stamp = Stamp::new(tile, ColourKey::default().with(roll(3) as u8), IDENTITY_MAP);
        let (x, y) = ((roll(280) - 20).into(), (roll(176) - 20).into());
        if is_quick {
            canvas.stamp_doubled(&stamp, x, y)
        } else {
            canvas.stamp_scaled(&stamp, x, y, 2)
        }
    });
}
