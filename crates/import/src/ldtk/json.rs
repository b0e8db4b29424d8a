//! LDtk's JSON, read within limits, and its fields, checked against their types in the schema.

use cartwheel_machine::cart::Fault;
use cartwheel_machine::encoding::read_text;
use serde_json::Value;

use crate::tiled::LINKED_LIMIT;

/// Each tile is an object with three lists, and costs far more memory than its text.
const OBJECT_LIMIT: usize = 300_000;
const LIST_LIMIT: usize = 4 * OBJECT_LIMIT;
/// No place or size is larger, so sums and products of them cannot overflow.
const NUMBER_LIMIT: i64 = 1 << 24;

/// Counts what all the files of a project hold.
#[derive(Default)]
pub(super) struct Parser {
    bytes: usize,
    objects: usize,
    lists: usize,
}

impl Parser {
    /// Gives an object.
    pub(super) fn parse(&mut self, file: &[u8]) -> Result<Value, Fault> {
        let text = read_text(file)?;
        self.bytes += text.len();
        self.objects += memchr::memchr_iter(b'{', &text).count();
        self.lists += memchr::memchr_iter(b'[', &text).count();
        if self.bytes > LINKED_LIMIT {
            return Err(format!("over the limit for a project, {} MB", LINKED_LIMIT >> 20).into());
        }
        if self.objects > OBJECT_LIMIT || self.lists > LIST_LIMIT {
            return Err(
                format!("over the limit for a project, {OBJECT_LIMIT} tiles and objects").into()
            );
        }
        match text.trim_ascii_start().first() {
            Some(b'{') => crate::tiled::parse_json(&text),
            None => Err("the file is empty".into()),
            _ => Err("it is not a file of LDtk's, which are JSON".into()),
        }
    }
}

/// A value that is missing, or is not `wanted`.
pub(super) fn wrong(name: &str, value: &Value, wanted: &str) -> String {
    let found = match value {
        Value::Null => return format!("`{name}` is missing"),
        Value::Array(_) | Value::Object(_) => "something else".into(),
        plain => cartwheel_machine::cart::quoted(plain.to_string().as_bytes()),
    };
    format!("`{name}` must be {wanted}, and is {found}")
}

pub(super) fn whole(name: &str, value: &Value) -> Result<i64, String> {
    let number = value.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < NUMBER_LIMIT as f64);
    let wanted = || format!("a whole number below {NUMBER_LIMIT}");
    number.map(|it| it as i64).ok_or_else(|| wrong(name, value, &wanted()))
}

/// A field of the wrong type is an error, where a default would show another level than the editor does.
pub(super) trait Checked {
    fn whole(&self, name: &str) -> Result<i64, String>;
    fn whole_or(&self, name: &str, default: i64) -> Result<i64, String>;
    fn size(&self, name: &str) -> Result<i64, String>;
    fn fraction_or(&self, name: &str, default: f64) -> Result<f64, String>;
    fn pair(&self, name: &str) -> Result<[i64; 2], String>;
    fn required_list(&self, name: &str) -> Result<&[Value], String>;
    fn optional_list(&self, name: &str) -> Result<&[Value], String>;
}

impl Checked for Value {
    fn whole(&self, name: &str) -> Result<i64, String> {
        whole(name, &self[name])
    }

    fn whole_or(&self, name: &str, default: i64) -> Result<i64, String> {
        if self[name].is_null() { Ok(default) } else { self.whole(name) }
    }

    fn size(&self, name: &str) -> Result<i64, String> {
        let size = self.whole(name)?;
        if size > 0 { Ok(size) } else { Err(wrong(name, &self[name], "more than 0")) }
    }

    fn fraction_or(&self, name: &str, default: f64) -> Result<f64, String> {
        match &self[name] {
            Value::Null => Ok(default),
            value => value.as_f64().ok_or_else(|| wrong(name, value, "a number")),
        }
    }

    fn pair(&self, name: &str) -> Result<[i64; 2], String> {
        match self.required_list(name)? {
            [x, y] => Ok([whole(name, x)?, whole(name, y)?]),
            _ => Err(wrong(name, &self[name], "two numbers")),
        }
    }

    fn required_list(&self, name: &str) -> Result<&[Value], String> {
        self[name].as_array().map(Vec::as_slice).ok_or_else(|| wrong(name, &self[name], "a list"))
    }

    fn optional_list(&self, name: &str) -> Result<&[Value], String> {
        if self[name].is_null() { Ok(&[]) } else { self.required_list(name) }
    }
}
