//! Choosing one tempo, one kind of bar and one length of row for a whole song.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::song::{Signature, Song};

/// The rows that a track holds.
pub(super) const MOST_ROWS: usize = 16 * 64;
/// The rows to a whole note, in order of preference.
const GRIDS: [usize; 7] = [16, 12, 24, 32, 48, 8, 4];
/// The machine plays every whole tempo in this range on each of those grids.
const SLOWEST: f64 = 22.0;
const FASTEST: f64 = 277.0;
/// A note that starts this near to a row, in whole notes, is on it.
const TOLERANCE: f64 = 1.0 / 256.0;
/// A player's hand slips by so many milliseconds, whatever the rows.
const SMALL_SLIP: f64 = 25.0;
/// It may slip by more, if the row that was meant is still plain: within less than the third of a row by which a
/// triplet misses.
const LARGE_SLIP: f64 = 60.0;
const SLIP_IN_ROWS: f64 = 0.3;
/// What each note counts against a grid. A song that ends early is better than one that limps, and one whose slips
/// are evened out is better than either.
const COST_OF_SLIP: usize = 1;
const COST_OF_LOSS: usize = 8;
const COST_OF_LIMP: usize = 32;
const COMMON_TIME: Signature = Signature { beats: 4, power: 2 };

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
    /// The rows of rest that fill up a pickup bar.
    pub(super) added_rows: usize,
    /// Where the first bar starts, which for a pickup is before tick 0.
    first_tick: f64,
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
        let (time, since) = main_time(song, first, last + 1);
        let (beats, unit) = (usize::from(time.beats), 1 << time.power);
        // A signature starts a bar, though some programs write it a few ticks late.
        let sixteenth = song.ticks_per_quarter / 4.0;
        let bar_line = (since as f64 / sixteenth).round() * sixteenth;
        let bar = whole * beats as f64 / unit as f64;
        let tempo = exact_tempo.round() as usize;
        let on = |grid| {
            let row = whole / grid as f64;
            let first_row = ((first as f64 - bar_line) / row).round();
            let first_tick = bar_line + (first_row / (grid * beats / unit) as f64).floor() * bar;
            Self {
                tempo,
                exact_tempo,
                tempo_changes,
                beats,
                unit,
                grid,
                empty_bars: (first_tick / bar - TOLERANCE).ceil() as u64,
                added_rows: (-first_tick / row).round() as usize,
                first_tick,
                ticks_per_whole: whole,
            }
        };

        let cost = |metre: &Self| {
            let total: usize = starts.iter().map(|&tick| metre.cost(tick)).sum();
            // Fine rows are hard to read, so they must be exact or much better.
            total + total.min(1) * starts.len() * metre.grid.saturating_sub(16) / 16
        };
        let grids = GRIDS.into_iter().filter(|grid| (grid * beats).is_multiple_of(unit));
        grids.map(on).min_by_key(cost).expect("rows of 1/32 fit every bar")
    }

    fn cost(&self, tick: u64) -> usize {
        let shift = self.shift(tick);
        let slip = (SLIP_IN_ROWS * self.row_seconds() * 1000.0).clamp(SMALL_SLIP, LARGE_SLIP);
        if self.row(tick) >= MOST_ROWS {
            COST_OF_LOSS
        } else if !self.moves(tick) {
            0
        } else if shift <= slip {
            COST_OF_SLIP
        } else {
            COST_OF_LIMP
        }
    }

    pub(super) fn bar_rows(&self) -> usize {
        self.grid * self.beats / self.unit
    }

    fn exact_row(&self, tick: u64) -> f64 {
        (tick as f64 - self.first_tick) / self.ticks_per_whole * self.grid as f64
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

/// The time signature that lasts longest from tick `first` to `end`, of those that the notation has, and the tick
/// at which it first holds there.
fn main_time(song: &Song, first: u64, end: u64) -> (Signature, u64) {
    let times = [(0, COMMON_TIME)].into_iter().chain(song.times.iter().copied());
    let ends = song.times.iter().map(|&(tick, _)| tick).chain([end]);
    // For each, its ticks in all and its first.
    let mut totals = BTreeMap::<Signature, (u64, u64)>::new();
    for ((since, time), until) in times.zip(ends) {
        let ticks = until.min(end).saturating_sub(since.max(first));
        if ticks > 0
            && time.power <= 5
            && (1..=64.min(4 << time.power)).contains(&u32::from(time.beats))
        {
            totals.entry(time).or_insert((0, since)).0 += ticks;
        }
    }
    let longest = totals.into_iter().max_by_key(|&(_, (ticks, since))| (ticks, Reverse(since)));
    longest.map_or((COMMON_TIME, 0), |(time, (_, since))| (time, since))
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
