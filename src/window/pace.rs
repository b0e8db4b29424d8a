//! When frames are due, whatever the monitor's rate.

use std::time::{Duration, Instant};

use cartwheel_runtime::session::FRAME;

/// The most frames that run back to back to make up for a stall. The rest of it is forgiven.
const CATCH_UP: u32 = 4;

/// A steady beat. Each is timed from when the last was due, so that lateness does not add up.
pub struct Pace {
    pub next: Instant,
    /// Whether the next beat may come before its time. The one after is then due as usual.
    pub is_hurried: bool,
}

impl Pace {
    pub fn starting_at(next: Instant) -> Self {
        Self { next, is_hurried: false }
    }

    /// How long it is until the next beat.
    pub fn wait(&self, now: Instant) -> Duration {
        let wait = self.next.saturating_duration_since(now);
        // So hurrying never gets more than a frame ahead.
        if self.is_hurried && wait <= FRAME { Duration::ZERO } else { wait }
    }

    /// If a beat is due, the time at which it was, and the next is set `period` after that.
    pub fn beat(&mut self, now: Instant, period: Duration) -> Option<Instant> {
        if !self.wait(now).is_zero() {
            return None;
        }
        let too_late = now.saturating_duration_since(self.next).saturating_sub(FRAME * CATCH_UP);
        let due = self.next + too_late;
        self.is_hurried = false;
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
            let mut pace = Pace::starting_at(start + FRAME);
            let times =
                (1..=60 * wakes).map(|wake| start + Duration::from_secs(wake) / wakes as u32);
            assert_eq!(times.map(|now| beats(&mut pace, now)).sum::<usize>(), 3600);
        }
    }

    #[test]
    fn a_hurried_beat_comes_at_once_and_shifts_no_other() {
        let start = Instant::now();
        let mut pace = Pace::starting_at(start + FRAME);
        for beats_now in [1, 0] {
            pace.is_hurried = true;
            assert_eq!((beats(&mut pace, start), pace.next), (beats_now, start + 2 * FRAME));
        }
    }

    #[test]
    fn a_long_stall_is_not_made_up_in_full() {
        let start = Instant::now();
        let late = start + Duration::from_secs(9);
        assert_eq!(beats(&mut Pace::starting_at(start), late), 1 + CATCH_UP as usize);
    }
}
