//! Which live object each object of the old set-up has become.

use std::cell::LazyCell;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Version;
use crate::lua::graph::{Graph, Id, Kind, Table, Value, same_places};
use crate::reload::code::Code;
use crate::reload::reading::{Expr, Target};

/// How the old version's objects are found in the game.
#[derive(Clone, Copy)]
pub enum Anchors<'a> {
    /// By id, the serial that each has there.
    SetUp(&'a [Option<u64>]),
    /// Both versions were run in the game itself, and so share its objects and their serials.
    Rerun,
}

pub struct Identities {
    /// By id in the old version.
    pub live_of: Vec<Option<Id>>,
    /// The live objects that the game has put in the place of the old version's, as `player = {...}` does
    /// in play. Their values are the game's, so an edit reaches only those that are still as they began.
    pub stand_ins: FxHashSet<Id>,
    /// Pairs of old and new ids that are one object.
    pub certain: Vec<(Id, Id)>,
}

pub fn find(old: &Version, new: &Graph, live: &Graph, anchors: Anchors) -> Identities {
    let own: Vec<_> = old.graph.objects.iter().map(|object| Some(object.serial)).collect();
    let (serials, is_rerun) = match anchors {
        Anchors::SetUp(serials) => (serials, false),
        Anchors::Rerun => (&own[..], true),
    };
    let mut live_of = by_serial(serials, live);
    let mut certain = Vec::new();
    if is_rerun {
        let in_new = by_serial(&own, new).into_iter().enumerate();
        certain.extend(in_new.filter_map(|(was, is)| live_of[was].and(Some((was, is?)))));
    }
    let stand_ins = add_stand_ins(old, live, &mut live_of, is_rerun);
    Identities { live_of, stand_ins, certain }
}

/// For each of these serials, the object of `graph` that has it, if that is still there.
fn by_serial(serials: &[Option<u64>], graph: &Graph) -> Vec<Option<Id>> {
    let ids: FxHashMap<u64, Id> =
        graph.objects.iter().enumerate().map(|(id, it)| (it.serial, id)).collect();
    serials.iter().map(|serial| ids.get(&(*serial)?).copied()).collect()
}

/// Lets what the game holds in an object's place stand in for it, if that is the same thing made anew.
///
/// If `is_rerun`, `old` has fresh copies of the game's own objects. Those are no stand-ins, and any place
/// will do for them.
fn add_stand_ins(
    old: &Version,
    live: &Graph,
    live_of: &mut [Option<Id>],
    is_rerun: bool,
) -> FxHashSet<Id> {
    let (changing, old) = (LazyCell::new(|| changing_fields(&old.code)), &old.graph);
    let known = live_of.iter().enumerate().filter_map(|(id, live)| Some((id, (*live)?)));
    let mut pending: VecDeque<_> = known.collect();
    let (mut taken, mut stand_ins) = (vec![false; live.objects.len()], FxHashSet::default());
    pending.iter().for_each(|(_, id)| taken[*id] = !is_rerun);
    // Two tables are different things if they differ in a function, or in a field that no code changes.
    let is_another = |was: &Table, is: &Table| {
        was.entries.iter().any(|(key, value)| {
            match (old.function(value), live.function(is.get(key))) {
                (Some(was), Some(is)) => was != is,
                _ => {
                    matches!(key, Value::Text(_))
                        && value.id().is_none()
                        && value != is.get(key)
                        && !changing.contains(key)
                }
            }
        })
    };
    while let Some((holder, live_holder)) = pending.pop_front() {
        let (was, is) = (&old.objects[holder].kind, &live.objects[live_holder].kind);
        let mut places = same_places(was, is);
        if !is_rerun {
            places.retain(|(key, ..)| matches!(key, None | Some(Value::Text(_))));
        }
        if let (Kind::Table(was), Kind::Table(is), true) =
            (was, is, stand_ins.contains(&live_holder))
        {
            places.extend(equal_items([old, live], [was, is]).map(|(was, is)| (None, was, is)));
        }
        for (was, is) in places.iter().filter_map(|(_, was, is)| was.id().zip(is.id())) {
            let fits = || match (&old.objects[was].kind, &live.objects[is].kind) {
                (Kind::Closure { function: was, .. }, Kind::Closure { function: is, .. }) => {
                    was == is
                }
                (Kind::Table(was), Kind::Table(is)) => is_rerun || !is_another(was, is),
                (was, is) => std::mem::discriminant(was) == std::mem::discriminant(is),
            };
            if live_of[was].is_none() && !taken[is] && fits() {
                (live_of[was], taken[is]) = (Some(is), true);
                stand_ins.extend((!is_rerun).then_some(is));
                pending.push_back((was, is));
            }
        }
    }
    stand_ins
}

/// The tables of an old list and of its stand-in that have the same plain fields.
fn equal_items<'a>(
    graphs: [&'a Graph; 2],
    lists: [&'a Table; 2],
) -> impl Iterator<Item = (Value, Value)> {
    let fields = |graph: &'a Graph, item: &Value| {
        Some(
            graph
                .table(item)?
                .entries
                .iter()
                .filter(|(key, value)| key.id().or(value.id()).is_none())
                .collect::<Vec<_>>(),
        )
    };
    let mut live = FxHashMap::<_, Vec<_>>::default();
    for (_, item) in lists[1].sequence().iter().rev() {
        live.entry(fields(graphs[1], item)).or_default().push(item.clone());
    }
    let items = lists[0].sequence().iter();
    items.filter_map(move |(_, item)| {
        Some((item.clone(), live.get_mut(&Some(fields(graphs[0], item)?))?.pop()?))
    })
}

/// The fields that play may change: some function stores in them, and not just a parameter, or a
/// literal in a constructor.
fn changing_fields(code: &Code) -> FxHashSet<Value> {
    let is_top_level = |id: &u64| code.chunks.iter().any(|chunk| chunk.root == *id);
    let functions = code.functions.iter().filter(|(id, _)| !is_top_level(id));
    let groups = functions.flat_map(|(_, function)| &function.reading().groups);
    let stores =
        groups.flat_map(|group| group.stores.iter().map(move |store| (&group.target, store)));
    let changes = stores.filter_map(|(target, store)| match (target, &store.value, &store.place) {
        (_, Expr::Local { is_parameter: true, .. }, _) | (Target::New, Expr::Constant(_), _) => {
            None
        }
        (.., Expr::Constant(key)) => Some(key.clone()),
        _ => None,
    });
    changes.collect()
}
