//! What an edit changes in what one frame has built. The two playings of the frame differ in much else, such as how far
//! the hero walked in it, and that is left out.
//!
//! | a place in | counts |
//! |---|---|
//! | an object that the frame made | unless all that differs is how far routine code has moved it on from the same first values |
//! | an older object | if an episode that both playings have stored it, and not as an update |

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::frame::{Built, Played};
use super::side::Side;
use super::trace::{Datum, Stores};
use crate::lua::graph::{Id, Kind, Table, Value};
use crate::lua::layout::Serial;
use crate::reload::merge::{Change, CodeChanges, Comparison, Known};

pub struct Difference {
    pub comparison: Comparison,
    /// To what the frame made.
    pub to_own: Vec<Change>,
    /// To older objects, such as a list that it added to.
    pub to_older: Vec<Change>,
    /// The pairs that the frame built.
    pub built: Vec<(Id, Id)>,
    /// The base tables of episodes that the edited frame lacks.
    pub unmade: Vec<Id>,
}

struct Sieve<'a> {
    comparison: &'a Comparison,
    base: Side<'a>,
    edited: Side<'a>,
}

impl Difference {
    /// `serials` has, by edited id, the serial in the game of each object for which that is known.
    pub fn find(
        built: &Built,
        edited: &Played,
        serials: &[Option<Serial>],
        code_changes: CodeChanges,
    ) -> Self {
        let base = &*built.played;
        let made = [base, edited].map(|played| {
            Vec::from_iter(
                (0..played.version.graph.objects.len()).map(|id| played.maker(id).is_some()),
            )
        });
        let by_serial = serials.iter().zip(0..).filter_map(|(serial, id)| Some(((*serial)?, id)));
        let by_serial: FxHashMap<_, Id> = by_serial.collect();
        let pairs = built.serials.iter().enumerate();
        let pairs = pairs.filter_map(|(id, serial)| Some((id, *by_serial.get(serial.as_ref()?)?)));
        let pairs = pairs.filter(|&(from, to)| made[0][from] == made[1][to]);
        let known = Known { pairs: pairs.collect(), made: Some(made) };
        let comparison =
            Comparison::new(base.version.clone(), edited.version.clone(), code_changes, &known);

        let mut sieve = Sieve {
            comparison: &comparison,
            base: Side::new(base, &comparison.pairing.edited_of),
            edited: Side::new(edited, &comparison.pairing.base_of),
        };
        let pairs = || comparison.pairing.pairs();
        let built = Vec::from_iter(pairs().filter(|(id, _)| sieve.base.built.contains(id)));
        let buckets =
            pairs().filter(|&(id, _)| base.version.bucket(id).is_some() && base.has_built(id));
        let buckets = Vec::from_iter(buckets);
        let is_touched = |(base, edited): &(Id, Id)| {
            sieve.base.touched.contains(base) || sieve.edited.touched.contains(edited)
        };
        let touched = Vec::from_iter(pairs().filter(is_touched));
        let mut to_own = Vec::from_iter(built.iter().filter_map(|&pair| sieve.change_to_own(pair)));
        let of_play = Vec::from_iter(pairs().filter(|(id, _)| sieve.base.of_play.contains(id)));
        to_own.extend(of_play.into_iter().filter_map(|pair| sieve.new_fields(pair)));
        // It is an accident that a bucket is new, so it counts as an older table.
        let older = touched.into_iter().chain(buckets);
        let to_older = older.filter_map(|pair| sieve.change_to_older(pair)).collect();

        let mut unmade = Vec::from_iter(sieve.base.built.iter().copied());
        unmade.retain(|&id| {
            comparison.pairing.edited_of[id].is_none()
                && base.version.table(id).is_some()
                && base
                    .maker(id)
                    .is_some_and(|it| !sieve.base.is_routine(it) && !sieve.base.is_shared(it))
        });
        Self { comparison, to_own, to_older, built, unmade }
    }

    pub fn has_changes(&self) -> bool {
        !self.to_own.is_empty() || !self.to_older.is_empty()
    }
}

impl Sieve<'_> {
    fn change_to_own(&mut self, (base, edited): (Id, Id)) -> Option<Change> {
        let Comparison { base: from, edited: to, .. } = self.comparison;
        if let (Kind::Closure { upvalues: a, .. }, Kind::Closure { upvalues: b, .. }) =
            (&from.graph[base], &to.graph[edited])
        {
            let is_new = |(name, _): &(_, Id)| a.iter().all(|(known, _)| known != name);
            let has_new_local =
                b.iter().any(|upvalue| is_new(upvalue) && to.graph.home(upvalue.1).is_none());
            return has_new_local.then_some(Change { base, edited, narrowed: None });
        }
        self.narrow((base, edited), |sieve, keys| {
            let [Some(base_key), Some(edited_key)] = keys else { return true };
            let (a, b) =
                (sieve.base.stores(base, base_key), sieve.edited.stores(edited, edited_key));
            a.zip(b).is_none_or(|(a, b)| a.first_value != b.first_value)
                || !(sieve.base.has_moved_on(base, base_key)
                    || sieve.edited.has_moved_on(edited, edited_key))
        })?;
        // It was built otherwise, so where that frame took it is the edit's doing too.
        let mut change = self.narrow((base, edited), |_, _| true)?;
        // A new field starts from its first value, and not from where that frame went on to take it.
        if let Some((from, to)) = &mut change.narrowed {
            to.entries.retain_mut(|(key, value)| {
                let is_new = key.is_primitive() && *from.get(key) == Value::Nil;
                let stores = self.edited.stores(edited, key);
                let Some(stores) =
                    stores.filter(|_| is_new && self.edited.has_moved_on(edited, key))
                else {
                    return true;
                };
                if let Datum::Primitive(first) = &stores.first_value {
                    *value = first.clone();
                }
                *value != Value::Nil && !self.edited.played.is_update(stores.first, key)
            });
        }
        Some(change)
    }

    /// A value of play keeps the fields that it has, but may gain some.
    fn new_fields(&mut self, (base, edited): (Id, Id)) -> Option<Change> {
        let table = self.comparison.base.table(base)?;
        self.narrow((base, edited), |_, [key, _]| {
            matches!(key, Some(key @ Value::Text(_)) if *table.get(key) == Value::Nil)
        })
    }

    fn change_to_older(&mut self, (base, edited): (Id, Id)) -> Option<Change> {
        let lists = self.lists_of_new_objects(base, edited);
        let change = self.narrow((base, edited), |sieve, [base_key, edited_key]| {
            if lists.is_some() && matches!(base_key, Some(Value::Integer(_))) {
                return false;
            }
            let in_base = base_key.and_then(|key| sieve.base.stores(base, key));
            let in_edited = edited_key.and_then(|key| sieve.edited.stores(edited, key));
            // A tally of what was built, such as `gems = gems + 1`, changes with it.
            let count = |stores: Option<&Stores>| stores.map(|it| it.count);
            let is_tally = (sieve.base.is_uneven || sieve.edited.is_uneven)
                && count(in_base) != count(in_edited);
            // Whoever files a built object is building, even if a library puts that off until later in the frame.
            let files_built = |side: &mut Side, key: Option<&Value>| {
                key.and_then(Value::id)
                    .is_some_and(|id| side.built.contains(&id) && side.has_made_in_shared(id))
            };
            if files_built(&mut sieve.base, base_key) || files_built(&mut sieve.edited, edited_key)
            {
                return true;
            }
            let key = edited_key.or(base_key).unwrap_or(&Value::Nil);
            let is_built = |side: &mut Side, stores: Option<&Stores>| {
                stores.is_none_or(|it| {
                    let is_on_demand = it.fills_gap && matches!(it.first_value, Datum::Object(_));
                    side.is_shared(it.last)
                        && (is_tally || is_on_demand || !side.played.is_update(it.first, key))
                })
            };
            (in_base.is_some() || in_edited.is_some())
                && is_built(&mut sieve.base, in_base)
                && is_built(&mut sieve.edited, in_edited)
        });
        let Some(lists) = lists else { return change };
        // Of the items, only those that were built are left.
        let narrowed = change.and_then(|change| change.narrowed);
        let empty = || Table { entries: Vec::new(), metatable: Value::Nil, lineage: 0 };
        let (mut from, mut to) = narrowed.unwrap_or_else(|| (empty(), empty()));
        for (table, items) in [&mut from, &mut to].into_iter().zip(lists) {
            table.entries.retain(|(key, _)| !matches!(key, Value::Integer(_)));
            table.entries.splice(..0, (1..).map(Value::Integer).zip(items));
        }
        let differ = self.comparison.tables_differ(&from, &to);
        differ.then_some(Change { base, edited, narrowed: Some((from, to)) })
    }

    /// If an older table is a list with new objects in it: those of each side that a shared episode has made.
    fn lists_of_new_objects(&mut self, base: Id, edited: Id) -> Option<[Vec<Value>; 2]> {
        let Comparison { base: from, edited: to, pairing, .. } = self.comparison;
        let (a, b) = (from.table(base)?, to.table(edited)?);
        let new_items = |list: &Table, played: &Played| {
            Vec::from_iter(list.sequence().filter_map(Value::id).filter(|&id| played.has_built(id)))
        };
        let (mut in_base, mut in_edited) =
            (new_items(a, self.base.played), new_items(b, self.edited.played));
        if !from.is_list(a) || !to.is_list(b) || (in_base.is_empty() && in_edited.is_empty()) {
            return None;
        }
        let mut counts = |base: Option<Id>, edited: Option<Id>| {
            base.is_none_or(|id| self.base.has_made_in_shared(id))
                && edited.is_none_or(|id| self.edited.has_made_in_shared(id))
        };
        in_base.retain(|&id| counts(Some(id), pairing.edited_of[id]));
        in_edited.retain(|&id| counts(pairing.base_of[id], Some(id)));
        Some([in_base, in_edited].map(|ids| ids.into_iter().map(Value::Object).collect()))
    }

    /// The change to a pair, less the places that `counts` refuses. That gets a place's key on each side that has the key,
    /// which is nil for an upvalue.
    fn narrow(
        &mut self,
        (base, edited): (Id, Id),
        mut counts: impl FnMut(&mut Self, [Option<&Value>; 2]) -> bool,
    ) -> Option<Change> {
        let comparison @ Comparison { pairing, .. } = self.comparison;
        if !comparison.differ(base, edited) {
            return None;
        }
        let (Some(from), Some(to)) = (comparison.base.table(base), comparison.edited.table(edited))
        else {
            return counts(self, [Some(&Value::Nil); 2]).then_some(Change {
                base,
                edited,
                narrowed: None,
            });
        };
        let of_base = from
            .entries
            .iter()
            .map(|(key, _)| (Some(key.clone()), key.translate(&pairing.edited_of)));
        let of_edited =
            to.entries.iter().map(|(key, _)| (key.translate(&pairing.base_of), Some(key.clone())));
        let (mut base_left_out, mut edited_left_out) = (BTreeSet::new(), BTreeSet::new());
        for (base_key, edited_key) in BTreeSet::from_iter(of_base.chain(of_edited)) {
            let base_value = base_key.as_ref().map_or(&Value::Nil, |key| from.get(key));
            let edited_value = edited_key.as_ref().map_or(&Value::Nil, |key| to.get(key));
            if !pairing.is_unchanged(base_value, edited_value)
                && !counts(self, [base_key.as_ref(), edited_key.as_ref()])
            {
                base_left_out.extend(base_key);
                edited_left_out.extend(edited_key);
            }
        }
        let without = |table: &Table, keys: &BTreeSet<Value>| {
            let entries = table.entries.iter().filter(|(key, _)| !keys.contains(key));
            Table {
                entries: entries.cloned().collect(),
                metatable: table.metatable.clone(),
                lineage: table.lineage,
            }
        };
        let (from, mut to) = (without(from, &base_left_out), without(to, &edited_left_out));
        // No trace shows who has set the metatable of an older table.
        if self.base.played.maker(base).is_none() {
            to.metatable = from.metatable.translate(&pairing.edited_of).unwrap_or(to.metatable);
        }
        comparison.tables_differ(&from, &to).then_some(Change {
            base,
            edited,
            narrowed: Some((from, to)),
        })
    }
}
