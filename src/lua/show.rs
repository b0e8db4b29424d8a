//! Values as text, for the prompt, the debugger, errors and tests. It runs no code and allocates nothing
//! in Lua, so the cart cannot tell.

use std::cmp::Ordering;
use std::fmt::Write;

use mlua::ffi;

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
}

impl Style {
    pub const GLANCE: Self = Self { depth: 1, entries: 8, text: 80, width: usize::MAX };
    pub const LINE: Self = Self { depth: 2, entries: 12, text: 200, width: usize::MAX };
    pub const FULL: Self = Self { depth: 5, entries: 200, text: 4000, width: 100 };
}

/// Tables that share their parts could otherwise take for ever.
const MOST_TABLES: usize = 1000;

/// With `program`, a function is shown with its file as errors name it.
///
/// # Safety
/// `value` is alive, and its state stands still.
pub unsafe fn show(value: &TValue, style: Style, program: Option<&Program>) -> String {
    // SAFETY: the caller says so.
    unsafe { Shower { style, program, around: Vec::new(), tables: 0 }.value(value) }
}

/// `name` or `[key]`, as in a table's constructor.
///
/// # Safety
/// As for [`show`].
pub unsafe fn show_key(key: &TValue, program: Option<&Program>) -> String {
    // SAFETY: the caller says so.
    unsafe {
        match (key.basic_type() == ffi::LUA_TSTRING).then(|| string_bytes(key.pointer())) {
            Some(name) if is_name(name) => String::from_utf8_lossy(name).into(),
            _ => format!("[{}]", show(key, Style { depth: 0, ..Style::GLANCE }, program)),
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

/// The first `most` entries of a table in the order of their keys, and how many it has.
///
/// # Safety
/// As for [`show`].
pub unsafe fn entries(table: &Table, most: usize) -> (Vec<(TValue, TValue)>, usize) {
    // SAFETY: the keys of entries that have a value are alive.
    unsafe {
        let listed = items(table.array, table.array_size).iter().zip(1..);
        let listed = listed.map(|(value, key)| (TValue::integer(key), *value));
        let hashed =
            items(table.nodes, 1usize << table.log_nodes).iter().map(|node| (node.key, node.value));
        let mut entries: Vec<_> =
            listed.chain(hashed).filter(|(_, value)| value.tag != tag::NIL).collect();
        let (count, by_key) = (entries.len(), |a: &(TValue, _), b: &(TValue, _)| order(&a.0, &b.0));
        if count > most {
            entries.select_nth_unstable_by(most, by_key);
            entries.truncate(most);
        }
        entries.sort_unstable_by(by_key);
        (entries, count)
    }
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
    tables: usize,
}

impl Shower<'_> {
    unsafe fn value(&mut self, value: &TValue) -> String {
        // SAFETY: the tag says what the payload is.
        unsafe {
            match value.tag {
                tag::BOOLEAN => (value.payload.boolean != 0).to_string(),
                tag::INTEGER => value.payload.integer.to_string(),
                // With as many digits as tell it from its neighbours, or 0.1 + 0.2 would look like 0.3.
                tag::FLOAT => format!("{:?}", value.payload.float).to_lowercase(),
                tag::SHORT_STRING | tag::LONG_STRING => {
                    quoted(string_bytes(value.pointer()), self.style.text)
                }
                tag::TABLE => self.table(value.pointer()),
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
        }
    }

    fn place(&self, code: &super::layout::Proto, line: u32) -> String {
        let source = self.program.and_then(|program| program.source_of(code));
        let origin = source.as_ref().map(|source| source.origin(line));
        origin.map(|(file, line)| format!(" ({file}:{line})")).unwrap_or_default()
    }

    unsafe fn table(&mut self, table: *const Table) -> String {
        self.tables += 1;
        if self.around.len() == self.style.depth
            || self.around.contains(&table)
            || self.tables > MOST_TABLES
        {
            return "{...}".into();
        }
        self.around.push(table);
        // SAFETY: the table is alive, and so is all that is in it.
        let mut parts = unsafe {
            let (entries, count) = entries(&*table, self.style.entries);
            let more = (count > entries.len()).then(|| "...".to_owned());
            let parts = entries.iter().zip(1..).map(|((key, value), place)| {
                match key.tag == tag::INTEGER && key.payload.integer == place {
                    true => self.value(value),
                    false => format!("{} = {}", show_key(key, self.program), self.value(value)),
                }
            });
            parts.chain(more).collect::<Vec<_>>()
        };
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

/// As Lua would read it back, up to `most` bytes.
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
    shown + if text.len() > most { "...\"" } else { "\"" }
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
