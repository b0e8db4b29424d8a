//! Choosing one tempo, one kind of bar and one length of row for a whole song.

use std::collections::BTreeMap;

use super::song::Song;

/// The rows that a track holds.
pub(super) const MOST_ROWS: usize = 16 * 64;
/// The rows to a whole note, in order of preference.
const GRIDS: [usize; 7] = [16, 12, 24, 32, 48, 8, 4];
/// The machine plays every whole tempo in this range on each of those grids.
const SLOWEST: f64 = 22.0;
const FASTEST: f64 = 277.0;
/// A note that starts this near to a row, in whole notes, is on it.
const TOLERANCE: f64 = 1.0 / 256.0;

pub(super) struct Metre {
    /// Quarter notes a minute, as it is written and as the song has it.
    pub(super) tempo: usize,
    pub(super) exact_tempo: f64,
    /// How many of the song's tempo changes that passes over.
    pub(super) tempo_changes: usize,
    pub(super) beats: usize,
    pub(super) unit: usize,
    /// Rows to a whole note.
    pub(super) grid: usize,
    /// Empty bars before the first note, which are passed over.
    pub(super) empty_bars: u64,
    ticks_per_whole: f64,
}

impl Metre {
    /// `starts` has the tick of every note, and is not empty.
    pub(super) fn choose(song: &Song, starts: &[u64]) -> Self {
        let (first, last) = starts.iter().fold((u64::MAX, 0), |(a, b), &it| (a.min(it), b.max(it)));
        let (microseconds, tempo_changes) = main_tempo(song, first, last + 1);
        let (mut exact_tempo, mut whole) =
            (6e7 / f64::from(microseconds), 4.0 * song.ticks_per_quarter);
        // Twice the tempo in notes of twice the length sounds the same.
        while !(SLOWEST..=FASTEST).contains(&exact_tempo) {
            let factor = if exact_tempo < SLOWEST { 2.0 } else { 0.5 };
            exact_tempo *= factor;
            whole /= factor;
        }
        let time =
            song.times.first().filter(|it| it.1 <= 5).map(|it| (usize::from(it.0), 1 << it.1));
        let time = time.filter(|&(beats, unit)| (1..=64.min(4 * unit)).contains(&beats));
        let (beats, unit) = time.unwrap_or((4, 4));
        let empty_bars = ((first as f64 / whole + TOLERANCE) * unit as f64 / beats as f64) as u64;
        let tempo = exact_tempo.round() as usize;
        let on = |grid| Self {
            tempo,
            exact_tempo,
            tempo_changes,
            beats,
            unit,
            grid,
            empty_bars,
            ticks_per_whole: whole,
        };

        // Each note that a grid moves counts against it. One that it has no room for counts less, as
        // a song that ends early is better than one that limps.
        let cost = |metre: &Self| {
            let cost = |&tick: &u64| match metre.row(tick) < MOST_ROWS {
                true => 4 * usize::from(metre.moves(tick)),
                false => 1,
            };
            let total: usize = starts.iter().map(cost).sum();
            // Fine rows are hard to read, so they must be exact or much better.
            total + total.min(1) * starts.len() * metre.grid.saturating_sub(16) / 128
        };
        let grids = GRIDS.into_iter().filter(|grid| (grid * beats).is_multiple_of(unit));
        grids.map(on).min_by_key(cost).expect("rows of 1/32 fit every bar")
    }

    pub(super) fn bar_rows(&self) -> usize {
        self.grid * self.beats / self.unit
    }

    fn exact_row(&self, tick: u64) -> f64 {
        tick as f64 / self.ticks_per_whole * self.grid as f64
            - self.empty_bars as f64 * self.bar_rows() as f64
    }

    /// The nearest row. Any that no track can hold comes out as the first such.
    pub(super) fn row(&self, tick: u64) -> usize {
        (self.exact_row(tick).round() as usize).min(MOST_ROWS)
    }

    /// In milliseconds, how far a tick is from its row.
    pub(super) fn shift(&self, tick: u64) -> f64 {
        let row = self.exact_row(tick);
        (row - row.round()).abs() * self.row_seconds() * 1000.0
    }

    pub(super) fn moves(&self, tick: u64) -> bool {
        let row = self.exact_row(tick);
        (row - row.round()).abs() > TOLERANCE * self.grid as f64
    }

    pub(super) fn row_seconds(&self) -> f64 {
        240.0 / (self.tempo * self.grid) as f64
    }

    /// The bar that a tick is in, counted from 1 as in the file.
    pub(super) fn bar(&self, tick: u64) -> u64 {
        let bar = (self.exact_row(tick).round() / self.bar_rows() as f64) as u64;
        self.empty_bars.saturating_add(bar).saturating_add(1)
    }
}

/// The tempo that lasts longest from tick `first` to `end`, and how often the tempo changes there.
fn main_tempo(song: &Song, first: u64, end: u64) -> (u32, usize) {
    let ends = song.tempos.iter().skip(1).map(|it| it.0).chain([end]);
    let spans = song.tempos.iter().zip(ends);
    let spans = spans
        .map(|(&(since, tempo), until)| (tempo, until.min(end).saturating_sub(since.max(first))));
    let spans: Vec<_> = spans.filter(|&(_, ticks)| ticks > 0).collect();
    let mut totals = BTreeMap::<u32, u64>::new();
    spans.iter().for_each(|&(tempo, ticks)| *totals.entry(tempo).or_default() += ticks);
    let main =
        totals.into_iter().max_by_key(|it| it.1).expect("some tempo holds at the first note");
    (main.0, spans.windows(2).filter(|pair| pair[0].0 != pair[1].0).count())
}
