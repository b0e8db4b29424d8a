//! One call of a console function: its arguments as TIC-80 reads them, and its results.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;

use cartwheel_machine::gfx::{Canvas, Clip, ColourKey};
use cartwheel_machine::machine::{Effect, Machine};
use mlua::ffi::{self, lua_State};

use super::host::Host;
use super::layout::{self, State, TValue, tag};
use super::marks::apply_instrumented;
use crate::Shortcuts;

/// How many results a binding has pushed, or the text of the error that it raises.
pub type Returns = Result<c_int, &'static CStr>;

/// Makes the C function that runs `binding`, an `fn(&mut Call) -> Returns`.
macro_rules! c_function {
    ($binding:expr) => {{
        unsafe extern "C-unwind" fn entry(lua: *mut mlua::ffi::lua_State) -> std::ffi::c_int {
            let binding = $binding;
            // SAFETY: only Lua calls this, as a function of a `Vm`.
            unsafe { $crate::lua::call::Call::enter(lua, binding) }
        }
        entry as mlua::ffi::lua_CFunction
    }};
}
pub(super) use c_function;

/// Arguments count from 0. One that is absent reads as nil.
pub struct Call<'a> {
    lua: *mut lua_State,
    /// Renewed by whatever can move the stack.
    first: *const TValue,
    pub count: usize,
    strings: PhantomData<&'a [u8]>,
}

impl<'a> Call<'a> {
    /// # Safety
    /// `lua` belongs to a [`Vm`](super::Vm), and has just called a C function.
    #[inline(always)]
    pub unsafe fn enter(lua: *mut lua_State, binding: impl FnOnce(&mut Call) -> Returns) -> c_int {
        // SAFETY: the arguments lie between the function and the top.
        unsafe {
            let first = (*(*lua.cast::<State>()).frame).function.add(1);
            let count = (*lua.cast::<State>()).top.offset_from_unsigned(first);
            match binding(&mut Call { lua, first, count, strings: PhantomData }) {
                Ok(results) => results,
                Err(message) => ffi::luaL_error(lua, c"%s".as_ptr(), message.as_ptr()),
            }
        }
    }

    /// The same for compiled code, which has made no frame. A result takes the callee's place.
    ///
    /// # Safety
    /// `count` arguments follow `callee` on the stack of `lua`, whose top is not in use.
    #[cfg(compiles)]
    #[inline(always)]
    pub unsafe fn enter_without_frame(
        lua: *mut lua_State,
        callee: *mut TValue,
        count: usize,
        binding: impl FnOnce(&mut Call) -> Returns,
    ) {
        // SAFETY: the caller says so.
        unsafe {
            (*lua.cast::<State>()).top = callee;
            let mut call = Call { lua, first: callee.add(1), count, strings: PhantomData };
            binding(&mut call).expect("it cannot fail with that many arguments");
        }
    }

    #[inline]
    pub fn host(&mut self) -> &mut Host {
        // SAFETY: running Lua code needs `self`, so not while this is borrowed.
        unsafe { Host::of(self.lua) }
    }

    #[inline]
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.host().machine
    }

    /// Makes the call's change to the machine, where an observer can see it. The observer may first try `work` on a copy.
    #[inline(always)]
    pub fn apply<T>(&mut self, effect: Effect, work: impl Fn(&mut Machine) -> T) -> T {
        /// Takes all by value, which lets the usual path keep it in registers.
        #[cold]
        #[inline(never)]
        fn instrumented<T>(call: Call, effect: Effect, work: impl Fn(&mut Machine) -> T) -> T {
            let mut result = None;
            // SAFETY: the state is running this call, whose arguments these are.
            unsafe {
                let arguments = std::slice::from_raw_parts(call.first, call.count);
                apply_instrumented(call.lua, effect, arguments, &mut |machine| {
                    result = Some(work(machine))
                });
            }
            result.expect("the work has been done")
        }
        // A web page has nothing that looks on.
        if !cfg!(target_family = "wasm") && self.host().is_instrumented {
            instrumented(Call { ..*self }, effect, work)
        } else {
            work(self.machine())
        }
    }

    /// [`apply`](Self::apply), for an [`Effect::Draw`].
    #[inline(always)]
    pub fn draw(&mut self, work: impl Fn(&mut Canvas)) {
        if self.host().shortcuts == Shortcuts::None {
            self.apply(
                Effect::Draw,
                #[inline(always)]
                move |machine| work(&mut machine.canvas()),
            )
        }
    }

    /// The same for text, whose width is needed even if it is not drawn.
    pub fn draw_text(&mut self, work: impl Fn(&mut Canvas) -> i32) -> i32 {
        if self.host().shortcuts == Shortcuts::None {
            return self.apply(Effect::Draw, move |machine| work(&mut machine.canvas()));
        }
        let machine = self.machine();
        let clip = std::mem::replace(&mut machine.gfx.clip, Clip::EMPTY);
        let width = work(&mut machine.canvas());
        machine.gfx.clip = clip;
        width
    }

    /// Runs `work` on the raw state, in which argument n has index n + 1.
    #[inline(always)]
    pub fn with_state<T>(&mut self, work: impl FnOnce(*mut lua_State) -> T) -> T {
        let result = work(self.lua);
        // SAFETY: the current frame is ours again.
        self.first = unsafe { (*(*self.lua.cast::<State>()).frame).function.add(1) };
        result
    }

    #[inline(always)]
    fn value(&self, index: usize) -> &TValue {
        // SAFETY: there are `count` arguments from `first` on.
        if index < self.count { unsafe { &*self.first.add(index) } } else { &TValue::NIL }
    }

    #[inline]
    pub fn tag(&self, index: usize) -> c_int {
        self.value(index).tag
    }

    #[inline]
    pub fn basic_type(&self, index: usize) -> c_int {
        self.value(index).basic_type()
    }

    /// A number, or a string that Lua converts to one; otherwise 0.
    #[inline(always)]
    pub fn number(&self, index: usize) -> f64 {
        // SAFETY: an argument is alive.
        unsafe { to_number(self.value(index)) }
    }

    #[inline(always)]
    pub fn int(&self, index: usize) -> i32 {
        // SAFETY: an argument is alive.
        unsafe { value_to_int(self.value(index)) }
    }

    /// The count decides, not nil: an explicit nil is 0.
    #[inline(always)]
    pub fn int_or(&self, index: usize, default: i32) -> i32 {
        if index < self.count { self.int(index) } else { default }
    }

    /// Two ints, which count only if both are there.
    #[inline(always)]
    pub fn pair_or(&self, index: usize, default: [i32; 2]) -> [i32; 2] {
        if index + 1 < self.count { [self.int(index), self.int(index + 1)] } else { default }
    }

    /// The first `N` arguments.
    #[inline(always)]
    pub fn ints<const N: usize>(&self) -> [i32; N] {
        self.several(0, |value| match value.tag {
            // SAFETY: the tag says what the payload is.
            tag::INTEGER => i32::try_from(unsafe { value.payload.integer }).unwrap_or(i32::MIN),
            _ => to_int(value.as_float()),
        })
    }

    /// `N` arguments from `first` on.
    #[inline(always)]
    pub fn floats<const N: usize>(&self, first: usize) -> [f32; N] {
        self.several(first, |value| value.as_float() as f32)
    }

    /// `convert` is given each argument as a number. All but plain numbers are dealt with apart, so that the usual path
    /// makes no call, across which it would have to save what it has read.
    #[inline(always)]
    fn several<T: Copy + Default, const N: usize>(
        &self,
        first: usize,
        convert: impl Fn(TValue) -> T,
    ) -> [T; N] {
        #[cold]
        #[inline(never)]
        fn of_any_type<T, const N: usize>(
            call: Call,
            first: usize,
            convert: impl Fn(TValue) -> T,
        ) -> [T; N] {
            std::array::from_fn(|n| convert(TValue::float(call.number(first + n))))
        }
        let mut converted = [T::default(); N];
        for (n, converted) in converted.iter_mut().enumerate() {
            let value = self.value(first + n);
            // SAFETY: any bits make either kind of number.
            let (integer, float) = unsafe { (value.payload.integer, value.payload.float) };
            *converted = match value.tag {
                tag::INTEGER => convert(TValue::integer(integer)),
                tag::FLOAT => convert(TValue::float(float)),
                _ => return of_any_type(Call { ..*self }, first, convert),
            };
        }
        converted
    }

    #[inline]
    pub fn byte(&self, index: usize) -> u8 {
        self.int(index) as u8
    }

    /// An integer, or a float or string that equals one; otherwise 0.
    #[inline]
    pub fn exact_integer(&self, index: usize) -> i64 {
        let value = self.value(index);
        // SAFETY: the tag says what the payload is, and converting a string allocates nothing.
        unsafe {
            match value.tag {
                tag::INTEGER => value.payload.integer,
                _ => layout::cw_integer_or_zero(value),
            }
        }
    }

    #[inline]
    pub fn truth(&self, index: usize) -> bool {
        let value = self.value(index);
        // SAFETY: the tag says what the payload is.
        value.tag != tag::NIL
            && (value.tag != tag::BOOLEAN || unsafe { value.payload.boolean } != 0)
    }

    /// One colour or a table of them. An absent key matches nothing.
    #[inline]
    pub fn key(&self, index: usize) -> ColourKey {
        match self.tag(index) {
            tag::TABLE => self.key_table(index),
            _ => ColourKey::default().with(self.int_or(index, -1) as u8),
        }
    }

    fn key_table(&self, index: usize) -> ColourKey {
        let entries = (1..=16).map_while(|position| {
            let entry = self.element(index, position);
            // SAFETY: the table keeps its entry alive.
            unsafe {
                match entry.tag {
                    tag::NIL => None,
                    tag::INTEGER | tag::FLOAT => Some(value_to_int(entry)),
                    _ => coerce_to_number(entry).map(to_int),
                }
            }
        });
        entries.fold(ColourKey::default(), |key, entry| key.with(entry as u8))
    }

    /// A raw element of a table argument.
    #[inline]
    pub fn element(&self, index: usize, position: usize) -> &TValue {
        assert_eq!(self.tag(index), tag::TABLE);
        // SAFETY: the argument is a table, and nothing can change it while this is borrowed.
        unsafe { &*layout::cw_element(self.value(index).pointer(), position as i64) }
    }

    /// A string argument, or a number as Lua writes it.
    pub fn string(&mut self, index: usize) -> Option<&'a [u8]> {
        if index >= self.count {
            return None;
        }
        // SAFETY: the index is that of an argument, which stays on the stack for the call.
        self.with_state(|lua| unsafe { string_at(lua, index as c_int + 1) })
    }

    /// What the global `tostring` makes of the first argument, up to its first zero byte.
    pub fn text(&mut self) -> &'a [u8] {
        // SAFETY: a C function has spare slots, and the result stays in one for the call.
        let text = self.with_state(|lua| unsafe {
            layout::cw_push_text(lua);
            string_at(lua, -1)
        });
        text.map_or(b"nil", |text| text.split(|&byte| byte == 0).next().unwrap_or(text))
    }

    /// Ends the call with these results.
    #[inline]
    pub fn give<const N: usize>(&mut self, results: [Plain; N]) -> Returns {
        const { assert!(N <= 8) };
        for result in results {
            // SAFETY: a C function has twenty spare slots, and these values refer to nothing.
            unsafe { layout::push(self.lua, result.0) };
        }
        Ok(N as c_int)
    }
}

/// A result that needs no allocation.
pub struct Plain(TValue);

#[inline]
pub fn integer(value: impl Into<i64>) -> Plain {
    Plain(TValue::integer(value.into()))
}

#[inline]
pub fn float(value: f64) -> Plain {
    Plain(TValue::float(value))
}

#[inline]
pub fn boolean(value: bool) -> Plain {
    Plain(TValue::boolean(value))
}

/// As [`Call::number`] has it.
///
/// # Safety
/// `value` is alive.
#[inline(always)]
unsafe fn to_number(value: &TValue) -> f64 {
    // SAFETY: the caller says so, and the tag says what the payload is.
    unsafe {
        match value.tag {
            tag::FLOAT => value.payload.float,
            tag::INTEGER => value.payload.integer as f64,
            _ => coerce_to_number(value).unwrap_or(0.0),
        }
    }
}

/// The number that Lua would make of a string in arithmetic.
///
/// # Safety
/// `value` is alive.
#[cold]
#[inline(never)]
unsafe fn coerce_to_number(value: &TValue) -> Option<f64> {
    let mut number = 0.0;
    // SAFETY: the caller says so, and converting a string allocates nothing.
    (unsafe { layout::cw_to_number(value, &mut number) } != 0).then_some(number)
}

/// As [`Call::int`] has it.
///
/// # Safety
/// `value` is alive.
#[inline(always)]
pub unsafe fn value_to_int(value: &TValue) -> i32 {
    // SAFETY: the caller says so, and the tag says what the payload is.
    unsafe {
        if value.tag == tag::INTEGER {
            i32::try_from(value.payload.integer).unwrap_or(i32::MIN)
        } else if value.tag == tag::NIL {
            0
        } else {
            to_int(to_number(value))
        }
    }
}

/// Truncates as x86 does for TIC-80: NaN and huge values become the most negative int.
#[inline]
pub fn to_int(number: f64) -> i32 {
    // SAFETY: the number is in range.
    if number.abs() < 2_147_483_648.0 { unsafe { number.to_int_unchecked() } } else { i32::MIN }
}

/// The string at `index`. A number there is turned into one, which can raise a memory error.
///
/// # Safety
/// The value stays on the stack for `'a`.
pub unsafe fn string_at<'a>(lua: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    let mut length = 0;
    // SAFETY: Lua gives null, or that many bytes.
    unsafe {
        let bytes = ffi::lua_tolstring(lua, index, &mut length);
        (!bytes.is_null()).then(|| std::slice::from_raw_parts(bytes.cast(), length))
    }
}

/// Fails with `usage` unless `holds`.
#[inline]
pub fn expect(holds: bool, usage: &'static CStr) -> Result<(), &'static CStr> {
    if holds { Ok(()) } else { Err(usage) }
}

/// Sets `library.name` to `function`, closed over the top `upvalues` values, which are popped.
///
/// # Safety
/// `lua` is a new state that has that library, in a protected call.
pub unsafe fn replace(
    lua: *mut lua_State,
    library: &CStr,
    name: &CStr,
    function: ffi::lua_CFunction,
    upvalues: c_int,
) {
    // SAFETY: plain stack work.
    unsafe {
        ffi::lua_pushcclosure(lua, function, upvalues);
        ffi::lua_getglobal(lua, library.as_ptr());
        ffi::lua_insert(lua, -2);
        ffi::lua_setfield(lua, -2, name.as_ptr());
        ffi::lua_pop(lua, 1);
    }
}

pub unsafe extern "C-unwind" fn nothing(_: *mut lua_State) -> c_int {
    0
}
