//! A search for a play that meets a quest's goals, on several cores. Each worker has a console and an archive of its
//! own, as a checkpoint fits only the console that took it. They pass on their best plays as input.

use std::error::Error;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cartwheel_machine::Input;
use cartwheel_runtime::{CartError, Shortcuts};
use parking_lot::Mutex;

use super::gauge::Legend;
use super::{Dice, Ending, Explorer, Moves, Play, Quest, play_afresh};
use crate::testing::pool::{self, Stop};

/// A worker tells the others how it is getting on after so many frames.
const REPORT_GAP: u64 = 500;
/// It plays this many frames of its own for each that it spends on the others' plays.
const OWN_FRAMES: u64 = 12;

#[derive(Clone, Copy, Debug)]
pub struct SearchSettings {
    /// The longest that it may take.
    pub time: Duration,
    /// The seed of the random input.
    pub seed: u64,
    /// How many consoles play at once.
    pub jobs: NonZero<usize>,
    /// The bytes that all their archives may take together.
    pub budget: usize,
}

impl Default for SearchSettings {
    fn default() -> Self {
        let jobs = crate::testing::all_cores();
        Self { time: Duration::from_secs(300), seed: 1, jobs, budget: 1 << 30 }
    }
}

/// How a search is getting on.
#[derive(Clone, Default)]
pub struct Status {
    pub frames: u64,
    pub best: Arc<Play>,
    /// Why each expression that has never had a value has had none.
    pub lasting_errors: Vec<String>,
}

pub struct Found {
    /// With the play that wins, if there is one.
    pub status: Status,
    pub win: Option<Win>,
    /// The first error that a play has run into.
    pub error: Option<CartError>,
}

impl Found {
    pub fn error_line(&self) -> Option<String> {
        self.error
            .as_ref()
            .map(|error| format!("some plays ended in an error: {}", error.headline()))
    }
}

/// What the worker that has won knows.
#[derive(Clone)]
pub struct Win {
    pub legend: Legend,
    pub shortcuts: Shortcuts,
    pub is_puzzle: bool,
}

#[derive(Clone, Default)]
struct Report {
    frames: u64,
    /// The instructions that have run, which stand in for merit, since each worker has its own measure of that.
    code: usize,
    best: Arc<Play>,
}

struct Board {
    reports: Vec<Report>,
    won: Option<(Arc<Play>, Win)>,
    error: Option<CartError>,
    quest: Quest,
}

impl Board {
    fn status(&self) -> Status {
        let rank = |Report { best, code, .. }: &Report| (best.goals_met, best.progress, *code);
        let leader = self.reports.iter().reduce(|a, b| if rank(b) > rank(a) { b } else { a });
        let best = self.won.as_ref().map(|(play, _)| play).or(leader.map(|report| &report.best));
        Status {
            frames: self.reports.iter().map(|report| report.frames).sum(),
            best: best.cloned().unwrap_or_default(),
            lasting_errors: self.quest.lasting_errors(),
        }
    }

    fn post(&mut self, worker: usize, explorer: &Explorer) {
        let (frames, code) = (explorer.frames, explorer.code_count());
        self.reports[worker] = Report { frames, code, best: explorer.best().into() };
        self.quest.merge(&explorer.game.quest);
    }
}

/// Where a search starts.
#[derive(Clone, Default)]
pub struct Start {
    /// Every play begins with this.
    pub opening: Moves,
    /// A play to try first.
    pub first_try: Moves,
}

/// `tell` hears the status about ten times a second, and can end the search.
pub fn search(
    quest: &Quest,
    start: Start,
    settings: SearchSettings,
    tell: &mut dyn FnMut(&Status) -> ControlFlow<()>,
) -> Result<Found, Box<dyn Error>> {
    // A cart that fails before any choice has been made would only do so again and again.
    let first_frame = Moves::from_iter([(Input::default(), 1)]);
    let opening = if start.opening.frames() > 0 { &start.opening } else { &first_frame };
    let game = play_afresh(quest, opening, &|| false)?;
    if game.console.has_exited() && !game.is_won() {
        let frame = game.console.frame();
        return Err(format!("the cart exits in frame {frame}, before the search can begin").into());
    }
    drop(game);
    let (end, jobs) = (Instant::now() + settings.time, settings.jobs);
    let reports = vec![Report::default(); jobs.get()];
    let board =
        Arc::new(Mutex::new(Board { reports, won: None, error: None, quest: quest.clone() }));
    let shared = Arc::clone(&board);
    let job = move |worker, stop: &Arc<Stop>| work(&shared, worker, &start, settings, stop);
    let mut failure = None;
    pool::run(jobs.get(), jobs, job, |_, result| {
        failure = result.and_then(Result::err);
        let status = board.lock().status();
        tell(&status)?;
        let is_over = board.lock().won.is_some() || failure.is_some() || Instant::now() > end;
        if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    if let Some(error) = failure {
        return Err(error.into());
    }
    let board = board.lock();
    let win = board.won.as_ref().map(|(_, win)| win.clone());
    Ok(Found { status: board.status(), win, error: board.error.clone() })
}

fn work(
    board: &Mutex<Board>,
    worker: usize,
    start: &Start,
    settings: SearchSettings,
    stop: &Stop,
) -> Result<(), CartError> {
    let (quest, is_stopped) = (board.lock().quest.clone(), || stop.is_set());
    let mut dice = Dice(Dice(settings.seed).roll() ^ worker as u64);
    let budget = settings.budget / settings.jobs;
    let mut explorer =
        Explorer::new(&quest, Dice(dice.roll()), budget, Shortcuts::Rows, &is_stopped)?;
    let mut played = explorer.open_with(&start.opening);
    if played.is_ok() && start.first_try.frames() > 0 {
        played = explorer.follow(&start.first_try);
    }
    let (mut next_report, mut next_import) = (0, 0);
    // For each worker, the length of the play that was last taken from it.
    let mut imported = vec![0; settings.jobs.get()];
    while !stop.is_set() {
        match played {
            Err(Ending::Won(play)) => {
                let (legend, shortcuts) = (explorer.legend(), explorer.shortcuts());
                let mut board = board.lock();
                board.post(worker, &explorer);
                board.won.get_or_insert((
                    play.into(),
                    Win { legend, shortcuts, is_puzzle: explorer.is_puzzle() },
                ));
                break;
            }
            Err(Ending::Failed(error, _)) => drop(board.lock().error.get_or_insert(error)),
            Err(Ending::Over) | Ok(()) => {}
        }
        explorer.warnings.clear();
        explorer.new_code.clear();
        if explorer.effort >= next_report {
            let mut board = board.lock();
            board.post(worker, &explorer);
            next_report =
                explorer.effort + REPORT_GAP + board.reports[worker].best.moves.frames() / 4;
            let other = dice.below(board.reports.len());
            let theirs = Arc::clone(&board.reports[other].best);
            drop(board);
            if other != worker
                && explorer.effort >= next_import
                && imported[other] != theirs.moves.frames()
            {
                imported[other] = theirs.moves.frames();
                next_import = explorer.effort + OWN_FRAMES * imported[other];
                played = explorer.follow(&theirs.moves);
                continue;
            }
        }
        played = explorer.explore();
    }
    Ok(())
}
