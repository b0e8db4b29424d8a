//! From any number of parts with chords to four voices that each play one note at a time.
//!
//! Each part is peeled into lines. The four that matter most get a voice each, and the others fill
//! the bars in which a voice rests.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};

use super::metre::{MOST_ROWS, Metre};
use super::song::{Part, Song};

const VOICES: usize = 4;
/// The MIDI keys of c0 and b7.
pub(super) const KEYS: std::ops::RangeInclusive<u8> = 12..=107;
/// A line whose keys lie lower on average, below g3, can be the bass.
const BASS_KEY: i64 = 55;
/// The ready drums, of which the first wins in a row, and the General MIDI keys that they stand for.
const DRUMS: [(&str, &[u8]); 6] = [
    ("snare", &[37, 38, 39, 40]),
    ("kick", &[35, 36]),
    ("crash", &[49, 52, 55, 57]),
    ("tom", &[41, 43, 45, 47, 48, 50, 60, 61, 62, 63, 64, 65, 66]),
    ("open_hat", &[46, 51, 53, 59]),
    ("hat", &[]),
];

/// A note on the grid.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub(super) start: usize,
    pub(super) end: usize,
    /// Its MIDI key; `None` for a drum.
    pub(super) key: Option<u8>,
    pub(super) instrument: &'static str,
    /// Its part, and its index in that.
    pub(super) source: (usize, usize),
}

pub(super) struct Voice {
    pub(super) role: &'static str,
    /// The part whose line it began with.
    pub(super) part: usize,
    /// In order, and not overlapping.
    pub(super) notes: Vec<Placed>,
}

pub(super) fn assign(song: &Song, metre: &Metre) -> Vec<Voice> {
    let (mut voices, mut busy) = (Vec::<Voice>::new(), Vec::new());
    let mut sounded = HashSet::new();
    let mut lines: VecDeque<_> = ranked(song, metre).into_iter().map(|it| (it, true)).collect();
    while let Some((line, is_first_try)) = lines.pop_front() {
        let pitch = |note: &Placed| (note.start, note.key);
        let new = line.notes.iter().filter(|note| !sounded.contains(&pitch(note))).count();
        // A line that mostly doubles others adds little, so it waits for the rest.
        if new == 0 || is_first_try && 2 * new < line.notes.len() {
            lines.extend((new > 0).then_some((line, false)));
            continue;
        }
        let home = (voices.len() < VOICES).then_some(voices.len());
        if home.is_some() {
            voices.push(Voice { notes: Vec::new(), ..line });
            busy.push([false; MOST_ROWS]);
        }
        let bar = |note: &Placed| note.start / metre.bar_rows();
        for phrase in line.notes.chunk_by(|a, b| bar(a) == bar(b)) {
            let rows = bar(&phrase[0]) * metre.bar_rows()..phrase[phrase.len() - 1].end;
            let whole_bar = rows.start..rows.end.max(rows.start + metre.bar_rows()).min(MOST_ROWS);
            let is_new = phrase.iter().any(|note| !sounded.contains(&pitch(note)));
            let free =
                || busy.iter().rposition(|it| is_new && !it[whole_bar.clone()].contains(&true));
            let Some(voice) = home.or_else(free) else { continue };
            busy[voice][rows].fill(true);
            sounded.extend(phrase.iter().map(pitch));
            voices[voice].notes.extend(phrase);
        }
    }
    voices.iter_mut().for_each(|voice| voice.notes.sort_by_key(|note| note.start));
    voices
}

/// All lines: the melody, the bass and the drums, then the rest by how much they play.
fn ranked(song: &Song, metre: &Metre) -> Vec<Voice> {
    let (mut drums, mut lines) = (Vec::new(), Vec::new());
    for (index, part) in song.parts.iter().enumerate() {
        let mut notes = placed(part, index, metre);
        if part.program.is_none() {
            drums.append(&mut notes);
        }
        // The second line is the lowest, which in a piano's part is the bass.
        let is_low = mean_key(&notes) < BASS_KEY - 7;
        for layer in 0..VOICES {
            let notes = peel(&mut notes, (layer == 1) == is_low);
            lines.extend(
                (!notes.is_empty())
                    .then_some((layer, Voice { role: "harmony", part: index, notes })),
            );
        }
    }
    let bars = |line: &Voice| {
        let bar = |note: &Placed| note.start / metre.bar_rows();
        line.notes.chunk_by(|a, b| bar(a) == bar(b)).count() as i64
    };
    let most_bars = lines.iter().map(|(_, line)| bars(line)).max().unwrap_or(1);
    // Playing throughout is worth two octaves.
    let presence = |line: &Voice| 24 * bars(line) / most_bars;
    let keys =
        |line: &Voice| line.notes.iter().map(|it| it.key).collect::<HashSet<_>>().len() as i64;
    lines.sort_by_cached_key(|(layer, line)| {
        (*layer, Reverse(bars(line)), Reverse(line.notes.len()))
    });

    let mut take = |role, merit: &dyn Fn(usize, &Voice) -> Option<i64>| {
        let merits = lines
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((merit(it.0, &it.1)?, Reverse(at))));
        let mut line = lines.remove(merits.max()?.1.0).1;
        for note in &mut line.notes {
            note.instrument = match (role, note.instrument) {
                ("bass", _) => "bass",
                // These are too short or too soft to carry a tune.
                (_, "pluck" | "pad") => "lead",
                (_, own) => own,
            };
        }
        Some(Voice { role, ..line })
    };
    let melody = take("melody", &|layer, line| {
        let label = song.parts[line.part].label.to_lowercase();
        let is_named = ["melod", "lead", "vocal"].iter().any(|word| label.contains(word));
        let merit = mean_key(&line.notes).min(76) + presence(line) + keys(line).min(12);
        (layer == 0).then_some(merit + 12 * i64::from(is_named))
    });
    let bass = take("bass", &|layer, line| {
        let key = mean_key(&line.notes);
        (layer < 2 && key < BASS_KEY).then_some(presence(line) - key)
    });
    let leading = [melody, bass, drum_line(drums, metre)].into_iter().flatten();
    leading.chain(lines.into_iter().map(|(_, line)| line)).collect()
}

fn mean_key(notes: &[Placed]) -> i64 {
    notes.iter().filter_map(|note| note.key).map(i64::from).sum::<i64>() / notes.len().max(1) as i64
}

/// The notes of a part that start within the longest track.
fn placed(part: &Part, index: usize, metre: &Metre) -> Vec<Placed> {
    let all = part.notes.iter().enumerate().map(|(at, note)| {
        let (start, mut key) = (metre.row(note.start), note.key);
        let end = metre.row(note.end).max(start + 1);
        let Some(program) = part.program else {
            let drum = DRUMS.iter().find(|(_, keys)| keys.contains(&key) || keys.is_empty());
            let instrument = drum.map_or("", |drum| drum.0);
            return Placed { start, end, key: None, instrument, source: (index, at) };
        };
        while !KEYS.contains(&key) {
            key = if key < *KEYS.start() { key + 12 } else { key - 12 };
        }
        Placed { start, end, key: Some(key), instrument: instrument(program), source: (index, at) }
    });
    all.filter(|note| note.start < MOST_ROWS).collect()
}

/// The ready effect that is most like a General MIDI instrument.
fn instrument(program: u8) -> &'static str {
    match program {
        8..16 => "bell",
        16..24 => "organ",
        29 | 30 | 80..88 => "lead",
        32..40 => "bass",
        40..45 | 48..56 | 88..104 => "pad",
        56..72 => "brass",
        72..80 => "flute",
        _ => "pluck",
    }
}

/// Takes the highest line out of `notes`, or the lowest.
fn peel(notes: &mut Vec<Placed>, is_highest: bool) -> Vec<Placed> {
    let height = |note: &Placed| i32::from(note.key.unwrap_or(0)) * if is_highest { 1 } else { -1 };
    notes.sort_by_key(|note| (note.start, -height(note)));
    let mut line = Vec::<Placed>::new();
    notes.retain(|note| {
        if let Some(last) = line.last_mut() {
            // A small overlap is legato, and a larger one an accompaniment under a held note.
            let overlap = last.end.saturating_sub(note.start);
            if note.start == last.start
                || height(note) < height(last) && 2 * overlap > note.end - note.start
            {
                return true;
            }
            // Players let go a little early, which would litter the tune with short rests.
            if 4 * note.start.saturating_sub(last.end) <= note.start - last.start {
                last.end = note.start;
            }
        }
        line.push(*note);
        false
    });
    line
}

/// One drum to a row, each ringing until the next or the end of its bar.
fn drum_line(mut notes: Vec<Placed>, metre: &Metre) -> Option<Voice> {
    notes.sort_by_key(|note| (note.start, DRUMS.iter().position(|it| it.0 == note.instrument)));
    notes.dedup_by_key(|note| note.start);
    let mut next = MOST_ROWS;
    for note in notes.iter_mut().rev() {
        note.end = (note.start + 1).next_multiple_of(metre.bar_rows()).min(next);
        next = note.start;
    }
    Some(Voice { role: "drums", part: notes.first()?.source.0, notes })
}
