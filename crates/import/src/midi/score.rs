//! Writes voices in the notation, four bars at a time, like the systems of a score.

use super::metre::Metre;
use super::voices::{KEYS, Placed, Voice};
use crate::notation::pitch;

/// The ticks of the notation in a whole note, and the lengths that it has a word for.
const WHOLE: usize = 192;
#[rustfmt::skip]
const LENGTHS: [(usize, &str); 15] = [
    (192, "1"), (144, "2."), (96, "2"), (72, "4."), (64, "3"), (48, "4"), (36, "8."), (32, "6"),
    (24, "8"), (18, "16."), (16, "12"), (12, "16"), (8, "24"), (6, "32"), (4, "48"),
];
const SYSTEM: usize = 4;
const COLUMNS: usize = 100;

/// A track of so many bars, in which what lies past them is left out.
pub(super) fn write(voices: &[Voice], metre: &Metre, bars: usize) -> String {
    let Metre { tempo, beats, unit, grid, .. } = *metre;
    let mut text = format!("track song: tempo {tempo}");
    if (beats, unit) != (4, 4) {
        text += &format!(", time {beats}/{unit}");
    }
    if grid != 16 {
        text += &format!(", grid {grid}");
    }
    let written: Vec<_> = voices.iter().map(|voice| all_bars(&voice.notes, metre, bars)).collect();
    for first in (0..bars).step_by(SYSTEM) {
        text += &format!("\n\n-- bar {}", first + 1);
        for (channel, all) in written.iter().enumerate() {
            let mut column = COLUMNS;
            for same in all[first..bars.min(first + SYSTEM)].chunk_by(|a, b| a == b) {
                let piece = match same {
                    [bar] => format!(" {bar} |"),
                    _ => format!(" [{} |]*{}", same[0], same.len()),
                };
                if column + piece.len() > COLUMNS {
                    let head = format!("\nvoice {channel}:");
                    text += &head;
                    column = head.len();
                }
                text += &piece;
                column += piece.len();
            }
        }
    }
    text + "\n"
}

/// Each bar begins with a length, so that it can be moved and repeated.
fn all_bars(notes: &[Placed], metre: &Metre, bars: usize) -> Vec<String> {
    let (mut notes, mut instrument) = (notes.iter().peekable(), "");
    let one_bar = |bar: usize| {
        let (mut row, end) = (bar * metre.bar_rows(), (bar + 1) * metre.bar_rows());
        let (mut words, mut last_length) = (Vec::new(), "");
        while row < end {
            while notes.next_if(|note| note.end <= row).is_some() {}
            let (mut word, until) = match notes.peek() {
                Some(note) if note.start < row => ("~".into(), note.end),
                Some(note) if note.start == row => {
                    if note.key.is_some() && instrument != note.instrument {
                        instrument = note.instrument;
                        words.push(format!("@{instrument}"));
                    }
                    (note.key.map_or(note.instrument.into(), name), note.end)
                }
                next => ("r".into(), next.map_or(end, |note| note.start)),
            };
            for length in lengths(until.min(end) - row, metre.grid) {
                let is_new = std::mem::replace(&mut last_length, length) != length;
                words.push(if is_new { format!("{word}/{length}") } else { word.clone() });
                word = if word == "r" { word } else { "~".into() };
            }
            row = until.min(end);
        }
        words.join(" ")
    };
    (0..bars).map(one_bar).collect()
}

fn name(key: u8) -> String {
    pitch::name((key - KEYS.start()).into())
}

/// Lengths that add up to so many rows, each a whole number of them.
fn lengths(rows: usize, grid: usize) -> impl Iterator<Item = &'static str> {
    let mut left = rows * WHOLE / grid;
    std::iter::from_fn(move || {
        let fits = |&(ticks, _): &(usize, _)| ticks <= left && ticks.is_multiple_of(WHOLE / grid);
        let (ticks, word) = LENGTHS.into_iter().find(fits)?;
        left -= ticks;
        Some(word)
    })
}
