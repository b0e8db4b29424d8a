//! `effect` statements, and the effects that notes are played with.

use std::collections::BTreeMap;

use cartwheel_machine::cart::Fault;

use super::layout::{Effect, Envelope};
use super::slots::Slots;
use super::waves::Waves;
use super::words::{self, Statement, Word, Words};
use super::{envelope, pitch, ready};

const SETTINGS: &str = "wave volume arp pitch sweep speed pan";
/// Each word of `pan`, with whether it mutes the left and the right.
pub(super) const PANS: [(&str, [bool; 2]); 4] =
    [("both", [false; 2]), ("left", [false, true]), ("right", [true, false]), ("none", [true; 2])];
const C4: u8 = 48;

pub(super) struct Effects {
    pub(super) waves: Waves,
    pub(super) slots: Slots<Effect>,
    /// Those that have been read so far, which later ones may start from.
    earlier: BTreeMap<u8, Effect>,
    /// The numbers of the ready effects that notes have used.
    borrowed: BTreeMap<String, u8>,
}

impl Effects {
    pub(super) fn read(waves: &[&Statement], statements: &[&Statement]) -> Result<Self, Fault> {
        let waves = Waves::read(waves)?;
        let (slots, numbers) = Slots::declare("effect", 0..=63, statements)?;
        let mut all = Self { waves, slots, earlier: BTreeMap::new(), borrowed: BTreeMap::new() };
        for (statement, number) in statements.iter().zip(numbers) {
            let effect = all.effect(statement.keyword, Words(&statement.body))?;
            all.slots.set(number, effect);
            all.earlier.insert(number, effect);
        }
        Ok(all)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.slots.named(name).is_some() || ready::find(&ready::EFFECTS, name).is_some()
    }

    pub(super) fn known(&self) -> impl Iterator<Item = String> {
        self.slots.names().into_values().chain(ready::EFFECTS.map(|it| it.0.into()))
    }

    /// An effect of the file's own goes before a ready one of the same name.
    pub(super) fn find(&mut self, word: Word) -> Result<u8, Fault> {
        if let Some(number) = self.slots.named(word.text).or(self.borrowed.get(word.text).copied())
        {
            return Ok(number);
        }
        let Some(effect) = self.ready_made(word)? else {
            return self.slots.find(word, &ready::EFFECTS);
        };
        let number = self.slots.share(effect).ok_or_else(|| word.fault(self.slots.full()))?;
        self.borrowed.insert(word.text.into(), number);
        Ok(number)
    }

    fn ready_made(&mut self, name: Word) -> Result<Option<Effect>, Fault> {
        let Some(text) = ready::find(&ready::EFFECTS, name.text) else { return Ok(None) };
        let body: Vec<_> = words::split(text, 0).iter().map(|word| name.with(word.text)).collect();
        self.effect(name, Words(&body)).map(Some)
    }

    /// The effect that `word` names as the one to start from.
    fn model(&mut self, word: Word) -> Result<Option<Effect>, Fault> {
        if pitch::parse(word.text).is_some() || words::is_among(word.text, SETTINGS) {
            return Ok(None);
        }
        match self.slots.named(word.text).and_then(|number| self.earlier.get(&number)) {
            Some(effect) => Ok(Some(*effect)),
            None => self.ready_made(word),
        }
    }

    fn effect(&mut self, keyword: Word, mut words: Words) -> Result<Effect, Fault> {
        let model = words.0.first().map_or(Ok(None), |first| self.model(*first))?;
        words.next_if(|_| model.is_some());
        let mut effect = model.unwrap_or(Effect { key: C4, ..Effect::default() });
        let mut given = Vec::new();
        while let Some(word) = words.next() {
            let part = self.setting(word, &mut words, &mut effect)?;
            if given.contains(&part) {
                return Err(word.fault(format!("this effect already has its {part}")));
            }
            given.push(part);
        }
        if model.is_none() && !given.contains(&"wave") {
            effect.wave.steps.fill(self.waves.find(keyword.with("square"))?);
        }
        Ok(effect)
    }

    /// Returns the part of the effect that it has set.
    fn setting(
        &mut self,
        word: Word,
        words: &mut Words,
        effect: &mut Effect,
    ) -> Result<&'static str, Fault> {
        if let Some((semitones, octave)) = pitch::parse(word.text) {
            let octave =
                octave.ok_or_else(|| word.expected("a note with its octave, like `c4`"))?;
            effect.key = pitch::playable(semitones + 12 * octave, word.place)?;
            return Ok("note");
        }
        Ok(match word.text {
            "wave" => {
                effect.wave = self.wave_envelope(word, words)?;
                "wave"
            }
            "volume" => {
                effect.volume = numeric(word, words, |word| {
                    Ok(envelope::numbers(word, "a volume", 0..=15)?
                        .iter()
                        .map(|it| 15 - it)
                        .collect())
                })?;
                "volume"
            }
            "arp" => {
                (effect.arpeggio, effect.arpeggio_falls) = arpeggio(word, words)?;
                "arp"
            }
            "pitch" | "sweep" => {
                effect.sweeps = word.text == "sweep";
                effect.pitch = numeric(word, words, |it| envelope::numbers(it, "a step", -8..=7))?;
                "pitch or sweep"
            }
            "speed" => {
                effect.speed = words.number_after(word, "a speed", -4..=3)? as i8;
                "speed"
            }
            "pan" => {
                let side = words.after(word, "`left` or `right`")?;
                let found = PANS.iter().find(|(name, _)| *name == side.text);
                effect.mutes = found.ok_or_else(|| side.unknown("side", PANS.map(|it| it.0)))?.1;
                "pan"
            }
            name if self.waves.has(name) => {
                effect.wave = Envelope::default();
                effect.wave.steps.fill(self.waves.find(word)?);
                "wave"
            }
            name if self.has(name) => {
                let cause =
                    "the effect to start from comes first, and is ready-made or stands above";
                return Err(word.fault(cause));
            }
            _ if word.is_number() => {
                return Err(word.expected("a word such as `volume` or `arp` before the numbers"));
            }
            _ => {
                let waves = ready::WAVES.iter().map(|it| it.0);
                let words = SETTINGS.split(' ').chain(waves).map(String::from);
                let own = self.waves.slots.names().into_values().chain(self.known());
                return Err(word.unknown("word", words.chain(own)));
            }
        })
    }

    fn wave_envelope(&mut self, keyword: Word, words: &mut Words) -> Result<Envelope, Fault> {
        let is_value =
            |word: Word| pitch::parse(word.text).is_none() && !words::is_among(word.text, SETTINGS);
        envelope::read(keyword, words, is_value, |word| {
            if !word.is_number() {
                return Ok(vec![self.waves.find(word)?.into()]);
            }
            let numbers = envelope::numbers(word, "the wave's number", 0..=15)?;
            for number in &numbers {
                self.waves.find(word.with(&number.to_string()))?;
            }
            Ok(numbers)
        })
    }
}

fn numeric(
    keyword: Word,
    words: &mut Words,
    steps: impl FnMut(Word) -> Result<Vec<i32>, Fault>,
) -> Result<Envelope, Fault> {
    envelope::read(keyword, words, |word| word.is_number(), steps)
}

/// Also returns whether it falls, which one bit says for all of its steps.
fn arpeggio(keyword: Word, words: &mut Words) -> Result<(Envelope, bool), Fault> {
    let (mut rises, mut falls) = (false, false);
    let envelope = numeric(keyword, words, |word| {
        let steps = envelope::numbers(word, "semitones", -15..=15)?;
        rises |= steps.iter().any(|step| *step > 0);
        falls |= word.text.contains('-');
        if rises && falls {
            let cause = "an `arp` stays above the note or below it: move the note to its lowest";
            return Err(word.fault(cause));
        }
        Ok(steps.into_iter().map(i32::abs).collect())
    })?;
    Ok((envelope, falls))
}
