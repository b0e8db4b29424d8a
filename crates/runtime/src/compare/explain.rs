//! Reading the two traces of one frame side by side, and putting what differs into words.

use std::collections::BTreeMap;

use cartwheel_machine::Picture;
use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::gfx::{HEIGHT, WIDTH};
use cartwheel_machine::machine::Effect;
use cartwheel_machine::ram;
use cartwheel_machine::slot::Kind;
use cartwheel_machine::text::quote;

use super::edits::Versions;
use super::state::Difference;
use super::trace::{At, Trace};
use super::{Edit, Finding, FindingKind, NEW, OLD, Run, Suspect};
use crate::debug::{ConsoleCall, Stack};
use crate::lua::Place;

/// How many calls of each version are named for the pixels that differ.
const MOST_CALLS: usize = 3;
const SIDES: [&str; 2] = ["old", "new"];

type CallAt = At<(Effect, ConsoleCall)>;

/// A frame that both versions have played, traced.
pub struct Traced<'a> {
    pub frame: u64,
    pub traces: [Trace; 2],
    pub runs: &'a [Run<'a>; 2],
    pub versions: &'a Versions,
    /// The values that differed from the start, and from `first_variable` on those that differ after this frame.
    pub followed: Vec<&'a Difference>,
    pub first_variable: usize,
    /// For each of those, whether it is the edit itself.
    pub is_edit: Vec<bool>,
}

fn finding(kind: FindingKind, frame: u64, headline: String) -> Finding {
    let is_of_play =
        matches!(kind, FindingKind::Variable | FindingKind::Random | FindingKind::Ending);
    Finding {
        kind,
        frame,
        position: u64::MAX,
        is_of_play,
        headline,
        details: Vec::new(),
        suspect: None,
        edited_calls: Vec::new(),
    }
}

/// If a version has failed in `frame`, or only one has exited.
pub fn ending(runs: &[Run; 2], frame: u64) -> Option<Finding> {
    let failures = runs.each_ref().map(|run| run.failure.as_ref().map(|error| error.headline()));
    let headline = match (failures, runs.each_ref().map(|run| run.console.has_exited())) {
        ([Some(_), Some(error)], _) => format!("both versions fail, the new one with {error}"),
        ([_, Some(error)], _) => format!("only the new version fails, with {error}"),
        ([Some(error), _], _) => format!("only the old version fails, with {error}"),
        (_, [false, true]) => "only the new version exits".into(),
        (_, [true, false]) => "only the old version exits".into(),
        _ => return None,
    };
    Some(finding(FindingKind::Ending, frame, headline))
}

impl Traced<'_> {
    /// What a module's top level makes is the edit itself, in whichever frame the module is loaded.
    pub fn sort_out_edits(&mut self) {
        let is_by_top_level = |index: usize| {
            let mut writes = self.traces.iter().flat_map(|trace| &trace.writes[index]).peekable();
            writes.peek().is_some() && writes.all(|write| write.what.is_by_top_level)
        };
        self.is_edit = (0..self.followed.len())
            .map(|index| index < self.first_variable || is_by_top_level(index))
            .collect();
    }

    fn is_same_line(&self, old: &Stack, new: &Stack) -> bool {
        match (old.0.first(), new.0.first()) {
            (Some(old), Some(new)) => {
                self.versions.counterpart(OLD, old).is_some_and(|it| it.is(new))
            }
            (old, new) => old.is_none() && new.is_none(),
        }
    }

    fn edit_of_call(&self, side: usize, call: &CallAt) -> Option<Edit> {
        self.versions.edit_at(side, call.what.1.stack.0.first()?)
    }

    /// Adds the edit that took effect last before `position`. Until they part, both versions count positions alike.
    pub fn with_suspect(&self, finding: Finding, position: u64) -> Finding {
        self.with_suspect_of(NEW, finding, position)
    }

    fn with_suspect_of(&self, side: usize, finding: Finding, position: u64) -> Finding {
        let suspect = self.suspect(side, position).or_else(|| self.suspect(1 - side, position));
        Finding { position, suspect: finding.suspect.or(suspect), ..finding }
    }

    fn suspect(&self, side: usize, position: u64) -> Option<Suspect> {
        let Trace { lines, reads, .. } = &self.traces[side];
        let line = lines
            .iter()
            .rfind(|line| line.position <= position && self.versions.is_edited(side, &line.what));
        let read =
            reads.iter().rfind(|read| read.position <= position && self.is_edit[read.what.0]);
        match (line, read) {
            (line, Some(At { position, what: (variable, place) }))
                if line.is_none_or(|line| line.position < *position) =>
            {
                let difference = self.followed[*variable];
                let account = format!("{}, and is read at {place}", difference.describe());
                Some(Suspect { edit: self.edit_of_value(*variable), account })
            }
            (line, _) => {
                let place = &line?.what;
                Some(Suspect {
                    edit: self.versions.edit_at(side, place),
                    account: format!("the edited line {place} runs"),
                })
            }
        }
    }

    /// The edited line that gives an edited value: the one that wrote it, or else the one that has most of its words.
    fn edit_of_value(&self, variable: usize) -> Option<Edit> {
        let writers =
            self.traces[NEW].writes[variable].iter().flat_map(|write| &write.what.stack.0);
        if let Some(edit) = writers.filter_map(|place| self.versions.edit_at(NEW, place)).next() {
            return Some(edit);
        }
        let Difference { path, values, .. } = self.followed[variable];
        let words: Vec<_> =
            code_tokens(path.as_bytes()).chain(code_tokens(values[NEW].as_bytes())).collect();
        let score = |line: &[u8]| {
            let is_word = |text: &[u8]| text.iter().any(u8::is_ascii_alphanumeric);
            words
                .iter()
                .filter(|word| {
                    is_word(word.text) && code_tokens(line).any(|it| it.text == word.text)
                })
                .count()
        };
        let mut scored: Vec<_> =
            self.versions.edited_lines().map(|(edit, line)| (score(line), edit)).collect();
        scored.sort();
        scored.dedup_by(|a, b| a.1 == b.1);
        let (best, edit) = scored.pop()?;
        scored.last().is_none_or(|(second, _)| *second < best).then_some(edit)
    }

    /// The last line that both versions run before they take different ways, if they do so before `position`.
    fn parting(&self, position: u64) -> Option<String> {
        let is_shared =
            |side| move |line: &&At<Place>| self.versions.counterpart(side, &line.what).is_some();
        let mut old = self.traces[OLD].lines.iter().filter(is_shared(OLD));
        let mut new = self.traces[NEW].lines.iter().filter(is_shared(NEW));
        let mut last: Option<&At<Place>> = None;
        loop {
            match (old.next(), new.next()) {
                (None, None) => return None,
                (Some(old), Some(new))
                    if self
                        .versions
                        .counterpart(OLD, &old.what)
                        .is_some_and(|it| it.is(&new.what)) =>
                {
                    last = Some(new)
                }
                _ => {
                    let last = last.filter(|last| last.position <= position)?;
                    return Some(format!("the two take different ways after {}", last.what));
                }
            }
        }
    }

    /// Of the variables that differ after this frame, the one that went another way first.
    pub fn variable(&self) -> Option<Finding> {
        let first_odd_write = |variable: usize| {
            let [old, new] = self.traces.each_ref().map(|trace| &trace.writes[variable]);
            let same = old
                .iter()
                .zip(new)
                .take_while(|(old, new)| old.what.value == new.what.value)
                .count();
            let writes = [old.get(same), new.get(same)];
            let position = writes[NEW].or(writes[OLD]).map_or(u64::MAX, |write| write.position);
            (position, variable, writes)
        };
        let variables = (0..self.followed.len()).filter(|&variable| !self.is_edit[variable]);
        let (position, variable, writes) =
            variables.map(first_odd_write).min_by_key(|(position, ..)| *position)?;
        let mut found =
            finding(FindingKind::Variable, self.frame, self.followed[variable].describe());
        match writes.map(|write| write.map(|write| &write.what.stack)) {
            [Some(old), Some(new)] if self.is_same_line(old, new) => {
                found.details.push(format!("set at {new:#}"))
            }
            stacks => {
                for side in [NEW, OLD] {
                    let [this, other] = [SIDES[side], SIDES[1 - side]];
                    found.details.extend(stacks[side].map(|stack| match stacks[1 - side] {
                        Some(_) => format!("the {this} version sets it at {stack:#}"),
                        None => format!("set at {stack:#}, which the {other} version does not do"),
                    }));
                }
                found.details.extend(self.parting(position));
            }
        }
        Some(self.with_suspect_of(if writes[NEW].is_some() { NEW } else { OLD }, found, position))
    }

    fn calls(&self, is_wanted: impl Fn(Effect) -> bool) -> [Vec<&CallAt>; 2] {
        self.traces
            .each_ref()
            .map(|trace| trace.calls.iter().filter(|call| is_wanted(call.what.0)).collect())
    }

    /// The first draw that only one version makes. With `is_shifted`, the generators are known to differ.
    pub fn random(&self, is_shifted: bool) -> Option<Finding> {
        let draws = self.calls(|effect| effect == Effect::Random);
        let is_seeding = |call: &CallAt| call.what.1.text.starts_with("randomseed");
        let is_same = |(old, new): &(&&CallAt, &&CallAt)| {
            let (old_call, new_call) = (&old.what.1, &new.what.1);
            self.is_same_line(&old_call.stack, &new_call.stack)
                && (!is_seeding(new) || old_call.text == new_call.text)
        };
        let same = draws[OLD].iter().zip(&draws[NEW]).take_while(is_same).count();
        let (side, what) = match draws[NEW].len().cmp(&draws[OLD].len()) {
            std::cmp::Ordering::Greater => (NEW, "a draw has been added"),
            std::cmp::Ordering::Less => (OLD, "a draw has been removed"),
            std::cmp::Ordering::Equal if is_shifted => (NEW, "the generator is seeded otherwise"),
            std::cmp::Ordering::Equal => return None,
        };
        let mut found =
            finding(FindingKind::Random, self.frame, format!("the random numbers shift: {what}"));
        let Some(draw) = draws[side].get(same) else { return Some(found) };
        found.details.push(format!("math.{:#}", draw.what.1));
        Some(self.with_suspect_of(side, found, draw.position))
    }

    /// Names the first of some calls that differ, in each version that has one.
    fn with_first_odd_call(
        &self,
        mut found: Finding,
        is_wanted: impl Fn(Effect) -> bool,
    ) -> Finding {
        let calls = self.calls(is_wanted);
        let same = calls[OLD]
            .iter()
            .zip(&calls[NEW])
            .take_while(|(old, new)| old.what.1.text == new.what.1.text)
            .count();
        let odd = [OLD, NEW].map(|side| calls[side].get(same));
        for side in [NEW, OLD] {
            found
                .details
                .extend(odd[side].map(|call| format!("{}: {:#}", SIDES[side], call.what.1)));
            found.edited_calls.extend(odd[side].and_then(|call| self.edit_of_call(side, call)));
        }
        let Some(side) = [NEW, OLD].into_iter().find(|&side| odd[side].is_some()) else {
            return found;
        };
        let position = odd[side].map_or(u64::MAX, |call| call.position);
        if !matches!(odd, [Some(old), Some(new)] if self.is_same_line(&old.what.1.stack, &new.what.1.stack))
        {
            found.details.extend(self.parting(position));
        }
        self.with_suspect_of(side, found, position)
    }

    /// Blames a file of one of these kinds, if one has changed.
    fn with_data_suspect(&self, mut found: Finding, kinds: &[Kind]) -> Finding {
        let mut edits = self.versions.data_edits(|kind| kinds.contains(&kind));
        edits.sort_by_key(|edit| {
            !found.details.iter().any(|call| call.contains(" map("))
                || !edit.change.contains("`map")
        });
        let suspect = edits.into_iter().next().map(|edit| Suspect {
            account: format!("the calls are the same, and {edit}"),
            edit: Some(edit),
        });
        found.suspect = found.suspect.or(suspect);
        found
    }

    pub fn sound(&self) -> Finding {
        let found = finding(FindingKind::Sound, self.frame, "the sound differs".into());
        let mut found = self.with_first_odd_call(found, |effect| effect == Effect::Sound);
        if found.details.is_empty() {
            found = self.with_first_odd_call(found, |effect| {
                matches!(effect, Effect::Poke { .. } | Effect::Copy { .. })
            });
        }
        if found.details.is_empty() { self.with_data_suspect(found, &[Kind::Sound]) } else { found }
    }

    pub fn trace(&self) -> Finding {
        let [old, new] = self.runs.each_ref().map(|run| &run.traces);
        let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let [old, new] = [old, new].map(|traces| {
            traces.get(same).map_or("nothing".into(), |text| quote(&String::from_utf8_lossy(text)))
        });
        let found =
            finding(FindingKind::Trace, self.frame, format!("it traces {new}, and traced {old}"));
        self.with_first_odd_call(found, |effect| effect == Effect::Trace)
    }

    pub fn memory(&self, address: usize, part: &ram::Part) -> Finding {
        let [old, new] = self.runs.each_ref().map(|run| run.console.ram()[address]);
        let byte = match part.kind {
            Some(Kind::Map) => {
                format!("mget({}, {})", (address - ram::MAP) % WIDTH, (address - ram::MAP) / WIDTH)
            }
            _ => format!("peek(0x{address:X}), in {},", part.name),
        };
        let found = finding(FindingKind::Memory, self.frame, format!("{byte} is {new}, was {old}"));
        let may_write_ram =
            |effect| matches!(effect, Effect::Poke { .. } | Effect::Copy { .. } | Effect::Other);
        self.with_first_odd_call(Finding { is_of_play: part.is_of_play, ..found }, may_write_ram)
    }

    pub fn picture(&self) -> Finding {
        let [old, new] = self.runs.each_ref().map(|run| run.console.picture().pixels());
        let in_picture = |pixel: usize| {
            (pixel / WIDTH + Picture::BORDER_Y) * Picture::WIDTH + pixel % WIDTH + Picture::BORDER_X
        };
        let pixels: Vec<_> = (0..WIDTH * HEIGHT)
            .filter(|&pixel| old[in_picture(pixel)] != new[in_picture(pixel)])
            .collect();
        let mut found = finding(FindingKind::Picture, self.frame, extent(&pixels));

        let shown = [OLD, NEW].map(|side| self.calls_shown_in(side, &pixels));
        let is_odd = |side: usize, call: &CallAt| {
            let is_twin = |other: &CallAt| other.what.1.text == call.what.1.text;
            let count =
                |side: usize| self.traces[side].calls.iter().filter(|other| is_twin(other)).count();
            count(side) > count(1 - side)
        };
        let odd = [OLD, NEW].map(|side| {
            // Counting twins takes a pass over all calls, so only the largest are tried.
            let largest = shown[side].iter().copied().take(50);
            largest.filter(|call| is_odd(side, call)).take(MOST_CALLS).collect::<Vec<_>>()
        });
        let has_odd = odd.iter().any(|calls| !calls.is_empty());
        for side in [NEW, OLD] {
            // A version that has no call of its own here shows what lies under the other's.
            let named = if odd[side].is_empty() {
                &shown[side][..shown[side].len().min(if has_odd { 1 } else { MOST_CALLS })]
            } else {
                &odd[side]
            };
            for (index, At { what: (_, call), .. }) in named.iter().enumerate() {
                let call = if index == 0 { format!("{call:#}") } else { call.to_string() };
                found.details.push(format!("{}: {call}", SIDES[side]));
            }
            found
                .edited_calls
                .extend(odd[side].iter().filter_map(|call| self.edit_of_call(side, call)));
            if named.is_empty() && !pixels.is_empty() {
                found.details.push(format!("{}: no call of this frame", SIDES[side]));
            }
        }
        if has_odd {
            let side = if odd[NEW].is_empty() { OLD } else { NEW };
            let position = odd[side].iter().map(|call| call.position).min().unwrap_or(u64::MAX);
            let is_from_one_line = odd[OLD].iter().any(|old| {
                odd[NEW].iter().any(|new| self.is_same_line(&old.what.1.stack, &new.what.1.stack))
            });
            found.details.extend(self.parting(position).filter(|_| !is_from_one_line));
            return self.with_suspect_of(side, found, position);
        }
        // The calls that show are the same. So another has set the palette, the clip or the like, or the art differs.
        let named = std::mem::take(&mut found.details);
        let mut found = self.with_first_odd_call(found, |effect| {
            !matches!(effect, Effect::Sound | Effect::Random | Effect::Trace)
        });
        if !found.details.is_empty() {
            found.details.insert(0, "the first call that differs:".into());
        }
        found.details.splice(..0, named);
        let found = self.with_data_suspect(
            found,
            &[Kind::Tiles, Kind::Sprites, Kind::Map, Kind::Palette, Kind::Data],
        );
        if found.suspect.is_some() { found } else { self.with_suspect(found, u64::MAX) }
    }

    /// The calls that show in some pixels, those with the most first.
    fn calls_shown_in(&self, side: usize, pixels: &[usize]) -> Vec<&CallAt> {
        let Trace { shown, calls, .. } = &self.traces[side];
        let mut counts = BTreeMap::<u32, usize>::new();
        for call in pixels.iter().filter_map(|&pixel| shown[pixel]) {
            *counts.entry(call).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        counts.into_iter().map(|(call, _)| &calls[call as usize]).collect()
    }
}

fn extent(pixels: &[usize]) -> String {
    let (Some(first), Some(last)) = (pixels.first(), pixels.last()) else {
        return "the border differs".into();
    };
    let columns = || pixels.iter().map(|pixel| pixel % WIDTH);
    let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
    let (top, bottom) = (first / WIDTH, last / WIDTH);
    match pixels.len() {
        1 => format!("pixel {left},{top} differs"),
        count => format!(
            "{count} pixels differ, within {}x{} at {left},{top}",
            right - left + 1,
            bottom - top + 1
        ),
    }
}
