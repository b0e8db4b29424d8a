//! The four oscillators and the PCM channel: from latched registers to changes of level.

use super::steps::{CYCLES_PER_FRAME, SAMPLES_PER_FRAME, StepBuffer};
use super::{CHANNELS, Latch, PCM_SIZE, REGISTER_SIZE};
use crate::ram::nibble;

#[derive(Clone, Copy, Default)]
struct Oscillator {
    phase: u32,
    /// The cycle of the next update, from the start of the frame.
    due: u32,
    levels: [i32; 2],
}

#[derive(Clone)]
pub struct Synth {
    oscillators: [Oscillator; CHANNELS],
    pcm_levels: [i32; 2],
    buffer: StepBuffer,
    samples: [i16; 2 * SAMPLES_PER_FRAME],
}

impl Default for Synth {
    fn default() -> Self {
        Self {
            oscillators: Default::default(),
            pcm_levels: [0; 2],
            buffer: StepBuffer::default(),
            samples: [0; _],
        }
    }
}

impl Synth {
    /// The last frame's samples, left and right in turn.
    pub fn samples(&self) -> &[i16] {
        &self.samples
    }

    pub fn play_frame(&mut self, latch: &Latch) {
        let registers = latch.registers.as_chunks::<REGISTER_SIZE>().0;
        for ((oscillator, register), stereo) in
            self.oscillators.iter_mut().zip(registers).zip(latch.stereo)
        {
            oscillator.run(register, [stereo & 15, stereo >> 4].map(i32::from), &mut self.buffer);
        }
        for (sample, cycle) in
            latch.pcm.iter().zip((0..).step_by(CYCLES_PER_FRAME as usize / PCM_SIZE))
        {
            let level = i32::from(*sample) * 32767 / 255 / 5;
            self.buffer.step(cycle, &mut self.pcm_levels, [level; 2]);
        }
        self.buffer.finish_frame(&mut self.samples);
    }
}

impl Oscillator {
    fn run(&mut self, register: &[u8; REGISTER_SIZE], gains: [i32; 2], buffer: &mut StepBuffer) {
        let [low, high, wave @ ..] = register;
        let (hertz, volume) = (u32::from(*low) | u32::from(high & 15) << 8, i32::from(high >> 4));
        let noise_taps =
            if *wave == [0; 16] { Some(0x12000) } else { (*wave == [0xFF; 16]).then_some(0x14) };
        let cycles_per_hertz: u32 = if noise_taps.is_some() { 130_560 } else { 65_280 };
        let period =
            cycles_per_hertz.checked_div(hertz).map_or(4096, |cycles| (cycles - 1).clamp(10, 4096));
        if noise_taps.is_some() {
            self.phase = self.phase.max(1);
        }
        while self.due < CYCLES_PER_FRAME {
            let (phase, odd) = (self.phase, self.phase & 1);
            let levels = if let Some(taps) = noise_taps {
                self.phase = (phase / 2) ^ (odd * taps);
                gains.map(|gain| gain * 32767 / 15 * volume / 75 * odd as i32)
            } else {
                self.phase = (phase + 1) % 32;
                let height = if phase < 32 { i32::from(nibble(wave, phase as usize)) } else { 0 };
                gains.map(|gain| height * 32767 / 15 * gain / 15 * volume / 75)
            };
            buffer.step(self.due, &mut self.levels, levels);
            self.due += period;
        }
        self.due -= CYCLES_PER_FRAME;
    }
}
