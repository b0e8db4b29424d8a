//! Turns a MIDI file into the `.sound` notation: one track of up to four voices.

mod losses;
mod metre;
mod score;
mod song;
mod voices;

#[cfg(test)]
mod tests;

use cartwheel_machine::cart::{Fault, LoadError};
use cartwheel_machine::text::{counted, printable};

use crate::notation;
use metre::{MOST_ROWS, Metre};
use song::Song;

pub use song::SIZE_LIMIT;

/// A MIDI file in the `.sound` notation. All its text is safe to print on a terminal.
#[derive(Debug)]
pub struct ImportedSong {
    /// The `.sound` file, which has one track named `song`.
    pub text: String,
    /// Its length and tempo, and a line for each voice.
    pub summary: String,
    /// A line for each thing that had to be left out or changed.
    pub losses: Vec<String>,
}

impl ImportedSong {
    /// Converts a file of format 0 or 1. Errors call it `name`.
    pub fn from_bytes(name: &str, midi: &[u8]) -> Result<Self, LoadError> {
        import(midi).map_err(|fault| fault.in_file(name))
    }
}

fn import(midi: &[u8]) -> Result<ImportedSong, Fault> {
    let song = Song::read(midi)?;
    let starts: Vec<_> = song.parts.iter().flat_map(|it| &it.notes).map(|it| it.start).collect();
    if starts.is_empty() {
        return Err("it has no notes".into());
    }
    let metre = Metre::choose(&song, &starts);
    let voices = voices::assign(&song, &metre);
    let end = voices.iter().flat_map(|voice| &voice.notes).map(|note| note.end).max().unwrap_or(1);
    let (needed, most) = (end.div_ceil(metre.bar_rows()), MOST_ROWS / metre.bar_rows());

    // Only the notation knows which lengths cut into blocks, and how many patterns they take.
    let (bars, track, warnings) = (needed..=most.min(needed + 15))
        .chain((1..needed.min(most + 1)).rev())
        .filter(|bars| (1..=16).any(|blocks| is_cut_into(bars * metre.bar_rows(), blocks)))
        .find_map(|bars| {
            let (track, mut warnings) = (score::write(&voices, &metre, bars), Vec::new());
            notation::read(track.as_bytes(), &mut warnings).ok().map(|_| (bars, track, warnings))
        })
        .ok_or("not even its first bar fits a track")?;

    let seconds = ((bars * metre.bar_rows()) as f64 * metre.row_seconds()).round() as u64;
    let Metre { tempo, beats, unit, .. } = metre;
    let length = format!("{}:{:02}", seconds / 60, seconds % 60);
    let mut summary =
        format!("{} of {beats}/{unit} at tempo {tempo}, {length}", counted(bars, "bar"));
    for (channel, voice) in voices.iter().enumerate() {
        let label = printable(&song.parts[voice.part].label);
        summary += &format!("\n  voice {channel}: {}, from {label}", voice.role);
    }
    let mut losses = losses::list(&song, &metre, &voices, bars);
    losses.extend(
        warnings.first().map(|_| "some held notes are struck again where a block ends".into()),
    );
    let losses = losses.iter().map(|line| printable(line)).collect();
    let text = format!("-- Imported from MIDI: {}\n\n{track}", summary.replace("\n ", "\n--"));
    Ok(ImportedSong {
        text: cartwheel_machine::cart::stamp::on_text(text, "\n-- ", ""),
        summary,
        losses,
    })
}

fn is_cut_into(rows: usize, blocks: usize) -> bool {
    rows.is_multiple_of(blocks) && rows / blocks <= 64
}
