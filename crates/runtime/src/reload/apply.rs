//! Takes the steps of a reload in order, first for the set-up and then for each module that cannot be a part of it.
//! If any step fails, the game is put back as it was.

use super::merge::{Anchors, Successions, drop_leftovers};
use super::origin::{Origin, as_in, on_trial};
use super::report::Reloaded;
use crate::lua::{Program, Required, Vm};
use crate::{Cart, CartError};

/// The registry key under which the set-up's dormant locals are kept.
const DORMANT: &str = "cartwheel.dormant";

/// Applies what the author changed between the cart of `base` and `cart`, and gives the origin for the next edit.
/// After an error nothing has changed.
pub fn reload(vm: &mut Vm, base: &Origin, cart: &Cart) -> Result<(Origin, Reloaded), CartError> {
    let before = vm.snapshot();
    let event_count = vm.host().events.len();
    let drew_tiles = vm.host().drew_tiles;
    let applied = vm.limited(|vm| apply(vm, base, cart));
    // What the trials traced or drew is no part of the game.
    vm.host_mut().events.truncate(event_count);
    vm.host_mut().drew_tiles = drew_tiles;
    applied.inspect_err(|_| vm.restore(&before))
}

fn apply(vm: &mut Vm, base: &Origin, cart: &Cart) -> Result<(Origin, Reloaded), CartError> {
    let up_to_date = base.brought_up_to_date(vm)?;
    let base = up_to_date.as_ref().unwrap_or(base);
    let (mut edited, program) = base.trial(vm, cart)?;

    let anchors = Anchors::SetUp(&base.serials);
    let patched = vm.patch(DORMANT, &base.version, &edited.version, anchors, &base.successions)?;
    let mut report = Reloaded::default();
    report.add(&patched.plan);
    edited.serials = patched.serials;
    edited.successions = patched.plan.successions;

    let base_program = std::mem::replace(&mut vm.host_mut().program, program);
    for (late, &is_included) in base_program.late.iter().zip(&edited.includes) {
        if !is_included {
            let required = base_program.modules.get(&late.required.module.relative);
            apply_in_game(vm, &base_program, required.unwrap_or(&late.required), &mut report)?;
        }
    }
    // Errors in a file that was only searched for, and then loaded by hand, still need its name.
    for (chunk, required) in base_program.modules {
        vm.host_mut().program.modules.entry(chunk).or_insert(required);
    }
    for change in vm.host_mut().machine.apply_set_up(&base.machine, &edited.machine) {
        report.count(change);
    }
    let main = format!("{}:", vm.host().program.main_chunk());
    for note in &mut report.notes {
        *note = cart.with_origin(note, &main);
    }
    Ok((edited, report))
}

/// For a module that cannot run without what the game had made by then. Both its versions run again in
/// the live game, on trial, and what differs between those two is the edit.
fn apply_in_game(
    vm: &mut Vm,
    base_program: &Program,
    required: &Required,
    report: &mut Reloaded,
) -> Result<(), CartError> {
    let saved = as_in(&vm.host().program.cart, required);
    let Some(saved) = saved.filter(|it| it.module.source != required.module.source) else {
        return Ok(());
    };
    let rerun = |vm: &mut Vm, required| {
        vm.keep_top_locals()?;
        vm.record(|vm| vm.run_module(required))
    };
    let (base, _) = on_trial(vm, |vm| {
        vm.host_mut().program = base_program.clone();
        rerun(vm, required)
    })?;
    let (mut edited, program) = on_trial(vm, |vm| rerun(vm, &saved))?;
    drop_leftovers(&base, &mut edited);
    vm.host_mut().program = program;

    let key = format!("{DORMANT} {}", required.name);
    let patched = vm.patch(&key, &base, &edited, Anchors::Rerun, &Successions::default())?;
    report.add(&patched.plan);
    Ok(())
}
