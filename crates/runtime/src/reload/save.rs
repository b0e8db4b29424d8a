//! One save of the author's, as it is applied: to the running game, and before that to each earlier state from which a
//! frame is played again. What does not depend on the heap is worked out once.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::merge::{Anchors, Change, CodeChanges, Comparison, Edit, Known, Plan};
use super::modules::apply_in_game;
use super::origin::Origin;
use super::play::Amendments;
use super::report::Reloaded;
use super::version::Version;
use crate::abi::{SERIAL_STEP, SERIAL_TOP_CELL};
use crate::lua::graph::PrototypeId;
use crate::lua::layout::Serial;
use crate::lua::{Program, Vm};
use crate::{Cart, CartError};

/// The registry key under which the set-up's dormant locals are kept.
pub const DORMANT: &str = "cartwheel.dormant";

/// The edited set-up, with so many of the late modules.
struct Trial {
    origin: Origin,
    program: Program,
}

/// The edit to the set-up of one state of the game.
struct SetUpEdit {
    base: Arc<Origin>,
    trial: Rc<Trial>,
    comparison: Comparison,
    changes: Vec<Change>,
}

pub struct Save<'a> {
    cart: &'a Cart,
    /// That of the running game comes first.
    edits: Vec<Rc<SetUpEdit>>,
    /// Each origin that has been met, with how many late modules its game had, and what it is with those.
    origins: Vec<(Arc<Origin>, usize, Arc<Origin>)>,
    code_changes: Vec<(Arc<Code>, CodeChanges)>,
    /// For the serial of an object in a trial of the set-up, the one that it has in the game.
    serials: FxHashMap<Serial, Serial>,
    next_count: u64,
}

impl<'a> Save<'a> {
    /// Tries the edited set-up, and compares it with that of the running game.
    pub fn new(vm: &mut Vm, origin: &Arc<Origin>, cart: &'a Cart) -> Result<Self, CartError> {
        let mut save = Self {
            cart,
            edits: Vec::new(),
            origins: Vec::new(),
            code_changes: Vec::new(),
            serials: FxHashMap::default(),
            next_count: origin.next_count,
        };
        let base = save.up_to_date(vm, origin)?;
        let (mut edited, program) = base.trial(vm, cart)?;
        let (comparison, changes) = compare(vm, &base, &edited);
        for (id, object) in edited.version.graph.objects.iter().enumerate() {
            let known = comparison.pairing.base_of[id].and_then(|id| base.serials[id]);
            let serial = known.unwrap_or_else(|| save.new_serial(object.serial));
            save.serials.insert(object.serial, serial);
            edited.serials[id] = Some(serial);
        }
        save.serials.remove(&Serial::MAX);
        save.code_changes.push((base.version.code.clone(), comparison.code_changes.clone()));
        let trial = Rc::new(Trial { origin: edited, program });
        save.edits.push(Rc::new(SetUpEdit { base, trial, comparison, changes }));
        Ok(save)
    }

    /// The origin of the running game.
    pub fn base(&self) -> Arc<Origin> {
        self.edits[0].base.clone()
    }

    /// Of the running game's set-up with the edited one.
    pub fn comparison(&self) -> &Comparison {
        &self.edits[0].comparison
    }

    /// Whether the edited set-up builds anything else than the running game's did.
    pub fn has_edited_values(&self) -> bool {
        let SetUpEdit { comparison, changes, .. } = &*self.edits[0];
        changes.iter().any(|change| comparison.differ(change.base, change.edited))
    }

    pub fn edited_code(&self) -> Arc<Code> {
        self.comparison().edited.code.clone()
    }

    /// A serial for an object that the save adds, of the same kind as `like`.
    pub fn new_serial(&mut self, like: Serial) -> Serial {
        // A top-level local that no function uses has none.
        let kind = if like == Serial::MAX { SERIAL_TOP_CELL } else { like % SERIAL_STEP };
        self.next_count += 1;
        self.next_count * SERIAL_STEP + kind
    }

    /// What the code of some earlier version and the edited code show.
    pub fn code_changes(&mut self, base: &Version, edited: &Version) -> CodeChanges {
        if let Some((_, known)) =
            self.code_changes.iter().find(|(code, _)| Arc::ptr_eq(code, &base.code))
        {
            return known.clone();
        }
        let found = CodeChanges::find(base, edited, || base.graph.clone());
        self.code_changes.push((base.code.clone(), found.clone()));
        found
    }

    /// The origin of the game in `vm`, with the modules that it has required since.
    pub fn up_to_date(
        &mut self,
        vm: &mut Vm,
        origin: &Arc<Origin>,
    ) -> Result<Arc<Origin>, CartError> {
        let late = vm.host().program.late.len();
        let is_it = |(known, count, _): &&(_, _, _)| Arc::ptr_eq(known, origin) && *count == late;
        if let Some((.., known)) = self.origins.iter().find(is_it) {
            return Ok(known.clone());
        }
        let longer = origin.brought_up_to_date(vm)?.map_or_else(|| origin.clone(), Arc::new);
        self.origins.push((origin.clone(), late, longer.clone()));
        Ok(longer)
    }

    fn edit_of(&mut self, vm: &mut Vm, origin: &Arc<Origin>) -> Result<Rc<SetUpEdit>, CartError> {
        let base = self.up_to_date(vm, origin)?;
        if let Some(known) = self.edits.iter().find(|edit| Arc::ptr_eq(&edit.base, &base)) {
            return Ok(known.clone());
        }
        let late = vm.host().program.late.len();
        let trial = match self.edits.iter().find(|edit| edit.trial.program.late.len() == late) {
            Some(edit) => edit.trial.clone(),
            None => {
                let (mut origin, program) = self.base().trial(vm, self.cart)?;
                for serial in &mut origin.serials {
                    *serial = serial.and_then(|serial| self.serials.get(&serial).copied());
                }
                Rc::new(Trial { origin, program })
            }
        };
        let (comparison, changes) = compare(vm, &base, &trial.origin);
        let edit = Rc::new(SetUpEdit { base, trial, comparison, changes });
        self.edits.push(edit.clone());
        Ok(edit)
    }

    /// Applies the save to the game in `vm`, which has this `origin` and is before `frame`. The `spared` functions keep
    /// their old code. After an error the game is in no state to go on from.
    pub fn apply(
        &mut self,
        vm: &mut Vm,
        origin: &Arc<Origin>,
        amendments: &mut Amendments,
        frame: u64,
        spared: &FxHashSet<PrototypeId>,
        report: &mut Reloaded,
    ) -> Result<Plan, CartError> {
        let set_up = self.edit_of(vm, origin)?;
        let SetUpEdit { base, trial, comparison, changes } = &*set_up;
        amendments.prepare(base, frame, self);
        let edit = Edit {
            set_up: comparison,
            changes,
            anchors: Anchors::SetUp(&base.serials),
            serials: &trial.origin.serials,
            earlier: &base.successions,
            builds: &amendments.builds(base, frame),
            replayed: &amendments.replayed(base, frame),
            spared,
        };
        let plan = vm.patch(DORMANT, &edit)?;
        report.add(&plan);

        let base_program = std::mem::replace(&mut vm.host_mut().program, trial.program.clone());
        for (late, &is_included) in base_program.late.iter().zip(&trial.origin.includes) {
            if !is_included {
                let required = base_program.modules.get(&late.required.module.relative);
                apply_in_game(vm, &base_program, required.unwrap_or(&late.required), report)?;
            }
        }
        // Errors in a file that was only searched for, and then loaded by hand, still need its name.
        for (chunk, required) in base_program.modules {
            vm.host_mut().program.modules.entry(chunk).or_insert(required);
        }

        let machine = &mut vm.host_mut().machine;
        let before = machine.ram.clone();
        for change in machine.apply_set_up(&base.machine, &trial.origin.machine) {
            report.count(change);
        }
        amendments.merge_memory(base, frame, &before, machine, report);
        Ok(plan)
    }

    /// The origin of the running game, once `plan` has been carried out there.
    pub fn into_origin(self, plan: Plan) -> Origin {
        let Plan { serials, successions, .. } = plan;
        Origin {
            serials,
            successions,
            next_count: self.next_count,
            ..self.edits[0].trial.origin.clone()
        }
    }
}

fn compare(vm: &Vm, base: &Origin, edited: &Origin) -> (Comparison, Vec<Change>) {
    let (base, edited) = (base.version.clone(), edited.version.clone());
    let code_changes = CodeChanges::find(&base, &edited, || vm.graph());
    let comparison = Comparison::new(base, edited, code_changes, &Known::default());
    let changes = comparison.changes();
    (comparison, changes)
}
