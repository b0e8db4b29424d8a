//! One voice playing one effect through its four envelopes.

use super::REGISTER_SIZE;
use crate::ram::{self, Ram, nibble};

const LAST_KEY: i32 = 103;

/// The frequency of each key in Hz; key 57 is 440.
const FREQUENCIES: [i32; LAST_KEY as usize + 1] = {
    const SEMITONE: f64 = 1.059_463_094_359_295_3;
    let mut table = [0; _];
    let (mut key, mut hertz) = (0, 16.351_597_831_287_414);
    while key < table.len() {
        table[key] = (hertz + 0.5) as i32;
        key += 1;
        hertz *= SEMITONE;
    }
    table
};

pub(super) fn frequency(key: i32) -> i32 {
    FREQUENCIES[key.clamp(0, LAST_KEY) as usize]
}

/// An effect as it stands in RAM.
pub struct Effect([u8; 66]);

impl Effect {
    /// `id` is at most 63.
    pub fn read(ram: &Ram, id: u8) -> Self {
        Self(*ram.array(ram::EFFECTS + 66 * usize::from(id)))
    }

    pub fn key(&self) -> i32 {
        i32::from(self.0[61] & 15) + 12 * i32::from(self.0[60] & 7)
    }

    pub fn speed(&self) -> i32 {
        i32::from((self.0[60] << 1) as i8 >> 5)
    }

    fn has(&self, byte: usize, bit: u8) -> bool {
        self.0[byte] >> bit & 1 == 1
    }

    /// The step that each of the wave, volume, arpeggio and pitch envelopes is on.
    fn steps(&self, position: u64) -> [u8; 4] {
        std::array::from_fn(|envelope| {
            let [start, size] =
                [0, 1].map(|half| u64::from(nibble(&self.0[62..], 2 * envelope + half)));
            match size {
                0 => position.min(29) as u8,
                _ if position < start => position as u8,
                _ => (start + (position - start) % size) as u8,
            }
        })
    }

    fn field(&self, step: u8, field: usize) -> u8 {
        nibble(&self.0, 4 * usize::from(step) + field)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Voice {
    /// `None` while the voice is idle.
    pub effect: Option<u8>,
    pub key: i32,
    /// From -4 to 3.
    pub speed: i32,
    /// Left and right, from 0 to 15.
    pub volumes: [u8; 2],
    pub frames_played: u64,
}

impl Voice {
    /// Plays one frame at `key`, `bend` Hz higher. Returns the envelopes' steps, unless idle.
    pub(super) fn play(
        &mut self,
        ram: &mut Ram,
        channel: usize,
        key: i32,
        bend: i32,
    ) -> Option<[u8; 4]> {
        let effect = Effect::read(ram, self.effect?);
        let pace = u64::from(self.speed.unsigned_abs()) + 1;
        let position =
            if self.speed > 0 { self.frames_played * pace } else { self.frames_played / pace };
        self.frames_played += 1;
        let steps @ [wave_step, volume_step, arpeggio_step, pitch_step] = effect.steps(position);

        let volume = 15 - effect.field(volume_step, 0);
        if volume > 0 {
            let arpeggio =
                i32::from(effect.field(arpeggio_step, 2)) * if effect.has(60, 7) { -1 } else { 1 };
            let pitch = i32::from((effect.field(pitch_step, 3) << 4) as i8 >> 4)
                * if effect.has(60, 3) { 16 } else { 1 };
            let hertz = (frequency(key.wrapping_add(arpeggio)) + pitch + bend) as u16 & 0xFFF;

            let register = ram::SOUND_REGISTERS + REGISTER_SIZE * channel;
            *ram.array_mut(register) = (hertz | u16::from(volume) << 12).to_le_bytes();
            let wave = ram::WAVES + 16 * usize::from(effect.field(wave_step, 1));
            ram.copy_within(wave..wave + 16, register + 2);
            let side = |side: u8| {
                if effect.has(61, 4 + side) { 0 } else { self.volumes[usize::from(side)] }
            };
            ram[ram::STEREO + channel] = side(0) | side(1) << 4;
        }
        Some(steps)
    }
}
