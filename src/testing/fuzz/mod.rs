//! Looking for crashes with random input, guided by the code that it reaches.

mod shrink;

use std::collections::HashSet;
use std::error::Error;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use cartwheel_machine::Tape;
use cartwheel_machine::text::printable;
use cartwheel_runtime::{CartError, ErrorKind, Limits, Shortcuts};
use parking_lot::Mutex;

use super::search::{Dice, Ending, Explorer, Moves, Quest, SearchSettings};
use super::{all_cores, pool};
use crate::project;

/// A warning may quote the cart, and so differ each time.
const WARNING_LIMIT: usize = 40;

/// How [`fuzz`] searches.
#[derive(Clone, Debug)]
pub struct FuzzSettings {
    /// The longest that it may take, shrinking included.
    pub time: Duration,
    /// Once it has found an error, it ends after this long without another or any new code.
    pub patience: Option<Duration>,
    /// The seed of the random input.
    pub seed: u64,
    /// Past these a frame counts as a runaway.
    pub limits: Limits,
    /// How many consoles play at once.
    pub jobs: NonZero<usize>,
    /// Where to note which of the cart's lines run.
    pub coverage: Option<cartwheel_runtime::Coverage>,
}

impl Default for FuzzSettings {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(30),
            patience: Some(Duration::from_secs(3)),
            seed: 1,
            limits: Limits { timeout: Some(Duration::from_secs(2)), ..Limits::default() },
            jobs: all_cores(),
            coverage: None,
        }
    }
}

/// What [`fuzz`] has done so far.
#[derive(Clone, Debug, Default)]
pub struct FuzzReport {
    /// The frames played, shrinking aside.
    pub frames: u64,
    /// How many Lua instructions of the cart and its modules have run at least once.
    pub instructions: usize,
    /// The distinct errors, in the order in which they were found.
    pub findings: Vec<Finding>,
    /// The cart's distinct warnings. Safe to print on a terminal.
    pub warnings: Vec<String>,
    /// Why each rule that never had a value had none.
    pub idle_rules: Vec<String>,
}

/// An error, and the shortest way to it that was found.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The error in the tape's last frame.
    pub error: CartError,
    /// A test that fails with that error.
    pub tape: Arc<Tape>,
    moves: usize,
}

/// Plays the cart that `opening` names, from its start and from where the tape's own input leads. Breaking one of
/// the tape's rules counts as an error.
///
/// `tell` hears the report about ten times a second, and can end the search.
pub fn fuzz(
    opening: &Tape,
    settings: &FuzzSettings,
    mut tell: impl FnMut(&FuzzReport) -> ControlFlow<()>,
) -> Result<FuzzReport, Box<dyn Error>> {
    let start = Instant::now();
    let mut quest = Quest { goals: Vec::new(), ..Quest::of(opening, settings.limits)? };
    quest.options.limits = settings.limits;
    quest.options.coverage = super::coverage::covering(settings.coverage.as_ref(), &quest.cart);
    // The margin is for the last heartbeat, and for writing the tapes.
    let end = start + settings.time.mul_f64(0.98).saturating_sub(pool::HEARTBEAT);
    let size_warning = project::code_size_warning(&quest.cart);
    let warnings = quest.cart.warnings.iter().cloned().chain(size_warning).collect();
    let search = Arc::new(Campaign {
        quest: quest.clone(),
        opening: opening.clone(),
        settings: settings.clone(),
        end_of_play: start + settings.time.mul_f64(0.85),
        end,
        frames: AtomicU64::new(0),
        reads_screen: AtomicBool::new(false),
        known: Mutex::new(Known {
            code: HashSet::new(),
            findings: Vec::new(),
            warnings,
            last_news: start,
            quest,
        }),
    });
    let shared = Arc::clone(&search);
    let explore = move |worker, stop: &Arc<pool::Stop>| shared.work(worker as u64, stop);
    let ran = pool::run(settings.jobs.get(), settings.jobs, explore, |_, _| {
        tell(&search.report())?;
        if Instant::now() < end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    ran?;
    Ok(search.report())
}

/// What the workers share.
struct Campaign {
    quest: Quest,
    opening: Tape,
    settings: FuzzSettings,
    /// From here on the time is kept for shrinking.
    end_of_play: Instant,
    end: Instant,
    frames: AtomicU64,
    reads_screen: AtomicBool,
    known: Mutex<Known>,
}

struct Known {
    code: HashSet<u64>,
    findings: Vec<Finding>,
    warnings: Vec<String>,
    last_news: Instant,
    /// With how its rules have fared in all plays.
    quest: Quest,
}

impl Campaign {
    fn quest(&self, seed: u32, limits: Limits) -> Quest {
        let mut quest = self.quest.clone();
        quest.options.limits = limits;
        quest.options.setup.seed = seed;
        quest
    }

    /// Searches with one seed for the cart after another, until the campaign is over.
    fn work(&self, worker: u64, stop: &pool::Stop) {
        let mut dice = Dice(Dice(self.settings.seed).roll() ^ worker);
        for number in 1u64.. {
            // An opening's input makes sense only with its own seed.
            let keeps_seed = self.opening.last_frame() > 0 || (worker, number) == (0, 1);
            let seed =
                if keeps_seed { self.opening.setup.seed } else { dice.below(100_000) as u32 };
            // Short searches try many seeds and long ones dig deep, so the patience goes 1, 4, 1, 16, 1, 4, 1, 64.
            let patience = 20_000 << (2 * number.trailing_zeros().min(6));
            if let Err(error) = self.search(seed, Dice(dice.roll()), patience, stop) {
                self.offer(&error, seed, &Moves::default(), false);
                return;
            }
            if stop.is_set() || self.is_over() {
                return;
            }
        }
    }

    /// Plays until the frames since the last new code or value outnumber those before it by `patience`.
    fn search(
        &self,
        seed: u32,
        dice: Dice,
        patience: u64,
        stop: &pool::Stop,
    ) -> Result<(), CartError> {
        let quest = self.quest(seed, self.settings.limits);
        let budget = SearchSettings::default().budget / self.settings.jobs;
        let is_stopped = || stop.is_set() || Instant::now() > self.end_of_play;
        // An error may lie in any callback, or hang on any pixel.
        let reads_screen = self.reads_screen.load(Ordering::Relaxed);
        let shortcuts = if reads_screen { Shortcuts::None } else { Shortcuts::Drawing };
        let mut explorer = Explorer::new(&quest, dice, budget, shortcuts, &is_stopped)?;
        explorer.menu_entries =
            quest.cart.tag("menu").unwrap_or_default().split_whitespace().count();
        let mut played = explorer.follow(&Moves::of_tape(&self.opening, self.opening.last_frame()));
        let mut counted = 0;
        loop {
            let frames = explorer.frames;
            self.frames
                .fetch_add(frames - std::mem::replace(&mut counted, frames), Ordering::Relaxed);
            if explorer.game.console.has_read_screen() && !reads_screen {
                self.reads_screen.store(true, Ordering::Relaxed);
                return self.search(seed, Dice(seed.into()), patience, stop);
            }
            self.take_news(&mut explorer);
            if let Err(Ending::Failed(error, moves)) = played
                && self.offer(&error, seed, &moves, false)
            {
                shrink::shrink(self, stop, seed, error, moves);
            }
            if explorer.effort > 3 * explorer.effort_at_news + patience
                || stop.is_set()
                || self.is_over()
            {
                return Ok(());
            }
            played = explorer.explore();
        }
    }

    fn is_over(&self) -> bool {
        let known = self.known.lock();
        let is_stale = self.settings.patience.is_some_and(|wait| known.last_news.elapsed() > wait);
        Instant::now() > self.end_of_play || is_stale && !known.findings.is_empty()
    }

    fn take_news(&self, explorer: &mut Explorer) {
        let mut known = self.known.lock();
        for warning in explorer.warnings.drain(..).map(|warning| printable(&warning)) {
            if known.warnings.len() < WARNING_LIMIT && !known.warnings.contains(&warning) {
                known.warnings.push(warning);
            }
        }
        let before = known.code.len();
        known.code.extend(explorer.new_code.drain(..));
        if known.code.len() > before {
            known.last_news = Instant::now();
        }
        known.quest.merge(&explorer.game.quest);
    }

    /// Keeps `moves` as the way to `error` if that is new, or if they are fewer than the known way's.
    /// Moves that are `shrunk` also win a tie, as they are plainer. Tells whether it kept them.
    fn offer(&self, error: &CartError, seed: u32, moves: &Moves, shrunk: bool) -> bool {
        let mut known = self.known.lock();
        let slot = known.findings.iter().position(|found| is_same(&found.error, error));
        let is_better =
            |slot: usize| moves.lines() < known.findings[slot].moves + usize::from(shrunk);
        if !slot.is_none_or(is_better) {
            return false;
        }
        let tape = Arc::new(self.tape(error, seed, moves));
        let finding = Finding { error: error.clone(), tape, moves: moves.lines() };
        match slot {
            Some(slot) => known.findings[slot] = finding,
            None => {
                known.findings.push(finding);
                known.last_news = Instant::now();
            }
        }
        true
    }

    /// Takes back a way to `error` that did not lead there a second time.
    fn withdraw(&self, error: &CartError, seed: u32, moves: &Moves) {
        let tape = self.tape(error, seed, moves);
        self.known.lock().findings.retain(|finding| *finding.tape != tape);
    }

    fn tape(&self, error: &CartError, seed: u32, moves: &Moves) -> Tape {
        let mut tape = self.opening.without_input();
        tape.setup.seed = seed;
        // The test must fail under `cartwheel test` too, whose limits may be wider.
        let limits = self.settings.limits;
        tape.timeout = limits.timeout.filter(|_| error.kind == ErrorKind::Timeout);
        tape.memory = matches!(error.kind, ErrorKind::HeapLimit | ErrorKind::Memory)
            .then_some((limits.memory >> 20).max(1));
        tape.rules = self
            .quest
            .rules
            .iter()
            .filter(|rule| rule.is_cause_of(error))
            .map(|rule| rule.expression().into())
            .collect();
        moves.inputs().for_each(|input| tape.push(input));
        tape
    }

    fn report(&self) -> FuzzReport {
        let known = self.known.lock();
        let mut findings: Vec<Finding> = Vec::new();
        for finding in &known.findings {
            // One endless loop may be caught in any of the functions that it calls.
            let is_repeat =
                |other: &Finding| other.error.kind.is_runaway() && other.tape == finding.tape;
            if !findings.iter().any(is_repeat) {
                findings.push(finding.clone());
            }
        }
        let frames = self.frames.load(Ordering::Relaxed);
        FuzzReport {
            frames,
            instructions: known.code.len(),
            findings,
            warnings: known.warnings.clone(),
            idle_rules: known.quest.lasting_errors(),
        }
    }
}

/// Errors are told apart by their line; runaways, which stop at any line, by their function.
fn is_same(a: &CartError, b: &CartError) -> bool {
    let function = |error: &CartError| {
        error.traceback.first().and_then(|call| Some(call.split_once(": in ")?.1.to_owned()))
    };
    let wording = |error: &CartError| error.message.replace(char::is_numeric, "");
    a.kind == b.kind
        && match (&a.location, &b.location) {
            _ if a.kind.is_runaway() => function(a) == function(b),
            _ if a.kind == ErrorKind::BrokenRule => a.message == b.message,
            (None, None) => wording(a) == wording(b),
            (here, there) => here == there,
        }
}
