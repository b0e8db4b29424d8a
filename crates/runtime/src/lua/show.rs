//! Values as text, for the prompt, the debugger, errors and tests. It runs no code and allocates nothing
//! in Lua, so the cart cannot tell.

use std::cmp::Ordering;
use std::fmt::Write;

use mlua::ffi;
use rustc_hash::FxHashSet;

use super::layout::{LuaClosure, TValue, Table, cw_serial, items, string_bytes, tag};
use super::program::Program;
use super::stack::calls_in;

/// How much of a value to spell out.
#[derive(Clone, Copy)]
pub struct Style {
    pub depth: usize,
    /// Of each table.
    pub entries: usize,
    /// Of each string, in bytes.
    pub text: usize,
    /// A table that is longer than this gets a line for each entry.
    pub width: usize,
    /// How many tables in all.
    pub tables: usize,
}

const ANY: usize = usize::MAX;

impl Style {
    pub const GLANCE: Self = Self { depth: 1, entries: 8, text: 80, width: ANY, tables: 1000 };
    pub const LINE: Self = Self { depth: 2, entries: 12, text: 200, ..Self::GLANCE };
    pub const FULL: Self = Self { depth: 5, entries: 200, text: 4000, width: 100, tables: 1000 };
    /// To copy or to compare.
    pub const WHOLE: Self = Self { depth: 100, entries: ANY, text: ANY, width: 100, tables: ANY };
}

/// How often a table that has been spelled out is spelled out again. Tables that share their parts could
/// otherwise take for ever.
const MOST_REPEATS: usize = 1000;
/// Once its values have come to so many bytes, every table is cut short.
const MOST_BYTES: usize = 16 << 20;

/// With `program`, a function is shown with its file as errors name it.
///
/// # Safety
/// `value` is alive, and its state stands still.
pub unsafe fn show(value: &TValue, style: Style, program: Option<&Program>) -> String {
    let (around, seen) = Default::default();
    // SAFETY: the caller says so.
    unsafe { Shower { style, program, around, seen, repeats: 0, bytes: 0 }.value(value) }
}

/// `name` or `[key]`, as in a table's constructor.
///
/// # Safety
/// As for [`show`].
pub unsafe fn show_key(key: &TValue, style: Style, program: Option<&Program>) -> String {
    // SAFETY: the caller says so.
    unsafe {
        match (key.basic_type() == ffi::LUA_TSTRING).then(|| string_bytes(key.pointer())) {
            Some(name) if is_name(name) => String::from_utf8_lossy(name).into(),
            _ => format!("[{}]", show(key, Style { depth: 0, ..style }, program)),
        }
    }
}

pub fn is_name(text: &[u8]) -> bool {
    const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or repeat \
                            return then true until while";
    text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        && !KEYWORDS.split(' ').any(|keyword| keyword.as_bytes() == text)
}

pub fn type_name(value: &TValue) -> &'static str {
    let names = [
        "nil", "boolean", "userdata", "number", "string", "table", "function", "userdata", "thread",
    ];
    names[value.basic_type() as usize]
}

/// A table's keys and values, in no order.
///
/// # Safety
/// As for [`show`].
pub unsafe fn entries(table: &Table) -> impl Iterator<Item = (TValue, TValue)> {
    // SAFETY: the keys of entries that have a value are alive.
    let (listed, hashed) = unsafe {
        (items(table.array, table.array_size), items(table.nodes, 1usize << table.log_nodes))
    };
    let listed = listed.iter().zip(1..).map(|(value, key)| (TValue::integer(key), *value));
    let all = listed.chain(hashed.iter().map(|node| (node.key, node.value)));
    all.filter(|(_, value)| value.tag != tag::NIL)
}

/// Puts entries in the order of their keys, and keeps the first `most`.
///
/// # Safety
/// As for [`show`].
pub unsafe fn sort_entries(entries: &mut Vec<(TValue, TValue)>, most: usize) {
    // SAFETY: the caller says so.
    let by_key = |a: &(TValue, _), b: &(TValue, _)| unsafe { order(&a.0, &b.0) };
    if entries.len() > most {
        entries.select_nth_unstable_by(most, by_key);
        entries.truncate(most);
    }
    entries.sort_unstable_by(by_key);
}

unsafe fn order(a: &TValue, b: &TValue) -> Ordering {
    // SAFETY: the tag says what the payload is.
    let rank = |value: &TValue| unsafe {
        match value.tag {
            tag::INTEGER => (value.payload.integer as f64, value.payload.integer, &[][..]),
            tag::FLOAT => (value.payload.float, 0, &[][..]),
            tag::BOOLEAN => (0.0, value.payload.boolean.into(), &[][..]),
            tag::SHORT_STRING | tag::LONG_STRING => (0.0, 0, string_bytes(value.pointer())),
            tag::BUILTIN | tag::LIGHT_USERDATA => (0.0, 0, &[][..]),
            _ => (0.0, cw_serial(value) as i64, &[][..]),
        }
    };
    // No key is a NaN.
    type_name(a)
        .cmp(type_name(b))
        .then_with(|| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal))
}

struct Shower<'a> {
    style: Style,
    program: Option<&'a Program>,
    /// The tables that are being spelled out.
    around: Vec<*const Table>,
    seen: FxHashSet<*const Table>,
    repeats: usize,
    bytes: usize,
}

impl Shower<'_> {
    unsafe fn value(&mut self, value: &TValue) -> String {
        // SAFETY: the tag says what the payload is.
        let text = unsafe {
            match value.tag {
                tag::BOOLEAN => (value.payload.boolean != 0).to_string(),
                tag::INTEGER => value.payload.integer.to_string(),
                // With as many digits as tell it from its neighbours, or 0.1 + 0.2 would look like 0.3.
                tag::FLOAT => format!("{:?}", value.payload.float).to_lowercase(),
                tag::SHORT_STRING | tag::LONG_STRING => {
                    quoted(string_bytes(value.pointer()), self.style.text)
                }
                tag::TABLE => return self.table(value.pointer()),
                tag::CLOSURE => {
                    let code = &*(*value.pointer::<LuaClosure>()).code;
                    format!("function{}", self.place(code, code.first_line as u32))
                }
                tag::THREAD => {
                    let inmost =
                        calls_in(value.pointer()).find_map(|call| Some((call.code()?, call.pc())));
                    let place = inmost.map(|(code, pc)| self.place(code, code.line_at(pc)));
                    format!("coroutine{}", place.unwrap_or_default())
                }
                _ => type_name(value).into(),
            }
        };
        self.bytes += text.len();
        text
    }

    unsafe fn key(&mut self, key: &TValue) -> String {
        // SAFETY: the caller says so.
        let text = unsafe { show_key(key, self.style, self.program) };
        self.bytes += text.len();
        text
    }

    fn place(&self, code: &super::layout::Proto, line: u32) -> String {
        let source = self.program.and_then(|program| program.source_of(code));
        let origin = source.as_ref().map(|source| source.origin(line));
        origin.map(|(file, line)| format!(" ({file}:{line})")).unwrap_or_default()
    }

    unsafe fn table(&mut self, table: *const Table) -> String {
        let is_repeat = self.seen.contains(&table);
        if self.around.len() == self.style.depth
            || self.around.contains(&table)
            || self.seen.len() + self.repeats >= self.style.tables
            || is_repeat && self.repeats >= MOST_REPEATS
        {
            self.bytes += "{...}".len();
            return "{...}".into();
        }
        self.repeats += usize::from(!self.seen.insert(table));
        self.around.push(table);
        let mut parts = Vec::new();
        // SAFETY: the table is alive, and so is all that is in it.
        unsafe {
            let mut entries: Vec<_> = entries(&*table).collect();
            let count = entries.len();
            sort_entries(&mut entries, self.style.entries);
            let mut next_index = 1;
            for (key, value) in &entries {
                if self.bytes > MOST_BYTES {
                    break;
                }
                // Indentation counts too.
                self.bytes += 2 * self.around.len();
                let is_next = key.tag == tag::INTEGER && key.payload.integer == next_index;
                next_index += i64::from(is_next);
                parts.push(match is_next {
                    true => self.value(value),
                    false => format!("{} = {}", self.key(key), self.value(value)),
                });
            }
            if parts.len() < count {
                parts.push("...".into());
            }
        }
        self.around.pop();
        let line = format!("{{{}}}", parts.join(", "));
        // A row of numbers reads best as a row, however long.
        if line.len() + 2 * self.around.len() <= self.style.width || !line[1..].contains(['=', '{'])
        {
            return line;
        }
        parts.iter_mut().for_each(|part| *part = part.replace('\n', "\n  "));
        format!("{{\n  {},\n}}", parts.join(",\n  "))
    }
}

/// As Lua would read it back. One of over `most` bytes is cut, and the dots after its quote keep it from passing
/// for the whole when an editor offers it as the start of a new value.
fn quoted(text: &[u8], most: usize) -> String {
    let mut shown = String::from('"');
    for chunk in text[..text.len().min(most)].utf8_chunks() {
        let mut escaped = Vec::new();
        for c in chunk.valid().chars() {
            match c {
                '"' | '\\' | '\n' | '\t' | '\r' => shown.extend(c.escape_default()),
                _ if c.is_control() => escaped.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                _ => shown.push(c),
            }
            escaped.drain(..).for_each(|byte| _ = write!(shown, "\\{byte:03}"));
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(shown, "\\{byte:03}"));
    }
    shown + if text.len() > most { "\"..." } else { "\"" }
}

/// Shows a value of an ordinary mlua state, such as a test script's.
pub fn show_in(lua: &mlua::Lua, value: mlua::Value) -> mlua::Result<String> {
    let mut shown = String::new();
    // SAFETY: the value is on the stack, and showing it raises no error.
    unsafe {
        lua.exec_raw::<()>(value, |state| {
            shown = show(&super::layout::peek(state, 0), Style::LINE, None)
        })?;
    }
    Ok(shown)
}
