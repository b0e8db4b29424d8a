//! Which console call changes a pixel or a few bits of RAM.

use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::gfx::{HEIGHT, WIDTH};
use cartwheel_machine::machine::{Effect, Machine};
use cartwheel_machine::ram::{self, Ram};

use super::calls::ConsoleCall;
use super::watches::values;
use crate::lua::layout::TValue;
use crate::lua::probe::Observer;
use crate::lua::show::Style;
use crate::{Console, Inspector};

/// Up to 32 bits of RAM, or of video bank 1.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    first_bit: usize,
    bits: usize,
}

impl Cell {
    /// What `text` reads just now, if it is one call of `pix`, `peek` or its kin, `mget`, `fget` or `pmem`.
    pub fn read_by(text: &str, console: &mut Console) -> Option<Self> {
        let tokens: Vec<_> = code_tokens(text.as_bytes()).collect();
        let [name, open, .., close] = &tokens[..] else { return None };
        if open.text != b"(" || close.text != b")" {
            return None;
        }
        // In `peek(1) + peek(2)` this is no expression.
        let arguments =
            values(console, text.get(open.span.end..close.span.start)?, Style::GLANCE).ok()?;
        let number = |text: &str| usize::try_from(text.parse::<f64>().ok()? as i64).ok();
        let arguments: Option<Vec<_>> = arguments.iter().map(|value| number(&value.text)).collect();
        // As for `peek`: the cell's number, when RAM is seen as cells of so many bits.
        let (cell, bits) = match (name.text, &arguments?[..]) {
            (b"pix", &[x @ ..WIDTH, y @ ..HEIGHT]) => (y * WIDTH + x, 4),
            (b"peek", &[address]) => (address, 8),
            (b"peek", &[cell, bits @ (1 | 2 | 4 | 8)]) => (cell, bits),
            (b"peek1", &[cell]) => (cell, 1),
            (b"peek2", &[cell]) => (cell, 2),
            (b"peek4", &[cell]) => (cell, 4),
            (b"mget", &[x @ ..WIDTH, y @ ..HEIGHT]) => (ram::MAP + y * WIDTH + x, 8),
            (b"fget", &[sprite @ ..512, flag @ ..8]) => ((ram::FLAGS + sprite) * 8 + flag, 1),
            (b"pmem", &[slot @ ..256]) => (ram::PERSISTENT / 4 + slot, 32),
            _ => return None,
        };
        let bit = cell.checked_mul(bits).filter(|bit| bit / 8 < ram::SIZE)?;
        Some(Self { first_bit: console.ram().index_of(bit / 8) * 8 + bit % 8, bits })
    }

    fn read(self, ram: &Ram) -> u32 {
        match self.bits {
            32 => ram.word(self.first_bit / 8),
            bits => u32::from(ram[self.first_bit / 8]) >> (self.first_bit % 8) & ((1 << bits) - 1),
        }
    }
}

/// Follows one frame, for the last call that changes a cell.
pub struct LastWriter {
    pub cell: Cell,
    pub call: Option<ConsoleCall>,
}

impl Observer for LastWriter {
    fn at_effect(
        &mut self,
        game: Inspector,
        _: Effect,
        arguments: &[TValue],
        work: &mut dyn FnMut(&mut Machine),
    ) {
        let machine = &mut game.host().machine;
        let before = self.cell.read(&machine.ram);
        work(machine);
        if self.cell.read(&machine.ram) != before {
            self.call = Some(ConsoleCall::of(game, arguments));
        }
    }
}
