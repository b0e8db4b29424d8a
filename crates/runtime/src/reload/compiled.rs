//! The hook that runs when Lua has compiled a chunk. It gives each prototype an id, and copies the prototypes into
//! the [`Code`] that is being recorded. It compares nothing.
//!
//! An id is a hash of the chunk's bytecode, plus the prototype's index in the chunk. So the same source gives the same
//! ids in any Lua state, and any edit to a chunk gives all of its prototypes new ones.

use std::ffi::{c_int, c_void};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use mlua::ffi::{lua_State, lua_Writer};
use rustc_hash::FxBuildHasher;

use super::bytecode::{Body, Local, Upvalue};
use super::code::{Chunk, Code, Prototype};
use crate::lua::Host;
use crate::lua::capture::Texts;
use crate::lua::graph::Value;
use crate::lua::instruction::Opcode;
use crate::lua::layout::{Proto, items, string_bytes};

unsafe extern "C" {
    fn cw_dump(lua: *mut lua_State, proto: *const Proto, writer: lua_Writer, data: *mut c_void);
}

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
        if let Some(recording) = &mut Host::of(lua).recording
            && let Some(code) = recording.downcast_mut::<Code>()
            && !code.functions.contains_key(&first_id)
        {
            let name = string_bytes((*root).source).into();
            code.chunks.push(Chunk { name, top_level: first_id, bytecode });
            add_prototype(code, &*root, Vec::new(), None, &mut Texts::default());
        }
    }
}

/// A prototype and all those within it, breadth first.
///
/// # Safety
/// `root` is alive.
pub unsafe fn functions_of(root: *mut Proto) -> Vec<*mut Proto> {
    let mut all = vec![root];
    let mut done = 0;
    while let Some(&proto) = all.get(done) {
        // SAFETY: a prototype keeps its children alive.
        all.extend(unsafe { items((*proto).children, (*proto).child_count) });
        done += 1;
    }
    all
}

/// Adds a prototype and its descendants to the last chunk of `code`. `name` is empty for an anonymous one.
unsafe fn add_prototype(
    code: &mut Code,
    proto: &Proto,
    name: Vec<u8>,
    parent: Option<&Prototype>,
    texts: &mut Texts,
) {
    // SAFETY: each array has its length beside it, and chunks compiled from text have all their names.
    unsafe {
        let body = copy_body(proto, parent, texts);
        note_assignments(code, &body, parent.is_none());
        let children = items(proto.children, proto.child_count);
        let Body { instructions, constants, upvalues, parameters, .. } = &body;
        let behaviour = (instructions, constants, upvalues, parameters, proto.is_vararg);
        let chunk = code.chunks.len() - 1;
        let prototype = Prototype {
            id: proto.serial,
            chunk,
            chunk_name: code.chunks[chunk].name.clone(),
            name: if name.is_empty() { None } else { Some(name) },
            hash: FxBuildHasher.hash_one(behaviour),
            body,
            parent: parent.map(|parent| parent.id),
            children: children.iter().map(|&child| (*child).serial).collect(),
            decompiled: Default::default(),
            on_demand: Default::default(),
        };
        for (&child, name) in children.iter().zip(prototype.body.child_names()) {
            add_prototype(code, &*child, name, Some(&prototype), texts);
        }
        code.functions.insert(proto.serial, prototype);
    }
}

unsafe fn copy_body(proto: &Proto, parent: Option<&Prototype>, texts: &mut Texts) -> Body {
    // SAFETY: as for `add_prototype`.
    unsafe {
        let mut upvalues = Vec::new();
        for upvalue in items(proto.upvalue_names, proto.upvalue_count) {
            // It is a local of the parent, or one of the parent's upvalues passed on. A top level has only `_ENV`.
            let is_top_level = match parent {
                Some(parent) if upvalue.is_parents_local != 0 => parent.parent.is_none(),
                Some(parent) => parent.body.upvalues[usize::from(upvalue.index)].is_top_level,
                None => true,
            };
            upvalues.push(Upvalue { name: texts.get(upvalue.name), is_top_level });
        }
        let locals = items(proto.locals, proto.local_count).iter();
        let constants = items(proto.constants, proto.constant_count).iter();
        Body {
            instructions: proto.instructions().to_vec(),
            lines: items(proto.lines, proto.code_size).to_vec(),
            constants: constants.map(|it| texts.primitive(it).unwrap_or(Value::Nil)).collect(),
            upvalues,
            locals: locals
                .map(|it| Local { name: texts.get(it.name), scope: it.start as _..it.end as _ })
                .collect(),
            parameters: proto.parameters,
            registers: proto.registers,
        }
    }
}

/// Notes the names in each `name = value` and `table.name = value`.
fn note_assignments(code: &mut Code, body: &Body, is_top_level: bool) {
    for &instruction in &body.instructions {
        let (opcode, [table, key, value]) = instruction.fields();
        if matches!(opcode, Opcode::SetInUpvalue | Opcode::Set)
            && let Some(Value::Text(name)) = body.constant(key)
        {
            if !is_top_level {
                code.assigned.insert(name.clone());
                if opcode == Opcode::SetInUpvalue && body.upvalues[table].is_env() {
                    code.assigned_globals.insert(name.clone());
                }
            } else if body.constant(value) == Some(&Value::Nil) {
                code.cleared.insert(name.clone());
            }
        }
    }
}
