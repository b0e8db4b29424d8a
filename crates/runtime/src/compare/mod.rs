//! Two versions of a cart, played side by side on the same input: where do they part, and which edit is to blame?
//!
//! Say that `WALK = 2` has become `WALK = 3`, and that the player first presses right in frame 30.
//!
//! 1. After the set-up the two heaps are compared (`state`). `WALK` differs from the start, so it is the edit itself.
//! 2. After each frame the pictures, sound, random generators, RAM and heaps are compared. After frame 30, `hero.x`
//!    differs, and so does the picture.
//! 3. Both versions go back one frame (`run`), and play it again with every instruction followed (`trace`).
//! 4. The two traces are laid side by side (`explain`). They give the line that set `hero.x`, the calls that drew the
//!    pixels that differ, and the edited value or line (`edits`) that was used last before each.
//! 5. Both play on to the end, to see whether the new version still runs all the functions that the old one did.

mod edits;
mod explain;
mod findings;
mod run;
mod state;
mod trace;

use std::collections::BTreeMap;

use cartwheel_machine::ram;

use crate::lua::MidFrameCopy;
use crate::lua::probe::Observer;
use crate::{CartError, Console, ErrorKind, Inspector};
use edits::Versions;
use explain::Traced;
use state::{Difference, HeapComparer};
use trace::Trace;

pub use edits::{Edit, LostFunction};
pub use findings::{Comparison, Drawing, Finding, FindingKind, Suspect, Verdict};
pub use run::{Action, Run};

/// Indexes into every pair here.
const OLD: usize = 0;
const NEW: usize = 1;

/// How many frames may have to be played again to get back to the one before a difference.
const CHECKPOINT_GAP: u64 = 128;
/// How many values the comparing of heaps may read: at once, and for each frame. Past that it leaves frames out.
const FIRST_ALLOWANCE: usize = 4_000_000;
const FRAME_ALLOWANCE: usize = 5_000;
/// How many differences of each kind are followed through a traced frame.
const MOST_FOLLOWED: usize = 2_000;

/// Plays both runs to their ends, unless `is_cancelled` says to stop. The new version's drawing is kept for each of the
/// frames in `drawn`.
pub fn compare(old: Run, new: Run, drawn: &[u64], is_cancelled: &dyn Fn() -> bool) -> Comparison {
    let mut pair = Pair {
        versions: Versions::new(old.console.cart(), new.console.cart()),
        runs: [old, new],
        heaps: HeapComparer::default(),
        edited_values: Vec::new(),
        compared_regions: Vec::new(),
        result: Comparison::default(),
        drawings: BTreeMap::new(),
        checkpoint_frame: 0,
        allowance: FIRST_ALLOWANCE,
        heaps_same_until: 0,
    };
    pair.play_set_up();
    while pair.runs.iter().any(Run::goes_on) && !is_cancelled() {
        pair.play_frame(drawn);
    }
    pair.finish()
}

/// The functions that a play of `new` must run so as not to have lost its way: those that `old` runs, as far as `new`
/// still has and calls them. `new` has not started, and is not played.
pub fn functions_to_reach(mut old: Run, new: &Console) -> Vec<LostFunction> {
    while old.goes_on() {
        old.play();
    }
    let mut versions = Versions::new(old.console.cart(), new.cart());
    versions.pair_modules([old.console.program(), new.program()]);
    let (mut functions, _) = versions.lost_functions(&[old.console.take_first_calls(), Vec::new()]);
    functions.retain(|function| function.is_mentioned);
    functions
}

/// Takes a copy of the game between its set-up and its first `TIC`.
#[derive(Default)]
struct AfterSetUp(Option<MidFrameCopy>);

impl Observer for AfterSetUp {
    fn after_set_up(&mut self, game: Inspector) {
        // SAFETY: the state stands still.
        self.0 = Some(unsafe { MidFrameCopy::of(game.lua) });
    }
}

struct Pair<'a> {
    runs: [Run<'a>; 2],
    versions: Versions,
    heaps: HeapComparer,
    /// What differs from the start, or from when its module is loaded.
    edited_values: Vec<Difference>,
    /// The parts of RAM that no edit has touched.
    compared_regions: Vec<&'static ram::Part>,
    result: Comparison,
    drawings: BTreeMap<u64, Drawing>,
    checkpoint_frame: u64,
    allowance: usize,
    /// The last frame after which the heaps were seen to be the same.
    heaps_same_until: u64,
}

impl Pair<'_> {
    fn has_found(&self, kind: FindingKind) -> bool {
        self.result.finding(kind).is_some()
    }

    /// Plays frame 1 for what its set-up leaves, and undoes it.
    fn play_set_up(&mut self) {
        let copies =
            self.runs.each_mut().map(|run| run.play_observed(AfterSetUp::default(), None).0);
        self.versions.pair_modules(self.runs.each_ref().map(|run| run.console.program()));
        if let [Some(old_copy), Some(new_copy)] = &copies {
            let [old, new] = &mut self.runs;
            self.edited_values = old.console.inspect_copy(old_copy, |old| {
                new.console.inspect_copy(new_copy, |new| {
                    self.heaps.differences([old, new], &self.versions)
                })
            });
            self.heaps.excuse(&self.edited_values);
            let [old, new] = [old_copy, new_copy].map(|copy| &copy.machine().ram);
            let is_unedited = |part: &&ram::Part| {
                old[part.range.clone()] == new[part.range.clone()]
                    && !self.versions.has_edited(part.kind)
            };
            self.compared_regions = ram::PARTS.iter().filter(is_unedited).collect();
        }
        self.go_back_to(0);
    }

    fn go_back_to(&mut self, frame: u64) {
        for run in &mut self.runs {
            run.go_back_to(frame);
        }
    }

    fn play_frame(&mut self, drawn: &[u64]) {
        let were_both_going = self.runs.iter().all(Run::goes_on);
        let frame = self.runs.iter().map(|run| run.console.frame()).max().unwrap_or(0) + 1;
        self.runs[OLD].play();
        if drawn.contains(&frame) && self.runs[NEW].goes_on() {
            let trace = Trace::of_drawing().follow(&mut self.runs[NEW]);
            self.drawings.insert(frame, trace.drawing(self.runs[NEW].console.picture()));
        } else {
            self.runs[NEW].play();
        }
        self.versions.pair_modules(self.runs.each_ref().map(|run| run.console.program()));
        if !were_both_going {
            return;
        }
        let ending =
            explain::ending(&self.runs, frame).filter(|_| !self.has_found(FindingKind::Ending));
        if self.runs.iter().any(|run| run.console.frame() < frame) {
            // A frame that ran into a limit would only do so again, and more slowly.
            let is_quick =
                |error: &CartError| matches!(error.kind, ErrorKind::Runtime | ErrorKind::Syntax);
            if ending.is_some()
                && self.runs.iter().all(|run| run.failure.as_ref().is_none_or(is_quick))
            {
                self.explain_frame(frame, &[], Vec::new(), ending);
            } else {
                self.result.findings.extend(ending);
            }
            return;
        }
        self.result.frames = frame;
        let kinds = self.new_differences();
        let is_urgent = !kinds.is_empty() || self.runs.iter().any(|run| !run.goes_on());
        let Some(variables) = self.new_variables(frame, is_urgent) else { return };
        if !kinds.is_empty() || !variables.is_empty() || ending.is_some() {
            self.explain_frame(frame, &kinds, variables, ending);
        }
        let may_go_back = !self.has_found(FindingKind::Variable) && self.heaps_same_until < frame;
        if frame >= self.checkpoint_frame + CHECKPOINT_GAP && !may_go_back {
            self.checkpoint_frame = frame;
            self.runs.iter_mut().for_each(Run::set_checkpoint);
        }
    }

    /// The kinds of thing, other than variables, that differ for the first time.
    fn new_differences(&self) -> Vec<FindingKind> {
        let [old, new] = &self.runs;
        let differs = |kind| match kind {
            FindingKind::Picture => old.console.picture() != new.console.picture(),
            FindingKind::Sound => old.console.sound_digest() != new.console.sound_digest(),
            FindingKind::Trace => old.traces != new.traces,
            FindingKind::Random => old.console.machine().rng != new.console.machine().rng,
            _ => self.first_changed_byte().is_some(),
        };
        use FindingKind::{Memory, Picture, Random, Sound, Trace};
        [Random, Memory, Picture, Sound, Trace]
            .into_iter()
            .filter(|&kind| !self.has_found(kind) && differs(kind))
            .collect()
    }

    fn first_changed_byte(&self) -> Option<(usize, &'static ram::Part)> {
        let [old, new] = self.runs.each_ref().map(|run| run.console.ram());
        let part = self
            .compared_regions
            .iter()
            .find(|part| old[part.range.clone()] != new[part.range.clone()])?;
        Some((part.range.clone().find(|&address| old[address] != new[address])?, part))
    }

    /// The variables that differ, unless some have been found before. `None` if the runs have gone back, to look for
    /// them in the frames that were left out.
    fn new_variables(&mut self, frame: u64, is_urgent: bool) -> Option<Vec<Difference>> {
        self.allowance += FRAME_ALLOWANCE;
        if self.has_found(FindingKind::Variable) {
            return Some(Vec::new());
        }
        if self.allowance < self.heaps.cost && !is_urgent {
            self.result.has_skipped_frames = true;
            return Some(Vec::new());
        }
        let [old, new] = &mut self.runs;
        let differences = old.console.inspect(|old| {
            new.console.inspect(|new| self.heaps.differences([old, new], &self.versions))
        });
        let differences = differences.flatten().unwrap_or_default();
        self.allowance = self.allowance.saturating_sub(self.heaps.cost);
        let left_out = frame - 1 - self.heaps_same_until;
        if differences.is_empty() {
            self.heaps_same_until = frame;
        } else if left_out > 0 {
            self.allowance += (left_out as usize + 1) * self.heaps.cost * 2;
            self.go_back_to(self.heaps_same_until);
            return None;
        }
        Some(differences)
    }

    /// Plays the frame that has just been played again, traced, and adds what that shows.
    fn explain_frame(
        &mut self,
        frame: u64,
        kinds: &[FindingKind],
        mut variables: Vec<Difference>,
        ending: Option<Finding>,
    ) {
        let changed_byte = self.first_changed_byte();
        self.go_back_to(frame - 1);
        let followed: Vec<_> = self
            .edited_values
            .iter()
            .take(MOST_FOLLOWED)
            .chain(variables.iter().take(MOST_FOLLOWED))
            .collect();
        let first_variable = self.edited_values.len().min(MOST_FOLLOWED);
        let traces = [OLD, NEW].map(|side| {
            Trace::of_everything(followed.iter().map(|it| &it.slots[side]))
                .follow(&mut self.runs[side])
        });
        let mut traced = Traced {
            frame,
            traces,
            runs: &self.runs,
            versions: &self.versions,
            followed,
            first_variable,
            is_edit: Vec::new(),
        };
        traced.sort_out_edits();

        let mut found = Vec::from_iter(traced.variable());
        if !self.has_found(FindingKind::Random) {
            found.extend(traced.random(kinds.contains(&FindingKind::Random)));
        }
        for kind in kinds {
            found.extend(match kind {
                FindingKind::Picture => Some(traced.picture()),
                FindingKind::Sound => Some(traced.sound()),
                FindingKind::Trace => Some(traced.trace()),
                FindingKind::Memory => {
                    changed_byte.map(|(address, part)| traced.memory(address, part))
                }
                _ => None,
            });
        }
        found.extend(ending.map(|ending| traced.with_suspect(ending, u64::MAX)));
        if kinds.contains(&FindingKind::Picture) {
            self.result.first_drawings = Some(
                [OLD, NEW]
                    .map(|side| traced.traces[side].drawing(self.runs[side].console.picture())),
            );
        }
        let is_edit = traced.is_edit.split_off(first_variable);
        self.result.findings.extend(found);
        if !self.has_found(FindingKind::Variable) && !variables.is_empty() {
            // All that were followed come from a module's top level, which only now has run.
            variables.truncate(is_edit.len());
            self.heaps.excuse(&variables);
            self.edited_values.extend(variables);
            self.heaps_same_until = frame;
        }
    }

    fn finish(mut self) -> Comparison {
        let first_calls = self.runs.each_mut().map(|run| run.console.take_first_calls());
        let (lost, got_furthest) = self.versions.lost_functions(&first_calls);
        let mut result = self.result;
        result.findings.sort_by_key(|finding| (finding.frame, finding.position));
        result.edits = self.versions.edits();
        result.edited_values = self.edited_values.iter().filter_map(Difference::as_edit).collect();
        result.new_drawings = self.drawings;
        let in_play = result.findings.iter().find(|finding| finding.is_of_play);
        let is_same_play = in_play.is_none() && self.heaps.moved_edit.is_none();
        let is_by_chance = in_play.is_some_and(|first| first.kind == FindingKind::Random);
        let lost: Vec<_> =
            lost.into_iter().filter(|function| function.is_mentioned || !is_same_play).collect();
        // With other random numbers a play may well miss some side effect, such as being hit, and still get to its end.
        let is_forgiven = is_by_chance && got_furthest;
        result.verdict = if !lost.is_empty() && !is_forgiven {
            Verdict::Lost(lost)
        } else if is_same_play {
            Verdict::SamePlay
        } else {
            Verdict::OtherPlay(self.heaps.moved_edit.filter(|_| in_play.is_none()))
        };
        result
    }
}
