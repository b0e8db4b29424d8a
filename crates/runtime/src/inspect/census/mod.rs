//! All of a game's variables that change, as numbers, read straight from the heap. No Lua runs.
//!
//! A variable is known by its path, such as `world.score`, so it is the same one after a restore, after `reset()` and in
//! another version of the game. The elements of a list are added up: `world.things[*].hp` is the health of all things
//! together, and a table itself stands for the number of its entries. The first two elements also have paths of their
//! own, for `heroes[1].x` and `position[2]`.
//!
//! A *survey* walks the whole heap, and notes which paths have changed since the last. A *look* follows only those, and
//! so passes over a game's code and data.

mod walk;

use std::hash::BuildHasher;

use cartwheel_machine::ram;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Inspector;
use walk::Walk;

/// Past this many paths, new ones are left out.
const MOST_PATHS: usize = 50_000;
/// And so are changes to others, once this many change.
const MOST_TALLIES: usize = 1_000;

/// A variable's value. All of it is zero for nil.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Reading {
    /// The sum of its numbers, in which true is 1.
    pub number: f64,
    /// A hash of its other values.
    pub others: u64,
    /// A hash of all its values, and of which element has which.
    pub layout: u64,
}

impl Reading {
    /// The same for equal sums.
    pub fn value(&self) -> u64 {
        self.number.to_bits().rotate_left(29) ^ self.others
    }
}

/// A variable that has been seen to change.
#[derive(Clone)]
pub struct Tally {
    /// Such as `world.things[*].hp`.
    pub path: String,
    /// A hash of the path and of its file.
    pub id: u64,
    /// Whether it adds up the elements of a list.
    pub is_sum: bool,
    /// Whether it has held a table, function or coroutine. Those are not the same in another version of the game.
    pub has_objects: bool,
    /// What it was before it changed.
    pub first: Reading,
}

/// How a path goes on from its parent's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    /// A field, an upvalue or a coroutine's local, by a hash of its name.
    Name(u32),
    /// A local of a chunk's top level, by a hash of the chunk's name and its own.
    TopLocal(u64),
    Element(u8),
    AllElements,
    Metatable,
    /// A part of RAM.
    Memory(u8),
}

#[derive(Default)]
struct Path {
    parent: usize,
    text: String,
    id: u64,
    depth: u8,
    children: u16,
    is_in_list: bool,
    is_sum: bool,
    /// What lies under a metatable is walked only for the top-level locals that it leads to.
    is_silent: bool,
    has_objects: bool,
    /// Its place among the tallies, once it has changed.
    tally: Option<usize>,
    /// Whether a look must go on below it.
    leads_to_change: bool,
    /// The last walks that read it, and that went on below it.
    read_in: u64,
    entered_in: u64,
    /// Whether an earlier survey has gone on below it.
    has_been_entered: bool,
    reading: Reading,
    surveyed: Option<Reading>,
}

const ROOT: usize = 0;

pub struct Census {
    paths: Vec<Path>,
    children: FxHashMap<(u32, Step), u32>,
    tallies: Vec<Tally>,
    /// For each tally, its path.
    tallied: Vec<usize>,
    /// If it is only of some variables, their ids.
    chosen: Option<FxHashSet<u64>>,
    walks: u64,
    /// The serial of the last table that had been made at the first survey.
    last_old_table: Option<u64>,
    /// The RAM at the first survey.
    first_ram: Vec<u8>,
    /// How many values the last look or survey read.
    pub cost: usize,
}

impl Default for Census {
    fn default() -> Self {
        Self {
            paths: vec![Path { leads_to_change: true, ..Path::default() }],
            children: FxHashMap::default(),
            tallies: Vec::new(),
            tallied: Vec::new(),
            chosen: None,
            walks: 0,
            last_old_table: None,
            first_ram: Vec::new(),
            cost: 0,
        }
    }
}

impl Census {
    /// One that tallies only the variables with these ids, as soon as a survey meets them.
    pub fn of(ids: impl IntoIterator<Item = u64>) -> Self {
        Self { chosen: Some(ids.into_iter().collect()), ..Self::default() }
    }

    /// The list only grows.
    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    /// Reads the game. With `is_survey`, it also finds the variables that have begun to change.
    pub fn read(&mut self, game: Inspector, is_survey: bool) {
        self.walks += 1;
        self.cost = 0;
        self.read_memory(&game.host().machine.ram[..], is_survey);
        Walk::run(self, game, is_survey);
    }

    /// For each of the [`tallies`](Self::tallies), what the last [`read`](Self::read) found.
    pub fn readings(&self) -> impl Iterator<Item = Reading> {
        self.tallied.iter().map(|&path| self.reading_of(path))
    }

    fn reading_of(&self, path: usize) -> Reading {
        let path = &self.paths[path];
        if path.read_in == self.walks { path.reading } else { Reading::default() }
    }

    /// A part of RAM stands for the number of its bytes that have changed, such as a map's coins that have been taken.
    fn read_memory(&mut self, ram: &[u8], is_survey: bool) {
        if self.first_ram.is_empty() {
            self.first_ram = ram.into();
        }
        for (index, part) in (0..).zip(&ram::PARTS).filter(|(_, part)| part.is_of_play) {
            let Some(path) = self.child(ROOT, Step::Memory(index), true, || part.name.into())
            else {
                continue;
            };
            let path = &mut self.paths[path];
            if is_survey || path.tally.is_some() {
                let (now, first) = (&ram[part.range.clone()], &self.first_ram[part.range.clone()]);
                let (mut changed, mut layout) = (0, 0);
                let stretches = now.chunks(256).zip(first.chunks(256)).enumerate();
                for (index, (now, first)) in stretches.filter(|(_, (now, first))| now != first) {
                    changed += now.iter().zip(first).map(|(a, b)| u16::from(a != b)).sum::<u16>();
                    layout ^= FxBuildHasher.hash_one((index, now));
                }
                path.reading = Reading { number: changed.into(), others: 0, layout };
                (path.read_in, path.is_sum) = (self.walks, true);
                self.cost += now.len() / 256;
            }
        }
    }

    /// The path that goes on from `parent`. A new one is made only if that is allowed, and within the limits.
    #[inline]
    fn child(
        &mut self,
        parent: usize,
        step: Step,
        may_add: bool,
        name: impl FnOnce() -> String,
    ) -> Option<usize> {
        match self.children.get(&(parent as u32, step)) {
            Some(&child) => Some(child as usize),
            None if may_add && self.paths.len() < MOST_PATHS => {
                Some(self.add(parent, step, name()))
            }
            None => None,
        }
    }

    fn add(&mut self, parent: usize, step: Step, name: String) -> usize {
        let above = &mut self.paths[parent];
        above.children = above.children.saturating_add(1);
        let text = match step {
            Step::Name(_) if parent != ROOT => format!("{}.{name}", above.text),
            _ => format!("{}{name}", above.text),
        };
        let is_new_field = above.has_been_entered && matches!(step, Step::Name(_));
        let path = Path {
            parent,
            text,
            id: mix(above.id, FxBuildHasher.hash_one(step)),
            depth: above.depth + 1,
            is_in_list: above.is_in_list || matches!(step, Step::Element(_) | Step::AllElements),
            is_sum: above.is_sum || step == Step::AllElements,
            is_silent: above.is_silent || step == Step::Metatable,
            surveyed: is_new_field.then(Reading::default),
            ..Path::default()
        };
        self.children.insert((parent as u32, step), self.paths.len() as u32);
        self.paths.push(path);
        self.paths.len() - 1
    }

    fn note_changes(&mut self) {
        for index in 1..self.paths.len() {
            let reading = self.reading_of(index);
            // A whole table that is not there says nothing of its fields.
            let is_known = self.paths[self.paths[index].parent].entered_in == self.walks;
            let path = &mut self.paths[index];
            path.has_been_entered |= path.entered_in == self.walks;
            if !is_known || path.is_silent || path.tally.is_some() {
                continue;
            }
            let first = *path.surveyed.get_or_insert(reading);
            let has_changed = first.layout != reading.layout;
            let is_wanted = self.chosen.as_ref().map_or(has_changed, |ids| ids.contains(&path.id));
            if is_wanted && self.tallies.len() < MOST_TALLIES {
                path.tally = Some(self.tallies.len());
                let Path { id, is_sum, has_objects, .. } = *path;
                self.tallies.push(Tally {
                    path: path.text.clone(),
                    id,
                    is_sum,
                    has_objects,
                    first,
                });
                self.tallied.push(index);
                let mut above = path.parent;
                while !std::mem::replace(&mut self.paths[above].leads_to_change, true) {
                    above = self.paths[above].parent;
                }
            }
        }
        self.paths[ROOT].has_been_entered = true;
        for (tally, &path) in self.tallies.iter_mut().zip(&self.tallied) {
            tally.has_objects = self.paths[path].has_objects;
        }
    }
}

/// A hash of two numbers.
#[inline]
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243F_6A88_85A3_08D3) * u128::from(b ^ 0x9E37_79B9_7F4A_7C15);
    (product >> 64) as u64 ^ product as u64
}
