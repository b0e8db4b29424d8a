//! Real time, counted only while the game runs.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::watchdog::Services;

#[derive(Clone)]
pub struct Stopwatch {
    services: Services,
    /// The time counted so far, and since when it has been running.
    state: Arc<Mutex<(Duration, Option<Duration>)>>,
}

impl Stopwatch {
    pub fn new(services: Services) -> Self {
        Self { services, state: Arc::default() }
    }

    pub fn run(&self, on: bool) {
        let counted = self.read();
        *self.state.lock() = (counted, on.then(|| self.services.now()));
    }

    pub fn read(&self) -> Duration {
        let (counted, since) = *self.state.lock();
        counted + since.map_or(Duration::ZERO, |since| self.services.now() - since)
    }
}
