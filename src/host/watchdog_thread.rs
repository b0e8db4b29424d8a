//! The clock that the runtime is given, and the thread that enforces a frame's time limit.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{io, thread};

use cartwheel_runtime::watchdog::{Services, Watchdog, timeout_message};
use cartwheel_runtime::{CartError, ErrorKind, Limits};

const LONGEST_NAP: Duration = Duration::from_millis(50);
const SAMPLING_NAP: Duration = Duration::from_micros(250);
/// How long code that has been told to stop may take to do so.
const GRACE: Duration = Duration::from_secs(5);

/// What to do when a frame is still running [`GRACE`] after its timeout. It gets a message, and should end the process.
pub static LAST_RESORT: OnceLock<fn(&str)> = OnceLock::new();

pub fn services(limits: &Limits) -> Result<Services, CartError> {
    let watchdog = start(limits.timeout).map_err(|error| {
        CartError::new(ErrorKind::Memory, format!("cannot start a thread: {error}"))
    })?;
    let start = Instant::now();
    Ok(Services { clock: Arc::new(move || start.elapsed()), watchdog })
}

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
    watchdog.wake.get_or_init(|| Box::new(move || watcher.thread().unpark()));
    Ok(watchdog)
}
