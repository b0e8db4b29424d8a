//! Looking at all of a game's variables, and counting how they change.

use cartwheel_runtime::Console;
use cartwheel_runtime::inspect::{Census, Reading, Tally};
use rustc_hash::FxHashSet;

use super::gauge::{Landmark, Legend};
use super::hash;
use super::names::{self, Meaning};
use super::place::Place;
use super::roles::{Counts, News, Role, Variable};

/// About how many bytes are copied in the time of a frame.
const BYTES_PER_FRAME: u64 = 1 << 19;
/// So many steady variables changing at once are a new level, even if the hero has not moved far.
const CHANGES_IN_A_CUT: usize = 10;

pub struct Variables {
    census: Census,
    pub all: Vec<Variable>,
    pub readings: Vec<Reading>,
    before: Vec<Reading>,
    pub place: Place,
    /// The variables that a hint for the place names.
    hinted_paths: Vec<String>,
    /// The variables that the last look has found changed, and what that has brought.
    pub changed: Vec<usize>,
    pub news: News,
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
            changed: Vec::new(),
            news: News::default(),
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
        self.changed.clear();
        self.news = News::default();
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
            self.all.push(Variable::new(tally, family.unwrap_or(index), self.looks));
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
            self.changed.push(index);
            variable.note_change(before, now, self.looks.all, &mut self.news);
            if matches!(variable.role, Role::Fact | Role::Chapter | Role::Echo) {
                steady.push(index);
            }
        }
        self.count_echoes(&mut steady);
        let families = FxHashSet::from_iter(steady.iter().map(|&index| self.all[index].family));
        let is_cut = self.place.has_jumped || families.len() >= CHANGES_IN_A_CUT;
        for &index in &self.changed {
            self.all[index].note_departure(&self.before[index], &self.readings[index], is_cut);
        }
        let difference = |&at: &usize| (at, self.readings[at].number - self.before[at].number);
        self.place.observe(stretch.steering, self.changed.iter().map(difference));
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
        self.place.reconsider(self.census.tallies(), |index| self.all[index].may_be_place());
        (0..self.all.len()).for_each(|index| self.judge(index));
    }

    fn judge(&mut self, index: usize) {
        let tallies = self.census.tallies();
        let found = self.place.variables().map(|place| &tallies[place].path);
        let place: Vec<_> = found.chain(&self.hinted_paths).map(String::as_str).collect();
        self.all[index].judge(&tallies[index], &place, self.looks);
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
        self.all.iter().zip(&self.readings).filter_map(|(it, now)| it.health(now)).sum()
    }
}
