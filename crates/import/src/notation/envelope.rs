//! Series of values, which envelopes and waves are: `15 12*3 9..0 [4 5]`.

use std::ops::RangeInclusive;

use cartwheel_machine::cart::Fault;

use super::layout::{Envelope, STEPS};
use super::words::{Word, Words};

/// `count` values that go evenly from `first` to `last`.
pub(super) fn ramp(first: i32, last: i32, count: i32) -> impl Iterator<Item = i32> + Clone {
    let (span, gaps) = ((last - first).abs(), (count - 1).max(1));
    (0..count)
        .map(move |at| first + (last - first).signum() * ((2 * span * at + gaps) / (2 * gaps)))
}

/// The values of `7`, `7..0` or `7..0/20`.
pub(super) fn numbers(
    word: Word,
    what: &str,
    range: RangeInclusive<i32>,
) -> Result<Vec<i32>, Fault> {
    let (first, Some(rest)) = word.split("..") else { return Ok(vec![word.number(what, range)?]) };
    let (last, count) = rest.split("/");
    let (first, last) = (first.number(what, range.clone())?, last.number(what, range)?);
    let count = count.map(|count| count.number("a number of steps", 2..=32)).transpose()?;
    Ok(ramp(first, last, count.unwrap_or((last - first).abs() + 1)).collect())
}

/// The values of one word, each as many times as a `*3` at its end says.
pub(super) fn held(
    word: Word,
    values: impl FnOnce(Word) -> Result<Vec<i32>, Fault>,
) -> Result<Vec<i32>, Fault> {
    let (word, times) = word.split("*");
    let times = times.map_or(Ok(1), |times| times.number("a number of steps", 1..=32))?;
    Ok(values(word)?.into_iter().flat_map(|it| std::iter::repeat_n(it, times as usize)).collect())
}

/// Reads the series after `keyword`. `steps` gives a word's values as they are stored.
pub(super) fn read(
    keyword: Word,
    words: &mut Words,
    is_value: impl Fn(Word) -> bool,
    mut steps: impl FnMut(Word) -> Result<Vec<i32>, Fault>,
) -> Result<Envelope, Fault> {
    let (mut values, mut open, mut close) = (Vec::new(), None, None);
    let mut next = Some(words.after(keyword, "its values")?);
    while let Some(word) = next {
        match (word.text, open, close) {
            ("[", None, _) if values.len() <= 15 => open = Some((values.len(), word)),
            ("]", Some((start, _)), None) if values.len() <= start + 15 => {
                close = Some(values.len())
            }
            (text, ..) if text.starts_with(['[', ']']) => {
                let cause = "an envelope may have one loop, such as `[4 5]`, of up to 15 steps \
                    and after up to 15";
                return Err(word.fault(cause));
            }
            _ => values.extend(held(word, &mut steps)?),
        }
        if values.len() > STEPS {
            let cause = format!(
                "this makes {} steps, and an envelope has {STEPS}; `speed -1` makes each last longer",
                values.len()
            );
            return Err(word.fault(cause));
        }
        next = words.next_if(|word| word.text.starts_with(['[', ']']) || is_value(word));
    }
    if let (Some((_, bracket)), None) = (open, close) {
        return Err(bracket.fault("this loop has no `]`"));
    }
    let loop_start = open.map_or(0, |(start, _)| start);
    let loop_size = close.map_or(0, |end| end - loop_start);
    // What follows a loop is never heard, and TIC-80's editor leaves it at 0.
    let ends_in_loop = loop_size > 0 && close == Some(values.len());
    let rest = values.last().filter(|_| !ends_in_loop).unwrap_or(&0);
    let steps = std::array::from_fn(|step| *values.get(step).unwrap_or(rest) as u8 & 15);
    Ok(Envelope { steps, loop_start, loop_size })
}
