//! The console's side of debugging and profiling.

use std::any::Any;
use std::sync::Arc;

use cartwheel_machine::Input;

use super::Console;
use crate::CartError;
use crate::debug::here::Here;
use crate::debug::pass::Pass;
use crate::lua::Still;
use crate::lua::probe::{Mark, Observer, Sampler, Traps};

/// What is attached to the next frame alone, so that the frames which undo it are played as usual.
#[derive(Default)]
pub(super) struct Attachments {
    observer: Option<Box<dyn Observer>>,
    traps: Option<Arc<Traps>>,
    sampler: Option<Arc<Sampler>>,
    /// The observer, once its frame has ended.
    spent: Option<Box<dyn Observer>>,
}

impl Console {
    pub(crate) fn observe(&mut self, pass: Pass, traps: Option<Arc<Traps>>) {
        self.attachments.observer = Some(Box::new(pass));
        self.attachments.traps = traps;
    }

    /// Gives back what was given to [`observe`](Self::observe).
    pub(crate) fn take_pass(&mut self) -> Box<Pass> {
        let Attachments { observer, spent, traps, .. } = &mut self.attachments;
        *traps = None;
        let observer: Box<dyn Any> = spent.take().or(observer.take()).expect("a pass was given");
        observer.downcast().expect("the only observer is a pass")
    }

    pub(crate) fn sample_next_frame(&mut self, sampler: Arc<Sampler>) {
        self.attachments.sampler = Some(sampler);
    }

    pub(super) fn run_frame_attached(&mut self, input: &Input) -> Result<(), CartError> {
        let Attachments { observer, traps, sampler, .. } = &mut self.attachments;
        let is_followed = traps.as_ref().is_some_and(|traps| traps.least < Mark::Breakpoint);
        self.vm.set_traps(traps.take());
        let host = self.vm.host_mut();
        (host.probes.observer, host.probes.sampler) = (observer.take(), sampler.take());
        host.services.watchdog.set_followed(is_followed);
        let ran = self.run_frame(input);

        let host = self.vm.host_mut();
        host.services.watchdog.set_followed(false);
        if let Some(observer) = host.probes.observer.take() {
            self.attachments.spent = Some(observer);
        }
        if let Some(sampler) = host.probes.sampler.take()
            && let count @ 1.. = host.services.watchdog.take_samples()
        {
            sampler(None, count);
        }
        ran
    }

    /// Gives `work` the game, under the limits of one frame. What it does stays.
    pub(crate) fn between_frames<T>(
        &mut self,
        work: impl FnOnce(Here) -> T,
    ) -> Result<T, CartError> {
        let lua = self.vm.state()?;
        // SAFETY: the state is idle, and the VM is borrowed meanwhile.
        Ok(self.vm.limited(|_| work(unsafe { Here::new(lua) })))
    }

    /// The same, but with a `still` it gives the game as it was there, and undoes what `work` does.
    pub fn visit<T>(
        &mut self,
        still: Option<&Still>,
        work: impl FnOnce(Here) -> T,
    ) -> Result<T, CartError> {
        let Some(still) = still else { return self.between_frames(work) };
        // SAFETY: as above.
        Ok(self.vm.visit(still, |lua| work(unsafe { Here::new(lua) })))
    }

    /// Fails if the last work was ended by a limit or an interruption.
    pub(crate) fn fail_if_stopped(&self) -> Result<(), CartError> {
        self.vm.host().stopped.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn was_stopped(&self) -> bool {
        self.vm.host().stopped.is_some()
    }
}
