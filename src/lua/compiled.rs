//! Noting each chunk's functions as it is compiled, for reloading.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::null;

use mlua::ffi::{lua_State, lua_Writer};

use super::capture::plain_value;
use super::host::Host;
use super::layout::{Proto, items, string_bytes};
use crate::merge::code::{Chunk, Code, Function};
use crate::merge::graph::{Text, Value};

const OP_SETTABUP: u32 = 8;
const OP_SETTABLE: u32 = 10;
const OP_CLOSURE: u32 = 44;

unsafe extern "C" {
    fn cw_dump(lua: *mut lua_State, proto: *const Proto, writer: lua_Writer, data: *mut c_void);
    fn cw_closure_name(
        proto: *const Proto,
        pc: c_int,
        owner: *mut *const c_char,
        name: *mut *const c_char,
    );
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Gives a new chunk's functions their ids, and adds them to the code being recorded, if any.
pub unsafe extern "C" fn on_load(lua: *mut lua_State, root: *mut Proto) {
    unsafe extern "C-unwind" fn append(
        _: *mut lua_State,
        bytes: *const c_void,
        size: usize,
        to: *mut c_void,
    ) -> c_int {
        // SAFETY: `to` is the vector below, and Lua gives `size` bytes.
        unsafe { (*to.cast::<Vec<u8>>()).extend_from_slice(items(bytes.cast(), size)) };
        0
    }
    let mut bytecode = Vec::new();
    // SAFETY: the chunk is complete and alive, and nothing here runs or allocates in Lua.
    unsafe {
        cw_dump(lua, root, append, (&raw mut bytecode).cast());
        let first_id = hash(&bytecode);
        for (proto, index) in functions_of(root).into_iter().zip(0..) {
            (*proto).serial = first_id.wrapping_add(index);
        }
        if let Some(code) = &mut Host::of(lua).recording
            && !code.functions.contains_key(&first_id)
        {
            code.chunks.push(Chunk {
                name: string_bytes((*root).source).into(),
                root: first_id,
                bytecode,
            });
            describe(code, &*root, Vec::new(), &[true]);
        }
    }
}

/// A function and all those within it.
///
/// # Safety
/// `root` is alive.
pub unsafe fn functions_of(root: *mut Proto) -> Vec<*mut Proto> {
    let (mut all, mut done) = (vec![root], 0);
    while let Some(&proto) = all.get(done) {
        // SAFETY: a function keeps its children alive.
        all.extend(unsafe { items((*proto).children, (*proto).child_count) });
        done += 1;
    }
    all
}

/// `top_level` says of each upvalue whether it is a variable of the top level.
unsafe fn describe(code: &mut Code, proto: &Proto, name: Vec<u8>, top_level: &[bool]) {
    // SAFETY: each array has the length beside it, and text chunks have all their names.
    unsafe {
        let instructions = items(proto.code, proto.code_size);
        let children = items(proto.children, proto.child_count);
        let constants: Vec<Value> = items(proto.constants, proto.constant_count)
            .iter()
            .filter_map(|value| plain_value(value))
            .collect();
        let upvalue_names = items(proto.upvalue_names, proto.upvalue_count)
            .iter()
            .map(|upvalue| string_bytes(upvalue.name).into());
        let upvalues: Vec<(Text, bool)> = upvalue_names.zip(top_level.iter().copied()).collect();

        let is_root = proto.first_line == 0;
        for (pc, instruction) in instructions.iter().enumerate() {
            match instruction & 63 {
                operation @ (OP_SETTABUP | OP_SETTABLE) => {
                    let constant = |operand: u32| constants.get(operand.checked_sub(256)? as usize);
                    let Some(Value::Text(name)) = constant(instruction >> 23) else { continue };
                    if !is_root {
                        code.assigned.insert(name.clone());
                        let table = upvalues.get((instruction >> 6 & 255) as usize);
                        if operation == OP_SETTABUP
                            && table.is_some_and(|(name, _)| **name == *b"_ENV")
                        {
                            code.assigned_globals.insert(name.clone());
                        }
                    } else if constant(instruction >> 14 & 511) == Some(&Value::Nil) {
                        code.cleared.insert(name.clone());
                    }
                }
                OP_CLOSURE => {
                    let child = &*children[(instruction >> 14) as usize];
                    let (mut owner, mut name) = (null(), null());
                    cw_closure_name(proto, pc as c_int, &mut owner, &mut name);
                    let parts = [owner, name]
                        .into_iter()
                        .filter(|part| !part.is_null())
                        .map(|part| CStr::from_ptr(part).to_bytes());
                    let top_level: Vec<bool> = items(child.upvalue_names, child.upvalue_count)
                        .iter()
                        .map(|upvalue| {
                            if upvalue.is_parents_local != 0 {
                                is_root
                            } else {
                                top_level[usize::from(upvalue.index)]
                            }
                        })
                        .collect();
                    describe(code, child, parts.collect::<Vec<_>>().join(&b'.'), &top_level);
                }
                _ => {}
            }
        }
        let function = Function {
            chunk: code.chunks.len() - 1,
            name,
            body: hash((instructions, &constants, &upvalues, proto.parameters, proto.is_vararg)),
            constants: constants.iter().map(hash).collect(),
            upvalues,
            children: children.iter().map(|&child| (*child).serial).collect(),
        };
        code.functions.insert(proto.serial, function);
    }
}
