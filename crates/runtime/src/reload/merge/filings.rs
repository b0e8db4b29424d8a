//! Guards the indexes that a library works out from its objects, such as a collision grid.
//!
//! ```lua
//! cells[0].raft = true                  -- base: the raft is 8 wide, at x = 0
//! cells[0].raft, cells[1].raft = ...    -- edited: it is 24 wide
//! cells[5].raft = true                  -- live: it has drifted
//! ```
//!
//! A **cell** is one of many like tables that only hold things, and a **filing** is a thing's entry in one. Where the
//! wider raft belongs now, only the library could say. So if an edit refiles what play has moved, the raft and its
//! filings stay as they are, with a note. A thing that the author has deleted is taken out wherever it is by now.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Planner;
use super::values::TableMerge;
use crate::lua::graph::{Id, Table, Value};
use crate::lua::lineage::Site;
use crate::reload::version::Version;

/// For each thing, which is an object or its name, the cells that hold it.
type Filings = BTreeMap<Value, BTreeSet<Id>>;

/// The thing that an entry files, as in `[thing] = true`, `name = thing` or a list's item.
fn thing((key, value): &(Value, Value)) -> Option<&Value> {
    match (key, value) {
        (Value::Object(_), _) | (Value::Text(_), Value::Boolean(true) | Value::Object(_)) => {
            Some(key)
        }
        (Value::Integer(_), Value::Object(_)) => Some(value),
        _ => None,
    }
}

/// The things among some of a version's entries. A bucket in a bucket is none.
fn things<'a>(
    version: &'a Version,
    entries: impl IntoIterator<Item = &'a (Value, Value)>,
) -> impl Iterator<Item = &'a Value> {
    let entries = entries.into_iter().filter(|(_, value)| !version.is_bucket(value));
    entries.filter_map(thing).filter(|thing| !version.is_bucket(thing))
}

fn only_holds_things(version: &Version, id: Id) -> bool {
    version.table(id).is_some_and(|table| {
        table.metatable == Value::Nil && table.entries.iter().all(|entry| thing(entry).is_some())
    })
}

/// The buckets of a version, and the tables that only hold things and whose constructor `is_of_cells` accepts.
fn cells(version: &Version, is_of_cells: impl Fn(Site) -> bool) -> FxHashSet<Id> {
    let ids = 0..version.graph.objects.len();
    let others = ids.filter(|&id| {
        version.maker(id).is_some_and(&is_of_cells) && only_holds_things(version, id)
    });
    others.chain(version.buckets().iter().copied()).collect()
}

fn filings(version: &Version, cells: &FxHashSet<Id>) -> Filings {
    let mut filings = Filings::new();
    for &cell in cells {
        for thing in things(version, version.contents(cell)) {
            filings.entry(thing.clone()).or_default().insert(cell);
        }
    }
    filings
}

/// A cell without some things.
pub fn without(cell: &Table, things: &BTreeSet<Value>) -> Table {
    let mut rest = cell.clone();
    rest.entries.retain(|entry| thing(entry).is_none_or(|thing| !things.contains(thing)));
    if cell.is_list() {
        let items = rest.entries.iter_mut().filter(|(key, _)| matches!(key, Value::Integer(_)));
        for ((key, _), index) in items.zip(1..) {
            *key = Value::Integer(index);
        }
    }
    rest
}

/// The things that stay filed where play has put them, as values of each version.
#[derive(Default)]
pub struct Withheld {
    pub base: BTreeSet<Value>,
    pub edited: BTreeSet<Value>,
}

/// The things whose filings an edit changes.
#[derive(Default)]
struct Refiled {
    /// As base values.
    known: BTreeSet<Value>,
    /// The edited objects that the base lacks.
    added: BTreeSet<Value>,
}

impl Planner<'_> {
    /// Takes out of `merges` all that would put an index at odds with its things. Gives the deleted things, as live
    /// values, with the cells in which play has put them.
    pub fn review_filings(&mut self, merges: &mut Vec<TableMerge>) -> Filings {
        let (base, live) = (self.base, self.live_version);
        let may_be_cell =
            |merge: &TableMerge| merge.base_id.is_none_or(|id| only_holds_things(base, id));
        if base.buckets().is_empty() && !merges.iter().any(may_be_cell) {
            return Filings::new();
        }
        let mut tables_made = FxHashMap::<Site, usize>::default();
        for maker in (0..base.graph.objects.len()).filter_map(|id| base.maker(id)) {
            *tables_made.entry(maker).or_default() += 1;
        }
        let base_cells = cells(base, |maker| tables_made[&maker] > 1);
        let in_base = filings(base, &base_cells);
        let refiled = self.refiled(merges, &base_cells, &in_base);
        if refiled.known.is_empty() && refiled.added.is_empty() {
            return Filings::new();
        }

        let counterparts = base_cells.iter().filter_map(|&id| self.identities.live_of[id]);
        let live_makers: FxHashSet<_> = counterparts.filter_map(|id| live.maker(id)).collect();
        let in_live = filings(live, &cells(live, |maker| live_makers.contains(&maker)));
        let still_filed = self.still_filed(&base_cells);
        let (mut deleted, mut stale) = (Filings::new(), BTreeSet::new());
        for thing in &refiled.known {
            let as_live = self.base_to_live(thing);
            let now = as_live.as_ref().and_then(|it| in_live.get(it)).cloned().unwrap_or_default();
            let then =
                in_base.get(thing).into_iter().flatten().map(|&id| self.identities.live_of[id]);
            let then: BTreeSet<_> = then.collect();
            if thing.translate(&self.pairing.edited_of).is_none_or(|it| !still_filed.contains(&it))
            {
                let elsewhere = now.into_iter().filter(|&id| !then.contains(&Some(id)));
                deleted.extend(as_live.map(|thing| (thing, elsewhere.collect())));
            } else if !then.is_empty() && then != now.into_iter().map(Some).collect() {
                stale.insert(thing.clone());
            }
        }
        // A bucket that play has emptied and dropped cannot be told from a new one.
        let lost = merges.iter().find(|merge| {
            merge.live_id.is_none()
                && merge.base_id.is_some_and(|id| base.bucket(id).is_some())
                && things(self.edited, &merge.edited.entries)
                    .any(|it| self.is_new_in(&merge.base, it))
        });
        if let Some(merge) = lost {
            self.note_stale(merge.base_id);
            self.leave_out_index(merges, &refiled, &base_cells);
            return Filings::new();
        }
        for thing in &stale {
            // One that play has done with is not missed.
            if self.base_to_live(thing).is_some() {
                self.note_stale(self.subjects(thing).first().copied());
            }
        }
        self.withhold(merges, stale, &base_cells);
        deleted
    }

    fn note_stale(&mut self, base_id: Option<Id>) {
        let text =
            "play has changed a grid or list in which this is filed, so both stay as they are";
        self.note(self.position_of_object(base_id.and_then(|id| self.pairing.edited_of[id])), text);
    }

    /// Whether a base table lacks a thing of the edited version.
    fn is_new_in(&self, base: &Table, edited: &Value) -> bool {
        let known = edited.translate(&self.pairing.base_of);
        known.is_none_or(|known| !base.entries.iter().any(|entry| thing(entry) == Some(&known)))
    }

    fn refiled(&self, merges: &[TableMerge], cells: &FxHashSet<Id>, in_base: &Filings) -> Refiled {
        let mut refiled = Refiled::default();
        for merge in
            merges.iter().filter(|merge| merge.base_id.is_none_or(|id| cells.contains(&id)))
        {
            let mut lost = BTreeSet::from_iter(things(self.base, &merge.base.entries).cloned());
            for thing in things(self.edited, &merge.edited.entries) {
                match thing.translate(&self.pairing.base_of) {
                    Some(known) if lost.remove(&known) => {}
                    Some(known) => _ = refiled.known.insert(known),
                    None => _ = refiled.added.insert(thing.clone()),
                }
            }
            refiled.known.extend(lost);
        }
        // The library's own record of a thing, such as its box, says where it belongs. It may be in other cells by now.
        let changed: FxHashSet<_> = merges.iter().filter_map(|merge| merge.base_id).collect();
        for (thing, record) in records(self.base) {
            let is_in_bucket =
                |cells: &BTreeSet<Id>| cells.iter().any(|&id| self.base.bucket(id).is_some());
            if changed.contains(&record) && in_base.get(thing).is_some_and(is_in_bucket) {
                refiled.known.insert(thing.clone());
            }
        }
        refiled
    }

    /// The things that the edited version has in any cell.
    fn still_filed(&self, base_cells: &FxHashSet<Id>) -> BTreeSet<Value> {
        let paired = base_cells.iter().filter_map(|&id| self.pairing.edited_of[id]);
        let makers: FxHashSet<_> = paired.filter_map(|id| self.edited.maker(id)).collect();
        filings(self.edited, &cells(self.edited, |maker| makers.contains(&maker)))
            .into_keys()
            .collect()
    }

    /// The base objects that a thing stands for: itself, or those that have it as their name.
    fn subjects(&self, thing: &Value) -> Vec<Id> {
        let has_name = |table: &Table| table.entries.iter().any(|(_, value)| value == thing);
        match thing.id() {
            Some(id) => vec![id],
            None => Vec::from_iter(
                (0..self.base.graph.objects.len())
                    .filter(|&id| self.base.table(id).is_some_and(has_name)),
            ),
        }
    }

    /// The base objects that stand for some things, with the library's records of them and their parts.
    fn belongings(&self, things: &BTreeSet<Value>) -> FxHashSet<Id> {
        let base = self.base;
        let mut found: FxHashSet<Id> = things.iter().flat_map(|it| self.subjects(it)).collect();
        let records = records(base).filter(|(thing, _)| things.contains(thing));
        found.extend(records.map(|(_, record)| record));
        let references = base.graph.reference_counts();
        let entries =
            found.iter().filter_map(|&id| base.table(id)).flat_map(|table| &table.entries);
        let parts = entries.filter_map(|(_, value)| value.id()).filter(|&id| references[id] == 1);
        found.extend(Vec::from_iter(parts));
        found
    }

    /// Leaves some things as they are, and where they are. The rest of the index takes its edits.
    fn withhold(
        &mut self,
        merges: &mut Vec<TableMerge>,
        things: BTreeSet<Value>,
        cells: &FxHashSet<Id>,
    ) {
        if things.is_empty() {
            return;
        }
        let frozen = self.belongings(&things);
        merges.retain(|merge| merge.base_id.is_none_or(|id| !frozen.contains(&id)));
        let edited = things.iter().filter_map(|thing| thing.translate(&self.pairing.edited_of));
        self.withheld = Withheld { edited: edited.collect(), base: things };
        for merge in merges.iter_mut().filter(|it| it.base_id.is_none_or(|id| cells.contains(&id)))
        {
            merge.base = Cow::Owned(without(&merge.base, &self.withheld.base));
            merge.edited = Cow::Owned(without(&merge.edited, &self.withheld.edited));
        }
    }

    /// Leaves out the whole index, the things that the edit refiles, and each table that would gain or lose one.
    fn leave_out_index(
        &self,
        merges: &mut Vec<TableMerge>,
        refiled: &Refiled,
        cells: &FxHashSet<Id>,
    ) {
        let (base, frozen) = (self.base, self.belongings(&refiled.known));
        let concerns = |version: &Version, table: &Table, refiled: &BTreeSet<Value>| {
            table.entries.iter().any(|entry @ (key, value)| {
                let is_refiled =
                    thing(entry).is_some_and(|it| !it.is_primitive() && refiled.contains(it));
                is_refiled || version.is_bucket(key) || version.is_bucket(value)
            })
        };
        merges.retain(|merge| {
            let is_globals = merge.base_id.is_some() && merge.base_id == base.graph.globals().id();
            is_globals
                || merge.base_id.is_some_and(|id| !cells.contains(&id) && !frozen.contains(&id))
                    && !concerns(base, &merge.base, &refiled.known)
                    && !concerns(self.edited, &merge.edited, &refiled.added)
        });
    }

    /// Takes deleted things out of the live cells that hold them.
    pub fn unfile(&mut self, deleted: &Filings) {
        for (thing, cell) in
            deleted.iter().flat_map(|(thing, cells)| cells.iter().map(move |&id| (thing, id)))
        {
            let Some(table) = self.live_version.table(cell) else { continue };
            if *table.get(thing) != Value::Nil {
                self.set_field(cell, thing.clone(), Value::Nil);
            } else if table.is_list() {
                let mut items = self.planned_items(cell);
                items.retain(|item| item != thing);
                self.set_items(cell, items);
            } else {
                for (key, _) in table.entries.iter().filter(|(_, value)| value == thing) {
                    self.set_field(cell, key.clone(), Value::Nil);
                }
            }
        }
    }
}

/// Each table that is held under an object as its key, with that key.
fn records(version: &Version) -> impl Iterator<Item = (&Value, Id)> {
    let tables = (0..version.graph.objects.len()).filter_map(|id| version.table(id));
    // Keys that are objects sort last.
    let keyed = tables
        .flat_map(|table| table.entries.iter().rev().take_while(|(key, _)| !key.is_primitive()));
    keyed.filter_map(|(key, value)| Some((key, value.id()?)))
}
