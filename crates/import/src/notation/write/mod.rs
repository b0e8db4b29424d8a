//! A bank's sound as the text that gives it back, byte for byte.

mod notes;
mod series;

use std::collections::BTreeSet;

use cartwheel_machine::cart::{Bank, Region};
use cartwheel_machine::ram::{self, nibble};
use cartwheel_machine::sound::SoundNames;

use super::effects::PANS;
use super::layout::{Effect, Envelope, Pattern, Track, Wave, bytes_of};
use super::words::is_name;
use super::{pitch, read, ready, waves};

const WIDTH: usize = 100;

/// SoundNames that the notation would refuse are left out.
pub fn write(bank: &Bank, names: &SoundNames) -> Vec<u8> {
    let mut text = Data::new(bank, names).text();
    // Whatever the words could not say shows as a difference.
    let said =
        read(text.as_bytes(), &mut Vec::new()).map(|sound| sound.bank).unwrap_or_else(|_| {
            text.clear();
            Bank::default()
        });
    let pairs = (ram::WAVES..).zip(bytes_of(bank).into_iter().zip(bytes_of(&said)));
    let poke = |(address, (wanted, said))| {
        (wanted != said).then(|| format!("poke {address:#x}: {wanted:#04x}\n"))
    };
    let text = paragraphs([text, pairs.filter_map(poke).collect()]);
    // An empty file would get a warning.
    if text.is_empty() { b"-- No waves, effects or tracks.\n".into() } else { text.into_bytes() }
}

struct Data {
    waves: Vec<Wave>,
    effects: Vec<Effect>,
    /// Pattern 1 comes first.
    patterns: Vec<Pattern>,
    tracks: Vec<Track>,
    names: SoundNames,
}

impl Data {
    fn new(bank: &Bank, names: &SoundNames) -> Self {
        let (mut names, mut seen) = (names.clone(), BTreeSet::new());
        for names in [&mut names.effects, &mut names.tracks] {
            names.retain(|_, name| is_name(name) && seen.insert(name.clone()));
        }
        let [waves, effects, patterns, tracks] =
            [Region::Waves, Region::Effects, Region::Patterns, Region::Tracks]
                .map(|it| bank.region(it));
        Self {
            waves: waves.as_chunks().0.to_vec(),
            effects: effects.as_chunks().0.iter().map(Effect::from_bytes).collect(),
            patterns: patterns.as_chunks().0.iter().map(Pattern::from_bytes).collect(),
            tracks: tracks.as_chunks().0.iter().map(Track::from_bytes).collect(),
            names,
        }
    }

    /// Each thing that is not blank, or has a name, or is used by another.
    fn text(&self) -> String {
        let orders = self.tracks.iter().flat_map(|track| track.orders.into_iter().flatten());
        let patterns = listed(1, &self.patterns, orders);
        let notes = self.patterns.iter().flat_map(|it| it.0).filter(|row| row.key().is_some());
        let named = self.names.effects.keys().copied();
        let effects = listed(0, &self.effects, notes.map(|row| row.effect).chain(named));
        let waves = listed(0, &self.waves, effects.iter().flat_map(|(_, it)| it.wave.steps));
        let tracks = listed(0, &self.tracks, self.names.tracks.keys().copied());

        let shapes: Vec<_> =
            ready::WAVES.iter().map(|it| (it.0, waves::ready_made(it.0))).collect();
        let shape = |wave: Wave| shapes.iter().find(|it| it.1 == Some(wave)).map(|it| it.0);
        // A ready wave's name stands for the first wave of its shape.
        let wave_name = |number: u8| {
            let wave = self.waves[usize::from(number)];
            shape(wave).filter(|_| waves.iter().find(|it| it.1 == wave) == Some(&(number, wave)))
        };
        let wave = |&(number, wave): &(u8, Wave)| {
            let levels: Vec<_> = (0..32).map(|at| i32::from(nibble(&wave, at))).collect();
            let body = shape(wave).map_or_else(|| series::numbers(&levels), String::from);
            format!("wave {number}: {body}\n")
        };
        let leftovers = patterns.iter().map(|(number, it)| notes::leftovers(*number, it));
        let mut parts = vec![
            waves.iter().map(wave).collect(),
            effects.iter().map(|(number, it)| self.effect(*number, it, &wave_name)).collect(),
        ];
        parts.extend(tracks.iter().map(|(number, it)| self.track(*number, it)));
        parts.push(patterns.iter().map(|(number, it)| notes::pattern(*number, it, self)).collect());
        parts.push(match leftovers.collect::<String>() {
            lines if lines.is_empty() => lines,
            lines => format!("-- What the editor left in rows where it is not heard.\n{lines}"),
        });
        paragraphs(parts)
    }

    fn effect(
        &self,
        number: u8,
        effect: &Effect,
        wave_name: &dyn Fn(u8) -> Option<&'static str>,
    ) -> String {
        let sign = if effect.arpeggio_falls { -1 } else { 1 };
        let numbers = |envelope: &Envelope, value: &dyn Fn(i32) -> i32| {
            series::envelope(envelope, |steps| {
                series::numbers(
                    &steps.iter().map(|step| value(i32::from(*step))).collect::<Vec<_>>(),
                )
            })
        };
        let wave = |number| wave_name(number).map_or_else(|| number.to_string(), String::from);
        let mut parts = vec![
            pitch::name(effect.key.into()),
            format!("wave {}", series::envelope(&effect.wave, |steps| series::runs(steps, wave))),
            format!("volume {}", numbers(&effect.volume, &|step| 15 - step)),
        ];
        if effect.arpeggio != Envelope::default() || effect.arpeggio_falls {
            let mut steps = numbers(&effect.arpeggio, &|step| sign * step);
            if effect.arpeggio_falls && !steps.contains('-') {
                steps = steps.replacen('0', "-0", 1);
            }
            parts.push(format!("arp {steps}"));
        }
        if effect.pitch != Envelope::default() || effect.sweeps {
            let word = if effect.sweeps { "sweep" } else { "pitch" };
            parts.push(format!("{word} {}", numbers(&effect.pitch, &|step| (step ^ 8) - 8)));
        }
        parts.extend((effect.speed != 0).then(|| format!("speed {}", effect.speed)));
        let pan = PANS[1..].iter().find(|(_, mutes)| *mutes == effect.mutes);
        parts.extend(pan.map(|(side, _)| format!("pan {side}")));
        wrapped(head("effect", number, self.names.effects.get(&number)), &parts, ",")
    }

    fn track(&self, number: u8, track: &Track) -> String {
        let mut parts = vec![format!("tempo {}", track.tempo)];
        parts.extend((track.speed != 6).then(|| format!("speed {}", track.speed.max(0))));
        parts.extend((track.rows != 64).then(|| format!("rows {}", track.rows.max(1))));
        let mut text = wrapped(head("track", number, self.names.tracks.get(&number)), &parts, ",");
        let used = track.orders.iter().filter_map(|order| order.iter().rposition(|it| *it != 0));
        let blocks = used.max().map_or(0, |last| last + 1);
        for (channel, order) in track.orders.iter().enumerate().filter(|it| *it.1 != [0; _]) {
            let cell = |pattern: &u8| match pattern {
                1..=60 => format!(" {pattern:2}"),
                _ => "  -".into(),
            };
            let cells: String = order[..blocks].iter().map(cell).collect();
            text += &format!("  order {channel}:{cells}\n");
        }
        text
    }
}

/// The items that are not blank or whose numbers are `wanted`, with their numbers from `first`.
fn listed<T: Copy + Default + PartialEq>(
    first: u8,
    items: &[T],
    wanted: impl Iterator<Item = u8>,
) -> Vec<(u8, T)> {
    let wanted: BTreeSet<_> = wanted.collect();
    let all = (first..).zip(items.iter().copied());
    all.filter(|(number, item)| *item != T::default() || wanted.contains(number)).collect()
}

fn head(kind: &str, number: u8, name: Option<&String>) -> String {
    format!("{kind} {number}{}:", name.map(|name| format!(" {name}")).unwrap_or_default())
}

/// A statement whose lines are broken between `parts`, each but the last of which ends in `joint`.
fn wrapped(head: String, parts: &[String], joint: &str) -> String {
    let (mut width, mut text) = (head.len(), head);
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            text += joint;
            if width + 1 + part.len() > WIDTH {
                text += "\n   ";
                width = 3;
            }
        }
        text += &format!(" {part}");
        width += 1 + part.len() + joint.len();
    }
    text + "\n"
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
