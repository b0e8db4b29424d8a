//! Sound as text: the `.sound` notation of docs/sound.md.
//!
//! A file must give the same bytes in every release. That covers the ready sounds, the order in
//! which numbers are handed out, and how a tune is cut into patterns.

mod capitals;
mod effects;
mod envelope;
mod layout;
mod notes;
mod patterns;
pub(crate) mod pitch;
mod ready;
mod slots;
mod tracks;
mod tune;
mod waves;
mod words;
mod write;

#[cfg(test)]
mod tests;

use cartwheel_machine::cart::{Bank, Fault};
use cartwheel_machine::encoding::read_text;
use cartwheel_machine::ram;
use cartwheel_machine::sound::SoundNames;

use crate::lua_data;
use effects::Effects;
use notes::Phrases;
use words::{Kind, Statement};
pub use write::write;

/// The largest file, in bytes. No bank is written as more than half of it.
pub const SIZE_LIMIT: usize = 1 << 20;

pub struct Sound {
    /// Only its waves, effects, patterns and tracks are set.
    pub bank: Bank,
    pub names: SoundNames,
}

/// The Lua source of a table from each name to its number.
pub fn module(names: &SoundNames) -> Vec<u8> {
    let field = |(number, name): (&u8, &String)| match lua_data::is_name(name) {
        false => format!("  [\"{name}\"] = {number},\n"),
        true => format!("  {name} = {number},\n"),
    };
    let fields: String = names.effects.iter().chain(&names.tracks).map(field).collect();
    format!("return {{\n{fields}}}\n").into_bytes()
}

pub fn read(file: &[u8], warnings: &mut Vec<Fault>) -> Result<Sound, Fault> {
    if file.len() > SIZE_LIMIT {
        let limit = SIZE_LIMIT >> 20;
        return Err(format!("it is over the size limit for a .sound file, {limit} MB").into());
    }
    let text = read_text(file)?;
    let text = capitals::lowered(&String::from_utf8_lossy(&text));
    let statements = words::statements(&text)?;
    let all = |kind| statements.iter().filter(|it| it.kind == kind).collect::<Vec<_>>();

    let mut effects = Effects::read(&all(Kind::Wave), &all(Kind::Effect))?;
    let mut phrases = Phrases::read(&all(Kind::Phrase), &mut effects)?;
    let mut patterns = patterns::read(&all(Kind::Pattern), &mut phrases, &mut effects)?;
    for statement in all(Kind::Leftover) {
        patterns::add_leftovers(&mut patterns, statement)?;
    }
    let tracks = tracks::read(&statements, &mut phrases, &mut effects, &mut patterns, warnings)?;

    let mut bytes = Vec::new();
    bytes.extend(effects.waves.slots.all().flatten());
    bytes.extend(effects.slots.all().flat_map(|effect| effect.bytes()));
    bytes.extend(patterns.all().flat_map(|pattern| pattern.bytes()));
    bytes.extend(tracks.all().flat_map(|track| track.bytes()));
    for statement in all(Kind::Poke) {
        poke(statement, &mut bytes)?;
    }
    let names = SoundNames { effects: effects.slots.names(), tracks: tracks.names() };
    Ok(Sound { bank: layout::bank_of(&bytes), names })
}

/// `poke 0x10121: 0x40`, for the few bits that nothing else can say.
fn poke(statement: &Statement, bytes: &mut [u8]) -> Result<(), Fault> {
    let number = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => usize::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    };
    let (first, last) = (ram::WAVES, ram::WAVES + bytes.len() - 1);
    let outside = format!("the sound data lies at the addresses {first:#x} to {last:#x}");
    let address = statement.only_label("an address")?;
    let start = number(address.text).filter(|it| (first..=last).contains(it));
    let start = start.ok_or_else(|| address.fault(&outside))? - first;
    for (at, word) in (start..).zip(&statement.body) {
        let byte = number(word.text).and_then(|it| u8::try_from(it).ok());
        *bytes.get_mut(at).ok_or_else(|| word.fault(&outside))? =
            byte.ok_or_else(|| word.expected("a byte from 0 to 0xff"))?;
    }
    Ok(())
}
