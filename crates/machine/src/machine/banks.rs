//! Moving a cart's data between its eight banks and RAM: at the start, by `sync`, and after an edit.

use std::ops::Range;

use super::Machine;
use crate::cart::Region;
use crate::cart::bank::{self, Banks};
use crate::ram::{self, Ram, is_zero};

const SCREEN_BIT: u8 = 1 << 7;

/// A run of bytes that lies in both a bank and RAM.
struct Part {
    /// Its bit in the mask of `sync`.
    section: usize,
    region: Region,
    bytes: Range<usize>,
    /// Its index in RAM; `None` for the selected bank's screen.
    address: Option<usize>,
    /// What an author edits in it, and the size of one.
    item: (&'static str, usize),
}

fn parts() -> [Part; 11] {
    let whole = |section, region: Region, address, item| Part {
        section,
        region,
        bytes: 0..region.size(),
        address,
        item,
    };
    let palette = |overlay| {
        let start = usize::from(overlay) * ram::PALETTE_SIZE;
        let address = Some(Ram::bank_start(overlay) + ram::PALETTE);
        Part {
            bytes: start..start + ram::PALETTE_SIZE,
            ..whole(5, Region::Palettes, address, ("colour", 3))
        }
    };
    [
        whole(0, Region::Tiles, Some(ram::TILES), ("tile", 32)),
        whole(1, Region::Sprites, Some(ram::SPRITES), ("sprite", 32)),
        whole(2, Region::Map, Some(ram::MAP), ("map cell", 1)),
        whole(3, Region::Waves, Some(ram::WAVES), ("wave", 16)),
        whole(3, Region::Effects, Some(ram::EFFECTS), ("sound", 66)),
        whole(4, Region::Patterns, Some(ram::PATTERNS), ("music row", 3)),
        whole(4, Region::Tracks, Some(ram::TRACKS), ("track", 51)),
        palette(false),
        palette(true),
        whole(6, Region::Flags, Some(ram::FLAGS), ("flag", 1)),
        whole(7, Region::Screen, None, ("screen row", 120)),
    ]
}

impl Part {
    fn in_bank<'a>(&self, banks: &'a Banks, bank: usize) -> &'a [u8] {
        &banks[bank].region(self.region)[self.bytes.clone()]
    }

    fn in_bank_mut<'a>(&self, banks: &'a mut Banks, bank: usize) -> &'a mut [u8] {
        &mut bank::edit(banks, bank).region_mut(self.region)[self.bytes.clone()]
    }

    fn in_ram<'a>(&self, ram: &'a mut Ram) -> &'a mut [u8] {
        let start = self.address.unwrap_or(Ram::bank_start(ram.overlay_selected));
        &mut ram[start..][..self.bytes.len()]
    }

    /// An overlay palette of zeros stands for none, and never moves.
    fn is_absent(&self, banks: &Banks, bank: usize) -> bool {
        self.bytes.start > 0 && is_zero(self.in_bank(banks, bank))
    }
}

/// How many items of one kind an edit changed.
pub type EditCount = (&'static str, usize);

impl Machine {
    /// `bank` is at most 7.
    pub fn sync(&mut self, mask: u8, bank: usize, to_cart: bool) {
        let mask = mask & !self.synced;
        self.synced |= mask;
        for part in parts() {
            if mask >> part.section & 1 == 0 || part.is_absent(&self.banks, bank) {
                continue;
            }
            if to_cart {
                part.in_bank_mut(&mut self.banks, bank).copy_from_slice(part.in_ram(&mut self.ram));
            } else {
                part.in_ram(&mut self.ram).copy_from_slice(part.in_bank(&self.banks, bank));
                self.loaded_from[part.section] = bank as u8;
            }
        }
    }

    /// For each section of `sync`, the bank that RAM last got it from.
    pub fn loaded_banks(&self) -> [u8; 8] {
        self.loaded_from
    }

    /// The banks that the effects and the music in RAM came from.
    pub fn sound_banks(&self) -> [usize; 2] {
        [3, 4].map(|section| self.loaded_from[section].into())
    }

    pub(super) fn load_first_bank(&mut self) {
        let has_screen = !is_zero(self.banks[0].region(Region::Screen));
        self.sync(if has_screen { u8::MAX } else { !SCREEN_BIT }, 0, false);
        self.synced = 0;
    }

    /// Writes each item that differs between `old` and `new` to the banks, and to RAM if that shows
    /// the item's bank. The screen is the game's own by now, and stays.
    pub fn apply_edits(&mut self, old: &Banks, new: &Banks) -> Vec<EditCount> {
        let mut changes = Vec::new();
        for part in parts() {
            let (name, size) = part.item;
            let mut count = 0;
            for bank in (0..8).filter(|&bank| part.in_bank(old, bank) != part.in_bank(new, bank)) {
                let shown = usize::from(self.loaded_from[part.section]) == bank
                    && part.address.is_some()
                    && !part.is_absent(new, bank);
                let items =
                    part.in_bank(old, bank).chunks(size).zip(part.in_bank(new, bank).chunks(size));
                for (index, (_, item)) in items.enumerate().filter(|(_, (was, is))| was != is) {
                    count += 1;
                    part.in_bank_mut(&mut self.banks, bank)[index * size..][..size]
                        .copy_from_slice(item);
                    if shown {
                        part.in_ram(&mut self.ram)[index * size..][..size].copy_from_slice(item);
                    }
                }
            }
            changes.extend((count > 0).then_some((name, count)));
        }
        changes
    }

    /// Applies what differs between the machines that two versions of a cart have set up: in their
    /// banks, and in the data that their code wrote to RAM.
    pub fn apply_set_up(&mut self, old: &Self, new: &Self) -> Vec<EditCount> {
        let before = self.ram.clone();
        let mut changes = self.apply_edits(&old.banks, &new.banks);
        // What the game has since loaded from another bank is not what the set-up wrote.
        let is_shown =
            |part: &Part| self.loaded_from[part.section] == new.loaded_from[part.section];
        let shown = parts().into_iter().filter(is_shown);
        let shown = shown
            .filter_map(|part| Some((part.address?..part.address? + part.bytes.len(), part.item)));
        let video = [false, true].map(|overlay| Ram::bank_start(overlay) + ram::PALETTE_MAP);
        let settings = video.map(|start| start..start + ram::CURSOR - ram::PALETTE_MAP);
        let others = settings.into_iter().chain([ram::FONT..ram::KEY_MAP, ram::FREE..ram::SIZE]);
        let ranges: Vec<_> = shown.chain(others.map(|range| (range, ("poked byte", 1)))).collect();
        for (range, (name, size)) in ranges {
            let mut items = Vec::new();
            for at in range.clone() {
                let edited = old.ram[at] ^ new.ram[at];
                if self.ram[at] != before[at] {
                    // The file has changed here, and the set-up code may work on what it finds.
                    self.ram[at] = new.ram[at];
                } else if edited != 0 {
                    let bits = if range.start == ram::FLAGS { edited } else { u8::MAX };
                    self.ram[at] = self.ram[at] & !bits | new.ram[at] & bits;
                    items.extend((self.ram[at] != before[at]).then_some((at - range.start) / size));
                }
            }
            items.dedup();
            changes.push((name, items.len()));
        }
        changes
    }

    /// Whether neither RAM nor any bank has a tile or sprite.
    pub fn has_no_art(&self) -> bool {
        let art = self
            .banks
            .iter()
            .flat_map(|bank| [Region::Tiles, Region::Sprites].map(|region| bank.region(region)));
        is_zero(&self.ram[ram::TILES..ram::MAP]) && art.into_iter().all(is_zero)
    }
}
