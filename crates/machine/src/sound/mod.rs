//! Sound: a sequencer that fills the registers each frame, and a synthesiser that plays them.
//! Both follow the algorithms of TIC-80, by Vadim Grigoruk.

mod audition;
mod music;
mod renumbering;
mod steps;
mod synth;
mod voice;

pub use audition::{Audition, SoundKind, SoundNames, Sounds};
pub use music::Cue;
pub use renumbering::{NamedBank, Renumbering};
pub use synth::Synth;
pub use voice::{Effect, Voice};

use crate::ram::{self, Ram};
use music::Music;

pub const CHANNELS: usize = 4;
const REGISTER_SIZE: usize = 18;
pub const PCM_SIZE: usize = 128;

/// What the synthesiser plays for one frame: a copy of three parts of RAM.
#[derive(Clone, PartialEq)]
pub struct Latch {
    registers: [u8; CHANNELS * REGISTER_SIZE],
    stereo: [u8; CHANNELS],
    pcm: [u8; PCM_SIZE],
}

impl Default for Latch {
    fn default() -> Self {
        Self { registers: [0; _], stereo: [0; _], pcm: [0; _] }
    }
}

impl Latch {
    pub fn take(ram: &Ram) -> Self {
        Self {
            registers: *ram.array(ram::SOUND_REGISTERS),
            stereo: *ram.array(ram::STEREO),
            pcm: *ram.array(ram::PCM),
        }
    }

    pub fn digest(&self) -> u32 {
        crc32fast::hash(&[&self.registers[..], &self.stereo, &self.pcm].concat())
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Sequencer {
    music: Music,
    effects: [EffectVoice; CHANNELS],
}

#[derive(Clone, Copy, Default, PartialEq)]
struct EffectVoice {
    voice: Voice,
    /// Counts down to 0; a negative one never ends.
    duration: i32,
}

impl Sequencer {
    pub fn sfx(&mut self, ram: &mut Ram, channel: usize, voice: Voice, duration: i32) {
        self.effects[channel] = EffectVoice { voice, duration };
        *envelope_positions(ram, channel) = [0xFF; 4];
    }

    pub fn music(&mut self, ram: &mut Ram, cue: &Cue) {
        self.music.start(ram, cue);
    }

    pub fn silence(&mut self, ram: &mut Ram) {
        self.music.stop(ram);
        for channel in 0..CHANNELS {
            self.sfx(ram, channel, Voice::default(), 0);
        }
    }

    /// Has all that is playing go on under its new number, and stops what was deleted. The two renumberings are those
    /// of the banks that the effects and the music in RAM came from.
    pub fn renumber(&mut self, ram: &mut Ram, effects: &Renumbering, music: &Renumbering) {
        self.music.renumber(ram, effects, music);
        for (channel, EffectVoice { voice, .. }) in self.effects.iter_mut().enumerate() {
            let Some(effect) = voice.effect else { continue };
            voice.effect = effects.effects[usize::from(effect)];
            if voice.effect.is_none() {
                *envelope_positions(ram, channel) = [0xFF; 4];
            }
        }
    }

    /// Rewrites the registers, stereo volumes and PCM buffer for a new frame.
    pub(crate) fn advance(&mut self, ram: &mut Ram) {
        *ram.array_mut(ram::SOUND_REGISTERS) = [0; CHANNELS * REGISTER_SIZE];
        *ram.array_mut(ram::PCM) = [0; PCM_SIZE];
        *ram.array_mut(ram::STEREO) = [0xFF; CHANNELS];
        self.music.advance(ram);
        for (channel, EffectVoice { voice, duration }) in self.effects.iter_mut().enumerate() {
            if voice.effect.is_some() {
                *duration -= i32::from(*duration > 0);
                let steps =
                    if *duration == 0 { None } else { voice.play(ram, channel, voice.key, 0) };
                *envelope_positions(ram, channel) = steps.unwrap_or([0xFF; 4]);
            }
        }
    }
}

fn envelope_positions(ram: &mut Ram, channel: usize) -> &mut [u8; 4] {
    ram.array_mut(ram::ENVELOPE_POSITIONS + 4 * channel)
}
