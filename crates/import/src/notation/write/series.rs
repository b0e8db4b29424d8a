//! Envelopes and waves as runs and ramps.

use crate::notation::envelope::ramp;
use crate::notation::layout::{Envelope, STEPS};

/// `words` writes a stretch of steps.
pub(super) fn envelope(envelope: &Envelope, words: impl Fn(&[u8]) -> String) -> String {
    let Envelope { steps, loop_start, loop_size } = *envelope;
    // The last value that is written fills the rest.
    let mut end = steps.iter().rposition(|step| *step != steps[STEPS - 1]).map_or(1, |at| at + 2);
    let loop_end = loop_start + loop_size;
    if loop_end == 0 {
        // A little more of it may complete a ramp such as `9..0*3`.
        let texts = (end..=STEPS).take(4).map(|end| words(&steps[..end]));
        return texts.min_by_key(String::len).unwrap_or_default();
    }
    end = match loop_size {
        0 => end.max(loop_end),
        _ if steps[loop_end..].iter().all(|step| *step == 0) => loop_end,
        _ => end.max(loop_end + 1),
    };
    let [before, inside, after] =
        [0..loop_start, loop_start..loop_end, loop_end..end].map(|part| words(&steps[part]));
    format!("{before} [{inside}] {after}").trim().into()
}

pub(super) fn runs(values: &[u8], name: impl Fn(u8) -> String) -> String {
    let run = |run: &[u8]| name(run[0]) + &times(run.len());
    values.chunk_by(u8::eq).map(run).collect::<Vec<_>>().join(" ")
}

pub(super) fn times(count: usize) -> String {
    if count == 1 { String::new() } else { format!("*{count}") }
}

/// The shortest words for `values`.
pub(super) fn numbers(values: &[i32]) -> String {
    // The best text for each length of the beginning.
    let mut best = vec![String::new()];
    for end in 1..=values.len() {
        let texts = (0..end).filter_map(|start| Some((start, word(&values[start..end])?)));
        let texts = texts.map(|(start, word)| format!("{} {word}", best[start]));
        best.push(texts.min_by_key(String::len).unwrap_or_default());
    }
    best[values.len()].trim().into()
}

/// One word for all of `values`, if there is a natural one.
fn word(values: &[i32]) -> Option<String> {
    let (first, last, count) = (values[0], values[values.len() - 1], values.len());
    let levels = first.abs_diff(last) as usize + 1;
    let is = |levels: usize, held: usize| {
        let ramp = ramp(first, last, levels as i32).flat_map(|it| std::iter::repeat_n(it, held));
        ramp.eq(values.iter().copied())
    };
    match (levels, is(levels, count / levels)) {
        (1, true) => Some(format!("{first}{}", times(count))),
        (3.., true) => Some(format!("{first}..{last}{}", times(count / levels))),
        (4.., false) if count >= 5 && is(count, 1) => Some(format!("{first}..{last}/{count}")),
        _ => None,
    }
}
