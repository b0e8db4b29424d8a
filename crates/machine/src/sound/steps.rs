//! Band-limited steps: from changes of level at exact cycles to 44,100 Hz samples.
//!
//! The method is that of Shay Green's blip_buf, which TIC-80 uses. The crate of that name has a buffer
//! that cannot be cloned, and snapshots need that.

use std::f64::consts::PI;
use std::sync::LazyLock;

use pxfm::{f_cos, f_log, f_sin};

pub(crate) const CYCLES_PER_FRAME: u32 = 34_816;
pub(crate) const SAMPLES_PER_FRAME: usize = 735;

/// How many samples a step is spread over.
const SPREAD: usize = 16;
/// How many positions within a sample the kernel is worked out for.
const POSITIONS: usize = 32;
/// Weights and sums have this many bits of fraction.
const FRACTION: u32 = 15;

/// For each position, the share of a step that each sample gets. Every row sums to exactly 1.
static KERNEL: LazyLock<[[i32; SPREAD]; POSITIONS + 1]> = LazyLock::new(|| {
    std::array::from_fn(|position| {
        let shares: [f64; SPREAD] = std::array::from_fn(|sample| {
            let start = sample as f64 - 7.5 - position as f64 / POSITIONS as f64;
            (0..32).map(|part| impulse(start + (f64::from(part) + 0.5) / 32.0)).sum()
        });
        let unit = f64::from(1 << FRACTION) / shares.iter().sum::<f64>();
        let mut weights = shares.map(|share| (share * unit).round() as i32);
        weights[7 + 2 * position / (POSITIONS + 1)] +=
            (1 << FRACTION) - weights.iter().sum::<i32>();
        weights
    })
});

/// A low-pass whose treble falls off gently, under a Kaiser window, `offset` samples from its peak.
fn impulse(offset: f64) -> f64 {
    if offset.abs() >= 7.5 {
        return 0.0;
    }
    let half = 2.2 * (1.0 - (offset / 7.5) * (offset / 7.5)).sqrt();
    let bessel_terms = (1..16).scan(1.0, |term, k| {
        *term *= half / f64::from(k);
        Some(*term * *term)
    });
    let (decay, turn) = (f_log(0.545), 0.9 * PI * offset);
    let low_pass = (0.545 * (decay * f_cos(turn) + turn * f_sin(turn)) - decay)
        / (decay * decay + turn * turn);
    (1.0 + bessel_terms.sum::<f64>()) * low_pass
}

#[derive(Clone)]
pub struct StepBuffer {
    /// For left and right, what each sample adds to the one before.
    changes: [[i64; SAMPLES_PER_FRAME + SPREAD]; 2],
    sums: [i64; 2],
}

impl Default for StepBuffer {
    fn default() -> Self {
        Self { changes: [[0; _]; 2], sums: [0; 2] }
    }
}

impl StepBuffer {
    /// Moves `levels` to `new` at a cycle of this frame.
    pub fn step(&mut self, cycle: u32, levels: &mut [i32; 2], new: [i32; 2]) {
        if *levels == new {
            return;
        }
        let time = ((u64::from(cycle) * (SAMPLES_PER_FRAME * POSITIONS) as u64) << FRACTION)
            / u64::from(CYCLES_PER_FRAME);
        let (position, between) = ((time >> FRACTION) as usize, (time % (1 << FRACTION)) as i32);
        let (early, late) = (&KERNEL[position % POSITIONS], &KERNEL[position % POSITIONS + 1]);
        for side in 0..2 {
            let change = new[side] - levels[side];
            let late_share = (change * between) >> FRACTION;
            for (i, sample) in
                self.changes[side][position / POSITIONS..][..SPREAD].iter_mut().enumerate()
            {
                *sample += i64::from((change - late_share) * early[i] + late_share * late[i]);
            }
        }
        *levels = new;
    }

    /// Sums the frame's changes into samples, with a leak that removes any constant level.
    pub(crate) fn finish_frame(&mut self, samples: &mut [i16; 2 * SAMPLES_PER_FRAME]) {
        for (side, (changes, sum)) in self.changes.iter_mut().zip(&mut self.sums).enumerate() {
            for (sample, change) in samples[side..].iter_mut().step_by(2).zip(&*changes) {
                *sample = (*sum >> FRACTION).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
                *sum += change - (i64::from(*sample) << (FRACTION - 9));
            }
            changes.copy_within(SAMPLES_PER_FRAME.., 0);
            changes[SPREAD..].fill(0);
        }
    }
}
