//! Playing one effect or track by itself, on a sequencer and synthesiser that no console owns.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::{Cue, Effect, Latch, Sequencer, Synth, Voice};
use crate::cart::{Bank, Region};
use crate::ram::{self, Ram, is_zero};
use crate::text::unknown;

/// At the slowest speed, every envelope has reached its end or its loop after so many frames.
const SETTLED: u32 = 30 * 5;
const LONGEST_LOOP: u32 = 15 * 5;
/// Where an effect that never falls silent is cut, and a track that goes on for longer.
const EFFECT_FRAMES: u32 = 3 * 60;
const TRACK_FRAMES: u32 = 10 * 60 * 60;

/// The two kinds of thing that a cart plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoundKind {
    /// What `sfx` plays.
    Effect,
    /// What `music` plays.
    Track,
}

impl SoundKind {
    /// How many of them a bank holds.
    pub fn count(self) -> u8 {
        match self {
            Self::Effect => 64,
            Self::Track => 8,
        }
    }
}

impl fmt::Display for SoundKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Effect { "effect" } else { "track" })
    }
}

/// What effects and tracks are called, by their numbers. No name is used twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SoundNames {
    pub effects: BTreeMap<u8, String>,
    pub tracks: BTreeMap<u8, String>,
}

/// A copy of one bank's effects and tracks, with their names.
#[derive(Clone)]
pub struct Sounds {
    ram: Ram,
    names: SoundNames,
}

impl Sounds {
    pub fn in_ram(ram: Ram, names: SoundNames) -> Self {
        Self { ram, names }
    }

    pub fn of_bank(bank: &Bank, names: SoundNames) -> Self {
        let regions = [Region::Waves, Region::Effects, Region::Patterns, Region::Tracks];
        let mut ram = Ram::default();
        ram[ram::WAVES..ram::MUSIC_STATE]
            .copy_from_slice(&regions.map(|it| bank.region(it)).concat());
        Self { ram, names }
    }

    fn names(&self, kind: SoundKind) -> &BTreeMap<u8, String> {
        if kind == SoundKind::Effect { &self.names.effects } else { &self.names.tracks }
    }

    /// The name that a `.sound` file gave it.
    pub fn name(&self, kind: SoundKind, number: u8) -> Option<&str> {
        self.names(kind).get(&number).map(String::as_str)
    }

    /// Whether there is anything in that place.
    pub fn has(&self, kind: SoundKind, number: u8) -> bool {
        let index = usize::from(number);
        let data = || match kind {
            SoundKind::Effect => &self.ram[ram::EFFECTS + 66 * index..][..66],
            SoundKind::Track => &self.ram[ram::TRACKS + 51 * index..][..48],
        };
        number < kind.count() && (self.name(kind, number).is_some() || !is_zero(data()))
    }

    /// The number that a name or a numeral stands for.
    ///
    /// # Errors
    /// If there is no such thing. The message offers the nearest name.
    pub fn find(&self, kind: SoundKind, word: &str) -> Result<u8, String> {
        let (names, last) = (self.names(kind), kind.count() - 1);
        if let Some((&number, _)) = names.iter().find(|(_, name)| *name == word) {
            return Ok(number);
        }
        match word.parse::<i128>() {
            Ok(number) if (0..=last.into()).contains(&number) => Ok(number as u8),
            Ok(number) => Err(format!("there is no {kind} {number}: they go from 0 to {last}")),
            Err(_) if names.is_empty() => Err(format!(
                "{}; these have no names, so give a number from 0 to {last}",
                unknown(&kind.to_string(), word, names.values())
            )),
            Err(_) => Err(unknown(&kind.to_string(), word, names.values())),
        }
    }

    /// Plays it as `sfx(number)` or `music(number)` would: an effect until it falls silent, and a
    /// track until it ends or comes to a row for the second time.
    ///
    /// # Panics
    /// If `number` is not below [`SoundKind::count`].
    pub fn audition(&self, kind: SoundKind, number: u8) -> Audition {
        assert!(number < kind.count(), "there is no {kind} {number}");
        let mut deck = Deck { ram: self.ram.clone(), sequencer: Sequencer::default() };
        deck.start(kind, number);
        let (frames, is_cut) = match kind {
            SoundKind::Effect => deck.clone().effect_length(),
            SoundKind::Track => deck.clone().track_length(),
        };
        Audition { deck, synth: Box::default(), frames, is_cut }
    }
}

/// A sequencer, and the RAM that it works in.
#[derive(Clone)]
struct Deck {
    ram: Ram,
    sequencer: Sequencer,
}

impl Deck {
    fn start(&mut self, kind: SoundKind, number: u8) {
        let Self { ram, sequencer } = self;
        sequencer.silence(ram);
        if kind == SoundKind::Effect {
            let effect = Effect::read(ram, number);
            let (key, speed) = (effect.key(), effect.speed());
            let voice =
                Voice { effect: Some(number), key, speed, volumes: [15; 2], frames_played: 0 };
            sequencer.sfx(ram, 0, voice, -1);
        } else {
            let (track, looped, sustain) = (number.into(), false, false);
            let cue = Cue { track, block: 0, row: 0, looped, sustain, tempo: -1, speed: -1 };
            sequencer.music(ram, &cue);
        }
    }

    fn advance(&mut self) -> &Ram {
        self.sequencer.advance(&mut self.ram);
        &self.ram
    }

    /// In frames, and whether that cuts it short.
    fn effect_length(mut self) -> (u32, bool) {
        let is_heard = |_: &u32| self.advance()[ram::SOUND_REGISTERS + 1] >> 4 > 0;
        let last = (1..=SETTLED + LONGEST_LOOP).filter(is_heard).fold(0, u32::max);
        if last > SETTLED { (EFFECT_FRAMES, true) } else { (last, false) }
    }

    fn track_length(mut self) -> (u32, bool) {
        let (mut visited, mut before) = (HashSet::new(), None);
        let end = (0..TRACK_FRAMES).find(|_| {
            let place @ [track, ..] = *self.advance().array::<3>(ram::MUSIC_STATE);
            track == 0xFF || before.replace(place) != Some(place) && !visited.insert(place)
        });
        (end.unwrap_or(TRACK_FRAMES), end.is_none())
    }
}

/// An effect or a track that is being played. Each item is a frame's 735 pairs of samples at
/// 44,100 Hz, left first.
pub struct Audition {
    deck: Deck,
    synth: Box<Synth>,
    /// How many are left.
    frames: u32,
    /// Whether it would go on past [`EFFECT_FRAMES`] or [`TRACK_FRAMES`].
    is_cut: bool,
}

impl Audition {
    /// What is left of it, as `0.25 s` or `1:04`, with a word if it is cut.
    pub fn length(&self) -> String {
        let seconds = (self.frames + 30) / 60;
        let time = match seconds {
            ..60 => format!("{:.2} s", f64::from(self.frames) / 60.0),
            _ => format!("{}:{:02}", seconds / 60, seconds % 60),
        };
        if self.is_cut { format!("goes on; cut at {time}") } else { time }
    }
}

impl Iterator for Audition {
    type Item = Vec<i16>;

    fn next(&mut self) -> Option<Vec<i16>> {
        self.frames = self.frames.checked_sub(1)?;
        self.synth.play_frame(&Latch::take(self.deck.advance()));
        Some(self.synth.samples().into())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.frames as usize, Some(self.frames as usize))
    }
}

impl ExactSizeIterator for Audition {}
