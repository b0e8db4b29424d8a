//! Reading pictures from RAM, as the blit segment says.

use crate::ram::{self, Ram};

/// An 8x8 picture: eight rows of eight nibbles, leftmost pixel lowest.
pub type Tile = [u32; 8];

/// Eight one-bit pixels as the low bits of eight nibbles.
pub(crate) const SPREAD_BITS: [u32; 256] = {
    let mut table = [0; 256];
    let mut bits = 1;
    while bits < 256 {
        table[bits] = table[bits / 2] << 4 | bits as u32 & 1;
        bits += 1;
    }
    table
};

/// The image that a blit segment shows, 256 pixels high.
#[derive(Clone, Copy)]
pub struct Sheet {
    is_font: bool,
    /// The logarithm of the number of 128-pixel pages across.
    pages: u32,
    /// The origin, in tiles.
    left: u32,
    top: u32,
}

impl Sheet {
    /// The sheet of the selected video bank's segment.
    #[inline]
    pub fn current(ram: &Ram) -> Self {
        let segment = u32::from(ram.video()[ram::SEGMENT] & 15);
        if segment < 2 {
            return Self { is_font: true, pages: 0, left: 0, top: 0 };
        }
        let pages = segment.ilog2() - 1;
        Self {
            is_font: false,
            pages,
            left: segment % (1 << pages) * 16,
            top: (segment >> pages & 1) * 16,
        }
    }

    /// The sheet that `font` reads: the page below or above.
    pub(crate) fn other_page(self) -> Self {
        Self { top: if self.is_font { 0 } else { self.top ^ 16 }, ..self }
    }

    /// This sheet, if it is the usual kind.
    #[inline]
    pub(crate) fn full_colour(self) -> Option<FullColour> {
        (!self.is_font && self.pages == 0).then_some(FullColour { top: self.top })
    }

    /// How many sprites lie in a row.
    #[inline]
    pub fn columns(self) -> u32 {
        16 << self.pages
    }

    #[inline(always)]
    pub fn sprite(self, ram: &Ram, id: u32) -> Tile {
        self.tile(ram, id & (self.columns() - 1), id >> (4 + self.pages))
    }

    #[inline(always)]
    pub(crate) fn page_tile(self, ram: &Ram, id: u8) -> Tile {
        self.tile(ram, u32::from(id) % 16, u32::from(id) / 16)
    }

    /// The colour at a position that may lie anywhere, as the image repeats.
    #[inline]
    pub fn pixel(self, ram: &Ram, s: u32, t: u32) -> u8 {
        match self.full_colour() {
            Some(sheet) => sheet.pixel(ram, s, t),
            None => self.shallow_pixel(ram, s, t),
        }
    }

    fn shallow_pixel(self, ram: &Ram, s: u32, t: u32) -> u8 {
        (self.shallow_row(ram, s / 8, t / 8, t as usize % 8) >> (s % 8 * 4) & 15) as u8
    }

    #[inline(always)]
    fn tile(self, ram: &Ram, column: u32, row: u32) -> Tile {
        let Some(sheet) = self.full_colour() else {
            return self.shallow_tile(ram, column, row);
        };
        let rows = ram.array::<32>(sheet.address(column, row)).as_chunks().0;
        std::array::from_fn(|y| u32::from_le_bytes(rows[y]))
    }

    #[inline(never)]
    fn shallow_tile(self, ram: &Ram, column: u32, row: u32) -> Tile {
        std::array::from_fn(|y| self.shallow_row(ram, column, row, y))
    }

    /// Row `y` of a tile with one or two bits a pixel, widened to nibbles.
    #[inline(always)]
    fn shallow_row(self, ram: &Ram, column: u32, row: u32, y: usize) -> u32 {
        let column = (self.left + column) & (self.columns() - 1);
        let block = ((self.top + row) % 32 * 16 + (column >> self.pages)) as usize;
        if self.is_font {
            return SPREAD_BITS[usize::from(ram[ram::FONT + block * 8 + y])];
        }
        let packed = ram.word(ram::TILES + block * 32 + y * 4);
        if self.pages == 2 {
            return SPREAD_BITS[(packed >> (column % 4 * 8) & 0xFF) as usize];
        }
        let pairs = packed >> (column % 2 * 16) & 0xFFFF;
        let pairs = (pairs | pairs << 8) & 0x00FF_00FF;
        let pairs = (pairs | pairs << 4) & 0x0F0F_0F0F;
        (pairs | pairs << 2) & 0x3333_3333
    }
}

/// A sheet with four bits a pixel.
#[derive(Clone, Copy)]
pub struct FullColour {
    top: u32,
}

impl FullColour {
    #[inline(always)]
    fn address(self, column: u32, row: u32) -> usize {
        ram::TILES + 32 * ((self.top + row) % 32 * 16 + column % 16) as usize
    }

    /// The 256 tiles that a map can show, each as the bytes of its rows.
    #[inline(always)]
    pub fn page(self, ram: &Ram) -> &[[[u8; 4]; 8]] {
        ram.array::<{ 256 * 32 }>(self.address(0, 0)).as_chunks().0.as_chunks().0
    }

    #[inline(always)]
    pub fn pixel(self, ram: &Ram, s: u32, t: u32) -> u8 {
        /// Where each row of pixels starts, in words.
        static ROW_STARTS: [u16; 256] = {
            let (mut starts, mut t) = ([0; 256], 0);
            while t < 256 {
                starts[t] = (t / 8 * 128 + t % 8) as u16;
                t += 1;
            }
            starts
        };
        let row = ROW_STARTS[usize::from(t.wrapping_add(8 * self.top) as u8)];
        let word = (usize::from(row) + (s & 0x78) as usize) % 4096;
        (ram.word(ram::TILES + 4 * word) >> (s % 8 * 4) & 15) as u8
    }
}
