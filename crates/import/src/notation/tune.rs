//! Fits a track's voices to the machine: a row's length, a tempo, and blocks of shared patterns.
//!
//! At the start of each block the machine ends every note and forgets every command. So the commands
//! are given again there, and a held note goes on with an effect that is the rest of its own.

use std::cmp::Reverse;

use cartwheel_machine::cart::Fault;
use cartwheel_machine::text::counted;

use super::effects::Effects;
use super::layout::{BLOCKS, CHANNELS, COMMANDS, Command, Effect, Pattern, ROWS, Row, Track};
use super::notes::{Act, Event, Time, WHOLE, fraction};
use super::slots::Slots;
use super::words::Place;

/// The rows to a whole note, in order of preference.
const GRIDS: [usize; 14] = [16, 24, 32, 48, 64, 96, 192, 12, 8, 6, 4, 3, 2, 1];
/// A row holds one command. When several are due, they take successive rows in this order.
const URGENCY: [Command; 5] =
    [Command::Slide, Command::Volume, Command::Chord, Command::Pitch, Command::Vibrato];

pub(super) struct Settings {
    pub(super) place: Place,
    /// Quarter notes a minute.
    pub(super) tempo: usize,
    pub(super) time: Time,
    pub(super) grid: Option<usize>,
    pub(super) rows: Option<usize>,
}

/// The value of each command.
type Values = [u8; COMMANDS.len()];

#[derive(Clone, Copy)]
struct Note {
    key: u8,
    effect: u8,
    /// The row in which it began.
    start: usize,
    place: Place,
}

/// What one voice should be doing during one row.
#[derive(Clone, Copy)]
struct Moment {
    note: Option<Note>,
    values: Values,
}

impl Default for Moment {
    fn default() -> Self {
        Self { note: None, values: COMMANDS.map(|(_, command)| command.off()) }
    }
}

pub(super) struct Tune {
    settings: Settings,
    grid: usize,
    /// All are of one length.
    voices: [Vec<Moment>; CHANNELS],
    /// The row to which the end leads back.
    loop_row: Option<usize>,
}

/// One way to cut a tune into blocks.
struct Cut {
    rows: usize,
    blocks: Vec<[Pattern; CHANNELS]>,
    effects: Slots<Effect>,
    /// A held note for whose rest no effect was free.
    struck_again: Option<Place>,
}

impl Tune {
    pub(super) fn new(
        settings: Settings,
        voices: &[Vec<Event>; CHANNELS],
        effects: &mut Effects,
        warnings: &mut Vec<Fault>,
    ) -> Result<Self, Fault> {
        let lengths = voices.iter().map(|voice| settings.time.measure(voice));
        let lengths = lengths.collect::<Result<Vec<_>, _>>()?;
        let ticks = lengths.iter().copied().max().unwrap_or(0);
        let grid = grid(&settings, voices, ticks)?;
        let mut tune = Self { settings, grid, voices: Default::default(), loop_row: None };
        for (channel, (events, length)) in voices.iter().zip(lengths).enumerate() {
            if let Some(last) = events.last().filter(|_| length < ticks) {
                let [own, all] = [length, ticks].map(|it| tune.settings.in_bars(it));
                let cause = format!("this voice ends after {own}, and the track goes on to {all}");
                warnings.push(last.place.fault(cause + "; if that is meant, add rests"));
            }
            tune.voices[channel] = tune.moments(events, ticks * grid / WHOLE, effects)?;
        }
        Ok(tune)
    }

    fn moments(
        &mut self,
        events: &[Event],
        rows: usize,
        effects: &mut Effects,
    ) -> Result<Vec<Moment>, Fault> {
        let (mut all, mut now) = (Vec::new(), Moment::default());
        for event in events {
            let (place, start) = (event.place, all.len());
            let fault = |cause| Err(place.fault(cause));
            match event.act {
                Act::Rest => now.note = None,
                Act::Tie if start == 0 => return fault("this tie has no note before it"),
                Act::Command(Command::Goto | Command::Delay, _) => {
                    return fault(
                        "this command belongs in a pattern; a voice has `loop` and rests",
                    );
                }
                Act::Command(command, value) => now.values[command as usize] = value,
                Act::Loop if start == rows => return fault("`loop` goes before what is repeated"),
                Act::Loop if *self.loop_row.get_or_insert(start) != start => {
                    return fault("this track already has a `loop`, at another time");
                }
                _ => {
                    let strike = event.strike(effects)?;
                    let note = strike.map(|(key, effect)| Note { key, effect, start, place });
                    now.note = note.or(now.note);
                }
            }
            all.resize(start + event.ticks * self.grid / WHOLE, now);
        }
        all.resize(rows, Moment { note: None, ..now });
        Ok(all)
    }

    /// Cuts it in the way that takes the fewest patterns, and of those into the longest blocks.
    pub(super) fn arrange(
        &self,
        effects: &mut Slots<Effect>,
        patterns: &mut Slots<Pattern>,
        warnings: &mut Vec<Fault>,
    ) -> Result<Track, Fault> {
        let (tempo, speed) = self.pace()?;
        let total = self.voices[0].len();
        let wanted = |rows: &usize| self.settings.rows.is_none_or(|wanted| wanted == *rows);
        let lengths = (1..=ROWS).filter(wanted).filter(|rows| self.fits(total, *rows));
        let cuts = lengths.map(|rows| self.cut(rows, effects.clone()));
        let cuts = cuts.collect::<Result<Vec<_>, _>>()?.into_iter();
        let cut = cuts.min_by_key(|cut| (cut.patterns(), Reverse(cut.rows)));
        let cut = cut.ok_or_else(|| self.misfit(total))?;

        let [tempo, speed, rows] = [tempo, speed, cut.rows].map(|it| it as i32);
        let (mut track, taken) =
            (Track { tempo, speed, rows, ..Track::default() }, patterns.used());
        let too_many = || {
            self.settings.place.fault(format!(
                "this track needs {} patterns, and {} of a cart's 60 are left: shorten it, repeat \
                more of it, or move it to another bank's file",
                cut.patterns(),
                60 - taken
            ))
        };
        for (index, block) in cut.blocks.iter().enumerate() {
            for (channel, pattern) in in_use(block) {
                track.orders[channel][index] =
                    patterns.share_in_order(pattern).ok_or_else(too_many)?;
            }
        }
        let cause = "this note is struck again where a block ends, as no effect is free to hold it";
        warnings.extend(cut.struck_again.map(|place| place.fault(cause)));
        *effects = cut.effects;
        Ok(track)
    }

    /// The machine's tempo and speed. It plays 24 * tempo / speed rows a minute, and one a frame at most.
    fn pace(&self) -> Result<(usize, usize), Fault> {
        let exact = |beats: usize| {
            let paces = (1..=31).filter(|speed| (beats * self.grid * speed).is_multiple_of(96));
            let paces = paces.map(|speed| (beats * self.grid * speed / 96, speed));
            let paces =
                paces.filter(|&(tempo, speed)| (22..=277.min(150 * speed)).contains(&tempo));
            paces.min_by_key(|(tempo, _)| tempo.abs_diff(beats))
        };
        let (beats, grid) = (self.settings.tempo, self.grid);
        exact(beats).ok_or_else(|| {
            let near =
                (10..=900).filter(|it| exact(*it).is_some()).min_by_key(|it| beats.abs_diff(*it));
            self.settings.place.fault(format!(
                "the machine cannot play rows of 1/{grid} at tempo {beats}; the nearest is {}",
                near.unwrap_or(150)
            ))
        })
    }

    /// Whether `total` rows can be blocks of `rows`. A jump lands on every fourth row of a block, and
    /// the machine reads no row whose number is that of the one before.
    fn fits(&self, total: usize, rows: usize) -> bool {
        let can_land = |at: usize| (at % rows).is_multiple_of(4) && at % rows != rows - 1;
        total.is_multiple_of(rows)
            && total / rows <= BLOCKS
            && (rows > 1 || total <= 1)
            && self.loop_row.is_none_or(can_land)
    }

    fn misfit(&self, total: usize) -> Fault {
        let fits = |total: usize| (2..=ROWS).any(|rows| self.fits(total, rows));
        let in_bars = |rows: usize| self.settings.in_bars(rows * WHOLE / self.grid);
        let bar = (self.settings.time.bar() * self.grid / WHOLE).max(1);
        let longer =
            (total.next_multiple_of(bar)..=BLOCKS * ROWS).step_by(bar).find(|it| fits(*it));
        let advice = match longer {
            _ if fits(total) => "leave `rows` out".into(),
            Some(rows) => format!("{} would fit", in_bars(rows)),
            None => "move its `loop` to another beat, or change its length".into(),
        };
        self.settings.place.fault(format!(
            "this track's {}, or {total} rows, cannot be cut into up to {BLOCKS} equal blocks: {advice}",
            in_bars(total)
        ))
    }

    fn cut(&self, rows: usize, effects: Slots<Effect>) -> Result<Cut, Fault> {
        let mut cut = Cut { rows, blocks: Vec::new(), effects, struck_again: None };
        for start in (0..self.voices[0].len()).step_by(rows) {
            let block = self.voices.each_ref().map(|voice| self.pattern(voice, start, &mut cut));
            cut.blocks.push(block);
        }
        if let (Some(target), Some(block)) = (self.loop_row, cut.blocks.last_mut()) {
            let mut last_rows = block.iter_mut().map(|pattern| &mut pattern.0[rows - 1]);
            let cause = "`loop` needs one voice that has no command in the track's last row";
            let row = last_rows.find(|row| row.command.is_none());
            let row = row.ok_or_else(|| self.settings.place.fault(cause))?;
            row.command = Some(Command::Goto);
            row.value = (16 * (target / rows) + target % rows / 4) as u8;
        }
        Ok(cut)
    }

    /// One voice's part of the block that begins at row `start`.
    fn pattern(&self, voice: &[Moment], start: usize, cut: &mut Cut) -> Pattern {
        let mut pattern = Pattern::default();
        // What the machine has, as far as that is known.
        let (mut is_sounding, mut given) = (false, Moment::default().values.map(Some));
        for (at, row) in (start..start + cut.rows).zip(&mut pattern.0) {
            let Moment { note, mut values } = voice[at];
            let mut may_slide = is_sounding;
            // The jump brings along whatever the last block was doing.
            let from_end = voice.last().filter(|_| self.loop_row == Some(at));
            if let Some(end) = from_end {
                may_slide &= end.note.is_some();
                is_sounding |= end.note.is_some();
                for moment in voice[voice.len() - cut.rows..].iter().chain([&Moment::default()]) {
                    for (given, value) in given.iter_mut().zip(moment.values) {
                        given.take_if(|given| *given != value);
                    }
                }
            }
            let begins = |note: &Note| note.start == at || at == start || from_end.is_some();
            let begun = note.filter(begins);
            let effect = begun.and_then(|note| self.effect_at(note, at, cut));
            if let Some((note, effect)) = begun.zip(effect) {
                row.strike(note.key, effect);
                is_sounding = true;
            } else if (note.is_none() || begun.is_some()) && std::mem::take(&mut is_sounding) {
                row.note = Row::STOP;
            }
            // After silence, the machine would slide up from its lowest note.
            let slide = Command::Slide as usize;
            match begun {
                Some(note) if may_slide && note.start == at => {}
                Some(_) => values[slide] = 0,
                None => values[slide] = given[slide].unwrap_or(0),
            }
            row.command =
                URGENCY.into_iter().find(|it| given[*it as usize] != Some(values[*it as usize]));
            if let Some(command) = row.command {
                row.value = values[command as usize];
                given[command as usize] = Some(row.value);
            }
        }
        let has_loop = self.loop_row.is_some_and(|at| at / cut.rows == start / cut.rows);
        let is_needed = has_loop || pattern.0.iter().any(|row| row.note != 0);
        if is_needed { pattern } else { Pattern::default() }
    }

    /// The effect with which `note` sounds from row `at` on, unless it has died away.
    fn effect_at(&self, note: Note, at: usize, cut: &mut Cut) -> Option<u8> {
        if note.start == at {
            return Some(note.effect);
        }
        let frames = (at - note.start) * 4 * 3600 / (self.settings.tempo * self.grid);
        let rest = cut.effects.share(cut.effects.get(note.effect).after(frames)?);
        if rest.is_none() {
            cut.struck_again.get_or_insert(note.place);
        }
        rest.or(Some(note.effect))
    }
}

impl Cut {
    fn patterns(&self) -> usize {
        let all: Vec<_> = self.blocks.iter().flat_map(in_use).map(|it| it.1).collect();
        (0..all.len()).filter(|&at| !all[..at].contains(&all[at])).count()
    }
}

/// The channels of a block that need a pattern. A block with none at all would end the track.
fn in_use(block: &[Pattern; CHANNELS]) -> impl Iterator<Item = (usize, Pattern)> {
    let is_silent = *block == [Pattern::default(); CHANNELS];
    let all = block.iter().copied().enumerate();
    all.filter(move |&(channel, pattern)| {
        pattern != Pattern::default() || is_silent && channel == 0
    })
}

impl Settings {
    fn in_bars(&self, ticks: usize) -> String {
        let (bars, rest) = (ticks / self.time.bar(), ticks % self.time.bar());
        let whole = counted(bars, "bar");
        if rest == 0 { whole } else { format!("{whole} and {}", fraction(rest, self.time.unit)) }
    }
}

/// The rows to a whole note: the first choice that has every note on a row, and few enough rows.
fn grid(settings: &Settings, voices: &[Vec<Event>], ticks: usize) -> Result<usize, Fault> {
    let between_rows =
        |grid: usize| voices.iter().flatten().find(|it| !(it.ticks * grid).is_multiple_of(WHOLE));
    if let Some((grid, event)) = settings.grid.and_then(|grid| Some((grid, between_rows(grid)?))) {
        let cause = format!("this length is not a whole number of the rows of `grid {grid}`");
        return Err(event.place.fault(cause));
    }
    let allowed = GRIDS.into_iter().filter(|grid| settings.grid.is_none_or(|it| it == *grid));
    let grids: Vec<_> = allowed.filter(|grid| between_rows(*grid).is_none()).collect();
    grids.iter().copied().find(|grid| ticks * grid / WHOLE <= BLOCKS * ROWS).ok_or_else(|| {
        let grid = grids.iter().copied().min().unwrap_or(WHOLE);
        let [found, most] = [ticks, BLOCKS * ROWS * WHOLE / grid].map(|it| settings.in_bars(it));
        settings.place.fault(format!(
            "this track has {found}, and {BLOCKS} blocks hold {most} in rows of 1/{grid}: split it \
            in two, or do without its shortest notes"
        ))
    })
}
