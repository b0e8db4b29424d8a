//! Variables and fields, named so that the names hold in every playing of the same frames.

use mlua::ffi;

use super::here::Here;
use crate::cart::tokens::code_tokens;
use crate::lua::console_functions;
use crate::lua::layout::{
    Cell, LuaClosure, Serial, TValue, Table, cw_serial, peek, push, string_bytes, tag, upvalues,
};
use crate::lua::names::{globals, object, raw_field, top_local, top_local_names, upvalue_names};
use crate::lua::show::{Style, entries, is_name, show_key, type_name};
use crate::lua::stack::{Call, calls_in};

/// The most entries of a table that are listed.
const MOST_LISTED: usize = 10_000;
const LUAS_GLOBALS: &str = "_G _VERSION assert collectgarbage coroutine debug error getmetatable ipairs load math next \
    package pairs pcall rawequal rawget rawlen rawset require select setmetatable string table tonumber tostring type xpcall";

unsafe extern "C" {
    fn cw_raw_get(table: *mut Table, key: *const TValue) -> *const TValue;
}

/// Something with variables in it: a table, a function, a coroutine or a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub(super) kind: HolderKind,
    /// If it exists only because an expression has made it: that, and its level.
    pub(crate) maker: Option<(String, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum HolderKind {
    Object(Serial),
    Call {
        thread: Serial,
        base: isize,
        function: Serial,
    },
    /// Those that the cart has made itself.
    Globals,
    TopLevel,
}

impl Holder {
    /// The globals, without those of Lua and the console.
    pub const GLOBALS: Self = Self::of(HolderKind::Globals);
    /// The top-level locals that some function uses.
    pub const TOP_LEVEL: Self = Self::of(HolderKind::TopLevel);

    pub(super) const fn of(kind: HolderKind) -> Self {
        Self { kind, maker: None }
    }
}

/// A local, an upvalue, a global or a field; or what a row of fields leads to from one.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    holder: HolderKind,
    keys: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq)]
enum Key {
    /// Of a field or an upvalue.
    Name(Vec<u8>),
    /// Lua's tag, and the bits of a value that refers to nothing.
    Plain(i32, i64),
    Object(Serial),
    /// A place among all the locals of a function.
    Local(usize),
}

/// A value as text.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Shown {
    /// The variable's name or key. Empty for the value of an expression.
    pub name: String,
    /// It holds no control character but line ends.
    pub text: String,
    /// As Lua's `type` gives it.
    pub kind: &'static str,
    /// What there is to see inside it.
    pub inside: Option<Holder>,
    /// Where it is kept, to set it or to watch it.
    pub variable: Option<Variable>,
}

impl Shown {
    /// Whether Lua would take it as true.
    pub fn is_true(&self) -> bool {
        self.kind != "nil" && (self.kind, &*self.text) != ("boolean", "false")
    }
}

/// Where a variable is just now.
pub(super) enum Slot {
    Register(*mut TValue),
    /// A function, and which of its upvalues.
    Upvalue(TValue, usize),
    /// The table, and the field's value.
    Field(TValue, TValue),
}

impl Slot {
    pub fn cell(&self) -> Option<*mut Cell> {
        let Self::Upvalue(function, n) = self else { return None };
        // SAFETY: the function is alive, and has that upvalue.
        Some(unsafe { upvalues(function.pointer::<LuaClosure>())[*n] })
    }

    pub fn value(&self) -> TValue {
        // SAFETY: a slot is used before Lua next runs.
        unsafe {
            match self {
                Self::Register(register) => **register,
                Self::Upvalue(..) => self.cell().map_or(TValue::NIL, |cell| *(*cell).value),
                Self::Field(_, value) => *value,
            }
        }
    }
}

/// The serial of a table, a Lua function or a coroutine.
pub(super) fn serial(value: &TValue) -> Option<Serial> {
    // SAFETY: it is alive.
    matches!(value.tag, tag::TABLE | tag::CLOSURE | tag::C_CLOSURE | tag::THREAD)
        .then(|| unsafe { cw_serial(value) })
}

fn key_of(value: &TValue) -> Key {
    // SAFETY: it is alive, and its tag says what its payload is.
    unsafe {
        match value.basic_type() {
            ffi::LUA_TSTRING => Key::Name(string_bytes(value.pointer()).into()),
            _ => serial(value).map_or(Key::Plain(value.tag, value.payload.integer), Key::Object),
        }
    }
}

pub(super) fn holder_of(call: &Call) -> HolderKind {
    let thread = serial(&TValue::object(call.thread.cast(), tag::THREAD)).unwrap_or_default();
    HolderKind::Call {
        thread,
        base: call.base,
        function: call.code().map_or(0, |code| code.serial),
    }
}

fn variable(holder: HolderKind, key: Key) -> Variable {
    Variable { holder, keys: vec![key] }
}

fn upvalue(function: TValue, name: &[u8]) -> Option<Variable> {
    Some(variable(HolderKind::Object(serial(&function)?), Key::Name(name.into())))
}

impl Here<'_> {
    fn object(self, serial: Serial) -> Option<TValue> {
        // SAFETY: the state stands still.
        unsafe { object(self.lua, serial) }
    }

    fn call(self, holder: HolderKind) -> Option<Call> {
        let HolderKind::Call { thread, .. } = holder else { return None };
        // SAFETY: the coroutine is alive.
        unsafe { calls_in(self.object(thread)?.pointer()) }.find(|call| holder_of(call) == holder)
    }

    /// The local, upvalue or top-level local that a name means at `level`. Any other name is a global's.
    pub(super) fn resolve(self, name: &[u8], level: usize) -> Option<Variable> {
        if let Some(call) = self.calls().nth(level) {
            if let Some(local) = call.locals().filter(|local| local.name == name).last() {
                return Some(variable(holder_of(&call), Key::Local(local.index)));
            }
            // SAFETY: the function is running.
            if unsafe { upvalue_names(call.function()) }.any(|known| known == name) {
                return upvalue(call.function(), name);
            }
        }
        // SAFETY: the state stands still.
        upvalue(unsafe { top_local(self.lua, name) }.filter(|_| name != b"_ENV")?.0, name)
    }

    /// The variable that `text` names, if it is a name followed by fields whose keys are constants.
    pub fn variable_named(self, text: &str, level: usize) -> Option<Variable> {
        let tokens: Vec<_> = code_tokens(text.as_bytes()).collect();
        let (first, mut rest) = tokens.split_first().filter(|(first, _)| is_name(first.text))?;
        let global = || variable(HolderKind::Globals, Key::Name(first.text.into()));
        let mut named = self.resolve(first.text, level).unwrap_or_else(global);
        loop {
            let (key, length) = match rest {
                [] => return Some(named),
                [dot, name, ..] if dot.text == b"." && is_name(name.text) => {
                    (Key::Name(name.text.into()), 2)
                }
                [open, key, close, ..] if (open.text, close.text) == (b"[", b"]") => match key
                    .inside()
                {
                    Some(name) if !name.contains(&b'\\') => (Key::Name(name.into()), 3),
                    _ => {
                        (Key::Plain(tag::INTEGER, str::from_utf8(key.text).ok()?.parse().ok()?), 3)
                    }
                },
                _ => return None,
            };
            named.keys.push(key);
            rest = &rest[length..];
        }
    }

    /// `None` if its holder does not exist just now. A field of what is no table counts as nil.
    pub(super) fn slot(self, variable: &Variable) -> Option<Slot> {
        let (first, rest) = variable.keys.split_first()?;
        // SAFETY: the state stands still.
        let slot = unsafe {
            match (variable.holder, first) {
                (holder, Key::Local(index)) => Slot::Register(
                    self.call(holder)?.locals().find(|local| local.index == *index)?.slot,
                ),
                (HolderKind::Object(serial), key) => match (self.object(serial)?, key) {
                    (function, Key::Name(name)) if function.tag == tag::CLOSURE => Slot::Upvalue(
                        function,
                        upvalue_names(function).position(|known| known == name)?,
                    ),
                    (table, key) => self.field(table, key),
                },
                (_, key) => self.field(globals(self.lua), key),
            }
        };
        Some(rest.iter().fold(slot, |slot, key| self.field(slot.value(), key)))
    }

    fn field(self, table: TValue, key: &Key) -> Slot {
        // SAFETY: the table and the key are alive.
        let value = (table.tag == tag::TABLE).then(|| unsafe {
            match key {
                Key::Name(name) => raw_field(self.lua, table, name),
                _ => *cw_raw_get(table.pointer(), &self.unnamed_key(key)),
            }
        });
        Slot::Field(table, value.unwrap_or(TValue::NIL))
    }

    fn unnamed_key(self, key: &Key) -> TValue {
        match *key {
            Key::Plain(tag, bits) => TValue { tag, ..TValue::integer(bits) },
            Key::Object(serial) => self.object(serial).unwrap_or(TValue::NIL),
            Key::Name(_) | Key::Local(_) => TValue::NIL,
        }
    }

    /// Pops a value, and puts it in `variable`. No metamethod runs.
    ///
    /// # Safety
    /// In a protected call, with room on the stack.
    pub(super) unsafe fn assign(self, variable: &Variable) {
        let lua = self.lua;
        // SAFETY: the key is made first, so that nothing is collected between finding the slot and using it.
        unsafe {
            match &variable.keys[variable.keys.len() - 1] {
                Key::Name(name) => _ = ffi::lua_pushlstring(lua, name.as_ptr().cast(), name.len()),
                key => push(lua, self.unnamed_key(key)),
            }
            match self.slot(variable) {
                Some(Slot::Register(register)) => *register = peek(lua, 1),
                Some(Slot::Upvalue(function, n)) => {
                    push(lua, function);
                    ffi::lua_pushvalue(lua, -3);
                    ffi::lua_setupvalue(lua, -2, n as i32 + 1);
                }
                Some(Slot::Field(table, _)) if table.tag == tag::TABLE => {
                    push(lua, table);
                    ffi::lua_rotate(lua, -3, 1);
                    ffi::lua_insert(lua, -2);
                    ffi::lua_rawset(lua, -3);
                }
                _ => _ = ffi::luaL_error(lua, c"there is no such variable here".as_ptr()),
            }
        }
    }

    pub(super) fn shown(self, value: &TValue, style: Style) -> Shown {
        // SAFETY: the value is alive.
        let has_inside = matches!(value.tag, tag::TABLE | tag::THREAD)
            || unsafe { upvalue_names(*value) }.any(|it| it != b"_ENV");
        let inside = serial(value)
            .filter(|_| has_inside)
            .map(|serial| Holder::of(HolderKind::Object(serial)));
        Shown { text: self.show(value, style), kind: type_name(value), inside, ..Shown::default() }
    }

    /// What is in `holder`, in order.
    pub fn list(self, holder: &Holder) -> Vec<Shown> {
        let named = |name: &[u8], variable: Variable| {
            let shown = self.shown(&self.slot(&variable)?.value(), Style::GLANCE);
            Some(Shown {
                name: String::from_utf8_lossy(name).into(),
                variable: Some(variable),
                ..shown
            })
        };
        let locals = |call: Call| {
            let locals: Vec<_> = call.locals().collect();
            let is_hidden =
                |n: usize| locals[n + 1..].iter().any(|later| later.name == locals[n].name);
            let visible = (0..locals.len()).filter(|&n| !is_hidden(n)).map(|n| &locals[n]);
            visible
                .filter_map(|it| named(it.name, variable(holder_of(&call), Key::Local(it.index))))
                .collect()
        };
        // SAFETY: the state stands still.
        unsafe {
            match holder.kind {
                HolderKind::Call { .. } => self.call(holder.kind).map(locals).unwrap_or_default(),
                HolderKind::TopLevel => {
                    let mut names = top_local_names(self.lua);
                    names.sort();
                    names
                        .iter()
                        .filter_map(|name| named(name, self.resolve(name, usize::MAX)?))
                        .collect()
                }
                HolderKind::Globals => {
                    let mut all = self.fields(globals(self.lua));
                    all.retain(|it| {
                        !is_given(&it.name, it.inside.is_none() && it.text == "function")
                    });
                    all
                }
                HolderKind::Object(serial) => match self.object(serial) {
                    Some(table) if table.tag == tag::TABLE => self.fields(table),
                    Some(thread) if thread.tag == tag::THREAD => calls_in(thread.pointer())
                        .find(|call| call.code().is_some())
                        .map(locals)
                        .unwrap_or_default(),
                    Some(function) => {
                        let names = upvalue_names(function).filter(|name| *name != b"_ENV");
                        names.filter_map(|name| named(name, upvalue(function, name)?)).collect()
                    }
                    None => Vec::new(),
                },
            }
        }
    }

    fn fields(self, table: TValue) -> Vec<Shown> {
        let holder = HolderKind::Object(serial(&table).unwrap_or_default());
        // SAFETY: the table is alive, and so is all that is in it.
        unsafe {
            let table = &*table.pointer::<Table>();
            let (entries, count) = entries(table, MOST_LISTED);
            let field = |(key, value): &(TValue, TValue)| Shown {
                name: show_key(key, Some(&self.host().program)),
                variable: Some(variable(holder, key_of(key))),
                ..self.shown(value, Style::GLANCE)
            };
            let more = || Shown {
                name: "...".into(),
                text: format!("{} more", count - entries.len()),
                ..Shown::default()
            };
            let metatable = || Shown {
                name: "(metatable)".into(),
                ..self.shown(&TValue::object(table.metatable.cast(), tag::TABLE), Style::GLANCE)
            };
            let last =
                [(count > entries.len()).then(more), (!table.metatable.is_null()).then(metatable)];
            entries.iter().map(field).chain(last.into_iter().flatten()).collect()
        }
    }

    /// The fields of the table that `text` names; or with no text, all that a name can mean at `level`.
    pub fn names_in(self, text: &str, level: usize) -> Vec<String> {
        // SAFETY: the state stands still.
        let mut shown = self.fields(unsafe { globals(self.lua) });
        if text.is_empty() {
            let of_call = self.calls().nth(level).into_iter();
            let holders = of_call.flat_map(|it| {
                [holder_of(&it), HolderKind::Object(serial(&it.function()).unwrap_or_default())]
            });
            holders
                .chain([HolderKind::TopLevel])
                .for_each(|kind| shown.extend(self.list(&Holder::of(kind))));
        } else {
            let table = self
                .variable_named(text, level)
                .and_then(|it| self.slot(&it))
                .map(|slot| slot.value());
            shown = table
                .filter(|it| it.tag == tag::TABLE)
                .map(|it| self.fields(it))
                .unwrap_or_default();
        }
        shown.into_iter().map(|it| it.name).filter(|name| is_name(name.as_bytes())).collect()
    }
}

/// Whether a global is one that every cart starts with.
fn is_given(name: &str, is_built_in: bool) -> bool {
    LUAS_GLOBALS.split(' ').any(|known| known == name)
        || is_built_in && console_functions().any(|(known, _)| known.to_bytes() == name.as_bytes())
}
