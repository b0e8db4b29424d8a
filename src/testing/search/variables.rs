//! What each of a game's variables is to the search, judged by how it has changed so far.

use cartwheel_runtime::Console;
use cartwheel_runtime::inspect::{Census, Reading, Tally};
use rustc_hash::FxHashSet;

use super::gauge::{Landmark, Legend};
use super::hash;
use super::names::{self, Meaning};
use super::place::Place;

/// A variable with more values than this is a clock or a position, and not a step of progress.
const MOST_VALUES: usize = 100;
/// Values are no longer told apart past this many.
const MOST_COUNTED: usize = 600;
const MOST_CHAPTER_VALUES: usize = 40;
/// About how many bytes are copied in the time of a frame.
const BYTES_PER_FRAME: u64 = 1 << 19;
/// So many steady variables changing at once are a new level, even if the hero has not moved far.
const CHANGES_IN_A_CUT: usize = 10;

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
struct Counts {
    all: u32,
    /// No control has been held for a while.
    idle: u32,
    moving: u32,
}

impl Counts {
    fn add(&mut self, is_idle: bool, is_moving: bool) {
        self.all += 1;
        self.idle += u32::from(is_idle);
        self.moving += u32::from(is_moving);
    }
}

pub struct Variable {
    pub role: Role,
    /// Whether it is a part of a puzzle's position: it stays as it is until the player changes it.
    is_of_layout: bool,
    moves_alone: bool,
    meaning: Meaning,
    /// The first variable of its list, or else itself. A list's sums change together, and count as one.
    pub family: usize,
    /// The looks that came before it was found.
    missed: Counts,
    /// The looks in which its elements changed, whether or not their sum did.
    shuffles: Counts,
    changes: u32,
    /// The changes that came in the look after another.
    repeats: u32,
    /// The changes to a value other than zero or its first, which a new start would give it. And those of them that came
    /// with a cut.
    departures: u32,
    cuts: u32,
    /// Those of them that went down.
    falls: u32,
    /// The changes that came with those of a plainer variable, which changes about as often.
    echoes: u32,
    last_change: u32,
    values: FxHashSet<u64>,
    highest: f64,
}

/// What a look has found, beside the readings.
#[derive(Default)]
pub struct Changes {
    pub variables: Vec<usize>,
    pub is_loss: bool,
    /// Whether a variable with few values has taken one that it never had.
    pub has_new_value: bool,
    /// The same for one with many values that changes only now and then.
    pub has_new_step: bool,
}

pub struct Variables {
    census: Census,
    pub all: Vec<Variable>,
    pub readings: Vec<Reading>,
    before: Vec<Reading>,
    pub place: Place,
    /// The variables that a hint for the place names.
    hinted_paths: Vec<String>,
    pub changes: Changes,
    looks: Counts,
    survey_cost: usize,
    look_cost: usize,
    /// The most that has been seen, as a power of two so that a few bytes of garbage change nothing.
    heap_size: usize,
    frames_since_survey: usize,
}

/// What has happened since the last look.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    /// Zero after a restore.
    pub frames: u64,
    /// -1, 0 or 1 for each axis.
    pub steering: [i8; 2],
    pub is_idle: bool,
    pub has_new_code: bool,
}

impl Variables {
    pub fn new(place_hint: Option<&str>) -> Self {
        Self {
            census: Census::default(),
            all: Vec::new(),
            readings: Vec::new(),
            before: Vec::new(),
            place: Place::new(place_hint.is_some()),
            hinted_paths: place_hint.into_iter().flat_map(names::paths_in).collect(),
            changes: Changes::default(),
            looks: Counts::default(),
            survey_cost: 0,
            look_cost: 0,
            heap_size: 0,
            frames_since_survey: 0,
        }
    }

    pub fn tallies(&self) -> &[Tally] {
        self.census.tallies()
    }

    /// About how many frames a restore of the game's heap takes as long as.
    pub fn restore_cost(&self) -> u64 {
        self.heap_size as u64 / BYTES_PER_FRAME
    }

    /// How many values a look reads.
    pub fn look_cost(&self) -> usize {
        self.look_cost
    }

    pub fn look(&mut self, console: &mut Console, hint: Option<[f64; 2]>, stretch: Stretch) {
        self.read(console, stretch);
        self.place.update(&self.readings, hint, stretch.frames);
        self.changes.variables.clear();
        self.changes = Changes {
            variables: std::mem::take(&mut self.changes.variables),
            ..Changes::default()
        };
        if stretch.frames == 0 {
            // What changes next does not repeat what changed before the restore.
            self.looks.all += 1;
        } else {
            self.count_changes(stretch);
        }
    }

    /// Surveys are paced by the frames played, and not by the clock, so that a search can be repeated.
    fn read(&mut self, console: &mut Console, stretch: Stretch) {
        self.frames_since_survey += stretch.frames as usize;
        let values_per_frame = if stretch.has_new_code { 2_000 } else { 10 };
        let is_survey = self.frames_since_survey * values_per_frame >= self.survey_cost;
        std::mem::swap(&mut self.before, &mut self.readings);
        self.readings.clear();
        if console.inspect(|game| self.census.read(game, is_survey)).is_ok() {
            self.readings.extend(self.census.readings());
            if is_survey {
                self.heap_size = self.heap_size.max(console.stats().heap.next_power_of_two());
                (self.survey_cost, self.frames_since_survey) = (self.census.cost, 0);
            } else {
                self.look_cost = self.census.cost;
            }
        }
        self.readings.resize(self.census.tallies().len(), Reading::default());
        for index in self.all.len()..self.readings.len() {
            let tally = &self.census.tallies()[index];
            self.before.push(tally.first);
            let list = |tally: &Tally| tally.path.split('[').next().map(String::from);
            let family = self.tallies().iter().position(|other| list(other) == list(tally));
            self.all.push(Variable {
                role: Role::Ignored,
                is_of_layout: false,
                moves_alone: false,
                meaning: names::meaning(&tally.path),
                family: family.unwrap_or(index),
                missed: self.looks,
                shuffles: Counts::default(),
                changes: 0,
                repeats: 0,
                departures: 0,
                cuts: 0,
                falls: 0,
                echoes: 0,
                last_change: 0,
                values: FxHashSet::from_iter([tally.first.value()]),
                highest: tally.first.number,
            });
            self.judge(index);
        }
    }

    /// Whether all the variables of two games are the same.
    pub fn are_same(&mut self, a: &mut Console, b: &mut Console) -> bool {
        // The first two surveys find the variables that differ, if those are not known yet.
        let mut survey = |console: &mut Console| {
            console.inspect(|game| self.census.read(game, true)).ok()?;
            Some(Vec::from_iter(self.census.readings()))
        };
        survey(a);
        survey(b) == survey(a)
    }

    fn count_changes(&mut self, stretch: Stretch) {
        let is_moving = self.place.has_moved;
        self.looks.add(stretch.is_idle, is_moving);
        let mut steady = Vec::new();
        for (index, (now, before)) in self.readings.iter().zip(&self.before).enumerate() {
            if now.layout == before.layout {
                continue;
            }
            let variable = &mut self.all[index];
            variable.shuffles.add(stretch.is_idle, is_moving);
            if now.value() == before.value() {
                continue;
            }
            self.changes.variables.push(index);
            variable.changes += 1;
            variable.repeats += u32::from(variable.last_change + 1 == self.looks.all);
            variable.last_change = self.looks.all;
            variable.highest = variable.highest.max(now.number);
            if variable.values.len() <= MOST_COUNTED && variable.values.insert(now.value()) {
                // A boss's health has many values, but unlike a position it goes down in steps.
                let goes_in_steps =
                    variable.repeats < variable.changes / 2 && now.number.fract() == 0.0;
                self.changes.has_new_value |= variable.values.len() <= MOST_CHAPTER_VALUES;
                self.changes.has_new_step |= goes_in_steps && variable.role != Role::Ignored;
            }
            if matches!(variable.role, Role::Fact | Role::Chapter | Role::Echo) {
                steady.push(index);
            }
            self.changes.is_loss |= variable.role == Role::Health
                && match variable.meaning {
                    Meaning::Health => now.number <= 0.0 && before.number > 0.0,
                    Meaning::Lives => now.number < before.number,
                    Meaning::Death => now.number == 1.0 && before.number == 0.0,
                    _ => false,
                };
        }
        self.count_echoes(&mut steady);
        let families = FxHashSet::from_iter(steady.iter().map(|&index| self.all[index].family));
        let is_cut = self.place.has_jumped || families.len() >= CHANGES_IN_A_CUT;
        for &index in &self.changes.variables {
            if ![0, self.census.tallies()[index].first.value()]
                .contains(&self.readings[index].value())
            {
                self.all[index].departures += 1;
                self.all[index].falls +=
                    u32::from(self.readings[index].number < self.before[index].number);
                self.all[index].cuts += u32::from(is_cut);
            }
        }
        let difference = |&at: &usize| (at, self.readings[at].number - self.before[at].number);
        self.place.observe(stretch.steering, self.changes.variables.iter().map(difference));
    }

    fn count_echoes(&mut self, changed: &mut [usize]) {
        changed.sort_by_key(|&index| {
            let Variable { meaning, values, .. } = &self.all[index];
            (*meaning != Meaning::Chapter, values.len(), self.census.tallies()[index].is_sum, index)
        });
        for (position, &index) in changed.iter().enumerate() {
            let changes = self.all[index].changes;
            let is_twin = |&other: &usize| 4 * self.all[other].changes <= 5 * changes + 4;
            self.all[index].echoes += u32::from(changed[..position].iter().any(is_twin));
        }
    }

    /// Gives each variable the role that all its changes so far suggest.
    pub fn reconsider(&mut self) {
        // The way that the hero faces has few values, and a speed keeps going back to zero.
        let may_be_place = |index: usize| {
            let Variable { values, changes, departures, meaning, .. } = &self.all[index];
            values.len() >= 6 && 4 * departures > 3 * changes && *meaning != Meaning::Speed
        };
        self.place.reconsider(self.census.tallies(), may_be_place);
        (0..self.all.len()).for_each(|index| self.judge(index));
    }

    fn judge(&mut self, index: usize) {
        let (tallies, variable) = (self.census.tallies(), &self.all[index]);
        let Variable {
            missed,
            shuffles,
            changes,
            repeats,
            departures,
            cuts,
            falls,
            echoes,
            meaning,
            ..
        } = *variable;
        let Tally { path, is_sum, .. } = &tallies[index];
        // The second number is a benefit of the doubt, for one that has only just been found.
        let share = |part: u32, whole: u32, doubt: u32| part as f32 / (whole + doubt) as f32;
        let is_restless = variable.values.len() > MOST_VALUES
            || share(changes, self.looks.all - missed.all, 100) > 0.04
            || share(repeats, changes, 4) > 0.3;
        let found = self.place.variables().map(|place| &tallies[place].path);
        let place_paths: Vec<_> = found.chain(&self.hinted_paths).collect();
        let (owner, mut heroes) =
            (names::owner(path), place_paths.iter().map(|it| names::owner(it)));
        let is_heros = heroes.clone().any(|hero| hero == owner);
        // A list of heroes is known by its first.
        let is_of_all_heroes = *is_sum
            && heroes.any(|hero| names::is_of_players(hero) && hero.replace("[1]", "[*]") == owner);
        // Any other element only happens to be first in its list.
        let is_stray = path.contains('[') && !is_sum && !is_heros;
        // The time of the last death also changes only with a cut, but is large and never the same.
        let is_index =
            variable.highest <= 64.0 || variable.values.len() as u32 <= 4 + departures / 8;
        let marks_cuts =
            share(cuts, departures, 1) > 0.8 && is_index && (!is_heros || owner.is_empty());
        let is_chapter = !is_sum
            && variable.values.len() <= MOST_CHAPTER_VALUES
            && (meaning == Meaning::Chapter || marks_cuts);
        // A small count of the hero's that only goes down is health of some kind, whatever it is called.
        let runs_out = is_heros
            && path.contains('.')
            && (3..=12).contains(&variable.values.len())
            && !is_restless
            && share(falls, departures, 2) > 0.7;
        let role = match meaning {
            _ if place_paths.contains(&path) && meaning != Meaning::Chapter => Role::Restless,
            _ if is_stray => Role::Ignored,
            Meaning::Scorecard => Role::Ignored,
            Meaning::Health | Meaning::Lives | Meaning::Supply | Meaning::Death if !is_sum => {
                Role::Health
            }
            Meaning::Unknown if runs_out => Role::Health,
            _ if is_of_all_heroes => Role::Ignored,
            _ if is_restless => Role::Restless,
            _ if share(echoes, changes, 0) > 0.7 || *is_sum && changes == 0 => Role::Echo,
            _ if is_chapter => Role::Chapter,
            _ => Role::Fact,
        };
        let moves_alone = share(shuffles.idle, self.looks.idle - missed.idle, 10) > 0.1;
        let follows_hero = share(shuffles.moving, self.looks.moving - missed.moving, 10) > 0.6;
        let variable = &mut self.all[index];
        variable.role = role;
        variable.moves_alone = moves_alone;
        let is_counter =
            if *is_sum { follows_hero } else { is_restless && variable.values.len() > 8 };
        variable.is_of_layout =
            !matches!(role, Role::Ignored | Role::Health) && !moves_alone && !is_counter;
    }

    /// A hash of the variables that are picked. One that is as it was at first adds nothing, so that finding a new
    /// variable leaves the old hashes as they are.
    fn hash_of(
        &self,
        is_picked: impl Fn(&Variable) -> bool,
        part: impl Fn(&Reading) -> u64,
    ) -> u64 {
        let mut key = 0;
        for ((variable, now), tally) in self.all.iter().zip(&self.readings).zip(self.tallies()) {
            if is_picked(variable) && part(now) != part(&tally.first) {
                key ^= hash((tally.id, part(now)));
            }
        }
        key
    }

    pub fn chapter(&self) -> u64 {
        self.hash_of(|variable| variable.role == Role::Chapter, Reading::value)
    }

    /// A hash of all that the player has changed. In a game with no hero, counters are all there may be.
    pub fn layout(&self) -> u64 {
        let has_hero = self.place.is_known();
        let is_picked = |it: &Variable| if has_hero { it.is_of_layout } else { !it.moves_alone };
        self.hash_of(is_picked, |reading| reading.layout) ^ self.place.square(0.125)
    }

    pub fn legend(&self) -> Legend {
        let is_landmark = |(variable, tally): &(&Variable, &Tally)| {
            let is_echo_of_note = variable.role == Role::Echo && !tally.path.contains('[');
            (matches!(variable.role, Role::Chapter | Role::Fact) || is_echo_of_note)
                && !tally.has_objects
        };
        let landmark = |(variable, Tally { id, path, .. }): (&Variable, &Tally)| Landmark {
            id: *id,
            path: path.clone(),
            is_chapter: variable.role == Role::Chapter,
        };
        let landmarks = self.all.iter().zip(self.tallies()).filter(is_landmark).map(landmark);
        Legend { axes: self.place.axes(self.tallies()), landmarks: landmarks.collect() }
    }

    /// From 0 to 1 for each kind of health.
    pub fn health(&self) -> f32 {
        let all = self.all.iter().zip(&self.readings);
        let shares = all.filter(|(it, _)| {
            it.role == Role::Health && it.meaning != Meaning::Death && it.highest > 0.0
        });
        shares.map(|(it, now)| (now.number / it.highest).clamp(0.0, 1.0) as f32).sum()
    }
}
