//! One worker's search: it goes back to a state in its archive, plays on from there, and keeps what is new.
//!
//! `tactics` has the ways of playing on, `run` plays their frames and looks at the game, and `claims` files what it sees.

mod claims;
mod run;
mod tactics;

use std::rc::Rc;

use cartwheel_runtime::{CartError, Shortcuts};
use rustc_hash::FxHashSet;

use self::run::Run;
use super::archive::{Archive, Choice, LENSES, Lens};
use super::audit::{Auditor, play_afresh};
use super::bandit::Bandit;
use super::dice::Dice;
use super::game::{Game, Quest};
use super::gauge::Legend;
use super::guide::Guide;
use super::merit::Facts;
use super::moves::Moves;
use super::player::MANNERS;
use super::schedule::{ALONG_TRAIL, Schedule};
use super::tree::{Node, Standing, Tree};
use super::turns::Turns;
use super::variables::Variables;

/// For how much effort a search with no news goes on without drawing, if the cart has read its screen.
const PATIENCE_WITH_PIXELS: u64 = 100_000;
/// About how many bytes a node, a cell, a fact and a set's entry take, with what finds them.
const NODE_SIZE: usize = 500;
const CELL_SIZE: usize = 160;
const FACT_SIZE: usize = 250;
const ENTRY_SIZE: usize = 32;

/// Why a play cannot go on.
pub enum Ending {
    Won(Play),
    Failed(CartError, Moves),
    /// The cart has exited, or the search has been stopped.
    Over,
}

/// A play that a search has found.
#[derive(Clone, Default)]
pub struct Play {
    pub moves: Moves,
    pub goals_met: usize,
    pub progress: Option<f64>,
    /// With a trail: some of its frames, rising, each with the old frame that matches it.
    pub moments: Vec<(u64, u64)>,
    /// With a trail, each with its old frame: the event that it most likely lacks to get on, and the first essential one.
    pub missing: Vec<(u64, String)>,
}

pub struct Explorer<'a> {
    pub game: Game,
    /// How many entries of the cart's menu may be picked.
    pub menu_entries: usize,
    /// For the caller to take: the instructions that have run for the first time, and the cart's warnings.
    pub new_code: Vec<u64>,
    pub warnings: Vec<String>,
    /// All the frames that it has played.
    pub frames: u64,
    /// Its own clock: the frames of new play, and some for each restore. It leaves out those that are played again to get
    /// back to a state, as they depend on the memory. So the search does not depend on the machine.
    pub effort: u64,
    /// The effort when it last met new code or a new value.
    pub effort_at_news: u64,

    dice: Dice,
    is_stopped: &'a dyn Fn() -> bool,
    /// The bytes for checkpoints, and as many for the archive.
    budget: usize,
    auditor: Auditor,
    variables: Variables,
    facts: Facts,
    tree: Tree,
    archive: Archive,
    schedule: Schedule,
    manners: Bandit<{ MANNERS.len() }>,
    turns: Turns,
    guide: Option<Guide>,
    run: Run,
    /// No play forks before this node.
    start: Rc<Node>,
    /// The instructions that have run, and the squares that the hero has been in, whatever the chapter.
    code: FxHashSet<u64>,
    ground: FxHashSet<u64>,
    /// The most goals and progress that any play has had.
    furthest: (usize, Option<f64>),
    /// With a guide, the effort when a play first met all goals.
    effort_at_goals: Option<u64>,
}

impl<'a> Explorer<'a> {
    /// `budget` is in bytes. Checkpoints and the archive get two fifths each, and the rest is for what the allocator wastes.
    pub fn new(
        quest: &Quest,
        dice: Dice,
        budget: usize,
        shortcuts: Shortcuts,
        is_stopped: &'a dyn Fn() -> bool,
    ) -> Result<Self, CartError> {
        let budget = budget / 5 * 2;
        let game = Game::for_search(quest, shortcuts)?;
        let tree = Tree::new(&game, budget);
        Ok(Self {
            game,
            menu_entries: 0,
            new_code: Vec::new(),
            warnings: Vec::new(),
            frames: 0,
            effort: 0,
            effort_at_news: 0,
            dice,
            is_stopped,
            budget,
            auditor: Auditor::new(shortcuts),
            variables: Variables::new(quest.place.as_ref().map(|hint| hint.expression())),
            facts: Facts::default(),
            archive: Archive::new(&tree.root),
            schedule: Schedule::new(),
            manners: Bandit::new(),
            turns: Turns::default(),
            guide: quest.trail.clone().map(Guide::new),
            run: Run::from(Rc::clone(&tree.root)),
            start: Rc::clone(&tree.root),
            tree,
            code: FxHashSet::default(),
            ground: FxHashSet::default(),
            furthest: (0, None),
            effort_at_goals: None,
        })
    }

    /// The play that has got furthest.
    pub fn best(&self) -> Play {
        self.account_of(&self.archive.best)
    }

    fn account_of(&self, node: &Rc<Node>) -> Play {
        let Standing { goals_met, progress, bearing, .. } = &node.standing;
        let mut play = Play {
            moves: node.play(),
            goals_met: *goals_met,
            progress: *progress,
            ..Play::default()
        };
        if let Some(guide) = &self.guide {
            play.moments
                .extend(node.ancestors().map(|it| (it.standing.frame, it.standing.bearing.along)));
            play.moments.reverse();
            let missing =
                guide.likely_obstacle(bearing).into_iter().chain(guide.missing(bearing).next());
            play.missing.extend(missing.map(|event| (event.frame, event.text.clone())));
            play.missing.sort();
            play.missing.dedup();
        }
        play
    }

    /// What has been learned of the game's variables.
    pub fn legend(&mut self) -> Legend {
        self.variables.reconsider();
        self.variables.legend()
    }

    /// Whether the game has been taken for a puzzle.
    pub fn is_puzzle(&self) -> bool {
        self.turns.promise() > 6.0
    }

    /// How often the hero has died in the play that is under way.
    pub fn losses(&self) -> u8 {
        self.run.standing.losses
    }

    /// The shortcuts that no audit has found fault with.
    pub fn shortcuts(&self) -> Shortcuts {
        self.auditor.shortcuts
    }

    /// How many instructions have run.
    pub fn code_count(&self) -> usize {
        self.code.len()
    }

    /// Plays `moves` from power-on, and keeps what is new on the way.
    pub fn follow(&mut self, moves: &Moves) -> Result<(), Ending> {
        self.play_from(Rc::clone(&self.tree.root), moves)
    }

    /// Makes `moves` the start of every play.
    pub fn open_with(&mut self, moves: &Moves) -> Result<(), Ending> {
        self.follow(moves)?;
        self.start = self.keep(0);
        self.archive = Archive::new(&self.start);
        self.schedule.end_round();
        Ok(())
    }

    fn play_from(&mut self, node: Rc<Node>, moves: &Moves) -> Result<(), Ending> {
        self.resume(node)?;
        moves.as_slice().iter().try_for_each(|&next| self.play(next))?;
        self.look_now()
    }

    /// Plays once from a state of the archive, for as long as that finds something new.
    pub fn explore(&mut self) -> Result<(), Ending> {
        if self.schedule.is_round_over(self.effort) {
            self.begin_round()?;
        }
        let first = || Choice { holder: Rc::clone(&self.start), tries: 0 };
        let Choice { holder, tries } = self.archive.choose(&self.facts).unwrap_or_else(first);
        self.run.reward = 0.0;
        let (played, staleness) = match self.archive.lens {
            Lens::Layouts => (self.take_turn(holder, tries), tries / self.archive.controls * 32),
            _ => (self.play_on(holder, tries), tries),
        };
        self.schedule.note_try(staleness, self.run.reward);
        played
    }

    fn begin_round(&mut self) -> Result<(), Ending> {
        self.variables.reconsider();
        self.facts.revise();
        self.archive.find_best(&self.facts);
        let cells = LENSES.map(|lens| self.archive.cell_count(lens));
        let (cell_count, fact_count) = (cells.iter().sum::<usize>(), self.facts.count());
        let size = self.tree.node_count() * NODE_SIZE
            + cell_count * CELL_SIZE
            + fact_count * FACT_SIZE
            + (self.code.len() + self.ground.len()) * ENTRY_SIZE
            + self.game.console.lasting_size();
        let best = &self.archive.best.standing.bearing;
        if self.guide.as_mut().is_some_and(|guide| guide.reconsider(best, self.effort))
            || size > self.budget
        {
            let last = self.guide.as_ref().and_then(|guide| guide.sound_until(best));
            let is_sound = |node: &&Rc<Node>| Some(node.standing.bearing.along) <= last;
            if let Some(node) = self.archive.best.ancestors().find(is_sound) {
                self.start = Rc::clone(node);
            }
            return self.start_afresh();
        }
        let is_guided = self
            .guide
            .as_ref()
            .is_some_and(|guide| self.dice.fraction() < guide.confidence(self.effort));
        // Beginning a round takes time in proportion to the archive.
        let length = (self.effort / 8).clamp(300, 2_500) + (cell_count + fact_count) as u64 / 8;
        let round = self.effort..self.effort + length;
        let chosen = self.schedule.next_round(&mut self.dice, round, cells, self.turns.promise());
        let (lens, leaning) = if is_guided { (Lens::Footholds, ALONG_TRAIL) } else { chosen };
        self.archive.begin_round(lens, leaning, &self.facts);
        self.audit()
    }

    fn audit(&mut self) -> Result<(), Ending> {
        // A play that no audit has met may hang on a pixel, so a search that is stuck draws after all.
        let is_stuck = self.effort > 2 * self.effort_at_news + PATIENCE_WITH_PIXELS;
        if is_stuck
            && self.game.console.has_read_screen()
            && self.auditor.shortcuts != Shortcuts::None
        {
            self.auditor.shortcuts = Shortcuts::None;
            return self.start_afresh();
        }
        let best = Rc::clone(&self.archive.best);
        if best.standing.frame == 0 || !self.auditor.is_due(self.effort, best.standing.frame) {
            return Ok(());
        }
        let plain = play_afresh(&self.game.quest, &best.play(), self.is_stopped);
        self.resume(best)?;
        let is_same = plain.is_ok_and(|mut plain| {
            self.variables.are_same(&mut plain.console, &mut self.game.console)
        });
        if is_same || (self.is_stopped)() { Ok(()) } else { self.retreat() }
    }

    /// Gives up a shortcut that has changed the game. What was found under it may not be so.
    fn retreat(&mut self) -> Result<(), Ending> {
        self.auditor.retreat(self.effort);
        self.start_afresh()
    }

    /// Forgets all but the best play, and what has been learned of the variables.
    fn start_afresh(&mut self) -> Result<(), Ending> {
        let (opening, best) = (self.start.play(), self.archive.best.play());
        self.game =
            Game::for_search(&self.game.quest, self.auditor.shortcuts).map_err(|_| Ending::Over)?;
        self.tree = Tree::new(&self.game, self.budget);
        self.start = Rc::clone(&self.tree.root);
        self.archive = Archive::new(&self.start);
        (self.facts, self.turns, self.code, self.ground) = Default::default();
        self.open_with(&opening)?;
        let rest = best.inputs().skip(opening.frames() as usize).map(|input| (input, 1)).collect();
        self.play_from(Rc::clone(&self.start), &rest)
    }
}
