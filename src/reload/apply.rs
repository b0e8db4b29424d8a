//! The steps of a reload, in order: trial, match, merge and patch.

use std::ffi::CString;

use super::merge::{Version, drop_leftovers, identity, plan};
use super::report::Reloaded;
use crate::lua::graph::Graph;
use crate::lua::{Program, Required, Vm};
use crate::machine::Machine;
use crate::{Cart, CartError};

/// What the running cart's top level began with and set up.
pub struct Origin {
    /// Just before the cart started.
    machine: Machine,
    version: Version,
    /// By id in `version`: the serial of the live object that it became.
    serials: Vec<Option<u64>>,
    /// The chunk names of the modules that it required.
    modules: Vec<String>,
}

impl Origin {
    /// Starts the cart in `vm`, noting all this.
    pub fn record(
        vm: &mut Vm,
        start: impl FnOnce(&mut Vm) -> Result<(), CartError>,
    ) -> Result<Self, CartError> {
        let machine = vm.host().machine.clone();
        let version = vm.record(start)?;
        let serials = version.graph.objects.iter().map(|object| Some(object.serial)).collect();
        Ok(Self {
            machine,
            version,
            serials,
            modules: vm.host().program.modules.keys().cloned().collect(),
        })
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        self.machine.size() + self.version.size()
    }
}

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

/// Runs `work` and undoes it. Returns its result, and the modules that were loaded by then.
fn on_trial<T>(
    vm: &mut Vm,
    work: impl FnOnce(&mut Vm) -> Result<T, CartError>,
) -> Result<(T, Program), CartError> {
    let before = vm.snapshot();
    let result = work(vm)?;
    let program = vm.host().program.clone();
    vm.restore(&before);
    Ok((result, program))
}

fn apply(vm: &mut Vm, old: &Origin, cart: &Cart) -> Result<(Origin, Reloaded), CartError> {
    let old_program = vm.host().program.clone();
    let old_banks = old_program.cart.banks();
    let (mut new, program) = on_trial(vm, |vm| {
        let host = vm.host_mut();
        (host.machine, host.program) = (old.machine.clone(), Program::new(cart));
        host.machine.apply_edits(old_banks, cart.banks());
        Origin::record(vm, |vm| {
            vm.open()?;
            vm.keep_top_locals()?;
            vm.run_top_level()
        })
    })?;

    let patched = vm.patch(c"cartwheel.dormant", &new.version.code, |live| {
        let mut live_of = identity::by_serial(old.serials.iter().copied(), live);
        identity::add_stand_ins(&old.version.graph, live, &mut live_of, false);
        plan(&old.version, &new.version, live, &live_of, &[])
    })?;
    let mut report = Reloaded::default();
    report.add(&patched);
    new.serials = patched.serials;
    vm.host_mut().program = program;

    let was_late = |chunk: &&String| !old.modules.contains(chunk) && !new.modules.contains(chunk);
    for chunk in old_program.modules.keys().filter(was_late) {
        apply_late_module(vm, &old_program, &old_program.modules[chunk], &mut report)?;
    }
    vm.host_mut()
        .machine
        .apply_edits(old_banks, cart.banks())
        .into_iter()
        .for_each(|change| report.count(change));
    Ok((new, report))
}

/// A module first required in play may need what the game had set up by then. So both its versions
/// run again in the live game, on trial, and what differs between those two is the edit.
fn apply_late_module(
    vm: &mut Vm,
    old_program: &Program,
    required: &Required,
    report: &mut Reloaded,
) -> Result<(), CartError> {
    let program = &mut vm.host_mut().program;
    let edited = program
        .cart
        .modules()
        .find(&required.name, &required.path)
        .is_ok_and(|module| module.source != required.module.source);
    if !edited {
        program.modules.entry(required.module.relative.clone()).or_insert_with(|| required.clone());
        return Ok(());
    }
    let rerun = |vm: &mut Vm| {
        vm.keep_top_locals()?;
        vm.record(|vm| vm.require_again(&required.name))
    };
    let (old, _) = on_trial(vm, |vm| {
        vm.host_mut().program = old_program.clone();
        rerun(vm)
    })?;
    let (mut new, program) = on_trial(vm, rerun)?;
    drop_leftovers(&old, &mut new);
    vm.host_mut().program = program;

    let unit = CString::new(format!("cartwheel.dormant {}", required.name)).unwrap_or_default();
    let patched = vm.patch(&unit, &new.code, |live| {
        let in_live = |graph: &Graph| {
            identity::by_serial(graph.objects.iter().map(|object| Some(object.serial)), live)
        };
        let mut live_of = in_live(&old.graph);
        let shared = old
            .graph
            .objects
            .iter()
            .zip(&live_of)
            .map(|(object, live)| live.map(|_| object.serial));
        let in_new = identity::by_serial(shared, &new.graph).into_iter().enumerate();
        let certain: Vec<_> = in_new.filter_map(|(was, is)| Some((was, is?))).collect();
        identity::add_stand_ins(&old.graph, live, &mut live_of, true);
        plan(&old, &new, live, &live_of, &certain)
    })?;
    report.add(&patched);
    Ok(())
}
