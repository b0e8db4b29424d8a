//! Takes the steps of a reload in order. If any fails, the game is put back as it was.

use std::sync::Arc;

use super::origin::Origin;
use super::past::Past;
use super::play::replay;
use super::report::Reloaded;
use super::save::Save;
use crate::lua::Vm;
use crate::{Cart, CartError};

/// Applies what the author changed between the cart of `base` and `cart`, and gives the origin for the next edit. With
/// no `past`, what play has built gets only what can be read from its constructors. After an error nothing has changed.
pub fn reload(
    vm: &mut Vm,
    base: &Arc<Origin>,
    cart: &Cart,
    past: Option<&Past>,
) -> Result<(Origin, Reloaded), CartError> {
    let before = vm.snapshot();
    let host = vm.host();
    let (event_count, drew_tiles, shortcuts) = (host.events.len(), host.drew_tiles, host.shortcuts);
    let mut apply = || {
        let mut save = vm.limited(|vm| Save::new(vm, base, cart))?;
        let mut report = Reloaded::default();
        let (mut amendments, records) = match past {
            Some(past) => replay(vm, &mut save, past, &mut report)?,
            None => Default::default(),
        };
        vm.restore(&before);
        vm.host_mut().shortcuts = shortcuts;
        let spared = Default::default();
        let plan =
            vm.limited(|vm| save.apply(vm, base, &mut amendments, u64::MAX, &spared, &mut report))?;
        let main = format!("{}:", vm.host().program.main_chunk());
        for note in &mut report.notes {
            *note = cart.with_origin(note, &main);
        }
        Ok((Origin { records, ..save.into_origin(plan) }, report))
    };
    let applied = apply();
    // What the trials traced or drew is no part of the game.
    let host = vm.host_mut();
    host.events.truncate(event_count);
    host.drew_tiles = drew_tiles;
    host.shortcuts = shortcuts;
    applied.inspect_err(|_| vm.restore(&before))
}
