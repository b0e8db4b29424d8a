//! The words of phrases, voices and patterns, as a flat list of events.

use std::collections::BTreeMap;

use cartwheel_machine::cart::Fault;
use cartwheel_machine::text::quote;

use super::effects::Effects;
use super::layout::{COMMANDS, Command};
use super::pitch;
use super::words::{self, Place, Statement, Word, Words};

/// The ticks in a whole note. Every length that can be written is a whole number of them.
pub(super) const WHOLE: usize = 192;
/// How many events a file's repeats and phrases may make. A cart plays at most 32,768 rows.
const EVENT_LIMIT: usize = 500_000;

#[derive(Clone, Copy)]
pub(super) enum Act {
    /// Without an effect, it is played with that of whatever uses the phrase.
    Note {
        key: i32,
        effect: Option<u8>,
    },
    /// An effect at its own note, which is never transposed.
    Hit(u8),
    Rest,
    Tie,
    Command(Command, u8),
    Bar,
    Loop,
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) act: Act,
    pub(super) ticks: usize,
    pub(super) place: Place,
}

impl Event {
    /// The key and the effect that it starts, if any.
    pub(super) fn strike(&self, effects: &mut Effects) -> Result<Option<(u8, u8)>, Fault> {
        Ok(match self.act {
            Act::Note { key, effect } => {
                let lead = || effects.find(Word { text: "lead", place: self.place });
                Some((pitch::playable(key, self.place)?, effect.map_or_else(lead, Ok)?))
            }
            Act::Hit(effect) => Some((effects.slots.get(effect).key, effect)),
            _ => None,
        })
    }
}

/// What holds from one note to the next until it is written again.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    octave: i32,
    ticks: usize,
    effect: Option<u8>,
    /// Set by `v8`, which gives each note after it the volume command.
    volume: Option<Act>,
}

impl Default for Pen {
    fn default() -> Self {
        Self { octave: 4, ticks: WHOLE / 4, effect: None, volume: None }
    }
}

/// Whether a word means something among notes, so that no phrase or effect can be played by it.
pub(super) fn is_reserved(name: &str) -> bool {
    pitch::parse(name).is_some()
        || words::is_among(name, "r R loop")
        || COMMANDS.iter().any(|(command, _)| *command == name)
        || words::kind(name).is_some()
        || volume_digits(name).is_some()
}

fn volume_digits(text: &str) -> Option<&str> {
    text.strip_prefix('v').filter(|digits| digits.parse::<u32>().is_ok())
}

#[derive(Default)]
pub(super) struct Phrases {
    named: BTreeMap<String, Vec<Event>>,
    events_made: usize,
}

impl Phrases {
    /// A phrase can use only those above it, so none contains itself.
    pub(super) fn read(statements: &[&Statement], effects: &mut Effects) -> Result<Self, Fault> {
        let mut phrases = Self::default();
        for statement in statements {
            let label = statement.only_label("a name")?;
            let (name, shown) = (label.name()?, quote(label.text));
            if is_reserved(name) {
                let cause = format!("{shown} has a meaning among notes: try `part_{name}`");
                return Err(label.fault(cause));
            }
            let events = phrases.events(&statement.body, &mut Pen::default(), effects)?;
            if phrases.named.insert(name.into(), events).is_some() {
                return Err(label.fault(format!("another phrase is named {shown}")));
            }
        }
        Ok(phrases)
    }

    pub(super) fn events(
        &mut self,
        body: &[Word],
        pen: &mut Pen,
        effects: &mut Effects,
    ) -> Result<Vec<Event>, Fault> {
        let (mut events, mut open, mut words) = (Vec::new(), Vec::new(), Words(body));
        while let Some(word) = words.next() {
            let (head, marks) =
                word.text.split_at(word.text.find(MARKS).unwrap_or(word.text.len()));
            let (head, marks, start) = (word.with(head), word.with(marks), events.len());
            let mut instant = |act| events.push(Event { act, ticks: 0, place: word.place });
            if let Some(&(_, command)) = COMMANDS.iter().find(|(name, _)| *name == word.text) {
                instant(Act::Command(command, value(command, word, &mut words)?));
                pen.volume.take_if(|_| command == Command::Volume);
            } else if let Some(digits) = volume_digits(word.text) {
                let both_sides = 0x11 * word.with(digits).number("a volume", 0..=15)? as u8;
                instant(*pen.volume.insert(Act::Command(Command::Volume, both_sides)));
            } else if let Some(name) = word.text.strip_prefix('@') {
                pen.effect = Some(effects.find(word.with(name))?);
            } else if word.text == "|" {
                instant(Act::Bar);
            } else if word.text == "loop" {
                instant(Act::Loop);
            } else if word.text == "[" {
                open.push((start, word));
            } else if word.text == "]" {
                return Err(word.fault("say what to do with the notes, as in `]*2` or `]+12`"));
            } else if head.text == "]" {
                let (start, _) = open.pop().ok_or_else(|| word.fault("this `]` has no `[`"))?;
                self.vary(&mut events, start, marks)?;
            } else if let Some(phrase) = self.named.get(head.text) {
                events.extend(phrase);
                for event in &mut events[start..] {
                    if let Act::Note { effect, .. } = &mut event.act {
                        *effect = effect.or(pen.effect);
                    }
                }
                self.vary(&mut events, start, marks)?;
            } else {
                if marks.text.contains(['+', '-']) {
                    return Err(word.expected("a note such as `c4`, `f#4` or `bb4`"));
                }
                let act = self.act(head.split("/").0, pen, effects)?;
                pen.ticks = head.split("/").1.map_or(Ok(pen.ticks), ticks)?;
                if matches!(act, Act::Note { .. } | Act::Hit(_)) {
                    pen.volume.into_iter().for_each(instant);
                }
                events.push(Event { act, ticks: pen.ticks, place: word.place });
                self.vary(&mut events, start, marks)?;
            }
        }
        open.pop().map_or(Ok(events), |(_, bracket)| Err(bracket.fault("this `[` has no `]`")))
    }

    /// The meaning of a word that takes a length.
    fn act(&self, word: Word, pen: &mut Pen, effects: &mut Effects) -> Result<Act, Fault> {
        if let Some((semitones, octave)) = pitch::parse(word.text) {
            if let Some(octave @ 8..) = octave {
                let cause = format!("octaves go from 0 to 7; a length is written `c/{octave}`");
                return Err(word.fault(cause));
            }
            pen.octave = octave.unwrap_or(pen.octave);
            return Ok(Act::Note { key: semitones + 12 * pen.octave, effect: pen.effect });
        }
        let stem = word.text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        match word.text {
            "r" | "R" => Ok(Act::Rest),
            "~" => Ok(Act::Tie),
            name if self.named.contains_key(name) => Err(word.fault("a phrase takes no length")),
            name if effects.has(name) => effects.find(word).map(Act::Hit),
            name if !words::is_name(name) || stem == "r" || pitch::parse(stem).is_some() => {
                Err(word.expected("a note such as `c4/8`, a rest `r/8`, a tie `~/8` or a name"))
            }
            _ => {
                let commands = COMMANDS.iter().map(|it| it.0).chain(["loop"]).map(String::from);
                let known = self.named.keys().cloned().chain(effects.known()).chain(commands);
                Err(word.unknown("note, phrase or effect", known))
            }
        }
    }

    /// Applies marks such as `+5*2` to the events from `start` on.
    fn vary(&mut self, events: &mut Vec<Event>, start: usize, marks: Word) -> Result<(), Fault> {
        let (mut times, mut shift, mut rest) = (None, None, marks.text);
        while !rest.is_empty() {
            let mark;
            (mark, rest) = rest.split_at(rest[1..].find(MARKS).map_or(rest.len(), |at| at + 1));
            let earlier = match mark.strip_prefix('*') {
                Some(count) => times.replace(marks.with(count).number("a count", 1..=1024)?),
                None => shift.replace(marks.with(mark).number("semitones", -95..=95)?),
            };
            if earlier.is_some() {
                return Err(marks.expected("one count and one transposition at most, as in `+5*2`"));
            }
        }
        let (end, times) = (events.len(), times.unwrap_or(1) as usize);
        self.events_made += (end - start) * times;
        if self.events_made > EVENT_LIMIT {
            let cause = format!("repeats and phrases pass the limit of {EVENT_LIMIT} notes here");
            return Err(marks.fault(cause));
        }
        for event in &mut events[start..] {
            if let Act::Note { key, .. } = &mut event.act {
                *key += shift.unwrap_or(0);
            }
        }
        if start < end {
            (1..times).for_each(|_| events.extend_from_within(start..end));
        }
        Ok(())
    }
}

const MARKS: [char; 3] = ['*', '+', '-'];

/// The ticks in a length such as `8` or `4.`.
pub(super) fn ticks(word: Word) -> Result<usize, Fault> {
    let plain = word.text.trim_end_matches('.');
    let share = |ticks: usize, parts: usize| ticks.is_multiple_of(parts).then(|| ticks / parts);
    let mut part = plain.parse().ok().and_then(|parts| share(WHOLE, parts));
    let mut total = part;
    for _ in plain.len()..word.text.len() {
        part = part.and_then(|part| share(part, 2));
        total = total.zip(part).map(|(total, part)| total + part);
    }
    total.ok_or_else(|| {
        word.expected(
            "a length: 1, 2, 4, 8, 16, 32 or 64, dotted as in `4.`, or for triplets 3, 6, 12, 24 or 48",
        )
    })
}

/// Reads what follows a command's word, as the command's two digits.
fn value(command: Command, keyword: Word, words: &mut Words) -> Result<u8, Fault> {
    let presets: &[_] = match command {
        Command::Chord => &[("off", 0), ("major", 0x47), ("minor", 0x37)],
        Command::Slide | Command::Pitch | Command::Vibrato => &[("off", command.off())],
        _ => &[],
    };
    let mut presets = presets.iter();
    if let Some((_, value)) = presets.find(|it| words.next_if(|word| word.text == it.0).is_some()) {
        return Ok(*value);
    }
    let (first, second) = match command {
        Command::Slide | Command::Delay => {
            return Ok(words.number_after(keyword, "a number of frames", 0..=255)? as u8);
        }
        Command::Pitch => return Ok((words.number_after(keyword, "Hz", -128..=127)? + 128) as u8),
        Command::Volume => ("a volume", "the right side's volume"),
        Command::Chord => ("`major`, `minor`, `off` or semitones", "semitones"),
        Command::Goto => ("a block", "a beat"),
        Command::Vibrato => ("`off`, or the frames of half a swing", "a depth in Hz"),
    };
    let x = words.number_after(keyword, first, 0..=15)?;
    let y = match (command, words.0.first().is_some_and(|word| word.is_number())) {
        (Command::Volume, false) => x,
        (Command::Chord, false) => 0,
        _ => words.number_after(keyword, second, 0..=15)?,
    };
    Ok((16 * x + y) as u8)
}

/// `ticks` as a fraction of a whole note, such as `7/8`, over `unit` or the next finer one that fits.
pub(super) fn fraction(ticks: usize, unit: usize) -> String {
    let unit = (unit..WHOLE).step_by(unit).find(|unit| (ticks * unit).is_multiple_of(WHOLE));
    let unit = unit.unwrap_or(WHOLE);
    format!("{}/{unit}", ticks * unit / WHOLE)
}

/// A time signature.
#[derive(Clone, Copy)]
pub(super) struct Time {
    pub(super) beats: usize,
    pub(super) unit: usize,
}

impl Time {
    pub(super) const COMMON: Self = Self { beats: 4, unit: 4 };

    pub(super) fn bar(self) -> usize {
        WHOLE * self.beats / self.unit
    }

    /// Checks that each bar line falls at the end of a bar, and returns the ticks in all.
    pub(super) fn measure(self, events: &[Event]) -> Result<usize, Fault> {
        let (mut now, mut last_line) = (0, 0);
        for event in events {
            now += event.ticks;
            if matches!(event.act, Act::Bar) {
                if !now.is_multiple_of(self.bar()) {
                    let [found, wanted] =
                        [now - last_line, self.bar()].map(|it| fraction(it, self.unit));
                    let bar = last_line / self.bar() + 1;
                    let cause =
                        format!("bar {bar} lasts {found} up to this line, and a bar is {wanted}");
                    return Err(event.place.fault(cause));
                }
                last_line = now;
            }
        }
        Ok(now)
    }
}
