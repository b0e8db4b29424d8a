//! The console's side of inspecting, debugging and profiling.

use std::any::Any;
use std::sync::Arc;

use cartwheel_machine::Input;
use cartwheel_machine::machine::Machine;
use cartwheel_machine::ram::Ram;

use super::Console;
use crate::lua::probe::{FirstCall, Mark, Observer, Sampler, Traps};
use crate::lua::{MidFrameCopy, Program};
use crate::{CartError, Inspector};

/// What is attached to the next frame alone, so that the frames which undo it are played as usual.
#[derive(Default)]
pub(super) struct Attachments {
    observer: Option<Box<dyn Observer>>,
    traps: Option<Arc<Traps>>,
    sampler: Option<Arc<Sampler>>,
    /// The observer, once its frame has ended.
    finished: Option<Box<dyn Observer>>,
}

impl Console {
    /// Gives `work` the game between two frames, under the limits of one frame. What it changes stays.
    ///
    /// # Errors
    /// If the cart has not started.
    pub fn inspect<T>(&mut self, work: impl FnOnce(Inspector) -> T) -> Result<T, CartError> {
        let lua = self.vm.state()?;
        // SAFETY: the state is idle, and the VM is borrowed meanwhile.
        Ok(self.vm.limited(|_| work(unsafe { Inspector::new(lua) })))
    }

    /// Gives `work` the game as it was in `copy`, and then undoes all that it has done.
    pub(crate) fn inspect_copy<T>(
        &mut self,
        copy: &MidFrameCopy,
        work: impl FnOnce(Inspector) -> T,
    ) -> T {
        // SAFETY: as above.
        self.vm.visit(copy, |lua| work(unsafe { Inspector::new(lua) }))
    }

    /// The limit or the interruption that ended the last inspection, if one did.
    pub fn stopped_by(&self) -> Option<&CartError> {
        self.vm.host().stopped.as_ref()
    }

    pub(crate) fn machine(&self) -> &Machine {
        &self.vm.host().machine
    }

    pub(crate) fn ram(&self) -> &Ram {
        &self.machine().ram
    }

    pub(crate) fn program(&self) -> &Program {
        &self.vm.host().program
    }

    /// The functions that have run for the first time since the last call. The first call turns collecting on.
    pub(crate) fn take_first_calls(&mut self) -> Vec<FirstCall> {
        self.vm.host_mut().probes.first_calls.replace(Vec::new()).unwrap_or_default()
    }

    /// Has `observer` follow the next frame.
    pub(crate) fn observe(&mut self, observer: impl Observer, traps: Option<Arc<Traps>>) {
        self.attachments.observer = Some(Box::new(observer));
        self.attachments.traps = traps;
    }

    /// Gives back what was given to [`observe`](Self::observe).
    pub(crate) fn take_observer<T: Observer>(&mut self) -> T {
        let Attachments { observer, finished, traps, .. } = &mut self.attachments;
        *traps = None;
        let observer: Box<dyn Any> = finished.take().or(observer.take()).expect("one was given");
        *observer.downcast().expect("the caller has given one of this type")
    }

    pub(crate) fn sample_next_frame(&mut self, sampler: Arc<Sampler>) {
        self.attachments.sampler = Some(sampler);
    }

    pub(super) fn run_frame_attached(&mut self, input: &Input) -> Result<(), CartError> {
        let Attachments { observer, traps, sampler, .. } = &mut self.attachments;
        let is_followed = traps.as_ref().is_some_and(|traps| traps.least < Mark::Breakpoint);
        self.vm.set_traps(traps.take());
        let host = self.vm.host_mut();
        host.probes.observer = observer.take();
        host.probes.sampler = sampler.take();
        host.is_instrumented = host.drawing.is_some()
            || host.probes.observer.as_ref().is_some_and(|it| it.wants_effects());
        host.services.watchdog.set_followed(is_followed);
        let ran = self.run_frame(input);

        let host = self.vm.host_mut();
        host.is_instrumented = false;
        host.services.watchdog.set_followed(false);
        if let Some(observer) = host.probes.observer.take() {
            self.attachments.finished = Some(observer);
        }
        if let Some(sampler) = host.probes.sampler.take()
            && let count @ 1.. = host.services.watchdog.take_samples()
        {
            sampler(None, count);
        }
        ran
    }
}
