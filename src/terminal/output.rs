//! Standard output and error. Nothing here panics on a closed pipe, or lets a cart steer a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use cartwheel_machine::text::{printable, without_log_commands};
use cartwheel_runtime::Event;
use clap::builder::styling::{AnsiColor, Style, Styles};
use parking_lot::Mutex;

use super::Failure;

pub use cartwheel_machine::text::counted;

pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const HELP_STYLES: Styles =
    Styles::styled().header(GREEN).usage(GREEN).literal(AnsiColor::Cyan.on_default().bold());

const BUFFER_SIZE: usize = 64 << 10;
/// How long output may wait for more to join it.
const PATIENCE: Duration = Duration::from_millis(20);

/// Lines that wait to be written together, since a write for each would slow a cart that traces a lot.
struct Stdout {
    pending: Vec<u8>,
    pending_since: Option<Instant>,
    /// The first failed write. Nothing is written after it.
    error: Option<io::Error>,
}

static STDOUT: Mutex<Stdout> =
    Mutex::new(Stdout { pending: Vec::new(), pending_since: None, error: None });

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

/// Takes whole lines, which hold no control sequence.
type Diversion = Box<dyn Fn(Stream, &str) + Send>;

static DIVERSION: Mutex<Option<Diversion>> = Mutex::new(None);

/// From now on gives all output to something else, such as an editor; or with `None`, no longer.
pub fn divert(to: Option<Diversion>) {
    STDOUT.lock().write_out();
    *DIVERSION.lock() = to;
}

fn is_diverted(stream: Stream, line: impl FnOnce() -> String) -> bool {
    DIVERSION.lock().as_ref().inspect(|to| to(stream, &(line() + "\n"))).is_some()
}

impl Stdout {
    fn line(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        self.pending.push(b'\n');
        self.pending_since.get_or_insert_with(Instant::now);
        if self.pending.len() >= BUFFER_SIZE {
            self.write_out();
        }
    }

    fn write_out(&mut self) {
        if self.pending_since.take().is_some() && self.error.is_none() {
            let mut out = io::stdout().lock();
            self.error = out.write_all(&self.pending).and_then(|()| out.flush()).err();
        }
        self.pending.clear();
    }
}

/// Queues a `trace` message: byte for byte, except that a terminal gets no control sequences.
pub fn trace(message: &[u8]) {
    if is_diverted(Stream::Out, || printable(&String::from_utf8_lossy(message))) {
        return;
    }
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    let safe = IS_TERMINAL.then(|| printable(&String::from_utf8_lossy(message)));
    STDOUT.lock().line(safe.as_ref().map_or(message, String::as_bytes));
}

pub fn event(event: Event) {
    match event {
        Event::Trace(message) => trace(&message),
        Event::Warning(message) => warn(&message),
        Event::Error(report) => error(&report),
        Event::News(summary) | Event::Reloaded { summary, .. } => tell(&summary),
        _ => {}
    }
}

/// Prints a line at once. Users' text in it must have passed through `printable`.
pub fn print(line: impl Display) {
    static COLOURED: LazyLock<bool> =
        LazyLock::new(|| AutoStream::auto(io::stdout()).current_choice() != ColorChoice::Never);
    let line = line.to_string();
    if is_diverted(Stream::Out, || anstream::adapter::strip_str(&line).to_string()) {
        return;
    }
    let line = if *COLOURED { line } else { anstream::adapter::strip_str(&line).to_string() };
    let mut out = STDOUT.lock();
    out.line(without_log_commands(&line).as_bytes());
    out.write_out();
}

/// Writes what is queued. Fails if any write so far has.
pub fn flush() -> Result<(), Failure> {
    STDOUT.lock().write_out();
    flush_soon()
}

/// Like [`flush`], but cheap enough for every frame of a run at full speed.
pub fn flush_soon() -> Result<(), Failure> {
    let mut out = STDOUT.lock();
    if out.pending_since.is_some_and(|since| since.elapsed() > PATIENCE) {
        out.write_out();
    }
    let Some(cause) = &out.error else { return Ok(()) };
    Err(Failure::cannot_write(Path::new("to standard output"), cause))
}

/// A line on standard error that is neither a warning nor an error.
pub fn tell(message: &str) {
    to_stderr(without_log_commands(&printable(message)));
}

pub fn warn(message: &str) {
    labelled(YELLOW, "warning", message);
}

pub fn error(message: &str) {
    labelled(RED, "error", message);
}

fn labelled(style: Style, label: &str, message: &str) {
    to_stderr(format!("{style}{label}:{style:#} {}", without_log_commands(&printable(message))));
}

fn to_stderr(line: String) {
    STDOUT.lock().write_out();
    if !is_diverted(Stream::Err, || anstream::adapter::strip_str(&line).to_string()) {
        // With standard error gone there is nowhere left to complain.
        let _ = anstream::stderr().write_all((line + "\n").as_bytes());
    }
}

/// `path` as one word of a shell command that the user can paste.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}") } else { text.into_owned() };
    match cfg!(windows) {
        true => windows_word(&text),
        // It fails only for a zero byte, which no path has.
        false => shlex::try_quote(&text).unwrap_or_default().into_owned(),
    }
}

/// With `/`, which all of Windows' shells pass on. In quotes, what PowerShell would act on is escaped.
fn windows_word(path: &str) -> String {
    let path = if path.starts_with(r"\\") { path.into() } else { path.replace('\\', "/") };
    if path.chars().all(|c| c.is_alphanumeric() || "/:.+_-".contains(c)) {
        return path;
    }
    let escaped = |c| "$`“”„".contains(c).then_some('`').into_iter().chain([c]);
    format!("\"{}\"", path.chars().flat_map(escaped).collect::<String>())
}

/// The command that opens the window at `frame` of `tape`.
pub fn window_command(cart: &Path, tape: &Path, frame: u64) -> String {
    let (cart, tape) = (shell_word(cart), shell_word(tape));
    printable(&format!("cartwheel run {cart} --input {tape} --stop-at {frame}"))
}

/// The command that makes a web page of the same, for someone who has no cartwheel.
pub fn page_command(cart: &Path, tape: &Path, frame: u64) -> String {
    let (cart, tape) = (shell_word(cart), shell_word(tape));
    printable(&format!("cartwheel build {cart} -o bug.html --input {tape} --stop-at {frame} --dev"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_one_word_of_text_on_windows() {
        assert_eq!(super::windows_word(r"C:\tests\é.tape"), "C:/tests/é.tape");
        assert_eq!(super::windows_word(r"my game\a&$(b)”.lua"), "\"my game/a&`$(b)`”.lua\"");
        assert_eq!(super::windows_word(r"\\host\a.lua"), r#""\\host\a.lua""#);
    }
}
