//! Noting each chunk's functions as it is compiled, for reloading.

use std::ffi::{c_int, c_void};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use mlua::ffi::{LUA_TSTRING, lua_State, lua_Writer};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bytecode::Body;
use super::code::{Chunk, Code, Function};
use crate::lua::Host;
use crate::lua::capture::plain_value;
use crate::lua::graph::{Text, Value};
use crate::lua::instruction::Opcode;
use crate::lua::layout::{Proto, TString, items, string_bytes};

unsafe extern "C" {
    fn cw_dump(lua: *mut lua_State, proto: *const Proto, writer: lua_Writer, data: *mut c_void);
}

/// Each string is copied out of Lua once, however many functions use it.
type Texts = FxHashMap<*const TString, Text>;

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
        let first_id = BuildHasherDefault::<DefaultHasher>::new().hash_one(&bytecode);
        for (proto, index) in functions_of(root).into_iter().zip(0..) {
            (*proto).serial = first_id.wrapping_add(index);
        }
        if let Some(code) =
            Host::of(lua).recording.as_mut().and_then(|it| it.downcast_mut::<Code>())
            && !code.functions.contains_key(&first_id)
        {
            code.chunks.push(Chunk {
                name: string_bytes((*root).source).into(),
                root: first_id,
                bytecode,
            });
            describe(code, &*root, Vec::new(), &[true], &mut Texts::default());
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
unsafe fn describe(
    code: &mut Code,
    proto: &Proto,
    name: Vec<u8>,
    top_level: &[bool],
    texts: &mut Texts,
) {
    // SAFETY: each array has the length beside it, and text chunks have all their names.
    unsafe {
        let children = items(proto.children, proto.child_count);
        let mut text =
            |string| texts.entry(string).or_insert_with(|| string_bytes(string).into()).clone();
        let names = items(proto.upvalue_names, proto.upvalue_count).iter().map(|it| text(it.name));
        let upvalues = names.zip(top_level.iter().copied()).collect();
        let locals = items(proto.locals, proto.local_count).iter();
        let locals = locals.map(|it| (text(it.name), it.start as usize..it.end as usize)).collect();
        let constants =
            items(proto.constants, proto.constant_count).iter().map(|value| {
                match value.basic_type() {
                    LUA_TSTRING => Value::Text(text(value.payload.object.cast_const().cast())),
                    _ => plain_value(value).unwrap_or(Value::Nil),
                }
            });
        let body = Body {
            instructions: proto.instructions().to_vec(),
            lines: items(proto.lines, proto.code_size).to_vec(),
            constants: constants.collect(),
            upvalues,
            locals,
            parameters: proto.parameters,
            registers: proto.registers,
        };

        let is_root = proto.first_line == 0;
        note_assignments(code, &body, is_root);
        for (&child, name) in children.iter().zip(body.inner_names()) {
            let top_level: Vec<bool> = items((*child).upvalue_names, (*child).upvalue_count)
                .iter()
                .map(|upvalue| match upvalue.is_parents_local {
                    0 => top_level[usize::from(upvalue.index)],
                    _ => is_root,
                })
                .collect();
            describe(code, &*child, name, &top_level, texts);
            code.functions
                .entry((*child).serial)
                .and_modify(|child| child.maker = Some(proto.serial));
        }
        let function = Function {
            chunk: code.chunks.len() - 1,
            name,
            hash: FxBuildHasher.hash_one((
                &body.instructions,
                &body.constants,
                &body.upvalues,
                body.parameters,
                proto.is_vararg,
            )),
            body,
            maker: None,
            reading: Default::default(),
            children: children.iter().map(|&child| (*child).serial).collect(),
        };
        code.functions.insert(proto.serial, function);
    }
}

fn note_assignments(code: &mut Code, body: &Body, is_top_level: bool) {
    for &instruction in &body.instructions {
        let (operation @ (Opcode::SetInUpvalue | Opcode::Set), [table, key, value]) =
            instruction.fields()
        else {
            continue;
        };
        let Some(Value::Text(name)) = body.constant(key) else { continue };
        if !is_top_level {
            code.assigned.insert(name.clone());
            if operation == Opcode::SetInUpvalue && *body.upvalues[table].0 == *b"_ENV" {
                code.assigned_globals.insert(name.clone());
            }
        } else if body.constant(value) == Some(&Value::Nil) {
            code.cleared.insert(name.clone());
        }
    }
}
