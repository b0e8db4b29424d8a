//! Says what of a song is not in its notation.

use std::collections::HashSet;

use cartwheel_machine::text::counted;

use super::metre::Metre;
use super::song::Song;
use super::voices::{KEYS, Voice};

/// Past so many parts that have lost notes, the rest are summed up.
const MOST_PARTS: usize = 24;

/// One line for each kind of loss, when `voices` are played for so many bars.
pub(super) fn list(song: &Song, metre: &Metre, voices: &[Voice], bars: usize) -> Vec<String> {
    let rows = bars * metre.bar_rows();
    let kept = voices.iter().flat_map(|voice| &voice.notes).filter(|note| note.start < rows);
    let kept: HashSet<_> = kept.map(|note| note.source).collect();
    let mut lines = Vec::new();
    let mut add = |count: usize, noun: &str, rest: &str| {
        lines.extend((count > 0).then(|| format!("{}{rest}", counted(count, noun))));
    };

    let all = song.parts.iter().flat_map(|part| &part.notes);
    let late = all.filter(|note| metre.row(note.start) >= rows);
    let last = late.clone().map(|note| metre.bar(note.start)).max().unwrap_or(0);
    let first = metre.empty_bars.saturating_add(bars as u64 + 1);
    add(
        late.count(),
        "note",
        &format!(" left out in bars {first} to {last}: a track holds no more"),
    );

    let (mut named, mut others) = (0, 0);
    for (index, part) in song.parts.iter().enumerate() {
        let early = part.notes.iter().take_while(|note| metre.row(note.start) < rows).count();
        let lost = (0..early).filter(|&at| !kept.contains(&(index, at))).count();
        let cause = match part.program {
            _ if lost == early => "no voice is free for it, or another part plays the same",
            Some(_) => "a voice plays one note at a time, and no other is free",
            None => "a voice plays one drum at a time",
        };
        named += usize::from(lost > 0);
        match named {
            ..=MOST_PARTS => {
                add(lost, "note", &format!(" of {early} left out in {}: {cause}", part.label))
            }
            _ => others += lost,
        }
    }
    add(others, "note", " left out in further parts");

    let played = || kept.iter().map(|&(part, at)| (&song.parts[part], song.parts[part].notes[at]));
    let outside =
        played().filter(|(part, note)| part.program.is_some() && !KEYS.contains(&note.key));
    add(outside.count(), "note", " moved by octaves, to lie within c0 to b7");
    let moved = played().map(|it| it.1.start).filter(|&tick| metre.moves(tick));
    let furthest = moved.clone().map(|tick| metre.shift(tick)).fold(0.0, f64::max);
    add(
        moved.count(),
        "note",
        &format!(" moved by up to {furthest:.0} ms, onto rows of 1/{}", metre.grid),
    );

    let Metre { tempo, exact_tempo, beats, unit, .. } = *metre;
    add(
        metre.tempo_changes,
        "tempo change",
        &format!(" left out: all is at {tempo}, which lasts longest"),
    );
    let other_times = song
        .times
        .iter()
        .filter(|(_, it)| (usize::from(it.beats), u32::from(it.power)) != (beats, unit.ilog2()));
    add(other_times.count(), "time signature", &format!(" left out: all bars are {beats}/{unit}"));
    add(song.bends, "pitch bend", " left out");
    add(song.programs, "instrument change", " left out");
    add(song.controls, "controller event", " left out, such as volume, pan and pedals");
    add(metre.empty_bars as usize, "empty bar", " left out at the start");
    let rest = format!(" of 1/{} added at the start, to fill the pickup's bar", metre.grid);
    add(metre.added_rows, "empty row", &rest);
    let end = voices.iter().flat_map(|voice| &voice.notes).map(|note| note.end).max().unwrap_or(0);
    let padding = bars.saturating_sub(end.div_ceil(metre.bar_rows()));
    add(padding, "empty bar", " added at the end, as a track is made of equal blocks");
    if (exact_tempo - tempo as f64).abs() >= 0.01 {
        lines.push(format!("the tempo of {exact_tempo:.2} is rounded to {tempo}"));
    }
    lines.extend(song.has_dynamics.then(|| "the loudness of each note is left out".into()));
    lines
}
