//! Patterns as bars of notes with lengths.

use std::collections::{BTreeMap, BTreeSet};

use super::series::times;
use super::{Data, WIDTH, wrapped};
use crate::notation::layout::{COMMANDS, Command, Pattern, Row};
use crate::notation::{notes, pitch};

const BAR: usize = 16;
/// The lengths that one word can give, in rows.
const LENGTHS: [(usize, &str); 8] =
    [(16, "1"), (12, "2."), (8, "2"), (6, "4."), (4, "4"), (3, "8."), (2, "8"), (1, "16")];

/// A row that does something, or the first of a bar, with the rows that it lasts.
#[derive(Clone, Copy, PartialEq)]
struct Item {
    row: Row,
    rows: usize,
}

/// What need not be written again.
struct Pen<'a> {
    data: &'a Data,
    /// Whether it is a drum part, whose notes go by the names of their effects.
    plays_hits: bool,
    /// Whether every note has a volume, as in old carts, so that `v8` can stand for many.
    is_accented: bool,
    volume: Option<u8>,
    effect: Option<u8>,
    octave: Option<u8>,
    length: &'static str,
}

pub(super) fn pattern(number: u8, pattern: &Pattern, data: &Data) -> String {
    let rows = pattern.0.map(heard);
    let end = rows.iter().rposition(|row| *row != Row::default()).map_or(0, |last| last + 1);
    let notes = || rows.iter().filter(|row| row.key().is_some());
    let is_accented = notes().all(|row| row.command == Some(Command::Volume));
    let mut pen = Pen {
        data,
        plays_hits: true,
        is_accented,
        volume: None,
        effect: None,
        octave: None,
        length: "",
    };
    pen.plays_hits = notes().all(|row| pen.hit(*row).is_some())
        && notes().map(|row| row.effect).collect::<BTreeSet<_>>().len() > 1;

    let bars: Vec<_> = rows[..end.next_multiple_of(BAR)].chunks(BAR).collect();
    let mut parts = Vec::new();
    for same in bars.chunk_by(|a, b| a == b) {
        let mut words = pen.bar(same[0]);
        if same.len() > 1 {
            words[0].insert(0, '[');
        }
        words.push(if same.len() > 1 { format!("|]*{}", same.len()) } else { "|".into() });
        // A line is broken inside a bar only if the bar is longer than a line.
        let bar = words.join(" ");
        parts.extend(if bar.len() < WIDTH - 4 { vec![bar] } else { words });
    }
    wrapped(format!("pattern {number}:"), &parts, "")
}

/// The row without what has no effect.
fn heard(row: Row) -> Row {
    let value = if row.command.is_some() { row.value } else { 0 };
    match row.key() {
        Some(_) => Row { value, ..row },
        None => Row { note: u8::from(row.note == Row::STOP), octave: 0, effect: 0, value, ..row },
    }
}

impl Pen<'_> {
    fn hit(&self, row: Row) -> Option<&String> {
        let is_own = row.key() == Some(self.data.effects[usize::from(row.effect)].key);
        let name = self.data.names.effects.get(&row.effect);
        name.filter(|name| self.plays_hits && is_own && !notes::is_reserved(name))
    }

    /// Each bar states its first octave and length, so that it can be read and moved alone.
    fn bar(&mut self, rows: &[Row]) -> Vec<String> {
        self.octave = None;
        self.length = "";
        let items = rows.chunk_by(|_, next| *next == Row::default());
        let items: Vec<_> = items.map(|rows| Item { row: rows[0], rows: rows.len() }).collect();
        let is_one_word =
            |item: &Item| item.row.command.is_none() && LENGTHS.iter().any(|it| it.0 == item.rows);
        let mut words = Vec::new();
        for same in items.chunk_by(|a, b| a == b && is_one_word(a)) {
            match same.len() {
                count @ 4.. => words.push(self.item(same[0]) + &times(count)),
                _ => words.extend(same.iter().map(|item| self.item(*item))),
            }
        }
        words
    }

    fn command(&mut self, row: Row) -> Option<String> {
        let level = row.value & 15;
        if self.is_accented && row.key().is_some() && row.value >> 4 == level {
            return (self.volume.replace(level) != Some(level)).then(|| format!("v{level}"));
        }
        self.volume.take_if(|_| row.command == Some(Command::Volume));
        Some(command(row.command?, row.value))
    }

    fn item(&mut self, Item { row, mut rows }: Item) -> String {
        let mut words = Vec::from_iter(self.command(row));
        let mut sound = match row.key() {
            _ if let Some(name) = self.hit(row) => name.clone(),
            Some(key) => {
                if self.effect.replace(row.effect) != Some(row.effect) {
                    let name = self.data.names.effects.get(&row.effect).cloned();
                    words.push(format!("@{}", name.unwrap_or_else(|| row.effect.to_string())));
                }
                match self.octave.replace(row.octave) == Some(row.octave) {
                    true => pitch::letter(key.into()).into(),
                    false => pitch::name(key.into()),
                }
            }
            None => if row.note == Row::STOP { "r" } else { "~" }.into(),
        };
        while let Some(&(taken, length)) = LENGTHS.iter().find(|it| it.0 <= rows) {
            let is_new = std::mem::replace(&mut self.length, length) != length;
            words.push(if is_new { format!("{sound}/{length}") } else { sound });
            sound = "~".into();
            rows -= taken;
        }
        words.join(" ")
    }
}

fn command(command: Command, value: u8) -> String {
    let (x, y) = (value >> 4, value & 15);
    let arguments = match (command, value) {
        (Command::Chord, 0x47) => "major".into(),
        (Command::Chord, 0x37) => "minor".into(),
        (Command::Chord | Command::Slide | Command::Vibrato, 0) | (Command::Pitch, 0x80) => {
            "off".into()
        }
        (Command::Slide | Command::Delay, _) => value.to_string(),
        (Command::Pitch, _) => (i32::from(value) - 128).to_string(),
        (Command::Volume, _) if x == y => x.to_string(),
        _ => format!("{x} {y}"),
    };
    format!("{} {arguments}", COMMANDS[command as usize].0)
}

/// The `leftover` statement of a pattern, if it needs one.
pub(super) fn leftovers(number: u8, pattern: &Pattern) -> String {
    let mut rows = BTreeMap::<_, String>::new();
    for (at, &row) in pattern.0.iter().enumerate() {
        let fields =
            |row: Row| [("instrument", row.effect), ("octave", row.octave), ("value", row.value)];
        for (field, _) in fields(row).into_iter().zip(fields(heard(row))).filter(|(a, b)| a != b) {
            *rows.entry(field).or_default() += &format!(" {at}");
        }
    }
    let parts = rows.iter().map(|((field, value), rows)| format!("{field} {value} at{rows}"));
    match &parts.collect::<Vec<_>>()[..] {
        [] => String::new(),
        parts => wrapped(format!("leftover {number}:"), parts, ","),
    }
}
