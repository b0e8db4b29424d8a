//! Diffing: which item of an edited sequence stands for which item of the base sequence.
//!
//! The items may be list items, functions, statements or lines. Nothing here knows of Lua. Where two answers are
//! equally good, these functions mostly give neither, because a wrong match would apply an edit to the wrong thing.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::iter::zip;

use rustc_hash::{FxHashMap, FxHashSet};

/// Comparing every item with every other is quadratic, so it is given up past this many pairs.
const MAX_COMPARISONS: usize = 1 << 16;

/// For each base item, the index of the edited item that stands for it.
///
/// From `{ "bat", "elf", "orc" }` to `{ "orc", "bat", "imp" }` it gives 1, 2 and 0. The bat and the orc have
/// moved, and the elf was edited in place, as it and the imp both follow the bat.
///
/// `similarity` takes a base index and an edited one, and gives a percentage.
pub fn align<T: Hash + Eq>(
    base: &[T],
    edited: &[T],
    similarity: impl Fn(usize, usize) -> usize,
) -> Vec<Option<usize>> {
    let mut items = Matcher::new(0..base.len(), 0..edited.len());

    // Equal items that have not moved, counting from the start or from the end, are matched first.
    let prefix = zip(base, edited).take_while(|(a, b)| a == b).count();
    let end = if base.len() == edited.len() { base.len() } else { prefix };
    let from_start = zip(0..end, 0..end).filter(|&(from, to)| base[from] == edited[to]);
    let from_end = zip((prefix..base.len()).rev(), (prefix..edited.len()).rev());
    let from_end = from_end.take_while(|&(from, to)| base[from] == edited[to]);
    items.take(from_start.chain(from_end).collect());

    // Other equal items have moved.
    items.match_by_keys(Counts::Any, |from| Some(&base[from]), |to| Some(&edited[to]));

    // What is left lies in gaps between the equal items.
    let edited_of = BTreeMap::from_iter(items.matched.iter().copied());
    let base_of = BTreeMap::from_iter(items.matched.iter().map(|&(from, to)| (to, from)));

    // Items that are more than half alike are matched, whichever gaps they are in.
    items.match_by_score(|from, to| similarity(from, to).saturating_sub(50));

    // A gap that still has as many items on each side was edited in place. Its key is the base index of the equal
    // item before it.
    items.match_by_keys(
        Counts::Equal,
        |from| Some(edited_of.range(..from).next_back().map(|(previous, _)| previous)),
        |to| Some(base_of.range(..to).next_back().map(|(_, previous)| previous)),
    );
    items.into_indices()
}

/// Each index that has a match, with that match.
pub fn matched(matches: &[Option<usize>]) -> impl Iterator<Item = (usize, usize)> {
    matches.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?)))
}

/// The index in `edited` that stands for `index` in `base`, when the two are aligned in order for the highest total
/// score, as in a weighted longest common subsequence. `None` unless all the best alignments agree on it.
pub fn counterpart<T>(
    base: &[T],
    edited: &[T],
    index: usize,
    score: impl Fn(&T, &T) -> usize,
) -> Option<usize> {
    if base.len() * edited.len() > 256 * MAX_COMPARISONS {
        return None;
    }
    // These are the best totals of the items before `index` against `edited[..n]`, and of those after it against
    // `edited[n..]`.
    let before = best_totals(base[..index].iter(), edited.iter(), &score);
    let mut after = best_totals(base[index + 1..].iter().rev(), edited.iter().rev(), &score);
    after.reverse();

    // The total to beat is that of leaving the item unmatched.
    let mut best_total = before.iter().zip(&after).map(|(before, after)| before + after).max()?;
    let mut best = None;
    for (to, item) in edited.iter().enumerate() {
        let own = score(&base[index], item);
        let total = before[to] + own + after[to + 1];
        if own > 0 && total >= best_total {
            best = if total > best_total { Some(to) } else { None };
            best_total = total;
        }
    }
    best
}

/// For each `n`, the best total score of all of `base` against the first `n` of `edited`.
fn best_totals<T: Copy>(
    base: impl Iterator<Item = T>,
    edited: impl ExactSizeIterator<Item = T> + Clone,
    score: impl Fn(T, T) -> usize,
) -> Vec<usize> {
    let mut totals = vec![0; edited.len() + 1];
    for item in base {
        let above = totals.clone();
        for (n, other) in edited.clone().enumerate() {
            totals[n + 1] = totals[n].max(above[n + 1]).max(above[n] + score(item, other));
        }
    }
    totals
}

/// Matches the items of two lists by one criterion after another, so the caller tries the surest first.
pub struct Matcher<T> {
    /// The items that are still unmatched.
    pub base: Vec<T>,
    pub edited: Vec<T>,
    /// Base items with their edited ones.
    pub matched: Vec<(T, T)>,
}

/// How often the two sides must have a key for its items to be matched.
#[derive(PartialEq)]
pub enum Counts {
    /// Otherwise there is no telling which item was added or deleted.
    Equal,
    /// For items that are interchangeable. Those of the longer side that come last stay unmatched.
    Any,
}

impl<T: Copy> Matcher<T> {
    pub fn new(base: impl IntoIterator<Item = T>, edited: impl IntoIterator<Item = T>) -> Self {
        Self { base: Vec::from_iter(base), edited: Vec::from_iter(edited), matched: Vec::new() }
    }

    /// Whether one side has nothing left to match.
    pub fn is_done(&self) -> bool {
        self.base.is_empty() || self.edited.is_empty()
    }

    /// Matches, in order, the items of each key that both sides have equally often.
    pub fn match_by<K: Hash + Eq>(&mut self, key: impl Fn(T) -> Option<K>) {
        self.match_by_keys(Counts::Equal, &key, &key);
    }

    /// Matches, in order, the items that have the same key. Each side has its own way to get a key.
    pub fn match_by_keys<K: Hash + Eq>(
        &mut self,
        counts: Counts,
        base_key: impl Fn(T) -> Option<K>,
        edited_key: impl Fn(T) -> Option<K>,
    ) {
        if self.is_done() {
            return;
        }
        let mut in_edited = group(&self.edited, edited_key);
        let mut pairs = BTreeMap::new();
        for (key, base) in group(&self.base, base_key) {
            let edited = in_edited.remove(&key).unwrap_or_default();
            if key.is_some() && (counts == Counts::Any || base.len() == edited.len()) {
                pairs.extend(zip(base, edited));
            }
        }
        self.take(pairs);
    }

    /// Matches two items if they score above 0, and higher with each other than either does with any other.
    pub fn match_by_score(&mut self, score: impl Fn(T, T) -> usize) {
        if self.base.len() * self.edited.len() > MAX_COMPARISONS {
            return;
        }
        let row_of = |&base| self.edited.iter().map(|&edited| score(base, edited)).collect();
        let scores: Vec<Vec<usize>> = self.base.iter().map(row_of).collect();
        let mut pairs = BTreeMap::new();
        for (from, row) in scores.iter().enumerate() {
            let Some(to) = (0..row.len()).max_by_key(|&to| row[to]) else { continue };
            let as_good_in_row = row.iter().filter(|&&other| other >= row[to]).count();
            let as_good_in_column = scores.iter().filter(|other| other[to] >= row[to]).count();
            if row[to] > 0 && as_good_in_row == 1 && as_good_in_column == 1 {
                pairs.insert(from, to);
            }
        }
        self.take(pairs);
    }

    /// Moves the items at these base and edited indices to `matched`.
    pub fn take(&mut self, pairs: BTreeMap<usize, usize>) {
        self.matched.extend(pairs.iter().map(|(&from, &to)| (self.base[from], self.edited[to])));
        self.base = without(&self.base, pairs.keys().collect());
        self.edited = without(&self.edited, pairs.values().collect());
    }
}

impl Matcher<usize> {
    /// For a matcher of all the indices of two sequences: the edited index for each base index.
    pub fn into_indices(self) -> Vec<Option<usize>> {
        let mut edited_of = vec![None; self.matched.len() + self.base.len()];
        for (from, to) in self.matched {
            edited_of[from] = Some(to);
        }
        edited_of
    }
}

/// The indices of the items that have each key.
fn group<T: Copy, K: Hash + Eq>(items: &[T], key: impl Fn(T) -> K) -> FxHashMap<K, Vec<usize>> {
    let mut indices = FxHashMap::<K, Vec<usize>>::default();
    for (index, &item) in items.iter().enumerate() {
        indices.entry(key(item)).or_default().push(index);
    }
    indices
}

fn without<T: Copy>(items: &[T], taken: FxHashSet<&usize>) -> Vec<T> {
    (0..items.len()).filter(|index| !taken.contains(index)).map(|index| items[index]).collect()
}
