//! Which object of the new top level stands for which of the old.
//!
//! Two objects are candidates if they are held in the same place of two candidates. An object can
//! have several, as when `level = first` is edited to `level = second`; the surest pairs win.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::Version;
use super::code::{Unmatched, successors};
use super::graph::{Graph, Id, Kind, Table, Value, same_places};

/// Bounds the search, which a shifted cyclic structure would make quadratic.
const MOST_CANDIDATES: u8 = 4;

pub struct Pairing {
    /// By old id.
    pub new_of: Vec<Option<Id>>,
    /// By new id.
    pub old_of: Vec<Option<Id>>,
    /// For each old function that is still there, the new one.
    pub functions: HashMap<u64, u64>,
}

impl Pairing {
    /// `certain` are pairs that need no search, beside the roots.
    pub fn new(old: &Version, new: &Version, certain: &[(Id, Id)]) -> Self {
        let functions = successors(&old.code, &new.code);
        let mut search = Search {
            old: &old.graph,
            new: &new.graph,
            matched_functions: functions.values().copied().collect(),
            pairing: Self {
                new_of: vec![None; old.graph.objects.len()],
                old_of: vec![None; new.graph.objects.len()],
                functions,
            },
            candidates: Vec::new(),
            seen: HashSet::new(),
            rivals: [&old.graph, &new.graph].map(|graph| vec![0; graph.objects.len()]),
        };
        let roots =
            old.graph.roots.iter().zip(&new.graph.roots).filter_map(|(a, b)| a.id().zip(b.id()));
        for (was, is) in roots.chain(certain.iter().copied()) {
            if search.accept(was, is) {
                search.candidates.push((was, is));
            }
        }
        search.offer_top_cells();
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
    pairing: Pairing,
    matched_functions: HashSet<u64>,
    candidates: Vec<(Id, Id)>,
    seen: HashSet<(Id, Id)>,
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
            self.pairing.functions.entry(*was).or_insert(*is);
        }
        true
    }

    fn offer(&mut self, old: &Value, new: &Value) {
        let Some((was, is)) = old.id().zip(new.id()) else { return };
        let fits = match (&self.old.objects[was].kind, &self.new.objects[is].kind) {
            (Kind::Closure { function: was, .. }, Kind::Closure { function: is, .. }) => self
                .pairing
                .functions
                .get(was)
                .map_or(!self.matched_functions.contains(is), |successor| successor == is),
            (Kind::Native { function: was, .. }, Kind::Native { function: is, .. }) => was == is,
            (was, is) => std::mem::discriminant(was) == std::mem::discriminant(is),
        };
        let has_room = self.rivals[0][was].max(self.rivals[1][is]) < MOST_CANDIDATES;
        if fits && has_room && self.is_free(was, is) && self.seen.insert((was, is)) {
            self.rivals[0][was] += 1;
            self.rivals[1][is] += 1;
            self.candidates.push((was, is));
        }
    }

    /// A top-level local is known by its name, whichever functions use it, and even if it was or has
    /// become a global.
    fn offer_top_cells(&mut self) {
        let (old, new) = (self.old, self.new);
        let (old_cells, new_cells) = (old.top_cells(), new.top_cells());
        let mut cells = Unmatched {
            old: old_cells.iter().collect(),
            new: new_cells.iter().collect(),
            matched: Vec::new(),
        };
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
        let mut closures =
            Unmatched { old: old.iter().collect(), new: new.iter().collect(), matched: Vec::new() };
        closures.match_by(
            |(_, function)| self.pairing.functions.get(function),
            |(_, function)| Some(function),
        );
        for ((was, _), (is, _)) in closures.matched {
            self.offer(&Value::Object(*was), &Value::Object(*is));
        }
    }

    /// Follows the candidates to all that they lead to, then chooses among them.
    fn settle(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut explored = 0;
        while let Some(&(was, is)) = self.candidates.get(explored) {
            explored += 1;
            let (was, is) = (&old.objects[was].kind, &new.objects[is].kind);
            let is_aligned = matches!((was, is), (Kind::Table(was), Kind::Table(is)) if self.offer_moved_entries(was, is));
            for (key, was, is) in same_places(was, is) {
                if !(is_aligned && matches!(key, Some(Value::Integer(_)))) {
                    self.offer(&was, &is);
                }
            }
        }
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.sort_by_cached_key(|&(was, is)| {
            let (a, b) = (self.rivals[0][was], self.rivals[1][is]);
            let likeness = if a.min(b) > 1 {
                self.likeness(&Value::Object(was), &Value::Object(is))
            } else {
                0
            };
            (a.min(b), a + b, Reverse(likeness), old.objects[was].serial != new.objects[is].serial)
        });
        for (was, is) in candidates {
            self.accept(was, is);
        }
    }

    /// Offers entries whose keys do not tell: those keyed by objects, in the order of their making,
    /// and those of a list that grew or shrank. Returns whether it is such a list.
    fn offer_moved_entries(&mut self, was: &Table, is: &Table) -> bool {
        let keyed = |table: &Table, graph: &Graph| {
            let mut entries: Vec<_> =
                table.entries.iter().filter(|(key, _)| key.id().is_some()).cloned().collect();
            entries.sort_by_key(|(key, _)| key.id().map(|id| graph.objects[id].serial));
            entries
        };
        for (was, is) in keyed(was, self.old).into_iter().zip(keyed(is, self.new)) {
            self.offer(&was.0, &is.0);
            self.offer(&was.1, &is.1);
        }
        let Some(splice) = Splice::between(was, is, |a, b| self.likeness(a, b) == 100) else {
            return false;
        };
        let (was, is) = (was.sequence(), is.sequence());
        let heads = was.iter().zip(is).take(splice.at);
        for (was, is) in heads
            .chain(was[splice.at + splice.removed..].iter().zip(&is[splice.at + splice.inserted..]))
        {
            self.offer(&was.1, &is.1);
        }
        true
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

/// Where items were removed from a list or inserted into it. The rest correspond in order.
pub struct Splice {
    pub at: usize,
    pub removed: usize,
    pub inserted: usize,
}

impl Splice {
    /// `None` unless both tables are lists, of different lengths.
    pub fn between(
        old: &Table,
        new: &Table,
        alike: impl Fn(&Value, &Value) -> bool,
    ) -> Option<Self> {
        let (was, is) = (old.sequence(), new.sequence());
        if was.len() == is.len() || !old.is_list() || !new.is_list() {
            return None;
        }
        let shorter = was.len().min(is.len());
        let head = was.iter().zip(is).take_while(|(a, b)| alike(&a.1, &b.1)).count();
        let ends = was.iter().rev().zip(is.iter().rev()).take(shorter - head);
        let tail = ends.take_while(|(a, b)| alike(&a.1, &b.1)).count();
        Some(Self {
            at: shorter - tail,
            removed: was.len() - shorter,
            inserted: is.len() - shorter,
        })
    }
}
