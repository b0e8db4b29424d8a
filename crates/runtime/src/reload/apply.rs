//! The steps of a reload, in order: trial, match, merge and patch.

use std::ffi::CString;

use super::merge::{Anchors, Successions, drop_leftovers, plan};
use super::origin::{Origin, as_in, on_trial};
use super::report::Reloaded;
use crate::lua::{Program, Required, Vm};
use crate::{Cart, CartError};

/// Applies what the author changed between the cart that `old` is of and `cart`, and gives the origin
/// for the next edit. After an error nothing has changed.
pub fn reload(vm: &mut Vm, old: &Origin, cart: &Cart) -> Result<(Origin, Reloaded), CartError> {
    let before = vm.snapshot();
    let (events, drew_tiles) = (vm.host().events.len(), vm.host().drew_tiles);
    let applied = vm.limited(|vm| apply(vm, old, cart));
    let host = vm.host_mut();
    host.events.truncate(events);
    host.drew_tiles = drew_tiles;
    applied.inspect_err(|_| vm.restore(&before))
}

fn apply(vm: &mut Vm, old: &Origin, cart: &Cart) -> Result<(Origin, Reloaded), CartError> {
    let up_to_date = old.brought_up_to_date(vm)?;
    let old = up_to_date.as_ref().unwrap_or(old);
    let (mut new, program) = old.trial(vm, cart)?;

    let codes = [&*old.version.code, &*new.version.code];
    let patched = vm.patch(c"cartwheel.dormant", codes, |live, lineages| {
        plan(
            &old.version,
            &new.version,
            live,
            Anchors::SetUp(&old.serials),
            lineages,
            &old.successions,
        )
    })?;
    let mut report = Reloaded::default();
    report.add(&patched.plan);
    (new.serials, new.successions) = (patched.serials, patched.plan.successions);

    let old_program = std::mem::replace(&mut vm.host_mut().program, program);
    for (late, _) in
        old_program.late.iter().zip(&new.includes).filter(|(_, is_included)| !**is_included)
    {
        let required = old_program.modules.get(&late.required.module.relative);
        apply_in_game(vm, &old_program, required.unwrap_or(&late.required), &mut report)?;
    }
    // Errors in a file that was only searched for, and then loaded by hand, still need its name.
    for (chunk, required) in old_program.modules {
        vm.host_mut().program.modules.entry(chunk).or_insert(required);
    }
    let changes = vm.host_mut().machine.apply_set_up(&old.machine, &new.machine);
    changes.into_iter().for_each(|change| report.count(change));
    let main = format!("{}:", vm.host().program.main_chunk());
    report.notes.iter_mut().for_each(|note| *note = cart.with_origin(note, &main));
    Ok((new, report))
}

/// For a module that cannot run without what the game had made by then. Both its versions run again in
/// the live game, on trial, and what differs between those two is the edit.
fn apply_in_game(
    vm: &mut Vm,
    old_program: &Program,
    required: &Required,
    report: &mut Reloaded,
) -> Result<(), CartError> {
    let edited = as_in(&vm.host().program.cart, required);
    let Some(edited) = edited.filter(|it| it.module.source != required.module.source) else {
        return Ok(());
    };
    let rerun = |vm: &mut Vm, required| {
        vm.keep_top_locals()?;
        vm.record(|vm| vm.run_module(required))
    };
    let (old, _) = on_trial(vm, |vm| {
        vm.host_mut().program = old_program.clone();
        rerun(vm, required)
    })?;
    let (mut new, program) = on_trial(vm, |vm| rerun(vm, &edited))?;
    drop_leftovers(&old, &mut new);
    vm.host_mut().program = program;

    let unit = CString::new(format!("cartwheel.dormant {}", required.name)).unwrap_or_default();
    let patched = vm.patch(&unit, [&old.code, &new.code], |live, lineages| {
        plan(&old, &new, live, Anchors::Rerun, lineages, &Successions::default())
    })?;
    report.add(&patched.plan);
    Ok(())
}
