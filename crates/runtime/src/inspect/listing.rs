//! Values as a person sees them, and what is inside each: the rows of an editor's variables view.

use mlua::ffi;

use super::Inspector;
use super::resolve::{Binding, Scope};
use super::variables::{ContainerKind, Key, Variable, container_of, serial};
use crate::lua::console_functions;
use crate::lua::layout::{TValue, Table, tag};
use crate::lua::names::{raw_field, upvalue_names};
use crate::lua::show::{Style, entries, is_name, show_key, sort_entries, type_name};
use crate::lua::stack::{Call, calls_in};
use crate::lua::top_locals::top_local_names;

const LUAS_FUNCTIONS: &str = "assert collectgarbage error getmetatable ipairs load next pairs pcall rawequal \
                              rawget rawlen rawset require select setmetatable tonumber tostring type xpcall";
const LUAS_TABLES: &str = "_G coroutine debug math package string table";
/// How far completion follows `__index` from one table to the next.
const MOST_ANCESTORS: usize = 16;

/// Something with variables in it: a table, a function, a coroutine or a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Container {
    pub(super) kind: ContainerKind,
    /// An expression for it that a field may follow.
    pub(super) path: Option<String>,
    /// If it may exist only because a snippet has made it.
    pub(super) made_by: Option<MadeBy>,
}

/// A snippet that was undone, and must run again for its values to be there.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct MadeBy {
    pub text: String,
    pub is_read_only: bool,
}

impl Container {
    /// The globals, without those of Lua and the console.
    pub const GLOBALS: Self = Self::of(ContainerKind::Globals);
    /// The top-level locals that some function uses, of all files.
    pub const TOP_LEVEL: Self = Self::of(ContainerKind::TopLevel);

    /// The locals of a call.
    pub(crate) fn locals_of(call: &Call) -> Self {
        Self::of(container_of(call))
    }

    /// The upvalues of a call's function.
    pub(crate) fn upvalues_of(call: &Call) -> Self {
        Self::of(ContainerKind::Object(serial(&call.function()).unwrap_or_default()))
    }

    const fn of(kind: ContainerKind) -> Self {
        Self { kind, path: None, made_by: None }
    }
}

/// A value as text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shown {
    /// The variable's name or key, which no other of its container has. Empty for the value of an expression.
    pub name: String,
    /// It holds no control character but line ends.
    pub text: String,
    /// As Lua's `type` gives it.
    pub kind: &'static str,
    /// What there is to see inside it.
    pub inside: Option<Container>,
    /// For a table, how many rows it lists.
    pub size: Option<Size>,
    /// Where it is kept, to set it or to watch it.
    pub variable: Option<Variable>,
    /// What gives this value in the scope in which it was listed, if anything does.
    pub expression: Option<String>,
}

impl Shown {
    /// Whether Lua would take it as true.
    pub(crate) fn is_true(&self) -> bool {
        self.kind != "nil" && (self.kind, &*self.text) != ("boolean", "false")
    }

    fn reached_by(mut self, expression: Option<String>) -> Self {
        if let Some(container) = &mut self.inside {
            container.path.clone_from(&expression);
        }
        Self { expression, ..self }
    }
}

/// How many rows a table has in each [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub indexed: usize,
    pub named: usize,
}

/// Some of a container's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The indexed ones, and then the named ones.
    All,
    /// A table's entries whose keys are integers.
    Indexed,
    /// The others.
    Named,
}

/// A stretch of a container's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    /// Which rows count.
    pub part: Part,
    /// How many of those are passed over.
    pub start: usize,
    /// The most that are listed.
    pub count: usize,
}

impl Page {
    /// Every row.
    pub const ALL: Self = Self { part: Part::All, start: 0, count: usize::MAX };

    fn of<T>(self, indexed: Vec<T>, named: Vec<T>) -> impl Iterator<Item = T> {
        let (indexed, named) = match self.part {
            Part::All => (indexed, named),
            Part::Indexed => (indexed, Vec::new()),
            Part::Named => (Vec::new(), named),
        };
        indexed.into_iter().chain(named).skip(self.start).take(self.count)
    }
}

/// A row of a table, before it is shown.
enum Row {
    /// `place` counts the named entries, to tell apart keys that look alike.
    Entry {
        key: TValue,
        value: TValue,
        place: usize,
    },
    Metatable(TValue),
}

impl Inspector<'_> {
    pub(super) fn shown(self, value: &TValue, style: Style) -> Shown {
        // SAFETY: the value is alive.
        let has_inside = matches!(value.tag, tag::TABLE | tag::THREAD)
            || unsafe { upvalue_names(*value) }.any(|it| it != b"_ENV");
        let inside =
            serial(value).filter(|_| has_inside).map(ContainerKind::Object).map(Container::of);
        let size = (value.tag == tag::TABLE).then(|| {
            let (indexed, all) =
                self.raw_entries(*value).fold((0, 0), |(indexed, all), (key, _)| {
                    (indexed + usize::from(key.tag == tag::INTEGER), all + 1)
                });
            Size {
                indexed,
                named: all - indexed + usize::from(self.raw_metatable(*value).is_some()),
            }
        });
        let (text, kind) = (self.show(value, style), type_name(value));
        Shown { text, kind, inside, size, ..Shown::default() }
    }

    /// Nothing if it is no table.
    fn raw_entries(self, table: TValue) -> impl Iterator<Item = (TValue, TValue)> {
        // SAFETY: the table is alive.
        (table.tag == tag::TABLE)
            .then(|| unsafe { entries(&*table.pointer()) })
            .into_iter()
            .flatten()
    }

    pub(super) fn raw_metatable(self, table: TValue) -> Option<TValue> {
        // SAFETY: the table is alive.
        let metatable =
            (table.tag == tag::TABLE).then(|| unsafe { (*table.pointer::<Table>()).metatable })?;
        (!metatable.is_null()).then(|| TValue::object(metatable.cast(), tag::TABLE))
    }

    /// What is in `container`, in order, with expressions that hold in `scope`.
    pub fn list(self, container: &Container, scope: Scope, page: Page) -> Vec<Shown> {
        let rows = match container.kind {
            ContainerKind::Call { .. } => {
                self.find_call(container.kind).map(|call| self.locals(call, Some(scope)))
            }
            ContainerKind::TopLevel => Some(self.top_level(scope)),
            ContainerKind::Globals => return self.cart_globals(scope, page),
            ContainerKind::Object(serial) => match self.object(serial) {
                Some(table) if table.tag == tag::TABLE => {
                    let rows = self.rows(table, page, |_| true);
                    return rows
                        .map(|row| self.show_row(table, row, container.path.as_deref()))
                        .collect();
                }
                Some(thread) if thread.tag == tag::THREAD => {
                    // SAFETY: the coroutine is alive.
                    let call =
                        unsafe { calls_in(thread.pointer()) }.find(|call| call.code().is_some());
                    call.map(|call| self.locals(call, None))
                }
                function => function.map(|it| self.upvalues(it, container.path.as_deref(), scope)),
            },
        };
        page.of(Vec::new(), rows.unwrap_or_default()).collect()
    }

    fn show_variable(self, name: String, variable: Variable, expression: Option<String>) -> Shown {
        let shown = self.shown(&self.value(&variable), Style::GLANCE);
        Shown { name, variable: Some(variable), ..shown }.reached_by(expression)
    }

    /// Without a scope the call is a suspended coroutine's, whose locals no expression names.
    fn locals(self, call: Call, scope: Option<Scope>) -> Vec<Shown> {
        let locals: Vec<_> = call.locals().collect();
        let is_hidden = |n: usize| locals[n + 1..].iter().any(|later| later.name == locals[n].name);
        let visible = (0..locals.len()).filter(|&n| !is_hidden(n)).map(|n| &locals[n]);
        let named = visible.map(|local| {
            let name = String::from_utf8_lossy(local.name).into_owned();
            let variable = Variable::new(container_of(&call), Key::Local(local.index));
            let expression = scope.and_then(|scope| self.spelling(&variable, &name, scope));
            self.show_variable(name, variable, expression)
        });
        let varargs = (1..=call.varargs().map_or(0, |slots| slots.len())).map(|n| {
            let variable = Variable::new(container_of(&call), Key::Vararg(n - 1));
            self.show_variable(
                format!("...[{n}]"),
                variable,
                scope.map(|_| format!("(select({n}, ...))")),
            )
        });
        named.chain(varargs).collect()
    }

    fn upvalues(self, function: TValue, path: Option<&str>, scope: Scope) -> Vec<Shown> {
        // SAFETY: the function is alive.
        let names =
            unsafe { upvalue_names(function) }.zip(1..).filter(|(name, _)| *name != b"_ENV");
        let show = |(name, number): (&[u8], usize)| {
            let variable = Variable::upvalue(function, name);
            let name = String::from_utf8_lossy(name).into_owned();
            let by_number = || Some(format!("(select(2, debug.getupvalue({}, {number})))", path?));
            let expression = self.spelling(&variable, &name, scope).or_else(by_number);
            self.show_variable(name, variable, expression)
        };
        names.map(show).collect()
    }

    /// Those that go by their plain names in `scope` come first, and then the others file by file.
    fn top_level(self, scope: Scope) -> Vec<Shown> {
        let mut rows = Vec::new();
        for name in self.top_local_names() {
            for local in self.named_locals(&name) {
                let Some(spelling) = self.spelling(&local.variable, &name, scope) else { continue };
                rows.push(self.show_variable(spelling.clone(), local.variable, Some(spelling)));
            }
        }
        rows.sort_by_cached_key(|row| (row.name.contains("::"), row.name.clone()));
        rows
    }

    fn top_local_names(self) -> Vec<String> {
        // SAFETY: the state stands still.
        let names = unsafe { top_local_names(self.lua) };
        names
            .iter()
            .map(|name| String::from_utf8_lossy(name).into())
            .filter(|it| it != "_ENV")
            .collect()
    }

    fn cart_globals(self, scope: Scope, page: Page) -> Vec<Shown> {
        let is_carts = |(key, value): &_| !self.as_name(key).is_some_and(|it| is_given(&it, value));
        let show = |row| {
            let shown = self.show_row(self.globals(), row, Some("_G"));
            if !is_name(shown.name.as_bytes()) {
                return shown;
            }
            let expression = self.global_spelling(&shown.name, scope);
            shown.reached_by(Some(expression))
        };
        self.rows(self.globals(), page, is_carts).map(show).collect()
    }

    fn rows(
        self,
        table: TValue,
        page: Page,
        is_listed: impl FnMut(&(TValue, TValue)) -> bool,
    ) -> impl Iterator<Item = Row> {
        let (indexed, named) =
            self.raw_entries(table).filter(is_listed).partition(|(key, _)| key.tag == tag::INTEGER);
        let [indexed, mut named] = [indexed, named].map(|mut entries: Vec<_>| {
            // SAFETY: the table is alive, and so is all that is in it.
            unsafe { sort_entries(&mut entries, usize::MAX) };
            let row = |((key, value), place)| Row::Entry { key, value, place };
            entries.into_iter().zip(1..).map(row).collect::<Vec<_>>()
        });
        named.extend(self.raw_metatable(table).map(Row::Metatable));
        page.of(indexed, named)
    }

    fn show_row(self, table: TValue, row: Row, path: Option<&str>) -> Shown {
        let (key, value, place) = match row {
            Row::Entry { key, value, place } => (key, value, place),
            Row::Metatable(metatable) => {
                // SAFETY: the metatable is alive.
                let is_hidden =
                    unsafe { raw_field(self.lua, metatable, b"__metatable") }.tag != tag::NIL;
                let library = if is_hidden { "debug." } else { "" };
                let shown =
                    Shown { name: "(metatable)".into(), ..self.shown(&metatable, Style::GLANCE) };
                return shown.reached_by(path.map(|path| format!("{library}getmetatable({path})")));
            }
        };
        // SAFETY: the key is alive.
        let key_text = |style| unsafe { show_key(&key, style, Some(&self.host().program)) };
        let is_constant =
            matches!(key.basic_type(), ffi::LUA_TBOOLEAN | ffi::LUA_TNUMBER | ffi::LUA_TSTRING);
        let (short, whole) = (key_text(Style::GLANCE), is_constant.then(|| key_text(Style::WHOLE)));
        let name = if whole.as_ref() == Some(&short) { short } else { format!("{short} #{place}") };
        let expression = path.zip(whole).map(|(path, key)| match &*key {
            "[inf]" => format!("{path}[1/0]"),
            "[-inf]" => format!("{path}[-1/0]"),
            _ if key.starts_with('[') => format!("{path}{key}"),
            _ => format!("{path}.{key}"),
        });
        let container = ContainerKind::Object(serial(&table).unwrap_or_default());
        let variable = Some(Variable::new(container, Key::of(&key)));
        Shown { name, variable, ..self.shown(&value, Style::GLANCE) }.reached_by(expression)
    }

    fn as_name(self, key: &TValue) -> Option<String> {
        match Key::of(key) {
            Key::Name(name) if is_name(&name) => String::from_utf8(name).ok(),
            _ => None,
        }
    }

    /// The names that may follow `before`, which is empty or ends in `.`, `:` or `::`.
    pub(crate) fn names_after(self, before: &str, scope: Scope) -> Vec<String> {
        let is_local = |name: &str| !matches!(self.resolve(name, scope), Binding::Global);
        let mut names = self.top_local_names();
        if before.ends_with("::") {
            names.retain(|name| {
                matches!(self.resolve(&format!("{before}{name}"), scope), Binding::Local(_))
            });
            return names;
        }
        if let Some(table) = before.strip_suffix(['.', ':']) {
            let table = self.variable_named(table, scope).map(|variable| self.value(&variable));
            return table.map(|table| self.field_names(table)).unwrap_or_default();
        }
        names.retain(|name| is_local(name));
        if let Some(call) = self.call_of(scope) {
            // SAFETY: the function is running.
            let upvalues =
                unsafe { upvalue_names(call.function()) }.filter(|name| *name != b"_ENV");
            let own = call.locals().map(|local| local.name).chain(upvalues);
            names.extend(own.map(|name| String::from_utf8_lossy(name).into()));
        }
        names.extend(self.field_names(self.globals()));
        names
    }

    /// With those that the table inherits.
    fn field_names(self, table: TValue) -> Vec<String> {
        let parent = |table: &_| {
            // SAFETY: the metatable is alive.
            Some(unsafe { raw_field(self.lua, self.raw_metatable(*table)?, b"__index") })
        };
        let tables = std::iter::successors(Some(table), parent).take(MOST_ANCESTORS);
        tables
            .flat_map(|table| self.raw_entries(table))
            .filter_map(|(key, _)| self.as_name(&key))
            .collect()
    }
}

/// Whether a global still has the kind of value that every cart starts with.
fn is_given(name: &str, value: &TValue) -> bool {
    let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
    match value.tag {
        tag::BUILTIN | tag::C_CLOSURE => {
            is_among(LUAS_FUNCTIONS)
                || console_functions().any(|(known, _)| known.to_bytes() == name.as_bytes())
        }
        tag::TABLE => is_among(LUAS_TABLES),
        _ => name == "_VERSION",
    }
}
