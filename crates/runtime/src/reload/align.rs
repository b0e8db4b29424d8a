//! Lining up two versions of a row of things: list items, functions or a function's steps.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

/// Past this many pairs, things are not compared each with each.
const MOST_COMPARISONS: usize = 1 << 16;

/// For each old item, the new one that stands for it.
///
/// Items with equal signatures are the same, wherever they have moved. What is left between the same
/// neighbours was edited in place, if both sides have as many. Otherwise `likeness` decides, in percent.
pub fn align<S: Hash + Eq>(
    old: &[S],
    new: &[S],
    likeness: impl Fn(usize, usize) -> usize,
) -> Vec<Option<usize>> {
    let (mut new_of, mut old_of) = (vec![None; old.len()], vec![None; new.len()]);
    let shorter = old.len().min(new.len());
    let head = (0..shorter).take_while(|&at| old[at] == new[at]).count();
    let from_end = |back: usize| (old.len() - back, new.len() - back);
    let tail = (1..=shorter - head).map(from_end).take_while(|&(was, is)| old[was] == new[is]);
    let in_place =
        (0..shorter).filter(|&at| at < head || old.len() == new.len() && old[at] == new[at]);
    for (was, is) in in_place.map(|at| (at, at)).chain(tail) {
        (new_of[was], old_of[is]) = (Some(is), Some(was));
    }
    let mut waiting: FxHashMap<&S, Vec<usize>> = FxHashMap::default();
    for is in (0..new.len()).rev().filter(|&is| old_of[is].is_none()) {
        waiting.entry(&new[is]).or_default().push(is);
    }
    for was in 0..old.len() {
        if new_of[was].is_none()
            && let Some(is) = waiting.get_mut(&old[was]).and_then(Vec::pop)
        {
            (new_of[was], old_of[is]) = (Some(is), Some(was));
        }
    }

    // A gap is named by the old index of the matched item before it.
    let mut gaps: BTreeMap<Option<usize>, [Vec<usize>; 2]> = BTreeMap::new();
    for (side, matches) in [&new_of, &old_of].into_iter().enumerate() {
        let mut before = None;
        for (at, matched) in matches.iter().enumerate() {
            match matched {
                Some(other) => before = Some(if side == 0 { at } else { *other }),
                None => gaps.entry(before).or_default()[side].push(at),
            }
        }
    }
    let all = |side: usize| gaps.values().flat_map(|gap| gap[side].clone()).collect::<Vec<_>>();
    for (was, is) in surest_pairs(&all(0), &all(1), |was, is| likeness(was, is).saturating_sub(50))
    {
        (new_of[was], old_of[is]) = (Some(is), Some(was));
    }
    for [mut was, mut is] in gaps.into_values() {
        was.retain(|&was| new_of[was].is_none());
        is.retain(|&is| old_of[is].is_none());
        if was.len() == is.len() {
            was.into_iter().zip(is).for_each(|(was, is)| new_of[was] = Some(is));
        }
    }
    new_of
}

/// The pairs in which each scores higher with the other than with any rival, and above 0.
pub fn surest_pairs<T: Copy>(old: &[T], new: &[T], score: impl Fn(T, T) -> usize) -> Vec<(T, T)> {
    if old.len() * new.len() > MOST_COMPARISONS {
        return Vec::new();
    }
    let scores: Vec<Vec<usize>> =
        old.iter().map(|&was| new.iter().map(|&is| score(was, is)).collect()).collect();
    let best_of = |(at, row): (usize, &Vec<usize>)| {
        let (best, &top) = row.iter().enumerate().max_by_key(|(_, score)| **score)?;
        let rivals = row.iter().chain(scores.iter().map(|row| &row[best]));
        (top > 0 && rivals.filter(|&&score| score >= top).count() == 2)
            .then(|| (old[at], new[best]))
    };
    scores.iter().enumerate().filter_map(best_of).collect()
}

/// The one place in `new` that stands for `at` in `old`, when the rows are lined up in order so that the
/// scores of the pairs add up to the most. `None` if there is no such place, or several.
pub fn counterpart(
    [old, new]: [usize; 2],
    at: usize,
    score: impl Fn(usize, usize) -> usize,
) -> Option<usize> {
    // The best total for these old items against each number of the new ones, taken in that order.
    let totals = |items: &mut dyn Iterator<Item = usize>, order: &dyn Fn(usize) -> usize| {
        items.fold(vec![0; new + 1], |above, was| {
            let mut row = vec![0; new + 1];
            for n in 0..new {
                row[n + 1] = row[n].max(above[n + 1]).max(above[n] + score(was, order(n)));
            }
            row
        })
    };
    (old * new <= MOST_COMPARISONS << 8).then_some(())?;
    let before = totals(&mut (0..at), &|n| n);
    let after = totals(&mut (at + 1..old).rev(), &|n| new - 1 - n);
    let without = (0..=new).map(|n| before[n] + after[new - n]).max()?;
    let places = (0..new).filter(|&is| score(at, is) > 0);
    let totals: Vec<_> =
        places.map(|is| (before[is] + score(at, is) + after[new - 1 - is], is)).collect();
    let &(best, place) = totals.iter().max()?;
    (best > without && totals.iter().filter(|(total, _)| *total == best).count() == 1)
        .then_some(place)
}

/// Two lists, from which pairs are taken by one criterion after another.
pub struct Unmatched<'a, T> {
    pub old: Vec<&'a T>,
    pub new: Vec<&'a T>,
    pub matched: Vec<(&'a T, &'a T)>,
}

impl<'a, T> Unmatched<'a, T> {
    pub fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { old: old.iter().collect(), new: new.iter().collect(), matched: Vec::new() }
    }

    /// Pairs, in order, the items of each key that both sides have equally often.
    pub fn match_by<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(&'a T) -> Option<K>,
        new_key: impl Fn(&'a T) -> Option<K>,
    ) {
        if self.old.is_empty() || self.new.is_empty() {
            return;
        }
        let mut groups: FxHashMap<K, [Vec<usize>; 2]> = FxHashMap::default();
        let old_keys =
            self.old.iter().map(|item| old_key(item)).enumerate().map(|(at, key)| (0, at, key));
        let new_keys =
            self.new.iter().map(|item| new_key(item)).enumerate().map(|(at, key)| (1, at, key));
        for (side, at, key) in old_keys.chain(new_keys) {
            if let Some(key) = key {
                groups.entry(key).or_default()[side].push(at);
            }
        }
        let even = groups.into_values().filter(|[old, new]| old.len() == new.len());
        let pairs: BTreeMap<usize, usize> =
            even.flat_map(|[old, new]| old.into_iter().zip(new)).collect();
        self.matched.extend(pairs.iter().map(|(&old, &new)| (self.old[old], self.new[new])));
        let taken: FxHashSet<_> = pairs.values().collect();
        let (mut old_at, mut new_at) = (0.., 0..);
        self.old.retain(|_| old_at.next().is_some_and(|at| !pairs.contains_key(&at)));
        self.new.retain(|_| new_at.next().is_some_and(|at| !taken.contains(&at)));
    }
}
