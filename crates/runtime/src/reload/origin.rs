//! The [`Origin`] of a running game: what its set-up began with and what it built. An edit is compared with that.
//!
//! The set-up is the top level and `BOOT`, followed by the **late** modules, which the game first required in play:
//!
//! ```lua
//! function TIC()
//!   if level == 2 then boss = require "boss" end
//! end
//! ```
//!
//! A trial runs `boss` as if it had been required straight after `BOOT`. Its objects get the serials that they got in
//! the game, plus an offset that keeps them apart from all others. Taking that offset away again finds the live ones.

use std::iter::zip;
use std::sync::Arc;

use cartwheel_machine::machine::Machine;

use super::chance::with_same_chance;
use super::merge::Successions;
use super::past::Progress;
use super::play::{Record, Records};
use super::version::Version;
use crate::abi::{CART_SERIAL_BITS, SERIAL_STEP};
use crate::lua::draws::Hands;
use crate::lua::graph::{Id, Object};
use crate::lua::{LateModule, Program, Required, Vm};
use crate::{Cart, CartError};

/// The step between the counts of one late module and the next. It leaves the low 32 bits of a serial
/// alone, and with them the order of `pairs`.
const LATE_OFFSET: u64 = 1 << 29;
/// The most late modules in a set-up. More would run into the counts of the host's own objects.
const MAX_LATE: usize = 2000;
/// Where the counts of the objects that saves add begin: among the host's own, but far above those that it uses.
const FIRST_ADDED: u64 = 5 << (CART_SERIAL_BITS - 2);

#[derive(Clone)]
pub struct Origin {
    pub(super) cart: Cart,
    /// The machine just before the cart started.
    pub(super) start: Arc<Machine>,
    /// The machine once the cart was set up.
    pub machine: Machine,
    pub version: Arc<Version>,
    /// Where the game stood once it was set up.
    pub progress: Progress,
    /// By id in `version`: the serial of the live object that it became.
    pub serials: Vec<Option<u64>>,
    /// For each late module so far, whether it is part of `version`. One that needs what the game had
    /// made by then is not.
    pub includes: Vec<bool>,
    pub successions: Successions,
    /// The count for the serial of the last object that a save has added.
    pub next_count: u64,
    /// The frames of play that saves have reached.
    pub records: Records,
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
    let module = cart.modules.find(&required.name, &required.path).ok()?;
    Some(Required { module, ..required.clone() })
}

impl Origin {
    /// Starts the game's cart in `vm`, noting all this.
    pub fn of_start(vm: &mut Vm) -> Result<Self, CartError> {
        Self::record(vm, Hands::default(), |vm| vm.open().and_then(|()| vm.set_up()))
    }

    fn record(
        vm: &mut Vm,
        hands: Hands,
        set_up: impl FnOnce(&mut Vm) -> Result<(), CartError>,
    ) -> Result<Self, CartError> {
        let start = Arc::new(vm.host().machine.clone());
        let version = vm.record(hands, set_up)?;
        Ok(Self {
            cart: vm.host().program.cart.clone(),
            start,
            machine: vm.host().machine.clone(),
            serials: version.graph.serials(),
            version: version.into(),
            progress: Progress::of(vm),
            includes: Vec::new(),
            successions: Successions::default(),
            next_count: FIRST_ADDED,
            records: Records::new(),
        })
    }

    /// Sets `cart` up on trial, from where this began, with the late modules of the game in `vm`. One that this has not
    /// met yet is left out if it fails.
    pub fn trial(&self, vm: &mut Vm, cart: &Cart) -> Result<(Self, Program), CartError> {
        let late = vm.host().program.late.clone();
        let set_up = |vm: &mut Vm, hands| {
            let host = vm.host_mut();
            host.machine = (*self.start).clone();
            host.program = Program::new(cart);
            host.machine.apply_edits(self.cart.banks(), cart.banks());
            let mut includes = self.includes.clone();
            let origin = Self::record(vm, hands, |vm| {
                vm.open()?;
                vm.keep_top_locals()?;
                vm.set_up()?;
                for (index, module) in late.iter().enumerate() {
                    match includes.get(index) {
                        Some(true) => run_late(vm, index, module)?,
                        Some(false) => {}
                        None => includes.push(try_late(vm, index, module)),
                    }
                }
                Ok(())
            })?;
            Ok(Self { includes, progress: self.progress, ..origin })
        };
        let (origin, program) = with_same_chance(
            &self.version,
            |(origin, _): &(Self, Program)| &origin.version,
            |hands| on_trial(vm, |vm| set_up(vm, hands)),
        )?;
        Ok((origin, Program { late, ..program }))
    }

    /// This with the modules that have been required since, if there are any.
    pub fn brought_up_to_date(&self, vm: &mut Vm) -> Result<Option<Self>, CartError> {
        let Program { cart, late, .. } = &vm.host().program;
        if late.len() == self.includes.len() {
            return Ok(None);
        }
        let (longer, _) = self.trial(vm, &cart.clone())?;
        let late = &vm.host().program.late;
        // The new modules were run in order, so an object is of the last one whose first serial it has reached.
        let in_game = |serial: u64| {
            (self.includes.len()..late.len()).rev().find_map(|index| {
                let count = late[index].counts.get((serial % SERIAL_STEP) as usize)?;
                let original = serial.checked_sub(SERIAL_STEP * late_offset(index))?;
                (original >= SERIAL_STEP * count).then_some(original)
            })
        };
        let known = self.version.graph.find_serials(&longer.serials);
        let live_serial = |(id, object): (Option<Id>, &Object)| match id {
            Some(id) => self.serials[id],
            None => in_game(object.serial),
        };
        let serials = zip(known, &longer.version.graph.objects).map(live_serial).collect();
        let Self { machine, version, includes, .. } = longer;
        Ok(Some(Self { machine, version, includes, serials, ..self.clone() }))
    }

    /// The frame in which the cart started.
    pub fn first_frame(&self) -> u64 {
        self.start.frames_finished + 1
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        let records = self.records.values().map(Record::size);
        2 * self.machine.size() + self.version.size() + records.sum::<usize>()
    }
}

/// What is added to the counts of objects for the late module with this index.
fn late_offset(index: usize) -> u64 {
    LATE_OFFSET * (index as u64 + 1)
}

/// Whether a late module runs. If it fails, all that it did is undone.
fn try_late(vm: &mut Vm, index: usize, late: &LateModule) -> bool {
    let before = vm.snapshot();
    index < MAX_LATE && run_late(vm, index, late).inspect_err(|_| vm.restore(&before)).is_ok()
}

fn run_late(vm: &mut Vm, index: usize, late: &LateModule) -> Result<(), CartError> {
    let program = &vm.host().program;
    // It may have been deleted, or have been required by now.
    let to_run = as_in(&program.cart, &late.required)
        .filter(|it| !program.modules.contains_key(&it.module.relative));
    let Some(required) = to_run else { return Ok(()) };
    *vm.counts()? = late.counts.map(|count| count + late_offset(index));
    vm.host_mut().machine.rng = late.rng.clone();
    vm.run_module(&required)
}
