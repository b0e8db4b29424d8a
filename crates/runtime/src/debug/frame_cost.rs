//! What one frame costs. A frame is too short to sample well, so it is played again and again.

use std::time::Duration;

use cartwheel_machine::Input;

use super::Sampling;
use crate::{CartError, ErrorKind, Stats, Timeline};

/// With so many samples, a share is good to about two points.
const ENOUGH_SAMPLES: u64 = 600;
/// Ends the replays under a host whose clock stands still.
const MOST_REPLAYS: usize = 100_000;

/// Samples the frame that has `begun`, or else the last finished one, for at most about `patience`.
pub fn sample_frame(
    timeline: &mut Timeline,
    begun: Option<Input>,
    patience: Duration,
) -> Result<(Sampling, Stats), CartError> {
    let frame = timeline.console().frame() + u64::from(begun.is_some());
    if frame < timeline.first_to_revisit() {
        return Err(CartError::new(ErrorKind::Runtime, "there is no frame to play again"));
    }
    let services = timeline.console().services().clone();
    let (sampling, mut stats) = (Sampling::default(), Stats::default());
    let was_sampled = services.watchdog.is_sampled();
    services.watchdog.set_sampled(true);
    let replayed = timeline.revisit(frame..=frame, begun, |console, input| {
        let (before, deadline) = (console.snapshot(), services.now() + patience);
        for _ in 0..MOST_REPLAYS {
            console.restore(&before);
            sampling.attach_to_next_frame(console);
            // A frame that fails has cost its time all the same.
            if let Err(error) = console.tick(input)
                && error.kind == ErrorKind::Interrupted
            {
                return Err(error);
            }
            console.take_events();
            stats = console.stats();
            let mut profiler = sampling.0.lock();
            profiler.note_frame(frame, console.frame_time());
            if profiler.profile.samples() >= ENOUGH_SAMPLES || services.now() > deadline {
                break;
            }
        }
        Ok(())
    });
    services.watchdog.set_sampled(was_sampled);
    replayed.map(|()| (sampling, stats))
}
