//! Plays one frame of the past on trial, and records what it builds.

use std::sync::Arc;

use cartwheel_machine::Input;

use super::memory::Writes;
use super::routine::{Episodes, Routine};
use super::trace::{Detail, Step, Trace};
use crate::CartError;
use crate::console::frame::{begin_unseen, finish_unseen};
use crate::lua::Vm;
use crate::lua::draws::Hands;
use crate::lua::graph::{Id, Value};
use crate::lua::layout::Serial;
use crate::reload::code::Code;
use crate::reload::merge::Makers;
use crate::reload::past::Progress;
use crate::reload::version::Version;

/// How many functions a new value may pass through on its way to its place.
const MAX_SETTERS: usize = 2;

/// The game after one frame, and how that frame went.
pub struct Played {
    pub version: Arc<Version>,
    pub trace: Trace,
    pub routine: Routine,
    pub writes: Writes,
    pub progress: Progress,
}

/// A frame as the game now reflects it.
pub struct Built {
    pub played: Arc<Played>,
    /// By id: the serial that each object has in the game.
    pub serials: Vec<Option<Serial>>,
}

/// The input of a frame, and of the one after it.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub now: &'a Input,
    pub next: &'a Input,
}

/// Finishes the frame that has begun, and begins and finishes another to see what is routine. Each is stopped after
/// `most_instructions`. `code` gives the code that has run, with any module that the frame has required.
pub fn play(
    vm: &mut Vm,
    inputs: Inputs,
    hands: Hands,
    most_instructions: u64,
    code: impl FnOnce(&mut Vm) -> Result<Arc<Code>, CartError>,
) -> Result<Played, CartError> {
    let traced = |vm: &mut Vm, input, detail| {
        vm.limited(|vm| vm.trace(detail, most_instructions, |vm| finish_unseen(vm, input)))
    };
    let before = vm.host().machine.ram.clone();
    let ((finished, trace), draws) = vm.dealing(hands, |vm| traced(vm, inputs.now, Detail::Full));
    finished?;
    let (progress, mut writes) = (Progress::of(vm), Writes::since(&before, &vm.host().machine));
    let code = vm.limited(code)?;
    // What only a weak table holds is as good as gone.
    vm.collect_garbage();
    let version = Version::new(vm.graph(), code, &vm.host().lineages, draws).into();

    let mut routine = Routine::default();
    let next = Input { menu: None, reset: false, ..*inputs.next };
    if vm.host().machine.running {
        begin_unseen(vm, &next, &mut None)?;
        // A frame that fails has still shown most of what it runs.
        routine = Routine::of(&traced(vm, &next, Detail::Brief).1);
        writes.forget_if_routine(&vm.host().machine);
    }
    Ok(Played { version, trace, routine, writes, progress })
}

impl Played {
    /// The step that made an object. `None` if it is older than the frame.
    pub fn maker(&self, id: Id) -> Option<Step> {
        self.trace.maker(self.version.graph.objects[id].serial)
    }

    /// Whether the frame made the object, other than by requiring a module.
    pub fn has_built(&self, id: Id) -> bool {
        self.maker(id).is_some_and(|step| !self.trace.activations[step.activation].is_of_module)
    }

    pub fn episodes(&self) -> Episodes<'_> {
        Episodes::new(&self.trace, &self.routine, &self.version.code)
    }

    /// Whether a store to `key` works its value out from the one that it replaces. A caller may have done that for it.
    pub fn is_update(&self, store: Step, key: &Value) -> bool {
        let function = |step| self.version.code.functions.get(&self.trace.function(step));
        let mut callers = self.trace.path(store).skip(1).take(MAX_SETTERS);
        function(store).is_some_and(|it| it.is_update(store.pc))
            || callers
                .any(|call| function(call).is_some_and(|it| it.passes_own_field(call.pc, key)))
    }
}

impl Makers for Played {
    fn is_new(&self, id: Id) -> bool {
        self.maker(id).is_some()
    }

    /// A function that takes `...` only passes such wishes on, as those of class libraries do.
    fn blame(&self, id: Id) -> Option<String> {
        let mut path = self.trace.path(self.maker(id)?);
        let step = path.find(|step| !self.trace.activations[step.activation].is_vararg)?;
        Some(self.version.code.functions.get(&self.trace.function(step))?.position(step.pc))
    }
}

impl Built {
    /// For the frame as it was first played.
    pub fn original(played: Played) -> Self {
        Self { serials: played.version.graph.serials(), played: played.into() }
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        let Played { version, trace, writes, .. } = &*self.played;
        version.heap_size() + trace.size() + writes.size() + size_of_val(&self.serials[..])
    }
}
