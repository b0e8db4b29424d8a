//! Sampling the frames that are played, for a profile or for the figures on the screen.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Session;
use crate::debug::here::Here;
use crate::debug::{Profile, Profiler};
use crate::lua::probe::Sampler;

pub struct Profiling {
    pub profiler: Arc<Mutex<Profiler>>,
    sampler: Arc<Sampler>,
}

impl Session {
    /// The samples so far, if [`SessionSettings::profiles`](super::SessionSettings::profiles) is on.
    pub fn profile(&self) -> Option<Profile> {
        self.profiling
            .as_ref()
            .filter(|_| self.settings.profiles)
            .map(|it| it.profiler.lock().profile.clone())
    }

    /// Starts or ends the sampling, as it is needed.
    pub(super) fn update_profiling(&mut self) {
        let is_needed = super::CAN_DEBUG && (self.settings.profiles || self.stats.is_some());
        if is_needed == self.profiling.is_some() {
            return;
        }
        self.console().services().watchdog.set_sampled(is_needed);
        self.profiling = is_needed.then(|| {
            let profiler = Arc::new(Mutex::new(Profiler::default()));
            let shared = profiler.clone();
            let sampler = move |lua: Option<_>, count| {
                // SAFETY: the state stands still while it is sampled.
                shared.lock().sample(lua.map(|lua| unsafe { Here::new(lua) }), count)
            };
            Profiling { profiler, sampler: Arc::new(sampler) }
        });
    }

    /// Runs `tick`, which plays one frame, with that frame sampled and timed.
    pub(super) fn profiled<T>(&mut self, tick: impl FnOnce(&mut Self) -> T) -> T {
        let Some(Profiling { profiler, sampler }) = &self.profiling else { return tick(self) };
        let (profiler, console) = (profiler.clone(), self.timeline.console_mut());
        console.sample_next_frame(sampler.clone());
        let (frame, result) = (console.frame() + 1, tick(self));
        let mut profiler = profiler.lock();
        if self.console().frame() == frame {
            profiler.note_frame(frame, self.console().frame_time());
        }
        if self.stats.is_some() {
            profiler.fade();
        }
        result
    }
}
