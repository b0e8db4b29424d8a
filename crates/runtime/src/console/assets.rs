//! The art and sound that RAM holds, copied out to be looked at.

use cartwheel_machine::gfx;
use cartwheel_machine::ram::{self, Ram, nibble};
use cartwheel_machine::sound::{SoundNames as Names, Sounds};

use super::Console;
use crate::cart::{Cart, SheetFile};

/// A copy of the sheets, flags, map, palettes and sounds in RAM. See [`Console::assets`].
#[derive(Clone)]
pub struct Assets {
    ram: Ram,
    sounds: Sounds,
    cart: Cart,
    /// The banks that the tiles and the sprites came from.
    sheet_banks: [u8; 2],
}

impl Assets {
    /// The colour indices of a tile or sprite, in reading order. Ids repeat after 511.
    pub fn tile(&self, id: usize) -> [u8; 64] {
        std::array::from_fn(|pixel| nibble(&self.ram[ram::TILES..], id % 512 * 64 + pixel))
    }

    /// The file that it was loaded from, and the index of its frame there.
    pub fn file_of(&self, id: usize) -> Option<(&SheetFile, usize)> {
        self.cart.sheet_file(self.sheet_banks[id % 512 / 256].into(), id % 512)
    }

    /// Its flags, with flag n in bit n.
    pub fn flags(&self, id: usize) -> u8 {
        self.ram[ram::FLAGS + id % 512]
    }

    /// The tile in a cell of the map, as `mget` gives it.
    pub fn cell(&self, x: i32, y: i32) -> u8 {
        gfx::mget(&self.ram, x, y)
    }

    /// The red, green and blue of each colour of video bank 0, or of the overlay.
    pub fn palette(&self, overlay: bool) -> [[u8; 3]; 16] {
        let colours = self.ram.bank(overlay)[ram::PALETTE..].as_chunks().0;
        std::array::from_fn(|index| colours[index])
    }

    /// The effects and tracks.
    pub fn sounds(&self) -> &Sounds {
        &self.sounds
    }
}

impl Console {
    /// The art and sound as they are now, with all that the cart has poked, set and synced.
    pub fn assets(&self) -> Assets {
        let host = self.vm.host();
        let (machine, cart) = (&host.machine, &host.program.cart);
        let [effects, tracks] = machine.sound_banks().map(|bank| cart.sound_names(bank));
        let names = Names { effects: effects.effects, tracks: tracks.tracks };
        let [tiles, sprites, ..] = machine.loaded_banks();
        Assets {
            ram: machine.ram.clone(),
            sounds: Sounds::in_ram(machine.ram.clone(), names),
            cart: cart.clone(),
            sheet_banks: [tiles, sprites],
        }
    }
}
