//! What a cart's set-up began with and what it built, which is what an edit is compared with.
//!
//! The set-up is the top level and `BOOT`, followed by each module that the game has first required in
//! play. Such a module is run on trial as if it had been required straight after `BOOT`. Its objects
//! get the serials that they got in the game, plus an offset that keeps them apart from all others.

use std::sync::Arc;

use cartwheel_machine::machine::Machine;
use rustc_hash::FxHashMap;

use super::merge::{Successions, Version};
use crate::lua::{LateModule, Program, Required, Vm};
use crate::{Cart, CartError};

/// The step between the counts of one late module and the next. It leaves the low 32 bits of a serial
/// alone, and with them the order of `pairs`.
const LATE_OFFSET: u64 = 1 << 29;
/// More would run into the counts of the host's own objects.
const MOST_LATE: usize = 2000;

pub struct Origin {
    /// Just before the cart started, and once it was set up.
    start: Arc<Machine>,
    pub machine: Machine,
    pub version: Version,
    /// By id in `version`: the serial of the live object that it became.
    pub serials: Vec<Option<u64>>,
    /// For each late module so far, whether it is part of `version`. One that needs what the game had
    /// made by then is not.
    pub includes: Vec<bool>,
    pub successions: Successions,
}

/// Runs `work` and undoes it. Returns its result, and the modules that were loaded by then.
pub fn on_trial<T>(
    vm: &mut Vm,
    work: impl FnOnce(&mut Vm) -> Result<T, CartError>,
) -> Result<(T, Program), CartError> {
    let before = vm.snapshot();
    let result = work(vm)?;
    let program = vm.host().program.clone();
    vm.restore(&before);
    Ok((result, program))
}

/// The module as `cart` has it, unless it is gone.
pub fn as_in(cart: &Cart, required: &Required) -> Option<Required> {
    let module = cart.modules().find(&required.name, &required.path).ok()?;
    Some(Required { module, ..required.clone() })
}

impl Origin {
    /// Starts the game's cart in `vm`, noting all this.
    pub fn of_start(vm: &mut Vm) -> Result<Self, CartError> {
        Self::record(vm, |vm| vm.open().and_then(|()| vm.set_up()))
    }

    fn record(
        vm: &mut Vm,
        set_up: impl FnOnce(&mut Vm) -> Result<(), CartError>,
    ) -> Result<Self, CartError> {
        let start = Arc::new(vm.host().machine.clone());
        let version = vm.record(set_up)?;
        let serials = version.graph.objects.iter().map(|object| Some(object.serial)).collect();
        let (machine, includes) = (vm.host().machine.clone(), Vec::new());
        Ok(Self { start, machine, version, serials, includes, successions: Successions::default() })
    }

    /// Sets `cart` up on trial, from where this began. A late module that this has not met yet is
    /// left out if it fails.
    pub fn trial(&self, vm: &mut Vm, cart: &Cart) -> Result<(Self, Program), CartError> {
        let Program { cart: running, late, .. } = vm.host().program.clone();
        let mut includes = self.includes.clone();
        let (origin, program) = on_trial(vm, |vm| {
            let host = vm.host_mut();
            (host.machine, host.program) = ((*self.start).clone(), Program::new(cart));
            host.machine.apply_edits(running.banks(), cart.banks());
            Self::record(vm, |vm| {
                vm.open()?;
                vm.keep_top_locals()?;
                vm.set_up()?;
                for (index, module) in late.iter().enumerate() {
                    match includes.get(index) {
                        Some(true) => run_late(vm, index, module)?,
                        Some(false) => {}
                        None => {
                            let before = vm.snapshot();
                            includes.push(index < MOST_LATE && run_late(vm, index, module).is_ok());
                            includes.last().filter(|it| !**it).inspect(|_| vm.restore(&before));
                        }
                    }
                }
                Ok(())
            })
        })?;
        Ok((Self { includes, ..origin }, Program { late, ..program }))
    }

    /// This with the modules that have been required since, if there are any.
    pub fn brought_up_to_date(&self, vm: &mut Vm) -> Result<Option<Self>, CartError> {
        let Program { cart, late, .. } = &vm.host().program;
        if late.len() == self.includes.len() {
            return Ok(None);
        }
        let (longer, _) = self.trial(vm, &cart.clone())?;
        let objects = self.version.graph.objects.iter().map(|object| object.serial);
        let known: FxHashMap<u64, Option<u64>> =
            objects.zip(self.serials.iter().copied()).collect();
        let late = &vm.host().program.late;
        let in_game = |serial: u64| {
            let offset = |index: usize| 8 * LATE_OFFSET * (index as u64 + 1);
            let first = |index: usize| {
                late[index].counts.get(serial as usize % 8).map(|it| 8 * it + offset(index))
            };
            let index = (self.includes.len()..late.len())
                .rfind(|&index| first(index).is_some_and(|it| it <= serial))?;
            Some(serial - offset(index))
        };
        let live = |serial: u64| known.get(&serial).copied().unwrap_or_else(|| in_game(serial));
        let serials =
            longer.version.graph.objects.iter().map(|object| live(object.serial)).collect();
        Ok(Some(Self { serials, successions: self.successions.clone(), ..longer }))
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        2 * self.machine.size() + self.version.size()
    }
}

fn run_late(vm: &mut Vm, index: usize, late: &LateModule) -> Result<(), CartError> {
    let program = &vm.host().program;
    // It may have been deleted, or have been required by now.
    let to_run = as_in(&program.cart, &late.required)
        .filter(|it| !program.modules.contains_key(&it.module.relative));
    let Some(required) = to_run else { return Ok(()) };
    *vm.counts()? = late.counts.map(|count| count + LATE_OFFSET * (index as u64 + 1));
    vm.host_mut().machine.rng = late.rng.clone();
    vm.run_module(&required)
}
