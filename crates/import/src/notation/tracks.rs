//! `track` statements, with the `voice` or `order` lines under them.

use cartwheel_machine::cart::Fault;
use cartwheel_machine::text::quote;

use super::effects::Effects;
use super::layout::{BLOCKS, CHANNELS, Pattern, ROWS, Track};
use super::notes::{Event, Pen, Phrases, Time, WHOLE};
use super::slots::Slots;
use super::tune::{Settings, Tune};
use super::words::{Kind, Statement, Word, Words};

pub(super) fn read(
    statements: &[Statement],
    phrases: &mut Phrases,
    effects: &mut Effects,
    patterns: &mut Slots<Pattern>,
    warnings: &mut Vec<Fault>,
) -> Result<Slots<Track>, Fault> {
    let (mut heads, mut parts) = (Vec::new(), Vec::<Vec<&Statement>>::new());
    for statement in statements {
        if statement.kind == Kind::Track {
            heads.push(statement);
            parts.push(Vec::new());
        } else if matches!(statement.kind, Kind::Voice | Kind::Order) {
            let cause = "this needs a track above it, such as `track theme: tempo 120`";
            parts.last_mut().ok_or_else(|| statement.keyword.fault(cause))?.push(statement);
        }
    }
    let (mut tracks, numbers) = Slots::declare("track", 0..=7, &heads)?;
    let mut tunes = Vec::new();
    for ((head, parts), number) in heads.iter().zip(&parts).zip(numbers) {
        if let Some(name) = head.labels.last().filter(|it| effects.slots.named(it.text).is_some()) {
            return Err(name.fault(format!("an effect is named {} too", quote(name.text))));
        }
        if let Some(odd) = parts.iter().find(|part| part.kind != parts[0].kind) {
            return Err(odd.keyword.fault("a track has `voice` lines or `order` lines, not both"));
        }
        if parts.first().is_some_and(|part| part.kind == Kind::Voice) {
            let (settings, voices) = (tune_settings(head)?, voices(parts, phrases, effects)?);
            tunes.push((number, Tune::new(settings, &voices, effects, warnings)?));
        } else {
            tracks.set(number, ordered(head, parts, patterns)?);
        }
    }
    // Only now is it known which effects are free for the notes that are held across blocks.
    for (number, tune) in tunes {
        tracks.set(number, tune.arrange(&mut effects.slots, patterns, warnings)?);
    }
    Ok(tracks)
}

/// The settings after a track's colon, each with its value.
fn settings<'a>(head: &'a Statement, known: &[&str]) -> Result<Vec<[Word<'a>; 2]>, Fault> {
    let (mut found, mut words) = (Vec::<[Word; 2]>::new(), Words(&head.body));
    while let Some(word) = words.next() {
        if !known.contains(&word.text) {
            let list = known.join("`, `");
            return Err(
                word.expected(&format!("one of `{list}`, or a line such as `voice: c d e`"))
            );
        }
        if found.iter().any(|[earlier, _]| earlier.text == word.text) {
            return Err(word.fault(format!("this track already has its `{}`", word.text)));
        }
        found.push([word, words.after(word, "a value")?]);
    }
    Ok(found)
}

fn tune_settings(head: &Statement) -> Result<Settings, Fault> {
    let place = head.keyword.place;
    let mut all = Settings { place, tempo: 150, time: Time::COMMON, grid: None, rows: None };
    for [name, value] in settings(head, &["tempo", "time", "grid", "rows"])? {
        match name.text {
            "tempo" => all.tempo = value.number("quarter notes a minute", 10..=900)? as usize,
            "rows" => all.rows = Some(value.number("a block's rows", 2..=ROWS as i32)? as usize),
            "grid" => {
                let grid = value.text.parse().ok().filter(|grid| WHOLE.is_multiple_of(*grid));
                all.grid = Some(grid.ok_or_else(|| value.expected("a row's length, such as 16"))?);
            }
            _ => {
                let (beats, unit) = value.split("/");
                let unit = unit.and_then(|unit| unit.text.parse().ok());
                let unit = unit.filter(|unit| [1, 2, 4, 8, 16, 32].contains(unit));
                let unit = unit.ok_or_else(|| value.expected("a time such as `3/4` or `6/8`"))?;
                all.time = Time { beats: beats.number("a bar's beats", 1..=64)? as usize, unit };
            }
        }
    }
    Ok(all)
}

/// The channel of each line: its own, or else the lowest that no other line has.
fn channels(parts: &[&Statement]) -> Result<Vec<usize>, Fault> {
    let own = |part: &&Statement| match part.labels[..] {
        [] => Ok(None),
        _ => Ok(Some(part.only_label("")?.number("a channel", 0..=3)? as usize)),
    };
    let pinned = parts.iter().map(own).collect::<Result<Vec<_>, Fault>>()?;
    let mut free = (0..CHANNELS).filter(|channel| !pinned.contains(&Some(*channel)));
    let cause =
        "there are only four channels; to go on with one, give its number, as in `voice 0:`";
    let channel = |(part, pin): (&&Statement, &Option<usize>)| {
        pin.or_else(|| free.next()).ok_or_else(|| part.keyword.fault(cause))
    };
    parts.iter().zip(&pinned).map(channel).collect()
}

fn voices(
    parts: &[&Statement],
    phrases: &mut Phrases,
    effects: &mut Effects,
) -> Result<[Vec<Event>; CHANNELS], Fault> {
    let (mut voices, mut pens) = (<[Vec<Event>; CHANNELS]>::default(), [Pen::default(); CHANNELS]);
    for (part, channel) in parts.iter().zip(channels(parts)?) {
        voices[channel].extend(phrases.events(&part.body, &mut pens[channel], effects)?);
    }
    Ok(voices)
}

/// A track as a tracker has it, with the machine's own settings.
fn ordered(
    head: &Statement,
    parts: &[&Statement],
    patterns: &Slots<Pattern>,
) -> Result<Track, Fault> {
    let mut track = Track::default();
    for [name, value] in settings(head, &["tempo", "speed", "rows"])? {
        match name.text {
            "tempo" => track.tempo = value.number("a tempo", 22..=277)?,
            "speed" => track.speed = value.number("a speed", 0..=133)?,
            _ => track.rows = value.number("a block's rows", 1..=ROWS as i32)?,
        }
    }
    let mut orders = <[Vec<u8>; CHANNELS]>::default();
    for (part, channel) in parts.iter().zip(channels(parts)?) {
        let order = &mut orders[channel];
        for word in &part.body {
            let (name, times) = word.split("*");
            let pattern = if name.text == "-" { 0 } else { patterns.find(name, &[])? };
            let times = times.map_or(Ok(1), |times| times.number("a count", 1..=BLOCKS as i32))?;
            order.resize(order.len() + times as usize, pattern);
            if order.len() > BLOCKS {
                return Err(word.fault(format!("a track has {BLOCKS} blocks, and this makes more")));
            }
        }
        track.orders[channel][..order.len()].copy_from_slice(order);
    }
    Ok(track)
}
