//! Merges what a frame has written to the tiles, the map, the flags and free RAM. A loader often does, as when it turns a
//! tile into an enemy and clears that cell.

use std::sync::Arc;

use cartwheel_machine::machine::{EditCount, Machine};
use cartwheel_machine::ram::{self, Ram};

/// The parts of RAM that a game builds in, with what a byte of each is called in a report.
const PARTS: [(std::ops::Range<usize>, &str); 4] = [
    (ram::TILES..ram::MAP, "poked byte"),
    (ram::MAP..ram::GAMEPADS, "map cell"),
    (ram::FLAGS..ram::FONT, "flag"),
    (ram::FREE..ram::SIZE, "poked byte"),
];

pub struct Writes {
    /// In rising order.
    addresses: Vec<usize>,
    /// Only its [`PARTS`] count.
    after: Arc<Ram>,
    banks: [u8; 8],
}

fn changed(before: &Ram, after: &Ram) -> Vec<usize> {
    let parts = PARTS.into_iter().map(|(range, _)| range);
    let parts = parts.filter(|range| before[range.clone()] != after[range.clone()]);
    parts.flatten().filter(|&at| before[at] != after[at]).collect()
}

impl Writes {
    pub fn since(before: &Ram, machine: &Machine) -> Self {
        let addresses = changed(before, &machine.ram);
        Self { addresses, after: machine.ram.clone().into(), banks: machine.loaded_banks() }
    }

    /// Most frames write nothing here, so hundreds of them can do with one copy of RAM.
    pub fn share_with(&mut self, other: &Self) {
        if changed(&self.after, &other.after).is_empty() {
            self.after = other.after.clone();
        }
    }

    /// Writing that goes on in the next frame is play, such as falling sand.
    pub fn forget_if_routine(&mut self, after_next_frame: &Machine) {
        if changed(&self.after, &after_next_frame.ram).len() * 2 > self.addresses.len() {
            self.addresses.clear();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    pub fn size(&self) -> usize {
        self.after.len() / Arc::strong_count(&self.after) + size_of_val(&self.addresses[..])
    }

    pub fn overlap(&self, other: &Self) -> bool {
        self.addresses.iter().any(|at| other.addresses.binary_search(at).is_ok())
    }

    pub fn differ(&self, edited: &Self) -> bool {
        self.addresses != edited.addresses
            || self.addresses.iter().any(|&at| self.after[at] != edited.after[at])
    }

    /// Gives each byte that either version wrote the `edited` value, if play had left it alone `before` this save.
    pub fn merge(&self, edited: &Self, before: &Ram, machine: &mut Machine) -> Vec<EditCount> {
        let is_untouched = |at: &&usize| before[**at] == self.after[**at];
        let untouched = self.addresses.iter().filter(is_untouched).count();
        // Otherwise the game has loaded something else there since.
        if machine.loaded_banks() != edited.banks || untouched * 2 < self.addresses.len() {
            return Vec::new();
        }
        let mut counts = PARTS.map(|(_, name)| (name, 0));
        for &at in self.addresses.iter().chain(&edited.addresses).filter(is_untouched) {
            if std::mem::replace(&mut machine.ram[at], edited.after[at]) != edited.after[at]
                && let Some(part) = PARTS.iter().position(|(range, _)| range.contains(&at))
            {
                counts[part].1 += 1;
            }
        }
        counts.into()
    }
}
