//! Variables and fields. Addresses change when a frame is played again, so a [`Variable`] finds its table or function
//! by serial number, which does not.

use cartwheel_machine::cart::tokens::Token;
use mlua::ffi;

use super::Inspector;
use crate::lua::layout::{
    Cell, LuaClosure, Serial, TValue, cw_serial, peek, push, string_bytes, tag, upvalues,
};
use crate::lua::names::{globals, object, raw_field, raw_get, upvalue_names};
use crate::lua::stack::{Call, calls_in};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ContainerKind {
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

/// A local, an upvalue, a global or a field; or what a row of fields leads to from one.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    container: ContainerKind,
    keys: Vec<Key>,
}

impl Variable {
    pub(super) fn new(container: ContainerKind, key: Key) -> Self {
        Self { container, keys: vec![key] }
    }

    pub(super) fn global(name: &str) -> Self {
        Self::new(ContainerKind::Globals, Key::Name(name.into()))
    }

    pub(super) fn upvalue(function: TValue, name: &[u8]) -> Self {
        Self::new(
            ContainerKind::Object(serial(&function).unwrap_or_default()),
            Key::Name(name.into()),
        )
    }

    pub(super) fn field(mut self, key: Key) -> Self {
        self.keys.push(key);
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// Of a field or an upvalue.
    Name(Vec<u8>),
    /// Lua's tag, and the bits of a value that refers to nothing.
    Plain(i32, i64),
    Object(Serial),
    /// A place among all the locals of a function.
    Local(usize),
    /// A place among the values of `...`, from 0.
    Vararg(usize),
}

impl Key {
    pub fn of(value: &TValue) -> Self {
        // SAFETY: it is alive, and its tag says what its payload is.
        unsafe {
            match value.basic_type() {
                ffi::LUA_TSTRING => Self::Name(string_bytes(value.pointer()).into()),
                ffi::LUA_TBOOLEAN => Self::Plain(tag::BOOLEAN, value.payload.boolean.into()),
                _ => serial(value)
                    .map_or(Self::Plain(value.tag, value.payload.integer), Self::Object),
            }
        }
    }

    /// The key that the tokens between two square brackets spell, if it is a constant without escapes.
    pub fn constant(tokens: &[Token]) -> Option<Self> {
        if let [token] = tokens
            && let Some(text) = token.inside()
        {
            return (!text.contains(&b'\\')).then(|| Self::Name(text.into()));
        }
        let text =
            String::from_utf8(tokens.iter().flat_map(|it| it.text).copied().collect()).ok()?;
        if let Ok(truth) = text.parse::<bool>() {
            return Some(Self::Plain(tag::BOOLEAN, truth.into()));
        }
        let float = || text.parse::<f64>().ok().filter(|number| number.is_finite());
        let integer = text.parse().ok().map(|number| Self::Plain(tag::INTEGER, number));
        integer.or_else(|| Some(Self::Plain(tag::FLOAT, float()?.to_bits() as i64)))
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

    /// The same for all the ways to one local, whether or not its call is still running.
    pub fn address(&self) -> Option<*mut TValue> {
        match self {
            Self::Register(register) => Some(*register),
            // SAFETY: a slot is used before Lua next runs.
            _ => self.cell().map(|cell| unsafe { (*cell).value }),
        }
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
pub(crate) fn serial(value: &TValue) -> Option<Serial> {
    // SAFETY: it is alive.
    matches!(value.tag, tag::TABLE | tag::CLOSURE | tag::C_CLOSURE | tag::THREAD)
        .then(|| unsafe { cw_serial(value) })
}

pub(super) fn container_of(call: &Call) -> ContainerKind {
    let thread = serial(&TValue::object(call.thread.cast(), tag::THREAD)).unwrap_or_default();
    ContainerKind::Call {
        thread,
        base: call.base,
        function: call.code().map_or(0, |code| code.serial),
    }
}

impl Inspector<'_> {
    pub(super) fn globals(self) -> TValue {
        // SAFETY: the state stands still.
        unsafe { globals(self.lua) }
    }

    pub(super) fn object(self, serial: Serial) -> Option<TValue> {
        // SAFETY: the state stands still.
        unsafe { object(self.lua, serial) }
    }

    pub(super) fn find_call(self, container: ContainerKind) -> Option<Call> {
        let ContainerKind::Call { thread, .. } = container else { return None };
        // SAFETY: the coroutine is alive.
        unsafe { calls_in(self.object(thread)?.pointer()) }
            .find(|call| container_of(call) == container)
    }

    /// Nil if its container does not exist just now.
    pub(super) fn value(self, variable: &Variable) -> TValue {
        self.value_if_present(variable).unwrap_or(TValue::NIL)
    }

    /// `None` if its container does not exist just now.
    pub(crate) fn value_if_present(self, variable: &Variable) -> Option<TValue> {
        self.slot(variable).map(|slot| slot.value())
    }

    /// `None` if its container does not exist just now. A field of what is no table counts as nil.
    pub(super) fn slot(self, variable: &Variable) -> Option<Slot> {
        let (first, rest) = variable.keys.split_first()?;
        // SAFETY: the state stands still.
        let slot = unsafe {
            match (variable.container, first) {
                (container, Key::Local(index)) => Slot::Register(
                    self.find_call(container)?.locals().find(|local| local.index == *index)?.slot,
                ),
                (container, Key::Vararg(n)) => {
                    Slot::Register(self.find_call(container)?.varargs()?.nth(*n)?)
                }
                (ContainerKind::Object(serial), key) => match (self.object(serial)?, key) {
                    (function, Key::Name(name)) if function.tag == tag::CLOSURE => Slot::Upvalue(
                        function,
                        upvalue_names(function).position(|known| known == name)?,
                    ),
                    (table, key) => self.field(table, key),
                },
                (_, key) => self.field(self.globals(), key),
            }
        };
        Some(rest.iter().fold(slot, |slot, key| self.field(slot.value(), key)))
    }

    fn field(self, table: TValue, key: &Key) -> Slot {
        // SAFETY: the table and the key are alive.
        let value = (table.tag == tag::TABLE).then(|| unsafe {
            match key {
                Key::Name(name) => raw_field(self.lua, table, name),
                _ => raw_get(table, &self.unnamed_key(key)),
            }
        });
        Slot::Field(table, value.unwrap_or(TValue::NIL))
    }

    fn unnamed_key(self, key: &Key) -> TValue {
        match *key {
            Key::Plain(tag, bits) => TValue { tag, ..TValue::integer(bits) },
            Key::Object(serial) => self.object(serial).unwrap_or(TValue::NIL),
            Key::Name(_) | Key::Local(_) | Key::Vararg(_) => TValue::NIL,
        }
    }

    /// Pops a value, and puts it in `variable`. No metamethod runs.
    ///
    /// # Safety
    /// In a job, with room on the stack.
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
}
