//! The states that are worth playing on from, and which to try next.
//!
//! The archive sees a game through several *lenses*. Each sorts the states into *cells*, and each cell holds the best
//! play that has reached it. The search works in rounds, each through one lens. A round tries the cells that have had the
//! fewest visits first, and leans towards those that have got furthest.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::hash;
use super::merit::{FactId, Facts};
use super::schedule::{ALONG_TRAIL, Leaning};
use super::tree::{Node, Standing};

/// What full health is worth, and what a death costs, in merit.
const HEALTH_MERIT: f32 = 4.0;
const LOSS_MERIT: f32 = 8.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Lens {
    /// A square of a chapter's map. This gets a hero through a level.
    Places,
    /// A smaller square, and whether the hero rises or falls. This finds the one jump that works.
    Footholds,
    /// A fact, and a larger square. This carries a key back to its door.
    Facts,
    /// The first time that some code ran, or that a variable had some value. This gets through menus.
    Firsts,
    /// A new value of a variable that has many, but goes in steps. This wears down a boss.
    Steps,
    /// A second of a chapter's time. This keeps a hero alive while the level scrolls by.
    Times,
    /// The highest or lowest that a variable has been in a chapter. This waits out a timer.
    Records,
    /// All that the player has changed. This solves puzzles.
    Layouts,
}

pub const LENSES: [Lens; 8] = [
    Lens::Places,
    Lens::Footholds,
    Lens::Facts,
    Lens::Firsts,
    Lens::Steps,
    Lens::Times,
    Lens::Records,
    Lens::Layouts,
];

struct Cell {
    holder: Rc<Node>,
    /// For a cell of [`Lens::Facts`].
    fact: Option<FactId>,
    /// For a cell of [`Lens::Records`], the value to beat.
    record: f64,
    /// How often play has started from it, and has come through it.
    tries: u32,
    passes: u32,
    /// The square of the map that it is in.
    region: u32,
    /// The tries since its holder took it.
    holders_tries: u32,
}

/// A state's claim to a cell.
#[derive(Clone, Copy)]
pub struct Claim {
    lens: Lens,
    key: u64,
    fact: Option<FactId>,
    record: f64,
}

impl Claim {
    pub fn new(lens: Lens, key: impl std::hash::Hash) -> Self {
        Self { lens, key: hash((lens, key)), fact: None, record: 0.0 }
    }

    pub fn of_fact(fact: FactId, square: u64) -> Self {
        Self { fact: Some(fact), ..Self::new(Lens::Facts, (fact, square)) }
    }

    pub fn of_record(key: impl std::hash::Hash, record: f64) -> Self {
        Self { record, ..Self::new(Lens::Records, key) }
    }

    pub fn lens(&self) -> Lens {
        self.lens
    }
}

/// Why a claim is granted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grant {
    New,
    /// It has got further than the holder, so the cell is worth as much as a new one.
    Further,
    /// It is only neater, or the holder has had its chance.
    Swap,
}

/// A cell in a round's queue. The least cost is the greatest.
#[derive(PartialEq)]
struct Queued {
    cost: f32,
    cell: usize,
}

impl Eq for Queued {}

impl Ord for Queued {
    fn cmp(&self, other: &Self) -> Ordering {
        other.cost.total_cmp(&self.cost).then(self.cell.cmp(&other.cell))
    }
}

impl PartialOrd for Queued {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A cell that has been chosen.
pub struct Choice {
    pub holder: Rc<Node>,
    pub tries: u32,
}

pub struct Archive {
    cells: [Vec<Cell>; LENSES.len()],
    by_key: FxHashMap<u64, usize>,
    /// For each square of each chapter's map, how often play has entered it or started from it, whatever its progress.
    regions: FxHashMap<u64, u32>,
    region_visits: Vec<u32>,
    /// The region that the game is in.
    region: u32,
    pub lens: Lens,
    queue: BinaryHeap<Queued>,
    leaning: Leaning,
    /// How many controls a turn of a puzzle can choose from.
    pub controls: u32,
    /// The play that had got furthest when the round began, and its merit.
    pub best: Rc<Node>,
    best_merit: f32,
    /// The values of progress that cells had then, the highest first.
    progress_ranks: Vec<f64>,
}

fn merit(standing: &Standing, facts: &Facts) -> f32 {
    facts.merit(&standing.situation) + HEALTH_MERIT * standing.health
        - LOSS_MERIT * standing.setbacks()
}

fn progress(standing: &Standing) -> f64 {
    standing.progress.unwrap_or(f64::MIN)
}

impl Archive {
    pub fn new(root: &Rc<Node>) -> Self {
        Self {
            cells: Default::default(),
            by_key: FxHashMap::default(),
            regions: FxHashMap::default(),
            region_visits: Vec::new(),
            region: 0,
            lens: Lens::Firsts,
            queue: BinaryHeap::new(),
            leaning: ALONG_TRAIL,
            controls: 1,
            best: Rc::clone(root),
            best_merit: 0.0,
            progress_ranks: Vec::new(),
        }
    }

    pub fn cell_count(&self, lens: Lens) -> usize {
        self.cells[lens as usize].len()
    }

    /// Whether a play has got further than any had when the round began.
    pub fn is_ahead(&self, standing: &Standing) -> bool {
        let best = &self.best.standing;
        (standing.goals_met, progress(standing)) > (best.goals_met, progress(best))
    }

    /// Tells whether no play has been there before.
    pub fn enter_region(&mut self, key: u64) -> bool {
        let count = self.region_visits.len() as u32;
        self.region = *self.regions.entry(key).or_insert(count);
        self.region_visits.resize(self.regions.len(), 0);
        self.region_visits[self.region as usize] += 1;
        self.region == count
    }

    /// Counts a pass through the cell, and tells whether the state should take it.
    pub fn judge(&mut self, claim: &Claim, standing: &Standing, facts: &Facts) -> Option<Grant> {
        let Some(&index) = self.by_key.get(&claim.key) else { return Some(Grant::New) };
        let cell = &mut self.cells[claim.lens as usize][index];
        let holder = &cell.holder.standing;
        match claim.lens {
            Lens::Records => return (claim.record > cell.record).then_some(Grant::Further),
            Lens::Layouts if standing.losses > holder.losses => return None,
            Lens::Layouts if standing.health > holder.health + 0.001 => {
                return Some(Grant::Further);
            }
            Lens::Layouts => {
                let is_neater =
                    standing.health >= holder.health && standing.length() < holder.length();
                return is_neater.then_some(Grant::Swap);
            }
            _ => cell.passes += 1,
        }
        let lead = merit(standing, facts) - merit(holder, facts);
        match progress(standing).total_cmp(&progress(holder)) {
            Ordering::Greater => Some(Grant::Further),
            Ordering::Less => None,
            Ordering::Equal if lead > 2.0 => Some(Grant::Further),
            Ordering::Equal if lead > -0.2 && standing.length() < holder.length() => {
                Some(Grant::Swap)
            }
            // A holder may be doomed in a way that no variable shows.
            Ordering::Equal => (lead > -2.0 && cell.holders_tries >= 6).then_some(Grant::Swap),
        }
    }

    pub fn grant(&mut self, claim: &Claim, grant: Grant, node: &Rc<Node>, facts: &Facts) {
        let cells = &mut self.cells[claim.lens as usize];
        let index = *self.by_key.entry(claim.key).or_insert(cells.len());
        let (tries, passes) = match (grant, cells.get(index)) {
            (Grant::Swap, Some(cell)) => (cell.tries, cell.passes),
            // A clock breaks its record every time, and must not take all the tries.
            (_, Some(cell)) if claim.lens == Lens::Records => {
                (cell.tries - cell.holders_tries, cell.passes + u32::from(cell.holders_tries > 0))
            }
            _ => (0, 0),
        };
        let Claim { fact, record, .. } = *claim;
        let cell = Cell {
            holder: Rc::clone(node),
            fact,
            record,
            tries,
            passes,
            region: self.region,
            holders_tries: 0,
        };
        match cells.get_mut(index) {
            Some(old) => *old = cell,
            None => cells.push(cell),
        }
        let is_queued =
            grant == Grant::Swap || grant == Grant::Further && claim.lens == Lens::Records;
        if claim.lens == self.lens && !is_queued {
            self.queue.push(Queued { cost: self.cost(index, facts), cell: index });
        }
    }

    pub fn begin_round(&mut self, lens: Lens, leaning: Leaning, facts: &Facts) {
        (self.lens, self.leaning) = (lens, leaning);
        let queued = |cell| Queued { cost: self.cost(cell, facts), cell };
        self.queue = (0..self.cell_count(lens)).map(queued).collect();
    }

    /// This comes before each round.
    pub fn find_best(&mut self, facts: &Facts) {
        let holders = || self.cells[Lens::Places as usize].iter().map(|cell| &cell.holder);
        let rank = |node: &Node| {
            (node.standing.goals_met, progress(&node.standing), merit(&node.standing, facts))
        };
        let mut best_rank = (0, f64::MIN, f32::MIN);
        for holder in holders() {
            if rank(holder) > best_rank {
                (best_rank, self.best) = (rank(holder), Rc::clone(holder));
            }
        }
        self.best_merit = best_rank.2;
        let furthest = holders().filter(|node| node.standing.goals_met == best_rank.0);
        let values: rustc_hash::FxHashSet<_> =
            furthest.filter_map(|node| node.standing.progress.map(f64::to_bits)).collect();
        self.progress_ranks = values.into_iter().map(f64::from_bits).collect();
        self.progress_ranks.sort_by(|a, b| b.total_cmp(a));
    }

    /// A cell whose cost is higher by 1 gets about a third as many tries.
    fn cost(&self, index: usize, facts: &Facts) -> f32 {
        let Cell { holder, fact, tries, passes, region, .. } =
            &self.cells[self.lens as usize][index];
        let (standing, best, leaning) = (&holder.standing, &self.best.standing, self.leaning);
        let goals_behind = best.goals_met as f32 - standing.goals_met as f32;
        let setbacks = standing.setbacks() - best.setbacks();
        let is_ahead = self.progress_ranks.first().is_some_and(|best| progress(standing) > *best);
        let rank = self.progress_ranks.partition_point(|other| *other > progress(standing)) as f32;
        let merit_gap = (self.best_merit - merit(standing, facts)) / 3.0;
        if self.lens == Lens::Layouts {
            // This is weighted A*. Each control is tried once, and then the cell is done with until all others are.
            let behind = match standing.progress {
                Some(_) => leaning.progress * if is_ahead { -1.0 } else { rank },
                None => leaning.merit * merit_gap,
            };
            let length = (standing.length() - standing.length_at_chapter) as f32 / 50.0;
            return 1000.0 * (tries / self.controls) as f32
                + 50.0 * (goals_behind + setbacks)
                + behind
                + length;
        }
        let visits = (1.0 + *tries as f32 + *passes as f32 / 4.0).ln();
        let familiarity = (self.region_visits[*region as usize] as f32).ln();
        let rarity = fact.map_or(0.0, |fact| facts.rarity(fact).min(6.0));
        visits + 6.0 * goals_behind + 3.0 * setbacks + standing.length() as f32 / 2e4 - rarity / 2.0
            + leaning.frontier * familiarity
            + leaning.progress * if is_ahead { -1.0 } else { rank.ln_1p() }
            + leaning.merit * merit_gap.signum() * merit_gap.abs().ln_1p()
    }

    /// `None` if the lens has no cell yet.
    pub fn choose(&mut self, facts: &Facts) -> Option<Choice> {
        // Passes have raised some costs since they were queued.
        let index = loop {
            let Queued { cost, cell } = self.queue.pop()?;
            let now = self.cost(cell, facts);
            if now <= cost + 0.1 {
                break cell;
            }
            self.queue.push(Queued { cost: now, cell });
        };
        let cell = &mut self.cells[self.lens as usize][index];
        let choice = Choice { holder: Rc::clone(&cell.holder), tries: cell.tries };
        cell.tries += 1;
        cell.holders_tries += 1;
        self.region_visits[cell.region as usize] += 2;
        self.queue.push(Queued { cost: self.cost(index, facts), cell: index });
        Some(choice)
    }
}
