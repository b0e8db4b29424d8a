//! Reloads a module that cannot be a part of the set-up, as it needs what the game had made when it was first required.

use super::chance::with_same_chance;
use super::merge::{Anchors, CodeChanges, Comparison, Edit, Known, drop_leftovers, shared_objects};
use super::origin::{as_in, on_trial};
use super::report::Reloaded;
use super::save::DORMANT;
use super::version::Version;
use crate::CartError;
use crate::lua::{Program, Required, Vm};

/// Both versions of the module run again in the live game, on trial, and what differs between those two is the edit.
pub fn apply_in_game(
    vm: &mut Vm,
    base_program: &Program,
    required: &Required,
    report: &mut Reloaded,
) -> Result<(), CartError> {
    let saved = as_in(&vm.host().program.cart, required);
    let Some(saved) = saved.filter(|it| it.module.source != required.module.source) else {
        return Ok(());
    };
    let rerun = |vm: &mut Vm, required, hands| {
        vm.keep_top_locals()?;
        vm.record(hands, |vm| vm.run_module(required))
    };
    let (base, _) = on_trial(vm, |vm| {
        vm.host_mut().program = base_program.clone();
        rerun(vm, required, Default::default())
    })?;
    let (mut edited, program) = with_same_chance(
        &base,
        |(version, _): &(Version, Program)| version,
        |hands| on_trial(vm, |vm| rerun(vm, &saved, hands)),
    )?;
    drop_leftovers(&base, &mut edited);
    vm.host_mut().program = program;

    let live = vm.graph();
    let known = Known { pairs: shared_objects(&base.graph, &edited.graph, &live), made: None };
    let code_changes = CodeChanges::find(&base, &edited, || live);
    let comparison = Comparison::new(base.into(), edited.into(), code_changes, &known);
    let edit = Edit {
        set_up: &comparison,
        changes: &comparison.changes(),
        anchors: Anchors::Rerun,
        serials: &[],
        earlier: &Default::default(),
        builds: &[],
        replayed: &Default::default(),
        spared: &Default::default(),
    };
    report.add(&vm.patch(&format!("{DORMANT} {}", required.name), &edit)?);
    Ok(())
}
