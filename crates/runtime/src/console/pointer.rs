//! The mouse pointer that a cart asks its window to show.

use cartwheel_machine::cart::Region;
use cartwheel_machine::{controls, ram};

use super::Console;

/// What a window shows at the mouse's position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Pointer {
    /// Nothing.
    Hidden,
    /// The system's arrow.
    #[default]
    Arrow,
    /// The system's hand.
    Hand,
    /// The system's text cursor.
    Text,
    /// 8x8 RGBA pixels, with the top left at the position.
    Sprite(Box<[[u8; 4]; 64]>),
    /// Nothing, and [`Input::pointer`](cartwheel_machine::Input::pointer) is to hold movement: relative mode.
    Captured,
}

impl Console {
    /// The pointer for the last finished frame.
    pub fn pointer(&self) -> Pointer {
        let (ram, cart) = (&self.vm.host().machine.ram, self.cart());
        if controls::is_relative(ram) {
            return Pointer::Captured;
        }
        if cart.hides_pointer {
            return Pointer::Hidden;
        }
        match ram.video()[ram::CURSOR] {
            0 => Pointer::Hidden,
            128 => Pointer::Arrow,
            129 => Pointer::Hand,
            130.. => Pointer::Text,
            sprite => Pointer::Sprite(Box::new(std::array::from_fn(|pixel| {
                let bank = &cart.banks()[0];
                let colour =
                    ram::nibble(bank.region(Region::Sprites), 64 * usize::from(sprite) + pixel);
                let [r, g, b] = bank.colours()[usize::from(colour)];
                [r, g, b, if colour == 0 { 0 } else { 255 }]
            }))),
        }
    }
}
