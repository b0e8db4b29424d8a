//! Data as the source of a Lua module.
//!
//! Tables are numbered as they are made, and the order of `pairs` follows from that and from the order
//! of their keys. So what is written here for a file must not change between releases.

use std::fmt::Write;

use serde_json::Value;

/// Lua's reserved words, which need brackets as keys.
const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or \
                        repeat return then true until while";

pub fn too_large_as_lua() -> String {
    format!(
        "as Lua it is over the size limit for a module, {} MB",
        cartwheel_machine::cart::MODULE_LIMIT >> 20
    )
}

/// A chunk that returns `value`. A null is left out.
pub fn module(value: &Value) -> Vec<u8> {
    format!("return {}\n", expression(value)).into_bytes()
}

pub(crate) fn expression(value: &Value) -> String {
    let mut lua = String::new();
    write(value, &mut lua);
    lua
}

/// How many bytes `value` takes in a module.
pub fn size(value: &Value) -> usize {
    expression(value).len()
}

fn write(value: &Value, lua: &mut String) {
    let fields: Vec<(Option<&str>, &Value)> = match value {
        Value::Null => return lua.push_str("nil"),
        Value::String(text) => return write_string(text, lua),
        // A whole number is an integer, which prints without `.0`.
        Value::Number(number) if let Some(whole) = whole(number) => {
            return lua.push_str(&whole.to_string());
        }
        Value::Bool(_) | Value::Number(_) => return lua.push_str(&value.to_string()),
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(_, value)| !value.is_null());
            let mut fields: Vec<_> =
                fields.map(|(key, value)| (Some(key.as_str()), value)).collect();
            // Another crate in the program can make serde_json keep the order of the file.
            fields.sort_by_key(|(key, _)| *key);
            fields
        }
    };
    lua.push('{');
    for (at, (key, value)) in fields.into_iter().enumerate() {
        lua.extend((at > 0).then_some(','));
        match key {
            Some(key) if is_name(key) => lua.extend([key, "="]),
            Some(key) => {
                lua.push('[');
                write_string(key, lua);
                lua.push_str("]=");
            }
            None => lua.extend(value.is_object().then_some('\n')),
        }
        write(value, lua);
    }
    lua.push('}');
}

fn whole(number: &serde_json::Number) -> Option<i64> {
    let float = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 1e15);
    float.map(|float| float as i64)
}

pub fn is_name(key: &str) -> bool {
    key.starts_with(|c: char| !c.is_ascii_digit())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !(KEYWORDS.contains(key) && KEYWORDS.split(' ').any(|keyword| keyword == key))
}

fn write_string(text: &str, lua: &mut String) {
    lua.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => lua.extend(['\\', c]),
            _ if c.is_ascii_control() => _ = write!(lua, "\\{:03}", u32::from(c)),
            _ => lua.push(c),
        }
    }
    lua.push('"');
}
