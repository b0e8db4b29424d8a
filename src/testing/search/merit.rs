//! How far a play has got, with no hint: by how unlikely it is that random play would have done the same.
//!
//! A *fact* is a steady variable's value in a chapter, such as `keys == 1` in level 2. Its *rarity* says how many frames
//! were played with the value before it, for each time that it came about. A fact's merit is its rarity and that of all
//! the facts that led to it. So taking a key counts for much, being hit for little, and a new level keeps the merit of
//! the last.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::roles::Role;
use super::variables::Variables;

/// What comes about once in so many frames has no rarity.
const COMMON: f32 = 300.0;

pub type FactId = u32;

struct Fact {
    variable: usize,
    value: u64,
    /// The older fact that it came about from with the least merit.
    cause: Option<FactId>,
    /// Whether it only carries `cause` over to a new chapter.
    is_inherited: bool,
    /// Whether it is how its variable stood when its chapter was first seen.
    is_opening: bool,
    frames: u64,
    arrivals: u32,
    rarity: f32,
    merit: f32,
}

/// A chapter, and the facts that hold.
#[derive(Default)]
pub struct Situation {
    pub chapter: u64,
    /// In the order of their variables.
    pub facts: Vec<FactId>,
    /// With the revision that it is of.
    merit: Cell<(u32, f32)>,
}

#[derive(Default)]
pub struct Facts {
    all: Vec<Fact>,
    /// By chapter, variable and value.
    ids: FxHashMap<(u64, usize, u64), FactId>,
    /// The frames played in each chapter, and each variable's first fact there.
    chapter_frames: FxHashMap<u64, u64>,
    openings: FxHashMap<(u64, usize), FactId>,
    /// For each variable.
    families: Vec<usize>,
    revision: u32,
}

impl Facts {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// The situation that the last look has found, `frames` after `before`. No frames mean a restore.
    pub fn follow(
        &mut self,
        before: &Rc<Situation>,
        variables: &Variables,
        goals_met: usize,
        frames: u64,
    ) -> Rc<Situation> {
        before.facts.iter().for_each(|&fact| self.all[fact as usize].frames += frames);
        *self.chapter_frames.entry(before.chapter).or_default() += frames;
        self.families.extend(variables.all[self.families.len()..].iter().map(|it| it.family));
        let chapter = variables.chapter().wrapping_add(goals_met as u64);
        let mut facts = Vec::with_capacity(before.facts.len());
        let mut earlier = before.facts.iter().copied().peekable();
        for (index, variable) in variables.all.iter().enumerate() {
            let old = earlier.next_if(|&fact| self.all[fact as usize].variable == index);
            if !matches!(variable.role, Role::Fact | Role::Chapter) {
                continue;
            }
            let value = variables.readings[index].value();
            let old = old.unwrap_or_else(|| {
                self.first_of(before.chapter, index, variables.tallies()[index].first.value())
            });
            let has_changed = self.all[old as usize].value != value;
            facts.push(if has_changed || chapter != before.chapter {
                let is_inherited =
                    !has_changed || chapter != before.chapter && variable.role == Role::Fact;
                self.arrive((chapter, index, value), old, is_inherited, frames > 0)
            } else {
                old
            });
        }
        if chapter == before.chapter && facts == before.facts {
            return Rc::clone(before);
        }
        Rc::new(Situation { chapter, facts, merit: Cell::new((u32::MAX, 0.0)) })
    }

    /// The fact that held all along, of a variable that has only now been seen to change.
    fn first_of(&mut self, chapter: u64, variable: usize, value: u64) -> FactId {
        let known = self.ids.get(&(chapter, variable, value)).copied();
        known.unwrap_or_else(|| {
            let id = self.add((chapter, variable, value), None, false);
            self.all[id as usize].frames = self.chapter_frames[&chapter];
            id
        })
    }

    fn add(&mut self, key: (u64, usize, u64), cause: Option<FactId>, is_inherited: bool) -> FactId {
        let (id, (chapter, variable, value)) = (self.all.len() as FactId, key);
        self.ids.insert(key, id);
        self.all.push(Fact {
            variable,
            value,
            cause,
            is_inherited,
            is_opening: *self.openings.entry((chapter, variable)).or_insert(id) == id,
            frames: 0,
            arrivals: 0,
            rarity: 0.0,
            merit: 0.0,
        });
        id
    }

    fn arrive(
        &mut self,
        key: (u64, usize, u64),
        from: FactId,
        is_inherited: bool,
        is_by_play: bool,
    ) -> FactId {
        let known = self.ids.get(&key).copied();
        let id = known.unwrap_or_else(|| self.add(key, Some(from), is_inherited));
        let merit_of = |fact: FactId| self.all[fact as usize].merit;
        let cause = self.all[id as usize].cause;
        let is_easier = from < id && cause.is_some_and(|cause| merit_of(from) < merit_of(cause));
        let fact = &mut self.all[id as usize];
        fact.arrivals += u32::from(is_by_play);
        if is_easier && is_by_play {
            (fact.cause, fact.is_inherited) = (Some(from), is_inherited);
        }
        if known.is_none() {
            self.appraise(id as usize);
        }
        id
    }

    fn appraise(&mut self, index: usize) {
        let Fact { cause, arrivals, is_inherited, .. } = self.all[index];
        let Some(&Fact { frames, merit, .. }) = cause.map(|cause| &self.all[cause as usize]) else {
            return;
        };
        let rarity = (frames as f32 / (arrivals + 1) as f32 / COMMON).ln().max(0.0);
        let fact = &mut self.all[index];
        fact.rarity = if is_inherited { 0.0 } else { rarity };
        fact.merit = merit + fact.rarity;
    }

    /// Brings all merits up to date. Between revisions they stand still, so that they can be compared.
    pub fn revise(&mut self) {
        self.revision += 1;
        (0..self.all.len()).for_each(|index| self.appraise(index));
    }

    pub fn merit(&self, situation: &Situation) -> f32 {
        if situation.merit.get().0 != self.revision {
            let mut by_family = vec![0f32; self.families.len()];
            for Fact { variable, merit, .. } in
                situation.facts.iter().map(|&it| &self.all[it as usize])
            {
                let best = &mut by_family[self.families[*variable]];
                *best = best.max(*merit);
            }
            let merit = by_family.iter().sum();
            situation.merit.set((self.revision, merit));
        }
        situation.merit.get().1
    }

    pub fn rarity(&self, fact: FactId) -> f32 {
        self.all[fact as usize].rarity
    }

    /// Whether it tells the situation from the one in which its chapter was first seen.
    pub fn is_telling(&self, fact: FactId) -> bool {
        !self.all[fact as usize].is_opening
    }
}
