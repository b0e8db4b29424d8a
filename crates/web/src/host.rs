//! The page as the core's host: its clock, its ear, and the time limit without a thread.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Arc;
use std::time::Duration;

use cartwheel_runtime::watchdog::{Services, Watchdog};

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    /// The page only reads the bytes, and only during the call.
    fn hear(topic: Topic, bytes: *const u8, length: usize);
}

/// In the order of `TOPICS` in core.js.
#[repr(u32)]
pub enum Topic {
    Trace,
    Warning,
    Error,
    Note,
    /// The `pmem` slots, as 1,024 bytes.
    Saved,
    /// The play so far.
    Tape,
    Digest,
    MenuEntry,
}

pub fn tell(topic: Topic, message: impl AsRef<[u8]>) {
    let bytes = message.as_ref();
    // SAFETY: the bytes outlive the call.
    unsafe { hear(topic, bytes.as_ptr(), bytes.len()) }
}

fn now() -> Duration {
    Duration::from_micros((milliseconds() * 1000.0) as u64)
}

thread_local! {
    static WATCHDOG: Arc<Watchdog> = Arc::default();
    static TIMEOUT: Cell<Duration> = const { Cell::new(Duration::MAX) };
}

pub fn services() -> Services {
    Services { clock: Arc::new(now), watchdog: WATCHDOG.with(Arc::clone) }
}

/// The time limit of the frames that run from now on.
pub fn set_timeout(timeout: Option<Duration>) {
    TIMEOUT.set(timeout.unwrap_or(Duration::MAX));
}

/// Lua calls this now and then, and again after as many polls as it returns: see `hosting.h`.
#[unsafe(no_mangle)]
extern "C" fn cw_look_in() -> c_int {
    thread_local! {
        /// The time and the watchdog's beat at the last look.
        static LAST: Cell<(Duration, u64)> = const { Cell::new((Duration::ZERO, 0)) };
    }
    let (time, (before, mut beat)) = (now(), LAST.get());
    let passed = time.saturating_sub(before);
    WATCHDOG.with(|watchdog| watchdog.look_in(passed, TIMEOUT.get(), &mut beat));
    LAST.set((time, beat));
    // Reading the clock costs as much as some fifty instructions, unless each is a long call.
    if passed < Duration::from_millis(100) { 512 } else { 0 }
}
