//! What a client says of itself at the start: how it counts, and how it writes paths.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Clone, Copy)]
pub struct Client {
    /// 0 or 1.
    pub first_line: u32,
    pub first_column: u32,
    pub shows_types: bool,
    uses_uris: bool,
}

impl Default for Client {
    fn default() -> Self {
        Self::new(&Value::Null)
    }
}

impl Client {
    /// From the arguments of `initialize`.
    pub fn new(arguments: &Value) -> Self {
        Self {
            first_line: (arguments["linesStartAt1"] != false).into(),
            first_column: (arguments["columnsStartAt1"] != false).into(),
            shows_types: arguments["supportsVariableType"] == true,
            uses_uris: arguments["pathFormat"] == "uri",
        }
    }

    /// The client's number for one of Lua's lines.
    pub fn line(self, line: u32) -> u32 {
        (line + self.first_line).saturating_sub(1)
    }

    /// Lua's number for one of the client's lines.
    pub fn lua_line(self, line: u32) -> u32 {
        line.saturating_add(1 - self.first_line)
    }

    /// An absolute path, as the client writes them.
    pub fn path(self, path: &str) -> String {
        if !self.uses_uris {
            return path.into();
        }
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_URIS))
    }

    /// The file that one of the client's paths names.
    pub fn file(self, path: &str) -> String {
        // On Windows the root is a drive, with no slash before it.
        let scheme = if cfg!(windows) { "file:///" } else { "file://" };
        match path.strip_prefix(scheme).filter(|_| self.uses_uris) {
            Some(escaped) => percent_decode_str(escaped).decode_utf8_lossy().into(),
            None => path.into(),
        }
    }
}
