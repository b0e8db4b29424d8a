//! `wave` statements, and the waves that effects name.

use cartwheel_machine::cart::Fault;
use cartwheel_machine::ram::set_nibble;

use super::layout::Wave;
use super::slots::Slots;
use super::words::{self, Statement, Word};
use super::{envelope, ready};

pub(super) struct Waves {
    pub(super) slots: Slots<Wave>,
}

impl Waves {
    pub(super) fn read(statements: &[&Statement]) -> Result<Self, Fault> {
        let (mut slots, numbers) = Slots::declare("wave", 0..=15, statements)?;
        for (statement, number) in statements.iter().zip(numbers) {
            let wave = match statement.body[..] {
                [name] if words::is_name(name.text) => ready_made(name.text)
                    .ok_or_else(|| name.unknown("wave", ready::WAVES.map(|it| it.0)))?,
                _ => levels(statement.keyword, &statement.body)?,
            };
            slots.set(number, wave);
        }
        Ok(Self { slots })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.slots.named(name).is_some() || ready::find(&ready::WAVES, name).is_some()
    }

    /// A wave of the file's own goes before a ready one of the same name.
    pub(super) fn find(&mut self, word: Word) -> Result<u8, Fault> {
        match ready_made(word.text).filter(|_| self.slots.named(word.text).is_none()) {
            Some(wave) => self.slots.share(wave).ok_or_else(|| word.fault(self.slots.full())),
            None => self.slots.find(word, &ready::WAVES),
        }
    }
}

pub(super) fn ready_made(name: &str) -> Option<Wave> {
    let body = words::split(ready::find(&ready::WAVES, name)?, 0);
    levels(body[0], &body).ok()
}

/// Fewer than 32 levels are stretched to fill the wave.
fn levels(keyword: Word, body: &[Word]) -> Result<Wave, Fault> {
    let mut levels = Vec::new();
    for &word in body {
        levels.extend(envelope::held(word, |word| envelope::numbers(word, "a level", 0..=15))?);
        if levels.len() > 32 {
            return Err(
                word.fault(format!("this makes {} levels, and a wave has 32", levels.len()))
            );
        }
    }
    if !levels.len().is_power_of_two() {
        let count = levels.len();
        return Err(keyword.fault(format!("a wave has 32, 16, 8, 4 or 2 levels, not {count}")));
    }
    let mut wave = Wave::default();
    (0..32).for_each(|at| set_nibble(&mut wave, at, levels[at * levels.len() / 32] as u8));
    Ok(wave)
}
