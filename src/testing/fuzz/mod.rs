//! Looking for crashes with random input, guided by the code that it reaches.

mod checkpoints;
mod dice;
mod explore;
mod moves;
mod novelty;
mod player;
mod shrink;

use std::collections::HashSet;
use std::error::Error;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use cartwheel_machine::text::printable;
use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::session::{Session, SessionSettings};
use cartwheel_runtime::{Cart, CartError, ErrorKind, Event, Limits, Options};
use parking_lot::Mutex;

use self::moves::Moves;
use super::goals::Condition;
use super::{all_cores, game, pool};
use crate::host;
use crate::project::{self, FileReader};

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
    let (cart, mut options) = game::load(opening, settings.limits, FileReader::default())?;
    options.limits = settings.limits;
    options.coverage = super::coverage::covering(settings.coverage.as_ref(), &cart);
    // The margin is for the last heartbeat, and for writing the tapes.
    let end = start + settings.time.mul_f64(0.98).saturating_sub(pool::HEARTBEAT);
    let warnings = cart.warnings.iter().cloned().chain(project::code_size_warning(&cart)).collect();
    let rules =
        opening.rules.iter().map(|rule| Condition::rule(rule)).collect::<Result<Vec<_>, _>>();
    let rules = rules?;
    let search = Arc::new(Campaign {
        rules: rules.clone(),
        menu_entries: cart.tag("menu").unwrap_or_default().split_whitespace().count(),
        cart,
        options,
        opening: opening.clone(),
        settings: settings.clone(),
        end_of_play: start + settings.time.mul_f64(0.85),
        end,
        frames: AtomicU64::new(0),
        known: Mutex::new(Known {
            code: HashSet::new(),
            findings: Vec::new(),
            warnings,
            last_news: start,
            rules,
        }),
    });
    let shared = Arc::clone(&search);
    let explore = move |worker, stop: &Arc<pool::Stop>| explore::work(&shared, worker as u64, stop);
    let ran = pool::run(settings.jobs.get(), settings.jobs, explore, |_, _| {
        tell(&search.report())?;
        if Instant::now() < end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    ran?;
    Ok(search.report())
}

/// What the workers share.
struct Campaign {
    cart: Cart,
    menu_entries: usize,
    options: Options,
    opening: Tape,
    /// Those of the opening.
    rules: Vec<Condition>,
    settings: FuzzSettings,
    /// From here on the time is kept for shrinking.
    end_of_play: Instant,
    end: Instant,
    frames: AtomicU64,
    known: Mutex<Known>,
}

/// A session whose frames also fail if they break a rule.
struct Game {
    session: Session,
    rules: Vec<Condition>,
}

impl Game {
    fn step(&mut self, input: Input) -> Result<(), CartError> {
        // Nobody reads the last frame's traces.
        self.session.take_events();
        self.session.step(input)?;
        self.rules.iter_mut().try_for_each(|rule| rule.check_as_rule(self.session.console_mut()))
    }
}

struct Known {
    code: HashSet<u64>,
    findings: Vec<Finding>,
    warnings: Vec<String>,
    last_news: Instant,
    /// Each rule as some worker has found it, one that has had a value if any has.
    rules: Vec<Condition>,
}

impl Campaign {
    fn game(&self, seed: u32, limits: Limits) -> Result<Game, CartError> {
        let mut options = Options { limits, ..self.options.clone() };
        options.setup.seed = seed;
        let settings = SessionSettings::default();
        Ok(Game {
            session: host::session(&self.cart, options, settings)?,
            rules: self.rules.clone(),
        })
    }

    fn note_rules(&self, game: &Game) {
        for (known, rule) in self.known.lock().rules.iter_mut().zip(&game.rules) {
            known.merge(rule);
        }
    }

    fn is_over(&self) -> bool {
        let known = self.known.lock();
        let is_stale = self.settings.patience.is_some_and(|wait| known.last_news.elapsed() > wait);
        Instant::now() > self.end_of_play || is_stale && !known.findings.is_empty()
    }

    fn note_warnings(&self, session: &mut Session) {
        for event in session.take_events() {
            let Event::Warning(warning) = event else { continue };
            let (warning, mut known) = (printable(&warning), self.known.lock());
            if known.warnings.len() < WARNING_LIMIT && !known.warnings.contains(&warning) {
                known.warnings.push(warning);
            }
        }
    }

    fn note_code(&self, instructions: &[u64]) {
        let mut known = self.known.lock();
        let before = known.code.len();
        known.code.extend(instructions);
        if known.code.len() > before {
            known.last_news = Instant::now();
        }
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
            .rules
            .iter()
            .filter(|rule| rule.is_cause_of(error))
            .map(|rule| rule.expression.clone())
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
            idle_rules: known.rules.iter().filter_map(Condition::lasting_error).collect(),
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
