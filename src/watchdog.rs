//! Stopping Lua code from another thread: on request, or when it has run too long.
//!
//! The running code pays two stores a frame. A thread of its own looks in now and then.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

const LONGEST_NAP: Duration = Duration::from_millis(50);
/// How long code that has been told to stop may take to do so.
const GRACE: Duration = Duration::from_secs(5);

/// Called when code cannot be stopped. Set once for the whole process.
pub static LAST_RESORT: OnceLock<fn(&str)> = OnceLock::new();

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

#[derive(Default)]
pub struct Watchdog {
    /// 0 or a [`Reason`]. Lua polls it.
    stop: AtomicU8,
    /// Goes up when code starts and when it ends, so it is odd in between.
    beat: AtomicU64,
    paused: AtomicBool,
    running_micros: AtomicU64,
}

impl Watchdog {
    /// Starts the thread, which ends soon after the last reference is dropped.
    pub fn start(timeout: Option<Duration>) -> std::io::Result<Arc<Self>> {
        let watchdog = Arc::new(Self::default());
        let weak = Arc::downgrade(&watchdog);
        let thread = std::thread::Builder::new().name("watchdog".into()).stack_size(128 << 10);
        thread.spawn(move || watch(&weak, timeout))?;
        Ok(watchdog)
    }

    pub fn flag(&self) -> *const u8 {
        self.stop.as_ptr()
    }

    pub fn begin(&self) {
        self.stop.store(0, Relaxed);
        self.running_micros.store(0, Relaxed);
        self.beat.store((self.beat.load(Relaxed) + 1) | 1, Relaxed);
    }

    pub fn end(&self) {
        self.beat.store((self.beat.load(Relaxed) + 1) & !1, Relaxed);
    }

    /// While paused, time does not count towards the timeout. Returns the setting before.
    pub fn set_paused(&self, paused: bool) -> bool {
        self.paused.swap(paused, Relaxed)
    }

    /// The first reason given stands.
    pub fn stop(&self, reason: Reason) {
        let _ = self.stop.compare_exchange(0, reason as u8, Relaxed, Relaxed);
    }

    #[inline]
    pub fn reason(&self) -> Option<Reason> {
        let reasons =
            [Reason::Timeout, Reason::Interrupted, Reason::Heap, Reason::System, Reason::Trace];
        reasons.get(usize::from(self.stop.load(Relaxed)).checked_sub(1)?).copied()
    }

    fn is_running(&self) -> bool {
        self.beat.load(Relaxed) % 2 == 1
    }
}

/// Counts its own naps rather than reading a clock, so a suspended process runs into no timeout.
fn watch(watchdog: &Weak<Watchdog>, timeout: Option<Duration>) {
    let timeout = timeout.unwrap_or(Duration::MAX);
    let nap = (timeout / 4).clamp(Duration::from_millis(1), LONGEST_NAP);
    let (mut last_beat, mut running) = (0, Duration::ZERO);
    loop {
        std::thread::sleep(nap);
        let Some(watchdog) = watchdog.upgrade() else { return };
        let beat = watchdog.beat.load(Relaxed);
        if std::mem::replace(&mut last_beat, beat) != beat || !watchdog.is_running() {
            running = Duration::ZERO;
        } else if !watchdog.paused.load(Relaxed) {
            running += nap;
            watchdog.running_micros.store(running.as_micros() as u64, Relaxed);
        }
        if running >= timeout && !running.is_zero() {
            watchdog.stop(Reason::Timeout);
        }
        if let Some(last_resort) =
            LAST_RESORT.get().filter(|_| running > timeout.saturating_add(GRACE))
        {
            last_resort(&format!("{}, and it could not be stopped", timeout_message(timeout)));
            running = timeout;
        }
    }
}

pub fn timeout_message(timeout: Duration) -> String {
    format!(
        "this frame ran past the time limit of {} s (--timeout SECS changes it)",
        timeout.as_secs_f64()
    )
}

/// Stops a console's running frame from another thread.
#[derive(Clone)]
pub struct Interrupter(pub(crate) Arc<Watchdog>);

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
