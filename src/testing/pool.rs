//! Runs jobs on several threads, and hands their results back in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, iter, thread};

/// How often the caller hears of a wait.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(100);

/// As much stack as a main thread has, since Lua's parser and C calls nest deeply.
const STACK_SIZE: usize = 8 << 20;

/// Tells running jobs that their results are no longer wanted.
#[derive(Default)]
pub(super) struct Stop(AtomicBool);

impl Stop {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Calls `each` with every job's index and result, and with no result while it waits for that job.
///
/// If `each` breaks, this returns at once, and leaves a job that is stuck to run into its limits.
pub(super) fn run<R: Send + 'static>(
    count: usize,
    threads: NonZero<usize>,
    job: impl Fn(usize, &Arc<Stop>) -> R + Send + Sync + 'static,
    mut each: impl FnMut(usize, Option<R>) -> ControlFlow<()>,
) -> io::Result<()> {
    let shared = Arc::new((job, AtomicUsize::new(0)));
    let stop = Arc::new(Stop::default());
    let (sender, results) = mpsc::channel();
    for started in 0..count.min(threads.get()) {
        let (shared, stop, sender) = (Arc::clone(&shared), Arc::clone(&stop), sender.clone());
        let spawned = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
            let (job, next) = &*shared;
            let claimed = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for index in claimed.take_while(|&index| index < count && !stop.is_set()) {
                // Nobody listens any more once the run has been stopped.
                let _ = sender.send((index, job(index, &stop)));
            }
        });
        // Fewer threads than were asked for will do, as long as there is one.
        match spawned {
            Err(error) if started == 0 => return Err(error),
            Err(_) => break,
            Ok(_) => {}
        }
    }
    drop(sender);

    // Results that come before their turn wait in `early`.
    let (mut early, mut next) = (BTreeMap::new(), 0);
    while next < count {
        if !early.contains_key(&next) {
            match results.recv_timeout(HEARTBEAT) {
                Ok((index, result)) => drop(early.insert(index, result)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(io::Error::other("a thread died"));
                }
            }
        }
        let (index, result) = (next, early.remove(&next));
        next += usize::from(result.is_some());
        if each(index, result).is_break() {
            break;
        }
    }
    stop.0.store(true, Ordering::Relaxed);
    Ok(())
}
