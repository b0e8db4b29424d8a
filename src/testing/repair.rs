//! Finding new input for a tape that an edit has broken, steered by how the version that passed was played.

use std::cell::RefCell;
use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::compare::{LostFunction, Run, functions_to_reach};
use cartwheel_runtime::{CartError, Shortcuts};

use super::finish::{Finisher, check};
use super::passed::OldVersion;
use super::search::{
    Dice, Explorer, Found, Game, Moves, Play, Quest, SearchSettings, Start, Trail, play_afresh,
    released, search,
};
use super::solve::{BestTry, Listener, Phase, tape_of};
use super::{Outcome, Settings};
use crate::host::files::read_limited;
use crate::project::{TAPE_SIZE_LIMIT, TapeOnDisk};

/// For how many frames the old version is explored, to learn what its variables are.
const STUDY_FRAMES: u64 = 25_000;
/// A play that is longer than twice the old one and so many frames is not like it.
const LONGEST_DETOUR: u64 = 240;

pub enum Repaired {
    Yes(Mended),
    NotYet(Box<BestTry>),
}

pub struct Mended {
    /// The file's bytes as they were, and its new text.
    pub before: Vec<u8>,
    pub text: String,
    /// Lines that say what has changed.
    pub account: Vec<String>,
}

/// The play that passed.
struct OldPlay {
    tape: Tape,
    trail: Arc<Trail>,
    /// Those that the new play must run too.
    functions: Vec<LostFunction>,
}

/// `test` [needs repair](Outcome::needs_repair). No file is written.
pub fn repair(
    test: &Outcome,
    of_tests: &Settings,
    settings: SearchSettings,
    tell: &mut Listener,
) -> Result<Repaired, Box<dyn Error>> {
    let (before, tape) =
        (read_limited(&test.file, TAPE_SIZE_LIMIT, "a tape")?, Tape::load(&test.file)?);
    let quest = Quest::of(&tape, of_tests.limits)?;
    let start = Instant::now();
    let listener = RefCell::new(&mut *tell);
    let must_hurry =
        || listener.borrow_mut()(Phase::Studying).is_break() || start.elapsed() > settings.time / 3;
    let old = OldPlay::find(test, &tape, &quest, of_tests, &must_hurry)?;
    let settings =
        SearchSettings { time: settings.time.saturating_sub(start.elapsed()), ..settings };
    let quest = Quest { trail: old.as_ref().map(|old| Arc::clone(&old.trail)), ..quest };
    let first_try = match &old {
        Some(old) => Moves::of_tape(&old.tape, old.trail.works_until),
        None => Moves::of_tape(&tape, tape.last_frame()),
    };
    let start = Start { first_try, ..Start::default() };
    let found = search(&quest, start, settings, &mut |status| tell(Phase::Searching(status)))?;
    let play = &found.status.best;
    let along = play.moments.last().map_or(0, |(_, along)| *along);
    let stops_short = old.as_ref().is_some_and(|old| along < old.trail.last_frame());
    // To stop short of an error would hide it.
    let Some(win) = found.win.as_ref().filter(|_| !stops_short || found.error.is_none()) else {
        return Ok(Repaired::NotYet(best_try(&tape, &quest, &found).into()));
    };

    let plain = Quest { trail: None, ..quest };
    let finisher = Finisher::new(&plain, win, tell);
    let inputs: Vec<_> = play.moves.inputs().collect();
    let same = (1..).zip(&inputs).take_while(|(frame, it)| tape.input(*frame) == **it).count();
    let kept = old.as_ref().map_or(same, |old| same.min(old.trail.works_until as usize));
    // A play that has had to find another way is made short, as `solve` would make it.
    let is_like_old = |old: &&OldPlay| {
        plain.goals.is_empty() || play.moves.frames() < LONGEST_DETOUR + 2 * old.trail.last_frame()
    };
    let polished = match old.as_ref().filter(is_like_old) {
        Some(old) => {
            let is_fixed =
                |index| index < kept || old.is_like_old_input(play, index, inputs[index]);
            finisher.polished(&play.moves, &is_fixed, true)?
        }
        None => finisher.short_and_plain(&play.moves, kept as u64)?,
    };
    let functions = old.as_ref().map_or(&[][..], |old| &old.functions);
    // With no old play, the snaps keep their frames, and the play must last for them.
    let mut padded = polished.clone();
    if old.is_none() {
        let last_snap = tape.snaps.last().map_or(0, |(frame, _)| *frame);
        padded.push((released(polished.last_input()), last_snap.saturating_sub(polished.frames())));
    }
    let mut candidates = [&padded, &polished, &play.moves].into_iter();
    let moves = match candidates.find(|moves| check(&plain, moves, functions).is_ok()) {
        Some(moves) => moves,
        None => return Err(check(&plain, &play.moves, functions).err().unwrap_or_default().into()),
    };
    let mut mended = rewrite(before, &tape, old.as_ref(), &squeezed(play, kept as u64, moves));
    if stops_short {
        mended
            .account
            .push(format!("it meets its goals, but follows the old play only to frame {along}"));
    }
    mended.account.extend(found.error_line());
    Ok(Repaired::Yes(mended))
}

/// `play` with other moves, which are the same in their first `kept` frames. Its later moments are spread over the rest.
fn squeezed(play: &Play, kept: u64, moves: &Moves) -> Play {
    let (was, is) = (play.moves.frames().saturating_sub(kept), moves.frames().saturating_sub(kept));
    let moment = |&(frame, along): &(u64, u64)| match frame.checked_sub(kept) {
        Some(later @ 1..) => (kept + (later * is).div_ceil(was), along),
        _ => (frame, along),
    };
    Play {
        moves: moves.clone(),
        moments: play.moments.iter().map(moment).collect(),
        ..play.clone()
    }
}

fn best_try(tape: &Tape, quest: &Quest, found: &Found) -> BestTry {
    let play = &found.status.best;
    // What comes after the first essential event that is missing is only flailing.
    let limit = play.missing.last().map_or(u64::MAX, |(frame, _)| *frame);
    let along = play.moments.iter().map(|(_, along)| *along).rfind(|along| *along < limit);
    let frames = along.map_or(play.moves.frames(), |along| matching_frame(play, along));
    let mut best = BestTry::of(tape, quest, found, frames);
    let place = along.map(|along| {
        format!("it gets stuck in frame {frames}, where the old play was in frame {along}")
    });
    let missing = play.missing.iter().map(|(frame, event)| {
        format!("in the old play's frame {frame}, {event}; in the best try that does not happen")
    });
    best.account.splice(..0, place.into_iter().chain(missing));
    best
}

/// Puts the input of `play` into the text of `tape`, and moves its snaps and comments to their moments.
fn rewrite(before: Vec<u8>, tape: &Tape, old: Option<&OldPlay>, play: &Play) -> Mended {
    let mut mended = tape_of(tape, &play.moves);
    let end = mended.last_frame();
    let change = match (1..=end).find(|&frame| mended.input(frame) != tape.input(frame)) {
        Some(fork) => format!("the input is new from frame {fork} on"),
        None => "the input is the same".into(),
    };
    let mut account = vec![format!("{change}; it ends in frame {end}, was {}", tape.last_frame())];
    let earlier_tape = old.map(|old| &old.tape).filter(|old| !old.is_same_play(tape));
    let moment = |frame: u64| match old.is_some() && earlier_tape.is_none() {
        true => matching_frame(play, frame),
        false => frame.min(end),
    };
    for (frame, name) in &tape.snaps {
        let earlier = earlier_tape.and_then(|old| old.snaps.iter().find(|(_, it)| it == name));
        let moved = earlier.map_or_else(|| moment(*frame), |(old, _)| matching_frame(play, *old));
        if moved != *frame {
            account.push(format!("snap {name} is in frame {moved}, was {frame}"));
        }
        mended.snaps.push((moved, name.clone()));
    }
    if earlier_tape.is_some() {
        account.push("it follows the tape as that was when it last passed".into());
    } else if old.is_none() {
        account
            .push("no version that passed could guide it, so it may play quite otherwise".into());
    }
    let text = mended.written_over(&before, moment);
    if text.contains(char::REPLACEMENT_CHARACTER) {
        account.push(
            "some letters of its comments were not UTF-8, and are now only in the copy".into(),
        );
    }
    Mended { text, before, account }
}

/// The first frame of `play` that has got as far as an old one.
fn matching_frame(play: &Play, old_frame: u64) -> u64 {
    let after = play.moments.partition_point(|(_, along)| *along < old_frame);
    let earliest = after.checked_sub(1).map_or(0, |before| play.moments[before].0) + 1;
    let frame = |(frame, along): &(u64, u64)| frame.saturating_sub(along - old_frame).max(earliest);
    play.moments.get(after).map_or(u64::MAX, frame).min(play.moves.frames())
}

impl OldPlay {
    /// `None` if there is no version that passed, or if that does not meet the tape's goals either.
    fn find(
        test: &Outcome,
        tape: &Tape,
        quest: &Quest,
        settings: &Settings,
        must_hurry: &dyn Fn() -> bool,
    ) -> Result<Option<Self>, Box<dyn Error>> {
        let Ok(Some(version)) = OldVersion::find(test, settings.against.as_deref(), true) else {
            return Ok(None);
        };
        // The tape may have been mended since, and not blessed. One with no goals is judged by the old one.
        let as_it_was = Tape::load(version.path_of(&test.file)).ok();
        let candidates = match tape.goals.is_empty() {
            true => [as_it_was, Some(tape.clone())],
            false => [Some(tape.clone()), as_it_was],
        };
        for played in candidates.into_iter().flatten() {
            let mut with_old_files = version.tape_like(tape)?;
            with_old_files.setup = played.setup();
            let Ok(old) = Quest::of(&with_old_files, settings.limits) else { continue };
            let moves = Moves::of_tape(&played, played.last_frame());
            if play_afresh(&old, &moves, &|| false)
                .is_ok_and(|game| game.goals_met == old.goals.len())
            {
                return Ok(Some(Self::study(played, old, quest, must_hurry)?));
            }
        }
        Ok(None)
    }

    fn study(
        tape: Tape,
        old: Quest,
        new: &Quest,
        must_hurry: &dyn Fn() -> bool,
    ) -> Result<Self, CartError> {
        let moves = Moves::of_tape(&tape, tape.last_frame());
        let budget = SearchSettings::default().budget;
        let aimless = Quest { goals: Vec::new(), ..old.clone() };
        let mut explorer = Explorer::new(&aimless, Dice(1), budget, Shortcuts::Rows, &|| false)?;
        _ = explorer.follow(&moves);
        let losses = explorer.losses();
        while explorer.effort < moves.frames() + STUDY_FRAMES && !must_hurry() {
            _ = explorer.explore();
        }
        let mut trail = Trail { losses, ..Trail::record(&old, &moves, explorer.legend())? };
        trail.try_in(new)?;
        let run = Run::new(Game::new(&old)?.console, &tape, tape.last_frame(), &[]);
        let mut functions = functions_to_reach(run, &Game::new(new)?.console);
        trail.add_functions(&functions, new.goals.is_empty());
        if !new.goals.is_empty() {
            functions.clear();
        }
        Ok(Self { tape, trail: trail.into(), functions })
    }

    /// Whether the old play had this input at about the same moment, and the new one got on by it.
    fn is_like_old_input(&self, play: &Play, index: usize, input: Input) -> bool {
        let after = play.moments.partition_point(|(frame, _)| *frame <= index as u64);
        let along = play.moments.get(after).map_or(0, |(_, along)| *along as usize);
        let has_got_on = after.checked_sub(1).is_none_or(|it| along as u64 > play.moments[it].1);
        let inputs = &self.trail.inputs;
        has_got_on && inputs[along.saturating_sub(12)..inputs.len().min(along + 4)].contains(&input)
    }
}
