//! Which number each effect, pattern and track of a bank has after an edit.
//!
//! Writing `track crypt:` above `track theme:` moves the theme from 0 to 1. A sound is known by its name. One that has
//! none, or has lost it, is known by what it plays, whatever the numbers of its waves, effects and patterns.

use std::collections::BTreeMap;

use super::SoundNames;
use crate::cart::{Bank, Region};
use crate::ram::{is_zero, nibble, set_nibble};

const WAVE_SIZE: usize = 16;
const EFFECT_SIZE: usize = 66;
const ENVELOPE_STEPS: usize = 30;
pub(super) const PATTERN_SIZE: usize = 192;
const TRACK_SIZE: usize = 51;
/// A track's sixteen blocks come first, and then its tempo, length and speed.
const BLOCKS_SIZE: usize = 48;
/// The bits of a pattern's row that hold the number of its effect.
const EFFECT_BITS: u32 = 63 << 15;

/// A bank's sound data, with its names.
#[derive(Clone, Copy)]
pub struct NamedBank<'a> {
    pub bank: &'a Bank,
    pub names: &'a SoundNames,
}

/// For each old number, the new one, or `None` if that sound was deleted.
pub struct Renumbering {
    pub(super) effects: Vec<Option<u8>>,
    /// These count from 0, where a track counts them from 1.
    pub(super) patterns: Vec<Option<u8>>,
    pub(super) tracks: Vec<Option<u8>>,
}

impl Renumbering {
    pub fn between(old: NamedBank, new: NamedBank) -> Self {
        let (old, new) = (Catalogue::of(old), Catalogue::of(new));
        Self {
            effects: renumber(&old.effects, &new.effects),
            patterns: renumber(&old.patterns, &new.patterns),
            tracks: renumber(&old.tracks, &new.tracks),
        }
    }
}

/// What there is under one number.
struct Entry<'a> {
    name: Option<&'a str>,
    /// A checksum of what it plays. `None` if its bytes are all zero, as those of an unused number are.
    content: Option<u32>,
}

struct Catalogue<'a> {
    effects: Vec<Entry<'a>>,
    patterns: Vec<Entry<'a>>,
    tracks: Vec<Entry<'a>>,
}

impl<'a> Catalogue<'a> {
    fn of(NamedBank { bank, names }: NamedBank<'a>) -> Self {
        let items = |region, size| bank.region(region).chunks(size);
        let effects = entries(items(Region::Effects, EFFECT_SIZE), Some(&names.effects), |it| {
            effect_content(it, bank.region(Region::Waves))
        });
        let patterns = entries(items(Region::Patterns, PATTERN_SIZE), None, |it| {
            pattern_content(it, &effects)
        });
        let tracks = entries(items(Region::Tracks, TRACK_SIZE), Some(&names.tracks), |it| {
            track_content(it, &patterns)
        });
        Self { effects, patterns, tracks }
    }
}

fn entries<'a, 'b>(
    items: impl Iterator<Item = &'b [u8]>,
    names: Option<&'a BTreeMap<u8, String>>,
    content: impl Fn(&[u8]) -> u32,
) -> Vec<Entry<'a>> {
    let entry = |(bytes, number): (&[u8], u8)| Entry {
        name: names.and_then(|names| names.get(&number)).map(String::as_str),
        content: (!is_zero(bytes)).then(|| content(bytes)),
    };
    items.zip(0..).map(entry).collect()
}

fn effect_content(effect: &[u8], waves: &[u8]) -> u32 {
    let (mut checksum, mut rest) = (crc32fast::Hasher::new(), effect.to_vec());
    for step in 0..ENVELOPE_STEPS {
        let wave = usize::from(nibble(effect, 4 * step + 1));
        checksum.update(&waves[WAVE_SIZE * wave..][..WAVE_SIZE]);
        set_nibble(&mut rest, 4 * step + 1, 0);
    }
    checksum.update(&rest);
    checksum.finalize()
}

fn pattern_content(pattern: &[u8], effects: &[Entry]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    for row in words(pattern) {
        checksum.update(&(row & !EFFECT_BITS).to_le_bytes());
        // Lower values are no note, and strike no effect.
        if row & 15 >= 4 {
            let effect = (row >> 15 & 1) << 5 | row >> 16 & 31;
            checksum.update(&effects[effect as usize].content.unwrap_or(0).to_le_bytes());
        }
    }
    checksum.finalize()
}

fn track_content(track: &[u8], patterns: &[Entry]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    for block in words(&track[..BLOCKS_SIZE]) {
        for channel in 0..super::CHANNELS {
            let number = (block >> (6 * channel) & 63) as usize;
            let content = number.checked_sub(1).and_then(|index| patterns.get(index)?.content);
            checksum.update(&content.unwrap_or(0).to_le_bytes());
        }
    }
    checksum.update(&track[BLOCKS_SIZE..]);
    checksum.finalize()
}

/// Rows and blocks take three bytes each.
fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&[low, middle, high]| u32::from_le_bytes([low, middle, high, 0]))
}

/// Pairs old entries with new ones, by the surest evidence first. No new entry is paired twice.
fn renumber(old: &[Entry], new: &[Entry]) -> Vec<Option<u8>> {
    let is_alike = |from: usize, to: usize| old[from].content == new[to].content;
    let is_used = |entry: &Entry| entry.name.is_some() || entry.content.is_some();
    let has_same_name =
        |from: usize, to: usize| old[from].name.is_some() && old[from].name == new[to].name;
    let is_untouched = |from: usize, to: usize| from == to && is_alike(from, to);
    let has_moved = |from: usize, to: usize| old[from].content.is_some() && is_alike(from, to);
    let is_edited_in_place = |from: usize, to: usize| from == to && is_used(&new[to]);
    let evidence: [&dyn Fn(usize, usize) -> bool; 4] =
        [&has_same_name, &is_untouched, &has_moved, &is_edited_in_place];

    let (mut numbers, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    for matches in evidence {
        for (from, number) in numbers.iter_mut().enumerate().filter(|(_, it)| it.is_none()) {
            if let Some(to) = (0..new.len()).find(|&to| !is_taken[to] && matches(from, to)) {
                *number = Some(to as u8);
                is_taken[to] = true;
            }
        }
    }
    numbers
}
