//! Which object of the new top level stands for which of the old.
//!
//! Two objects are candidates if they are held in the same place of two candidates. An object can
//! have several, as when `level = first` is edited to `level = second`; the surest pairs win.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::Version;
use crate::lua::graph::{Graph, Id, Kind, Table, Value, same_places};
use crate::reload::align::{Unmatched, align};
use crate::reload::code::{Code, add_successor};

/// Bounds the search, which a shifted cyclic structure would make quadratic.
const MOST_CANDIDATES: u8 = 4;

pub struct Pairing {
    /// By old id.
    pub new_of: Vec<Option<Id>>,
    /// By new id.
    pub old_of: Vec<Option<Id>>,
    /// For each old function that is still there, the new one.
    pub functions: FxHashMap<u64, u64>,
}

impl Pairing {
    /// `certain` are pairs that need no search, beside the roots.
    pub fn new(
        old: &Version,
        new: &Version,
        functions: FxHashMap<u64, u64>,
        certain: &[(Id, Id)],
    ) -> Self {
        let mut search = Search {
            old: &old.graph,
            new: &new.graph,
            code: [&old.code, &new.code],
            matched_functions: functions.values().copied().collect(),
            pairing: Self {
                new_of: vec![None; old.graph.objects.len()],
                old_of: vec![None; new.graph.objects.len()],
                functions,
            },
            candidates: Vec::new(),
            votes: FxHashMap::default(),
            holders: [&old.graph, &new.graph].map(Graph::holder_counts),
            rivals: [&old.graph, &new.graph].map(|graph| vec![0; graph.objects.len()]),
        };
        let roots =
            old.graph.roots.iter().zip(&new.graph.roots).filter_map(|(a, b)| a.id().zip(b.id()));
        for (was, is) in roots.chain(certain.iter().copied()) {
            if search.accept(was, is) {
                search.candidates.push((was, is));
            }
        }
        search.offer_top_cells(false);
        search.settle();
        search.offer_top_cells(true);
        search.settle();
        search.offer_lone_closures();
        search.settle();
        search.pairing
    }

    /// Whether the author left this value as it was.
    pub fn is_unchanged(&self, old: &Value, new: &Value) -> bool {
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => self.new_of[*old] == Some(*new),
            _ => old == new,
        }
    }
}

struct Search<'a> {
    old: &'a Graph,
    new: &'a Graph,
    code: [&'a Code; 2],
    pairing: Pairing,
    matched_functions: FxHashSet<u64>,
    candidates: Vec<(Id, Id)>,
    /// In how many places each candidate was found.
    votes: FxHashMap<(Id, Id), u32>,
    /// In how many places each old and each new object is held.
    holders: [Vec<u32>; 2],
    /// How many candidates each old and each new object has.
    rivals: [Vec<u8>; 2],
}

impl Search<'_> {
    fn is_free(&self, was: Id, is: Id) -> bool {
        self.pairing.new_of[was].is_none() && self.pairing.old_of[is].is_none()
    }

    fn accept(&mut self, was: Id, is: Id) -> bool {
        if !self.is_free(was, is) {
            return false;
        }
        (self.pairing.new_of[was], self.pairing.old_of[is]) = (Some(is), Some(was));
        // A function that moved within the source is known by where it is stored.
        if let (Kind::Closure { function: was, .. }, Kind::Closure { function: is, .. }) =
            (&self.old.objects[was].kind, &self.new.objects[is].kind)
        {
            add_successor(&mut self.pairing.functions, self.code[0], *was, self.code[1], *is);
        }
        true
    }

    fn offer(&mut self, old: &Value, new: &Value) {
        let Some((was, is)) = old.id().zip(new.id()) else { return };
        let fits = match (&self.old.objects[was].kind, &self.new.objects[is].kind) {
            (Kind::Closure { function: was, .. }, Kind::Closure { function: is, .. }) => {
                // Among namesakes, such as each state's `update`, the place tells more than the body.
                let name = self.code[0].name(*was);
                let successor = self.pairing.functions.get(was);
                (name.is_some() && name == self.code[1].name(*is))
                    || successor.map_or(!self.matched_functions.contains(is), |known| known == is)
            }
            (Kind::Native { function: was, .. }, Kind::Native { function: is, .. }) => was == is,
            (was, is) => std::mem::discriminant(was) == std::mem::discriminant(is),
        };
        let has_room = self.rivals[0][was].max(self.rivals[1][is]) < MOST_CANDIDATES;
        if let Some(votes) = self.votes.get_mut(&(was, is)) {
            *votes += 1;
        } else if fits && has_room && self.is_free(was, is) {
            self.votes.insert((was, is), 1);
            self.rivals[0][was] += 1;
            self.rivals[1][is] += 1;
            self.candidates.push((was, is));
        }
    }

    /// A top-level local is known by its name, whichever functions use it, and even if it was or has
    /// become a global. A name that a chunk declares more than once is only a last resort.
    fn offer_top_cells(&mut self, with_namesakes: bool) {
        let (old, new) = (self.old, self.new);
        let (mut old_cells, mut new_cells) = (old.top_cells(), new.top_cells());
        let mut repeated = FxHashSet::default();
        for cells in [&old_cells, &new_cells].into_iter().filter(|_| !with_namesakes) {
            let mut seen = FxHashSet::default();
            repeated.extend(cells.iter().map(|(home, _)| *home).filter(|home| !seen.insert(*home)));
        }
        old_cells
            .retain(|(home, id)| self.pairing.new_of[*id].is_none() && !repeated.contains(home));
        new_cells
            .retain(|(home, id)| self.pairing.old_of[*id].is_none() && !repeated.contains(home));
        let mut cells = Unmatched::new(&old_cells, &new_cells);
        cells.match_by(|(home, _)| Some(home), |(home, _)| Some(home));
        cells.match_by(|(home, _)| Some(&home.name), |(home, _)| Some(&home.name));
        for ((_, was), (_, is)) in cells.matched {
            self.offer(&Value::Object(*was), &Value::Object(*is));
        }
        for (home, cell) in cells.old {
            self.offer(old.contents(*cell), new.global(&Value::Text(home.name.clone())));
        }
        for (home, cell) in cells.new {
            self.offer(old.global(&Value::Text(home.name.clone())), new.contents(*cell));
        }
    }

    /// Closures of one function that are stored in other places than before.
    fn offer_lone_closures(&mut self) {
        let lone = |graph: &Graph, paired: &[Option<Id>]| -> Vec<(Id, u64)> {
            graph
                .closures()
                .filter(|(id, ..)| paired[*id].is_none())
                .map(|(id, function, _)| (id, function))
                .collect()
        };
        let (old, new) =
            (lone(self.old, &self.pairing.new_of), lone(self.new, &self.pairing.old_of));
        let mut closures = Unmatched::new(&old, &new);
        closures.match_by(
            |(_, function)| self.pairing.functions.get(function),
            |(_, function)| Some(function),
        );
        for ((was, _), (is, _)) in closures.matched {
            self.offer(&Value::Object(*was), &Value::Object(*is));
        }
    }

    /// Decides on the candidates, and on all that they lead to.
    fn settle(&mut self) {
        while !self.candidates.is_empty() {
            self.explore();
            let mut candidates = std::mem::take(&mut self.candidates);
            candidates.sort_by_cached_key(|&(was, is)| self.doubt(was, is));
            for &(was, is) in &candidates {
                self.accept(was, is);
            }
            for (was, is) in candidates {
                if self.pairing.new_of[was] == Some(is) {
                    self.offer_keyed_entries(was, is);
                }
            }
        }
    }

    fn explore(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut explored = 0;
        while let Some(&(was, is)) = self.candidates.get(explored) {
            explored += 1;
            let (was, is) = (&old.objects[was].kind, &new.objects[is].kind);
            let is_aligned = matches!((was, is), (Kind::Table(was), Kind::Table(is)) if self.offer_items(was, is));
            for (key, was, is) in same_places(was, is) {
                if !(is_aligned && matches!(key, Some(Value::Integer(_)))) {
                    self.offer(&was, &is);
                }
            }
        }
    }

    /// Least for the surest candidate.
    fn doubt(&self, was: Id, is: Id) -> (u8, u8, Reverse<usize>, u32, Reverse<usize>, bool) {
        let (a, b) = (self.rivals[0][was], self.rivals[1][is]);
        if a.max(b) <= 1 {
            return (a.min(b), a + b, Reverse(0), 0, Reverse(0), false);
        }
        let likeness = self.likeness(&Value::Object(was), &Value::Object(is));
        // Where objects have changed places, their holders tell nothing.
        let swapped_likeness = if a.min(b) > 1 { likeness } else { 0 };
        // One that is also held where the other is not has more likely been added or deleted.
        let votes = self.votes.get(&(was, is)).copied().unwrap_or(0);
        let held_apart = (self.holders[0][was] + self.holders[1][is]).saturating_sub(2 * votes);
        let has_moved = self.old.objects[was].serial != self.new.objects[is].serial;
        (a.min(b), a + b, Reverse(swapped_likeness), held_apart, Reverse(likeness), has_moved)
    }

    /// Offers the entries that are keyed by objects: by their keys if those are paired, and
    /// otherwise in the order of the keys' making.
    fn offer_keyed_entries(&mut self, was: Id, is: Id) {
        let (old, new) = (self.old, self.new);
        let (Kind::Table(was), Kind::Table(is)) = (&old.objects[was].kind, &new.objects[is].kind)
        else {
            return;
        };
        for (key, value) in &was.entries {
            if let Some(key) = key.id().and_then(|id| self.pairing.new_of[id]) {
                self.offer(value, is.get(&Value::Object(key)));
            }
        }
        let lone = |table: &Table, graph: &Graph, paired: &[Option<Id>]| {
            let is_lone = |key: &Value| key.id().is_some_and(|id| paired[id].is_none());
            let mut entries: Vec<_> =
                table.entries.iter().filter(|(key, _)| is_lone(key)).cloned().collect();
            entries.sort_by_key(|(key, _)| key.id().map(|id| graph.objects[id].serial));
            entries
        };
        let was = lone(was, old, &self.pairing.new_of);
        for (was, is) in was.into_iter().zip(lone(is, new, &self.pairing.old_of)) {
            self.offer(&was.0, &is.0);
            self.offer(&was.1, &is.1);
        }
    }

    /// Offers the items of a list, lined up by what they hold. Returns whether both tables are lists.
    fn offer_items(&mut self, was: &Table, is: &Table) -> bool {
        let (are_lists, was, is) = (was.is_list() && is.is_list(), was.sequence(), is.sequence());
        if !are_lists || was.iter().all(|(_, item)| item.id().is_none()) {
            return are_lists;
        }
        let signatures = |side: usize, items: &[(Value, Value)]| -> Vec<u64> {
            let signature = |(_, item): &(Value, Value)| {
                let mut hasher = FxHasher::default();
                self.hash_contents(side, item, &mut 64, &mut hasher);
                hasher.finish()
            };
            items.iter().map(signature).collect()
        };
        let likeness = |old: usize, new: usize| self.item_likeness(&was[old].1, &is[new].1);
        for (old, new) in
            align(&signatures(0, was), &signatures(1, is), likeness).into_iter().enumerate()
        {
            new.inspect(|&new| self.offer(&was[old].1, &is[new].1));
        }
        true
    }

    /// Hashes what a value of the old (0) or the new (1) side holds. `allowance` bounds how many entries of
    /// inner tables are looked at, since those may lead to the whole heap.
    fn hash_contents(
        &self,
        side: usize,
        value: &Value,
        allowance: &mut usize,
        hasher: &mut FxHasher,
    ) {
        match [self.old, self.new][side].kind(value) {
            None => value.hash(hasher),
            Some(Kind::Closure { function, .. }) if side == 0 => {
                self.pairing.functions.get(function).hash(hasher)
            }
            Some(Kind::Closure { function, .. }) => Some(function).hash(hasher),
            Some(Kind::Table(table)) => {
                for (key, inner) in table.entries.iter().filter(|(key, _)| key.id().is_none()) {
                    key.hash(hasher);
                    // A table that others hold too is not a part of this item.
                    let is_part = |id: Id| self.holders[side][id] == 1 && *allowance > 0;
                    if inner.id().is_none_or(is_part) {
                        *allowance -= usize::from(inner.id().is_some());
                        self.hash_contents(side, inner, allowance, hasher);
                    }
                }
            }
            Some(_) => {}
        }
    }

    /// As [`likeness`](Self::likeness), but words tell more of what an item is than numbers do: two items
    /// that share none of theirs are different things, such as a bat and an elf with the same `hp`.
    fn item_likeness(&self, old: &Value, new: &Value) -> usize {
        let Some((was, is)) = self.old.table(old).zip(self.new.table(new)) else { return 0 };
        let words = was
            .entries
            .iter()
            .filter(|(key, value)| key.id().is_none() && matches!(value, Value::Text(_)));
        let shared = words.clone().filter(|(key, value)| is.get(key) == value).count();
        let likeness = self.likeness(old, new);
        (100 * shared)
            .checked_div(words.count())
            .map_or(likeness, |of_words| (2 * of_words + likeness) / 3)
    }

    /// How alike an old and a new value look, in percent, going one level deep.
    fn likeness(&self, old: &Value, new: &Value) -> usize {
        let alike = |a: &Value, b: &Value| match (self.old.kind(a), self.new.kind(b)) {
            (Some(Kind::Closure { function: a, .. }), Some(Kind::Closure { function: b, .. })) => {
                self.pairing.functions.get(a) == Some(b)
            }
            (Some(a), Some(b)) => std::mem::discriminant(a) == std::mem::discriminant(b),
            _ => a == b,
        };
        let Some((old, new)) = self.old.table(old).zip(self.new.table(new)) else {
            return 100 * usize::from(alike(old, new));
        };
        let shared = old
            .entries
            .iter()
            .filter(|(key, value)| key.id().is_none() && alike(value, new.get(key)))
            .count();
        (100 * shared).checked_div(old.entries.len().max(new.entries.len())).unwrap_or(100)
    }
}
