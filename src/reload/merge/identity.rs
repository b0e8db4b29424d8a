//! Which live object each object of the old top level has become.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::lua::graph::{Graph, Id, Kind, Value, same_places};

/// For each of these serials, the live object that has it, if that is still there.
pub fn by_serial(serials: impl Iterator<Item = Option<u64>>, live: &Graph) -> Vec<Option<Id>> {
    let ids: FxHashMap<u64, Id> =
        live.objects.iter().enumerate().map(|(id, object)| (object.serial, id)).collect();
    serials.map(|serial| ids.get(&serial?).copied()).collect()
}

/// Lets what the game holds in an object's place stand in for it, as after `player = {...}` in play.
///
/// If `is_rerun`, `old` has fresh copies of objects that the game holds, so any place will do.
/// Otherwise only named ones do, and only objects made in play can stand in.
pub fn add_stand_ins(old: &Graph, live: &Graph, live_of: &mut [Option<Id>], is_rerun: bool) {
    let mut taken = vec![false; live.objects.len()];
    let mut pending: VecDeque<_> =
        live_of.iter().enumerate().filter_map(|(id, live)| Some((id, (*live)?))).collect();
    for (_, id) in pending.iter().filter(|_| !is_rerun) {
        taken[*id] = true;
    }
    while let Some((was, is)) = pending.pop_front() {
        for (key, was, is) in same_places(&old.objects[was].kind, &live.objects[is].kind) {
            let Some((was, is)) = was.id().zip(is.id()) else { continue };
            let fits = match (&old.objects[was].kind, &live.objects[is].kind) {
                (Kind::Closure { function: was, .. }, Kind::Closure { function: is, .. }) => {
                    was == is
                }
                (was, is) => std::mem::discriminant(was) == std::mem::discriminant(is),
            };
            let is_named = matches!(key, None | Some(Value::Text(_)));
            if fits && (is_named || is_rerun) && live_of[was].is_none() && !taken[is] {
                (live_of[was], taken[is]) = (Some(is), true);
                pending.push_back((was, is));
            }
        }
    }
}
