//! The queue between the console, which makes a frame of samples at a time by the computer's
//! clock, and the sound device, which takes them by its own. It has no clock and no device itself.
//!
//! While the two keep in step, samples pass through unchanged. When they drift, the queue is read
//! slightly faster or slower, so that it neither runs dry nor grows.

use std::collections::VecDeque;
use std::time::Duration;

/// Sample pairs per second, and per frame.
const RATE: f32 = 44_100.0;
const FRAME: f32 = 735.0;
/// The slack to aim for: how late, in samples, the next frame may be without leaving a gap.
const TARGET: f32 = 0.017 * RATE;
/// Nearer to the target than this, nothing is corrected.
const TOLERANCE: f32 = 0.002 * RATE;
/// Further above it than this, as after a stall, the surplus is skipped at once.
const SURPLUS: f32 = 0.015 * RATE;
/// The change of speed for each sample of error, and its bound.
const STIFFNESS: f32 = 4e-5;
const MAX_CORRECTION: f32 = 0.01;
/// The samples over which the error is averaged, so that jitter does not bend the pitch.
const AVERAGING: f32 = 0.25 * RATE;
/// What is left, after each sample, of a jump in the signal or the volume: it fades in 10 ms.
const FADE: f32 = 0.98;
/// The most that is kept for a device that has stopped asking.
const CAPACITY: usize = 16 * FRAME as usize;

type Pair = [f32; 2];

#[derive(Default)]
pub struct Stream {
    /// From 0 to 1.
    pub volume: f32,
    gain: f32,
    queue: VecDeque<Pair>,
    pushed_at: Duration,
    playing: bool,
    /// The read position lies this far past the head of the queue, from 0 to 1.
    phase: f32,
    before_head: Pair,
    error: f32,
    last_output: Pair,
    /// The part of a jump that has yet to fade.
    jump: Pair,
}

impl Stream {
    pub fn new(volume: f32) -> Self {
        Self { volume, gain: volume, ..Self::default() }
    }

    /// Queues a frame's interleaved samples, which were due at `now`.
    pub fn push(&mut self, samples: &[i16], now: Duration) {
        self.queue.extend(samples.as_chunks().0.iter().map(|pair| pair.map(f32::from)));
        self.queue.drain(..self.queue.len().saturating_sub(CAPACITY));
        self.pushed_at = now;
    }

    /// How long ago the last frame came.
    pub fn idle_for(&self, now: Duration) -> Duration {
        now.saturating_sub(self.pushed_at)
    }

    /// Fills the device's interleaved buffer; with silence, if there is nothing to play.
    pub fn pull(&mut self, output: &mut [i16], now: Duration) {
        let output = output.as_chunks_mut::<2>().0;
        // Counting the share of the next frame that is already due takes out the sawtooth that
        // whole frames put in the queue's length.
        let due = (self.idle_for(now).as_secs_f32() * RATE).min(FRAME);
        let mut error = self.queue.len() as f32 + due - FRAME - output.len() as f32 - TARGET;
        // The index at which the signal starts or skips. Either puts the slack right on target.
        let mut join = None;
        if !self.queue.is_empty() && (!self.playing || error > SURPLUS) {
            self.queue.drain(..(error.max(0.0) as usize).min(self.queue.len()));
            join = Some((-error).max(0.0) as usize);
            error = 0.0;
            self.error = 0.0;
            self.phase = 0.0;
        }
        self.error += (error - self.error) * (output.len() as f32 / AVERAGING).min(1.0);
        let excess = self.error - self.error.clamp(-TOLERANCE, TOLERANCE);
        let step = 1.0 + (excess * STIFFNESS).clamp(-MAX_CORRECTION, MAX_CORRECTION);

        for (index, pair) in output.iter_mut().enumerate() {
            let joins = join == Some(index);
            self.playing |= joins;
            let sample = if self.playing { self.next(step) } else { Some([0.0; 2]) };
            if sample.is_none() {
                self.playing = false;
                self.queue.clear();
            }
            *pair = self.smooth(sample.unwrap_or_default(), joins || sample.is_none());
        }
    }

    /// The next sample, by Catmull-Rom interpolation, which at phase 0 is the sample itself.
    fn next(&mut self, step: f32) -> Option<Pair> {
        let [a, b, c, d] =
            [self.before_head, *self.queue.front()?, *self.queue.get(1)?, *self.queue.get(2)?];
        let t = self.phase;
        self.phase += step;
        while self.phase >= 1.0 {
            self.phase -= 1.0;
            self.before_head = self.queue.pop_front()?;
        }
        Some([0, 1].map(|side| {
            let [a, b, c, d] = [a[side], b[side], c[side], d[side]];
            let cubic = 3.0 * (b - c) + d - a;
            b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * cubic))
        }))
    }

    /// Applies the volume, and spreads out any jump in the signal, which would click.
    fn smooth(&mut self, sample: Pair, is_jump: bool) -> [i16; 2] {
        // Fading stops short of denormal numbers, which are slow.
        let fade = |rest: f32| if rest.abs() < 1e-4 { 0.0 } else { rest * FADE };
        self.gain = self.volume + fade(self.gain - self.volume);
        [0, 1].map(|side| {
            let jump =
                if is_jump { self.last_output[side] - sample[side] } else { self.jump[side] };
            self.jump[side] = fade(jump);
            self.last_output[side] = sample[side] + self.jump[side];
            (self.last_output[side] * self.gain).round() as i16
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A console and a device, each on its own clock.
    struct Rig {
        stream: Stream,
        device_speed: f64,
        period: usize,
        frames: u64,
        pulls: u64,
        /// The least and the greatest wait of a frame's first sample for the device, in ms.
        delays: (f64, f64),
    }

    /// Six cycles to a frame, far from zero, so that a gap shows. It moves by at most 206 a sample.
    fn tone() -> Vec<i16> {
        let at =
            |i: usize| 10_000.0 + 4000.0 * (i as f64 * 6.0 * std::f64::consts::TAU / 735.0).sin();
        (0..735).flat_map(|i| [at(i) as i16; 2]).collect()
    }

    impl Rig {
        fn new(device_speed: f64, period: usize) -> Self {
            let stream = Stream::new(1.0);
            Self { stream, device_speed, period, frames: 0, pulls: 0, delays: (f64::MAX, 0.0) }
        }

        /// Runs until `end` seconds. Frames come up to 4 ms late, or not at all without `samples`.
        fn run(&mut self, end: f64, samples: &[i16], mut hear: impl FnMut(i16)) {
            let mut buffer = vec![0; 2 * self.period];
            loop {
                let due = self.frames as f64 / 60.0;
                let frame_at = due + (self.frames * 7919 % 41) as f64 * 1e-4;
                let pull_at =
                    (self.pulls * self.period as u64) as f64 / 44_100.0 / self.device_speed;
                if frame_at.min(pull_at) >= end {
                    return;
                } else if frame_at < pull_at {
                    if self.stream.playing && !samples.is_empty() {
                        let delay = (pull_at - due) * 1e3 + self.stream.queue.len() as f64 / 44.1;
                        self.delays = (self.delays.0.min(delay), self.delays.1.max(delay));
                    }
                    if !samples.is_empty() {
                        self.stream.push(samples, Duration::from_secs_f64(due));
                    }
                    self.frames += 1;
                } else {
                    self.stream.pull(&mut buffer, Duration::from_secs_f64(pull_at));
                    buffer.iter().step_by(2).for_each(|&sample| hear(sample));
                    self.pulls += 1;
                }
            }
        }
    }

    fn plays_without_gap_or_click(device_speed: f64, period: usize, seconds: f64) -> f64 {
        let (mut rig, mut last) = (Rig::new(device_speed, period), 0);
        rig.run(0.3, &tone(), |sample| last = sample);
        rig.run(seconds, &tone(), |sample| {
            assert!(sample > 5900 && (sample - last).abs() < 215, "{last} then {sample}");
            last = sample;
        });
        println!(
            "device speed {device_speed}: delay {:.1} to {:.1} ms",
            rig.delays.0, rig.delays.1
        );
        rig.delays.1
    }

    /// In five minutes the clocks drift apart by a second and a half. `.ci/native` plays an hour.
    #[test]
    fn a_long_play_on_a_fast_or_slow_device_has_no_gap_and_a_bounded_delay() {
        let minutes =
            std::env::var("CARTWHEEL_SOUND_MINUTES").map_or(5.0, |it| it.parse().unwrap());
        for device_speed in [1.005, 0.995] {
            assert!(plays_without_gap_or_click(device_speed, 441, 60.0 * minutes) < 40.0);
        }
    }

    #[test]
    fn a_device_may_ask_for_any_amount_at_a_time() {
        for period in [32, 735, 1024, 4096] {
            plays_without_gap_or_click(1.005, period, 20.0);
            plays_without_gap_or_click(0.995, period, 20.0);
        }
    }

    #[test]
    fn samples_pass_unchanged_while_the_clocks_agree() {
        let mut heard = Vec::new();
        Rig::new(1.0, 441).run(10.0, &tone(), |sample| heard.push(sample));
        let start = heard.iter().position(|&sample| sample != 0).unwrap();
        let made = tone().into_iter().step_by(2).cycle();
        assert!(heard[start..].iter().zip(made).skip(735).all(|(heard, made)| *heard == made));
    }

    #[test]
    fn a_pause_gives_silence_without_a_click_and_leaves_no_delay() {
        let (mut rig, mut heard) = (Rig::new(1.0, 441), Vec::new());
        for (end, samples) in [(1.0, tone()), (2.0, vec![]), (3.0, tone())] {
            rig.run(end, &samples, |sample| heard.push(sample));
        }
        assert!(heard[48_000..88_000].iter().all(|&sample| sample == 0));
        assert!(heard[93_000..].iter().all(|&sample| sample > 5900));
        assert!(heard.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 500));
        assert!(rig.delays.1 < 40.0);
    }

    #[test]
    fn a_device_that_stalled_does_not_play_its_backlog() {
        let mut rig = Rig::new(1.0, 441);
        rig.run(1.0, &tone(), |_| {});
        rig.pulls += 500;
        rig.run(6.05, &tone(), |_| {});
        rig.delays.1 = 0.0;
        rig.run(7.0, &tone(), |sample| assert!(sample > 5900));
        assert!(rig.delays.1 < 40.0);
    }

    #[test]
    fn the_volume_scales_the_sound() {
        let (mut rig, mut loudest) = (Rig::new(1.0, 441), 0);
        rig.stream.volume = 0.25;
        rig.run(1.0, &tone(), |_| {});
        rig.run(2.0, &tone(), |sample| loudest = loudest.max(sample));
        assert_eq!(loudest, 3500);
    }
}
