//! Effects, patterns and tracks as values, and their bits in a bank.

use std::array::from_fn;

use cartwheel_machine::cart::{Bank, Region};
use cartwheel_machine::ram::{nibble, set_nibble};

/// The regions of sound, which follow one another in RAM.
const REGIONS: [Region; 4] = [Region::Waves, Region::Effects, Region::Patterns, Region::Tracks];

pub(super) const STEPS: usize = 30;
pub(super) const ROWS: usize = 64;
pub(super) const BLOCKS: usize = 16;
pub(super) const CHANNELS: usize = 4;
/// The highest note, b7. The lowest is c0, key 0.
pub(super) const LAST_KEY: i32 = 95;

pub(super) fn bytes_of(bank: &Bank) -> Vec<u8> {
    REGIONS.map(|region| bank.region(region)).concat()
}

pub(super) fn bank_of(mut bytes: &[u8]) -> Bank {
    let mut bank = Bank::default();
    for region in REGIONS {
        let own;
        (own, bytes) = bytes.split_at(region.size());
        bank.region_mut(region).copy_from_slice(own);
    }
    bank
}

/// 32 levels, two to a byte.
pub(super) type Wave = [u8; 16];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Envelope {
    /// As they are stored, so a volume is 15 less its step.
    pub(super) steps: [u8; STEPS],
    pub(super) loop_start: usize,
    /// 0 for no loop.
    pub(super) loop_size: usize,
}

impl Envelope {
    fn at(&self, position: usize) -> u8 {
        self.steps[match self.loop_size {
            0 => position.min(STEPS - 1),
            _ if position < self.loop_start => position,
            size => self.loop_start + (position - self.loop_start) % size,
        }]
    }

    fn resumed_at(&self, position: usize) -> Self {
        let loop_start = self.loop_start.saturating_sub(position);
        let is_heard = |step| self.loop_size == 0 || step < loop_start + self.loop_size;
        let steps = from_fn(|step| if is_heard(step) { self.at(position + step) } else { 0 });
        Self { steps, loop_start, ..*self }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Effect {
    pub(super) volume: Envelope,
    pub(super) wave: Envelope,
    pub(super) arpeggio: Envelope,
    pub(super) pitch: Envelope,
    pub(super) key: u8,
    pub(super) speed: i8,
    pub(super) arpeggio_falls: bool,
    /// Whether the pitch envelope counts in steps of 16 Hz.
    pub(super) sweeps: bool,
    /// Left and right.
    pub(super) mutes: [bool; 2],
}

impl Effect {
    /// Bits that mean nothing are dropped, and so is a note above b.
    pub(super) fn from_bytes(bytes: &[u8; 66]) -> Self {
        let envelope = |field, loop_byte: usize| Envelope {
            steps: from_fn(|step| nibble(bytes, 4 * step + field)),
            loop_start: usize::from(bytes[loop_byte] & 15),
            loop_size: usize::from(bytes[loop_byte] >> 4),
        };
        Self {
            volume: envelope(0, 63),
            wave: envelope(1, 62),
            arpeggio: envelope(2, 64),
            pitch: envelope(3, 65),
            key: (bytes[61] & 15).min(11) + 12 * (bytes[60] & 7),
            speed: (bytes[60] << 1) as i8 >> 5,
            arpeggio_falls: bytes[60] & 0x80 != 0,
            sweeps: bytes[60] & 8 != 0,
            mutes: [0x10, 0x20].map(|bit| bytes[61] & bit != 0),
        }
    }

    pub(super) fn bytes(&self) -> [u8; 66] {
        let mut bytes = [0; _];
        let envelopes = [(self.volume, 63), (self.wave, 62), (self.arpeggio, 64), (self.pitch, 65)];
        for (field, (envelope, loop_byte)) in envelopes.into_iter().enumerate() {
            for (step, value) in envelope.steps.into_iter().enumerate() {
                set_nibble(&mut bytes, 4 * step + field, value);
            }
            bytes[loop_byte] = (envelope.loop_start | envelope.loop_size << 4) as u8;
        }
        let flags = u8::from(self.sweeps) << 3 | u8::from(self.arpeggio_falls) << 7;
        bytes[60] = (self.key / 12) | (self.speed as u8 & 7) << 4 | flags;
        bytes[61] = (self.key % 12) | u8::from(self.mutes[0]) << 4 | u8::from(self.mutes[1]) << 5;
        bytes
    }

    /// The effect that sounds as this one does from `frames` on, unless that is silence.
    pub(super) fn after(&self, frames: usize) -> Option<Self> {
        let pace = usize::from(self.speed.unsigned_abs()) + 1;
        let position = if self.speed > 0 { frames * pace } else { frames / pace };
        let [volume, wave, arpeggio, pitch] =
            [self.volume, self.wave, self.arpeggio, self.pitch].map(|it| it.resumed_at(position));
        let is_heard = (0..STEPS).any(|position| volume.at(position) != 15);
        is_heard.then_some(Self { volume, wave, arpeggio, pitch, ..*self })
    }
}

/// In the order of their codes, from 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Command {
    Volume,
    Chord,
    Goto,
    Slide,
    Pitch,
    Vibrato,
    Delay,
}

pub(super) const COMMANDS: [(&str, Command); 7] = [
    ("volume", Command::Volume),
    ("chord", Command::Chord),
    ("goto", Command::Goto),
    ("slide", Command::Slide),
    ("pitch", Command::Pitch),
    ("vibrato", Command::Vibrato),
    ("delay", Command::Delay),
];

impl Command {
    /// The value with which it does nothing, which is how each block starts.
    pub(super) fn off(self) -> u8 {
        match self {
            Self::Volume => 0xFF,
            Self::Pitch => 0x80,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Row {
    /// 0 for none, [`Row::STOP`], or 4 to 15 for c to b.
    pub(super) note: u8,
    pub(super) octave: u8,
    pub(super) effect: u8,
    pub(super) command: Option<Command>,
    /// The command's two digits, the first in the high half.
    pub(super) value: u8,
}

impl Row {
    pub(super) const STOP: u8 = 1;

    pub(super) fn key(self) -> Option<u8> {
        Some(self.note.checked_sub(4)? + 12 * self.octave)
    }

    pub(super) fn strike(&mut self, key: u8, effect: u8) {
        self.note = key % 12 + 4;
        self.octave = key / 12;
        self.effect = effect;
    }

    fn from_bytes([low, middle, high]: [u8; 3]) -> Self {
        Self {
            note: low & 15,
            octave: high >> 5,
            effect: middle >> 7 << 5 | high & 31,
            command: (middle >> 4 & 7).checked_sub(1).map(|index| COMMANDS[usize::from(index)].1),
            value: low & 0xF0 | middle & 15,
        }
    }

    fn bytes(self) -> [u8; 3] {
        let code = self.command.map_or(0, |command| command as u8 + 1);
        [
            self.note | self.value & 0xF0,
            self.value & 15 | code << 4 | self.effect >> 5 << 7,
            self.effect & 31 | self.octave << 5,
        ]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Pattern(pub(super) [Row; ROWS]);

impl Default for Pattern {
    fn default() -> Self {
        Self([Row::default(); _])
    }
}

impl Pattern {
    pub(super) fn from_bytes(bytes: &[u8; 192]) -> Self {
        Self(from_fn(|row| Row::from_bytes(bytes.as_chunks().0[row])))
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|row| row.bytes()).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Track {
    /// For each channel, its pattern in each block; 0 is none.
    pub(super) orders: [[u8; BLOCKS]; CHANNELS],
    pub(super) tempo: i32,
    pub(super) speed: i32,
    pub(super) rows: i32,
}

impl Default for Track {
    fn default() -> Self {
        Self::from_bytes(&[0; _])
    }
}

impl Track {
    pub(super) fn from_bytes(bytes: &[u8; 51]) -> Self {
        let block = |at| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], 0]);
        Self {
            orders: from_fn(|channel| from_fn(|at| (block(3 * at) >> (6 * channel)) as u8 & 63)),
            tempo: 150 + i32::from(bytes[48] as i8),
            speed: 6 + i32::from(bytes[50] as i8),
            rows: 64 - i32::from(bytes[49]),
        }
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let block = |at| self.orders.iter().rfold(0, |bits, it| bits << 6 | u32::from(it[at]));
        let blocks = (0..BLOCKS).flat_map(|at: usize| block(at).to_le_bytes().into_iter().take(3));
        blocks
            .chain([self.tempo - 150, 64 - self.rows, self.speed - 6].map(|it| it as u8))
            .collect()
    }
}
