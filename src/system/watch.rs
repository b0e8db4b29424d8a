//! The thread that looks in on a [`Watchdog`].

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::watchdog::{Watchdog, timeout_message};

const LONGEST_NAP: Duration = Duration::from_millis(50);
const SAMPLING_NAP: Duration = Duration::from_micros(250);
/// How long code that has been told to stop may take to do so.
const GRACE: Duration = Duration::from_secs(5);

/// Called when code cannot be stopped. Set once for the whole process.
pub static LAST_RESORT: OnceLock<fn(&str)> = OnceLock::new();

/// The thread ends soon after the last reference to the watchdog is dropped.
pub fn start(timeout: Option<Duration>) -> io::Result<Arc<Watchdog>> {
    let watchdog = Arc::new(Watchdog::default());
    let (weak, timeout) = (Arc::downgrade(&watchdog), timeout.unwrap_or(Duration::MAX));
    let nap = (timeout / 4).clamp(Duration::from_millis(1), LONGEST_NAP);
    let builder = thread::Builder::new().name("watchdog".into()).stack_size(128 << 10);
    let watcher = builder.spawn(move || {
        let (mut last_beat, mut is_sampled) = (0, false);
        loop {
            let began = Instant::now();
            // Only parking can be cut short, and on Windows only sleeping can be this brief.
            if is_sampled {
                thread::sleep(SAMPLING_NAP)
            } else {
                thread::park_timeout(nap)
            }
            let Some(watchdog) = weak.upgrade() else { return };
            is_sampled = watchdog.is_sampled();
            // Time is added up from naps, each of bounded length. So Ctrl-Z or a sleeping laptop does
            // not count against the frame.
            let running = watchdog.look_in(began.elapsed().min(nap), timeout, &mut last_beat);
            if let Some(last_resort) = LAST_RESORT.get()
                && running > timeout.saturating_add(GRACE)
            {
                last_resort(&format!("{}, and it could not be stopped", timeout_message(timeout)));
                thread::sleep(GRACE);
            }
        }
    })?;
    let watcher = std::panic::AssertUnwindSafe(watcher);
    watchdog.wake.get_or_init(|| Box::new(move || watcher.thread().unpark()));
    Ok(watchdog)
}
