//! Files and lines, as the editor and the cart each know them.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;

use cartwheel_machine::cart::{FILE_LIMIT, extension, is_text};
use cartwheel_runtime::debug::{StackFrame, follow_line};
use serde_json::{Value, json};

use super::client::Client;
use super::wire::argument;
use crate::host::files::read_limited;

#[derive(Default)]
pub struct Sources {
    pub client: Client,
    /// Code that is in no Lua file, such as that of a `.tic` cart, by name. Its reference is its place here, from 1.
    unfiled: Vec<(String, Arc<[u8]>)>,
}

/// One answer for all the names of a file.
pub fn real_name(file: &str) -> String {
    fs::canonicalize(file).map_or(file.into(), |path| path.to_string_lossy().into())
}

/// The text of a Lua file.
pub fn read(file: &str) -> Option<Vec<u8>> {
    let is_lua = is_text(&extension(file.as_ref()));
    is_lua.then(|| read_limited(file.as_ref(), FILE_LIMIT, "a Lua file").ok())?
}

impl Sources {
    /// The file and the text that a client's `Source` stands for.
    pub fn open(&self, source: &Value) -> Result<(String, Vec<u8>), String> {
        if let Some(reference @ 1..) = source["sourceReference"].as_u64() {
            let (file, text) =
                self.unfiled.get(reference as usize - 1).ok_or("there is no such source")?;
            return Ok((file.clone(), text.to_vec()));
        }
        let file = self.client.file(argument(source, "path", Value::as_str)?);
        let text = read(&file).ok_or(format!("{file} is no Lua file that can be read"))?;
        Ok((file, text))
    }

    pub fn text(&self, arguments: &Value) -> Result<Value, String> {
        let source = if arguments["source"].is_object() { &arguments["source"] } else { arguments };
        Ok(
            json!({ "content": String::from_utf8_lossy(&self.open(source)?.1), "mimeType": "text/x-lua" }),
        )
    }

    /// The `Source` and the line of each call.
    pub fn of_calls(&mut self, calls: &[StackFrame]) -> Vec<Option<(Value, u32)>> {
        // Finding one reads its file, and a deep stack has the same few over and over.
        let mut known = HashMap::new();
        let of_call = |call: &StackFrame| {
            known.entry(call.place.clone()).or_insert_with(|| self.of_call(call)).clone()
        };
        calls.iter().map(of_call).collect()
    }

    /// The `Source` and the line of a call. If the file has been edited since, the line is where it is now; and if
    /// it is gone, the source is the old text.
    fn of_call(&mut self, call: &StackFrame) -> Option<(Value, u32)> {
        let (file, line) = call.place.as_ref()?;
        if let Some(line) = read(file).and_then(|now| follow_line(&call.text, &now, *line)) {
            return Some((self.of_file(file), self.client.line(line)));
        }
        let known = self.unfiled.iter().position(|(name, text)| name == file && *text == call.text);
        let index = known.unwrap_or_else(|| {
            self.unfiled.push((file.clone(), call.text.clone()));
            self.unfiled.len() - 1
        });
        Some((
            json!({ "name": short_name(file), "sourceReference": index + 1 }),
            self.client.line(*line),
        ))
    }

    /// Links are not followed, as the editor knows the file by the path that it gave.
    pub fn of_file(&self, file: &str) -> Value {
        let path = std::path::absolute(file).map(path_clean::clean).unwrap_or(file.into());
        json!({ "name": short_name(file), "path": self.client.path(&path.to_string_lossy()) })
    }
}

fn short_name(file: &str) -> &str {
    file.rsplit(std::path::is_separator).next().unwrap_or(file)
}
