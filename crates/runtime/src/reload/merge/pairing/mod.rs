//! Matches each base object with the edited object that stands for it. *Base* is what the cart's top level
//! and `BOOT`, its *set-up*, built before the edit, and *edited* what they build after it. The live heap plays no part.
//!
//! The two graphs are walked side by side from their roots. Two objects are a candidate pair if a candidate pair
//! holds them in the same place. An object can be in several candidates:
//!
//! ```lua
//! cave = { size = 1 }
//! town = { size = 2 }
//! level = cave   -- edited to `level = town`
//! ```
//!
//! The candidates are cave with cave, town with town, and, through `level`, the base cave with the edited town.
//! They are accepted in order of [`Doubt`], so the first two win. The edit is then a change of `level`, and not of the
//! cave's `size`.

mod frames;
mod side;
mod similarity;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::zip;
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lua::graph::{Graph, Home, Id, Kind, PrototypeId, Table, Value};
use crate::reload::align::{Counts, Matcher, align, matched};
use crate::reload::code::{Code, Prototype, Successors, add_successor};
use crate::reload::version::Version;
use side::Side;

/// The most candidates for one object. Without a limit, a circular list that starts one item later makes the search quadratic.
const MAX_CANDIDATES: u8 = 4;

pub struct Pairing {
    /// By base id.
    pub edited_of: Vec<Option<Id>>,
    /// By edited id.
    pub base_of: Vec<Option<Id>>,
    /// For each base prototype, the edited one that stands for it.
    pub successors: Successors,
    /// For a frame of play, by base id and by edited id: each closure's edited prototype and upvalues. Lua uses a
    /// closure again while it has one that is the same in these, so the two versions may have made more or fewer.
    closures: [FxHashMap<Id, (PrototypeId, Vec<Id>)>; 2],
}

/// What is known without a search.
#[derive(Default)]
pub struct Known {
    /// Pairs, besides the roots.
    pub pairs: Vec<(Id, Id)>,
    /// For a frame of play: by base id and by edited id, whether the frame made the object. Only those are searched for.
    pub made: Option<[Vec<bool>; 2]>,
}

impl Pairing {
    pub fn find(base: &Version, edited: &Version, successors: Successors, known: &Known) -> Self {
        let mut search = Search {
            base: Side::new(base),
            edited: Side::new(edited),
            matched_by_code: successors.values().copied().collect(),
            successors,
            made: known.made.as_ref(),
            in_order: Default::default(),
            candidates: Vec::new(),
            votes: FxHashMap::default(),
        };
        let roots = zip(&base.graph.roots, &edited.graph.roots);
        let roots = roots.filter_map(|(a, b)| a.id().zip(b.id()));
        for (from, to) in roots.chain(known.pairs.iter().copied()) {
            let leads_on = |[made, _]: &[Vec<bool>; 2]| base.graph[from].holds_any(|id| made[id]);
            if search.accept(from, to) && known.made.as_ref().is_none_or(leads_on) {
                search.candidates.push((from, to));
            }
        }
        if let Some(made) = &known.made {
            search.match_in_order(made);
            search.settle();
            for (from, to) in search.in_order[0].clone() {
                search.propose(from, to);
            }
            search.settle();
            search.propose_unheld_tables();
            search.settle();
            return search.into_pairing();
        }
        let redeclared = &redeclared(&base.graph) | &redeclared(&edited.graph);
        // Each round has weaker evidence than the one before, and only gets the objects that are left.
        search.propose_top_locals(&redeclared);
        search.settle();
        search.propose_top_locals(&FxHashSet::default());
        search.settle();
        search.propose_moved_closures();
        search.settle();
        search.into_pairing()
    }

    /// Each base id that has an edited one, with that.
    pub fn pairs(&self) -> impl Iterator<Item = (Id, Id)> {
        matched(&self.edited_of)
    }

    /// Whether the author left this value as it was. The contents of an object do not count.
    pub fn is_unchanged(&self, base: &Value, edited: &Value) -> bool {
        let closure = |side: usize, value: &Value| self.closures[side].get(&value.id()?);
        base.translate(&self.edited_of).as_ref() == Some(edited)
            || closure(0, base).is_some_and(|base| closure(1, edited) == Some(base))
    }

    /// The edited prototypes that stand for no base one.
    pub fn added<'a>(&self, edited: &'a Code) -> impl Iterator<Item = &'a Prototype> {
        let kept: FxHashSet<_> = self.successors.values().collect();
        edited.functions.values().filter(move |prototype| !kept.contains(&prototype.id))
    }
}

/// A pair is a base id and an edited id, named `from` and `to`.
struct Search<'a> {
    base: Side<'a>,
    edited: Side<'a>,
    successors: Successors,
    /// The edited prototypes that were successors before the search began.
    matched_by_code: FxHashSet<PrototypeId>,
    /// As in [`Known`].
    made: Option<&'a [Vec<bool>; 2]>,
    /// For a frame of play: the tables that [`match_in_order`](Self::match_in_order) suggests, by base id and by edited id.
    in_order: [BTreeMap<Id, Id>; 2],
    /// The pairs that are yet to be decided.
    candidates: Vec<(Id, Id)>,
    /// In how many places each candidate was found.
    votes: FxHashMap<(Id, Id), u32>,
}

/// How unsure a candidate is. The fields are compared in this order.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Doubt {
    /// Of the two objects, the one with fewer candidates has this many.
    fewest_candidates: u8,
    total_candidates: u8,
    /// `similarity`, if both objects have other candidates too, and else 0. An edit may have swapped such objects, so
    /// their contents count for more than where they are held.
    similarity_if_swapped: Reverse<usize>,
    /// How many places hold only one of the two. The more there are, the less likely it is that the two are one object.
    unshared_references: u32,
    similarity: Reverse<usize>,
    /// Whether the two were made at different points of the set-up.
    serials_differ: bool,
}

impl Search<'_> {
    fn into_pairing(self) -> Pairing {
        let Self { base, edited, successors, .. } = self;
        let mut closures = <[FxHashMap<_, _>; 2]>::default();
        if self.made.is_some() {
            for (id, prototype, upvalues) in base.graph.closures() {
                let upvalues = upvalues.iter().map(|(_, id)| base.partner[*id]).collect();
                closures[0]
                    .extend(successors.get(&prototype).copied().zip(upvalues).map(|it| (id, it)));
            }
            for (id, prototype, upvalues) in edited.graph.closures() {
                closures[1].insert(id, (prototype, upvalues.iter().map(|(_, id)| *id).collect()));
            }
        }
        Pairing { edited_of: base.partner, base_of: edited.partner, successors, closures }
    }

    fn is_free(&self, from: Id, to: Id) -> bool {
        self.base.partner[from].is_none() && self.edited.partner[to].is_none()
    }

    /// Pairs two objects, unless one of them is taken.
    fn accept(&mut self, from: Id, to: Id) -> bool {
        if !self.is_free(from, to) {
            return false;
        }
        self.base.partner[from] = Some(to);
        self.edited.partner[to] = Some(from);
        // A function that moved to another parent or file is only recognised here, by where it is stored.
        if let Kind::Closure { prototype: a, .. } = self.base.graph[from]
            && let Kind::Closure { prototype: b, .. } = self.edited.graph[to]
        {
            add_successor(&mut self.successors, self.base.code, self.edited.code, (a, b));
        }
        true
    }

    /// Makes two objects a candidate, or gives them another vote.
    fn propose(&mut self, from: Id, to: Id) {
        if let Some(votes) = self.votes.get_mut(&(from, to)) {
            *votes += 1;
        } else if self.is_free(from, to)
            && self.made.is_none_or(|[base, edited]| base[from] && edited[to])
            && self.are_compatible(from, to)
            && self.base.candidates[from].max(self.edited.candidates[to]) < MAX_CANDIDATES
        {
            self.votes.insert((from, to), 1);
            self.base.candidates[from] += 1;
            self.edited.candidates[to] += 1;
            self.candidates.push((from, to));
        }
    }

    fn propose_values(&mut self, base: &Value, edited: &Value) {
        if let (Some(from), Some(to)) = (base.id(), edited.id()) {
            self.propose(from, to);
        }
    }

    fn are_compatible(&self, from: Id, to: Id) -> bool {
        match (&self.base.graph[from], &self.edited.graph[to]) {
            (Kind::Closure { prototype: a, .. }, Kind::Closure { prototype: b, .. }) => {
                let code_agrees = match self.successors.get(a) {
                    Some(successor) => successor == b,
                    None => !self.matched_by_code.contains(b),
                };
                // Among functions of one name, such as each state's `update`, the place tells more than the code.
                let name = self.base.code.name(*a);
                code_agrees || (name.is_some() && name == self.edited.code.name(*b))
            }
            (Kind::Native { function: a, .. }, Kind::Native { function: b, .. }) => a == b,
            (a, b) => discriminant(a) == discriminant(b),
        }
    }

    /// A top-level local is matched by its name, whichever functions use it, and even in another chunk.
    fn propose_top_locals(&mut self, skipped: &FxHashSet<&Home>) {
        let (base, edited) = (self.base.graph, self.edited.graph);
        let mut locals = Matcher::new(base.top_locals(), edited.top_locals());
        locals.base.retain(|&(home, id)| self.base.is_free(id) && !skipped.contains(home));
        locals.edited.retain(|&(home, id)| self.edited.is_free(id) && !skipped.contains(home));
        locals.match_by(|(home, _)| Some(home));
        locals.match_by(|(home, _)| Some(&home.name));
        for ((_, from), (_, to)) in locals.matched {
            self.propose(from, to);
        }
        // The rest may have become globals, or have been globals.
        for (home, from) in locals.base {
            self.propose_values(base.value_of(from), edited.global(&home.name));
        }
        for (home, to) in locals.edited {
            self.propose_values(base.global(&home.name), edited.value_of(to));
        }
    }

    /// Closures that are stored in other places than before are matched by their prototypes.
    fn propose_moved_closures(&mut self) {
        let mut closures = Matcher::new(self.base.graph.closures(), self.edited.graph.closures());
        closures.base.retain(|&(id, ..)| self.base.is_free(id));
        closures.edited.retain(|&(id, ..)| self.edited.is_free(id));
        closures.match_by_keys(
            Counts::Equal,
            |(_, prototype, _)| self.successors.get(&prototype).copied(),
            |(_, prototype, _)| Some(prototype),
        );
        for ((from, ..), (to, ..)) in closures.matched {
            self.propose(from, to);
        }
    }

    /// Decides on the candidates, and on all that they lead to.
    fn settle(&mut self) {
        while !self.candidates.is_empty() {
            let mut explored = 0;
            while let Some(&(from, to)) = self.candidates.get(explored) {
                self.propose_children(from, to);
                explored += 1;
            }
            let mut candidates = std::mem::take(&mut self.candidates);
            candidates.sort_by_cached_key(|&(from, to)| self.doubt(from, to));
            for &(from, to) in &candidates {
                self.accept(from, to);
            }
            // Keys that are objects can only be compared now that they are paired.
            for (from, to) in candidates {
                if self.base.partner[from] == Some(to)
                    && let Kind::Table(base) = &self.base.graph[from]
                    && let Kind::Table(edited) = &self.edited.graph[to]
                {
                    self.propose_entries_with_object_keys(base, edited);
                }
            }
        }
    }

    fn propose_children(&mut self, from: Id, to: Id) {
        let (base, edited) = (&self.base.graph[from], &self.edited.graph[to]);
        let (mut are_lists, mut points_at_buckets) = (false, false);
        if let (Kind::Table(base), Kind::Table(edited)) = (base, edited) {
            let version = self.base.version;
            are_lists = version.is_list(base) && self.edited.version.is_list(edited);
            // A bucket is known by its place in its grid, and not by a field such as `hero.cell`.
            points_at_buckets = version.bucket(from).is_none()
                && base.entries.iter().any(|(_, value)| value.is_primitive())
                && base.entries.iter().all(|(key, _)| matches!(key, Value::Text(_)))
                && self.base.graph.globals().id() != Some(from);
            // A list of primitives has nothing to pair.
            if are_lists && !base.sequence().all(Value::is_primitive) {
                self.propose_items(base.sequence().collect(), edited.sequence().collect());
            }
        }
        let is_field = |key: &Value| !(are_lists && matches!(key, Value::Integer(_)));
        for (from, to) in base.corresponding_children(edited, is_field) {
            if !(points_at_buckets && self.base.version.is_bucket(&Value::Object(from))) {
                self.propose(from, to);
            }
        }
    }

    /// An inserted item shifts those after it, so items are aligned by their contents and not by their indices.
    fn propose_items(&mut self, base: Vec<&Value>, edited: Vec<&Value>) {
        let edited_of = align(
            &self.base_fingerprints(&base),
            &self.edited_fingerprints(&edited),
            |from, to| self.item_similarity(base[from], edited[to]),
        );
        for (from, to) in matched(&edited_of) {
            self.propose_values(base[from], edited[to]);
        }
    }

    fn base_fingerprints(&self, items: &[&Value]) -> Vec<u64> {
        let edited_id = |prototype| self.successors.get(&prototype).copied();
        self.base.fingerprints(items, &edited_id, |id| {
            self.base.partner[id].or(self.in_order[0].get(&id).copied())
        })
    }

    fn edited_fingerprints(&self, items: &[&Value]) -> Vec<u64> {
        self.edited.fingerprints(items, &Some, |id| {
            self.edited.partner[id].or(self.in_order[1].get(&id).copied()).map(|_| id)
        })
    }

    /// For tables such as `{ [hero] = {}, [boss] = {} }`. Keys without a partner are aligned as the items of a list are,
    /// in the order of their making, by their contents and by those of their values.
    fn propose_entries_with_object_keys(&mut self, base: &Table, edited: &Table) {
        for (key, value) in &base.entries {
            if let Some(key) = key.id().and_then(|id| self.base.partner[id]) {
                self.propose_values(value, edited.get(&Value::Object(key)));
            }
        }
        let (base_keys, base_values) = self.base.entries_with_free_keys(base);
        let (edited_keys, edited_values) = self.edited.entries_with_free_keys(edited);
        if base_keys.is_empty() || edited_keys.is_empty() {
            return;
        }
        let similarity = |from: usize, to: usize| {
            let of_keys = self.item_similarity(base_keys[from], edited_keys[to]);
            let of_values = self.item_similarity(base_values[from], edited_values[to]);
            if base_values[from].is_primitive() { of_keys } else { (of_keys + of_values) / 2 }
        };
        let edited_of = align(
            &Vec::from_iter(zip(
                self.base_fingerprints(&base_keys),
                self.base_fingerprints(&base_values),
            )),
            &Vec::from_iter(zip(
                self.edited_fingerprints(&edited_keys),
                self.edited_fingerprints(&edited_values),
            )),
            similarity,
        );
        for (from, to) in matched(&edited_of) {
            self.propose_values(base_keys[from], edited_keys[to]);
            self.propose_values(base_values[from], edited_values[to]);
        }
    }

    fn doubt(&self, from: Id, to: Id) -> Doubt {
        let (a, b) = (self.base.candidates[from], self.edited.candidates[to]);
        let mut doubt =
            Doubt { fewest_candidates: a.min(b), total_candidates: a + b, ..Doubt::default() };
        // Most candidates have no competitor, and need no closer look.
        if a.max(b) > 1 {
            doubt.similarity = Reverse(self.similarity(&Value::Object(from), &Value::Object(to)));
            if a.min(b) > 1 {
                doubt.similarity_if_swapped = doubt.similarity;
            }
            let votes = self.votes.get(&(from, to)).copied().unwrap_or(0);
            let references = self.base.references[from] + self.edited.references[to];
            doubt.unshared_references = references.saturating_sub(2 * votes);
            doubt.serials_differ =
                self.base.graph.objects[from].serial != self.edited.graph.objects[to].serial;
        }
        doubt
    }
}

/// The top-level locals whose chunk declares their name more than once, which makes the name weak evidence.
fn redeclared(graph: &Graph) -> FxHashSet<&Home> {
    let mut seen = FxHashSet::default();
    graph
        .top_locals()
        .into_iter()
        .map(|(home, _)| home)
        .filter(|home| !seen.insert(*home))
        .collect()
}
