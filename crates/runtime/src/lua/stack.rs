//! The calls in progress, through all the coroutines that have resumed each other. Reading them allocates
//! nothing in Lua. A [`Call`] holds until Lua next runs.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;

use mlua::ffi::lua_State;

use super::layout::{Proto, TValue, items, string_bytes};

unsafe extern "C" {
    fn cw_outer_call(call: *mut Call) -> c_int;
    fn cw_register(call: *const Call, n: c_int) -> *mut TValue;
    fn cw_set_pc(call: *const Call, pc: c_int);
    fn cw_call_name(call: *const Call) -> *const c_char;
    fn cw_main_thread(lua: *mut lua_State) -> *mut lua_State;
    fn cw_resumed(thread: *mut lua_State) -> *mut lua_State;
}

/// As in `c/probe.c`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Call {
    pub thread: *mut lua_State,
    info: *const c_void,
    function: *const TValue,
    code: *const Proto,
    /// Where its registers begin on its coroutine's stack.
    pub base: isize,
    pc: c_int,
}

/// A named variable that is in scope.
pub struct Local<'a> {
    pub name: &'a [u8],
    /// Its place among all the locals of its function.
    pub index: usize,
    pub slot: *mut TValue,
}

/// The calls of one coroutine, innermost first.
///
/// # Safety
/// `thread` is alive, and stands still for as long as the calls are used.
pub unsafe fn calls_in(thread: *mut lua_State) -> impl Iterator<Item = Call> {
    let mut call = Call { thread, info: null(), function: null(), code: null(), base: 0, pc: 0 };
    // SAFETY: the caller says so.
    std::iter::from_fn(move || (unsafe { cw_outer_call(&mut call) } != 0).then_some(call)).fuse()
}

/// All calls, innermost first.
///
/// # Safety
/// As for [`calls_in`].
pub unsafe fn calls(lua: *mut lua_State) -> impl Iterator<Item = Call> {
    // SAFETY: each coroutine is held by the call that has resumed it.
    unsafe {
        let mut threads = vec![cw_main_thread(lua)];
        loop {
            let next = cw_resumed(threads[threads.len() - 1]);
            if next.is_null() || threads.contains(&next) {
                return threads.into_iter().rev().flat_map(|thread| calls_in(thread));
            }
            threads.push(next);
        }
    }
}

impl Call {
    pub fn function(&self) -> TValue {
        // SAFETY: the call is in progress.
        unsafe { *self.function }
    }

    /// `None` for a built-in function.
    pub fn code<'a>(&self) -> Option<&'a Proto> {
        // SAFETY: the call is in progress.
        unsafe { self.code.as_ref() }
    }

    /// Whether the two are of one function at one place on one stack. It follows no pointer of theirs.
    pub fn is(&self, other: &Self) -> bool {
        (self.info, self.code) == (other.info, other.code)
    }

    pub fn pc(&self) -> usize {
        self.pc as usize
    }

    /// # Safety
    /// It is a call of a Lua function that has this register.
    pub unsafe fn register(&self, register: usize) -> TValue {
        // SAFETY: the caller says so.
        unsafe { *self.slot(register) }
    }

    /// Where that register is.
    ///
    /// # Safety
    /// As for [`register`](Self::register).
    pub unsafe fn slot(&self, register: usize) -> *mut TValue {
        // SAFETY: the caller says so.
        unsafe { cw_register(self, register as c_int) }
    }

    /// Tells it from all other calls in progress. A later call may have the same.
    pub fn frame_address(&self) -> usize {
        self.info.addr()
    }

    /// Runs `work` while a Lua function seems to be at another of its instructions.
    pub fn as_at<T>(&self, pc: usize, work: impl FnOnce() -> T) -> T {
        assert!(self.code().is_some_and(|code| pc < code.code_size as usize));
        // SAFETY: the call is in progress, and does not go on before it has its own place back.
        unsafe {
            cw_set_pc(self, pc as c_int);
            let result = work();
            cw_set_pc(self, self.pc);
            result
        }
    }

    /// What the caller knows the function as.
    pub fn name(&self) -> Option<String> {
        // SAFETY: the call is in progress, and the name is copied at once.
        let name = unsafe { CStr::from_ptr(cw_call_name(self).as_ref()?) };
        Some(name.to_string_lossy().into_owned()).filter(|name| name != "?")
    }

    /// The slots of the values that `...` gives. `None` if the function takes no such.
    pub fn varargs(self) -> Option<impl ExactSizeIterator<Item = *mut TValue>> {
        let code = self.code().filter(|code| code.is_vararg != 0)?;
        // SAFETY: the call is in progress. They lie after the function and its parameters, and below its registers.
        unsafe {
            let first = self.function.cast_mut().add(1);
            let arguments = cw_register(&self, 0).offset_from_unsigned(first);
            Some((usize::from(code.parameters)..arguments).map(move |n| first.add(n)))
        }
    }

    /// In the order of their declarations, without the hidden ones of loops.
    pub fn locals<'a>(self) -> impl Iterator<Item = Local<'a>> {
        // SAFETY: the call is in progress, and each local in scope has the next register.
        unsafe {
            let all = self.code().map_or(&[][..], |code| items(code.locals, code.local_count));
            let in_scope =
                all.iter().enumerate().filter(move |(_, it)| (it.start..it.end).contains(&self.pc));
            let locals = in_scope.zip(0..).map(move |((index, local), register)| Local {
                name: string_bytes(local.name),
                index,
                slot: cw_register(&self, register),
            });
            locals.filter(|local| !local.name.starts_with(b"("))
        }
    }
}
