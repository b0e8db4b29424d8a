//! Which variables differ between two games. It walks both heaps in step, from the globals, and runs no code.
//!
//! Objects are paired by the way to them: the old `hero` with the new `hero`, and then their fields by key. Top-level
//! locals are reached as the upvalues of functions, and paired by name.

use std::ffi::c_void;

use mlua::ffi;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::Versions;
use super::{NEW, OLD};
use crate::Inspector;
use crate::debug::pass::bits;
use crate::inspect::{Key, serial};
use crate::lua::layout::{
    CClosure, LuaClosure, Serial, TValue, Table, items, string_bytes, tag, upvalues,
};
use crate::lua::names::{globals, raw_field, raw_get, upvalue_names};
use crate::lua::outline::Shape;
use crate::lua::show::{Style, entries, show_key};
use crate::lua::stack::{Call, calls_in};

/// Where a value is kept, in a form that holds when a frame is played again.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The serial of a table, an upvalue or a coroutine.
    pub container: Serial,
    /// `None` for an upvalue, which has only one value.
    pub key: Option<Key>,
}

pub struct Difference {
    /// Such as `world.heroes[1].x`.
    pub path: String,
    pub slots: [Slot; 2],
    pub values: [String; 2],
    /// Whether one of the two is a function.
    is_code: bool,
    /// Tells later whether the values are still these.
    fingerprint: [u64; 2],
}

impl Difference {
    pub fn describe(&self) -> String {
        format!("{} is {}, was {}", self.path, self.values[NEW], self.values[OLD])
    }

    /// Functions are left out, as the edited lines tell of those.
    pub fn as_edit(&self) -> Option<String> {
        (!self.is_code).then(|| self.describe())
    }
}

#[derive(Default)]
pub struct HeapComparer {
    /// The old slots that differ because of the edit itself, with their fingerprints then.
    excused: FxHashMap<Slot, [u64; 2]>,
    /// One of those that play has changed since, and that still differs.
    pub moved_edit: Option<String>,
    /// How many values the last walk read.
    pub cost: usize,
    /// By the serials of two prototypes.
    same_functions: FxHashMap<[Serial; 2], bool>,
    /// By a side and a field's name: whether only that side's code has the name.
    own_words: FxHashMap<(usize, Vec<u8>), bool>,
}

/// How a value is reached from its container.
#[derive(Clone, Copy)]
enum Step<'a> {
    Field(TValue),
    /// With the serials of the two upvalues.
    Upvalue(&'a [u8], [Serial; 2]),
    /// A local of a suspended coroutine.
    Local(&'a [u8]),
    /// A metatable, or the coroutine of `coroutine.wrap`.
    Hidden,
}

/// Two objects that stand for each other.
struct Node<'a> {
    objects: [TValue; 2],
    parent: usize,
    step: Step<'a>,
}

struct Walk<'a> {
    comparer: &'a mut HeapComparer,
    games: [Inspector<'a>; 2],
    versions: &'a Versions,
    /// Those that have not been looked into yet are the queue. The first is of the globals.
    nodes: Vec<Node<'a>>,
    /// For each old object in `nodes`, the new one.
    partners: FxHashMap<*mut c_void, *mut c_void>,
    seen_upvalues: FxHashSet<Serial>,
    differences: Vec<Difference>,
}

impl HeapComparer {
    /// All but those that have been excused, the nearest to the globals first.
    pub fn differences(&mut self, games: [Inspector; 2], versions: &Versions) -> Vec<Difference> {
        self.cost = 0;
        let mut walk = Walk {
            comparer: self,
            games,
            versions,
            nodes: Vec::new(),
            partners: FxHashMap::default(),
            seen_upvalues: FxHashSet::default(),
            differences: Vec::new(),
        };
        // SAFETY: both states stand still, and all that is reached from their globals is alive.
        unsafe {
            let roots = games.map(|game| globals(game.lua));
            let packages =
                [OLD, NEW].map(|side| raw_field(games[side].lua, roots[side], b"package"));
            walk.compare(0, Step::Hidden, roots);
            // `package.loaded` leads to every module by a clumsy name, so it is left until all else has been seen.
            let is_put_off = packages.iter().all(|package| package.tag == tag::TABLE);
            if is_put_off {
                walk.partners.insert(packages[OLD].pointer(), packages[NEW].pointer());
            }
            let seen = walk.look_into_all(0);
            if is_put_off {
                let is_package = |(_, value): &(TValue, TValue)| {
                    value.tag == tag::TABLE && bits(value) == bits(&packages[OLD])
                };
                let (key, _) =
                    entries(&*roots[OLD].pointer()).find(is_package).expect("it was just found");
                walk.nodes.push(Node { objects: packages, parent: 0, step: Step::Field(key) });
                walk.look_into_all(seen);
            }
        }
        walk.differences
    }

    /// From now on these do not count.
    pub fn excuse(&mut self, differences: &[Difference]) {
        self.excused.extend(differences.iter().map(|it| (it.slots[OLD].clone(), it.fingerprint)));
    }
}

/// # Safety
/// Here and below, all values are alive.
#[inline]
unsafe fn is_same_plain(old: &TValue, new: &TValue) -> bool {
    // SAFETY: the tags say what the payloads are.
    unsafe {
        match (old.tag, new.tag) {
            (tag::INTEGER, tag::INTEGER) => old.payload.integer == new.payload.integer,
            (tag::INTEGER | tag::FLOAT, tag::INTEGER | tag::FLOAT) => {
                old.as_float() == new.as_float()
                    || old.as_float().is_nan() && new.as_float().is_nan()
            }
            (tag::SHORT_STRING, tag::SHORT_STRING) | (tag::LONG_STRING, tag::LONG_STRING) => {
                string_bytes(old.pointer()) == string_bytes(new.pointer())
            }
            _ => old.tag == new.tag && old.tag & tag::COLLECTABLE == 0 && bits(old) == bits(new),
        }
    }
}

fn fingerprint(value: &TValue) -> u64 {
    match Key::of(value) {
        Key::Name(text) => crc32fast::hash(&text).into(),
        _ => serial(value).unwrap_or_else(|| bits(value)),
    }
}

impl<'a> Walk<'a> {
    /// Goes on from node `next` until the queue is empty, and gives the number of nodes then.
    unsafe fn look_into_all(&mut self, mut next: usize) -> usize {
        while let Some(&Node { objects, .. }) = self.nodes.get(next) {
            // SAFETY: both objects are of the type that the tag says.
            unsafe {
                match objects[OLD].tag {
                    tag::TABLE => self.compare_tables(next, objects),
                    tag::CLOSURE => self.compare_upvalues(next, objects),
                    tag::THREAD => self.compare_locals(next, objects),
                    _ => {
                        let [old, new] =
                            objects.map(|closure| upvalues(closure.pointer::<CClosure>()));
                        // Only what `coroutine.wrap` holds is the game's. The rest is the library's own.
                        for (old, new) in
                            old.iter().zip(new).filter(|(old, _)| old.tag == tag::THREAD)
                        {
                            self.compare(next, Step::Hidden, [*old, *new]);
                        }
                    }
                }
            }
            next += 1;
        }
        next
    }

    unsafe fn compare_tables(&mut self, node: usize, objects: [TValue; 2]) {
        // SAFETY: both are tables.
        unsafe {
            let [old, new] = objects.map(|table| &*table.pointer::<Table>());
            let arrays = [old, new].map(|table| items(table.array, table.array_size));
            let nodes = [old, new].map(|table| items(table.nodes, 1usize << table.log_nodes));
            self.comparer.cost += arrays[OLD].len() + nodes[OLD].len();
            // The same history gives two tables the same layout, and then no key has to be looked up.
            let has_same_key = |(old, new): (
                &crate::lua::layout::Node,
                &crate::lua::layout::Node,
            )| match (old.value.tag, new.value.tag) {
                (tag::NIL, tag::NIL) => true,
                (tag::NIL, _) | (_, tag::NIL) => false,
                _ => {
                    is_same_plain(&old.key, &new.key)
                        || serial(&old.key).is_some_and(|it| Some(it) == serial(&new.key))
                }
            };
            let is_alike = arrays[OLD].len() == arrays[NEW].len()
                && nodes[OLD].len() == nodes[NEW].len()
                && nodes[OLD].iter().zip(nodes[NEW]).all(has_same_key);
            if is_alike {
                for (index, (old, new)) in (1..).zip(arrays[OLD].iter().zip(arrays[NEW])) {
                    if !is_same_plain(old, new) {
                        self.compare(node, Step::Field(TValue::integer(index)), [*old, *new]);
                    }
                }
                for (old, new) in nodes[OLD].iter().zip(nodes[NEW]) {
                    if !is_same_plain(&old.value, &new.value) {
                        self.compare(node, Step::Field(old.key), [old.value, new.value]);
                    }
                }
            } else {
                self.compare_by_key(node, objects);
            }
            let metatables =
                [old, new].map(|table| TValue::object(table.metatable.cast(), tag::TABLE));
            if !old.metatable.is_null() && !new.metatable.is_null() {
                self.compare(node, Step::Hidden, metatables);
            }
        }
    }

    /// An edit may shift every serial, so a key that is an object tells nothing of its counterpart, and is passed over.
    unsafe fn compare_by_key(&mut self, node: usize, tables: [TValue; 2]) {
        // SAFETY: both are tables. A string of one state is looked up in the other by its bytes.
        unsafe {
            for side in [OLD, NEW] {
                for (key, value) in
                    entries(&*tables[side].pointer()).filter(|(key, _)| serial(key).is_none())
                {
                    let other = match key.basic_type() {
                        ffi::LUA_TSTRING => raw_field(
                            self.games[1 - side].lua,
                            tables[1 - side],
                            string_bytes(key.pointer()),
                        ),
                        _ => raw_get(tables[1 - side], &key),
                    };
                    if side == OLD {
                        self.compare(node, Step::Field(key), [value, other]);
                    } else if other.tag == tag::NIL {
                        self.compare(node, Step::Field(key), [other, value]);
                    }
                }
            }
        }
    }

    unsafe fn compare_upvalues(&mut self, node: usize, closures: [TValue; 2]) {
        // SAFETY: both are Lua functions.
        unsafe {
            let names = closures.map(|closure| upvalue_names(closure).collect::<Vec<_>>());
            let cells = closures.map(|closure| upvalues(closure.pointer::<LuaClosure>()));
            let only_in = |side: usize| {
                let names = &names;
                (0..names[side].len()).filter(move |&n| !names[1 - side].contains(&names[side][n]))
            };
            for (old, name) in names[OLD].iter().enumerate() {
                self.comparer.cost += 1;
                if self.seen_upvalues.contains(&(*cells[OLD][old]).serial) {
                    continue;
                }
                // A name that the new code no longer has anywhere was renamed, if one that is as new has its place.
                let new = names[NEW].iter().position(|other| other == name).or_else(|| {
                    let new = only_in(NEW).nth(only_in(OLD).position(|n| n == old)?)?;
                    (self.is_own_word(OLD, name) && self.is_own_word(NEW, names[NEW][new]))
                        .then_some(new)
                });
                let Some(new) = new else { continue };
                let cells = [&*cells[OLD][old], &*cells[NEW][new]];
                self.seen_upvalues.insert(cells[OLD].serial);
                let step = Step::Upvalue(names[NEW][new], cells.map(|cell| cell.serial));
                self.compare(node, step, cells.map(|cell| *cell.value));
            }
        }
    }

    unsafe fn compare_locals(&mut self, node: usize, threads: [TValue; 2]) {
        // SAFETY: both are coroutines.
        unsafe {
            for (old, new) in calls_in(threads[OLD].pointer()).zip(calls_in(threads[NEW].pointer()))
            {
                for local in old.locals() {
                    let name = local.name;
                    let namesakes = |call: Call| call.locals().filter(move |it| it.name == name);
                    let nth = namesakes(old).take_while(|it| it.index != local.index).count();
                    if let Some(other) = namesakes(new).nth(nth) {
                        self.compare(node, Step::Local(local.name), [*local.slot, *other.slot]);
                    }
                }
            }
        }
    }

    unsafe fn compare(&mut self, parent: usize, step: Step<'a>, values: [TValue; 2]) {
        let [old, new] = &values;
        // SAFETY: the caller says so.
        if unsafe { is_same_plain(old, new) } {
            return;
        }
        if old.tag == new.tag && serial(old).is_some() {
            let is_same = match self.partners.get(&old.pointer()).copied() {
                Some(partner) => partner == new.pointer(),
                // SAFETY: as above.
                None if old.tag == tag::CLOSURE && !unsafe { self.is_same_function(values) } => {
                    false
                }
                None => {
                    self.partners.insert(old.pointer(), new.pointer());
                    self.nodes.push(Node { objects: values, parent, step });
                    true
                }
            };
            if is_same {
                return;
            }
        }
        // SAFETY: as above.
        unsafe { self.note_difference(parent, step, values) }
    }

    unsafe fn is_same_function(&mut self, closures: [TValue; 2]) -> bool {
        // SAFETY: both are Lua functions.
        let code = closures.map(|closure| unsafe { &*(*closure.pointer::<LuaClosure>()).code });
        *self.comparer.same_functions.entry(code.map(|code| code.serial)).or_insert_with(|| match [
            OLD, NEW,
        ]
        .map(|side| self.games[side].host().program.source_of(code[side]))
        {
            [Some(old), Some(new)] => {
                self.versions.may_be_same_function([old, new], code.map(Shape::of))
            }
            _ => true,
        })
    }

    /// Whether the code of one side has a word that the other's has not.
    fn is_own_word(&mut self, side: usize, word: &[u8]) -> bool {
        let is_own = || {
            self.versions.mentions(1 - side, word) == 0 && self.versions.mentions(side, word) > 0
        };
        *self.comparer.own_words.entry((side, word.into())).or_insert_with(is_own)
    }

    unsafe fn note_difference(&mut self, parent: usize, step: Step<'a>, values: [TValue; 2]) {
        let containers =
            || self.nodes[parent].objects.map(|object| serial(&object).unwrap_or_default());
        let (containers, key) = match step {
            Step::Field(key) => (containers(), Some(Key::of(&key))),
            Step::Local(name) => (containers(), Some(Key::Name(name.into()))),
            Step::Upvalue(_, serials) => (serials, None),
            Step::Hidden => return,
        };
        // A field that the edit has added, removed or renamed is in one version only, and tells nothing of the play.
        if let Some(Key::Name(name)) = &key
            && let Some(lacking) = values.iter().position(|value| value.tag == tag::NIL)
            && self.is_own_word(1 - lacking, name)
        {
            return;
        }
        let slots = containers.map(|container| Slot { container, key: key.clone() });
        let fingerprint = values.each_ref().map(fingerprint);
        match self.comparer.excused.get(&slots[OLD]) {
            Some(first) if *first == fingerprint || self.comparer.moved_edit.is_some() => {}
            // SAFETY: the caller says so.
            Some(_) => self.comparer.moved_edit = Some(unsafe { self.path(parent, step) }),
            None => self.differences.push(Difference {
                // SAFETY: as above.
                path: unsafe { self.path(parent, step) },
                slots,
                values: [OLD, NEW].map(|side| {
                    self.games[side].show(&values[side], Style { entries: 4, ..Style::GLANCE })
                }),
                is_code: values.iter().any(|value| value.basic_type() == ffi::LUA_TFUNCTION),
                fingerprint,
            }),
        }
    }

    /// An expression for a value, from the nearest variable that has a name.
    unsafe fn path(&self, mut parent: usize, mut step: Step<'a>) -> String {
        const MOST_STEPS: usize = 12;
        let mut parts = Vec::new();
        loop {
            let name = |name| String::from_utf8_lossy(name).into_owned();
            match step {
                _ if parts.len() == MOST_STEPS => parts.push("(...)".into()),
                Step::Upvalue(variable, _) | Step::Local(variable) => parts.push(name(variable)),
                Step::Hidden => parts.push(".(metatable)".into()),
                Step::Field(key) => {
                    // SAFETY: the key is alive.
                    let key = unsafe { show_key(&key, Style::GLANCE, None) };
                    parts.push(match (key.starts_with('['), parent) {
                        (true, 0) => format!("_G{key}"),
                        (true, _) | (false, 0) => key,
                        (false, _) => format!(".{key}"),
                    });
                }
            }
            if parent == 0 || !parts[parts.len() - 1].starts_with(['.', '[']) {
                return parts.into_iter().rev().collect();
            }
            Node { parent, step, .. } = self.nodes[parent];
        }
    }
}
