//! Lua's library and the console's functions, as far as names pass through them.

use std::rc::Rc;

use cartwheel_runtime::cart::DEFAULT_PACKAGE_PATH;

use super::graph::Graph;
use super::terms::{
    ANY_STRING, Builtin, Call, ESCAPED, GLOBALS, Key, NUMBER, Node, Object, PACKAGE, RESUMED,
    Request, Results, Site, Slot, Table, Text, UNKNOWN, Use, Values, YIELDED,
};

pub(super) const PACKAGE_PRELOAD: Table = Table(4);
pub(super) const PACKAGE_LOADED: Table = Table(5);
pub(super) const PACKAGE_SEARCHERS: Table = Table(6);
const TABLE: Table = Table(7);
const STRING: Table = Table(8);
const COROUTINE: Table = Table(9);
const MATH: Table = Table(10);
const DEBUG: Table = Table(11);

pub(super) const STRING_FUNCTIONS: [&str; 17] = [
    "byte", "char", "dump", "find", "format", "gmatch", "gsub", "len", "lower", "match", "pack",
    "packsize", "rep", "reverse", "sub", "unpack", "upper",
];

const FUNCTIONS: &[(Table, Builtin, &[&str])] = &[
    (GLOBALS, Builtin::Require, &["require"]),
    (GLOBALS, Builtin::Numeric, &["tonumber", "rawlen", "pmem", "time", "tstamp", "mouse"]),
    (GLOBALS, Builtin::Numeric, &["peek", "peek1", "peek2", "peek4", "mget", "pix", "btn", "btnp"]),
    (GLOBALS, Builtin::Identity, &["assert"]),
    (GLOBALS, Builtin::ToString, &["tostring"]),
    (GLOBALS, Builtin::Load, &["load", "loadstring"]),
    (PACKAGE, Builtin::SearchPath, &["searchpath"]),
    (GLOBALS, Builtin::Pcall, &["pcall"]),
    (GLOBALS, Builtin::Xpcall, &["xpcall"]),
    (GLOBALS, Builtin::Select, &["select"]),
    (GLOBALS, Builtin::Pairs, &["pairs"]),
    (GLOBALS, Builtin::Next, &["next"]),
    (GLOBALS, Builtin::Ipairs, &["ipairs"]),
    (GLOBALS, Builtin::SetMetatable, &["setmetatable"]),
    (GLOBALS, Builtin::GetMetatable, &["getmetatable"]),
    (GLOBALS, Builtin::RawGet, &["rawget"]),
    (GLOBALS, Builtin::RawSet, &["rawset"]),
    (GLOBALS, Builtin::Unpack, &["unpack"]),
    (TABLE, Builtin::Insert, &["insert"]),
    (TABLE, Builtin::Unpack, &["unpack", "remove"]),
    (TABLE, Builtin::Pack, &["pack"]),
    (TABLE, Builtin::Move, &["move"]),
    (TABLE, Builtin::Concat, &["concat"]),
    (COROUTINE, Builtin::Wrap, &["create", "wrap"]),
    (COROUTINE, Builtin::Pcall, &["resume"]),
    (COROUTINE, Builtin::Yield, &["yield"]),
];

const LIBRARIES: [(Table, &str, Table); 10] = [
    (GLOBALS, "_G", GLOBALS),
    (GLOBALS, "package", PACKAGE),
    (GLOBALS, "table", TABLE),
    (GLOBALS, "string", STRING),
    (GLOBALS, "coroutine", COROUTINE),
    (GLOBALS, "math", MATH),
    (GLOBALS, "debug", DEBUG),
    (PACKAGE, "preload", PACKAGE_PRELOAD),
    (PACKAGE, "loaded", PACKAGE_LOADED),
    (PACKAGE, "searchers", PACKAGE_SEARCHERS),
];

impl Graph {
    pub fn with_library() -> Self {
        let mut graph = Self::new();
        // These are left out of `Slot::All`, or each `_G[state](text)` would count as a `require(text)`.
        let mut define = |table, slot, object| {
            let node = graph.slot(table, slot);
            graph.hold(node, object);
        };
        for &(table, builtin, names) in FUNCTIONS {
            for &name in names {
                define(table, Slot::Named(name.into()), Object::Builtin(builtin));
            }
        }
        for name in STRING_FUNCTIONS {
            define(STRING, Slot::Named(name.into()), Object::Builtin(Builtin::String(name)));
        }
        for (table, name, library) in LIBRARIES {
            define(table, Slot::Named(name.into()), Object::Table(library));
        }
        define(MATH, Slot::Computed, Object::Builtin(Builtin::Numeric));
        define(DEBUG, Slot::Computed, Object::Builtin(Builtin::Opaque));

        let usual_path = graph.text(Text::Literal(DEFAULT_PACKAGE_PATH.into()));
        graph.flow_to_slot(usual_path, PACKAGE, Slot::Named("path".into()));
        graph.flow_to_slot(UNKNOWN, PACKAGE_LOADED, Slot::Computed);
        // `require` calls what is preloaded.
        let preloaded = graph.slot(PACKAGE_PRELOAD, Slot::All);
        graph.flow(preloaded, ESCAPED);
        for callback in ["MENU", "SCN", "BDR", "scanline"] {
            let callback = graph.slot(GLOBALS, Slot::Named(callback.into()));
            graph.call(callback, Values::any_number_of(NUMBER), Site::default());
        }
        graph
    }

    pub fn call_builtin(&mut self, builtin: Builtin, call: &Call) {
        let Call { callee, ref arguments, results, site } = *call;
        let [first, second, third] = [0, 1, 2].map(|index| arguments.get(index));
        let request = Request { callee, name: first, result: results.first, site };
        match builtin {
            Builtin::Require => self.requests.push(request),
            // A game that asks whether a module is there must get the same answer once built.
            Builtin::SearchPath => {
                let (result, site) = (self.node(), Site { is_protected: true, ..site });
                self.requests.push(Request { result, site, ..request });
                self.flow(ANY_STRING, results.first);
            }
            Builtin::Load => {
                self.loads.push(request);
                self.flow(UNKNOWN, results.first);
            }
            Builtin::Numeric => self.give(&Values::any_number_of(NUMBER), results),
            Builtin::Identity => self.give(arguments, results),
            Builtin::ToString => {
                let metatable = self.read(first, Slot::Metatable);
                let callee = self.read(metatable, Slot::Named("__tostring".into()));
                self.add_use(callee, Use::Metacall(Rc::new(Call { callee, ..call.clone() })));
                self.flow(first, results.first);
            }
            Builtin::Opaque => {
                arguments.all().for_each(|argument| self.flow(argument, ESCAPED));
                self.give(&Values::any_number_of(UNKNOWN), results);
            }
            Builtin::Pcall | Builtin::Xpcall => self.add_call(Call {
                callee: first,
                arguments: arguments.skip(if builtin == Builtin::Pcall { 1 } else { 2 }),
                results: Results { first: results.others, others: results.others },
                site: Site { is_protected: true, ..site },
            }),
            Builtin::Select => {
                for value in arguments.skip(1).all().chain([NUMBER]) {
                    self.give(&Values::any_number_of(value), results);
                }
            }
            Builtin::Pairs | Builtin::Ipairs => {
                let next =
                    if builtin == Builtin::Pairs { Builtin::Next } else { Builtin::NextItem };
                self.hold(results.first, Object::Builtin(next));
                self.flow(first, results.others);
            }
            Builtin::Next => {
                self.add_use(first, Use::Read { slot: Slot::Keys, into: results.first });
                self.add_use(first, Use::Read { slot: Slot::All, into: results.others });
            }
            Builtin::NextItem => {
                self.flow(NUMBER, results.first);
                self.add_use(first, Use::Read { slot: Slot::Items, into: results.others });
            }
            Builtin::SetMetatable => {
                self.add_use(first, Use::Attach { slot: Slot::Metatable, from: second });
                self.flow(first, results.first);
            }
            Builtin::GetMetatable => {
                self.add_use(first, Use::Read { slot: Slot::Metatable, into: results.first });
            }
            Builtin::RawGet | Builtin::Unpack => {
                let slot = if builtin == Builtin::RawGet { Slot::All } else { Slot::Items };
                let items = self.read(first, slot);
                self.give(&Values::any_number_of(items), results);
            }
            Builtin::RawSet => self.write(first, Key::Computed(second), third),
            Builtin::Insert => arguments.skip(1).all().for_each(|item| self.append(first, item)),
            Builtin::Pack => {
                let list = self.table();
                self.hold(results.first, Object::Table(list));
                arguments.all().for_each(|item| self.append(results.first, item));
            }
            Builtin::Move => {
                let items = self.read(first, Slot::Items);
                for list in [first, arguments.get(4)] {
                    self.append(list, items);
                    self.flow(list, results.first);
                }
            }
            Builtin::Concat => {
                let text = self.text(Text::Concatenated { list: first, separator: second });
                self.flow(text, results.first);
                self.close(results.first);
            }
            Builtin::Wrap => self.hold(results.first, Object::Builtin(Builtin::Resume(first))),
            Builtin::Yield => {
                arguments.all().for_each(|value| self.flow(value, YIELDED));
                self.give(&Values::any_number_of(RESUMED), results);
            }
            Builtin::Resume(body) => {
                arguments.all().for_each(|value| self.flow(value, RESUMED));
                self.give(&Values::any_number_of(YIELDED), results);
                self.add_call(Call { callee: body, ..call.clone() });
            }
            Builtin::String(function) => self.call_string_function(function, call),
            Builtin::Iterator(items) => self.give(&Values::any_number_of(items), results),
        }
    }

    pub fn call_string_function(&mut self, function: &'static str, call: &Call) {
        let made = self.text(Text::Made { function, arguments: call.arguments.clone() });
        self.close(call.results.first);
        if function == "gmatch" {
            self.hold(call.results.first, Object::Builtin(Builtin::Iterator(made)));
        } else {
            self.flow(made, call.results.first);
            // The second result of `gsub` is a count.
            self.flow(if function == "gsub" { NUMBER } else { made }, call.results.others);
        }
        if function == "gsub" {
            self.call(call.arguments.get(2), Values::any_number_of(ANY_STRING), call.site);
        }
    }

    fn append(&mut self, list: Node, item: Node) {
        self.write(list, Key::Computed(NUMBER), item);
    }
}
