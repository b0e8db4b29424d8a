//! The arguments of `boot`, read into a tape that has no input yet.

use std::path::Path;

use cartwheel_machine::Tape;
use cartwheel_machine::tape::file_words;
use cartwheel_machine::tape::words::unknown;
use mlua::{Table, Value};

use super::bridge::Refusal;
use crate::host::paths;
use crate::project::TapeOnDisk;

/// The options that are no files.
const SETTINGS: [&str; 3] = ["seed", "epoch", "pmem"];

/// Paths start from `folder`.
pub(super) fn tape(folder: &Path, cart: &str, options: &Table) -> Result<Tape, Refusal> {
    let name =
        |tape: Tape, kind, path: &str| tape.with_file(kind, &paths::join(folder, path.as_ref()));
    let mut tape = name(Tape::default(), "cart", cart);
    let files = || file_words().skip(1);
    for pair in options.pairs::<Value, Value>() {
        let (option, value) = pair?;
        let option = option.to_string()?;
        let file = files().find(|word| *word == option);
        match (option.as_str(), file, &value) {
            ("seed", ..) => tape.setup.seed = whole(&value, "the seed", 0, u32::MAX.into())? as u32,
            ("epoch", ..) => tape.setup.epoch = whole(&value, "the epoch", 0, i64::MAX)? as u64,
            ("pmem", _, Value::Table(slots)) => {
                for pair in slots.pairs::<Value, Value>() {
                    let (slot, value) = pair?;
                    let slot = whole(&slot, "a pmem slot", 0, 255)?;
                    let value = whole(&value, "a pmem value", i32::MIN.into(), u32::MAX.into())?;
                    tape.setup.saved[slot as usize] = value as u32;
                }
            }
            ("pmem", ..) => return Err("pmem is a table of slots, such as { [0] = 120 }".into()),
            ("lib", _, Value::Table(folders)) => {
                for path in folders.sequence_values::<String>() {
                    tape = name(tape, "lib", &path?);
                }
            }
            (_, Some(kind), Value::String(path)) => {
                tape = name(tape, kind, &path.to_string_lossy())
            }
            (_, Some(_), _) => return Err(format!("the option {option} must be a path").into()),
            _ => return Err(unknown("option", &option, files().chain(SETTINGS)).into()),
        }
    }
    Ok(tape)
}

pub(super) fn whole(value: &Value, what: &str, least: i64, most: i64) -> Result<i64, Refusal> {
    let number = match *value {
        Value::Integer(number) => Some(number),
        Value::Number(number) if number.fract() == 0.0 => Some(number as i64),
        _ => None,
    };
    number.filter(|number| (least..=most).contains(number)).ok_or_else(|| {
        let found = value.to_string().unwrap_or_default();
        format!("{what} must be a whole number from {least} to {most}, not {found}").into()
    })
}
