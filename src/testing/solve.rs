//! Finding a play that meets a tape's goals.

use std::error::Error;
use std::ops::ControlFlow;

use cartwheel_machine::Tape;
use cartwheel_runtime::Limits;

use super::difference::png;
use super::finish::{Finisher, check};
use super::goals::Condition;
use super::search::{Found, Moves, Quest, SearchSettings, Start, Status, play_afresh, search};

#[derive(Default)]
pub struct Hints {
    pub progress: Option<String>,
    pub place: Option<String>,
}

/// What a search is doing.
#[derive(Clone, Copy)]
pub enum Phase<'a> {
    /// Before a repair, it plays the version that passed.
    Studying,
    Searching(&'a Status),
    Polishing,
}

/// It hears of the search many times a second, and can end it.
pub type Listener<'a> = dyn FnMut(Phase) -> ControlFlow<()> + 'a;

/// The best try of a search that has not found what it was for.
pub struct BestTry {
    pub tape: Tape,
    /// A PNG of its last frame.
    pub picture: Option<Vec<u8>>,
    /// Lines that say how far it has got.
    pub account: Vec<String>,
}

pub enum Solved {
    Yes(Tape),
    NotYet(BestTry),
}

/// Looks for input that goes on from `opening`'s own and meets its goals, without breaking its rules.
pub fn solve(
    opening: &Tape,
    hints: &Hints,
    limits: Limits,
    settings: SearchSettings,
    tell: &mut Listener,
) -> Result<Solved, Box<dyn Error>> {
    let hint = |flag, text: &Option<String>| {
        text.as_ref().map(|text| Condition::new(format!("`--{flag} {text}`"), text)).transpose()
    };
    let (progress, place) = (hint("progress", &hints.progress)?, hint("place", &hints.place)?);
    let quest = Quest { progress, place, ..Quest::of(opening, limits)? };
    let start =
        Start { opening: Moves::of_tape(opening, opening.last_frame()), ..Start::default() };
    let found = search(&quest, start, settings, &mut |status| tell(Phase::Searching(status)))?;
    let Some(win) = &found.win else {
        let mut best = BestTry::of(opening, &quest, &found, found.status.best.moves.frames());
        let progress = found.status.best.progress.zip(hints.progress.as_ref());
        best.account
            .extend(progress.map(|(value, hint)| format!("its progress, `{hint}`, is {value}")));
        return Ok(Solved::NotYet(best));
    };
    let finisher = Finisher::new(&quest, win, tell);
    let moves = finisher.short_and_plain(&found.status.best.moves, opening.last_frame())?;
    check(&quest, &moves, &[])?;
    Ok(Solved::Yes(tape_of(opening, &moves)))
}

/// A tape with the files, settings, goals and rules of `like`.
pub(super) fn tape_of(like: &Tape, moves: &Moves) -> Tape {
    let mut tape = like.without_input();
    (tape.goals, tape.rules) = (like.goals.clone(), like.rules.clone());
    (tape.timeout, tape.memory) = (like.timeout, like.memory);
    moves.inputs().for_each(|input| tape.push(input));
    tape
}

impl BestTry {
    /// Of the first `frames` of the best play.
    pub(super) fn of(like: &Tape, quest: &Quest, found: &Found, frames: u64) -> Self {
        let status = &found.status;
        let moves = &status.best.moves.inputs().take(frames as usize).map(|it| (it, 1)).collect();
        let (mut account, mut picture) = (Vec::new(), None);
        if let Ok(mut game) = play_afresh(quest, moves, &|| false)
            && game.console.frame() > 0
        {
            picture = Some(png(&game.console.picture().screen()));
            let met =
                like.goals[..game.goals_met].iter().map(|goal| format!("`{}`", goal.expression));
            account.extend(met.map(|goal| format!("the best try meets {goal}")));
            if let Some(goal) = quest.goals.get(game.goals_met) {
                let operands = goal.operands(&mut game.console);
                let (goal, frame) = (goal.expression(), moves.frames());
                account
                    .push(format!("the best try ends in frame {frame} without `{goal}`{operands}"));
            }
        }
        account.extend(status.lasting_errors.iter().cloned());
        if moves.frames() == 0 {
            account.push("no play got anywhere: the cart may exit at once, or have a frame that is still running".into());
        }
        account.extend(found.error_line());
        Self { tape: tape_of(like, moves), picture, account }
    }
}
