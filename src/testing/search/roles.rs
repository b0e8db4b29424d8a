//! What one variable is to the search, judged by how it has changed so far.
//!
//! A *look* is one reading of all variables. A *cut* is a look in which the hero has jumped to another place, or much has
//! changed at once.

use cartwheel_runtime::inspect::{Reading, Tally};
use rustc_hash::FxHashSet;

use super::names::{self, Meaning};

/// With no more values than this, a variable may number the levels, and each new value is news.
const FEW_VALUES: usize = 40;
/// With more than this, it is a clock or a position.
const MANY_VALUES: usize = 100;
/// Values are no longer told apart past this many.
const MOST_VALUES: usize = 600;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It says which level, room or scene this is. All else is judged anew in each.
    Chapter,
    /// It seldom changes, as a key or a count of enemies.
    Fact,
    Health,
    /// It changes all the time, so only its highest and lowest values are of interest.
    Restless,
    /// It changes only when another does, and so would count the same event twice.
    Echo,
    Ignored,
}

/// How many looks there have been of each kind, or how many of them a variable has changed in.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub all: u32,
    /// No control has been held for a while.
    idle: u32,
    moving: u32,
}

impl Counts {
    pub fn add(&mut self, is_idle: bool, is_moving: bool) {
        self.all += 1;
        self.idle += u32::from(is_idle);
        self.moving += u32::from(is_moving);
    }
}

/// What a change of a variable has brought.
#[derive(Clone, Copy, Default)]
pub struct News {
    pub is_loss: bool,
    /// Whether a variable with few values has taken one that it never had.
    pub has_new_value: bool,
    /// The same for one with many values that changes only now and then.
    pub has_new_step: bool,
}

pub struct Variable {
    pub role: Role,
    /// Whether it is a part of a puzzle's position: it stays as it is until the player changes it.
    pub is_of_layout: bool,
    pub moves_alone: bool,
    pub meaning: Meaning,
    /// The first variable of its list, or else itself. A list's sums change together, and count as one.
    pub family: usize,
    /// The looks in which its elements changed, whether or not their sum did.
    pub shuffles: Counts,
    pub changes: u32,
    /// The changes that came with those of a plainer variable, which changes about as often.
    pub echoes: u32,
    pub values: FxHashSet<u64>,
    first_value: u64,
    highest: f64,
    /// The looks that came before it was found, and the last in which it changed.
    missed: Counts,
    last_change: u32,
    /// The changes that came in the look after another.
    repeats: u32,
    /// The changes to a value other than zero or its first, which a new start would give it. And those of them that came
    /// with a cut, and that went down.
    departures: u32,
    cuts: u32,
    falls: u32,
}

/// `doubt` is added to the whole, so that a few cases prove little.
fn share(part: u32, whole: u32, doubt: u32) -> f32 {
    part as f32 / (whole + doubt) as f32
}

impl Variable {
    pub fn new(tally: &Tally, family: usize, looks: Counts) -> Self {
        Self {
            role: Role::Ignored,
            is_of_layout: false,
            moves_alone: false,
            meaning: names::meaning(&tally.path),
            family,
            shuffles: Counts::default(),
            changes: 0,
            echoes: 0,
            values: FxHashSet::from_iter([tally.first.value()]),
            first_value: tally.first.value(),
            highest: tally.first.number,
            missed: looks,
            last_change: 0,
            repeats: 0,
            departures: 0,
            cuts: 0,
            falls: 0,
        }
    }

    /// Counts a change in the look with this number.
    pub fn note_change(&mut self, before: &Reading, now: &Reading, look: u32, news: &mut News) {
        self.changes += 1;
        self.repeats += u32::from(self.last_change + 1 == look);
        self.last_change = look;
        self.highest = self.highest.max(now.number);
        if self.values.len() <= MOST_VALUES && self.values.insert(now.value()) {
            // A boss's health has many values, but unlike a position it goes down in steps.
            let goes_in_steps = self.repeats < self.changes / 2 && now.number.fract() == 0.0;
            news.has_new_value |= self.values.len() <= FEW_VALUES;
            news.has_new_step |= goes_in_steps && self.role != Role::Ignored;
        }
        news.is_loss |= self.role == Role::Health
            && match self.meaning {
                Meaning::Health => now.number <= 0.0 && before.number > 0.0,
                Meaning::Lives => now.number < before.number,
                Meaning::Death => now.number == 1.0 && before.number == 0.0,
                _ => false,
            };
    }

    /// The rest of that, once it is known whether the look was a cut.
    pub fn note_departure(&mut self, before: &Reading, now: &Reading, is_cut: bool) {
        if ![0, self.first_value].contains(&now.value()) {
            self.departures += 1;
            self.falls += u32::from(now.number < before.number);
            self.cuts += u32::from(is_cut);
        }
    }

    /// The way that the hero faces has few values, and a speed keeps going back to zero.
    pub fn may_be_place(&self) -> bool {
        self.values.len() >= 6
            && 4 * self.departures > 3 * self.changes
            && self.meaning != Meaning::Speed
    }

    /// From 0 to 1, if it is a kind of health.
    pub fn health(&self, now: &Reading) -> Option<f32> {
        let counts =
            self.role == Role::Health && self.meaning != Meaning::Death && self.highest > 0.0;
        counts.then(|| (now.number / self.highest).clamp(0.0, 1.0) as f32)
    }

    /// `place` has the paths of the variables that say where the hero is.
    pub fn judge(&mut self, Tally { path, is_sum, .. }: &Tally, place: &[&str], looks: Counts) {
        let is_restless = self.values.len() > MANY_VALUES
            || share(self.changes, looks.all - self.missed.all, 100) > 0.04
            || share(self.repeats, self.changes, 4) > 0.3;
        let (owner, mut heroes) = (names::owner(path), place.iter().map(|it| names::owner(it)));
        let is_beside_place = heroes.clone().any(|hero| hero == owner);
        let is_heros = is_beside_place && !owner.is_empty();
        // A list of heroes is known by its first.
        let is_of_all_heroes = *is_sum
            && heroes.any(|hero| names::is_of_players(hero) && hero.replace("[1]", "[*]") == owner);
        // Any other element only happens to be first in its list.
        let is_stray = path.contains('[') && !is_sum && !is_beside_place;
        let is_echo = share(self.echoes, self.changes, 0) > 0.7 || *is_sum && self.changes == 0;
        self.role = match self.meaning {
            _ if place.contains(&path.as_str()) && self.meaning != Meaning::Chapter => {
                Role::Restless
            }
            _ if is_stray => Role::Ignored,
            Meaning::Scorecard => Role::Ignored,
            Meaning::Health | Meaning::Lives | Meaning::Supply | Meaning::Death if !is_sum => {
                Role::Health
            }
            Meaning::Unknown if is_heros && !is_restless && self.runs_out() => Role::Health,
            _ if is_of_all_heroes => Role::Ignored,
            _ if is_restless => Role::Restless,
            _ if is_echo => Role::Echo,
            _ if *is_sum || self.values.len() > FEW_VALUES => Role::Fact,
            Meaning::Chapter => Role::Chapter,
            _ if !is_heros && self.marks_cuts() => Role::Chapter,
            _ => Role::Fact,
        };
        let follows_hero = share(self.shuffles.moving, looks.moving - self.missed.moving, 10) > 0.6;
        let is_counter = if *is_sum { follows_hero } else { is_restless && self.values.len() > 8 };
        self.moves_alone = share(self.shuffles.idle, looks.idle - self.missed.idle, 10) > 0.1;
        self.is_of_layout =
            !matches!(self.role, Role::Ignored | Role::Health) && !self.moves_alone && !is_counter;
    }

    /// A small count of the hero's that only goes down is health of some kind, whatever it is called.
    fn runs_out(&self) -> bool {
        (3..=12).contains(&self.values.len()) && share(self.falls, self.departures, 2) > 0.7
    }

    fn marks_cuts(&self) -> bool {
        // The time of the last death also changes only with a cut, but is large and never the same.
        let is_index = self.highest <= 64.0 || self.values.len() as u32 <= 4 + self.departures / 8;
        is_index && share(self.cuts, self.departures, 1) > 0.8
    }
}
