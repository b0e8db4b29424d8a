//! A cart's data: eight banks, each a set of regions laid out as in RAM.

use std::ops::Range;
use std::sync::Arc;

use crate::ram::set_nibble;
use crate::slot::Kind;

/// The main palette of a cart that asks for the defaults.
pub const SWEETIE_16: [u8; 48] = palette([
    0x1a1c2c, 0x5d275d, 0xb13e53, 0xef7d57, 0xffcd75, 0xa7f070, 0x38b764, 0x257179, 0x29366f,
    0x3b5dc9, 0x41a6f6, 0x73eff7, 0xf4f4f4, 0x94b0c2, 0x566c86, 0x333c57,
]);

/// The main palette of a `.tic` that has none.
pub(crate) const DB16: [u8; 48] = palette([
    0x140c1c, 0x442434, 0x30346d, 0x4e4a4e, 0x854c30, 0x346524, 0xd04648, 0x757161, 0x597dce,
    0xd27d2c, 0x8595a1, 0x6daa2c, 0xd2aa99, 0x6dc2ca, 0xdad45e, 0xdeeed6,
]);

const fn palette(colours: [u32; 16]) -> [u8; 48] {
    let mut bytes = [0; 48];
    let mut i = 0;
    while i < 48 {
        bytes[i] = colours[i / 3].to_be_bytes()[1 + i % 3];
        i += 1;
    }
    bytes
}

/// A part of a bank. The order is the one in which TIC-80 hashes a bank to name a save file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Screen,
    Tiles,
    Sprites,
    Map,
    Waves,
    Effects,
    Patterns,
    Tracks,
    Flags,
    /// The main palette, then the overlay's.
    Palettes,
}

const SIZES: [usize; 10] = [16_320, 8_192, 8_192, 32_640, 256, 4_224, 11_520, 408, 512, 96];

impl Region {
    pub fn size(self) -> usize {
        SIZES[self as usize]
    }

    fn range(self) -> Range<usize> {
        let start = SIZES[..self as usize].iter().sum();
        start..start + self.size()
    }
}

impl Kind {
    pub fn regions(self) -> &'static [Region] {
        use Region::*;
        match self {
            Self::Data => {
                &[Screen, Tiles, Sprites, Map, Waves, Effects, Patterns, Tracks, Flags, Palettes]
            }
            Self::Palette => &[Palettes],
            Self::Tiles => &[Tiles],
            Self::Sprites => &[Sprites],
            Self::Flags => &[Flags],
            Self::Map => &[Map],
            Self::Sound => &[Waves, Effects, Patterns, Tracks],
        }
    }
}

/// One bank of a cart's data. It takes no memory until it is written.
#[derive(Clone, Default, Eq)]
pub struct Bank(Option<Box<[u8]>>);

/// All the regions, one after the other.
static EMPTY: [u8; 82_360] = [0; _];

/// All of a cart's data. Clones share each bank until one of them writes to it.
pub type Banks = [Arc<Bank>; 8];

/// The bank at `index`, no longer shared.
pub fn edit(banks: &mut Banks, index: usize) -> &mut Bank {
    Arc::make_mut(&mut banks[index])
}

/// The bank whose palette or tiles go with the bank at `index`: bank 0, unless it has its own.
pub fn bank_with(banks: &Banks, region: Region, index: usize) -> usize {
    if crate::ram::is_zero(banks[index].region(region)) { 0 } else { index }
}

impl PartialEq for Bank {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Bank {
    pub fn region(&self, region: Region) -> &[u8] {
        &self.bytes()[region.range()]
    }

    pub fn region_mut(&mut self, region: Region) -> &mut [u8] {
        &mut self.0.get_or_insert_with(|| vec![0; EMPTY.len()].into())[region.range()]
    }

    /// Takes one kind of data from another bank.
    pub fn copy(&mut self, kind: Kind, from: &Self) {
        for &region in kind.regions() {
            self.region_mut(region).copy_from_slice(from.region(region));
        }
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.as_deref().unwrap_or(&EMPTY)
    }

    /// The main palette, as R, G, B.
    pub fn colours(&self) -> &[[u8; 3]] {
        self.region(Region::Palettes)[..48].as_chunks().0
    }

    pub(crate) fn set_main_palette(&mut self, palette: &[u8; 48]) {
        self.region_mut(Region::Palettes)[..48].copy_from_slice(palette);
    }

    /// Makes waves 0 to 2 a square, a triangle and a saw.
    pub(crate) fn set_default_waves(&mut self) {
        let waves = self.region_mut(Region::Waves);
        for i in 0..32u8 {
            let levels = [if i % 16 >= 8 { 15 } else { 0 }, i.min(31 - i), i % 16];
            for (wave, level) in levels.into_iter().enumerate() {
                set_nibble(waves, wave * 32 + usize::from(i), level);
            }
        }
    }
}

/// The index of the colour at the least squared distance from `wanted`; the lowest on a tie.
pub fn nearest(colours: &[[u8; 3]], wanted: [u8; 3]) -> u8 {
    let distance = |colour: &[u8; 3]| -> u32 {
        colour.iter().zip(wanted).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    (0..).zip(colours).min_by_key(|(_, colour)| distance(colour)).map_or(0, |(index, _)| index)
}
