//! `pattern` and `leftover` statements, which say exactly what each row holds.

use cartwheel_machine::cart::Fault;

use super::effects::Effects;
use super::layout::{Pattern, ROWS, Row};
use super::notes::{Act, Event, Pen, Phrases, Time, WHOLE};
use super::slots::Slots;
use super::words::{Statement, Words};

/// A pattern's row is written as a sixteenth note.
pub(super) const ROW_TICKS: usize = WHOLE / 16;

pub(super) fn read(
    statements: &[&Statement],
    phrases: &mut Phrases,
    effects: &mut Effects,
) -> Result<Slots<Pattern>, Fault> {
    let (mut slots, numbers) = Slots::declare("pattern", 1..=60, statements)?;
    for (statement, number) in statements.iter().zip(numbers) {
        let events = phrases.events(&statement.body, &mut Pen::default(), effects)?;
        slots.set(number, pattern(&events, effects)?);
    }
    Ok(slots)
}

/// `leftover 3: instrument 5 at 4 12`: what an editor left in rows where it is not heard. Where an
/// edit has since put a note or a command, that stands.
pub(super) fn add_leftovers(
    patterns: &mut Slots<Pattern>,
    statement: &Statement,
) -> Result<(), Fault> {
    let number = patterns.find(statement.only_label("a pattern")?, &[])?;
    let (mut pattern, mut words) = (patterns.get(number), Words(&statement.body));
    while let Some(field) = words.next() {
        let most = match field.text {
            "instrument" => 63,
            "octave" => 7,
            "value" => 255,
            _ => return Err(field.expected("`instrument`, `octave` or `value`")),
        };
        let value = words.number_after(field, "a number", 0..=most)? as u8;
        let at = words.next_if(|word| word.text == "at");
        at.ok_or_else(|| field.fault("say in which rows, as in `octave 5 at 4 12`"))?;
        while let Some(word) = words.next_if(|word| word.is_number()) {
            let row = &mut pattern.0[word.number("a row", 0..=63)? as usize];
            match field.text {
                "instrument" if row.key().is_none() => row.effect = value,
                "octave" if row.key().is_none() => row.octave = value,
                "value" if row.command.is_none() => row.value = value,
                _ => {}
            }
        }
    }
    patterns.set(number, pattern);
    Ok(())
}

fn pattern(events: &[Event], effects: &mut Effects) -> Result<Pattern, Fault> {
    Time::COMMON.measure(events)?;
    let (mut pattern, mut at) = (Pattern::default(), 0);
    for event in events.iter().filter(|event| !matches!(event.act, Act::Bar)) {
        let fault = |cause| Err(event.place.fault(cause));
        let rows = event.ticks / ROW_TICKS;
        if !event.ticks.is_multiple_of(ROW_TICKS) {
            return fault("in a pattern each length is a number of sixteenths, which are its rows");
        }
        if at + rows.max(1) > ROWS {
            return fault("this is past the end of the pattern, which has four bars of 16 rows");
        }
        let row = &mut pattern.0[at];
        match event.act {
            Act::Rest => row.note = Row::STOP,
            Act::Loop => return fault("`loop` belongs in a voice; a pattern has `goto`"),
            Act::Command(command, value) if (row.command, row.value) == (Some(command), value) => {}
            Act::Command(..) if row.command.is_some() => {
                return fault("a row holds one command: put this one before a tie, `~`");
            }
            Act::Command(command, value) => {
                row.command = Some(command);
                row.value = value;
            }
            _ => {
                event.strike(effects)?.into_iter().for_each(|(key, effect)| row.strike(key, effect))
            }
        }
        at += rows;
    }
    Ok(pattern)
}
