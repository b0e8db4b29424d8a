//! Applying an edited cart to the running game.
//!
//! The new top level runs in this same VM, from the machine that the old one started with, and is
//! then undone by a snapshot. `merge` compares the two results with the live heap.

use std::ffi::CString;
use std::fmt;
use std::sync::Arc;

use super::{Console, Snapshot};
use crate::lua::{Patched, Program, Required, Vm};
use crate::machine::{Change, Machine};
use crate::merge::graph::Graph;
use crate::merge::{Version, drop_leftovers, identity, plan};
use crate::{Cart, CartError, ErrorKind};

/// What the running cart's top level began with and set up.
pub(super) struct Origin {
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
}

impl Snapshot {
    /// About how many bytes it shares with the other snapshots of the same edit.
    pub(crate) fn shared_size(&self) -> usize {
        self.origin.as_ref().map_or(0, |origin| origin.machine.size() + origin.version.size())
    }
}

/// What a reload applied. `Display` gives a brief note, such as `2 functions, 1 value, 3 tiles`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reloaded {
    /// What could not be applied, a short sentence each.
    pub notes: Vec<String>,
    changes: Vec<Change>,
}

impl Reloaded {
    fn count(&mut self, (what, count): Change) {
        match self.changes.iter_mut().find(|(known, _)| *known == what) {
            Some((_, total)) => *total += count,
            None => self.changes.extend((count > 0).then_some((what, count))),
        }
    }

    fn add(&mut self, Patched { summary, old_calls, .. }: &Patched) {
        self.count(("function", summary.functions));
        self.count(("value", summary.values));
        let notes = [
            (summary.boot_edited, "BOOT was edited: restart or replay to run it"),
            (
                summary.stale_closures > 0,
                "closures made in play keep their old code: the new needs a local they lack",
            ),
            (*old_calls > 0, "a suspended coroutine finishes its call in the old code"),
            (summary.not_copied > 0, "a coroutine that the top level starts needs a restart"),
        ];
        for (_, note) in notes.into_iter().filter(|(applies, _)| *applies) {
            if !self.notes.iter().any(|known| known == note) {
                self.notes.push(note.into());
            }
        }
    }
}

impl fmt::Display for Reloaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |(what, count): &Change| {
            format!("{count} {what}{}", if *count == 1 { "" } else { "s" })
        };
        let parts: Vec<String> = self.changes.iter().map(counted).collect();
        f.write_str(&if parts.is_empty() {
            "no change to the game".into()
        } else {
            parts.join(", ")
        })
    }
}

impl Console {
    /// Applies what the author changed between the running cart and `cart`, and nothing else. Before
    /// the first frame it just takes the new cart.
    ///
    /// # Errors
    /// If the new cart does not compile or start, if [`Options::reloadable`](crate::Options) is off,
    /// or after a failed frame that no [`restore`](Self::restore) has undone. Nothing has changed then.
    pub fn reload(&mut self, cart: &Cart) -> Result<Reloaded, CartError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if self.frame() == 0 {
            let host = self.vm.host_mut();
            (host.machine, host.program) =
                (Machine::power_on(cart.banks(), &host.options.setup), Program::new(cart));
            return Ok(Reloaded::default());
        }
        let Some(origin) = self.origin.clone() else {
            return Err(CartError::new(ErrorKind::Runtime, "this console was not made reloadable"));
        };
        let before = self.vm.snapshot();
        let (events, drew_tiles) = (self.vm.host().events.len(), self.vm.host().drew_tiles);
        let outcome = self.vm.limited(|vm| apply(vm, &origin, cart));
        let host = self.vm.host_mut();
        host.events.truncate(events);
        host.drew_tiles = drew_tiles;
        let (origin, report) = outcome.inspect_err(|_| self.vm.restore(&before))?;
        self.origin = Some(Arc::new(origin));
        Ok(report)
    }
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
            super::frame::open(vm)?;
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
        .module(&required.name, &required.path)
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
