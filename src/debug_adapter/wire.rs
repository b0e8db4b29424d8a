//! The Debug Adapter Protocol's messages, on standard input and output.

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

const LONGEST_HEADER: u64 = 1 << 10;
const LONGEST_MESSAGE: usize = 16 << 20;

/// The next message's bytes, or `None` at the end of the input. After an error no more can be found.
pub fn read(input: &mut impl BufRead) -> Result<Option<Vec<u8>>, String> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(LONGEST_HEADER).read_until(b'\n', &mut line).unwrap_or(0) == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_lowercase();
        match (line.trim().split_once(':'), length) {
            (Some(("content-length", value)), _) => {
                let fits = value.trim().parse().ok().filter(|length| *length <= LONGEST_MESSAGE);
                length =
                    Some(fits.ok_or("a message's Content-Length is no number, or over 16 MB")?);
            }
            (Some((name, _)), _) if name.chars().all(|c| c.is_ascii_alphabetic() || c == '-') => {}
            (None, Some(length)) if line.trim().is_empty() => {
                let mut body = vec![0; length];
                return Ok(input.read_exact(&mut body).ok().map(|()| body));
            }
            (None, None) if line.trim().is_empty() => {}
            _ => return Err(
                "the input is not the Debug Adapter Protocol: this command is for an editor to run"
                    .into(),
            ),
        }
    }
}

fn send(mut message: Value) {
    static SENT: AtomicU64 = AtomicU64::new(0);
    let mut out = io::stdout().lock();
    message["seq"] = (SENT.fetch_add(1, Ordering::Relaxed) + 1).into();
    let text = message.to_string();
    // A client that has gone is noticed by the end of its input.
    let _ = write!(out, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| out.flush());
}

pub fn event(name: &str, body: Value) {
    send(json!({ "type": "event", "event": name, "body": body }));
}

pub fn respond(request: &Value, answer: Result<Value, String>) {
    let (number, command) =
        (request["seq"].as_u64().unwrap_or(0), request["command"].as_str().unwrap_or(""));
    let mut response = json!({ "type": "response", "request_seq": number, "command": command, "success": answer.is_ok() });
    match answer {
        Ok(body) => response["body"] = body,
        Err(message) => {
            response["body"] = json!({});
            response["message"] = message.into();
        }
    }
    send(response);
}

/// The argument `name`, as `read` takes it.
pub fn argument<'a, T>(
    arguments: &'a Value,
    name: &str,
    read: fn(&'a Value) -> Option<T>,
) -> Result<T, String> {
    read(&arguments[name]).ok_or(format!("`{name}` is missing, or of the wrong type"))
}
