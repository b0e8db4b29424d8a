//! Mirrors of Lua's own structures. Bindings read their arguments through them at the least cost,
//! and reloading reads the heap without disturbing it. A test holds them equal to the C compiler's.

use std::ffi::{c_int, c_void};
use std::slice;

use mlua::ffi::{lua_CFunction, lua_State};

use crate::abi::SERIAL_KINDS;
pub use crate::abi::{LINEAGE_SHIFT, SERIAL_FUNCTION, SERIAL_TABLE, SERIAL_TOP_CELL, tag};

/// What stands in for an object's address: see [`SERIAL_STEP`](crate::abi::SERIAL_STEP).
pub type Serial = u64;
/// How many objects of each kind have been made.
pub type Counts = [u64; SERIAL_KINDS];

#[repr(C)]
#[derive(Clone, Copy)]
pub union Payload {
    pub object: *mut c_void,
    pub boolean: c_int,
    pub function: lua_CFunction,
    pub integer: i64,
    pub float: f64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct TValue {
    pub payload: Payload,
    pub tag: c_int,
}

impl TValue {
    /// The object that it refers to, which must be a `T`.
    pub fn pointer<T>(&self) -> *mut T {
        // SAFETY: any bits make a raw pointer.
        unsafe { self.payload.object.cast() }
    }

    pub const NIL: Self = Self { tag: tag::NIL, ..Self::integer(0) };

    pub const fn integer(integer: i64) -> Self {
        Self { payload: Payload { integer }, tag: tag::INTEGER }
    }

    pub const fn float(float: f64) -> Self {
        Self { payload: Payload { float }, tag: tag::FLOAT }
    }

    pub const fn boolean(boolean: bool) -> Self {
        Self { payload: Payload { boolean: boolean as c_int }, tag: tag::BOOLEAN }
    }

    pub const fn object(object: *mut c_void, tag: c_int) -> Self {
        Self { payload: Payload { object }, tag }
    }

    /// The value of an integer or a float.
    #[inline]
    pub fn as_float(self) -> f64 {
        // SAFETY: any bits make either kind of number.
        let (integer, float) = unsafe { (self.payload.integer, self.payload.float) };
        if self.tag == tag::FLOAT { float } else { integer as f64 }
    }

    /// One of the `LUA_T` constants.
    pub fn basic_type(&self) -> c_int {
        self.tag & tag::BASIC_TYPE
    }
}

#[repr(C)]
pub struct TString {
    next: *mut c_void,
    tag: u8,
    marked: u8,
    extra: u8,
    short_length: u8,
    /// Always set for a short string.
    pub hash: u32,
    long_length: usize,
}

/// The size of a string's header, which is padded to the strictest alignment.
const STRING_HEADER: usize = size_of::<TString>().next_multiple_of(8);

/// # Safety
/// `string` is alive for `'a`.
pub unsafe fn string_bytes<'a>(string: *const TString) -> &'a [u8] {
    // SAFETY: the bytes follow the header.
    unsafe {
        let header = &*string;
        let is_short = c_int::from(header.tag) | tag::COLLECTABLE == tag::SHORT_STRING;
        let length = if is_short { header.short_length.into() } else { header.long_length };
        slice::from_raw_parts(string.cast::<u8>().add(STRING_HEADER), length)
    }
}

#[repr(C)]
pub struct Node {
    pub value: TValue,
    /// Its padding holds the link to the next node.
    pub key: TValue,
    /// Room for that link where a value has no padding, as on 32-bit x86.
    link: [u8; 16 - size_of::<TValue>()],
}

#[repr(C)]
pub struct Table {
    next: *mut c_void,
    header: [u8; 3],
    pub log_nodes: u8,
    pub array_size: u32,
    pub array: *mut TValue,
    pub nodes: *mut Node,
    last_free: *const Node,
    pub metatable: *mut Table,
    gray: *mut c_void,
    pub serial: Serial,
}

#[repr(C)]
pub struct Cell {
    pub value: *mut TValue,
    pub serial: Serial,
    references: usize,
    storage: TValue,
}

#[repr(C)]
pub struct Closure<Code, Upvalue> {
    next: *mut c_void,
    header: [u8; 2],
    pub upvalue_count: u8,
    gray: *mut c_void,
    pub serial: Serial,
    pub code: Code,
    pub upvalues: [Upvalue; 0],
}

pub type LuaClosure = Closure<*mut Proto, *mut Cell>;
pub type CClosure = Closure<lua_CFunction, TValue>;

/// # Safety
/// `closure` is alive for `'a`.
pub unsafe fn upvalues<'a, Code, Upvalue>(closure: *const Closure<Code, Upvalue>) -> &'a [Upvalue] {
    // SAFETY: the upvalues follow the header.
    unsafe { items((&raw const (*closure).upvalues).cast(), (*closure).upvalue_count) }
}

#[repr(C)]
pub struct UpvalueName {
    pub name: *const TString,
    pub is_parents_local: u8,
    pub index: u8,
}

/// A local variable, which is in scope from instruction `start` up to `end`.
#[repr(C)]
pub struct LocalName {
    pub name: *const TString,
    pub start: c_int,
    pub end: c_int,
}

#[repr(C)]
pub struct Proto {
    next: *mut c_void,
    header: [u8; 2],
    pub parameters: u8,
    pub is_vararg: u8,
    pub registers: u8,
    pub has_marks: u8,
    pub heat: u16,
    pub upvalue_count: c_int,
    pub constant_count: c_int,
    pub code_size: c_int,
    line_count: c_int,
    pub child_count: c_int,
    pub local_count: c_int,
    pub first_line: c_int,
    pub last_line: c_int,
    pub constants: *const TValue,
    pub code: *const u32,
    pub children: *const *mut Proto,
    pub lines: *const c_int,
    pub locals: *const LocalName,
    pub upvalue_names: *const UpvalueName,
    pub serial: Serial,
    pub ops: *const [u64; 2],
    pc_bias: usize,
    cache: *mut c_void,
    pub source: *const TString,
}

impl Proto {
    /// The last 8 bytes of an op, which start as zeros. The interpreter has no use for those of a call or a return.
    pub fn spare_word(&self, pc: usize) -> *mut u64 {
        self.ops.wrapping_add(pc).cast::<u64>().wrapping_add(1).cast_mut()
    }
}

/// The start of a `CallInfo`. Only that of a Lua function has `base` and `pc`.
#[repr(C)]
pub struct Frame {
    pub function: *mut TValue,
    pub top: *mut TValue,
    pub previous: *mut Frame,
    next: *mut Frame,
    pub base: *mut TValue,
    pub pc: *const u32,
}

/// The start of a `lua_State`.
#[repr(C)]
pub struct State {
    next: *mut c_void,
    header: [u8; 5],
    pub top: *mut TValue,
    global: *mut c_void,
    pub frame: *mut Frame,
}

pub type OnLoad = unsafe extern "C" fn(*mut lua_State, *mut Proto);

#[repr(C)]
pub struct Hosting {
    pub stop: *const u8,
    pub on_stop: Option<unsafe extern "C" fn(*mut lua_State, c_int)>,
    pub on_first_run: Option<unsafe extern "C" fn(*mut lua_State, Serial, c_int)>,
    pub on_load: Option<OnLoad>,
    pub on_made: Option<unsafe extern "C" fn(*mut lua_State, u32, Serial, c_int, c_int) -> u32>,
    pub lend_ops: Option<unsafe extern "C" fn(*mut lua_State, *mut Proto) -> *mut c_void>,
    pub young: Serial,
    pub variables: u32,
    pub top_locals: c_int,
    pub compiles: u8,
    pub use_stock_loop: u8,
    pub has_marks: u8,
    pub is_disturbed: u8,
    pub steps: u32,
    pub counts: Counts,
    pub account: Account,
    pub ledger: *mut c_void,
}

/// What times the collections that a cart can see. `c/account.h` explains the fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Account {
    pub spent: i64,
    allowance: i64,
    live: i64,
    stepped: i64,
    pause: c_int,
    step_multiplier: c_int,
    round: u32,
    pub frame: u32,
    is_cart: u8,
    pub is_watched: u8,
    is_stopped: u8,
    is_suspended: u8,
    keeps_weak: u8,
    is_counting: u8,
}

/// A C array, which is null when it is empty.
///
/// # Safety
/// `first` points to `count` items that are alive for `'a`.
pub unsafe fn items<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        // SAFETY: the caller says so.
        Ok(count @ 1..) => unsafe { slice::from_raw_parts(first, count) },
        _ => &[],
    }
}

/// # Safety
/// The stack has room, and `value` is alive.
#[inline]
pub unsafe fn push(lua: *mut lua_State, value: TValue) {
    // SAFETY: the caller says so.
    unsafe {
        let top = (*lua.cast::<State>()).top;
        // Field by field, as Lua reads them: a wider store or load would stall.
        ((*top).payload, (*top).tag) = (value.payload, value.tag);
        (*lua.cast::<State>()).top = top.add(1);
    }
}

/// The value `depth` places below the top one.
///
/// # Safety
/// The stack holds that many values.
#[inline]
pub unsafe fn peek(lua: *mut lua_State, depth: usize) -> TValue {
    // SAFETY: the caller says so.
    unsafe { *(*lua.cast::<State>()).top.sub(1 + depth) }
}

unsafe extern "C-unwind" {
    pub fn cw_hosting(lua: *mut lua_State) -> *mut Hosting;
    pub fn cw_open_account(lua: *mut lua_State);
    pub fn cw_is_collection_due(lua: *mut lua_State) -> c_int;
    pub fn cw_collect_if_due(lua: *mut lua_State);
    pub fn cw_stop(lua: *mut lua_State) -> !;
    pub fn cw_push_text(lua: *mut lua_State);
    pub fn cw_call_slot(lua: *mut lua_State, callee: *mut TValue, wanted: c_int);
    pub fn cw_protect(
        lua: *mut lua_State,
        run: unsafe extern "C-unwind" fn(*mut lua_State, *mut c_void),
        data: *mut c_void,
    ) -> c_int;
    pub fn cw_integer_or_zero(value: *const TValue) -> i64;
    pub fn cw_to_number(value: *const TValue, number: &mut f64) -> c_int;
    pub fn cw_element(table: *mut Table, index: i64) -> *const TValue;
    pub fn cw_serial(object: *const TValue) -> Serial;
    pub fn cw_plain_global(lua: *mut lua_State, name: *const TString) -> *const TValue;
}

#[test]
fn the_mirrors_match_the_c_structures() {
    use std::mem::offset_of;
    unsafe extern "C" {
        static cw_layout: [usize; 14];
    }
    let mirrored = [
        offset_of!(State, top),
        offset_of!(State, frame),
        size_of::<TValue>(),
        size_of::<Node>(),
        STRING_HEADER,
        offset_of!(Table, serial),
        offset_of!(LuaClosure, upvalues),
        offset_of!(CClosure, upvalues),
        offset_of!(Cell, storage),
        offset_of!(Proto, source),
        size_of::<UpvalueName>(),
        size_of::<Hosting>(),
        size_of::<LocalName>(),
        offset_of!(Frame, pc),
    ];
    // SAFETY: a constant of this type in `c/layout.c`.
    assert_eq!(mirrored, unsafe { cw_layout });
}
