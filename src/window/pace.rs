//! When frames are due, whatever the monitor's rate.

use std::time::{Duration, Instant};

use cartwheel_runtime::session::FRAME;

/// The most frames that run back to back to make up for a stall. The rest of it is forgiven.
const CATCH_UP: u32 = 4;

/// A steady beat. Each is timed from when the last was due, so that lateness does not add up.
pub struct Pace {
    pub next: Instant,
}

impl Pace {
    /// If a beat is due, the time at which it was, and the next is set `period` after that.
    pub fn beat(&mut self, now: Instant, period: Duration) -> Option<Instant> {
        let late = now.checked_duration_since(self.next)?;
        let due = now - late.min(FRAME * CATCH_UP);
        self.next = due + period;
        Some(due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn beats(pace: &mut Pace, now: Instant) -> usize {
        std::iter::from_fn(|| pace.beat(now, FRAME)).count()
    }

    #[test]
    fn a_minute_has_3600_frames_however_often_the_loop_wakes() {
        for wakes in [30, 59, 75, 144] {
            let start = Instant::now();
            let mut pace = Pace { next: start + FRAME };
            let times =
                (1..=60 * wakes).map(|wake| start + Duration::from_secs(wake) / wakes as u32);
            assert_eq!(times.map(|now| beats(&mut pace, now)).sum::<usize>(), 3600);
        }
    }

    #[test]
    fn a_long_stall_is_not_made_up_in_full() {
        let start = Instant::now();
        let late = start + Duration::from_secs(9);
        assert_eq!(beats(&mut Pace { next: start }, late), 1 + CATCH_UP as usize);
    }
}
