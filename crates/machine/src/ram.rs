//! The 96 KB of RAM, with its two video banks, and where everything lies in it.

use std::ops::Range;

use crate::slot::Kind;

pub const SIZE: usize = 0x18000;
pub(crate) const VIDEO_SIZE: usize = 0x4000;

// Within a video bank.
pub const SCREEN_SIZE: usize = 0x3FC0;
pub const PALETTE: usize = 0x3FC0;
pub(crate) const PALETTE_SIZE: usize = 48;
pub(crate) const PALETTE_MAP: usize = 0x3FF0;
/// The border colour in bank 0, and the clear colour in bank 1.
pub(crate) const BORDER: usize = 0x3FF8;
pub(crate) const OFFSET: usize = 0x3FF9;
pub const CURSOR: usize = 0x3FFB;
pub(crate) const SEGMENT: usize = 0x3FFC;

pub const TILES: usize = 0x4000;
pub const SPRITES: usize = 0x6000;
pub const MAP: usize = 0x8000;
pub const GAMEPADS: usize = 0xFF80;
pub(crate) const MOUSE: usize = 0xFF84;
pub(crate) const KEYBOARD: usize = 0xFF88;
pub(crate) const ENVELOPE_POSITIONS: usize = 0xFF8C;
pub(crate) const SOUND_REGISTERS: usize = 0xFF9C;
pub const WAVES: usize = 0xFFE4;
pub const EFFECTS: usize = 0x100E4;
pub(crate) const PATTERNS: usize = 0x11164;
pub const TRACKS: usize = 0x13E64;
pub(crate) const MUSIC_STATE: usize = 0x13FFC;
pub(crate) const STEREO: usize = 0x14000;
pub const PERSISTENT: usize = 0x14004;
pub const FLAGS: usize = 0x14404;
pub const FONT: usize = 0x14604;
pub(crate) const KEY_MAP: usize = 0x14E04;
pub const PCM: usize = 0x14E24;
/// From here on RAM is the cart's to use.
pub const FREE: usize = 0x14EA4;

/// A stretch of RAM that a cart may keep its own data in.
pub struct Part {
    pub name: &'static str,
    pub range: Range<usize>,
    /// The kind of the cart's data that fills it.
    pub kind: Option<Kind>,
    /// Whether it bears on what happens in a game, and not only on how that looks or sounds.
    pub is_of_play: bool,
}

pub static PARTS: [Part; 7] = [
    Part { name: "the map", range: MAP..GAMEPADS, kind: Some(Kind::Map), is_of_play: true },
    Part {
        name: "the sprite flags",
        range: FLAGS..FONT,
        kind: Some(Kind::Flags),
        is_of_play: true,
    },
    Part { name: "the saved data", range: PERSISTENT..FLAGS, kind: None, is_of_play: true },
    Part { name: "free RAM", range: FREE..SIZE, kind: None, is_of_play: true },
    Part { name: "the tiles", range: TILES..SPRITES, kind: Some(Kind::Tiles), is_of_play: false },
    Part { name: "the sprites", range: SPRITES..MAP, kind: Some(Kind::Sprites), is_of_play: false },
    Part {
        name: "the sound data",
        range: WAVES..MUSIC_STATE,
        kind: Some(Kind::Sound),
        is_of_play: false,
    },
];

/// The palette map that changes no colour, as sixteen nibbles.
pub(crate) const IDENTITY_MAP: u64 = 0xFEDC_BA98_7654_3210;

pub type VideoBank = [u8; VIDEO_SIZE];

/// Video bank 1 lies past the end of RAM, so selecting a bank moves no bytes.
///
/// Indexing reaches the part that the banks share, and bank 0. [`Ram::peek`] and its kin see
/// addresses as a cart does.
#[derive(Clone, PartialEq)]
pub struct Ram {
    bytes: Box<[u8; SIZE + VIDEO_SIZE]>,
    /// Whether video bank 1 is the one at address 0.
    pub overlay_selected: bool,
}

impl Default for Ram {
    fn default() -> Self {
        let bytes = vec![0; SIZE + VIDEO_SIZE].try_into().expect("the vector has the array's size");
        Self { bytes, overlay_selected: false }
    }
}

impl std::ops::Deref for Ram {
    type Target = [u8; SIZE + VIDEO_SIZE];

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.bytes
    }
}

impl std::ops::DerefMut for Ram {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.bytes
    }
}

impl Ram {
    #[inline]
    pub fn array<const N: usize>(&self, at: usize) -> &[u8; N] {
        self[at..].first_chunk().expect("the range lies in RAM")
    }

    #[inline]
    pub(crate) fn array_mut<const N: usize>(&mut self, at: usize) -> &mut [u8; N] {
        self[at..].first_chunk_mut().expect("the range lies in RAM")
    }

    #[inline]
    pub fn word(&self, at: usize) -> u32 {
        u32::from_le_bytes(*self.array(at))
    }

    #[inline]
    pub fn set_word(&mut self, at: usize, word: u32) {
        *self.array_mut(at) = word.to_le_bytes();
    }

    /// The index at which a video bank starts.
    #[inline]
    pub(crate) fn bank_start(overlay: bool) -> usize {
        if overlay { SIZE } else { 0 }
    }

    #[inline]
    pub fn bank(&self, overlay: bool) -> &VideoBank {
        self.array(Self::bank_start(overlay))
    }

    #[inline]
    pub(crate) fn bank_mut(&mut self, overlay: bool) -> &mut VideoBank {
        self.array_mut(Self::bank_start(overlay))
    }

    /// The selected video bank.
    #[inline]
    pub fn video(&self) -> &VideoBank {
        self.bank(self.overlay_selected)
    }

    #[inline]
    pub(crate) fn video_mut(&mut self) -> &mut VideoBank {
        self.bank_mut(self.overlay_selected)
    }

    /// Cell `cell` of RAM seen as an array of `bits`-bit cells; 0 if there is none.
    #[inline]
    pub fn peek(&self, cell: i32, bits: i32) -> u8 {
        self.locate(cell, bits).map_or(0, |(at, shift, mask)| self[at] >> shift & mask)
    }

    #[inline]
    pub fn poke(&mut self, cell: i32, value: u8, bits: i32) {
        if let Some((at, shift, mask)) = self.locate(cell, bits) {
            self[at] = self[at] & !(mask << shift) | (value & mask) << shift;
        }
    }

    pub fn memcpy(&mut self, to: i32, from: i32, size: i32) {
        if let (Some(to), Some(from)) = (within(to, size), within(from, size)) {
            match (self.unbroken(&to), self.unbroken(&from)) {
                (Some(to), Some(from)) => self.copy_within(from, to.start),
                _ => self.with_selected_in_place(|ram| ram.copy_within(from, to.start)),
            }
        }
    }

    pub fn memset(&mut self, to: i32, value: u8, size: i32) {
        if let Some(to) = within(to, size) {
            match self.unbroken(&to) {
                Some(to) => self[to].fill(value),
                None => self.with_selected_in_place(|ram| ram[to].fill(value)),
            }
        }
    }

    /// The index, shift and mask of a cell.
    #[inline]
    fn locate(&self, cell: i32, bits: i32) -> Option<(usize, u32, u8)> {
        if !matches!(bits, 1 | 2 | 4 | 8) {
            return None;
        }
        let bit = u64::from(cell as u32) * bits as u64;
        let address = usize::try_from(bit / 8).ok().filter(|&address| address < SIZE)?;
        Some((self.index_of(address), (bit % 8) as u32, (0xFF >> (8 - bits)) as u8))
    }

    /// Where an address, as the cart sees it just now, lies in these bytes.
    #[inline]
    pub fn index_of(&self, address: usize) -> usize {
        address + Self::bank_start(self.overlay_selected && address < VIDEO_SIZE)
    }

    /// The indices of a range of addresses, unless it runs from bank 1 into the shared part.
    fn unbroken(&self, range: &Range<usize>) -> Option<Range<usize>> {
        let broken = self.overlay_selected && range.start < VIDEO_SIZE && range.end > VIDEO_SIZE;
        let start = self.index_of(range.start);
        (!broken).then(|| start..start + range.len())
    }

    fn with_selected_in_place(&mut self, work: impl FnOnce(&mut [u8])) {
        let (main, overlay) = self.bytes.split_at_mut(SIZE);
        main[..VIDEO_SIZE].swap_with_slice(overlay);
        work(main);
        main[..VIDEO_SIZE].swap_with_slice(overlay);
    }
}

pub(crate) fn within(start: i32, size: i32) -> Option<Range<usize>> {
    let (start, size) = (usize::try_from(start).ok()?, usize::try_from(size).ok()?);
    (start + size <= SIZE).then_some(start..start + size)
}

/// Item `index` of an array of nibbles, low nibble first.
#[inline]
pub fn nibble(bytes: &[u8], index: usize) -> u8 {
    bytes[index / 2] >> (index % 2 * 4) & 15
}

#[inline]
pub fn set_nibble(bytes: &mut [u8], index: usize, value: u8) {
    let shift = index % 2 * 4;
    bytes[index / 2] = bytes[index / 2] & !(15 << shift) | value << shift;
}

pub fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |seen, byte| seen | byte) == 0
}
