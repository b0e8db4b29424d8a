//! Decoded instructions that outlast a restore, for a search.
//!
//! A function's ops are usually in the heap, so a restore takes them back, and the machine code that was made from them
//! must go. A search restores thousands of times a second, and would never keep any. Here the ops lie outside the heap. A
//! function that starts in several plays gets the same ops, and so the same machine code, if it is the same in all that
//! they depend on: its instructions, its constants, and where those lie.

use std::ffi::c_void;
use std::hash::{DefaultHasher, Hash, Hasher};

use mlua::ffi::{self, lua_State};
use rustc_hash::FxHashMap;

use super::compile::Compiler;
use super::host::Host;
use super::layout::{Proto, items, string_bytes};
use super::marks::note_first_call;
use crate::debug::pass::bits;

#[derive(Default)]
pub struct LastingOps {
    /// By a function's address, and a hash of the rest.
    by_function: FxHashMap<(usize, u64), Vec<[u64; 2]>>,
    /// Their bytes. None is ever freed, so a cart that keeps compiling code makes this grow.
    pub size: usize,
}

/// # Safety
/// `function` is alive.
unsafe fn fingerprint(function: &Proto) -> u64 {
    let mut hasher = DefaultHasher::new();
    (function.serial, function.source, function.code, function.constants).hash(&mut hasher);
    (function.parameters, function.is_vararg, function.registers).hash(&mut hasher);
    // SAFETY: a function keeps its code and constants alive.
    unsafe {
        items(function.code, function.code_size).hash(&mut hasher);
        for constant in items(function.constants, function.constant_count) {
            (constant.tag, bits(constant)).hash(&mut hasher);
            if constant.basic_type() == ffi::LUA_TSTRING {
                string_bytes(constant.pointer()).hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}

/// A function is about to run for the first time in this play.
pub unsafe extern "C" fn lend_ops(lua: *mut lua_State, function: *mut Proto) -> *mut c_void {
    // SAFETY: no Lua code runs here, and the function is the one that is starting.
    unsafe {
        let host = Host::of(lua);
        note_first_call(host, &*function);
        let lasting = host.lasting_ops.get_or_insert_default();
        let key = (function.addr(), fingerprint(&*function));
        let ops = lasting.by_function.entry(key).or_insert_with(|| {
            let ops = vec![[0; 2]; (*function).code_size as usize];
            lasting.size += size_of_val(&ops[..]) + 64;
            ops
        });
        (*function).ops = ops.as_mut_ptr();
        Compiler::recall_unit(function);
        (*function).ops.cast_mut().cast()
    }
}
