//! The clock behind `time()`. It counts frames and stands still within one, unless the cart waits for it to move.

const TICKS_PER_FRAME: u64 = 1000;
/// After this many readings in one frame the clock moves, whatever they are for.
const STILL_READINGS: u32 = 1_000_000;
/// Most carts read the clock only a few times a frame, and are spared the search for a wait.
const FEW_READINGS: u32 = 16;
/// About how many steps TIC-80 takes in the time of one tick.
const STEPS_PER_TICK: u32 = 256;
/// A loop that only looks as if it waits ends by itself. One that does wait outlasts this much.
const FIRST_PATIENCE: Effort = Effort { readings: 16, ticks: 3 * TICKS_PER_FRAME };
/// The same for a loop that has been seen to wait before.
const LATER_PATIENCE: Effort = Effort { readings: 2, ticks: TICKS_PER_FRAME / 16 };

/// A call of `time()` whose result decides when a loop ends or a coroutine yields.
#[derive(Clone, Copy, PartialEq)]
pub struct Wait {
    pub line: u32,
    /// It goes down only when the loop has ended and begun again.
    pub progress: i64,
}

/// What a cart has spent on waiting. The ticks are those by which the clock would have moved.
#[derive(Clone, Copy, Default, PartialEq)]
struct Effort {
    readings: u32,
    ticks: u64,
}

/// How the clock has been read in this frame.
#[derive(Clone, Copy, Default, PartialEq)]
struct Usage {
    readings: u32,
    /// The cart's steps at the last reading.
    steps: u32,
    wait: Option<Wait>,
    effort: Effort,
    /// Whether the cart has waited long enough, so that each reading moves the clock.
    has_waited: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Clock {
    ticks: u64,
    usage: Usage,
    /// The line at which the cart last waited long enough.
    known_wait: Option<u32>,
}

impl Clock {
    pub fn restart(&mut self) {
        self.ticks = 0;
        self.known_wait = None;
    }

    pub fn begin_frame(&mut self) {
        self.usage = Usage::default();
    }

    pub fn end_frame(&mut self) {
        self.ticks += TICKS_PER_FRAME;
    }

    /// Takes on how another clock has been read, so that the two differ only if they have moved differently.
    pub(crate) fn copy_usage(&mut self, other: &Self) {
        self.usage = other.usage;
    }

    /// Whether it is worth finding out if the next reading is a [`Wait`].
    #[inline]
    pub fn suspects_wait(&self) -> bool {
        self.known_wait.is_some() || self.usage.readings >= FEW_READINGS
    }

    /// Milliseconds since the cart started. `steps` counts the turns of loops and the returns that the cart has run, and
    /// wraps round.
    #[inline]
    pub fn read(&mut self, steps: u32, wait: Option<Wait>) -> f64 {
        let work = steps.wrapping_sub(std::mem::replace(&mut self.usage.steps, steps));
        self.usage.readings = self.usage.readings.saturating_add(1);
        let ticks = wait.map_or(1, |wait| self.note_wait(wait, work));
        if self.usage.has_waited {
            self.ticks += ticks;
        } else if self.usage.readings > STILL_READINGS {
            self.ticks += 1;
        }
        self.ticks as f64 * 1000.0 / (60 * TICKS_PER_FRAME) as f64
    }

    /// Gives the ticks that this turn of the loop stands for.
    fn note_wait(&mut self, wait: Wait, steps: u32) -> u64 {
        let last = self.usage.wait.replace(wait);
        let Usage { effort, has_waited, .. } = &mut self.usage;
        if last.is_none_or(|last| last.line == wait.line && wait.progress < last.progress) {
            *effort = Effort::default();
            return 1;
        }
        let ticks = u64::from(steps / STEPS_PER_TICK).max(1);
        effort.readings = effort.readings.saturating_add(1);
        effort.ticks += ticks;
        let is_known = self.known_wait == Some(wait.line);
        let patience = if is_known { LATER_PATIENCE } else { FIRST_PATIENCE };
        if !*has_waited && effort.readings >= patience.readings && effort.ticks >= patience.ticks {
            *has_waited = true;
            self.known_wait = Some(wait.line);
        }
        ticks
    }
}
