//! Keeps the sounds that are playing the same when an edit gives them other numbers.

use cartwheel_machine::sound::{NamedBank, Renumbering};

use super::Console;
use crate::Cart;

impl Console {
    /// Call it once the edit from `old` to `new` is in RAM.
    pub(crate) fn follow_sounds(&mut self, old: &Cart, new: &Cart) {
        let machine = &mut self.vm.host_mut().machine;
        let [effects, music] = machine.sound_banks().map(|bank| {
            Renumbering::between(
                NamedBank { bank: &old.banks()[bank], names: &old.sound_names(bank) },
                NamedBank { bank: &new.banks()[bank], names: &new.sound_names(bank) },
            )
        });
        machine.sequencer.renumber(&mut machine.ram, &effects, &music);
    }
}
