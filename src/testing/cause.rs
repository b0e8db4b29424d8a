//! Why a test fails: its play is repeated beside the version that passed. The same guards a bless.

use std::collections::BTreeMap;
use std::error::Error;

use cartwheel_machine::Tape;
use cartwheel_runtime::Console;
use cartwheel_runtime::compare::{Comparison, Run, Verdict, compare};

use super::account::{Account, lost_functions};
use super::find::is_script;
use super::golden::Goldens;
use super::passed::OldVersion;
use super::pool::Stop;
use super::{Annotated, Outcome, Problem, Replay, Settings, game};
use crate::host;
use crate::project::TapeOnDisk;

/// How many of a test's mismatches get the calls that drew them.
const MOST_DRAWINGS: usize = 8;

const NO_VERSION: &str = "To be told why a test fails, let it pass once on this machine or commit it; \
                          or name a version with --against REV.";
const NO_HISTORY: &str = "To be told why a test fails, fetch the history that this clone lacks: \
                          `git fetch --unshallow`, or `fetch-depth: 0` in a workflow.";

#[derive(Debug)]
pub struct Cause {
    pub account: Account,
    /// The first frame whose picture differs, old and new.
    pub first_pictures: Option<[Annotated; 2]>,
    /// By frame, for the mismatches.
    pub new_pictures: BTreeMap<u64, Annotated>,
}

/// Gives a failed test its cause, or a line that says why it has none.
pub(super) fn explain(outcome: &mut Outcome, settings: &Settings, stop: &Stop) {
    let Some(first) = outcome.problems.iter().find_map(|problem| problem.replay.as_ref()) else {
        return;
    };
    let replays: Vec<_> = outcome
        .problems
        .iter()
        .filter_map(|it| it.replay.clone())
        .filter(|it| it.game == first.game)
        .collect();
    let is_only_mismatches = outcome.problems.iter().all(|problem| problem.golden.is_some());
    let is_guarded = outcome.is_judged_by_functions;
    if settings.bless && is_only_mismatches && (settings.force || !is_guarded) {
        return;
    }
    // A test that only lacks its goldens is most likely new.
    let goldens = Goldens::beside(&outcome.file);
    let is_new = outcome
        .problems
        .iter()
        .all(|it| it.golden.as_ref().is_some_and(|name| !goldens.get(name).0.exists()));
    let old = match OldVersion::find(outcome, settings.against.as_deref(), !is_new) {
        Ok(Some(old)) => old,
        Ok(None) => {
            outcome.advice = (!is_new).then(|| NO_VERSION.into());
            return;
        }
        Err(why) => {
            outcome.advice = Some(format!("The version that passed cannot be had: {why}"));
            return;
        }
    };
    let side_by_side = SideBySide { old: &old, settings, stop };
    let comparison = match side_by_side.explain(outcome, &replays, is_guarded) {
        Ok(comparison) => comparison,
        Err(why) => {
            outcome.advice =
                Some(old.without_folder(&format!("{} cannot be played: {why}", old.name)));
            return;
        }
    };
    if comparison.findings.is_empty() && comparison.edits.is_empty() {
        let unchanged = format!(
            "The game is the same as in {}, so it is the test or its goldens that have changed.",
            old.name
        );
        outcome.advice =
            (!is_new).then(|| if old.is_of_shallow_clone { NO_HISTORY.into() } else { unchanged });
        return;
    }
    if let Verdict::Lost(lost) = &comparison.verdict
        && settings.bless
        && is_only_mismatches
    {
        outcome.problems.insert(
            0,
            Problem::new(format!(
                "not blessed, as the play has lost its way: it no longer reaches {}\n\
             Mend it with --repair, or record it again. If it is meant to stop short, bless it with --force.",
                lost_functions(lost)
            )),
        );
    }
    let tidy = |text: &str| old.without_folder(text);
    outcome.cause = Some(
        Cause {
            account: Account::of(&comparison, Some(&old.name), &tidy),
            first_pictures: comparison
                .first_drawings
                .as_ref()
                .map(|pair| pair.each_ref().map(|it| Annotated::of(it, &tidy))),
            new_pictures: comparison
                .new_drawings
                .iter()
                .map(|(frame, it)| (*frame, Annotated::of(it, &tidy)))
                .collect(),
        }
        .into(),
    );
}

struct SideBySide<'a> {
    old: &'a OldVersion,
    settings: &'a Settings,
    stop: &'a Stop,
}

impl SideBySide<'_> {
    fn console(&self, tape: &Tape) -> Result<Console, Box<dyn Error>> {
        let (cart, options) = game::load(tape, self.settings.limits, Default::default())?;
        Ok(host::console(&cart, options)?)
    }

    fn explain(
        &self,
        test: &Outcome,
        replays: &[Replay],
        is_guarded: bool,
    ) -> Result<Comparison, Box<dyn Error>> {
        let Replay { tape, frame, actions, is_runaway, .. } =
            replays.iter().max_by_key(|replay| replay.frame).ok_or("there is no play")?;
        let last_frame =
            if *is_runaway {
                frame - 1
            } else if is_script(&test.file) {
                // What a script has done since its last frame shows only in the next.
                frame
                    + u64::from(actions.last().is_some_and(|action| {
                        action.frame == *frame && action.operation.is_change()
                    }))
            } else {
                tape.last_frame().max(1)
            };
        let drawn: Vec<_> = replays.iter().map(|replay| replay.frame).take(MOST_DRAWINGS).collect();
        let is_cancelled = || self.stop.is_set();
        let new =
            || Ok::<_, Box<dyn Error>>(Run::new(self.console(tape)?, tape, last_frame, actions));
        let old = Run::new(self.console(&self.old.tape_like(tape)?)?, tape, last_frame, actions);
        let mut comparison = compare(old, new()?, &drawn, &is_cancelled);

        // The old version got as far as it did with the tape that it had.
        let old_tape = Tape::load(self.old.path_of(&test.file))
            .ok()
            .filter(|_| is_guarded && !comparison.edits.is_empty());
        if let Some(old_tape) = old_tape.filter(|old_tape| !old_tape.is_same_play(tape)) {
            let mut with_old_files = self.old.tape_like(tape)?;
            with_old_files.setup = old_tape.setup();
            let old =
                Run::new(self.console(&with_old_files)?, &old_tape, old_tape.last_frame(), &[]);
            match compare(old, new()?, &[], &is_cancelled).verdict {
                lost @ Verdict::Lost(_) => comparison.verdict = lost,
                _ if matches!(comparison.verdict, Verdict::Lost(_)) => {
                    comparison.verdict = Verdict::OtherPlay(None)
                }
                _ => {}
            }
        }
        Ok(comparison)
    }
}
