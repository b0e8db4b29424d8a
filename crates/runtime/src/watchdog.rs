//! What the core needs from its host while code runs: the time, and a way to be told to stop.
//!
//! Lua polls one flag. The core only notes when code starts and ends, which costs two stores a frame.
//! It is the host that looks in now and then, and so enforces the time limit.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::abi::SAMPLE_BIT;

/// How the error of a frame that has timed out begins.
pub const OVER_TIME: &str = "this frame ran past the time limit";

/// What a host hands in. Consoles that never run at the same time may share it.
#[derive(Clone)]
pub struct Services {
    /// The time since any fixed moment. It paces snapshots and long replays, and changes no frame.
    pub clock: Arc<dyn Fn() -> Duration + Send + Sync>,
    pub watchdog: Arc<Watchdog>,
}

impl Default for Services {
    /// A host with no clock, under which a frame has no time limit.
    fn default() -> Self {
        Self { clock: Arc::new(|| Duration::ZERO), watchdog: Arc::default() }
    }
}

impl Services {
    pub fn now(&self) -> Duration {
        (self.clock)()
    }
}

/// Why the running code must stop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Timeout = 1,
    Interrupted,
    /// The heap is at its limit.
    Heap,
    /// The system has no more memory for the heap.
    System,
    Trace,
}

/// How many times slower code is taken to run while a debugger follows every instruction.
const FOLLOWED_SLOWDOWN: u64 = 10;

#[derive(Default)]
pub struct Watchdog {
    /// 0 or a [`Reason`], and [`SAMPLE_BIT`]. Lua polls it.
    stop: AtomicU8,
    /// Goes up when code starts and when it ends, so it is odd in between.
    beat: AtomicU64,
    paused: AtomicBool,
    is_followed: AtomicBool,
    running_micros: AtomicU64,
    /// The limit at the last timeout. A host may give some frames more time than others.
    exceeded_micros: AtomicU64,
    is_sampled: AtomicBool,
    /// How often the host has looked in since the last sample.
    unsampled: AtomicU32,
    /// The host's way to be told that it must now look in more often.
    pub wake: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl Watchdog {
    /// For the host to call whenever `passed` has gone by, with the `last_beat` that the call before
    /// left. Stops code that has run for `timeout`, and gives the time for which it has run.
    pub fn look_in(&self, passed: Duration, timeout: Duration, last_beat: &mut u64) -> Duration {
        if self.is_sampled() && self.is_running() {
            self.unsampled.fetch_add(1, Relaxed);
            self.stop.fetch_or(SAMPLE_BIT, Relaxed);
        }
        let beat = self.beat.load(Relaxed);
        if std::mem::replace(last_beat, beat) != beat || !self.is_running() {
            return Duration::ZERO;
        }
        let counted = if self.paused.load(Relaxed) { 0 } else { passed.as_micros() as u64 };
        let counted = counted / if self.is_followed.load(Relaxed) { FOLLOWED_SLOWDOWN } else { 1 };
        let running =
            Duration::from_micros(self.running_micros.fetch_add(counted, Relaxed) + counted);
        if running >= timeout && !running.is_zero() {
            self.exceeded_micros.store(timeout.as_micros() as u64, Relaxed);
            self.stop(Reason::Timeout);
        }
        running
    }

    /// The limit that the host last found to be exceeded.
    pub(crate) fn exceeded_limit(&self) -> Option<Duration> {
        Some(Duration::from_micros(self.exceeded_micros.load(Relaxed))).filter(|it| !it.is_zero())
    }

    pub fn flag(&self) -> *const u8 {
        self.stop.as_ptr()
    }

    pub fn begin(&self) {
        self.stop.store(0, Relaxed);
        self.unsampled.store(0, Relaxed);
        self.running_micros.store(0, Relaxed);
        self.beat.store((self.beat.load(Relaxed) + 1) | 1, Relaxed);
    }

    pub fn end(&self) {
        self.beat.store((self.beat.load(Relaxed) + 1) & !1, Relaxed);
    }

    /// While paused, time does not count towards the timeout. Returns the setting before.
    pub(crate) fn set_paused(&self, paused: bool) -> bool {
        self.paused.swap(paused, Relaxed)
    }

    pub(crate) fn set_followed(&self, is_followed: bool) {
        self.is_followed.store(is_followed, Relaxed);
    }

    /// Whether the host should look in thousands of times a second. Each look asks for a sample.
    pub fn is_sampled(&self) -> bool {
        self.is_sampled.load(Relaxed)
    }

    pub(crate) fn set_sampled(&self, is_sampled: bool) {
        self.is_sampled.store(is_sampled, Relaxed);
        self.wake.get().inspect(|wake| wake());
    }

    /// How many samples have been asked for since the last call.
    pub(crate) fn take_samples(&self) -> u32 {
        self.stop.fetch_and(!SAMPLE_BIT, Relaxed);
        self.unsampled.swap(0, Relaxed)
    }

    /// The first reason given stands.
    pub fn stop(&self, reason: Reason) {
        let first = |flag| (flag & !SAMPLE_BIT == 0).then_some(flag | reason as u8);
        let _ = self.stop.fetch_update(Relaxed, Relaxed, first);
    }

    #[inline]
    pub fn reason(&self) -> Option<Reason> {
        let reasons =
            [Reason::Timeout, Reason::Interrupted, Reason::Heap, Reason::System, Reason::Trace];
        reasons.get(usize::from(self.stop.load(Relaxed) & !SAMPLE_BIT).checked_sub(1)?).copied()
    }

    fn is_running(&self) -> bool {
        self.beat.load(Relaxed) % 2 == 1
    }
}

pub fn timeout_message(timeout: Duration) -> String {
    format!("{OVER_TIME} of {} s", timeout.as_secs_f64())
}

/// Stops a console's running frame from another thread.
#[derive(Clone)]
pub struct Interrupter(pub Arc<Watchdog>);

impl Interrupter {
    /// Makes the frame or reload that is running, if there is one, fail with
    /// [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted).
    pub fn interrupt(&self) {
        if self.0.is_running() {
            self.0.stop(Reason::Interrupted);
        }
    }

    /// For how long the current frame has been running, to within 100 ms. `None` between frames.
    pub fn is_running_for(&self) -> Option<Duration> {
        self.0.is_running().then(|| Duration::from_micros(self.0.running_micros.load(Relaxed)))
    }
}
