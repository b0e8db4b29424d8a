//! The top-level locals of a cart and its modules, by name. Lua keeps only those that some function uses, so each
//! is reached as an upvalue of such a function. Finding them allocates nothing in Lua.

use std::collections::BTreeMap;

use mlua::ffi::lua_State;
use rustc_hash::FxHashMap;

use super::capture::{HeapView, capture};
use super::graph::{Home, Id, Text};
use super::host::Host;
use super::layout::{LuaClosure, SERIAL_TOP_CELL, TValue, cw_hosting};
use super::names::{object, upvalue_names};
use super::outline::Declaration;
use super::probe::{TopLocal, TopLocals};
use super::program::Source;

/// The top-level locals of this name, oldest first, each with a function that uses it.
///
/// # Safety
/// `lua` belongs to a [`Vm`](super::Vm) and stands still. The functions hold until it next runs.
pub unsafe fn top_locals_named(lua: *mut lua_State, name: &[u8]) -> Vec<(TopLocal, TValue)> {
    // SAFETY: the caller says so.
    unsafe {
        let with_user = |local: TopLocal| {
            let user = object(lua, local.user)?;
            upvalue_names(user).any(|it| it == name).then_some((local, user))
        };
        let find = || {
            let known = top_locals(lua).by_name.get(name).cloned().unwrap_or_default();
            known.into_iter().map(with_user).collect::<Option<Vec<_>>>()
        };
        let found = find().or_else(|| {
            // A function has gone, but others may still use its local.
            Host::of(lua).probes.top_locals = None;
            find()
        });
        found.unwrap_or_default()
    }
}

/// In order.
///
/// # Safety
/// As for [`top_locals_named`].
pub unsafe fn top_local_names(lua: *mut lua_State) -> Vec<Text> {
    // SAFETY: the caller says so.
    unsafe { top_locals(lua) }.by_name.keys().cloned().collect()
}

unsafe fn top_locals<'a>(lua: *mut lua_State) -> &'a TopLocals {
    // SAFETY: the caller says so, and the host is borrowed anew after the search.
    unsafe {
        let cells_made = (*cw_hosting(lua)).counts[SERIAL_TOP_CELL as usize];
        let cart = Source::Cart(Host::of(lua).program.cart.clone());
        let known = Host::of(lua).probes.top_locals.take();
        let known = known.filter(|it| it.cells_made == cells_made && it.cart.is(&cart));
        let known = known.unwrap_or_else(|| TopLocals { cells_made, cart, by_name: search(lua) });
        Host::of(lua).probes.top_locals.insert(known)
    }
}

unsafe fn search(lua: *mut lua_State) -> BTreeMap<Text, Vec<TopLocal>> {
    // SAFETY: the caller says so.
    let (HeapView { graph, places }, Host { probes, program, .. }) =
        unsafe { (capture(lua), Host::of(lua)) };
    // SAFETY: Lua has not run since the capture.
    let code_of = |closure: Id| unsafe { &*(*places[closure].pointer::<LuaClosure>()).code };
    // The oldest function that uses a local is the likeliest to be there at other times too.
    let mut closures: Vec<_> =
        graph.closures().filter(|(closure, ..)| !code_of(*closure).is_typed()).collect();
    closures.sort_by_key(|(closure, ..)| graph.objects[*closure].serial);
    let mut users = FxHashMap::<Id, Vec<Id>>::default();
    for (closure, _, cells) in closures {
        cells.iter().for_each(|(_, cell)| users.entry(*cell).or_default().push(closure));
    }
    // A build wraps the cart's code in a block, which hides its locals from the end of the chunk.
    let is_built = program.cart.times_built() > 0;

    let mut by_name = BTreeMap::<Text, Vec<TopLocal>>::new();
    for (Home { chunk, name }, cell) in graph.top_locals() {
        let Some(users) = users.get(&cell) else { continue };
        let source = program.source_of(code_of(users[0]));
        let outline = source.as_ref().map(|source| probes.outline_of(source));
        let declaration = outline.as_ref().and_then(|outline| {
            users.iter().find_map(|user| outline.outer_local(outline.find(code_of(*user))?, name))
        });
        // Every chunk has this upvalue without declaring it.
        if **name == *b"_ENV" && declaration.is_none() {
            continue;
        }
        let is_of_cart = matches!(source, Some(Source::Cart(_)));
        let is_visible_at_end = declaration.is_none()
            || is_of_cart && is_built
            || declaration == outline.and_then(|outline| outline.final_local(name));
        let user = graph.objects[users[0]].serial;
        let local = TopLocal {
            chunk: chunk.clone(),
            user,
            declaration,
            is_of_cart,
            is_visible_at_end,
            is_chosen: false,
        };
        by_name.entry(name.clone()).or_default().push(local);
    }
    by_name.values_mut().for_each(choose_named);
    by_name
}

/// Gives the name to one local of each chunk: the newest that is final, or else one that has no rival.
fn choose_named(locals: &mut Vec<TopLocal>) {
    let mut by_chunk = FxHashMap::<Text, Vec<usize>>::default();
    let mut times_declared = FxHashMap::<(Text, Option<Declaration>), usize>::default();
    for (index, local) in locals.iter().enumerate() {
        by_chunk.entry(local.chunk.clone()).or_default().push(index);
        *times_declared.entry((local.chunk.clone(), local.declaration)).or_default() += 1;
    }
    for rivals in by_chunk.into_values() {
        let newest_final = rivals.iter().copied().rfind(|&index| locals[index].is_visible_at_end);
        if let Some(index) = newest_final.or((rivals.len() == 1).then_some(rivals[0])) {
            locals[index].is_chosen = true;
        }
    }
    // A loop makes its locals anew in each turn, and nothing tells which turn's is meant.
    locals.retain(|it| it.is_chosen || times_declared[&(it.chunk.clone(), it.declaration)] == 1);
}
