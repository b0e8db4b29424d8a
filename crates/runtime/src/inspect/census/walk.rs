//! One walk over the heap for a [`Census`], breadth first, so that an object is known by its shortest path.

use std::collections::VecDeque;
use std::ffi::c_void;

use rustc_hash::FxHashSet;

use super::{Census, ROOT, Reading, Step, mix};
use crate::Inspector;
use crate::abi::SERIAL_STEP;
use crate::inspect::serial;
use crate::lua::layout::{
    CClosure, LuaClosure, SERIAL_TABLE, SERIAL_TOP_CELL, TString, TValue, Table, cw_hosting, items,
    string_bytes, tag, upvalues,
};
use crate::lua::names::{globals, raw_field};
use crate::lua::stack::calls_in;

/// A linked list would give paths without end.
const DEEPEST: u8 = 12;
/// A table with more names than this is a dictionary, and its further entries are added up as a list's are.
const MOST_FIELDS: u16 = 400;
/// A walk ends here, whatever is left.
const MOST_VALUES: usize = 4_000_000;

/// An object that is yet to be looked into.
#[derive(Clone, Copy)]
struct Visit {
    object: TValue,
    path: usize,
    /// A hash of the keys of the list elements that it is in.
    keys: u64,
    /// The visit that it was found in.
    from: usize,
}

pub(super) struct Walk<'a> {
    census: &'a mut Census,
    is_survey: bool,
    /// A path through a list comes last: the hero is `hero`, and not `enemies[*].target`.
    named: VecDeque<Visit>,
    listed: VecDeque<Visit>,
    /// A survey's visits so far. The last is under way.
    done: Vec<Visit>,
    /// The objects that a survey has met, and whether as a part of a list's first elements.
    seen: FxHashSet<(*mut c_void, bool)>,
    /// Each top-level local that a survey has met, with the visit that led to it.
    top_locals: Vec<(usize, usize)>,
}

impl Walk<'_> {
    pub fn run(census: &mut Census, game: Inspector, is_survey: bool) {
        // SAFETY: the state stands still, and all that is reached from its globals is alive.
        unsafe {
            let tables = (*cw_hosting(game.lua)).counts[SERIAL_TABLE];
            census.last_old_table.get_or_insert(tables * SERIAL_STEP);
            let root = globals(game.lua);
            let mut walk = Walk {
                census,
                is_survey,
                named: VecDeque::from([Visit { object: root, path: ROOT, keys: 0, from: 0 }]),
                listed: VecDeque::new(),
                done: Vec::new(),
                seen: FxHashSet::default(),
                top_locals: Vec::new(),
            };
            // `package.loaded` leads to every module by a clumsy name, so it is left until all else has been seen.
            let package = raw_field(game.lua, root, b"package");
            if is_survey {
                walk.seen.extend([root, package].map(|table| (table.pointer(), false)));
            }
            walk.visit_all();
            let step = Step::TopLocal(0);
            if package.tag == tag::TABLE
                && let Some(path) = walk.census.child(ROOT, step, is_survey, || "package".into())
            {
                walk.seen.remove(&(package.pointer(), false));
                walk.take(path, package, 0);
                walk.visit_all();
            }
            if is_survey {
                walk.census.note_changes();
                walk.keep_ways_to_top_locals();
            }
        }
    }

    /// A top-level local has a path of its own, but a look can reach it only through a function that uses it.
    fn keep_ways_to_top_locals(&mut self) {
        let paths = &mut self.census.paths;
        // From the last, as the way to one local may lead through an earlier one.
        for &(local, mut visit) in self.top_locals.iter().rev() {
            if paths[local].leads_to_change || paths[local].tally.is_some() {
                while visit != 0 {
                    paths[self.done[visit].path].leads_to_change = true;
                    visit = self.done[visit].from;
                }
            }
        }
    }

    /// # Safety
    /// Here and below, all values are alive.
    unsafe fn visit_all(&mut self) {
        while let Some(visit) = self.named.pop_front().or_else(|| self.listed.pop_front())
            && self.census.cost < MOST_VALUES
        {
            if self.is_survey {
                self.done.push(visit);
            }
            self.census.paths[visit.path].entered_in = self.census.walks;
            // SAFETY: the tag says what the object is.
            unsafe {
                match visit.object.tag {
                    tag::TABLE => self.visit_table(visit),
                    tag::CLOSURE => self.visit_upvalues(visit),
                    tag::THREAD => self.visit_locals(visit, visit.object),
                    _ => {
                        // Only what `coroutine.wrap` holds is the game's.
                        let held = upvalues(visit.object.pointer::<CClosure>()).first();
                        if let Some(thread) = held.filter(|held| held.tag == tag::THREAD) {
                            self.visit_locals(visit, *thread);
                        }
                    }
                }
            }
        }
    }

    #[inline]
    fn child(&mut self, parent: usize, step: Step, name: impl FnOnce() -> String) -> Option<usize> {
        self.census.child(parent, step, self.is_survey, name)
    }

    unsafe fn visit_table(&mut self, Visit { object, path, keys, .. }: Visit) {
        // SAFETY: it is a table, and the tags say what its keys are.
        unsafe {
            let table = &*object.pointer::<Table>();
            let (array, nodes) =
                (items(table.array, table.array_size), items(table.nodes, 1 << table.log_nodes));
            self.census.cost += nodes.len();
            let mut elements = None;
            let mut all_elements = |walk: &mut Self| {
                *elements
                    .get_or_insert_with(|| walk.child(path, Step::AllElements, || "[*]".into()))
            };
            for (index, value) in (1..=2).zip(array) {
                self.take_first_element(path, index, *value);
            }
            if !array.is_empty()
                && let Some(elements) = all_elements(self).filter(|&it| self.is_wanted(it))
            {
                self.census.cost += array.len();
                for (index, value) in (1..).zip(array) {
                    self.take(elements, *value, mix(keys, index));
                }
            }
            for node in nodes.iter().filter(|node| node.value.tag != tag::NIL) {
                if let Some(field) = self.field(path, &node.key) {
                    self.take(field, node.value, keys);
                } else if let Some(elements) = all_elements(self) {
                    if node.key.tag == tag::INTEGER {
                        self.take_first_element(path, node.key.payload.integer, node.value);
                    }
                    self.take(elements, node.value, mix(keys, hash_of_key(&node.key)));
                }
            }
            if !table.metatable.is_null()
                && let Some(child) = self.child(path, Step::Metatable, || ".(metatable)".into())
            {
                self.take(child, TValue::object(table.metatable.cast(), tag::TABLE), keys);
            }
        }
    }

    /// The path of an entry whose key is a name.
    #[inline]
    unsafe fn field(&mut self, path: usize, key: &TValue) -> Option<usize> {
        let string = key.pointer::<TString>();
        // SAFETY: the tag says that it is a string.
        let (hash, name) = (key.tag == tag::SHORT_STRING)
            .then(|| unsafe { ((*string).hash, string_bytes(string)) })?;
        let may_add = self.is_survey
            && name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
            && (path == ROOT || self.census.paths[path].children < MOST_FIELDS);
        self.census.child(path, Step::Name(hash), may_add, || text(name))
    }

    unsafe fn take_first_element(&mut self, list: usize, index: i64, value: TValue) {
        if matches!(index, 1 | 2)
            && !self.census.paths[list].is_sum
            && let Some(path) =
                self.child(list, Step::Element(index as u8), || format!("[{index}]"))
        {
            // SAFETY: the caller says so.
            unsafe { self.take(path, value, 0) }
        }
    }

    unsafe fn visit_upvalues(&mut self, Visit { object, path, keys, .. }: Visit) {
        // SAFETY: it is a Lua function.
        unsafe {
            let closure = object.pointer::<LuaClosure>();
            let code = &*(*closure).code;
            let names = items(code.upvalue_names, code.upvalue_count);
            self.census.cost += names.len();
            for (name, cell) in names.iter().map(|it| it.name).zip(upvalues(closure)) {
                let (Some(string), Some(cell)) = (name.as_ref(), cell.as_ref()) else { continue };
                let name = || text(string_bytes(name));
                if cell.serial % SERIAL_STEP != SERIAL_TOP_CELL {
                    if let Some(upvalue) = self.child(path, Step::Name(string.hash), name) {
                        self.take(upvalue, *cell.value, keys);
                    }
                    continue;
                }
                let step = Step::TopLocal(mix(hash_of_text(code.chunk()), string.hash.into()));
                if let Some(local) = self.child(ROOT, step, name)
                    && self.census.paths[local].read_in != self.census.walks
                {
                    if self.is_survey {
                        self.top_locals.push((local, self.done.len() - 1));
                    }
                    self.take(local, *cell.value, 0);
                }
            }
        }
    }

    unsafe fn visit_locals(&mut self, Visit { path, keys, .. }: Visit, thread: TValue) {
        // SAFETY: it is a coroutine that stands still.
        unsafe {
            for local in calls_in(thread.pointer()).flat_map(|call| call.locals()) {
                self.census.cost += 4;
                let step = Step::Name(hash_of_text(local.name) as u32);
                if let Some(child) = self.child(path, step, || text(local.name)) {
                    self.take(child, *local.slot, keys);
                }
            }
        }
    }

    #[inline]
    fn is_wanted(&self, path: usize) -> bool {
        let path = &self.census.paths[path];
        self.is_survey || path.leads_to_change || path.tally.is_some()
    }

    /// Adds a value to its path's reading, and has an object looked into later.
    #[inline]
    unsafe fn take(&mut self, index: usize, value: TValue, keys: u64) {
        if value.tag == tag::NIL || !self.is_wanted(index) {
            return;
        }
        let (walks, last_old_table) = (self.census.walks, self.census.last_old_table);
        let path = &mut self.census.paths[index];
        if std::mem::replace(&mut path.read_in, walks) != walks {
            path.reading = Reading::default();
        }
        // SAFETY: the caller says so.
        let (number, other) =
            unsafe { measure(&value, last_old_table.filter(|_| !path.is_in_list)) };
        if number != 0.0 || other != 0 {
            let reading = &mut path.reading;
            reading.number += number;
            reading.others = reading.others.wrapping_add(other);
            reading.layout = reading.layout.wrapping_add(mix(keys, number.to_bits() ^ other));
        }
        if !matches!(value.tag, tag::TABLE | tag::CLOSURE | tag::C_CLOSURE | tag::THREAD) {
            return;
        }
        path.has_objects |= other != 0;
        let is_new = self.is_survey && path.depth < DEEPEST && {
            // A list's first elements are walked twice: by their own paths, and with all the others.
            let (object, is_first) = (value.pointer(), path.is_in_list && !path.is_sum);
            !self.seen.contains(&(object, false)) && self.seen.insert((object, is_first))
        };
        if is_new || path.leads_to_change {
            let from = self.done.len().saturating_sub(1);
            let is_late = path.is_in_list || path.is_silent;
            let queue = if is_late { &mut self.listed } else { &mut self.named };
            queue.push_back(Visit { object: value, path: index, keys, from });
        }
    }
}

/// A value as a number, and as a hash of what a number cannot say. A table that is no younger than `last_old_table` is
/// told from others, as `scene = scenes.title` names a state.
#[inline]
unsafe fn measure(value: &TValue, last_old_table: Option<u64>) -> (f64, u64) {
    // SAFETY: the tag says what the payload is.
    unsafe {
        match value.tag {
            tag::INTEGER | tag::FLOAT if value.as_float().is_finite() => (value.as_float(), 0),
            tag::BOOLEAN => (f64::from(value.payload.boolean != 0), 0),
            tag::SHORT_STRING | tag::LONG_STRING => (0.0, hash_of_key(value)),
            tag::TABLE => {
                let table = &*value.pointer::<Table>();
                let is_set = |value: &&TValue| value.tag != tag::NIL;
                let array = items(table.array, table.array_size).iter();
                let nodes = items(table.nodes, 1 << table.log_nodes).iter().map(|it| &it.value);
                let entries = array.filter(is_set).count() + nodes.filter(is_set).count();
                let old = serial(value).filter(|&serial| Some(serial) <= last_old_table);
                (entries as f64, old.map_or(0, |serial| mix(serial, 1)))
            }
            tag::CLOSURE => (0.0, mix((*(*value.pointer::<LuaClosure>()).code).serial, 2)),
            other => (0.0, mix(other as u64, 3)),
        }
    }
}

#[inline]
unsafe fn hash_of_key(key: &TValue) -> u64 {
    // SAFETY: the tag says what the payload is.
    unsafe {
        match key.tag {
            tag::INTEGER => key.payload.integer as u64,
            tag::FLOAT => key.as_float().to_bits(),
            tag::SHORT_STRING => mix((*key.pointer::<TString>()).hash.into(), 4),
            tag::LONG_STRING => hash_of_text(string_bytes(key.pointer())),
            _ => 0,
        }
    }
}

fn hash_of_text(text: &[u8]) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, text)
}

fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
