//! Finds the live object that each base object has become. The edit plays no part.
//!
//! Most are found by their serial, wherever the game has put them. But a game often builds an object again:
//!
//! ```lua
//! function reset() hero = { kind = "elf", hp = 3 } end
//! reset()   -- and again after each game over
//! ```
//!
//! The base hero is then garbage. The table that the game holds in its place is a **rebuilt** object, and takes the
//! edits meant for it, unless its own frame is played again.
//! That is not so if it is plainly something else, such as a table whose `kind` is `"orc"`.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lua::graph::{Graph, Id, Kind, Table, Value};
use crate::lua::layout::Serial;
use crate::reload::align::{Counts, Matcher, matched};
use crate::reload::code::Code;
use crate::reload::decompile::{Expr, Target};
use crate::reload::version::Version;

/// Which serials the base objects have in the live heap.
#[derive(Clone, Copy)]
pub enum Anchors<'a> {
    /// Base and edited were each built by starting the cart afresh. This has each object's live serial, by base id.
    SetUp(&'a [Option<u64>]),
    /// Base and edited were built by running a module's old and new code on top of the live game. So both contain
    /// the game's own objects, with their serials.
    Rerun,
}

#[derive(Default)]
pub struct Identities {
    /// By base id.
    pub live_of: Vec<Option<Id>>,
    /// The live ids of the rebuilt objects. The game gave them their values, so an edit reaches only those values
    /// that are the same as in the base.
    pub rebuilt: FxHashSet<Id>,
    /// The live ids of all that were found.
    pub of_base: FxHashSet<Id>,
}

/// For reruns: the base id and the edited id of each object that was in the game before them.
pub fn shared_objects(base: &Graph, edited: &Graph, live: &Graph) -> Vec<(Id, Id)> {
    let serials = base.serials();
    let live_of = live.find_serials(&serials);
    matched(&edited.find_serials(&serials)).filter(|&(id, _)| live_of[id].is_some()).collect()
}

impl Identities {
    pub fn find(
        base: &Version,
        live: &Version,
        by_serial: &FxHashMap<Serial, Id>,
        anchors: Anchors,
    ) -> Self {
        let mut found = match anchors {
            Anchors::SetUp(serials) => Self::by_serial(by_serial, serials),
            Anchors::Rerun => Self::by_serial(by_serial, &base.graph.serials()),
        };
        found.match_buckets(base, live);
        found.match_by_place(base, &live.graph, matches!(anchors, Anchors::Rerun));
        found.of_base = found.live_of.iter().flatten().copied().collect();
        found
    }

    /// Finds only the objects that have these serials.
    pub fn by_serial(by_serial: &FxHashMap<Serial, Id>, serials: &[Option<Serial>]) -> Self {
        let live_of = serials.iter().map(|serial| by_serial.get(serial.as_ref()?).copied());
        Self { live_of: live_of.collect(), ..Self::default() }
    }

    /// A bucket that is gone is now the one under the same key, if play has made another there.
    pub fn match_buckets(&mut self, base: &Version, live: &Version) {
        if base.buckets().iter().all(|&id| self.live_of[id].is_some()) {
            return;
        }
        let mut pending = Vec::from_iter(matched(&self.live_of));
        while let Some((base_id, live_id)) = pending.pop() {
            let Some((from, to)) = base.table(base_id).zip(live.table(live_id)) else { continue };
            for (key, value) in from.entries.iter().filter(|(key, _)| key.is_primitive()) {
                if let Some(id) = value.id().filter(|&id| self.live_of[id].is_none())
                    && base.is_bucket(value)
                    && live.is_bucket(to.get(key))
                {
                    self.live_of[id] = to.get(key).id();
                    pending.extend(self.live_of[id].map(|live_id| (id, live_id)));
                }
            }
        }
    }

    /// Walks both graphs from the objects found so far, and matches what they hold in the same places.
    ///
    /// What a rerun makes is a copy of what the module made in the game. So for a rerun the checks of keys and
    /// contents are skipped, and nothing counts as rebuilt.
    fn match_by_place(&mut self, base: &Version, live: &Graph, is_rerun: bool) {
        // This decompiles all the code, and is seldom needed.
        let mutable = LazyCell::new(|| mutable_fields(&base.code));
        let base = &base.graph;
        // Two tables are different things if they differ in a method, or in a field that no code changes.
        let tells_apart = |key: &Value, a: &Value, b: &Value| {
            if let (Some(a), Some(b)) = (base.prototype(a), live.prototype(b)) {
                return a != b;
            }
            matches!(key, Value::Text(_)) && a.is_primitive() && a != b && !mutable.contains(key)
        };
        let are_compatible = |from: Id, to: Id| match (&base[from], &live[to]) {
            (Kind::Closure { prototype: a, .. }, Kind::Closure { prototype: b, .. }) => a == b,
            (Kind::Table(a), Kind::Table(b)) if !is_rerun => {
                !a.entries.iter().any(|(key, value)| tells_apart(key, value, b.get(key)))
            }
            (a, b) => discriminant(a) == discriminant(b),
        };

        let mut pending: VecDeque<_> = matched(&self.live_of).collect();
        let mut is_taken = vec![false; live.objects.len()];
        for &(_, live_id) in &pending {
            // A live object stands both for itself and for the rerun's copy of it.
            is_taken[live_id] = !is_rerun;
        }
        while let Some((base_id, live_id)) = pending.pop_front() {
            // Lists shift in play, so only a named field says what its value is.
            let is_stable = |key: &Value| is_rerun || matches!(key, Value::Text(_));
            let mut children = base[base_id].corresponding_children(&live[live_id], is_stable);
            if let (Kind::Table(a), Kind::Table(b)) = (&base[base_id], &live[live_id])
                && self.rebuilt.contains(&live_id)
            {
                children.extend(equal_items(base, a, live, b));
            }
            for (from, to) in children {
                if self.live_of[from].is_none() && !is_taken[to] && are_compatible(from, to) {
                    self.live_of[from] = Some(to);
                    is_taken[to] = true;
                    if !is_rerun {
                        self.rebuilt.insert(to);
                    }
                    pending.push_back((from, to));
                }
            }
        }
    }
}

/// Matches, in order, the tables of a base list and of its rebuilt list that have the same primitive fields.
fn equal_items(base: &Graph, base_list: &Table, live: &Graph, live_list: &Table) -> Vec<(Id, Id)> {
    fn fields<'a>(graph: &'a Graph, item: &Value) -> Option<Vec<&'a (Value, Value)>> {
        let entries = graph.table(item)?.entries.iter();
        Some(entries.filter(|(key, value)| key.is_primitive() && value.is_primitive()).collect())
    }
    let mut items = Matcher::new(base_list.sequence(), live_list.sequence());
    items.match_by_keys(Counts::Any, |item| fields(base, item), |item| fields(live, item));
    items.matched.iter().filter_map(|(from, to)| from.id().zip(to.id())).collect()
}

/// The keys of the fields that play may change. `self.kind = kind` and `{ kind = "elf" }` do not count, as they only
/// say what a new object is.
fn mutable_fields(code: &Code) -> FxHashSet<Value> {
    let mut keys = FxHashSet::default();
    let functions = code.functions.values().filter(|prototype| prototype.parent.is_some());
    for group in functions.flat_map(|prototype| &prototype.decompiled().groups) {
        for store in &group.stores {
            let is_initial = match store.value {
                Expr::Local { is_parameter, .. } => is_parameter,
                Expr::Constant(_) => group.target == Target::Constructor,
                _ => false,
            };
            if !is_initial && let Expr::Constant(key) = &store.place {
                keys.insert(key.clone());
            }
        }
    }
    keys
}

/// For two reruns of a module: removes from `edited` the functions that the author has deleted.
///
/// If `function Bat.cry() end` is deleted, the edited rerun still finds the game's own `cry` in `Bat`, so it would look
/// unchanged. Two things give it away. Only the base has its prototype. And the base rerun put a new closure in that
/// field, which proves that this module is what defines it.
pub fn drop_leftovers(base: &Version, edited: &mut Version) {
    let mut serials_of_stale = FxHashMap::default();
    for (id, prototype, _) in edited.graph.closures() {
        if base.code.functions.contains_key(&prototype)
            && !edited.code.functions.contains_key(&prototype)
        {
            serials_of_stale.insert(Value::Object(id), edited.graph.objects[id].serial);
        }
    }
    let base_of = base.graph.find_serials(&edited.graph.serials());
    for (id, base_id) in matched(&base_of) {
        let Kind::Table(table) = &mut edited.graph.objects[id].kind else { continue };
        table.entries.retain(|(key, value)| {
            let Some(&serial) = serials_of_stale.get(value) else { return true };
            let in_base = base.graph.field(&Value::Object(base_id), key).id();
            !key.is_primitive() || in_base.is_none_or(|id| base.graph.objects[id].serial == serial)
        });
    }
}
